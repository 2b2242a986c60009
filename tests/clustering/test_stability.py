import numpy as np

from qmlib.clustering.stability import overlaps, resampled_stability


def test_overlap_is_the_best_jaccard_index():
    found = overlaps(np.array([0, 0, 0, 1, 1]), np.array([2, 2, 0, 0, 0]))
    np.testing.assert_allclose(found, [2 / 3, 2 / 3])
    np.testing.assert_allclose(overlaps(np.array([0, 0, 0, 1]), np.zeros(4, int)), [3 / 4, 1 / 4])


def test_cuts_through_a_ring_are_less_stable_than_rings_apart():
    angles, halves = np.linspace(0, 2 * np.pi, 30, endpoint=False), np.repeat([0, 1], 15)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    cut, apart = (
        resampled_stability(points, halves, np.random.RandomState(0))
        for points in (ring, ring + 9 * halves[:, None])
    )
    assert cut.max() < 0.7
    assert apart.tolist() == [1, 1]
