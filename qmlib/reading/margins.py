"""Find a table among what surrounds it: titles, header rows, units and footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, zip_longest
from string import ascii_letters

import numpy as np
import pandas as pd

from qmlib.core.spreadsheet import name_in_cell
from qmlib.reading.headings import is_marker, saved_levels, split_heading, with_role
from qmlib.reading.labels import split_label
from qmlib.reading.numerals import MISSING, is_interval, is_number, is_unit, parsed
from qmlib.reading.record import Record

HEAD_ROWS = 100
_NO_UNITS = ("min", "in", *ascii_letters)  # as headings, they more likely name something
_FOOTNOTE = re.compile(r"[#*`©]|(?:notes?|sources?)\b|(?:\S+\s+){4}", re.IGNORECASE)


def find_header(head: Sequence[Sequence[object]], record: Record) -> tuple[list[str], int]:
    """Return the headings in a file's first rows, and the position of the first row of data."""
    rows = [[str(cell).strip() for cell in row] for row in head]
    if rows and saved_levels(rows[0]):
        return [name_in_cell(name) for name in rows[0]], 1
    for i in range(1, min(len(rows) - 2, 5)):
        if _is_level_of_bins(*rows[i - 1 : i + 3]):
            rows[i][0] = ""
    top, first = _header_and_first_data(rows)
    if marked := [i for i, row in enumerate(rows) if any(map(is_marker, row))]:
        top, first = marked[0], marked[0] + 1
    repeats = len(set(rows[top][1:])) < len(rows[top][1:])
    # Under repeated headings, numbers with no name beside them may be levels of quantiles.
    may_go_on = first < len(rows) and (top + 1 < first or (repeats and not rows[first][0]))
    end = first + (not rows[first][0]) if may_go_on else top
    lower = [i for i in range(top + 1, end) if any(rows[i])][: 2 if repeats else 1]
    if of_parts := [i for i in lower if _names_groups(rows[top], rows[i])]:
        top = of_parts[0]
        first = _next_data(rows, max(first, top + 1))
    names, start = rows[top], top + 1
    if top == first and not with_role("variable", names):
        recurs = names[0] and any(row[:1] == names[:1] for row in rows[start:])
        if recurs or not _holds_edges(rows, top):
            raise ValueError(f"Row {start} holds values. Add a row of column names above it.")
    is_repeated = _has_repeats(names) and not marked
    two_rows = top > 0 and (is_repeated or _names_groups(rows[top - 1], names))
    if two_rows:
        top, names = _with_rows_above(rows[:top], names)
        first = _next_data(rows, max(first, start))
    record.skip(rows[:top])
    for row in rows[start : first if first < len(rows) else 0]:
        cells = list(zip_longest(names, row, rows[first], fillvalue=""))
        if two_rows and any(cell and not name for name, cell, _ in cells):  # pandas' index names
            names = [name or cell for name, cell, _ in cells]
        elif all(not cell or holds_value(value) for _, cell, value in cells):  # units
            record.skip([row])
        elif any(_is_caption(cell) and holds_value(value) for _, cell, value in cells):
            record.notes.append(f"Row {start + 1} was skipped, as a row of units or questions.")
            record.skip([row])
        else:
            break
        start += 1
    return [name_in_cell(name) for name in names], start


def without_footnotes(cells: pd.DataFrame, record: Record) -> pd.DataFrame:
    """Drop empty rows, and the lines of prose below the table."""
    empty = np.flatnonzero(is_blank(cells.iloc[:, 0]))
    for j in range(1, cells.shape[1]):
        empty = empty[is_blank(cells.iloc[empty, j])] if len(empty) else empty
    if len(empty):
        cells = cells.iloc[np.delete(np.arange(len(cells)), empty)]
    end = len(cells)
    for i in range(len(cells) - 1, 0, -1):
        row = cells.iloc[i]
        texts = list(row[~is_blank(row)].astype(str))
        stands_apart = cells.index[i] > cells.index[i - 1] + 1 and len(texts) == 1
        if len(texts) > 1 and (len(texts) > 2 or not re.match(r"(?i)(?:note|source)s?:", texts[0])):
            break
        if stands_apart or _FOOTNOTE.match(texts[0].strip()):
            end = i
            if is_number(texts[0]):
                record.notes.append(
                    f"Row {cells.index[i]} was skipped, as a lone number below an empty row. "
                    "If it is data, delete the empty row."
                )
    record.skip(cells.iloc[end:].to_numpy())
    return cells.iloc[:end]


