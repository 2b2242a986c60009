"""Find the layout of raw rows: a column per variable, melted, or a column per object."""

import numpy as np
import pandas as pd

from qmlib.reading.columns import TEXT, Columns, Roles
from qmlib.reading.headings import with_role
from qmlib.reading.numerals import MISSING, parsed, why_unread
from qmlib.reading.options import as_typed
from qmlib.reading.record import quoted


def find_raw_rows(columns: Columns) -> Roles | None:
    """Several rows per object. If the roles have no objects, each column of values is one."""
    options, weights = columns.options, columns.find("weight")
    if options.layout is None and not (columns.by and columns.repeat(columns.by)):
        return None
    if samples := _sample_columns(columns):
        _check_first_sample(columns, samples)
        return Roles("raw rows", [], values=samples)
    objects = columns.by or columns.name_columns([])[:1]
    if not objects:
        raise ValueError("No column names the objects. Name one with by= (--by).")
    value = columns.find("value", columns.free("numbers", "mixed"))
    if columns.variable and (melted := value or _melted_values(columns, objects)):
        return Roles("raw rows", objects, columns.variable, [melted], weights=weights)
    values = columns.measurements(objects)
    if not values and not columns.free("empty"):
        for name in columns.free("text"):
            if reason := why_unread(columns.cells[name]):
                raise ValueError(f"The cells of {name!r} are left out, because {reason}.")
    if value or len(values) == 1 or _only_place_rows(columns, objects, values[:-1]):
        _check_pooling(columns, objects, value or values[-1])
    if list(columns.quantiles.get("", {})) == [0, 1] and options.layout is None:
        columns.record.notes.append(
            "The rows were read as raw measurements, since their ranges do not line up as bins. "
            "If they are bins, they must not overlap."
        )
    return Roles("raw rows", objects, None, values, weights=weights)


def _sample_columns(columns: Columns) -> list[str]:
    """The columns that may each be one object's sample, as no column names objects."""
    if columns.by or columns.variable or columns.find("weight"):
        return []
    names = columns.name_columns([], numbered=False)
    if any(columns.kinds[name] in TEXT or columns.repeat([name]) for name in names):
        return []
    samples = columns.measurements(names)
    return samples if len(samples) > 1 else []


def _are_ragged(columns: Columns, names: list[str]) -> bool:
    last = columns.cells.iloc[-1:][names].astype("str").fillna("")
    return any(cell.strip() in MISSING for cell in last.to_numpy().ravel())


def _check_first_sample(columns: Columns, samples: list[str]) -> None:
    """Whole numbers in the first column may number the objects or the rows."""
    for name in set(columns.name_columns([])) & set(samples):
        is_sorted = parsed(columns.cells[name], ".").is_monotonic_increasing
        if is_sorted or (columns.repeat([name]) and not _are_ragged(columns, samples)):
            raise columns.options.question(
                f"The whole numbers in {name!r} may be no measurements.",
                {
                    "If each column is one object's sample": {"roles": {name: "value"}},
                    "If they name the objects": {"by": [name]},
                    "If they number the rows": {"ignore": [name]},
                },
            )


def ask_about_samples(columns: Columns) -> None:
    """Columns of unequal length, with no names beside them, are how a lab sheet holds groups."""
    if columns.options.missing or columns.quantile_columns or columns.free("intervals"):
        return
    if (samples := _sample_columns(columns)) and _are_ragged(columns, samples):
        raise columns.options.question(
            f"The columns {quoted(samples)} differ in length.",
            {
                "If each column is one object's sample": {"layout": "raw"},
                "If each row is an object, to leave out those with gaps": {"missing": "omit"},
            },
        )


def _melted_values(columns: Columns, objects: list[str]) -> str | None:
    """Beside a column that names variables, the only column of numbers holds their values."""
    numbers = columns.free("numbers", "mixed", besides=objects)
    likely = [n for n in numbers if not columns.numbers_rows(n) and not columns.is_time(n)]
    if len(likely) > 1 and columns.varying(columns.variable_key, objects):
        answers = {f"If the values are in {n!r}": {"roles": {n: "value"}} for n in likely[-5:]}
        raise columns.options.question(
            f"{columns.variable!r} seems to name variables, but no column is called value.",
            {
                **answers,
                "If each column of numbers is a variable": {"ignore": columns.variable_key},
            },
        )
    return likely[0] if len(likely) == 1 else None


def _only_place_rows(columns: Columns, objects: list[str], numbers: list[str]) -> bool:
    """Whether these are keys, such as years: few whole numbers that tell rows apart with a text."""
    if not numbers or not all(map(columns.is_whole, numbers)):
        return False
    head = columns.cells.head(10_000)
    texts = [n for n in columns.free("text", besides=objects) if 2 * head[n].nunique() <= len(head)]
    are_few = 2 * len(head[numbers].drop_duplicates()) <= len(head)
    return bool(texts) and are_few and not head.duplicated([*objects, *numbers, *texts]).any()


def _check_pooling(columns: Columns, objects: list[str], value: str) -> None:
    """Beside a lone column of values, a column of text may name what each one measures."""
    options, cells = columns.options, columns.cells
    texts = columns.free("text", besides=objects)
    texts = [name for name in texts if not columns.is_time(name) and not why_unread(cells[name])]
    if not texts:
        return
    # Melted rows are often sorted by variable, so the first rows would show only one.
    drawn = np.random.default_rng(0).choice(len(cells), min(len(cells), 10_000), replace=False)
    rows = cells[[*objects, *texts, value]].iloc[np.sort(drawn)]
    shared = [name for name in texts if 2 * rows[name].nunique() <= len(rows)]
    pooled = [name for name in shared if rows.groupby(objects)[name].nunique().max() > 1]
    for name in pooled:
        is_likely = with_role("value", [value]) or (
            not options.variables and _parts_values(rows, objects, name, value)
        )
        if is_likely and columns.given.get(value) != "value" and not with_role("unit", [name]):
            raise options.question(
                f"The rows of an object differ in {name!r}.",
                {
                    "If it names variables": {"roles": {name: "variable"}},
                    "To pool the rows": {"roles": {value: "value"}},
                },
            )
    for name in pooled[:1]:
        columns.record.notes.append(
            f"Rows were pooled whatever their {name!r}. If that column names variables: "
            f"{as_typed(roles=options.roles | {name: 'variable'})}"
        )


def _parts_values(rows: pd.DataFrame, objects: list[str], name: str, value: str) -> bool:
    """Whether a text acts as variables do: objects share its groups, which hardly overlap."""
    is_shared = 2 * rows.groupby(objects)[name].nunique().median() > rows[name].nunique()
    ranks = parsed(rows[value], ".").rank()
    return bool(is_shared and 2 * ranks.groupby(rows[name].array).var().mean() < ranks.var())
