"""Clustering that finds its own number of clusters, for densities and for quantile tables."""

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import euclidean_distances
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from qmlib.clustering.neighbours import FENCE, isolation, memberships, nearest
from qmlib.clustering.partitions import CLUSTERS
from qmlib.clustering.search import find_clusters
from qmlib.clustering.similarity import cluster_similarities
from qmlib.clustering.stability import resampled_stability
from qmlib.core.estimators import COUNT, Clusterer
from qmlib.core.names import in_order_of_appearance
from qmlib.core.progress import progress
from qmlib.core.types import Floats, Labels
from qmlib.densities.density_set import Objects
from qmlib.quantiles.table import QuantileTable, require_table

MOST_SEARCHED = 600


class AutoClustering(Clusterer):
    """Find the clusters of a table or a set of densities, and say what kind of answer they are.

    The objects become points as in `DistributionPCA`. Several methods propose partitions, and the
    best one whose clusters are parted by gaps is chosen. Failing that, a table that is more
    clustered than a normal cloud is cut into segments. Differences that sampling noise explains
    make no clusters, and nor do those in a table's outer 5% at each end. Notebook 13 goes through
    the steps, and shows where they fail.

    Of more than 600 objects, a random 600 are searched and the rest join their nearest neighbour.
    A far group with under 0.5% of the objects may then be flagged as outliers instead.

    Parameters
    ----------
    n_clusters : int, optional
        By default it is found, up to 30.
    random_state : int, RandomState or None, default 0
        For the sample of a large collection, the simulated clouds, and `stability_`.

    Attributes
    ----------
    kind_ : {"clusters", "segments", "one cluster"}
        Gaps part clusters. Segments are cuts through a continuum, or through groups that touch,
        where another count might serve too. Unaided, densities are cut only where they thin out.
    n_clusters_ : int
    labels_ : array of shape (objects,)
        Each object's cluster, numbered as they first occur. An outlier has the nearest one.
    outliers_ : boolean array of shape (objects,)
        The objects that lie far from all others.
    membership_ : array of shape (objects, clusters)
        Each row sums to 1, or for an outlier to less than 0.5. These are not probabilities.
    explained_by_variable_ : Series
        The share of each variable's variance that lies between the clusters, outliers aside. For
        densities there is an entry for each part. It is NaN where all objects agree.
    explained_ : float
        The mean of those shares.
    variables_ : tuple of names
        The variables of a table that the clusters were formed on. A variable is left out if it
        shows only sampling noise, or if clusters without it explain more of all the variables.
    scores_ : DataFrame, objects × 2
        The objects on the first two of the components that were searched.
    score_shares_ : array
        The share of the variance that each of those two holds.
    similarity_ : array of shape (clusters,)
        The cluster-width paper's coefficient. For a table, its mean over the variables.
    stability_ : array of shape (clusters,)
        Each cluster's mean overlap with its best match when a fifth of the objects is left out.
        Above 0.85 it is firm. This repeats the search 20 times, so it is computed when first read.

    Examples
    --------
    >>> lower = np.array([0, 0.1, 0.2, 0.3, 9, 9.1, 9.2, 9.3])
    >>> model = AutoClustering().fit(QuantileTable.from_intervals(lower, lower + 2))
    >>> model.kind_, model.labels_
    ('clusters', array([0, 0, 0, 0, 1, 1, 1, 1]))
    >>> model.predict(QuantileTable.from_intervals([8], [11]))
    array([1])
    """

    _plot_function = "plot_clusters"
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_clusters": [COUNT, None],
        "random_state": ["random_state"],
    }

    def __init__(self, n_clusters: int | None = None, *, random_state: Any = 0) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def fit(self, objects: Objects, y: Any = None) -> Self:
        """Find the clusters."""
        self._check_fit(objects, y)
        random = check_random_state(self.random_state)
        sample = np.sort(random.permutation(len(objects))[:MOST_SEARCHED])
        found = find_clusters(objects[sample], self.n_clusters, random)
        self.kind_, self.variables_, self._embedding = found.kind, found.variables, found.embedding

        rows = sample[found.rows]
        points = found.points if len(sample) == len(objects) else self._embedding.transform(objects)
        self._points = points[rows]
        labels = found.labels[nearest(points, self._points)]
        labels[rows] = found.labels
        self.labels_ = in_order_of_appearance(labels)
        self._labels, self.n_clusters_ = self.labels_[rows], int(self.labels_.max()) + 1
        isolated = isolation(points, self._points)
        self.outliers_ = isolated > FENCE
        self.membership_ = memberships(points, self.labels_, rows, isolated)
        self.scores_ = pd.DataFrame(points[:, :2], objects.index, ["PC1", "PC2"])
        self.score_shares_ = self._embedding.shares
        self.explained_by_variable_ = found.explained
        self.explained_ = float(np.nan_to_num(self.explained_by_variable_.mean()))
        self.similarity_ = cluster_similarities(objects, self.labels_)
        self.__dict__.pop("stability_", None)  # that of an earlier fit
        return self

    def predict(self, objects: Objects) -> Labels:
        """Give each object the cluster of the nearest one that was searched."""
        check_is_fitted(self)
        return self._labels[nearest(self._embedding.transform(objects), self._points)]

    def clusters_by_variable(self, table: QuantileTable) -> pd.DataFrame:
        """Cluster each variable alone, to find gaps that the overall grouping passes over.

        Parameters
        ----------
        table : QuantileTable

        Returns
        -------
        DataFrame
            The objects' labels, with a column for each variable on which gaps part them. Among
            many variables, a few may show gaps by chance.

        Examples
        --------
        >>> lower = np.column_stack([np.arange(12), np.tile([0, 9], 6)])
        >>> table = QuantileTable.from_intervals(lower, lower + 2, variables=["age", "depth"])
        >>> AutoClustering().clusters_by_variable(table).nunique().to_dict()
        {'depth': 2}
        """
        names = progress(require_table(table).variables, "Clustering variables")
        fits = {name: clone(self).fit(table.select(name)) for name in names}
        parted = {name: fit.labels_ for name, fit in fits.items() if fit.kind_ == CLUSTERS}
        return pd.DataFrame(parted, table.index)

    @cached_property
    def stability_(self) -> Floats:
        check_is_fitted(self)
        random = check_random_state(self.random_state)
        return resampled_stability(self._points, self._labels, random)

    def _distances(self, objects: Objects) -> Floats:
        return euclidean_distances(self._embedding.transform(objects))
