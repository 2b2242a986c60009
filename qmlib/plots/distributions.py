"""Distribution functions and quantile functions of one variable."""

import numpy as np
from matplotlib.axes import Axes

from qmlib.core.types import Floats
from qmlib.plots.labels import label_points
from qmlib.plots.style import GREY, INK, PALETTE, Colours, colour_by_name, plain
from qmlib.quantiles.table import QuantileTable

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def distribution_functions(
    ax: Axes, table: QuantileTable, variable: str, colours: Colours | None = None
) -> None:
    """Draw each object's cumulative probability against one variable.

    Parameters
    ----------
    ax : Axes
    table : QuantileTable
    variable : str
    colours : mapping, optional
        The colour of each object, by name.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from qmlib import QuantileTable
    >>> table = QuantileTable.from_intervals([[0, 5], [1, 0], [7, 2]], [[2, 6], [4, 3], [9, 8]])
    >>> distribution_functions(Figure().subplots(), table, table.variables[0])
    """
    ax.set(xlabel=plain(variable), ylabel="Cumulative probability")
    _curves(ax, [corners[:, ::-1] for corners in _corners(table, variable)], table, colours)


def quantile_functions(
    ax: Axes, table: QuantileTable, variable: str, colours: Colours | None = None
) -> None:
    """Draw each object's quantiles of one variable against their level.

    Parameters
    ----------
    ax : Axes
    table : QuantileTable
    variable : str
    colours : mapping, optional
        The colour of each object, by name.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from qmlib import QuantileTable
    >>> table = QuantileTable.from_intervals([[0, 5], [1, 0], [7, 2]], [[2, 6], [4, 3], [9, 8]])
    >>> quantile_functions(Figure().subplots(), table, table.variables[0])
    """
    ax.set(xlabel="Level", ylabel=plain(variable))
    _curves(ax, _corners(table, variable), table, colours)


def cut_points(ax: Axes, histogram: QuantileTable, levels: np.ndarray) -> None:
    """One distribution function, and how each cut point c leads to its quantile q."""
    edges, quantiles = histogram.values[0, 0], histogram.at_levels(levels).values[0, 0]
    left = edges[0] - 0.05 * np.ptp(edges)
    ax.plot(edges, histogram.levels, "o-", color=PALETTE[0], clip_on=False)
    for k, (level, quantile) in enumerate(zip(levels[1:-1], quantiles[1:-1], strict=True), 1):
        ax.plot([left, quantile, quantile], [level, level, 0], "--", color=GREY, linewidth=0.8)
        ax.plot(quantile, level, "s", color=PALETTE[1])
        index = str(k).translate(SUBSCRIPTS)
        for name, at in ((f"c{index}", (left, level)), (f"q{index}", (quantile, 0))):
            ax.annotate(name, at, (4, 4), textcoords="offset points", color=INK, size=10)
    ax.set(xlim=(left, None), ylim=(0, 1.02), xticks=edges, yticks=levels)
    ax.set(xlabel=plain(histogram.variables[0]), ylabel="Cumulative probability")


def _corners(table: QuantileTable, variable: str) -> list[Floats]:
    """The points (level, value) at which each object's quantile function bends or jumps."""
    (column,) = table.select(variable).distributions
    points = np.stack([column.bin_levels, np.c_[column.lower, column.upper]], axis=-1)
    return [own.reshape(-1, 2) for own in np.split(points, column.offsets[1:-1])]


def _curves(ax: Axes, curves: list[Floats], table: QuantileTable, colours: Colours | None) -> None:
    colours = colours or colour_by_name(table.objects)
    for name, curve in zip(table.objects, curves, strict=True):
        ax.plot(*curve.T, color=colours[name])
    label_points(ax, _label_positions(curves), table.objects, colours)


def _label_positions(curves: list[Floats]) -> Floats:
    """On each curve, the point farthest from all the others: the clearest place for its name."""
    spans, along = np.ptp(np.vstack(curves), axis=0).clip(1e-300), np.linspace(0, 1, 200)[4:-4]
    # Both coordinates rise along a curve, so their sum measures the way along it.
    ways = [(curve / spans).sum(axis=1) for curve in curves]
    dense = np.array(
        [
            np.transpose([np.interp(way[0] + along * np.ptp(way), way, x) for x in curve.T])
            for curve, way in zip(curves, ways, strict=True)
        ]
    )
    scaled = dense / spans
    positions = []
    for i, own in enumerate(scaled):
        others = np.delete(scaled, i, axis=0).reshape(-1, 2)
        gaps = np.linalg.norm(own[:, None] - others, axis=2).min(axis=1, initial=np.inf)
        positions.append(dense[i, gaps.round(9).argmax()])
    return np.array(positions)
