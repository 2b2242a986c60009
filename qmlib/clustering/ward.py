"""Ward's hierarchy of distributions."""

from typing import Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.base import BaseEstimator, ClusterMixin

from qmlib.core.names import in_order_of_appearance
from qmlib.quantiles.table import QuantileTable
from qmlib.quantiles.wasserstein import (
    barycentres,
    check_cluster_count,
    check_pairwise_size,
    wasserstein_coordinates,
)


class WassersteinWard(ClusterMixin, BaseEstimator):
    """Merge, at each step, the two clusters that add least squared Wasserstein distance.

    `scale` divides each variable by its Wasserstein standard deviation. After `fit`: `linkage_`
    (SciPy's format), `labels_` and `barycentres_` (a table with an object per cluster).
    """

    def __init__(self, n_clusters: int = 2, *, scale: bool = True) -> None:
        self.n_clusters = n_clusters
        self.scale = scale

    def fit(self, table: QuantileTable, y: None = None) -> Self:
        check_pairwise_size(table)
        if len(table) < 2:
            raise ValueError("A hierarchy needs at least two objects.")
        points = wasserstein_coordinates(table, self.scale)
        check_cluster_count(self.n_clusters, points)
        self.linkage_ = ward(points)
        # Cutting by step rather than by height gives n_clusters even where heights tie.
        steps = self.linkage_.copy()
        steps[:, 2] = np.arange(1, len(table))
        labels = fcluster(steps, len(table) - self.n_clusters, "distance")
        self.labels_ = in_order_of_appearance(labels)
        self.barycentres_ = barycentres(table, self.labels_)
        return self
