"""From quantiles to masses on a grid and back, which joins the two papers."""

import numpy as np

from qmlib.densities.cells import USUAL_MASSES, Grid, check_size, with_point_cells
from qmlib.quantiles.histograms import Floats, histogram_quantiles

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
        kept = np.quantile(quantiles, np.linspace(0, 1, most + 1), method="nearest")
        edges = with_point_cells(kept, np.intersect1d(kept, points))
    check_size(len(quantiles), len(edges) - 1)
    levels = (levels - levels[0]) / np.ptp(levels)
    # A point mass lies before an edge only where that edge closes the point's own cell.
    closes_point = np.diff(edges, prepend=-np.inf) == 0
    masses = np.empty((len(quantiles), len(edges) - 1))
    for row, values in zip(masses, quantiles, strict=True):
        up_to = np.interp(edges, values, levels, left=0)
        below = np.interp(-edges, -values[::-1], levels[::-1], left=1)
        row[:] = np.diff(np.maximum.accumulate(np.where(closes_point, up_to, below))[:-1], append=1)
    return masses, Grid(edges)


def grid_quantiles(masses: Floats, edges: Floats, levels: Floats) -> Floats:
    """The quantiles (objects × levels) of masses that are uniform within each cell."""
    blocks = []
    for block in np.array_split(masses, min(masses.size // 1_000_000 + 1, len(masses))):
        owner, cell = np.nonzero(block)
        bins = owner, edges[cell], edges[cell + 1], block[owner, cell]
        blocks.append(histogram_quantiles(*bins, levels)[0])
    return np.vstack(blocks)
