import pickle
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score, homogeneity_score

from qmlib import (
    AutoClustering,
    DensitySet,
    QuantileTable,
    WassersteinKMeans,
    similarity_coefficient,
)
from qmlib.clustering import auto
from qmlib.clustering.validity import error_rate
from qmlib.core.paths import DATA
from qmlib.datasets.image_sets import load_flowers, load_textures
from qmlib.datasets.synthetic import student_classes, uniform_classes

EDGES = np.linspace(-10, 50, 241)
TURN = np.array([[1, 1], [-1, 1]])  # so that both variables have one scale


def normals(means, deviation=1.0):
    cumulative = stats.norm.cdf(EDGES, np.asarray(means, float)[:, None], deviation)
    return DensitySet.from_histograms(np.diff(cumulative), EDGES)


def intervals(centres, seed=0):
    centres = np.asarray(centres, float).reshape(len(centres), -1)
    radii = np.random.default_rng(seed).uniform(0.8, 1.2, centres.shape)
    return QuantileTable.from_intervals(centres - radii, centres + radii)


def from_rows(values):
    """A table from raw values of shape (objects, rows, variables)."""
    objects, rows, variables = values.shape
    frame = pd.DataFrame(values.reshape(-1, variables)).add_prefix("x")
    return QuantileTable.from_samples(frame.assign(by=np.repeat(range(objects), rows)), "by")


def from_samples(samples):
    """A table of one variable from a sample for each object."""
    owner = np.repeat(range(len(samples)), [len(sample) for sample in samples])
    return QuantileTable.from_samples(pd.DataFrame({"x": np.hstack(samples), "by": owner}), "by")


