"""From a file or DataFrame to cells, with text for column names and the user's row numbers."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from qmlib.core.names import listing
from qmlib.core.spreadsheet import name_in_cell
from qmlib.reading.margins import HEAD_ROWS, find_header, without_margins
from qmlib.reading.numerals import INTERVAL, is_interval, is_number
from qmlib.reading.record import Record

MOST_TEXT_BYTES = 4_000_000_000
MOST_WORKBOOK_BYTES = 500_000_000  # unpacked
MOST_PARQUET_CELLS = 500_000_000
MOST_COLUMNS = 20_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def file_cells(path: Path, record: Record, encoding: str) -> pd.DataFrame:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    if path.suffix.lower() in (".parquet", ".pq"):
        return _parquet_cells(path)
    if path.suffix.lower() in WORKBOOKS:
        return without_margins(_workbook_cells(path, record), record)
    _check_limit(path.stat().st_size, MOST_TEXT_BYTES, "bytes")
    try:
        return without_margins(_text_cells(path, record, encoding), record)
    except (UnicodeError, LookupError, csv.Error, pa.ArrowInvalid) as error:
        raise ValueError(
            f"{path.name} is not a table of {encoding} text ({str(error)[:100]}). Save it as "
            "CSV UTF-8, or name its encoding, such as encoding='cp1252' (--encoding)."
        ) from None


def frame_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Make an index that names things into columns, and flatten levels of column names."""
    _check_limit(frame.shape[1], MOST_COLUMNS, "columns")
    inner = frame.index.levels[-1] if frame.index.nlevels > 1 else pd.Index([])
    if inner.name is None and inner.dtype.kind == "f" and inner.min() >= 0 and inner.max() <= 1:
        frame = frame.unstack()  # the levels of pandas' groupby().quantile()
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame]
    frame = frame.set_axis([name_in_cell(str(name)) for name in names], axis=1)
    if frame.index.names == [None] and frame.index.dtype.kind in "iu":
        return frame if frame.index.is_unique else frame.reset_index(drop=True)
    repeated = all(name in frame for name in frame.index.names)
    return frame.reset_index(drop=repeated).rename(columns=str)


def _parquet_cells(path: Path) -> pd.DataFrame:
    try:
        size, schema = pa.parquet.read_metadata(path), pa.parquet.read_schema(path)
        _check_limit(size.num_rows * size.num_columns, MOST_PARQUET_CELLS, "cells")
        # Names repeat, so as categories they take a few bytes a row.
        text = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        file = pa.parquet.ParquetFile(path, read_dictionary=text, pre_buffer=False)
        frame = file.read(use_threads=False).to_pandas(split_blocks=True, self_destruct=True)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path.name} is not a readable Parquet file ({error}).") from None
    pa.default_memory_pool().release_unused()
    cells = frame_cells(frame)
    return cells.set_axis(pd.RangeIndex(1, len(cells) + 1))


def _workbook_cells(path: Path, record: Record) -> pd.DataFrame:
    from python_calamine import CalamineError

    try:
        size = path.stat().st_size
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(part.file_size for part in archive.infolist())
        _check_limit(size, MOST_WORKBOOK_BYTES, "bytes when unpacked")
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # pandas' own
            sheets = pd.read_excel(
                path, None, header=None, dtype=object, na_filter=False, engine="calamine"
            )
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path.name} is not a readable workbook ({error}).") from None
    if record.sheet is None:
        tables = [name for name, sheet in sheets.items() if _holds_numbers(sheet)]
        record.sheet, *others = tables or sheets
        if tables and others:
            record.notes.append(f"Only the sheet {record.sheet!r} was read, not {listing(others)}.")
    if record.sheet not in sheets:
        raise ValueError(f"There is no sheet {record.sheet!r}. There are {listing(list(sheets))}.")
    sheet = sheets[record.sheet]
    names, start = find_header(sheet.head(HEAD_ROWS).to_numpy().tolist(), record)
    return sheet.set_axis(sheet.index + 1).set_axis(names, axis=1).iloc[start:]


def _holds_numbers(sheet: pd.DataFrame) -> bool:
    values = sheet.head(HEAD_ROWS).map(lambda cell: is_number(cell) or is_interval(cell))
    return bool(values.any(axis=1).sum() > 1)


