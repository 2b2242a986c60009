from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from qmlib import DensitySet, QuantileTable, barycentres, compare_groups, pairwise_wasserstein
from qmlib.datasets.flights import load_flights

TWO = np.repeat(["a", "b"], 15)


def samples(rows):
    """A table from an array of objects × rows × variables."""
    frame = pd.DataFrame(rows.reshape(-1, rows.shape[2])).add_prefix("x")
    return QuantileTable.from_samples(
        frame.assign(o=np.arange(len(rows)).repeat(rows.shape[1])), "o"
    )


def intervals(centres, radius=1):
    return QuantileTable.from_intervals(centres - radius, centres + radius)


@pytest.mark.parametrize(("sizes", "deviations"), [((15, 15), (1, 1)), ((10, 20, 30), (3, 2, 1))])
def test_the_level_is_5_per_cent_and_the_bands_cover_95(sizes, deviations):
    random, groups = np.random.default_rng(0), np.arange(len(sizes)).repeat(sizes)
    rejected = missed = 0
    for seed in range(120):
        noise = random.normal(size=(2, len(groups))) * np.take(deviations, groups)
        table = intervals(noise[0], 20 + noise[1])
        result = compare_groups(table, groups, permutations=99, random_state=seed)
        rejected += result.pvalue <= 0.05
        missed += (result.differences["lower"] * result.differences["upper"]).max() > 0
    least, most = stats.binom(120, 0.05).interval(0.99)
    assert least <= rejected <= most
    assert least <= missed <= most


@pytest.mark.parametrize("aspect", ["spread", "shape"])
def test_a_difference_in_one_aspect_is_found_where_means_show_none(aspect):
    random = np.random.default_rng(1)
    rows = random.normal(size=(30, 100, 2))
    rows[15:, :, 0] = (
        1.3 * rows[15:, :, 0] if aspect == "spread" else random.exponential(size=(15, 100))
    )
    rows -= rows.mean(axis=1, keepdims=True)
    rows += np.tile(random.normal(0, 3, (15, 1, 2)), (2, 1, 1))  # the groups have the same means
    result = compare_groups(samples(rows), TWO)
    assert result.pvalue == result.by_aspect.loc["x0", aspect] == 0.001
    assert result.by_variable.loc["x0", aspect] > 0.8
    assert result.by_variable.loc["x1", "pvalue"] > 0.05


def test_the_share_explained_is_that_of_the_distances():
    table = samples(
        np.random.default_rng(2).gamma(2, size=(30, 8, 2)) * np.arange(1, 31)[:, None, None]
    )
    squares = pairwise_wasserstein(table, scale=True) ** 2
    within = (squares[:15, :15].sum() + squares[15:, 15:].sum()) / 15
    result = compare_groups(table, TWO)
    assert result.share_explained == pytest.approx(1 - within / (squares.sum() / 30))
    assert result.by_variable[["location", "spread", "shape"]].sum(
        axis=1
    ).tolist() == pytest.approx([1, 1])
    centres = barycentres(table, TWO).at_levels([0, 0.5, 1]).values[:, 0, 1]
    middle = result.differences.loc[("b − a", "x0", 0.5), "difference"]
    assert middle == pytest.approx(centres[1] - centres[0])


def test_a_large_sample_gives_welchs_p_value():
    values = np.random.default_rng(3).normal(size=200) + np.repeat([0, 0.3], 100)
    found = compare_groups(intervals(values), np.repeat([0, 1], 100), permutations=9999).pvalue
    welch = stats.ttest_ind(values[:100], values[100:], equal_var=False).pvalue
    assert 0.999 * welch <= found <= welch + 3 * np.sqrt(welch / 9999)


def test_pairs_tell_which_groups_differ():
    values = np.random.default_rng(4).normal(size=30) + np.repeat([0, 0, 4], 10)
    pairs = compare_groups(intervals(values), np.repeat(list("abc"), 10)).pairs["pvalue"]
    assert (pairs <= 0.05).to_dict() == {("a", "b"): False, ("a", "c"): True, ("b", "c"): True}


def test_blocks_reveal_a_paired_difference():
    random = np.random.default_rng(5)
    table = intervals(
        np.tile(random.normal(0, 10, 15), 2) + (TWO == "b") + random.normal(0, 0.3, 30)
    )
    assert compare_groups(table, TWO).pvalue > 0.5
    paired = compare_groups(table, TWO, blocks=np.tile(range(15), 2))
    assert paired.pvalue < 0.01
    assert paired.differences["lower"].between(0.5, 1).all()
    assert paired.differences["upper"].between(1, 1.5).all()


