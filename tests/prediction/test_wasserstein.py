import numpy as np
import pandas as pd
import pytest
from scipy.optimize import lsq_linear

from qmlib import QuantileTable, WassersteinRegression

GRID = (np.arange(20_000) + 0.5) / 20_000


@pytest.fixture(scope="module")
def table():
    """Histograms with bins of their own, a numeric attribute and a category."""
    rng = np.random.default_rng(0)
    rows = []
    for i in range(20):
        a, b = (rng.normal() + rng.uniform(0.2, k, 4).cumsum() for k in (1, 2))
        for name, edges in {"a": a, "b": b, "y": 3 * a - b.mean() + rng.normal(0, 0.3)}.items():
            rows += [(i, name, *edges[k : k + 2], rng.uniform(1, 2)) for k in range(3)]
    bins = pd.DataFrame(rows, columns=["object", "variable", "lower", "upper", "count"])
    attributes = pd.DataFrame({"age": rng.normal(size=20), "kind": list("pqrs") * 5})
    return QuantileTable.from_histograms(bins).with_attributes(attributes)


def fit(table, **options):
    return WassersteinRegression(**{"response": "y", "n_resamples": 0} | options).fit(table)


@pytest.mark.parametrize("covariates", [None, ["age", "kind"]])
def test_agrees_with_one_large_least_squares_problem(table, covariates):
    grid = GRID if covariates is None else GRID[250::500]
    if covariates:  # each level has coefficients of its own, so the levels must be few
        table = table.at_levels([0, 0.25, 0.5, 0.75, 1])
    *x, y = (column.quantiles(grid) for column in table.distributions)
    means = [np.broadcast_to(q.mean(axis=1, keepdims=True), q.shape) for q in x]
    terms = [np.ones_like(y), *means, *(q - m for q, m in zip(x, means, strict=True))]
    design = np.column_stack([term.ravel() for term in terms])
    if covariates:
        known = np.c_[table.attributes["age"], pd.get_dummies(table.attributes["kind"])]
        design = np.c_[design, np.kron(known, np.eye(len(grid)))[:, :-1]]  # one is the intercept
    least = np.where(np.isin(np.arange(design.shape[1]), [3, 4]), 0, -np.inf)
    slow = lsq_linear(design, y.ravel(), (least, np.inf), method="bvls")
    model = fit(table, covariates=covariates)
    found = model.coefficients_["estimate"]
    assert [*found["mean"], *found["spread"]] == pytest.approx(slow.x[1:5], abs=2e-3)
    assert model.error_ == pytest.approx(np.sqrt(np.mean(slow.fun**2)), rel=2e-3)
    predicted = model.predict(table.at_levels([0, *grid, 1])).to_numpy()[:, 1:-1]
    assert np.abs(predicted.ravel() - design @ slow.x).max() < 0.01


def test_a_spread_that_would_fall_gets_no_slope():
    width = np.linspace(1, 2, 8)[:, None]
    half = np.c_[width, np.ones(8), 3 - width]
    centres = np.random.default_rng(0).normal(size=(8, 3))
    found = fit(QuantileTable.from_intervals(centres - half, centres + half, None, ["a", "b", "y"]))
    assert list(found.coefficients_.loc["spread", "estimate"]) == pytest.approx([0, 1.5])


def test_a_category_alone_predicts_its_barycentre(table):
    model = fit(table.select("y"), covariates=["kind"])
    means = table.select("y").to_frame().groupby(table.attributes["kind"].to_numpy()).mean()
    assert np.allclose(model.predict(pd.DataFrame({"kind": list("pqrs")})), means)
    assert np.allclose(model.effects_.loc["kind = q"], means.loc["q"] - means.loc["p"])


def test_quantiles_that_would_cross_meet_in_the_middle():
    z = np.arange(4.0)
    narrowing = QuantileTable.from_intervals(z, 10 - z, variables=["y"])
    model = fit(narrowing.with_attributes(pd.DataFrame({"z": z})), covariates="z")
    assert np.allclose(model.predict(pd.DataFrame({"z": [4, 9]})), [[4, 6], [5, 5]])


def test_a_number_is_regressed_on_means_and_deviations(table):
    moments = table.describe().unstack().loc[list(table.objects)]
    y = 1 + 2 * moments["mean", "a"] - 3 * moments["std", "b"]
    model = WassersteinRegression().fit(table.select(["a", "b"]), y[::-1])
    assert list(model.coefficients_["estimate"]) == pytest.approx([1, 2, 0, 0, -3], abs=1e-8)
    assert np.allclose(model.predict(table), y)


def test_a_spread_that_never_varies_is_no_term():
    x = np.random.default_rng(0).normal(1000, 1, 12)
    model = WassersteinRegression().fit(QuantileTable.from_intervals(x, x + 0.1), 2 * x)
    assert list(model.coefficients_["estimate"]) == pytest.approx([-0.1, 2])


@pytest.mark.parametrize("count", [200, 3000])
def test_intervals_are_as_wide_as_theory_says(count):
    rng = np.random.default_rng(0)
    x, half, noise = rng.normal(size=count), rng.uniform(1, 2, count), rng.normal(size=(2, count))
    centres, halves = np.c_[x, 2 * x + noise[0]], np.c_[half, 5 * half + noise[1]]
    table = QuantileTable.from_intervals(centres - halves, centres + halves, variables=["x", "y"])
    found = fit(table, n_resamples=400).coefficients_
    errors = 1 / np.sqrt([count, x @ x, half @ half])
    assert list(found["upper"] - found["lower"]) == pytest.approx(2 * 1.96 * errors, rel=0.2)
    assert (np.abs(found["estimate"] - [0, 2, 5]) < 3 * errors).all()


def test_terms_that_cannot_be_told_apart_are_named(table):
    twins = table.with_attributes(table.attributes.assign(months=lambda f: 12 * f["age"]))
    with pytest.warns(UserWarning, match="effects of age, months"):
        model = fit(twins, covariates=["age", "months"], n_resamples=20)
    assert model.coefficients_.loc["covariate", "lower"].isna().all()
    assert np.allclose(model.predict(twins), fit(twins, covariates=["age"]).predict(twins))


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"age": np.nan}, "'0' has no value of 'age'"),
        ({"age": np.inf}, "age is inf, not a finite number"),
        ({"kind": "t"}, "kind is t, a category that was not fitted"),
    ],
)
def test_a_bad_covariate_is_named(table, attributes, message):
    with pytest.raises(ValueError, match=message):
        fit(table, covariates=["age", "kind"]).predict(
            table.with_attributes(table.attributes.assign(**attributes))
        )


def test_a_model_needs_terms_and_no_identifier(table):
    with pytest.raises(ValueError, match="terms, not 0"):
        fit(table.select("y"))
    with pytest.raises(ValueError, match="too many categories"):
        fit(table.with_attributes(pd.DataFrame({"id": table.objects})), covariates=["id"])
