import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from qmlib import DensitySet, FuzzyClustering
from qmlib.densities.width_loops import memberships


def noisy_classes(classes=3, each=30, cells=12, noise=0.02):
    """Each class is a common density, of which every member adds its own random share."""
    random = np.random.default_rng(0)
    truth = np.tile(np.arange(classes), each)
    common = random.dirichlet(np.ones(cells), classes)[truth]
    masses = (1 - noise) * common + noise * random.dirichlet(np.full(cells, 0.05), len(truth))
    return DensitySet.from_histograms(masses, np.arange(cells + 1)), truth


@pytest.mark.parametrize("m", [1.3, 2, 3])
def test_iterations_follow_the_printed_algorithm(m):
    densities, _ = noisy_classes(each=50, noise=0.4)
    u = start = np.random.default_rng(1).dirichlet([1, 1, 1], len(densities))
    for _ in range(4):
        centres = (u**m).T @ densities.masses / (u**m).sum(axis=0)[:, None]
        w = cdist(densities.masses, centres, "cityblock") / 2
        u = 1 / ((w[:, :, None] / w[:, None, :]) ** (2 / (m - 1))).sum(axis=2)
    with pytest.warns(ConvergenceWarning):
        fitted = FuzzyClustering(3, fuzziness=m, init=start, max_iter=4, tol=0).fit(densities)
    assert (fitted.n_iter_, fitted.converged_) == (4, False)
    assert_allclose(fitted.membership_, u)
    assert_allclose(fitted.representatives_.masses, centres)
    assert fitted.objective_ == pytest.approx((u**m * w**2).sum())


def test_clear_classes_are_found_in_order_with_the_papers_fuzziness():
    densities, truth = noisy_classes(classes=6)
    fitted = FuzzyClustering(6).fit(densities)
    assert_array_equal(fitted.labels_, truth)
    assert fitted.converged_ and fitted.fuzziness_ == 2
    assert_allclose(fitted.predict_membership(densities), fitted.membership_)


def test_the_default_does_not_collapse_where_the_papers_fuzziness_does():
    densities, truth = noisy_classes(cells=400, noise=0.55)
    assert FuzzyClustering(3, fuzziness=2, n_init=1).fit(densities).membership_.max() < 0.4
    fitted = FuzzyClustering(3).fit(densities)
    assert_array_equal(fitted.labels_, truth)
    assert fitted.membership_.max(axis=1).mean() > 0.55


def test_the_default_converges_where_a_run_goes_round_in_a_cycle():
    masses = np.random.default_rng(13).dirichlet(np.full(5, 3), 100)
    densities = DensitySet.from_histograms(masses, np.arange(6))
    fitted = FuzzyClustering(3).fit(densities)
    assert fitted.converged_
    again = FuzzyClustering(3, fuzziness=fitted.fuzziness_, init=fitted.membership_).fit(densities)
    assert_allclose(again.membership_, fitted.membership_, atol=0.01)


def test_restarts_keep_the_best_objective():
    densities, _ = noisy_classes(classes=9, each=4, noise=0.5)
    few, many = (FuzzyClustering(5, fuzziness=1.2, n_init=n).fit(densities) for n in (1, 20))
    assert many.objective_ < few.objective_


def test_zero_widths_share_the_membership_and_tiny_ones_do_not_overflow():
    widths = np.array([[0, 0.5, 0], [1e-200, 0.5, 1], [0.1, 0.2, 0.2]])
    assert_allclose(memberships(widths[:2], 1.01), [[0.5, 0, 0.5], [1, 0, 0]])
    assert_allclose(memberships(widths[2:], 2.0), [[4 / 6, 1 / 6, 1 / 6]])


def test_one_cluster_and_one_cluster_each():
    densities, _ = noisy_classes(each=1)
    assert FuzzyClustering(1).fit(densities).membership_.tolist() == [[1]] * 3
    assert_allclose(FuzzyClustering(3).fit(densities).membership_, np.eye(3), atol=1e-12)


def test_a_start_from_labels_keeps_their_order():
    densities, truth = noisy_classes()
    assert_array_equal(FuzzyClustering(3, init=2 - truth).fit_predict(densities), 2 - truth)


def test_results_do_not_depend_on_the_threads(monkeypatch):
    densities, _ = noisy_classes(each=700, cells=700)
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        results.append(clone(FuzzyClustering(3, n_init=1)).fit(densities).membership_)
    assert_array_equal(*results)


def test_new_densities_on_other_edges_are_placed_by_position():
    model = FuzzyClustering(2)
    new = DensitySet.from_histograms([[1, 0]], [1.2, 1.8, 9])
    with pytest.raises(NotFittedError):
        model.predict(new)
    assert model.fit(DensitySet.from_histograms(np.eye(2), [0, 1, 2])).predict(new).tolist() == [1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_clusters": 0}, "'n_clusters' parameter"),
        ({"n_clusters": 2.5}, "'n_clusters' parameter"),
        ({"n_clusters": 4}, "from 1 to 3"),
        ({"n_clusters": 3}, "only 2 of the densities differ"),
        ({"fuzziness": 1}, "'fuzziness' parameter"),
        ({"fuzziness": np.nan}, "'fuzziness' parameter"),
        ({"n_init": 0}, "n_init"),
        ({"max_iter": 0}, "max_iter"),
        ({"tol": -1}, "tol"),
        ({"init": [0, 1, 2]}, "labels of 2 clusters"),
        ({"init": [[1, 0]] * 3}, "a member for every cluster"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        FuzzyClustering(**settings).fit(
            DensitySet.from_histograms([[1, 0], [1, 0], [0, 1]], [0, 1, 2])
        )
