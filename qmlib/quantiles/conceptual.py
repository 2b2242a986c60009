"""Hierarchical conceptual clustering and feature selection by compactness (section 3.2)."""

from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from qmlib.core.names import in_order_of_appearance
from qmlib.quantiles.merging import merge_boxes
from qmlib.quantiles.table import QuantileTable, require_table


class ConceptualClustering(ClusterMixin, BaseEstimator):
    """Merge, step by step, the two clusters whose join is most compact.

    With equal bin probabilities compactness depends only on each variable's outer two quantiles.
    Heights are on the paper's printed 0–1 scale: the join's mean normalised range, which is m
    times equation 31. Without `n_clusters`, the tree is cut where the height rises most.

    Results: `linkage_` (SciPy's format), `n_clusters_`, `labels_`, `concepts_` (each cluster's
    range on each variable), `feature_compactness_` (steps × variables: the mean normalised range
    over the clusters at that step) and `feature_ranking_` (its mean over steps, best first).
    """

    def __init__(self, *, n_clusters: int | None = None) -> None:
        self.n_clusters = n_clusters

    def fit(self, table: QuantileTable, y: None = None) -> Self:
        n, wanted = len(require_table(table)), self.n_clusters
        if n < 2:
            raise ValueError("Clustering needs at least two objects.")
        if wanted is not None and not (isinstance(wanted, Integral) and 1 <= wanted <= n):
            raise ValueError(f"n_clusters must be a whole number from 1 to {n}, not {wanted!r}.")
        ranges = table.at_levels(table.levels[[0, -1]])
        self.objects_, self.variables_ = table.objects, table.variables
        self.linkage_ = merge_boxes(*ranges.normalised().values.transpose(2, 0, 1))
        self._children = self.linkage_[:, :2].astype(np.intp)
        self._ranges = self._grow_ranges(ranges)
        self.feature_compactness_ = self._average_compactness()
        self.feature_ranking_ = self._rank_features()
        self.n_clusters_ = wanted or self._count_at_largest_rise()
        tops = self._tops(self.n_clusters_)
        self.labels_ = in_order_of_appearance(tops)
        clusters = [f"cluster {label}" for label in range(self.n_clusters_)]
        self.concepts_ = QuantileTable(
            self._ranges[pd.unique(tops)], (0, 1), clusters, table.variables
        )
        return self

    def merges(self) -> pd.DataFrame:
        """A row per step: the members of the new cluster, and its compactness."""
        check_is_fitted(self)
        members = [[i] for i in range(len(self.objects_))]
        for a, b in self._children:
            members.append(sorted(members[a] + members[b]))
        names = [", ".join(self.objects_[i] for i in m) for m in members[len(self.objects_) :]]
        steps = pd.RangeIndex(1, len(self.objects_), name="step")
        return pd.DataFrame({"cluster": names, "compactness": self.linkage_[:, 2]}, steps)

    def merged_concepts(self) -> QuantileTable:
        """The range, on each variable, of the cluster that each step forms."""
        check_is_fitted(self)
        n = len(self.objects_)
        steps = [f"step {step}" for step in range(1, n)]
        return QuantileTable(self._ranges[n:], (0, 1), steps, self.variables_)

    def _grow_ranges(self, ranges: QuantileTable) -> NDArray[np.float64]:
        """The box of every node of the tree: first the objects, then the merges."""
        flip = np.array([-1, 1])
        boxes = np.concatenate([ranges.values * flip, np.empty_like(ranges.values[1:])])
        for node, (a, b) in enumerate(self._children.tolist(), len(ranges)):
            np.maximum(boxes[a], boxes[b], out=boxes[node])
        return boxes * flip

    def _average_compactness(self) -> pd.DataFrame:
        n = len(self.objects_)
        widths = self._ranges[..., 1] - self._ranges[..., 0]
        sizes = widths / np.where(widths[-1] > 0, widths[-1], 1)
        growth = sizes[n:] - sizes[self._children].sum(axis=1)
        totals = np.vstack([sizes[:n].sum(axis=0), growth]).cumsum(axis=0)
        averages = totals / np.arange(n, 0, -1)[:, None]
        return pd.DataFrame(averages, pd.RangeIndex(n, name="step"), self.variables_)

    def _rank_features(self) -> pd.Series:
        # At the last step every feature scores 1, except a constant one, which tells nothing.
        steps = self.feature_compactness_
        means = steps.iloc[:-1].mean().where(steps.iloc[-1] > 0, 1.0)
        return means.sort_values(kind="stable").rename("mean compactness")

    def _count_at_largest_rise(self) -> int:
        rises = np.diff(self.linkage_[:, 2])
        return len(rises) + 1 - int(rises.argmax()) if rises.any() else 1

    def _tops(self, n_clusters: int) -> NDArray[np.intp]:
        """For each object, the highest node above it once the last merges are undone."""
        n = len(self.objects_)
        tops = np.arange(2 * n - 1)
        for step in reversed(range(n - n_clusters)):
            tops[self._children[step]] = tops[n + step]
        return tops[:n]
