"""The layouts in which distributions come already summarised, long or wide."""

from collections.abc import Iterable
from functools import reduce
from itertools import takewhile

import numpy as np
import pandas as pd

from qmlib.core.names import cell_name, listing
from qmlib.quantiles.levels import check_table_size
from qmlib.quantiles.samples import groups_of
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.bins import WEIGHTS, are_bins
from qmlib.reading.columns import (
    SUMMARIES,
    bound_columns,
    quantile_columns,
    split_name,
    with_role,
)
from qmlib.reading.names import complete_names, object_columns, one_spelling
from qmlib.reading.numerals import interval_ends, kind_of, read_numbers
from qmlib.reading.record import Record


def read_long(cells: pd.DataFrame, by: list[str], record: Record) -> QuantileTable:
    """A row per object and variable, or per bin of its histogram."""
    bounds = bound_columns(cells)
    rest = [name for name in cells if name not in (*bounds.values(), *by)]
    weights = {role: with_role(role, rest) for role in WEIGHTS}
    role = next((role for role in weights if weights[role] and list(bounds) == [0, 1]), None)
    weight = weights[role] if role else None
    rest = [name for name in rest if name != weight and not _is_summary(name, [""])]
    variable = with_role("variable", rest)
    rest = [name for name in rest if name != variable]
    labels = [name for name in rest if kind_of(cells[name]) in ("text", "mixed")] or rest
    named = by or [name for name in [with_role("object", rest)] if name]
    within = [name for name in (variable, weight and bounds[0]) if name]
    by = named or _numbered_objects(cells, rest, labels[:1], within, record) or labels[:1]
    if not by:
        raise ValueError(f"No column names the objects. The columns are {listing(list(cells))}.")
    if variable is None and cells.duplicated(by).any():
        if not named and len(rest) == 2 and cells.duplicated([*by, *within]).any():
            by, labels = rest[:1], rest
        count = len(cells[by].drop_duplicates())
        others = [name for name in labels if name not in by]
        varying = (name for name in others if len(cells[[*by, name]].drop_duplicates()) > count)
        variable = next(varying, None)
        if variable and weight and are_bins(cells, by, record):
            record.notes.append(
                f"The column {variable!r} was taken to label the bins. If it names variables, "
                "call it variable."
            )
            variable = None
    for name in rest:
        if name not in (*by, variable):
            record.leave_out(name, "this layout has no use for it")

    pairs = pd.DataFrame({"object": object_names(cells, by)})
    pairs["variable"] = (
        complete_names(cells[variable]) if variable else pd.Categorical(["value"] * len(cells))
    )
    if len(pairs.drop_duplicates()) < pairs.nunique().prod():
        pairs = pairs.apply(one_spelling, record=record)
    if weight and role == "count" and not pairs.duplicated().any():
        record.leave_out(weight, "it is the size of a sample, not the count of a bin")
        weight = None
    numbers = read_numbers(cells[[*bounds.values(), *([weight] if weight else [])]], record)
    if weight is None:
        record.layout = "long intervals" if list(bounds) == [0, 1] else "quantile columns"
        return _from_rows(pairs, numbers, list(bounds))
    record.layout = "long histograms"
    bins = pairs.assign(lower=numbers[bounds[0]], upper=numbers[bounds[1]])
    if role == "count":
        return QuantileTable.from_histograms(bins.assign(count=numbers[weight]))
    percent = role == "percent" or cells[weight].astype("str").str.contains("%").any()
    totals = numbers[weight].groupby([pairs["object"], pairs["variable"]]).sum()
    scale = 100 if totals.median() > 10 and (percent or totals.between(95, 105).all()) else 1
    return QuantileTable.from_histograms(bins.assign(probability=numbers[weight] / scale))


def read_wide(
    cells: pd.DataFrame, by: list[str], row_names: pd.Index, record: Record
) -> QuantileTable:
    """A row per object. A variable is several columns, one of intervals or one of numbers."""
    found = quantile_columns(name for name in cells if name not in by)
    variables = {name: columns for name, columns in found.items() if name and len(columns) > 1}
    for name, columns in found.items():
        if variables and name and list(columns) in ([0], [1]):
            raise ValueError(f"The column {listing(list(columns.values()))} lacks its other end.")
    unread = [name for name in cells if (split_name(name) or "?")[0] == ""]
    if len(unread) > 1 and not variables and with_role("variable", cells.columns):
        raise ValueError(
            f"The levels of {listing(unread)} are unclear. Name them 0%, 10% and so on."
        )
    variable_in = {column: name for name in variables for column in variables[name].values()}
    rest = [name for name in cells if name not in variable_in and not _is_summary(name, variables)]
    kinds = {name: kind_of(cells[name]) for name in rest}
    described = bool(variables) or "intervals" in kinds.values()
    labels = cells[[name for name in rest if kinds[name] != "intervals"]]
    if any(_is_summary(name, variables) for name in cells):  # pandas puts its groups first
        by = by or list(takewhile(lambda name: name in labels, cells.columns))
    if not by:
        by = object_columns(labels)
        if described and not with_role("object", by):
            by = _numbered_objects(cells, list(labels), by, [], record) or by
    objects = object_names(cells, by) if by else pd.Series(row_names, cells.index)
    _refuse_repeats(objects, None if described else by)

    parts: dict[str, dict[float, pd.Series]] = {}
    for name in cells:
        if name in variable_in:
            columns = variables[variable_in[name]]
            parts[variable_in[name]] = {level: cells[column] for level, column in columns.items()}
        elif name in by or name not in rest:
            continue
        elif name in variables:
            record.leave_out(name, "its name is that of another variable")
        elif is_variable(cells[name], ("numbers", "intervals"), record):
            ends = interval_ends(cells[name]) if kinds[name] == "intervals" else [cells[name]] * 2
            parts[name] = dict(zip((0.0, 1.0), ends, strict=True))
    if not parts:
        raise ValueError(f"No column holds numbers. The columns are {listing(list(cells))}.")
    table = _from_columns(parts, objects, record)
    record.layout = "wide intervals" if len(table.levels) == 2 else "wide quantiles"
    if not described:
        record.layout = "single numbers"
        record.notes.append(
            "Each row was read as one object, with a single number for each variable. If the rows "
            "are measurements of groups, name the groups' column with by= (--by)."
        )
    return table


