"""Find histograms: those with a column for each bin, and those with a row for each."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from qmlib.reading.bins import row_ends
from qmlib.reading.columns import TEXT, Columns
from qmlib.reading.headings import FREQUENCIES, key, with_role
from qmlib.reading.labels import Label, are_periods, label_ends, split_label
from qmlib.reading.numerals import is_number, parsed, sampled
from qmlib.reading.options import as_typed
from qmlib.reading.record import quoted
from qmlib.reading.roles import Roles


def find_bin_columns(columns: Columns) -> Roles | None:
    """A column per bin, and a row per object or per object and variable."""
    variables = _binned_variables(columns)
    if not variables:
        return None
    taken = [name for names in variables.values() for name in names]
    found = (name for q in columns.quantiles.values() if len(q) > 1 for name in q.values())
    quantiles = [name for name in found if name not in taken]
    if quantiles and not _is_asked_for(columns):
        raise columns.options.question(
            f"There are quantiles ({quoted(quantiles)}) and also bins ({quoted(taken)}).",
            {
                "For the quantiles": {"variables": quantiles},
                "For the bins": {"layout": "histograms"},
            },
        )
    within = [columns.variable] if columns.variable else []
    names = columns.naming(
        columns.name_columns(taken), lambda names: not columns.repeat([*names, *within])
    )
    if len(variables) > 1 and not columns.by:
        return Roles("a column per bin", names, bin_columns=variables)
    objects, variable = columns.objects_and_variable(names)
    return Roles("a column per bin", objects, variable, bin_columns=variables)


def find_bin_rows(columns: Columns) -> Roles | None:
    """A row per bin. Its frequency is in one column, or in one for each object or variable."""
    bins = _range_columns(columns)
    return _ranged_rows(columns, bins) if bins else _numbered_rows(columns)


def _is_asked_for(columns: Columns) -> bool:
    options, roles = columns.options, set(columns.given.values())
    return bool(
        options.layout or options.edges or options.frequency or roles & {"bin", *FREQUENCIES}
    )


def _binned_variables(columns: Columns) -> dict[str, list[str]]:
    """Each variable's columns, if their headings are the labels of bins."""
    named = [
        name for found in columns.quantiles.values() if len(found) > 1 for name in found.values()
    ]
    labels = {
        name: label
        for name, heading in columns.headings.items()
        if columns.kinds[name] in ("numbers", "mixed", "empty") and (label := split_label(heading))
        if columns.chosen(name, label.before) and not (name in named and _is_quantile(label))
    }
    alike: dict[frozenset[str], dict[str, Label]] = {}
    for name, label in labels.items():
        alike.setdefault(label.words, {})[name] = label
    lone = {n: x for group in alike.values() if len(group) == 1 for n, x in group.items()}
    groups = [group for group in alike.values() if len(group) > 1]
    if len(groups) == 1:  # "Under 5" may stand beside "Age 5-9"
        words = next(iter(groups[0].values())).words
        groups[0] |= {n: x for n, x in lone.items() if x.upper and x.words < words}
    groups = [group for group in groups if _are_bins(columns, group)]
    order = list(columns.cells)
    places = [order.index(name) for group in groups for name in group]
    for name in order[max(min(places, default=0) - 1, 0) : max(places, default=-2) + 2]:
        inside = min(places) < order.index(name) < max(places)
        is_like_a_bin = (name in lone and lone[name].upper) or (inside and name[0].isdigit())
        if is_like_a_bin and order.index(name) not in places and name not in columns.given:
            raise columns.options.question(
                f"The column {name!r} stands among bins, but is not labelled as they are. If it "
                "is a bin, label it in their way and unit.",
                {"If it is no bin": {"roles": {name: "attribute"}}},
            )
    variables = {}
    for group in groups:
        label = Counter(x._replace(lower="", upper="") for x in group.values()).most_common()[0][0]
        name = label.before if len(groups) == 1 else f"{label.before} {label.after}".strip()
        variables[name or "value"] = sorted(group, key=order.index)
    return variables