def holds_value(cell: object) -> bool:
    return is_number(cell) or is_interval(cell)


def is_blank(column: pd.Series) -> np.ndarray:
    if column.dtype == "category":
        return np.append(is_blank(column.cat.categories.to_series()), True)[column.cat.codes]
    if column.dtype == object or column.dtype == "str":
        return (column.isna() | (column.astype("str").str.strip() == "")).to_numpy()
    return column.isna().to_numpy()


def _header_and_first_data(rows: list[list[str]]) -> tuple[int, int]:
    """The header is the fullest row of words above the data or, with none, their first row."""
    filled = [sum(cell not in MISSING for cell in row) for row in rows]
    if not any(filled):
        raise ValueError("The file is empty.")
    last = [i for i, row in enumerate(rows) if any(map(holds_value, row))][-10:]
    if not last:
        return filled.index(max(filled)), len(rows)
    usual = np.median([filled[i] for i in last])
    numeric = {j for i in last for j, cell in enumerate(rows[i]) if holds_value(cell)}
    numeric = set(sorted(numeric)[:200])  # in a very wide table, these show enough
    numbers = [[x for j, x in enumerate(row) if j in numeric and x not in MISSING] for row in rows]
    ranged = [bool(cells) and all(map(_is_range, cells)) for cells in numbers]
    shares = [i for i, cells in enumerate(numbers) if cells and all(x[-1] == "%" for x in cells)]
    counts = [
        i for i, x in enumerate(numbers) if i not in shares and sum(map(is_number, x[:3])) > 1
    ]

    def is_data(i: int) -> bool:
        cells = numbers[i]
        if i > 0 and ranged[i] and (len(cells) == 1 or sum(ranged[i - 1 : i + 2]) > 1):
            return True  # a header of bins has several, and there is one such row
        # Percentages may name quantiles, so they are data only if the name beside them recurs.
        values = sum(holds_value(cell) and "%" not in cell for cell in cells)
        recurs = i > 0 and rows[i][0] and any(row[:1] == rows[i][:1] for row in rows[i + 1 : i + 3])
        # They are data too in a crosstab, where several rows of them follow rows of numbers.
        follows_counts = i in shares[:-1] and i > min(counts, default=i)
        return bool(recurs or follows_counts or (values and 2 * values >= len(cells)))

    comments = [i for i, row in enumerate(rows) if row and row[0][:2] == "# " and not any(row[1:])]
    spans = [2 * len(cells) > len(numeric) > 2 for cells in numbers]
    wide = [i for i, n in enumerate(filled) if (2 * n >= usual or spans[i]) and i not in comments]
    data = [i for i in wide if 2 * filled[i] > usual and is_data(i)]
    words = [i for i in wide if i not in data and data and i < data[-1]]
    if not data:
        return filled.index(max(filled)), len(rows)
    # A title may hold a number too, so data start only below the first full row of words.
    # In a header of several rows, only the columns of numbers may have words.
    lower = [i for i in words if len(numbers[i]) == len(numeric) > 2 and i not in shares]
    full = next((i for i in words if filled[i] >= usual), min(lower, default=-1))
    first = next(i for i in data if i > full or sum(j < full for j in data) > 2)
    above = [i for i in reversed(words) if i < first]
    top = max(above, key=lambda i: min(filled[i], len(rows[first])), default=first)
    while top - 1 in above and _annotates(rows[top], rows[top - 1]):
        top -= 1
    is_title = filled[top] < filled[first] - 1 and sum(map(_is_range, rows[top])) < 2
    return first if is_title and _holds_edges(rows, first) else top, first


