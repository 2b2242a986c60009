"""Curves of densities on one axis, and bars of memberships."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from qmlib.core.types import Floats
from qmlib.densities.density_set import DensitySet
from qmlib.plots.labels import name_curves, runs
from qmlib.plots.style import INK, PALETTE

MOST_SMOOTH_STEP = 0.2  # of a curve's peak; a larger step between cells is drawn as a jump


def cluster_colours(labels: ArrayLike) -> list[str]:
    """The palette's colour for each cluster number."""
    return [PALETTE[label % len(PALETTE)] for label in np.asarray(labels)]


def density_curves(
    ax: Axes,
    densities: DensitySet,
    colours: str | Sequence[str] | None = None,
    names: bool = False,
    **line: Any,
) -> None:
    """Draw densities of one variable, with a colour for all or for each, and perhaps names.

    A point mass has no height, so it is a spike with that share of the tallest curve's height.
    """
    if len(densities.edges) > 1:
        raise ValueError(f"Curves need densities of one variable, not {densities!r}.")
    (edges,), count = densities.edges, len(densities)
    colours = cluster_colours(range(count)) if colours is None else colours
    colours = [colours] * count if isinstance(colours, str) else colours
    widths = np.diff(edges)
    heights = densities.masses / np.where(widths > 0, widths, np.inf)
    heights[:, widths == 0] = densities.masses[:, widths == 0] * (heights.max() or 1)
    curves = [_curve(edges, row) for row in heights]
    crowd = {"linewidth": 0.7, "alpha": max(0.15, min(0.7, 6 / count**0.5))} if count > 12 else {}
    ax.add_collection(LineCollection(curves, colors=colours, **crowd | line))
    ax.autoscale()
    ax.set(ylim=(0, ax.dataLim.y1 * (1.15 if names else 1.05)), ylabel="Density")
    ax.locator_params(nbins=5)
    if names:
        name_curves(ax, curves, densities.objects, colours)


def _curve(edges: Floats, heights: Floats) -> Floats:
    """Join the cells' centres where the height changes gently, and their corners where it jumps."""
    padded = np.pad(heights, 1)
    steps = np.diff(padded)
    flat = np.abs(steps) <= 1e-9 * heights.max()
    beside_flat = np.append(flat[1:], False) & np.append(False, flat[:-1])
    jumps = (np.abs(steps) > MOST_SMOOTH_STEP * heights.max()) | (beside_flat & ~flat)
    jumps |= np.diff(padded > 0)
    jumps[[0, -1]] = False  # the grid's end is not a fall to zero
    x = np.column_stack([edges, edges, (edges + np.append(edges[1:], edges[-1])) / 2])
    y = np.column_stack([padded[:-1], padded[1:], padded[1:]])
    kept = np.column_stack([jumps, jumps, np.ones_like(jumps)])
    kept[0, 1], kept[-1] = True, (True, False, False)
    return np.column_stack([x[kept], y[kept]])


def membership_bars(
    ax: Axes,
    membership: ArrayLike,
    colours: Sequence[str] | None = None,
    groups: Sequence[str] | None = None,
) -> None:
    """Stack each object's memberships (objects × clusters; one column will do) as a bar.

    `groups` gives each object's known class; runs of one class are named along the axis.
    """
    shares = np.asarray(membership, dtype=float).reshape(np.shape(membership)[0], -1)
    edges = np.arange(len(shares) + 1) + 0.5
    colours = cluster_colours(range(shares.shape[1])) if colours is None else colours
    tops = shares.cumsum(axis=1)
    for top, share, colour in zip(tops.T, shares.T, colours, strict=False):
        ax.stairs(top, edges, baseline=top - share, fill=True, color=colour, linewidth=0)
    if len(shares) <= 120:
        ax.vlines(edges, 0, 1, color="white", linewidth=min(1.5, 30 / len(shares)))
    ax.set(xlim=edges[[0, -1]], ylim=(0, 1), yticks=(0, 0.5, 1), ylabel="Membership")
    if groups is None:
        ax.locator_params("x", integer=True, nbins=6)
        return
    borders, middles, names = runs(groups)
    ax.vlines(edges[borders], 0, 1, color=INK, linewidth=1)
    ax.set_xticks(middles + 0.5, names)
    ax.tick_params("x", length=0)
