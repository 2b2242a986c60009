"""The results of conceptual clustering: dendrograms, and each feature's compactness."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.cluster.hierarchy import leaves_list

from qmlib.plots.style import GREY, INK, Colours, colour_by_name, label_points, plain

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
    concepts = tree.merged_concepts()
    for step, pair in enumerate(tree.linkage_[:, :2].astype(int)):
        node = n + step
        rows[node] = rows[pair].mean()
        xs = heights[[pair[0], node, node, pair[1]]]
        ax.plot(xs, np.repeat(rows[pair], 2), color=GREY, linewidth=1.1)
        ax.plot(heights[node], rows[node], "o", color=INK, markersize=3)
        note = f"{heights[node]:.3f}"
        if describe:
            note += "   " + " × ".join(f"[{a:.4g}, {b:.4g}]" for a, b in concepts.values[step])
        last = describe and step == n - 2  # the root's long note would leave the axes
        ax.annotate(
            note,
            (heights[node], rows[node]),
            (-5 if last else 4, 3),
            textcoords="offset points",
            ha="right" if last else "left",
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
    last = steps.index[-1]
    ax.set(xlabel="Clustering step", ylabel="Average compactness", xlim=(-0.03 * last, 1.3 * last))
    ticks = MaxNLocator(integer=True).tick_values(0, last)
    ax.set_xticks([tick for tick in ticks if 0 <= tick <= last])
    label_points(ax, [(last, value) for value in steps.iloc[-1]], names, colours)
