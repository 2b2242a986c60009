"""The scorecard in one picture."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from qmlib.plots.labels import name_rows
from qmlib.plots.style import GREY

VERDICT_COLOURS = {
    "match": "#0072B2",
    "close": "#8FC7E8",
    "inferred": "#009E73",
    "given": "#F0E9C8",
    "erratum": "#E69F00",
    "stand-in": "#BBBBBB",
    "not reproduced": "#A63D00",
    "unexplained": "#000000",
}


def verdict_bars(ax: Axes, scores: pd.DataFrame) -> None:
    """A bar for each item of one paper, divided by verdict, with its number of cells beside it."""
    counts = pd.crosstab(scores["item"], scores["verdict"]).reindex(scores["item"].unique())
    totals = counts.sum(axis=1)
    left = totals * 0.0
    for verdict, colour in VERDICT_COLOURS.items():
        if verdict in counts:
            share = counts[verdict] / totals
            ax.barh(range(len(counts)), share, 0.75, left, color=colour, label=verdict)
            left += share
    for row, total in enumerate(totals):
        ax.text(1.02, row, str(total), va="center", size=7.5, color=GREY)
    name_rows(ax, counts.index)
    ax.set(xlim=(0, 1), xticks=[0, 0.5, 1], ylim=(len(counts) - 0.4, -0.6))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
