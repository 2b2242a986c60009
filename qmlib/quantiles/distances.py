"""Exact squared Wasserstein distances between distributions that each have their own bins.

Between two neighbouring bends of either quantile function, their difference is a straight line,
whose square has a closed integral. One sweep over the bends of all objects, in order of level,
adds these pieces for every pair. It has no branch inside, so the processor does several at once.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from qmlib.core.compiling import compiled
from qmlib.core.progress import progress
from qmlib.core.threads import in_threads
from qmlib.core.types import Floats, Integers
from qmlib.quantiles.distributions import Distributions

_ROWS_PER_TASK = 256


def squared_distances(columns: list[Distributions], units: Floats, split: int | None) -> Floats:
    """Σ d² / unit² over the columns, among all objects, or from the first `split` to the rest."""
    count = len(columns[0])
    rows, others = (count, 0) if split is None else (split, split)
    forward = np.zeros((rows, count - others))
    # Each piece of a pair's integral is added to the row of the object whose bend ends it.
    backward = forward if split is None else np.zeros((count - others, rows))
    tasks = [(i, others, forward[i : i + _ROWS_PER_TASK]) for i in range(0, rows, _ROWS_PER_TASK)]
    if split is not None:
        firsts = range(0, len(backward), _ROWS_PER_TASK)
        tasks += [(split + i, 0, backward[i : i + _ROWS_PER_TASK]) for i in firsts]

    def sweeps(column: Distributions, unit: float) -> Iterator[None]:
        order = np.argsort(column.cumulative, kind="stable")
        slopes = (column.upper - column.lower) / column.probability
        bends = order, column.owner[order], column.offsets, column.cumulative, column.upper, slopes
        return in_threads(lambda task: _sweep(*bends, 1 / unit**2, *task), tasks)

    steps = chain.from_iterable(map(sweeps, columns, units))
    for _ in progress(steps, "Distances", len(columns) * len(tasks)):
        pass

    if split is not None:
        return np.add(forward, backward.T, out=forward)
    for start in range(0, count, _ROWS_PER_TASK):  # in blocks, to spare a second matrix
        block = slice(start, start + _ROWS_PER_TASK)
        both = forward[block, start:] + forward[start:, block].T
        forward[block, start:], forward[start:, block] = both, both.T
    return forward


@compiled
def _sweep(
    order: Integers,
    owners: Integers,
    offsets: Integers,
    cumulative: Floats,
    upper: Floats,
    slopes: Floats,
    weight: float,
    first_row: int,
    first_column: int,
    sums: Floats,
) -> None:
    """Add to `sums` the pieces that end at a bend of the objects that are its rows."""
    rows, columns = sums.shape
    # The bin that each column's object is in: its levels, its upper edge and its slope.
    starts, ends = np.zeros(columns), np.empty(columns)
    tops, rates = np.empty(columns), np.empty(columns)
    for j in range(columns):
        at = offsets[first_column + j]
        ends[j], tops[j], rates[j] = cumulative[at], upper[at], slopes[at]
    for bend in range(len(order)):
        at, owner = order[bend], owners[bend]
        level, top, rate = cumulative[at], upper[at], slopes[at]
        if 0 <= owner - first_row < rows:
            row, start = sums[owner - first_row], cumulative[at - 1] if at > offsets[owner] else 0.0
            for j in range(columns):
                step = level - max(start, starts[j])
                gap = (top - tops[j]) + rates[j] * (ends[j] - level)
                change = (rate - rates[j]) * step
                row[j] += weight * step * (gap * (gap - change) + change * change / 3)
        j = owner - first_column
        if 0 <= j < columns:
            starts[j], at = level, min(at + 1, offsets[owner + 1] - 1)
            ends[j], tops[j], rates[j] = cumulative[at], upper[at], slopes[at]
