"""The columns that name objects and variables."""

import unicodedata

import numpy as np
import pandas as pd

from qmlib.core.names import listing
from qmlib.core.spreadsheet import name_in_cell
from qmlib.reading.columns import with_role
from qmlib.reading.numerals import kind_of
from qmlib.reading.record import Record


def read_names(column: pd.Series) -> pd.Series:
    """Tidy names as categories, missing where the cell is blank."""
    codes, cells = pd.factorize(column)
    whole = (int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells)
    names = [name_in_cell(str(cell)) if str(cell).strip() else None for cell in whole]
    return _renamed(codes, names, column)


def filled_down(names: pd.Series) -> pd.Series:
    """Fill blanks from above if each name is written once, as merged cells leave them."""
    written = names.dropna() if names.hasnans else None
    once = written is not None and written.is_unique and 2 * len(written) <= len(names)
    return names.ffill() if once else names


def complete_names(column: pd.Series) -> pd.Series:
    names = filled_down(read_names(column))
    if names.hasnans:
        raise ValueError(f"Row {names.isna().idxmax()}, column {column.name!r}: a name is missing.")
    return names


def one_spelling(names: pd.Series, record: Record) -> pd.Series:
    """Give North, north and "North." their commonest spelling; codes such as Aa stay apart."""
    spellings: dict[str, list[str]] = {}
    for name in names.cat.categories:
        spellings.setdefault(unicodedata.normalize("NFKC", name).rstrip(".").casefold(), []).append(
            name
        )
    usual = {}
    for word, alike in spellings.items():
        plain = all(
            name in (name.lower(), name.upper(), name.title(), name.capitalize()) for name in alike
        )
        if len(alike) > 1 and plain and sum(map(str.isalpha, word)) > 2:
            commonest = names[names.isin(alike)].astype("str").value_counts().index[0]
            usual.update(dict.fromkeys(alike, commonest))
            record.notes.append(f"{listing([repr(n) for n in alike])} were read as {commonest!r}.")
    merged = [usual.get(name, name) for name in names.cat.categories]
    return _renamed(names.cat.codes.to_numpy(), merged, names) if usual else names


def object_columns(cells: pd.DataFrame) -> list[str]:
    """Among columns with no other role, those that tell one row from another."""
    named = with_role("object", cells.columns)
    texts = [name for name in cells if kind_of(cells[name]) in ("text", "mixed")]
    candidates = [name for name in (named, *texts) if name is not None]
    for columns in [*([name] for name in candidates), texts[:2]]:
        if columns and not cells.duplicated(columns).any():
            return columns
    counter = with_role("counter", cells.columns)
    return candidates[:1] or ([counter] if counter else [])


def _renamed(codes: np.ndarray, names: list[str | None], like: pd.Series) -> pd.Series:
    new = pd.Categorical(names)
    renumbered = np.append(new.codes, np.int8(-1))[codes]
    return pd.Series(
        pd.Categorical.from_codes(renumbered, dtype=new.dtype), like.index, name=like.name
    )
