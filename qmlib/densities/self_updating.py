"""Algorithm 3: densities move towards their neighbours until only the clusters remain."""

import warnings
from collections.abc import Iterator
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from qmlib.core.estimators import COUNT, Clusterer, cluster_names
from qmlib.core.names import in_order_of_appearance
from qmlib.core.progress import progress
from qmlib.core.threads import in_threads, row_blocks, serial_blas
from qmlib.core.types import Floats
from qmlib.densities.density_set import DensitySet, require_densities
from qmlib.densities.width import pairwise_width, widths_within

# Widths as shares of the window: densities this close move as one, and limits this close are one.
COINCIDE, JOIN = 0.01, 0.1


class _State(NamedTuple):
    masses: Floats  # the densities that still differ
    owner: NDArray[np.intp]  # the row of `masses` that each object has become
    movement: float
    converged: bool
    scale: float


class SelfUpdatingClustering(Clusterer):
    """The paper's SNC, which finds the number of clusters by itself.

    Let wₛ be the mean pairwise width at the start, and λ = `window` × wₛ (the paper uses 0.1).
    Each step replaces every density fᵢ by the mean of those within wₛ of it, with the weights
    exp(−w(fᵢ, fⱼ) / λ). It stops when none moves by a width of `tol`, or of λ/100 if that is
    less. The paper does not say when two limits are one; here it is when they are within λ/10.
    Time and memory grow with the square of the number of densities.

    Parameters
    ----------
    window : float
        A smaller window gives more clusters.
    max_iter : int
    tol : float

    Attributes
    ----------
    n_clusters_ : int
    labels_ : array of shape (objects,)
    representatives_ : DensitySet
        The limits at which the densities came to rest. `steps` gives their way there.
    densities_ : DensitySet
        The densities that were fitted.
    history_ : DataFrame
        For each step, the number of densities that still differ and the furthest that any moved.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> densities = DensitySet.from_histograms([[9, 1], [8, 2], [2, 8], [1, 9]], [0, 1, 2])
    >>> SelfUpdatingClustering().fit(densities).labels_.tolist()
    [0, 0, 1, 1]
    """

    _plot_function = "plot_cluster_centres"
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "window": [Interval(Real, 0, None, closed="neither")],
        "max_iter": [COUNT],
        "tol": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(self, *, window: float = 0.1, max_iter: int = 10_000, tol: float = 1e-4) -> None:
        self.window = window
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, densities: DensitySet, y: Any = None) -> Self:
        """Cluster the densities. Only `score` uses `y`."""
        self._check_fit(require_densities(densities), y)
        history = []
        for state in self._states(densities):
            history.append((len(state.masses), state.movement))
        near = csr_array(widths_within(state.masses) <= JOIN * state.scale)
        self.n_clusters_, limit = connected_components(near, directed=False)
        self.labels_ = in_order_of_appearance(limit[state.owner])
        limits = _averaging(self.labels_, state.owner) @ state.masses
        self.representatives_ = DensitySet(limits, densities.cells, cluster_names(len(limits)))
        self.densities_ = densities
        self.n_iter_, self.converged_ = len(history), state.converged
        steps = pd.RangeIndex(1, len(history) + 1, name="step")
        self.history_ = pd.DataFrame(history, steps, ["densities", "movement"])
        if not state.converged:
            message = f"The densities still moved after max_iter={self.max_iter} steps."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, densities: DensitySet) -> NDArray[np.intp]:
        """The cluster of each density's nearest neighbour among those that were fitted.

        A density may come to rest far from its start, so the nearest representative would mislead.
        """
        check_is_fitted(self)
        return self.labels_[pairwise_width(densities, self.densities_).argmin(axis=1)]

    def steps(self, densities: DensitySet) -> Iterator[DensitySet]:
        """Yield the densities as given, and then as they stand after each step."""
        self._validate_params()
        yield require_densities(densities)
        for state in self._states(densities):
            yield DensitySet(state.masses[state.owner], densities.cells, densities.objects)

    def _distances(self, objects: DensitySet) -> Floats:
        return pairwise_width(objects)

    def _states(self, densities: DensitySet) -> Iterator[_State]:
        masses = densities.masses
        owner, widths = np.arange(len(masses)), widths_within(masses)
        # The margin keeps rounding from deciding a width that equals the mean.
        reach = widths.sum() / max(widths.size - len(widths), 1) + 1e-12
        window, scale = self.window * reach, min(self.window, 1) * reach
        for _ in progress(range(self.max_iter), "Self-updating"):
            kept, group = np.unique(
                (widths <= COINCIDE * scale).argmax(axis=1), return_inverse=True
            )
            masses, movement = _step(masses, np.bincount(owner), widths, reach, window)
            if len(kept) < len(masses):
                masses, owner = _averaging(group[owner], owner) @ masses, group[owner]
            converged = movement < min(self.tol, COINCIDE * scale)
            yield _State(masses, owner, movement, converged, scale)
            if converged:
                return
            widths = widths_within(masses)


def _step(
    masses: Floats, copies: NDArray[np.intp], widths: Floats, reach: float, window: float
) -> tuple[Floats, float]:
    """Each density's weighted mean of its neighbours, and the furthest that any has moved."""
    moved = np.empty(masses.shape)

    def move(rows: slice) -> float:
        weights = np.exp(widths[rows] * (-1 / window)) * ((widths[rows] <= reach) * copies)
        np.matmul(weights, masses, out=moved[rows])
        moved[rows] /= moved[rows].sum(axis=1, keepdims=True)
        return np.abs(moved[rows] - masses[rows]).sum(axis=1).max() / 2

    blocks = row_blocks(len(masses), masses.size // 8 + 1)  # products are quicker in tall blocks
    with serial_blas():
        return moved, max(in_threads(move, blocks))


def _averaging(group: NDArray[np.intp], owner: NDArray[np.intp]) -> csr_array:
    """The matrix that takes the mean, over each group's objects, of the rows that they own."""
    return csr_array((1 / np.bincount(group)[group], (group, owner)))
