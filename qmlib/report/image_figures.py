"""The figures of a report on images. `clusters` numbers each image's cluster from 1."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from qmlib.densities.density_set import DensitySet
from qmlib.plots.densities import cluster_colours, membership_bars
from qmlib.plots.style import FAINT, GREY, PALETTE
from qmlib.report.short_names import evenly

MOST_CURVES, MOST_BARS = 60, 600
_HUES = ("red", "yellow", "green", "cyan", "blue", "magenta")
_AXES = {
    "pattern": "Kind of neighbourhood, peak to pit",
    "contrast": "Local contrast (fourth root)",
    "relief": "Local contrast (standardised)",
    "grain": "From no direction (0) to one (1)",
}


def image_parts(densities: DensitySet, clusters: pd.Series) -> Figure:
    """A panel for each part of the robust densities: some images faint, cluster means bold."""
    labels = clusters.to_numpy()
    numbers = np.unique(labels)[: len(PALETTE)]
    centres = densities.mixtures(labels == numbers[:, None])
    chosen = evenly(np.argsort(labels, kind="stable"), MOST_CURVES)
    sample, colours = densities[chosen], cluster_colours(labels[chosen] - 1)
    figure = plt.figure(figsize=(9, 4.8))
    for place, part in enumerate(densities.parts, 1):
        ax = figure.add_subplot(2, 3, place, title=part.capitalize())
        if part == "colour":
            _colour_wheel(ax, sample.part(part), colours, centres.part(part))
            continue
        _curves(ax, sample.part(part), colours, linewidth=0.5, alpha=0.25)
        _curves(ax, centres.part(part), PALETTE, linewidth=1.8)
        ax.set(xlabel=_AXES[part], ylabel="Density", ylim=(0, None))
        ax.locator_params(nbins=4)
    keys = [Line2D([], [], color=colour) for colour in PALETTE[: len(numbers)]]
    names = [f"cluster {number}" for number in numbers]
    figure.legend(keys, names, loc="center", bbox_to_anchor=(0.85, 0.27), labelcolor="linecolor")
    return figure


def memberships(shares: pd.DataFrame, members: pd.DataFrame) -> Figure:
    """A stacked bar for each image: cluster by cluster, the surest first."""
    order = evenly(np.lexsort([-members["membership"], members["cluster"]]), MOST_BARS)
    figure, ax = plt.subplots(figsize=(8, 2.1))
    groups = members["cluster"].iloc[order].astype(str).tolist()
    membership_bars(ax, shares.iloc[order], groups=groups if shares.shape[1] <= 20 else None)
    ax.set_xlabel("Images, by cluster")
    return figure


def _curves(ax: Axes, part: DensitySet, colours: list[str], **line: Any) -> None:
    """The first axis of these parts is the scale, over which the curves are averaged."""
    edges = part.edges[-1]
    heights = part.masses.reshape(len(part), -1, len(edges) - 1).sum(axis=1) / np.diff(edges)
    for curve, colour in zip(heights, colours, strict=False):
        ax.plot((edges[:-1] + edges[1:]) / 2, curve, color=colour, **line)


def _colour_wheel(ax: Axes, sample: DensitySet, colours: list[str], centres: DensitySet) -> None:
    """A dot at each image's mean colour, and a contour around half of each cluster's mass."""
    x, y = np.meshgrid(*((edges[:-1] + edges[1:]) / 2 for edges in sample.edges), indexing="ij")
    means = sample.masses @ x.ravel(), sample.masses @ y.ravel()
    ax.scatter(*means, 8, colours, alpha=0.6, linewidths=0)
    for masses, colour in zip(centres.masses, PALETTE, strict=False):
        falling = np.sort(masses)[::-1]
        level = falling[np.searchsorted(falling.cumsum(), 0.5)]
        # A border of zeros closes the contours that reach the edge.
        grid = (np.pad(plane, 1, "reflect", reflect_type="odd") for plane in (x, y))
        ax.contour(*grid, np.pad(masses.reshape(x.shape), 1), [level], colors=colour)
    ax.add_patch(plt.Circle((0, 0), 1, fill=False, color=FAINT))
    ax.plot(0, 0, "+", color=GREY)
    for hue, angle in zip(_HUES, np.arange(6) * np.pi / 3, strict=True):
        across, up = 1.2 * np.cos(angle), 1.3 * np.sin(angle)
        side = "left" if across > 0 else "right"
        ax.text(across, up, hue, color=GREY, size=8, ha=side, va="center")
    ax.set(xlim=(-1.6, 1.6), ylim=(-1.25, 1.25), aspect="equal")
    ax.set_axis_off()
