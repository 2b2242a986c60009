"""Errors on objects that a model has not seen, and the intervals that follow from them."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit
from sklearn.linear_model import PoissonRegressor

from qmlib.core.types import Floats
from qmlib.quantiles.table import QuantileTable

Mask = NDArray[np.bool_]
_MOST_OBJECTS, _FEWEST_OBJECTS, _MOST_QUANTILES = 10_000, 500, 1_000_000


def working_sample(table: QuantileTable, responses: Floats) -> NDArray[np.intp]:
    """The objects in order of response; of a large table, an evenly spaced choice of them.

    The order comes from the values alone, so the order of the user's rows cannot matter.
    """
    count, variables, levels = table.values.shape
    most = np.clip(_MOST_QUANTILES // (variables * levels), _FEWEST_OBJECTS, _MOST_OBJECTS)
    # Uneven weights tell objects apart even when their values are small whole numbers.
    weights = np.sqrt(2 + np.arange(variables * levels)).reshape(variables, levels)
    order = np.lexsort([np.einsum("ijk,jk->i", table.values, weights), responses.sum(axis=1)])
    size = min(count, most)
    return order[(2 * np.arange(size) + 1) * count // (2 * size)]


def folds(count: int, most: int | None = None) -> list[Mask]:
    """Who is left out in each fold: by default up to 20 objects singly, then a tenth or a fifth."""
    number = min(count, most or (20 if count <= 20 else 10 if count <= 200 else 5))
    return [np.arange(count) % number == fold for fold in range(number)]


def held_out_medians(y: Floats) -> Floats:
    """The baseline: for each object, the median response of the other folds."""
    medians = np.empty_like(y)
    for out in folds(len(y)):
        medians[out] = np.median(y[~out], axis=0)
    return medians


def gain(first: Floats, second: Floats, y: Floats, power: int = 1) -> float:
    """How much better `first` predicts than `second`, in standard errors of the difference."""
    gains = (np.abs(second - y) ** power - np.abs(first - y) ** power).mean(axis=1)
    return float(gains.mean() * np.sqrt(len(gains)) / (gains.std(ddof=1) or 1))


def margins(errors: Floats, held_out: Floats, predictions: Floats, coverage: float) -> Floats:
    """How far new objects' quantiles may lie from their `predictions`.

    `held_out` predictions had `errors`; all three arrays have a column per level. The usual size
    of an error is a factor for the level, times a trend in the rank of the prediction. The margin
    is that size times the `coverage` quantile of error ÷ size, widened by Student's t ÷ z because
    a few objects are a poor guide to the next.
    """
    count, sizes = len(errors), np.abs(errors)
    winsorised = np.minimum(sizes, np.quantile(sizes, 0.9, axis=0))  # deaf to a few wild objects
    if not winsorised.any():
        return np.full(predictions.shape, np.quantile(sizes, coverage, method="higher"))
    by_level = winsorised.mean(axis=0) + winsorised.mean() / count
    ladder = np.sort(held_out, axis=None)

    def ranks(values: Floats) -> Floats:
        return np.searchsorted(ladder, values).reshape(-1, 1) / ladder.size

    trend = PoissonRegressor(alpha=1 / count).fit(ranks(held_out), (winsorised / by_level).ravel())
    old, new = (
        by_level * trend.predict(ranks(v)).reshape(v.shape) for v in (held_out, predictions)
    )
    upper = (1 + coverage) / 2
    doubt = stdtrit(count - 1, upper) / ndtri(upper)
    return new * np.quantile(sizes / old, coverage, method="higher") * doubt
