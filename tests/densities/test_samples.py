import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from qmlib import DensitySet, cluster_width, pairwise_width
from qmlib.core.types import read_only
from qmlib.densities.smoothing import smooth

estimate = DensitySet.from_samples


@pytest.fixture
def random():
    return np.random.default_rng(0)


def reflected_kernel(edges, centre, bandwidth):
    span = np.ptp(edges)
    images = [x + 2 * n * span for x in (centre, 2 * edges[0] - centre) for n in range(-9, 10)]
    return sum(np.diff(stats.norm.cdf(edges, image, bandwidth)) for image in images)


@pytest.mark.parametrize("bandwidth", [0.05, 0.3, 2.0, 20.0])
def test_smoothing_agrees_with_mirror_images_on_uneven_cells(bandwidth):
    edges, masses = np.array([0, 1, 1.5, 4, 4.2, 7]), np.outer([0.25, 0.75], [0, 1, 0, 0, 0])
    expected = np.outer([0.25, 0.75], reflected_kernel(edges, 1.25, bandwidth))
    assert_allclose(smooth(masses, 1, read_only(edges), bandwidth), expected, atol=2e-6)


def quantiles(distribution, count=2000):
    """A sample with no luck in it."""
    return distribution.ppf((np.arange(count) + 0.5) / count)


NORMAL, CLAIMS = quantiles(stats.norm()), stats.lognorm(1.3, scale=400)
AWKWARD_PAIRS = {
    "an outlier": (np.r_[NORMAL, 9999], NORMAL + 3, 0.866),
    "a code for missing values": (np.r_[NORMAL, [-3.4e38] * 20], NORMAL + 1, 0.389),
    "heavy tails": (quantiles(stats.cauchy()), quantiles(stats.cauchy(3)), 0.626),
    "two modes": (np.r_[NORMAL, NORMAL + 100], np.r_[NORMAL + 1, NORMAL + 101], 0.383),
    "mostly zeros": (
        np.r_[np.zeros(4600), quantiles(CLAIMS, 400)],
        np.r_[np.zeros(800), quantiles(CLAIMS, 200)],
        0.12,
    ),
    "yes or no": (quantiles(stats.bernoulli(0.1)), quantiles(stats.bernoulli(0.6), 50), 0.5),
    "counts": (quantiles(stats.poisson(2)), quantiles(stats.poisson(4)), 0.439),
    "rounding": (np.round(170 + 10 * NORMAL), 170 + 10 * NORMAL, 0),
}


@pytest.mark.parametrize("case", AWKWARD_PAIRS)
def test_the_width_of_awkward_samples_is_that_of_their_laws_in_any_company(random, case):
    *pair, width = AWKWARD_PAIRS[case]
    others = [random.normal(0, 1e6, 300), random.lognormal(3, 3, 900), random.poisson(3, 40)]
    alone = cluster_width(estimate(pair))
    assert alone == pytest.approx(width, abs=0.025)
    assert cluster_width(estimate(pair + others)[:2]) == pytest.approx(alone, abs=0.005)


def test_an_outlier_does_not_spoil_several_variables(random):
    first, second = random.normal(size=(2, 2000, 2))
    first[0] = 9999
    assert cluster_width(estimate([first, second + np.array([3, 0])])) == pytest.approx(
        0.866, abs=0.03
    )


def test_a_distant_sample_does_not_stretch_the_others(random):
    samples = [*random.normal(size=(20, 50)), random.normal(1e7, 1, 50)]
    assert_allclose(
        estimate(samples).to_quantiles().describe()["mean"], np.mean(samples, 1), atol=0.02
    )


def test_outliers_keep_their_places():
    sample = np.r_[-500, NORMAL, 700, 9999]
    moments = estimate([sample]).to_quantiles().describe()
    assert_allclose(moments[["mean", "std"]], [[sample.mean(), sample.std()]], rtol=0.02)


def test_an_unknown_bandwidth_is_refused():
    with pytest.raises(ValueError, match="'adaptive' or 'scott', not 'wide'"):
        estimate([[1, 2]], bandwidth="wide")


