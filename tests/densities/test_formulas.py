from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import quad

from qmlib import DensitySet, cluster_width, pairwise_width
from qmlib.datasets.synthetic import seven_normals
from qmlib.densities.bounds import matusita_affinity
from qmlib.densities.univariate import maximum_pieces, width_of_normals
from qmlib.densities.width import width_error

formulas = DensitySet.from_distributions
normals = st.tuples(st.floats(-5, 5), st.floats(-4, 4).map(np.exp))


@given(st.lists(normals, min_size=2, max_size=4))
def test_every_pair_of_normals_has_its_closed_form_width(parameters):
    widths = pairwise_width(formulas([stats.norm(*each) for each in parameters]))
    for (i, first), (j, second) in combinations(enumerate(parameters), 2):
        assert widths[i, j] == pytest.approx(width_of_normals(*first, *second), abs=1e-7)


@pytest.mark.parametrize(
    ("distributions", "expected"),
    [
        ([stats.norm(3)], 0),
        ([stats.cauchy(), stats.cauchy(3)], 2 / np.pi * np.arctan(1.5)),
        ([stats.uniform(0, 1), stats.uniform(0.5, 2), stats.uniform(5, 1)], 1.75),
        ([stats.expon(), stats.expon(scale=2)], 0.25),
        ([stats.expon(), stats.gamma(1)], 0),
        ([stats.norm(1e9), stats.norm(1e9 + 1)], 2 * stats.norm.cdf(0.5) - 1),
        ([stats.norm(0, 1e-9), stats.norm(2e-9, 1e-9), stats.norm(0, 1e6)], 2 * stats.norm.cdf(1)),
        ([stats.beta(0.01, 1), stats.beta(0.02, 1)], 0.25),
        ([stats.pareto(0.1), stats.pareto(0.2)], 0.25),
        ([stats.rv_histogram(([1, 0, 3], [0, 1, 2, 3])), stats.uniform(0, 3)], 5 / 12),
        ([stats.Normal(), stats.Normal(mu=2, sigma=1)], 2 * stats.norm.cdf(1) - 1),
    ],
    ids=["one", "tails", "boxes", "edge", "equal", "far", "scales", "pole", "slow", "jumps", "new"],
)
def test_awkward_formulas_have_their_known_widths(distributions, expected):
    assert cluster_width(formulas(distributions)) == pytest.approx(expected, abs=1e-7)
    assert maximum_pieces(distributions)["mass"].sum() - 1 == pytest.approx(expected, abs=1e-7)


def test_a_slice_agrees_with_quadrature():
    mixed = [stats.norm(1, 1), stats.t(3, 2), stats.logistic(0, 0.5), stats.norm(0.5, 0.8)]
    x = np.linspace(-200, 200, 800_001)
    expected = np.trapezoid(np.max([each.pdf(x) for each in mixed[:3]], axis=0), x) - 1
    assert cluster_width(formulas(mixed)[:3]) == pytest.approx(expected, abs=1e-6)


def test_algorithm_1_finds_breakpoints_far_in_the_tails():
    seven = seven_normals()
    pieces = maximum_pieces(list(seven.values()), seven)
    assert " ".join(pieces["density"]) == "f7 f4 f1 f4 f2 f5 f6 f3 f6 f7"
    for left, right in zip(pieces[:-1].itertuples(), pieces[1:].itertuples(), strict=True):
        heights = [seven[piece.density].logpdf(left.upper) for piece in (left, right)]
        assert heights[0] == pytest.approx(heights[1], abs=1e-9)
    middle = pieces.iloc[4]
    assert middle["mass"] == pytest.approx(quad(seven["f2"].pdf, *middle[:2])[0])


def test_algorithm_1_leaves_out_gaps():
    pieces = maximum_pieces([stats.uniform(0, 1), stats.uniform(3, 2)])
    assert_allclose(pieces[["lower", "upper", "mass"]], [[0, 1, 1], [3, 5, 1]], atol=1e-12)


