"""Fitting a stranger's data into a figure: long names, and more objects than can be drawn."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np


def short_names(names: Iterable[str], width: int = 24) -> dict[str, str]:
    """Cut the middle out of long names, and number any that become alike."""
    cut = {name: _cut(name, width) for name in names}
    totals, seen = Counter(cut.values()), Counter[str]()
    for name, short in cut.items():
        if totals[short] > 1:
            seen[short] += 1
            cut[name] = f"{short} ({seen[short]})"
    return cut


def evenly(items: Sequence[Any] | np.ndarray, most: int) -> list[Any]:
    """At most `most` items at even steps, with the first and the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]


def _cut(name: str, width: int) -> str:
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    width = width if max(name, default="") < "\u2e80" else width * 2 // 3  # CJK letters are wide
    return name if len(name) <= width else f"{name[: width // 2]}…{name[1 - width // 2 :]}"
