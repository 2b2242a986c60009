"""An analysis of variance that lets each group have its own variance, calibrated by shuffling."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import fdtrc, ndtri, stdtr, stdtrit
from sklearn.utils.extmath import randomized_svd

from qmlib.core.types import Floats, Labels
from qmlib.statistics.permutations import Design

_COMPONENTS = 10  # of a shape, whose later components hold little but noise


@dataclass(frozen=True)
class Aspect:
    """What is tested: a point for each object, with what is known of its sampling variance.

    That is `row_variances` / `counts`. A count of 0 stands for an exact object.
    """

    points: Floats
    counts: Floats
    row_variances: Floats

    def standardised(self, design: Design) -> Self:
        """The first principal components, with a total variance of 1. No group is used."""
        points = design.centred(self.points)
        if points.shape[1] > _COMPONENTS:
            left, lengths, _ = randomized_svd(points, _COMPONENTS, n_iter=2, random_state=0)
            points = left * lengths
        variance = np.vdot(points, points) / len(points) or np.inf
        return type(self)(points / np.sqrt(variance), self.counts, self.row_variances / variance)

    def take(self, rows: Labels) -> Self:
        return type(self)(self.points[rows], self.counts[rows], self.row_variances[rows])

    def sampling_variances(self) -> Floats:
        """Each object's, if the rows vary alike in all of them."""
        pooled = self.counts @ self.row_variances / (self.counts.sum() or 1)
        return pooled / np.where(self.counts > 0, self.counts, np.inf)


def anova_pvalues(
    aspects: Sequence[Aspect], design: Design, permutations: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Test each aspect, and last all of them together.

    Returns the approximate p-value of each test, and the smallest of them in each shuffle. The
    test is Brown and Forsythe's (1974) with Mehrotra's degrees of freedom (1997), which Box's
    rule multiplies by the effective number of components. For two groups it is Welch's.
    """
    parts = [design.centred(aspect.points) for aspect in aspects]
    points = np.hstack(parts)
    starts = np.cumsum([0, *(part.shape[1] for part in parts[:-1])])
    dimensions = np.array([_effective_dimension(part) for part in [*parts, points]])
    sizes, shares = design.sizes[:, None], design.sizes[:, None] / len(points)

    def squares_by_test(values: Floats) -> Floats:
        squares = np.add.reduceat(values**2, starts, axis=-1)
        return np.concatenate([squares, squares.sum(axis=-1, keepdims=True)], axis=-1)

    def pvalues(sums: Floats, least: Floats | float = 0) -> Floats:
        between = squares_by_test(sums[..., : points.shape[1]]) / sizes
        variances = np.maximum(design.variances(sums[..., points.shape[1] :] - between), least)
        expected = ((1 - shares) * variances).sum(axis=-2)
        above = ((1 - 2 * shares) * variances**2).sum(axis=-2)
        above += (shares * variances).sum(axis=-2) ** 2
        below = (((1 - shares) * variances) ** 2 / (sizes - 1).clip(1)).sum(axis=-2)
        freedom = dimensions * expected**2
        return fdtrc(freedom / above, freedom / below, between.sum(axis=-2) / expected)

    values = np.hstack([points, squares_by_test(points)])
    smallest = design.shuffled(values, lambda s: pvalues(s).min(axis=1), permutations, random)
    return pvalues(design.sums(values), _least_variances(aspects, design)), smallest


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
        return _smallest_tails(np.abs(estimates) / errors, freedom)

    residuals = np.ascontiguousarray(residuals[:, varies] / units[varies])
    powers = np.hstack([residuals, residuals**2])
    del residuals  # of many objects, each copy is large
    tails = design.shuffled(powers, smallest_tail, permutations, random)
    _, errors, freedom = welch(design.sums(powers))
    margins = np.zeros((len(contrasts), len(units)))
    tail = np.quantile(tails, 0.05, method="lower")
    margins[:, varies] = -stdtrit(freedom, tail) * errors * units[varies]
    return contrasts @ effects, margins


def _least_variances(aspects: Sequence[Aspect], design: Design) -> Floats:
    """The variance (groups × tests) that a group must have for having fewer rows than another.

    Small samples of skewed rows often miss the long tail together, and then seem both to differ
    and to agree closely. Shuffling mixes small samples with large ones, and so cannot show that.
    As in a meta-analysis, the variance between objects is not let fall below the sampling variance.
    The part that all groups share is left out, since shuffling allows for it.
    """
    noise = np.column_stack([aspect.sampling_variances() for aspect in aspects])
    noise = np.c_[noise, noise.sum(axis=1)]
    sizes, block_sizes = design.sizes[:, None], design.block_sizes[design.block, None]
    extra = noise - (design.sums(noise) / sizes).min(axis=0)
    after_centring = extra - (extra + design.centred(extra)) / block_sizes
    return design.sums(after_centring) / sizes


def _smallest_tails(t: Floats, freedom: Floats) -> Floats:
    """The smallest tail of Student's distribution in each shuffle (the first axis).

    It is slow to compute, so a value is skipped if even its normal tail cannot be the smallest.
    """
    bound = stdtr(freedom.min(axis=(1, 2), initial=np.inf), -t.max(axis=(1, 2), initial=0))
    near = t >= -ndtri(bound)[:, None, None]
    tails = np.ones_like(t)
    tails[near] = stdtr(freedom[near], -t[near])
    return np.minimum(tails.min(axis=(1, 2), initial=1), bound)


def _effective_dimension(points: Floats) -> float:
    """(Σλ)² / Σλ² over the eigenvalues λ of the covariance."""
    products = points.T @ points if points.shape[1] < len(points) else points @ points.T
    return np.trace(products) ** 2 / np.square(products).sum() if products.any() else 1.0
