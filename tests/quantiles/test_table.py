import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from qmlib import QuantileTable
from qmlib.quantiles.table import require_table


@pytest.fixture
def table():
    values = [[[0, 1, 4], [10, 10, 10]], [[2, 3, 8], [20, 30, 50]], [[1, 1, 2], [10, 20, 20]]]
    return QuantileTable(values, [0, 0.25, 1], ["a", "b", "c"], ["x", "y"])


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ([2, 1], "reversed"),
        ([0, np.nan], "missing"),
        ([0, np.inf], "infinite"),
        ([0, 2, 1], "fall"),
    ],
)
def test_a_bad_cell_is_named(cell, message):
    values = np.zeros((2, 3, len(cell)))
    values[1, 2] = cell
    with pytest.raises(ValueError, match=f"Object 'b', variable 'z': .*{message}"):
        QuantileTable(values, np.linspace(0, 1, len(cell)), ["a", "b"], ["x", "y", "z"])


@pytest.mark.parametrize("levels", [[0, 0], [1, 0], [0, 100], [-0.1, 1], [0, np.nan], [0.5]])
def test_levels_must_rise_within_0_and_1(levels):
    with pytest.raises(ValueError, match="Levels must"):
        QuantileTable([[[0, 1]]], levels)


def test_shape_and_names_are_checked():
    with pytest.raises(ValueError, match="shape"):
        QuantileTable([[0, 1]], [0, 1])
    with pytest.raises(ValueError, match="'a' appears twice"):
        QuantileTable(np.zeros((2, 1, 2)), [0, 1], ["a", "a"])


def test_a_table_and_its_copies_cannot_change(table):
    for same in (table, copy.deepcopy(table), pickle.loads(pickle.dumps(table))):
        assert same == table
        with pytest.raises(ValueError, match="read-only"):
            same.values[0, 0, 0] = -1


def test_picking_objects_and_variables(table):
    assert table["b"] == table[1] == table[1:2] == table[[False, True, False]]
    assert table["b"] != table["a"]
    assert_array_equal(table[["c", "a"]].select("y").values, [[[10, 20, 20]], [[10, 10, 10]]])
    with pytest.raises(KeyError, match="no variable 'w'"):
        table.select("w")


def test_interval_ends_pair_up_by_name():
    lower = pd.DataFrame({"x": [0, 10], "y": [5, 20]}, ["a", "b"])
    table = QuantileTable.from_intervals(lower, (lower + 1).iloc[::-1, ::-1])
    assert_array_equal(table.values, [[[0, 1], [5, 6]], [[10, 11], [20, 21]]])
    assert QuantileTable.from_intervals(lower, (lower + 1).add_suffix("_max")) == table


def test_other_levels_are_interpolated_and_never_extrapolated(table):
    assert_allclose(table.at_levels([0.125, 0.25, 0.5]).values[0, 0], [0.5, 1, 2])
    assert_allclose(table.trimmed(0.1).levels, [0.1, 0.25, 0.9])
    with pytest.raises(ValueError, match=r"from 0\.1 to 0\.9"):
        table.trimmed(0.1).at_levels([0, 0.5])


def test_quantile_vectors_run_through_one_object_first(table):
    assert_array_equal(table.quantile_vectors[:4], [[0, 10], [1, 10], [4, 10], [2, 20]])


def test_the_dual_swaps_normalised_axes(table):
    assert table.dual().objects == table.variables
    assert_allclose(table.dual()["y"].select("b").values, [[[0.25, 0.5, 1]]])


def test_added_variables_are_matched_by_object(table):
    assert table.select("x").with_variables(table[::-1].select("y")) == table


def test_describe_agrees_with_scipy(table):
    histogram = stats.rv_histogram(([0.25, 0.75], [2, 3, 8]), density=False)
    mean, variance, skewness = histogram.stats(moments="mvs")
    assert_allclose(table.describe().loc["b", "x"], [mean, variance**0.5, skewness])
    assert_array_equal(table.describe().loc["a", "y"], [10, 0, 0])


def test_describe_is_exact_far_from_the_origin(table):
    far = QuantileTable(table.values + 1e12, table.levels, table.objects, table.variables)
    assert_allclose(far.describe()[["std", "skewness"]], table.describe()[["std", "skewness"]])


def test_a_trimmed_interval_is_uniform_on_what_is_left():
    trimmed = QuantileTable([[[0, 10]]], [0, 1]).trimmed(0.2)
    assert_allclose(trimmed.describe(), [[5, 6 / 12**0.5, 0]], atol=1e-12)


def test_names_do_not_become_html():
    html = QuantileTable([[[0, 1]]], [0, 1], ["<b>"], ["<i>"])._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<i>" not in html


def test_a_bare_array_is_refused():
    with pytest.raises(TypeError, match="read_table"):
        require_table(np.zeros((2, 2)))
