import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from qmlib import DensitySet, SelfUpdatingClustering


def bells(seed=0, sizes=(25, 10, 5)):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    means = 10 + 8 * truth + np.random.default_rng(seed).normal(0, 0.6, len(truth))
    masses = np.exp(-(((np.arange(40) - means[:, None]) / 4) ** 2))
    return DensitySet.from_histograms(masses, np.arange(41)), truth


def as_printed(masses, window):
    mean = pdist(masses, "cityblock").mean() / 2
    steps = [masses]
    while len(steps) == 1 or np.abs(steps[-1] - steps[-2]).sum(axis=1).max() / 2 >= 1e-4:
        widths = cdist(steps[-1], steps[-1], "cityblock") / 2
        kernel = np.where(widths <= mean, np.exp(-widths / (window * mean)), 0)
        steps.append(kernel @ steps[-1] / kernel.sum(axis=1, keepdims=True))
    return steps


@pytest.mark.parametrize("window", [0.03, 0.1, 0.2])
@pytest.mark.parametrize("seed", range(3))
def test_merging_changes_nothing_from_the_printed_algorithm(seed, window):
    densities, _ = bells(seed)
    expected = as_printed(densities.masses, window)
    fitted = SelfUpdatingClustering(window=window).fit(densities)
    steps = list(fitted.steps(densities))
    assert len(steps) == fitted.n_iter_ + 1 == len(fitted.history_) + 1
    assert_allclose(steps[1].masses, expected[1], atol=1e-4)
    assert_allclose(fitted.representatives_.masses[fitted.labels_], expected[-1], atol=5e-4)
    together = cdist(expected[-1], expected[-1], "cityblock") / 2 < 0.01
    assert_array_equal(fitted.labels_[:, None] == fitted.labels_, together)


def test_classes_are_found_however_small_their_differences():
    densities, truth = bells()
    faint = DensitySet.from_histograms(1 + 1e-3 * densities.masses, densities.edges)
    for each in (densities, faint):
        fitted = clone(SelfUpdatingClustering()).fit(each)
        assert_array_equal(fitted.labels_, truth)
        assert fitted.n_clusters_ == 3 and fitted.converged_


@pytest.mark.parametrize(
    ("masses", "labels"),
    [([[1, 2]], [0]), ([[1, 2]] * 4, [0] * 4), ([[0, 1], [1, 0], [0, 1]], [0, 1, 0])],
)
def test_single_equal_and_repeated_densities(masses, labels):
    densities = DensitySet.from_histograms(masses, [0, 1, 2])
    assert SelfUpdatingClustering().fit_predict(densities).tolist() == labels


def test_a_width_equal_to_the_mean_attracts():
    densities = DensitySet.from_histograms(np.eye(3) + 0.1, np.arange(4))
    assert SelfUpdatingClustering(window=1).fit(densities).n_clusters_ == 1


def test_running_out_of_steps_is_reported():
    with pytest.warns(ConvergenceWarning):
        assert not SelfUpdatingClustering(max_iter=1).fit(bells()[0]).converged_


@pytest.mark.parametrize("setting", [{"window": 0}, {"window": "a"}, {"tol": -1}, {"max_iter": 0}])
def test_impossible_settings_are_refused(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        SelfUpdatingClustering(**setting).fit(bells()[0])