def is_variable(column: pd.Series, kinds: tuple[str, ...], record: Record) -> bool:
    """Whether a column holds measurements of one of these kinds; if not, record why."""
    name, kind = column.name, kind_of(column)
    if kind not in kinds:
        reason = {"empty": "it is empty", "mixed": "it mixes numbers and text"}.get(kind)
        record.leave_out(name, reason or "it is not numeric", notable=kind == "mixed")
    elif (
        with_role("counter", [name])
        and column.head(200).astype("str").str.strip().str.isdigit().all()
    ):
        record.leave_out(name, "it only numbers the rows")
    return name not in record.left_out


def object_names(cells: pd.DataFrame, by: list[str]) -> pd.Series:
    group, names = groups_of(pd.DataFrame({name: complete_names(cells[name]) for name in by}), by)
    return pd.Series(pd.Categorical.from_codes(group, names), cells.index)


def _numbered_objects(
    cells: pd.DataFrame, free: list[str], rivals: list[str], within: list[str], record: Record
) -> list[str]:
    """The first column, if its whole numbers tell objects apart and no text precedes the data."""
    first = cells.columns[0]
    leading = list(takewhile(lambda name: name in free, cells.columns))
    counts_rows = rivals and with_role("counter", [first])
    if not leading or counts_rows or any(name in leading for name in rivals):
        return []
    text = cells[first].astype("str")
    if cells.duplicated([first, *within]).any() or text.str.contains(r"\d[.,]\d").any():
        return []
    if text.str.fullmatch(r"\s*-?\d+\s*").all():
        record.notes.append(
            f"The numbers in {first!r} were read as the names of the objects. If they are "
            "measurements, add a column of names, or choose one with by= (--by)."
        )
    return [first]


def _from_rows(pairs: pd.DataFrame, numbers: pd.DataFrame, levels: list[float]) -> QuantileTable:
    for row, pair in pairs[pairs.duplicated()].head(1).iterrows():
        hint = " A histogram needs a probability or count column." if len(levels) == 2 else ""
        raise ValueError(f"{cell_name(*pair)} appears again in row {row}.{hint}")
    (i, objects), (j, variables) = (pd.factorize(pairs[name]) for name in pairs)
    for short in np.flatnonzero(np.bincount(i) < len(variables))[:1]:
        absent = np.setdiff1d(np.arange(len(variables)), j[i == short])[0]
        raise ValueError(f"{cell_name(objects[short], variables[absent])}: there is no row.")
    check_table_size(len(objects), len(variables), len(levels))
    values = numbers.to_numpy(float)[np.lexsort([j, i])].reshape(len(objects), len(variables), -1)
    return QuantileTable(values, levels, objects, variables)


def _from_columns(
    parts: dict[str, dict[float, pd.Series]], objects: pd.Series, record: Record
) -> QuantileTable:
    """Join variables, at every level that one of them has and all of them reach."""
    levels = sorted({level for part in parts.values() for level in part})
    check_table_size(len(objects), len(parts), len(levels))
    columns = [column for part in parts.values() for column in part.values()]
    numbers = read_numbers(pd.concat(columns, axis=1), record).to_numpy(float)
    blocks = np.split(numbers, np.cumsum([len(part) for part in parts.values()])[:-1], axis=1)
    names = [str(name) for name in objects]
    tables = [
        QuantileTable(block[:, None], list(part), names, [name])
        for (name, part), block in zip(parts.items(), blocks, strict=True)
    ]
    return reduce(QuantileTable.with_variables, tables)


def _refuse_repeats(objects: pd.Series, groups: list[str] | None) -> None:
    for row, name in objects[objects.duplicated()].head(1).items():
        hint = groups and (
            f" If the rows are raw measurements, group them with by={groups[0]!r} (--by). If they "
            "are intervals or quantiles, name their columns lower and upper, or 0%, 10% and so on."
        )
        raise ValueError(f"The object {name!r} appears again in row {row}.{hint or ''}")


def _is_summary(name: str, variables: Iterable[str]) -> bool:
    """Whether a column is the count, mean or std that pandas puts beside the quantiles."""
    parts = split_name(name)
    return parts is not None and parts[1] in SUMMARIES and parts[0] in variables
