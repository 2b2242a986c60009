"""Clustering that finds its own number of clusters, for densities and for quantile tables."""

from collections.abc import Callable
from itertools import compress
from typing import Self

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics import euclidean_distances
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from qmlib.clustering.partitions import Labels, best_partition
from qmlib.clustering.similarity import cluster_similarity
from qmlib.clustering.stability import resampled_stability
from qmlib.clustering.variables import scaled_coordinates, telling_coordinates
from qmlib.core.checks import check_count
from qmlib.core.names import in_order_of_appearance
from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.densities.density_set import DensitySet
from qmlib.densities.fuzzy import memberships
from qmlib.densities.width import widths_between, widths_within
from qmlib.quantiles.table import QuantileTable

MOST_SEARCHED = 1000
MOST_WEIGHED = 300  # objects on which a table's variables are weighed
_BLOCK = 2048


class AutoClustering(ClusterMixin, BaseEstimator):
    """Clusters are groups of objects with gaps between them. Nothing needs tuning.

    1. Densities are compared by their widths. A table's objects are compared by Wasserstein
       distance, on a common scale, without extreme tails or variables that only add noise.
    2. Two hierarchies propose partitions, one compact and one that follows chains.
    3. Between neighbouring groups, a likelihood ratio weighs the evidence for a gap.
    4. The partition whose gaps most exceed chance wins. If none does, there is one cluster.

    `n_clusters` fixes the count. Strays join the nearest cluster, with a low membership. Of more
    than 1,000 objects, 1,000 are searched and the rest join their neighbours, so a cluster with
    under 0.5% of them can be missed. `random_state` affects only `stability_`.

    Results: `n_clusters_`, `labels_` (numbered as they first occur), `membership_` (objects ×
    clusters), `stability_`, and `similarity_` (each cluster's coefficient, equation 4; for a
    table, its mean over the variables). `variables_` names the variables of a table that were used.
    """

    def __init__(
        self, n_clusters: int | None = None, *, random_state: int | np.random.RandomState | None = 0
    ) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def fit(self, objects: DensitySet | QuantileTable, y: None = None) -> Self:
        if self.n_clusters is not None:
            check_count("n_clusters", self.n_clusters)
        points, within, between = self._geometry(objects)
        distinct, twin, searched = _distinct_and_searched(points, MOST_SEARCHED)
        seen, copy_of = np.unique(searched, return_inverse=True)
        if (self.n_clusters or 1) > len(seen):
            raise ValueError(
                f"n_clusters is {self.n_clusters}, but these {len(points):,} objects "
                f"can fill at most {len(seen):,} clusters."
            )
        landmarks = points[distinct[seen]]
        distances = within(landmarks)
        self._distances = distances[np.ix_(copy_of, copy_of)]
        self._searched_labels, _ = best_partition(self._distances, self.n_clusters)
        known = np.empty(len(seen), np.intp)
        known[copy_of] = self._searched_labels

        reach = np.empty((len(distinct), known.max() + 1))
        reach[seen] = _reach_of_members(distances, known)
        others = np.setdiff1d(np.arange(len(distinct)), seen)
        for start in progress(range(0, len(others), _BLOCK), "Placing objects"):
            rows = others[start : start + _BLOCK]
            reach[rows] = _reach(between(points[distinct[rows]], landmarks), known)
        membership = _membership(reach)[twin]

        found = membership.argmax(axis=1)
        self.labels_ = in_order_of_appearance(found)
        self.n_clusters_ = membership.shape[1]
        self._order = found[np.unique(self.labels_, return_index=True)[1]]
        self.membership_ = membership[:, self._order]
        clusters = (objects[np.flatnonzero(self.labels_ == c)] for c in range(self.n_clusters_))
        self.similarity_ = np.array([cluster_similarity(cluster) for cluster in clusters])
        self._fitted_count = self.n_clusters
        self._stability: Floats | None = None
        return self

    @property
    def stability_(self) -> Floats:
        """Each cluster's mean overlap with its best match when a fifth of the objects is left out.

        Above 0.85 a cluster is firm, and below 0.6 it may be chance. This repeats the search
        20 times, on the same variables, so it is computed when first read.
        """
        check_is_fitted(self)
        if self._stability is None:
            random = check_random_state(self.random_state)
            self._stability = resampled_stability(
                self._distances, self._searched_labels, self._fitted_count, random
            )[self._order]
        return self._stability

    def _geometry(
        self, objects: DensitySet | QuantileTable
    ) -> tuple[Floats, Callable[[Floats], Floats], Callable[[Floats, Floats], Floats]]:
        """The objects as rows, and the distances within one set of rows and between two."""
        if isinstance(objects, DensitySet):
            self.variables_: tuple[str, ...] = ()
            # Widths between counts are often tied, and last-digit noise must not part them.
            return objects.masses, lambda rows: widths_within(rows).round(12), widths_between
        if not isinstance(objects, QuantileTable):
            raise TypeError(
                f"Expected a DensitySet or a QuantileTable, not {type(objects).__name__}."
            )
        points = scaled_coordinates(objects)
        distinct, _, searched = _distinct_and_searched(
            points.reshape(len(points), -1), MOST_WEIGHED
        )
        kept = telling_coordinates(points[distinct[searched]], self.n_clusters)
        self.variables_ = tuple(compress(objects.variables, map(any, kept)))
        return points[:, kept], lambda rows: squareform(pdist(rows)), euclidean_distances


