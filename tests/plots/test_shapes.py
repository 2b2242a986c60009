import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qmlib import ConceptualClustering, DistributionPCA, QuantilePCA, QuantileTable
from qmlib.plots.short_names import short_names
from qmlib.plots.style import PALETTE


def row_names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def key(ax):
    legend = ax.get_legend()
    return {
        t.get_text(): h.get_color()
        for t, h in zip(legend.texts, legend.legend_handles, strict=True)
    }


@given(st.lists(st.text("a /\n東", max_size=12), unique=True))
def test_short_names_stay_distinct_and_printable(names):
    short = short_names(names, 6).values()
    assert len(set(short)) == len(names)
    assert all(name.isprintable() and len(name.split(" (")[0]) <= 6 for name in short)


def test_long_names_keep_the_part_that_tells_them_apart():
    names = [f"Regional hospital of the {side} district, ward 7" for side in ("north", "south")]
    assert list(short_names(names).values()) == ["…north…", "…south…"]


def test_each_bar_lies_beside_its_name_and_each_colour_has_a_key():
    table = QuantileTable([[[5, 6]], [[1, 2]], [[3, 4]]], (0, 1), ["$a$", "b", "c"])
    (ax,) = table.plot(["group 2", "group 10", "group 2"])
    assert row_names(ax) == ["c", r"\$a\$", "b"]
    assert key(ax) == {"group 2": PALETTE[0], "group 10": PALETTE[1]}
    bars = np.array(ax.collections[1].get_segments())
    assert bars.tolist() == [[[3, 0], [4, 0]], [[5, 1], [6, 1]], [[1, 2], [2, 2]]]


def test_a_histogram_is_drawn_with_its_own_bins_as_densities():
    bins = pd.DataFrame({"lower": [0, 10, 30], "upper": [10, 30, 40], "count": [40, 40, 10]})
    (ax,) = QuantileTable.from_histograms(bins.assign(object="a", variable="age")).plot()
    (outline,) = ax.collections[0].get_paths()
    widths, ages = outline.vertices[1:7].T
    assert ages.tolist() == [0, 10, 10, 30, 30, 40]
    assert widths / widths[0] == pytest.approx([1, 1, 0.5, 0.5, 0.25, 0.25])


def test_evenly_spread_whole_numbers_are_drawn_level():
    rows = pd.DataFrame({"g": "a", "x": np.arange(100).repeat(3)})
    (outline,) = QuantileTable.from_samples(rows, "g").plot()[0].collections[0].get_paths()
    widths = outline.vertices[outline.vertices[:, 0] > 0, 0]
    assert widths[2:-2] == pytest.approx(widths.max())


def test_dates_are_a_fan_in_order_of_time():
    days = np.random.default_rng(0).permutation(20)
    names = [f"2013-1-{day + 1}" for day in days]
    table = QuantileTable((days[:, None] + np.arange(3))[:, None], (0, 0.5, 1), names)
    assert table.plot()[0].lines[0].get_ydata().tolist() == list(range(1, 21))


def test_a_crowd_is_thinned_but_keeps_a_tiny_group():
    table = QuantileTable(np.sort(np.random.default_rng(0).random((5000, 1, 2))), (0, 1))
    (ax,) = table.plot(np.repeat([1, 2, 3], [2503, 1, 2496]))
    assert len(row_names(ax)) <= 36 and "object 2504" in row_names(ax)


def test_the_top_of_a_large_tree_accounts_for_every_object():
    table = QuantileTable(np.sort(np.random.default_rng(0).random((100, 2, 2))), (0, 1))
    names = row_names(ConceptualClustering().fit(table).plot())
    assert len(names) + sum(int(name.split()[3]) for name in names if name.endswith("more")) == 100


def test_a_wrapped_key_reads_along_its_rows():
    names = [f"a long name {letter}" for letter in "abcdefg"]
    (ax,) = QuantileTable.from_intervals(range(7), range(1, 8)).plot(names)
    ax.figure.draw_without_rendering()
    corners = {text.get_text(): text.get_window_extent().p0 for text in ax.get_legend().texts}
    assert sorted(corners, key=lambda name: (-round(corners[name][1]), corners[name][0])) == names


def test_a_mode_of_variation_stays_within_the_data():
    table = QuantileTable.from_intervals([0, 0, 0, 90], [1, 1, 1, 100])
    pca = DistributionPCA(2).fit(table)
    assert pca.plot()[1].dataLim.x0 == pytest.approx(0)


def test_a_tree_of_wide_objects_spreads_its_merges_over_the_axis():
    lower = np.random.default_rng(0).random(10)
    tree = ConceptualClustering().fit(QuantileTable.from_intervals(lower, lower + 20))
    left, right = tree.plot().get_xlim()
    assert left < tree.linkage_[0, 2] < left + (right - left) / 4 < 1 < right


def test_every_group_has_a_path_on_the_factor_plane():
    lower = np.random.default_rng(0).random((30, 2))
    pca = QuantilePCA().fit(QuantileTable.from_intervals(lower, lower + 1))
    _, ax = pca.plot(["a", "b", "c"] + ["d"] * 27)
    assert set(key(ax).values()) <= {line.get_color() for line in ax.lines}
