"""What the name of a column says about its role."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

import pandas as pd

from qmlib.reading.numerals import kind_of

ROLES = {
    "object": "object|objects|name|group|concept|id",
    "variable": "variable|variables|var|feature|attribute|parameter|measure|analyte",
    "value": "values?|results?",
    "probability": "probability|prob|p|proportion|share|relative frequency",
    "percent": "percent|percentage|%|probability %",
    "count": "counts?|frequency|freq|n|weight",
    "counter": r"|unnamed \d+|column \d+|id|index|row|.* id",
}
LEVEL_OF_WORD = {
    **dict.fromkeys(["min", "minimum", "lower", "low", "lo", "from", "left"], 0.0),
    **dict.fromkeys(["max", "maximum", "upper", "high", "hi", "to", "right"], 1.0),
    "median": 0.5,
}
SUMMARIES = ("count", "mean", "std", "sd")
_WORD = "|".join([*LEVEL_OF_WORD, *SUMMARIES])
_STATISTIC = rf"(?i:(?P<statistic>{_WORD}|[qp][_ ]?\d+(?:[.,]\d+)?|\d+(?:[.,]\d+)? ?%))"
_STATISTIC += "(?i:[ _](?:bound|limit|edge))?"
_GAP = r"[\s_.:(\[-]+"
_PATTERNS = [
    rf"(?P<variable>)(?i:bin[ _])?{_STATISTIC}\.?",
    r"(?P<variable>)(?P<statistic>\d+(?:[.,]\d+)?)",
    rf"(?P<variable>.+?)(?:{_GAP}|(?<=[a-z])(?=[A-Z])){_STATISTIC}[)\].]?",
    r"(?P<variable>.+) (?P<statistic>0\.\d+|1\.0)",  # from pandas' quantile().unstack()
    r"(?P<variable>\w)(?P<statistic>min|max)",
    r"(?i:(?P<statistic>min|max|minimum|maximum|lower|upper))[(\[](?P<variable>[^()]+)[)\]]",
    rf"(?i:(?P<statistic>min|max|minimum|maximum|lower|upper)){_GAP}(?P<variable>.+)",
]


def key(name: object) -> str:
    """A name without its letter case and punctuation."""
    return " ".join(re.findall(r"[^\W_]+|%", unicodedata.normalize("NFKC", str(name)).casefold()))


def with_role(role: str, names: Iterable[str]) -> str | None:
    """The column that best fits one of the `ROLES`, if any does."""
    keys = {name: key(name) for name in names}
    fits = (
        name for word in ROLES[role].split("|") for name in keys if re.fullmatch(word, keys[name])
    )
    return next(fits, None)


def find_column(wanted: str, names: list[str]) -> str | None:
    """The column of that name or, failing that, the only one like it."""
    alike = [name for name in names if key(name) == key(wanted)]
    return wanted if wanted in names else alike[0] if len(alike) == 1 else None


def split_name(name: str) -> tuple[str, str] | None:
    """Split "x_min" into ("x", "min"), and "q10" into ("", "q10"). Units join the variable."""
    unit = re.fullmatch(r"(.+?) +[(\[]([^()]+)[)\]]", name)
    parts = split_name(unit[1]) if unit else None
    if unit and parts and (parts[1] in LEVEL_OF_WORD or not re.fullmatch(_STATISTIC, unit[2])):
        return f"{parts[0]} ({unit[2]})".lstrip(), parts[1]
    found = next(filter(None, (re.fullmatch(pattern, name) for pattern in _PATTERNS)), None)
    return (found["variable"], found["statistic"].lower()) if found else None


def quantile_columns(names: Iterable[str]) -> dict[str, dict[float, str]]:
    """Find each variable's columns by level. Under "" are those that name no variable."""
    statistics: dict[str, dict[str, str]] = {}
    for name in names:
        if (parts := split_name(name)) and parts[1] not in SUMMARIES:
            statistics.setdefault(parts[0], {})[name] = parts[1]
    if len(statistics) == 1 and re.fullmatch(r"\([^()]+\)", unit := next(iter(statistics))):
        statistics = {"": statistics[unit]}  # Min (mm) and Max (mm) name no variable
    found = {variable: _by_level(columns) for variable, columns in statistics.items()}
    return {variable: columns for variable, columns in found.items() if columns}


def bound_columns(cells: pd.DataFrame) -> dict[float, str]:
    """The columns that give quantiles without naming a variable, if there are two or more."""
    found = quantile_columns(cells.columns)
    columns = found.pop("", {})
    if not with_role("variable", cells.columns):
        is_wide = any(len(others) > 1 for others in found.values())
        if is_wide or all(name.isdigit() for name in columns.values()):
            return {}
    numeric = any(kind_of(cells[name]) != "text" for name in columns.values())
    return columns if len(columns) > 1 and numeric else {}


def _by_level(statistics: dict[str, str]) -> dict[float, str]:
    numbers = {
        name: Decimal(re.sub(r"[^\d.]", "", statistic.replace(",", ".")))
        for name, statistic in statistics.items()
        if statistic not in LEVEL_OF_WORD
    }
    unmarked = {number for name, number in numbers.items() if "%" not in name}
    quartiles = {1, 3} <= unmarked <= {0, 1, 2, 3, 4} and all("q" in statistics[n] for n in numbers)
    whole = 4 if quartiles else 1 if max(unmarked, default=0) <= 1 else 100
    if whole == 100 and not 50 <= max(unmarked) <= 100:
        return {}  # years, or the questions of a survey
    columns: dict[float, str] = {}
    for name, statistic in statistics.items():
        scale = 100 if "%" in name else whole
        level = float(numbers[name] / scale) if name in numbers else LEVEL_OF_WORD[statistic]
        if columns.setdefault(level, name) != name:
            raise ValueError(f"The columns {columns[level]!r} and {name!r} give the same quantile.")
    return dict(sorted(columns.items()))
