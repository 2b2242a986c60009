"""The pictures of the clusterings."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes

from qmlib.plots.containers import plot_barycentres, plot_densities
from qmlib.plots.densities import cluster_colours
from qmlib.plots.factors import object_map
from qmlib.plots.keys import Key
from qmlib.plots.panels import Panels
from qmlib.plots.short_names import short_names
from qmlib.plots.style import GREY, INK, PALETTE, styled
from qmlib.plots.tiles import tiles
from qmlib.plots.trees import dendrogram

MOST_LEAVES = 25


@styled()
def plot_clusters(model: Any) -> Axes:
    """The objects on the first two components, coloured by cluster, with outliers ringed."""
    ax, count = plt.subplots(figsize=(6.4, 4.6))[1], model.n_clusters_
    object_map(ax, model.scores_, model.score_shares_, model.labels_ if count > 1 else None)
    x, y = model.scores_.to_numpy()[model.outliers_].T
    ax.scatter(x, y, 70, facecolors="none", edgecolors=INK, linewidths=0.7)
    title = f"{count} {model.kind_} explain {model.explained_:.0%}" if count > 1 else "One cluster"
    ax.set_title(title + "; outliers are ringed" * bool(model.outliers_.any()))
    return ax


@styled()
def plot_tree(model: Any, groups: Any = None) -> Axes:
    """The top 25 branches of a hierarchy. Names have the colour of their cluster, or group."""
    (ax,) = tiles([""], 1.2 + 0.17 * min(len(model.objects_), MOST_LEAVES))
    key = Key(model.objects_, groups)
    own = dict(zip(model.objects_, cluster_colours(model.labels_), strict=True))
    colours, names = key.text_colours if key.is_needed else own, short_names(model.objects_, 18)
    dendrogram(ax, model, colours, mark_merges=False, most_leaves=MOST_LEAVES, names=names)
    key.draw(ax)
    if hasattr(model, "concepts_"):  # wide objects merge only near 1, so the axis starts near there
        lowest = model.linkage_[1 - MOST_LEAVES :, 2].min()
        room = 0.15 * (1 - lowest) or 1
        ax.set_xlim(max(lowest - room, 0), 1 + room / 3)
    else:
        ax.set(xlim=(0, 1.05 * model.linkage_[-1, 2] or 1), xlabel="Ward's distance")
    return ax


@styled()
def plot_cluster_centres(model: Any) -> Panels:
    """The barycentre, or the representative density, of each of the first ten clusters."""
    if hasattr(model, "representatives_"):
        return plot_densities(model.representatives_[: len(PALETTE)])
    centres = model.barycentres_[: len(PALETTE)]
    return plot_barycentres(centres, centres.objects)


@styled()
def plot_variance_explained(shares: pd.Series) -> Axes:
    """The share of the variance that the best segments explain, against their number.

    Parameters
    ----------
    shares : Series by number of segments

    Returns
    -------
    Axes

    Examples
    --------
    >>> plot_variance_explained(pd.Series({1: 0, 2: 0.7, 3: 0.87})).get_xlabel()
    'Number of segments'
    """
    (ax,) = tiles(["Variance explained by k-means"], 2.3)
    ax.plot(shares, "o-", color=GREY, clip_on=False)
    for count, share in shares.iloc[1:].items():
        ax.annotate(f"{share:.0%}", (count, share), (0, 6), "data", "offset points", ha="center")
    ax.set(xlabel="Number of segments", xticks=shares.index, ylim=(0, 1.1), yticks=[])
    ax.spines["left"].set_visible(False)
    return ax
