"""Each quick stand-in against the scikit-learn estimator that it replaces."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.covariance import LedoitWolf
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern, WhiteKernel
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from qmlib.prediction.extra_trees import ExtraTrees
from qmlib.prediction.gaussian_process import GaussianProcess
from qmlib.prediction.whitening import Whitening

X, NEW = np.random.default_rng(0).normal(size=(2, 40, 3))
Y = np.sin(2 * X[:, 0]) + X[:, 1] + NEW[:, 0] / 5


def test_the_trees_are_those_of_a_forest():
    outputs, classes = np.c_[Y, Y**2], np.digitize(Y, [-1, 1])
    regression = ExtraTreesRegressor(5, max_features=2, random_state=1).fit(X, outputs)
    found = ExtraTrees(ExtraTreeRegressor, X, outputs, 5, 1, max_features=2)(NEW)
    assert found == pytest.approx(regression.predict(NEW))
    forest = ExtraTreesClassifier(5, min_samples_leaf=3, random_state=1).fit(X, classes)
    found = ExtraTrees(ExtraTreeClassifier, X, classes, 5, 1, min_samples_leaf=3)(NEW)
    assert found == pytest.approx(forest.predict_proba(NEW))


def test_the_process_predicts_as_scikit_learns_does_at_the_most_probable_scales():
    y = Y[:, None] / np.sqrt(np.mean(Y**2))
    process = GaussianProcess(X, y)
    smooth, trend, noise, *lengths = process.scales
    kernel = smooth * Matern(lengths) + trend * DotProduct(1, "fixed") + WhiteKernel(noise)
    slow = GaussianProcessRegressor(kernel, optimizer=None).fit(X, y)
    assert process(NEW)[:, 0] == pytest.approx(slow.predict(NEW))
    prior = np.log([1, *[2 * np.sqrt(3)] * 3, 1 / 3, 0.1])
    pull = (kernel.theta - prior) / np.square([4, 1, 1, 1, 4, 4])
    assert slow.log_marginal_likelihood(kernel.theta, True)[1] == pytest.approx(pull, abs=0.2)


@pytest.mark.parametrize("width", [10, 60])
def test_whitened_distances_are_mahalanobiss_under_ledoit_and_wolfs_covariance(width):
    random = np.random.default_rng(0)
    residuals, new = random.normal(size=(2, 30, width)).cumsum(axis=2)
    units = np.sqrt(np.mean(residuals**2, axis=0))
    residuals *= 1000 / units  # so large that the floor under each unit does not show
    precision = LedoitWolf(assume_centered=True).fit(residuals).precision_
    expected = pdist(new, "mahalanobis", VI=precision)
    assert pdist(Whitening(residuals, 1)(new)) == pytest.approx(expected)
