import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from qmlib import QuantileTable


def histograms(*objects, weight="probability", levels=None):
    rows = [(f"h{i}", "x", *one) for i, bins in enumerate(objects) for one in bins]
    frame = pd.DataFrame(rows, columns=["object", "variable", "lower", "upper", weight])
    return QuantileTable.from_histograms(frame, levels)


@given(st.lists(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9)), min_size=1), min_size=1))
def test_default_levels_lose_nothing(objects):
    edges = [np.cumsum([0] + [width for width, _ in bins]) for bins in objects]
    counts = [[count for _, count in bins] for bins in objects]
    bins = [
        list(zip(e[:-1], e[1:], c, strict=True))[::-1] for e, c in zip(edges, counts, strict=True)
    ]
    levels = np.linspace(0, 1, 24)
    found = histograms(*bins, weight="count").at_levels(levels).values[:, 0]
    for row, e, c in zip(found, edges, counts, strict=True):
        assert_allclose(row, np.interp(levels, np.cumsum([0, *c]) / sum(c), e), atol=1e-7)


def test_a_bin_of_zero_width_is_a_point_mass():
    table = histograms([(0, 0, 0.25), (0, 0, 0.25), (0, 4, 0.5)], levels=[0, 0.4, 0.5, 0.75])
    assert_array_equal(table.values[0, 0], [0, 0, 0, 2])


def test_empty_bins_at_the_ends_are_ignored():
    assert_array_equal(histograms([(0, 1, 0), (1, 2, 1), (2, 3, 0)]).values[0, 0], [1, 2])


def test_at_a_gap_the_quantile_is_its_lower_edge_and_the_mean_is_kept():
    bins = [(0, 1, 0.1), (1, 2, 0.2), (2, 8, 0), (8, 9, 0.7)]
    assert histograms(bins, levels=[0.3, 1]).values[0, 0, 0] == 2
    assert histograms(bins).describe()["mean"].item() == pytest.approx(0.05 + 0.3 + 5.95)


def test_rounded_probabilities_are_rescaled():
    assert_allclose(histograms([(0, 1, 0.33), (1, 2, 0.33), (2, 3, 0.33)]).levels, np.arange(4) / 3)


@pytest.mark.parametrize(
    ("bins", "message"),
    [
        ([(0, 1, 0.5), (1, 2, 0.48)], "sum to 0.98"),
        ([(0, 1, 0.501), (1, 2, 0.502)], "sum to 1.003"),
        ([(0, 1, 0.5), (0, 1, 0.5)], "repeats"),
        ([(0, 2, 0.5), (1, 3, 0.5)], "overlaps"),
        ([(1, 0, 1)], "reversed"),
        ([(0, 1, 1.5), (1, 2, -0.5)], "negative"),
        ([(0, np.inf, 1)], "infinite"),
        ([(0, 1, 0)], "empty"),
    ],
)
def test_an_impossible_histogram_is_named(bins, message):
    with pytest.raises(ValueError, match=f"Object 'h1', variable 'x': .*{message}"):
        histograms([(0, 1, 1)], bins)


def test_an_absent_histogram_is_named():
    bins = {"object": list("aab"), "variable": list("xyx"), "lower": 0, "upper": 1, "count": 1}
    with pytest.raises(ValueError, match="Object 'b', variable 'y': there are no bins"):
        QuantileTable.from_histograms(pd.DataFrame(bins))


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="too many"):
        histograms(*[[(0, 1, 1)]] * 1001, levels=np.linspace(0, 1, 100_000))


def test_categories_are_bins_of_width_one():
    table = QuantileTable.from_categories(pd.DataFrame([[0, 1, 3]]), levels=[0, 0.25, 0.625, 1])
    assert_array_equal(table.values[0, 0], [1, 2, 2.5, 3])
