"""Algorithm 2: fuzzy clustering of densities by their widths to representative densities."""

import warnings
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from qmlib.core.estimators import COUNT, Clusterer, cluster_names
from qmlib.core.names import aligned
from qmlib.core.progress import progress
from qmlib.core.threads import in_threads, row_blocks
from qmlib.core.types import Floats, read_only
from qmlib.densities.density_set import DensitySet, require_densities
from qmlib.densities.width import pairwise_width, widths_between
from qmlib.densities.width_loops import add_weighted, fuzzy_step, memberships

DEFAULT_FUZZINESSES = (2.0, 1.5, 1.25, 1.1, 1.05, 1.01)
LEAST_LEAD = 1 / 3


class _Run(NamedTuple):
    membership: Floats
    representatives: Floats
    objective: float
    iterations: int
    converged: bool


class FuzzyClustering(Clusterer):
    """The paper's FCA. It alternates two steps until no membership changes by `tol`:

    1. each cluster's representative is vᵢ = Σⱼ μᵢⱼᵐ fⱼ / Σⱼ μᵢⱼᵐ (equation 24);
    2. μᵢⱼ is proportional to w(vᵢ, fⱼ)^(−2 / (m − 1)), and sums to 1 over the clusters.

    A weighted mean does not minimise squared widths, so step 1 can raise `objective_`. Unlike
    fuzzy c-means, a run may therefore go round in a cycle and never converge.

    Parameters
    ----------
    n_clusters : int
    fuzziness : float above 1, optional
        The exponent m. The paper's 2 can draw representatives together until all memberships are
        equal. So by default m steps down from 2 until a run converges and, in every cluster, the
        members' own membership exceeds their next by a third on average.
    init : array, optional
        A start in place of the random ones: a label for each object, such as
        `SelfUpdatingClustering.labels_`, or memberships (objects × clusters).
    n_init : int
        The number of random starts. Of those that converge, the least `objective_` is kept.
    max_iter : int
    tol : float
    random_state : int, RandomState or None

    Attributes
    ----------
    membership_ : array of shape (objects, clusters)
    labels_ : array of shape (objects,)
        The cluster of each object's greatest membership.
    representatives_ : DensitySet
    objective_ : float
        Σ μᵐ w², over all objects and clusters.
    n_clusters_, fuzziness_, n_iter_, converged_
        The settings that were used, and how the kept start ended.

    Examples
    --------
    >>> densities = DensitySet.from_histograms([[9, 1], [8, 2], [2, 8], [1, 9]], [0, 1, 2])
    >>> model = FuzzyClustering(n_clusters=2).fit(densities)
    >>> model.labels_.tolist()
    [0, 0, 1, 1]
    >>> model.predict_membership(DensitySet.from_histograms([[6, 4]], [0, 1, 2])).round(2)
    array([[0.76, 0.24]])
    """

    _plot_function = "plot_cluster_centres"
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": [COUNT],
        "fuzziness": [Interval(Real, 1, None, closed="neither"), None],
        "init": ["array-like", None],
        "n_init": [COUNT],
        "max_iter": [COUNT],
        "tol": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        fuzziness: float | None = None,
        init: ArrayLike | None = None,
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzziness = fuzziness
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, densities: DensitySet, y: Any = None) -> Self:
        """Cluster the densities. Only `score` uses `y`."""
        self._check_fit(require_densities(densities), y)
        masses = densities.masses
        start = None if self.init is None else aligned(self.init, densities.objects)
        random = check_random_state(self.random_state)
        seeds = random.randint(2**31 - 1, size=self.n_init if self.init is None else 1)
        candidates = DEFAULT_FUZZINESSES if self.fuzziness is None else (float(self.fuzziness),)
        for fuzziness in candidates:
            best = self._run(masses, fuzziness, start, seeds[0])
            if fuzziness != candidates[-1] and not _distinct(best.membership):
                continue
            for seed in progress(seeds[1:], "Restarts"):
                run = self._run(masses, fuzziness, start, seed)
                best = min(best, run, key=lambda each: (not each.converged, each.objective))
            if best.converged and _distinct(best.membership):
                break
        order = np.arange(self.n_clusters)
        if self.init is None:  # number the clusters as they first appear
            order = np.array(list(dict.fromkeys([*best.membership.argmax(axis=1), *order])))
        names = cluster_names(self.n_clusters)
        self.representatives_ = DensitySet(best.representatives[order], densities.cells, names)
        self.membership_ = best.membership[:, order]
        self.labels_, self.n_clusters_ = self.membership_.argmax(axis=1), self.n_clusters
        self.fuzziness_, self.objective_ = fuzziness, best.objective
        self.n_iter_, self.converged_ = best.iterations, best.converged
        if not best.converged:
            message = f"Memberships still changed after max_iter={self.max_iter} iterations."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict_membership(self, densities: DensitySet) -> Floats:
        """Memberships of new densities. Those on another grid are compared on a common one."""
        check_is_fitted(self)
        return memberships(pairwise_width(densities, self.representatives_), self.fuzziness_)

    def predict(self, densities: DensitySet) -> NDArray[np.intp]:
        """The cluster of each density's nearest representative."""
        return self.predict_membership(densities).argmax(axis=1)

    def _distances(self, objects: DensitySet) -> Floats:
        return pairwise_width(objects)

    def _run(self, masses: Floats, fuzziness: float, start: ArrayLike | None, seed: int) -> _Run:
        if start is None:
            membership = _plus_plus_start(masses, self.n_clusters, np.random.default_rng(seed))
        else:
            membership = _given_start(start, len(masses), self.n_clusters)
        sums = np.zeros((self.n_clusters, masses.shape[1]))
        add_weighted(sums, masses, (membership / membership.max(axis=0)) ** fuzziness)
        representatives = np.empty_like(sums)
        blocks = row_blocks(len(masses), sums.size)

        def update(rows: slice) -> tuple[Floats, float, float]:
            return fuzzy_step(masses[rows], read_only(representatives), membership[rows], fuzziness)

        for iteration in progress(range(1, self.max_iter + 1), "Fuzzy clustering"):  # noqa: B007
            totals = sums.sum(axis=1, keepdims=True)
            np.divide(sums, totals, out=representatives, where=totals > 1e-290)
            sums, change, objective = np.zeros_like(sums), 0.0, 0.0
            for block_sums, block_change, block_objective in in_threads(update, blocks):
                sums += block_sums
                change, objective = max(change, block_change), objective + block_objective
            if change < self.tol:
                break
        return _Run(membership, representatives, objective, iteration, change < self.tol)


