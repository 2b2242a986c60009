"""Hierarchical conceptual clustering and feature selection by compactness (section 3.2)."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from qmlib.core.estimators import COUNT, Clusterer, cluster_names
from qmlib.core.trees import cut_tree
from qmlib.core.types import Floats
from qmlib.quantiles.distributions import LEVEL_DECIMALS
from qmlib.quantiles.merging import merge_boxes
from qmlib.quantiles.table import QuantileTable, require_table
from qmlib.quantiles.wasserstein import distances_in_units


class ConceptualClustering(Clusterer):
    """Merge, step by step, the two clusters whose join is most compact.

    With equal bin probabilities, compactness depends only on each object's range on each variable.
    Heights are on the paper's printed 0–1 scale: the join's mean normalised range, which is m
    times equation 31.

    Parameters
    ----------
    n_clusters : int, optional
        By default the tree is cut where the height rises most.
    trim : float, default 0.1
        One outlier sets the extremes of raw rows, and the design of a form sets those of its
        histograms. So their range runs from this level to 1 − `trim`, as the paper's does for its
        fatty acids. Intervals and given quantiles are taken whole, and so are histograms that bend
        only at the table's levels, like the paper's hardwoods.

    Attributes
    ----------
    linkage_ : array of shape (objects − 1, 4)
        The tree, in SciPy's format.
    n_clusters_ : int
    labels_ : array of shape (objects,)
    concepts_ : QuantileTable
        Each cluster's range on each variable.
    feature_compactness_ : DataFrame, steps × variables
        The mean normalised range over the clusters at each step.
    feature_ranking_ : Series
        Its mean over the steps, with the most informative variable first.

    Examples
    --------
    >>> table = QuantileTable.from_intervals([0, 7, 1, 8], [2, 9, 3, 10])
    >>> model = ConceptualClustering().fit(table)
    >>> model.labels_, model.linkage_[:, 2].round(9)
    (array([0, 1, 0, 1]), array([0.3, 0.3, 1. ]))
    """

    _plot_function = "plot_tree"
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": [COUNT, None],
        "trim": [Interval(Real, 0, 0.5, closed="left")],
    }

    def __init__(self, n_clusters: int | None = None, *, trim: float = 0.1) -> None:
        self.n_clusters = n_clusters
        self.trim = trim

    def fit(self, table: QuantileTable, y: Any = None) -> Self:
        self._check_fit(require_table(table), y)
        if len(table) < 2:
            raise ValueError("Clustering needs at least two objects.")
        ranges = self._object_ranges(table)
        self.objects_, self.variables_ = table.objects, table.variables
        self.linkage_ = merge_boxes(*ranges.normalised().values.transpose(2, 0, 1))
        self._children = self.linkage_[:, :2].astype(np.intp)
        self._ranges = self._grow_ranges(ranges)
        self.feature_compactness_ = self._average_compactness()
        self.feature_ranking_ = self._rank_features()
        self.n_clusters_ = self.n_clusters or self._count_at_largest_rise()
        self.labels_ = cut_tree(self.linkage_, self.n_clusters_)
        lower, upper = (pd.DataFrame(ranges.values[..., k]).groupby(self.labels_) for k in (0, 1))
        names = cluster_names(self.n_clusters_), table.variables
        self.concepts_ = QuantileTable.from_intervals(lower.min(), upper.max(), *names)
        return self

    def predict(self, table: QuantileTable) -> NDArray[np.intp]:
        """The cluster whose concept must grow least to cover each object."""
        check_is_fitted(self)
        ranges = self._object_ranges(require_table(table).select(self.variables_)).values
        concepts, units = self.concepts_.values, self._units()[:, None]
        by_size = np.argsort((np.diff(concepts) / units).sum(axis=(1, 2)), kind="stable")
        beyond = (((ranges - concepts[k]) * (-1, 1)).clip(0) / units for k in by_size)
        return by_size[np.argmin([growth.sum(axis=(1, 2)) for growth in beyond], axis=0)]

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

    def _object_ranges(self, table: QuantileTable) -> QuantileTable:
        ends = table.values[..., [0, -1]]
        if not table.is_piecewise_linear:
            inner = np.array([self.trim, 1 - self.trim])
            for j, column in enumerate(table.distributions):
                bends = column.bin_levels[:, 1].round(LEVEL_DECIMALS)
                given = np.isin(bends, table.levels.round(LEVEL_DECIMALS)).all()
                if column.row_share.any() or not given:
                    ends[:, j] = column.quantiles(inner)
        return QuantileTable(ends, (0, 1), table.objects, table.variables)

    def _units(self) -> Floats:
        spans = np.ptp(self._ranges[-1], axis=1)
        return np.where(spans > 0, spans, np.inf)

    def _distances(self, table: QuantileTable) -> Floats:
        ranges = self._object_ranges(table.select(self.variables_))
        return distances_in_units(ranges, None, self._units())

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
