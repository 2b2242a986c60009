"""Sorted samples as bins: a point mass for each value, or fewer bins with a bounded error.

A sample with over `MOST_POINTS` distinct values is compressed. Neighbouring values share a bin,
in which the quantile function is their least-squares line, as long as two bounds hold:

- They lie within 1/20 of the sample's standard deviation, so no quantile moves further than that.
- The line misses them by at most 1/20 of the standard error of a quantile there, which is
  √(p(1 − p)/n) over the density, with each stretch between gaps taken as a sample of its own.
  So even two samples of one distribution keep their small distance.

Each bin keeps the mean of its values, and the sample's mean, minimum and maximum stay exact.
"""

import math

import numpy as np

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats, Integers
from qmlib.quantiles.distributions import Distributions

MOST_POINTS = 512
_TOLERANCE = 1 / 20


def sample_distributions(
    values: Floats,
    weights: Floats | None,
    offsets: Integers,
    row_share: Floats,
    compress: bool = True,
) -> Distributions:
    """The distributions of samples that start at `offsets`, each with its values in order."""
    weights = np.broadcast_to(1.0, len(values)) if weights is None else weights
    bins = np.empty(len(values)), np.empty(len(values)), np.empty(len(values))
    ends = _fill_bins(values, weights, offsets, MOST_POINTS if compress else len(values), *bins)
    for array in bins:
        array.resize(ends[-1], refcheck=False)  # gives back the rest without a copy
    coverage = np.tile([0.0, 1.0], (len(row_share), 1))
    return Distributions(ends, *bins, coverage, row_share)


@compiled
def _fill_bins(
    values: Floats,
    weights: Floats,
    offsets: Integers,
    most_points: int,
    cumulative: Floats,
    lower: Floats,
    upper: Floats,
) -> Integers:
    """Write each bin's cumulative probability and edges, and return the new offsets."""
    ends, filled = np.zeros(len(offsets), np.int64), 0
    for group in range(len(offsets) - 1):
        x = values[offsets[group] : offsets[group + 1]]
        w = weights[offsets[group] :]
        total, mean, square, distinct = w[0], 0.0, 0.0, 1
        for i in range(1, len(x)):
            total += w[i]
            mean += w[i] * (x[i] - x[0])
            square += w[i] * (x[i] - x[0]) ** 2
            distinct += x[i] != x[i - 1]
        std = math.sqrt(max(square / total - (mean / total) ** 2, 0.0))
        widest = _TOLERANCE * std if distinct > most_points else 0.0

        first, below, reached = 0, 0.0, 0.0
        next_gap, opened, closed, unit = 0, 0.0, 0.0, 0.0
        while first < len(x):
            if first == next_gap:  # find the stretch up to the next gap, and the weight at its ends
                opened, closed, next_gap = below, below + w[first], first + 1
                while next_gap < len(x) and x[next_gap] - x[next_gap - 1] <= widest:
                    closed, next_gap = closed + w[next_gap], next_gap + 1
                unit = _TOLERANCE**2 / (closed - opened) * total / len(x)
            allowance = unit * (below - opened)
            # The bin's weight, and its weighted sums of rises, their squares and their moments.
            last, mass, rises, squares, moments = first, 0.0, 0.0, 0.0, 0.0
            while last < len(x) and x[last] - x[first] <= widest:
                after, tied = last + 1, w[last]  # equal values are never parted
                while after < len(x) and x[after] == x[last]:
                    after, tied = after + 1, tied + w[after]
                rise = x[last] - x[first]
                m, r, s = mass + tied, rises + tied * rise, squares + tied * rise**2
                c = moments + tied * rise * (mass + tied / 2)
                # Both sides are m⁴ times a mean square: the line's miss, and what is allowed.
                miss = (s * m - r * r) * m * m - 12 * (c - r * m / 2) ** 2
                if last > first and miss > allowance * (closed - below - m) * (rise * m) ** 2:
                    break
                last, mass, rises, squares, moments = after, m, r, s, c
            below, mean = below + mass, rises / mass
            level = min(below / total, 1.0) if last < len(x) else 1.0
            if level > reached:
                half = 6 * (moments / mass**2 - mean / 2)
                half = max(min(half, mean, x[last - 1] - x[first] - mean), 0.0)
                cumulative[filled] = reached = level
                lower[filled] = x[first] + (mean - half)
                upper[filled] = x[first] + (mean + half)
                filled += 1
            first = last
        ends[group + 1] = filled
    return ends
