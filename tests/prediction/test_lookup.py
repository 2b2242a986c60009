import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from qmlib import LookupTableRegressor, QuantileTable
from qmlib.datasets.quantile_paper import load_test_taxa
from qmlib.workbook.studies.better_regression import make_regression_table, scores

pytestmark = pytest.mark.filterwarnings("ignore:The predictions for")
NOISE = 0.25  # the mean absolute error that the synthetic noise alone causes


def draw(shape, objects, seed=0, **options):
    return make_regression_table(shape, objects, np.random.default_rng(seed), **options)


def fit(table, **options):
    return LookupTableRegressor(response="y", **options).fit(table)


def error(model, table):
    return np.abs(model.predict(table).to_numpy() - table.values[:, -1]).mean()


def with_values(table, values):
    return QuantileTable(values, table.levels, table.objects, table.variables)


def intervals(x, y):
    return QuantileTable(np.stack([x, y], axis=1), (0, 1), None, ["x", "y"])


@pytest.fixture(scope="module")
def seen():
    return draw("Rising and falling", 150, variables=4)


@pytest.fixture(scope="module")
def unseen():
    return draw("Rising and falling", 1000, seed=1, variables=4)


@pytest.fixture(scope="module")
def model(seen):
    return fit(seen)


def test_finds_the_rising_and_the_falling_variable_among_others(model, unseen):
    assert model.directions_ == {"x1": 1, "x2": -1}
    assert model.variables_ == list(model.table_["variable"].unique()) == ["x1", "x2"]
    assert error(model, unseen) < 1.15 * NOISE


def test_held_out_error_foretells_the_error_on_new_objects(model, seen, unseen):
    assert model.held_out_error_ == pytest.approx(error(model, unseen), rel=0.15)
    assert tuple(model.held_out_.index) == seen.objects
    errors = np.abs(model.held_out_.to_numpy() - seen.values[:, -1])
    assert model.held_out_error_ == pytest.approx(np.trapezoid(errors, seen.levels).mean())


@pytest.mark.parametrize(("rule", "share"), [("tolerant", 0.005), ("strict", 1 / 3)])
def test_a_maximum_counts_for_the_probability_that_it_covers(rule, share):
    y = np.array([[0, 1, 1], [0, 1, 3], [0, 1, 11.0]])
    table = QuantileTable(np.stack([y, y], axis=1), (0, 0.99, 1), None, ["x", "y"])
    assert fit(table, rule=rule).baseline_error_ == pytest.approx(share * (6 + 3 + 9) / 3)


def test_baseline_is_the_median_of_the_other_objects():
    y = np.array([[0, 1], [2, 3], [10, 11.0]])
    assert fit(intervals(y * 0, y)).baseline_error_ == pytest.approx((6 + 3 + 9) / 3)


@pytest.mark.parametrize(
    ("variables", "coverage"), [(slice(4), 0.5), (slice(4), 0.9), (["x2"], 0.9), (["x4"], 0.9)]
)
def test_intervals_keep_their_coverage_with_any_variables(model, unseen, coverage, variables):
    known = unseen.select(variables)
    found = scores(unseen.values[:, -1], 0, *model.predict_interval(known, coverage))
    chance = 3 * np.sqrt(coverage * (1 - coverage) / 150)  # they rest on 150 objects
    assert found["Covered"] == pytest.approx(coverage, abs=chance)


def test_a_missing_variable_gives_the_model_fitted_without_it(model, seen, unseen):
    afresh = fit(seen.select(["x1", "y"]))
    pd.testing.assert_frame_equal(model.predict(unseen.select("x1")), afresh.predict(unseen))


def test_prediction_ignores_the_response_and_the_order_of_variables(model, unseen):
    assert model.predict(unseen.select(["x2", "x4", "x3", "x1"])).equals(model.predict(unseen))


def test_other_levels_give_the_same_quantiles(model, unseen):
    finer = model.predict(unseen.at_levels(np.linspace(0, 1, 101)))
    assert np.allclose(finer[["0%", "25%", "50%", "75%", "100%"]], model.predict(unseen))


@settings(max_examples=10)
@given(arrays(float, (3, 4, 5), elements=st.floats(-1e6, 1e6)))
def test_predictions_never_cross_and_lie_within_their_bounds(model, values):
    table = QuantileTable(np.sort(values), np.linspace(0, 1, 5), None, ["x1", "x2", "x3", "x4"])
    predicted, (lower, upper) = model.predict(table), model.predict_interval(table)
    assert (np.diff([lower, predicted, upper], axis=2) >= 0).all()
    assert (np.diff([lower, predicted, upper], axis=0) >= 0).all()


def test_extrapolated_objects_are_named_and_still_covered_below_zero():
    x = np.linspace(0, 9, 20)[:, None] + [0, 1]
    line = fit(intervals(x, 2 * x + 5))
    x = np.array([[4, 5], [-50, -49], [12, 13]])
    far = intervals(x, 2 * x + 5).renamed(["usual", "low", "high"])
    with pytest.warns(UserWarning, match="for low, high are extrapolated"):
        lower, upper = line.predict_interval(far)
    assert scores(far.values[:, 1], 0, lower, upper)["Covered"] == 1
    assert list(line.extrapolation_margin(far)["x"]) == pytest.approx([0, 100, 6], rel=0.2)


def test_a_floor_that_the_data_show_is_kept():
    x = np.linspace(-5, 9, 20)[:, None] + [0, 1]
    lower, _ = fit(intervals(x, x.clip(0))).predict_interval(intervals(x - 3, x))
    assert lower.min(axis=None) == 0