def groups(*sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


def found(objects, n_clusters=None):
    return AutoClustering(n_clusters).fit(objects).labels_.tolist()


def at_least(count, trials):
    """Whether so many of the trials succeed. Those that are left over are not run."""
    return sum(islice(filter(None, trials), count)) == count


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("mixing", [0, 0.4, 0.5])
def test_example_1_has_two_chains(mixing):
    densities, truth = uniform_classes(mixing)
    assert found(densities) == truth.tolist()


def test_example_2_has_three_groups_of_three():
    distributions, truth = student_classes()
    assert found(DensitySet.from_distributions(distributions)) == truth.tolist()


def test_textures_are_three_materials():
    densities, truth = load_textures()
    assert error_rate(truth, found(densities)) <= 0.0069


@pytest.mark.parametrize("large", [False, True])
def test_flowers_given_two(large):
    densities, truth = load_flowers(large=large)
    assert error_rate(truth, found(densities, 2)) <= 0.055


def test_oils_part_from_fats(oil):
    assert found(oil) == [0] * 6 + [1] * 2


@pytest.mark.parametrize(("count", "length"), [(9, 2), (30, 6), (60, 20), (150, 30)])
def test_a_chain_is_one_cluster_even_where_widths_reach_1(count, length):
    assert set(found(normals(np.linspace(0, length, count)))) == {0}


@pytest.mark.parametrize("variables", [1, 2, 10])
def test_blobs_are_seldom_split(variables, rng):
    blobs = (intervals(3 * rng.normal(size=(30, variables))) for _ in range(12))
    # At the test's level of 5%, more than two splits have a chance of 2%.
    assert at_least(10, (max(found(blob)) == 0 for blob in blobs))


def test_sampling_noise_is_no_structure(rng):
    assert set(found(DensitySet.from_samples(list(rng.normal(size=(50, 100)))))) == {0}


def test_unequal_sizes_and_spreads(rng):
    truth = groups(70, 12, 4)
    means = 6 * truth + np.array([0.5, 0.05, 0.2])[truth] * rng.normal(size=len(truth))
    assert found(normals(means, 3)) == truth.tolist()


def test_many_tiny_clusters(rng):
    truth = groups(*[3] * 12)
    assert found(intervals(10 * np.eye(12)[truth] + rng.normal(0, 0.3, (36, 12)))) == truth.tolist()


def test_clusters_within_clusters_are_found(rng):
    truth = groups(15, 15, 15, 15)
    centres = np.array([0, 15, 200, 215])[truth] + rng.normal(size=60)
    assert found(intervals(centres)) == truth.tolist()


def test_strays_join_a_cluster_and_show_as_doubtful(rng):
    truth = groups(20, 20)
    model = AutoClustering().fit(normals([*(10 * truth + rng.normal(0, 0.2, 40)), 30, 40]))
    assert (model.n_clusters_, model.labels_[:40].tolist()) == (2, truth.tolist())
    assert np.flatnonzero(model.outliers_).tolist() == [40, 41]
    assert model.membership_.sum(axis=1)[40:].max() < 0.5
    assert model.membership_.max(axis=1)[:40].min() > 0.9


@pytest.mark.parametrize("build", [normals, intervals])
def test_far_strays_do_not_split_clusters(build, rng):
    draws = (np.r_[6 * groups(10, 10, 10) + rng.normal(0, 0.2, 30), 45, -8] for _ in range(10))
    assert at_least(9, (max(found(build(places))) == 2 for places in draws))


def test_among_a_handful_a_stray_may_be_a_cluster():
    assert found(intervals([0, 1, 2, 3, 100]), 2) == [0, 0, 0, 0, 1]


def test_noisy_but_clear_clusters_have_high_memberships(rng):
    bell = normals(groups(20, 20)).masses
    noisy = DensitySet.from_histograms(rng.multinomial(100, bell), EDGES)
    assert AutoClustering().fit(noisy).membership_.max(axis=1).min() > 0.9


def test_one_wild_row_decides_nothing(rng):
    truth = groups(10, 10)
    values = rng.normal(size=(20, 100, 2)) + truth[:, None, None] * [2, 0]
    values[3, 0, 0] = 1e9
    assert found(from_rows(values)) == truth.tolist()


def test_wild_maxima_in_a_summary_decide_nothing(rng):
    truth = groups(12, 12)
    values = np.arange(5.0) + (2 * truth + rng.normal(0, 0.1, 24))[:, None, None]
    values[::2, 0, -1] = 1e6
    assert found(QuantileTable(values, np.linspace(0, 1, 5))) == truth.tolist()


def test_groups_that_differ_only_in_spread_or_shape(rng):
    size = (10, 400, 1)
    two_peaks = rng.choice([-0.95, 0.95], size) + 0.31 * rng.normal(size=size)
    values = np.concatenate([rng.normal(size=size), rng.normal(0, 2, size), two_peaks])
    assert found(from_rows(values)) == groups(10, 10, 10).tolist()


def test_a_given_count_keeps_every_variable_when_none_shows_a_gap(rng):
    tables = (intervals(rng.standard_t(3, size=(14, 4))) for _ in range(8))
    assert {len(AutoClustering(2).fit(table).variables_) for table in tables} == {4}


def test_a_constant_variable_is_left_out(rng):
    ends = np.column_stack([10 * groups(8, 8) + rng.normal(size=16), np.full(16, 0.1)])
    model = AutoClustering().fit(QuantileTable.from_intervals(ends, ends))
    assert (model.n_clusters_, model.variables_) == (2, ("variable 1",))


@pytest.mark.parametrize("count", [1, 2, 3, 40])
def test_identical_objects_are_one_cluster(count):
    table = QuantileTable(np.ones((count, 2, 2)), (0, 1))
    for objects in (normals([0] * count), table):
        model = AutoClustering().fit(objects)
        assert model.membership_.tolist() == [[1]] * count
        assert model.similarity_.tolist() == model.stability_.tolist() == [1]


@pytest.mark.parametrize("sizes", [(2, 2), (20, 3), (5, 5, 5, 5, 5, 5)])
def test_copies_of_a_few_objects_are_clusters(sizes):
    assert found(normals(2 * groups(*sizes))) == groups(*sizes).tolist()


@given(st.lists(st.integers(0, 40), min_size=1, max_size=16), st.data())
def test_a_given_count_is_honoured_and_memberships_agree(means, data):
    count = data.draw(st.integers(1, len(set(means))))
    model = AutoClustering(count).fit(normals(means))
    assert list(dict.fromkeys(model.labels_)) == list(range(count))
    assert model.n_clusters_ == count == len(model.similarity_)
    np.testing.assert_array_equal(model.membership_.argmax(axis=1), model.labels_)
    np.testing.assert_allclose(model.membership_.sum(axis=1)[~model.outliers_], 1)


@pytest.mark.parametrize("n_clusters", [None, 3])
def test_order_and_units_do_not_matter(n_clusters, rng):
    table = intervals(rng.normal(size=(30, 3)) + 3 * groups(15, 15)[:, None])
    order = rng.permutation(30)
    moved = QuantileTable(table.values[order] * [[1e6], [1], [1e-4]] + 7, table.levels)
    first, second = (AutoClustering(n_clusters).fit(each) for each in (table, moved))
    assert error_rate(first.labels_[order], second.labels_) == 0
    np.testing.assert_allclose(first.membership_.max(1)[order], second.membership_.max(1), 1e-6)


@pytest.mark.parametrize("build", [normals, intervals])
def test_objects_beyond_the_search_join_their_neighbours(build, rng, monkeypatch):
    monkeypatch.setattr(auto, "MOST_SEARCHED", 90)
    truth = groups(1500, 900, 600)
    assert found(build(8 * truth + rng.normal(0, 0.3, 3000))) == truth.tolist()


def test_similarity_and_stability_follow_the_labels(rng):
    # The firm cluster comes last, and the blob before it is cut in two.
    densities = normals([*rng.normal(0, 0.5, 40), *rng.normal(20, 0.02, 20)])
    model = AutoClustering(3).fit(densities)
    assert model.similarity_[2] == similarity_coefficient(densities[40:])
    assert model.stability_[2] > 0.9 > model.stability_[:2].min()


@pytest.mark.parametrize("n_clusters", [0, 1.5, "2"])
def test_a_bad_count_is_refused(n_clusters):
    with pytest.raises(ValueError, match="n_clusters"):
        found(normals([0, 1, 2]), n_clusters)


def test_more_clusters_than_distinct_objects_are_refused():
    with pytest.raises(ValueError, match="from 1 to 2, the number of distinct objects"):
        found(normals([0, 0, 1]), 3)


def test_a_bare_array_is_refused():
    with pytest.raises(TypeError, match="QuantileTable or a DensitySet"):
        found(np.eye(3))


def test_it_is_a_scikit_learn_estimator(oil):
    model = AutoClustering(2).fit(oil)
    with pytest.raises(NotFittedError):
        _ = clone(model).stability_
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).stability_, model.stability_)
    assert len(model.set_params(n_clusters=3).fit(oil).stability_) == 3


