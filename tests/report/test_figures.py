import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qmlib import ConceptualClustering, QuantileTable
from qmlib.plots.style import PALETTE
from qmlib.report import table_figures
from qmlib.report.short_names import short_names


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def row_names(ax):
    return {label.get_text(): label.get_color() for label in ax.get_yticklabels()}


@given(st.lists(st.text("a\n東", max_size=12), unique=True))
def test_short_names_stay_distinct_and_printable(names):
    short = short_names(names, 6).values()
    assert len(set(short)) == len(names)
    assert all(name.isprintable() and len(name.split(" (")[0]) <= 6 for name in short)


def test_each_bar_lies_beside_its_name():
    table = QuantileTable([[[5, 6]], [[1, 2]], [[3, 4]]], (0, 1), ["$a$", "b", "c"])
    (ax,) = table_figures.distributions(table, pd.Series([1, 2, 1], table.objects)).axes
    assert [*row_names(ax).items()] == [
        ("c", PALETTE[0]),
        (r"\$a\$", PALETTE[0]),
        ("b", PALETTE[1]),
    ]
    bars = np.array(ax.collections[1].get_segments())
    assert bars.tolist() == [[[3, 0], [4, 0]], [[5, 1], [6, 1]], [[1, 2], [2, 2]]]


def test_a_crowd_is_thinned_but_keeps_a_tiny_cluster():
    table = QuantileTable(np.sort(np.random.default_rng(0).random((5000, 20, 2))), (0, 1))
    clusters = pd.Series(np.repeat([1, 2, 3], [2503, 1, 2496]), table.objects)
    axes = table_figures.distributions(table, clusters).axes
    assert len(axes) == 12 and [*row_names(axes[0])] == ["cluster 1", "cluster 2", "cluster 3"]
    assert len(axes[0].collections[1].get_segments()) < 310


def test_the_top_of_a_large_tree_accounts_for_every_object():
    table = QuantileTable(np.sort(np.random.default_rng(0).random((100, 2, 2))), (0, 1))
    tree = ConceptualClustering().fit(table)
    (ax,) = table_figures.merge_tree(tree, pd.Series(1, table.objects)).axes
    others = [int(name.split()[3]) for name in row_names(ax) if name.endswith("more")]
    assert len(row_names(ax)) == 30 and sum(others) == 70
