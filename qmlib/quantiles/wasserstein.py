"""The 2-Wasserstein geometry of a quantile table, on each object's whole distributions.

Between two distributions with quantile functions P and Q, d² = ∫ (P(t) − Q(t))² dt, and the
squares add over the variables (Irpino and Verde, arXiv:1110.2295).
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from qmlib.core.container import one_per_object
from qmlib.core.types import Floats
from qmlib.quantiles.bands import band_coordinates, band_edges, from_band_coordinates, typical_value
from qmlib.quantiles.distances import squared_distances
from qmlib.quantiles.distributions import Distributions
from qmlib.quantiles.table import QuantileTable, require_table

MOST_PAIRWISE_OBJECTS = 20_000
_NUMBERS_PER_BLOCK = 4_000_000


def pairwise_wasserstein(
    table: QuantileTable, other: QuantileTable | None = None, *, scale: bool = False
) -> Floats:
    """The exact 2-Wasserstein distance between every two objects.

    Parameters
    ----------
    table : QuantileTable
    other : QuantileTable, optional
        Objects to measure those of `table` against. It needs the same variables.
    scale : bool, default False
        Divide each variable by its Wasserstein standard deviation in `table`, so that its unit
        does not matter.

    Returns
    -------
    array of shape (objects, objects), or (objects, objects of `other`)

    Examples
    --------
    >>> table = QuantileTable.from_intervals([0, 3], [2, 5])
    >>> pairwise_wasserstein(table)
    array([[0., 3.],
           [3., 0.]])
    >>> pairwise_wasserstein(table, QuantileTable.from_intervals([1], [3]))
    array([[1.],
           [2.]])
    """
    if isinstance(other, bool):
        raise TypeError(f"The second argument is another table. Write scale={other}.")
    check_pairwise_size(
        len(require_table(table)), len(require_table(table if other is None else other))
    )
    return distances_in_units(table, other, variable_units(table, scale))


def distances_in_units(table: QuantileTable, other: QuantileTable | None, units: Floats) -> Floats:
    """`pairwise_wasserstein`, with each variable of `table` divided by its entry in `units`."""
    check_pairwise_size(len(table), len(other or table))
    columns = list(table.distributions)
    if other is not None:
        pairs = zip(columns, other.select(table.variables).distributions, strict=True)
        columns = [Distributions.concatenate(pair) for pair in pairs]
    squares = squared_distances(columns, units, None if other is None else len(table))
    return np.sqrt(squares, out=squares)


def variable_units(table: QuantileTable, scale: bool = True) -> Floats:
    """What to divide each variable by. One on which all objects agree is divided by infinity."""
    deviations = wasserstein_std(table).to_numpy() if scale else np.ones(len(table.variables))
    return np.where(deviations > 0, deviations, np.inf)


def check_pairwise_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_PAIRWISE_OBJECTS**2:
        raise ValueError(
            f"A distance matrix is limited to {MOST_PAIRWISE_OBJECTS:,} objects a side, not "
            f"{rows:,} × {columns:,}. DistributionPCA holds the distances in less memory."
        )


def wasserstein_split(table: QuantileTable, first: str | int, second: str | int) -> pd.DataFrame:
    """Split two objects' squared distance on each variable into three parts that sum to it.

    d² = (μ₁ − μ₂)² + (σ₁ − σ₂)² + 2σ₁σ₂(1 − ρ): location, size and shape, where ρ is the
    correlation of the two quantile functions.

    Parameters
    ----------
    table : QuantileTable
    first, second : str or int
        The two objects, by name or position.

    Returns
    -------
    DataFrame with a row per variable, and the columns location, size and shape

    Examples
    --------
    >>> table = QuantileTable.from_intervals([1, 0], [1, 6], variables=["x"])
    >>> wasserstein_split(table, 0, 1).loc["x"].round(9).tolist()
    [4.0, 3.0, 0.0]
    """
    one, two = (require_table(table)[name].distributions for name in (first, second))
    parts = []
    for pair in map(Distributions.concatenate, zip(one, two, strict=True)):
        pair = pair.rescaled(typical_value(pair), 1)
        location, size = np.diff(pair.moments()[:, :2], axis=0)[0] ** 2
        total = squared_distances([pair], np.ones(1), None)[0, 1]
        parts.append([location, size, max(total - location - size, 0)])
    index = pd.Index(table.variables, name="variable")
    return pd.DataFrame(parts, index, ["location", "size", "shape"])


def barycentres(table: QuantileTable, labels: Any = None) -> QuantileTable:
    """The mean quantile function of each group of objects, or of all.

    It minimises the sum of squared distances and, unlike a mixture, keeps the members' shape.

    Parameters
    ----------
    table : QuantileTable
    labels : list, Series by object name, or the name of an attribute, optional
        Each object's group.

    Returns
    -------
    QuantileTable with an object for each group, in sorted order

    Examples
    --------
    >>> barycentres(QuantileTable.from_intervals([0, 4], [2, 10])).values
    array([[[2., 6.]]])
    """
    count = len(require_table(table))
    labels = np.full(count, "barycentre") if labels is None else one_per_object(labels, table)
    group, names = pd.factorize(labels, sort=True)
    averaging = csc_array((1 / np.bincount(group)[group], (group, np.arange(count))))
    centres = []
    for column in table.distributions:
        edges = band_edges([column])
        means = sum(
            averaging[:, rows] @ block[:, 0] for rows, block in _coordinate_blocks([column], edges)
        )
        coverage = column.coverage.min(), column.coverage.max()
        lines = np.reshape(means, (len(names), -1, 2))
        centres.append(from_band_coordinates(lines, edges, typical_value(column), coverage))
    values = pd.DataFrame(table.values.reshape(count, -1)).groupby(group).mean().to_numpy()
    values = values.reshape(len(names), len(table.variables), -1)
    values = np.maximum.accumulate(values, axis=-1)  # sums may cross in the last digit
    return QuantileTable(values, table.levels, names, table.variables, distributions=centres)


def wasserstein_std(table: QuantileTable) -> pd.Series:
    """Each variable's root mean squared distance from the objects to their barycentre."""
    deviations = [
        without_rounding(np.sqrt(_covariance([column], band_edges([column])).item()), column)
        for column in require_table(table).distributions
    ]
    return pd.Series(deviations, table.variables)


