"""The whole distributions of one variable, each with bins of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats, Integers, read_only

# Levels this close are the same level, so that 0.1 + 0.2 meets 0.3.
LEVEL_DECIMALS = 12
_SAME_LEVEL = 10.0**-LEVEL_DECIMALS


@dataclass(frozen=True, eq=False)
class Distributions:
    """A distribution for each object, uniform within each of its bins.

    The bins of all objects lie end to end, so memory follows what each one holds. A bin of zero
    width is a point mass, and gaps between bins are allowed.

    Attributes
    ----------
    offsets : array of shape (objects + 1,)
        Object i owns the bins from `offsets[i]` up to `offsets[i + 1]`.
    cumulative, lower, upper : arrays of shape (bins,)
        The probability up to the end of each bin, which is 1 for an object's last, and its edges.
    coverage : array of shape (objects, 2)
        The outer levels that are known. The bins describe the distribution between them.
    row_share : array of shape (objects,)
        For a sample, the probability of one row; otherwise 0.
    """

    offsets: Integers
    cumulative: Floats
    lower: Floats
    upper: Floats
    coverage: Floats
    row_share: Floats

    def __post_init__(self) -> None:
        for name, array in vars(self).items():
            vars(self)[name] = read_only(array, np.int64 if name == "offsets" else float)

    @classmethod
    def from_bins(
        cls,
        owner: NDArray[Any],
        cumulative: Floats,
        lower: Floats,
        upper: Floats,
        coverage: ArrayLike = (0, 1),
        row_share: ArrayLike = 0,
    ) -> Self:
        """Build from bins in order, each with its object's number. Empty bins are dropped."""
        count = int(owner[-1]) + 1
        before = np.where(np.diff(owner, prepend=-1) == 0, np.roll(cumulative, 1), 0)
        filled = cumulative > before
        return cls(
            np.searchsorted(owner[filled], np.arange(count + 1)),
            cumulative[filled],
            lower[filled],
            upper[filled],
            np.broadcast_to(np.asarray(coverage, float), (count, 2)),
            np.broadcast_to(np.asarray(row_share, float), count),
        )

    @classmethod
    def from_equal_sizes(
        cls, cumulative: Floats, lower: Floats, upper: Floats, coverage: ArrayLike = (0, 1)
    ) -> Self:
        """Build from edges of shape (objects, bins). One row of `cumulative` may serve for all."""
        owner = np.arange(len(lower)).repeat(lower.shape[1])
        ends = np.broadcast_to(cumulative, lower.shape).ravel()
        return cls.from_bins(owner, ends, lower.ravel(), upper.ravel(), coverage)

    @classmethod
    def from_quantiles(cls, values: Floats, levels: Floats, known: ArrayLike = (0, 1)) -> Self:
        """Build distributions that are uniform between their quantiles (objects × levels).

        Levels outside the pair `known`, which may differ by object, count as its ends.
        """
        kept = levels.clip(*np.atleast_2d(known).T[..., None])
        kept = np.where(kept[:, -1:] > kept[:, :1], kept, levels)
        cumulative = (kept[:, 1:] - kept[:, :1]) / (kept[:, -1:] - kept[:, :1])
        return cls.from_equal_sizes(cumulative, values[:, :-1], values[:, 1:], kept[:, [0, -1]])

    @classmethod
    def concatenate(cls, parts: Sequence["Distributions"]) -> Self:
        sizes = np.concatenate([[0], *(part.sizes for part in parts)])
        rest = (np.concatenate([vars(part)[f.name] for part in parts]) for f in fields(cls)[1:])
        return cls(sizes.cumsum(), *rest)

    @property
    def sizes(self) -> Integers:
        """The number of bins of each object."""
        return np.diff(self.offsets)

    @property
    def owner(self) -> Integers:
        """The number of the object that each bin belongs to."""
        return np.arange(len(self)).repeat(self.sizes)

    @property
    def probability(self) -> Floats:
        """The probability of each bin."""
        steps = np.diff(self.cumulative, prepend=0)
        steps[self.offsets[:-1]] = self.cumulative[self.offsets[:-1]]
        return steps

    @property
    def bin_levels(self) -> Floats:
        """The levels at which each bin starts and ends (bins × 2), within the coverage."""
        known = self.coverage[self.owner]
        shares = np.c_[self.cumulative - self.probability, self.cumulative]
        return known[:, :1] + shares * np.diff(known)

    @property
    def bins(self) -> tuple[Integers, Floats, Floats, Floats]:
        """The arrays that the compiled loops read."""
        return self.offsets, self.cumulative, self.lower, self.upper

    def take(self, rows: NDArray[np.intp] | slice) -> Self:
        """The objects at these positions."""
        sizes = self.sizes[rows]
        offsets = np.append(0, sizes.cumsum())
        kept = np.arange(offsets[-1]) + (self.offsets[:-1][rows] - offsets[:-1]).repeat(sizes)
        bins = self.cumulative[kept], self.lower[kept], self.upper[kept]
        return type(self)(offsets, *bins, self.coverage[rows], self.row_share[rows])

    def quantiles(self, levels: Floats) -> Floats:
        """The quantiles (objects × levels), held at the outer levels that are known.

        The quantile at level c is the smallest x with F(x) ≥ c. For a sample it is the mean of
        that function over one row's share of levels, which is NumPy's and pandas' quantile.
        """
        return _quantiles(*self.bins, self.coverage, self.row_share, read_only(levels))

    def moments(self) -> Floats:
        """The mean, standard deviation and skewness of each object (objects × 3)."""
        probability, firsts = self.probability, self.offsets[:-1]

        def expected(values: Floats) -> Floats:
            return np.add.reduceat(probability * values, firsts)

        # Measuring from the least value keeps the digits of data that lie far from 0.
        least = self.lower[firsts].repeat(self.sizes)
        a, b = self.lower - least, self.upper - least
        rise = expected(a + b) / 2
        a, b = a - rise.repeat(self.sizes), b - rise.repeat(self.sizes)
        std = np.sqrt(expected(a * a + a * b + b * b) / 3)
        third = expected((a + b) * (a * a + b * b)) / 4
        return np.c_[self.lower[firsts] + rise, std, third / np.where(std > 0, std, 1) ** 3]

    def trimmed(self, share: float | Floats) -> Self:
        """The part of each distribution between the levels `share` and 1 − `share`.

        A column of shares gives each object its own.
        """
        coverage = self.coverage.clip(share, 1 - share)
        coverage = np.where(np.diff(coverage) > 0, coverage, self.coverage)
        kept = (coverage - self.coverage[:, :1]) / np.diff(self.coverage)
        first, last = kept.repeat(self.sizes, axis=0).T
        ends, probability = self.cumulative, self.probability
        rise = self.upper - self.lower
        lower = self.lower + rise * ((first - ends) / probability + 1).clip(0, 1)
        upper = np.maximum(self.upper - rise * ((ends - last) / probability).clip(0, 1), lower)
        cumulative = ((ends - first) / (last - first)).clip(0, 1).round(LEVEL_DECIMALS)
        return self.from_bins(self.owner, cumulative, lower, upper, coverage, self.row_share)

    def rescaled(self, origin: float, unit: float) -> Self:
        """The distributions of (x − origin) / unit."""
        return replace(self, lower=(self.lower - origin) / unit, upper=(self.upper - origin) / unit)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Distributions) and all(map(np.array_equal, self.bins, other.bins))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(vars(self).values())


