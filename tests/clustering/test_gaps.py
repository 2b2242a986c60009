import numpy as np
import pytest
from scipy.spatial.distance import cdist

from qmlib.clustering.gaps import Gaps, separation
from qmlib.clustering.graph import affinities, geodesic_distances, minimax_distances


def on_a_line(*places):
    return cdist(np.c_[list(places)], np.c_[list(places)])


@pytest.mark.parametrize("first", [100, 500])
def test_even_points_have_the_same_separation_wherever_they_are_cut(first):
    assert separation(np.arange(1000.0), first) == pytest.approx(12**0.5, 1e-3)


def test_an_object_does_not_vouch_for_itself():
    lines = Gaps(on_a_line(0, 1, 10, 12)).lines(np.array([0, 1]), np.array([2, 3]))
    np.testing.assert_allclose(lines[1], [1 - 100, 1 - 81, 81 - 4, 121 - 4])


def test_borders_link_neighbouring_clusters_closest_first():
    gaps = Gaps(on_a_line(0, 1, 30, 31, 5, 6))
    borders = [sorted(np.append(*pair)) for pair in gaps.borders(np.repeat([0, 1, 2], 2))]
    assert borders == [[0, 1, 4, 5], [2, 3, 4, 5]]


@pytest.mark.parametrize("shape", ["uniform", "normal", "exponential"])
def test_a_continuum_seldom_shows_a_gap(shape):
    draw, groups = getattr(np.random.default_rng(0), shape), np.split(np.arange(24), [18])
    chances = [Gaps(on_a_line(*np.sort(draw(size=24)))).chance(*groups) for _ in range(200)]
    assert np.mean(np.less(chances, 0.05)) < 0.1


def test_paths_go_on_growing_where_distances_stop():
    true = on_a_line(*np.arange(40) / 10)
    capped = true.clip(max=1)
    paths = geodesic_distances(capped, minimax_distances(capped))
    np.testing.assert_allclose(paths, true, atol=1e-5)


def test_tight_and_loose_groups_have_the_same_affinities():
    affinity = affinities(on_a_line(*range(8), *(1000 + 20 * np.arange(8))))
    np.testing.assert_allclose(affinity[:8, :8], affinity[8:, 8:], rtol=1e-4)
    assert affinity[0, 1] == pytest.approx(np.exp(-1 / (3 * 2.2)), 1e-4)
