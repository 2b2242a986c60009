"""The learners together, weighted by their errors on objects that they have not seen."""

import numpy as np
from sklearn.feature_selection import r_regression

from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.prediction.held_out import Mask, folds, gain, held_out_medians
from qmlib.prediction.learners import LEARNERS, moments, response_weights
from qmlib.quantiles.levels import level_weights

MOST_VARIABLES = 30
_BLOCK = 2000  # objects predicted at a time, to save memory


class AllLearners:
    """Every learner, fitted to the standardised variables that go most with the response."""

    def __init__(self, x: Floats, y: Floats, levels: Floats) -> None:
        weights = level_weights(levels)
        self.x_centre, self.x_unit = _centre_and_unit(x, weights)
        self.y_centre, self.y_unit = _centre_and_unit(y, response_weights(y, levels))
        x, y = (x - self.x_centre) / self.x_unit, (y - self.y_centre) / self.y_unit
        inputs, means = moments(x, weights), y.mean(axis=1)
        links = r_regression(inputs - inputs.mean(axis=0), means - means.mean(), center=False)
        best_first = np.argsort(-np.abs(links).reshape(2, -1).max(axis=0), kind="stable")
        self.used = np.sort(best_first[:MOST_VARIABLES])
        least, greatest = (end(x, axis=(0, 2))[:, None] for end in (np.min, np.max))
        self.reach = 2 * least - greatest, 2 * greatest - least
        self.learners = [learner(x[:, self.used], y, levels) for learner in LEARNERS]

    def predict(self, x: Floats) -> Floats:
        """The shape is (objects, levels, learners)."""
        x = ((x - self.x_centre) / self.x_unit).clip(*self.reach)[:, self.used]
        return self.y_centre + self.y_unit * np.dstack([each.predict(x) for each in self.learners])


class Blend:
    """The learners' weighted mean or, if that predicts no better, the median response.

    A far object may be the best evidence there is. So gross outliers are set aside only if that
    cuts the others' error by a third, or that of all by two standard errors. `kept` marks the
    objects learnt from, and `held_out` predicts each object from a fit without it.
    """

    def __init__(self, x: Floats, y: Floats, levels: Floats) -> None:
        self.weights, self.kept = level_weights(levels), np.ones(len(x), bool)
        self.shares, self.held_out = _cross_validated(x, y, levels, self.kept)
        errors = np.abs(self.held_out - y).mean(axis=1)
        usual = (errors <= 5 * np.median(errors)) & ~_far_out(x @ self.weights)
        if max(len(x) / 2, 4) < usual.sum() < len(x):
            shares, held_out = _cross_validated(x, y, levels, usual)
            others = np.abs(held_out - y)[usual].mean()
            if others < errors[usual].mean() * 2 / 3 or gain(held_out, self.held_out, y) > 2:
                self.shares, self.held_out, self.kept = shares, held_out, usual
        self.median, self.learners = np.median(y, axis=0), None
        gains = [gain(self.held_out, held_out_medians(y), y, power) for power in (1, 2)]
        self.clearly_helps = max(gains) > 1
        if max(gains) > 0:
            self.learners = AllLearners(x[self.kept], y[self.kept], levels)
        else:
            self.held_out, self.kept = held_out_medians(y), np.ones(len(x), bool)
        self.limits = _limits(y)

    def predict(self, x: Floats) -> Floats:
        if self.learners is None:
            return np.tile(self.median, (len(x), 1))
        starts = progress(range(0, len(x), _BLOCK), "Predicting")
        parts = [self.learners.predict(x[i : i + _BLOCK]) @ self.shares for i in starts]
        return np.sort(np.vstack(parts)).clip(*self.limits)

    def effects(self, x: Floats) -> Floats:
        """For each variable, the standard deviation that shuffling it gives the predictions."""
        x, effects = x[:: 1 + len(x) // 200], np.zeros(x.shape[1])
        order, usual = np.random.default_rng(0).permutation(len(x)), self.predict(x)
        for j in progress(self.learners.used if self.learners else (), "Shuffling"):
            shuffled = x.copy()
            shuffled[order, j] = x[np.roll(order, 1), j]
            effects[j] = np.sqrt(np.square(self.predict(shuffled) - usual).mean() / 2)
        return effects


def _cross_validated(x: Floats, y: Floats, levels: Floats, kept: Mask) -> tuple[Floats, Floats]:
    """Each learner's share, which is inverse to its squared mean square error, and the blend."""
    answers = np.empty((*y.shape, len(LEARNERS)))
    for out in progress(folds(len(x), 5), "Leaving objects out"):
        answers[out] = AllLearners(x[kept & ~out], y[kept & ~out], levels).predict(x[out])
    squares = response_weights(y, levels) @ np.square(answers - y[..., None]) * kept[:, None]
    # An object's own errors have no say in the shares with which it is predicted.
    totals = np.vstack([squares.sum(axis=0), squares.sum(axis=0) - squares]).clip(1e-300)
    shares = (totals.min(axis=1, keepdims=True) / totals) ** 2
    shares /= shares.sum(axis=1, keepdims=True)
    return shares[0], np.sort(np.einsum("ilk,ik->il", answers, shares[1:])).clip(*_limits(y))


def _centre_and_unit(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    centre = (values @ weights).mean(axis=0)[..., None]
    unit = np.sqrt((np.square(values - centre) @ weights).mean(axis=0))[..., None]
    return centre, np.where(unit > 1e-13 * np.abs(centre), unit, np.abs(centre) + 1)


def _far_out(means: Floats) -> Mask:
    """Whether an object lies over three interdecile ranges beyond a variable's outer deciles."""
    low, high = np.quantile(means, [0.1, 0.9], axis=0)
    return ((np.maximum(low - means, means - high) > 3 * (high - low)) & (high > low)).any(axis=1)


def _limits(y: Floats) -> tuple[float, float]:
    """A floor or ceiling shows as an extreme value that many objects share, such as no rain."""
    many = max(3, len(y) / 10)
    return (
        y.min() if (y[:, 0] == y.min()).sum() >= many else -np.inf,
        y.max() if (y[:, -1] == y.max()).sum() >= many else np.inf,
    )
