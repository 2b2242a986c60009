import numpy as np
import pandas as pd
import pytest

from qmlib import DensitySet, QuantileTable, find_outliers, outlier_scores


def samples(values, sizes):
    frame = pd.DataFrame(values).add_prefix("x").assign(o=np.arange(len(sizes)).repeat(sizes))
    return QuantileTable.from_samples(frame, "o")


@pytest.mark.parametrize("aspect", ["location", "spread", "shape"])
def test_an_odd_object_is_named_with_its_variable_and_aspect(aspect):
    random = np.random.default_rng(0)
    values = random.normal(size=(40, 200, 3)) + random.normal(0, 0.2, (40, 1, 3))
    own = values[7, :, 1]
    odd = {"location": own + 3, "spread": own * 3, "shape": np.sign(own - own.mean())}
    values[7, :, 1] = odd[aspect]
    table = samples(values.reshape(-1, 3), [200] * 40)
    found = find_outliers(table)
    assert found.unusual == ["7"] == [outlier_scores(table).idxmax()]
    assert found.summary.loc["7", ["variable", "aspect"]].tolist() == ["x1", aspect]


@pytest.mark.parametrize("kind", ["normal", "lognormal", "standard_cauchy", "poisson"])
def test_noise_has_no_unusual_object_and_the_smallest_sample_does_not_lead(kind):
    random, sizes = np.random.default_rng(1), np.geomspace(2, 200, 30).astype(int)
    draw = getattr(random, kind)
    found = [find_outliers(samples(draw(size=(sizes.sum(), 2)), sizes)) for _ in range(15)]
    assert not any(each.unusual for each in found)
    assert sum(each.scores.argmax() < 3 for each in found) <= 4


def test_the_same_departure_counts_for_more_in_a_larger_sample():
    sizes = [5, 500] + [50] * 30
    values = np.random.default_rng(2).normal(size=sum(sizes))
    for rows in (slice(5), slice(5, 505)):
        values[rows] += 0.8 - values[rows].mean()
    found = find_outliers(samples(values, sizes))
    assert found.unusual == ["1"]
    assert found.scores["0"] < 3


def test_one_wild_row_leads_the_ranking_but_names_no_object():
    values = np.random.default_rng(3).normal(size=30 * 24)
    values[0] = 1000
    found = find_outliers(samples(values, [24] * 30))
    assert (found.scores.idxmax(), found.unusual) == ("0", [])


def test_several_odd_objects_do_not_hide_each_other():
    lower = np.random.default_rng(4).normal(size=100) + 20 * (np.arange(100) < 8)
    found = find_outliers(QuantileTable.from_intervals(lower, lower + 1, range(100)))
    assert sorted(found.unusual) == list("01234567")


def test_units_do_not_matter():
    values = np.random.default_rng(5).gamma(2, size=(200, 2))
    scores = [
        outlier_scores(samples(v, [10] * 20)) for v in (values, values * [1e-6, 1e6] + [0, 1e9])
    ]
    assert scores[0].to_numpy() == pytest.approx(scores[1].to_numpy(), rel=1e-4)


@pytest.mark.parametrize("dimensions", [1, 2])
def test_an_odd_density_is_named(dimensions):
    counts = np.random.default_rng(6).poisson(100, (30, *[5] * dimensions))
    edges = [range(6)] * dimensions
    assert find_outliers(DensitySet.from_histograms(counts, edges)).unusual == []
    counts[3, 0] *= 5
    assert find_outliers(DensitySet.from_histograms(counts, edges)).unusual == ["object 4"]


def test_objects_that_agree_score_0_and_too_few_are_refused():
    assert not outlier_scores(QuantileTable.from_intervals([0.1] * 5, [0.3] * 5)).any()
    with pytest.raises(ValueError, match="at least 3 objects"):
        outlier_scores(QuantileTable.from_intervals([0, 1], [2, 3]))
    with pytest.raises(TypeError, match="QuantileTable or a DensitySet"):
        outlier_scores(np.ones((5, 2)))
