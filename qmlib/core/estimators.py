"""What the estimators share, so that they behave alike inside scikit-learn.

An estimator lists its parameters' ranges in `_parameter_constraints`, and `fit` checks them with
`_validate_params`, as scikit-learn's own do.
"""

import warnings
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from qmlib.core.container import one_per_object, require_container
from qmlib.core.plotting import Plottable
from qmlib.core.types import Floats

COUNT = Interval(Integral, 1, None, closed="left")


class Estimator(Plottable, BaseEstimator):
    """An estimator whose input is a QuantileTable or a DensitySet."""

    def plot(self, *args: Any, **options: Any) -> Any:
        """Draw the fitted model's picture, and return its Axes. `qmlib.plots` has the options."""
        check_is_fitted(self)
        return super().plot(*args, **options)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    def __dir__(self) -> list[str]:
        # scikit-learn reads every name to list or display a model, which would compute them all.
        kind = type(self)
        names = set(object.__dir__(self)) - set(vars(self))
        cheap = (n for n in names if not isinstance(getattr(kind, n, None), cached_property))
        return [*vars(self), *(name for name in cheap if hasattr(self, name))]


class Clusterer(ClusterMixin, Estimator):
    """A clustering. Its `labels_` count from 0, and cluster k is named "cluster k"."""

    def fit_predict(self, objects: Any, y: Any = None) -> NDArray[np.intp]:
        """Cluster the objects, and return their labels."""
        return self.fit(objects, y).labels_

    def score(self, objects: Any, y: Any = None) -> float:
        """Judge the clusters that `predict` gives these objects. The best score is 1.

        With known classes `y`, the score is the adjusted Rand index. Without, it is the mean
        silhouette, which is 0 if all objects share one cluster or none do.
        """
        labels = self.predict(objects)
        if y is not None:
            return float(adjusted_rand_score(one_per_object(y, objects), labels))
        if len(np.unique(labels)) in (1, len(labels)):
            return 0.0
        return float(silhouette_score(self._distances(objects), labels, metric="precomputed"))

    def _distances(self, objects: Any) -> Floats:
        """The square matrix of the distances by which this method compares objects."""
        raise NotImplementedError

    def _check_fit(self, objects: Any, y: Any) -> None:
        """Check the parameters and the input. Every `fit` starts here."""
        self._validate_params()
        check_cluster_count(getattr(self, "n_clusters", None), len(require_container(objects)))
        if y is not None:
            warnings.warn(
                f"{type(self).__name__} does not use y to form clusters; only score(objects, y) "
                "does. To learn known classes, use DistributionClassifier.",
                stacklevel=3,
            )


def check_cluster_count(n_clusters: int | None, available: int, kind: str = "objects") -> None:
    if n_clusters is not None and n_clusters > available:
        raise ValueError(
            f"n_clusters must be from 1 to {available:,}, the number of {kind}, not {n_clusters}."
        )


def cluster_names(count: int) -> list[str]:
    return [f"cluster {label}" for label in range(count)]
