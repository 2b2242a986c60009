"""Blurs and gradients of images held as whole numbers."""

from functools import cache

import numpy as np

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats


def blur(plane: Floats, deviation: float) -> Floats:
    """A Gaussian blur in whole numbers, whose sums do not depend on their order."""
    kernel, total = _gaussian(deviation)
    return filtered(plane, kernel, kernel, total)


@cache
def _gaussian(deviation: float) -> tuple[Floats, float]:
    reach = np.arange(-round(3 * deviation), round(3 * deviation) + 1)
    kernel = np.rint(64 * np.exp(-0.5 * (reach / deviation) ** 2))
    return kernel, kernel.sum()


@compiled
def filtered(plane: Floats, down: Floats, across: Floats, divisor: float) -> Floats:
    """Correlate down the columns, then along the rows, each time dividing and rounding.

    The kernels have the same odd length. The plane is mirrored at its borders.
    """
    (height, width), reach = plane.shape, len(down) // 2
    result, line, padded = np.empty((height, width)), np.empty(width), np.empty(width + 2 * reach)
    columns = [_mirrored(x - reach, width) for x in range(len(padded))]
    for y in range(height):
        line[:] = 0
        for k, weight in enumerate(down):
            row = _mirrored(y + k - reach, height)
            for x in range(width):
                line[x] += weight * plane[row, x]
        for x in range(width):
            line[x] = np.rint(line[x] / divisor)
        for x in range(len(padded)):
            padded[x] = line[columns[x]]
        line[:] = 0
        for k in range(len(across)):
            weight = across[k]
            for x in range(width):
                line[x] += weight * padded[k + x]
        for x in range(width):
            result[y, x] = np.rint(line[x] / divisor)
    return result


@compiled
def _mirrored(place: int, length: int) -> int:
    place %= 2 * length
    return min(place, 2 * length - 1 - place)
