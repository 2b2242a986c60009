import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from qmlib import QuantileTable, barycentres, read_table

ROWS = pd.DataFrame(np.random.default_rng(0).lognormal(size=(3000, 2)), columns=["x", "y"])
ROWS = ROWS.assign(g=["=big"] * 2990 + ["007"] * 9 + ["NA"], w=np.linspace(0.5, 2, 3000))
SAMPLES = QuantileTable.from_samples(ROWS, "g", weights="w")
BINS = {"object": list("aabb"), "variable": "x", "lower": [0, 2, 0, 1], "upper": [1, 3, 0, 5]}
ATTRIBUTES = pd.DataFrame(
    {
        "kind: of": ["=1+1", None, "007"],
        "day": pd.to_datetime(["2013-01-02", "2013-01-01", None]),
        "size": [-1.5, 0.1 + 0.2, np.nan],
        "code": [2**60 + 1, -2, 3],
        "open": [True, False, True],
    }
)
TABLES = {
    "samples": SAMPLES,
    "chosen levels": SAMPLES.at_levels([0.1, 0.5, 0.9]),
    "trimmed": SAMPLES.trimmed(),
    "barycentre": barycentres(SAMPLES),
    "attributes": SAMPLES.with_attributes(ATTRIBUTES),
    "histograms": QuantileTable.from_histograms(pd.DataFrame(BINS).assign(count=[1, 2, 3, 4])),
    "mixed levels": QuantileTable([[[0, 9]]], [0, 1], variables=["x"]).with_variables(
        QuantileTable([[[1, 2]]], [0.25, 0.75], variables=["y"])
    ),
}


@pytest.mark.parametrize("kind", TABLES)
def test_everything_reads_back_exactly(kind, tmp_path):
    table = TABLES[kind]
    table.to_csv(tmp_path / "table.csv")
    back = read_table(tmp_path / "table.csv")
    assert back == table
    assert_array_equal(back.counts, table.counts)
    assert_frame_equal(back.attributes, table.attributes, check_column_type=False)
    levels = [0.333, 0.666]
    assert back.at_levels(levels) == table.at_levels(levels)


def test_a_table_of_plain_quantiles_is_written_in_format_1():
    text = QuantileTable([[[0, 1.5]]], [0, 1], ["a"], ["x"]).to_csv()
    assert text == '"object","variable","0%","100%"\n"a","x",0.0,1.5\n'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(",5.0,", ",6.0,", "changed after saving"), ('""lower"":[0.0,1.0]', '""lower"":[', "damaged")],
)
def test_an_edited_file_is_not_misread(old, new, message, tmp_path):
    (tmp_path / "table.csv").write_text(TABLES["histograms"].to_csv().replace(old, new))
    with pytest.raises(ValueError, match=f"Object 'b', variable 'x': .*{message}"):
        read_table(tmp_path / "table.csv")
