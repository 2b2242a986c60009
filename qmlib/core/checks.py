"""Checks on the settings that the clustering methods share."""

import math
from numbers import Integral, Real
from typing import Any


def check_count(name: str, value: Any) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")


def check_number(name: str, value: Any, least: float, inclusive: bool = False) -> None:
    finite = isinstance(value, Real) and math.isfinite(value)
    if not finite or value < least or (value == least and not inclusive):
        relation = "of at least" if inclusive else "above"
        raise ValueError(f"{name} must be a number {relation} {least}, not {value!r}.")
