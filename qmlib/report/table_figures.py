"""The figures of a report on a table. Each sets its own size, to stay legible for any table.

`clusters` gives each object's cluster, numbered from 1, as a Series indexed by name.
"""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from qmlib.plots.densities import cluster_colours
from qmlib.plots.factors import arrow_paths, loadings
from qmlib.plots.lookup import predicted_against_observed
from qmlib.plots.style import GREY, INK, PALETTE, Colours, plain
from qmlib.plots.trees import dendrogram
from qmlib.quantiles.levels import QUARTILES
from qmlib.quantiles.table import QuantileTable
from qmlib.quantiles.wasserstein import barycentres
from qmlib.report.short_names import evenly, short_names

if TYPE_CHECKING:
    from qmlib.quantiles.conceptual import ConceptualClustering
    from qmlib.quantiles.pca import QuantilePCA

WIDTH = 9
MOST_PANELS, MOST_NAMED, MOST_DRAWN, MOST_ARROWS, MOST_LEAVES = 12, 40, 300, 6, 30
_SCORES = {
    "between clusters": "Between clusters (high is better)",
    "mean compactness": "Mean compactness (low is better)",
}


def object_colours(clusters: pd.Series) -> dict[str, str]:
    return dict(zip(clusters.index, cluster_colours(clusters - 1), strict=True))


def distributions(table: QuantileTable, clusters: pd.Series) -> Figure:
    """A panel for each of the first variables, and in it a bar for each object, by cluster."""
    order = np.lexsort([table.values[:, 0].mean(axis=1), clusters])
    # Even steps could pass over a small cluster, so the first of each is drawn as well.
    firsts = np.unique(clusters.iloc[order], return_index=True)[1]
    order = order[np.union1d(evenly(range(len(order)), MOST_DRAWN), firsts[:MOST_NAMED])]
    shown, labels = table[order], clusters.to_numpy()[order]
    count, named = len(shown), len(shown) <= MOST_NAMED
    height = 0.16 * count if named else 3.4
    figure, axes = _panels(table.variables, 4 if named and count < 20 else 6, height + 0.7)
    rows, colours = np.arange(count), cluster_colours(labels - 1)
    thick, box = min(5, 50 * height / count), _quartiles(shown)
    if len(table.levels) == 2:  # an interval is one solid bar
        box[..., [1, 3]] = box[..., [0, 4]]
    for ax, quantiles in zip(axes.flat, box.transpose(1, 2, 0), strict=False):
        least, lower, median, upper, most = quantiles
        ax.hlines(
            rows, least, most, colours, linewidth=min(thick, 0.8), alpha=0.7 if named else 0.4
        )
        ax.hlines(rows, lower, upper, colours, linewidth=thick)
        narrow = upper - lower < 0.02 * np.ptp(quantiles) + 1e-300  # a bar too short to see
        ax.scatter(median, rows, narrow * max(thick**2, 3), colours, linewidths=0)
        if len(table.levels) > 2 and named:
            ax.vlines(median[~narrow], rows[~narrow] - 0.3, rows[~narrow] + 0.3, "white", lw=1)
        ax.set(ylim=(count - 0.3, -0.7), yticks=[])
        ax.spines["left"].set_visible(False)
        ax.grid(axis="x")
    short = short_names(table.objects)
    for ax in axes[:, 0]:
        _name_rows(ax, [short[name] for name in shown.objects], labels)
    return figure


def profiles(table: QuantileTable, clusters: pd.Series) -> Figure:
    """The quantile function of each cluster's barycentre, on each of the first variables."""
    centres = barycentres(table.select(slice(MOST_PANELS)), clusters)[: len(PALETTE)]
    figure, axes = _panels(centres.variables, 4, 2.1)
    for ax, curves in zip(axes.flat, centres.values.swapaxes(0, 1), strict=False):
        lines = ax.plot(table.levels, curves.T)
        ax.set(xlabel="Level", xticks=(0, 0.5, 1))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    names = [f"cluster {name}" for name in centres.objects]
    figure.legend(lines, names, loc="outside lower center", ncols=5, labelcolor="linecolor")
    return figure


def factor_planes(
    pca: "QuantilePCA",
    table: QuantileTable,
    objects: Sequence[str],
    variables: Sequence[str],
    colours: Colours,
    dual: bool = False,
) -> Figure:
    """Loadings beside paths. Only the first few `objects` and `variables` are named.

    `colours` belong to the objects of `table` or, if it is a `dual`, to its variables.
    """
    object_colours, variable_colours = ({}, colours) if dual else (colours, {})
    figure, (left, right) = plt.subplots(1, 2, figsize=(WIDTH, 4))
    left.set_title("Loadings")
    right.set_title("Paths, from lowest quantiles (dot) to highest")
    summary = pca.summary()
    tips = summary.iloc[2:]
    left.scatter(
        *tips.to_numpy().T, 9, _inks(tips.index, variable_colours), alpha=0.5, linewidths=0
    )

    drawn = evenly(table.objects, MOST_DRAWN)
    crowd = path_scores(pca, table[drawn]).to_numpy().reshape(len(drawn), -1, 2)
    inks, alpha = _inks(drawn, object_colours), min(0.35, 2.5 / len(crowd) ** 0.5)
    right.add_collection(LineCollection(list(crowd), colors=inks, linewidth=0.6, alpha=alpha))
    right.scatter(*crowd[:, 0].T, 6, inks, alpha=0.4, linewidths=0)

    short, inked = _named(variables, table.variables, variable_colours)
    left.update_datalim([(1.45 * tips["PC1"].max(), 0)])  # room for names beyond the tips
    loadings(left, pd.concat([summary.iloc[:2], tips.loc[list(short)].rename(short)]), inked)
    short, inked = _named(objects, table.objects, object_colours)
    scores = path_scores(pca, table[list(short)]).rename(short, level="object")
    arrow_paths(right, scores, summary, inked)
    return figure