@pytest.mark.parametrize("seed", range(3))
def test_two_large_clusters_that_touch_are_found(seed):
    truth = groups(200, 200)
    means = 10 + 5 * truth + np.random.default_rng(seed).normal(size=400)
    assert error_rate(truth, AutoClustering().fit_predict(normals(means, 4))) < 0.03


SHAPES = {
    "coin": lambda rng, rows: rng.integers(2, size=rows),
    "rare event": lambda rng, rows: 1.0 * (rng.random(rows) < 0.07),
    "two peaks": lambda rng, rows: rng.normal(size=rows) + rng.choice([-5, 5], rows),
    "normal": lambda rng, rows: rng.normal(size=rows),
    "long tail": lambda rng, rows: rng.lognormal(0, 2, rows),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rows", [(2, 3), (50, 50), (5, 2000)])
def test_samples_of_one_distribution_are_one_cluster(shape, rows, rng):
    for _ in range(3):
        table = from_samples([SHAPES[shape](rng, count) for count in rows * 20])
        model = AutoClustering().fit(table)
        assert (model.kind_, model.n_clusters_, model.variables_) == ("one cluster", 1, ())


@pytest.mark.parametrize("shape", SHAPES)
def test_densities_estimated_from_one_distribution_are_one_cluster(shape, rng):
    densities = DensitySet.from_samples([SHAPES[shape](rng, count) for count in (5, 2000) * 10])
    assert AutoClustering().fit(densities).kind_ == "one cluster"


def test_estimated_densities_that_differ_only_in_correlation_are_parted(rng):
    truth = groups(6, 6)
    samples = [rng.multivariate_normal([0, 0], [[1, r], [r, 1]], 200) for r in 1.8 * truth - 0.9]
    assert found(DensitySet.from_samples(samples)) == truth.tolist()


def test_sampling_noise_does_not_split_real_clusters(rng):
    truth = groups(30, 30)
    table = from_samples([1.0 * (rng.random(30) < 0.15 + 0.7 * kind) for kind in truth])
    assert found(table) == truth.tolist()


@pytest.mark.parametrize(("size", "rows"), [(3, 5), (5, 3), (10, 2), (10, 1)])
def test_a_few_rows_are_enough_for_groups_far_apart(size, rows, rng):
    truth = groups(size, size)
    values = rng.normal(20 * truth[:, None, None], size=(2 * size, rows, 4))
    assert found(from_rows(values)) == truth.tolist()


def test_variables_with_only_sampling_noise_are_left_out(rng):
    truth, values = groups(10, 10), rng.normal(size=(20, 30, 25))
    values[..., 7] += 2 * truth[:, None]
    model = AutoClustering().fit(from_rows(values))
    assert (model.labels_.tolist(), model.variables_) == (truth.tolist(), ("x7",))


def test_a_gap_in_one_variable_does_not_hide_the_seasons(rng):
    # Three stations share each month's weather. Pressure has two levels, whatever the season.
    month = np.tile(np.arange(12), 3)
    warmth = -10 * np.cos(2 * np.pi * month / 12)
    centres = np.column_stack([warmth, warmth, warmth, 10 * np.isin(month, [0, 3, 6, 9])])
    model = AutoClustering().fit(intervals(centres + rng.normal(0, 0.2, centres.shape)))
    assert model.labels_[0] != model.labels_[6]
    assert model.explained_by_variable_.min() > 0.8


@pytest.mark.parametrize("n_clusters", [None, 2])
def test_a_gap_in_two_variables_of_many_does_not_pass_for_the_overall_grouping(n_clusters, rng):
    warmth, coastal = np.linspace(-9, 9, 60), np.arange(60) % 2
    centres = np.column_stack([*[warmth] * 30, *[8 * coastal] * 2]) + rng.normal(size=(60, 32))
    table = intervals(centres)
    model = AutoClustering(n_clusters).fit(table)
    by_k_means = 1 - WassersteinKMeans(2).fit(table).inertia_ / centres.size
    assert model.labels_[0] != model.labels_[58]
    assert model.explained_ > 0.9 * by_k_means


def test_a_gap_in_one_variable_is_a_finding_about_that_variable(rng):
    warmth, coastal = np.linspace(-9, 9, 40), np.arange(40) % 2
    table = intervals(np.column_stack([warmth, warmth, 12 * coastal + rng.normal(size=40)]))
    labels = AutoClustering().clusters_by_variable(table)
    assert labels.to_dict("list") == {table.variables[2]: coastal.tolist()}


def test_clusters_on_a_few_variables_are_found_and_said_to_be_on_those(rng):
    truth = groups(*[12] * 6)
    routes = np.array([0, 3, 6, 14, 17, 20])[truth, None] + rng.normal(0, 0.1, (72, 2))
    model = AutoClustering().fit(intervals(np.column_stack([routes, rng.normal(size=(72, 1)) / 3])))
    assert model.labels_.tolist() == truth.tolist()
    assert model.explained_by_variable_.round().tolist() == [1, 1, 0]


def test_two_clusters_of_bakeries_part_the_farthest_kinds():
    table = QuantileTable.from_samples(pd.read_csv(DATA / "examples" / "bakeries.csv"), "bakery")
    labels = np.array(found(table, 2))
    assert {*labels[:7]} == {0}  # the factories
    assert {*labels[14:]} == {1}  # the craft bakeries


@pytest.mark.parametrize("n_clusters", [None, 2])
def test_a_far_pair_is_a_cluster_and_the_noise_is_not_split(n_clusters, rng):
    truth = groups(30, 2)
    table = from_rows(rng.normal(10 + 1000 * truth[:, None, None], size=(32, 50, 1)))
    assert found(table, n_clusters) == truth.tolist()


def test_an_outlier_of_one_cluster_is_flagged_and_has_a_low_membership(rng):
    model = AutoClustering().fit(intervals([*rng.normal(10, 1, 30), 1010]))
    assert (model.n_clusters_, np.flatnonzero(model.outliers_).tolist()) == (1, [30])
    assert model.membership_[30, 0] < 0.01


def test_an_outlier_does_not_set_a_variables_scale(rng):
    truth = groups(15, 15)
    centres = rng.normal(size=(31, 2)) + np.c_[[*12 * truth, 1e6], np.zeros(31)]
    assert found(intervals(centres))[:30] == truth.tolist()


@pytest.mark.parametrize(
    ("count", "size", "noise"), [(12, 3, 0), (13, 3, 0), (5, 2, 0.02), (6, 2, 0.02), (20, 2, 0.02)]
)
def test_the_count_of_small_tight_groups_does_not_jump(count, size, noise, rng):
    truth = groups(*[size] * count)
    centres = 10 * truth + noise * rng.normal(size=len(truth))
    assert found(QuantileTable.from_intervals(centres - 1, centres + 1)) == truth.tolist()


def test_two_groups_four_deviations_apart_are_mostly_found(rng):
    draws = (intervals(4 * groups(30, 30) + rng.normal(size=60)) for _ in range(20))
    assert at_least(15, (max(found(table)) == 1 for table in draws))


def test_the_kind_of_answer_is_named(rng):
    kinds = {
        "clusters": 12 * groups(50, 50) + rng.normal(size=100),
        "segments": 20 * np.linspace(0, 1, 100) ** 2,
        "one cluster": 5 * stats.norm.ppf(np.linspace(0.01, 0.99, 100)),
    }
    assert [AutoClustering().fit(intervals(x)).kind_ for x in kinds.values()] == list(kinds)


def test_the_explained_share_is_that_between_the_clusters():
    ends = np.array([[0, 5], [2, 5], [10, 5], [12, 5]])
    model = AutoClustering(2).fit(QuantileTable.from_intervals(ends, ends + 1))
    np.testing.assert_allclose(model.explained_by_variable_, [25 / 26, np.nan])
    assert model.explained_ == pytest.approx(25 / 26)


@pytest.mark.parametrize("build", [normals, intervals])
def test_new_objects_join_the_nearest_cluster(build, rng):
    objects = build(10 * groups(10, 10, 10) + rng.normal(0, 0.3, 30))
    model = AutoClustering().fit(objects)
    assert model.predict(build([19, 1, 11])).tolist() == [2, 0, 1]
    assert adjusted_rand_score(model.predict(objects), model.labels_) == 1
    assert model.score(objects) > 0.6


def test_its_picture_names_the_answer_and_rings_the_outliers(rng):
    ax = AutoClustering().fit(intervals([*10 * groups(9, 9) + rng.normal(0, 0.3, 18), 99])).plot()
    assert ax.get_title("left") == "2 clusters explain 100%; outliers are ringed"
    assert len(ax.collections[-1].get_offsets()) == 1


def sheets(rng, heights):
    """Wide, thin groups that lie on top of each other, as materials do under changing light."""
    truth = groups(*[90] * len(heights))
    across = np.array(heights)[truth] + rng.normal(0, 0.1, len(truth))
    return intervals(100 * np.column_stack([rng.normal(0, 2, len(truth)), across]) @ TURN), truth


def test_groups_that_only_valleys_part_are_found_beside_far_ones(rng):
    table, truth = sheets(rng, [0, 1, 2, 12, 24])
    model = AutoClustering().fit(table)
    assert (model.kind_, model.n_clusters_) == ("clusters", 5)
    assert adjusted_rand_score(truth, model.labels_) > 0.9


def test_a_count_too_high_does_not_cut_across_valleys(rng):
    table, truth = sheets(rng, [0, 1, 2, 3])
    assert homogeneity_score(truth, found(table, 5)) > 0.9


def test_a_long_line_of_objects_seldom_shows_valleys(rng):
    kinds = [AutoClustering().fit(intervals(50 * rng.normal(size=200))).kind_ for _ in range(5)]
    assert "clusters" not in kinds
