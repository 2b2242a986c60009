"""k-means on distributions, with barycentres for means."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.utils.validation import check_is_fitted

from qmlib.core.names import in_order_of_appearance
from qmlib.quantiles.table import QuantileTable, require_table
from qmlib.quantiles.wasserstein import (
    barycentres,
    check_cluster_count,
    wasserstein_coordinates,
    wasserstein_std,
)


class WassersteinKMeans(ClusterMixin, BaseEstimator):
    """Minimise the squared Wasserstein distances from the objects to their clusters' barycentres.

    `scale` divides each variable by its Wasserstein standard deviation. After `fit`: `labels_`,
    `barycentres_` (a table with an object per cluster) and `inertia_`, the minimised sum.
    """

    def __init__(
        self, n_clusters: int = 2, *, scale: bool = True, n_init: int = 10, random_state: int = 0
    ) -> None:
        self.n_clusters = n_clusters
        self.scale = scale
        self.n_init = n_init
        self.random_state = random_state

    def fit(self, table: QuantileTable, y: None = None) -> Self:
        points = wasserstein_coordinates(table, self.scale)
        check_cluster_count(self.n_clusters, points)
        search = KMeans(self.n_clusters, n_init=self.n_init, tol=0, random_state=self.random_state)
        self.labels_ = in_order_of_appearance(search.fit_predict(points))
        self.inertia_ = float(search.inertia_)
        self.barycentres_ = barycentres(table, self.labels_)
        units = wasserstein_std(table).to_numpy() if self.scale else np.ones(len(table.variables))
        self.units_ = np.where(units > 0, units, np.inf)
        return self

    def predict(self, table: QuantileTable) -> NDArray[np.intp]:
        """The cluster of the nearest barycentre, on the scale that `fit` found."""
        check_is_fitted(self)
        centres = self.barycentres_
        new = require_table(table).select(centres.variables).at_levels(centres.levels)
        values = np.concatenate([centres.values, new.values]) / self.units_[:, None]
        points = wasserstein_coordinates(QuantileTable(values, centres.levels))
        return cdist(points[len(centres) :], points[: len(centres)]).argmin(axis=1)
