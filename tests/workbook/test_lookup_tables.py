import numpy as np

from qmlib import QuantileTable
from qmlib.datasets.quantile_paper import load_test_taxa
from qmlib.quantiles.blocks import Blocks, strict_blocks
from qmlib.workbook import lookup_tables as paper


def test_layout_has_a_row_for_each_response_interval(oil):
    found = strict_blocks(oil, "Iodine value")
    layout = paper.paper_layout(found, ["Freezing point", "Major acids"], "Iodine value", 0)
    assert list(layout.index[:3]) == ["[40, 40]", "[40, 77]", "[48, 192]"]
    assert layout.loc["[40, 77]"].tolist() == [(22, 38), ""]


def test_printed_blocks_are_sorted_into_kinds():
    x, y = [1, 2, 3, 4, 5, 6, 7], [1, 2, 3, 4, 4, 5, 6]
    table = QuantileTable(np.c_[x, y][..., None] + np.zeros(2), (0, 1), None, ["x", "y"])
    values = [[1, 1], [2, 3], [4, 4], [5, 5], [5.5, 6]]
    responses = [[1, 1], [2, 3], [4, 4], [4, 4], [5, 5]]
    theirs = {"x": Blocks(np.array(values), np.array(responses))}
    assert paper.block_kinds(theirs, strict_blocks(table, "y"), table)["x"].to_dict() == {
        "the same as ours": 1,
        "a union of ours": 1,
        "splits tied responses": 2,
        "ends on a value not in the data": 1,
    }
    assert list(paper.rows_in_no_block(theirs, table).index) == ["object 7 0%", "object 7 100%"]


def test_estimates_are_written_as_in_table_23():
    estimates = paper.point_estimates(paper.printed_blocks(21)["ANNT"], load_test_taxa(), "ANNT")
    assert estimates.loc["Betura", ["0%", "10%"]].tolist() == ["<0.1", (0.1, 0.5)]
    assert (estimates.at["Carya", "0%"], estimates.at["Caprinus", "100%"]) == (1.5, ">7.0")
