"""Kernel density estimates of many samples on one grid."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.densities.cells import USUAL_MASSES, Grid, check_size, with_point_cells
from qmlib.densities.smoothing import REACH, scott_bandwidths, smooth

CELLS_PER_AXIS = {1: 256, 2: 64, 3: 32, 4: 13, 5: 8}

# A sample's quantiles at these levels, moved by these many bandwidths, outline its estimate.
_LEVELS = (np.arange(64) + 0.5) / 64
_OFFSETS = ndtri((np.arange(1, 65) * (5**0.5 - 1) / 2) % 1)


def sample_masses(samples: Sequence[Any], names: Sequence[str], bounds: Any) -> tuple[Floats, Grid]:
    """Count each sample (observations × variables) on shared cells, and smooth the counts."""
    arrays = list(map(_as_observations, samples, names))
    axes = arrays[0].shape[1]
    for name, array in zip(names, arrays, strict=True):
        if array.shape[1] != axes:
            raise ValueError(f"Objects {names[0]!r} and {name!r} differ in number of variables.")
    if axes not in CELLS_PER_AXIS:
        raise ValueError(
            f"A sample is observations × variables, with 1 to {max(CELLS_PER_AXIS)} variables, but "
            f"these have {axes}. Estimate variables apart and join them with DensitySet.combine."
        )
    check_size(len(arrays), CELLS_PER_AXIS[axes] ** axes)
    bandwidths = np.array([_bandwidths(array) for array in arrays])
    ranges = np.array([(array.min(axis=0), array.max(axis=0)) for array in arrays])
    limits = _limits(bounds, axes)
    outside = ((ranges < limits[0]) | (ranges > limits[1])).any(axis=(1, 2))
    if outside.any():
        raise ValueError(f"Object {names[outside.argmax()]!r} has values outside {bounds}.")
    lower = np.maximum((ranges[:, 0] - REACH * bandwidths).min(axis=0), limits[0])
    upper = np.minimum((ranges[:, 1] + REACH * bandwidths).max(axis=0), limits[1])
    picked = np.array([np.sort(a, axis=0)[(_LEVELS * len(a)).astype(int)] for a in arrays])
    outlines = (picked + _OFFSETS[:, None] * bandwidths[:, None]).clip(lower, upper)
    grid = Grid(
        [_edges(outlines[..., j], bandwidths[:, j], lower[j], upper[j], axes) for j in range(axes)]
    )
    check_size(len(arrays), len(grid))
    masses = np.empty((len(arrays), len(grid)))
    for i in progress(range(len(arrays)), "Densities"):
        places = tuple(map(_cell_numbers, grid.edges, arrays[i].T))
        counts = np.bincount(np.ravel_multi_index(places, grid.shape), minlength=len(grid))
        masses[i] = smooth(counts.reshape(grid.shape), grid.edges, bandwidths[i]).ravel()
    return masses, grid


def _as_observations(sample: Any, name: str) -> Floats:
    try:
        array = np.asarray(sample, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Object {name!r} is not an array of numbers: {error}") from None
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(f"Object {name!r} needs a list of observations, not shape {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"Object {name!r} has a missing or infinite value.")
    return array.reshape(len(array), -1)


def _bandwidths(array: Floats) -> Floats:
    # Measuring from the first observation makes a constant's deviation exactly 0.
    deviations = (array - array[0]).std(axis=0, ddof=min(len(array) - 1, 1))
    return scott_bandwidths(deviations, len(array))


def _limits(bounds: Any, axes: int) -> Floats:
    """The least and the greatest value allowed on each axis."""
    pairs = np.array((None, None) if bounds is None else bounds, dtype=float)
    if pairs.shape not in ((2,), (axes, 2)):
        raise ValueError(f"bounds must be (lower, upper), or such a pair per variable: {bounds}")
    return np.broadcast_to(np.where(np.isnan(pairs), (-np.inf, np.inf), pairs), (axes, 2)).T


def _edges(outlines: Floats, bandwidths: Floats, lower: float, upper: float, axes: int) -> Floats:
    """Space half the edges evenly and half by the densities, so that narrow ones get theirs."""
    if lower == upper:
        return np.array([lower, upper])
    count, constant = CELLS_PER_AXIS[axes], bandwidths == 0
    most = max(count, min(8 * count**axes, USUAL_MASSES / len(outlines)) ** (1 / axes))
    if not constant.all():  # samples far apart need more cells than usual
        count = int(np.clip(2 * (upper - lower) / np.median(bandwidths[~constant]), count, most))
    pooled = np.concatenate([[lower], np.sort(outlines, axis=None), [upper]])
    blend = np.linspace(0, 1, len(pooled)) + (pooled - lower) / (upper - lower)
    edges = np.interp(np.linspace(0, 2, count + 1), blend, pooled)
    points = np.unique(outlines[constant, 0])
    return with_point_cells(edges, points[:: int(2 * len(points) / most) + 1])


def _cell_numbers(edges: Floats, values: Floats) -> np.ndarray:
    """The cell of each value; where a point has a cell of its own, that one."""
    after = np.searchsorted(edges, values, "right")
    on_point = (after > 1) & (edges[after - 2] == values)
    return np.minimum(after - 1 - on_point, len(edges) - 2)
