"""The pictures of a table, of its groups' barycentres, and of a set of densities.

`groups` colours the objects. It is a label for each, as a list or a Series by name.
"""

from typing import Any

import numpy as np

from qmlib.densities.density_set import DensitySet
from qmlib.densities.marginals import marginals
from qmlib.plots.densities import density_curves
from qmlib.plots.histograms import MOST_SILHOUETTES, has_shapes, shapes
from qmlib.plots.image_parts import IMAGE_PARTS, image_part
from qmlib.plots.keys import Key
from qmlib.plots.panels import MOST_PANELS, Panels, evenly
from qmlib.plots.style import PALETTE, styled
from qmlib.plots.tiles import tiles
from qmlib.plots.timelines import FEWEST_TIMES, dates, fan
from qmlib.quantiles.table import QuantileTable
from qmlib.quantiles.wasserstein import barycentres

MOST_NAMED, MOST_DRAWN = 36, 300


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
            fan(ax, table.select(variable), times, key)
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


def _rows_of_shapes(table: QuantileTable, room_for_key: float = 0) -> Panels:
    upright = has_shapes(table) and len(table) <= MOST_SILHOUETTES
    row = 0.16 if len(table) > 14 or not has_shapes(table) else 0.24
    return tiles(table.variables, room_for_key + (2.4 if upright else 0.7 + row * len(table)))
