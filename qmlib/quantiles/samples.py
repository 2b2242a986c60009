"""Distributions from raw rows, group by group. Nothing is trimmed."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmlib.core.compiling import compiled
from qmlib.core.names import cell_name, listing
from qmlib.core.progress import progress
from qmlib.core.threads import in_threads
from qmlib.core.types import Floats, Integers, Labels, read_only
from qmlib.quantiles.compression import sample_distributions
from qmlib.quantiles.distributions import Distributions
from qmlib.quantiles.levels import between


class Samples:
    """The numeric columns of raw rows, grouped into objects by the columns `by`."""

    def __init__(self, frame: pd.DataFrame, by: list[Hashable], weights: Hashable | None) -> None:
        roles = by if weights is None else [*by, weights]
        for name in roles:
            if name not in frame.columns:
                columns = listing([str(column) for column in frame.columns])
                raise ValueError(f"There is no column {name!r}. The columns are {columns}.")
        if not frame.columns.is_unique:
            twice = frame.columns[frame.columns.duplicated()][0]
            raise ValueError(f"The column {twice!r} appears twice.")
        numeric = [name for name, kind in frame.dtypes.items() if kind.kind in "iuf"]
        self.variables = [name for name in numeric if name not in roles]
        if frame.empty or not self.variables:
            raise ValueError("There are no rows with numeric columns to describe.")
        self._group, self.objects = groups_of(frame, by)
        self._frame, self._sizes = frame, np.bincount(self._group)
        self._weights = None if weights is None else _checked_weights(frame[weights])

    def summaries(
        self, levels: Floats, whole: bool
    ) -> Iterator[tuple[Floats, Floats, Distributions | None]]:
        """For each variable: the quantiles, the counts and, if `whole`, the distributions."""

        def summary(name: Hashable) -> tuple[Floats, Floats, Distributions | None]:
            values, weights, offsets = self._sorted(name)
            if weights is None:
                counts = np.diff(offsets).astype(float)
                shares = 1 / counts
                position = (counts[:, None] - 1) * levels
                below, above = np.floor(position).astype(int), np.ceil(position).astype(int)
                lower, upper = (values[offsets[:-1, None] + rank] for rank in (below, above))
                quantiles = np.maximum.accumulate(between(lower, upper, position - below), axis=1)
            else:
                counts, shares = _weighted_rows(weights, offsets[:-1])
                exact = sample_distributions(values, weights, offsets, shares, compress=False)
                quantiles = exact.quantiles(levels)
            kept = sample_distributions(values, weights, offsets, shares) if whole else None
            return quantiles, counts, kept

        return progress(in_threads(summary, self.variables), "Sorting rows", len(self.variables))

    def _sorted(self, name: Hashable) -> tuple[Floats, Floats | None, Integers]:
        """A variable's values in order within each group, their weights, and where groups start."""
        column = self._frame[name]
        values = column.to_numpy(float, na_value=np.nan)
        weights, group, sizes = self._weights, self._group, self._sizes
        used = np.isfinite(values) if weights is None else np.isfinite(values) & (weights > 0)
        if not used.all():
            for row in column.index[np.isinf(values)][:1]:
                raise ValueError(f"Row {row}, column {name!r}: the value is infinite.")
            sizes = sizes - np.bincount(group[~used], minlength=len(sizes))
        for i in np.flatnonzero(sizes == 0)[:1]:
            raise ValueError(f"{cell_name(self.objects[i], name)}: there are no values.")
        offsets = np.append(0, sizes.cumsum())

        def by_group(numbers: Floats) -> Floats:
            gathered = np.empty(offsets[-1])
            _gather(read_only(numbers), used, group, offsets[:-1].copy(), gathered)
            return gathered

        values = by_group(values)
        groups = pairwise(offsets.tolist())
        if weights is None:
            for start, end in groups:
                values[start:end].sort()
            return values, None, offsets
        order = np.concatenate([start + values[start:end].argsort() for start, end in groups])
        return values[order], by_group(weights)[order], offsets


@compiled
def _gather(
    numbers: Floats, used: NDArray[np.bool_], group: Labels, places: Integers, gathered: Floats
) -> None:
    """Put each used number in the next of its group's places, as a counting sort does."""
    for row in range(len(numbers)):
        if used[row]:
            gathered[places[group[row]]] = numbers[row]
            places[group[row]] += 1


def groups_of(frame: pd.DataFrame, by: Sequence[Hashable]) -> tuple[Labels, list[str]]:
    """Number each row's group in order of appearance, and name the groups."""
    for name in by:
        if frame[name].hasnans:
            raise ValueError(f"Row {frame[name].isna().idxmax()} has no {name!r}.")
    group, names = pd.factorize(frame[by[0]])
    names = [str(name) for name in names.tolist()]
    for name in by[1:]:
        inner, inner_names = pd.factorize(frame[name])
        group, pairs = pd.factorize(group * len(inner_names) + inner)
        outer, inner = np.divmod(pairs, len(inner_names))
        names = [f"{names[i]} / {name}" for i, name in zip(outer, inner_names[inner], strict=True)]
    return group, names


def _weighted_rows(weights: Floats, firsts: Integers) -> tuple[Floats, Floats]:
    """How many rows each group counts as, and the probability of one row.

    Whole weights repeat their rows. Otherwise the count is Kish's effective sample size, and the
    lightest row is the unit.
    """
    totals = np.add.reduceat(weights, firsts)
    fractional = np.logical_or.reduceat(weights != weights.round(), firsts)
    shares = weights / totals.repeat(np.diff(firsts, append=len(weights)))
    counts = np.where(fractional, 1 / np.add.reduceat(shares**2, firsts), totals)
    return counts, np.where(fractional, np.minimum.reduceat(shares, firsts), 1 / totals)


def _checked_weights(column: pd.Series) -> Floats:
    weight = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    for row in np.flatnonzero(~np.isfinite(weight) | (weight < 0))[:1]:
        raise ValueError(
            f"Row {column.index[row]}, column {column.name!r}: a weight must be a number, "
            f"0 or more, not {column.iloc[row]}."
        )
    return weight
