"""Read a table in one pass: source → cells → a role for each column → table."""

import warnings
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qmlib.quantiles import storage
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.attributes import constant_columns, in_order_of_time, with_attributes
from qmlib.reading.columns import Columns, Roles
from qmlib.reading.detection import assign_roles
from qmlib.reading.exports import as_plain_table
from qmlib.reading.headings import is_marker, key, saved_levels, with_role
from qmlib.reading.layouts import LAYOUTS, long_table, refuse_repeats
from qmlib.reading.margins import is_blank
from qmlib.reading.names import complete_names, joined_names, one_spelling, with_one_spelling
from qmlib.reading.numerals import read_numbers, with_clear_brackets, with_seconds
from qmlib.reading.options import Options, as_typed
from qmlib.reading.pieces import first_rows, summarise_pieces
from qmlib.reading.raw_rows import combine, summarise
from qmlib.reading.record import Record, quoted
from qmlib.reading.rsda import rsda_table
from qmlib.reading.sources import WORKBOOKS, read_cells
from qmlib.reading.totals import without_totals

_MANY_ROWS = 20_000  # with by=, more are nearly always raw rows, which join their own spellings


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
        The columns that name the objects. Raw rows need it, unless each column is one object's
        sample: then pass `layout="raw"`.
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
    table = _read_in_pieces(source, settings, record) if settings.by else None
    if table is None:
        table = _read(read_cells(source, settings, record), settings, record)
    record.notes = list(dict.fromkeys(record.notes))
    if record.layout != "raw rows" and settings.levels is not None:
        table = table.at_levels(settings.levels)
    return table, record


def _read(cells: pd.DataFrame, options: Options, record: Record) -> QuantileTable:
    if cells.empty:
        raise ValueError("The table has no rows.")
    if any(map(is_marker, cells)):
        record.layout = "RSDA"
        return rsda_table(cells, options, record)
    cells = _usable_columns(cells, options, record)

    if saved_levels(list(cells)) and not cells.iloc[:, :2].duplicated().any():
        return _saved_table(Columns(cells, options, record))
    cells = as_plain_table(cells, record)
    if not options.by or len(cells) <= _MANY_ROWS:
        cells = with_one_spelling(cells, record)
    cells = with_clear_brackets(without_totals(cells, options, record), record)
    columns = Columns(cells, options, record)
    roles = assign_roles(columns)
    record.layout = roles.layout
    if roles.layout == "raw rows" and not roles.objects:
        return _column_samples(columns, roles)
    if roles.layout == "raw rows":
        summary = summarise(columns.cells, roles, options, record)
        return _finished(*combine([summary], roles, options, record), columns, roles)
    cells = roles.chosen_rows(columns.cells, options)
    if cells.empty:
        raise ValueError(f"There is no variable {quoted(options.variables)} in {roles.variable!r}.")
    roles.check_units(roles.units(cells), options)
    rows = _objects_and_variables(cells, roles, record)
    if not roles.bins and not roles.level:
        refuse_repeats(columns, roles, rows)
    table = LAYOUTS[roles.layout](columns, roles, rows)
    _note_doubts(columns, roles)
    if not roles.objects and (roles.bins or roles.level):  # the columns are the objects
        return _finished(table, pd.DataFrame(index=table.index), columns, roles)
    others = [name for name in cells if name in roles.objects or name not in roles.used]
    return _finished(table, constant_columns(cells[others], rows["object"]), columns, roles)


def _read_in_pieces(source: Any, options: Options, record: Record) -> QuantileTable | None:
    """Read raw rows without holding them all, if the source is one that may be large."""
    head = first_rows(source)
    if head is None or head.empty:
        return None
    head = _usable_columns(head, options, record)
    if assign_roles(Columns(head, options, Record())).layout not in ("raw rows", "single numbers"):
        return None
    columns = Columns(head, replace(options, layout="raw"), record)
    # A column may be empty at first, and filled further down.
    columns.kinds |= dict.fromkeys(columns.cells.select_dtypes("number"), "numbers")
    roles = assign_roles(columns)
    record.layout = roles.layout
    work = partial(summarise, roles=roles, options=options, record=record)
    summaries = summarise_pieces(source, list(columns.cells), roles.objects, work)
    return _finished(*combine(summaries, roles, options, record), columns, roles)


