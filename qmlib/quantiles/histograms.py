"""Distributions from histograms that are uniform within each bin (the paper's section 2.2).

A bin of zero width is a point mass, and a bin of zero probability is the same as no bin at all.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from qmlib.core.names import cell_name
from qmlib.core.types import Floats, Integers
from qmlib.quantiles.distributions import LEVEL_DECIMALS, Distributions
from qmlib.quantiles.levels import STANDARD_LEVELS


def read_histograms(bins: pd.DataFrame) -> tuple[list[Distributions], Floats, pd.Index, pd.Index]:
    """The distributions, row counts, objects and variables of `QuantileTable.from_histograms`."""
    weights = "probability" if "probability" in bins else "count"
    if bins.empty or not {"object", "variable", "lower", "upper", weights} <= set(bins):
        raise ValueError(
            "Histograms need rows with the columns object, variable, lower, upper, "
            "and probability or count."
        )
    unnamed = bins[["object", "variable"]].isna().any(axis=1)
    if unnamed.any():
        raise ValueError(f"Row {unnamed.idxmax()} names no object or no variable.")
    object_of, objects = pd.factorize(bins["object"])
    variable_of, variables = pd.factorize(bins["variable"])

    def place(number: int) -> str:
        return cell_name(objects[number % len(objects)], variables[number // len(objects)])

    owner = variable_of * len(objects) + object_of
    present = np.append(np.unique(owner), -1)
    if len(present) <= len(objects) * len(variables):
        absent = int((present != np.arange(len(present))).argmax())
        raise ValueError(f"{place(absent)}: there are no bins.")
    lower, upper, weight = bins[["lower", "upper", weights]].to_numpy(float).T
    order = np.lexsort([upper, lower, owner])
    owner, lower, upper, weight = owner[order], lower[order], upper[order], weight[order]
    _check_bins(owner, lower, upper, weight, place)
    if weights == "probability":
        _check_totals(owner, weight, place)
    counted = (weights == "count") & (np.bincount(owner, weight != weight.round()) == 0)
    counts = np.where(counted, np.bincount(owner, weight), np.nan).reshape(len(variables), -1).T
    cells = histogram_distributions(owner, lower, upper, weight)
    firsts = range(0, len(cells), len(objects))
    return [cells.take(slice(i, i + len(objects))) for i in firsts], counts, objects, variables


def histogram_distributions(
    owner: Integers, lower: Floats, upper: Floats, weight: Floats
) -> Distributions:
    """Scale each histogram to probability 1. Bins are sorted by `owner`, then by position."""
    running = pd.Series(weight).groupby(owner).cumsum()
    cumulative = (running / running.groupby(owner).transform("last")).round(LEVEL_DECIMALS)
    return Distributions.from_bins(owner, cumulative.to_numpy(), lower, upper)


def histogram_levels(columns: Sequence[Distributions]) -> Floats:
    """The levels at which the histograms bend, if they share them; else the standard levels."""
    bends = np.append(0, np.unique(np.concatenate([column.cumulative for column in columns])))
    most_bins = max(column.sizes.max() for column in columns)
    return bends if len(bends) <= max(most_bins + 1, len(STANDARD_LEVELS)) else STANDARD_LEVELS


def _check_bins(
    owner: Integers, lower: Floats, upper: Floats, weight: Floats, place: Callable[[int], str]
) -> None:
    """Raise for the first impossible bin; `place` names the histogram of a given number."""
    continues = np.diff(owner, prepend=-1) == 0
    previous_lower, previous_upper = np.roll(lower, 1), np.roll(upper, 1)
    noise = 1e-9 * (upper - previous_lower)
    faults = {
        "has a missing or infinite value": ~np.isfinite([lower, upper, weight]).all(axis=0),
        "is reversed": lower > upper,
        "has a negative weight": weight < 0,
        "overlaps or repeats the bin before it": continues & (lower < previous_upper - noise),
        "and all the other bins are empty": np.bincount(owner, weight)[owner] == 0,
    }
    for fault, where in faults.items():
        if where.any():
            i = where.argmax()
            raise ValueError(f"{place(owner[i])}: the bin [{lower[i]:g}, {upper[i]:g}] {fault}.")


def _check_totals(owner: Integers, probability: Floats, place: Callable[[int], str]) -> None:
    """Raise unless each histogram's probabilities sum to 1, up to their own rounding."""
    half_unit = np.zeros(owner[-1] + 1)
    for decimals in range(6, 1, -1):
        finer = np.abs(probability - probability.round(decimals)) > 1e-12
        half_unit[np.bincount(owner, finer) == 0] = 0.5 * 10.0**-decimals
    totals = np.bincount(owner, probability)
    wrong = np.abs(totals - 1) > np.minimum(np.bincount(owner) * half_unit, 0.05) + 1e-6
    if wrong.any():
        i = int(wrong.argmax())
        raise ValueError(f"{place(i)}: the probabilities sum to {totals[i]:.6g}, not to 1.")
