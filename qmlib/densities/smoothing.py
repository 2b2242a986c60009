"""Gaussian kernel density estimates from counts on a grid, and the bandwidths that they use."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats

# The kernel stops at this many bandwidths, and its distribution function is read from a table.
REACH, _STEPS = 5, 400
_TABLE = ndtr(np.linspace(-REACH, REACH, 2 * REACH * _STEPS + 1))
_TABLE = np.append((_TABLE - _TABLE[0]) / np.ptp(_TABLE), 1.0)
_HEIGHT_AT_QUARTILE = 0.3178  # of the standard normal density


def scott_bandwidth(values: Floats, counts: Floats, axes: int, ddof: int = 0) -> float:
    """Scott's rule, h = σ n^(−1 / (d + 4)), for one of d variables."""
    total = counts.sum()
    offsets = values - values[counts.argmax()]  # so that a constant has a deviation of exactly 0
    variance = counts @ (offsets - counts @ offsets / total) ** 2 / ((total - ddof) or 1)
    return float(np.sqrt(variance) * total ** (-1 / (axes + 4)))


def adaptive_bandwidths(values: Floats, counts: Floats, axes: int) -> Floats:
    """A bandwidth for each distinct value, in rising order, by Abramson's square-root law.

    A nearest-neighbour estimate f of the density gives each value the scale s = φ(0.674) / f.
    Their median σ is the standard deviation of a normal sample, and neither outliers nor the gaps
    between modes inflate it. Then h = √(σ s) n^(−1 / (d + 4)).
    """
    if len(values) == 1:
        return np.zeros(1)
    total = counts.sum()
    levels = (counts.cumsum() - counts / 2) / total
    window = max(total**-0.5, counts.max() / total)
    ends = (levels + np.c_[[-window, window]]).clip(levels[0], levels[-1])
    with np.errstate(invalid="ignore"):  # the least and the greatest value have only one side
        slopes = (np.interp(ends, levels, values) - values) / (ends - levels)
    scales = _HEIGHT_AT_QUARTILE * np.fmin(*slopes)
    deviation = np.quantile(scales, 0.5, weights=counts, method="inverted_cdf")
    bandwidths = np.sqrt(deviation * scales) * total ** (-1 / (axes + 4))
    # A kernel narrower than half the step of rounded values would make a comb of them.
    return np.maximum(bandwidths, np.diff(values).min() / 2)


def smooth(masses: Floats, axis: int, edges: Floats, bandwidths: ArrayLike) -> Floats:
    """Spread masses along one axis of a grid, with one bandwidth or with one for each cell.

    The kernel is reflected at the outer edges, so no mass is lost. A bandwidth of 0 moves nothing.
    """
    rows = np.ascontiguousarray(masses.swapaxes(0, axis))
    spread = _spread(rows.reshape(len(rows), -1), edges, np.full(len(rows), bandwidths, float))
    return spread.reshape(rows.shape).swapaxes(0, axis)


@compiled
def _spread(masses: Floats, edges: Floats, bandwidths: Floats) -> Floats:
    """Share each row of `masses` among all the rows, by a kernel at the centre of its cell."""
    cells, spread = len(masses), np.zeros(masses.shape)
    for source in range(cells):
        if bandwidths[source] == 0 or cells == 1 or not masses[source].any():
            for x in range(masses.shape[1]):
                spread[source, x] += masses[source, x]
            continue
        scale = _STEPS / bandwidths[source]
        for outward in (-1, 1):
            # Walk away from the centre, turning back at either end, until the kernel runs out.
            cell, step, reached = source, outward, 0.5
            place = REACH * _STEPS + (edges[cell + 1] - edges[cell]) / 2 * scale
            while reached < 1:
                place = min(place, 2.0 * REACH * _STEPS)
                below = int(place)
                level = _TABLE[below] + (place - below) * (_TABLE[below + 1] - _TABLE[below])
                share, reached = max(level - reached, 0.0), level
                for x in range(masses.shape[1]):
                    spread[cell, x] += share * masses[source, x]
                if 0 <= cell + step < cells:
                    cell += step
                else:
                    step = -step
                place += (edges[cell + 1] - edges[cell]) * scale
    return spread
