"""Cluster width, and the similarity coefficient that follows from it (section 2.1)."""

import numpy as np

from qmlib.core.progress import progress
from qmlib.core.threads import in_threads, row_blocks
from qmlib.core.types import Floats, read_only
from qmlib.densities.cells import Points
from qmlib.densities.density_set import DensitySet, require_densities
from qmlib.densities.width_loops import block_widths

MOST_PAIRWISE = 20_000  # a square matrix of 3.2 GB


def cluster_width(densities: DensitySet) -> float:
    """w = ∫ max fᵢ − 1 (equation 1): 0 for k equal densities, and k − 1 for disjoint ones."""
    masses = require_densities(densities).masses
    # Taking the first density away, in place of its integral 1, leaves equal ones at exactly 0.
    return min(float((masses.max(axis=0) - masses[0]).sum()), len(masses) - 1.0)


def width_error(densities: DensitySet) -> float:
    """The standard error of `cluster_width` on quasi-Monte Carlo points; grids have none."""
    from qmlib.densities.multivariate import standard_error

    sampled = isinstance(require_densities(densities).cells, Points)
    return standard_error(densities.masses) if sampled else 0.0


def similarity_coefficient(densities: DensitySet) -> float:
    """c = 1 − w / (k − 1) (equation 4), from 0 to 1. A single density has 1."""
    return 1 - cluster_width(densities) / max(len(densities) - 1, 1)


def pairwise_width(densities: DensitySet) -> Floats:
    """The square matrix of w(fᵢ, fⱼ) = ½ ∫ |fᵢ − fⱼ| (equation 3)."""
    return widths_within(require_densities(densities).masses)


def widths_within(masses: Floats) -> Floats:
    """The widths among the rows of one matrix of masses. Each pair is computed once."""
    masses, count = read_only(masses), len(masses)
    if count > MOST_PAIRWISE:
        raise ValueError(
            f"All the widths among {count:,} densities need {8e-9 * count**2:.1f} GB; the limit "
            f"is {MOST_PAIRWISE:,} densities. FuzzyClustering and AutoClustering take more."
        )
    widths = np.empty((count, count))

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
    widths = np.empty((len(left), len(right)))

    def fill(rows: slice) -> None:
        widths[rows] = block_widths(left[rows], right)

    list(in_threads(fill, row_blocks(len(left), right.size)))
    return widths
