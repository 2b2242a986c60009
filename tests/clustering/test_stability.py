import numpy as np
from scipy.spatial.distance import pdist, squareform

from qmlib.clustering.stability import overlaps, resampled_stability


def test_overlap_is_the_best_jaccard_index():
    found = overlaps(np.array([0, 0, 0, 1, 1]), np.array([2, 2, 0, 0, 0]))
    np.testing.assert_allclose(found, [2 / 3, 2 / 3])
    np.testing.assert_allclose(overlaps(np.array([0, 0, 0, 1]), np.zeros(4, int)), [3 / 4, 1 / 4])


def test_halves_of_a_chain_score_about_a_half_when_the_count_is_free():
    distances, halves = squareform(pdist(np.c_[:40])), np.repeat([0, 1], 20)
    stability = resampled_stability(distances, halves, None, np.random.RandomState(0))
    np.testing.assert_allclose(stability, 0.5, atol=0.05)
