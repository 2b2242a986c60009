from qmlib import QuantileTable
from qmlib.workbook.studies.quantile_vectors import breaks_triangle_inequality


def test_only_unequal_bins_break_the_triangle_inequality():
    values = [[[0, 2, 2]], [[2, 2, 2]], [[1, 1, 4]]]
    assert breaks_triangle_inequality(QuantileTable(values, [0, 0.1, 1]))
    assert not breaks_triangle_inequality(QuantileTable(values, [0, 0.5, 1]))
