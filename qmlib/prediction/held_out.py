"""Errors on objects that a model has not seen, and the intervals that follow from them."""

from collections.abc import Callable
from math import isqrt

import numpy as np
from scipy.special import ndtri, stdtrit

from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.prediction.additive import MOST_LEVELS
from qmlib.prediction.curves import spread
from qmlib.quantiles.pairing import column
from qmlib.quantiles.table import QuantileTable

# Learns a response from the first table, and predicts it for the second.
Method = Callable[[QuantileTable, str, QuantileTable], Floats]

_MOST_ROWS = 14_000  # quantile vectors; plenty for a few dozen slopes
_MOST_CELLS = 10_000_000
_POOLING = 5  # observations


def working_sample(table: QuantileTable, response: str) -> QuantileTable:
    """The objects in order of response; of a large table, an evenly spaced choice of them.

    The order comes from the values alone, so the order of the user's rows cannot matter.
    """
    count, variables, levels = table.values.shape
    most = min(
        _MOST_ROWS // min(levels, MOST_LEVELS), max(_MOST_CELLS // (variables * levels), 500)
    )
    # Uneven weights tell objects apart even when their values are small whole numbers.
    weights = np.sqrt(2 + np.arange(variables * levels)).reshape(variables, levels)
    order = np.lexsort(
        [np.einsum("ijk,jk->i", table.values, weights), column(table, response).sum(axis=1)]
    )
    size = min(count, most)
    return table[order[(2 * np.arange(size) + 1) * count // (2 * size)]]


def held_out_predictions(table: QuantileTable, response: str, method: Method) -> Floats:
    """Predict each object (objects × levels) from a model that was fitted without it.

    An object's quantiles are left out together: they are too alike to vouch for one another. Up
    to 20 objects go one at a time; more go in 10 folds, and over 200 in 5.
    """
    count = len(table)
    folds = count if count <= 20 else 10 if count <= 200 else 5
    predictions = np.empty((count, len(table.levels)))
    for fold in progress(range(folds), "Leaving objects out"):
        out = np.arange(count) % folds == fold
        predictions[out] = method(table[~out], response, table[out])
    return predictions


def margins(errors: Floats, held_out: Floats, predictions: Floats, coverage: float) -> Floats:
    """How far new objects' quantiles may lie from their `predictions`.

    `held_out` predictions had `errors`; all three arrays have a column per level. The usual size
    of an error is a factor for how large the prediction is, times a factor for the level. The
    margin is that size times the `coverage` quantile of error ÷ size, widened by Student's t ÷ z
    because a few objects are a poor guide to the next.
    """
    count = len(errors)
    groups = np.array_split(held_out.argsort(axis=None, kind="stable"), min(isqrt(2 * count), 8))
    places = [np.median(held_out.flat[group]) for group in groups]
    by_place = _sizes([errors.flat[group] for group in groups], 2 * count / len(groups))
    relative = errors / np.interp(held_out, places, by_place)
    by_level = _sizes(list(relative.T), count)
    multiplier = np.quantile(np.abs(relative) / by_level, coverage, method="higher")
    upper = (1 + coverage) / 2
    doubt = stdtrit(count - 1, upper) / ndtri(upper)
    return np.interp(predictions, places, by_place) * by_level * multiplier * doubt


def _sizes(groups: list[Floats], observations: float) -> Floats:
    """Each group's spread, drawn towards the common one when it rests on few observations."""
    own, common = np.array([*map(spread, groups)]), spread(np.concatenate(groups))
    return (observations * own + _POOLING * common) / (observations + _POOLING)
