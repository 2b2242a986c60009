"""The shapes of one variable's distributions: as ridges, as silhouettes, or as a fan in time."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator, NullFormatter
from scipy.ndimage import gaussian_filter1d

from qmlib.core.types import Floats
from qmlib.plots.distributions import inner_quantiles, quantile_bars
from qmlib.plots.short_names import short_names
from qmlib.plots.style import GREY, INK, PALETTE, Colours, plain
from qmlib.quantiles.distributions import Distributions
from qmlib.quantiles.levels import level_name
from qmlib.quantiles.table import QuantileTable

MOST_SILHOUETTES = 5
_BINS, _MOST_OWN_BINS = 32, 120
Limits = tuple[float, float] | None


def shapes(
    ax: Axes,
    table: QuantileTable,
    variable: str,
    colours: Colours | None = None,
    smooth: bool = False,
    within: Limits = None,
) -> None:
    """Draw and name a few dozen distributions, in the way that suits what is known of them.

    Intervals and given quantiles are bars. Histograms and raw rows are histograms, each scaled to
    its own peak: up to five stand upright and mirrored, as an age pyramid does, with a line at the
    median. More lie in rows. Far tails are cut off, and very skewed values get a log scale.

    Parameters
    ----------
    ax : Axes
    table : QuantileTable
    variable : str
    colours : mapping, optional
        The colour of each object, by name.
    smooth : bool
        Blur the histograms by a bin. An average of samples is lumpy for no reason in the data.
    within : pair, optional
        The least and greatest possible values. A blurred histogram has room up to them.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ages = pd.DataFrame([[5, 3, 1], [2, 3, 3]], ["young", "old"])
    >>> table = QuantileTable.from_categories(ages, "age")
    >>> shapes(Figure().subplots(), table, "age")
    """
    table, places = table.select(variable), np.arange(len(table))
    upright = has_shapes(table) and len(table) <= MOST_SILHOUETTES
    along, across = (ax.yaxis, ax.xaxis) if upright else (ax.xaxis, ax.yaxis)
    if has_shapes(table):
        _histograms(ax, table, colours or {}, upright, smooth, within)
    else:
        quantile_bars(ax, table, variable, colours)
    names = short_names(table.objects, 54 // len(table) if upright else 22)
    across.set_ticks(places, [plain(name) for name in names.values()])
    across.set_tick_params(length=0)
    if along.get_scale() == "linear":
        along.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def fan(
    ax: Axes, table: QuantileTable, variable: str, times: pd.DatetimeIndex, colour: str
) -> None:
    """Draw the median, the middle half and the outer quantiles against each object's time."""
    order = times.argsort()
    levels, quantiles = inner_quantiles(table.select(variable))
    least, lower, median, upper, most = quantiles[order, 0].T
    outer = f"{level_name(levels[0])} to {level_name(levels[-1])}"
    band: dict[str, Any] = {"color": colour, "linewidth": 0, "step": "mid"}
    if len(table.levels) == 2:
        ax.fill_between(times[order], least, most, **band)
    else:
        ax.fill_between(times[order], least, most, alpha=0.25, label=outer, **band)
        ax.fill_between(times[order], lower, upper, alpha=0.6, label="middle half", **band)
    if len(table.levels) > 2 or (least == most).all():
        ax.plot(times[order], median, color=INK, linewidth=0.6, label="median")
    if len(table.levels) > 2:
        ax.legend(
            loc="lower right", bbox_to_anchor=(1, 1), ncols=3, handlelength=1, borderaxespad=0
        )
        ax.set_title(ax.get_title("left"), pad=18)
    dates = AutoDateLocator(minticks=3, maxticks=7)
    ax.xaxis.set(major_locator=dates, major_formatter=ConciseDateFormatter(dates))
    ax.margins(x=0)


def has_shapes(table: QuantileTable) -> bool:
    """Whether the table knows more than intervals or a few quantiles."""
    return not table.is_piecewise_linear and any(c.sizes.max() > 1 for c in table.distributions)