def _next_data(rows: list[list[str]], start: int) -> int:
    return next((i for i in range(start, len(rows)) if any(map(holds_value, rows[i][1:]))), start)


def _annotates(row: list[str], names: list[str]) -> bool:
    """Whether a row has a unit or a question below each of the names."""
    is_alike = list(map(bool, row)) == list(map(bool, names)) and sum(map(bool, row)) > 2
    return (
        is_alike and not _has_repeats(names) and (_has_repeats(row) or any(map(_is_caption, row)))
    )


def _is_caption(cell: str) -> bool:
    """Whether a cell is a unit, a question, or the JSON that Qualtrics puts below its questions."""
    return "?" in cell[1:] or cell.startswith("{") or (is_unit(cell) and cell not in _NO_UNITS)


def _has_repeats(row: list[str]) -> bool:
    return len(set(filter(None, row))) < sum(map(bool, row))


def _holds_edges(rows: list[list[str]], i: int) -> bool:
    """Whether a row's numbers are in order, as levels, years and the edges of bins are."""
    values = [cell for cell in rows[i] if holds_value(cell)]
    if any(map(is_interval, values)):
        return not any(is_interval(cell) for row in rows[i + 1 :] for cell in row)
    steps = parsed(pd.Series(values, dtype="str").str.replace(",", "."), ".").diff().dropna()
    return bool((steps > 0).all() or (len(steps) > 1 and (steps < 0).all()))


def _is_range(cell: str) -> bool:
    label = split_label(cell)
    return bool(label and label.upper and not label.before)


def _is_part(heading: str) -> bool:
    """Whether a heading is a statistic or a bin, with no word on what it belongs to."""
    label = split_label(heading)
    return (split_heading(heading) or "?")[0] == "" or bool(label and not label.before)


def _names_groups(upper: list[str], lower: list[str]) -> bool:
    """Whether `upper` names the variables whose statistics or bins are in `lower`."""
    parts = list(filter(_is_part, lower))
    repeated = len(set(parts)) < len(parts)
    return any(upper) and len(set(parts)) > 1 and (repeated or upper[0] == lower[0] == "")


def _is_level_of_bins(above: list[str], row: list[str], below: list[str], data: list[str]) -> bool:
    """Whether pandas has put the name of a row of bins where that of the objects belongs."""
    if not any(below) or any(below[-2:]) or not any(above) or above[0] or any(map(_is_range, data)):
        return False
    bins = list(filter(_is_range if _has_repeats(above) else is_interval, row))
    return len(bins) > 1 and not any(below[row.index(bins[0]) :])


def _with_rows_above(rows: list[list[str]], names: list[str]) -> tuple[int, list[str]]:
    """Join rows to the headings until none repeats. Return the highest row, and the headings."""
    top, *higher = [i for i in reversed(range(len(rows))) if any(rows[i])] or [0]
    upper = rows[top]
    for i in higher:
        is_needed = _has_repeats(_joined(upper, names)) or _names_groups(rows[i], upper)
        if not is_needed or not any(rows[i][1:]):
            break
        top, upper = i, _joined(rows[i], upper, may_wrap=True)
    return top, _joined(upper, names)


def _joined(upper: list[str], lower: list[str], may_wrap: bool = False) -> list[str]:
    """Put a group's name before each of its headings. One that wraps goes on in the cell below."""
    pairs, counts = list(zip_longest(upper, lower, fillvalue="")), Counter(lower)
    # A merged cell has its text on the left only.
    starts = list(accumulate((j * bool(above) for j, (above, _) in enumerate(pairs)), max))
    parts = Counter(j for j, name in zip(starts, lower, strict=False) if _is_part(name))
    names = []
    for start, (above, name) in zip(starts, pairs, strict=True):
        is_part = _is_part(name) and (above or parts[start] > 1)
        wraps = above and (may_wrap or name.startswith("("))
        belongs = name and (is_part or wraps or counts[name] > 1)
        names.append(f"{pairs[start][0]} {name}".strip() if belongs else name or above)
    return names
