"""The maximum function, the bounds on its area, and sweeps over a setting."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from qmlib.densities.density_set import DensitySet
from qmlib.plots.densities import density_curves
from qmlib.plots.labels import name_curves
from qmlib.plots.style import GREY, INK, PALETTE, colour_by_name


def maximum_function(
    ax: Axes, distributions: Mapping[str, Any], pieces: pd.DataFrame, limits: tuple[float, float]
) -> None:
    """Draw f_max, with each of Algorithm 1's pieces in the colour of the density that makes it."""
    colours = colour_by_name(distributions)
    shown = pieces.assign(lower=pieces["lower"].clip(*limits), upper=pieces["upper"].clip(*limits))
    for name, lower, upper in shown.query("lower < upper")[["density", "lower", "upper"]].values:
        x = np.linspace(lower, upper, 100)
        heights = distributions[name].pdf(x)
        ax.fill_between(x, heights, color=colours[name], alpha=0.25, linewidth=0)
        ax.plot(x, heights, color=INK, linewidth=1.8)
        if upper < limits[1]:
            ax.plot(upper, heights[-1], "o", color=INK, markerfacecolor="white", zorder=3)
    ax.set(xlim=limits, ylim=(0, 1.1 * ax.dataLim.y1), xlabel="$x$", ylabel="Density")
    ax.locator_params(nbins=6)


def formula_curves(ax: Axes, distributions: Mapping[str, Any], limits: tuple[float, float]) -> None:
    """Draw named formulas of one variable between the limits."""
    edges = np.linspace(*limits, 501)
    masses = [np.diff(distribution.cdf(edges)) for distribution in distributions.values()]
    density_curves(ax, DensitySet.from_histograms(masses, edges, distributions), names=True)
    ax.set(xlim=limits, xlabel="$x$")


def bound_against_width(ax: Axes, widths: pd.Series, bounds: pd.Series, sizes: pd.Series) -> None:
    """Set a bound against the true width, both divided by k − 1. A tight bound is on the line."""
    ax.axline((0, 0), slope=1, color=GREY, linewidth=0.8, zorder=0)
    for size, colour in zip(np.unique(sizes), PALETTE, strict=False):
        x, y = (values[sizes == size] / (size - 1) for values in (widths, bounds))
        ax.scatter(x, y, s=6, color=colour, linewidths=0, label=f"$k$ = {size}")
    ax.set(xlim=(0, 1.03), ylim=(-0.55, 1.05), xticks=(0, 0.5, 1), yticks=(-0.5, 0, 0.5, 1))
    ax.axhspan(-1, 0, color="#f2f2f2", zorder=-1)


def sweep(ax: Axes, results: pd.DataFrame, **line: Any) -> None:
    """Draw each column against the index, with its name beside it. Set the scales first."""
    colours = list(colour_by_name(results).values())
    for name, colour in zip(results, colours, strict=True):
        ax.plot(results[name], color=colour, **line)
    curves = [np.column_stack([results.index, results[name]]) for name in results]
    name_curves(ax, curves, list(results), colours)
    ax.set_xlabel(str(results.index.name))
