"""The pictures behind `.plot()` of the containers, both PCAs and the plain clusterings.

Each returns its Axes, or an array of them. Where `groups` is taken, it colours the objects: it is
a label for each, as a list or a Series by name.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from qmlib.densities.density_set import DensitySet
from qmlib.densities.marginals import marginals
from qmlib.plots.densities import cluster_colours, density_curves
from qmlib.plots.distributions import inner_quantiles
from qmlib.plots.factors import arrow_paths, far_apart, loadings, object_map
from qmlib.plots.histograms import MOST_SILHOUETTES, fan, has_shapes, shapes
from qmlib.plots.image_parts import IMAGE_PARTS, MARGINAL_NAMES, image_part
from qmlib.plots.keys import PALE, Key
from qmlib.plots.panels import MOST_PANELS, evenly, styled
from qmlib.plots.short_names import short_names
from qmlib.plots.style import GREY, PALETTE, plain
from qmlib.plots.tiles import tiles
from qmlib.plots.trees import dendrogram
from qmlib.quantiles.table import QuantileTable
from qmlib.quantiles.wasserstein import barycentres
from qmlib.reading.names import as_times

MOST_NAMED, MOST_DRAWN, MOST_ARROWS, MOST_LEAVES = 36, 300, 6, 25
FEWEST_TIMES = 12  # fewer dates are clearer as rows
Panels = NDArray[np.object_]


@styled()
def plot_table(table: QuantileTable, groups: Any = None) -> Panels:
    """A panel for each of the first 12 variables, with the `shapes` of up to 36 objects.

    Objects are sorted by group, and then by their mean on the first variable. Of a larger table,
    each group gives its share at even steps. Objects named by dates keep their order in time, and
    from 12 of them on they are drawn as a fan of quantiles.
    """
    table, key, times = table.select(slice(MOST_PANELS)), Key(table.objects, groups), dates(table)
    if times is not None and len(table) >= FEWEST_TIMES:
        axes = tiles(table.variables, 2.8 + 0.04 * len(key.styles))
        for ax, variable in zip(axes, table.variables, strict=True):
            fan(ax, table, variable, times, GREY if key.is_needed else PALETTE[0])
            _strip_of_groups(ax, times, key)
        return axes
    means = table.distributions[0].moments()[:, 0]
    order = np.lexsort([means, key.numbers]) if times is None else times.argsort()
    # Even steps could pass over a small group, so the first of each is drawn as well.
    firsts = np.unique(key.numbers[order], return_index=True)[1][: MOST_NAMED // 2]
    steps = evenly(len(order), MOST_NAMED - len(firsts) * (len(order) > MOST_NAMED))
    shown = table[order[np.union1d(steps, firsts)]]
    axes, colours = _rows_of_shapes(shown, 0.15 + 0.04 * len(key.styles)), key.colours
    for ax, variable in zip(axes, shown.variables, strict=True):
        shapes(ax, shown, variable, colours)
        key.draw(ax, 28 if ax.get_xlabel() else 16)
    return axes


@styled()
def plot_barycentres(table: QuantileTable, groups: Any) -> Panels:
    """The typical distribution of each of the first 20 groups, on each of the first 12 variables.

    Parameters
    ----------
    table : QuantileTable
    groups : list, or Series by object name
        Objects whose label is missing are left out.

    Returns
    -------
    array of Axes

    Examples
    --------
    >>> table = QuantileTable.from_intervals([0, 1, 7], [2, 4, 9])
    >>> len(plot_barycentres(table, ["low", "low", "high"]))
    1
    """
    key = Key(table.objects, groups)
    known = table.select(slice(MOST_PANELS))[key.group_of.isin(key.styles)]
    centres = barycentres(known, key.group_of)[list(key.styles)]
    centres = centres if has_shapes(table) else centres.at_levels(centres.levels)
    axes, colours = _rows_of_shapes(centres), {name: key.style(name)[0] for name in key.styles}
    for ax, variable, column in zip(axes, known.variables, known.distributions, strict=True):
        extremes = column.lower.min(), column.upper.max()
        shapes(ax, centres, variable, colours, smooth=True, within=extremes)
    return axes


@styled()
def plot_densities(densities: DensitySet, groups: Any = None) -> Panels:
    """The curves of up to 300 densities. In several dimensions, of each marginal that varies."""
    key = Key(densities.objects, groups)
    if densities.parts == IMAGE_PARTS:
        axes = tiles([part.capitalize() for part in IMAGE_PARTS], 2.9)
        for ax, part in zip(axes, IMAGE_PARTS, strict=True):
            image_part(ax, densities, part, key)
            key.draw(ax, 4 if part == "colour" else 30)
        return axes
    shown, colours = densities[evenly(len(densities), MOST_DRAWN)], key.colours
    curves, few = marginals(shown), len(shown) <= len(PALETTE)
    curves = {name: c for name, c in curves.items() if np.ptp(c.masses, 0).max() > 1e-9} or curves
    inks = None if few and groups is None else [colours[name] for name in shown.objects]
    axes = tiles(list(curves)[:MOST_PANELS], 2.9)
    for ax, marginal in zip(axes, curves.values(), strict=False):
        key.draw(ax, 16)
        density_curves(ax, marginal, inks, names=few and ax is axes[0])
    return axes


@styled()
def plot_components(pca: Any, groups: Any = None, modes: bool = True) -> Panels:
    """A `DistributionPCA`'s map of the objects, beside what its first two components change."""
    check_is_fitted(pca)
    axes = list(tiles(["", ""] if modes else [""], 4.4))
    if modes:
        figure, side = axes[1].figure, axes[1].get_subplotspec()
        axes.pop().remove()
        count = 1 + int((pca.explained_variance_ratio_[1:] > 1e-9).any())
        axes += map(figure.add_subplot, side.subgridspec(count, 1, hspace=0))
    for number, ax in enumerate(axes[1:], 1):
        mode_of_variation(ax, pca, number)
    object_map(axes[0], pca.scores_, pca.explained_variance_ratio_, groups)
    return np.array(axes)


