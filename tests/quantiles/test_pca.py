import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import kendalltau, rankdata
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from qmlib import QuantilePCA, QuantileTable
from qmlib.quantiles.kendall import kendall_correlations
from qmlib.quantiles.pca import average_ranks


def random_table(seed=0):
    values = np.sort(np.random.default_rng(seed).integers(0, 9, (12, 4, 3)))
    return QuantileTable(values * [[1], [10], [100], [1]], [0, 0.5, 1])


@pytest.mark.parametrize("correlation", ["spearman", "kendall"])
def test_components_are_the_eigenvectors_of_pandas_rank_correlation(correlation):
    table = random_table()
    pca = QuantilePCA(correlation=correlation).fit(table)
    expected = pd.DataFrame(table.quantile_vectors).corr(correlation).to_numpy()
    vectors = pca.loadings_.to_numpy()
    assert np.allclose(vectors * pca.eigenvalues_ @ vectors.T, expected)
    assert (np.diff(pca.eigenvalues_) <= 0).all()
    assert pca.contributions_.sum() == pytest.approx(100)


def test_oil_gives_the_papers_first_component(oil):
    summary = QuantilePCA().fit(oil).summary()["PC1"]
    assert summary.iloc[2:].round(3).tolist() == [0.584, -0.448, 0.578, -0.077, 0.343]


def test_signs_do_not_depend_on_the_order_of_variables():
    table = random_table()
    backwards = QuantilePCA().fit(table.select(table.variables[::-1])).loadings_
    assert np.allclose(QuantilePCA().fit(table).loadings_, backwards[::-1])
    assert (backwards.sum() > 0).all()


def test_loadings_that_cancel_start_positive():
    assert (QuantilePCA().fit(random_table().select([0, 1])).loadings_.iloc[0] > 0).all()


def test_last_digit_noise_does_not_break_a_tie():
    assert average_ranks(np.array([0.1 + 0.2, 0.3, 1, 0, 1e-17])).tolist() == [
        3.5,
        3.5,
        5,
        1.5,
        1.5,
    ]


@pytest.mark.parametrize("values", [1.7e9 + np.arange(5) / 1000, [1e-9, 2e-9, 3e-9, 4e-9, 1e12]])
def test_small_real_differences_are_not_ties(values):
    assert (average_ranks(np.array(values)) == rankdata(values)).all()


@pytest.mark.parametrize(("scale", "spread"), [("std", np.std), ("range", np.ptp)])
def test_new_objects_are_scaled_as_the_fitted_ones(scale, spread):
    table, new = random_table(), random_table(1)[:2]
    pca = QuantilePCA(scale=scale).fit(table)
    old = table.quantile_vectors
    expected = (new.quantile_vectors - old.mean(0)) / spread(old, 0) @ pca.loadings_.to_numpy()
    scores = pca.transform(new.select(new.variables[::-1]))
    assert np.allclose(scores, expected)
    assert scores.index[4] == ("object 2", "50%")


def test_one_variable_is_its_own_component():
    assert QuantilePCA().fit(random_table().select(0)).contributions_.tolist() == [100]


def test_a_constant_variable_is_named():
    table = QuantileTable([[[1, 2], [5, 5]], [[2, 3], [5, 5]]], [0, 1], variables=["x", "flat"])
    with pytest.raises(ValueError, match="'flat' is constant"):
        QuantilePCA().fit(table)


def test_misuse_is_refused(oil):
    with pytest.raises(ValueError, match="'pearson'"):
        clone(QuantilePCA(correlation="pearson")).fit(oil)
    with pytest.raises(TypeError, match="QuantileTable"):
        QuantilePCA().fit(oil.values)
    with pytest.raises(NotFittedError):
        QuantilePCA().transform(oil)


@given(arrays(int, st.tuples(st.just(3), st.integers(0, 40)), elements=st.integers(0, 20)))
def test_kendall_correlations_are_scipys_tau_b(values):
    values = np.hstack([values, [[0, 1], [9, 2], [3, 30]]])  # no variable is constant
    expected = [[kendalltau(u, v).statistic for v in values] for u in values]
    assert np.allclose(kendall_correlations(rankdata(values, axis=1)), expected, atol=1e-14)


def test_kendall_counts_more_pairs_than_fit_in_32_bits():
    rising = np.arange(100_000.0)
    assert kendall_correlations(np.array([rising, -rising])).tolist() == [[1, -1], [-1, 1]]