def test_scotts_rule_agrees_with_scipy(random):
    samples = [random.normal(size=200), random.gamma(2, size=40)]
    densities = estimate(samples, bandwidth="scott")
    for masses, sample in zip(densities.masses, samples, strict=True):
        bandwidth = np.sqrt(stats.gaussian_kde(sample).covariance.item())
        expected = np.diff(stats.norm.cdf(densities.edges[0], sample[:, None], bandwidth)).mean(0)
        assert np.abs(masses - expected).sum() / 2 < 0.005


def test_two_variables_agree_with_a_direct_sum(random):
    sample = random.normal(size=(300, 2)) * [1, 50] + [0, 1000]
    densities = estimate([sample], bandwidth="scott")
    bandwidths = sample.std(axis=0, ddof=1) * 300 ** (-1 / 6)
    across, down = (
        np.diff(stats.norm.cdf(edges, values[:, None], h))
        for edges, values, h in zip(densities.edges, sample.T, bandwidths, strict=True)
    )
    assert np.abs(densities.masses - (across.T @ down / 300).ravel()).sum() / 2 < 0.02


def test_reflection_keeps_the_height_at_a_boundary():
    densities = estimate([np.linspace(0, 1, 5000)], bounds=(0, 1))
    assert_allclose(densities.masses[0] / densities.volumes, 1, atol=0.02)
    assert estimate([[0, 1, 2]], bounds=(0, None)).edges[0][0] == 0


@pytest.mark.parametrize("shift", [0, 1e9])
def test_a_width_survives_a_shift_and_neighbours_of_other_scales(random, shift):
    pair = [random.normal(0, 1, 300), random.normal(1, 1, 300)]
    others = [random.normal(0, 1e6, 300), random.standard_cauchy(300), random.normal(0, 1e-4, 300)]
    together = estimate([sample + shift for sample in pair + others])
    assert cluster_width(together[:2]) == pytest.approx(cluster_width(estimate(pair)), abs=0.01)


def test_many_samples_far_apart_stay_apart(random):
    widths = pairwise_width(estimate([random.normal(20 * i, 1, 50) for i in range(300)]))
    assert widths.diagonal(1).min() > 0.95


def test_constants_are_point_masses(random):
    densities = estimate([[0.1] * 3, [0.1], [0.1001], random.normal(size=50)])
    assert_allclose(pairwise_width(densities)[0], [0, 0, 1, 1])
    assert densities[0].to_quantiles([0, 1]).values.ravel().tolist() == [0.1, 0.1]
    assert cluster_width(estimate([[5, 5], [5]])) == 0


def test_a_constant_or_repeated_variable_is_harmless(random):
    samples = [random.normal(mean, 1, 500) for mean in (0, 30)]
    degenerate = [np.column_stack([x, x, np.full(500, 7)]) for x in samples]
    assert cluster_width(estimate(degenerate)) == pytest.approx(1)


def test_raw_rows_are_grouped_in_order_of_appearance():
    rows = pd.DataFrame({"site": list("bab") * 2, "x": [1, 2, 3, 4, 5, 9]})
    assert estimate(rows, by="site") == estimate({"b": [1, 3, 4, 9], "a": [2, 5]})
    with pytest.raises(ValueError, match="by="):
        estimate(rows)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ([], "list of observations"),
        ([1, np.nan], "missing"),
        (["x"], "not an array of numbers"),
        ([[1, 2]], "number of variables"),
        ([1, 11], "outside"),
    ],
)
def test_a_bad_sample_is_named(bad, message):
    with pytest.raises(ValueError, match=f"'bad'.*{message}"):
        estimate({"good": [1, 2], "bad": bad}, bounds=(0, 10))


def test_the_columns_of_dataframes_are_matched_by_name(random):
    frame = pd.DataFrame(random.normal([0, 9], size=(50, 2)), columns=["a", "b"])
    assert cluster_width(estimate([frame, frame[["b", "a"]]])) == 0


def test_a_masked_value_is_missing_and_not_the_number_beneath():
    with pytest.raises(ValueError, match="missing"):
        estimate([np.ma.masked_equal([1, 2, 3, -999], -999)])
