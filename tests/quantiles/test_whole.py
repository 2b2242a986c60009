"""Each distribution is kept whole, and nothing about an object depends on its companions."""

import numpy as np
import ot
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from qmlib import QuantileTable, barycentres, pairwise_wasserstein, wasserstein_correlation

from_samples = QuantileTable.from_samples
LEVELS = [0, 0.07, 0.3, 0.5, 0.93, 1]
INCOME_EDGES = np.array([0, 10, 20, 30, 40, 50, 60, 80, 100, 150, 250, 500, 5000]) * 1e3
SHAPES = {
    "normal": lambda random, n: random.normal(size=n),
    "heavy tails": lambda random, n: random.standard_cauchy(n),
    "discrete": lambda random, n: random.poisson(10_000, n).astype(float),
    "mostly zero": lambda random, n: (random.random(n) < 0.08) * random.lognormal(6, 1.5, n),
    "two far halves": lambda random, n: random.normal(size=n) + 1000 * (np.arange(n) % 2),
    "one sentinel": lambda random, n: np.r_[random.normal(size=n - 1), 9999],
}
rows = st.lists(
    st.tuples(
        st.sampled_from("abc"),
        st.floats(-9, 9, width=16),
        st.integers(-3, 3),
        st.sampled_from([1, 2, 7, 0.5, 2.25]),
    ),
    min_size=1,
).map(lambda rows: pd.DataFrame(rows, columns=["g", "x", "y", "w"]))
bins = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), st.integers(1, 99)), min_size=1)


def stacked(samples):
    groups = np.arange(len(samples)).repeat([len(sample) for sample in samples])
    return pd.DataFrame({"g": groups, "x": np.concatenate(samples)})


def histograms(objects):
    """A histogram from each list of (gap before the bin, its width, its count)."""
    frames = []
    for i, own in enumerate(objects):
        gap, width, count = np.transpose(own)
        upper = (gap + width).cumsum()
        columns = {"lower": upper - width, "upper": upper, "count": count}
        frames.append(pd.DataFrame({"object": f"h{i}", "variable": "x", **columns}))
    return QuantileTable.from_histograms(pd.concat(frames))


def incomes(count):
    random = np.random.default_rng(0)
    draws = (random.lognormal(random.normal(10.5, 0.3), 0.8, 20_000) for _ in range(count))
    return [np.histogram(sample, INCOME_EDGES)[0] for sample in draws]


def income_table(counts):
    return histograms([np.c_[np.zeros(12), np.diff(INCOME_EDGES), own] for own in counts])


def integration_grid():
    """Midpoints and weights that are finest in the upper tail, where the incomes are thin."""
    edges = 1 - np.linspace(1, 0, 40_001) ** 3
    return (edges[1:] + edges[:-1]) / 2, np.diff(edges)


def income_quantiles(counts, levels):
    return np.array(
        [stats.rv_histogram((c, INCOME_EDGES), density=False).ppf(levels) for c in counts]
    )


@given(rows, st.sampled_from([None, "w"]))
def test_a_sample_does_not_depend_on_other_objects_variables_or_weights(frame, weights):
    frame = frame if weights else frame.drop(columns="w")
    together = from_samples(frame, "g", weights=weights)
    for name, own in frame.groupby("g"):
        alone = from_samples(own.drop(columns="y"), "g", weights=weights)
        assert together[name].select("x") == alone
        assert_array_equal(together[name].select("x").counts, alone.counts)


@given(st.lists(bins, min_size=2, max_size=6))
def test_a_histogram_does_not_depend_on_other_objects(objects):
    together, pair = histograms(objects), histograms(objects[:2])
    assert together[:2].distributions == pair.distributions
    assert_allclose(together[:2].at_levels(LEVELS).values, pair.at_levels(LEVELS).values, atol=1e-9)
    assert_allclose(pairwise_wasserstein(together)[:2, :2], pairwise_wasserstein(pair), atol=1e-9)


@given(rows, st.sampled_from([100, 100.5, 1e-7]))
def test_scaling_one_groups_weights_changes_no_moment_or_distance(frame, factor):
    scaled = frame.assign(w=frame["w"].where(frame["g"] != "a", frame["w"] * factor))
    before, after = (from_samples(each, "g", weights="w") for each in (frame, scaled))
    assert_allclose(after.describe(), before.describe(), atol=1e-9)
    assert_allclose(pairwise_wasserstein(after), pairwise_wasserstein(before), atol=1e-6)


@given(rows)
def test_weighted_samples_agree_with_pot(frame):
    table = from_samples(frame.drop(columns="y"), "g", weights="w")
    groups = [
        (own["x"].values, (own["w"] / own["w"].sum()).values)
        for _, own in frame.groupby("g", sort=False)
    ]
    expected = [[ot.wasserstein_1d(x, y, v, w, p=2) for y, w in groups] for x, v in groups]
    assert_allclose(pairwise_wasserstein(table) ** 2, expected, atol=1e-9)


@given(rows)
def test_a_whole_sample_has_the_quantiles_of_pandas_at_any_level(frame):
    expected = frame.groupby("g", sort=False).quantile(LEVELS)
    found = from_samples(frame, "g").at_levels(LEVELS)
    assert_allclose(found.quantile_vectors, expected, atol=1e-9)


@pytest.mark.parametrize("weight", [1, 100, 100.5])
def test_equal_weights_give_the_plain_mean(weight):
    frame = pd.DataFrame({"g": "a", "x": [1, 2, 3, 4, 100], "w": weight})
    assert from_samples(frame, "g", weights="w").describe()["mean"].item() == pytest.approx(22)


