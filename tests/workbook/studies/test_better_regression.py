import numpy as np
import pytest

from qmlib import QuantileTable
from qmlib.workbook.studies import better_regression as trials


def test_the_linear_rival_recovers_a_plane():
    x = np.sort(np.random.default_rng(0).normal(size=(2, 9, 3)))
    values = np.stack([x[0], 2 * x[0] + 3 * x[1] + 1, x[1]], axis=1)
    table = QuantileTable(values, (0, 0.5, 1), None, ["a", "y", "b"])
    assert trials.linear_fit(table[:6], "y", table[6:]) == pytest.approx(values[6:, 1])
    errors = trials.errors_left_out(table, "y")
    assert errors["Linear fit"] < 1e-9 < errors["Typical response"]


def test_scores_count_bounds_as_inside_and_skip_endless_widths():
    found = trials.scores(np.array([1, 2, 3, 4]), 2, [1, 0, 4, 0], [2, 2, 7, np.inf])
    assert found == {"Mean absolute error": 1, "Covered": 0.75, "Mean width": 2}


def test_a_cut_that_hangs_on_one_object_or_on_rounding_shows_as_unsteady():
    values = np.array([[0, 0], [0, 1], [1, 2], [0, 3]])[..., None] + np.zeros(2)
    table = QuantileTable(values, (0, 1), None, ["x", "y"])
    shares = trials.selection_shares(table, "y", [0.1, 0], 12, np.random.default_rng(0)).loc["x"]
    assert (shares["Strict, as printed"], shares["Strict, one left out"]) == (0, 25)
    assert 0 < shares["Strict, unrounded"] < 100