def _plus_plus_start(masses: Floats, clusters: int, random: np.random.Generator) -> Floats:
    """Draw densities far apart, as greedy k-means++ does, and join the rest to the nearest."""
    nearest = widths_between(masses, masses[random.integers(len(masses), size=1)])[:, 0]
    labels = np.zeros(len(masses), dtype=int)
    for cluster in range(1, clusters):
        chances = np.where(nearest > 1e-12, nearest**2, 0)
        if not chances.any():
            raise ValueError(
                f"n_clusters is {clusters}, but only {cluster} of the densities differ."
            )
        candidates = random.choice(len(masses), size=4, p=chances / chances.sum())
        after = np.minimum(widths_between(masses, masses[candidates]), nearest[:, None])
        chosen = after[:, (after**2).sum(axis=0).argmin()]
        labels[chosen < nearest] = cluster
        nearest = chosen
    return np.eye(clusters)[labels]


def _given_start(init: ArrayLike, objects: int, clusters: int) -> Floats:
    start = np.asarray(init)
    if start.ndim == 1:
        start = start[:, None] == np.unique(start)
    if start.shape != (objects, clusters):
        raise ValueError(
            f"init must give {objects} labels of {clusters} clusters, or memberships of shape "
            f"({objects}, {clusters}), but it amounts to {start.shape}."
        )
    start = np.array(start, dtype=float, order="C")
    if not (((start >= 0) & (start <= 1)).all() and start.any(axis=0).all()):
        raise ValueError("init needs memberships from 0 to 1, and a member for every cluster.")
    return start


def _distinct(membership: Floats) -> bool:
    """Whether every cluster has members, and they clearly prefer it to their second choice."""
    clusters, labels = membership.shape[1], membership.argmax(axis=1)
    if clusters == 1:
        return True
    second, first = np.sort(membership, axis=1)[:, -2:].T
    leads = np.bincount(labels, first - second - LEAST_LEAD, minlength=clusters)
    return bool((leads > 0).all())