def test_unbalanced_blocks_neither_make_a_difference_nor_shrink_one():
    block = np.repeat([0, 1, 0, 1], [12, 3, 3, 12])
    values = 10 * block + np.random.default_rng(6).normal(0, 0.1, 30)
    assert compare_groups(intervals(values), TWO).pvalue < 0.05
    assert compare_groups(intervals(values), TWO, blocks=block).pvalue > 0.05
    shifted = compare_groups(intervals(values + (TWO == "b")), TWO, blocks=block)
    assert shifted.differences["difference"].to_numpy() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("dimensions", [1, 2])
def test_densities_are_compared_too(dimensions):
    rates = np.full((30, *[4] * dimensions), 20)
    rates[15:, 0] = 40
    densities = DensitySet.from_histograms(
        np.random.default_rng(7).poisson(rates), [range(5)] * dimensions
    )
    result = compare_groups(densities, TWO)
    assert result.pvalue == 0.001
    assert (result.differences["upper"] < 0).any()
    assert compare_groups(densities, np.tile(["a", "b"], 15)).pvalue > 0.05


def test_labels_go_by_name_and_the_seed_fixes_the_result():
    table = intervals(np.random.default_rng(8).normal(size=30) + 0.5 * (TWO == "b"))
    labels = pd.Series(TWO, table.objects, name="kind")
    expected = compare_groups(table, TWO).pvalue
    assert compare_groups(table, labels.sample(frac=1, random_state=0)).pvalue == expected
    assert compare_groups(table.with_attributes(labels), "kind").pvalue == expected


def test_identical_objects_and_lone_ones_give_no_finding():
    same = compare_groups(intervals(np.full(30, 0.1)), TWO)
    assert (same.pvalue, same.share_explained, same.pairs["pvalue"].item()) == (1, 0, 1)
    assert not same.differences.to_numpy().any()
    lone = compare_groups(intervals(np.r_[0.0, 1, 2, 3, 1.5, 1]), list("aaaabc"))
    assert lone.pvalue > 0.5
    assert np.isfinite(lone.differences.to_numpy()).all()
    assert lone.pairs["pvalue"].min() > 0.5


@pytest.mark.parametrize(
    ("groups", "options", "message"),
    [
        (["a"] * 30, {}, "one group, 'a'"),
        (range(30), {}, "just one object"),
        (TWO[1:], {}, "needs one group"),
        ([None, *TWO[1:]], {}, "'object 1' has no group"),
        (TWO, {"blocks": TWO}, "never share a block"),
        (TWO, {"permutations": 0}, "permutations"),
        (None, {}, "number of rows is not known"),
        (None, {"blocks": TWO}, "Blocks need groups"),
    ],
)
def test_bad_input_is_named(groups, options, message):
    with pytest.raises(ValueError, match=message):
        compare_groups(intervals(np.arange(30.0)), groups, **options)


def test_without_groups_real_carriers_differ_and_shuffled_ones_do_not():
    flights = load_flights()[["carrier", "dep_delay", "arr_delay", "distance"]]
    real = compare_groups(QuantileTable.from_samples(flights, "carrier"))
    flights["carrier"] = np.random.default_rng(0).permutation(flights["carrier"])
    shuffled = compare_groups(QuantileTable.from_samples(flights, "carrier"))
    assert real.by_variable["pvalue"].max() < 1e-9 < 0.05 < shuffled.pvalue
    assert shuffled.share_explained < 0.3 < 0.95 < real.share_explained


def test_without_groups_the_level_holds_for_skewed_samples_of_unequal_size():
    random, owner = np.random.default_rng(0), np.arange(20).repeat(np.arange(2, 82, 4))
    tables = (
        pd.DataFrame({"o": owner, "x": random.lognormal(size=len(owner)).round()})
        for _ in range(120)
    )
    rejected = sum(
        compare_groups(QuantileTable.from_samples(t, "o")).pvalue <= 0.05 for t in tables
    )
    least, most = stats.binom(120, 0.05).interval(0.99)
    assert least <= rejected <= most


def test_without_groups_the_p_value_has_the_moments_of_all_deals():
    values, counts = np.array([0, 0, 0, 0, 0, 1, 1.0]), np.array([1, 2, 4])
    owner = np.arange(3).repeat(counts)
    deals = np.array(sorted(set(permutations(values))))
    explained = [np.var((np.bincount(owner, deal) / counts)[owner]) / deal.var() for deal in deals]
    mean, size = (
        np.mean(explained),
        np.mean(explained) * (1 - np.mean(explained)) / np.var(explained) - 1,
    )
    table = QuantileTable.from_samples(pd.DataFrame({"o": owner, "x": deals[-1]}), "o")
    assert compare_groups(table).pvalue == pytest.approx(
        stats.beta(mean * size, (1 - mean) * size).sf(explained[-1])
    )