def test_a_variable_can_move_the_response_without_stretching_it():
    table = draw("Straight", 80, variables=2)
    values = table.values.copy()
    values[:, -1] = values[:, 0, 2:3] + np.linspace(-1, 1, 5)
    assert fit(with_values(table, values)).held_out_error_ < 0.02


@pytest.mark.parametrize("shape", ["Curved", "U-shaped", "Many weak variables"])
def test_follows_what_no_single_line_can(shape):
    count = 10 if shape == "Many weak variables" else 2
    model = fit(draw(shape, 90, variables=count))
    assert error(model, draw(shape, 500, seed=1, variables=count)) < 1.6 * NOISE
    assert len(model.table_) <= 40


@pytest.mark.parametrize(("variable", "wild"), [(0, 1e3), (0, 1e12), (-1, 5), (-1, 1e12)])
def test_outliers_are_named_and_do_little_harm(seen, unseen, variable, wild):
    values = seen.values.copy()
    values[:3, variable] += wild
    model = fit(with_values(seen, values)[:80])
    assert error(model, unseen) < 1.25 * NOISE
    assert set(model.outliers_) >= set(seen.objects[:3])


def test_with_no_useful_variable_none_is_listed_and_little_is_lost():
    table = draw("Nothing useful", 30, variables=40)
    plain = fit(table)
    assert plain.variables_ == []
    assert plain.table_.empty
    assert error(plain, draw("Nothing useful", 500, seed=1, variables=40)) < 1.25 * NOISE


def test_two_far_objects_that_agree_are_signal():
    x = np.append(np.zeros(12), [5, 6])[:, None] + [0, 1]
    y = x + np.random.default_rng(0).normal(0, 0.1, (14, 1))
    assert fit(intervals(x, y)).held_out_error_ < 0.25


def test_a_lone_far_object_that_does_no_harm_is_kept():
    x = np.append(np.linspace(0, 0.3, 12), 5)[:, None] + [0, 1]
    model = fit(intervals(x, x + np.random.default_rng(0).normal(0, 0.1, (13, 1))))
    assert model.outliers_ == []


def test_units_do_not_matter(model, seen):
    rescaled = with_values(seen, seen.values * 1e-9 + 1e-7)
    assert np.allclose(
        (fit(rescaled).predict(rescaled) - 1e-7) * 1e9, model.predict(seen), atol=0.01
    )


@pytest.mark.parametrize("rule", ["tolerant", "strict"])
def test_row_order_does_not_matter_even_with_ties(seen, rule):
    rounded = with_values(seen, seen.values.round()).select(["x1", "x2", "y"])[:40]
    one, other = fit(rounded, rule=rule), fit(rounded[::-1], rule=rule)
    assert one.table_.equals(other.table_)
    assert one.held_out_error_ == other.held_out_error_
    assert one.predict_interval(rounded)[1].equals(other.predict_interval(rounded)[1])


@settings(max_examples=8)
@given(
    arrays(float, st.tuples(st.integers(2, 5), st.just(3), st.just(2)), elements=st.integers(-2, 2))
)
def test_tiny_tied_or_constant_tables_give_finite_answers(values):
    table = QuantileTable(np.sort(values), (0, 1), None, ["a", "b", "y"])
    tiny = fit(table)
    assert np.isfinite([tiny.predict(table), *tiny.predict_interval(table)]).all()
    assert np.isfinite(fit(table, rule="strict").predict(table)).all(axis=None)


def test_strict_rule_mirrors_a_falling_variable():
    table = intervals([[8, 9], [4, 5], [0, 1]], [[0, 2], [4, 6], [8, 10]])
    strict, new = fit(table, rule="strict"), intervals([[-3, 4.5]], [[0, 0]])
    assert np.array_equal(strict.predict_interval(new), [[[4, 10]], [[6, np.inf]]])
    assert strict.predict(new).to_numpy().tolist() == [[5, 10]]


def test_beats_the_papers_tables_on_its_test_taxa(hardwood):
    taxa, test = LookupTableRegressor(response="GDC5").fit(hardwood), load_test_taxa()
    found = scores(test.values[:, 0], taxa.predict(test), *taxa.predict_interval(test))
    assert found["Mean absolute error"] < 0.162  # the midpoints of the paper's best table
    assert found["Covered"] >= 0.88


def test_follows_scikit_learn(model, unseen):
    assert pickle.loads(pickle.dumps(model)).predict(unseen).equals(model.predict(unseen))
    with pytest.raises(NotFittedError):
        clone(model).predict(unseen)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda m, t: LookupTableRegressor().fit(t), "a response among x1"),
        (lambda m, t: fit(t.select(["x1", "x2"])), "not 'y'"),
        (lambda m, t: fit(t, rule="loose"), "Got 'loose'"),
        (lambda m, t: fit(t.select("y")), "no variable from which"),
        (lambda m, t: LookupTableRegressor(rule="strict").fit(t, range(150)), "be a variable"),
        (lambda m, t: fit(t[0]), "at least two objects"),
        (lambda m, t: m.predict(t.select("y")), "none of the explanatory variables: x1"),
        (lambda m, t: m.predict_interval(t, 90), "between 0 and 1, not 90"),
    ],
)
def test_bad_input_is_named(model, seen, misuse, message):
    with pytest.raises(ValueError, match=message):
        misuse(model, seen)