@compiled
def value_at(lower: float, upper: float, start: float, end: float, level: float) -> float:
    """The quantile at `level` within a bin that holds the levels from `start` to `end`."""
    if level <= start:
        return lower
    if level >= end - _SAME_LEVEL:
        return upper
    return min(lower + (upper - lower) * ((level - start) / (end - start)), upper)


@compiled
def _quantiles(
    offsets: Integers,
    cumulative: Floats,
    lower: Floats,
    upper: Floats,
    coverage: Floats,
    row_share: Floats,
    levels: Floats,
) -> Floats:
    quantiles = np.empty((len(row_share), len(levels)))
    for i in range(len(row_share)):
        least, known, share = coverage[i, 0], coverage[i, 1] - coverage[i, 0], row_share[i]
        at, start = offsets[i], 0.0
        for k, level in enumerate(levels):
            first = min(max((level * (1 - share) - least) / known, 0.0), 1.0)
            last = min(max((level * (1 - share) + share - least) / known, 0.0), 1.0)
            # A band of levels begins after a jump, and a single level takes the value before it.
            passed = first + _SAME_LEVEL if last > first else first - _SAME_LEVEL
            while cumulative[at] < passed and at + 1 < offsets[i + 1]:
                at, start = at + 1, cumulative[at]
            value = value_at(lower[at], upper[at], start, cumulative[at], first)
            excess, later, begins = 0.0, at, start
            while max(begins, first) < last - _SAME_LEVEL:
                ends = cumulative[later]
                a, b = max(begins, first), min(ends, last)
                middle = value_at(lower[later], upper[later], begins, ends, (a + b) / 2)
                excess += (middle - value) * (b - a) / (last - first)
                later, begins = later + 1, ends
            quantiles[i, k] = max(value + excess, quantiles[i, k - 1] if k else value)
    return quantiles
