from dataclasses import replace

import numpy as np
from scipy.stats import norm

from qmlib import DensitySet
from qmlib.datasets.suite import STRAY, Case
from qmlib.workbook.studies.better_clustering import METHODS, contest, hdbscan


def two_clusters(size, separation):
    truth, edges = np.repeat([0, 1], size), np.linspace(0, 1, 65)
    means = 0.35 + 0.02 * (separation * truth + np.random.default_rng(0).normal(size=2 * size))
    masses = np.diff(norm.cdf(edges, means[:, None], 0.08))
    return Case("two clusters", 2, DensitySet.from_histograms(masses, edges), truth)


def test_every_method_parts_two_distant_clusters():
    results = contest([two_clusters(8, 25)], seed=0)
    assert results[["found", "error", "right"]].to_numpy().tolist() == [[2, 0, True]] * len(METHODS)


def test_strays_are_not_scored():
    case = replace(two_clusters(3, 10), truth=np.array([0, 0, STRAY, STRAY, 1, 1]))
    results = contest([case], 0, {"lumps": lambda d, k, seed: [0, 0, 0, 0, 0, 1]})
    assert results["error"].tolist() == [25]


def test_hdbscan_gives_one_cluster_where_it_sees_only_noise():
    assert len(set(hdbscan(two_clusters(4, 0).densities))) == 1
