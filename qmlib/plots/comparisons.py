"""The pictures of `compare_groups` and `find_outliers`."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, PercentFormatter
from scipy.special import ndtri

from qmlib.plots.keys import Key
from qmlib.plots.panels import MOST_PANELS, Panels, evenly, panels
from qmlib.plots.style import FAINT, GREY, INK, PALETTE, plain, styled
from qmlib.plots.tiles import tiles

_MOST_POINTS, _MOST_ROWS = 2000, 12


@styled()
def plot_group_differences(result: Any, variables: list[str] | None = None) -> Panels:
    """The differences between the groups' mean quantile functions, in a simultaneous 95% band.

    It shows the ten largest groups, and `variables` or else the 12 on which they differ most.
    """
    differences = result.differences
    if variables is None:
        reach = differences["difference"].abs() / (differences["upper"] - differences["lower"])
        variables = list(reach.groupby("variable", sort=False).max().nlargest(MOST_PANELS).index)
    groups = list(differences.index.unique("group"))
    if len(groups) > len(PALETTE):
        groups = list(result.sizes.nlargest(len(PALETTE)).sort_index().index)
    key, axes = Key([str(group) for group in groups], groups), tiles(variables, 3.2)
    for ax, variable in zip(axes, variables, strict=True):
        ax.axhline(0, color=INK, linewidth=0.7)
        for group, curve in differences.xs(variable, level="variable").groupby("group"):
            if group in groups:
                levels, ink = curve.index.get_level_values("level"), key.style(str(group))[0]
                ax.fill_between(levels, curve["lower"], curve["upper"], color=ink, alpha=0.18, lw=0)
                ax.plot(levels, curve["difference"], color=ink)
        ax.set(xlim=(0, 1), xticks=(0.05, 0.5, 0.95))
        ax.set_xlabel("Quantile level. With 95% confidence,\nevery true curve is in its band.")
        ax.set_ylabel("Difference from the average" if len(groups) > 1 else "Difference")
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        key.draw(ax, 42)
    return axes


@styled()
def plot_funnels(result: Any) -> Panels:
    """Each object's mean rank against its number of rows, in the funnel that sampling would fill.

    It shows the 12 variables on which the objects differ most.
    """
    variables = list(result.by_variable["share_explained"].nlargest(MOST_PANELS).index)
    shown = evenly(len(result.counts), _MOST_POINTS)
    axes = panels(variables, most_columns=3 if len(variables) > 4 else 4)
    for ax, variable in zip(axes, variables, strict=True):
        counts, ranks = result.counts[variable], result.mean_ranks[variable]
        rows = np.geomspace(counts.min() / 1.5, counts.max() * 1.5)
        reach = ndtri(0.975) / np.sqrt(rows)
        ax.fill_between(rows, -reach, reach, color=FAINT, linewidth=0)
        ax.scatter(counts.iloc[shown], ranks.iloc[shown], s=10, linewidths=0)
        ax.set(xscale="log", xlim=rows[[0, -1]])
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.xaxis.set_minor_formatter("{x:,.0f}" if rows[-1] < 10 * rows[0] else NullFormatter())
    note = (
        "Rows in the object\n"
        "All rows are ranked together. A point is an object's mean rank, in standard deviations\n"
        "from the middle rank. Sampling alone would leave 95% of the objects in the grey funnel."
    )
    axes[0].figure.supxlabel(note, size=9)
    axes[0].figure.supylabel("Mean rank", size=9)
    return axes


@styled()
def plot_outliers(result: Any) -> Axes:
    """The scores of the 12 most unusual objects, by variable. Those beyond chance are in bold."""
    scores = result.by_variable.loc[result.summary.index[:_MOST_ROWS]]
    scores = scores.loc[:, scores.columns.isin(scores.max().nlargest(MOST_PANELS).index)]
    _, ax = plt.subplots(figsize=(3 + 0.5 * scores.shape[1], 1.3 + 0.24 * len(scores)))
    sns.heatmap(
        scores.rename(index=plain, columns=plain),
        ax=ax,
        vmin=2,  # any object may stray this far
        vmax=10,
        cmap=sns.light_palette(PALETTE[1], as_cmap=True),
        cbar=False,
        annot=True,
        fmt=".1f",
        annot_kws={"size": 8, "color": INK},
        linewidths=1,
        yticklabels=True,
    )
    for label, name in zip(ax.get_yticklabels(), scores.index, strict=True):
        named = name in result.unusual
        label.set(rotation=0, weight="bold" if named else "normal", color=INK if named else GREY)
    ax.set_xticks(ax.get_xticks(), [plain(name) for name in scores], rotation=30, ha="right")
    ax.tick_params(length=0)
    verdict = "bold: beyond chance" if result.unusual else "no whole object is beyond chance"
    ax.set(xlabel="", ylabel="", title=f"Outlier scores ({verdict})")
    return ax
