"""The results of conceptual clustering: dendrograms, and each feature's compactness."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.cluster.hierarchy import leaves_list

from qmlib.plots.labels import label_ends, name_rows
from qmlib.plots.style import GREY, INK, Colours, colour_by_name
from qmlib.quantiles.conceptual import ConceptualClustering


def dendrogram(
    ax: Axes,
    tree: ConceptualClustering,
    colours: Colours | None = None,
    describe: bool = False,
    *,
    mark_merges: bool = True,
    most_leaves: int | None = None,
    names: Mapping[str, str] | None = None,
) -> None:
    """Draw a conceptual clustering's tree on its side.

    Parameters
    ----------
    ax : Axes
    tree : ConceptualClustering
        A fitted clustering.
    colours : mapping, optional
        The colour of each object's name.
    describe : bool
        Whether to write each merged cluster's ranges beside its compactness.
    mark_merges : bool
        Whether to write anything at the merges.
    most_leaves : int, optional
        Draw only the top of the tree. A leaf is then a cluster, named after its first member.
    names : mapping, optional
        The text to show in place of an object's name.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from qmlib import ConceptualClustering, QuantileTable
    >>> table = QuantileTable.from_intervals([[0], [1], [7]], [[2], [4], [10]], ["a", "b", "c"])
    >>> ax = Figure().subplots()
    >>> dendrogram(ax, ConceptualClustering().fit(table), most_leaves=2)
    >>> sorted(label.get_text() for label in ax.get_yticklabels())
    ['a and 1 more', 'c']
    """
    n = len(tree.objects_)
    children = dict(enumerate(tree.linkage_[:, :2].astype(int).tolist(), n))
    first_member = list(range(n))
    for pair in children.values():
        first_member.append(min(first_member[child] for child in pair))
    merges = range(2 * n - min(n, most_leaves or n), 2 * n - 1)
    place = np.argsort(leaves_list(tree.linkage_))
    leaves = [child for node in merges for child in children[node] if child not in merges]
    leaves.sort(key=lambda leaf: place[first_member[leaf]])

    heights = np.append(np.zeros(n), tree.linkage_[:, 2])
    heights[leaves] = 0
    rows, parent_rows = np.zeros(2 * n - 1), np.full(2 * n - 1, np.inf)
    rows[leaves] = range(len(leaves))
    for node in merges:
        pair = children[node]
        rows[node] = parent_rows[pair] = rows[pair].mean()
        xs = heights[[pair[0], node, node, pair[1]]]
        ax.plot(xs, np.repeat(rows[pair], 2), color=GREY, linewidth=1.1)
    if mark_merges:
        ax.plot(heights[merges], rows[merges], "o", color=INK, markersize=3)
        boxes = tree.merged_concepts().values
        for node in merges:
            ranges = " × ".join(f"[{a:.4g}, {b:.4g}]" for a, b in boxes[node - n])
            _write_beside(
                ax,
                f"{heights[node]:.3f}   {ranges}" if describe else f"{heights[node]:.3f}",
                (heights[node], rows[node]),
                left=describe and node == merges[-1],  # the root's long note would leave the axes
                above=parent_rows[node] > rows[node],  # away from the branch that leads on
            )

    sizes = np.append(np.ones(n), tree.linkage_[:, 3])[leaves]
    members = [tree.objects_[first_member[leaf]] for leaf in leaves]
    texts = [
        (names or {}).get(member, member) + (f" and {size - 1:,.0f} more" if size > 1 else "")
        for member, size in zip(members, sizes, strict=True)
    ]
    name_rows(ax, texts, size=9)
    for label, member in zip(ax.get_yticklabels(), members, strict=True):
        label.set_color((colours or {}).get(member, INK))
    ax.set(xlim=(0, 1.08), xlabel="Compactness of the merged cluster")


def compactness_curves(ax: Axes, by_step: pd.DataFrame, colours: Colours | None = None) -> None:
    """Draw each variable's average compactness by clustering step; informative ones stay low.

    Parameters
    ----------
    ax : Axes
    by_step : DataFrame
        The `feature_compactness_` of a fitted `ConceptualClustering`.
    colours : mapping, optional
        The colour of each variable, by name.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from qmlib import ConceptualClustering, QuantileTable
    >>> table = QuantileTable.from_intervals([[0, 5], [1, 0], [7, 2]], [[2, 6], [4, 3], [9, 8]])
    >>> by_step = ConceptualClustering().fit(table).feature_compactness_
    >>> compactness_curves(Figure().subplots(), by_step)
    """
    steps = by_step.iloc[:-1]  # all are 1 at the last step
    names = list(steps.columns)
    colours = colours or colour_by_name(names)
    for name in names:
        ax.plot(steps.index, steps[name], "o-", color=colours[name], markersize=3)
    ax.set(xlabel="Clustering step", ylabel="Average compactness")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    label_ends(ax, steps.index[-1], steps.iloc[-1].to_numpy(), names, colours)


def _write_beside(ax: Axes, text: str, point: tuple[float, float], left: bool, above: bool) -> None:
    ax.annotate(
        text,
        point,
        (-5 if left else 3, 2 if above else -3),
        textcoords="offset points",
        ha="right" if left else "left",
        va="bottom" if above else "top",
        size=7.5,
        color=INK,
    )
