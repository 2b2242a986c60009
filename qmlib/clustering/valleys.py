"""Clusters of any shape that lie close together, but thin out where they meet."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from scipy.special import bdtr
from sklearn.covariance import shrunk_covariance

from qmlib.clustering.gaps import NEAREST, Gaps
from qmlib.clustering.graph import NEIGHBOURS, affinities
from qmlib.core.names import in_order_of_appearance
from qmlib.core.trees import cut_tree
from qmlib.core.types import Floats, Labels

# A valley must be shown, at this level, to be under two thirds as crowded as its banks. Both are
# strict because the pieces are cut where the objects happen to be sparse.
LEVEL, CROWDING = 0.001, 2 / 3
WALK_STEPS = 3


def joined_up_to_valleys(points: Floats) -> Iterator[Labels]:
    """Cut the objects into small pieces, and join neighbours until valleys part them all.

    This yields the labels at every step. The closest neighbours are joined first, so a piece that
    is too small to show a valley goes to the cluster that it came from.
    """
    distances = _local_distances(points)
    gaps = Gaps(distances)
    labels = _pieces(distances, max(len(distances) // NEAREST, 1))
    to_others = distances + np.diag(np.full(len(distances), np.inf))
    while True:
        yield labels
        flat = (pair for pair in gaps.borders(labels) if _chance(to_others, *pair) > LEVEL)
        if (pair := next(flat, None)) is None:
            return
        first, second = (labels[group[0]] for group in pair)
        labels = in_order_of_appearance(np.where(labels == first, second, labels))


def _local_distances(points: Floats) -> Floats:
    """Mahalanobis distances, by the covariance of the steps between near neighbours.

    Such steps run along the groups, so a difference across them counts for more.
    """
    neighbours = np.argsort(squareform(pdist(points)), kind="stable")[:, : NEIGHBOURS + 1]
    steps = (points[:, None] - points[neighbours]).reshape(-1, points.shape[1])
    variances, axes = np.linalg.eigh(shrunk_covariance(steps.T @ steps))
    return squareform(pdist(points @ axes / np.sqrt(variances + 1e-12)))


def _pieces(distances: Floats, count: int) -> Labels:
    """Groups that a short random walk seldom leaves. They follow any shape."""
    affinity = affinities(distances)
    step = affinity / affinity.sum(axis=1, keepdims=True)
    walk = np.linalg.matrix_power((step + step.T) / 2, WALK_STEPS)
    return cut_tree(linkage(walk.max() - squareform(walk, checks=False), "average"), count)


def _chance(distances: Floats, first: Labels, second: Labels) -> float:
    """How often a border that is no valley is left as empty as this one.

    An object's place is its mean distance to its nearest few in the first group, less that in the
    second, so the border is at 0. A binomial test compares the number of objects in a strip around
    0 with that in the emptier of the two strips beside it. The most telling width counts.
    """
    few, both = min(NEIGHBOURS, len(first) - 1, len(second) - 1), np.append(first, second)
    if few < 1:
        return 1.0
    one, other = (np.sort(distances[np.ix_(both, g)])[:, :few].mean(1) for g in (first, second))
    places = np.sort(one - other)
    edges = np.outer([-3, -1, 1, 3], np.abs(places))
    left, valley, right = np.diff(np.searchsorted(places, edges), axis=0)
    valley += 1  # the width stops just short of an object, which would flatter the valley
    both_strips = valley + np.minimum(left, right)
    return float(bdtr(valley, both_strips, CROWDING / (1 + CROWDING)).min())
