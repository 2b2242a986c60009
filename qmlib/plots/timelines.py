"""Objects that are dates, drawn in the order of time."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from qmlib.plots.histograms import inner_quantiles
from qmlib.plots.keys import Key
from qmlib.plots.style import GREY, INK, PALETTE
from qmlib.quantiles.levels import level_name
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.names import as_times

FEWEST_TIMES = 12  # fewer dates are clearer as rows


def dates(table: QuantileTable) -> pd.DatetimeIndex | None:
    """The objects' names as dates, if they all are."""
    times = as_times(table.index.to_series().rename(""))
    return None if times is None else pd.DatetimeIndex(times)


def fan(ax: Axes, table: QuantileTable, times: pd.DatetimeIndex, key: Key) -> None:
    """Draw one variable's median, middle half and outer quantiles against each object's time."""
    order, colour = times.argsort(), GREY if key.is_needed else PALETTE[0]
    levels, quantiles = inner_quantiles(table)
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
    ticks = AutoDateLocator(minticks=3, maxticks=7)
    ax.xaxis.set(major_locator=ticks, major_formatter=ConciseDateFormatter(ticks))
    ax.margins(x=0)
    if key.is_needed:
        _strip_of_groups(ax, times, key)


def _strip_of_groups(ax: Axes, times: pd.DatetimeIndex, key: Key) -> None:
    """Mark each time with the colour of its group, along the foot of a fan."""
    low, high = ax.get_ylim()
    inks, width = list(key.colours.values()), 270 / len(times) + 0.5
    ax.vlines(times, 0, 0.04, inks, transform=ax.get_xaxis_transform(), linewidth=width)
    ax.set_ylim(low - 0.04 * (high - low), high)
    if quantiles := ax.get_legend():
        ax.add_artist(quantiles).set_clip_on(False)
    key.draw(ax, 24)
