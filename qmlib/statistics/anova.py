"""An analysis of variance that lets each group have its own variance, calibrated by shuffling."""

from collections.abc import Sequence

import numpy as np
from scipy.special import fdtrc, stdtr, stdtrit
from sklearn.utils.extmath import randomized_svd

from qmlib.core.types import Floats
from qmlib.statistics.permutations import Design

_COMPONENTS = 10  # of a shape, whose later components hold little but noise


def leading_components(centred: Floats) -> Floats:
    """The first principal components, scaled to a total variance of 1. No label is used."""
    left, lengths, _ = randomized_svd(centred, _COMPONENTS, n_iter=2, random_state=0)
    return left * lengths / (np.linalg.norm(lengths) or 1) * np.sqrt(len(centred))


def anova_pvalues(
    aspects: Sequence[Floats], design: Design, permutations: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Test each aspect (objects × components), and last all of them together.

    Returns the approximate p-value of each test, and the smallest of them in each shuffle. The
    test is Brown and Forsythe's (1974) with Mehrotra's degrees of freedom (1997), which Box's
    rule multiplies by the effective number of components. For two groups it is Welch's.
    """
    aspects = [design.centred(aspect) for aspect in aspects]
    points = np.hstack(aspects)
    starts = np.cumsum([0, *(aspect.shape[1] for aspect in aspects[:-1])])
    dimensions = np.array([_effective_dimension(part) for part in [*aspects, points]])
    sizes, shares = design.sizes[:, None], design.sizes[:, None] / len(points)

    def squares_by_test(values: Floats) -> Floats:
        squares = np.add.reduceat(values**2, starts, axis=-1)
        return np.concatenate([squares, squares.sum(axis=-1, keepdims=True)], axis=-1)

    def pvalues(sums: Floats) -> Floats:
        between = squares_by_test(sums[..., : points.shape[1]]) / sizes
        variances = design.variances(sums[..., points.shape[1] :] - between)
        expected = ((1 - shares) * variances).sum(axis=-2)
        above = ((1 - 2 * shares) * variances**2).sum(axis=-2)
        above += (shares * variances).sum(axis=-2) ** 2
        below = (((1 - shares) * variances) ** 2 / (sizes - 1).clip(1)).sum(axis=-2)
        freedom = dimensions * expected**2
        return fdtrc(freedom / above, freedom / below, between.sum(axis=-2) / expected)

    values = np.hstack([points, squares_by_test(points)])
    smallest = design.shuffled(values, lambda s: pvalues(s).min(axis=1), permutations, random)
    return pvalues(design.sums(values)), smallest


def simultaneous_intervals(
    values: Floats,
    contrasts: Floats,
    design: Design,
    permutations: int,
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Contrasts of the groups' effects on each column, and margins that hold all at once at 95%.

    Each is a Welch interval. Their common level comes from shuffling the residuals.
    """
    residuals = design.centred(values - values[0])
    rounding = 1e-9 * np.abs(residuals).max(axis=0)
    effects = design.effect_weights @ design.sums(residuals)
    residuals -= design.centred(effects[design.group])
    units, sizes = residuals.std(axis=0), design.sizes[:, None]
    varies = units > rounding
    weights = contrasts @ design.effect_weights
    weights -= weights @ sizes / len(values)  # centred sums add up to 0, so any shift is allowed

    def welch(sums: Floats) -> tuple[Floats, Floats, Floats]:
        totals, squares = np.split(sums, 2, axis=-1)
        variances = sizes * design.variances(squares - totals**2 / sizes)
        variance = weights**2 @ variances
        freedom = variance**2 / (weights**4 @ (variances**2 / (sizes - 1).clip(1)))
        return weights @ totals, np.sqrt(variance), freedom

    def smallest_tail(sums: Floats) -> Floats:
        estimates, errors, freedom = welch(sums)
        return stdtr(freedom, -np.abs(estimates) / errors).min(axis=(1, 2), initial=0.5)

    residuals = np.ascontiguousarray(residuals[:, varies] / units[varies])
    powers = np.hstack([residuals, residuals**2])
    tails = design.shuffled(powers, smallest_tail, permutations, random)
    _, errors, freedom = welch(design.sums(powers))
    margins = np.zeros((len(contrasts), len(units)))
    tail = np.quantile(tails, 0.05, method="lower")
    margins[:, varies] = -stdtrit(freedom, tail) * errors * units[varies]
    return contrasts @ effects, margins


def _effective_dimension(points: Floats) -> float:
    """(Σλ)² / Σλ² over the eigenvalues λ of the covariance."""
    products = points.T @ points if points.shape[1] < len(points) else points @ points.T
    return np.trace(products) ** 2 / np.square(products).sum() if products.any() else 1.0
