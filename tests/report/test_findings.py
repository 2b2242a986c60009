"""Each kind of sentence, with its numbers worked out again from the input by pandas alone."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from qmlib import QuantileTable, compare_groups, read_table
from qmlib.report import findings, inputs, partitions
from qmlib.report.wording import aligned_numbers, number, numbers, percent

NUMBER = r"(−?[\d,]*\.?\d+)"
ROWS = 40


def said(report, pattern):
    """The numbers and names in the sentence that matches. # is a number, and @ a name."""
    found = re.search(re.escape(pattern).replace(r"\#", NUMBER).replace("@", r"(\w+)"), report.text)
    assert found, report.text
    return [
        float(part.replace(",", "").replace("−", "-")) if re.fullmatch(NUMBER, part) else part
        for part in found.groups()
    ]


def as_printed(values):
    return pytest.approx(values, rel=0.006)


def share_between(rows, variable, groups):
    """With samples of one size, Wasserstein distances are those between the sorted rows."""
    ordered = rows.sort_values(variable)
    ordered["rank"] = ordered.groupby("shop").cumcount()
    wide = ordered.pivot(index="shop", columns="rank", values=variable).loc[groups.index]
    return 100 * wide.groupby(groups).transform("mean").var().sum() / wide.var().sum()


@pytest.fixture(scope="module")
def rows():
    """30 shops of three kinds. `cost` follows `sales`, and `wait` differs only in its spread."""
    random = np.random.default_rng(0)
    shop = np.arange(30).repeat(ROWS)
    sales = 100 + 30 * (shop % 3) + random.normal(0, 1.5, 30)[shop] + random.normal(0, 3, len(shop))
    frame = pd.DataFrame({"shop": [f"s{n}" for n in shop], "sales": sales})
    return frame.assign(
        cost=300 - sales + random.normal(0, 4, 30)[shop] + random.normal(0, 6, len(shop)),
        wait=random.normal(50, 1 + 2 * (shop % 3 == 2)),
        kind=np.take(["low", "mid", "high"], shop % 3),
        side=np.take(["east", "west"], shop % 2),
    )


@pytest.fixture(scope="module")
def means(rows):
    return rows.groupby("shop")[["sales", "cost", "wait"]].mean()


@pytest.fixture(scope="module")
def plain(analysed, rows):
    return analysed(rows, by="shop", response="cost", draw=False)


@pytest.fixture(scope="module")
def labelled(analysed, rows):
    blanked = rows.assign(kind=rows["kind"].mask(rows["shop"].isin(["s0", "s1"])))
    return analysed(blanked, by="shop", label="Kind")


def saved(report, name):
    return pd.read_csv(report.folder / f"{name}.csv", index_col=0)


def test_what_was_read(plain, rows):
    assert said(plain, "raw rows: # objects and # variables") == [30, 3]
    assert said(plain, "There are # rows, # for each object") == [len(rows), ROWS]


def test_the_files_of_the_first_release_keep_their_columns(plain):
    columns = {
        "clusters": "object|cluster|membership",
        "memberships": "object|cluster 1|cluster 2|cluster 3",
        "cluster_summary": "cluster|size|similarity|stability|members, most typical first",
        "summary": "object|variable|mean|std|skewness",
        "concepts": "cluster|variable|lower|upper",
        "features": "variable|between clusters|mean compactness",
        "pca_loadings": "variable|PC1|PC2|PC3",
        "pca_scores": "object|level|PC1|PC2",
        "lookup_table": "variable|from|to|response from|response to",
        "predictions": "object|level|predicted|observed",
    }
    assert {name: "|".join(saved(plain, name).reset_index()) for name in columns} == columns


def test_the_range_of_means(plain, means):
    cost = means["cost"]
    sentence = f"In cost, the objects' means run from # ({cost.idxmin()}) to # ({cost.idxmax()})"
    assert said(plain, sentence) == as_printed([cost.min(), cost.max()])


