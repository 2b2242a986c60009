"""The compiled loops under the widths and the clustering, and the threads that run them.

They release the interpreter lock and run on ordinary threads. Numba's own thread pools can
abort a process that forks, or that calls them from two threads at once.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any

import numba
import numpy as np
from threadpoolctl import ThreadpoolController

from qmlib.compiling import compiled
from qmlib.quantiles.histograms import Floats

# A block of this many rows by this many cells stays in the processor's cache.
_ROWS, _CELLS = 64, 512
_STEPS_PER_TASK = 4_000_000
_BLAS = ThreadpoolController().select(user_api="blas")


def serial_blas() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread. After each product its others spin, on the cores that ours need."""
    return _BLAS.limit(limits=1)


def in_threads(work: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[Any]:
    """Yield `work(task)` in order, on as many threads as NUMBA_NUM_THREADS allows."""
    threads = min(len(tasks), numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    if threads < 2:
        yield from map(work, tasks)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(work, tasks)


def row_blocks(rows: int, steps_per_row: int) -> list[slice]:
    """Cut rows into tasks worth a thread's while. The cuts, and so the results, never vary."""
    tasks = math.ceil(rows * steps_per_row / _STEPS_PER_TASK)
    size = _ROWS * math.ceil(rows / tasks / _ROWS)
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


@compiled
def block_widths(left: Floats, right: Floats) -> Floats:
    """Half the L1 distance from each row of `left` to each row of `right`, four by two at once."""
    rows, columns, cells = len(left), len(right), left.shape[1]
    sums = np.zeros((rows + 3, columns + 1))  # the spare places take the repeats at the ends
    for first in range(0, rows, _ROWS):
        for start in range(0, cells, _CELLS):
            stop = min(start + _CELLS, cells)
            for j in range(0, columns, 2):
                p, q = right[j, start:stop], right[min(j + 1, columns - 1), start:stop]
                for i in range(first, min(first + _ROWS, rows), 4):
                    a, b = left[i, start:stop], left[min(i + 1, rows - 1), start:stop]
                    c = left[min(i + 2, rows - 1), start:stop]
                    d = left[min(i + 3, rows - 1), start:stop]
                    ap = bp = cp = dp = aq = bq = cq = dq = 0.0
                    for x in range(len(p)):
                        ap += abs(a[x] - p[x])
                        bp += abs(b[x] - p[x])
                        cp += abs(c[x] - p[x])
                        dp += abs(d[x] - p[x])
                        aq += abs(a[x] - q[x])
                        bq += abs(b[x] - q[x])
                        cq += abs(c[x] - q[x])
                        dq += abs(d[x] - q[x])
                    for step, (to_p, to_q) in enumerate(((ap, aq), (bp, bq), (cp, cq), (dp, dq))):
                        sums[i + step, j] += to_p
                        sums[i + step, j + 1] += to_q
    widths = np.empty((rows, columns))
    for i in range(rows):
        for j in range(columns):
            widths[i, j] = min(sums[i, j] / 2, 1.0)
    return widths
