import numpy as np

from qmlib import QuantileTable
from qmlib.workbook.studies import better_regression as trials


def test_a_polynomial_rival_recovers_its_own_kind_of_curve():
    x = np.sort(np.random.default_rng(0).uniform(size=(2, 9, 3)))
    values = np.stack([x[0], 2 * x[0] ** 2 + 3 * x[1] + 1, x[1]], axis=1)
    table = QuantileTable(values, (0, 0.5, 1), None, ["a", "y", "b"])
    rivals = {name: trials.METHODS[name] for name in ("Typical response", "Straight line", "Cubic")}
    errors = trials.errors_left_out(table, "y", rivals)
    assert errors["Cubic"] < 1e-9 < errors["Straight line"] < errors["Typical response"]


def test_scores_count_bounds_as_inside_and_skip_endless_widths():
    found = trials.scores(np.array([1, 2, 3, 4]), 2, [1, 0, 4, 0], [2, 2, 7, np.inf])
    assert found == {"Mean absolute error": 1, "Covered": 0.75, "Mean width": 2}


def test_a_cut_that_hangs_on_one_object_or_on_rounding_shows_as_unsteady():
    values = np.array([[0, 0], [0, 1], [1, 2], [0, 3]])[..., None] + np.zeros(2)
    table = QuantileTable(values, (0, 1), None, ["x", "y"])
    shares = trials.selection_shares(table, "y", [0.1, 0], 12, np.random.default_rng(0)).loc["x"]
    assert (shares["as printed"], shares["one left out"]) == (0, 25)
    assert 0 < shares["unrounded"] < 100