def _is_quantile(label: Label) -> bool:
    """Whether a heading with one number is like D50 or 25%, and not like 0.5 or phi 0.5."""
    return (
        label.upper is None
        and bool(label.before or label.after)
        and not with_role("bin", [label.before])
    )


def _are_bins(columns: Columns, group: dict[str, Label]) -> bool:
    labels = list(group.values())
    if are_periods(labels) and not _is_asked_for(columns):
        return False
    if sum(label.upper is not None for label in labels) * 2 > len(labels):
        ends = label_ends(labels, columns.record)
        ends["upper"] = ends["upper"].fillna(ends["lower"])
        lower, upper = ends.sort_values("lower").to_numpy().T
        narrowest = np.minimum(upper[1:] - lower[1:], upper[:-1] - lower[:-1])
        reach = np.where(np.isinf(narrowest), 1, np.maximum(narrowest, 1))
        meet = lower[1:] - upper[:-1] <= reach
        return bool((lower <= upper).all() and 2 * meet.sum() >= len(meet))
    return _are_edges(columns, group)


def _are_edges(columns: Columns, group: dict[str, Label]) -> bool:
    """Whether headings that are single numbers may be bins, rather than levels or x1, x2, x3."""
    label, names = next(iter(group.values())), columns.name_columns(group)
    first = columns.cells.columns[0]
    if not names or (
        with_role("bin", [first]) and columns.kinds[first] != "text" and first not in group
    ):
        return False  # the rows are the bins
    if _is_asked_for(columns):
        return not columns.find("bin") and not any(_holds_ranges(columns, name) for name in names)
    found = columns.quantiles.get("", {})
    levels = [level for level, name in found.items() if name in group]
    is_symmetric = np.allclose(levels, 1 - np.flip(levels)) and "." in "".join(group)
    if len(levels) == len(group) and (columns.variable or len(found) > len(group) or is_symmetric):
        return False
    if len(group) < 3 or (columns.by and not columns.variable and columns.repeat(columns.by)):
        return False
    totals = sum(parsed(columns.cells[name].head(200), ".").fillna(0) for name in group)
    return not label.before or _suggests_edges(label.before, list(group.values()), totals)


def _suggests_edges(heading: str, labels: list[Label], totals: pd.Series) -> bool:
    """Single numbers suggest bins by their heading, an open end, or frequencies with one total."""
    is_shared = len(totals) > 1 and any(np.allclose(totals, x, rtol=0.015) for x in (1, 100))
    is_named = with_role("bin", [heading]) or key(heading) in ("age", "aged", "ages")
    return bool(is_named or is_shared or any("inf" in f"{x.lower}{x.upper}" for x in labels))


def _range_columns(columns: Columns) -> list[str]:
    """The column of labels such as 0-4, or the two of ends, that rows might be bins by."""
    if given := columns.find("bin"):
        return [given]
    pairs = {v: list(found.values()) for v, found in columns.quantiles.items() if len(found) > 1}
    if pairs:
        variable = "" if "" in pairs else next(iter(pairs))
        is_alone = variable == "" or len(pairs) == 1
        return pairs[variable] if is_alone and list(columns.quantiles[variable]) == [0, 1] else []
    labelled = [name for name in columns.free(*TEXT, "intervals") if _holds_ranges(columns, name)]
    if len(labelled) > 1 and not columns.repeat(labelled[:1]):
        return []
    if len(labelled) > 1 and columns.find("count", columns.free("numbers")):
        raise columns.options.question(
            f"Each of {quoted(labelled)} could hold the bins.",
            {f"If {name!r} does": {"roles": {name: "bin"}} for name in labelled},
        )
    return labelled[-1:]


def _holds_ranges(columns: Columns, name: str) -> bool:
    cells = set(sampled(columns.cells[name].head(200)))
    labels = [label for cell in cells if (label := split_label(cell))]
    closed = [x for x in labels if x.upper not in (None, "inf") and x.lower != "-inf"]
    ranges = sum(label.upper is not None for label in labels)
    is_period = are_periods(labels) and not _is_asked_for(columns)
    one_kind = len({label.words for label in labels}) * 2 <= len(labels) + 1
    return bool(closed) and 2 * ranges >= len(cells) and one_kind and not is_period


