"""Cluster width, and the similarity coefficient that follows from it (section 2.1)."""

import numpy as np

from qmlib.core.progress import progress
from qmlib.core.threads import in_threads, row_blocks
from qmlib.core.types import Floats, read_only
from qmlib.densities.cells import Points, common_cells, refined
from qmlib.densities.density_set import DensitySet, require_densities
from qmlib.densities.width_loops import block_widths

MOST_PAIRWISE = 20_000  # a square matrix of 3.2 GB


def cluster_width(densities: DensitySet) -> float:
    """w = ∫ max fᵢ − 1 (equation 1): 0 for k equal densities, and k − 1 for disjoint ones.

    Parameters
    ----------
    densities : DensitySet

    Returns
    -------
    float

    Examples
    --------
    >>> cluster_width(DensitySet.from_histograms([[1, 1, 0], [0, 1, 1]], [0, 1, 2, 3]))
    0.5
    """
    masses = require_densities(densities).masses
    # Taking the first density away, in place of its integral 1, leaves equal ones at exactly 0.
    return min(float((masses.max(axis=0) - masses[0]).sum()), len(masses) - 1.0)


def width_error(densities: DensitySet) -> float:
    """The standard error of `cluster_width` on quasi-Monte Carlo points; grids have none.

    Parameters
    ----------
    densities : DensitySet

    Returns
    -------
    float

    Examples
    --------
    >>> from scipy.stats import multivariate_normal
    >>> pair = DensitySet.from_distributions([multivariate_normal([x, 0]) for x in (0, 1)])
    >>> 0 < width_error(pair) < 0.001
    True
    """
    from qmlib.densities.multivariate import standard_error

    sampled = isinstance(require_densities(densities).cells, Points)
    return standard_error(densities.masses) if sampled else 0.0


def similarity_coefficient(densities: DensitySet) -> float:
    """c = 1 − w / (k − 1) (equation 4), from 0 to 1. A single density has 1.

    Parameters
    ----------
    densities : DensitySet

    Returns
    -------
    float

    Examples
    --------
    >>> similarity_coefficient(DensitySet.from_histograms([[1, 0], [1, 0], [0, 1]], [0, 1, 2]))
    0.5
    """
    return 1 - cluster_width(densities) / max(len(densities) - 1, 1)


def pairwise_width(densities: DensitySet, other: DensitySet | None = None) -> Floats:
    """The matrix of w(f, g) = ½ ∫ |f − g| (equation 3), which is the total variation distance.

    Parameters
    ----------
    densities : DensitySet
    other : DensitySet, optional
        The densities to measure against, which may lie on another grid. By default, `densities`.

    Returns
    -------
    array of shape (len(densities), len(other))

    Examples
    --------
    >>> halves = DensitySet.from_histograms([[1, 0], [0, 1]], [0, 1, 2])
    >>> pairwise_width(halves, DensitySet.from_histograms([[1]], [1, 5]))
    array([[1.  ],
           [0.75]])
    """
    if other is None:
        return widths_within(require_densities(densities).masses)
    both = require_densities(densities), require_densities(other)
    cells = common_cells([each.cells for each in both])
    return widths_between(*(refined(each.masses, each.cells, cells) for each in both))


def widths_within(masses: Floats) -> Floats:
    """The widths among the rows of one matrix of masses. Each pair is computed once."""
    masses, count = read_only(masses), len(masses)
    widths = _empty_matrix(count, count)

    def fill(rows: slice) -> None:
        block = block_widths(masses[rows], masses[rows.start :])
        widths[rows, rows.start :], widths[rows.start :, rows] = block, block.T

    blocks = row_blocks(count, masses.size)
    for _ in progress(in_threads(fill, blocks), "Widths", len(blocks)):
        pass
    return widths


def widths_between(left: Floats, right: Floats) -> Floats:
    """The width from each row of `left` to each row of `right`, both on the same cells."""
    left, right = read_only(left), read_only(right)
    if left.ndim != 2 or left.shape[1:] != right.shape[1:]:
        raise ValueError(f"Masses of shapes {left.shape} and {right.shape} share no cells.")
    widths = _empty_matrix(len(left), len(right))

    def fill(rows: slice) -> None:
        widths[rows] = block_widths(left[rows], right)

    list(in_threads(fill, row_blocks(len(left), right.size)))
    return widths


def _empty_matrix(rows: int, columns: int) -> Floats:
    if rows * columns > MOST_PAIRWISE**2:
        raise ValueError(
            f"{rows:,} × {columns:,} widths need {8e-9 * rows * columns:.1f} GB; the limit is "
            f"{MOST_PAIRWISE:,} densities a side. FuzzyClustering and AutoClustering take more."
        )
    return np.empty((rows, columns))
