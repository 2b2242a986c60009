"""The default description of an image: its colour and four features of its texture."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from qmlib.core.compiling import compiled_exactly
from qmlib.core.types import Floats, Integers, read_only
from qmlib.densities.cells import Grid
from qmlib.densities.images import texture
from qmlib.densities.images.colour import COLOUR_BINS, colour_counts
from qmlib.densities.images.filters import blur, gaussian, halved, plane_of
from qmlib.densities.images.pixels import Pixels
from qmlib.densities.smoothing import smooth

CONTRAST_BINS, RELIEF_BINS, PATTERN_BINS, GRAIN_BINS = 48, 32, len(texture.PATTERNS), 24
# Each scale is twice as coarse as the one before. The coarsest has too few pixels for shapes.
SCALES, SHAPE_SCALES = 4, 3
_RED, _GREEN, _BLUE, _OPACITY = np.eye(4, dtype=np.int64)  # mixes for `plane_of`
_LIGHT = 16 * (_RED + _GREEN + _BLUE)
_AROUND, _COVER = gaussian(2), gaussian(2, gain=256)
_DENOISING, _NEARBY = gaussian(0.7), gaussian(2.5)

_WHEEL = np.linspace(-1, 1, COLOUR_BINS + 1)
_SCALES, _SHAPE_SCALES = np.arange(SCALES + 1), np.arange(SHAPE_SCALES + 1)
ROBUST_GRIDS = {
    "colour": Grid([_WHEEL, _WHEEL]),
    "contrast": Grid([_SCALES, np.linspace(-1, 1, CONTRAST_BINS + 1)]),
    "relief": Grid([_SCALES, np.linspace(-4, 4, RELIEF_BINS + 1)]),
    "pattern": Grid([_SHAPE_SCALES, np.arange(PATTERN_BINS + 1)]),
    "grain": Grid([_SHAPE_SCALES, np.linspace(0, 1, GRAIN_BINS + 1)]),
}
_BANDWIDTHS = {"colour": 3 / 16, "contrast": 1 / 24, "relief": 1 / 4, "pattern": 0, "grain": 1 / 24}


def robust_counts(pixels: Pixels) -> dict[str, Integers]:
    """The counts of each part. A pixel counts in proportion to its opacity."""
    return dict(zip(ROBUST_GRIDS, _counts(read_only(pixels, np.uint8)), strict=True))


def robust_masses(counts: Mapping[str, np.ndarray]) -> Floats:
    """Smooth the counts. All parts weigh the same, and so do all scales of a part."""
    parts = []
    for name in ROBUST_GRIDS:
        rows = counts[name] @ _smoothing(name)
        if name == "colour":
            parts.append(_smoothing(name).T @ rows / rows.sum())
        else:
            parts.append(rows / (len(rows) * rows.sum(axis=1, keepdims=True)))
    return np.concatenate(parts, axis=None) / len(parts)


@compiled_exactly
def _counts(pixels: Pixels) -> tuple[Integers, ...]:
    """This is one compiled call, so that threads seldom wait for the interpreter's lock."""
    light, opacity = plane_of(pixels, _LIGHT), plane_of(pixels, _OPACITY)
    # Colour is read at half size. That of a single pixel is often the camera's doing, as in the
    # false rainbows of a glint.
    reds = halved(plane_of(pixels, _RED))
    greens = halved(plane_of(pixels, _GREEN))
    blues = halved(plane_of(pixels, _BLUE))
    colour = colour_counts(reds, greens, blues, halved(opacity))

    contrast = np.zeros((SCALES, CONTRAST_BINS), np.int64)
    relief = np.zeros((SCALES, RELIEF_BINS), np.int64)
    pattern = np.zeros((SHAPE_SCALES, PATTERN_BINS), np.int64)
    grain = np.zeros((SHAPE_SCALES, GRAIN_BINS), np.int64)
    for scale in range(SCALES):
        detail = texture.detail_of(light, opacity, blur(light, _AROUND), blur(opacity, _COVER))
        weights = texture.weights_by_detail(detail.ravel(), opacity.ravel())
        texture.count_contrast(contrast[scale], weights)
        texture.count_relief(relief[scale], weights)
        if scale < SHAPE_SCALES:
            texture.count_pattern(pattern[scale], blur(detail, _DENOISING), opacity)
            xx, yy, xy = texture.gradient_products(detail)
            xx, yy, xy = blur(xx, _NEARBY), blur(yy, _NEARBY), blur(xy, _NEARBY)
            texture.count_grain(grain[scale], xx, yy, xy, opacity)
            light, opacity = halved(light), halved(opacity)
    return colour, contrast, relief, pattern, grain


@cache
def _smoothing(part: str) -> Floats:
    """The share of each cell (row) that goes to each cell (column), along a part's last axis."""
    edges = ROBUST_GRIDS[part].edges[-1]
    return smooth(np.eye(len(edges) - 1), 1, edges, _BANDWIDTHS[part])
