"""Errors on objects that a model has not seen, and the intervals that follow from them."""

from collections.abc import Callable

import numpy as np
from scipy import stats

from qmlib.progress import progress
from qmlib.quantiles.additive import MOST_LEVELS, column
from qmlib.quantiles.curves import spread
from qmlib.quantiles.histograms import Floats
from qmlib.quantiles.table import QuantileTable

_MOST_ROWS = 20_000  # more quantile vectors would cut the error by under 1%
_MOST_CELLS = 10_000_000
_POOLING = 5  # each level's error size borrows this many objects' worth from the other levels


def working_sample(table: QuantileTable, response: str) -> QuantileTable:
    """The objects in order of response; of a large table, an evenly spaced choice of them.

    The order comes from the values alone, so the order of the user's rows cannot matter.
    """
    count, variables, levels = table.values.shape
    most = min(
        _MOST_ROWS // min(levels, MOST_LEVELS), max(_MOST_CELLS // (variables * levels), 500)
    )
    order = np.lexsort([table.values.sum(axis=(1, 2)), column(table, response).sum(axis=1)])
    size = min(count, most)
    return table[order[(2 * np.arange(size) + 1) * count // (2 * size)]]


def held_out_predictions(
    table: QuantileTable, learn_and_predict: Callable[[QuantileTable, QuantileTable], Floats]
) -> Floats:
    """Predict each object (objects × levels) from a model that was fitted without it.

    An object's quantiles are left out together: they are too alike to vouch for one another. Up
    to 20 objects go one at a time; more go in 10 folds, and over 200 in 5.
    """
    count = len(table)
    folds = count if count <= 20 else 10 if count <= 200 else 5
    predictions = np.empty((count, len(table.levels)))
    for fold in progress(range(folds), "Leaving objects out"):
        out = np.arange(count) % folds == fold
        predictions[out] = learn_and_predict(table[~out], table[out])
    return predictions


def margins(errors: Floats, coverage: float) -> Floats:
    """How far a new object's quantile may lie from its prediction, at each level.

    `errors` (objects × levels) are held-out errors. Each level has its own size of error, and all
    share one multiplier: the `coverage` quantile of error ÷ size, widened by Student's t ÷ z
    because a few objects are a poor guide to the next.
    """
    count = len(errors)
    sizes = (count * np.array([*map(spread, errors.T)]) + _POOLING * spread(errors)) / (
        count + _POOLING
    )
    upper = (1 + coverage) / 2
    doubt = stats.t.ppf(upper, count - 1) / stats.norm.ppf(upper)
    return sizes * doubt * np.quantile(np.abs(errors) / sizes, coverage, method="higher")
