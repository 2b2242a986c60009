"""Gaussian kernel density estimates from counts on a grid, one axis at a time."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats

# The kernel stops at this many bandwidths, and its distribution function is read from a table.
REACH, _STEPS = 5, 400
_TABLE = ndtr(np.linspace(-REACH, REACH, 2 * REACH * _STEPS + 1))
_TABLE = np.append((_TABLE - _TABLE[0]) / np.ptp(_TABLE), 1.0)


def scott_bandwidths(deviations: Floats, count: float | Floats) -> Floats:
    """Scott's rule, h = σ n^(−1 / (d + 4)), for standard deviations on d axes (the last index)."""
    return deviations * count ** (-1 / (deviations.shape[-1] + 4))


def smooth(
    counts: np.ndarray, edges: Sequence[Floats], bandwidths: Sequence[float] | Floats | None = None
) -> Floats:
    """Spread one object's counts by a Gaussian kernel, into masses of that shape that sum to 1.

    The kernel is reflected at the outer edges, so no mass is lost there. Without `bandwidths`
    (one an axis, in the units of the edges), they follow from the counts by Scott's rule.
    An axis with bandwidth 0 stays as it is.
    """
    total = counts.sum()
    masses = counts / total
    axes = range(counts.ndim)
    margins = [masses.sum(axis=tuple(other for other in axes if other != axis)) for axis in axes]
    if bandwidths is None:
        deviations = np.array([_deviation(*pair) for pair in zip(margins, edges, strict=True)])
        bandwidths = scott_bandwidths(deviations, total)
    for margin, axis, bandwidth in zip(margins, edges, bandwidths, strict=True):
        filled = np.flatnonzero(margin)
        spread = _spread(np.array(axis, dtype=float), filled, float(bandwidth))
        # Each product also moves its axis to the back, so all end in their places.
        masses = masses.reshape(len(margin), -1)[filled].T @ spread
    return masses.reshape(counts.shape)


def _deviation(margin: Floats, edges: Floats) -> float:
    centres = (edges[:-1] + edges[1:]) / 2 - edges[0]
    return float(np.sqrt(margin @ (centres - margin @ centres) ** 2))


@compiled
def _spread(edges: Floats, sources: np.ndarray, bandwidth: float) -> Floats:
    """For each source cell, the share of a kernel at its centre that falls in every cell."""
    cells = len(edges) - 1
    shares = np.zeros((len(sources), cells))
    for row, source in enumerate(sources):
        if bandwidth == 0 or cells == 1:
            shares[row, source] = 1.0
            continue
        scale = _STEPS / bandwidth
        for outward in (-1, 1):
            # Walk away from the centre, turning back at either end, until the kernel runs out.
            cell, step, reached = source, outward, 0.5
            place = REACH * _STEPS + (edges[cell + 1] - edges[cell]) / 2 * scale
            while reached < 1:
                place = min(place, 2.0 * REACH * _STEPS)
                below = int(place)
                level = _TABLE[below] + (place - below) * (_TABLE[below + 1] - _TABLE[below])
                shares[row, cell] += max(level - reached, 0.0)
                reached = level
                if 0 <= cell + step < cells:
                    cell += step
                else:
                    step = -step
                place += (edges[cell + 1] - edges[cell]) * scale
    return shares
