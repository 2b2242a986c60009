import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

from qmlib import DensitySet, DistributionClassifier, QuantileTable, pairwise_width
from qmlib.datasets.image_sets import load_textures


def intervals(shifts, seed=0):
    """Two variables, of which only the first carries the shifts."""
    centres = np.random.default_rng(seed).normal(size=(len(shifts), 2)) + np.outer(shifts, [1, 0])
    return QuantileTable.from_intervals(centres - 1, centres + 1, variables=["signal", "noise"])


Y = np.tile([0, 1], 150)
TABLE = intervals(2 * Y)


@pytest.fixture(scope="module")
def model():
    return DistributionClassifier().fit(TABLE, Y)


def test_the_error_is_near_bayess_and_the_probabilities_are_calibrated(model):
    y = np.tile([0, 1], 1500)
    found = model.classify(intervals(2 * y, seed=1))
    right = (found["class"] == y).to_numpy()
    assert 1 - right.mean() == pytest.approx(0.159, abs=0.025)  # Φ(−1)
    bayes = TABLE.values[:, 0].mean(axis=1) > 1
    assert model.held_out_error_ == pytest.approx(np.mean(bayes != Y), abs=0.04)
    assert model.baseline_error_ == 0.5
    for third in np.array_split(found["probability"].to_numpy().argsort(), 3):
        assert found["probability"].iloc[third].mean() == pytest.approx(
            right[third].mean(), abs=0.06
        )
    assert found["unfamiliar"].mean() < 0.03


def test_the_variable_that_matters_is_named(model):
    assert model.variable_importances_["signal"] > 0.2 > 0.02 > model.variable_importances_["noise"]


def test_showing_a_model_does_not_compute_its_importances():
    model = DistributionClassifier().fit(TABLE[:10], Y[:10])
    assert "DistributionClassifier" in model._repr_html_()
    assert "variable_importances_" not in vars(model)


def test_an_object_unlike_any_class_is_flagged(model):
    assert model.classify(intervals([1, 12]))["unfamiliar"].tolist() == [False, True]


def test_a_prediction_depends_on_its_own_object_alone(model):
    alone = pickle.loads(pickle.dumps(model)).predict_proba(TABLE[5].select(["noise", "signal"]))
    assert alone[0] == pytest.approx(model.predict_proba(TABLE)[5])


def test_on_noise_the_probabilities_are_the_shares_of_the_classes():
    model = DistributionClassifier().fit(intervals(np.zeros(200)), np.arange(200) % 5 == 0)
    probabilities = model.predict_proba(intervals(np.zeros(100), seed=1))[:, 1]
    assert np.abs(probabilities - 0.2).mean() < 0.05
    assert model.held_out_error_ >= model.baseline_error_ - 0.01


def test_the_member_that_sees_the_classes_is_not_outvoted():
    """Only the trees can follow stripes this narrow."""
    x = np.random.default_rng(0).uniform(0, 40, 1500)
    table, y = QuantileTable.from_intervals(x, x + 1), x.astype(int) % 2
    found = DistributionClassifier().fit(table[:1000], y[:1000]).predict_proba(table[1000:])
    assert found[np.arange(500), y[1000:]].mean() > 0.9


def test_more_variables_than_objects_do_not_flatter_the_error():
    centres = np.random.default_rng(0).normal(size=(60, 150))
    model = DistributionClassifier().fit(QuantileTable.from_intervals(centres, centres + 1), Y[:60])
    assert model.held_out_error_ > 0.3


def test_classes_that_differ_in_shape_alone_are_told_apart():
    rows = np.random.default_rng(0).exponential(size=(40, 50)) * (2 * Y[:40, None] - 1)
    rows = (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)
    frame = pd.DataFrame({"o": np.arange(40).repeat(50), "x": rows.ravel()})
    assert (
        DistributionClassifier().fit(QuantileTable.from_samples(frame, "o"), Y[:40]).held_out_error_
        == 0
    )


@pytest.mark.parametrize("sizes", [(10, 2, 1), (2, 2), (1, 1, 1)])
def test_tiny_classes_are_learned(sizes):
    y = np.arange(len(sizes)).repeat(sizes)
    model = DistributionClassifier().fit(intervals(30 * y).select("signal"), y)
    assert model.predict(intervals(30 * y, seed=1)).tolist() == y.tolist()
    assert model.held_out_error_ == pytest.approx(sizes.count(1) / len(y))
    assert np.isfinite(model.variable_importances_).all()


def test_it_works_inside_scikit_learn():
    table, y = intervals(8 * Y[:24]), np.where(Y[:24], "b", "a")
    search = GridSearchCV(DistributionClassifier(), {"random_state": [1]}, cv=2, scoring="roc_auc")
    assert search.fit(table, y).best_score_ == 1
    densities = DensitySet.from_quantiles(intervals(8 * Y[:24]), "signal")
    assert cross_val_score(DistributionClassifier(), densities, y, cv=2).min() > 0.9


@pytest.mark.parametrize("features", ["grey", "robust"])
def test_textures_are_classified_as_well_as_by_the_nearest_neighbour(features):
    textures, materials = load_textures(features)
    model = DistributionClassifier().fit(textures[::2], pd.Series(materials, textures.objects))
    nearest = materials[::2][pairwise_width(textures)[1::2, ::2].argmin(axis=1)]
    assert model.score(textures[1::2], materials[1::2]) >= np.mean(nearest == materials[1::2])
    assert model.classify(textures[1::2])["unfamiliar"].mean() < 0.05


def test_bad_input_is_named(model):
    with pytest.raises(ValueError, match="one class, 'a'"):
        DistributionClassifier().fit(TABLE, ["a"] * 300)
    with pytest.raises(ValueError, match="looks like a measurement"):
        DistributionClassifier().fit(TABLE, Y / 2)
    with pytest.raises(KeyError, match="no variable 'noise'"):
        model.predict(TABLE.select("signal"))
    with pytest.raises(TypeError, match="QuantileTable"):
        model.predict(TABLE.values)
    with pytest.raises(NotFittedError):
        DistributionClassifier().predict(TABLE)


@pytest.mark.filterwarnings("error")
def test_many_small_classes_bring_no_warning():
    y = np.arange(20).repeat(2)
    table = QuantileTable.from_intervals(10 * y + [0, 0.1] * 20, 10 * y + 5)
    assert DistributionClassifier().fit(table, y).score(table, y) > 0.9
