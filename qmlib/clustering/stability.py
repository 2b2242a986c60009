"""How well clusters survive a change in the data."""

import numpy as np
from sklearn.metrics.cluster import contingency_matrix

from qmlib.clustering.partitions import PartitionSearch
from qmlib.core.progress import progress
from qmlib.core.types import Floats, Labels

RESAMPLES = 20
MOST_RESAMPLED = 300


def overlaps(labels: Labels, others: Labels) -> Floats:
    """Each cluster's Jaccard index, |A ∩ B| / |A ∪ B|, with its best match among `others`."""
    shared = contingency_matrix(labels, others)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return (shared / either).max(axis=1)


def resampled_stability(points: Floats, labels: Labels, random: np.random.RandomState) -> Floats:
    """Each cluster's mean `overlaps` with as many clusters of subsamples.

    A subsample has four fifths of the objects, or 300 if that is fewer, and at least one from
    each cluster.
    """
    count, found = len(labels), labels.max() + 1
    if found == 1:
        return np.ones(1)
    size = max(min(round(0.8 * count), MOST_RESAMPLED), found)
    scores = []
    for _ in progress(range(RESAMPLES), "Resampling"):
        order = random.permutation(count)
        firsts = np.unique(labels[order], return_index=True)[1]
        kept = np.sort(np.r_[order[firsts], np.delete(order, firsts)][:size])
        others, _ = PartitionSearch(points[kept]).with_count(found)
        scores.append(overlaps(labels[kept], others))
    return np.mean(scores, axis=0)
