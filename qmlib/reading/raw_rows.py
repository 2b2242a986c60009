"""Raw measurements, many rows to an object."""

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from qmlib.core.names import listing
from qmlib.quantiles.samples import groups_of
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.columns import with_role
from qmlib.reading.layouts import is_variable
from qmlib.reading.names import complete_names, filled_down, one_spelling, read_names
from qmlib.reading.numerals import kind_of, read_numbers
from qmlib.reading.record import Record


def read_raw_rows(
    cells: pd.DataFrame,
    by: list[str],
    weights: str | None,
    levels: ArrayLike | None,
    record: Record,
) -> QuantileTable:
    record.layout = "raw rows"
    for name in by:  # in place, which frees the column as it was read
        cells[name] = one_spelling(filled_down(read_names(cells[name])), record)
    pa.default_memory_pool().release_unused()
    unnamed = cells[by].isna().any(axis=1)
    if unnamed.all():
        raise ValueError(f"No row has a value for {listing(by)}.")
    if unnamed.any():
        record.notes.append(
            f"Rows with no {listing(by)} were left out: {unnamed.sum():,}, "
            f"the first being row {unnamed.idxmax()}."
        )
        cells = cells[~unnamed]
    group, objects = groups_of(cells, by)
    rows = np.bincount(group)
    record.rows_per_object = pd.Series(rows, objects)

    others = [name for name in cells if name not in (*by, weights)]
    variable, value = (with_role(role, others) or "" for role in ("variable", "value"))
    melted = bool(variable) and kind_of(cells[variable]) == "text"
    if melted and not value:
        numeric = [name for name in others if kind_of(cells[name]) in ("numbers", "mixed")]
        numeric = [name for name in numeric if not with_role("counter", [name])]
        value, melted = (numeric[0], True) if len(numeric) == 1 else ("", False)
    if melted:
        for name in [name for name in others if name not in (variable, value)]:
            record.leave_out(name, "this layout has no use for it")
    measured = (
        [value]
        if melted
        else [name for name in others if is_variable(cells[name], ("numbers",), record)]
    )
    texts = [name for name in others if record.left_out.get(name) == "it is not numeric"]
    if not melted and (variable in texts or (texts and len(measured) == 1)):
        record.notes.append(
            f"Rows were pooled whatever their {variable or texts[0]!r}. If that column names "
            "variables, call it variable, and the column of their measurements value."
        )
    wanted = [*measured, weights] if weights else measured
    numbers = read_numbers(cells[wanted], record, complete=False) if measured else cells[[]]
    belongs = {}
    if melted:  # a row per measurement: give each variable a column
        names = one_spelling(complete_names(cells[variable]), record)
        belongs = {name: names == name for name in names.unique()}
        spread = {name: numbers[value].where(own) for name, own in belongs.items()}
        numbers, measured = numbers.drop(columns=value).assign(**spread), list(spread)

    for name in measured:
        absent = numbers[name].isna().to_numpy()
        empty = np.bincount(group[absent], minlength=len(rows)) == rows
        if empty.any():
            record.leave_out(
                name, f"it has no values for {objects[empty.argmax()]!r}", notable=True
            )
        elif numbers[name].min() == numbers[name].max():
            record.leave_out(name, "it is constant")
        elif count := int((absent & belongs.get(name, True)).sum()):
            record.missing[name] = count
    kept = [name for name in measured if name not in record.left_out]
    if not kept:
        reasons = listing([f"{name}: {reason}" for name, reason in record.left_out.items()])
        raise ValueError(f"No column is left to describe the objects ({reasons or 'none given'}).")
    samples = pd.concat([cells[by], numbers[[*kept, weights] if weights else kept]], axis=1)
    return QuantileTable.from_samples(samples, list(by), levels, weights)
