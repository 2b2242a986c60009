"""The pictures of both PCAs.

`groups` colours the objects. It is a label for each, as a list or a Series by name.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from qmlib.densities.density_set import DensitySet
from qmlib.densities.marginals import marginals
from qmlib.plots.densities import density_curves
from qmlib.plots.factors import arrow_paths, far_apart, loadings, object_map
from qmlib.plots.histograms import inner_quantiles, shapes
from qmlib.plots.image_parts import IMAGE_PARTS, MARGINAL_NAMES
from qmlib.plots.keys import PALE, Key
from qmlib.plots.panels import Panels, evenly
from qmlib.plots.short_names import short_names
from qmlib.plots.style import GREY, PALETTE, plain, styled
from qmlib.plots.tiles import tiles

MOST_ARROWS = 6


@styled()
def plot_components(pca: Any, groups: Any = None, modes: bool = True) -> Panels:
    """A `DistributionPCA`'s map of the objects, beside what its first two components change."""
    axes = list(tiles(["", ""] if modes else [""], 4.4))
    if modes:
        figure, side = axes[1].figure, axes[1].get_subplotspec()
        axes.pop().remove()
        count = 1 + int((pca.explained_variance_ratio_[1:] > 1e-9).any())
        axes += map(figure.add_subplot, side.subgridspec(count, 1, hspace=0))
    for number, ax in enumerate(axes[1:], 1):
        _mode_of_variation(ax, pca, number)
    object_map(axes[0], pca.scores_, pca.explained_variance_ratio_, groups)
    return np.array(axes)


@styled()
def plot_factor_planes(pca: Any, groups: Any = None) -> Panels:
    """A `QuantilePCA`'s loadings, beside the paths of a few of its objects.

    Up to 8 of each are all drawn. Of more, 6 are, starting with an object of each group.
    """
    summary, table = pca.summary(), pca.table_
    if summary.shape[1] < 2:
        raise ValueError("A factor plane needs at least two variables.")
    tips, key = summary.iloc[2:], Key(table.objects, groups)
    if len(tips) > _few(len(tips)):
        tips = tips.iloc[far_apart(tips.to_numpy(), MOST_ARROWS)]
    count, firsts = _few(len(table)), np.unique(key.numbers, return_index=True)[1]
    shown = table[pd.unique(np.r_[firsts, evenly(len(table), count)])[:count]]
    if len(shown.levels) > 7:
        shown = shown.at_levels(inner_quantiles(shown)[0])
    short, colours = short_names(shown.objects, 18), key.colours
    inks = {text: colours[name] for name, text in short.items()} if key.is_needed else None
    axes = tiles(["Loadings", "Paths, from the low quantiles (dot)"], 3.6)
    key.draw(axes[1])
    loadings(axes[0], pd.concat([summary.iloc[:2], tips.rename(short_names(tips.index, 18))]))
    arrow_paths(axes[1], pca.transform(shown.renamed(short.values())), summary, inks)
    return axes


def _mode_of_variation(ax: Axes, pca: Any, component: int) -> None:
    """The mean object, and it moved one standard deviation each way along a component.

    This shows the variable on which the component has most of its variance.
    """
    mode = pca.mode(component)
    if isinstance(mode, DensitySet):
        curves = marginals(mode)
        variable = max(curves, key=lambda name: np.ptp(curves[name].masses, 0).sum())
        density_curves(ax, curves[variable], [PALETTE[5], GREY, PALETTE[4]], names=True)
        variable = MARGINAL_NAMES.get(variable, variable) if mode.parts == IMAGE_PARTS else variable
    else:
        variable = pca.variable_shares_.iloc[:, component - 1].idxmax()
        extremes = pca.coordinates_.extremes[mode.variables.index(variable)]
        mode = mode.select(variable)
        if len(mode.levels) <= 7:  # the data are intervals or a few quantiles, and have no shape
            mode = mode.at_levels(mode.levels)
        shapes(ax, mode, variable, dict.fromkeys(mode.objects, PALE), smooth=True, within=extremes)
    name = short_names([variable], 34)[variable]
    ax.set_title(plain(f"PC{component}: {name}".removesuffix(": ")))


def _few(count: int) -> int:
    return count if count <= MOST_ARROWS + 2 else MOST_ARROWS
