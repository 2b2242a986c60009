"""What an object's nearest neighbours say of it: its cluster, and whether it is an outlier."""

import numpy as np
from scipy.special import softmax
from sklearn.neighbors import NearestNeighbors

from qmlib.clustering.graph import neighbour_count
from qmlib.core.types import Floats, Labels

FENCE = 3  # the isolation beyond which an object is an outlier


def nearest(points: Floats, known: Floats) -> Labels:
    """The position of each point's nearest among the `known` points."""
    return _neighbours(points, known, 1)[1][:, 0]


def isolation(points: Floats, known: Floats | None = None) -> Floats:
    """Each point's distance to its nearest other, over the radius of a neighbourhood there.

    The others are the `known` points, if given. This is like the local outlier factor, but a close
    pair is a small cluster, not two outliers. No radius counts as less than the median one, or a
    tight cluster would make outliers of all around it.
    """
    others = points if known is None else known
    count = neighbour_count(len(others))
    own = _neighbours(others, others, count + 1)
    distances, closest = own if known is None else _neighbours(points, others, count + 1)
    radii = own[0][:, -1]
    unit = np.maximum(np.median(radii[closest], axis=1), np.median(radii))
    return distances[:, -1 if len(others) == 1 else int(known is None)] / (unit + 1e-6)


def memberships(points: Floats, labels: Labels, known: Labels, isolated: Floats) -> Floats:
    """μ ∝ exp(−r / s), where r is the mean squared distance to a cluster's nearest three.

    These three are among the points at the positions `known`, and s is the standard deviation of
    their r in their own clusters. A point's own cluster is at least tied for first. An outlier
    belongs to no cluster, so its row is scaled down by its isolation to sum to less than a half.
    """
    clusters = (points[known[labels[known] == label]] for label in range(labels.max() + 1))
    squares = np.column_stack([np.mean(_neighbours(points, c, 3)[0] ** 2, 1) for c in clusters])
    own = labels[:, None] == np.arange(squares.shape[1])
    squares[own] = squares.min(axis=1)
    shares = softmax(-squares / (squares[own][known].std() + 1e-6) + 1e-9 * own, axis=1)
    return shares * np.where(isolated > FENCE, FENCE / (2 * isolated.clip(FENCE)), 1)[:, None]


def _neighbours(points: Floats, known: Floats, count: int) -> tuple[Floats, Labels]:
    search = NearestNeighbors(n_neighbors=min(count, len(known)), algorithm="brute")
    return search.fit(known).kneighbors(points)
