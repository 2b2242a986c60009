"""A table's columns: what their cells, headings and the options say, and the role each gets."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

import numpy as np
import pandas as pd

from qmlib.core.names import listing
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.headings import (
    FREQUENCIES,
    ROLES,
    SUMMARIES,
    find_column,
    key,
    quantile_levels,
    split_heading,
    with_role,
)
from qmlib.reading.labels import split_label
from qmlib.reading.names import as_times, read_names
from qmlib.reading.numerals import kind_of, sampled
from qmlib.reading.options import Options, as_typed
from qmlib.reading.record import Record, quoted

GIVEN_ROLES = (*(role for role in ROLES if role not in ("row number", "error", "time")), "weight")
TEXT = ("text", "mixed")


@dataclass
class Roles:
    """A layout, and the columns that it reads. Others are attributes, or are left out."""

    layout: str
    objects: list[str]
    variable: str | None = None  # the column that names each row's variable
    values: list[str] = field(default_factory=list)  # measurements, or the frequencies of bins
    quantiles: dict[str, dict[float, str]] = field(default_factory=dict)  # by variable and level
    sizes: dict[str, str] = field(default_factory=dict)  # the sample size, by variable
    bins: list[str] = field(default_factory=list)  # a column of labels, or two of ends
    bin_columns: dict[str, list[str]] = field(default_factory=dict)  # by variable
    frequency: str | None = None  # what the frequencies are, if their heading says so
    weights: str | None = None
    unit: str | None = None
    level: str | None = None  # the column that names each row's quantile

    @cached_property
    def used(self) -> set[str | None]:
        return {
            *(self.variable, self.weights, self.level, self.unit if self.variable else None),
            *(*self.objects, *self.values, *self.sizes.values(), *self.bins),
            *(name for columns in self.quantiles.values() for name in columns.values()),
            *(name for columns in self.bin_columns.values() for name in columns),
        }

    def chosen_rows(self, cells: pd.DataFrame, options: Options) -> pd.DataFrame:
        """If a column names each row's variable, the rows of the variables that were asked for."""
        wanted = set(map(key, options.variables))
        if not self.variable or not wanted or not wanted.isdisjoint(map(key, cells)):
            return cells
        names = read_names(cells[self.variable])
        return cells[names.isin([name for name in names.cat.categories if key(name) in wanted])]

    def units(self, cells: pd.DataFrame) -> pd.DataFrame:
        """The distinct pairs of variable and unit, if a column gives the units."""
        if self.unit is None:
            return pd.DataFrame(columns=["variable", "unit"])
        variables = read_names(cells[self.variable]) if self.variable else "value"
        pairs = pd.DataFrame({"variable": variables, "unit": read_names(cells[self.unit])})
        return pairs.dropna().drop_duplicates().astype("str")

    def check_units(self, pairs: pd.DataFrame, options: Options) -> None:
        for name, units in pairs.groupby("variable")["unit"].unique().items():
            if len(units) > 1:
                raise options.question(
                    f"The variable {name!r} has the units {quoted(units)}. Convert them to one.",
                    {"If they are no units of measurement": {"ignore": [self.unit]}},
                )


