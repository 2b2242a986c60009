import numpy as np

from qmlib import QuantileTable
from qmlib.datasets.quantile_paper import load_test_taxa
from qmlib.quantiles.blocks import Blocks, strict_blocks
from qmlib.workbook.lookup_tables import printed_blocks
from qmlib.workbook.studies.hardwood_lookup import (
    estimates,
    inferred_blocks,
    rows_in_no_block,
    shared_blocks,
)


def rows(x, y):
    """A table whose quantile vectors are these rows, two to an object."""
    values = np.reshape([x, y], (2, -1, 2)).swapaxes(0, 1)
    return QuantileTable(values, (0, 1), None, ["x", "y"])


def test_without_ties_the_blocks_are_the_strict_ones(oil):
    ours = inferred_blocks(oil, "Specific gravity", "Iodine value")
    strict = strict_blocks(oil, "Iodine value")["Specific gravity"]
    assert shared_blocks(ours, strict) == len(ours) == len(strict)


def test_a_block_is_closed_only_once_it_has_enough_rows():
    found = inferred_blocks(rows(range(8), range(8)), "x", "y", fewest_rows=3)
    assert found.values.tolist() == [[0, 2], [3, 5], [6, 7]]


def test_tied_rows_are_parted_only_if_both_blocks_hold_another_response():
    y = [1, 2, 2, 2, 2, 3]
    parted = inferred_blocks(rows([2, 3, 1, 6, 4, 5], y), "x", "y")
    assert parted.responses.tolist() == [[1, 2], [2, 3]]
    together = inferred_blocks(rows(range(6), y), "x", "y")
    assert together.responses.tolist() == [[1, 1], [2, 2], [3, 3]]


def test_a_row_outside_every_block_is_found():
    blocks = {"x": Blocks(np.array([[0, 1], [3, 3]]), np.array([[0, 1], [3, 3]]))}
    assert list(rows_in_no_block(blocks, rows(range(4), range(4))).index) == ["object 2 0%"]


def test_estimates_are_written_as_in_table_23():
    found = estimates(printed_blocks(21)["ANNT"], load_test_taxa())
    assert found.loc["Betura", ["0%", "10%"]].tolist() == ["<0.1", (0.1, 0.5)]
    assert (found.at["Carya", "0%"], found.at["Caprinus", "100%"]) == (1.5, ">7.0")


def test_the_margin_applies_in_a_gap_and_not_inside_a_block():
    found = estimates(printed_blocks(21)["ANNT"], load_test_taxa(), margin=0.1)
    assert found.loc["Caprinus", ["0%", "10%", "50%"]].tolist() == [(1.0, 1.2), 1.6, (2.9, 3.1)]
