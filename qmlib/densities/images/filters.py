"""Blurs and gradients of images held as whole numbers.

They are a third of the work on an image, and `make bench ROWS=filters` times them beside SciPy's.
"""

from functools import cache

import numpy as np

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats


def blur(plane: Floats, deviation: float, gain: int = 1, step: int = 1) -> Floats:
    """A Gaussian blur of `gain` × `plane` in whole numbers, at every `step`-th row and column."""
    if _is_flat(plane):  # as the opacity of most images is
        return gain * plane[::step, ::step]
    kernel, total = _gaussian(deviation)
    return filtered(plane, gain * kernel, kernel, total, step)


@cache
def _gaussian(deviation: float) -> tuple[Floats, float]:
    reach = np.arange(-round(3 * deviation), round(3 * deviation) + 1)
    kernel = np.rint(64 * np.exp(-0.5 * (reach / deviation) ** 2))
    return kernel, kernel.sum()


@compiled
def filtered(plane: Floats, down: Floats, across: Floats, divisor: float, step: int) -> Floats:
    """Correlate down the columns, then along the rows, each time dividing and rounding.

    The kernels have the same odd length. The plane is mirrored at its borders.
    """
    (height, width), reach = plane.shape, len(down) // 2
    result = np.empty(((height - 1) // step + 1, (width - 1) // step + 1))
    line, padded, pixels = np.empty(width), np.empty(width + 2 * reach), plane.ravel()
    inner, shifts = padded[reach : reach + width], np.arange(len(across))
    rows, columns = mirrored(height, reach) * width, mirrored(width, reach)
    for y in range(len(result)):
        _weighted_sum(inner, pixels, rows[y * step :], down, divisor)
        for x in range(reach):
            padded[x], padded[-1 - x] = inner[columns[x]], inner[columns[-1 - x]]
        _weighted_sum(line if step > 1 else result[y], padded, shifts, across, divisor)
        for x in range(result.shape[1] if step > 1 else 0):
            result[y, x] = line[x * step]
    return result


@compiled
def _weighted_sum(
    out: Floats, values: Floats, starts: np.ndarray, weights: Floats, divisor: float
) -> None:
    """Set out[x] to Σ weights[k] values[starts[k] + x] / divisor, rounded. Three k go at once."""
    last = len(weights) - 1
    for i in range(0, last + 1, 3):
        j, k = min(i + 1, last), min(i + 2, last)
        a, b, c = weights[i], weights[j] * (j > i), weights[k] * (k > j)
        # Unsigned places spare the test for a negative index, which would prevent vector code.
        p, q, r = np.uint64(starts[i]), np.uint64(starts[j]), np.uint64(starts[k])
        for x in range(np.uint64(len(out))):
            total = a * values[p + x] + b * values[q + x] + c * values[r + x] + (out[x] if i else 0)
            out[x] = np.rint(total / divisor) if k == last else total


@compiled
def mirrored(length: int, reach: int) -> np.ndarray:
    """The places from −reach to length + reach, turned back at both ends."""
    places = np.arange(-reach, length + reach)
    for i, place in enumerate(places):
        places[i] = min(place % (2 * length), (-1 - place) % (2 * length))
    return places


@compiled
def _is_flat(plane: Floats) -> bool:
    for row in plane:
        differences = 0
        for x in range(len(row)):
            differences += row[x] != plane[0, 0]
        if differences:
            return False
    return True