class Columns:
    """The cells of a table, with the questions that every layout asks of them."""

    def __init__(self, cells: pd.DataFrame, options: Options, record: Record) -> None:
        self.options, self.record = options, record
        self.cells = cells
        labels = {n: role for n, role in options.roles.items() if not find_column(n, cells)}
        ignored = [self._named(name) for name in options.ignore]
        record.leave_out(ignored, "it was asked for", note=False)
        given = dict.fromkeys(options.by, "object") | options.roles
        given |= {} if options.weights is None else {str(options.weights): "weight"}
        for name in [n for n in cells if labels and read_names(cells[n]).isin(labels).any()][:1]:
            # These roles are for the cells of a column, and give each its bin.
            names = read_names(cells[name]).astype("str")
            cells = cells.assign(**{name: names.replace(labels)})
            relabelled = labels.keys() & set(names)
            given = {n: role for n, role in given.items() if n not in relabelled} | {name: "bin"}
        self.given = {self._named(name): role for name, role in given.items()}
        asked_for = {*self.given, *options.variables, *ignored}
        errors = [name for name in cells if with_role("error", [name]) and name not in asked_for]
        record.leave_out(errors, "they are margins of error")
        self.cells = cells.drop(columns=[*ignored, *errors])
        self.given = {name: role for name, role in self.given.items() if name not in ignored}
        self.kinds = {name: kind_of(self.cells[name]) for name in self.cells}
        self.by = [name for name, role in self.given.items() if role == "object"]
        # Any other role, such as "rain max" or "0-4", stands in for the column's heading.
        headings = {name: self.given.get(name, name) for name in self.cells}
        self.headings = {n: h for n, h in headings.items() if self.given.get(n) not in GIVEN_ROLES}
        for name in self.headings.keys() & self.given.keys():
            if not split_heading(headings[name]) and not split_label(headings[name]):
                raise ValueError(
                    f"{headings[name]!r} is no role. The roles are {', '.join(GIVEN_ROLES)}, "
                    "or a heading such as lower, upper, 10%, rain max or 0-4."
                )
        self._codes: dict[str, np.ndarray] = {}

    def free(self, *kinds: str, besides: Iterable[str | None] = ()) -> list[str]:
        """The columns of these kinds that were given no role."""
        taken = {*besides, *self.given}
        return [name for name, kind in self.kinds.items() if kind in kinds and name not in taken]

    def find(self, role: str, among: Iterable[str] = ()) -> str | None:
        """The column that was given this role or, failing that, whose heading suggests it."""
        given = (name for name in self.given if self.given[name] == role)
        return next(given, None) or with_role(role, among)

    def chosen(self, name: str, variable: str = "") -> bool:
        """Whether `variables=`, if it is about columns, names this one or its variable."""
        return not self._wanted or not self._wanted.isdisjoint(
            {key(name), key(variable or "value")}
        )

    def chosen_variables(self, table: QuantileTable) -> QuantileTable:
        """Check that all of `variables=` were found, and put them in its order."""
        found = {name: find_column(name, table.variables) for name in self.options.variables}
        for name in [name for name in found if not found[name]]:
            self._named(name, "variable")
        return table.select(list(found.values())) if found and all(found.values()) else table

    def measurements(self, besides: Iterable[str | None] = ()) -> list[str]:
        """The columns of numbers that are neither row numbers nor already in use."""
        kinds = ["numbers", "mixed"] if self._wanted else ["numbers"]
        free = {name for name in self.free(*kinds, besides=besides) if self.chosen(name)}
        if not self._wanted:
            free -= {name for name in free if self.numbers_rows(name) or key(name) == "date"}
        return [name for name in self.cells if name in free or self.given.get(name) == "value"]

    def numbers_rows(self, name: str) -> bool:
        return bool(with_role("row number", [name])) and self.is_whole(name)

    def is_whole(self, name: str) -> bool:
        return all(cell.removesuffix(".0").isdigit() for cell in sampled(self.cells[name]))

    def is_time(self, name: str) -> bool:
        may_be = self.kinds[name] != "numbers" or with_role("time", [name])
        return bool(may_be) and as_times(self.cells[name].head(200).dropna()) is not None

    @cached_property
    def variable(self) -> str | None:
        """The column that names each row's variable, if a heading or a role says so."""
        plainly_named = [name for name in self.free("numbers") if key(name) == "variable"]
        return self.find("variable", [*self.free(*TEXT, "intervals"), *plainly_named])

    @property
    def variable_key(self) -> list[str]:
        """That column as a list to group rows by, which is empty if there is none."""
        return [self.variable] if self.variable else []

    @property
    def has_bins(self) -> bool:
        """Whether an option says that the table holds histograms."""
        options, roles = self.options, set(self.given.values())
        is_about_bins = options.edges or options.frequency or roles & {"bin", *FREQUENCIES}
        return options.layout == "histograms" or bool(is_about_bins)

    @property
    def quantile_columns(self) -> list[str]:
        """The columns of the variables that have two or more quantiles."""
        return [name for q in self.quantiles.values() if len(q) > 1 for name in q.values()]

    @cached_property
    def quantiles(self) -> dict[str, dict[float, str]]:
        """Each variable's columns by level. Under "" are those that name no variable."""
        statistics: dict[str, dict[str, str]] = {}
        for name, heading in self.headings.items():
            parts = split_heading(heading) if self.kinds[name] != "text" else None
            if parts and parts[1] not in SUMMARIES and self.chosen(name, parts[0]):
                statistics.setdefault(parts[0], {})[name] = parts[1]
        if len(statistics) == 2 and "" in statistics:
            # Beside a bare min and max, the word after 90% and 95% is no other variable.
            word = max(statistics)
            are_shares = all("%" in s and n.startswith(s) for n, s in statistics[word].items())
            if are_shares and len(statistics[word]) > 1 and "%" not in "".join(statistics[""]):
                statistics[""] |= statistics.pop(word)
        if len(statistics) == 1 and (self.variable or next(iter(statistics)).startswith("(")):
            statistics = {"": statistics.popitem()[1]}  # Min (mm) and Max (mm) name no variable
        found = {variable: self._by_level(columns) for variable, columns in statistics.items()}
        return {variable: columns for variable, columns in found.items() if columns}

    def summaries(self, variables: Iterable[str]) -> dict[str, tuple[str, str]]:
        """The count, mean and deviation beside these variables' quantiles: variable, statistic."""
        wanted = set(variables)
        parts = {name: split_heading(self.headings[name]) for name in self.free("numbers")}
        return {n: p for n, p in parts.items() if p and p[0] in wanted and p[1] in SUMMARIES}

    def groups(self, names: Sequence[str]) -> np.ndarray:
        """A number for each row, shared by the rows that agree on these columns."""
        group = np.zeros(len(self.cells), int)
        for name in names:
            if name not in self._codes:
                self._codes[name] = read_names(self.cells[name]).cat.codes.to_numpy()
            codes = self._codes[name].astype(int) + 1
            group = pd.factorize(group * (codes.max() + 1) + codes)[0]
        return group

    def count(self, names: Sequence[str]) -> int:
        return int(self.groups(names).max()) + 1

    def repeat(self, names: Sequence[str]) -> bool:
        """Whether several rows agree on these columns. The first rows nearly always show it."""
        head = self.cells[list(dict.fromkeys(names))].head(10_000).apply(read_names)
        return bool(head.duplicated().any()) or self.count(names) < len(self.cells)

    def tell_rows_apart(self, names: list[str]) -> bool:
        """Whether no two rows of one variable agree on these columns."""
        return not self.repeat([*names, *self.variable_key])

    def varying(self, names: Iterable[str], objects: Sequence[str]) -> list[str]:
        count = self.count(objects)
        return [name for name in names if self.count([*objects, name]) > count]

    def name_columns(self, taken: Iterable[str | None], numbered: bool = True) -> list[str]:
        """The columns that could name objects, the likeliest first."""
        free = self.free(*TEXT, "numbers", "intervals", besides=[*taken, self.variable])
        texts = [name for name in free if self.kinds[name] in TEXT]
        texts.sort(key=lambda name: len(set(sampled(self.cells[name]))) == 1)
        whole = [name for name in free if self.kinds[name] == "numbers" and self.is_whole(name)]
        counters = [name for name in whole if self.numbers_rows(name)]
        leading = list(takewhile(free.__contains__, self.cells))
        first = [name for name in leading[:1] if numbered and name not in texts]
        first = [
            n
            for n in first
            if not re.search(r"\d[.,]\d*[1-9]|[\[(]", " ".join(sampled(self.cells[n])))
        ]
        if set(leading) & set(texts) or (texts and set(first) & set(counters)):
            first = []
        times = [name for name in whole if with_role("time", [name])]
        names = [with_role("object", [*texts, *whole]), *first, *texts, *counters * (not texts)]
        return list(dict.fromkeys(filter(None, [*self.by, *names, *times])))

    def naming(
        self, candidates: list[str], suffice: Callable[[list[str]], bool], numbered: bool = True
    ) -> list[str]:
        """The fewest candidates that suffice, starting from `by`; if none do, just the first."""
        start = self.by or candidates[:1]
        names = list(start)
        for name in candidates:
            if not suffice(names) and self.varying([name], names):
                names.append(name)
        # With no text to name them, objects may be numbered in the last column.
        texts = (n for n in candidates if self.kinds[n] in TEXT and self.count([n]) > 1)
        last = self._last_numbers() if numbered and not self.by and not any(texts) else []
        is_better = last and not 1 < self.count(names) <= self.count(last)
        if is_better and suffice(last) and not suffice([]):
            return last
        if not suffice(names):
            return start
        for name in reversed(names[len(self.by) :] if len(names) > 1 else []):
            others = [other for other in names if other != name]
            names = others if others and not self.varying([name], others) else names
        return names

    def objects_and_variable(self, names: list[str]) -> tuple[list[str], str | None]:
        """Of the columns that tell distributions apart, a text that all share names variables."""
        variable, extra = self.variable, names[len(self.by) or 1 :]
        texts = [name for name in extra if self.kinds[name] in TEXT and not self.is_time(name)]
        if variable is None and texts:
            texts = [name for name in names if key(name) in ("sex", "gender")] or texts
            others = [name for name in names if name != texts[-1]]
            filled = self.count(names) / (self.count(others) * self.count(texts[-1:]))
            if filled == 1:
                names, variable = others, texts[-1]
            elif filled > 0.5:
                self.record.notes.append(
                    f"{texts[-1]!r} was read as part of the objects' names. If it names "
                    f"variables: {as_typed(roles={texts[-1]: 'variable'})}"
                )
        if self.by and names != self.by:
            raise self.options.question(
                f"Rows that share their {quoted(self.by)} differ in {quoted(extra)}.",
                {
                    "To keep them apart": {"by": names},
                    "If the rows are raw measurements": {"layout": "raw"},
                },
            )
        return names, variable

    @cached_property
    def _wanted(self) -> set[str]:
        names = {key(name) for name in self.options.variables}
        return set() if self.variable and names.isdisjoint(map(key, self.cells)) else names

    def _last_numbers(self) -> list[str]:
        """The last column of numbers, if they are whole and no heading gives them another sense."""
        name = next((n for n in reversed(self.kinds) if self.kinds[n] != "text"), "")
        is_total = {"total", "all", "sum"} & set(key(name).split())
        has_role = any(with_role(role, [name]) for role in (*FREQUENCIES, "value", "level", "bin"))
        if is_total or has_role or split_heading(name) or split_label(name):
            return []
        is_free = name in self.free("numbers", besides=self.variable_key)
        is_wanted = key(name) in self._wanted
        return [name] if is_free and not is_wanted and self.is_whole(name) else []

    def _named(self, wanted: str, what: str = "column") -> str:
        if name := find_column(wanted, self.cells):
            return name
        raise ValueError(f"There is no {what} {wanted!r} among {listing(list(self.cells))}.")

    def _by_level(self, statistics: dict[str, str]) -> dict[float, str]:
        if any(re.match(r"\D.*\d", word) for word in statistics.values()):
            # Beside D50 or q10, bare numbers are something else.
            statistics = {n: s for n, s in statistics.items() if not s.replace(".", "").isdigit()}
        levels = quantile_levels(list(statistics.values())) or []
        columns: dict[float, str] = {}
        for name, level in sorted(
            zip(statistics, levels, strict=False), key=lambda pair: pair[0] not in self.given
        ):
            first = columns.setdefault(level, name)
            if first != name and first not in self.given:
                raise self.options.question(
                    f"The columns {first!r} and {name!r} give the same quantile.",
                    {"To use the first": {"ignore": [name]}},
                )
        return dict(sorted(columns.items()))