def _column_samples(columns: Columns, roles: Roles) -> QuantileTable:
    """Stack columns that are each one object's sample, and read them as any raw rows."""
    options, record = columns.options, columns.record
    numbers = read_numbers(columns.cells[roles.values], options, record)
    rows = numbers.unstack().dropna().rename_axis(["object", "row"]).reset_index(name="value")
    stacked = Roles("raw rows", ["object"], values=["value"])
    table, _ = combine([summarise(rows, stacked, options, record)], stacked, options, record)
    return _finished(table, pd.DataFrame(index=table.index), columns, roles)


def _finished(
    table: QuantileTable, constants: pd.DataFrame, columns: Columns, roles: Roles
) -> QuantileTable:
    table = columns.chosen_variables(table)
    table = with_attributes(table, constants, columns, roles)
    return in_order_of_time(table, constants.filter(roles.objects))


def _usable_columns(cells: pd.DataFrame, options: Options, record: Record) -> pd.DataFrame:
    """Drop blank columns and lists, number those with no heading, and put durations in seconds."""
    kept = [j for j, name in enumerate(cells) if name or not is_blank(cells.iloc[:, j]).all()]
    names = pd.Index([cells.columns[j] or f"column {j + 1}" for j in kept])
    cells = cells.iloc[:, kept] if len(kept) < cells.shape[1] else cells
    cells, ignored = cells.set_axis(names, axis=1), set(map(key, options.ignore))
    if repeated := list(names[names.duplicated()].unique()):
        if wanted := [name for name in repeated if key(name) not in ignored]:
            raise options.question(
                f"The column {wanted[0]!r} appears twice. Give each column a heading of its own.",
                {"Or, to do without them": {"ignore": wanted}},
            )
        cells, names = cells.loc[:, ~names.duplicated()], names.unique()
    firsts = {name: cells[name].dropna()[:9] for name in names[cells.dtypes == np.dtype(object)]}
    lists = [name for name in firsts if not all(map(pd.api.types.is_scalar, firsts[name]))]
    record.leave_out(lists, "they hold lists")
    return with_seconds(cells.drop(columns=lists), options, record)


def _saved_table(columns: Columns) -> QuantileTable:
    """The file of `QuantileTable.to_csv`, in which nothing is guessed, tidied or sorted."""
    cells, levels = columns.cells, saved_levels(list(columns.cells))
    roles = Roles("quantile columns", ["object"], "variable", quantiles={"": levels})
    columns.record.layout = roles.layout
    rows = _objects_and_variables(cells, roles, columns.record)
    table = long_table(columns, roles, rows)
    extras = cells.loc[:, cells.columns.str.startswith(storage.PREFIX)]
    table = storage.restore(table, rows, extras) if extras.size else table
    return columns.chosen_variables(table)


def _objects_and_variables(cells: pd.DataFrame, roles: Roles, record: Record) -> pd.DataFrame:
    """Each row's object and variable. With no column of names, an index or a count names them."""
    names = pd.DataFrame({name: complete_names(cells[name]) for name in roles.objects})
    if not roles.objects:
        steps = pd.RangeIndex(len(cells))
        is_named = not (record.separator or record.sheet or cells.index.equals(steps))
        names = pd.DataFrame({"row": cells.index if is_named else steps + 1}, cells.index)
    variables = cells[roles.variable] if roles.variable else pd.Series("value", cells.index)
    rows = pd.DataFrame({"object": joined_names(names), "variable": complete_names(variables)})
    # In a full table with a row for each, names that are spelt alike are still different names.
    is_complete = not roles.bins and len(rows.drop_duplicates()) == rows.nunique().prod()
    return rows if is_complete else rows.apply(one_spelling, record=record)


def _note_doubts(columns: Columns, roles: Roles) -> None:
    options, notes = columns.options, columns.record.notes
    if options.weights is not None and columns.find("weight") not in roles.used:
        raise ValueError("Weights apply only to raw rows, several to an object, grouped with by=.")
    for name in set(roles.objects[:1]) & set(columns.free("numbers")):
        is_name = any(with_role(role, [name]) for role in ("object", "row number", "time"))
        if columns.is_whole(name) and not is_name and not roles.sizes:
            notes.append(
                f"The numbers in {name!r} were read as the names of the objects. If they are "
                "measurements, add a column of names, or choose one with by= (--by)."
            )
    if roles.layout == "single numbers" and options.layout is None:
        notes.append(
            "Each row was read as one object, with a single number for each variable. If the rows "
            "are measurements of groups, name the groups' column with by= (--by). If the "
            "columns are bins, ordered answers or quantiles, give each a heading such as 0-1 or "
            "10% with roles= (--role)."
        )
        if not roles.objects:
            notes[-1] += f" If each column is one object's sample: {as_typed(layout='raw')}"