def test_the_link_is_the_rank_correlation_of_the_means(plain, means):
    (value,) = said(
        plain, "sales tend to have lower cost: the rank correlation of their means is #"
    )
    assert value == pytest.approx(means.corr("spearman").loc["sales", "cost"], abs=0.005)


def test_the_clusters_sizes_shares_and_means(plain, rows, means):
    cluster = saved(plain, "clusters")["cluster"]
    assert said(plain, "fall into # clusters, of # objects each") == [
        3,
        *cluster.value_counts().unique(),
    ]
    shares = pd.Series({name: share_between(rows, name, cluster) for name in means})
    (overall,) = said(plain, "gaps between. They account for #% of the variance")
    assert overall == pytest.approx(shares.mean(), abs=1.5)
    assert said(plain, "Next comes @, where they explain #% of") == pytest.approx(
        ["cost", shares["cost"]], abs=1
    )
    assert said(plain, "The clusters differ most in @") == [shares.idxmax()]
    averages = means["sales"].groupby(cluster).mean().sort_values()
    expected = [part for pair in averages.items() for part in pair[::-1]]
    sentence = "an object's mean is # in cluster #, # in cluster # and # in cluster #"
    assert said(plain, sentence) == as_printed(expected)


def test_the_map_holds_the_share_that_it_claims(plain):
    scores = saved(plain, "objects")[["PC1", "PC2"]]
    (share,) = said(plain, "The map shows #% of the variance")
    assert share == pytest.approx(100 * scores.var(ddof=0).sum() / 3, abs=1)  # 3 scaled variables


def test_the_attribute_that_explains_most(plain, rows, means):
    kind = rows.groupby("shop")["kind"].first()
    expected = np.mean([share_between(rows, name, kind) for name in means])
    assert said(plain, "The 3 groups by kind account for #%") == pytest.approx([expected], abs=1.5)
    assert said(plain, "where chance would give #%") == [round(100 * 2 / 29)]
    assert "no clear difference by side" in plain.text


def test_the_errors_of_prediction(plain, rows):
    table = saved(plain, "predictions")
    medians = table.query("level == '50%'")["observed"].sort_index()
    assert medians.tolist() == pytest.approx(rows.groupby("shop")["cost"].median().tolist())
    error, baseline = said(plain, "the predicted quantiles are off by # on average, against # when")
    levels = table["level"].str.rstrip("%").astype(float) / 100
    guess = table.groupby("level")["observed"].transform("median")
    misses = table[["predicted"]].assign(guess=guess).sub(table["observed"], axis=0).abs()
    by_level = misses.groupby(levels).mean()
    areas = np.trapezoid(by_level, by_level.index, axis=0)
    assert error == as_printed(areas[0]) and baseline == pytest.approx(areas[1], rel=0.1)
    assert "rests most on sales" in plain.text and "estimate" in plain.text


def test_the_slopes_of_the_means_are_least_squares(plain, means):
    covariance = means.cov()
    slopes = np.linalg.solve(
        covariance.drop("cost").drop(columns="cost"), covariance["cost"].drop("cost")
    )
    assert saved(plain, "coefficients").loc["mean", "estimate"].tolist() == pytest.approx(slopes)


def test_known_groups_and_the_objects_without_one(labelled, rows, means):
    kind = rows.groupby("shop")["kind"].first().drop(["s0", "s1"])
    expected = np.mean([share_between(rows, name, kind) for name in means])
    (share,) = said(labelled, "differ (permutation test, p = 0.001). They account for #%")
    assert share == pytest.approx(expected, abs=1.5)
    averages = means["sales"].groupby(kind).mean()[["low", "mid", "high"]].tolist()
    assert said(labelled, "mean is # in low, # in mid and # in high") == as_printed(averages)
    confusions = saved(labelled, "confusions")
    assert confusions.sum(axis=1).to_dict() == kind.value_counts().to_dict()
    errors, commonest = len(kind) - np.trace(confusions), kind.value_counts(normalize=True).max()
    assert said(labelled, "the wrong group for # of #") == [errors, len(kind)]
    assert said(labelled, "against #% for always") == [round(100 * (1 - commonest))]
    assigned = pd.read_csv(labelled.folder / "assigned.csv")
    assert list(assigned) == ["object", "label", "probability"]
    assert assigned.set_index("object")["label"].to_dict() == {"s0": "low", "s1": "mid"}