def mode_of_variation(ax: Axes, pca: Any, component: int = 1, variable: str | None = None) -> None:
    """The mean object, and it moved one standard deviation each way along a component.

    By default, this shows the variable on which the component has most of its variance. A step can
    lead to impossible values, so the picture holds them within the range of the data.
    """
    mode = pca.mode(component)
    if isinstance(mode, DensitySet):
        curves = marginals(mode)
        variable = variable or max(curves, key=lambda name: np.ptp(curves[name].masses, 0).sum())
        density_curves(ax, curves[variable], [PALETTE[5], GREY, PALETTE[4]], names=True)
        variable = MARGINAL_NAMES.get(variable, variable) if mode.parts == IMAGE_PARTS else variable
    else:
        variable = variable or pca.variable_shares_.iloc[:, component - 1].idxmax()
        extremes = pca.coordinates_.extremes[mode.variables.index(variable)]
        mode = _held_within(mode.select(variable), *extremes)
        if len(mode.levels) <= 7:  # the data are intervals or a few quantiles, and have no shape
            mode = mode.at_levels(mode.levels)
        shapes(ax, mode, variable, dict.fromkeys(mode.objects, PALE), smooth=True, within=extremes)
    name = short_names([variable], 34)[variable]
    ax.set_title(plain(f"PC{component}: {name}".removesuffix(": ")))


@styled()
def plot_factor_planes(pca: Any, groups: Any = None) -> Panels:
    """A `QuantilePCA`'s loadings, beside the paths of a few of its objects.

    Up to 8 of each are all drawn. Of more, 6 are.
    """
    check_is_fitted(pca)
    summary, table = pca.summary(), pca.table_
    if summary.shape[1] < 2:
        raise ValueError("A factor plane needs at least two variables.")
    tips, key = summary.iloc[2:], Key(table.objects, groups)
    if len(tips) > _few(len(tips)):
        tips = tips.iloc[far_apart(tips.to_numpy(), MOST_ARROWS)]
    order = np.argsort(key.numbers, kind="stable")
    shown = table[order[evenly(len(table), _few(len(table)))]]
    if len(shown.levels) > 7:
        shown = shown.at_levels(inner_quantiles(shown)[0])
    short, colours = short_names(shown.objects, 18), key.colours
    inks = {text: colours[name] for name, text in short.items()} if key.is_needed else None
    axes = tiles(["Loadings", "Paths, from the low quantiles (dot)"], 3.6)
    key.draw(axes[1])
    loadings(axes[0], pd.concat([summary.iloc[:2], tips.rename(short_names(tips.index, 18))]))
    arrow_paths(axes[1], pca.transform(shown.renamed(short.values())), summary, inks)
    return axes


@styled()
def plot_tree(model: Any, ax: Axes | None = None, groups: Any = None) -> Axes:
    """The top 25 branches of a hierarchy. Names have the colour of their cluster, or group."""
    check_is_fitted(model)
    ax = ax or tiles([""], 1.2 + 0.17 * min(len(model.objects_), MOST_LEAVES))[0]
    key = Key(model.objects_, groups)
    own = dict(zip(model.objects_, cluster_colours(model.labels_), strict=True))
    colours, names = key.text_colours if key.is_needed else own, short_names(model.objects_, 18)
    dendrogram(ax, model, colours, mark_merges=False, most_leaves=MOST_LEAVES, names=names)
    key.draw(ax)
    if not hasattr(model, "concepts_"):
        ax.set(xlim=(0, 1.05 * model.linkage_[-1, 2] or 1), xlabel="Ward's distance")
    return ax


@styled()
def plot_cluster_centres(model: Any) -> Panels:
    """The barycentre, or the representative density, of each of the first ten clusters."""
    check_is_fitted(model)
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


def dates(table: QuantileTable) -> pd.DatetimeIndex | None:
    """The objects' names as dates, if they all are."""
    times = as_times(table.index.to_series().rename(""))
    return None if times is None else pd.DatetimeIndex(times)


def _few(count: int) -> int:
    return count if count <= MOST_ARROWS + 2 else MOST_ARROWS


def _held_within(table: QuantileTable, least: float, most: float) -> QuantileTable:
    columns = [
        replace(own, lower=own.lower.clip(least, most), upper=own.upper.clip(least, most))
        for own in table.distributions
    ]
    return QuantileTable.from_distributions(columns, table.levels, table.objects, table.variables)


def _rows_of_shapes(table: QuantileTable, room_for_key: float = 0) -> Panels:
    upright = has_shapes(table) and len(table) <= MOST_SILHOUETTES
    row = 0.16 if len(table) > 14 or not has_shapes(table) else 0.24
    return tiles(table.variables, room_for_key + (2.4 if upright else 0.7 + row * len(table)))


def _strip_of_groups(ax: Axes, times: pd.DatetimeIndex, key: Key) -> None:
    """Mark each time with the colour of its group, along the foot of a fan."""
    if key.is_needed:
        low, high = ax.get_ylim()
        inks, width = list(key.colours.values()), max(270 / len(times), 0.3)
        ax.vlines(times, 0, 0.04, inks, transform=ax.get_xaxis_transform(), linewidth=width)
        ax.set_ylim(low - 0.04 * (high - low), high)
        if quantiles := ax.get_legend():
            ax.add_artist(quantiles).set_clip_on(False)
        key.draw(ax, 24)
