"""Objects as chains of bin rectangles on two variables."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from qmlib.plots.labels import label_points
from qmlib.plots.style import Colours, colour_by_name, plain
from qmlib.quantiles.concepts import bin_rectangles, cartesian_join
from qmlib.quantiles.table import QuantileTable


def rectangle_scatter(
    ax: Axes,
    table: QuantileTable,
    x: str,
    y: str,
    colours: Colours | None = None,
    axis_labels: Mapping[str, str] | None = None,
    names: Mapping[str, str] | None = None,
) -> None:
    """Draw every bin rectangle, and name each object at its maximum quantile vector.

    Parameters
    ----------
    ax : Axes
    table : QuantileTable
    x, y : str
        The variables on the two axes.
    colours : mapping, optional
        The colour of each object, by name.
    axis_labels : mapping, optional
        The text to show in place of a variable's name.
    names : mapping, optional
        The objects to name, each with its text. By default all are named.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from qmlib import QuantileTable
    >>> table = QuantileTable.from_intervals([[0, 5], [1, 0], [7, 2]], [[2, 6], [4, 3], [9, 8]])
    >>> rectangle_scatter(Figure().subplots(), table, *table.variables)
    """
    plane = table.select([x, y])
    colours = colours or colour_by_name(table.objects)
    several_bins = len(table.levels) > 2
    for name, boxes, path in zip(table.objects, bin_rectangles(plane), plane.values, strict=True):
        for box in boxes:
            ax.fill(
                *_outline(box),
                color=colours[name],
                alpha=0.04 if several_bins else 0.12,
                linewidth=0,
            )
            ax.plot(*_outline(box), color=colours[name], linewidth=0.6 if several_bins else 1.1)
        if several_bins:
            ax.plot(*path, "o", color=colours[name], markersize=2.5)
            ax.plot(*path[:, -1], "o", color=colours[name], markersize=5)
    labels = axis_labels or {}
    ax.set(xlabel=plain(labels.get(x, x)), ylabel=plain(labels.get(y, y)))
    ax.margins(0.08)
    ax.xaxis.set_major_locator(MaxNLocator(6))
    names = names or {name: name for name in table.objects}
    label_points(ax, plane[list(names)].values[..., -1], list(names.values()), colours)


def join_outline(ax: Axes, intervals: QuantileTable, colour: str) -> None:
    """Dash the box that is the Cartesian join of some objects on two interval variables."""
    ax.plot(*_outline(cartesian_join(intervals).values[0]), "--", color=colour, linewidth=1)


def _outline(box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return box[0, [0, 1, 1, 0, 0]], box[1, [0, 0, 1, 1, 0]]
