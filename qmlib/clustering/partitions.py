"""Choosing among the proposed partitions, and saying what kind of answer the choice is."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics.cluster import contingency_matrix

from qmlib.clustering.gaps import Gaps
from qmlib.clustering.graph import geodesic_distances, minimax_distances
from qmlib.clustering.mixture import log_likelihood
from qmlib.clustering.normal_cloud import supported_count
from qmlib.clustering.proposals import propose
from qmlib.clustering.valleys import joined_up_to_valleys
from qmlib.core.types import Floats, Labels
from qmlib.statistics.permutations import squares_between

CLUSTERS, SEGMENTS, ONE_CLUSTER = "clusters", "segments", "one cluster"
MOST_CLUSTERS = 30
ENOUGH = 0.9  # once segments explain this share of the variance, no more are cut

# A border is a dip, a gap or a wide gap if a continuum is separated so far this seldom. A wide
# gap must also keep each group three standard deviations from its middle.
DIP, GAP, WIDE_GAP = 0.15, 0.05, 0.001
WIDE_SEPARATION = 6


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
        if parted:
            return max(wide or parted, key=self._quality), CLUSTERS
        likeliest = max(proposals, key=partial(log_likelihood, self._points))
        # A mixture may cut across thin groups, and so join two that a valley parts.
        homes = contingency_matrix(self._up_to_valleys[-1], likeliest).argmax(axis=1)
        if len(set(homes)) < len(homes):
            least = self._explained(likeliest) / 2  # as for any proposal
            for labels in self._up_to_valleys:
                if _count(labels) == count and self._explained(labels) >= least:
                    return labels, SEGMENTS
        return likeliest, SEGMENTS

    def unaided(self, segments: bool, random: np.random.RandomState) -> tuple[Labels, str]:
        """The best partition of any count. Without `segments`, a cut needs at least a dip."""
        size = len(self._points)
        most = min(MOST_CLUSTERS, size // 2, len(np.unique(self._points, axis=0)))
        if most < 2 or not self._really_differ(np.arange(size)):
            return self.with_count(1)
        counts = range(2, most + 1)
        proposals, parted, wide = self._proposals(counts)
        # Wide gaps and valleys are always kept. Without any, the points must be no normal cloud.
        least = max(map(_count, wide), default=2)
        most = most if wide else supported_count(self._points, most, random)
        if clusters := [labels for labels in parted if least <= _count(labels) <= most]:
            best = max(clusters, key=self._quality)
            # Among so many counts some show gaps by chance, so the name needs Bonferroni's level.
            typical = np.median([self._gaps.chance(*pair) for pair in self._gaps.borders(best)])
            return best, CLUSTERS if wide or typical <= GAP / len(counts) else SEGMENTS
        # Up to √n segments, each holds at least as many objects as there are segments.
        enough = [_count(labels) for labels in proposals if self._explained(labels) >= ENOUGH]
        cuts = [labels for labels in proposals if _count(labels) <= min(most, size**0.5, *enough)]
        halves = [labels for labels in cuts if _count(labels) == 2 and self._is_parted(labels, DIP)]
        if halves or (cuts and segments):
            return max(halves or cuts, key=self._quality), SEGMENTS
        return self.with_count(1)

    @cached_property
    def _minimax(self) -> Floats:
        return minimax_distances(self._distances)

    @cached_property
    def _gaps(self) -> Gaps:
        return Gaps(geodesic_distances(self._distances, self._minimax))

    @cached_property
    def _up_to_valleys(self) -> list[Labels]:
        return list(joined_up_to_valleys(self._points))

    def _proposals(self, counts: range) -> tuple[list[Labels], list[Labels], list[Labels]]:
        """The proposals, those that gaps part, and those that wide gaps or valleys part.

        One that explains less than half as much variance as another of its count is no overall
        grouping, whatever its gaps, and is dropped.
        """
        found = propose(self._points, self._distances, self._minimax, counts)
        valleys = self._up_to_valleys[-1]
        if _count(valleys) in counts and self._differ_across_borders(valleys):
            found.append(valleys)
        sizes = np.array([_count(labels) for labels in found])
        explained = np.array([self._explained(labels) for labels in found])
        most = np.where(sizes[:, None] == sizes, explained, 0).max(axis=1)
        proposals = [found[i] for i in np.flatnonzero(explained >= most / 2)]
        parted = list(filter(self._is_parted, proposals))
        wide = [labels for labels in parted if self._is_parted(labels, WIDE_GAP, WIDE_SEPARATION)]
        if proposals and proposals[-1] is valleys:
            return proposals, [*parted, valleys], [*wide, valleys]
        return proposals, parted, wide

    def _is_parted(self, labels: Labels, level: float = GAP, least: float = 0) -> bool:
        """Whether each border between neighbouring clusters has this `level` and separation."""
        for pair in self._gaps.borders(labels):
            if self._gaps.separation(*pair) <= least or self._gaps.chance(*pair) > level:
                return False
        return self._differ_across_borders(labels)

    def _differ_across_borders(self, labels: Labels) -> bool:
        return all(self._really_differ(np.append(*pair)) for pair in self._gaps.borders(labels))

    def _explained(self, labels: Labels) -> float:
        return float(squares_between(self._points, labels) / np.sum(self._points**2))

    def _quality(self, labels: Labels) -> float:
        """The silhouette, for compact clusters and for chains, times the share of pairs parted."""
        parted = 1 - np.sum((np.bincount(labels) / len(labels)) ** 2)
        return parted * (_silhouette(self._distances, labels) + _silhouette(self._minimax, labels))


def _count(labels: Labels) -> int:
    return int(labels.max()) + 1


def _silhouette(distances: Floats, labels: Labels) -> float:
    """As scikit-learn's `silhouette_score`, without its checks of the matrix at every call."""
    member, sizes = np.eye(_count(labels), dtype=bool)[labels], np.bincount(labels)
    totals = distances @ member
    own = totals[member] / np.maximum(sizes[labels] - 1, 1)
    other = np.where(member, np.inf, totals / sizes).min(axis=1)
    return float(np.mean((sizes[labels] > 1) * (other - own) / np.maximum(own, other).clip(1e-100)))
