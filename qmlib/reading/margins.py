"""Find a table among what surrounds it: titles, header rows, units, totals and footnotes."""

import re
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from qmlib.core.names import listing
from qmlib.core.spreadsheet import name_in_cell
from qmlib.reading.columns import key, split_name, with_role
from qmlib.reading.numerals import MISSING, is_interval, is_number, kind_of
from qmlib.reading.record import Record

HEAD_ROWS = 100
FOOTNOTE = re.compile(r"[#*`]|(?:notes?|sources?)\b", re.IGNORECASE)


def find_header(head: Sequence[Sequence[object]], record: Record) -> tuple[list[str], int]:
    """Return the column names in a file's first rows, and the position of the first data row."""
    rows = [[str(cell).strip() for cell in row] for row in head]
    filled = [sum(cell not in MISSING for cell in row) for row in rows]
    if not any(filled):
        raise ValueError("The file is empty.")
    usual = np.median([count for count in filled if count][-10:])
    is_data = [
        2 * count > usual and _has_values(row) for row, count in zip(rows, filled, strict=True)
    ]
    wide = [i for i, count in enumerate(filled) if 2 * count >= usual and not is_data[i]]
    wide = [i for i in wide if not _is_comment(rows[i])]
    # A title may hold a number too, so data start only below a row that is all words.
    words = next((i for i in wide if filled[i] >= usual), 0)
    titles = words if wide and words == wide[0] and any(is_data[words:]) and words < 10 else 0
    first = is_data.index(True, titles) if any(is_data) else len(rows)
    if first == len(rows):
        top = filled.index(max(filled))
    else:  # with no words above them, the first numbers are the header: 0, 0.5, 1
        above = [i for i in reversed(wide) if i < first]
        top = max(above, key=lambda i: min(filled[i], len(rows[first])), default=first)
    if top + 1 < first < len(rows) and _names_groups(rows[top], rows[top + 1]):
        top += 1
    start = top
    names = rows[top]
    if top == first and not with_role("variable", names):
        _check_numeric_header(names, top + 1, record)
    two_rows = top > 0 and _names_groups(rows[top - 1], names)
    if two_rows:
        top -= 1
        names = _joined(rows[top], names)
    record.skipped += [_line(row) for row in rows[:top] if any(row)]
    start += 1
    for i in range(start, first if first < len(rows) else 0):
        cells = list(zip_longest(names, rows[i], rows[first], fillvalue=""))
        if two_rows and any(cell and not name for name, cell, _ in cells):  # pandas' index names
            names = [name or cell for name, cell, _ in cells]
        elif all(not cell or _has_values([value]) for _, cell, value in cells):  # units
            record.skipped += [_line(rows[i])] * any(rows[i])
        else:
            break
        start += 1
    return [name_in_cell(name) for name in names], start


def without_margins(cells: pd.DataFrame, record: Record) -> pd.DataFrame:
    """Drop empty rows, and footnotes and a row of totals at the end."""
    empty = np.flatnonzero(is_blank(cells.iloc[:, 0]))
    for j in range(1, cells.shape[1]):
        empty = empty[is_blank(cells.iloc[empty, j])]
    if len(empty):
        cells = cells.iloc[np.delete(np.arange(len(cells)), empty)]
    end = len(cells)
    while end > 1 and _is_footer(cells.iloc[end - 1], cells.iloc[end - 2]):
        end -= 1
    record.skipped += [_line(row.dropna().astype(str)) for _, row in cells.iloc[end:].iterrows()]
    return cells.iloc[:end]


def without_subtotals(cells: pd.DataFrame, record: Record) -> pd.DataFrame:
    """Drop rows such as "A Total" that hold no other word, where A is a name in that column."""
    for name in cells.columns[:3]:
        if kind_of(cells[name]) != "text" or with_role("variable", [name]):
            continue
        names = {cell: str(cell).strip().casefold() for cell in cells[name].unique()}
        totals = {f"{text} {word}" for text in names.values() for word in ("total", "subtotal")}
        if found := [cell for cell, text in names.items() if text in totals]:
            found += [cell for cell, text in names.items() if text == "grand total"]
            rows = cells[cells[name].isin(found)].astype("str").fillna("")
            others = rows.drop(columns=name)
            rows = rows[others.map(lambda cell: cell in MISSING or is_number(cell)).all(axis=1)]
            if len(rows):
                record.skipped += [_line(row) for row in rows.to_numpy().tolist()]
                record.notes.append(f"Subtotals were left out: {listing(list(rows[name]))}.")
                cells = cells.drop(rows.index)
    return cells


def is_blank(column: pd.Series) -> np.ndarray:
    if column.dtype == object or column.dtype == "str":
        return (column.isna() | (column.astype("str").str.strip() == "")).to_numpy()
    return column.isna().to_numpy()


def _has_values(row: Sequence[str]) -> bool:
    # Percentages do not count, since they also name quantiles.
    return any((is_number(cell) and "%" not in cell) or is_interval(cell) for cell in row)


def _check_numeric_header(names: list[str], row: int, record: Record) -> None:
    """Levels and years rise. Other numbers show that the header is missing."""
    numbers = pd.to_numeric(pd.Series(names).str.replace(",", "."), errors="coerce").dropna()
    if any(map(is_interval, names)) or not numbers.is_monotonic_increasing:
        raise ValueError(f"Row {row} holds values. Add a row of column names above it.")
    record.notes.append(f"Row {row} holds numbers, which were read as the names of the columns.")


def _is_comment(row: Sequence[str]) -> bool:
    return bool(row) and row[0].startswith("# ") and not any(row[1:])


def _names_groups(upper: list[str], lower: list[str]) -> bool:
    """Whether `upper` names the variables whose min, max and so on are in `lower`."""
    statistics = [name for name in lower if (split_name(name) or "?")[0] == ""]
    repeated = len(set(statistics)) < len(statistics)
    return any(upper) and len(set(statistics)) > 1 and (repeated or upper[0] == lower[0] == "")


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    names, group = [], ""
    for above, name in zip_longest(upper, lower, fillvalue=""):
        group = above or group  # a merged cell has its text on the left only
        names.append(f"{group} {name}" if split_name(name) else name or above)
    return names


def _is_footer(row: pd.Series, previous: pd.Series) -> bool:
    filled = ~is_blank(row)
    first = int(filled.argmax())
    if filled.sum() == 1 and FOOTNOTE.match(str(row.iloc[first]).strip()):
        return True
    words = [cell for cell in row[filled] if not is_number(cell)]
    variable = with_role("variable", row.index[filled][1:])
    if len(words) > 1 or variable:
        return False  # an object or a variable that is called Total
    label = key(row.iloc[first])
    return label in ("total", "totals", "grand total", "sum") and label != key(previous.iloc[first])


def _line(cells: Sequence[str]) -> str:
    return " ".join(filter(None, cells))[:200]
