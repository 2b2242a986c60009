"""A target as a sum of rising broken lines, fitted so that outliers count for little.

The loss is the pseudo-Huber: square for small errors and absolute for large ones. Each round of
reweighting is a least-squares problem with slopes ≥ 0. A prior on the bends pulls each curve
towards a straight line, harder the noisier the data. Fits are compared by a Student's t deviance.
The constants were chosen on synthetic data and on held-out training objects (notebook 14).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag, solve_triangular
from scipy.optimize import nnls

from qmlib.core.types import Floats

_KNOT_SHARES = (0, 0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98, 1)
_SLOPE = 2.0  # a usual slope, when input and target both have a spread of 1
_TAIL = 4  # the t's degrees of freedom; an error is large from about √_TAIL spreads
_WORTH = 2  # an object's quantiles move together: they count as two observations, place and spread
_LEAST_NOISE = 1e-4


@dataclass(frozen=True, eq=False)
class Ramps:
    """An input cut at its knots; `climbed` (rows × segments) is each row's way along each."""

    knots: Floats
    widths: Floats
    climbed: Floats


@dataclass(frozen=True, eq=False)
class Fit:
    """Each curve's slopes, and a deviance that charges for the freedom they used."""

    intercept: float
    slopes: list[Floats]
    residuals: Floats
    deviance: float


def spread(deviations: Floats) -> float:
    """About the standard deviation of normal deviations, but deaf to wild ones; never 0."""
    sizes = np.abs(deviations).ravel()
    usual = len(sizes) * 2 // 3
    capped = np.minimum(sizes, 2 * np.partition(sizes, usual)[usual])
    return 1.25 * float(capped.mean() or sizes.mean() or _LEAST_NOISE)


def ramps(inputs: Floats) -> Ramps:
    values = inputs.ravel()
    quantiles = np.quantile(values, _KNOT_SHARES, method="nearest")
    deviations = values - quantiles[len(quantiles) // 2]
    unit = spread(deviations)
    # A knot at each end of the usual values gives the wild ones a segment of their own.
    usual = values[np.abs(deviations) <= 6 * unit]
    knots = np.unique([*quantiles, usual.min(), usual.max()])
    climbed = values[:, None].clip(knots[:-1], knots[1:]) - knots[:-1]
    return Ramps(knots, np.diff(knots) / unit, climbed / unit)


def fit_curves(
    inputs: Sequence[Ramps], target: Floats, residuals: Floats, bend: float, rounds: int
) -> Fit:
    """Fit `target` (objects × levels, with a spread of 1), starting from earlier `residuals`.

    `bend` is the usual change of slope at a knot: the smaller, the straighter the curves.
    """
    observations, goal = _WORTH * len(target), target.ravel()
    design = np.hstack([each.climbed for each in inputs])
    sizes = [len(each.widths) for each in inputs]
    prior = block_diag(*[_prior(size, bend) for size in sizes])
    optimism = 1.0
    for _ in range(rounds):
        noise = max(spread(residuals), _LEAST_NOISE)
        weights = (
            np.sqrt((_TAIL + 1) / (_TAIL + (residuals / noise) ** 2)) * observations / len(goal)
        )
        centre, middle = weights @ design / weights.sum(), weights @ goal / weights.sum()
        root = np.sqrt(weights)
        weighted = design - centre
        weighted *= root[:, None]
        slopes, freedom = _rising_slopes(
            weighted.T @ weighted, optimism * noise**2 * prior, (root * (goal - middle)) @ weighted
        )
        intercept = middle - centre @ slopes
        residuals = goal - intercept - design @ slopes
        optimism = 1 / max(1 - (freedom + 1) / observations, 0.1)  # as in cross-validation
    noise = max(spread(residuals), _LEAST_NOISE)
    misfit = (_TAIL + 1) * np.log1p((residuals / noise) ** 2 / _TAIL).mean()
    deviance = len(target) * (np.log(optimism * noise**2) + misfit)
    return Fit(intercept, np.split(slopes, np.cumsum(sizes)[:-1]), residuals, deviance)


def broken_line(cut: Ramps, slopes: Floats) -> Floats:
    """The corners (2 × knots) of a curve, which carries on past each end for one more range."""
    if not len(slopes):
        return np.array([cut.knots, [0.0]])
    reach = np.ptp(cut.knots)
    rises = np.concatenate([slopes[:1], slopes, slopes[-1:]]) * np.pad(
        cut.widths, 1, constant_values=cut.widths.sum()
    )
    places = [cut.knots[0] - reach, *cut.knots, cut.knots[-1] + reach]
    return np.array([places, np.append(0, np.cumsum(rises)) - rises[0]])


def _prior(segments: int, bend: float) -> Floats:
    bends = np.diff(np.eye(segments), axis=0) / bend
    return bends.T @ bends + np.eye(segments) / (max(segments, 1) * _SLOPE**2)


def _rising_slopes(gram: Floats, prior: Floats, moments: Floats) -> tuple[Floats, float]:
    """Minimise s'(gram + prior)s − 2 moments's over s ≥ 0; also give the degrees of freedom."""
    if not len(gram):
        return moments, 0.0
    size = np.sqrt(gram.diagonal() + prior.diagonal())
    gram, prior = gram / np.outer(size, size), prior / np.outer(size, size)
    system = gram + prior + 1e-10 * np.eye(len(size))
    factor = np.linalg.cholesky(system)
    goal = solve_triangular(factor, moments / size, lower=True)
    slopes, _ = nnls(factor.T, goal, maxiter=30 * len(size))
    free = np.ix_(slopes > 0, slopes > 0)
    return slopes / size, float(np.linalg.solve(system[free], gram[free]).trace())
