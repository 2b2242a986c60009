"""What is counted in an image: the paper's grey and RGB values, and five robust features.

Counts are whole numbers, reached by exact arithmetic, so every machine gets the same ones.
A pixel counts in proportion to its opacity.
"""

import numpy as np

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats
from qmlib.densities.images.files import Pixels
from qmlib.densities.images.filters import blur, filtered

RGB_BINS, COLOUR_BINS, CONTRAST_BINS, RELIEF_BINS, GRAIN_BINS = 32, 32, 48, 32, 24
# Each scale is twice as coarse as the one before. The coarsest has too few pixels for shapes.
SCALES, SHAPE_SCALES = 4, 3
_UNIT = 1024  # a contrast of 100%, in whole numbers
_SLOPE, _EASE = np.array([[-1.0, 0, 1], [3, 10, 3]])  # Scharr's gradient

# Eight points on a circle of radius 3, and the 36 patterns that they form up to rotation.
_CIRCLE = ((0, 3), (2, 2), (3, 0), (2, -2), (0, -3), (-2, -2), (-3, 0), (-2, 2))
_TURNS = [(np.arange(256) * 257 >> turn) & 255 for turn in range(8)]
PATTERNS, _PATTERN_OF = np.unique(np.min(_TURNS, axis=0), return_inverse=True)
# A colour is placed to an eighth of a cell and shared between the nearest cells. Rounding it to
# one cell would sort plain surfaces into clumps that are not there.
_PLACES = (np.arange(8 * COLOUR_BINS) / 8 - 7 / 16).clip(0, COLOUR_BINS - 1)
_SHARES = 16 * (1 - np.abs(np.c_[:COLOUR_BINS] - _PLACES)).clip(0)


def grey_counts(pixels: Pixels) -> dict[str, Floats]:
    """Pixels at each of the 256 levels of grey, 0.299 R + 0.587 G + 0.114 B."""
    return {"grey": _count_pixels(pixels.reshape(-1, 4), True) / 255}


def rgb_counts(pixels: Pixels) -> dict[str, Floats]:
    """Pixels in each of 32 × 32 × 32 boxes of red, green and blue."""
    return {"rgb": _count_pixels(pixels.reshape(-1, 4), False).reshape([RGB_BINS] * 3) / 255}


def robust_counts(pixels: Pixels) -> dict[str, Floats]:
    """Colour, contrast, relief, pattern and grain, which outlast changes of exposure and turns.

    The last four are read from the detail at several scales, and have a row for each.
    """
    *channels, opacity = (pixels[..., channel].astype(float) for channel in range(4))
    details = _details(channels[0] + channels[1] + channels[2], opacity)
    return {
        "colour": _colour(channels, opacity),
        "contrast": np.array([_contrast(*detail) for detail in details]),
        "relief": np.array([_relief(*detail) for detail in details]),
        "pattern": np.array([_pattern(*detail) for detail in details[:SHAPE_SCALES]]),
        "grain": np.array([_grain(*detail) for detail in details[:SHAPE_SCALES]]),
    }


def _colour(channels: list[Floats], opacity: Floats) -> Floats:
    """Hue and saturation as a place on the colour wheel, with brightness divided out.

    A pixel weighs as much as its chroma, since the hue of a dark or dull one is mostly noise,
    plus 4% of its brightness, so that grey is a colour too. Weights fall towards the borders,
    where a photograph has its background. It is read at half size: the colour of a single pixel
    is often the camera's doing, as in the false rainbows of a glint.
    """
    halves, opacity = [_halved(channel * opacity) for channel in channels], _halved(opacity)
    red, green, blue = (half / np.maximum(opacity, 1) for half in halves)
    value = np.maximum(np.maximum(red, green), blue)
    chroma = value - np.minimum(np.minimum(red, green), blue)
    x, y = 2 * red - green - blue, np.sqrt(3) * (green - blue)
    root = np.sqrt(chroma / np.maximum(value, 1))
    # The radius is saturation^¾, which leaves more room for the muted colours of most materials.
    scale = root * np.sqrt(root) / np.maximum(np.sqrt(x * x + y * y), 1e-9)
    fine = _SHARES.shape[1]
    cell = _bin(x * scale, -1, 1, fine) * fine + _bin(y * scale, -1, 1, fine)
    weight = np.outer(*map(_arch, value.shape)) * (25 * chroma + value + 1) * opacity
    return _SHARES @ _tally(cell, np.ceil(weight / 255), fine**2).reshape(fine, fine) @ _SHARES.T


