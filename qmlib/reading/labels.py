"""The labels of bins, such as 0-4, (0, 3], $10-20k, Under 5 and 80 or more."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from qmlib.core.types import Floats
from qmlib.reading.numerals import INTERVAL, decimal_question, marks_shown, parsed, split_interval
from qmlib.reading.record import Record

_SCALES = {"": 1, "k": 1e3, "thousand": 1e3, "million": 1e6, "bn": 1e9, "billion": 1e9}
_NUMBER = (
    r"(?:(?<!\w)-)?(?:[$€£¥] ?-?)?(?:\d+(?:[.,' ]\d{3}(?!\d))*(?:[.,]\d+)?|\.\d+)(?:e[+-]?\d+)?"
    r"(?: ?(?:k|thousand|million|bn|billion)\b)?|(?<!\w)[-+]?(?:inf\b|∞)"
)
_UNDER = r"<=?|≤|\b(?:under|less than|fewer than|below|up to|at most|(?:no|not) more than|l[te])"
_UNDER += r"|\b(?:unter|moins de|menos de)"
_OVER = r">=?|≥|\b(?:over|more than|greater than|above|at least|(?:no|not) less than|g[te])"
_LATER = "more|over|above|older|up|upwards|higher|greater|later|longer|mehr|älter|plus|más"
_EARLIER = "less|under|below|younger|fewer|lower|earlier"
_LINK = rf"(?:-|_|\.\.|to|and|but|through|bis|à|a|(?:<=?|≤) ?[a-z]+) ?(?:{_UNDER})?|<|under"
_LABEL = re.compile(
    rf"(?P<before>.*?)(?:(?P<under>{_UNDER})|(?P<over>{_OVER}))? ?(?<![\d.,])(?<!\d[-/:])"
    rf"(?P<lower>{_NUMBER})"
    rf"(?:(?P<unit> ?(?:[^\W\d_]+|[%°€]))?? ?(?:{_LINK}) ?(?P<upper>{_NUMBER}))?"
    r"(?P<after>\D*)",
    re.IGNORECASE,
)
_AND = r"(?:\b(?:or|and|und|ou|et|y)|&)"
_OPEN_ABOVE = re.compile(rf"\+|^-$|{_AND} (?:{_LATER})\b|plus\b|^ ?over$", re.IGNORECASE)
_OPEN_BELOW = re.compile(rf"{_AND} (?:{_EARLIER})\b", re.IGNORECASE)
_FILLERS = {"age", "aged", "old", "of", "from", "between", "x", "de", "people", "children"}
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(rf"(?i)\d+-{_MONTH}|{_MONTH}-\d+|\d{{4}}-\d\d-\d\d.*")  # as Excel rewrites 5-9
_CLOCK = re.compile(r"(?i)\b([012]?\d)(?::([0-5]\d)(?::[0-5]\d)?|(?= ?[ap]m\b))(?: ?([ap])m)?\b")
_NOTHING = re.compile(r"(?i)non?[ -](?!answer|response|data|opinion|of\b)|never|nil$|nothing")


class Label(NamedTuple):
    """The parts of a label. A single number has no `upper`, and an open end is infinite."""

    before: str
    lower: str
    upper: str | None
    after: str

    @property
    def is_open(self) -> bool:
        return bool(re.search("inf|∞", f"{self.lower}{self.upper}", re.IGNORECASE))

    @property
    def words(self) -> frozenset[str]:
        """The words that tell one variable from another."""
        return _words(f"{self.before} {self.after}") - {"year"}

    @property
    def unit(self) -> str:
        return " ".join(sorted(_words(f" {self.after}")))


@lru_cache(maxsize=50_000)
def split_label(label: str) -> Label | None:
    """Split "age 0-4 years" into ("age", "0", "4", "years"); None if it is no label."""
    text = re.sub("[−–—‐]", "-", unicodedata.normalize("NFKC", label)).strip()
    text = _in_hours(re.sub(r"(?<!\d)_|_(?!\d)", " ", text))
    text = re.sub(r"^(\d+) (?!\d{3}\b)(\d+)$", r"\1-\2", text)  # tidied headings lose the dash
    if re.search("[$€£¥]", text):  # elsewhere m is a metre or a man
        text = re.sub(r"(?<=\d) ?[mM]\b", " million", text)
    text = re.sub(r"(?i)^(?:none|zero)$", "0", text)
    if text.casefold() == "more":  # what lies above the last edge, in Excel's histograms
        return Label("", "inf", None, "")
    if text.casefold() == "pan":  # what passes every sieve, on whichever side that is
        return Label("", "-inf", "inf", "")
    if (brackets := re.search(INTERVAL.replace(r"\d", ""), text)) and (
        ends := split_interval(brackets[0])
    ):
        text = text.replace(brackets[0], " {} to {}".format(*ends))
    found = _LABEL.fullmatch(text) if len(text) < 300 and not _DATE.fullmatch(text) else None
    if not found:
        return None
    before, lower, upper, after = found.group("before", "lower", "upper", "after")
    if upper is None and (found["under"] or _OPEN_BELOW.search(after)):
        lower, upper = "-inf", lower
    elif upper is None and (found["over"] or _OPEN_ABOVE.search(after)):
        upper = "inf"
    unit, after = (found["unit"] or "").strip(), _OPEN_BELOW.sub("", _OPEN_ABOVE.sub("", after))
    if unit.rstrip("s") not in after:
        after = f"{unit} {after}"
    return Label(before.strip(" .:,!-(["), lower, upper, " ".join(after.split()).strip(" .:,)]-"))


def is_clock_time(text: str) -> bool:
    return _CLOCK.fullmatch(text) is not None


def are_periods(labels: Sequence[Label]) -> bool:
    """Whether labels are years, or seasons such as 2019-20, none of them open."""
    return all(re.fullmatch(r"(?:19|20)\d\d", x.lower) and not x.is_open for x in labels)


def label_ends(labels: Sequence[Label], record: Record) -> pd.DataFrame:
    """The lower and upper end of each label, and its unit. A single number has no upper end."""
    written = tuple(end for label in labels for end in (label.lower, label.upper))
    ends = pd.DataFrame(
        _numbers(written, record.decimal, record.separator), columns=["lower", "upper"]
    )
    return ends.assign(unit=pd.array([label.unit or None for label in labels], "str"))


@lru_cache(maxsize=100)  # many variables may have the same bins
def _numbers(written: tuple[str | None, ...], decimal: str | None, separator: str | None) -> Floats:
    texts = pd.Series(written, dtype="str").str.lower()
    suffix = texts.str.extract(r"\d ?([a-z]+)$", expand=False).fillna("")
    digits = texts.str.replace(r"[$€£¥] ?| ?(?:[kmt]|b)[a-z]*$", "", regex=True)
    digits = digits.str.replace("∞", "inf")
    shown, doubtful = marks_shown(digits)
    mark = min(shown) if len(shown) == 1 else decimal
    if mark is None and len(doubtful) and separator == ";":
        raise decimal_question(f"{doubtful.iloc[0]!r} in a bin may hold decimals or thousands.")
    numbers = parsed(digits, mark or ".").to_numpy().reshape(-1, 2)
    scales = suffix.map(_SCALES).to_numpy(float).reshape(-1, 2)
    shared = (scales[:, 0] == 1) & (numbers[:, 0] <= numbers[:, 1])  # as in $10-20k
    ends = numbers * np.where(shared[:, None], scales[:, 1:], scales)
    if (ends[:, 0] > ends[:, 1])[np.isfinite(ends).all(axis=1)].all():  # as sieves write 2-1 mm
        ends.sort(axis=1)
    return ends


def doubt_about(text: str, lowest: float, is_likely: bool) -> str | None:
    """Why a text among bins that start at `lowest` may be a bin too, though it is no label."""
    if _DATE.fullmatch(text):
        return "is a date, as a spreadsheet makes of 5-9. Give the bin its label again."
    if _NOTHING.match(text) and lowest > 0:
        return "may be the bin of zero. If it is, label it 0."
    return "is no bin, such as 0-4, in the words and unit of the others." if is_likely else None


def _in_hours(text: str) -> str:
    """Write 08:30-08:59 as 8.5-9, unless brackets or other numbers give the colon another sense."""
    minutes = []
    for hour, minute, half in _CLOCK.findall(text):
        hours = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
        minutes.append(60 * hours + int(minute or 0))
    if not minutes or re.search(r"[\d\[\]]|^\(", _CLOCK.sub("", text)):
        return text
    if minutes[1:]:
        minutes[1] += minutes[1] % 5 == 4
        minutes[1] += 24 * 60 * (minutes[1] <= minutes[0])  # past midnight
    return _CLOCK.sub(lambda _: f"{minutes.pop(0) / 60:.10f}", text)


def _words(text: str) -> frozenset[str]:
    text = re.sub(r"(?<=\W)y\b|\byrs?\b", "year", text.casefold())  # a first y may be a variable
    words = re.findall(r"[^\W_]+", text)
    return frozenset(word.removesuffix("s") or word for word in words) - _FILLERS
