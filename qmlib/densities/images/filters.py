"""The planes of an image and their blurs, in whole numbers, so that all machines agree on them.

Blurs are half of the work on an image, and `make bench ROWS=filters` times one beside SciPy's.
"""

from typing import NamedTuple

import numpy as np

from qmlib.core.compiling import compiled_exactly
from qmlib.core.types import Floats, Integers
from qmlib.densities.images.pixels import Pixels


class Kernel(NamedTuple):
    """The weights are a tuple, so their number is known when a loop over them is compiled."""

    weights: tuple[float, ...]  # for each distance from the middle
    gain: int  # a factor on the result, which saves digits from the rounding
    step: int  # the result has only every `step`-th row and column


def gaussian(deviation: float, gain: int = 1, step: int = 1) -> Kernel:
    """Whole weights on a Gaussian curve, from 64 in the middle down to 0."""
    distances = np.arange(4 * np.ceil(3 * deviation / 4))  # each length is compiled apart
    weights = np.rint(64 * np.exp(-0.5 * (distances / deviation) ** 2))
    return Kernel(tuple(weights.tolist()), gain, step)


_HALVING = gaussian(1, gain=256, step=2)


@compiled_exactly
def plane_of(pixels: Pixels, mix: Integers) -> Floats:
    """Each pixel's opacity times a mix of its red, its green, its blue and the number 1."""
    plane = np.empty(pixels.shape[:2])
    flat, values, (red, green, blue, one) = plane.ravel(), pixels.ravel(), mix
    for i in range(len(flat)):
        colour = red * values[4 * i] + green * values[4 * i + 1] + blue * values[4 * i + 2]
        flat[i] = (colour + one) * values[4 * i + 3]
    return plane


@compiled_exactly
def halved(plane: Floats) -> Floats:
    """Half the height and width. Rounding upwards lets no faint pixel vanish."""
    half = blur(plane, _HALVING)
    for i in range(len(half)):
        for j in range(half.shape[1]):
            half[i, j] = np.ceil(half[i, j] / 256)
    return half


@compiled_exactly
def blur(plane: Floats, kernel: Kernel) -> Floats:
    """Average down the columns and then along the rows, each time rounding to whole numbers."""
    (height, width), (weights, gain, step) = plane.shape, kernel
    blurred = np.empty(((height - 1) // step + 1, (width - 1) // step + 1))
    if _is_flat(plane):  # as the opacity of most images is
        blurred.fill(gain * plane[0, 0])
        return blurred
    reach, total = len(weights) - 1, 2 * sum(weights) - weights[0]
    padded, length = mirrored(plane, reach).ravel(), width + 2 * reach
    down, across = np.empty(length), np.empty(width)
    for i in range(len(blurred)):
        _weighted_sum(down, padded, (i * step + reach) * length, length, weights, total / gain)
        _weighted_sum(across if step > 1 else blurred[i], down, reach, 1, weights, total)
        for j in range(blurred.shape[1] if step > 1 else 0):
            blurred[i, j] = across[np.uint64(j * step)]
    return blurred


@compiled_exactly
def mirrored(plane: Floats, reach: int) -> Floats:
    """The plane inside a border of its own reflections, `reach` pixels wide.

    Give a constant reach as `np.int64`, or Numba compiles the loop again for that very number.
    """
    height, width = plane.shape
    rows, columns = _reflected(height, reach), _reflected(width, reach)
    padded = np.empty((len(rows), len(columns)))
    for i in range(len(rows)):
        row = rows[i]
        for j in range(width):
            padded[i, np.uint64(reach + j)] = plane[row, j]
        for j in range(reach):
            padded[i, j], padded[i, -1 - j] = plane[row, columns[j]], plane[row, columns[-1 - j]]
    return padded


@compiled_exactly
def _reflected(length: int, reach: int) -> Integers:
    """The places from −reach to length + reach, turned back at both ends."""
    places = np.arange(-reach, length + reach)
    for i, place in enumerate(places):
        if not 0 <= place < length:
            places[i] = min(place % (2 * length), (-1 - place) % (2 * length))
    return places


@compiled_exactly
def _weighted_sum(
    out: Floats, values: Floats, start: int, stride: int, weights: tuple[float, ...], divisor: float
) -> None:
    """Set out[j] to Σ weights[k] values[start + j ± k stride] / divisor, rounded."""
    for j in range(len(out)):
        # Unsigned places spare the test for a negative index, which would prevent vector code.
        total = weights[0] * values[np.uint64(start + j)]
        for k in range(1, len(weights)):
            before, after = np.uint64(start + j - k * stride), np.uint64(start + j + k * stride)
            total += weights[k] * (values[before] + values[after])
        out[j] = np.rint(total / divisor)


@compiled_exactly
def _is_flat(plane: Floats) -> bool:
    for i in range(len(plane)):
        differences = 0
        for j in range(plane.shape[1]):
            differences += plane[i, j] != plane[0, 0]
        if differences:
            return False
    return True
