import numpy as np
import ot
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from qmlib import QuantileTable, pairwise_wasserstein
from qmlib.clustering.kmeans import WassersteinKMeans
from qmlib.clustering.ward import WassersteinWard
from qmlib.quantiles.wasserstein import (
    barycentres,
    wasserstein_correlation,
    wasserstein_split,
    wasserstein_std,
)

LEVELS = [0, 0.1, 0.25, 0.7, 1]


@pytest.fixture
def table():
    steps = np.random.default_rng(0).integers(0, 40, (6, 3, 5)) / 8
    return QuantileTable(steps.cumsum(axis=-1), LEVELS)


@pytest.fixture
def shapes():
    """Flat and two-peaked objects on the same range, beside noise in a far larger unit."""
    random = np.random.default_rng(0)
    signal = np.tile([[0, 4, 5, 6, 10], [0, 1, 5, 9, 10]], (6, 1)) + random.normal(0, 0.1, (12, 1))
    noise = random.normal(0, 1000, (12, 1)) + np.zeros(5)
    return QuantileTable(np.stack([signal, signal, noise], axis=1), [0, 0.4, 0.5, 0.6, 1])


def samples(table, count=4000):
    return table.at_levels((np.arange(count) + 0.5) / count).values


def test_distances_agree_with_pot(table):
    points = samples(table)
    expected = [[ot.wasserstein_1d(a.T, b.T, p=2).sum() ** 0.5 for a in points] for b in points]
    assert_allclose(pairwise_wasserstein(table), expected, rtol=1e-5, atol=1e-9)


def test_intervals_have_the_closed_form():
    distance = pairwise_wasserstein(QuantileTable([[[0, 2]], [[1, 9]]], [0, 1]))[0, 1]
    assert distance**2 == pytest.approx((5 - 1) ** 2 + (4 - 1) ** 2 / 3, rel=1e-14)


def test_more_levels_change_nothing(table):
    finer = table.at_levels(sorted([*LEVELS, 0.1 + 1e-12, 0.5]))
    assert_allclose(pairwise_wasserstein(finer), pairwise_wasserstein(table))


def test_far_from_the_origin_and_beside_an_outlier(table):
    values = np.concatenate([table.values + 1e13, table.values[:1] + 1e13, table.values[:1]])
    distances = pairwise_wasserstein(QuantileTable(values, LEVELS))
    assert_allclose(distances[:6, :6], pairwise_wasserstein(table), rtol=1e-13)
    assert distances[0, 6] == 0


def test_scaling_removes_units(table):
    other = QuantileTable(table.values * np.array([[1e-9], [1], [1e9]]), LEVELS)
    distances = pairwise_wasserstein(table, scale=True)
    assert_allclose(pairwise_wasserstein(other, scale=True), distances)
    assert (distances**2).mean() / 2 == pytest.approx(3)


def test_one_table_is_measured_against_another(table):
    other = table[2:].select([2, 0, 1])
    assert_allclose(pairwise_wasserstein(table[:3], other), pairwise_wasserstein(table)[:3, 2:])
    with pytest.raises(TypeError, match="Write scale=True"):
        pairwise_wasserstein(table, True)


def test_scaling_does_not_magnify_rounding_noise():
    same = QuantileTable([[[0, 0.1 + 0.2]], [[0, 0.3]]], [0, 1])
    assert not pairwise_wasserstein(same, scale=True).any()
    assert wasserstein_correlation(same).isna().all(axis=None)


def test_the_split_follows_the_moments_and_sums_to_the_distance(table):
    split, (a, b) = wasserstein_split(table, 0, "object 3"), samples(table[[0, 2]])
    assert_allclose(split["location"], (a.mean(1) - b.mean(1)) ** 2, rtol=1e-4)
    assert_allclose(split["size"], (a.std(1) - b.std(1)) ** 2, rtol=1e-3)
    assert split.sum(axis=None) == pytest.approx(pairwise_wasserstein(table)[0, 2] ** 2)


def test_a_point_differs_from_an_interval_in_no_shape():
    split = wasserstein_split(QuantileTable([[[1, 1]], [[0, 6]]], [0, 1]), 0, 1)
    assert_allclose(split, [[4, 3, 0]], atol=1e-14)


def test_barycentres_average_quantiles(table):
    centres = barycentres(table, list("bababa"))
    assert centres.objects == ("a", "b")
    assert_allclose(centres.values[0], table.values[1::2].mean(axis=0))
    with pytest.raises(ValueError, match="one label"):
        barycentres(table, [0, 1])


def test_deviation_and_correlation_agree_with_sums_over_samples(table):
    centred = (samples(table) - samples(barycentres(table))).transpose(1, 0, 2).reshape(3, -1)
    assert_allclose(wasserstein_std(table), centred.std(axis=1), rtol=1e-5)
    assert_allclose(wasserstein_correlation(table), np.corrcoef(centred), atol=1e-5)


def test_too_large_a_matrix_is_refused():
    with pytest.raises(ValueError, match="limited to 20,000"):
        pairwise_wasserstein(QuantileTable(np.zeros((20_001, 1, 2)), [0, 1]))


@pytest.mark.parametrize("method", [WassersteinKMeans, WassersteinWard])
def test_clusters_see_shape_on_a_common_scale(method, shapes):
    assert_array_equal(clone(method(2)).fit_predict(shapes), [0, 1] * 6)
    assert list(method(2, scale=False).fit_predict(shapes)) != [0, 1] * 6


@pytest.mark.parametrize("method", [WassersteinKMeans, WassersteinWard])
def test_clusters_cannot_outnumber_distinct_objects(method):
    with pytest.raises(ValueError, match="from 1 to 2"):
        method(3).fit(QuantileTable([[[0, 1]], [[0, 1]], [[2, 3]]], [0, 1]))


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_ward_cuts_tied_heights_into_the_number_asked_for(count):
    points = QuantileTable([[[x, x]] for x in (0, 1, 10, 11)], [0, 1])
    assert len(WassersteinWard(count).fit(points).barycentres_) == count


def test_k_means_predicts_on_the_scale_that_it_was_fitted_on(shapes):
    with pytest.raises(NotFittedError):
        WassersteinKMeans().predict(shapes)
    model = WassersteinKMeans().fit(shapes)
    assert_array_equal(model.predict(shapes.select([2, 1, 0])), model.labels_)
    assert_array_equal(model.predict(shapes[1]), [1])


def test_one_cluster_has_the_total_variance_for_inertia(table):
    model = WassersteinKMeans(1, scale=False).fit(table)
    assert model.inertia_ == pytest.approx(6 * (wasserstein_std(table) ** 2).sum())


def test_distances_are_filled_in_across_blocks_of_rows():
    places = np.random.default_rng(0).normal(size=600)
    table = QuantileTable(places[:, None, None] + [0, 1], [0, 1])
    assert_allclose(pairwise_wasserstein(table), np.abs(places[:, None] - places), atol=1e-12)
    assert_allclose(pairwise_wasserstein(table[:300], table), np.abs(places[:300, None] - places))
