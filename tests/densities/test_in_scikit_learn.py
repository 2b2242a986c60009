import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from qmlib import DensitySet, FuzzyClustering, SelfUpdatingClustering

TRUTH = np.arange(36) % 3
COUNTS = 100 * np.eye(3)[TRUTH] + np.random.default_rng(0).uniform(10, 14, (36, 3))
DENSITIES = DensitySet.from_histograms(COUNTS, np.arange(4))
each_model = pytest.mark.parametrize("model", [FuzzyClustering(3), SelfUpdatingClustering()])


@each_model
def test_known_classes_score_held_out_objects_and_a_fit_says_it_leaves_them_unused(model):
    with pytest.warns(UserWarning, match="does not use y"):
        assert cross_val_score(model, DENSITIES, TRUTH, cv=3).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("model", "name", "values"),
    [
        (FuzzyClustering(), "n_clusters", [2, 3, 5]),
        (SelfUpdatingClustering(), "window", [1e-4, 0.1]),
    ],
)
def test_a_grid_search_finds_the_three_clusters(model, name, values):
    best = GridSearchCV(model, {name: values}, cv=3).fit(DENSITIES).best_estimator_
    assert best.representatives_.objects == ("cluster 0", "cluster 1", "cluster 2")


@each_model
def test_a_pipeline_fits_and_predicts_on_other_edges(model):
    pipeline = make_pipeline(FunctionTransformer(lambda both: both.part("first")), model)
    new = DensitySet.from_histograms([[1]], [2.1, 2.9])
    assert pipeline.fit_predict(DensitySet.combine({"first": DENSITIES})).tolist() == TRUTH.tolist()
    assert pipeline.predict(DensitySet.combine({"first": new})).tolist() == [2]
