"""Read a table in one pass: source → cells → a role for each column → table."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qmlib.core.names import listing
from qmlib.quantiles import storage
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.attributes import constant_columns, in_order_of_time, with_attributes
from qmlib.reading.columns import Columns
from qmlib.reading.detection import assign_roles
from qmlib.reading.headings import find_column, key, saved_levels, with_role
from qmlib.reading.layouts import LAYOUTS, long_table, with_one_spelling
from qmlib.reading.margins import is_blank, without_totals
from qmlib.reading.names import complete_names, joined_names, read_names
from qmlib.reading.numerals import with_clear_brackets
from qmlib.reading.options import Options, as_typed
from qmlib.reading.raw_rows import combine, summarise
from qmlib.reading.record import Record, quoted
from qmlib.reading.roles import Roles
from qmlib.reading.rsda import marker_positions, rsda_table
from qmlib.reading.sources import WORKBOOKS, read_cells


def read_table(
    source: Any, by: str | list[str] | None = None, weights: str | None = None, **options: Any
) -> QuantileTable:
    """Read intervals, histograms, quantiles or raw rows, in any layout of docs/input.md.

    What has one reading needs no option. Where another reading would change a number, a
    ValueError lists the options that settle it. Whatever is left out is named in a warning.

    Parameters
    ----------
    source : path or table
        A CSV, TSV, Excel, OpenDocument or Parquet file; a folder of Parquet files; or a pandas,
        Polars, Arrow or Dask table.
    by : str or list of str, optional
        The columns that name the objects. Raw rows need it.
    weights : str, optional
        A column of weights for raw rows.
    levels : list of float, optional
        Keep just the quantiles at these levels.
    layout : {"raw", "points", "quantiles", "histograms"}, optional
        The family of layouts, if the headings do not show it.
    variables, ignore : list of str, optional
        The variables, or their columns, to read; and columns to leave out.
    roles : dict, optional
        A role for a column, such as "variable", "value", "bin", "count" or "attribute"; or a
        heading to read it by, such as "lower", "10%" or "0-4".
    bounds : (float, float), optional
        Where the open bins, such as "<5" and "80+", end.
    edges : {"lower", "upper", "middle", "exact"}, optional
        What a bin's single number is. "exact" also keeps the gaps between 0-4 and 5-9.
    frequency : {"count", "density", "cumulative", "cumulative count"}, optional
        What a bin's cell holds. Shares and percentages count as "count".
    missing : {"zero", "omit"}, optional
        Outside raw rows, take a missing number as 0, or leave its object out.
    min_rows : int, optional
        Leave out the objects that have fewer raw rows.
    decimal : {".", ","}, optional
        The decimal mark, if every number reads both ways, as 1,234 does.
    sheet, encoding : str, optional
        The sheet of a workbook, and the encoding of text that is not UTF-8.

    Returns
    -------
    QuantileTable
        Its `attributes` hold the columns that are constant within each object.

    Examples
    --------
    >>> ages = pd.DataFrame({"town": ["Elm", "Fir"], "0-19": [40, 10], "20-39": [40, 20],
    ...                      "40+": [20, 80]})
    >>> table = read_table(ages, bounds=(0, 95), levels=[0, 0.5, 1])
    >>> table.values[:, 0].round(1).tolist()
    [[0.0, 25.0, 95.0], [0.0, 57.2, 95.0]]
    """
    table, record = read_with_record(source, by, weights, **options)
    for note in record.notes:
        warnings.warn(note, stacklevel=2)
    return table


def read_with_record(
    source: Any, by: str | list[str] | None = None, weights: str | None = None, **options: Any
) -> tuple[QuantileTable, Record]:
    """Read as `read_table` does, but return an account of the reading instead of warnings.

    Parameters
    ----------
    source, by, weights, **options
        As for `read_table`.

    Returns
    -------
    table : QuantileTable
    record : Record
        The layout, the notes, what was left out and how many values are missing.

    Examples
    --------
    >>> rows = pd.DataFrame({"shop": list("aabbc"), "sales": [1, 2, 3, 4, None]})
    >>> table, record = read_with_record(rows, by="shop")
    >>> table.objects, record.objects_left_out
    (('a', 'b'), {'c': "they have no values for 'sales'"})
    """
    settings = Options(by, weights, **options)  # type: ignore[arg-type]
    source = Path(source).expanduser() if isinstance(source, str | PathLike) else source
    is_workbook = isinstance(source, Path) and source.suffix.lower() in WORKBOOKS
    if settings.sheet is not None and not is_workbook:
        raise ValueError("Only a workbook has sheets. Leave out sheet= (--sheet).")
    record = Record(decimal=settings.decimal)
    table = _read(read_cells(source, settings, record), settings, record)
    record.notes = list(dict.fromkeys(record.notes))
    if record.layout != "raw rows" and settings.levels is not None:
        table = table.at_levels(settings.levels)
    return table, record


def _read(cells: pd.DataFrame, options: Options, record: Record) -> QuantileTable:
    if cells.empty:
        raise ValueError("The table has no rows.")
    if marker_positions(cells):
        record.layout = "RSDA"
        return rsda_table(cells, options, record)
    cells = _usable_columns(cells, record)

    if saved_levels(list(cells)) and not cells.iloc[:, :2].duplicated().any():
        return _saved_table(Columns(cells, options, record))
    cells = with_clear_brackets(without_totals(cells, record), record)
    columns = Columns(cells, options, record)
    roles = assign_roles(columns)
    record.layout = roles.layout
    columns.cells = _chosen_rows(columns.cells, roles, options)
    _check_units(columns, roles)
    if roles.layout == "raw rows":
        summary = summarise(columns.cells, roles, options, record)
        table, constants = combine([summary], roles, options, record)
    else:
        rows = _objects_and_variables(columns, roles)
        table = LAYOUTS[roles.layout](columns, roles, rows)
        if not roles.objects and roles.layout in ("a column per object", "a row per quantile"):
            constants = pd.DataFrame(index=table.index)
        else:
            others = [n for n in columns.cells if n in roles.objects or n not in roles.used]
            constants = constant_columns(columns.cells[others], rows["object"])
        _note_doubts(columns, roles, table)
    table = with_attributes(_chosen_variables(table, columns), constants, columns, roles)
    return in_order_of_time(table, constants.filter(roles.objects))


def _usable_columns(cells: pd.DataFrame, record: Record) -> pd.DataFrame:
    """Drop blank columns and those of lists, and number the columns that have no heading."""
    kept = [j for j, name in enumerate(cells) if name or not is_blank(cells.iloc[:, j]).all()]
    names = pd.Index([cells.columns[j] or f"column {j + 1}" for j in kept])
    cells = cells.iloc[:, kept] if len(kept) < cells.shape[1] else cells
    if not names.is_unique:
        raise ValueError(f"The column {names[names.duplicated()][0]!r} appears twice.")
    cells = cells.set_axis(names, axis=1)
    firsts = {name: cells[name].dropna()[:9] for name in names[cells.dtypes == np.dtype(object)]}
    lists = [name for name in firsts if not all(map(pd.api.types.is_scalar, firsts[name]))]
    record.leave_out(lists, "they hold lists")
    return cells.drop(columns=lists)


def _saved_table(columns: Columns) -> QuantileTable:
    """The file of `QuantileTable.to_csv`, in which nothing is guessed, tidied or sorted."""
    cells, levels = columns.cells, saved_levels(list(columns.cells))
    roles = Roles("quantile columns", ["object"], "variable", quantiles={"": levels})
    columns.record.layout = roles.layout
    rows = _objects_and_variables(columns, roles)
    table = long_table(columns, roles, rows)
    extras = cells.loc[:, cells.columns.str.startswith(storage.PREFIX)]
    return _chosen_variables(
        storage.restore(table, rows, extras) if extras.size else table, columns
    )


def _objects_and_variables(columns: Columns, roles: Roles) -> pd.DataFrame:
    """Each row's object and variable. With no column of names, an index or a count names them."""
    cells = columns.cells
    names = pd.DataFrame({name: complete_names(cells[name]) for name in roles.objects})
    if not roles.objects:
        index, steps = cells.index, pd.RangeIndex(len(cells))
        is_own = (
            not columns.record.separator and not columns.record.sheet and not index.equals(steps)
        )
        names = pd.DataFrame({"row": index if is_own else steps + 1}, index)
    variables = cells[roles.variable] if roles.variable else pd.Series("value", cells.index)
    rows = pd.DataFrame({"object": joined_names(names), "variable": complete_names(variables)})
    return with_one_spelling(rows, columns)


