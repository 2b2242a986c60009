"""The threads that run the compiled loops.

The loops release the interpreter lock and run on ordinary threads. Numba's own thread pools can
abort a process that forks, or that calls them from two threads at once.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any

import numba
from threadpoolctl import ThreadpoolController

BLOCK_ROWS = 64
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
    size = BLOCK_ROWS * math.ceil(rows / tasks / BLOCK_ROWS)
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]
