"""The six methods of the cluster-width paper's examples, with the paper's settings."""

import numpy as np

from qmlib.densities.baselines import COMPARISON_METHODS
from qmlib.densities.density_set import DensitySet
from qmlib.densities.fuzzy import FuzzyClustering
from qmlib.densities.self_updating import SelfUpdatingClustering


def fca(densities: DensitySet, n_clusters: int, seed: int, fuzziness: float = 2) -> FuzzyClustering:
    """Algorithm 2 as the paper states it: one run, from a random partition matrix."""
    start = np.random.default_rng(seed).dirichlet(np.ones(n_clusters), len(densities))
    settings = FuzzyClustering(n_clusters, fuzziness=fuzziness, init=start, max_iter=5000, tol=1e-4)
    return settings.fit(densities)


# By the names of the rows of Tables 1 and 2.
METHODS = COMPARISON_METHODS | {
    "FCA (proposed)": lambda densities, n_clusters, seed: fca(densities, n_clusters, seed).labels_
}


def representatives(model: FuzzyClustering | SelfUpdatingClustering) -> DensitySet:
    """A fit's representative densities under the paper's names, which count from 1."""
    names = [f"cluster {label + 1}" for label in range(model.n_clusters_)]
    return model.representatives_.renamed(names)