def _distinct_and_searched(points: Floats, most: int) -> tuple[Labels, Labels, Labels]:
    """The distinct rows, each row's place among them, and the places to search for clusters.

    Two fixed projections tell rows apart and put them in an order of their own, so the order of
    the input cannot matter.
    """
    directions = np.random.default_rng(0).normal(size=(2, points.shape[1]))
    keys = np.einsum("oc,dc->od", points, directions).round(10) @ [1, 1j]
    _, distinct, twin, copies = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    # Copies make a cluster only in bulk. Otherwise they are repeated rows, or rounding.
    if len(distinct) > 12 or np.median(copies) < 3:
        copies[copies < len(points) / 4] = 1
    searched = np.repeat(np.arange(len(distinct)), copies)
    spread = np.linspace(0, len(searched) - 1, min(len(searched), most))
    return distinct, twin, searched[spread.round().astype(int)]


def _reach(distances: Floats, labels: Labels) -> Floats:
    """Each row's mean distance to its nearest three in each cluster; infinite ones are skipped."""
    nearest = (np.sort(distances[:, labels == c])[:, :3] for c in range(labels.max() + 1))
    return np.column_stack([np.ma.masked_invalid(few).mean(axis=1).filled(0) for few in nearest])


def _reach_of_members(distances: Floats, labels: Labels) -> Floats:
    """`_reach` without the object itself. One that leans elsewhere is held at a near tie."""
    reach = _reach(np.where(np.eye(len(labels)), np.inf, distances), labels)
    own = np.eye(reach.shape[1], dtype=bool)[labels]
    rival = np.where(own, np.inf, reach).min(axis=1)
    reach[own] = np.minimum(reach[own], 0.999 * rival)
    return reach


def _membership(reach: Floats) -> Floats:
    """The paper's rule, μ ∝ reach⁻ᵖ. Noise makes all distances alike, so p adapts to it.

    p gives the median object odds of 19 to 1 against its second cluster, within 2 ≤ p ≤ 12.
    """
    ranked = np.sort(reach)[:, :2]
    ratio = np.median(ranked[:, 0] / ranked[:, -1].clip(1e-300))
    power = np.log(19) / -np.log(np.clip(ratio, 19 ** (-1 / 2), 19 ** (-1 / 12)))
    return memberships(reach, 1 + 2 / power)
