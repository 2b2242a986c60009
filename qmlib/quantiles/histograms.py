"""Quantiles of histograms that are uniform within each bin (the paper's section 2.2).

One rule covers the odd bins. The quantile at level c is the smallest x with F(x) ≥ c, and at
level 0 it is where the probability starts. So a bin of zero width is a point mass, and a bin of
zero probability is the same as no bin at all.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from qmlib.core.types import Floats, Integers

# Cumulative probability is counted in whole ticks, so that 0.1 + 0.2 meets the level 0.3.
TICKS = 10**12
MOST_EXACT_LEVELS = 501
EVEN_LEVELS = np.arange(201) / 200
MOST_DISTRIBUTIONS = 5_000_000
MOST_QUANTILES = 100_000_000


def histogram_quantiles(
    owner: Integers, lower: Floats, upper: Floats, weight: Floats, levels: Floats | None
) -> tuple[Floats, Floats]:
    """Return the quantiles (histograms × levels) and the levels.

    Each bin belongs to the histogram numbered `owner`; bins are sorted by owner and position.
    Without `levels`, they are those at which any quantile function bends or jumps, which loses
    nothing, or every half per cent if that would take more than `MOST_EXACT_LEVELS`.
    """
    filled = weight > 0
    owner, lower, upper, weight = owner[filled], lower[filled], upper[filled], weight[filled]
    running = pd.Series(weight).groupby(owner).cumsum()
    end = _ticks((running / running.groupby(owner).transform("last")).to_numpy())
    continues = np.diff(owner, prepend=-1) == 0
    start = np.where(continues, np.roll(end, 1), 0)
    if levels is None:
        after_gap = continues & (lower > np.roll(upper, 1))
        bends = np.unique(np.concatenate([start, end, np.minimum(start[after_gap] + 1, TICKS)]))
        levels = bends / TICKS if len(bends) <= MOST_EXACT_LEVELS else EVEN_LEVELS
    check_size(int(owner[-1]) + 1, 1, len(levels))
    wanted = _ticks(levels)
    offsets = np.arange(owner[-1] + 1)[:, None] * (TICKS + 1)
    found = np.searchsorted(owner * (TICKS + 1) + end, offsets + wanted)
    share = (wanted - start[found]) / np.maximum(end - start, 1)[found]
    return between(lower[found], upper[found], share), levels


def interpolated(quantiles: Floats, levels: Floats, wanted: Floats) -> Floats:
    """Read quantiles (the last axis), known at `levels`, at other levels within them."""
    above = np.searchsorted(levels, wanted).clip(1)
    share = (wanted - levels[above - 1]) / (levels[above] - levels[above - 1])
    return between(quantiles[..., above - 1], quantiles[..., above], share)


def between(lower: Floats, upper: Floats, share: Floats) -> Floats:
    """Interpolate linearly, landing exactly on both ends and never outside them."""
    return np.where(share >= 1, upper, np.minimum(lower + share * (upper - lower), upper))


def check_bins(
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


def check_totals(owner: Integers, probability: Floats, place: Callable[[int], str]) -> None:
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


def check_size(objects: int, variables: int, levels: int) -> None:
    """Refuse a table too large to work with, before it is allocated."""
    count = objects * variables
    if count > MOST_DISTRIBUTIONS or count * levels > MOST_QUANTILES:
        raise ValueError(
            f"{count:,} distributions (objects × variables) at {levels:,} levels are too many. "
            f"The limits are {MOST_DISTRIBUTIONS:,} distributions and {MOST_QUANTILES:,} quantiles."
        )


def cell_name(name: object, variable: object) -> str:
    return f"Object {str(name)!r}, variable {str(variable)!r}"


def _ticks(probability: Floats) -> Integers:
    return np.rint(probability * TICKS).astype(np.int64)
