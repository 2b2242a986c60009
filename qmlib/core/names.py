"""Names of objects and variables, and selection by name or position."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def as_names(names: Iterable[Any] | None, count: int, kind: str) -> tuple[str, ...]:
    """Return `count` distinct names as text; without any, "object 1", "object 2" and so on."""
    if names is None:
        return tuple(f"{kind} {number}" for number in range(1, count + 1))
    names = names.astype(object) if isinstance(names, pd.Index) else names  # far faster to walk
    texts = (names,) if isinstance(names, str) else tuple(map(str, names))
    if len(texts) != count:
        raise ValueError(f"There are {count} {kind}s but {len(texts)} {kind} names.")
    if len(set(texts)) < count:
        raise ValueError(f"The {kind} {Counter(texts).most_common(1)[0][0]!r} appears twice.")
    return texts


def positions(key: Any, names: Sequence[str], kind: str) -> NDArray[np.intp]:
    """Resolve a name, a position, a list of either, a slice or a mask to positions."""
    everything = np.arange(len(names))
    if isinstance(key, slice):
        return everything[key]
    if isinstance(key, pd.Series) and key.dtype.kind == "b":
        key = aligned(key, names)
    keys: list[Any] = [key] if isinstance(key, str | int | np.integer) else list(key)
    if not any(isinstance(item, str) for item in keys):
        return everything[keys]
    position_of = dict(zip(names, everything, strict=True))
    for name in keys:
        if name not in position_of:
            raise KeyError(
                f"There is no {kind} {name!r}. The {kind}s are {listing(names) or 'none'}."
            )
    return np.array([position_of[name] for name in keys])


def aligned(values: Any, names: Sequence[str]) -> NDArray[Any]:
    """One value for each name. A Series or DataFrame goes by its row labels, if it has any."""
    if not isinstance(values, pd.Series | pd.DataFrame) or isinstance(values.index, pd.RangeIndex):
        return np.asarray(values)
    rows = pd.Index(as_names(values.index, len(values), "label")).get_indexer(names)
    # Row numbers left over from filtering go by position, unless the names are numbers too.
    by_position = values.index.dtype.kind in "iu" and not all(map(str.isdigit, names))
    if (rows < 0).any() and not by_position:
        raise ValueError(
            f"The labels lack {names[rows.argmin()]!r}. If scikit-learn has split them, it did so "
            "by position: put them in the objects' order first, with "
            "objects.with_attributes(labels).attributes.squeeze(). A list goes by position."
        )
    return values.to_numpy()[rows if (rows >= 0).all() else slice(None)]


def listing(names: Sequence[str], most: int = 10) -> str:
    """Join names for a message, cutting a long list short."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def in_order_of_appearance(labels: NDArray[Any]) -> NDArray[np.intp]:
    """Renumber clusters 0, 1, … as they first occur, so equal partitions get equal labels."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def cell_name(name: object, variable: object) -> str:
    """Name one object's distribution of one variable, at the start of a message."""
    return f"Object {str(name)!r}, variable {str(variable)!r}"
