"""From a table's distributions to masses on a grid and back, which joins the two papers."""

import numpy as np

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats, Integers
from qmlib.densities.cells import USUAL_MASSES, Grid, check_memory, shared_edges, with_point_cells
from qmlib.quantiles.distributions import LEVEL_DECIMALS, Distributions

LEAST_CELLS = 256
MOST_ROWS = 20_000  # a longer sample is stood for by this many of its quantiles
# The cells of a formula end near the level 1e-10, and a cell beyond may reach far into nothing.
_TRACE = 1e-9


def histogram_masses(histograms: Distributions) -> tuple[Floats, Grid]:
    """Masses on a grid that has every edge and point mass of the histograms, which loses nothing.

    Where that would pass `USUAL_MASSES`, the cells follow each histogram's quantiles instead.
    """
    points = histograms.lower[histograms.lower == histograms.upper]
    edges = with_point_cells(np.r_[histograms.lower, histograms.upper], points)
    most = max(USUAL_MASSES // len(histograms), LEAST_CELLS)
    if len(edges) > most + 1:
        quantiles = histograms.quantiles(np.linspace(0, 1, LEAST_CELLS + 1))
        edges = shared_edges(list(map(np.unique, quantiles)), points, most)
    check_memory(len(histograms), len(edges) - 1)
    return _masses(*histograms.bins, edges), Grid(edges)


def observations(samples: Distributions) -> list[Floats]:
    """The sorted rows of each sample, which are its quantiles at as many even levels."""
    counts = np.rint(np.diff(samples.coverage)[:, 0] / samples.row_share).clip(1, MOST_ROWS)
    levels = map(np.linspace, *samples.coverage.T, counts.astype(int))
    return [samples.take(slice(i, i + 1)).quantiles(own)[0] for i, own in enumerate(levels)]


def grid_distributions(masses: Floats, edges: Floats) -> Distributions:
    """The distributions of masses that are uniform within each cell."""
    blocks = []
    for block in np.array_split(masses, min(masses.size // 1_000_000 + 1, len(masses))):
        cumulative = block.cumsum(axis=1).round(LEVEL_DECIMALS)
        cumulative[cumulative < _TRACE] = 0
        cumulative[cumulative >= cumulative[:, -1:] - _TRACE] = 1
        lower, upper = (np.broadcast_to(ends, block.shape) for ends in (edges[:-1], edges[1:]))
        blocks.append(Distributions.from_equal_sizes(cumulative, lower, upper))
    return Distributions.concatenate(blocks)


@compiled
def _masses(
    offsets: Integers, cumulative: Floats, lower: Floats, upper: Floats, edges: Floats
) -> Floats:
    """Walk along each distribution function, and give every cell its rise."""
    masses = np.zeros((len(offsets) - 1, len(edges) - 1))
    for row in range(len(masses)):
        at, passed, reached = offsets[row], 0.0, 0.0
        for cell in range(masses.shape[1]):
            start, stop = edges[cell], edges[cell + 1]
            # A point mass lies before an edge only where that edge closes the point's own cell.
            while (
                at < offsets[row + 1] and upper[at] <= stop and (lower[at] < stop or start == stop)
            ):
                at, passed = at + 1, cumulative[at]
            if at == offsets[row + 1] or cell == masses.shape[1] - 1:
                masses[row, cell] = 1 - reached
                break
            share = (stop - lower[at]) / (upper[at] - lower[at]) if lower[at] < stop else 0.0
            level = min(max(passed + share * (cumulative[at] - passed), reached), 1.0)
            masses[row, cell], reached = level - reached, level
    return masses
