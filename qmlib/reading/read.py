"""Read a quantile table from a file or DataFrame, in any of the layouts of docs/input.md."""

import warnings
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qmlib.core.names import listing
from qmlib.quantiles.storage import PREFIX, restore
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.bins import is_long_table, with_plain_bins
from qmlib.reading.cells import WORKBOOKS, file_cells, frame_cells
from qmlib.reading.columns import bound_columns, find_column
from qmlib.reading.layouts import read_long, read_wide
from qmlib.reading.margins import is_blank, without_subtotals
from qmlib.reading.names import read_names
from qmlib.reading.numerals import with_clear_brackets
from qmlib.reading.raw_rows import read_raw_rows
from qmlib.reading.record import Record
from qmlib.reading.rsda import marker_positions, read_rsda

Source: TypeAlias = str | PathLike[str] | pd.DataFrame


def read_table(
    source: Source,
    by: str | list[str] | None = None,
    weights: str | None = None,
    *,
    levels: ArrayLike | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> QuantileTable:
    """Read intervals, histograms, quantiles or raw rows from CSV, TSV, Excel, Parquet or a frame.

    The header shows the layout. For raw rows, `by` names the column that groups them into
    objects and `weights` a column of row weights. `levels` replaces the layout's own levels.
    `decimal` ("." or ",") is needed only if every number reads both ways, as 1,234 does.
    A choice that the user should know of, such as rows left out, is given as a warning.
    """
    table, record = _read(source, by, weights, levels, decimal, sheet, encoding)
    for note in record.notes:
        warnings.warn(note, stacklevel=2)
    return table


def read_with_record(
    source: Source,
    by: str | list[str] | None = None,
    weights: str | None = None,
    *,
    levels: ArrayLike | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> tuple[QuantileTable, Record]:
    """Read as `read_table` does, for analysis, and say what was read and how.

    Variables on which all objects agree are left out as well, unless no other would remain.
    """
    table, record = _read(source, by, weights, levels, decimal, sheet, encoding)
    varies = (table.values != table.values[0]).any(axis=(0, 2))
    if varies.all() or not varies.any():
        return table, record
    reason, (low, high) = "it is the same for every object", 100 * table.levels[[0, -1]]
    trimmed = (record.layout == "raw rows" or levels is not None) and (low, high) != (0, 100)
    if trimmed:
        reason = (
            f"the objects agree on it at the levels kept, {low:g}% to {high:g}% "
            "(to compare their tails, include 0 and 1 in levels)"
        )
    for j in np.flatnonzero(~varies):
        record.leave_out(table.variables[j], reason, notable=trimmed)
    return table.select(varies), record


def _read(
    source: Source,
    by: str | list[str] | None,
    weights: str | None,
    levels: ArrayLike | None,
    decimal: str | None,
    sheet: str | None,
    encoding: str,
) -> tuple[QuantileTable, Record]:
    if decimal not in (None, ".", ","):
        raise ValueError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    is_workbook = not isinstance(source, pd.DataFrame) and Path(source).suffix.lower() in WORKBOOKS
    if sheet is not None and not is_workbook:
        raise ValueError("Only a workbook has sheets. Leave out sheet= (--sheet).")
    record = Record(sheet=sheet, decimal=decimal)
    if isinstance(source, pd.DataFrame):
        cells = frame_cells(source)
    else:
        cells = file_cells(Path(source).expanduser(), record, encoding)
    if cells.empty:
        raise ValueError("The table has no rows.")
    extras = cells.loc[:, cells.columns.str.startswith(PREFIX)]
    if extras.shape[1]:
        names = cells.iloc[:, :2].apply(read_names)
        table = restore(read_long(cells.drop(columns=extras.columns), [], record), names, extras)
    elif marker_positions(cells):
        table = read_rsda(cells, record)
    else:
        cells = with_clear_brackets(without_subtotals(_with_distinct_names(cells), record), record)
        groups = [_column(name, cells) for name in ([] if by is None else np.atleast_1d(by))]
        weights = None if weights is None else _column(weights, cells)
        cells = with_plain_bins(cells, groups, record)
        weights = weights if weights in cells else None  # it has become a histogram's counts
        if _is_raw(cells, groups, record):
            return read_raw_rows(cells, groups, weights, levels, record), record
        if bound_columns(cells):
            table = read_long(cells, groups, record)
        else:
            numbered = pd.RangeIndex(len(cells))
            has_names = isinstance(source, pd.DataFrame) and not cells.index.equals(numbered)
            table = read_wide(cells, groups, cells.index if has_names else numbered + 1, record)
    if weights is not None:
        raise ValueError("Weights apply only to raw rows, several to an object, grouped with by=.")
    return table if levels is None else table.at_levels(levels), record


def _with_distinct_names(cells: pd.DataFrame) -> pd.DataFrame:
    """Drop columns with neither name nor content, and number the other nameless ones."""
    kept = [j for j, name in enumerate(cells) if name or not is_blank(cells.iloc[:, j]).all()]
    names = pd.Index([cells.columns[j] or f"column {j + 1}" for j in kept])
    cells = cells.iloc[:, kept] if len(kept) < cells.shape[1] else cells
    if not names.is_unique:
        raise ValueError(f"The column {names[names.duplicated()][0]!r} appears twice.")
    return cells.set_axis(names, axis=1)


def _column(wanted: object, cells: pd.DataFrame) -> str:
    name = find_column(str(wanted), list(cells))
    if name is None:
        raise ValueError(f"There is no column {str(wanted)!r}. There are {listing(list(cells))}.")
    return name


def _is_raw(cells: pd.DataFrame, by: list[str], record: Record) -> bool:
    """With `by`, rows are raw unless it only names the objects of another layout."""
    if not by or is_long_table(cells, by, record):
        return False
    parts = (cells[by].head(10_000), cells[by])  # the first rows nearly always settle it
    return any(part.apply(read_names).duplicated().any() for part in parts)
