"""Raw measurements, many rows to an object.

An object's distributions depend on its own rows alone. So rows may come in pieces, as long as no
object is in two: each piece is summarised, and the summaries are combined.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from qmlib.core.names import listing
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.attributes import constant_columns
from qmlib.reading.columns import Roles
from qmlib.reading.layouts import side_by_side
from qmlib.reading.names import complete_names, joined_names, one_spelling, read_names
from qmlib.reading.numerals import read_numbers, with_seconds
from qmlib.reading.options import Options
from qmlib.reading.record import Record, quoted

_OBJECT, _WEIGHT = 0, 1  # numbers, so that no variable is called so


@dataclass
class Summary:
    """All that is kept of a piece of raw rows."""

    tables: dict[str, QuantileTable]  # by variable, each of the objects that have values for it
    constants: pd.DataFrame  # by object, the columns that never vary within one
    rows: pd.DataFrame  # by object, its first row and how many it has
    units: pd.DataFrame
    record: Record


def summarise(cells: pd.DataFrame, roles: Roles, options: Options, record: Record) -> Summary:
    """Summarise rows that hold the whole of each of their objects."""
    record = Record(separator=record.separator, decimal=record.decimal)
    cells = with_seconds(roles.chosen_rows(cells, options), options, record)
    units = roles.units(cells)
    names = pd.DataFrame({n: one_spelling(read_names(cells[n]), record) for n in roles.objects})
    is_named = names.notna().all(axis=1)
    if not is_named.all():
        record.notes.append(
            f"Rows with no {listing(roles.objects)} were left out: {(~is_named).sum():,}, "
            f"the first being row {is_named.idxmin()}."
        )
        cells, names = cells[is_named], names[is_named]
    objects = joined_names(names)
    codes = objects.cat.codes.to_numpy()
    highest = np.maximum.accumulate(codes)  # objects are numbered as they first appear
    first = np.searchsorted(highest, np.arange(len(objects.cat.categories), dtype=codes.dtype))
    rows = {"first": cells.index[first], "count": np.bincount(codes)}
    tables: dict[str, QuantileTable] = {}
    weights = _WEIGHT if roles.weights else None
    for samples in _samples(cells, objects, roles, options, record):
        if len(samples):
            table = QuantileTable.from_samples(samples, _OBJECT, options.levels, weights)
            tables |= {name: table.select(name) for name in table.variables}
    pa.default_memory_pool().release_unused()
    melted = [roles.variable, *roles.values] if roles.variable else []
    constants = constant_columns(cells.drop(columns=[*roles.objects, *melted]), objects)
    constants = constants.join(names.iloc[first].astype("str").set_axis(constants.index))
    return Summary(tables, constants, pd.DataFrame(rows, constants.index), units, record)


def combine(
    summaries: Sequence[Summary], roles: Roles, options: Options, record: Record
) -> tuple[QuantileTable, pd.DataFrame]:
    """The table of all the pieces, and the columns that are constant within every object.

    The summaries give up their tables, so that only one variable is ever held twice.
    """
    sizes = pd.concat([summary.rows for summary in summaries])
    rows = (sizes.sort_values("first") if len(summaries) > 1 else sizes)["count"]
    constants = pd.concat([summary.constants for summary in summaries], join="inner")
    roles.check_units(pd.concat([summary.units for summary in summaries]), options)
    missing: Counter[str] = Counter()
    for summary in summaries:
        record.notes += summary.record.notes
        record.decimal = record.decimal or summary.record.decimal
        missing.update(summary.record.missing)

    if rows.empty:
        raise ValueError(f"No row has a value for {listing([*roles.objects, *options.variables])}.")
    expected = [] if roles.variable else roles.values
    parts: dict[str, list[QuantileTable]] = {name: [] for name in expected}
    for summary in summaries:
        for variable in list(summary.tables):
            parts.setdefault(variable, []).append(summary.tables.pop(variable))
    record.leave_out([name for name in parts if not parts[name]], "they are empty", note=False)
    found = [name for name in parts if parts[name]]
    varying = [] if options.variables else [name for name in found if name not in constants]
    tables = {name: _joined(parts.pop(name)) for name in varying or found}
    if not tables:
        wanted = f"variable {quoted(options.variables)}" if options.variables else "column"
        raise ValueError(f"There is no {wanted} that holds numbers.")

    few = rows.index[rows < (options.min_rows or 1)]
    record.leave_out_objects(list(few), f"they have fewer than {options.min_rows} rows")
    names = rows.index.astype(object)  # pandas looks up text far faster so
    has_values = pd.DataFrame({name: names.isin(tables[name].objects) for name in tables})
    objects, variables = _complete(has_values.set_axis(rows.index).drop(few), options, record)
    record.rows_per_object = rows[objects].rename(None)
    record.missing = {name: missing[name] for name in variables if missing[name]}
    picked = [tables.pop(name)[objects] for name in variables]
    return side_by_side(picked), constants.drop(columns=variables, errors="ignore")


def _joined(parts: list[QuantileTable]) -> QuantileTable:
    return QuantileTable.concatenate(parts) if len(parts) > 1 else parts[0]


def _samples(
    cells: pd.DataFrame, objects: pd.Series, roles: Roles, options: Options, record: Record
) -> Iterator[pd.DataFrame]:
    """Frames of objects, any weights, and variables for which each of those objects has values."""
    if cells.empty or not roles.values:
        return
    numbers = read_numbers(cells[[*roles.values, *filter(None, [roles.weights])]], options, record)
    keys = pd.DataFrame({_OBJECT: objects})
    if roles.weights:
        keys[_WEIGHT] = weights = numbers.pop(roles.weights)
        for row in weights.index[~(weights >= 0)][:1]:
            raise ValueError(f"Row {row}, column {roles.weights!r}: a weight must be 0 or more.")
    rows = pd.concat([keys, numbers], axis=1)
    rows = rows[rows[_WEIGHT] > 0] if roles.weights else rows
    if roles.variable:
        variables = one_spelling(complete_names(cells[roles.variable]), record)
        # Given a Series, pandas writes it out in full for an error that it then discards.
        for name, own in rows.groupby(variables.array, sort=False):
            record.missing[name] = int(own[roles.values[0]].isna().sum())
            yield own.dropna().rename(columns={roles.values[0]: name})
        return
    codes, lacking = rows[_OBJECT].cat.codes.to_numpy(), []
    sizes = np.bincount(codes)
    for name in roles.values:
        absent = np.bincount(codes[np.isnan(rows[name].to_numpy())], minlength=len(sizes))
        record.missing[name] = int(absent.sum())
        if (absent == sizes)[sizes > 0].any():
            lacking.append(name)
            yield rows[[*keys, name]].dropna()
    if len(lacking) < len(roles.values):
        yield rows.drop(columns=lacking)


def _complete(
    has_values: pd.DataFrame, options: Options, record: Record
) -> tuple[list[str], list[str]]:
    """Leave out the objects that lack a variable or, if half of them would go, the variable."""
    lacking = ~has_values[has_values.any(axis=1)]
    gaps, dropped = lacking.sum(axis=1), []
    for name in lacking.sum().sort_values(ascending=False, kind="stable").index[:-1]:
        if options.variables or 2 * (gaps == 0).sum() > len(gaps):
            break
        gaps -= lacking[name]
        dropped.append(name)
    record.leave_out(dropped, "too many objects have no values for them")
    has_values = has_values.drop(columns=dropped)
    is_complete = has_values.all(axis=1)
    if not is_complete.any():
        raise ValueError("No object is left that has enough rows, and values for every variable.")
    absent = list(has_values.columns[~has_values.all()])
    reason = f"they have no values for {'one of ' * (len(absent) > 1)}{quoted(absent)}"
    record.leave_out_objects(list(has_values.index[~is_complete]), reason)
    return list(has_values.index[is_complete]), list(has_values.columns)
