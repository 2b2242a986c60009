"""Read a quantile table from a file or DataFrame, in any of the layouts of docs/input.md."""

import warnings
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qmlib.labels import listing
from qmlib.quantiles.reading.cells import file_cells, frame_cells
from qmlib.quantiles.reading.columns import find_column, with_role
from qmlib.quantiles.reading.layouts import bound_columns, read_long, read_wide
from qmlib.quantiles.reading.margins import is_blank
from qmlib.quantiles.reading.names import read_names
from qmlib.quantiles.reading.numerals import interval_ends, kind_of
from qmlib.quantiles.reading.raw_rows import read_raw_rows
from qmlib.quantiles.reading.record import Record
from qmlib.quantiles.reading.rsda import marker_positions, read_rsda
from qmlib.quantiles.table import QuantileTable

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
    for j in np.flatnonzero(~varies):
        record.leave_out(table.variables[j], "it is the same for every object")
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
    record = Record(sheet=sheet, decimal=decimal)
    if isinstance(source, pd.DataFrame):
        cells = frame_cells(source)
    else:
        cells = file_cells(Path(source).expanduser(), record, encoding)
    if cells.empty:
        raise ValueError("The table has no rows.")
    if marker_positions(cells):
        table = read_rsda(cells, record)
    else:
        cells = _with_distinct_names(cells)
        groups = [_column(name, cells) for name in ([] if by is None else np.atleast_1d(by))]
        weights = None if weights is None else _column(weights, cells)
        cells = _with_split_bins(cells)
        if _is_raw(cells, groups):
            return read_raw_rows(cells, groups, weights, levels, record), record
        table = (read_long if bound_columns(cells) else read_wide)(cells, groups, record)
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


def _with_split_bins(cells: pd.DataFrame) -> pd.DataFrame:
    """In a long table, turn one column of [lower, upper] cells into two."""
    is_long = any(with_role(role, cells.columns) for role in ("variable", "probability"))
    typed = [name for name in cells if is_long and kind_of(cells[name]) == "intervals"]
    if len(typed) != 1 or bound_columns(cells):
        return cells
    lower, upper = interval_ends(cells[typed[0]])
    return cells.drop(columns=typed).assign(lower=lower, upper=upper)


def _is_raw(cells: pd.DataFrame, by: list[str]) -> bool:
    """With `by`, rows are raw unless it only names the objects of another layout."""
    if not by:
        return False
    roles = ("variable", "probability", "percent", "count")
    if bound_columns(cells) and any(with_role(role, cells.columns) for role in roles):
        return False
    parts = (cells[by].head(10_000), cells[by])  # the first rows nearly always settle it
    return any(part.apply(read_names).duplicated().any() for part in parts)
