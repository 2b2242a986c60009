import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from qmlib.clustering.gaps import Gaps, valley_evidence
from qmlib.clustering.graph import affinities, path_lengths


def on_a_line(*places):
    return cdist(np.c_[list(places)], np.c_[list(places)])


def test_evidence_is_the_likelihood_ratio_of_exponential_spacings():
    line = np.array([0, 1, 2, 3, 13, 14, 15, 16.0])
    spacings = np.diff(line)
    with_valley = stats.expon.logpdf(spacings, scale=spacings).sum()
    without = stats.expon.logpdf(spacings, scale=spacings.mean()).sum()
    assert valley_evidence(line, 4) == pytest.approx(with_valley - without)


def test_points_with_one_peak_show_no_valley():
    even = np.linspace(0.01, 0.99, 60)
    for line in (even, stats.norm.ppf(even), stats.expon.ppf(even)):
        assert max(valley_evidence(line, left) for left in range(60)) < 1e-9


def test_ties_give_finite_evidence_and_mirror_images_agree():
    line = np.array([0, 0, 0, 0, 0, 1, 1, 1.0])
    assert 10 < valley_evidence(line, 5) == valley_evidence(-line[::-1], 3) < 100


def test_an_object_does_not_vouch_for_itself():
    leanings = Gaps(on_a_line(0, 1, 10, 12)).leanings((0, 1), (2, 3))
    np.testing.assert_allclose(leanings, [1 - 100, 1 - 81, 81 - 4, 121 - 4], rtol=1e-5)


def test_paths_go_on_growing_where_widths_stop():
    true = on_a_line(*np.arange(40) / 10)
    np.testing.assert_allclose(path_lengths(true.clip(max=1)), true, atol=1e-5)


def test_copies_are_no_distance_apart():
    assert path_lengths(on_a_line(0, 0, 5))[0, 1] < 1e-5


def test_tight_and_loose_groups_have_the_same_affinities():
    affinity = affinities(on_a_line(*range(8), *(1000 + 20 * np.arange(8))))
    np.testing.assert_allclose(affinity[:8, :8], affinity[8:, 8:], rtol=1e-4)
    assert affinity[0, 1] == pytest.approx((1 + 1 / (4 * 3 * 2.2)) ** -4)
