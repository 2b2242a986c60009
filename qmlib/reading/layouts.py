"""The layouts in which distributions come already summarised. Each turns roles into a table."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from qmlib.core.names import cell_name
from qmlib.quantiles.levels import check_table_size
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.bins import histogram_table, row_ends
from qmlib.reading.columns import Columns, Roles
from qmlib.reading.headings import SUMMARIES, quantile_levels, split_heading, with_role
from qmlib.reading.labels import label_ends, split_label
from qmlib.reading.names import complete_names, read_names
from qmlib.reading.numerals import interval_ends, parsed, read_numbers
from qmlib.reading.record import quoted
from qmlib.reading.totals import split_measure


def wide_table(columns: Columns, roles: Roles, rows: pd.DataFrame) -> QuantileTable:
    """A row per object."""
    own = {name: {0.0: name, 1.0: name} for name in roles.values}
    found = {variable or "value": levels for variable, levels in roles.quantiles.items()}
    columns.record.leave_out(list(own.keys() & found.keys()), "another variable has that name")
    order = {name: j for j, name in enumerate(columns.cells)}
    found = dict(
        sorted((own | found).items(), key=lambda item: min(order[n] for n in item[1].values()))
    )
    numbers = _numbers(columns, rows, [list(levels.values()) for levels in found.values()])
    objects = rows.loc[numbers.index, "object"].tolist()
    blocks = np.split(numbers.to_numpy(), np.cumsum([len(q) for q in found.values()])[:-1], axis=1)
    alike: dict[tuple[float, ...], dict[str, Any]] = {}
    for (variable, levels), block in zip(found.items(), blocks, strict=True):
        alike.setdefault(tuple(levels), {})[variable] = block
    tables = [
        QuantileTable(np.stack(list(part.values()), axis=1), levels, objects, list(part))
        for levels, part in alike.items()
    ]
    table = side_by_side(tables).select(list(found))
    sizes = {v or "value": _sizes(columns, name, numbers.index) for v, name in roles.sizes.items()}
    return table.with_counts(pd.DataFrame(sizes, numbers.index, table.variables, float))


def long_table(columns: Columns, roles: Roles, rows: pd.DataFrame) -> QuantileTable:
    """A row per object and variable."""
    found = roles.quantiles[""]
    numbers = _numbers(columns, rows, [list(found.values())])
    table, order = _stacked(rows.loc[numbers.index], numbers.to_numpy(), list(found))
    if not roles.sizes:
        return table
    sizes = _sizes(columns, roles.sizes[""], numbers.index).to_numpy()
    return table.with_counts(sizes[order].reshape(len(table), -1))


def level_rows_table(columns: Columns, roles: Roles, rows: pd.DataFrame) -> QuantileTable:
    """A row per quantile."""
    labels = complete_names(columns.cells.loc[rows.index, roles.level])
    words = {name: (split_heading(name) or ("", "mean"))[1] for name in labels.cat.categories}
    columns.record.leave_out([n for n in words if words[n] in SUMMARIES], "they are no quantiles")
    words = {name: word for name, word in words.items() if word not in SUMMARIES}
    levels = quantile_levels(list(words.values())) if words else None
    if levels is None:
        raise ValueError(f"The levels in {roles.level!r} are unclear. Write 10%, 50% and so on.")
    level = labels.astype("str").map(dict(zip(words, levels, strict=True))).dropna()
    if roles.objects and not roles.variable:
        rows = rows.assign(variable=roles.values[0])
    long = _melted(columns, roles, rows.loc[level.index].assign(level=level))
    index = pd.MultiIndex.from_frame(long[["object", "variable"]].drop_duplicates())
    wide = long.pivot(index=["object", "variable"], columns="level", values="frequency").loc[index]
    return _stacked(index.to_frame(index=False), wide.to_numpy(), list(wide.columns))[0]


def bin_rows_table(columns: Columns, roles: Roles, rows: pd.DataFrame) -> QuantileTable:
    """A row per bin."""
    cells, record = columns.cells.loc[rows.index], columns.record
    bins = rows.join(row_ends(cells[roles.bins], columns.options, record))
    frequency = roles.frequency
    if len(roles.bins) == 1:
        others = list(
            read_names(cells[roles.bins[0]][bins["lower"].isna()]).astype("str").fillna("").unique()
        )
        record.leave_out(others, f"those rows of {roles.bins[0]!r} are no bins")
        bins = bins.dropna(subset="lower")
        frequency = "share" if others and frequency in ("probability", "percent") else frequency
    if frequency == "cumulative" and with_role("count", roles.values[0].lower().split()[-1:]):
        frequency = "cumulative count"
    if not roles.variable and (bins["upper"].isna().any() or not roles.objects):
        bins["variable"] = roles.bins[0] if len(roles.bins) == 1 else "value"
    return histogram_table(_melted(columns, roles, bins), frequency, columns.options, record)


def bin_columns_table(columns: Columns, roles: Roles, rows: pd.DataFrame) -> QuantileTable:
    """A column per bin."""
    numbers = _numbers(columns, rows, [[n] for names in roles.bin_columns.values() for n in names])
    parts = []
    for variable, names in roles.bin_columns.items():
        labels = [label for name in names if (label := split_label(columns.headings[name]))]
        ends = label_ends(labels, columns.record)
        ends["label"] = pd.Categorical(names)  # far smaller than text, once repeated
        owners = rows.loc[numbers.index]
        if not roles.variable:
            owners = owners.assign(variable=variable)
        elif len(roles.bin_columns) > 1:
            owners = owners.assign(variable=owners["variable"].astype("str") + f" {variable}")
        part = owners.merge(ends, how="cross")
        parts.append(part.assign(frequency=numbers[names].to_numpy().ravel()))
    return histogram_table(pd.concat(parts), None, columns.options, columns.record)


LAYOUTS: dict[str, Callable[[Columns, Roles, pd.DataFrame], QuantileTable]] = {
    **dict.fromkeys(["wide intervals", "wide quantiles", "single numbers"], wide_table),
    **dict.fromkeys(["long intervals", "quantile columns"], long_table),
    **dict.fromkeys(["long histograms", "a column per object"], bin_rows_table),
    "a row per quantile": level_rows_table,
    "a column per bin": bin_columns_table,
}


def side_by_side(tables: Sequence[QuantileTable]) -> QuantileTable:
    """One table with the variables of all."""
    return tables[0].with_variables(*tables[1:])


def _numbers(columns: Columns, rows: pd.DataFrame, blocks: list[list[str]]) -> pd.DataFrame:
    """The numbers in these blocks of columns, with the option `missing` applied to any gaps."""
    options, names = columns.options, [name for block in blocks for name in block]
    cells = columns.cells.loc[rows.index, names]
    for block, end in zip(blocks, accumulate(map(len, blocks)), strict=True):
        if columns.kinds[block[0]] != "numbers" and block == block[:1] * 2:
            cells.isetitem([end - 2, end - 1], interval_ends(cells.iloc[:, end - 1]))
    numbers = read_numbers(cells, options, columns.record)
    gaps = numbers.isna().to_numpy()
    if not gaps.any() or options.missing == "zero":
        return numbers.fillna(0)
    lacking = rows.loc[gaps.any(axis=1), "object"].unique()
    kept = ~rows["object"].isin(lacking)
    if options.missing == "omit" and kept.any():
        columns.record.leave_out_objects(list(lacking), "numbers are missing")
        return numbers[kept]
    i, j = np.argwhere(gaps)[0]
    answers: dict[str, dict[str, Any]] = {}
    groups = [name for name in columns.free("text") if columns.repeat([name])]
    if groups and columns.record.layout == "single numbers":
        answers["If the rows are raw measurements"] = {"by": groups[:1]}
    if len(blocks) > 1 and len(blocks[0]) > 1:
        block = next(block for block in blocks if names[j] in block)
        answers["To leave out the variable"] = {"ignore": list(dict.fromkeys(block))}
    if len(blocks[0]) == 1:
        answers["If such cells are empty bins"] = {"missing": "zero"}
    if kept.any():
        answers["To leave out the objects that lack numbers"] = {"missing": "omit"}
    place = f"Row {numbers.index[i]}, column {numbers.columns[j]!r}"
    raise options.question(f"{place}: a number is missing.", answers)


def _sizes(columns: Columns, name: str, rows: pd.Index) -> pd.Series:
    sizes = parsed(columns.cells.loc[rows, name], columns.record.decimal or ".")
    return sizes.where(sizes > 0)


def _melted(columns: Columns, roles: Roles, rows: pd.DataFrame) -> pd.DataFrame:
    """Repeat the rows for each column of values, which is an object or else a variable."""
    numbers = _numbers(columns, rows, [[name] for name in roles.values])
    owners = [split_measure(name)[0] for name in roles.values]
    is_clear = roles.bins and len(set(owners) - set(roles.values)) == len(owners) > 1
    names = pd.DataFrame({"column": owners if is_clear else roles.values})
    long = names.merge(rows.loc[numbers.index], how="cross")
    if not roles.objects:
        long["object"] = long["column"]
    elif len(names) > 1:
        prefix = long["variable"].astype("str") + " " if roles.variable else ""
        long["variable"] = prefix + long["column"]
    return long.assign(frequency=numbers.to_numpy().ravel("F"))


def _stacked(
    rows: pd.DataFrame, numbers: np.ndarray, levels: list[float]
) -> tuple[QuantileTable, np.ndarray]:
    """The table from a row of quantiles per object and variable, and the order of those rows."""
    (i, objects), (j, variables) = (pd.factorize(rows[name]) for name in ("object", "variable"))
    for short in np.flatnonzero(np.bincount(i) < len(variables))[:1]:
        absent = np.setdiff1d(np.arange(len(variables)), j[i == short])[0]
        raise ValueError(f"{cell_name(objects[short], variables[absent])}: there is no row.")
    check_table_size(len(objects), len(variables), len(levels))
    order = np.lexsort([j, i])
    values = numbers[order].reshape(len(objects), len(variables), -1)
    return QuantileTable(values, levels, objects, variables), order


def refuse_repeats(columns: Columns, roles: Roles, rows: pd.DataFrame) -> None:
    for row, (name, variable) in rows[rows.duplicated()].head(1).iterrows():
        if roles.variable:
            hint = " Bins need a column of counts." * (roles.layout == "long intervals")
            raise ValueError(f"{cell_name(name, variable)} appears again in row {row}.{hint}")
        raw: dict[str, Any] = {"by": roles.objects}
        if roles.layout != "single numbers" or columns.options.layout:
            raw["layout"] = "raw"
        raise columns.options.question(
            f"The object {quoted([name])} appears again in row {row}.",
            {"If the rows are raw measurements": raw},
        )
