"""Both containers and the estimators inside scikit-learn's own tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_clusterer
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline

import qmlib
from qmlib import DensitySet, DistributionPCA, QuantileTable

KINDS = np.tile(["low", "middle", "high"], 8)
CENTRES = np.tile([0, 10, 20], 8) + np.random.default_rng(0).normal(0, 0.3, 24)
TABLE = QuantileTable.from_intervals(CENTRES, CENTRES + 5).with_attributes(
    pd.Series(KINDS, name="kind")
)
DENSITIES = DensitySet.from_quantiles(TABLE).with_attributes(TABLE.attributes)
CLUSTERERS = {"ConceptualClustering": TABLE, "WassersteinKMeans": TABLE, "WassersteinWard": TABLE}
both = pytest.mark.parametrize("objects", [TABLE, DENSITIES], ids=["table", "densities"])
clusterers = pytest.mark.parametrize("name", CLUSTERERS)


@both
def test_a_split_gives_two_containers_with_their_attributes(objects):
    train, test, _, kinds = train_test_split(objects, KINDS, test_size=6, random_state=0)
    assert (type(train), len(train), len(test)) == (type(objects), 18, 6)
    assert list(test.attributes["kind"]) == list(kinds)
    assert test == objects[list(test.objects)]


@both
def test_a_pipeline_can_be_tuned(objects):
    pipeline = make_pipeline(DistributionPCA(), LogisticRegression(C=100))
    search = GridSearchCV(pipeline, {"distributionpca__n_components": [1, 2]}, cv=2)
    assert search.fit(objects, KINDS).best_score_ == 1
    assert len(make_pipeline(DistributionPCA(1), KMeans(3)).fit_predict(objects)) == len(objects)


@both
def test_an_estimator_of_arrays_is_told_what_it_needs(objects):
    with pytest.raises(TypeError, match="DistributionPCA"):
        KMeans(2).fit(objects)


@both
def test_attributes_go_by_name_and_cannot_be_changed(objects):
    assert objects.with_attributes(objects.attributes[::-1]).attributes.equals(objects.attributes)
    attributes = objects.attributes
    attributes.iloc[0, 0] = "changed"
    assert pickle.loads(pickle.dumps(objects)).attributes.iloc[0, 0] == "low"
    assert "middle" in objects._repr_html_()


@clusterers
def test_a_search_finds_the_number_of_clusters(name):
    model = getattr(qmlib, name)(3)
    assert is_clusterer(model)
    search = GridSearchCV(model, {"n_clusters": [2, 3, 5]}, cv=KFold(2), error_score="raise")
    assert search.fit(CLUSTERERS[name]).best_params_ == {"n_clusters": 3}


@clusterers
def test_known_classes_score_a_clustering_and_do_not_steer_it(name):
    with pytest.warns(UserWarning, match="does not use y"):
        scores = cross_val_score(getattr(qmlib, name)(3), CLUSTERERS[name], KINDS, cv=2)
    assert list(scores) == [1, 1]


@clusterers
@pytest.mark.parametrize("count", [0, 2.5, "3", 25])
def test_an_impossible_number_of_clusters_is_refused(name, count):
    with pytest.raises(ValueError, match="n_clusters"):
        getattr(qmlib, name)(count).fit(CLUSTERERS[name])
