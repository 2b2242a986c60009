"""Partitions that are worth judging, from methods that suit different shapes of cluster."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.linalg import eigh
from sklearn.cluster._spectral import cluster_qr

from qmlib.clustering.graph import affinities
from qmlib.clustering.mixture import refined
from qmlib.core.names import in_order_of_appearance
from qmlib.core.trees import cut_tree
from qmlib.core.types import Floats, Labels


def propose(points: Floats, distances: Floats, minimax: Floats, counts: range) -> list[Labels]:
    """The distinct partitions with one of these `counts`, by four methods.

    Ward's suits compact clusters, and a normal mixture those that touch. Spectral clustering
    suits unequal spreads, and single linkage suits chains.
    """
    tree, vectors = linkage(points, "ward"), _spectral_embedding(distances, counts[-1])
    found = list(_single_linkage(distances, minimax, counts))
    for count in counts:
        ward = cut_tree(tree, count)
        found += [ward, refined(points, ward), cluster_qr(vectors[:, :count])]
    distinct = {labels.tobytes(): labels for labels in map(in_order_of_appearance, found)}
    return [labels for labels in distinct.values() if labels.max() + 1 in counts]


def _spectral_embedding(distances: Floats, count: int) -> Floats:
    affinity, size = affinities(distances), len(distances)
    roots = np.sqrt(affinity.sum(axis=1))
    _, vectors = eigh(affinity / np.outer(roots, roots), subset_by_index=(size - count, size - 1))
    return vectors[:, ::-1]


def _single_linkage(distances: Floats, minimax: Floats, counts: range) -> Iterator[Labels]:
    """Break the longest steps in turn. An object that is left alone joins its nearest cluster."""
    for step in np.unique(minimax)[:0:-1][: 2 * counts[-1] + 2]:
        pieces = (minimax < step).argmax(axis=1)
        sizes = np.bincount(pieces)
        if np.sum(sizes > 1) in counts:
            alone = sizes[pieces] == 1
            pieces[alone] = pieces[np.where(alone, np.inf, distances[alone]).argmin(axis=1)]
            yield pieces
