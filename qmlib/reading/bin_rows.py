"""Find histograms that have a row for each bin."""

from collections.abc import Iterable
from copy import deepcopy

import numpy as np
import pandas as pd

from qmlib.reading.bins import row_ends
from qmlib.reading.columns import TEXT, Columns, Roles
from qmlib.reading.headings import FREQUENCIES, key, with_role
from qmlib.reading.labels import Label, are_periods, is_clock_time, split_label
from qmlib.reading.numerals import parsed, sampled
from qmlib.reading.options import as_typed
from qmlib.reading.record import quoted
from qmlib.reading.totals import distinct_frequencies


def find_bin_rows(columns: Columns) -> Roles | None:
    """A row per bin. Its frequency is in one column, or in one for each object or variable."""
    bins = _range_columns(columns)
    return _ranged_rows(columns, bins) if bins else _numbered_rows(columns)


def holds_ranges(columns: Columns, name: str) -> bool:
    """Whether most of a column's cells are labels such as 0-4, worded alike."""
    cells = set(sampled(columns.cells[name].head(200)))
    labels = [label for cell in cells if (label := split_label(cell))]
    ranges = [label for label in labels if label.upper is not None]
    has_closed = any(not label.is_open for label in ranges)
    is_period = are_periods(labels) and not columns.has_bins
    is_alike = 2 * len({label.unit for label in labels} - {"", "year"}) <= len(labels) + 1
    return has_closed and 2 * len(ranges) >= len(cells) and is_alike and not is_period


def suggest_edges(heading: str, labels: Iterable[Label | None]) -> bool:
    """Single numbers suggest bins by their heading, or by an open end."""
    is_named = with_role("bin", [heading]) or key(heading) in ("age", "aged", "ages")
    return bool(is_named or any(label and label.is_open for label in labels))


def _range_columns(columns: Columns) -> list[str]:
    """The column of labels such as 0-4, or the two of ends, that may give each row's bin."""
    if given := columns.find("bin"):
        return [given]
    if sets := [variable for variable, found in columns.quantiles.items() if len(found) > 1]:
        found = columns.quantiles[min(sets)]
        is_alone = "" in sets or len(sets) == 1
        return list(found.values()) if is_alone and list(found) == [0, 1] else []
    labelled = [name for name in columns.free(*TEXT, "intervals") if holds_ranges(columns, name)]
    if len(labelled) > 1 and not columns.repeat(labelled[:1]):
        return []  # intervals, with a row per object
    if len(labelled) > 1 and _frequencies(columns)[0]:
        raise columns.options.question(
            f"Each of {quoted(labelled)} could hold the bins.",
            {f"If {name!r} does": {"roles": {name: "bin"}} for name in labelled},
        )
    return labelled[-1:]


def _frequencies(columns: Columns) -> tuple[list[str], str | None]:
    """The columns whose role or heading says that they hold frequencies, and their kind."""
    given = {n: "count" if role == "weight" else role for n, role in columns.given.items()}
    if kind := next((role for role in given.values() if role in FREQUENCIES), None):
        return [name for name in given if given[name] == kind], kind
    numbers = columns.measurements()
    for kind in FREQUENCIES:
        if first := with_role(kind, numbers):
            # "A passing" and "B passing" are two samples, but "g retained" and "% retained" one.
            shares = {n: "%" in n or "percent" in key(n) for n in numbers if with_role(kind, [n])}
            alike = [name for name in shares if shares[name] == shares[first]]
            return alike if " " in key(first) else [first], kind
    return [], None