def _pattern(detail: Floats, opacity: Floats) -> Floats:
    """Which of eight neighbours are brighter than a pixel (Ojala's local binary patterns)."""
    height, width = detail.shape
    padded = np.pad(blur(detail, 0.7), 3, "symmetric")
    centre, codes = padded[3:-3, 3:-3], np.zeros(detail.shape, np.uint8)
    for bit, (down, right) in enumerate(_CIRCLE):
        brighter = padded[3 + down :, 3 + right :][:height, :width] > centre
        codes |= brighter.view(np.uint8) << bit
    return _tally(_PATTERN_OF, _tally(codes, opacity, 256), len(PATTERNS))


def _contrast(detail: Floats, opacity: Floats) -> Floats:
    """Local contrast, which tells rough from smooth. Its fourth root gives faint detail room."""
    root = np.sign(detail) * np.sqrt(np.sqrt(np.abs(detail) / _UNIT))
    return _tally(_bin(root, -1, 1, CONTRAST_BINS), opacity, CONTRAST_BINS)


def _relief(detail: Floats, opacity: Floats) -> Floats:
    """Local contrast over its root mean square: it tells glints from pits from even ripples."""
    typical = np.sqrt(np.average(detail * detail, weights=opacity))
    cell = _bin(detail / max(typical, 1), -4, 4, RELIEF_BINS)
    return _tally(cell, opacity, RELIEF_BINS)


def _grain(detail: Floats, opacity: Floats) -> Floats:
    """How far nearby edges run one way, from 0 to 1 (the coherence of the structure tensor)."""
    x, y = filtered(detail, _SLOPE, _EASE, 1.0), filtered(detail, _EASE, _SLOPE, 1.0)
    xx, yy, xy = blur(x * x, 2.5), blur(y * y, 2.5), blur(x * y, 2.5)
    coherence = np.sqrt((xx - yy) ** 2 + 4 * xy**2) / np.maximum(xx + yy, 1)
    return _tally(_bin(coherence, 0, 1, GRAIN_BINS), opacity, GRAIN_BINS)


def _details(grey: Floats, opacity: Floats) -> list[tuple[Floats, Floats]]:
    """At each scale, how much brighter a pixel is than those around it, and its opacity.

    Brightness is reflectance times light, so the ratio cancels any light that varies slowly.
    """
    light, details = 16 * grey * opacity, []
    for _ in range(SCALES):
        own = light / np.maximum(opacity, 1)
        around = blur(light, 2) / np.maximum(blur(256 * opacity, 2) / 256, 1 / 256)
        contrast = (own - around) / (around + 16 * 3 * 4)  # four levels more, for noise in the dark
        details.append((np.rint(_UNIT * contrast) * (opacity > 0), opacity))
        light, opacity = (_halved(plane) for plane in (light, opacity))
    return details


def _halved(plane: Floats) -> Floats:
    return np.ceil(blur(256 * plane, 1)[::2, ::2] / 256)


def _arch(length: int) -> Floats:
    """Whole weights on a parabola, from 1 at the ends to 32 in the middle."""
    place = (np.arange(length) + 0.5) / length
    return np.ceil(128 * place * (1 - place))


def _bin(values: Floats, lower: float, upper: float, bins: int) -> np.ndarray:
    return ((values - lower) * (bins / (upper - lower))).clip(0, bins - 1).astype(np.intp)


def _tally(cells: np.ndarray, weights: Floats, bins: int) -> np.ndarray:
    return np.bincount(cells.ravel(), weights.ravel(), bins)


@compiled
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
