"""Find a table's layout, and so the role of each column.

Each finder returns the roles if the table has its layout, and None if not. The finders of
histograms are in `bin_columns` and `bin_rows`, and that of raw rows is in `raw_layouts`.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np

from qmlib.core.names import listing
from qmlib.reading.answers import likely_scores
from qmlib.reading.bin_columns import find_bin_columns
from qmlib.reading.bin_rows import find_bin_rows, holds_ranges
from qmlib.reading.columns import TEXT, Columns, Roles
from qmlib.reading.headings import SUMMARIES, split_heading, with_role
from qmlib.reading.numerals import ends_of, first_word, is_number, is_unit, parsed, sampled
from qmlib.reading.raw_layouts import ask_about_samples, find_raw_rows
from qmlib.reading.record import quoted

_UNNAMED = re.compile(r"(?:column |level_|Unnamed: )\d+|index")


def assign_roles(columns: Columns) -> Roles:
    """The roles in the first layout that fits, among those that the options allow."""
    layout = columns.options.layout or ("histograms" if columns.has_bins else None)
    bins = (find_bin_columns, find_bin_rows)
    questions = (_ask_about_answers, ask_about_samples)
    finders: dict[str | None, Sequence[Callable[[Columns], Roles | None]]] = {
        None: (*bins, _level_rows, _quantile_rows, *questions, find_raw_rows, _wide),
        "histograms": (*bins, _ask_about_answers),
        "quantiles": (_level_rows, _quantile_rows, _wide),
        "raw": (find_raw_rows,),
        "points": (_wide,),
    }
    if layout in (None, "quantiles"):
        _check_box_plot(columns)
    for find in finders[layout]:
        if roles := find(columns):
            _check_quarters(columns, roles)
            return replace(roles, unit=_unit_column(columns, roles))
    raise ValueError(
        f"No bins were found among {listing(list(columns.cells))}. Name the columns' roles with "
        "roles= (--role): bin, or lower and upper; and count."
    )


def _check_box_plot(columns: Columns) -> None:
    """Between a minimum and a maximum, as ggplot2 has them, lower and upper may be quartiles."""
    names = list(columns.headings)
    parts = [split_heading(heading) or ("", heading) for heading in columns.headings.values()]
    for j in range(len(names) - 4):
        if [parts[j + step][1] for step in (0, 1, 3, 4)] == ["min", "lower", "upper", "max"]:
            inner = names[j + 1 : j + 4]
            roles = {n: f"{parts[j][0]} {25 * i}%".strip() for i, n in enumerate(inner, 1)}
            raise columns.options.question(
                f"The columns {quoted(inner)} stand between a minimum and a maximum.",
                {"If they are quartiles": {"roles": roles}, "If not": {"ignore": inner[::2]}},
            )


def _check_quarters(columns: Columns, roles: Roles) -> None:
    """With no minimum, median or maximum beside them, Q1 to Q3 may be quarters or questions."""
    for names in (list(found.values()) for found in roles.quantiles.values()):
        words = [(split_heading(columns.headings.get(name, "")) or ("", ""))[1] for name in names]
        if words == ["q1", "q2", "q3"] and columns.options.layout is None:
            raise columns.options.question(
                f"The columns {quoted(names)} may be quartiles, or else quarters or questions.",
                {
                    "If they are quartiles": {"layout": "quantiles"},
                    "If each is a variable": {"layout": "points"},
                },
            )


def _ask_about_answers(columns: Columns) -> None:
    """Ordered answers in the headings, or in a column that tells the rows apart, need scores."""
    if columns.quantile_columns or columns.free("intervals"):
        return
    scores = likely_scores(columns.free("numbers"))
    for name in columns.free("text"):
        found = likely_scores(dict.fromkeys(sampled(columns.cells[name].head(200))))
        if found and name in columns.naming(columns.name_columns([]), columns.tell_rows_apart):
            scores = scores or found
    if scores:
        are_raw = columns.by and columns.repeat(columns.by)
        raise columns.options.question(
            f"{quoted(list(scores))} seem to be ordered answers, which need scores. Check those "
            "below, and add any answer that they lack.",
            {
                "If the numbers count answers": {"roles": scores, "edges": "exact"},
                "If they are measurements": {"layout": "raw" if are_raw else "points"},
            },
        )


def _unit_column(columns: Columns, roles: Roles) -> str | None:
    """The column of units, in a table that has all its values in the same columns."""
    texts = columns.free("text", besides=roles.used)
    if len(roles.bins) == 1 or len(roles.values) + len(roles.quantiles) > 1:
        texts = []
    if not roles.variable:  # then a "unit" may as well be a ward or a team
        texts = [name for name in texts if any(map(is_unit, sampled(columns.cells[name])))]
    return columns.find("unit", texts)


def _level_rows(columns: Columns) -> Roles | None:
    """A row per quantile, as in the result of pandas' `describe()`."""
    free = columns.free("numbers", *TEXT)
    level = columns.find("level", free) or next(filter(partial(_holds_levels, columns), free), None)
    if level is None or columns.quantile_columns:
        return None
    names = []
    if _UNNAMED.fullmatch(level):  # pandas puts its groups first, whatever they hold
        names = columns.by or list(takewhile(level.__ne__, columns.cells))
    elif columns.by or not columns.tell_rows_apart([level]):
        candidates = columns.name_columns([level])
        names = columns.naming(candidates, lambda names: columns.tell_rows_apart([*names, level]))
    is_shared = not names or 3 * columns.count([level]) <= 2 * len(columns.cells)
    values = columns.measurements([*names, level])
    values = columns.varying(values, names) if names else values
    if not values or not is_shared or not columns.tell_rows_apart([*names, level]):
        return None
    if columns.variable:
        values = [columns.find("value", values) or values[0]]
    return Roles("a row per quantile", names, columns.variable, values, level=level)