def _frequency_column(columns: Columns, among: list[str]) -> tuple[str | None, str | None]:
    """The column whose role or heading says that it holds frequencies, and their kind."""
    given = [(name, role) for name, role in columns.given.items() if role in FREQUENCIES]
    named = [(name, role) for role in FREQUENCIES if (name := with_role(role, among))]
    weights = [(name, "count") for name, role in columns.given.items() if role == "weight"]
    return next(iter(given + weights + named), (None, None))


def _ranged_rows(columns: Columns, bins: list[str]) -> Roles | None:
    numbers = columns.measurements(bins)
    frequency, kind = _frequency_column(columns, numbers)
    if not numbers and not frequency:
        return None
    try:
        ends = row_ends(columns.cells[bins], columns.options, replace(columns.record))
    except ValueError:  # the layout that reads these columns names the cell
        ends = pd.DataFrame(np.nan, columns.cells.index, ["lower", "upper"])
    is_labelled = len(bins) == 1 and columns.kinds[bins[0]] != "intervals"
    within = [columns.variable] if columns.variable else []

    def line_up(names: list[str]) -> bool:
        return _line_up(ends, columns.groups([*names, *within]), is_labelled)

    candidates = columns.name_columns([*bins, frequency])
    is_one_histogram = not columns.by and not within and line_up([]) and len(ends) > 1
    if candidates:  # unless they name its bins, they name objects
        is_one_histogram &= not columns.repeat(candidates[:1]) and bool(frequency or len(bins) == 1)
    names = [] if is_one_histogram else columns.naming(candidates, line_up)
    if names and not line_up(names) and not within:
        names = columns.by or candidates[:1]
    has_several = columns.count([*names, *within]) < len(ends)
    others = columns.varying([n for n in numbers if n not in (*names, frequency)], names)
    if not _is_asked_for(columns) and not (has_several and line_up(names)):
        # Rows that do not line up are faulty bins only if their headings leave no doubt.
        is_plain = within or len(bins) == 1 or "lower" in key(bins[0])
        is_single = kind in ("probability", "percent") and is_plain
        if not frequency or (columns.by and others and not within):
            return None
        if not (is_single or (has_several and (is_plain or kind != "count"))):
            return None
    frequency = frequency or columns.find("value", others)
    return _histogram_roles(columns, names, bins, [frequency] if frequency else others, kind)


def _line_up(ends: pd.DataFrame, group: np.ndarray, is_labelled: bool) -> bool:
    """Whether each group's rows are bins: end to end, or apart but shared among the groups."""
    rows = ends.assign(group=group).dropna(subset="lower").sort_values(["group", "lower", "upper"])
    upper = rows["upper"].fillna(rows["lower"])
    gaps = (rows["lower"] - upper.shift())[rows["group"].duplicated()]
    overlaps = gaps < -1e-9 * rows["lower"].abs()[gaps.index].clip(upper=1e300)
    if is_labelled:  # a few of the labels may be subtotals
        return len(rows) > 0 and not rows.duplicated().any() and 3 * overlaps.sum() <= len(gaps)
    is_shared = 2 * len(ends.drop_duplicates()) <= len(ends) + 1
    meet = np.isclose(gaps, 0).all() or (
        (gaps == 1).all() and (upper - rows["lower"]).median() >= 3
    )
    return len(rows) > 0 and not overlaps.any() and bool(is_shared or meet)


