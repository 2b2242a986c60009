"""Delimited text, compressed or not, as cells."""

import codecs
import csv
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pandas.io.common import get_handle, infer_compression

from qmlib.reading.headings import key, with_role
from qmlib.reading.margins import HEAD_ROWS, find_header
from qmlib.reading.numerals import INTERVAL, MISSING, marks_shown
from qmlib.reading.options import Options, check_limit
from qmlib.reading.record import Record

_DAMAGED = (EOFError, OSError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)
_BLOCK_BYTES = 1 << 20
_PLAIN = r"(?:-?(?:0|[1-9]\d{0,14})(?:[M]\d+)?(?:[eE][+-]?\d+)?|NA|)"  # M is the decimal mark
_NO_MARK = "\x01"  # as a decimal mark, it lets only whole numbers pass
Content = Path | bytes  # a file that needs no change is never held in memory
_Columns = dict[int, tuple[str, ...]]


def text_cells(path: Path, options: Options, record: Record) -> pd.DataFrame:
    """Find the separator and the header in the first rows, and let Arrow parse the rest."""
    content, encoding = _unpacked(path), options.encoding or "utf-8"
    try:
        if encoding != "utf-8":
            content = _opened(content).read().decode(encoding).encode()
        head = "".join(islice(_lines(content), HEAD_ROWS))
        if re.match(r'(?i)\s*(?:<\?xml|<!doctype|<html|\[?\s*\{\s*")', head):
            raise ValueError(f"{path.name} is XML, HTML or JSON, which is not read. Export a CSV.")
        csv.field_size_limit(max(csv.field_size_limit(), len(head)))
        record.separator = separator = _separator(head)
        if (mended := _mended(head, separator)) != head:
            content = _mended(_lines(content).read(), separator).encode()
        return _table(content, mended, separator, options, record)
    except (UnicodeError, LookupError, csv.Error, pa.ArrowInvalid) as error:
        is_wide = _opened(content).read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        likely = "utf-16" if is_wide else "cp1252"
        raise options.question(
            f"{path.name} is not a table of {encoding} text ({str(error)[:100]}). "
            "Save it as CSV UTF-8, or name its encoding.",
            {f"If it is {likely}": {"encoding": likely}},
        ) from None


def _unpacked(path: Path) -> Content:
    check_limit(path.stat().st_size, "bytes")
    if infer_compression(path, "infer") is None:
        return path
    content = io.BytesIO()
    try:
        with get_handle(path, "rb", compression="infer", is_text=False) as file:
            while content.write(file.handle.read(_BLOCK_BYTES)):
                check_limit(content.tell(), "bytes")
    except (*_DAMAGED, ImportError) as error:
        raise ValueError(f"{path.name} could not be unpacked ({error}).") from None
    return content.getvalue()


def _opened(content: Content) -> pa.NativeFile:
    return pa.OSFile(bytes(content)) if isinstance(content, Path) else pa.BufferReader(content)


def _lines(content: Content) -> io.TextIOWrapper:
    return io.TextIOWrapper(_opened(content), "utf-8-sig", newline="")


def _rows(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator)


def _separator(head: str) -> str:
    """The separator that splits most lines into equally many cells."""

    def agreeing_lines(separator: str) -> int:
        rows = _rows(_mended(head, separator), separator) if separator in head else []
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    best = max("\t;|,", key=agreeing_lines)
    return best if agreeing_lines(best) or not agreeing_lines(" ") else " "


def _mended(text: str, separator: str) -> str:
    """Quote intervals typed bare, drop spaces before a quote, and unwrap Excel's ="007"."""
    mark = re.escape(separator)
    start, end = rf"(?:^|(?<=[{mark}\r])) *", rf"(?= *(?:[{mark}\r]|$))"
    formula = rf'(?:=("[^"\n]*")|"="("[^"\n]*")""){end}'
    cell = rf'{start}(?:{formula}|("[^"]*(?:""[^"]*)*")|({INTERVAL}){end})'

    def quoted(found: re.Match[str]) -> str:
        text = found[1] or found[2] or found[3]
        return text or (f'"{found[4]}"' if separator in found[4] else found[0])

    return re.sub(cell, quoted, text, flags=re.MULTILINE)