def wasserstein_correlation(table: QuantileTable) -> pd.DataFrame:
    """Correlate the variables' quantile functions around their barycentres.

    The covariance of u and v is the mean over objects of ∫ (Qᵤ − Q̄ᵤ)(Qᵥ − Q̄ᵥ) dt.

    Parameters
    ----------
    table : QuantileTable

    Returns
    -------
    DataFrame, variables × variables
        A variable on which all objects agree has no correlation, and gets NaN.

    Examples
    --------
    >>> table = QuantileTable.from_intervals([[0, 5], [1, 3]], [[1, 6], [2, 4]])
    >>> round(float(wasserstein_correlation(table).iloc[0, 1]), 9)
    -1.0
    """
    units = variable_units(table)
    covariance = _covariance(table.distributions, band_edges(table.distributions, units=units))
    deviations = np.where(np.isfinite(units), units, np.nan)
    correlation = covariance / np.outer(deviations, deviations)
    np.fill_diagonal(correlation, deviations / deviations)
    return pd.DataFrame(correlation.clip(-1, 1), table.variables, table.variables)


def without_rounding(deviation: float, column: Distributions) -> float:
    """0 in place of last-digit noise, which scaling would blow up where all objects agree."""
    noise = 8 * np.spacing(max(abs(column.lower.min()), abs(column.upper.max())))
    return float(deviation) if deviation > noise else 0.0


def _covariance(columns: Sequence[Distributions], edges: Floats) -> Floats:
    count = len(columns[0])
    reference, sums, products = None, np.zeros(()), np.zeros(())
    for _, block in _coordinate_blocks(columns, edges):
        # Measuring from one of the objects keeps small differences from cancelling.
        reference = block[0].copy() if reference is None else reference
        block -= reference
        sums = sums + block.sum(axis=0)
        products = products + np.tensordot(block, block, axes=([0, 2], [0, 2]))
    return products / count - np.inner(sums, sums) / count**2


def _coordinate_blocks(
    columns: Sequence[Distributions], edges: Floats
) -> Iterator[tuple[slice, Floats]]:
    """Coordinates (objects × variables × the rest), for a few objects at a time to save memory."""
    size = _NUMBERS_PER_BLOCK // (2 * len(edges) * len(columns)) + 1
    origins = [typical_value(column) for column in columns]
    for start in range(0, len(columns[0]), size):
        rows = slice(start, start + size)
        parts = [
            band_coordinates(column.take(rows), edges, origin).reshape(-1, 2 * len(edges) - 2)
            for column, origin in zip(columns, origins, strict=True)
        ]
        yield rows, np.stack(parts, axis=1)
