"""The quantile table: every object, on every variable, as the same few quantiles."""

from collections.abc import Hashable, Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qmlib.core.names import as_names, listing, positions
from qmlib.core.spreadsheet import write_csv
from qmlib.core.types import Floats
from qmlib.quantiles.histograms import (
    cell_name,
    check_bins,
    check_totals,
    histogram_quantiles,
    interpolated,
)
from qmlib.quantiles.samples import sample_quantiles

QUARTILES = (0, 0.25, 0.5, 0.75, 1)
SEVEN_LEVELS = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1)


class QuantileTable:
    """An immutable table of distributions, each uniform between its quantiles.

    `values` has shape (objects, variables, levels), and `levels` rise within [0, 1]. Levels
    that stop short of 0 or 1 describe the distribution trimmed to the outer two.

    `table["Olive"]`, `table[:3]` and `table[mask]` pick objects; `select` picks variables.
    """

    def __init__(
        self,
        values: ArrayLike,
        levels: ArrayLike,
        objects: Iterable[Any] | None = None,
        variables: Iterable[Any] | None = None,
    ) -> None:
        self._levels = as_levels(levels)
        self._values = np.array(values, dtype=float, order="C")
        shape = self._values.shape
        if len(shape) != 3 or shape[2] != len(self._levels) or 0 in shape:
            raise ValueError(
                f"The values need the shape (objects, variables, {len(self._levels)} levels), "
                f"with at least one object and variable, but have {shape}."
            )
        self._objects = as_names(objects, shape[0], "object")
        self._variables = as_names(variables, shape[1], "variable")
        self._check_values()
        self._values.flags.writeable = False

    @classmethod
    def from_intervals(
        cls,
        lower: pd.DataFrame | ArrayLike,
        upper: pd.DataFrame | ArrayLike,
        objects: Iterable[Any] | None = None,
        variables: Iterable[Any] | None = None,
    ) -> Self:
        """Build from lower and upper ends (objects × variables); DataFrames bring their names.

        Two lists or Series give one variable.
        """
        if np.ndim(lower) == np.ndim(upper) == 1:
            lower, upper = (
                end.to_frame("value") if isinstance(end, pd.Series) else np.c_[end]
                for end in (lower, upper)
            )
        if isinstance(lower, pd.DataFrame):
            if isinstance(upper, pd.DataFrame) and upper.shape == lower.shape:
                # Columns named apart, such as x_min and x_max, pair up by position.
                named_alike = upper.columns.isin(lower.columns).any()
                upper = upper.reindex(lower.index, columns=lower.columns if named_alike else None)
            objects = lower.index if objects is None else objects
            variables = lower.columns if variables is None else variables
        if np.shape(lower) != np.shape(upper):
            raise ValueError(f"The ends differ in shape: {np.shape(lower)}, {np.shape(upper)}.")
        return cls(np.stack([lower, upper], axis=-1), (0, 1), objects, variables)

    @classmethod
    def from_histograms(cls, bins: pd.DataFrame, levels: ArrayLike | None = None) -> Self:
        """Build from a row per bin: object, variable, lower, upper, and probability or count.

        Histograms need not share their bins. `qmlib.quantiles.histograms` gives the rule for
        empty and zero-width bins, and the default levels.
        """
        weights = "probability" if "probability" in bins else "count"
        if bins.empty or not {"object", "variable", "lower", "upper", weights} <= set(bins):
            raise ValueError(
                "Histograms need rows with the columns object, variable, lower, upper, "
                "and probability or count."
            )
        unnamed = bins[["object", "variable"]].isna().any(axis=1)
        if unnamed.any():
            raise ValueError(f"Row {unnamed.idxmax()} names no object or no variable.")
        object_of, objects = pd.factorize(bins["object"])
        variable_of, variables = pd.factorize(bins["variable"])

        def place(number: int) -> str:
            return cell_name(objects[number // len(variables)], variables[number % len(variables)])

        owner = object_of * len(variables) + variable_of
        present = np.append(np.unique(owner), -1)
        if len(present) <= len(objects) * len(variables):
            absent = int((present != np.arange(len(present))).argmax())
            raise ValueError(f"{place(absent)}: there are no bins.")
        lower, upper, weight = bins[["lower", "upper", weights]].to_numpy(float).T
        order = np.lexsort([upper, lower, owner])
        owner, lower, upper, weight = owner[order], lower[order], upper[order], weight[order]
        check_bins(owner, lower, upper, weight, place)
        if weights == "probability":
            check_totals(owner, weight, place)
        wanted = None if levels is None else as_levels(levels)
        values, wanted = histogram_quantiles(owner, lower, upper, weight, wanted)
        values = np.maximum.accumulate(values, axis=1)  # edges may overlap in the last digit
        return cls(values.reshape(len(objects), len(variables), -1), wanted, objects, variables)

    @classmethod
    def from_categories(
        cls, shares: pd.DataFrame, variable: str = "category", levels: ArrayLike | None = None
    ) -> Self:
        """Build one variable from counts or shares of ordered categories (objects × categories).

        The first column becomes the bin [0, 1], the second [1, 2], and so on.
        """
        count, categories = shares.shape
        lower = np.tile(np.arange(categories), count)
        bins = {
            "object": np.repeat(as_names(shares.index, count, "object"), categories),
            "variable": variable,
            "lower": lower,
            "upper": lower + 1,
            "count": shares.to_numpy(float).ravel(),
        }
        return cls.from_histograms(pd.DataFrame(bins), levels)

    @classmethod
    def from_samples(
        cls,
        frame: pd.DataFrame,
        by: Hashable | list[Hashable],
        levels: ArrayLike | None = None,
        weights: Hashable | None = None,
    ) -> Self:
        """Build from raw rows: an object per value of `by`, a variable per other numeric column.

        Quantiles are pandas' own, and skip missing values. `weights` names a column, in which a
        whole number repeats its row. The default levels step by 2.5% and stop short of the
        extremes, so that one outlier cannot move them: they span 1–99% if each group has over
        100 values, and narrow to 10–90% for small groups. Ask for 0 and 1 to keep the extremes.
        """
        wanted = None if levels is None else as_levels(levels)
        return cls(*sample_quantiles(frame, by if isinstance(by, list) else [by], wanted, weights))

    @property
    def values(self) -> Floats:
        """The quantiles, with shape (objects, variables, levels)."""
        return self._values

    @property
    def levels(self) -> Floats:
        return self._levels

    @property
    def objects(self) -> tuple[str, ...]:
        return self._objects

    @property
    def variables(self) -> tuple[str, ...]:
        return self._variables

    @property
    def bin_probabilities(self) -> Floats:
        """The probability between each level and the next; they sum to 1."""
        return np.diff(self.levels) / np.ptp(self.levels)

    @property
    def quantile_vectors(self) -> Floats:
        """A row per object and level, a column per variable (equation 8)."""
        return self.values.transpose(0, 2, 1).reshape(-1, len(self.variables))

    def select(self, variables: Any) -> Self:
        """Keep the given variables, in the given order."""
        kept = positions(variables, self.variables, "variable")
        names = [self.variables[j] for j in kept]
        return type(self)(self.values[:, kept], self.levels, self.objects, names)

    def with_variables(self, other: "QuantileTable") -> Self:
        """Append the variables of another table on the same objects, at this table's levels."""
        added = other[self.objects].at_levels(self.levels)
        values = np.concatenate([self.values, added.values], axis=1)
        return type(self)(values, self.levels, self.objects, self.variables + added.variables)

    def at_levels(self, levels: ArrayLike) -> Self:
        """Read the same distributions at other levels, within the table's outer two."""
        old, new = self.levels, as_levels(levels)
        if new[0] < old[0] or new[-1] > old[-1]:
            raise ValueError(f"This table knows only the levels from {old[0]:g} to {old[-1]:g}.")
        return type(self)(interpolated(self.values, old, new), new, self.objects, self.variables)

    def trimmed(self, share: float = 0.1) -> Self:
        """Drop the levels below `share` and above 1 − `share`, as the paper does for the acids."""
        if not 0 <= share < 0.5:
            raise ValueError(f"The share to trim must be at least 0 and under 0.5, not {share}.")
        return self.at_levels(np.unique(self.levels.clip(share, 1 - share)))

    def normalised(self) -> Self:
        """Scale each variable to [0, 1] over all objects and levels; a constant one becomes 0."""
        least = self.values.min(axis=(0, 2), keepdims=True)
        span = self.values.max(axis=(0, 2), keepdims=True) - least
        values = (self.values - least) / np.where(span > 0, span, 1)
        return type(self)(values, self.levels, self.objects, self.variables)

    def dual(self) -> Self:
        """Swap objects and variables, after `normalised` has made the variables comparable."""
        values = self.normalised().values.transpose(1, 0, 2)
        return type(self)(values, self.levels, self.variables, self.objects)

    def describe(self) -> pd.DataFrame:
        """The exact mean, standard deviation and skewness, a row per object and variable.

        A single number has skewness 0.
        """
        start = self.values[..., :1]
        values, probability = self.values - start, self.bin_probabilities
        mean = (values[..., :-1] + values[..., 1:]) @ probability / 2
        a, b = values[..., :-1] - mean[..., None], values[..., 1:] - mean[..., None]
        std = np.sqrt((a * a + a * b + b * b) @ probability / 3)
        third = ((a + b) * (a * a + b * b)) @ probability / 4
        moments = [start[..., 0] + mean, std, third / np.where(std > 0, std, 1) ** 3]
        return self._long_frame(np.stack(moments, axis=-1), ["mean", "std", "skewness"])

    def to_frame(self) -> pd.DataFrame:
        """A row per object and variable, a column per level."""
        return self._long_frame(self.values, [level_name(level) for level in self.levels])

    def to_csv(self, path: str | Path | None = None) -> str | None:
        """Write a file that `read_table` reads back exactly; without a path, return its text."""
        exact = [f"{Decimal(str(level)).scaleb(2).normalize():f}%" for level in self.levels]
        return write_csv(self._long_frame(self.values, exact).reset_index(), path)

    def __len__(self) -> int:
        return len(self.objects)

    def __contains__(self, name: object) -> bool:
        return name in self.objects

    def __getitem__(self, objects: Any) -> Self:
        kept = positions(objects, self.objects, "object")
        names = [self.objects[i] for i in kept]
        return type(self)(self.values[kept], self.levels, names, self.variables)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, QuantileTable)
            and (self.objects, self.variables) == (other.objects, other.variables)
            and np.array_equal(self.levels, other.levels)
            and np.array_equal(self.values, other.values)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Copies go through the constructor, which makes them read-only too.
        return type(self), (self.values, self.levels, self.objects, self.variables)

    def __repr__(self) -> str:
        return "QuantileTable({} objects × {} variables × {} levels)".format(*self.values.shape)

    def _repr_html_(self) -> str:
        shown = self[:12].select(range(min(len(self.variables), 10)))
        if len(self.levels) > len(SEVEN_LEVELS):
            shown = shown.at_levels(np.linspace(self.levels[0], self.levels[-1], 5))
        cells = [
            ["[" + ", ".join(f"{x:.4g}" for x in cell) + "]" for cell in row]
            for row in shown.values
        ]
        levels = listing([level_name(level) for level in shown.levels])
        frame = pd.DataFrame(cells, shown.objects, shown.variables)
        part = "" if shown.values.shape == self.values.shape else "in part, "
        return f"{frame.to_html(border=0)}<p>{self!r}, shown {part}at {levels}</p>"

    def _long_frame(self, values: Floats, columns: list[str]) -> pd.DataFrame:
        index = pd.MultiIndex.from_product(
            [self.objects, self.variables], names=["object", "variable"]
        )
        return pd.DataFrame(values.reshape(len(index), -1), index, columns)

    def _check_values(self) -> None:
        values = self._values
        faults = {
            "a value is missing or infinite": ~np.isfinite(values),
            "the interval is reversed" if len(self.levels) == 2 else "the quantiles fall": (
                values[..., 1:] < values[..., :-1]
            ),
        }
        for fault, where in faults.items():
            if where.any():
                i, j, k = np.unravel_index(where.argmax(), where.shape)
                nearby = ", ".join(
                    f"{x:.15g} at {level_name(level)}"
                    for x, level in zip(values[i, j, k : k + 2], self.levels[k:], strict=False)
                )
                place = cell_name(self.objects[i], self.variables[j])
                raise ValueError(f"{place}: {fault} ({nearby}).")


def as_levels(levels: ArrayLike) -> Floats:
    """Return a read-only copy of at least two levels that rise within [0, 1]."""
    array = np.array(levels, dtype=float)
    rising = array.ndim == 1 and len(array) > 1 and (np.diff(array) > 0).all()
    if not (rising and array[0] >= 0 and array[-1] <= 1):
        raise ValueError(f"Levels must be two or more numbers that rise within [0, 1]: {array}")
    array.flags.writeable = False
    return array


def level_name(level: float) -> str:
    return f"{100 * level:.13g}%"


def require_table(table: object) -> QuantileTable:
    """Refuse a bare array or DataFrame, whose meaning would have to be guessed."""
    if not isinstance(table, QuantileTable):
        raise TypeError(
            f"Expected a QuantileTable, not {type(table).__name__}. "
            "Build one with qmlib.read_table or a QuantileTable.from_… constructor."
        )
    return table