def test_a_difference_in_spread_and_an_odd_object(analysed, rows):
    waits = rows[["shop", "wait", "kind"]].copy()
    waits.loc[waits["shop"] == "s4", "wait"] += 2.5
    report = analysed(waits, by="shop", label="kind")
    shops = waits.groupby("shop")["wait"]
    spreads = shops.std(ddof=0).groupby(waits.groupby("shop")["kind"].first()).mean()
    *_, widest = said(report, "standard deviation is # in @, # in @ and # in high")
    assert widest == as_printed(spreads["high"])
    sentence = "s4 stands out for its mean of wait (#, against a median of #)"
    assert said(report, sentence) == as_printed([shops.mean()["s4"], shops.mean().median()])


def test_a_continuum_is_cut_into_the_best_segments():
    middles = pd.Series(np.linspace(0, 1, 60))
    table = QuantileTable.from_intervals(middles, middles + 1)
    segments, curve = partitions.best_segments(table)
    assert segments.is_monotonic_increasing and segments.nunique() == 3
    assert curve[3] == pytest.approx(8 / 9, abs=0.005)  # three equal parts of a uniform
    between = middles.groupby(segments.to_numpy()).transform("mean").var() / middles.var()
    assert curve[3] == pytest.approx(between) == partitions.share_explained(table, segments)


@pytest.fixture(scope="module")
def unnamed(analysed):
    """A continuum of intervals, with one far object, of a variable that has no name."""
    lower = np.append(np.random.default_rng(0).normal(size=39), 30)
    frame = pd.DataFrame({"name": [f"n{n}" for n in range(40)], "min": lower, "max": lower + 1})
    return analysed(frame)


def test_segments_on_the_page_are_saved_though_there_is_one_cluster(unnamed):
    assert set(saved(unnamed, "clusters")["cluster"]) == {1}
    sizes = saved(unnamed, "segments")["segment"].value_counts().sort_index()
    assert said(unnamed, "There are # segments, of # and # objects.") == [2, *sizes]
    assert "segment is in segments.csv" in unnamed.text


def test_a_variable_with_no_name_gets_none_in_a_sentence(unnamed):
    assert said(unnamed, "The objects' midpoints run from # (@) to # (n39)")[-1] == 30.5
    assert "n39 stands out for its midpoint (30.5," in unnamed.text
    assert not re.search(r"\b([Ii]n|of) value\b|\(value\)", unnamed.text)


def test_only_an_object_nearly_shared_by_two_clusters_is_called_loosely_placed():
    clusters = SimpleNamespace(
        n_clusters=None,
        n_clusters_=3,
        kind_="clusters",
        labels_=np.arange(3),
        stability_=np.ones(3),
        outliers_=np.zeros(3, bool),
        membership_=np.array([[0.9, 0.1, 0], [0.22, 0.56, 0.22], [0, 0.44, 0.56]]),
    )
    found = pd.Series([f"cluster {n}" for n in "123"], list("abc"), name="cluster")
    assert list(findings.on_clusters(clusters, found, 0.5))[-1].endswith("their own: c.")


def test_shuffled_labels_give_no_finding_on_the_groups(analysed, rows):
    shuffled = np.random.default_rng(0).permutation(rows["kind"][::ROWS]).repeat(ROWS)
    report = analysed(rows.assign(kind=shuffled), by="shop", label="kind", draw=False)
    assert "no clear evidence that the 3 groups by kind differ" in report.findings[0]
    assert "The groups differ" not in report.text and "That is no clear gain" in report.text


