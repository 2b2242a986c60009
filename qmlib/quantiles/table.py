"""The quantile table: a distribution for every object on every variable."""

from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from qmlib.core.container import Container, joined_attributes, joined_names
from qmlib.core.names import as_names, cell_name, listing, positions
from qmlib.core.spreadsheet import write_csv
from qmlib.core.types import Floats, read_only
from qmlib.quantiles.distributions import Distributions
from qmlib.quantiles.histograms import histogram_levels, read_histograms
from qmlib.quantiles.levels import (
    SEVEN_LEVELS,
    STANDARD_LEVELS,
    as_levels,
    check_table_size,
    interpolated,
    level_name,
)
from qmlib.quantiles.samples import Samples
from qmlib.quantiles.storage import stored_columns


class QuantileTable(Container):
    """An immutable table with a distribution for every object on every variable.

    A table made from histograms or raw rows keeps each distribution whole, whatever else it holds.
    `values` and `levels` are a view of them all at the same levels, which the paper's methods read.
    `table["Olive"]`, `table[:3]` and `table[mask]` pick objects; `select` picks variables.

    Parameters
    ----------
    values : array of shape (objects, variables, levels)
        The quantiles. Without `distributions`, each distribution is uniform between them.
    levels : array of shape (levels,)
        They rise within [0, 1]. If they stop short of 0 or 1, the table describes the
        distributions between the outer two.
    objects, variables : lists of names, optional
    distributions : list of Distributions, optional
        The whole distributions that `values` is a view of, one entry for each variable.
    copy : bool, default True
        Copy `values`. False saves memory, but the array must then never be changed.

    Attributes
    ----------
    values, levels, objects, variables, distributions
        As above, and read-only.
    counts : array of shape (objects, variables)
        How many rows each distribution came from, or NaN where that is not known.
    attributes : DataFrame
        What belongs to each object, such as a class or a date.

    Examples
    --------
    >>> rows = pd.DataFrame({"shop": list("aaaaabb"), "sales": [1, 2, 3, 4, 100, 5, 7]})
    >>> table = QuantileTable.from_samples(rows, by="shop")
    >>> table.describe()["mean"].round(9).tolist()
    [22.0, 6.0]
    >>> table.at_levels([0, 0.5, 1])["a"].values
    array([[[  1.,   3., 100.]]])
    """

    _plot_function = "plot_table"

    def __init__(
        self,
        values: ArrayLike,
        levels: ArrayLike,
        objects: Iterable[Any] | None = None,
        variables: Iterable[Any] | None = None,
        *,
        distributions: Iterable[Distributions] | None = None,
        copy: bool = True,
    ) -> None:
        self._levels = as_levels(levels)
        self._values = read_only(np.array(values, dtype=float, order="C", copy=copy or None))
        shape = np.shape(self._values)
        if len(shape) != 3 or shape[2] != len(self._levels) or 0 in shape:
            raise ValueError(
                f"The values need the shape (objects, variables, {len(self._levels)} levels), "
                f"with at least one object and variable, but have {shape}."
            )
        super().__init__(objects, shape[0])
        self._variables = as_names(variables, shape[1], "variable")
        self._check_values()
        self._whole = None if distributions is None else tuple(distributions)
        if self._whole is not None and list(map(len, self._whole)) != [shape[0]] * shape[1]:
            raise ValueError("The distributions need an entry for each variable and object.")
        self._counts: Floats = np.broadcast_to(np.nan, shape[:2])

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

        Each histogram keeps its own bins. A bin of zero width is a point mass, and gaps are
        allowed. `levels` asks for just those quantiles instead.
        """
        columns, counts, objects, variables = read_histograms(bins)
        shown = histogram_levels(columns) if levels is None else levels
        table = cls.from_distributions(columns, shown, objects, variables).with_counts(counts)
        return table if levels is None else table.at_levels(levels)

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

        Each sample is kept whole or, past 512 distinct values, with an error of at most 1/20 of
        its standard deviation and an exact mean. `levels` asks for just those quantiles instead.
        Quantiles are pandas' own, and skip missing values. `weights` names a column. Where a
        group's weights are whole numbers they repeat its rows; otherwise they count in proportion.
        """
        shown = STANDARD_LEVELS if levels is None else as_levels(levels)
        samples = Samples(frame, by if isinstance(by, list) else [by], weights)
        check_table_size(len(samples.objects), len(samples.variables), len(shown))
        values = np.empty((len(samples.objects), len(samples.variables), len(shown)))
        counts, columns = np.empty(values.shape[:2]), []
        for j, summary in enumerate(samples.summaries(shown, levels is None)):
            values[:, j], counts[:, j], column = summary
            columns += [] if column is None else [column]
        names = samples.objects, samples.variables
        table = cls(values, shown, *names, distributions=columns or None, copy=False)
        return table.with_counts(counts)

    @classmethod
    def from_distributions(
        cls,
        distributions: Sequence[Distributions],
        levels: ArrayLike = STANDARD_LEVELS,
        objects: Iterable[Any] | None = None,
        variables: Iterable[Any] | None = None,
    ) -> Self:
        """Build from the whole distributions of each variable, and show them at `levels`."""
        levels = as_levels(levels)
        check_table_size(len(distributions[0]), len(distributions), len(levels))
        values = np.stack([column.quantiles(levels) for column in distributions], axis=1)
        return cls(values, levels, objects, variables, distributions=distributions)

    @classmethod
    def concatenate(cls, tables: Sequence["QuantileTable"]) -> Self:
        """Gather the objects of several tables with the same variables. Nothing is lost."""
        if not len(tables):
            raise ValueError("There are no tables to concatenate.")
        variables = require_table(tables[0]).variables
        for table in tables:
            if lacking := sorted(set(variables) ^ set(require_table(table).variables)):
                raise ValueError(f"Not all of the tables have {listing(lacking)}.")
        tables = [table.select(variables) for table in tables]
        levels, whole = _common_levels(tables), None
        if not _are_all_quantiles_at(levels, tables):
            parts = zip(*(table.distributions for table in tables), strict=True)
            whole = map(Distributions.concatenate, parts)
        values = np.concatenate([table._quantiles(levels) for table in tables])
        joined = cls(values, levels, joined_names(tables), variables, distributions=whole)
        counts = np.concatenate([table.counts for table in tables])
        return joined.with_counts(counts).with_attributes(joined_attributes(tables))

    @property
    def values(self) -> Floats:
        """The quantiles, with shape (objects, variables, levels)."""
        return self._values

    @property
    def levels(self) -> Floats:
        return self._levels

    @property
    def variables(self) -> tuple[str, ...]:
        return self._variables

    @property
    def counts(self) -> Floats:
        """How many rows each distribution came from (objects × variables); NaN if not known."""
        return self._counts

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @cached_property
    def distributions(self) -> tuple[Distributions, ...]:
        """Every object's whole distribution, for each variable in turn."""
        columns = self.values.transpose(1, 0, 2)
        return self._whole or tuple(Distributions.from_quantiles(c, self.levels) for c in columns)

    @property
    def is_piecewise_linear(self) -> bool:
        """Whether the table is only its quantiles, with each distribution uniform between them."""
        return self._whole is None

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
        if np.array_equal(kept, np.arange(len(self.variables))):
            return self
        names = [self.variables[j] for j in kept]
        values, whole = self.values.take(kept, 1), self._whole and [self._whole[j] for j in kept]
        return self._like(values, self.levels, whole, names, self.counts[:, kept])

    def with_variables(self, *others: "QuantileTable") -> Self:
        """Append the variables of other tables on the same objects. Nothing is lost."""
        tables: list[QuantileTable] = [self]
        for other in map(require_table, others):
            tables.append(other if other.objects == self.objects else other[self.objects])
        levels, whole = _common_levels(tables), None
        if not _are_all_quantiles_at(levels, tables):
            whole = [column for table in tables for column in table.distributions]
        values = np.concatenate([table._quantiles(levels) for table in tables], axis=1)
        variables = [name for table in tables for name in table.variables]
        counts = np.hstack([table.counts for table in tables])
        joined = self._like(values, levels, whole, variables, counts)
        if all(other._attributes is None for other in others):
            return joined
        attributes = pd.concat([table.attributes for table in tables], axis=1)
        return joined.with_attributes(attributes.loc[:, ~attributes.columns.duplicated()])

    def with_counts(self, counts: ArrayLike) -> Self:
        """Record how many rows each distribution came from (objects × variables)."""
        counts = np.broadcast_to(np.asarray(counts, dtype=float), self.shape[:2])
        for i, j in np.argwhere((counts <= 0) | np.isinf(counts))[:1]:
            place = cell_name(self.objects[i], self.variables[j])
            raise ValueError(f"{place}: the number of rows must be above 0, not {counts[i, j]:g}.")
        result = copy(self)
        result._counts = read_only(counts.copy())
        return result

    def at_levels(self, levels: ArrayLike) -> Self:
        """Keep just the quantiles at these levels, which must lie within the table's outer two."""
        old, new = self.levels, as_levels(levels)
        if new[0] < old[0] or new[-1] > old[-1]:
            raise ValueError(f"This table knows only the levels from {old[0]:g} to {old[-1]:g}.")
        values, whole = self._quantiles(new), None
        known = [column.coverage for column in self._whole or ()]
        if any((ends[:, 0] > new[0]).any() or (ends[:, 1] < new[-1]).any() for ends in known):
            # A variable known only by its quartiles must not gain a minimum and a maximum.
            columns = zip(values.transpose(1, 0, 2), known, strict=True)
            whole = [Distributions.from_quantiles(column, new, ends) for column, ends in columns]
        return self._like(values, new, whole)

    def trimmed(self, share: float = 0.1) -> Self:
        """Drop what lies below the level `share` and above 1 − `share`, and keep all between."""
        if not 0 <= share < 0.5:
            raise ValueError(f"The share to trim must be at least 0 and under 0.5, not {share}.")
        levels = as_levels(np.unique(self.levels.clip(share, 1 - share)))
        whole = self._whole and [column.trimmed(share) for column in self._whole]
        return self._like(self._quantiles(levels), levels, whole)

    def normalised(self) -> Self:
        """Scale each variable to [0, 1] over all objects and levels; a constant one becomes 0."""
        least, span = self.values.min(axis=(0, 2)), np.ptp(self.values, axis=(0, 2))
        span[span == 0] = 1
        whole = self._whole and list(map(Distributions.rescaled, self._whole, least, span))
        return self._like((self.values - least[:, None]) / span[:, None], self.levels, whole)

    def dual(self) -> Self:
        """Swap the objects and variables of `values`, once `normalised` has made them alike."""
        values = self.normalised().values.transpose(1, 0, 2)
        return type(self)(values, self.levels, self.variables, self.objects)

    def describe(self) -> pd.DataFrame:
        """Each distribution's mean, standard deviation and skewness, as NumPy and SciPy give them.

        There is a row per object and variable. A single number has skewness 0.
        """
        moments = np.stack([column.moments() for column in self.distributions], axis=1)
        return self._long_frame(moments, ["mean", "std", "skewness"])

    def to_frame(self) -> pd.DataFrame:
        """A row per object and variable, a column per level."""
        return self._long_frame(self.values, [level_name(level) for level in self.levels])

    def to_csv(self, path: str | Path | None = None) -> str | None:
        """Write a file that `read_table` reads back exactly; without a path, return its text."""
        return write_csv(stored_columns(self), path)

    def __getitem__(self, objects: Any) -> Self:
        if isinstance(objects, str) and objects in self.variables and objects not in self:
            raise KeyError(f"Brackets pick objects. For the variable, use .select({objects!r}).")
        return super().__getitem__(objects)

    def __eq__(self, other: object) -> bool:
        """Tables are equal if their names, quantiles and distributions are."""
        return (
            isinstance(other, QuantileTable)
            and (self.objects, self.variables) == (other.objects, other.variables)
            and np.array_equal(self.levels, other.levels)
            and np.array_equal(self.values, other.values)
            and self.distributions == other.distributions
        )

    def __repr__(self) -> str:
        return "QuantileTable({} objects × {} variables × {} levels)".format(*self.shape)

    def _take(self, rows: NDArray[np.intp], names: Sequence[str]) -> Self:
        whole = self._whole and [column.take(rows) for column in self._whole]
        values, variables = self.values[rows], self.variables
        picked = type(self)(values, self.levels, names, variables, distributions=whole, copy=False)
        return picked.with_counts(self.counts[rows])

    def _like(
        self,
        values: Floats,
        levels: Floats,
        whole: Sequence[Distributions] | None,
        variables: Sequence[str] | None = None,
        counts: Floats | None = None,
    ) -> Self:
        """The same objects, with their attributes, described anew."""
        variables = self.variables if variables is None else variables
        table = type(self)(values, levels, self.objects, variables, distributions=whole, copy=False)
        table._attributes = self._attributes
        return table.with_counts(self.counts if counts is None else counts)

    def _quantiles(self, levels: Floats) -> Floats:
        """The quantiles at any levels. Past the outer levels that are known, they stay constant."""
        if np.array_equal(levels, self.levels):
            return self.values
        check_table_size(len(self), len(self.variables), len(levels))
        values = interpolated(self.values, self.levels, levels.clip(*self.levels[[0, -1]]))
        new = ~np.isin(levels, self.levels)
        if self._whole is None or not new.any():
            return values
        values[..., new] = np.stack([c.quantiles(levels[new]) for c in self._whole], axis=1)
        # The quantiles already shown are exact, so the new ones must not cross them.
        after = np.searchsorted(self.levels, levels[new])
        bounds = (self.values[..., k.clip(0, len(self.levels) - 1)] for k in (after - 1, after))
        values[..., new] = values[..., new].clip(*bounds)
        return values

    def _preview(self) -> pd.DataFrame:
        shown = self.select(slice(10))
        if len(self.levels) > len(SEVEN_LEVELS):
            shown = shown.at_levels(np.linspace(self.levels[0], self.levels[-1], 5))
        cells = [
            ["[" + ", ".join(f"{x:.4g}" for x in cell) + "]" for cell in row]
            for row in shown.values
        ]
        frame = pd.DataFrame(cells, shown.objects, shown.variables)
        levels = listing([level_name(level) for level in shown.levels])
        part = "" if shown.shape == self.shape else "in part, "
        frame.attrs["caption"] = f", shown {part}at {levels}"
        return frame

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


def require_table(table: object) -> QuantileTable:
    """Refuse a bare array or DataFrame, whose meaning would have to be guessed."""
    if not isinstance(table, QuantileTable):
        raise TypeError(
            f"Expected a QuantileTable, not {type(table).__name__}. "
            "Build one with qmlib.read_table or a QuantileTable.from_… constructor."
        )
    return table


def _common_levels(tables: Sequence[QuantileTable]) -> Floats:
    """The levels of all the tables or, if those are too many, the standard ones within them."""
    levels = reduce(np.union1d, [table.levels for table in tables])
    if len(levels) <= max(len(STANDARD_LEVELS), *(len(table.levels) for table in tables)):
        return levels
    return np.unique(STANDARD_LEVELS.clip(levels[0], levels[-1]))


def _are_all_quantiles_at(levels: Floats, tables: Sequence[QuantileTable]) -> bool:
    return all(t.is_piecewise_linear and np.array_equal(t.levels, levels) for t in tables)
