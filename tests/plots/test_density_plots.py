import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

from qmlib import DensitySet
from qmlib.plots.densities import density_curves, membership_bars
from qmlib.plots.surfaces import landscape


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_a_uniform_density_is_drawn_as_a_box_of_its_height(ax):
    density_curves(ax, DensitySet.from_histograms([[0, 1, 0]], [0, 1, 5, 6]))
    x, y = ax.collections[0].get_segments()[0].T
    assert y.max() == 0.25 and np.trapezoid(y, x) == pytest.approx(1)


def test_a_point_mass_is_a_spike(ax):
    density_curves(ax, DensitySet.from_histograms([[0, 1, 0], [1, 0, 1]], [0, 1, 1, 2]))
    x, y = ax.collections[0].get_segments()[0].T
    assert set(x[y > 0]) == {1} and y.max() == 0.5


def test_names_of_equal_curves_stay_apart_and_stay_text(ax):
    densities = DensitySet.from_histograms([[1, 3, 1]] * 2, np.arange(4), [r"$\bad$", "other"])
    density_curves(ax, densities, names=True)
    ax.figure.draw_without_rendering()
    first, second = (text.get_window_extent() for text in ax.texts)
    assert not first.overlaps(second)


def test_memberships_stack_and_groups_are_named_at_their_middles(ax):
    membership_bars(ax, [[0.9, 0.1], [0.7, 0.3], [0.2, 0.8]], groups=["a", "a", "b"])
    assert_allclose(ax.patches[1].get_data().baseline, [0.9, 0.7, 0.2])
    assert ax.get_xticks().tolist() == [1.5, 3]


def test_a_landscape_has_the_formulas_heights():
    normal = stats.multivariate_normal([1, 0], [[2, 0.5], [0.5, 1]])
    land = landscape(DensitySet.from_distributions([normal]), (-1, 3), (-2, 1))
    assert_allclose(land.heights[0], normal.pdf(np.dstack([land.x, land.y])), atol=1e-3)
