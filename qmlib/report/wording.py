"""Numbers and lists as a sentence gives them, and the mark of a sentence that matters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qmlib.core.names import listing

# A report makes about five tests, so that at this level one report on noise in twenty errs.
SIGNIFICANCE = 0.01


class Finding(str):
    """A sentence that the report repeats on its first screen."""


class MinorFinding(Finding):
    """One that comes after the others there."""


def is_unnamed(variables: Sequence[str]) -> bool:
    """Whether there is just one variable, with the name that reading gives to one that has none."""
    return tuple(variables) == ("value",)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def named(name: str, noun: str) -> str:
    """A name that cannot be mistaken for a value: "group 3" for "3"."""
    return f"{noun} {name}" if name.isdigit() else name


def number(value: float, digits: int = 3) -> str:
    """A number for reading: a few significant digits, but every digit before the point."""
    if not np.isfinite(value):
        return "" if np.isnan(value) else f"{value}"
    whole = 10 ** (digits - 1) <= abs(value) < 1e15
    return (f"{value:,.0f}" if whole else f"{value + 0.0:.{digits}g}").replace("-", "−")


def numbers(values: ArrayLike) -> list[str]:
    """Several numbers, with digits enough to show how they differ."""
    array = np.asarray(values, dtype=float)
    ratio = np.abs(array).max() / (np.ptp(array) or np.inf)
    digits = int(np.clip(2 + np.log10(max(ratio, 1)), 3, 15))
    return [number(value, digits) for value in array]


def aligned_numbers(values: Any) -> Any:
    """A Series of numbers as text, all with the same decimals if two will do for every one."""
    texts = values.map(number)
    decimals = texts.str.partition(".")[2].str.len().max()
    if decimals > 2 or not (values.abs() < 1000).all() or texts.str.contains("e").any():
        return texts
    return values.map(lambda value: f"{value:z.{decimals}f}".replace("-", "−"))


def percent(share: float) -> str:
    """Whole per cent, but never 0% or 100% for what is neither."""
    if 1e-9 < share < 0.005 or 0.995 <= share < 1 - 1e-9:
        return "under 1%" if share < 0.5 else "over 99%"
    return f"{max(share, 0):.0%}"


def pvalue(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.2g}"


def p_is(value: float) -> str:
    return f"p {'= ' * int(value >= 0.001)}{pvalue(value)}"


def series(words: Sequence[str], most: int = 10) -> str:
    """Such as "a, b and c", or "a, b and 5 more"."""
    few = 1 < len(words) <= most
    return f"{', '.join(words[:-1])} and {words[-1]}" if few else listing(words, most)


def from_to(counts: Any) -> str:
    return " to ".join(f"{count:,.0f}" for count in sorted({min(counts), max(counts)}))
