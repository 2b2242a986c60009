"""Algorithm 2: fuzzy clustering of densities by their widths to representative densities."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from qmlib.core.checks import check_count, check_number
from qmlib.core.compiling import compiled
from qmlib.core.names import aligned
from qmlib.core.progress import progress
from qmlib.core.threads import in_threads, row_blocks
from qmlib.core.types import Floats, read_only
from qmlib.densities.cells import common_cells, refined
from qmlib.densities.density_set import DensitySet, require_densities
from qmlib.densities.width import widths_between
from qmlib.densities.width_loops import block_widths

FUZZINESS_LADDER = (2.0, 1.5, 1.25, 1.1, 1.05, 1.01)
LEAST_LEAD = 1 / 3


class FuzzyClustering(ClusterMixin, BaseEstimator):
    """The paper's FCA. It alternates two steps until no membership changes by `tol`:

    1. each cluster's representative is vᵢ = Σⱼ μᵢⱼᵐ fⱼ / Σⱼ μᵢⱼᵐ (equation 24);
    2. μᵢⱼ is proportional to w(vᵢ, fⱼ)^(−2 / (m − 1)), and sums to 1 over the clusters.

    `fuzziness` is m, above 1. The paper's 2 can draw representatives together until every
    membership is 1/c. So by default m steps down from 2 until, in every cluster, the members'
    own membership leads their next by a third on average.

    The best of `n_init` seeded starts is kept, judged by Σ μᵐ w². Or give `init`: a label for
    each object (such as `SelfUpdatingClustering.labels_`) or memberships (objects × clusters).

    Results: `membership_` (objects × clusters), `labels_`, `representatives_` (a DensitySet),
    `fuzziness_`, `objective_`, `n_iter_` and `converged_`.
    """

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

    def fit(self, densities: DensitySet, y: None = None) -> Self:
        masses = require_densities(densities).masses
        self._check_settings(len(masses))
        start = None if self.init is None else aligned(self.init, densities.objects)
        random = check_random_state(self.random_state)
        seeds = random.randint(2**31 - 1, size=self.n_init if self.init is None else 1)
        ladder = FUZZINESS_LADDER if self.fuzziness is None else (float(self.fuzziness),)
        for fuzziness in ladder:
            best = self._run(masses, fuzziness, start, seeds[0])
            if fuzziness != ladder[-1] and not _distinct(best.membership):
                continue
            for seed in progress(seeds[1:], "Restarts"):
                run = self._run(masses, fuzziness, start, seed)
                best = run if run.objective < best.objective else best
            if _distinct(best.membership):
                break
        order = np.arange(self.n_clusters)
        if self.init is None:  # number the clusters as they first appear
            order = np.array(list(dict.fromkeys([*best.membership.argmax(axis=1), *order])))
        names = [f"cluster {number + 1}" for number in range(self.n_clusters)]
        self.representatives_ = DensitySet(best.representatives[order], densities.cells, names)
        self.membership_ = best.membership[:, order]
        self.labels_ = self.membership_.argmax(axis=1)
        self.fuzziness_, self.objective_ = fuzziness, best.objective
        self.n_iter_, self.converged_ = best.iterations, best.converged
        if not best.converged:
            message = f"Memberships still changed after max_iter={self.max_iter} iterations."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict_membership(self, densities: DensitySet) -> Floats:
        """Memberships of new densities. Those on another grid are compared on a common one."""
        check_is_fitted(self)
        both = require_densities(densities), self.representatives_
        cells = common_cells([part.cells for part in both])
        widths = widths_between(*(refined(part.masses, part.cells, cells) for part in both))
        return memberships(widths, self.fuzziness_)

    def predict(self, densities: DensitySet) -> NDArray[np.intp]:
        return self.predict_membership(densities).argmax(axis=1)

    def _check_settings(self, objects: int) -> None:
        for name in ("n_clusters", "n_init", "max_iter"):
            check_count(name, getattr(self, name))
        check_number("tol", self.tol, 0, inclusive=True)
        if self.fuzziness is not None:
            check_number("fuzziness", self.fuzziness, 1)
        if self.n_clusters > objects:
            raise ValueError(f"n_clusters is {self.n_clusters}, but there are {objects} densities.")

    def _run(self, masses: Floats, fuzziness: float, start: ArrayLike | None, seed: int) -> "_Run":
        if start is None:
            membership = _spread_start(masses, self.n_clusters, np.random.default_rng(seed))
        else:
            membership = _given_start(start, len(masses), self.n_clusters)
        sums = np.zeros((self.n_clusters, masses.shape[1]))
        _add_weighted(sums, masses, (membership / membership.max(axis=0)) ** fuzziness)
        representatives = np.empty_like(sums)
        blocks = row_blocks(len(masses), sums.size)

        def update(rows: slice) -> tuple[Floats, float, float]:
            return _update(masses[rows], read_only(representatives), membership[rows], fuzziness)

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


@dataclass(frozen=True)
class _Run:
    membership: Floats
    representatives: Floats
    objective: float
    iterations: int
    converged: bool


@compiled
def memberships(distances: Floats, fuzziness: float) -> Floats:
    """The fuzzy c-means rule on distances (objects × clusters). Ties at 0 share equally."""
    shares = np.empty(distances.shape)
    for j in range(len(distances)):
        nearest, total = np.inf, 0.0
        for i in range(distances.shape[1]):
            nearest = min(nearest, distances[j, i])
        for i in range(distances.shape[1]):
            tied = distances[j, i] == nearest
            shares[j, i] = 1.0 if tied else _power(nearest / distances[j, i], 2 / (fuzziness - 1))
            total += shares[j, i]
        for i in range(distances.shape[1]):
            shares[j, i] /= total
    return shares


@compiled
def _power(base: float, exponent: float) -> float:
    return base * base if exponent == 2 else base**exponent  # a product is many times quicker


@compiled
def _update(
    masses: Floats, representatives: Floats, membership: Floats, fuzziness: float
) -> tuple[Floats, float, float]:
    """Renew `membership`; return the next representatives' sums, the change and the objective."""
    sums, change, objective = np.zeros(representatives.shape), 0.0, 0.0
    # Few enough rows at a time to be read from memory only once.
    step = 4 * min(max(2**16 // masses.shape[1], 1), 16)
    for first in range(0, len(masses), step):
        rows = masses[first : first + step]
        widths = block_widths(rows, representatives)
        weights = memberships(widths, fuzziness)
        for j in range(len(rows)):
            for i in range(len(representatives)):
                change = max(change, abs(weights[j, i] - membership[first + j, i]))
                membership[first + j, i] = weights[j, i]
                weights[j, i] = _power(weights[j, i], fuzziness)
                objective += weights[j, i] * widths[j, i] * widths[j, i]
        _add_weighted(sums, rows, weights)
    return sums, change, objective


@compiled
def _add_weighted(sums: Floats, masses: Floats, weights: Floats) -> None:
    """Add weightsᵀ · masses, four rows to each pass over the sums."""
    last = len(masses) - 1
    for j in range(0, len(masses), 4):
        k, m, n = min(j + 1, last), min(j + 2, last), min(j + 3, last)
        for i in range(len(sums)):
            a, b = weights[j, i], weights[k, i] * (k > j)  # a repeat at the end weighs nothing
            c, d = weights[m, i] * (m > k), weights[n, i] * (n > m)
            for x in range(sums.shape[1]):
                sums[i, x] += (
                    a * masses[j, x] + b * masses[k, x] + c * masses[m, x] + d * masses[n, x]
                )


def _spread_start(masses: Floats, clusters: int, random: np.random.Generator) -> Floats:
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
