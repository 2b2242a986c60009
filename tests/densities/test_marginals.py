import numpy as np
from numpy.testing import assert_allclose

from qmlib import DensitySet
from qmlib.densities.cells import Points
from qmlib.densities.marginals import marginals


def test_a_remote_density_among_hundreds_keeps_its_marginal():
    points = np.random.default_rng(0).normal(size=(300, 20, 2))
    points[-1, :, 0] += 30
    masses = np.repeat(np.eye(300), 20, axis=1) / 20
    densities = DensitySet(masses, Points(points.reshape(-1, 2), np.ones(6000)))
    means = marginals(densities)["axis 1"].to_quantiles().describe()["mean"]
    assert_allclose(means, points[..., 0].mean(axis=1), atol=0.3)