def _ranged_rows(columns: Columns, bins: list[str]) -> Roles | None:
    """Rows with a range each are bins if, within each object, the ranges line up."""
    numbers, (frequency, kind) = columns.measurements(bins), _frequencies(columns)
    if not numbers and not frequency:
        return None
    is_labelled = len(bins) == 1 and columns.kinds[bins[0]] != "intervals"
    try:
        ends = row_ends(columns.cells[bins], columns.options, deepcopy(columns.record))
    except ValueError:
        if frequency or (is_labelled and not columns.by):
            raise
        return None  # the layout that reads these columns names the cell

    def line_up(names: list[str]) -> bool:
        return _line_up(ends, columns.groups([*names, *columns.variable_key]), is_labelled)

    candidates = columns.name_columns([*bins, *frequency])
    names = columns.naming(candidates, line_up)
    if not columns.by and not columns.variable and line_up([]):
        # All rows make one run of bins, so a column of text may only name the bins, or the file.
        count = columns.count(candidates[:1])
        names_bins = count == len(ends) and (frequency or len(bins) == 1)
        names = [] if names_bins or (count == 1 and len(numbers) > 1) else names
    has_several = columns.count([*names, *columns.variable_key]) < len(ends)
    # With a column per object, a first column is one too, unless it numbers the bins or the file.
    taken = names or [
        name
        for name in candidates
        if columns.is_time(name) or columns.count([name]) == 1 or _is_ordered(columns, name, [])
    ]
    others = [name for name in numbers if name not in (*taken, *frequency)]
    others = columns.varying(others, names) if names else others
    if not columns.has_bins and not (has_several and line_up(names)):
        # Rows that do not line up are faulty bins, if their headings leave no doubt.
        says_bins = columns.variable or len(bins) == 1 or "lower" in key(bins[0])
        are_shares = kind in ("probability", "percent")
        may_be_raw = columns.by and others and not columns.variable
        is_sure = (says_bins and are_shares) or (has_several and (says_bins or kind != "count"))
        if not frequency or may_be_raw or not is_sure:
            return None
        if not names:
            raise ValueError("The bins repeat, but no column names their objects.")
    value = columns.find("value", others)
    return _roles(columns, names, bins, frequency or ([value] if value else others), kind)


def _line_up(ends: pd.DataFrame, group: np.ndarray, is_labelled: bool) -> bool:
    """Whether each group's rows are bins: end to end, or apart but shared among the groups."""
    alike = ["group", "unit"] if "unit" in ends else ["group"]
    rows = ends.assign(group=group).dropna(subset="lower").sort_values([*alike, "lower", "upper"])
    upper = rows["upper"].fillna(rows["lower"])
    continues = rows.duplicated(alike)
    gaps = (rows["lower"] - upper.shift()).mask(np.isclose(rows["lower"], upper.shift(), 1e-9), 0)
    gaps = gaps[continues]
    if is_labelled:  # a few of the labels may be subtotals
        return len(rows) > 0 and not rows.duplicated().any() and 3 * (gaps < 0).sum() <= len(gaps)
    is_shared = 2 * len(ends.drop_duplicates()) <= len(ends) + 1
    are_class_limits = (gaps == 1).all() and (upper - rows["lower"]).median() >= 3
    return bool((gaps >= 0).all() and (is_shared or are_class_limits or (gaps == 0).all()))