def test_affinity_and_quantiles_of_normals():
    pair = formulas({"a": stats.norm(0), "b": stats.norm(2)})
    assert matusita_affinity(pair) == pytest.approx(np.exp(-0.5), abs=1e-4)
    assert_allclose(pair["b"].to_quantiles([0.1, 0.5]).values.ravel(), [0.71845, 2], atol=1e-3)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (stats.poisson(3), "not a continuous"),
        (3.0, "not a continuous"),
        (stats.norm(0, -1), "impossible parameters"),
        (stats.norm(np.nan), "impossible parameters"),
        (stats.norm([0, 1]), "arrays as parameters"),
    ],
)
def test_a_bad_formula_is_named(bad, message):
    with pytest.raises(ValueError, match=f"'bad'.*{message}"):
        formulas({"good": stats.norm(), "bad": bad})


SHAPE = np.array([[4.0, 1.5], [1.5, 1.0]])
STEP = np.linalg.cholesky(SHAPE) @ [0.6, 0.8]  # a Mahalanobis distance of 1


@pytest.mark.parametrize(
    ("distributions", "expected"),
    [
        ([stats.multivariate_normal(1e6 + a * STEP, SHAPE) for a in (0, 2)], 0.682689),
        ([stats.multivariate_normal(np.full(4, a)) for a in (0, 1)], 0.682689),
        ([stats.multivariate_t(a * STEP, SHAPE, df=3) for a in (0, 2, 4)], 2 * 0.608998),
        ([stats.multivariate_t([0, 0, a], df=1) for a in (0, 2)], 0.5),
        ([stats.multivariate_normal([0, 0], v) for v in (1e-8, 2e-8, 1e8)], 1.25),
        ([stats.dirichlet([1, 1, 1]), stats.dirichlet([2, 1, 1])], 8 / 27),
    ],
    ids=["far", "four-axes", "student", "cauchy", "scales", "dirichlet"],
)
def test_quasi_monte_carlo_is_within_its_error(distributions, expected):
    densities = formulas(distributions)
    assert abs(cluster_width(densities) - expected) < 5 * width_error(densities) + 1e-6 < 1.1e-3


def test_the_error_estimate_matches_the_spread_over_seeds():
    pair = [stats.multivariate_normal(np.full(3, a)) for a in (0, 1)]
    runs = [formulas(pair, random_state=seed) for seed in range(12)]
    ratio = np.std([*map(cluster_width, runs)], ddof=1) / np.mean([*map(width_error, runs)])
    assert 0.5 < ratio < 2
    assert formulas(pair) == runs[0]


def test_volumes_turn_masses_back_into_heights():
    student = stats.multivariate_t([1, 0], SHAPE, df=3)
    densities = formulas([student, stats.multivariate_normal([0, 0])])
    heights = densities.masses[0] / densities.volumes
    assert_allclose(heights, student.pdf(densities.cells.points), rtol=2e-3)


def test_formulas_that_cannot_be_compared_are_refused():
    plane, space = stats.multivariate_normal([0, 0]), stats.multivariate_normal([0, 0, 0])
    flat = stats.multivariate_normal([0, 0], np.ones((2, 2)), allow_singular=True)
    for other, message in (space, "share"), (stats.norm(), "not a multi"), (flat, "singular"):
        with pytest.raises(ValueError, match=message):
            formulas([plane, other])
    with pytest.raises(ValueError, match="different cells"):
        DensitySet.concatenate([formulas([plane], random_state=seed) for seed in (0, 1)])


def test_default_quantiles_keep_the_moments_of_unbounded_densities():
    formulas = [stats.norm(), stats.norm(0, 20), stats.lognorm(0.5), stats.norm(1e7)]
    moments = DensitySet.from_distributions(formulas).to_quantiles().describe()
    assert_allclose(moments["mean"], [formula.mean() for formula in formulas], atol=0.01)
    assert_allclose(moments["std"], [formula.std() for formula in formulas], rtol=0.02)