@pytest.mark.parametrize("sizes", [(10, 30), (3, 100)])
def test_groups_that_differ_only_in_their_numbers_of_rows_do_not_differ(sizes):
    owner, groups = np.arange(40).repeat(np.repeat(sizes, 20)), np.repeat(["small", "large"], 20)
    found = 0
    for seed in range(20):
        rows = pd.DataFrame({"g": owner, "x": np.random.default_rng(seed).normal(size=len(owner))})
        table = QuantileTable.from_samples(rows, "g")
        found += compare_groups(table, groups, permutations=99).pvalue <= 0.05
    assert found <= 3


@pytest.mark.parametrize("blocks", [None, np.tile(range(15), 2), np.tile(range(3), 10)])
def test_small_samples_that_all_miss_the_long_tail_do_not_differ_for_that(blocks):
    # Thirty rows all lie below the level 0.85 once in 130 draws.
    levels = np.linspace(0.001, 0.85, 30), np.linspace(0.001, 0.999, 750)
    values = stats.lognorm(1).ppf(np.hstack([*map(np.random.default_rng(0).permutation, levels)]))
    rows = pd.DataFrame({"g": np.arange(30).repeat(np.repeat([2, 50], 15)), "x": values})
    means = rows.groupby("g")["x"].mean()
    assert stats.ttest_ind(means[:15], means[15:], equal_var=False).pvalue < 0.001
    assert compare_groups(QuantileTable.from_samples(rows, "g"), TWO, blocks=blocks).pvalue > 0.01
    rows.loc[:29, "x"] -= 2
    assert compare_groups(QuantileTable.from_samples(rows, "g"), TWO, blocks=blocks).pvalue < 0.01


def test_a_wide_third_group_does_not_hide_the_difference_between_two_narrow_ones():
    owner = np.arange(30).repeat(np.repeat([5, 50, 50], 10))
    values = np.random.default_rng(0).normal(size=len(owner))
    values = (values + 3 * (owner < 10)) * np.where(owner < 20, 1, 1000)
    table = QuantileTable.from_samples(pd.DataFrame({"g": owner, "x": values}), "g")
    assert compare_groups(table, np.repeat(list("abc"), 10)).pairs.loc[("a", "b"), "pvalue"] < 0.01


def test_smoothing_small_samples_more_is_no_difference():
    sizes = np.where(TWO == "a", 20, 200)
    rows = [np.random.default_rng(seed).lognormal(size=size) for seed, size in enumerate(sizes)]
    frame = pd.DataFrame({"o": np.arange(30).repeat(sizes), "x": np.concatenate(rows)})
    table, densities = QuantileTable.from_samples(frame, "o"), DensitySet.from_samples(rows)
    expected = compare_groups(table, TWO).by_aspect.to_numpy()
    rejoined = DensitySet.concatenate([densities[:9], densities[9:]])
    for each in (densities, rejoined, DensitySet.from_quantiles(table)):
        assert compare_groups(each, TWO).by_aspect.to_numpy() == pytest.approx(expected)
    assert compare_groups(densities).pvalue == pytest.approx(compare_groups(table).pvalue)


def test_histograms_of_few_rows_are_not_taken_to_be_narrower():
    random, groups = np.random.default_rng(0), np.repeat(["few", "many"], 200)
    counts = random.multinomial(np.where(groups == "few", 5, 500), np.full(50, 0.02))
    edges = np.arange(51)
    assert compare_groups(DensitySet.from_histograms(counts / 7, edges), groups).pvalue < 0.01
    assert compare_groups(DensitySet.from_histograms(counts, edges), groups).pvalue > 0.05


def test_densities_of_two_variables_need_like_numbers_of_rows():
    random = np.random.default_rng(0)
    rows = [random.normal(size=(size, 2)) for size in np.where(TWO == "a", 20, 200)]
    densities = DensitySet.from_samples(rows)
    with pytest.raises(ValueError, match="about 20 rows each and another's from 200"):
        compare_groups(densities, TWO)
    assert compare_groups(densities, np.arange(30) % 2).pvalue > 0.05


def test_too_many_pairs_are_refused_at_once():
    table = intervals(np.random.default_rng(0).normal(size=202))
    with pytest.raises(ValueError, match="up to 100 groups, not 101"):
        compare_groups(table, np.arange(202) // 2, permutations=9).pairs  # noqa: B018
