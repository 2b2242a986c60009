"""Principal components with one point for each object."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import qr
from sklearn.base import TransformerMixin
from sklearn.decomposition import PCA
from sklearn.utils.validation import check_is_fitted

from qmlib.core.estimators import COUNT, Estimator
from qmlib.core.types import Floats
from qmlib.densities.density_set import Objects
from qmlib.statistics.coordinates import WassersteinCoordinates, coordinates_of

_NO_VARIANCE = 1e-14  # a smaller share of the variance is rounding


class DistributionPCA(TransformerMixin, Estimator):
    """Principal components of whole distributions: a row of scores for each object.

    A table is analysed through its quantile functions, and a set of densities through their square
    roots. With all components, the distances between the fitted objects' scores are their scaled
    Wasserstein distances, or Hellinger's. The scores of an object depend on the fit and on that
    object alone, so this is the step that puts distributions into a scikit-learn pipeline.

    Parameters
    ----------
    n_components : int, optional
        By default, all that have any variance.
    scale : bool, default True
        Divide each variable of a table by its Wasserstein standard deviation.
    max_bands : int, optional
        A table's quantile functions are followed by a line on each of at most this many bands of
        levels. That is exact if they bend at no more levels than this. By default a small table
        gets 1,024 bands and a large one fewer, down to 16.

    Attributes
    ----------
    explained_variance_, explained_variance_ratio_ : arrays of shape (components,)
    variable_shares_ : DataFrame, variables × components
        The share of each component that lies in each variable, or in each part of a combined set.
    scores_ : DataFrame, objects × components
        The scores of the fitted objects.

    Examples
    --------
    >>> from qmlib import QuantileTable
    >>> table = QuantileTable.from_intervals([0, 1, 5], [2, 3, 7], objects=["a", "b", "c"])
    >>> pca = DistributionPCA(scale=False).fit(table)
    >>> pca.transform(table["c"]).round(9)["PC1"].to_dict()
    {'c': 3.0}
    >>> pca.inverse_transform([[1.0]]).values.round(9)
    array([[[3., 5.]]])
    """

    _plot_function = "plot_components"
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_components": [COUNT, None],
        "scale": ["boolean"],
        "max_bands": [COUNT, None],
    }

    def __init__(
        self, n_components: int | None = None, *, scale: bool = True, max_bands: int | None = None
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.max_bands = max_bands

    def fit(self, objects: Objects, y: Any = None) -> Self:
        """Find the components. `y` is accepted only so that a pipeline can pass it on."""
        self._validate_params()
        self.coordinates_ = coordinates_of(objects, self.scale, self.max_bands)
        points = self.coordinates_.points
        del self.coordinates_.points  # a fitted model need not keep its data
        if len(points) < 2:
            raise ValueError("Principal components need at least two objects.")
        if (self.n_components or 0) > min(points.shape):
            raise ValueError(
                f"These objects have at most {min(points.shape)} components, "
                f"not {self.n_components}."
            )
        self.mean_ = points.mean(axis=0)
        points -= self.mean_
        self.components_, variances, ratios = principal_axes(points, self.n_components)
        self.explained_variance_, self.explained_variance_ratio_ = variances, ratios
        self.n_components_ = len(ratios)
        shares = [np.bincount(self.coordinates_.variable_of, axis**2) for axis in self.components_]
        names = self.get_feature_names_out(), list(self.coordinates_.variables)
        self.variable_shares_ = pd.DataFrame(np.array(shares), *names).T
        self.scores_ = self._scores(points, objects.index)
        return self

    def fit_transform(self, objects: Objects, y: Any = None) -> pd.DataFrame:
        """Find the components, and return the objects' scores."""
        return self.fit(objects, y).scores_.copy()

    def transform(self, objects: Any) -> pd.DataFrame:
        """The scores of any objects: a row for each, and a column for each component."""
        check_is_fitted(self)
        return self._scores(self.coordinates_.transform(objects) - self.mean_, objects.index)

    def inverse_transform(self, scores: pd.DataFrame | ArrayLike) -> Any:
        """The distributions that have these scores, or the nearest valid ones.

        Components past the last column given are taken as 0. The values may lie outside the range
        of the fitted table, as a new object's may.
        """
        check_is_fitted(self)
        rows = np.atleast_2d(np.asarray(scores, dtype=float))
        if rows.ndim != 2 or rows.shape[1] > self.n_components_ or not np.isfinite(rows).all():
            raise ValueError(f"Give a row of at most {self.n_components_} finite scores an object.")
        names = list(scores.index) if isinstance(scores, pd.DataFrame) else None
        points = self.mean_ + rows @ self.components_[: rows.shape[1]]
        return self.coordinates_.inverse_transform(points, names)

    def mode(self, component: int = 1, steps: ArrayLike = (-1, 0, 1)) -> Any:
        """The mean object, moved along PC1, PC2, … by each of `steps` standard deviations.

        A straight move can lead to impossible values, such as negative amounts, so each variable
        is held within the range that it has in the fitted objects.
        """
        check_is_fitted(self)
        if not 1 <= component <= self.n_components_:
            raise ValueError(f"The components are numbered from 1 to {self.n_components_}.")
        moves = np.atleast_1d(steps)
        scores = np.zeros((len(moves), component))
        scores[:, -1] = moves * np.sqrt(self.explained_variance_[component - 1])
        names = [f"{step:+g} SD".replace("-", "−") if step else "mean" for step in moves]
        moved = self.inverse_transform(pd.DataFrame(scores, names))
        if isinstance(self.coordinates_, WassersteinCoordinates):
            return self.coordinates_.held_within_extremes(moved)
        return moved

    def score(self, objects: Any, y: Any = None) -> float:
        """The share of these objects' squared distance from the fitted mean that is explained."""
        check_is_fitted(self)
        points = self.coordinates_.transform(objects) - self.mean_
        total = np.square(points).sum()
        return float(np.square(points @ self.components_.T).sum() / total) if total else 1.0

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the components: PC1, PC2 and so on."""
        return np.array([f"PC{k}" for k in range(1, self.n_components_ + 1)], dtype=object)

    def _scores(self, centred: Floats, index: pd.Index) -> pd.DataFrame:
        scores = centred @ self.components_.T
        return pd.DataFrame(scores, index, self.get_feature_names_out(), copy=False)


def principal_axes(
    centred: Floats, count: int | None = None, most: int | None = None
) -> tuple[Floats, Floats, Floats]:
    """The first `count` axes, with their variances and shares.

    Without a count, they are those that have any variance, up to `most`.
    """
    if count is None and centred.shape[1] > len(centred):
        # Few points span few dimensions, and working within those takes half the memory.
        basis, triangle = qr(centred.T.copy("F"), overwrite_a=True, mode="economic")
        axes, variances, ratios = principal_axes(triangle.T, most=most)
        axes = axes @ basis.T
        for axis in axes:
            axis *= np.sign(axis[np.abs(axis).argmax()])  # as scikit-learn chooses the sign
        return axes, variances, ratios
    with np.errstate(invalid="ignore", divide="ignore"):  # objects that agree have none to share
        pca = PCA(count, random_state=0).fit(centred)
    ratios = np.nan_to_num(pca.explained_variance_ratio_)
    count = count or max(int((ratios[:most] > _NO_VARIANCE).sum()), 1)
    return pca.components_[:count], pca.explained_variance_[:count], ratios[:count]
