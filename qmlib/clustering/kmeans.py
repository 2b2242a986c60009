"""k-means on distributions, with barycentres for means."""

from typing import Any, ClassVar, Self

from sklearn.cluster import KMeans

from qmlib.clustering.nearest_barycentre import BarycentreClusterer
from qmlib.core.estimators import COUNT, check_cluster_count
from qmlib.quantiles.table import QuantileTable, require_table
from qmlib.statistics.coordinates import WassersteinCoordinates

_BANDS = 32  # finer lines on the quantile functions cost time, and hardly move a mean


class WassersteinKMeans(BarycentreClusterer):
    """Minimise the squared Wasserstein distances from the objects to their clusters' barycentres.

    Parameters
    ----------
    n_clusters : int, default 2
    scale : bool, default True
        Divide each variable by its Wasserstein standard deviation.
    n_init : int, default 10
        The number of random starts, of which the best is kept.
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    labels_ : array of shape (objects,)
    barycentres_ : QuantileTable with an object for each cluster
    inertia_ : float
        The minimised sum.

    Examples
    --------
    >>> table = QuantileTable.from_intervals([0, 9, 1, 8], [2, 12, 3, 11])
    >>> WassersteinKMeans(2).fit_predict(table)
    array([0, 1, 0, 1])
    """

    _plot_function = "plot_cluster_centres"
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": [COUNT],
        "scale": ["boolean"],
        "n_init": [COUNT],
        "random_state": ["random_state"],
    }

    def __init__(
        self, n_clusters: int = 2, *, scale: bool = True, n_init: int = 10, random_state: Any = 0
    ) -> None:
        self.n_clusters = n_clusters
        self.scale = scale
        self.n_init = n_init
        self.random_state = random_state

    def fit(self, table: QuantileTable, y: Any = None) -> Self:
        self._check_fit(require_table(table), y)
        coordinates = WassersteinCoordinates(table, self.scale, _BANDS)
        distinct = {point.tobytes() for point in coordinates.points + 0.0}  # 0 + −0 is 0
        check_cluster_count(self.n_clusters, len(distinct), "distinct objects")
        search = KMeans(self.n_clusters, n_init=self.n_init, tol=0, random_state=self.random_state)
        self._keep_clusters(table, search.fit_predict(coordinates.points), coordinates.units)
        self.inertia_ = float(search.inertia_)
        return self
