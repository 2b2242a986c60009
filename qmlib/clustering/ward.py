"""Ward's hierarchy of distributions."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.cluster.hierarchy import ward
from scipy.spatial.distance import squareform

from qmlib.clustering.nearest_barycentre import BarycentreClusterer
from qmlib.core.estimators import COUNT, check_cluster_count
from qmlib.core.trees import cut_tree
from qmlib.quantiles.table import QuantileTable, require_table
from qmlib.quantiles.wasserstein import check_pairwise_size, distances_in_units, variable_units


class WassersteinWard(BarycentreClusterer):
    """Merge, at each step, the two clusters that add least squared Wasserstein distance.

    Parameters
    ----------
    n_clusters : int, default 2
    scale : bool, default True
        Divide each variable by its Wasserstein standard deviation.

    Attributes
    ----------
    linkage_ : array of shape (objects − 1, 4)
        The tree, in SciPy's format.
    labels_ : array of shape (objects,)
    barycentres_ : QuantileTable with an object for each cluster

    Examples
    --------
    >>> table = QuantileTable.from_intervals([0, 9, 1, 8], [2, 12, 3, 11])
    >>> WassersteinWard(2).fit(table).barycentres_["cluster 1"].values
    array([[[ 8.5, 11.5]]])
    """

    _plot_function = "plot_tree"
    _parameter_constraints: ClassVar[dict[str, Any]] = {"n_clusters": [COUNT], "scale": ["boolean"]}

    def __init__(self, n_clusters: int = 2, *, scale: bool = True) -> None:
        self.n_clusters = n_clusters
        self.scale = scale

    def fit(self, table: QuantileTable, y: Any = None) -> Self:
        self._check_fit(require_table(table), y)
        check_pairwise_size(len(table), len(table))
        if len(table) < 2:
            raise ValueError("A hierarchy needs at least two objects.")
        units = variable_units(table, self.scale)
        self.linkage_ = ward(squareform(distances_in_units(table, None, units), checks=False))
        distinct = 1 + int(np.count_nonzero(self.linkage_[:, 2]))
        check_cluster_count(self.n_clusters, distinct, "distinct objects")
        self._keep_clusters(table, cut_tree(self.linkage_, self.n_clusters), units)
        return self
