from itertools import combinations

import numpy as np
import pytest
from scipy.stats import norm, vonmises_fisher

from qmlib import DensitySet, SelfUpdatingClustering, cluster_width
from qmlib.clustering.validity import error_rate
from qmlib.densities import baselines
from qmlib.densities.baselines import COMPARISON_METHODS

EVEN = np.linspace(-6, 16, 89)


def normals(means, edges=EVEN):
    return DensitySet.from_histograms(np.diff(norm.cdf(edges, np.c_[means])), edges)


@pytest.mark.parametrize("name", COMPARISON_METHODS)
@pytest.mark.parametrize("edges", [EVEN, np.union1d(EVEN, np.linspace(4, 4.2, 300))])
def test_clear_groups_of_unequal_size_are_found_on_any_cells(name, edges):
    truth = np.repeat([0, 1, 2], [12, 20, 15])
    means = 5 * truth + np.random.default_rng(0).normal(0, 0.15, len(truth))
    assert COMPARISON_METHODS[name](normals(means, edges), 3, 0).tolist() == truth.tolist()


def test_k_means_weighs_cells_by_their_size():
    # The first pair of cells holds the larger difference in mass, the second that in density.
    masses = [[0.25 + a, 0.25 - a, 0.25 + b, 0.25 - b] for a in (-0.2, 0.2) for b in (-0.1, 0.1)]
    densities = DensitySet.from_histograms(masses, [0, 10, 20, 21, 22])
    assert baselines.k_means(densities, 2, 0).tolist() == [0, 1, 0, 1]


def test_k_means_takes_a_point_mass():
    densities = DensitySet.from_histograms([[9, 1], [8, 2], [1, 9], [2, 8]], [0, 0, 1])
    assert baselines.k_means(densities, 2, 0).tolist() == [0, 0, 1, 1]


def test_goh_vidal_follows_a_chain_that_k_means_cuts():
    means = np.r_[np.linspace(0, 3, 60), np.linspace(3.8, 4, 15)]
    truth = means > 3.5
    assert error_rate(truth, baselines.goh_vidal(normals(means), 2, 0)) == 0
    assert error_rate(truth, baselines.k_means(normals(means), 2, 0)) > 0.2


@pytest.mark.parametrize("seed", range(5))
def test_merging_agrees_with_trying_every_union(seed):
    masses = np.random.default_rng(seed).dirichlet(np.ones(6), 12)
    densities = DensitySet.from_histograms(masses, range(7))
    clusters = [[i] for i in range(12)]
    while len(clusters) > 3:
        a, b = min(combinations(clusters, 2), key=lambda p: cluster_width(densities[p[0] + p[1]]))
        clusters = [other for other in clusters if other not in (a, b)] + [a + b]
    labels = baselines.vovan_pham_gia(densities, 3, 0)
    found = [np.flatnonzero(labels == label).tolist() for label in range(3)]
    assert found == sorted(map(sorted, clusters))


def test_the_mixture_tells_a_tight_cluster_from_the_loose_one_beside_it():
    centres = np.array([[1.0] * 12, [1.3, 0.7] + [1] * 10])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    laws = vonmises_fisher(centres[0], 5000, seed=0), vonmises_fisher(centres[1], 200, seed=1)
    roots = np.vstack([law.rvs(100) for law in laws])
    densities, truth = DensitySet.from_histograms(roots**2, np.arange(13)), np.repeat([0, 1], 100)
    assert (baselines.montanari_calo(densities, 2, 0) == truth).mean() > 0.98
    assert (baselines.k_means(densities, 2, 0) == truth).mean() < 0.9


def test_chen_hung_has_twice_the_papers_window():
    densities = normals(np.random.default_rng(0).uniform(0, 8, 60))
    found = baselines.chen_hung(densities, 2, 0).tolist()
    assert found == SelfUpdatingClustering(window=0.2).fit(densities).labels_.tolist()
    assert found != SelfUpdatingClustering().fit(densities).labels_.tolist()
