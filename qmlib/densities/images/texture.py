"""Four features of an image's texture, which outlast changes of exposure and turns.

All are read from the detail, which is how much brighter a pixel is than those around it.
Brightness is reflectance times light, so that ratio cancels any light that varies slowly.

Each feature adds to the `counts` that it is given. Where the loop over a row is in two parts,
the first compiles to vector code, which counting cannot.
"""

import numpy as np

from qmlib.core.compiling import compiled_exactly
from qmlib.core.types import Floats, Integers
from qmlib.densities.images.filters import mirrored

_UNIT = 1024  # a contrast of 100%, in whole numbers

# Eight points on a circle of radius 3, and the 36 patterns that they form up to rotation.
_CIRCLE = ((0, 3), (2, 2), (3, 0), (2, -2), (0, -3), (-2, -2), (-3, 0), (-2, 2))
_TURNS = [(np.arange(256) * 257 >> turn) & 255 for turn in range(8)]
PATTERNS, _PATTERN_OF = np.unique(np.min(_TURNS, axis=0), return_inverse=True)


@compiled_exactly
def detail_of(light: Floats, opacity: Floats, light_around: Floats, cover: Floats) -> Floats:
    """A pixel's brightness over that around it, less 1. `cover` is 256 times the opacity there."""
    detail = np.empty(light.shape)
    for i in range(len(light)):
        for j in range(light.shape[1]):
            own = light[i, j] / max(opacity[i, j], 1.0)
            around = 256 * light_around[i, j] / max(cover[i, j], 1.0)
            contrast = (own - around) / (around + 16 * 3 * 4)  # four levels more, for dark noise
            detail[i, j] = np.rint(_UNIT * contrast) * (opacity[i, j] > 0)
    return detail


@compiled_exactly
def weights_by_detail(detail: Floats, opacity: Floats) -> Integers:
    """The weight at each whole number from −`_UNIT` up. There are far fewer of them than pixels."""
    most = 0
    for i in range(len(detail)):
        most = max(most, int(detail[i]))
    weights = np.zeros(_UNIT + most + 1, np.int64)
    for i in range(len(detail)):
        weights[np.uint64(_UNIT + int(detail[i]))] += int(opacity[i])
    return weights


@compiled_exactly
def count_contrast(counts: Integers, weights: Integers) -> None:
    """Local contrast, which tells rough from smooth. Its fourth root gives faint detail room."""
    for detail, weight in enumerate(weights, -_UNIT):
        if weight:
            root = np.copysign(np.sqrt(np.sqrt(abs(detail) / _UNIT)), detail)
            counts[_bin(root, -1.0, 1.0, len(counts))] += weight


@compiled_exactly
def count_relief(counts: Integers, weights: Integers) -> None:
    """Local contrast over its root mean square: it tells glints from pits from even ripples."""
    squares = 0
    for detail, weight in enumerate(weights, -_UNIT):
        squares += weight * detail * detail
    typical = max(np.sqrt(squares / weights.sum()), 1.0)
    for detail, weight in enumerate(weights, -_UNIT):
        if weight:
            counts[_bin(detail / typical, -4.0, 4.0, len(counts))] += weight


@compiled_exactly
def count_pattern(counts: Integers, detail: Floats, opacity: Floats) -> None:
    """Which of eight neighbours are brighter than a pixel (Ojala's local binary patterns)."""
    (height, width), padded = detail.shape, mirrored(detail, np.int64(3))
    codes = np.empty(width, np.uint64)
    for i in range(height):
        for j in range(width):
            code = 0
            for bit in range(8):
                down, right = _CIRCLE[bit]
                code |= (padded[i + 3 + down, j + 3 + right] > detail[i, j]) << bit
            codes[j] = code
        for j in range(width):
            counts[np.uint64(_PATTERN_OF[codes[j]])] += int(opacity[i, j])


@compiled_exactly
def gradient_products(detail: Floats) -> tuple[Floats, Floats, Floats]:
    """The products of Scharr's gradients across (x) and down (y)."""
    (height, width), padded = detail.shape, mirrored(detail, np.int64(1))
    xx, yy, xy = np.empty(detail.shape), np.empty(detail.shape), np.empty(detail.shape)
    for i in range(height):
        for j in range(width):
            falling = padded[i + 2, j + 2] - padded[i, j]
            rising = padded[i, j + 2] - padded[i + 2, j]
            x = 3 * (falling + rising) + 10 * (padded[i + 1, j + 2] - padded[i + 1, j])
            y = 3 * (falling - rising) + 10 * (padded[i + 2, j + 1] - padded[i, j + 1])
            xx[i, j], yy[i, j], xy[i, j] = x * x, y * y, x * y
    return xx, yy, xy


@compiled_exactly
def count_grain(counts: Integers, xx: Floats, yy: Floats, xy: Floats, opacity: Floats) -> None:
    """How far nearby edges run one way, from 0 to 1 (the coherence of the structure tensor)."""
    bins = np.empty(xx.shape[1], np.uint64)
    for i in range(len(xx)):
        for j in range(len(bins)):
            spread = np.sqrt((xx[i, j] - yy[i, j]) ** 2 + 4 * xy[i, j] ** 2)
            bins[j] = _bin(spread / max(xx[i, j] + yy[i, j], 1.0), 0.0, 1.0, len(counts))
        for j in range(len(bins)):
            counts[bins[j]] += int(opacity[i, j])


@compiled_exactly
def _bin(value: float, lower: float, upper: float, bins: int) -> int:
    """A value's place among even bins. The outer bins take what lies beyond them."""
    return min(max(int((value - lower) * (bins / (upper - lower))), 0), bins - 1)
