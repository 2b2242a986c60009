"""Neighbours and paths, from a square matrix of distances."""

import numpy as np
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import squareform

from qmlib.core.types import Floats

NEIGHBOURS = 5


def neighbour_count(objects: int) -> int:
    """Five, or a third of a collection too small for that."""
    return min(NEIGHBOURS, max(objects // 3, 1))


def affinities(distances: Floats) -> Floats:
    """aᵢⱼ = exp(−dᵢⱼ² / σᵢσⱼ), where σᵢ is object i's mean distance to its neighbours.

    Each object sets its own scale (Zelnik-Manor and Perona, 2004), so tight and loose clusters
    hold together equally well.
    """
    nearest = np.sort(distances)[:, 1 : neighbour_count(len(distances)) + 1]
    scales = nearest.mean(axis=1) + 1e-9 * distances.max()
    affinity = np.exp(-(distances**2) / np.outer(scales, scales)) + 1e-12
    np.fill_diagonal(affinity, 0)
    return affinity


def minimax_distances(distances: Floats) -> Floats:
    """The longest step that any route between two objects must take. Along a chain it is short."""
    return squareform(cophenet(linkage(squareform(distances, checks=False), "single")))


def geodesic_distances(distances: Floats, minimax: Floats) -> Floats:
    """Distances by way of short steps, which straighten a curved chain.

    A step reaches a near neighbour, or is at most twice the minimax distance between its ends.
    So separate clusters are joined by many steps, not by one bridge.
    """
    near = np.sort(distances)[:, min(NEIGHBOURS, len(distances) - 1)]
    short = distances <= np.maximum(np.maximum.outer(near, near), 2 * minimax)
    # SciPy reads a length near 0 as no step at all, so every step gains a little.
    steps = np.where(short, distances / distances.max() + 1e-7, 0)
    return shortest_path(steps, directed=False) * distances.max()