def _table(
    content: Content, head: str, separator: str, options: Options, record: Record
) -> pd.DataFrame:
    reader, rows, lines = _rows(head, separator), [], [0]
    for row in reader:
        rows.append(row)
        lines.append(reader.line_num)
    if lines[-1] > len(rows):
        _check_quotes(content, separator)
    names, start = find_header(rows, record)
    body = [row for row in rows[start:] if any(row)]
    if not body:
        raise ValueError("There is a header, but no rows below it.")
    width = Counter(map(len, body)).most_common(1)[0][0]
    # R writes no heading over its row names. Between commas, an extra cell may be a decimal's.
    if width == len(names) + 1 and _length(body[0]) == _length(names) + 1:
        is_marked = separator != "," or "$" in "".join(names) or '\n"' in head
        names = ["", *names] if is_marked else names
    check_limit(len(names), "columns")
    width, cells = max(width, len(names)), None
    if len(rows) == HEAD_ROWS and options.by:
        columns = _value_columns(names, body, options)
        proven, mark = _decimal_mark(columns, separator, options)
        number = re.compile(_PLAIN.replace("M", mark))
        if plain := [j for j in columns if all(map(number.fullmatch, columns[j]))]:
            with suppress(pa.ArrowInvalid):  # a later cell is not plain after all
                cells = _parsed(content, separator, lines[start], width, plain, mark)
                record.decimal = proven
    if cells is None:
        cells = _parsed(content, separator, lines[start], width, [], _NO_MARK)
    cells.index += start + 1
    for extra in cells.columns[len(names) :]:
        _refuse_extra_cells(cells.index[cells.pop(extra).str.strip() != ""])
    return cells.set_axis(names, axis=1)


def _length(row: list[str]) -> int:
    return max(j + 1 for j, cell in enumerate(row) if cell)


def _value_columns(names: list[str], body: list[list[str]], options: Options) -> _Columns:
    """The columns of raw rows that Arrow may parse as numbers. Names must stay text."""
    named = [*options.by, *options.roles, *options.ignore, with_role("variable", names)]
    texts, columns = set(map(key, named)), zip(names, zip(*body, strict=False), strict=False)
    return {j: cells for j, (name, cells) in enumerate(columns) if key(name) not in texts}


def _decimal_mark(columns: _Columns, separator: str, options: Options) -> tuple[str | None, str]:
    """The mark that the first rows prove, if any, and the one that is safe to parse with."""
    cells = pd.Series(list(chain(*zip(*columns.values(), strict=True))), dtype="str")
    shown = {options.decimal} if options.decimal else marks_shown(cells)[0]
    if len(shown) == 1:
        return min(shown), min(shown)
    return None, _NO_MARK if separator == ";" or cells.str.contains(r"\d,\d").any() else "."


def _parsed(
    content: Content, separator: str, skip: int, width: int, plain: list[int], mark: str
) -> Any:
    """Every row after `skip` lines, with short rows padded. Columns not `plain` are text."""
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number - skip - 1] = row.text
        return "skip"

    text = pa.dictionary(pa.int32(), pa.string()) if plain else pa.large_string()  # names repeat
    types = {str(j): pa.float64() if j in plain else text for j in range(width)}
    with _opened(content) as source:
        has_quotes = any(b'"' in block for block in iter(partial(source.read, _BLOCK_BYTES), b""))
        source.seek(0)
        cells = pa.csv.read_csv(
            source,
            pa.csv.ReadOptions(
                use_threads=bool(plain),  # threads do not number the uneven rows
                block_size=_BLOCK_BYTES if plain else min(source.size() + 1, 256 * _BLOCK_BYTES),
                skip_rows=skip,
                column_names=list(types),
            ),
            pa.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=None if plain else set_aside,
            ),
            pa.csv.ConvertOptions(column_types=types, null_values=MISSING, decimal_point=mark),
        ).to_pandas(split_blocks=True, self_destruct=True)
    if has_quotes:
        texts = [cells[j].cat.categories if plain else cells[j] for j in types if types[j] == text]
        if any(t.str.contains("[\r\n]").any() for t in [pd.Series(uneven, dtype="str"), *texts]):
            _check_quotes(content, separator)
    if not uneven:
        return cells
    rows = dict(zip(uneven, csv.reader(uneven.values(), delimiter=separator), strict=True))
    _refuse_extra_cells([i + skip + 1 for i, row in rows.items() if "".join(row[width:]).strip()])
    padded = [(row + [""] * width)[:width] for row in rows.values()]
    cells.index = np.delete(np.arange(len(cells) + len(rows)), list(rows))
    return pd.concat([cells, pd.DataFrame(padded, list(rows), list(types), "str")]).sort_index()


def _check_quotes(content: Content, separator: str) -> None:
    """A cell may run over several lines only if its quotation marks close as they should."""
    csv.field_size_limit(max(csv.field_size_limit(), min(_opened(content).size(), 2**31 - 1)))
    with _lines(content) as lines:
        reader = csv.reader(lines, delimiter=separator, strict=True)
        while True:
            line = reader.line_num + 1
            try:
                if next(reader, None) is None:
                    return
            except csv.Error:
                if reader.line_num > line:
                    raise ValueError(
                        f"Row {line} opens a quotation mark and never closes it."
                    ) from None


def _refuse_extra_cells(rows: Any) -> None:
    if len(rows):
        raise ValueError(
            f"Row {rows[0]} has more cells than the header. "
            "A name or number that contains the separator needs quotation marks."
        )
