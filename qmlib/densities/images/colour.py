"""The colours of an image, counted so that its exposure does not matter."""

import numpy as np

from qmlib.core.compiling import compiled_exactly
from qmlib.core.types import Floats, Integers

COLOUR_BINS = 32


@compiled_exactly
def colour_counts(reds: Floats, greens: Floats, blues: Floats, opacity: Floats) -> Integers:
    """Hue and saturation as a place on the colour wheel, with brightness divided out.

    A pixel weighs as much as its chroma, since the hue of a dark or dull one is mostly noise,
    plus 4% of its brightness, so that grey is a colour too. Weights fall towards the borders,
    where a photograph has its background. Each is shared among four cells, since rounding it to
    one would sort plain surfaces into clumps that are not there.
    """
    (height, width), counts = opacity.shape, np.zeros((COLOUR_BINS + 1, COLOUR_BINS + 1), np.int64)
    xs, ys = np.empty(width, np.uint16), np.empty(width, np.uint16)
    weights = np.empty(width, np.int64)
    for i in range(height):
        for j in range(width):
            cover = max(opacity[i, j], 1.0)
            red, green, blue = reds[i, j] / cover, greens[i, j] / cover, blues[i, j] / cover
            value = max(red, green, blue)
            chroma = value - min(red, green, blue)
            x, y = 2 * red - green - blue, np.sqrt(3) * (green - blue)
            root = np.sqrt(chroma / max(value, 1.0))
            # The radius is saturation^¾, which leaves more room for the muted colours of materials.
            scale = root * np.sqrt(root) / max(np.sqrt(x * x + y * y), 1e-9)
            xs[j], ys[j] = _sixteenths(x * scale), _sixteenths(y * scale)
            weight = _arch(i, height) * _arch(j, width) * (25 * chroma + value + 1)
            weights[j] = np.ceil(weight * opacity[i, j] / 255)
        for j in range(width):
            (row, down), (column, right) = divmod(xs[j], 16), divmod(ys[j], 16)
            counts[row, column] += weights[j] * (16 - down) * (16 - right)
            counts[row, column + 1] += weights[j] * (16 - down) * right
            counts[row + 1, column] += weights[j] * down * (16 - right)
            counts[row + 1, column + 1] += weights[j] * down * right
    return counts[:-1, :-1]


@compiled_exactly
def _sixteenths(place: float) -> int:
    """How far a place on [−1, 1] lies past the first cell's centre, in sixteenths of a cell."""
    return min(max(2 * int((place + 1) * 4 * COLOUR_BINS) - 7, 0), 16 * (COLOUR_BINS - 1))


@compiled_exactly
def _arch(place: int, length: int) -> float:
    """Whole weights on a parabola, from 1 at the ends to 32 in the middle."""
    share = (place + 0.5) / length
    return np.ceil(128 * share * (1 - share))
