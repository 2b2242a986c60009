"""Concept size, the Cartesian join and compactness (the paper's sections 2.3 to 2.6).

Sizes are shares of each variable's domain: by default its range over the table, or its range
over `within`, the whole data set from which the table was taken.
"""

import numpy as np
import pandas as pd

from qmlib.core.types import Floats
from qmlib.quantiles.table import QuantileTable, require_table


def bin_rectangles(table: QuantileTable) -> Floats:
    """The boxes between neighbouring quantile vectors (equation 11).

    The shape is (objects, bins, variables, 2), with the lower end first.
    """
    values = require_table(table).values.transpose(0, 2, 1)
    return np.stack([values[:, :-1], values[:, 1:]], axis=-1)


def rectangle_sizes(table: QuantileTable, within: QuantileTable | None = None) -> pd.DataFrame:
    """The mean normalised side of each bin rectangle (equation 19), objects × bins."""
    sizes = _sides(table, within).mean(axis=1)
    return pd.DataFrame(sizes, table.objects, range(1, len(table.levels)))


def concept_sizes(table: QuantileTable, within: QuantileTable | None = None) -> pd.DataFrame:
    """The probability-weighted mean bin width (equation 12), objects × variables.

    The mean of a row is that object's concept size (equation 17).
    """
    sizes = _sides(table, within) @ table.bin_probabilities
    return pd.DataFrame(sizes, table.objects, table.variables)


def cartesian_join(table: QuantileTable) -> QuantileTable:
    """One object whose distribution function is the mean of the table's (Definition 4)."""
    name = " ⊞ ".join(require_table(table).objects)
    probabilities = table.bin_probabilities
    levels = (table.levels - table.levels[0]) / np.ptp(table.levels)
    bins = [
        _mixture(table.values[:, j], probabilities).assign(object=name, variable=variable)
        for j, variable in enumerate(table.variables)
    ]
    joined = QuantileTable.from_histograms(pd.concat(bins), levels)
    return QuantileTable(joined.values, table.levels, [name], table.variables)


def compactness(table: QuantileTable, within: QuantileTable | None = None) -> float:
    """The concept size of the join of all the table's objects (equation 31).

    With m equal bin probabilities this is the mean normalised range of their union, over m.
    """
    domain = table if within is None else within
    return float(concept_sizes(cartesian_join(table), domain).to_numpy().mean())


def _sides(table: QuantileTable, within: QuantileTable | None) -> Floats:
    domain = require_table(table) if within is None else within.select(table.variables)
    spans = np.ptp(domain.values, axis=(0, 2))
    return np.diff(table.values) / np.where(spans > 0, spans, 1)[:, None]


def _mixture(quantiles: Floats, probabilities: Floats) -> pd.DataFrame:
    """Pool histograms as bins that do not overlap: a point at each edge, and the stretches."""
    edges = np.repeat(np.unique(quantiles), 2)
    lower, upper = edges[:-1], edges[1:]
    count = np.zeros(len(lower))
    for row in quantiles:
        for start, end, probability in zip(row, row[1:], probabilities, strict=False):
            inside = slice(np.searchsorted(lower, start), np.searchsorted(upper, end, "right"))
            widths = upper[inside] - lower[inside]
            count[inside] += probability * (widths / (end - start) if end > start else 1)
    return pd.DataFrame({"lower": lower, "upper": upper, "count": count})
