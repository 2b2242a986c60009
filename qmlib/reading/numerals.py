"""Numbers as people write them: 1,234.5 or 1.234,5, −3 or (3), 12 kg, [1.5, 2]."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from qmlib.reading.headings import key
from qmlib.reading.options import Options
from qmlib.reading.record import Record, quoted

_WORDS = ["na", "n/a", "n.a.", "nan", "null", "none", "missing", "nd", "n.d.", "<na>"]
MISSING = {"", "-", "--", "–", "—", ".", "..", "...", ":", "?", "NaN"}
MISSING |= {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!"}
MISSING |= {"*", "**", "***", "#", "[x]", "[c]", "(X)", "(D)", "(S)"}  # withheld by an office
MISSING |= {spell(word) for word in _WORDS for spell in (str.lower, str.upper, str.title)}
INTERVAL = r"[\[(\]][^\[\]()]*\d[^\[\]()]*[,;:][^\[\]()]*\d[^\[\]()]*[\])\[]"

_FORM = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[G ']\d{3})+)(?:[M]\d*)?|[M]\d+)(?:[eE][+-]?\d+)?"
_FORMS = {
    ".": _FORM.replace("G", ",").replace("M", "."),
    ",": _FORM.replace("G", ".").replace("M", ","),
}
_NUMBER = rf"(?:{_FORMS['.']}|{_FORMS[',']}|[+-]?(?i:inf|infinity))"
_DASH = r"(?<=\d) ?(?:[-–—]|to) ?(?=.)"
_UNIT = r"^[$€£¥] ?| ?(?:[%$€£¥]|°[CF]?)$| [A-Za-zµμ][A-Za-z/]{0,5}[23]?$"
_MEASURES = r"[kcmµμun]?[gmlLs](?:/.+)?|lbs?|oz|t|in|ft|mi|min|h|[%$€£¥]|°[CF]?"
_NUMERIC_CELL = re.compile(rf"[$€£¥(−–]? ?{_NUMBER}[)-]?(?: ?[$€£¥]|{_UNIT})?")
_PLAIN_LINES = re.compile(r"(?:-?\d+(?:[.,]\d+)?\n)+")
_NUMBERS_IN_OTHER_FORMS = {
    r"(?:-?\d+ days?,? )?[+-]?\d+(?::\d\d){1,2}(?:[.,]\d+)?": (
        "they may be durations or times of day (to read them, convert them to seconds or hours)"
    ),
    "(?i)true|false": "they hold True and False (to read them, write 1 and 0)",
}


def is_number(cell: object) -> bool:
    return _NUMERIC_CELL.fullmatch(" ".join(str(cell).split())) is not None


def is_interval(cell: object) -> bool:
    return re.fullmatch(INTERVAL, str(cell).strip()) is not None


def is_unit(cell: str) -> bool:
    return re.fullmatch(_MEASURES, cell) is not None


def kind_of(column: pd.Series) -> str:
    """Say whether a column is "empty", "numbers", "intervals", "text" or "mixed".

    A few stray words do not change the kind: they are slips, which `read_numbers` points out.
    """
    if column.dtype.kind in "iuf":
        return "numbers" if column.head(1).notna().any() or column.notna().any() else "empty"
    cells = sampled(column)
    if _PLAIN_LINES.fullmatch("\n".join(cells) + "\n"):
        return "numbers"
    numbers, intervals = set(filter(is_number, set(cells))), set(filter(is_interval, set(cells)))
    words = [cell for cell in cells if cell not in numbers and cell not in intervals]
    units = {unit[0].strip() for cell in numbers if (unit := re.search(_UNIT, cell))}
    if sum(not is_unit(unit) for unit in units) > 2:
        return "text"  # such as the addresses 12 High, 3 Mill and 7 Oak
    if len(words) > max(2, len(cells) / 10) or 2 * len(words) > len(cells):
        # Such as <0.5, 5.0 ± 0.2 and 54 (45-63).
        starts = (re.split(r"±|\+/-|[(\[]", word.lstrip("<>≤≥= "))[0] for word in words)
        return "mixed" if numbers or any(map(is_number, starts)) else "text"
    # Among other numbers, (1,5) is an accountant's −1.5.
    if intervals and (intervals - numbers or numbers <= intervals):
        return "intervals"
    return "numbers" if cells else "empty"


def why_unread(column: pd.Series) -> str | None:
    """If a column of text stands for numbers, as 0:03:12 and True do, the reason and remedy."""
    cells = sampled(column)
    for form, reason in _NUMBERS_IN_OTHER_FORMS.items():
        if 2 * sum(bool(re.fullmatch(form, cell)) for cell in cells) > len(cells):
            return reason
    return None


def with_seconds(cells: pd.DataFrame, options: Options, record: Record) -> pd.DataFrame:
    """Turn columns of the type timedelta into numbers, unless they name objects."""
    spared = set(map(key, [*options.by, *options.ignore]))
    names = [n for n, dtype in cells.dtypes.items() if dtype.kind == "m" and key(n) not in spared]
    if not names:
        return cells
    record.notes.append(f"Durations were read as seconds: {quoted(names)}.")
    return cells.assign(**{name: cells[name].dt.total_seconds() for name in names})


def sampled(column: pd.Series) -> list[str]:
    """Up to 200 of the filled cells, from all parts of a column."""

    def filled(part: pd.Series) -> list[str]:
        cells = part.to_numpy(object, na_value="")
        return [text for cell in cells if (text := str(cell).strip()) not in MISSING]

    spread = column.iloc[:: len(column) // 200 + 1] if len(column) > 200 else column
    return filled(spread) or filled(column.drop_duplicates()[:200])


def split_interval(cell: str) -> list[str] | None:
    """Split [1.5, 2] or [1,5; 2] at the surest divider."""
    splits = (re.split(divider, cell[1:-1]) for divider in ("[;:]", r",\s", ","))
    return next(([end.strip() for end in ends] for ends in splits if len(ends) == 2), None)


def ends_of(cell: str) -> list[str]:
    """The two ends of [12, 14], 12-14 or 12 to 14. Any other cell is both its own ends."""
    ends = split_interval(cell) if is_interval(cell) else re.split(_DASH, cell)
    return ends if ends and len(ends) == 2 else [cell, cell]


def interval_ends(column: pd.Series) -> pd.DataFrame:
    ends = map(ends_of, column.astype("str").fillna("").str.strip())
    return pd.DataFrame(ends, column.index, [column.name] * 2, dtype="str")


def first_word(column: pd.Series) -> str:
    return next(cell for cell in sampled(column) if not is_number(cell))[:40]


def with_clear_brackets(cells: pd.DataFrame, record: Record) -> pd.DataFrame:
    """Among numbers, (10,20) is an interval if the decimal mark is a point, or else −10.2."""
    texts = dict(cells.infer_objects().select_dtypes([object, "str"]).items())
    texts |= {name: _text(column) for name, column in texts.items() if column.dtype == object}
    pair = r"^\s*\((\d+,\d+)\)\s*$"
    for name, text in texts.items():
        if not text.str.contains("(", regex=False).any() or kind_of(cells[name]) != "numbers":
            continue
        doubtful = text[text.str.match(pair) & ~text.str.strip("() ").str.fullmatch(_FORMS["."])]
        if doubtful.empty:
            continue
        shown = (marks_shown(other.mask(other.str.match(pair)))[0] for other in texts.values())
        marks = {record.decimal} if record.decimal else set().union(*shown)
        if len(marks) != 1:
            raise decimal_question(f"{_first(doubtful)} may be an interval or a negative number.")
        if marks == {"."}:
            cells = cells.copy(deep=False)
            cells[name] = cells[name].astype("str").str.replace(pair, r"[\1]", regex=True)
    return cells


def read_numbers(cells: pd.DataFrame, options: Options, record: Record) -> pd.DataFrame:
    """Turn cells into numbers, naming the first that is none. Missing ones become NaN."""
    numbers = _plain_table(cells, options, record)
    if numbers is None:
        columns = [column.infer_objects() for _, column in cells.items()]
        texts = {j: _text(c) for j, c in enumerate(columns) if c.dtype.kind not in "iuf"}
        for j, mark in _decimal_marks(texts, options, record).items():
            read = _column_numbers(texts.pop(j), mark, options)
            if columns[j].dtype == object:  # spreadsheets mix real numbers with text
                read = read.fillna(columns[j].where(columns[j].map(_is_typed)).astype(float))
            columns[j] = read.rename(columns[j].name)
        numbers = pd.concat([column.astype(float) for column in columns], axis=1)
    for j in np.flatnonzero(np.isinf(numbers).any())[:1]:
        column = numbers.iloc[:, j]
        raise ValueError(f"{_first(column[np.isinf(column)])} is infinite.")
    return numbers


def parsed(column: pd.Series, mark: str) -> pd.Series:
    """The number in each cell, or NaN if it has none. `mark` decides where both would do."""
    if column.dtype.kind in "iuf":
        return column.astype(float)
    bare, other = _bare(_tidy(column.astype("str"))), "," if mark == "." else "."
    bare = bare.where(bare.str.fullmatch(_NUMBER))
    own, foreign = bare.str.replace(other, ""), bare.str.replace(mark, "")
    plain = own.where(bare.str.fullmatch(_FORMS[mark]), foreign)
    return _floats(plain.str.replace(",", ".").str.replace("[ ']", "", regex=True))


def marks_shown(text: pd.Series) -> tuple[set[str], pd.Series]:
    """The decimal marks that a column's cells prove, and the cells that read both ways."""
    for part in (text.head(1000), text) if len(text) > 1000 else (text,):
        marked = part[part.str.contains(".", regex=False) | part.str.contains(",", regex=False)]
        if marked.empty:
            shown, doubtful = set(), marked
            continue
        point, comma = map(_bare(_tidy(marked)).str.fullmatch, _FORMS.values())
        proofs = {".": point & ~comma, ",": comma & ~point}
        shown, doubtful = {mark for mark in proofs if proofs[mark].any()}, marked[point & comma]
        if len(shown) == 1:
            break
    return shown, doubtful


