from itertools import product, starmap

import numpy as np
import pytest

from qmlib import AutoClustering, pairwise_width
from qmlib.datasets.suite import FAMILIES, STRAY, draw_case


@pytest.mark.parametrize("family", FAMILIES)
def test_an_objects_nearest_neighbour_is_in_its_own_cluster(family):
    case = draw_case(family, 3, False, seed=0)
    kept = case.truth != STRAY
    truth, widths = case.truth[kept], pairwise_width(case.densities[kept])
    assert set(truth) == {0, 1, 2}
    assert (truth[np.argsort(widths)[:, 1]] == truth).mean() > 0.95


def test_the_seed_fixes_the_set():
    first, again, other = (draw_case("gamma", 2, True, seed).densities.masses for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_count_is_right_in_nine_sets_of_ten():
    families = ["normal", "uniform chains", "Student", "bivariate"]
    cases = starmap(draw_case, product(families, range(1, 7), [False, True], [100]))
    right = [AutoClustering().fit(case.densities).n_clusters_ == case.n_clusters for case in cases]
    assert len(right) == 48
    assert np.mean(right) >= 0.9
