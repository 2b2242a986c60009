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

    Parameters
    ----------
    table : QuantileTable

    Returns
    -------
    ndarray of shape (objects, bins, variables, 2)
        The lower and upper end of each side.

    Examples
    --------
    >>> from qmlib import QuantileTable
    >>> table = QuantileTable([[[0, 1, 4]], [[4, 8, 10]]], [0, 0.5, 1], ["a", "b"], ["x"])
    >>> bin_rectangles(table)[0, :, 0].tolist()
    [[0.0, 1.0], [1.0, 4.0]]
    """
    values = require_table(table).values.transpose(0, 2, 1)
    return np.stack([values[:, :-1], values[:, 1:]], axis=-1)


def rectangle_sizes(table: QuantileTable, within: QuantileTable | None = None) -> pd.DataFrame:
    """The mean side of each bin rectangle, as a share of the domain (equation 19).

    Parameters
    ----------
    table : QuantileTable
    within : QuantileTable, optional
        The data set whose ranges are the domains. By default it is `table`.

    Returns
    -------
    DataFrame
        A row per object and a column per bin.

    Examples
    --------
    >>> from qmlib import QuantileTable
    >>> table = QuantileTable([[[0, 1, 4]], [[4, 8, 10]]], [0, 0.5, 1], ["a", "b"], ["x"])
    >>> rectangle_sizes(table).loc["a"].tolist()
    [0.1, 0.3]
    """
    sizes = _sides(table, within).mean(axis=1)
    return pd.DataFrame(sizes, table.objects, range(1, len(table.levels)))


def concept_sizes(table: QuantileTable, within: QuantileTable | None = None) -> pd.DataFrame:
    """The probability-weighted mean bin width, as a share of the domain (equation 12).

    Parameters
    ----------
    table : QuantileTable
    within : QuantileTable, optional
        The data set whose ranges are the domains. By default it is `table`.

    Returns
    -------
    DataFrame
        A row per object and a column per variable. The mean of a row is that object's concept
        size (equation 17).

    Examples
    --------
    >>> from qmlib import QuantileTable
    >>> table = QuantileTable([[[0, 1, 4]], [[4, 8, 10]]], [0, 0.5, 1], ["a", "b"], ["x"])
    >>> concept_sizes(table)["x"].round(2).tolist()
    [0.2, 0.3]
    """
    sizes = _sides(table, within) @ table.bin_probabilities
    return pd.DataFrame(sizes, table.objects, table.variables)


def cartesian_join(table: QuantileTable) -> QuantileTable:
    """The object whose distribution function is the mean of the table's (Definition 4).

    Parameters
    ----------
    table : QuantileTable

    Returns
    -------
    QuantileTable
        One object, at the table's levels.

    Examples
    --------
    >>> from qmlib import QuantileTable
    >>> table = QuantileTable([[[0, 1, 4]], [[4, 8, 10]]], [0, 0.5, 1], ["a", "b"], ["x"])
    >>> cartesian_join(table).values.ravel().tolist()
    [0.0, 4.0, 10.0]
    """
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

    Parameters
    ----------
    table : QuantileTable
    within : QuantileTable, optional
        The data set whose ranges are the domains. By default it is `table`.

    Returns
    -------
    float
        With m equal bin probabilities, it is the objects' joint range as a share of the domain,
        averaged over the variables and divided by m.

    Examples
    --------
    >>> from qmlib import QuantileTable
    >>> table = QuantileTable([[[0, 1, 4]], [[4, 8, 10]]], [0, 0.5, 1], ["a", "b"], ["x"])
    >>> compactness(table)
    0.5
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
