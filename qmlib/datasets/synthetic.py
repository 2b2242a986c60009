"""The synthetic densities of the cluster-width paper, and stand-ins for those it leaves out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from scipy.special import ndtr

from qmlib.densities.density_set import DensitySet
from qmlib.quantiles.table import QuantileTable


def seven_normals() -> dict[str, Any]:
    """A stand-in for Figure 1, whose parameters are unpublished."""
    means = 0.3, 4, 9.1, 1.9, 5.3, 8, 4.8
    deviations = 1, 1, 1.4, 1.6, 2, 1.9, 2.3
    return _numbered(map(stats.norm, means, deviations))


def three_bivariate_normals() -> dict[str, Any]:
    """A stand-in for Figure 2, whose parameters are unpublished."""
    means = (-1.5, -0.5), (1.5, -0.5), (0, 1.5)
    covariances = [[1, 0.4], [0.4, 1]], [[0.8, -0.3], [-0.3, 1.2]], [[1.5, 0], [0, 0.7]]
    return _numbered(map(stats.multivariate_normal, means, covariances))


def random_normals(sets: int, seed: int = 0) -> list[DensitySet]:
    """Sets of two to six binned normal densities, from nearly equal to nearly disjoint."""
    random, edges = np.random.default_rng(seed), np.linspace(-30, 30, 301)
    drawn = []
    for _ in range(sets):
        count, spread = random.integers(2, 7), random.uniform(0.03, 1) ** 2
        means = random.uniform(-20, 20, (count, 1)) * spread
        deviations = np.exp(random.uniform(-1, 1, (count, 1)) * spread**0.5)
        masses = np.diff(ndtr((edges - means) / deviations))
        drawn.append(DensitySet.from_histograms(masses.clip(0), edges))
    return drawn


def uniform_classes(mixing: float = 0.0, seed: int = 0) -> tuple[DensitySet, NDArray[np.intp]]:
    """Example 1 and its true classes: 50 densities f₁, then 50 of λ f₁ + (1 − λ) f₂.

    `mixing` is λ. The four shifts λ₁ to λ₄ are drawn once from U(0, 4), for all the intervals.
    """
    i = np.arange(1, 51)
    shift = np.random.default_rng(seed).uniform(0, 4, size=4)
    lower = np.r_[4 * (i - 1) + shift[0], 805 - 5 * i - shift[2]]
    upper = np.r_[195 + 5 * i + shift[1], 1004 - 4 * i - shift[3]]
    intervals = QuantileTable.from_intervals(lower[:, None], upper[:, None])
    weights = np.kron([[1, 0], [mixing, 1 - mixing]], np.eye(50))
    names = [f"f{number}" for number in range(1, 101)]
    return DensitySet.from_quantiles(intervals).mixtures(weights, names), np.repeat([0, 1], 50)


def student_classes(
    spacing: float = 2.0, angle: float = 90.0
) -> tuple[dict[str, Any], NDArray[np.intp]]:
    """A stand-in for Example 2, and its true classes: three classes of three bivariate t(3).

    Each class is a corner density and then two others, each `spacing` from it, that open outwards
    at `angle` degrees: 90 makes an L and 180 a row. The corners form a triangle, 7 from its
    centre, and every Σ is the identity.
    """
    means = []
    for outward in (90, 210, 330):
        bearings = np.radians([outward, outward - angle / 2, outward + angle / 2])
        corner, *arms = np.column_stack([np.cos(bearings), np.sin(bearings)])
        means += [7 * corner, *(7 * corner + spacing * arm for arm in arms)]
    return _numbered(stats.multivariate_t(mean, df=3) for mean in means), np.repeat([0, 1, 2], 3)


def _numbered(distributions: Any) -> dict[str, Any]:
    return {f"f{number}": each for number, each in enumerate(distributions, start=1)}
