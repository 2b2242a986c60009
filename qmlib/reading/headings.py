"""What a column's heading says about its role."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache

from qmlib.quantiles.storage import PREFIX

# The usual headings of each role, the likeliest first.
ROLES = {
    "object": "object|objects|name|group|concept|id",
    "variable": "variables?|skim variable|var|feature|attribute|parameter|measure|analyte|test"
    "|metric|indicator|pollutant|(?:variable|parameter|characteristic) ?name",
    "value": "values?|results?|obs value|result ?measure ?value",
    "unit": "units?|uom|units? of measure.*",
    "probability": "probability|prob|p|proportion|share|relative frequency",
    "percent": "percent|percentage|pct|%|probability %",
    "count": "counts?|frequency|freq|n|number|population|(?!.*cum).*retained.*|weight",
    "density": "density|pdf|probability density|frequency density",
    "cumulative": r".*\b(?:cum|cumul\w*|e?cdf|passing|finer|undersize)\b.*",
    "size": "n|count|sample size|nobs|samples",
    "level": "percentiles?|centiles?|quantiles?",
    "bin": r".*\b(?:bins?|size|sieve|mesh|phi|aperture|diameter|midpoints?|mids)\b.*"
    "|[muμ]m|microns?",
    "row number": r"|unnamed \d+|column \d+|id|index|row|rownames|record|.* id",
    "error": r".*\bmargin of error\b.*|.*\d.* moe|moe .*\d.*",
    "attribute": "class|label|cluster|target|fips|na s|(?:.* )?code",
    "time": "(?:.* )?(?:year|period)|quarter|month|week|day|hour|date|time",
}
FREQUENCIES = ("probability", "percent", "count", "density", "cumulative")
_MOMENTS = ("count", "n", "mean", "average", "avg", "std", "sd", "stdev", "stddev", "mad")
# After a quantile, as in max_range, these are variables.
_OTHER_SUMMARIES = (
    *("std. deviation", "std. dev", "standard deviation", "variance", "cv", "range", "iqr", "sum"),
    *("se", "sem", "std. error", "standard error", "trimmed", "skew", "skewness", "kurtosis"),
)
SUMMARIES = (*_MOMENTS, *_OTHER_SUMMARIES)
_ORDINALS = {"first": 1, "lower": 1, "second": 2, "third": 3, "upper": 3}
_LEVEL_OF_WORD = {
    **dict.fromkeys(["min", "minimum", "lower", "low", "lo", "from", "left"], 0.0),
    **dict.fromkeys(["max", "maximum", "upper", "high", "hi", "to", "right"], 1.0),
    **{"lb": 0.0, "median": 0.5, "ub": 1.0},
}
_PARTS = {"qu": 4, "quartile": 4, "quintile": 5, "decile": 10}
_NUMBER = r"\d+(?:[.,]\d+)?"
_DIVISION = "(?:percentile|centile|pctl?|quartile|quintile|decile|qu)"
_ANYWHERE = (
    rf"(?:{_NUMBER}(?:st|nd|rd|th)?|{'|'.join(_ORDINALS)})[ _.-]?{_DIVISION}\b"
    rf"|(?:{_DIVISION}s?|quantile|[qp]|d[xvn]?)[ _]?(?:{_NUMBER}|\({_NUMBER}\))(?:st|nd|rd|th)?"
    rf"|{_NUMBER}(?:st|nd|rd|th)(?=$)|{_NUMBER} ?%(?: ?(?:line|percentile|quantile|t?ile)\b)?"
    "|(?:min|max)(?:imum)?|median|lower|upper|(?-i:LB|UB)"
).replace(r"\b", "(?![a-z])")
_EDGE = "(?:[ _](?:bound|limit|edge|whisker))?"
_GAP = r"[\s_.:,!(\[-]+"
_AT_END = rf"(?i:(?P<statistic>{_ANYWHERE}|low|lo|from|high|hi|to|{'|'.join(_MOMENTS)}){_EDGE})"
_PATTERNS = [
    rf"(?i:(?:bin|class)[ _])?{_AT_END}\.?",
    rf"(?i:(?:bin[ _])?(?P<statistic>left|right|{_NUMBER}|\.\d+){_EDGE})",
    rf"{_AT_END} of (?P<after>.+)",  # from Excel's pivot tables
    rf"(?P<before>.+?)(?:{_GAP}|(?<=[a-z])(?=[A-Z])){_AT_END}[)\].]?",
    r"(?P<before>.+) (?P<statistic>0\.\d+|1\.0)",  # from pandas' quantile().unstack()
    r"(?P<before>\w)(?P<statistic>min|max|MIN|MAX)",
    r"(?i:(?P<statistic>(?:min|max)(?:imum)?|lower|upper))[(\[](?P<after>[^()]+)[)\]]",
    rf"(?:(?P<before>.+?){_GAP})??(?i:(?P<statistic>{_ANYWHERE}|mean){_EDGE})"
    rf"(?:(?P<gap>{_GAP})|(?<=[a-z])(?=[A-Z]))(?P<after>.+)",
    rf"(?:(?P<before>.+?){_GAP})??(?i:(?P<statistic>{'|'.join(_OTHER_SUMMARIES)}))\.?",
]


@lru_cache(maxsize=50_000)
def key(name: object) -> str:
    """A name without its letter case and punctuation."""
    return " ".join(re.findall(r"[^\W_]+|%", unicodedata.normalize("NFKC", str(name)).casefold()))


def with_role(role: str, names: Iterable[str]) -> str | None:
    """The heading that best fits one of the `ROLES`, if any does."""
    fits = [name for name in names if re.fullmatch(ROLES[role], key(name))]
    usual = ROLES[role].split("|") if fits else []
    return min(fits, key=lambda name: [*usual, key(name)].index(key(name)), default=None)


def saved_levels(headings: Sequence[str]) -> dict[float, str]:
    """The columns by level, if these are the headings that `QuantileTable.to_csv` writes."""
    names = [name for name in headings[2:] if not name.startswith(PREFIX)]
    are_levels = len(names) > 1 and all(re.fullmatch(r"\d+(?:\.\d+)?%", name) for name in names)
    if list(headings[:2]) != ["object", "variable"] or not are_levels:
        return {}
    return dict(sorted((float(Decimal(name[:-1]).scaleb(-2)), name) for name in names))


def is_marker(heading: str) -> bool:
    """RSDA reads a marker's first two characters, since R numbers repeated names: $I.1."""
    return heading[:1] == "$" and re.fullmatch(r"(?i)\$[CIHMS][._\d]*", heading) is not None