def _numbered_rows(columns: Columns) -> Roles | None:
    """Rows of a single number and its frequencies: sieves, or a table of frequencies."""
    frequency, kind = _frequencies(columns)
    given = [name for name, role in columns.given.items() if role in ("lower", "upper")]
    free = columns.free("numbers", "mixed", besides=frequency)
    edges = given or [n for n in free if not columns.is_time(n) and not columns.numbers_rows(n)]
    if columns.has_bins or (frequency and not edges and not columns.by):
        texts = columns.free("text")
        edges = [n for n in texts if all(map(is_clock_time, sampled(columns.cells[n])))] + edges
    if not edges:
        return None
    edge = with_role("bin", edges) or edges[0]
    texts = columns.free("text", besides=[edge])
    has_names = columns.by or any(columns.count([name]) > 1 for name in texts)
    if not has_names and not columns.repeat([edge]):  # a column per object
        if not columns.has_bins:
            _check_unnamed_ends(columns)
        labels = map(split_label, sampled(columns.cells[edge]))
        is_likely = (frequency or suggest_edges(edge, labels)) and _is_ordered(columns, edge, [])
        is_likely = is_likely or list(columns.cells)[1:] in (["count"], ["proportion"])  # pandas
        values = frequency or columns.measurements([edge])
        return _roles(columns, [], [edge], values, kind) if columns.has_bins or is_likely else None
    may_be_raw = list(map(key, frequency)) == ["weight"] or columns.options.weights
    is_suggested = frequency or (len(edges) == 2 and with_role("bin", edges))
    if not columns.has_bins and (may_be_raw or not is_suggested):
        return None
    edge = with_role("bin", edges) or (columns.varying(edges, columns.by) or edges)[0]
    candidates = columns.name_columns([edge, *frequency])
    names = columns.naming(candidates, lambda names: columns.tell_rows_apart([*names, edge]))
    others = columns.varying(columns.measurements([edge, *frequency, *names]), names)
    unnamed = [n for n in others if not any(with_role(kind, [n]) for kind in FREQUENCIES)]
    is_shared = 3 * columns.count([edge]) <= 2 * len(columns.cells)
    is_table = columns.has_bins or (
        columns.tell_rows_apart([*names, edge])
        and not columns.tell_rows_apart(names)
        and (is_shared or (frequency and _is_ordered(columns, edge, names)))
        and len(unnamed) == (0 if frequency else 1)
        and columns.by in ([], names)
    )
    return _roles(columns, names, [edge], frequency or others, kind) if is_table else None


def _check_unnamed_ends(columns: Columns) -> None:
    """Ask about two columns in which each row starts where the one before it ended."""
    numbers = columns.measurements()
    if len(numbers) < 3 or len(columns.cells) < 3:
        return
    lower, upper = (parsed(columns.cells[name], ".").to_numpy() for name in numbers[:2])
    if (lower[1:] == upper[:-1]).all() and (lower < upper).all():
        kind = "percent" if "%" in numbers[2] else "count"
        roles = dict(zip(numbers, ["lower", "upper", kind], strict=False))
        raise columns.options.question(
            f"The columns {quoted(numbers[:2])} seem to be the ends of bins.",
            {
                f"If {numbers[2]!r} holds their frequencies": {"roles": roles},
                "If each row is an object": {"layout": "points"},
            },
        )


def _is_ordered(columns: Columns, edge: str, names: list[str]) -> bool:
    numbers = parsed(columns.cells[edge], columns.options.decimal or ".")
    steps = numbers.groupby(columns.groups(names)).diff().dropna()
    return len(steps) > 1 and bool((steps > 0).all() or (steps < 0).all())


def _roles(
    columns: Columns, names: list[str], bins: list[str], values: list[str], kind: str | None
) -> Roles | None:
    """With no column of names, each column of frequencies is an object; else, a variable."""
    if not values:
        return None
    if not columns.options.variables:
        values = distinct_frequencies(values, columns.record)
    if not names:
        return Roles("a column per object", [], None, values, bins=bins, frequency=kind)
    if kind is None and not columns.has_bins:
        raw = {"by": names, "layout": "raw"}
        if len(values) > 1:
            raise columns.options.question(
                f"The rows line up as bins, but no heading says what {quoted(values)} hold.",
                {
                    "If each holds frequencies": {"layout": "histograms"},
                    "If only the first does": {"roles": {values[0]: "count"}},
                    "If they are raw measurements": raw,
                },
            )
        columns.record.notes.append(
            f"The rows were read as bins, with {values[0]!r} as their counts. If they are raw "
            f"measurements: {as_typed(**raw)}"
        )
    objects, variable = columns.objects_and_variable(names)
    return Roles("long histograms", objects, variable, values, bins=bins, frequency=kind)
