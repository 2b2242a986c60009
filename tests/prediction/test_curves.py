import numpy as np
import pytest
from scipy.optimize import minimize

from qmlib.prediction.curves import _rising_slopes, broken_line, fit_curves, ramps, spread


def test_spread_is_near_the_standard_deviation_and_deaf_to_wild_values():
    normal = np.random.default_rng(0).normal(0, 3, 5000)
    assert spread(normal) == pytest.approx(3, rel=0.05)
    assert spread(np.append(normal, [1e12] * 50)) == pytest.approx(3, rel=0.05)


def test_spread_of_mostly_zeros_follows_the_rest():
    assert spread(np.array([0, 0, 0, 0, 0, 0, 0, 8.0])) == 1.25


def test_slopes_agree_with_a_general_optimiser():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(30, 5)) * [1, 10, 0.1, 1, 1]
    gram, moments = design.T @ design, design.T @ design @ [1, 0.2, 2, 0.5, -1]
    system = gram + np.eye(5)
    slow = minimize(
        lambda s: (s @ system @ s - 2 * moments @ s, 2 * (system @ s - moments)),
        np.ones(5),
        jac=True,
        bounds=[(0, None)] * 5,
        tol=1e-15,
    )
    slopes, freedom = _rising_slopes(gram, np.eye(5), moments)
    assert slopes == pytest.approx(slow.x, abs=1e-5)
    assert 0 < freedom < np.count_nonzero(slopes) < 5


def test_a_small_bend_straightens_the_curve():
    x = np.linspace(-2, 2, 80).reshape(40, 2)
    y = x.clip(0) + np.random.default_rng(0).normal(0, 0.1, x.shape)
    stiff, supple = (fit_curves([ramps(x)], y, y.ravel(), bend, 4) for bend in (1e-4, 2))
    assert np.ptp(stiff.slopes[0]) < 0.01 < 1 < np.ptp(supple.slopes[0])
    assert supple.deviance < stiff.deviance


def test_a_broken_line_passes_through_the_fitted_values():
    x = np.random.default_rng(0).lognormal(size=50)
    cut = ramps(x)
    slopes = np.arange(len(cut.widths)) + 1.0
    assert np.interp(x, *broken_line(cut, slopes)) == pytest.approx(cut.climbed @ slopes)