def find_column(wanted: str, names: Iterable[str]) -> str | None:
    """The column of that name or, failing that, the only one like it."""
    alike = [name for name in names if key(name) == key(wanted)]
    return wanted if wanted in alike else alike[0] if len(alike) == 1 else None


@lru_cache(maxsize=50_000)
def split_heading(heading: str) -> tuple[str, str] | None:
    """Split "air_min_temp" into ("air_temp", "min"), and "q10" into ("", "q10")."""
    heading = re.sub(rf"(?:^X|(?<=\.))({_NUMBER})\.$", r"\1%", heading)  # R writes 25% as X25.
    unit = re.fullmatch(r"(.+?) *[(\[]([^()]+)[)\]]", heading)
    if (
        unit
        and not re.match(r"(?i)(?:min|max)\w*[(\[]", heading)
        and (parts := split_heading(unit[1]))
    ):
        return f"{parts[0]} ({unit[2]})".lstrip(), parts[1]
    for pattern in _PATTERNS:
        if found := re.fullmatch(pattern, heading[:300]):
            before, gap, after = (found.groupdict().get(n) for n in ("before", "gap", "after"))
            variable = (gap or "")[:1].join(filter(None, (before, after)))
            is_unit = variable in ("um", "µm", "μm", "mm", "nm") and not before
            return f"({variable})" if is_unit else variable, found["statistic"].lower()
    return ("", "n") if with_role("size", [heading]) else None


def quantile_levels(statistics: list[str]) -> list[float] | None:
    """The levels of one variable's statistics, unless their numbers mean something else."""
    levels, unscaled = {}, {}
    for statistic in statistics:
        digits = re.search(rf"^\.\d+|{_NUMBER}", statistic)
        ordinal = next((n for word, n in _ORDINALS.items() if statistic.startswith(word)), 0)
        number = Decimal(digits[0].replace(",", ".") if digits else ordinal)
        division = re.search(rf"{_DIVISION}(?![a-z])|%|(?:st|nd|rd|th)$", statistic)
        if statistic in _LEVEL_OF_WORD:
            levels[statistic] = _LEVEL_OF_WORD[statistic]
        elif division:
            levels[statistic] = float(number / _PARTS.get(division[0], 100))
        else:
            unscaled[statistic] = number
    digits_of = {name: name[1:] for name in unscaled if re.fullmatch(r"[pq]\d+", name)}
    if any(re.fullmatch(r"9\d+[059]", digits) for digits in digits_of.values()):
        # Beside p999 or q975, the digits are those after the decimal point.
        is_padded = len(set(map(len, digits_of.values()))) == 1
        for name, written in digits_of.items():
            places = 2 if written == "100" and not is_padded else max(len(written), 2)
            levels[name] = float(unscaled.pop(name).scaleb(-places))
    if unscaled:
        whole = _whole(set(unscaled.values()), {name[0] for name in unscaled}, set(levels.values()))
        if whole is None:
            return None
        levels |= {statistic: float(number / whole) for statistic, number in unscaled.items()}
    return [levels[name] for name in statistics] if max(levels.values()) <= 1 else None


def _whole(numbers: set[Decimal], letters: set[str], others: set[float]) -> int | None:
    """What the numbers in q1, p0.9 or D50 are parts of; None for quarters, days or questions."""
    if letters == {"q"} and {1, 3} <= numbers <= {0, 1, 2, 3, 4}:
        return None if 4 in numbers and 0 not in numbers and not others else 4
    if letters == {"d"} and {1, 9} <= numbers <= set(range(1, 10)):
        return 10
    if max(numbers) <= 1:
        return 1 if len(numbers) > 1 or any(number % 1 for number in numbers) else None
    is_usual = not numbers.isdisjoint({10, 50}) if "d" in letters else max(numbers) >= 50
    is_numbering = {1, 2, 3, 4} <= numbers and max(numbers) < 99
    beside_median = 0.5 in others and all(number % 5 == 0 for number in numbers)
    return 100 if (is_usual or beside_median) and not is_numbering else None
