"""The report's tables and sentences, on clusters that the tests set themselves."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from qmlib import AutoClustering, QuantileTable, pairwise_wasserstein
from qmlib.reading.read import read_with_record
from qmlib.report import captions, findings, summaries

LEVELS = (0, 0.25, 0.5, 0.75, 1)
FLAT = np.array([-2, -1, 0, 1, 2])


def fitted(labels, own=0.9, stability=1.0, asked=None):
    labels = np.array(labels)
    count, own = labels.max() + 1, np.broadcast_to(own, len(labels))[:, None]
    membership = np.where(np.eye(count)[labels], own, (1 - own) / max(count - 1, 1))
    return SimpleNamespace(
        n_clusters=asked,
        n_clusters_=count,
        labels_=labels,
        membership_=membership,
        stability_=np.broadcast_to(stability, count),
    )


def spread_out(*middles):
    return QuantileTable(
        [[FLAT + middle] for middle in middles], LEVELS, ["a", "b", "c", "d", "e"], ["x"]
    )


def test_clusters_count_from_one_and_list_the_typical_first():
    members = summaries.member_table(spread_out(0, 50, 9, 51, 4), fitted([0, 1, 0, 1, 0]))
    assert members["cluster"].to_dict() == {"a": 1, "b": 2, "c": 1, "d": 2, "e": 1}
    assert summaries.typical_first(members) == {1: ["e", "a", "c"], 2: ["b", "d"]}
    assert summaries.worth_naming(members)[:2] == ["b", "e"]


def test_weak_clusters_and_doubtful_objects_are_named():
    clusters = fitted([0, 1, 0, 1, 0], own=[0.69, 0.7, 0.9, 0.55, 1], stability=[0.85, 0.5])
    members = summaries.member_table(spread_out(0, 50, 9, 51, 4), clusters)
    count, firmness, doubts = findings.on_clusters(members, clusters)
    assert count == "The 5 objects fall into 2 clusters, of 3 and 2."
    assert firmness.startswith("Treat cluster 2 as tentative") and "chance" in firmness
    assert doubts.endswith(": d, a.")
    assert summaries.doubtful(members, clusters)["next best"].tolist() == [1, 2]


@pytest.mark.parametrize(("asked", "opening"), [(None, "No clear gap"), (1, "As asked")])
def test_one_cluster(asked, opening):
    clusters = fitted([0] * 5, own=1, asked=asked)
    members = summaries.member_table(spread_out(0, 1, 2, 3, 9), clusters)
    first, second, *_ = findings.on_clusters(members, clusters)
    assert first.startswith(opening)
    assert second == "The most typical object is d, and the least typical is e."


@pytest.mark.parametrize(
    ("first", "trait"),
    [
        (FLAT + 5, "higher y (mean 5 against 0)"),
        (FLAT - 5, "lower y (mean −5 against 0)"),
        (FLAT * 3, "a wider spread of y (standard deviation 3.46 against 1.15)"),
        (FLAT / 2, "a narrower spread of y (standard deviation 0.577 against 1.15)"),
        ([-1.4, -1.4, 0, 1.4, 1.4], "a differently shaped distribution of y"),
    ],
)
def test_a_cluster_is_described_by_what_sets_it_apart(first, trait):
    values = [[1000 * (FLAT + noise), y] for y in (first, FLAT) for noise in (0, 1)]
    table = QuantileTable(values, LEVELS, list("abcd"), ["large noise", "y"])
    members = summaries.member_table(table, fitted([0, 0, 1, 1]))
    described, shares = findings.on_differences(table, members)
    assert described == f"Beside the rest, cluster 1 (such as a) has {trait}."
    assert "100% of the variation in y" in shares and "0% in large noise" in shares


def test_a_forced_split_describes_the_smaller_group():
    table, clusters = spread_out(0, 0.1, 3, 0.2, 0.3), AutoClustering()
    clusters.n_clusters_ = 1
    (sentence,) = findings.on_forced_split(table, clusters)
    assert sentence.endswith("4 and 1. The second holds c. It has higher x (mean 3 against 0.15).")


def test_separation_agrees_with_pairwise_distances():
    table = QuantileTable(np.sort(np.random.default_rng(0).normal(size=(7, 2, 5))), LEVELS)
    labels = np.array([0, 0, 1, 2, 1, 0, 2])
    shares = summaries.separation(table, summaries.member_table(table, fitted(labels)))
    for name in table.variables:
        squares = pairwise_wasserstein(table.select(name)) ** 2
        within = sum(squares[labels == c][:, labels == c].mean(0).sum() for c in range(3))
        assert shares[name] == pytest.approx(1 - within / squares.mean(0).sum(), abs=1e-6)


def test_one_outlier_does_not_stretch_a_concept():
    rows = pd.DataFrame({"g": np.repeat(list("abc"), 101), "x": np.arange(303.0)})
    rows.loc[100, "x"] = 1e9
    table = QuantileTable.from_samples(rows, "g", np.linspace(0, 1, 11))
    members = summaries.member_table(table, fitted([0, 0, 1]))
    boxes = summaries.concepts(summaries.inner_ranges(table), members)
    assert summaries.concept_ranges(boxes, ["x"])["x"].tolist() == ["10 to 191", "212 to 292"]


@pytest.mark.parametrize("levels", [(0, 1), (0, 0.5, 1), (0.9, 0.95, 0.99)])
def test_ranges_stay_whole_without_two_inner_levels(levels):
    table = QuantileTable([[levels]], levels)
    assert summaries.inner_ranges(table).values.tolist() == [[[levels[0], levels[-1]]]]


def test_the_strongest_correlation_may_be_negative():
    x = np.arange(6.0)
    points = np.column_stack([x, [1, 0, 3, 2, 5, 4], -x])
    (sentence,) = findings.on_correlation(
        QuantileTable.from_intervals(points, points, None, [*"xyz"])
    )
    assert sentence.endswith("x and z (Wasserstein correlation −1).")


def test_reading_tells_what_was_left_out_or_missing():
    rows = pd.DataFrame({"g": [*"aaabb"], "x": [1, 2, None, 4, 5], "one": 1, "who": [*"vwxyz"]})
    text = " ".join(captions.on_reading(*read_with_record(rows, "g")))
    assert "5 rows, 2 to 3 for each" in text and "1 in x" in text
    assert text.count("who") == 1 and "attributes: 'one'" in text


@pytest.mark.parametrize(
    ("directions", "error", "opening"),
    [
        ({}, 2.0, "No other variable helps"),
        ({"x": 1}, 2.0, "The model of y is no better than a guess"),
        ({"x": 1, "z": -1}, 1.0, "The response, y, rises with x, and falls with z"),
    ],
)
def test_regression_is_judged_against_its_baseline(directions, error, opening):
    model = SimpleNamespace(response="y", variables_=[*directions], directions_=directions)
    model.held_out_error_, model.baseline_error_ = error, 2.0
    assert next(findings.on_regression(model)).startswith(opening)


def test_thumbnails_are_capped_and_span_each_cluster():
    names = [f"{'ab'[n % 2]}/{n}" for n in range(10_000)]
    members = pd.DataFrame({"cluster": np.arange(10_000) % 2 + 1, "distance": range(10_000)}, names)
    (_, heading, shown), _ = summaries.galleries(members)
    assert heading == "Cluster 1: 24 of 5,000 images"
    assert (len(shown), shown[0], shown[-1]) == (24, "a/0", "a/9998")
    assert summaries.by_folder(members).to_numpy().tolist() == [[5000, 0], [0, 5000]]


def test_a_middle_cluster_is_set_beside_its_nearest_and_not_described_by_noise():
    values = [[FLAT + x, FLAT + noise] for x, noise in [(10, 0), (19, 0.3), (30, 0.1)] * 2]
    values = np.array(values) + np.repeat([0, 1], 3)[:, None, None] * [[0], [1]]
    table = QuantileTable(values, LEVELS, list("abcdef"), ["x", "noise"])
    members = summaries.member_table(table, fitted([0, 1, 2] * 2))
    middle = list(findings.on_differences(table, members))[1]
    assert middle == "Beside cluster 1, cluster 2 (such as b) has higher x (mean 19 against 10)."
