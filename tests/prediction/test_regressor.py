"""What both regressions do alike."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor
from sklearn.model_selection import GridSearchCV, cross_val_score

from qmlib import LookupTableRegressor, WassersteinRegression
from qmlib.workbook.studies.better_regression import make_regression_table

TABLE = make_regression_table("Straight", 30, np.random.default_rng(0), variables=2)
NUMBERS = TABLE.values[:, -1, 2]
INPUTS = TABLE.select(["x1", "x2"]).with_attributes(pd.DataFrame({"size": NUMBERS, "kind": "a"}))
both = pytest.mark.parametrize("kind", [LookupTableRegressor, WassersteinRegression])


@both
def test_cross_validation_takes_a_variable_or_numbers(kind):
    assert is_regressor(kind())
    assert cross_val_score(kind(response="y"), TABLE, cv=2).min() > 0.7
    assert cross_val_score(kind(), INPUTS, NUMBERS, cv=2).min() > 0.7


def test_a_search_prefers_the_tolerant_rule_on_noisy_data():
    search = GridSearchCV(
        LookupTableRegressor(response="y"), {"rule": ["strict", "tolerant"]}, cv=2, refit=False
    )
    assert search.fit(TABLE).best_params_ == {"rule": "tolerant"}


@both
def test_an_attribute_serves_as_the_response_and_is_drawn(kind):
    named, given = kind(response="size").fit(INPUTS), kind().fit(INPUTS, "size")
    assert named.predict(INPUTS).equals(given.predict(INPUTS))
    assert named.score(INPUTS) == named.score(INPUTS, NUMBERS) > 0.8
    assert all(ax.has_data() for ax in named.plot())
    plt.close("all")


def test_the_score_is_the_share_of_squared_distance_explained():
    ends = TABLE.at_levels([0, 1])
    model, y = WassersteinRegression(response="y", n_resamples=0).fit(ends), ends.values[:, -1]
    left = np.square(model.predict(ends).to_numpy() - y).sum()
    assert model.score(ends) == pytest.approx(1 - left / np.square(y - y.mean(axis=0)).sum())


@both
@pytest.mark.parametrize(
    ("response", "y", "message"),
    [
        ("x1", NUMBERS, "y must be left out"),
        (None, None, "Give y, or a response among x1, x2, size"),
        ("kind", None, "'object 1' is not a number: a"),
        (None, NUMBERS[:3], "Each of the 30 objects needs one response"),
    ],
)
def test_a_doubtful_response_is_refused(kind, response, y, message):
    with pytest.raises(ValueError, match=message):
        kind(response=response).fit(INPUTS, y)