def _densities(column: Distributions, within: Limits) -> tuple[Floats, Floats, bool]:
    """Edges that suit all the objects, each one's density between them, and whether in logs."""
    quantiles = column.quantiles(np.array([0.025, 0.5, 0.975]))
    first, last = quantiles.min(), quantiles.max()
    in_logs = 0 < 30 * first < last and np.median(quantiles[:, 1]) < last / 8
    margin = 0.15 * (last - first) or np.inf
    least, most = within or (column.lower.min(), column.upper.max())
    first = max(first / 1.5 if in_logs else first - margin, least)
    last = min(last * 1.5 if in_logs else last + margin, most)
    edges = _edges(column, first, last, in_logs)
    widths, beyond = column.upper - column.lower, edges[:, None] - column.lower
    below = np.divide(beyond, widths, out=(beyond > 0) * 1.0, where=widths > 0).clip(0, 1)
    below[-1, column.upper <= edges[-1]] = 1  # the last bin holds its upper edge
    masses = np.diff(np.add.reduceat(below * column.probability, column.offsets[:-1], 1), axis=0)
    return edges, masses.T / np.diff(np.log(edges) if in_logs else edges), bool(in_logs)


def _edges(column: Distributions, first: float, last: float, in_logs: bool) -> Floats:
    own = np.unique(np.r_[column.lower, column.upper].clip(first, last))
    if 1 < len(own) <= _MOST_OWN_BINS and (column.upper > column.lower).all():
        return own
    if in_logs:
        return np.geomspace(first, last, _BINS + 1)
    # Rounded values would fill the bins unevenly, unless each bin spans whole steps of theirs.
    steps = np.diff(own[1:-1])
    step = np.median(steps) if len(steps) else (last - first or 1) / 8
    width = step * np.ceil((last - first or step) / _BINS / step)
    start = own[min(1, len(own) - 1)] - step / 2
    start -= width * np.ceil((start - first) / width)
    return start + width * np.arange((last - start) // width + 2)


def _histograms(
    ax: Axes, table: QuantileTable, colours: Colours, upright: bool, smooth: bool, within: Limits
) -> None:
    edges, heights, in_logs = _densities(table.distributions[0], within)
    heights = gaussian_filter1d(heights, 1) if smooth and len(edges) > _BINS / 2 else heights
    heights /= heights.max(axis=1, keepdims=True).clip(1e-300)
    edges = edges.clip(*within) if within else edges
    along, outlines = edges.repeat(2), []
    for place, row in enumerate(heights):
        height = np.pad(row.repeat(2), 1)
        if upright:
            sides = place + 0.45 * np.r_[height, -height[::-1]]
            outlines.append(np.c_[sides, np.r_[along, along[::-1]]])
        else:
            outlines.append(np.c_[along, place + 0.4 - 0.88 * height])
    inks = [colours.get(name, PALETTE[0]) for name in table.objects]
    ax.add_collection(PolyCollection(outlines, facecolors=inks, linewidths=0, snap=False))
    scale, count = "log" if in_logs else "linear", len(table)
    if upright:
        ax.set(yscale=scale, ymargin=0.04, xlim=(-0.55, count - 0.45))
        ax.autoscale(axis="y")
        medians = table.distributions[0].quantiles(np.array([0.5]))[:, 0]
        ax.hlines(medians, np.arange(count) - 0.46, np.arange(count) + 0.46, INK, linewidth=0.7)
    else:
        ax.hlines(np.arange(count) + 0.4, edges[0], edges[-1], GREY, linewidth=0.3)
        ax.set(xscale=scale, xlim=edges[[0, -1]], ylim=(count - 0.3, -0.7))
        if within:  # a margin shows that the data end there, and not just the axis
            ax.set_xmargin(0.04)
            ax.autoscale(axis="x")
    if in_logs:
        axis = ax.yaxis if upright else ax.xaxis
        axis.set(major_formatter="{x:,g}", minor_formatter=NullFormatter())
        axis.set_label_text("Logarithmic scale", size=8)
    ax.grid(axis="y" if upright else "x")
    ax.spines["bottom" if upright else "left"].set_visible(False)
