"""Notebook 08's numerical check of the steps in the paper's proofs."""

import numpy as np
from numpy.typing import ArrayLike

from qmlib.densities import bounds
from qmlib.densities.density_set import DensitySet
from qmlib.densities.width import cluster_width


def at_most(small: ArrayLike, large: ArrayLike) -> bool:
    """Whether an inequality holds everywhere, apart from rounding."""
    return bool(np.all(np.asarray(small) <= np.asarray(large) + 1e-9))


def proof_steps(densities: DensitySet) -> dict[str, bool]:
    """Whether each of equations 15 to 23 holds as printed, with equal exponents."""
    f, k = densities.masses, len(densities)
    i, j = np.triu_indices(k, 1)
    geometric_mean = (f ** (1 / k)).prod(axis=0)
    affinity = bounds.matusita_affinity(densities)
    products = f[i] * f[j]
    root_of_sum = np.sqrt(products.sum(axis=0))
    pair_affinities = np.sqrt(products).sum(axis=1)
    d_1, d_k = (bounds.matusita_distances(densities, order)[i, j] for order in (1, k))
    factor = np.sqrt(2 / (k * (k - 1)))
    # Equations 18 and 20 are squared, since a root would magnify the rounding near 0.
    sides = {
        15: (geometric_mean, f.sum(axis=0)),
        16: (f.min(axis=0), geometric_mean),
        17: (1 - affinity, (k - 1) * (cluster_width(densities) + 1)),
        18: (d_1**2, 4 * (1 - pair_affinities**2)),
        19: (d_k**k, d_1),
        20: (pair_affinities**2, 1 - d_k ** (2 * k) / 4),
        21: (affinity, factor * root_of_sum.sum()),
        22: (root_of_sum, np.sqrt(products).sum(axis=0)),
        23: (affinity, factor * pair_affinities.sum()),
    }
    return {f"Equation {number} holds": at_most(*pair) for number, pair in sides.items()}
