"""The results of conceptual clustering: dendrograms, and each feature's compactness."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.cluster.hierarchy import leaves_list

from qmlib.plots.labels import label_ends
from qmlib.plots.style import GREY, INK, Colours, colour_by_name, plain

if TYPE_CHECKING:
    from qmlib.quantiles.conceptual import ConceptualClustering


def dendrogram(
    ax: Axes, tree: "ConceptualClustering", colours: Colours | None = None, describe: bool = False
) -> None:
    """The tree on its side, each merge marked with its compactness and, if asked, its ranges."""
    n = len(tree.objects_)
    order = leaves_list(tree.linkage_)
    rows = np.append(np.argsort(order), np.zeros(n - 1))
    heights = np.append(np.zeros(n), tree.linkage_[:, 2])
    pairs = tree.linkage_[:, :2].astype(int)
    parent_rows = np.full(2 * n - 1, np.inf)
    for node, pair in enumerate(pairs, n):
        rows[node] = parent_rows[pair] = rows[pair].mean()
        xs = heights[[pair[0], node, node, pair[1]]]
        ax.plot(xs, np.repeat(rows[pair], 2), color=GREY, linewidth=1.1)
    ax.plot(heights[n:], rows[n:], "o", color=INK, markersize=3)
    for node, box in enumerate(tree.merged_concepts().values, n):
        note = f"{heights[node]:.3f}"
        if describe:
            note += "   " + " × ".join(f"[{a:.4g}, {b:.4g}]" for a, b in box)
        leftwards = describe and node == 2 * n - 2  # the root's long note would leave the axes
        above = parent_rows[node] > rows[node]  # away from the branch that leads on
        ax.annotate(
            note,
            (heights[node], rows[node]),
            (-5 if leftwards else 3, 2 if above else -3),
            textcoords="offset points",
            ha="right" if leftwards else "left",
            va="bottom" if above else "top",
            size=7.5,
            color=INK,
        )
    names = [tree.objects_[i] for i in order]
    ax.set_yticks(range(n), [plain(name) for name in names], size=9)
    for label, name in zip(ax.get_yticklabels(), names, strict=True):
        label.set_color((colours or {}).get(name, INK))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.set(xlim=(0, 1.08), ylim=(n - 0.5, -0.5), xlabel="Compactness of the merged cluster")


def compactness_curves(ax: Axes, by_step: pd.DataFrame, colours: Colours | None = None) -> None:
    """Each feature's average compactness as clustering proceeds; informative ones stay low."""
    steps = by_step.iloc[:-1]  # all are 1 at the last step
    names = list(steps.columns)
    colours = colours or colour_by_name(names)
    for name in names:
        ax.plot(steps.index, steps[name], "o-", color=colours[name], markersize=3)
    ax.set(xlabel="Clustering step", ylabel="Average compactness")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    label_ends(ax, steps.index[-1], steps.iloc[-1].to_numpy(), names, colours)