def _text_cells(path: Path, record: Record, encoding: str) -> pd.DataFrame:
    with path.open(encoding=encoding, newline="") as file:
        head = "".join(islice(file, HEAD_ROWS)).removeprefix("\ufeff")
    record.separator = separator = _separator(head)
    source: Any = path
    if (mended := _mended(head, separator)) != head:
        whole = path.read_text(encoding).removeprefix("\ufeff")
        source, encoding = io.BytesIO(_mended(whole, separator).encode()), "utf-8"
    reader = csv.reader(io.StringIO(mended, newline=""), delimiter=separator)
    rows, lines = [], [0]
    for row in reader:
        rows.append(row)
        lines.append(reader.line_num)
    names, start = find_header(rows, record)
    body = [row for row in rows[start:] if any(row)]
    if not body:
        raise ValueError("There is a header, but no rows below it.")
    width = Counter(map(len, body)).most_common(1)[0][0]
    # R writes no header over its row names. Between commas, an extra cell may be a decimal's.
    if width == len(names) + 1 and _length(body[0]) == _length(names) + 1:
        names = ["", *names] if separator != "," or "$" in "".join(names) else names
    _check_limit(len(names), MOST_COLUMNS, "columns")
    cells = _parse(source, separator, encoding, lines[start], max(width, len(names)))
    cells.index += start + 1
    for extra in cells.columns[len(names) :]:
        _refuse_extra_cells(cells.index[cells.pop(extra).str.strip() != ""])
    return cells.set_axis(names, axis=1)


def _length(row: list[str]) -> int:
    return max(j + 1 for j, cell in enumerate(row) if cell)


def _separator(head: str) -> str:
    """The separator that splits most lines into equally many cells."""

    def agreeing_lines(separator: str) -> int:
        rows = csv.reader(io.StringIO(_mended(head, separator), newline=""), delimiter=separator)
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    best = max("\t;|,", key=agreeing_lines)
    return best if agreeing_lines(best) or not agreeing_lines(" ") else " "


def _mended(text: str, separator: str) -> str:
    """Quote intervals typed bare, and drop spaces between a separator and a quote."""
    mark = re.escape(separator)
    cell = rf'(?:^|(?<=[{mark}\r])) *(?:("(?:[^"]|"")*")|({INTERVAL})(?= *(?:[{mark}\r]|$)))'

    def quoted(found: re.Match[str]) -> str:
        return found[1] or (f'"{found[2]}"' if separator in found[2] else found[0])

    return re.sub(cell, quoted, text, flags=re.MULTILINE)


def _parse(source: Any, separator: str, encoding: str, skip: int, width: int) -> pd.DataFrame:
    """Read every cell as text. Arrow sets rows of another width aside; they are put back."""
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number - skip - 1] = row.text
        return "skip"

    names = [str(j) for j in range(width)]
    cells = pa.csv.read_csv(
        source,
        pa.csv.ReadOptions(
            use_threads=False,
            block_size=1 << 22,
            skip_rows=skip,
            column_names=names,
            encoding=encoding,
        ),
        pa.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    ).to_pandas()
    last = len(cells) + len(uneven) - 1
    if uneven[last].count('"') % 2 if last in uneven else cells.iloc[-1, -1].endswith("\n"):
        raise ValueError(f"Row {last + skip + 1} opens a quotation mark and never closes it.")
    if not uneven:
        return cells
    rows = dict(zip(uneven, csv.reader(uneven.values(), delimiter=separator), strict=True))
    _refuse_extra_cells([i + skip + 1 for i, row in rows.items() if "".join(row[width:]).strip()])
    padded = [(row + [""] * width)[:width] for row in rows.values()]
    cells.index = np.delete(np.arange(last + 1), list(rows))
    return pd.concat([cells, pd.DataFrame(padded, list(rows), names, dtype="str")]).sort_index()


def _refuse_extra_cells(rows: Any) -> None:
    if len(rows):
        raise ValueError(
            f"Row {rows[0]} has more cells than the header. "
            "A name or number that contains the separator needs quotation marks."
        )


def _check_limit(size: int, most: int, unit: str) -> None:
    if size > most:
        raise ValueError(f"The input has {size:,} {unit}, and the limit is {most:,}.")
