import numpy as np
import pandas as pd
import pytest

from qmlib import DensitySet, FuzzyClustering, QuantileTable, barycentres
from qmlib.core.names import aligned

TABLE = QuantileTable.from_intervals([0, 10, 12], [1, 11, 13], list("abc"))
DENSITIES = DensitySet.from_quantiles(TABLE)
SHUFFLED = pd.Series({"c": 1, "b": 1, "a": 0})


def test_labels_that_scikit_learn_has_split_in_another_order_are_refused():
    labels = pd.Series(["p", "q"], [4, 7])
    assert list(aligned(labels, ["7", "4"])) == ["q", "p"]
    assert list(aligned(labels, ["a", "b"])) == ["p", "q"]
    with pytest.raises(ValueError, match="objects' order"):
        aligned(labels, ["4", "5"])


@pytest.mark.parametrize("container", [TABLE, DENSITIES])
def test_a_labelled_mask_goes_by_name(container):
    assert container[SHUFFLED == 0].objects == ("a",)
    assert container[pd.Series([False, False, True])].objects == ("c",)
    assert "a" in container
    with pytest.raises(ValueError, match="lack 'a'"):
        container[SHUFFLED.rename({"a": "z"}) == 0]


def test_labelled_clusters_weights_and_starts_go_by_name():
    assert barycentres(TABLE, SHUFFLED).values[:, 0, 0].tolist() == [0, 11]
    assert np.array_equal(DENSITIES.mixtures(1 - SHUFFLED).masses, DENSITIES["a"].masses)
    assert FuzzyClustering(init=SHUFFLED).fit_predict(DENSITIES).tolist() == [0, 1, 1]


def test_two_series_are_intervals_of_one_variable():
    table = QuantileTable.from_intervals(SHUFFLED.rename("low"), (SHUFFLED + 2)[::-1])
    assert table["a"].values.tolist() == [[[0, 2]]]
