"""Other frames than pandas', and raw rows that are read in pieces."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

from qmlib import read_table, read_with_record
from qmlib.reading import pieces
from qmlib.reading.options import LIMITS


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    site = random.integers(12, size=3000)
    frame = pd.DataFrame(
        {
            "site": [f"{i:03}" for i in site],
            "coast": np.where(site % 2, "east", "west"),
            "height": 10 * site,
            "x": random.lognormal(site / 10),
            "late": np.where(np.arange(3000) < 1500, np.nan, random.normal(size=3000)),
        }
    )
    frame.loc[site == 5, "x"] = np.nan
    frame.loc[[7, 2000], "site"] = None
    return frame


def assert_read_as(source, rows, by="site", **options):
    table, record = read_with_record(source, by, **options)
    expected, wanted = read_with_record(rows, by, **options)
    assert table == expected
    assert_frame_equal(table.attributes, expected.attributes, check_column_type=False)
    assert (table.counts == expected.counts).all()
    assert (record.missing, record.objects_left_out) == (wanted.missing, wanted.objects_left_out)


def test_arrow_and_polars(rows):
    assert_read_as(pa.Table.from_pandas(rows), rows)
    frame = pytest.importorskip("polars").from_pandas(rows)
    assert_read_as(frame, rows)
    assert_read_as(frame.lazy(), rows)


@pytest.mark.parametrize("cells", [4000, 10**6])
def test_an_objects_rows_may_be_spread_over_files(tmp_path, monkeypatch, rows, cells):
    monkeypatch.setattr(pieces, "PIECE_CELLS", cells)
    for start in range(0, 3000, 500):
        rows[start : start + 500].to_parquet(tmp_path / f"{start:04}.parquet")
    (tmp_path / "README").write_text("Not a table")
    assert_read_as(tmp_path, rows)
    assert_read_as(tmp_path, rows, ["coast", "site"], levels=[0, 0.5, 1], min_rows=250)


def test_one_large_file_is_read_in_pieces_past_the_limit_for_cells(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(pieces, "PIECE_CELLS", 4000)
    monkeypatch.setitem(LIMITS, "cells", 4000)
    rows.to_parquet(tmp_path / "rows.parquet")
    rows[:9].to_parquet(tmp_path / "neighbour.parquet")
    assert_read_as(tmp_path / "rows.parquet", rows)


@pytest.mark.parametrize("cells", [4000, 10**6])
def test_the_names_of_hive_folders_stay_text(tmp_path, monkeypatch, rows, cells):
    monkeypatch.setattr(pieces, "PIECE_CELLS", cells)
    rows = rows.dropna(subset="site")
    rows.to_parquet(tmp_path, partition_cols=["site"])
    assert_read_as(tmp_path, rows.sort_values("site"))


def test_spellings_of_a_name_meet_in_one_piece(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_CELLS", 8)
    sites = ["North", "South", " north", "SOUTH.", "North", "South", None] * 5
    rows = pd.DataFrame({"site": sites, "x": np.arange(35.0) ** 2})
    rows.to_parquet(tmp_path / "rows.parquet")
    assert_read_as(tmp_path, rows)
    assert read_with_record(tmp_path, "site")[0].objects == ("North", "South")


def test_units_must_agree_across_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_CELLS", 8)
    for site, unit in zip("abcd", ["mg", "mg", "mg", "g"], strict=True):
        frame = pd.DataFrame({"site": site, "variable": "lead", "value": [1, 2], "unit": unit})
        frame.to_parquet(tmp_path / f"{site}.parquet")
    with pytest.raises(ValueError, match="'lead' has the units"):
        read_table(tmp_path, "site")


def test_a_folder_must_hold_parquet_files(tmp_path):
    with pytest.raises(ValueError, match="holds no Parquet files"):
        read_table(tmp_path, "site")
    (tmp_path / "part.parquet").write_text("a,b")
    with pytest.raises(ValueError, match="not a readable Parquet"):
        read_table(tmp_path, "site")


def test_dask_gives_the_same_table_on_a_local_cluster(rows):
    distributed = pytest.importorskip("distributed")
    frame = pytest.importorskip("dask.dataframe").from_pandas(rows, npartitions=3)
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.Client(processes=False, **settings):
        assert_read_as(frame, rows)
