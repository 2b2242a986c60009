"""Point predictions of a response's quantiles from the variables that prove their worth.

    ŷ(t) = a + g(typical response at t) + Σⱼ fⱼ(xⱼ(t)) + hⱼ(median of xⱼ)

All curves rise. A falling variable enters as its negative, whose quantile at level t is
−x(1 − t). Every term therefore rises with t, and predicted quantiles cannot cross.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from qmlib.core.types import Floats
from qmlib.prediction.curves import Ramps, broken_line, fit_curves, ramps, spread
from qmlib.quantiles.pairing import column, oriented_quantiles
from qmlib.quantiles.table import QuantileTable

MOST_LEVELS = 7  # used in fitting; neighbouring quantiles tell nearly the same story
MOST_VARIABLES = 20
_SEARCH_BEND = 0.5
_BENDS = (0.05, 0.4, 2.0)
_PATIENCE = 2  # two variables can be useful together though neither is alone
_MEDIAN_PRICE = 4.0


@dataclass(frozen=True, eq=False)
class AdditiveModel:
    """`directions` gives each selected variable's sign, in order of selection."""

    levels: Floats
    base: Floats  # a + g(typical response), at each level
    floor: float
    directions: dict[str, int]
    curves: dict[str, tuple[Floats, Floats]]  # the corners of f and of h

    def predict(self, table: QuantileTable) -> Floats:
        """The response's quantiles, with shape (objects, levels)."""
        total = np.tile(np.interp(table.levels, self.levels, self.base), (len(table), 1))
        for name, (own, median) in self.curves.items():
            values, sign = column(table, name), self.directions[name]
            total += np.interp(oriented_quantiles(values, table.levels, sign, table.levels), *own)
            total += np.interp(
                oriented_quantiles(values, table.levels, sign, np.array([0.5])), *median
            )
        # Interpolation can slip in the last digit.
        return np.maximum.accumulate(total.clip(self.floor), axis=1)

    def guesswork(self, table: QuantileTable) -> Floats:
        """How much of each prediction would rest on values outside the training range."""
        total = np.zeros((len(table), len(table.levels)))
        for name, curves in self.curves.items():
            values = oriented_quantiles(
                column(table, name), table.levels, self.directions[name], table.levels
            )
            least, greatest = curves[0][0, [1, -2]]
            rise = sum(np.ptp(heights[1:-1]) for _, heights in curves if len(heights) > 1)
            total += np.abs(values - values.clip(least, greatest)) * rise / (greatest - least)
        return total


def fit_baseline(table: QuantileTable, response: str) -> AdditiveModel:
    """The model without variables: it always answers with the typical (median) response."""
    observed = column(table, response)
    floor = 0.0 if observed.min() >= 0 else -np.inf
    return AdditiveModel(table.levels, np.median(observed, axis=0), floor, {}, {})


def baseline_points(seen: QuantileTable, response: str, unseen: QuantileTable) -> Floats:
    return fit_baseline(seen, response).predict(unseen)


def additive_points(seen: QuantileTable, response: str, unseen: QuantileTable) -> Floats:
    return fit_additive(seen, response).predict(unseen)


def fit_additive(table: QuantileTable, response: str) -> AdditiveModel:
    """Select variables, then average stiff and supple fits, with and without h, by their merit."""
    levels, observed = table.levels, column(table, response)
    plain = fit_baseline(table, response)
    used = np.unique(np.linspace(0, len(levels) - 1, MOST_LEVELS).round().astype(int))
    middle = np.median(observed[:, used])
    unit = spread(observed[:, used] - middle)
    target = (observed[:, used] - middle) / unit
    directions, inputs, residuals = _select(table, response, levels[used], target)
    if not directions:
        return plain

    halves = np.full(len(used), 0.5)
    medians = [
        ramps(oriented_quantiles(column(table, v), levels, d, halves))
        for v, d in directions.items()
    ]
    terms = inputs + medians
    fits = [
        fit_curves(some, target, residuals, bend, 3) for some in (inputs, terms) for bend in _BENDS
    ]
    shares = softmax([-(fit.deviance + _MEDIAN_PRICE * len(fit.slopes)) / 2 for fit in fits])
    slopes = [np.zeros_like(term.widths) for term in terms]
    for share, fit in zip(shares, fits, strict=True):
        for total, part in zip(slopes, fit.slopes, strict=False):
            total += share * unit * part
    base, *lines = map(broken_line, terms, slopes)
    intercept = shares @ [fit.intercept for fit in fits]
    curves = {name: (lines[j], lines[j + len(directions)]) for j, name in enumerate(directions)}
    at_levels = middle + unit * intercept + np.interp((plain.base - middle) / unit, *base)
    return AdditiveModel(levels, at_levels, plain.floor, directions, curves)


def _select(
    table: QuantileTable, response: str, wanted: Floats, target: Floats
) -> tuple[dict[str, int], list[Ramps], Floats]:
    """Add the most promising variable while the gain beats the luck of the best of so many.

    The search starts from the typical response at each level. Any variable's quantiles rise with
    the level, so without that start even pure noise would seem to explain the response.
    """
    names = [name for name in table.variables if name != response]
    offers = [(name, sign) for sign in (1, -1) for name in names]
    scores = np.array(
        [
            _tamed(oriented_quantiles(column(table, name), table.levels, sign, wanted))
            for name, sign in offers
        ]
    )
    unexplained = np.einsum("ij,ij->i", scores, scores)
    typical = np.broadcast_to(np.median(target, axis=0), target.shape)
    inputs, newest, axes = [ramps(typical)], _tamed(typical), np.empty((0, target.size))
    fits = [fit_curves(inputs, target, (target - typical).ravel(), _SEARCH_BEND, 2)]
    chosen: dict[str, int] = {}
    best, price = 0, 1.5 * np.log(len(names)) + np.log1p(len(target) / 8)  # as in the extended BIC
    while len(chosen) < min(len(names), MOST_VARIABLES, best + _PATIENCE):
        # Promise is the partial correlation with the residuals, given the inputs so far.
        axis = newest - axes @ newest @ axes
        axes = np.vstack([axes, axis / (np.linalg.norm(axis) + 1e-9)])
        unexplained -= (scores @ axes[-1]) ** 2
        left = _tamed(fits[-1].residuals)
        promise = scores @ (left - axes @ left @ axes) / np.sqrt(unexplained.clip(1e-6))
        promise[[name in chosen for name, _ in offers]] = -np.inf
        pick = int(promise.argmax())
        (name, sign), newest = offers[pick], scores[pick]
        chosen[name] = sign
        inputs.append(ramps(oriented_quantiles(column(table, name), table.levels, sign, wanted)))
        fits.append(fit_curves(inputs, target, fits[-1].residuals, _SEARCH_BEND, 2))
        prices = price * np.arange(len(fits))
        best = int(np.argmin([fit.deviance for fit in fits] + prices))
    useful = [0, *(j for j in range(1, best + 1) if fits[best].slopes[j].any())]
    kept = dict(list(chosen.items())[j - 1] for j in useful[1:])
    return kept, [inputs[j] for j in useful], fits[best].residuals


def _tamed(values: Floats) -> Floats:
    """Flatten and centre, with wild values drawn in."""
    deviations = values.ravel() - np.median(values)
    clipped = (deviations / spread(deviations)).clip(-2.5, 2.5)
    return clipped - clipped.mean()