def _holds_levels(columns: Columns, name: str) -> bool:
    """Whether the cells are min, 25%, mean and the like. Low and high, or P1 and P2, are names."""
    if columns.kinds[name] == "numbers":  # pandas gives the levels of quantile() no heading
        cells = sampled(columns.cells[name]) if _UNNAMED.fullmatch(name) else []
        are_shares = all(re.fullmatch(r"0(?:[.,]\d+)?|1(?:[.,]0)?", cell) for cell in cells)
        return are_shares and not all(map(str.isdigit, cells))
    parts = [split_heading(cell) for cell in set(sampled(columns.cells[name]))]
    words = {part[1] for part in parts if part and not part[0]}
    levels = words - set(SUMMARIES)
    may_be_names = all(re.fullmatch(r"low|high|left|right|[pqd]? ?\d+", word) for word in levels)
    return len(words) == len(parts) and len(levels) > 1 and not may_be_names


def _quantile_rows(columns: Columns) -> Roles | None:
    """A row per object and variable, with columns such as min and max that name no variable."""
    found, typed = columns.quantiles.get("", {}), columns.free("intervals")
    if columns.variable and not typed and not columns.measurements():
        typed = _ranges(columns, [])
    if columns.variable and len(found) < 2 and len(typed) == 1:
        found = {0.0: typed[0], 1.0: typed[0]}
    is_wide = any(name and len(others) > 1 for name, others in columns.quantiles.items())
    if len(found) < 2 or (is_wide and not columns.variable):
        return None
    summaries = columns.summaries([""])
    candidates = _pandas_groups(columns) or columns.name_columns([*found.values(), *summaries])
    names = columns.naming(candidates, columns.tell_rows_apart)
    if not columns.variable and (not names or not columns.repeat(names[:1])):
        return None  # a row per object
    if not columns.variable and columns.by and columns.options.layout is None:
        others = columns.measurements([*found.values(), *summaries])
        if columns.repeat(names) or others or any(map(columns.is_time, names[len(columns.by) :])):
            return None
    if not names:
        raise columns.options.question(
            f"No column names the objects, among {listing(list(columns.cells))}.",
            {"If each row is an object": {"by": columns.variable_key}},
        )
    objects, variable = columns.objects_and_variable(names)
    if variable is None and not columns.repeat(objects):
        return None
    size = columns.find("size", columns.free("numbers"))
    layout = "long intervals" if list(found) == [0, 1] else "quantile columns"
    return Roles(layout, objects, variable, quantiles={"": found}, sizes={"": size} if size else {})


