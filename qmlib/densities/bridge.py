"""From quantiles to masses on a grid and back, which joins the two papers."""

import numpy as np

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats, read_only
from qmlib.densities.cells import USUAL_MASSES, Grid, check_memory, with_point_cells
from qmlib.quantiles.histograms import histogram_distributions

LEAST_CELLS = 256


def quantile_masses(quantiles: Floats, levels: Floats) -> tuple[Floats, Grid]:
    """Masses of distributions that are uniform between their quantiles (objects × levels).

    Every quantile is an edge and every repeated one a point mass, which loses nothing. Where
    that would pass `USUAL_MASSES`, the edges are evenly spaced ranks among the quantiles.
    """
    points = quantiles[:, 1:][np.diff(quantiles) == 0]
    edges = with_point_cells(quantiles.ravel(), points)
    most = max(USUAL_MASSES // len(quantiles), LEAST_CELLS)
    if len(edges) > most:
        ranks = np.rint(np.linspace(0, 1, most + 1) * (quantiles.size - 1)).astype(int)
        kept = np.sort(quantiles, axis=None)[ranks]
        edges = with_point_cells(kept, np.intersect1d(kept, points))
    check_memory(len(quantiles), len(edges) - 1)
    levels = (levels - levels[0]) / np.ptp(levels)
    masses = np.zeros((len(quantiles), len(edges) - 1))
    _fill(masses, read_only(quantiles), levels, edges)
    return masses, Grid(edges)


def grid_quantiles(masses: Floats, edges: Floats, levels: Floats) -> Floats:
    """The quantiles (objects × levels) of masses that are uniform within each cell."""
    blocks = []
    for block in np.array_split(masses, min(masses.size // 1_000_000 + 1, len(masses))):
        owner, cell = np.nonzero(block)
        bins = owner, edges[cell], edges[cell + 1], block[owner, cell]
        blocks.append(histogram_distributions(*bins).quantiles(levels))
    return np.vstack(blocks)


@compiled
def _fill(masses: Floats, quantiles: Floats, levels: Floats, edges: Floats) -> None:
    """Walk along each distribution function, and give every cell its rise."""
    for row in range(len(masses)):
        values, passed, reached = quantiles[row], 0, 0.0
        for cell in range(masses.shape[1]):
            lower, upper = edges[cell], edges[cell + 1]
            # A point mass lies before an edge only where that edge closes the point's own cell.
            while passed < len(values) and (values[passed] < upper or values[passed] == lower):
                passed += 1
            if passed == len(values) or cell == masses.shape[1] - 1:
                masses[row, cell] = max(1 - reached, 0.0)
                break
            if passed:
                share = (upper - values[passed - 1]) / (values[passed] - values[passed - 1])
                level = max((1 - share) * levels[passed - 1] + share * levels[passed], reached)
                masses[row, cell], reached = level - reached, level
