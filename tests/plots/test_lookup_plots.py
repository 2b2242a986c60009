import numpy as np
import pytest
from matplotlib.figure import Figure

from qmlib import QuantileTable
from qmlib.plots.lookup import (
    lookup_graph,
    predicted_against_observed,
    prediction_bars,
    quantile_points,
)
from qmlib.quantiles.blocks import Blocks


@pytest.fixture
def ax():
    return Figure().subplots()


def test_boxes_and_gaps_of_a_falling_variable(ax):
    lookup_graph(ax, Blocks(np.array([[8, 9], [1, 3]]), np.array([[0, 1], [5, 6]])), gaps=True)
    assert ax.lines[0].get_path().get_extents().extents.tolist() == [8, 0, 9, 1]
    assert ax.collections[0].get_paths()[0].get_extents().extents.tolist() == [3, 1, 8, 5]


def test_points_of_a_falling_variable_are_mirrored_and_names_stay_text(ax):
    table = QuantileTable([[[1, 2], [10, 20]]], (0, 1), None, ["$x^$", "y"])
    quantile_points(ax, table, "$x^$", "y", direction=-1)
    assert ax.collections[0].get_offsets().tolist() == [[2, 10], [1, 20]]
    assert ax.get_xlabel() == r"\$x^\$"


def test_many_predictions_are_thinned_in_pairs(ax):
    observed = np.arange(20_000.0).reshape(-1, 2)
    predicted_against_observed(ax, observed, observed + 1)
    dots = ax.collections[0].get_offsets()
    assert len(dots) == 3000
    assert (np.diff(dots) == 1).all()


def test_each_object_is_one_dot_at_its_median(ax):
    predicted_against_observed(ax, [[0, 2, 900], [1, 5, 7]], [[0, 3, 8], [0, 4, 8]], [0, 0.5, 1])
    assert ax.collections[0].get_offsets().tolist() == [[2, 3], [5, 4]]


def test_endless_intervals_get_no_bar(ax):
    prediction_bars(ax, [1, 2], [-np.inf, 3], [0, 4])
    assert [bar.tolist() for bar in ax.collections[0].get_segments()] == [[[2, 3], [2, 4]]]
