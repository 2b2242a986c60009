"""The shapes of one variable's distributions: as bars, as ridges or as silhouettes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator, NullFormatter
from scipy.ndimage import gaussian_filter1d

from qmlib.core.types import Floats
from qmlib.plots.short_names import short_names
from qmlib.plots.style import GREY, INK, PALETTE, Colours, plain
from qmlib.quantiles.distributions import Distributions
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
    >>> import pandas as pd
    >>> ages = pd.DataFrame([[5, 3, 1], [2, 3, 3]], ["young", "old"])
    >>> table = QuantileTable.from_categories(ages, "age")
    >>> shapes(Figure().subplots(), table, "age")
    """
    table, places = table.select(variable), np.arange(len(table))
    upright = has_shapes(table) and len(table) <= MOST_SILHOUETTES
    along, across = (ax.yaxis, ax.xaxis) if upright else (ax.xaxis, ax.yaxis)
    inks = [(colours or {}).get(name, PALETTE[0]) for name in table.objects]
    if has_shapes(table):
        _histograms(ax, table, inks, upright, smooth, within)
    else:
        _bars(ax, table, inks)
    names = short_names(table.objects, 54 // len(table) if upright else 22)
    across.set_ticks(places, [plain(name) for name in names.values()])
    across.set_tick_params(length=0)
    along.grid(True)
    ax.spines["bottom" if upright else "left"].set_visible(False)
    if along.get_scale() == "linear":
        along.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    else:
        along.set(major_formatter="{x:,g}", minor_formatter=NullFormatter())
        along.set_label_text("Logarithmic scale", size=8)


def has_shapes(table: QuantileTable) -> bool:
    """Whether the table knows more than intervals or a few quantiles."""
    return not table.is_piecewise_linear and any(c.sizes.max() > 1 for c in table.distributions)


def inner_quantiles(table: QuantileTable) -> tuple[Floats, Floats]:
    """Five levels that outline a table, and its quantiles at them.

    They are the quartiles and the outer levels. Whole distributions stop at 2.5% and 97.5%,
    since one outlier or a thin tail would squeeze the rest of a picture.
    """
    outer = table.levels[[0, -1]] if table.is_piecewise_linear else np.array([0.025, 0.975])
    levels = np.array([outer[0], 0.25, 0.5, 0.75, outer[1]]).clip(*table.levels[[0, -1]])
    distinct, place = np.unique(levels, return_inverse=True)
    return distinct, table.at_levels(distinct).values[..., place]


def _bars(ax: Axes, table: QuantileTable, inks: list[str]) -> None:
    """Draw a row for each object: an interval as a bar, and any other distribution as a box.

    The box is the middle half, parted at the median. Its line spans `inner_quantiles`.
    """
    least, lower, median, upper, most = inner_quantiles(table)[1][:, 0].T
    rows = np.arange(len(table))
    thickness = min(5, 55 * ax.bbox.height / ax.figure.dpi / len(table))
    if len(table.levels) == 2:
        lower, upper = least, most
    ax.hlines(rows, least, most, inks, linewidth=min(thickness, 0.8), alpha=0.6)
    ax.hlines(rows, lower, upper, inks, linewidth=thickness)
    unseen = upper - lower <= 0.02 * (most.max() - least.min())
    ax.scatter(median, rows, unseen * max(thickness**2, 3), inks, linewidths=0)
    if len(table.levels) > 2 and thickness > 3:
        ax.vlines(median[~unseen], rows[~unseen] - 0.3, rows[~unseen] + 0.3, "white", linewidth=1)
    ax.set_ylim(len(table) - 0.3, -0.7)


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
    ax: Axes, table: QuantileTable, inks: list[str], upright: bool, smooth: bool, within: Limits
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
