"""What is counted in an image: the paper's grey and RGB values, and five robust features.

Counts are whole numbers, reached by exact arithmetic, so every machine gets the same ones.
A pixel counts in proportion to its opacity.
"""

import numpy as np

from qmlib.core.compiling import compiled_exactly
from qmlib.core.types import Floats
from qmlib.densities.images.filters import blur, filtered, mirrored
from qmlib.densities.images.pixels import Pixels

RGB_BINS, COLOUR_BINS, CONTRAST_BINS, RELIEF_BINS, GRAIN_BINS = 32, 32, 48, 32, 24
# Each scale is twice as coarse as the one before. The coarsest has too few pixels for shapes.
SCALES, SHAPE_SCALES = 4, 3
_UNIT = 1024  # a contrast of 100%, in whole numbers
_SLOPE, _EASE = np.array([[-1.0, 0, 1], [3, 10, 3]])  # Scharr's gradient

# Eight points on a circle of radius 3, and the 36 patterns that they form up to rotation.
_CIRCLE = np.array([(0, 3), (2, 2), (3, 0), (2, -2), (0, -3), (-2, -2), (-3, 0), (-2, 2)])
_TURNS = [(np.arange(256) * 257 >> turn) & 255 for turn in range(8)]
PATTERNS, _PATTERN_OF = np.unique(np.min(_TURNS, axis=0), return_inverse=True)


def grey_counts(pixels: Pixels) -> dict[str, Floats]:
    """Pixels at each of the 256 levels of grey, 0.299 R + 0.587 G + 0.114 B."""
    return {"grey": _count_pixels(pixels.reshape(-1, 4), True) / 255}


def rgb_counts(pixels: Pixels) -> dict[str, Floats]:
    """Pixels in each of 32 × 32 × 32 boxes of red, green and blue."""
    return {"rgb": _count_pixels(pixels.reshape(-1, 4), False).reshape([RGB_BINS] * 3) / 255}


def robust_counts(pixels: Pixels) -> dict[str, Floats]:
    """Colour, contrast, relief, pattern and grain, which outlast changes of exposure and turns.

    The last four are read from the detail at several scales, and have a row for each. The detail
    is how much brighter a pixel is than those around it. Brightness is reflectance times light,
    so that ratio cancels any light that varies slowly.
    """
    *channels, light, opacity = _planes(pixels)
    colour = _colour(*map(_halved, (*channels, opacity)))
    contrast, relief, pattern, grain = [], [], [], []
    for scale in range(SCALES):
        detail = _detail(light, opacity, blur(light, 2), blur(opacity, 2, gain=256))
        values, weights = _distinct(detail.ravel(), opacity.ravel())
        contrast.append(_contrast(values, weights))
        relief.append(_relief(values, weights))
        if scale < SHAPE_SCALES:
            pattern.append(_pattern(blur(detail, 0.7), opacity))
            grain.append(_grain(detail, opacity))
            light, opacity = _halved(light), _halved(opacity)
    rows = {"contrast": contrast, "relief": relief, "pattern": pattern, "grain": grain}
    return {"colour": colour} | {name: np.array(row) for name, row in rows.items()}


@compiled_exactly
def _colour(reds: Floats, greens: Floats, blues: Floats, opacity: Floats) -> Floats:
    """Hue and saturation as a place on the colour wheel, with brightness divided out.

    A pixel weighs as much as its chroma, since the hue of a dark or dull one is mostly noise,
    plus 4% of its brightness, so that grey is a colour too. Weights fall towards the borders,
    where a photograph has its background. It is read at half size: the colour of a single pixel
    is often the camera's doing, as in the false rainbows of a glint.
    """
    (height, width), counts = opacity.shape, np.zeros((COLOUR_BINS + 1, COLOUR_BINS + 1))
    xs, ys, weights = np.empty(width), np.empty(width), np.empty(width)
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
            xs[j], ys[j] = x * scale, y * scale
            weight = _arch(i, height) * _arch(j, width) * (25 * chroma + value + 1)
            weights[j] = np.ceil(weight * opacity[i, j] / 255)
        for j in range(width):
            (row, down), (column, right) = _between_cells(xs[j]), _between_cells(ys[j])
            counts[row, column] += weights[j] * (16 - down) * (16 - right)
            counts[row, column + 1] += weights[j] * (16 - down) * right
            counts[row + 1, column] += weights[j] * down * (16 - right)
            counts[row + 1, column + 1] += weights[j] * down * right
    return counts[:-1, :-1]


@compiled_exactly
def _between_cells(place: float) -> tuple[int, int]:
    """A colour's cell on one axis, and the sixteenths of its weight that go to the next cell.

    Rounding it to one cell would sort plain surfaces into clumps that are not there.
    """
    sixteenths = min(max(2 * int((place + 1) * 4 * COLOUR_BINS) - 7, 0), 16 * (COLOUR_BINS - 1))
    return sixteenths // 16, sixteenths % 16


@compiled_exactly
def _arch(place: int, length: int) -> float:
    """Whole weights on a parabola, from 1 at the ends to 32 in the middle."""
    share = (place + 0.5) / length
    return np.ceil(128 * share * (1 - share))