def path_scores(pca: "QuantilePCA", table: QuantileTable) -> pd.DataFrame:
    """The first two components of each object, at five levels or fewer."""
    levels = np.unique(np.clip(QUARTILES, *table.levels[[0, -1]]))
    few = table.at_levels(levels) if len(table.levels) > len(QUARTILES) else table
    return pca.transform(few).iloc[:, :2]


def merge_tree(tree: "ConceptualClustering", clusters: pd.Series) -> Figure:
    """The tree on its side. In a crowd, a leaf is a group, named after its first member."""
    figure, ax = plt.subplots(figsize=(7.5, 0.7 + 0.17 * min(len(clusters), MOST_LEAVES)))
    colours, names = object_colours(clusters), short_names(clusters.index)
    dendrogram(ax, tree, colours, mark_merges=False, most_leaves=MOST_LEAVES, names=names)
    return figure


def feature_scores(features: pd.DataFrame) -> Figure:
    """A panel of bars for each column of scores from 0 to 1, for the first variables."""
    top = features.head(15)
    size = (2 + 3 * top.shape[1], 0.7 + 0.24 * len(top))
    figure, axes = plt.subplots(1, top.shape[1], figsize=size, sharey=True, squeeze=False)
    for ax, (title, scores) in zip(axes[0], top.items(), strict=True):
        ax.bar_label(
            ax.barh(range(len(top)), scores, 0.6, color=GREY), fmt="%.2f", padding=3, size=8
        )
        ax.set(
            xlim=(0, 1.12), xticks=(0, 0.5, 1), title=_SCORES[title], ylim=(len(top) - 0.5, -0.5)
        )
        ax.set_yticks(range(len(top)), map(plain, short_names(top.index, 30).values()))
        ax.tick_params("y", length=0)
    return figure


def held_out(predictions: pd.DataFrame, response: str) -> Figure:
    figure, ax = plt.subplots(figsize=(4.6, 4))
    predicted_against_observed(
        ax,
        predictions["observed"],
        predictions["predicted"],
    )
    ax.set_title(plain(short_names([response], 40)[response]))
    return figure


def _inks(names: Iterable[str], colours: Colours, otherwise: str = GREY) -> list[str]:
    return [colours.get(name, otherwise) for name in names]


def _named(
    wanted: Sequence[str], present: Sequence[str], colours: Colours
) -> tuple[dict[str, str], Colours]:
    """The short forms of the first few names, and the colour of each short form."""
    names = pd.Index(wanted).intersection(present, sort=False)
    every = short_names(present)  # cut all, so that alike names are numbered as in other figures
    short = {name: every[name] for name in names[: 10 if len(names) <= 10 else MOST_ARROWS]}
    return short, dict(zip(short.values(), _inks(short, colours, INK), strict=True))


def _panels(variables: Sequence[str], across: int, height: float) -> tuple[Figure, np.ndarray]:
    variables = variables[:MOST_PANELS]
    rows = ceil(len(variables) / across)
    columns = ceil(len(variables) / rows)
    size = min(WIDTH, 2 + 3 * columns), rows * height
    figure, axes = plt.subplots(rows, columns, figsize=size, squeeze=False)
    for spare in axes.flat[len(variables) :]:
        spare.remove()
    for ax, title in zip(axes.flat, short_names(variables, 90 // columns).values(), strict=False):
        ax.set_title(plain(title), size=9 if columns < 5 else 8)
        ax.locator_params(nbins=4 if columns < 5 else 3)
        ax.ticklabel_format(scilimits=(-3, 5), useOffset=True)
    return figure, axes


def _quartiles(table: QuantileTable) -> np.ndarray:
    levels, places = np.unique(np.clip(QUARTILES, *table.levels[[0, -1]]), return_inverse=True)
    return table.at_levels(levels).values[..., places]


def _name_rows(ax: Axes, objects: Sequence[str], labels: np.ndarray) -> None:
    """Name each object or, in a crowd, each cluster that has room for a name."""
    if len(objects) <= MOST_NAMED:
        rows, names = np.arange(len(objects)), objects
    else:
        labels, starts, sizes = np.unique(labels, return_index=True, return_counts=True)
        middles = starts + (sizes - 1) / 2
        roomy = np.diff(middles, prepend=-np.inf) > len(objects) / 28
        rows, labels = middles[roomy].round().astype(int), labels[roomy]
        names = [f"cluster {label}" for label in labels]
    _colour_rows(ax, rows, names, labels)


def _colour_rows(ax: Axes, rows: np.ndarray, names: Sequence[str], labels: np.ndarray) -> None:
    ax.set_yticks(rows, map(plain, names))
    ax.tick_params("y", length=0)
    for text, colour in zip(ax.get_yticklabels(), cluster_colours(labels - 1), strict=True):
        text.set_color(colour)