def _chosen_rows(cells: pd.DataFrame, roles: Roles, options: Options) -> pd.DataFrame:
    """If a column names each row's variable, the rows of the variables that were asked for."""
    if not roles.variable or not options.variables:
        return cells
    names = read_names(cells[roles.variable])
    wanted = [name for name in names.cat.categories if key(name) in map(key, options.variables)]
    return cells[names.isin(wanted)] if wanted else cells


def _chosen_variables(table: QuantileTable, columns: Columns) -> QuantileTable:
    """Check that all of `variables=` were found, and put them in its order."""
    found = {name: find_column(name, table.variables) for name in columns.options.variables}
    for name in found:
        if not found[name] and not find_column(name, columns.cells):
            raise ValueError(
                f"There is no variable {name!r}, among {listing(list(columns.cells))}."
            )
    return table.select(list(found.values())) if found and all(found.values()) else table


def _check_units(columns: Columns, roles: Roles) -> None:
    """Where one column holds all the values, a column of units must have one for each variable."""
    unit = columns.find("unit", columns.free("text", besides=roles.used))
    if unit is None or (roles.variable is None and len(roles.values) + len(roles.quantiles) > 1):
        return
    units = read_names(columns.cells[unit])
    for variable, own in units.groupby(
        columns.cells[roles.variable] if roles.variable else lambda _: "value"
    ):
        if own.nunique() > 1:
            raise columns.options.question(
                f"The variable {variable!r} has the units {quoted(own.dropna().unique())}. "
                "Convert them to one.",
                {"If they are no units of measurement": {"roles": {unit: "attribute"}}},
            )


def _note_doubts(columns: Columns, roles: Roles, table: QuantileTable) -> None:
    options, notes = columns.options, columns.record.notes
    if options.weights is not None and options.weights not in roles.used:
        raise ValueError("Weights apply only to raw rows, several to an object, grouped with by=.")
    first = roles.objects[0] if roles.objects else ""
    if (
        first in columns.free("numbers")
        and columns.is_whole(first)
        and not with_role("row number", [first])
        and key(first) != "object"
        and not roles.sizes
    ):
        notes.append(
            f"The numbers in {first!r} were read as the names of the objects. If they are "
            "measurements, add a column of names, or choose one with by= (--by)."
        )
    if roles.layout == "single numbers" and options.layout is None:
        example = as_typed(by=next(iter(columns.free("text", besides=roles.objects)), "COLUMN"))
        notes.append(
            "Each row was read as one object, with a single number for each variable. If the rows "
            f"are measurements of groups, name the groups' column: {example}"
        )
