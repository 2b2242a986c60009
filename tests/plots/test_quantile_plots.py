"""The plots draw the right numbers on the right axes, and names stay text."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

from qmlib import ConceptualClustering, QuantilePCA, QuantileTable
from qmlib.plots.distributions import distribution_functions, quantile_functions
from qmlib.plots.factors import arrow_paths, loadings
from qmlib.plots.rectangles import rectangle_scatter
from qmlib.plots.trees import compactness_curves, dendrogram

X, Y = "$x^$", r"$\y$"  # neither parses as mathematics
TABLE = QuantileTable(
    [[[0, 1], [10, 30]], [[2, 3], [20, 25]], [[8, 10], [0, 5]]], [0, 1], ["$a_$", "b", "c"], [X, Y]
)


@pytest.fixture
def ax():
    figure, ax = plt.subplots()
    yield ax
    figure.canvas.draw()
    plt.close(figure)


def test_distribution_functions_have_probability_upright(ax):
    distribution_functions(ax, TABLE, Y)
    assert ax.lines[0].get_xydata().tolist() == [[10, 0], [30, 1]]


def test_quantile_functions_have_values_upright(ax):
    quantile_functions(ax, TABLE, Y)
    assert ax.lines[0].get_xydata().tolist() == [[0, 10], [1, 30]]


def test_rectangles_span_each_objects_intervals(ax):
    rectangle_scatter(ax, TABLE, X, Y)
    assert set(map(tuple, ax.lines[0].get_xydata())) == {(0, 10), (1, 10), (1, 30), (0, 30)}


def test_arrows_lead_to_the_loadings(ax):
    pca = QuantilePCA().fit(TABLE)
    loadings(ax, pca.summary())
    assert np.allclose(ax.lines[1].get_xydata()[1], pca.loadings_.loc[Y])


def test_paths_run_from_minimum_to_maximum(ax):
    pca = QuantilePCA().fit(TABLE)
    arrow_paths(ax, pca.transform(TABLE), pca.summary())
    assert np.allclose(ax.lines[0].get_xydata(), pca.transform(TABLE).loc["$a_$"])


def test_the_dendrogram_describes_each_merge(ax):
    dendrogram(ax, ConceptualClustering().fit(TABLE), describe=True)
    assert ax.texts[0].get_text() == "0.483   [0, 3] × [10, 30]"


def test_compactness_curves_leave_out_the_last_step(ax):
    compactness_curves(ax, ConceptualClustering().fit(TABLE).feature_compactness_)
    assert np.allclose(ax.lines[0].get_xydata(), [[0, 0.4 / 3], [1, 0.25]])
