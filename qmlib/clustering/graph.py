"""Neighbour graphs on a square matrix of distances."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import squareform

from qmlib.core.types import Floats

NEAR = 5  # neighbours that set an object's scale, and that are one step away


def strays(distances: Floats, least: int) -> NDArray[np.bool_]:
    """Mark the objects that must reach six times further than others to gather `least` objects.

    The others are both their own neighbours and the collection as a whole.
    """
    order = np.argsort(distances, kind="stable")[:, : NEAR + 1]
    reach = np.take_along_axis(distances, order, axis=1)[:, least - 1]
    usual = np.maximum(np.median(reach[order], axis=1), np.median(reach))
    return (reach > 6 * usual) & (usual > 0)


def affinities(distances: Floats) -> Floats:
    """aᵢⱼ = (1 + dᵢⱼ² / 4σᵢσⱼ)⁻⁴, where σᵢ is object i's mean distance to its nearest few.

    Each object sets its own scale (Zelnik-Manor and Perona, 2004), so tight and loose clusters
    hold together equally well. Unlike a Gaussian, this kernel does not round to 0 for a stray.
    """
    count = min(NEAR, max(len(distances) // 3, 1))
    scale = np.sort(distances)[:, 1 : count + 1].mean(axis=1) + 1e-9 * distances.max()
    affinity = (1 + distances**2 / (4 * np.outer(scale, scale))) ** -4
    np.fill_diagonal(affinity, 0)
    return affinity


def ward_tree(distances: Floats) -> Floats:
    """Ward's hierarchy, which suits compact groups, in SciPy's format."""
    return linkage(squareform(distances, checks=False), "ward")


def walk_tree(affinity: Floats) -> Floats:
    """A hierarchy that follows chains: it joins the groups that a three-step walk links most."""
    step = affinity / affinity.sum(axis=1, keepdims=True)
    walk = np.linalg.matrix_power((step + step.T) / 2, 3)
    return linkage(-squareform(walk, checks=False), "average")


def path_lengths(distances: Floats) -> Floats:
    """Distances by way of short steps. A width stops growing at 1, but a path does not.

    A step reaches a near neighbour, or is at most twice the widest gap that any route between
    its ends must cross. So separate clusters are joined by many steps, not by one bridge.
    """
    near = np.sort(distances)[:, min(NEAR, len(distances) - 1)]
    widest = squareform(cophenet(linkage(squareform(distances, checks=False), "single")))
    short = distances <= np.maximum(np.maximum.outer(near, near), 2 * widest)
    # SciPy reads a length near 0 as no step at all, so every step gains a little.
    steps = np.where(short, distances / distances.max() + 1e-7, 0)
    return shortest_path(steps, directed=False) * distances.max()
