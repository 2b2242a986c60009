import numpy as np

from qmlib import QuantileTable
from qmlib.workbook.robustness import conclusions, left_out, unrounded


def test_unrounded_tables_print_the_same(oil):
    steps = np.array([0.001, 1, 1, 1, 0.01])
    for table in unrounded(oil, steps, 5, seed=0):
        moved = np.abs(table.values - oil.values).max(axis=(0, 2)) / steps
        assert ((moved > 0.25) & (moved <= 0.5)).all()


def test_a_change_of_clusters_is_seen_and_a_mere_omission_is_not():
    places = np.c_[[0, 1, 4, 10, 11.5], [0, 1, 4, 10, 11.5]]
    table = QuantileTable.from_intervals(places, places, list("abcde"))
    assert conclusions(table, left_out(table), 2)["same clusters"].all()
    moved = places + np.c_[[0, 0, 5, 0, 0]]
    other = QuantileTable.from_intervals(moved, moved, table.objects)
    assert not conclusions(table, [other], 2)["same clusters"].any()


def test_losing_a_cluster_of_one_is_no_change():
    places = np.c_[[0, 1, 10, 11, 30], [0, 1, 10, 11, 30]]
    table = QuantileTable.from_intervals(places, places, list("abcde"))
    assert conclusions(table, left_out(table), 3).loc["e", "same clusters"]