@pytest.mark.parametrize("size", [12, 700, 30_000])
@pytest.mark.parametrize("shape", SHAPES)
def test_large_and_awkward_samples_keep_their_moments_and_distances(shape, size):
    random = np.random.default_rng(0)
    samples = np.sort([SHAPES[shape](random, size) for _ in range(4)])
    table = from_samples(stacked(samples), "g")
    assert table.distributions[0].sizes.max() < 1500
    assert_allclose(table.describe()["mean"], samples.mean(axis=1), rtol=1e-9, atol=1e-12)
    assert_allclose(table.describe()["std"], samples.std(axis=1), rtol=1e-4)
    assert_allclose(table.values[:, 0], np.quantile(samples, table.levels, axis=1).T, atol=1e-9)
    assert_allclose(squareform(pairwise_wasserstein(table)), pdist(samples) / size**0.5, rtol=0.01)
    moved = table.at_levels(LEVELS).values[:, 0] - np.quantile(samples, LEVELS, axis=1).T
    assert (np.abs(moved).max(axis=1) <= samples.std(axis=1) / 20).all()


def test_many_histograms_with_thin_tails_agree_with_integration():
    counts, (levels, weights) = incomes(150), integration_grid()
    table, quantiles = income_table(counts), income_quantiles(counts, levels)
    exact = [stats.rv_histogram((own, INCOME_EDGES), density=False).stats() for own in counts]
    assert_allclose(table.describe()[["mean", "std"]] ** [1, 2], exact, rtol=1e-7)
    distances = pdist(quantiles[:20] * np.sqrt(weights))
    assert_allclose(squareform(pairwise_wasserstein(table)[:20, :20]), distances, rtol=1e-3)
    centre = quantiles.mean(axis=0)
    mean = centre @ weights
    moments = [mean, np.sqrt((centre - mean) ** 2 @ weights)]
    assert_allclose(barycentres(table).describe().iloc[0, :2], moments, rtol=1e-3)


def test_correlation_of_histograms_with_their_own_bends_agrees_with_integration():
    first = incomes(100)
    second = [a + b for a, b in zip(first, first[::-1], strict=True)]
    other = income_table(second)
    other = QuantileTable.from_distributions(
        other.distributions, other.levels, other.objects, ["y"]
    )
    levels, weights = integration_grid()
    quantiles = np.array([income_quantiles(counts, levels) for counts in (first, second)])
    centred = ((quantiles - quantiles.mean(axis=1, keepdims=True)) * np.sqrt(weights)).reshape(
        2, -1
    )
    expected = centred[0] @ centred[1] / np.linalg.norm(centred, axis=1).prod()
    found = wasserstein_correlation(income_table(first).with_variables(other)).loc["x", "y"]
    assert found == pytest.approx(expected, rel=1e-3)


def test_memory_follows_what_the_cells_hold():
    table = income_table(incomes(60))
    assert table.distributions[0].sizes.max() <= 12
    assert len(table.levels) == 43


def test_an_interval_beside_quartiles_loses_nothing_and_gives_them_nothing():
    interval = QuantileTable([[[0, 100]]], [0, 1], variables=["x"])
    quartiles = QuantileTable([[[1, 2, 6]]], [0.25, 0.5, 0.75], variables=["y"])
    for both in (interval.with_variables(quartiles), quartiles.with_variables(interval)):
        assert_array_equal(
            both.select(["x", "y"]).values[0], [[0, 25, 50, 75, 100], [1, 1, 2, 6, 6]]
        )
        assert_allclose(both.select("x").describe(), interval.describe())
        assert_allclose(both.at_levels([0, 0.5, 1]).select("y").describe(), quartiles.describe())


def test_trimming_a_sample_gives_the_trimmed_mean():
    sample = np.random.default_rng(0).lognormal(size=40)
    trimmed = from_samples(stacked([sample]), "g").trimmed(0.1)
    assert trimmed.describe()["mean"].item() == pytest.approx(stats.trim_mean(sample, 0.1))


def test_a_table_remembers_its_rows():
    frame = pd.DataFrame({"g": list("aaabb"), "x": [1, 2, np.nan, 4, 5], "w": [2, 3, 1, 0.5, 1.5]})
    assert_array_equal(from_samples(frame, "g", LEVELS).counts, [[2, 3], [2, 2]])
    assert_allclose(from_samples(frame, "g", weights="w").counts, [[5], [4 / 2.5]])
    assert_array_equal(histograms([[(0, 1, 3), (0, 1, 4)]]).trimmed()[:1].counts, [[7]])
    assert np.isnan(QuantileTable.from_intervals([0], [1]).counts).all()


@given(rows)
def test_a_table_built_in_pieces_is_the_same_table(frame):
    whole = from_samples(frame, "g")
    pieces = [from_samples(own, "g") for _, own in frame.groupby("g", sort=False)]
    assert QuantileTable.concatenate(pieces) == whole
    assert_array_equal(QuantileTable.concatenate(pieces).counts, whole.counts)


def test_tables_of_different_kinds_concatenate_without_loss():
    parts = [
        from_samples(stacked([[1, 2, 9]]), "g").with_attributes(pd.Series(["p"], name="kind")),
        histograms([[(0, 1, 3), (2, 1, 4)]]),
        QuantileTable([[[0, 1, 5]]], [0.25, 0.5, 0.75], ["quartiles"], ["x"]),
    ]
    joined = QuantileTable.concatenate(parts)
    assert_allclose(joined.describe(), pd.concat([part.describe() for part in parts]))
    assert joined.attributes["kind"].fillna("").tolist() == ["p", "", ""]
    with pytest.raises(ValueError, match="Not all of the tables have"):
        QuantileTable.concatenate([parts[0], QuantileTable.from_intervals([0], [1])])