def _wide(columns: Columns) -> Roles:
    """A row per object. A variable is several columns, one of intervals or one of numbers."""
    layout = columns.options.layout
    quantiles = {} if layout == "points" else _wide_quantiles(columns)
    summaries = columns.summaries(quantiles)
    sizes = {owner: name for name, (owner, word) in summaries.items() if word in ("count", "n")}
    typed = [name for name in columns.free("intervals") if columns.chosen(name)]
    taken = [*(name for found in quantiles.values() for name in found.values()), *summaries]
    numbered = bool(quantiles or typed)
    candidates = columns.name_columns([*taken, *typed], numbered) + columns.variable_key
    objects = columns.by or _pandas_groups(columns)
    if not objects:
        objects = columns.naming(candidates, lambda names: not columns.repeat(names), numbered)
        for name in set(objects) - set(candidates):  # the last column, which may be a variable
            raise columns.options.question(
                f"The whole numbers in {name!r} may name the objects, as no other column does.",
                {"If they do": {"by": [name]}, "If they are values": {"roles": {name: "value"}}},
            )
    if not quantiles and not typed:
        typed = _ranges(columns, objects)
        unread = [n for n in columns.measurements(objects) if (split_heading(n) or "?")[0] == ""]
        are_wanted = layout == "quantiles" or (columns.variable and unread[1:] and not layout)
        if are_wanted and not typed:
            raise ValueError(
                f"The levels of {quoted(unread or columns.measurements(objects))} are unclear. "
                "Name them 0%, 10% and so on, in the file or with roles= (--role)."
            )
    points = set(columns.measurements([*taken, *objects]))
    if not columns.options.variables:
        ends = {name for owner, found in quantiles.items() if owner for name in found.values()}
        for name in points - set(columns.given):
            is_label = with_role("attribute", [name]) or with_role("time", [name])
            if (is_label and columns.is_whole(name)) or _extends(name, ends):
                points.remove(name)
    values = [name for name in columns.cells if name in points or name in typed]
    if any(list(found) != [0, 1] for found in quantiles.values()):
        layout = "wide quantiles"
    elif quantiles or typed:
        layout = "wide intervals"
    elif points:
        layout = "single numbers"
    else:
        for name in columns.free("mixed", besides=objects):
            raise ValueError(
                f"The column {name!r} has cells such as {first_word(columns.cells[name])!r}, which "
                "are not one number or range. Give each number a column, such as min and max."
            )
        raise ValueError(f"No column holds numbers, among {listing(list(columns.cells))}.")
    return Roles(layout, objects, None, values, quantiles, sizes)


def _ranges(columns: Columns, objects: list[str]) -> list[str]:
    """Columns of cells such as 12-14. Ranges that many rows share are classes, not measurements."""
    texts = filter(columns.chosen, columns.free(*TEXT, besides=objects))
    ranged = [name for name in texts if holds_ranges(columns, name)]
    ranged = [name for name in ranged if 2 * columns.count([name]) > min(len(columns.cells), 20)]
    return [name for name in ranged if is_number(ends_of(sampled(columns.cells[name])[0])[0])]


def _wide_quantiles(columns: Columns) -> dict[str, dict[float, str]]:
    """The variables that have two or more quantiles."""
    named = {n for variable, found in columns.quantiles.items() if variable for n in found.values()}
    own = {
        variable: found
        for variable, found in columns.quantiles.items()
        if not all(_extends(name, named) for name in found.values())
    }
    quantiles = {variable: found for variable, found in own.items() if len(found) > 1}
    if "".join(own.get("", {}).values()).isdigit() and columns.options.layout is None:
        quantiles.pop("", None)  # whole numbers alone do not say that they are levels
    for variable, found in own.items():
        if all(re.search(r"(?i)[qd]\d$", name) for name in found.values()):  # quarters or days?
            steps = np.diff([parsed(columns.cells[name], ".") for name in found.values()], axis=0)
            if (steps < 0).any(axis=0).mean() > 1 / 4:
                quantiles.pop(variable, None)
            elif 0.9 in found and columns.options.layout is None:
                raise columns.options.question(
                    f"The columns {quoted(list(found.values()))} may be deciles.",
                    {"If they are": {"layout": "quantiles"}, "If not": {"layout": "points"}},
                )
        if quantiles and variable and list(found) in ([0], [1]):
            (name,) = found.values()
            raise columns.options.question(
                f"The column {name} lacks its other end.",
                {"If it is a variable of its own": {"roles": {name: "value"}}},
            )
    return quantiles


def _extends(name: str, others: set[str]) -> bool:
    """Whether a column is about another, as max_temp_year is about max_temp."""
    return any(name[: gap.start()] in others for gap in re.finditer("[_ ]", name))


def _pandas_groups(columns: Columns) -> list[str]:
    """pandas' `describe()` and R's `describeBy` put their groups first, whatever they hold."""
    words = {parts[1] for name in columns.cells if (parts := split_heading(name))}
    if columns.by or not ({"count", "std"} <= words or "group1" in columns.cells.columns[:1]):
        return []
    leading = takewhile(lambda name: not split_heading(name), columns.cells)
    return [name for name in leading if name != columns.variable and not columns.numbers_rows(name)]