def _numbered_rows(columns: Columns) -> Roles | None:
    """Rows that name their bin by a single number: sieves, or a table of frequencies."""
    numbers = columns.measurements()
    frequency, kind = _frequency_column(columns, numbers)
    is_asked_for = _is_asked_for(columns)
    if not is_asked_for and frequency and (key(frequency) == "weight" or columns.options.weights):
        return None
    edges = [
        n for n in columns.free("numbers", "mixed") if n != frequency and not columns.is_time(n)
    ]
    edges = [name for name, role in columns.given.items() if role in ("lower", "upper")] or edges
    edges = [name for name in edges if not columns.numbers_rows(name)]
    if not edges or len(columns.cells) < 2:
        return None
    first, others = edges[0], [name for name in numbers if name != edges[0]]
    if not columns.by and not columns.free("text") and not columns.repeat([first]):
        _check_unnamed_ends(columns, numbers)
        labels = [x for cell in sampled(columns.cells[first]) if (x := split_label(cell))]
        totals = pd.Series([parsed(columns.cells[name], ".").sum() for name in others])
        suggested = first == columns.cells.columns[0] and _suggests_edges(first, labels, totals)
        if is_asked_for or ((suggested or frequency) and _is_ordered(columns, first)):
            return _histogram_roles(
                columns, [], [first], [frequency] if frequency else others, kind
            )
        return None
    if not (is_asked_for or frequency or (len(edges) == 2 and with_role("bin", edges))):
        return None
    edge = with_role("bin", edges) or next(iter(columns.varying(edges, columns.by)), first)
    within = [name for name in (edge, columns.variable) if name]
    candidates = columns.name_columns([edge, frequency])
    names = columns.naming(candidates, lambda names: not columns.repeat([*names, *within]))
    others = columns.varying([n for n in numbers if n not in (edge, frequency, *names)], names)
    is_shared = 3 * columns.count([edge]) <= 2 * len(columns.cells) and columns.repeat(
        names or [edge]
    )
    is_table = (
        is_shared and len(others) == (not frequency) and not columns.repeat([*names, *within])
    )
    if not is_asked_for and (not is_table or (columns.by and names != columns.by)):
        return None
    return _histogram_roles(columns, names, [edge], [frequency] if frequency else others, kind)


def _is_ordered(columns: Columns, name: str) -> bool:
    cells = columns.cells[name]
    numbers = parsed(cells[cells.map(is_number).astype(bool)], columns.options.decimal or ".")
    return len(numbers) > 2 and (numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing)


def _check_unnamed_ends(columns: Columns, numbers: list[str]) -> None:
    """Ask about two columns in which each row starts where the one before it ended."""
    if len(numbers) < 3 or len(columns.cells) < 3 or _is_asked_for(columns):
        return
    lower, upper = (parsed(columns.cells[name], ".").to_numpy() for name in numbers[:2])
    if (lower[1:] == upper[:-1]).all() and (lower < upper).all():
        ends = {numbers[0]: "lower", numbers[1]: "upper"}
        raise columns.options.question(
            f"The columns {quoted(numbers[:2])} seem to be the ends of bins.",
            {
                f"If {numbers[2]!r} holds their frequencies": {
                    "roles": ends | {numbers[2]: "count"}
                },
                "If each row is an object": {"layout": "points"},
            },
        )


def _histogram_roles(
    columns: Columns, names: list[str], bins: list[str], values: list[str], kind: str | None
) -> Roles | None:
    """With no column of names, each column of frequencies is an object; else, a variable."""
    if not values:
        return None
    if not names:
        return Roles("a column per object", [], None, values, bins=bins, frequency=kind)
    if kind is None and not _is_asked_for(columns):
        otherwise = {"by": names, "layout": "raw"}
        if len(values) > 1:
            raise columns.options.question(
                f"The rows line up as bins, but no heading says what {quoted(values)} hold.",
                {
                    "If each holds frequencies": {"layout": "histograms"},
                    "If only the first does": {"roles": {values[0]: "count"}},
                    "If they are raw measurements": otherwise,
                },
            )
        if len(bins) > 1 or _holds_ranges(columns, bins[0]):
            columns.record.notes.append(
                f"The rows were read as bins, with {values[0]!r} as their counts. If they are raw "
                f"measurements: {as_typed(**otherwise)}"
            )
    objects, variable = columns.objects_and_variable(names)
    return Roles("long histograms", objects, variable, values, bins=bins, frequency=kind)
