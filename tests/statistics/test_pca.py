import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

from qmlib import DensitySet, DistributionPCA, QuantileTable, pairwise_wasserstein
from qmlib.densities.bounds import hellinger_distances


def samples(count, most_rows):
    random = np.random.default_rng(0)
    group = np.arange(count).repeat(random.integers(3, most_rows, count))
    x = random.lognormal(random.normal(size=count)[group] / 2, 0.7)
    frame = pd.DataFrame(
        {"g": group, "x": x, "y": 1e6 * random.poisson(2, len(group)), "same": 0.1}
    )
    return QuantileTable.from_samples(frame, "g")


@pytest.fixture(scope="module")
def table():
    return samples(12, 20)


@pytest.fixture(scope="module")
def densities():
    return DensitySet.from_histograms(np.random.default_rng(0).poisson(2, (9, 6)) + 0.1, range(7))


@pytest.mark.parametrize("scale", [True, False])
def test_all_components_keep_the_wasserstein_distances(table, scale):
    scores = DistributionPCA(scale=scale).fit_transform(table)
    assert list(scores.index) == list(table.objects)
    assert_allclose(squareform(pdist(scores)), pairwise_wasserstein(table, scale=scale), rtol=1e-6)


def test_a_table_with_more_bends_than_bands_keeps_its_distances():
    table = samples(150, 200)
    scores = DistributionPCA().fit_transform(table)
    assert_allclose(squareform(pdist(scores)), pairwise_wasserstein(table, scale=True), rtol=0.01)


def test_all_components_keep_hellingers_distances(densities):
    scores = DistributionPCA().fit_transform(densities)
    assert_allclose(squareform(pdist(scores)), hellinger_distances(densities), atol=1e-9)


@pytest.mark.parametrize("kind", ["table", "densities"])
def test_scores_do_not_depend_on_companions(kind, request):
    objects = request.getfixturevalue(kind)
    pca = DistributionPCA(3).fit(objects)
    assert_allclose(pca.transform(objects[4]), pca.scores_.iloc[[4]])
    assert pca.score(objects) == pytest.approx(pca.explained_variance_ratio_.sum())


@pytest.mark.parametrize("shape", [(12, 600), (600, 4), (40, 20)])
def test_a_few_components_are_the_first_of_all_for_any_shape_of_data(shape):
    random = np.random.default_rng(0)
    centres = random.normal(size=(shape[0], 2)) * [3, 1] @ random.normal(size=(2, shape[1]))
    table = QuantileTable.from_intervals(centres, centres + 1)
    few, every = (DistributionPCA(count).fit_transform(table) for count in (2, None))
    assert_allclose(few, every, atol=1e-9)


def test_scores_turn_back_into_the_objects(table, densities):
    pca = DistributionPCA().fit(table)
    back = pca.inverse_transform(pca.scores_)
    assert back.objects == table.objects
    assert_allclose(back.describe().iloc[:, :2], table.describe().iloc[:, :2], rtol=1e-6, atol=1e-6)
    pca = DistributionPCA().fit(densities)
    assert_allclose(pca.inverse_transform(pca.scores_).masses, densities.masses)


def test_far_scores_still_give_valid_distributions(table, densities):
    for column in DistributionPCA().fit(table).mode(2, [-30, 30]).distributions:
        edges = np.c_[column.lower, column.upper].reshape(2, -1)
        assert (np.diff(edges) >= -1e-9 * np.ptp(edges)).all()
    assert DistributionPCA().fit(densities).mode(1, [-9, 9]).masses.min() == 0


def test_a_mode_stays_within_the_data_but_a_new_object_need_not():
    pca = DistributionPCA().fit(QuantileTable.from_intervals([0, 0, 0, 90], [1, 1, 1, 100]))
    ends = pca.mode(1, [-1, 0, 2]).values[:, 0]
    assert_allclose(ends, [[0, 0], [22.5, 25.75], [100, 100]])
    far = QuantileTable.from_intervals([180], [199])
    assert_allclose(pca.inverse_transform(pca.transform(far)).values, far.values)


def test_densities_on_a_finer_grid_get_the_same_scores(densities):
    finer = DensitySet.from_histograms(densities.masses.repeat(2, axis=1), np.arange(13) / 2)
    pca = DistributionPCA(3).fit(densities)
    assert_allclose(pca.transform(finer), pca.scores_)


def test_a_constant_variable_has_no_share(table):
    shares = DistributionPCA(2).fit(table).variable_shares_
    assert_allclose(shares.loc["same"], 0, atol=1e-20)
    assert_allclose(shares.sum(), 1)


def test_equal_objects_have_one_empty_component():
    pca = DistributionPCA().fit(QuantileTable.from_intervals([0, 0], [1, 1]))
    assert not pca.scores_.to_numpy().any()


def test_bad_input_is_named(table):
    with pytest.raises(ValueError, match="at most 12 components"):
        DistributionPCA(13).fit(table)
    with pytest.raises(KeyError, match="no variable 'y'"):
        DistributionPCA().fit(table).transform(table.select("x"))
    with pytest.raises(TypeError, match="not ndarray"):
        DistributionPCA().fit(np.eye(3))
