"""What belongs to an object: the columns that are constant within each, and its place in time."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from qmlib.quantiles.table import QuantileTable
from qmlib.reading.columns import Columns, Roles
from qmlib.reading.margins import is_blank
from qmlib.reading.names import as_times, read_names
from qmlib.reading.numerals import first_word, read_numbers, why_unread
from qmlib.reading.record import quoted


def constant_columns(cells: pd.DataFrame, objects: pd.Series) -> pd.DataFrame:
    """By object, the value of each column that never varies within one. Blanks do not count."""
    codes, names = objects.cat.codes.to_numpy(), objects.cat.categories
    constants = {}
    for name, column in cells.items():
        for part in (column.head(5000), column):  # the first rows nearly always show variation
            rows = np.flatnonzero(~is_blank(part))
            values = (part if part.dtype.kind in "iuf" else read_names(part).cat.codes).to_numpy()
            chosen = np.full(len(names), -1)
            chosen[codes[rows]] = rows
            if (values[rows] != values[chosen[codes[rows]]]).any():
                break
        else:
            found = column.iloc[chosen].where(chosen >= 0)
            constants[name] = found.set_axis(names)
    return pd.DataFrame(constants, names)


def with_attributes(
    table: QuantileTable, constants: pd.DataFrame, columns: Columns, roles: Roles
) -> QuantileTable:
    """Attach the constant columns, and account for every other that the layout did not read."""
    record, constants = columns.record, constants.loc[list(table.objects)]
    unused = [n for n in columns.cells if n not in roles.used and n not in record.left_out]
    unused += [name for name in roles.values if name in constants and roles.layout == "raw rows"]
    summaries = columns.summaries(roles.quantiles)
    kept = roles.objects * (len(roles.objects) > 1)
    reasons: dict[tuple[str, bool], list[str]] = {}
    for name in unused:
        if name in columns.options.variables and name not in roles.used:
            raise ValueError(
                f"{name!r} is no variable in the layout that was found: {roles.layout}."
            )
        is_index = name == columns.cells.columns[0] and columns.numbers_rows(name)
        is_useful = name not in summaries and not is_index and columns.kinds[name] != "empty"
        if name in constants and is_useful:
            kept.append(name)
        else:
            reasons.setdefault(_reason(columns, name), []).append(name)
    for (reason, is_notable), names in reasons.items():
        record.leave_out(names, reason, note=is_notable and not columns.options.variables)
    numeric = [n for n in columns.free("numbers", "mixed", besides=roles.objects) if n in kept]
    if numeric and not columns.options.variables:
        record.notes.append(
            f"Left out of the distributions, and kept as attributes: {quoted(numeric)}."
        )
    attributes = {name: _typed(constants[name], columns) for name in kept}
    return table.with_attributes(pd.DataFrame(attributes, constants.index)) if kept else table


def in_order_of_time(table: QuantileTable, names: pd.DataFrame) -> QuantileTable:
    """Sort objects by those of their `names` that are dates; the others keep their order."""
    names = names.loc[list(table.objects)]
    times = [as_times(column) for _, column in names.items()]
    if all(time is None for time in times):
        return table
    keys = [
        pd.factorize(column)[0] if time is None else time.rank().to_numpy()
        for time, (_, column) in zip(times, names.items(), strict=True)
    ]
    return table[np.lexsort(keys[::-1])]


def _reason(columns: Columns, name: str) -> tuple[str, bool]:
    """Why a column is left out, and whether numbers are lost with it."""
    kind = columns.kinds[name]
    if kind == "mixed":
        return f"numbers are mixed with text, such as {first_word(columns.cells[name])!r}", True
    if kind == "text" and (reason := why_unread(columns.cells[name])):
        return reason, True
    if kind in ("empty", "text"):
        return "they are empty" if kind == "empty" else "they are not numeric", False
    if columns.numbers_rows(name):
        return "they only number the rows", False
    asked = columns.options.variables
    return "they were not asked for" if asked else "this layout has no use for them", True


def _typed(column: pd.Series, columns: Columns) -> pd.Series:
    """Numbers as numbers, and names and codes such as 007 as text."""
    if column.dtype.kind in "bM":
        return column
    if columns.kinds[str(column.name)] == "numbers":
        with suppress(ValueError):
            if not column.astype("str").str.match(r"\s*(?:0\d|-?\d{16,}$)").any():
                frame = read_numbers(column.to_frame(), columns.options, replace(columns.record))
                numbers = frame.iloc[:, 0]
                return numbers.astype(int) if (numbers % 1 == 0).all() else numbers
    return read_names(column).astype("str")