def decimal_question(problem: str) -> ValueError:
    answers = {"If the decimal mark is a point": ".", "If it is a comma": ","}
    return Options().question(problem, {text: {"decimal": mark} for text, mark in answers.items()})


def _plain_table(cells: pd.DataFrame, options: Options, record: Record) -> pd.DataFrame | None:
    """Convert all columns at once, if they are plain text with one decimal mark."""
    if (cells.dtypes == "str").all():
        text = pd.concat([column for _, column in cells.items()], ignore_index=True)
        with suppress(ValueError):  # the cell is named when the columns are read one by one
            numbers = _plain_numbers(text, _decimal_marks({0: text}, options, record)[0])
            if numbers is not None:
                values = numbers.to_numpy().reshape(cells.shape, order="F")
                return pd.DataFrame(values, cells.index, cells.columns)
    return None


def _decimal_marks(texts: dict[int, pd.Series], options: Options, record: Record) -> dict[int, str]:
    """Let each column's own numbers show its mark or, failing that, the other columns'."""
    if options.decimal:
        return dict.fromkeys(texts, options.decimal)
    evidence = {j: marks_shown(text) for j, text in texts.items()}
    anywhere = set(record.decimal or "").union(*(shown for shown, _ in evidence.values()))
    marks = {}
    for j, (shown, doubtful) in evidence.items():
        shown = shown or anywhere
        # 1.234 has a decimal point, unless commas or semicolons suggest another custom.
        if not shown and record.separator != ";":
            doubtful = doubtful[doubtful.str.contains(",")]
        if len(shown) != 1 and len(doubtful):
            raise decimal_question(f"{_first(doubtful)} may hold decimals or thousands.")
        marks[j] = min(shown) if len(shown) == 1 else "."
    record.decimal = min(anywhere, default=None)
    return marks


