"""The paper's descriptions of an image: the density of its pixels' grey or RGB values."""

from collections.abc import Mapping

import numpy as np

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats, Integers
from qmlib.densities.cells import Grid
from qmlib.densities.images.pixels import Pixels
from qmlib.densities.smoothing import scott_bandwidth, smooth

VALUE_GRIDS = {"grey": Grid(np.linspace(0, 1, 257)), "rgb": Grid([np.linspace(0, 1, 33)] * 3)}


def grey_counts(pixels: Pixels) -> dict[str, Floats]:
    """Pixels at each of the 256 levels of grey, 0.299 R + 0.587 G + 0.114 B."""
    return {"grey": _opacities(pixels.reshape(-1, 4), True) / 255}


def rgb_counts(pixels: Pixels) -> dict[str, Floats]:
    """Pixels in each of 32 × 32 × 32 boxes of red, green and blue."""
    return {"rgb": _opacities(pixels.reshape(-1, 4), False).reshape(32, 32, 32) / 255}


def scott_masses(named_counts: Mapping[str, np.ndarray]) -> Floats:
    """Smooth either kind of counts, with Scott's bandwidth on each axis."""
    ((name, counts),) = named_counts.items()
    masses = counts / counts.sum()
    for axis, edges in enumerate(VALUE_GRIDS[name].edges):
        marginal = np.einsum(counts, range(counts.ndim), [axis], dtype=float)
        masses = smooth(masses, axis, edges, scott_bandwidth(edges[1:], marginal, counts.ndim))
    return masses.ravel()


@compiled
def _opacities(pixels: Pixels, grey: bool) -> Integers:
    """Sum the opacities in each cell. Unlike NumPy, this makes no copies of a huge photograph."""
    counts = np.zeros(256 if grey else 32**3, np.int64)
    for i in range(len(pixels)):
        red, green, blue = np.int64(pixels[i, 0]), np.int64(pixels[i, 1]), np.int64(pixels[i, 2])
        if grey:
            cell = (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16
        else:
            cell = (red >> 3) << 10 | (green >> 3) << 5 | blue >> 3
        counts[cell] += pixels[i, 3]
    return counts
