"""Choosing among the proposed partitions, and saying what kind of answer the choice is."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy.spatial.distance import pdist, squareform

from qmlib.clustering.gaps import Gaps, chance
from qmlib.clustering.graph import geodesic_distances, minimax_distances
from qmlib.clustering.mixture import log_likelihood
from qmlib.clustering.normal_cloud import supported_count
from qmlib.clustering.proposals import propose
from qmlib.core.types import Floats, Labels

CLUSTERS, SEGMENTS, ONE_CLUSTER = "clusters", "segments", "one cluster"
MOST_CLUSTERS = 30
LEVEL = 0.05  # a border is a gap if chance parts a continuum so far less often than this
# A wide gap is beyond doubt, and keeps the groups three standard deviations from its middle.
WIDE_LEVEL, WIDE_SEPARATION = 0.001, 6


class PartitionSearch:
    """Finds the best partition of some points.

    `really_differ` says whether the objects at some positions differ by more than sampling noise.
    """

    def __init__(
        self, points: Floats, really_differ: Callable[[Labels], bool] = lambda _: True
    ) -> None:
        self._points, self._really_differ = points - points.mean(axis=0), really_differ
        self._distances = squareform(pdist(points))

    def with_count(self, count: int) -> tuple[Labels, str]:
        """Clusters that gaps part, if there are so many, or else the likeliest mixture."""
        if count == 1:
            return np.zeros(len(self._points), np.intp), ONE_CLUSTER
        proposals, parted, wide = self._proposals(range(count, count + 1))
        if best := wide or list(filter(self._is_overall, parted)):
            return max(best, key=self._quality), CLUSTERS
        likeliest = max(proposals, key=partial(log_likelihood, self._points))
        return likeliest, CLUSTERS if self._is_parted(likeliest) else SEGMENTS

    def unaided(self, segments: bool, random: np.random.RandomState) -> tuple[Labels, str]:
        """The best partition of any count. Without `segments`, a continuum is one cluster."""
        size = len(self._points)
        most = min(MOST_CLUSTERS, size // 2, len(np.unique(self._points, axis=0)))
        if most < 2 or not self._really_differ(np.arange(size)):
            return self.with_count(1)
        proposals, parted, wide = self._proposals(range(2, most + 1))
        # Wide gaps are always kept. Without any, the points must at least be no normal cloud.
        least = max(map(_count, wide), default=2)
        most = most if wide else supported_count(self._points, most, random)
        parted = [labels for labels in parted if least <= _count(labels) <= most]
        cuts = [labels for labels in proposals if least <= _count(labels) <= min(most, size**0.5)]
        for choices, kind in (
            (list(filter(self._is_overall, parted)), CLUSTERS),
            (cuts if segments else [], SEGMENTS),
            (parted, CLUSTERS),
        ):
            if choices:
                return max(choices, key=self._quality), kind
        return self.with_count(1)

    @cached_property
    def _minimax(self) -> Floats:
        return minimax_distances(self._distances)

    @cached_property
    def _gaps(self) -> Gaps:
        return Gaps(geodesic_distances(self._distances, self._minimax))

    def _proposals(self, counts: range) -> tuple[list[Labels], list[Labels], list[Labels]]:
        """All the proposals, those that gaps part, and those that wide gaps part."""
        proposals = propose(self._points, self._distances, self._minimax, counts)
        parted = list(filter(self._is_parted, proposals))
        return proposals, parted, [labels for labels in parted if self._is_parted(labels, True)]

    def _is_parted(self, labels: Labels, wide: bool = False) -> bool:
        """Whether every border between neighbouring clusters is a gap, or a wide gap."""
        least, level = (WIDE_SEPARATION, WIDE_LEVEL) if wide else (0, LEVEL)
        for first, second in self._gaps.borders(labels):
            separation = self._gaps.separation(first, second)
            if separation <= least or chance(separation, len(first), len(second)) > level:
                return False
        return all(self._really_differ(np.append(*pair)) for pair in self._gaps.borders(labels))

    def _is_overall(self, labels: Labels) -> bool:
        """A partition only trims the edges if one of its clusters keeps most of the variance."""
        clusters = (self._points[labels == label] for label in range(_count(labels)))
        kept = max(len(cluster) * cluster.var(axis=0).sum() for cluster in clusters)
        return bool(kept < np.square(self._points).sum() / 2)

    def _quality(self, labels: Labels) -> float:
        """The silhouette, for compact clusters and for chains, times the share of pairs parted."""
        parted = 1 - np.sum((np.bincount(labels) / len(labels)) ** 2)
        return parted * (_silhouette(self._distances, labels) + _silhouette(self._minimax, labels))


def _count(labels: Labels) -> int:
    return int(labels.max()) + 1


def _silhouette(distances: Floats, labels: Labels) -> float:
    """As scikit-learn's `silhouette_score`, whose checks of its input take ten times as long."""
    member, sizes = np.eye(_count(labels), dtype=bool)[labels], np.bincount(labels)
    totals = distances @ member
    own = totals[member] / np.maximum(sizes[labels] - 1, 1)
    other = np.where(member, np.inf, totals / sizes).min(axis=1)
    return float(np.mean((sizes[labels] > 1) * (other - own) / np.maximum(own, other).clip(1e-100)))