def _contrast(detail: Floats, weights: Floats) -> Floats:
    """Local contrast, which tells rough from smooth. Its fourth root gives faint detail room."""
    root = np.sign(detail) * np.sqrt(np.sqrt(np.abs(detail) / _UNIT))
    return _histogram(root, weights, -1, 1, CONTRAST_BINS)


def _relief(detail: Floats, weights: Floats) -> Floats:
    """Local contrast over its root mean square: it tells glints from pits from even ripples."""
    typical = np.sqrt((weights * detail * detail).sum() / weights.sum())
    return _histogram(detail / max(typical, 1), weights, -4, 4, RELIEF_BINS)


@compiled_exactly
def _pattern(detail: Floats, opacity: Floats) -> Floats:
    """Which of eight neighbours are brighter than a pixel (Ojala's local binary patterns)."""
    (height, width), counts = detail.shape, np.zeros(len(PATTERNS))
    rows, columns = mirrored(height, 3), mirrored(width, 3)
    padded = np.empty((height, width + 6))
    for i in range(height):
        for j in range(width + 6):
            padded[i, j] = detail[i, columns[j]]
    for i in range(height):
        codes = np.zeros(width, np.uint8)
        for bit in range(8):
            neighbours = padded[rows[i + 3 + _CIRCLE[bit, 0]], 3 + _CIRCLE[bit, 1] :]
            for j in range(width):
                codes[j] |= (neighbours[j] > detail[i, j]) << bit
        for j in range(width):
            counts[_PATTERN_OF[codes[j]]] += opacity[i, j]
    return counts


def _grain(detail: Floats, opacity: Floats) -> Floats:
    """How far nearby edges run one way, from 0 to 1 (the coherence of the structure tensor)."""
    x, y = filtered(detail, _SLOPE, _EASE, 1.0, 1), filtered(detail, _EASE, _SLOPE, 1.0, 1)
    coherence = _coherence(*(blur(a * b, 2.5).ravel() for a, b in ((x, x), (y, y), (x, y))))
    return _histogram(coherence, opacity.ravel(), 0, 1, GRAIN_BINS)


@compiled_exactly
def _coherence(xx: Floats, yy: Floats, xy: Floats) -> Floats:
    coherence = np.empty(len(xx))
    for i in range(len(xx)):
        coherence[i] = np.sqrt((xx[i] - yy[i]) ** 2 + 4 * xy[i] ** 2) / max(xx[i] + yy[i], 1.0)
    return coherence


@compiled_exactly
def _planes(pixels: Pixels) -> Floats:
    """Red, green, blue and 16 times their sum, each multiplied by the opacity; then the opacity."""
    planes = np.empty((5, *pixels.shape[:2]))
    flat, values = planes.reshape(5, -1), pixels.ravel()
    for i in range(flat.shape[1]):
        opacity = flat[4, i] = float(values[4 * i + 3])
        for channel in range(3):
            flat[channel, i] = values[4 * i + channel] * opacity
        flat[3, i] = 16 * (flat[0, i] + flat[1, i] + flat[2, i])
    return planes


@compiled_exactly
def _detail(light: Floats, opacity: Floats, light_around: Floats, cover: Floats) -> Floats:
    """A pixel's brightness over that around it, less 1. `cover` is 256 times the opacity there."""
    detail = np.empty(light.shape)
    for i in range(len(light)):
        for j in range(light.shape[1]):
            own = light[i, j] / max(opacity[i, j], 1.0)
            around = 256 * light_around[i, j] / max(cover[i, j], 1.0)
            contrast = (own - around) / (around + 16 * 3 * 4)  # four levels more, for dark noise
            detail[i, j] = np.rint(_UNIT * contrast) * (opacity[i, j] > 0)
    return detail


def _halved(plane: Floats) -> Floats:
    return np.ceil(blur(plane, 1, gain=256, step=2) / 256)


@compiled_exactly
def _distinct(detail: Floats, opacity: Floats) -> tuple[Floats, Floats]:
    """Every whole number up to the greatest detail, and its weight: far fewer than the pixels."""
    most = 0
    for value in detail:
        most = max(most, int(value))
    weights = np.zeros(_UNIT + most + 1)
    for i in range(len(detail)):
        weights[_UNIT + int(detail[i])] += opacity[i]
    return np.arange(-_UNIT, most + 1.0), weights


@compiled_exactly
def _histogram(values: Floats, weights: Floats, lower: int, upper: int, bins: int) -> Floats:
    """Sum the weights in even bins. The outer bins take what lies beyond them."""
    counts, scale = np.zeros(bins), bins / (upper - lower)
    for i in range(len(values)):
        counts[min(max(int((values[i] - lower) * scale), 0), bins - 1)] += weights[i]
    return counts


@compiled_exactly
def _count_pixels(pixels: Pixels, grey: bool) -> np.ndarray:
    """Sum the opacities in each cell. Unlike NumPy, this makes no copies of a huge photograph."""
    counts = np.zeros(256 if grey else RGB_BINS**3, np.int64)
    for i in range(len(pixels)):
        red, green, blue = np.int64(pixels[i, 0]), np.int64(pixels[i, 1]), np.int64(pixels[i, 2])
        if grey:
            cell = (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16
        else:
            cell = (red >> 3) << 10 | (green >> 3) << 5 | blue >> 3
        counts[cell] += pixels[i, 3]
    return counts
