"""What the clusterings by Wasserstein distance share: a cluster is known by its barycentre."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from qmlib.core.estimators import Clusterer, cluster_names
from qmlib.core.names import in_order_of_appearance
from qmlib.core.types import Floats
from qmlib.quantiles.table import QuantileTable, require_table
from qmlib.quantiles.wasserstein import barycentres, distances_in_units


class BarycentreClusterer(Clusterer):
    """After `fit` has called `_keep_clusters`, new objects join the nearest barycentre."""

    def predict(self, table: QuantileTable) -> NDArray[np.intp]:
        """The cluster of the nearest barycentre, on the scale that `fit` found."""
        check_is_fitted(self)
        centres = self.barycentres_
        table = require_table(table).select(centres.variables)
        return distances_in_units(table, centres, self.units_).argmin(axis=1)

    def _keep_clusters(self, table: QuantileTable, labels: NDArray[Any], units: Floats) -> None:
        self.objects_, self.units_ = table.objects, units
        self.labels_ = in_order_of_appearance(labels)
        self.n_clusters_ = int(self.labels_.max()) + 1
        self.barycentres_ = barycentres(table, self.labels_).renamed(
            cluster_names(self.n_clusters_)
        )

    def _distances(self, table: QuantileTable) -> Floats:
        return distances_in_units(table.select(self.barycentres_.variables), None, self.units_)
