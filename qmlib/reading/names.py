"""The cells that name objects and variables."""

import unicodedata
from datetime import datetime
from functools import partial

import numpy as np
import pandas as pd

from qmlib.core.spreadsheet import escape_cell, name_in_cell
from qmlib.quantiles.samples import groups_of
from qmlib.reading.headings import split_heading, with_role
from qmlib.reading.numerals import kind_of
from qmlib.reading.record import Record, quoted

_DATE_FORMATS = ("ISO8601", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%d %b %Y", "%b %Y")
_TIDY = r"[!-&(-~]+(?: [!-~]+)*"  # ASCII words with single spaces, and no apostrophe in front


def read_names(column: pd.Series) -> pd.Series:
    """Tidy names as categories. Blanks are missing, unless merged cells have left them."""
    codes, cells = pd.factorize(column)
    cells = cells.infer_objects()
    texts = pd.Series(cells).astype("str")
    untidy = ~texts.str.fullmatch(_TIDY) | (cells.dtype != "str")
    if untidy.any():
        texts.loc[untidy] = [as_name(cell) for cell in cells[untidy].tolist()]
    names = _renamed(codes, texts, column)
    written = names.dropna() if names.hasnans else None
    once = written is not None and written.is_unique and 2 * len(written) <= len(names)
    return names.ffill() if once else names


def complete_names(column: pd.Series) -> pd.Series:
    names = read_names(column)
    if names.hasnans:
        raise ValueError(f"Row {names.isna().idxmax()}, column {column.name!r}: a name is missing.")
    return names


def joined_names(names: pd.DataFrame) -> pd.Series:
    """One name for each row, such as "JFK / 7", as categories in order of appearance."""
    group, joined = groups_of(names, list(names))
    return pd.Series(pd.Categorical.from_codes(group, joined), names.index)


def spelling_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).rstrip(".").casefold()


def one_spelling(names: pd.Series, record: Record) -> pd.Series:
    """Give North, north and "North." their commonest spelling; codes such as Aa stay apart."""
    written = pd.Series(names.cat.categories, dtype="str")
    words = written.map(spelling_key)
    shared, usual = words.duplicated(keep=False), {}
    if not shared.any():
        return names
    counts = names.value_counts(sort=False).to_dict()
    for word, group in written[shared].groupby(words, sort=False):
        alike = list(group)
        plain = all(
            name in (name.lower(), name.upper(), name.title(), name.capitalize()) for name in alike
        )
        is_word = sum(map(str.isalpha, word)) > 2 or split_heading(word)
        if (plain and is_word) or len({name.rstrip(".") for name in alike}) == 1:
            commonest = max(alike, key=lambda name: (counts[name], name.casefold() == word))
            usual.update(dict.fromkeys(alike, commonest))
            record.notes.append(f"{quoted(alike)} were read as {commonest!r}.")
    return _renamed(names.cat.codes.to_numpy(), written.map(lambda n: usual.get(n, n)), names)


def with_one_spelling(cells: pd.DataFrame, record: Record) -> pd.DataFrame:
    """Join the spellings in each column whose names recur, so that a slip changes no layout."""
    for name in [name for name in cells.columns[:50] if kind_of(cells[name]) == "text"]:
        names = read_names(cells[name])
        counts = names.value_counts()
        if counts.nunique() < 2:
            continue  # where all spellings are equally common, none is a slip
        words = counts.index.map(spelling_key).nunique()
        if words < len(counts) and 3 * words <= 2 * len(names):
            cells = cells.copy(deep=False)
            cells[name] = one_spelling(names, record).astype("str").map(escape_cell, "ignore")
    return cells


def as_times(names: pd.Series) -> pd.Series | None:
    """Dates, or the numbers under a heading such as "month"; None unless they read one way."""
    text = names.astype("str").str.strip()
    if text.str.fullmatch(r"\d+(?:\.0)?").all():
        return text.astype(float) if with_role("time", [str(names.name)]) else None
    if not text.head(1).str.match(r"\w+[-/. ]\w+[-/. ]|\d{4}-\d|[A-Za-z]{3} \d{4}").all():
        return None
    dates = partial(pd.to_datetime, errors="coerce", utc=True)
    forms = [form for form in _DATE_FORMATS if dates(text.head(1), format=form).notna().all()]
    readings = [read for form in forms if (read := dates(text, format=form)).notna().all()]
    return readings[0] if len(readings) == 1 else None


def as_name(cell: object) -> str | None:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime) else str(cell)
    return name_in_cell(text) if text.strip() else None


def _renamed(codes: np.ndarray, names: pd.Series, like: pd.Series) -> pd.Series:
    numbers, distinct = pd.factorize(names)
    renumbered = np.append(numbers, -1).astype(np.min_scalar_type(-len(names) - 1))[codes]
    return pd.Series(pd.Categorical.from_codes(renumbered, distinct), like.index, name=like.name)
