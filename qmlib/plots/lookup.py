"""Lookup tables as graphs, and predictions against what was observed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from qmlib.plots.style import FAINT, GREY, INK, PALETTE, Colours, plain
from qmlib.quantiles.blocks import Blocks
from qmlib.quantiles.pairing import column, partners
from qmlib.quantiles.table import QuantileTable

_MOST_POINTS = 3000


def lookup_graph(ax: Axes, blocks: Blocks, gaps: bool = False) -> None:
    """Draw each block as a box, or a square if it is one point; `gaps` shades what lies between."""
    for (left, right), (bottom, top) in zip(blocks.values, blocks.responses, strict=True):
        x, y = [left, right, right, left, left], [bottom, bottom, top, top, bottom]
        ax.fill(x, y, color=PALETTE[0], alpha=0.15, linewidth=0)
        marker = "s" if (left, bottom) == (right, top) else ""
        width = 2.5 if bottom == top else 1.2
        ax.plot(x, y, color=PALETTE[0], linewidth=width, marker=marker, markersize=4, zorder=2.5)
    if gaps:
        edges = blocks.values[:, :: blocks.direction].ravel()[1:-1].reshape(-1, 2)
        for span, bounds in zip(edges, blocks.responses.ravel()[1:-1].reshape(-1, 2), strict=True):
            ax.fill_between(span, *bounds, color=FAINT, alpha=0.7, linewidth=0)
    _few_ticks(ax)


def quantile_points(
    ax: Axes,
    table: QuantileTable,
    x: str,
    y: str,
    direction: int = 1,
    colours: Colours | None = None,
    axis_labels: Mapping[str, str] | None = None,
) -> None:
    """Dot the quantile vectors; with `direction` −1, high quantiles of y meet low ones of x."""
    inks = np.repeat([(colours or {}).get(name, GREY) for name in table.objects], len(table.levels))
    _dots(ax, partners(table, x, direction), column(table, y), inks)
    labels = axis_labels or {}
    ax.set(xlabel=plain(labels.get(x, x)), ylabel=plain(labels.get(y, y)))


def predicted_against_observed(
    ax: Axes, observed: ArrayLike, predicted: ArrayLike, levels: ArrayLike | None = None
) -> None:
    """Dot each pair of values; perfect predictions lie on the diagonal.

    With `levels`, both are objects × levels, and each object's median is drawn. All its quantiles
    would follow the diagonal even on noise, since they rise with their level.
    """
    what = "" if levels is None else " median" if np.size(levels) > 2 else " midpoint"
    if levels is not None:
        observed, predicted = (
            [np.interp(0.5, np.asarray(levels), row) for row in np.asarray(side)]
            for side in (observed, predicted)
        )
    _dots(ax, observed, predicted, np.full(np.size(observed), PALETTE[0]))
    middle = float(np.median(np.asarray(observed)))
    ax.axline((middle, middle), slope=1, color=INK, linewidth=0.7)
    both = np.r_[ax.get_xlim(), ax.get_ylim()]  # one scale, so that a flat prediction looks flat
    ax.set(xlim=(both.min(), both.max()), ylim=(both.min(), both.max()))
    ax.set(xlabel=f"Observed{what}", ylabel=f"Predicted{what}")


def prediction_bars(ax: Axes, x: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
    """Draw a bar from `lower` to `upper` at each x, unless it is endless."""
    bars = np.array([np.ravel(part) for part in (x, lower, upper)])
    ax.vlines(*bars[:, np.isfinite(bars).all(axis=0)], color=PALETTE[0], alpha=0.5, linewidth=2.5)


def error_dots(ax: Axes, errors: pd.DataFrame, colours: Colours) -> None:
    """A line of dots for each case (row), with the methods (columns) named along the top."""
    offsets = np.linspace(-0.18, 0.18, errors.shape[1])
    for k, (name, method) in enumerate(errors.items()):
        ink, shape = colours[str(name)], "^sDo"[k % 4]
        ax.plot(method, np.arange(len(errors)) + offsets[k], shape, color=ink, label=name)
    ax.set_yticks(range(len(errors)), errors.index)
    ax.set(xscale="log", xlabel="Mean absolute error (log scale)", ylim=(len(errors) - 0.5, -0.5))
    ax.xaxis.set(major_locator=LogLocator(2), major_formatter="{x:g}", minor_locator=NullLocator())
    ax.grid(axis="y")
    ax.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=4, labelcolor="linecolor", handletextpad=0
    )


def _dots(ax: Axes, x: ArrayLike, y: ArrayLike, inks: np.ndarray) -> None:
    size, alpha, zorder = (5, 0.6, 2.2) if len(inks) > 200 else (14, 1, 3)
    shown = np.arange(len(inks))
    if len(inks) > _MOST_POINTS:  # a regular stride could keep meeting the same level
        shown = np.random.default_rng(0).choice(shown, _MOST_POINTS, replace=False)
    x, y = np.ravel(x)[shown], np.ravel(y)[shown]
    ax.scatter(x, y, size, inks[shown], alpha=alpha, linewidths=0, zorder=zorder)
    _few_ticks(ax)


def _few_ticks(ax: Axes) -> None:
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
