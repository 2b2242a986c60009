"""What both containers share: names, attributes, picking objects, and display."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from copy import copy
from html import escape
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmlib.core.names import aligned, as_names, positions
from qmlib.core.plotting import Plottable

SHOWN_OBJECTS = 12


class Container(Plottable, ABC):
    """Named objects that never change. `x["name"]`, `x[:3]` and `x[mask]` pick some of them."""

    def __init__(self, objects: Iterable[Any] | None, count: int) -> None:
        self._objects = as_names(objects, count, "object")
        self._attributes: pd.DataFrame | None = None

    @property
    def objects(self) -> tuple[str, ...]:
        """The names of the objects."""
        return self._objects

    @property
    def index(self) -> pd.Index:
        """The names of the objects, as the index of a result."""
        return pd.Index(self.objects, name="object")

    @property
    def attributes(self) -> pd.DataFrame:
        """What belongs to each object, such as its class, region or date: a row per object."""
        if self._attributes is None:
            return pd.DataFrame(index=self.index)
        return self._attributes.set_axis(self.index)

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The size along each axis. The first axis runs over the objects."""

    def with_attributes(self, attributes: pd.DataFrame | pd.Series) -> Self:
        """Return a copy with these attributes in place of its own.

        Rows go by object name if they have names, and otherwise by position.
        """
        frame = pd.DataFrame(attributes)
        rows = aligned(pd.Series(np.arange(len(frame)), frame.index), self.objects)
        if len(rows) != len(self):
            raise ValueError(f"There are {len(self)} objects but {len(rows)} rows of attributes.")
        names = as_names(frame.columns, frame.shape[1], "attribute")
        result = copy(self)
        result._attributes = frame.iloc[rows].set_axis(names, axis=1).reset_index(drop=True)
        return result

    def renamed(self, objects: Iterable[Any]) -> Self:
        """Return a copy whose objects have these names."""
        result = copy(self)
        result._objects = as_names(objects, len(self), "object")
        return result

    @abstractmethod
    def _take(self, rows: NDArray[np.intp], names: Sequence[str]) -> Self:
        """The objects at these positions, without their attributes."""

    @abstractmethod
    def _preview(self) -> pd.DataFrame:
        """A few words or numbers on each object, for display."""

    def __len__(self) -> int:
        return len(self.objects)

    def __contains__(self, name: object) -> bool:
        return name in self.objects

    def __getitem__(self, objects: Any) -> Self:
        if isinstance(objects, tuple) and objects and objects[-1] is Ellipsis:
            objects = objects[0]  # scikit-learn asks for x[rows, ...]
        rows = positions(objects, self.objects, "object")
        if not len(rows):
            raise ValueError("That picks no object.")
        if np.array_equal(rows, np.arange(len(self))):  # it never changes, so it needs no copy
            return self
        picked = self._take(rows, [self.objects[i] for i in rows])
        if self._attributes is not None:
            picked._attributes = self._attributes.iloc[rows]
        return picked

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(
            f"A {type(self).__name__} is not an array. To get a row of numbers for each object, "
            "as scikit-learn's own estimators need, put qmlib.DistributionPCA() before them."
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        # NumPy's copies can be written to, and a container's must not be.
        self.__dict__.update(state)
        for value in state.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def _repr_html_(self) -> str:
        shown = self[:SHOWN_OBJECTS]
        preview = shown._preview()
        frame = pd.concat([preview, shown.attributes.iloc[:, :5]], axis=1).rename_axis(None)
        caption = f"{self!r}{preview.attrs.get('caption', '')}"
        if len(shown) < len(self):
            caption += f"; the first {len(shown)} objects"
        return f"{frame.to_html(border=0)}<p>{escape(caption)}</p>"


def require_container(objects: object) -> Container:
    """Refuse a bare array or DataFrame, whose meaning would have to be guessed."""
    if not isinstance(objects, Container):
        raise TypeError(
            f"Expected a QuantileTable or a DensitySet, not {type(objects).__name__}. "
            "Build one with qmlib.read_table or a from_… constructor."
        )
    return objects


def joined_names(parts: Sequence[Container]) -> list[str] | None:
    """The objects of several containers in turn. Those that were never named are numbered anew."""
    unnamed = all(part.objects == as_names(None, len(part), "object") for part in parts)
    return None if unnamed else [name for part in parts for name in part.objects]


def joined_attributes(parts: Sequence[Container]) -> pd.DataFrame:
    """The attributes of several containers in turn, by position."""
    return pd.concat([part.attributes for part in parts], ignore_index=True)


def one_per_object(values: Any, objects: Container, what: str = "label") -> NDArray[Any]:
    """A value for each object: from a Series or dictionary by name, a list, or an attribute."""
    if isinstance(values, str):
        attributes = objects.attributes
        values = attributes.iloc[:, positions(values, list(attributes), "attribute")[0]]
    array = aligned(pd.Series(values) if isinstance(values, dict) else values, objects.objects)
    if array.shape != (len(objects),):
        raise ValueError(
            f"Each of the {len(objects):,} objects needs one {what}, "
            f"but what was given has the shape {array.shape}."
        )
    for i in np.flatnonzero(pd.isna(array))[:1]:
        raise ValueError(
            f"Object {objects.objects[i]!r} has no {what}. To leave such objects out, pick the "
            "others first, as in objects[labels.notna()]."
        )
    return array