def _plain_numbers(text: pd.Series, mark: str) -> pd.Series | None:
    """Most columns are plain, as they stand or once tidied, and Arrow converts those at once."""
    if mark == "." or not text.str.contains(".", regex=False).any():
        plain = text if mark == "." else text.str.replace(",", ".")
        for prepared in (lambda cells: cells.mask(cells.isin(MISSING)), _tidy):
            with suppress(pa.ArrowInvalid):
                _floats(prepared(plain.head(1000)))  # failing is slow, so fail on a few
                return _floats(prepared(plain))
    return None


def _column_numbers(column: pd.Series, mark: str, options: Options) -> pd.Series:
    if (numbers := _plain_numbers(column, mark)) is not None:
        return numbers
    text = _tidy(column).dropna()
    answers = {"Or, to do without the column": {"ignore": [text.name]}}
    if len(words := text[~_bare(text).str.fullmatch(_NUMBER)]):
        raise options.question(
            f"{_first(words)} is not a number. Put a number in its place, or leave it empty.",
            answers,
        )
    units = text.str.extract(f"({_UNIT})", expand=False).str.strip()
    if len(odd := text[units.notna() & (units != units.fillna("").mode().min())]):
        raise options.question(
            f"{_first(odd)} has another unit than its column. Convert "
            f"{quoted(units.dropna().unique())} to one unit.",
            answers,
        )
    return parsed(column, mark)


def _is_typed(cell: object) -> bool:
    return isinstance(cell, int | float | np.number) and not isinstance(cell, bool)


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


def _bare(text: pd.Series) -> pd.Series:
    """Drop a unit, and move an accountant's minus, (3) or 3-, to the front."""
    text = text.str.replace(_UNIT, "", regex=True)
    return text.str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)


def _floats(text: pd.Series) -> pd.Series:
    values = pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return pd.Series(values, text.index, copy=False)


def _first(cells: pd.Series) -> str:
    return f"Row {cells.index[0]}, column {cells.name!r}: {str(cells.iloc[0])[:40]!r}"
