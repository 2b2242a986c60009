from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage, linkage
from sklearn.base import clone

from qmlib import ConceptualClustering, QuantileTable
from qmlib.quantiles.concepts import compactness

tied_tables = arrays(
    int, st.tuples(st.integers(2, 9), st.integers(1, 3), st.just(2)), elements=st.integers(0, 4)
).map(lambda values: QuantileTable(np.sort(values), [0, 1]))


def sides(table, members):
    return np.ptp(table.normalised().values[members], axis=(0, 2))


@given(tied_tables)
def test_every_merge_is_a_most_compact_one_even_with_ties(table):
    tree = ConceptualClustering().fit(table)
    assert is_valid_linkage(tree.linkage_)
    clusters = {i: [i] for i in range(len(table))}
    for step, (a, b, height, count) in enumerate(tree.linkage_):
        average = np.mean([sides(table, members) for members in clusters.values()], axis=0)
        assert np.allclose(tree.feature_compactness_.loc[step], average)
        least = min(sides(table, x + y).mean() for x, y in combinations(clusters.values(), 2))
        merged = clusters[len(table) + step] = clusters.pop(a) + clusters.pop(b)
        assert height == pytest.approx(least) == sides(table, merged).mean()
        assert count == len(merged)


@given(tied_tables, st.randoms())
def test_the_order_of_objects_does_not_change_the_heights(table, random):
    shuffled = table[random.sample(table.objects, len(table))]
    first, second = (ConceptualClustering().fit(t).linkage_[:, 2] for t in (table, shuffled))
    assert (first == second).all()


def test_many_points_on_a_line_give_complete_linkage():
    points = np.random.default_rng(0).random((1300, 1))
    tree = ConceptualClustering().fit(QuantileTable.from_intervals(points, points))
    assert is_monotonic(tree.linkage_)
    assert np.allclose(tree.linkage_, linkage(points / np.ptp(points), "complete"))


def test_heights_are_m_times_equation_31():
    values = np.sort(np.random.default_rng(0).random((6, 3, 5)))
    table = QuantileTable(values, np.linspace(0, 1, 5))
    for cluster, height in ConceptualClustering().fit(table).merges().to_numpy():
        assert height == pytest.approx(4 * compactness(table[cluster.split(", ")], table))


def test_oil_clusters_concepts_and_features(oil):
    tree = clone(ConceptualClustering(n_clusters=3)).fit(oil)
    assert tree.labels_.tolist() == [0, 0, 1, 1, 1, 1, 2, 2]
    assert tree.concepts_.select("Iodine value").values[:, 0].tolist() == [
        [170, 208],
        [79, 116],
        [40, 77],
    ]
    assert list(tree.feature_ranking_.index[:2]) == ["Specific gravity", "Iodine value"]


def test_without_a_count_the_cut_is_at_the_largest_rise():
    lower = np.array([[0, 0], [1, 1], [99, 0], [100, 1], [50, 99], [51, 100]])
    tree = ConceptualClustering().fit(QuantileTable.from_intervals(lower, lower + 1))
    assert tree.labels_.tolist() == [0, 0, 1, 1, 2, 2]


def test_identical_objects_are_one_cluster():
    assert ConceptualClustering().fit(QuantileTable([[[0, 1]]] * 4, [0, 1])).n_clusters_ == 1


def test_a_constant_variable_ranks_last():
    lower = np.array([[7, 0], [7, 1], [7, 9]])
    table = QuantileTable.from_intervals(lower, lower, variables=["flat", "x"])
    assert list(ConceptualClustering().fit(table).feature_ranking_.index) == ["x", "flat"]


def test_more_clusters_than_objects_are_refused(oil):
    with pytest.raises(ValueError, match="from 1 to 8"):
        ConceptualClustering(n_clusters=9).fit(oil)


def test_one_outlier_among_raw_rows_does_not_change_the_tree():
    rows = pd.DataFrame({"g": np.arange(4).repeat(20), "x": np.arange(80.0) ** 2})
    clean = ConceptualClustering().fit(QuantileTable.from_samples(rows, "g"))
    rows.loc[19, "x"] = 1e9
    table = QuantileTable.from_samples(rows, "g")
    assert_allclose(ConceptualClustering().fit(table).linkage_, clean.linkage_)
    assert ConceptualClustering(trim=0).fit(table).concepts_.values.max() == 1e9
