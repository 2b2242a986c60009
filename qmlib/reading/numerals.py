"""Numbers as people write them: 1,234.5 or 1.234,5, −3 or (3), 12 kg, [1.5, 2]."""

import re
from contextlib import suppress
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa

from qmlib.core.types import Floats
from qmlib.reading.record import Record

_WORDS = ["na", "n/a", "n.a.", "nan", "null", "none", "missing", "nd", "n.d.", "<na>"]
MISSING = {"", "-", "--", "–", "—", ".", "..", "?", "NaN", "#N/A", "#DIV/0!", "#VALUE!", "#NUM!"}
MISSING |= {spell(word) for word in _WORDS for spell in (str.lower, str.upper, str.title)}

_FORM = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[G ']\d{3})+)(?:[M]\d*)?|[M]\d+)(?:[eE][+-]?\d+)?"
FORMS = {
    ".": _FORM.replace("G", ",").replace("M", "."),
    ",": _FORM.replace("G", ".").replace("M", ","),
}
NUMBER = rf"(?:{FORMS['.']}|{FORMS[',']}|[+-]?(?i:inf|infinity))"
UNIT = r"^[$€£¥] ?| ?(?:[%$€£¥]|°[CF]?)$| [A-Za-zµμ][A-Za-z/]{0,5}[23]?$"
INTERVAL = r"[\[(\]][^\[\]()]*\d[^\[\]()]*[,;:][^\[\]()]*\d[^\[\]()]*[\])\[]"
_NUMERIC_CELL = re.compile(rf"[$€£¥(−–]? ?{NUMBER}[)-]?(?: ?[$€£¥]|{UNIT})?")


def is_number(cell: object) -> bool:
    return _NUMERIC_CELL.fullmatch(" ".join(str(cell).split())) is not None


def is_interval(cell: object) -> bool:
    return re.fullmatch(INTERVAL, str(cell).strip()) is not None


def kind_of(column: pd.Series) -> str:
    """Say whether a column is "empty", "numbers", "intervals", "text" or "mixed".

    A few stray words do not change the kind: they are slips, which `read_numbers` points out.
    """
    if column.dtype.kind in "iuf":
        return "numbers" if column.notna().any() else "empty"
    cells = _filled(column.iloc[:: len(column) // 200 + 1])
    cells = cells or _filled(column.drop_duplicates().head(200))
    numbers, intervals = set(filter(is_number, cells)), set(filter(is_interval, cells))
    words = sum(cell not in numbers and cell not in intervals for cell in cells)
    units = {unit[0].strip() for cell in numbers if (unit := re.search(UNIT, cell))}
    if 2 * words > len(cells) or len(units) > 2:
        return "text"
    if words > max(2, len(cells) / 10):
        return "mixed"
    # Among other numbers, (1,5) is an accountant's −1.5.
    if intervals and (intervals - numbers or numbers <= intervals):
        return "intervals"
    return "numbers" if cells else "empty"


def interval_ends(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Split cells such as [1.5, 2] or [1,5; 2]; any other cell is both its own ends."""
    text = column.astype("str").fillna("").str.strip()
    inside = text.str[1:-1].where(text.str.fullmatch(INTERVAL))
    lower, upper = text, text
    for divider in (",", r",\s", "[;:]"):  # the surest comes last
        pair = inside.where(inside.str.count(divider) == 1)
        lower = pair.str.replace(f"{divider}.*", "", regex=True).fillna(lower)
        upper = pair.str.replace(f".*{divider}", "", regex=True).fillna(upper)
    return lower.rename(column.name), upper.rename(column.name)


def with_clear_brackets(cells: pd.DataFrame, record: Record) -> pd.DataFrame:
    """Among numbers, (10,20) is an interval if the decimal mark is a point, or else −10.2."""
    texts = {name: _text(cells[name]) for name in cells if cells[name].dtype in (object, "str")}
    for name, text in texts.items():
        if not text.str.contains("(", regex=False).any() or kind_of(text) == "text":
            continue
        pair = r"^\s*\((\d+,\d+)\)\s*$"
        doubtful = text.str.match(pair) & ~text.str.strip("() ").str.fullmatch(FORMS["."])
        if not doubtful.any() or kind_of(cells[name]) == "intervals":
            continue
        shown = (_evidence(other.mask(other.str.match(pair)))[0] for other in texts.values())
        marks = {record.decimal} if record.decimal else set().union(*shown)
        if len(marks) != 1:
            advice = "Say which the decimal mark is, with decimal='.' or ',' (--decimal)"
            _refuse(text, doubtful, f"may be an interval or a negative number. {advice}")
        if marks == {"."}:
            cells = cells.copy(deep=False)
            cells[name] = cells[name].astype("str").str.replace(pair, r"[\1]", regex=True)
    return cells


def read_numbers(cells: pd.DataFrame, record: Record, complete: bool = True) -> pd.DataFrame:
    """Turn cells into numbers, naming the first that is none; `complete` forbids missing ones."""
    columns = [column for _, column in cells.items()]
    texts = {j: _text(column) for j, column in enumerate(columns) if column.dtype.kind not in "iuf"}
    for j, mark in _decimal_marks(texts, record).items():
        column, values = columns[j], _parse(texts.pop(j), mark)
        if column.dtype == object:  # spreadsheets mix real numbers with text
            typed = column.where(column.map(_is_typed)).astype(float)
            values = np.where(typed.notna(), typed, values)
        columns[j] = pd.Series(values, cells.index, name=column.name, copy=False)
    for column in columns:
        _refuse(column, np.isinf(column).fillna(False), "is infinite")
        if complete and column.hasnans:
            row = column.isna().idxmax()
            raise ValueError(f"Row {row}, column {column.name!r}: a number is missing.")
    return pd.concat(columns, axis=1)


def _filled(column: pd.Series) -> list[str]:
    return [text for cell in column.dropna() if (text := str(cell).strip()) not in MISSING]


def _is_typed(cell: object) -> bool:
    return isinstance(cell, Real) and not isinstance(cell, bool)


def _text(column: pd.Series) -> pd.Series:
    return (column.mask(column.map(_is_typed)) if column.dtype == object else column).astype("str")


def _tidy(text: pd.Series) -> pd.Series:
    """Drop stray spaces and words for "missing", and spell digits and signs in ASCII."""
    text = text.str.strip()
    text = text.mask(text.isin(MISSING))
    if not text.str.isascii().fillna(True).all():
        text = text.str.normalize("NFKC").str.replace("[−–]", "-", regex=True)
        text = text.str.replace("’", "'")
    return text


def _decimal_marks(texts: dict[int, pd.Series], record: Record) -> dict[int, str]:
    """Let each column's own numbers show its mark or, failing that, the other columns'."""
    if record.decimal:
        return dict.fromkeys(texts, record.decimal)
    evidence = {j: _evidence(text) for j, text in texts.items()}
    anywhere = set().union(*(shown for shown, _ in evidence.values()))
    marks = {}
    for j, (shown, doubtful) in evidence.items():
        shown = shown or anywhere
        if len(shown) != 1:
            # 1.234 has a decimal point, unless commas or semicolons suggest another custom.
            if not shown and record.separator != ";":
                doubtful = doubtful[doubtful.str.contains(",")]
            advice = "Say which the decimal mark is, with decimal='.' or ',' (--decimal)"
            _refuse(doubtful, doubtful.notna(), f"may hold decimals or thousands. {advice}")
        marks[j] = min(shown) if len(shown) == 1 else "."
    record.decimal = min(anywhere, default=None)
    return marks


def _evidence(text: pd.Series) -> tuple[set[str], pd.Series]:
    """The decimal marks that a column's cells prove, and the cells that read both ways."""
    for part in (text.head(1000), text):
        marked = part[part.str.contains(".", regex=False) | part.str.contains(",", regex=False)]
        bare = _without_signs_and_units(_tidy(marked))
        point, comma = (bare.str.fullmatch(form) for form in FORMS.values())
        shown = {
            mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()
        }
        if len(shown) == 1:
            break
    return shown, marked[point & comma]


def _parse(text: pd.Series, mark: str) -> Floats:
    # Most columns are plain, as they stand or once tidied, and Arrow converts those at once.
    if mark == "." or not text.str.contains(".", regex=False).any():
        plain = text if mark == "." else text.str.replace(",", ".")
        for prepared in (lambda cells: cells, _tidy):
            with suppress(pa.ArrowInvalid):
                _floats(prepared(plain.head(1000)))  # failing is slow, so fail on a few
                return _floats(prepared(plain))
    text, other = _tidy(text), "," if mark == "." else "."
    units = text.str.extract(f"({UNIT})", expand=False).str.strip()
    bare = _without_signs_and_units(text)
    _refuse(text, text.notna() & ~bare.str.fullmatch(NUMBER), "is not a number")
    if units.notna().any():
        usual = units.fillna("")[text.notna()].mode()[0]
        _refuse(text, units.notna() & (units != usual), "has another unit than its column")
    own, foreign = bare.str.replace(other, ""), bare.str.replace(mark, "")
    plain = own.where(bare.str.fullmatch(FORMS[mark]), foreign)
    return _floats(plain.str.replace(",", ".").str.replace("[ ']", "", regex=True))


def _without_signs_and_units(text: pd.Series) -> pd.Series:
    """Drop a unit, and move an accountant's minus, (3) or 3-, to the front."""
    text = text.str.replace(UNIT, "", regex=True)
    return text.str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)


def _floats(text: pd.Series) -> Floats:
    return pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _refuse(column: pd.Series, wrong: pd.Series, fault: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        cell = str(column.iloc[row])[:40]
        raise ValueError(f"Row {column.index[row]}, column {column.name!r}: {cell!r} {fault}.")
