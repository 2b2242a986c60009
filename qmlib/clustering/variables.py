"""A quantile table as points, on a common scale and without what only adds noise."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky_banded
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

from qmlib.clustering.gaps import valley_evidence
from qmlib.clustering.partitions import best_partition
from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.quantiles.table import QuantileTable

TAIL = 0.05
SUBSET_SIZES = (1, 2, 3, 4, 6, 9, 14, 20, 32, 64)
PRICE = 3.0  # the further evidence that a subset needs, besides the log of the number of parts


def scaled_coordinates(table: QuantileTable) -> Floats:
    """Wasserstein coordinates that no outlier can rule, with shape (objects, variables, levels).

    The outer 5% at each end is dropped, and so are minima and maxima if three other levels
    remain. A variable's first coordinate is its mean, and the others are its spread and shape.
    Its unit is a robust standard deviation, between and within the objects together.
    """
    inner = np.unique(table.levels[(table.levels > 0) & (table.levels < 1)].clip(TAIL, 1 - TAIL))
    if len(inner) >= 3:
        table = table.at_levels(inner)
    constants = QuantileTable(np.indices((2, 1, len(table.levels)))[0], table.levels)
    shift = wasserstein_coordinates(constants)[1]  # from all 0 to all 1: the direction of the mean
    axes = np.linalg.qr(shift[:, None], mode="complete").Q
    points = wasserstein_coordinates(table).reshape(table.values.shape) @ axes

    between = np.sqrt(np.einsum("ovl,ovl->vo", points, points))
    within = np.median(table.values[..., -1] - table.values[..., 0], axis=0) / math.sqrt(12)
    rounding = 1e-12 * np.median(np.abs(table.values[..., [0, -1]]).max(axis=2), axis=0)
    for j, distances in enumerate(between):
        real = distances[distances > rounding[j]]
        points[:, j] /= math.hypot(np.median(real), within[j]) if len(real) else np.inf
    return points


def telling_coordinates(points: Floats, n_clusters: int | None) -> NDArray[np.bool_]:
    """Mark the coordinates (variables × levels) in which the clusters are best supported.

    Each variable has two parts, its mean and the rest. All parts are used unless a subset gains
    more support than the search for it costs. The subsets tried are the parts that show the
    deepest valley by themselves, and those that agree best with another part.
    """
    count, variables, levels = points.shape
    part_of = 2 * np.arange(variables)[:, None] + (np.arange(levels) > 0)
    lines = np.array([_main_axis(points[:, part_of == part]) for part in range(2 * variables)])
    values = np.array([len(np.unique(line)) for line in lines])
    best = np.isin(part_of // 2, np.flatnonzero(values > 1) // 2)
    # Coarse values, such as ratings, would show gaps that are only rounding.
    fine = np.flatnonzero(values > max(count / 2, n_clusters or 1))
    if len(fine) < 2:
        return best if best.any() else ~best
    merits = np.array([_deepest_valley(line) for line in lines[fine]]), _agreement(lines[fine])
    subsets = {
        tuple(sorted(fine[np.argsort(-merit, kind="stable")[:size]]))
        for merit in merits
        for size in SUBSET_SIZES
        if size < len(fine)
    }
    most = _support(points[:, best], n_clusters, 0)
    for subset in progress(sorted(subsets, key=lambda s: (-len(s), s)), "Weighing variables"):
        chosen = np.isin(part_of, subset)
        found = _support(points[:, chosen], n_clusters, PRICE + math.log(len(fine)))
        if found > max(most + 1, 0):  # on a near tie, or with no gap either way, keep more
            best, most = chosen, found
    return best


def _support(points: Floats, n_clusters: int | None, price: float) -> float:
    distinct = np.unique(points.round(10), axis=0)
    return best_partition(squareform(pdist(distinct)), n_clusters, price)[1]


def _main_axis(points: Floats) -> Floats:
    """Positions along the first principal axis found so that a stray cannot turn it."""
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    capped = points / np.maximum(lengths, np.quantile(lengths, 0.9) + 1e-12)
    axis = np.linalg.eigh(capped.T @ capped).eigenvectors[:, -1]
    return (points @ axis).round(10)


def _deepest_valley(line: Floats) -> float:
    line = np.unique(line)
    return max(valley_evidence(line, left) for left in range(0, len(line), 7))


def _agreement(lines: Floats) -> Floats:
    """Each line's strongest rank correlation with a line of another part."""
    correlation = np.abs(np.corrcoef(rankdata(lines, axis=1))).round(10)
    np.fill_diagonal(correlation, 0)
    return correlation.max(axis=1)


def wasserstein_coordinates(table: QuantileTable) -> Floats:
    """Points whose distances are those of the table's quantiles, with a coordinate for each."""
    centred, probability = table.values - np.median(table.values, axis=0), table.bin_probabilities
    before, after = np.append(0, probability), np.append(probability, 0)
    beside, diagonal = cholesky_banded([before / 6, (before + after) / 3])
    points = centred * diagonal
    points[..., :-1] += centred[..., 1:] * beside[1:]
    return points.reshape(len(table), -1)
