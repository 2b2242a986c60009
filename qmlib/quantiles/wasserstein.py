"""The 2-Wasserstein geometry of a quantile table, exact for piecewise-linear quantile functions.

Between two distributions with quantile functions P and Q, d² = ∫ (P(t) − Q(t))² dt, and the
squares add over the variables (Irpino and Verde, arXiv:1110.2295).
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import cholesky_banded
from scipy.spatial.distance import cdist

from qmlib.core.names import aligned
from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.quantiles.table import QuantileTable, require_table

MOST_PAIRWISE_OBJECTS = 20_000
_BLOCK = 64  # rows of distances at a time


def wasserstein_coordinates(table: QuantileTable, scale: bool = False) -> Floats:
    """Place the objects so that their Euclidean distances are their Wasserstein distances.

    The shape is (objects, variables × levels), a variable's columns side by side, and the
    origin is a typical object. `scale` divides each variable by its Wasserstein standard
    deviation, so that its unit does not matter.
    """
    points = _embed(table)
    if scale:
        deviation = _deviations(points, table)
        points /= np.where(deviation > 0, deviation, np.inf)[:, None]
    return points.reshape(len(table), -1)


def pairwise_wasserstein(table: QuantileTable, scale: bool = False) -> Floats:
    """The 2-Wasserstein distance between every two objects, with shape (objects, objects).

    It is in the variables' own units, unless `scale` puts them on a common one.
    """
    check_pairwise_size(table)
    points, distances = wasserstein_coordinates(table, scale), np.empty((len(table), len(table)))
    for start in progress(range(0, len(table), _BLOCK), "Distances"):
        rows = slice(start, start + _BLOCK)
        block = cdist(points[rows], points[start:])
        distances[rows, start:], distances[start:, rows] = block, block.T
    return distances


def wasserstein_split(table: QuantileTable, first: str | int, second: str | int) -> pd.DataFrame:
    """Split two objects' squared distance on each variable into three parts that sum to it.

    d² = (μ₁ − μ₂)² + (σ₁ − σ₂)² + 2σ₁σ₂(1 − ρ): location, size and shape, where ρ is the
    correlation of the two quantile functions. A row per variable.
    """
    pair = np.concatenate([require_table(table)[name].values for name in (first, second)])
    starts = pair[..., :1]
    pair = pair - starts
    means = (pair[..., 1:] + pair[..., :-1]) @ table.bin_probabilities / 2
    centred = _weigh(pair - means[..., None], table.bin_probabilities)
    sizes = np.linalg.norm(centred, axis=-1)
    shapes = centred / np.where(sizes > 0, sizes, 1)[..., None]
    parts = {
        "location": (starts[0, :, 0] - starts[1, :, 0] + means[0] - means[1]) ** 2,
        "size": (sizes[0] - sizes[1]) ** 2,
        "shape": sizes[0] * sizes[1] * ((shapes[0] - shapes[1]) ** 2).sum(axis=-1),
    }
    return pd.DataFrame(parts, pd.Index(table.variables, name="variable"))


def barycentres(table: QuantileTable, labels: ArrayLike | None = None) -> QuantileTable:
    """The mean quantile function of each cluster, in sorted order of `labels`, or of all objects.

    It minimises the sum of squared distances and, unlike a mixture, keeps the members' shape.
    """
    count = len(require_table(table))
    labels = np.full(count, "barycentre") if labels is None else aligned(labels, table.objects)
    if labels.shape != (count,) or pd.isna(labels).any():
        raise ValueError(f"Each of the {count} objects needs one label.")
    means = pd.DataFrame(table.values.reshape(count, -1)).groupby(labels).mean()
    values = means.to_numpy().reshape(len(means), len(table.variables), -1)
    values = np.maximum.accumulate(values, axis=-1)  # sums may cross in the last digit
    return QuantileTable(values, table.levels, means.index, table.variables)


def wasserstein_std(table: QuantileTable) -> pd.Series:
    """Each variable's root mean squared distance from the objects to their barycentre."""
    return pd.Series(_deviations(_embed(table), table), table.variables)


def wasserstein_correlation(table: QuantileTable) -> pd.DataFrame:
    """Correlate the variables' quantile functions around their barycentres.

    The covariance of u and v is the mean over objects of ∫ (Qᵤ − Q̄ᵤ)(Qᵥ − Q̄ᵥ) dt. A variable on
    which all objects agree has no correlation, and gets NaN.
    """
    points = _embed(table)
    deviation = _deviations(points, table)
    points = (points - points.mean(axis=0)) / np.where(deviation > 0, deviation, np.nan)[:, None]
    correlation = np.tensordot(points, points, axes=([0, 2], [0, 2])) / len(table)
    return pd.DataFrame(correlation.clip(-1, 1), table.variables, table.variables)


def check_pairwise_size(table: QuantileTable) -> None:
    if len(require_table(table)) > MOST_PAIRWISE_OBJECTS:
        raise ValueError(
            f"A distance matrix is limited to {MOST_PAIRWISE_OBJECTS:,} objects, not "
            f"{len(table):,}. wasserstein_coordinates holds the same distances in less memory."
        )


def check_cluster_count(n_clusters: int, points: Floats) -> None:
    distinct = len({point.tobytes() for point in points + 0.0})  # adding 0 turns −0 into 0
    if not (isinstance(n_clusters, int | np.integer) and 1 <= n_clusters <= distinct):
        raise ValueError(
            f"n_clusters must be a whole number from 1 to {distinct}, the number of distinct "
            f"objects, not {n_clusters!r}."
        )


def _embed(table: QuantileTable) -> Floats:
    # Centring on the median keeps small differences exact, far from 0 and beside an outlier.
    centred = require_table(table).values - np.median(table.values, axis=0)
    return _weigh(centred, table.bin_probabilities)


def _weigh(quantiles: Floats, probability: Floats) -> Floats:
    """Map the last axis q to Uq, so that |Uq|² = ∫ Q(t)² dt.

    A bin of probability p from a to b adds p(a² + ab + b²)/3 to the integral. That is a
    tridiagonal quadratic form in q, and U is its Cholesky factor.
    """
    before, after = np.append(0, probability), np.append(probability, 0)
    beside, diagonal = cholesky_banded([before / 6, (before + after) / 3])
    points = quantiles * diagonal
    points[..., :-1] += quantiles[..., 1:] * beside[1:]
    return points


def _deviations(points: Floats, table: QuantileTable) -> Floats:
    deviation = np.sqrt(points.var(axis=0).sum(axis=-1))
    # Scaling must not blow up the last-digit noise of a variable on which all objects agree.
    noise = 8 * np.spacing(np.abs(table.values[..., [0, -1]]).max(axis=(0, 2)))
    return np.where(deviation > noise, deviation, 0)
