import numpy as np
import pandas as pd

from qmlib import DistributionClassifier, QuantileTable, compare_groups, find_outliers

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["$x^$", "y"])
ROWS.loc[:19, "y"] += 9
TABLE = QuantileTable.from_samples(ROWS.assign(o=np.arange(30).repeat(20)), "o")
GROUPS = np.tile(["_a", "$b^$", "c"], 10)


def test_the_curves_are_the_differences():
    result = compare_groups(TABLE, GROUPS)
    (ax,) = result.plot(variables=["y"])
    assert list(ax.lines[-1].get_ydata()) == result.differences.loc["c", "y"]["difference"].tolist()
    assert len(ax.get_legend().texts) == 3


def test_the_funnel_has_a_point_for_each_object():
    assert [len(ax.collections[-1].get_offsets()) for ax in compare_groups(TABLE).plot()] == [
        30,
        30,
    ]


def test_only_the_unusual_object_is_in_bold():
    labels = find_outliers(TABLE).plot().get_yticklabels()
    assert [label.get_text() for label in labels if label.get_weight() == "bold"] == ["0"]


def test_the_classifier_shows_its_importances():
    model = DistributionClassifier().fit(TABLE, GROUPS)
    _, ax = model.plot()
    assert [bar.get_width() for bar in ax.patches] == model.variable_importances_.tolist()
