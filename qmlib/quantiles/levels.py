"""The levels at which a table shows its quantiles, and the limit on their number."""

import numpy as np
from numpy.typing import ArrayLike

from qmlib.core.types import Floats, read_only

QUARTILES = (0, 0.25, 0.5, 0.75, 1)
SEVEN_LEVELS = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)
STANDARD_LEVELS = read_only(np.array([0, 10, *range(25, 1000, 25), 990, 1000]) / 1000)
MOST_DISTRIBUTIONS = 5_000_000
MOST_QUANTILES = 100_000_000


def as_levels(levels: ArrayLike) -> Floats:
    """Return a read-only copy of at least two levels that rise within [0, 1]."""
    array = np.array(levels, dtype=float)
    rising = array.ndim == 1 and len(array) > 1 and (np.diff(array) > 0).all()
    if not (rising and array[0] >= 0 and array[-1] <= 1):
        raise ValueError(f"Levels must be two or more numbers that rise within [0, 1]: {array}")
    return read_only(array)


def level_name(level: float) -> str:
    return f"{100 * level:.13g}%"


def level_weights(levels: Floats) -> Floats:
    """The share of a distribution that each level stands for, by the trapezoid rule."""
    steps = np.diff(levels) / np.ptp(levels)
    return (np.append(steps, 0) + np.append(0, steps)) / 2


def interpolated(quantiles: Floats, levels: Floats, wanted: Floats) -> Floats:
    """Read quantiles (the last axis), known at `levels`, at other levels within them."""
    above = np.searchsorted(levels, wanted).clip(1)
    share = (wanted - levels[above - 1]) / (levels[above] - levels[above - 1])
    return between(quantiles[..., above - 1], quantiles[..., above], share)


def between(lower: Floats, upper: Floats, share: Floats) -> Floats:
    """Interpolate linearly, landing exactly on both ends and never outside them."""
    return np.where(share >= 1, upper, np.minimum(lower + share * (upper - lower), upper))


def check_table_size(objects: int, variables: int, levels: int) -> None:
    """Refuse a table too large to work with, before it is allocated."""
    count = objects * variables
    if count > MOST_DISTRIBUTIONS or count * levels > MOST_QUANTILES:
        raise ValueError(
            f"{count:,} distributions (objects × variables) at {levels:,} levels are too many. "
            f"The limits are {MOST_DISTRIBUTIONS:,} distributions and {MOST_QUANTILES:,} quantiles."
        )
