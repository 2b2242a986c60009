import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from qmlib import DensitySet, cluster_width, pairwise_width, similarity_coefficient
from qmlib.densities import bounds
from qmlib.densities.width import widths_between


def histograms(counts):
    return DensitySet.from_histograms(counts, np.arange(np.shape(counts)[1] + 1))


def random_set(objects, cells):
    return histograms(np.random.default_rng(0).random((objects, cells)))


shapes = st.tuples(st.integers(2, 6), st.integers(1, 7))
counts = arrays(int, shapes, elements=st.integers(0, 9), fill=st.nothing())
sets = counts.filter(lambda rows: rows.any(axis=1).all()).map(histograms)


def test_a_case_worked_by_hand():
    densities = histograms([[5, 3, 2, 0], [2, 4, 3, 1], [0, 1, 3, 6]])
    assert cluster_width(densities) == pytest.approx(0.8)
    assert similarity_coefficient(densities) == pytest.approx(0.6)
    assert_allclose(pairwise_width(densities)[0], [0, 0.3, 0.7])


def test_single_equal_and_disjoint_densities():
    for rows, width, similarity in ([[1, 2]], 0, 1), ([[1, 2, 4]] * 3, 0, 1), (np.eye(4), 3, 0):
        assert cluster_width(histograms(rows)) == width
        assert similarity_coefficient(histograms(rows)) == similarity


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (7, 513), (67, 5), (131, 1100)])
def test_the_kernel_agrees_with_scipy_across_block_boundaries(shape):
    densities = random_set(*shape)
    expected = cdist(densities.masses, densities.masses, "cityblock") / 2
    widths = pairwise_width(densities)
    assert_allclose(widths, expected, atol=1e-13)
    assert (widths == widths.T).all() and not widths.diagonal().any()
    assert_allclose(widths_between(densities.masses, densities.masses[:3]), expected[:, :3])


def test_threads_and_a_fork_give_the_same_bits(monkeypatch):
    densities = random_set(300, 200)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    expected = pairwise_width(densities)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(pairwise_width, [densities] * 3))
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            results.append(pool.apply_async(pairwise_width, [densities]).get(60))
    for result in results:
        assert_array_equal(result, expected)


def test_bare_arrays_other_cells_and_huge_matrices_are_refused():
    with pytest.raises(TypeError, match="DensitySet"):
        cluster_width(np.eye(2))
    with pytest.raises(ValueError, match="share no cells"):
        widths_between(np.eye(2), np.eye(3))
    with pytest.raises(ValueError, match="limit is 20,000"):
        pairwise_width(random_set(20_001, 1))


@given(sets, st.integers(1, 5))
def test_the_union_identities(densities, cut):
    cut = min(cut, len(densities) - 1)
    width = cluster_width(densities)
    assert bounds.union_width(densities[:cut], densities[cut:]) == pytest.approx(width, abs=1e-12)
    assert cluster_width(densities[:cut]) <= width + 1e-12
    assert 0 <= similarity_coefficient(densities) <= 1


@given(sets, st.floats(0.05, 0.95), st.integers(0, 99))
def test_every_bound_holds(densities, beta, seed):
    exponents = np.random.default_rng(seed).dirichlet(np.ones(len(densities)))
    limits, width = bounds.width_bounds(densities, exponents, beta), cluster_width(densities)
    assert limits.drop("8, upper").max() - 1e-7 <= width <= limits["8, upper"] + 1e-12
    assert limits["12"] <= limits["12, sharpened"] + 1e-12
    to_mean = bounds.width_to_mean(densities)
    assert limits["8, lower"] - 1e-12 <= to_mean <= limits["8, upper"] + 1e-12


def test_the_bounds_worked_by_hand():
    densities = histograms([[1, 0], [1, 1], [1, 3]])
    affinity = (1 / 2 * 1 / 4) ** (1 / 3)
    pairs = [0, 1], [0, 2], [1, 2]
    cubes = [np.abs(np.diff(np.cbrt(densities[pair].masses), axis=0)) ** 3 for pair in pairs]
    pair_affinities = 0.5**0.75 + 0.25**0.75 + 0.5**0.25 * (0.25**0.75 + 0.75**0.75)
    expected = {
        "8, lower": 0.75,
        "12": 1.5 * (1 - affinity) - 1,
        "12, sharpened": (1 - affinity) / 2,
        "13": 2 - pair_affinities,
        "14": 0.5 - 0.5 * sum(np.sqrt(1 - cube.sum() ** 2 / 4) for cube in cubes),
        "8, upper": 2 / 3 * (0.5 + 0.75 + 0.25),
    }
    assert bounds.width_bounds(densities, beta=0.25).to_dict() == pytest.approx(expected)
    assert bounds.width_to_mean(densities) == pytest.approx((5 + 1 + 4) / 12)


@given(sets)
def test_hellinger_follows_from_the_affinity_and_brackets_the_width(densities):
    pair = densities[:2]
    squared = bounds.hellinger_distances(pair)[0, 1] ** 2
    assert squared == pytest.approx(1 - bounds.matusita_affinity(pair), abs=1e-12)
    assert squared - 1e-12 <= cluster_width(pair) <= np.sqrt(squared * (2 - squared)) + 1e-12


def test_exponents_belong_to_their_densities_and_sum_to_one():
    pair = histograms([[1, 0], [1, 3]])
    assert bounds.toussaint_affinity(pair, [0.2, 0.8]) == pytest.approx(0.25**0.8)
    with pytest.raises(ValueError, match="sum to 1"):
        bounds.toussaint_affinity(pair, [0.5, 0.6])
