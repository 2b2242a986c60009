"""The pictures behind `.plot()` of the containers, both PCAs and the plain clusterings.

Each returns its Axes, or an array of them.
"""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from qmlib.densities.density_set import DensitySet
from qmlib.densities.marginals import marginals
from qmlib.plots.densities import cluster_colours, density_curves
from qmlib.plots.distributions import inner_quantiles, quantile_bars
from qmlib.plots.factors import arrow_paths, loadings, object_map
from qmlib.plots.labels import label_ends
from qmlib.plots.panels import MOST_PANELS, evenly, one_panel, panels, styled
from qmlib.plots.style import GREY, PALETTE, Colours, plain
from qmlib.plots.trees import dendrogram
from qmlib.quantiles.levels import level_name
from qmlib.quantiles.table import QuantileTable

MOST_NAMED, MOST_DRAWN = 40, 300
Panels = NDArray[np.object_]


@styled()
def plot_table(table: QuantileTable, colours: Colours | None = None) -> Panels:
    """A panel for each of the first 12 variables, with a bar for each of up to 300 objects.

    Objects too many to name are sorted by their median on the first variable.
    """
    named = len(table) <= MOST_NAMED
    medians = table.values[:, 0, len(table.levels) // 2]
    order = np.arange(len(table)) if named else np.argsort(medians, kind="stable")
    shown = table.select(slice(MOST_PANELS))[order[evenly(len(table), MOST_DRAWN)]]
    axes = panels(shown.variables, 0.9 + 0.17 * len(shown) if named else 3.6, 6, sharey=True)
    for ax, variable in zip(axes, shown.variables, strict=True):
        quantile_bars(ax, shown, variable, colours)
    rows = evenly(len(shown), MOST_NAMED if named else 12)
    axes[0].set_yticks(rows, [plain(shown.objects[i]) for i in rows])
    if len(table.levels) > 2:
        first, last = map(level_name, inner_quantiles(shown)[0][[0, -1]])
        note = f"Line: {first} to {last}. Bar: the middle half. Gap or dot: the median."
        axes[0].figure.supxlabel(note, size=8, color=GREY)
    return axes


@styled()
def plot_densities(densities: DensitySet, colours: Colours | None = None) -> Panels:
    """The curves of up to 300 densities. In several dimensions, of each marginal that varies."""
    shown = densities[evenly(len(densities), MOST_DRAWN)]
    curves, few = marginals(shown), len(shown) <= len(PALETTE)
    curves = {name: c for name, c in curves.items() if np.ptp(c.masses, 0).max() > 1e-9} or curves
    inks = [colours[name] for name in shown.objects] if colours else None if few else PALETTE[0]
    axes = panels(list(curves)[:MOST_PANELS], 3.2 if len(curves) == 1 else 2.2)
    for ax, marginal in zip(axes, curves.values(), strict=False):
        density_curves(ax, marginal, inks, names=few and ax is axes[0])
    return axes


@styled()
def plot_components(pca: Any, groups: Any = None) -> Panels:
    """A `DistributionPCA`'s map of the objects, beside what its first two components change.

    `groups` colours the points: a label for each object, as a list or a Series by name.
    """
    check_is_fitted(pca)
    components = range(1, min(pca.n_components_, 2) + 1)
    layout: Any = [["map", f"PC{number}"] for number in components]
    _, axes = plt.subplot_mosaic(layout, figsize=(9, 4.4), width_ratios=(3, 2))
    for number in components:
        mode_of_variation(axes[f"PC{number}"], pca, number)
    object_map(axes["map"], pca.scores_, pca.explained_variance_ratio_, groups)
    return np.array(list(axes.values()))


def mode_of_variation(ax: Axes, pca: Any, component: int = 1, variable: str | None = None) -> None:
    """The mean object, and it moved one standard deviation each way along a component.

    By default, this shows the variable on which the component has most of its variance.
    """
    mode, inks = pca.mode(component), [PALETTE[0], GREY, PALETTE[1]]
    if isinstance(mode, DensitySet):
        curves = marginals(mode)
        variable = variable or max(curves, key=lambda name: np.ptp(curves[name].masses, 0).sum())
        density_curves(ax, curves[variable], inks, names=True)
    else:
        variable = variable or pca.variable_shares_.iloc[:, component - 1].idxmax()
        _named_quantile_functions(ax, mode.select(variable), inks)
    ax.set_title(plain(f"PC{component}: {variable}".removesuffix(": ")))


@styled()
def plot_factor_planes(pca: Any) -> Panels:
    """A `QuantilePCA`'s 12 longest loadings, beside the paths of up to 10 of its objects."""
    check_is_fitted(pca)
    summary, table = pca.summary(), pca.table_
    if summary.shape[1] < 2:
        raise ValueError("A factor plane needs at least two variables.")
    longest = np.argsort(-(summary.iloc[2:] ** 2).sum(axis=1).to_numpy(), kind="stable")
    shown = table[evenly(len(table), len(PALETTE))]
    if len(shown.levels) > 7:
        shown = shown.at_levels(inner_quantiles(shown)[0])
    axes = panels(["Loadings", "Paths, from lowest quantiles (dot) to highest"], 3.8)
    loadings(axes[0], summary.iloc[[0, 1, *(2 + longest[:MOST_PANELS])]])
    arrow_paths(axes[1], pca.transform(shown), summary)
    return axes


@styled()
def plot_tree(model: Any, ax: Axes | None = None) -> Axes:
    """The top 40 branches of a hierarchy, with each name in the colour of its cluster."""
    check_is_fitted(model)
    ax = one_panel(ax, height=1 + 0.18 * min(len(model.objects_), MOST_NAMED))
    colours = dict(zip(model.objects_, cluster_colours(model.labels_), strict=True))
    dendrogram(ax, model, colours, mark_merges=False, most_leaves=MOST_NAMED)
    if not hasattr(model, "concepts_"):
        ax.set(xlim=(0, 1.05 * model.linkage_[-1, 2] or 1), xlabel="Ward's distance")
    return ax


@styled()
def plot_cluster_centres(model: Any) -> Panels:
    """The barycentre, or the representative density, of each of the first ten clusters."""
    check_is_fitted(model)
    if hasattr(model, "representatives_"):
        return plot_densities(model.representatives_[: len(PALETTE)])
    centres = model.barycentres_[: len(PALETTE)].select(slice(MOST_PANELS))
    axes = panels(centres.variables, most_columns=3)
    for ax, variable in zip(axes, centres.variables, strict=True):
        _named_quantile_functions(ax, centres.select(variable), PALETTE)
    return axes


def _named_quantile_functions(ax: Axes, table: QuantileTable, inks: Sequence[str]) -> None:
    if not table.is_piecewise_linear and len(table.levels) > 7:
        table = table.trimmed(0.025)  # the far tails would flatten the rest
    colours = dict(zip(table.objects, inks, strict=False))
    for name, curve in zip(table.objects, table.values[:, 0], strict=True):
        ax.plot(table.levels, curve, color=colours[name])
    ax.set(xlabel="Quantile level", xlim=(0, 1), xticks=(0, 0.5, 1))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.locator_params("y", nbins=4)
    label_ends(ax, table.levels[-1], table.values[:, 0, -1], table.objects, colours)
