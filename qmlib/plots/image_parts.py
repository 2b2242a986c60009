"""The five parts of the densities that `DensitySet.from_images` makes by default."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from qmlib.densities.density_set import DensitySet
from qmlib.plots.keys import Key
from qmlib.plots.panels import evenly
from qmlib.plots.style import FAINT, GREY, PALETTE

MOST_CURVES = 60
_HUES = ("red", "yellow", "green", "cyan", "blue", "magenta")
_AXES = {
    "contrast": "Local contrast (fourth root)",
    "relief": "Local contrast (standardised)",
    "pattern": "Kind of neighbourhood, peak to pit",
    "grain": "From no direction (0) to one (1)",
}
IMAGE_PARTS = ("colour", *_AXES)
MARGINAL_NAMES = {
    "colour, axis 1": "colour, from cyan to red",
    "colour, axis 2": "colour, from blue to yellow",
    **{f"{part}, axis 2": part for part in _AXES},
}


def image_part(ax: Axes, densities: DensitySet, part: str, key: Key) -> None:
    """Draw one part: some images faintly, and the mean of each of the first ten groups in bold."""
    densities, numbers, colour_of = densities.part(part), key.numbers, key.colours
    centres = densities.mixtures(numbers == np.arange(len(key.styles))[: len(PALETTE), None])
    sample = densities[np.argsort(numbers, kind="stable")[evenly(len(numbers), MOST_CURVES)]]
    colours = [colour_of[name] for name in sample.objects]
    if part == "colour":
        _colour_wheel(ax, sample, colours, centres)
    else:
        _curves(ax, sample, colours, linewidth=0.5, alpha=0.25)
        _curves(ax, centres, PALETTE, linewidth=1.8)
        ax.set(xlabel=_AXES[part], ylabel="Density", ylim=(0, None))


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