def test_shuffled_rows_give_no_finding_though_their_variables_are_correlated(analysed, rows):
    shuffled = np.random.default_rng(0).permutation(rows["shop"])
    report = analysed(rows.assign(shop=shuffled), by="shop", response="cost", draw=False)
    assert [finding.split(":")[0].split(",")[0] for finding in report.findings] == [
        "There is no clear sign that the 30 objects differ",
        "The objects do not clearly differ in cost",
    ]
    assert "tend to have" not in report.text
    assert "estimate" not in report.text and not saved(report, "coefficients").empty


def test_intervals_of_pure_noise_give_no_claim(analysed):
    middles = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 8))).add_prefix("v")
    frame = pd.concat([middles.add_suffix("_min"), middles.add_suffix("_max") + 1], axis=1)
    report = analysed(frame.assign(name=[f"n{n}" for n in range(40)]), response="v0", draw=False)
    claims = [finding for finding in report.findings if not finding.startswith("No ")]
    assert [claim.split(" run from")[0] for claim in claims] == ["In v0, the objects' midpoints"]


def test_a_large_table_keeps_everything_but_some_levels(rows, monkeypatch):
    table = read_table(rows, by="shop")
    assert inputs.within_limits(table) is table
    monkeypatch.setattr(inputs, "MOST_QUANTILES", 1000)
    coarse = inputs.within_limits(table)
    assert len(coarse.levels) == 11 and coarse.distributions == table.distributions
    assert coarse.values == pytest.approx(table.at_levels(coarse.levels).values)
    assert coarse.attributes.equals(table.attributes) and (coarse.counts == ROWS).all()


def test_a_link_is_rarely_claimed_among_many_unrelated_variables():
    random = np.random.default_rng(0)
    tables = (QuantileTable.from_intervals(x, x + 1) for x in random.normal(size=(100, 25, 12)))
    assert sum(any(findings.on_link(table, None)) for table in tables) <= 2


def test_variables_on_which_the_objects_agree_are_named(rows):
    table = QuantileTable.from_samples(
        rows[["shop", "sales"]].assign(noise=[*range(ROWS)] * 30), "shop"
    )
    (sentence,) = findings.on_sampling(table, compare_groups(table))
    assert sentence.endswith("There is no clear difference in noise.")


@pytest.mark.parametrize(
    ("columns", "n_clusters", "expected"),
    [
        ({"x_min": [1, 5], "x_max": [2, 7]}, 2, "2 (clusters|segments), of 1 object each"),
        ({"x_min": [1] * 6, "x_max": [2] * 6, "y_min": 3, "y_max": 3}, None, "all alike"),
        ({"x": [0, 1, 2, 9], "y": [0, 3, 1, 9]}, 1, "kept in one cluster"),
    ],
    ids=["two objects, one variable", "identical objects", "single numbers"],
)
def test_tiny_tables(analysed, columns, n_clusters, expected):
    frame = pd.DataFrame(columns).rename(lambda n: f"n{n}").rename_axis("name").reset_index()
    text = analysed(frame, n_clusters=n_clusters).text
    assert re.search(expected, text) and not re.search(r"\bnan\b", text)


@pytest.mark.parametrize(
    ("count", "label", "message"),
    [(ROWS, None, "two or more objects"), (None, "sales", "one value for each object")],
)
def test_refusals(analysed, rows, count, label, message):
    with pytest.raises(ValueError, match=message):
        analysed(rows[:count], by="shop", label=label)


def test_numbers_keep_the_digits_that_matter():
    values = [0.012345, -1234567.8, 999.7, -0.0, 12.0]
    assert [*map(number, values)] == ["0.0123", "−1,234,568", "1,000", "0", "12"]
    assert list(aligned_numbers(pd.Series([34, -0.1, 2.71828]))) == ["34.00", "−0.10", "2.72"]
    assert list(aligned_numbers(pd.Series([34, 1e-9, np.nan]))) == ["34", "1e−09", ""]
    assert numbers([2001.25, 2001.75]) == ["2001.2", "2001.8"]
    assert [*map(percent, [0, 0.001, 0.5, 0.999, 1])] == [
        "0%",
        "under 1%",
        "50%",
        "over 99%",
        "100%",
    ]
