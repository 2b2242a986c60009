from qmlib.quantiles.blocks import strict_blocks
from qmlib.workbook.lookup_tables import paper_layout


def test_layout_has_a_row_for_each_response_interval(oil):
    found = strict_blocks(oil, "Iodine value")
    layout = paper_layout(found, ["Freezing point", "Major acids"], "Iodine value", 0)
    assert list(layout.index[:3]) == ["[40, 40]", "[40, 77]", "[48, 192]"]
    assert layout.loc["[40, 77]"].tolist() == [(22, 38), ""]
