"""Long files of raw rows, whose numbers Arrow parses in blocks as the first rows suggest."""

import csv

import numpy as np
import pandas as pd
import pytest

from qmlib import read_table, read_with_record
from qmlib.reading import text

ROWS = 600


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 512)


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"site": random.choice(list("abc"), ROWS), "x": random.normal(size=ROWS)})
    return frame.assign(y=frame["x"].mul(9).round().where(random.random(ROWS) < 0.9))


@pytest.mark.parametrize(
    "dialect",
    [
        {},
        {"sep": ";"},
        {"sep": ";", "decimal": ","},
        {"decimal": ","},
        {"sep": "\t", "decimal": ",", "lineterminator": "\r\n", "encoding": "utf-8-sig"},
        {"quoting": csv.QUOTE_NONNUMERIC, "na_rep": "NA"},
    ],
)
@pytest.mark.parametrize("ending", ["", "\n", "\nSource: our own counts\n"])
def test_every_dialect_gives_the_table_of_the_frame(tmp_path, rows, dialect, ending):
    path = tmp_path / "rows.csv"
    rows.to_csv(path, index=False, **dialect)
    path.write_bytes(path.read_bytes() + ending.encode())
    table, record = read_with_record(path, "site")
    assert table == read_table(rows, "site")
    assert record.decimal == dialect.get("decimal", ".")


@pytest.mark.parametrize(("usual", "late", "largest"), [("2,5", "1.234", 1234), ("2", "7,5", 7.5)])
def test_a_late_cell_may_be_written_otherwise(save, usual, late, largest):
    path = save("site;x\n" + f"a;{usual}\na;1\n" * ROWS + f"a;{late}\n")
    assert read_table(path, "site").values.max() == largest


@pytest.mark.parametrize("usual", ["2", "2.500"])
def test_names_do_not_settle_a_doubtful_mark(save, usual):
    path = save("site;x\n" + f"1.5;{usual}\n2.5;1\n" * ROWS + "1.5;1.234\n")
    with pytest.raises(ValueError, match="may hold decimals or thousands"):
        read_table(path, "site")


@pytest.mark.parametrize("first", [0, 300])
def test_lines_within_a_quoted_cell_are_no_rows(tmp_path, rows, first):
    remarks = np.where(np.arange(ROWS) < first, "none", "see\n" + "a,99,99,below\n" * 8 + "end")
    rows.assign(remark=remarks).to_csv(tmp_path / "rows.csv", index=False)
    assert read_table(tmp_path / "rows.csv", "site") == read_table(rows, "site")


@pytest.mark.parametrize("after", [2, ROWS])
def test_a_late_quotation_mark_that_never_closes_is_named(save, after):
    path = save("x,site\n" + "1,a\n2,a\n" * 100 + '3,"b\n' + "4,a\n" * after)
    with pytest.raises(ValueError, match="Row 202 opens a quotation mark"):
        read_table(path, "site")
