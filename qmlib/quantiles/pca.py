"""Principal components of quantile vectors, by rank correlation (the paper's section 3.1)."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_is_fitted

from qmlib.core.estimators import Estimator
from qmlib.core.types import Floats
from qmlib.quantiles.levels import level_name
from qmlib.quantiles.table import QuantileTable, require_table

MOST_VARIABLES = 10_000  # their correlations take 800 MB


class QuantilePCA(Estimator):
    """The paper's PCA of the N·(m + 1) quantile vectors, by rank correlation.

    It gives each object a path, with a row for each level. A pipeline or a clustering needs one
    row for each object, and wants `DistributionPCA` instead. For dual PCA, fit `table.dual()`.

    Parameters
    ----------
    correlation : {"spearman", "kendall"}, default "spearman"
        Kendall's is tau-b.
    scale : {"std", "range"}, default "std"
        Ranks decide the components, but `transform` projects the values themselves, so that a long
        path means a wide distribution. It divides each variable by its standard deviation or, like
        the rest of the paper, by its range.

    Attributes
    ----------
    correlation_ : DataFrame, variables × variables
    eigenvalues_, contributions_ : arrays of shape (components,)
        The eigenvalues, largest first, and their shares in per cent.
    loadings_ : DataFrame, variables × components
        Each component's loadings sum to a positive number or, if they cancel, start with one.
    table_ : QuantileTable
        The fitted table.

    Examples
    --------
    >>> table = QuantileTable.from_intervals([[0, 0], [2, 4]], [[1, 3], [3, 9]])
    >>> QuantilePCA().fit(table).contributions_.round(9)
    array([100.,   0.])
    """

    _plot_function = "plot_factor_planes"
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "correlation": [StrOptions({"spearman", "kendall"})],
        "scale": [StrOptions({"std", "range"})],
    }

    def __init__(self, *, correlation: str = "spearman", scale: str = "std") -> None:
        self.correlation = correlation
        self.scale = scale

    def fit(self, table: QuantileTable, y: None = None) -> Self:
        self._validate_params()
        if y is not None:
            raise ValueError("QuantilePCA takes no y. In a pipeline, use DistributionPCA.")
        if len(require_table(table).variables) > MOST_VARIABLES:
            raise ValueError(
                f"QuantilePCA takes at most {MOST_VARIABLES:,} variables, not "
                f"{len(table.variables):,}. In dual PCA the objects are the variables."
            )
        vectors = table.quantile_vectors
        ranks = np.array([average_ranks(column) for column in vectors.T])
        for name, spread in zip(table.variables, np.ptp(ranks, axis=1), strict=True):
            if spread == 0:
                raise ValueError(f"{name!r} is constant, so it has no correlation. Leave it out.")
        matrix = np.atleast_2d(_CORRELATIONS[self.correlation](ranks))
        eigenvalues, eigenvectors = np.linalg.eigh(matrix)
        components = [f"PC{number}" for number in range(1, len(matrix) + 1)]
        self.correlation_ = pd.DataFrame(matrix, table.variables, table.variables)
        self.eigenvalues_ = eigenvalues[::-1].clip(0)
        self.contributions_ = 100 * self.eigenvalues_ / len(matrix)
        self.loadings_ = pd.DataFrame(_signed(eigenvectors[:, ::-1]), table.variables, components)
        self.mean_ = vectors.mean(axis=0)
        self.scale_ = vectors.std(axis=0) if self.scale == "std" else np.ptp(vectors, axis=0)
        self.table_ = table
        return self

    def transform(self, table: QuantileTable) -> pd.DataFrame:
        """Project any objects' quantile vectors, centred and scaled as the fitted ones were.

        The result has a row per object and level, and a column per component.
        """
        check_is_fitted(self)
        vectors = require_table(table).select(self.loadings_.index).quantile_vectors
        index = pd.MultiIndex.from_product(
            [table.objects, [level_name(level) for level in table.levels]],
            names=["object", "level"],
        )
        scores = (vectors - self.mean_) / self.scale_ @ self.loadings_.to_numpy()
        return pd.DataFrame(scores, index, self.loadings_.columns)

    def fit_transform(self, table: QuantileTable, y: None = None) -> pd.DataFrame:
        return self.fit(table, y).transform(table)

    def score(self, table: QuantileTable, y: None = None) -> float:
        """The share of these quantile vectors' sum of squares that the first plane holds."""
        squares = (self.transform(table) ** 2).sum()
        return float(squares.iloc[:2].sum() / squares.sum())

    def summary(self, n_components: int = 2) -> pd.DataFrame:
        """Eigenvalues, contributions and loadings, laid out as in the paper's tables."""
        check_is_fitted(self)
        head = pd.DataFrame(
            [self.eigenvalues_, self.contributions_],
            ["Eigenvalue", "Contribution (%)"],
            self.loadings_.columns,
        )
        return pd.concat([head, self.loadings_]).iloc[:, :n_components]


def average_ranks(values: Floats) -> Floats:
    """Rank values from 1. Those apart only by interpolation's last-digit noise share a rank."""
    order = np.argsort(values)
    ordered = values[order]
    noise = 1e-14 * (np.abs(ordered[1:]) + np.median(np.abs(ordered)))
    starts = np.flatnonzero(np.append(True, np.diff(ordered) > noise))
    sizes = np.diff(starts, append=len(values))
    ranks = np.empty(len(values))
    ranks[order] = np.repeat(starts + (sizes + 1) / 2, sizes)
    return ranks


def _kendall(ranks: Floats) -> Floats:
    from qmlib.quantiles.kendall import kendall_correlations  # Spearman's needs no numba

    return kendall_correlations(ranks)


def _signed(eigenvectors: Floats) -> Floats:
    deciders = np.vstack([eigenvectors.sum(axis=0), eigenvectors])
    first = (np.abs(deciders) > 1e-8).argmax(axis=0)
    return eigenvectors * np.sign(deciders[first, np.arange(len(first))])


_CORRELATIONS: dict[str, Callable[..., Floats]] = {"spearman": np.corrcoef, "kendall": _kendall}
