"""Quantiles of raw rows, group by group."""

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmlib.core.names import listing
from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.quantiles.histograms import between, cell_name, check_size

SAMPLE_LEVELS = np.array([10, *range(25, 1000, 25), 990]) / 1000
FEWEST_GUARDED_ROWS = 11


def sample_quantiles(
    frame: pd.DataFrame, by: list[Hashable], levels: Floats | None, weights: Hashable | None
) -> tuple[Floats, Floats, list[str], list[Hashable]]:
    """Return the quantiles, levels, objects and variables of `QuantileTable.from_samples`."""
    roles = by if weights is None else [*by, weights]
    for name in roles:
        if name not in frame.columns:
            columns = listing([str(column) for column in frame.columns])
            raise ValueError(f"There is no column {name!r}. The columns are {columns}.")
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"The column {twice!r} appears twice.")
    numeric = [name for name, kind in frame.dtypes.items() if kind.kind in "iuf"]
    variables = [name for name in numeric if name not in roles]
    if frame.empty or not variables:
        raise ValueError("There are no rows with numeric columns to describe.")
    group, objects = groups_of(frame, by)
    weight = None if weights is None else _checked_weights(frame[weights])
    whole = weight is None or bool((weight == weight.round()).all())

    rows = np.bincount(group)
    # A row that stands for several equal ones counts as several.
    size = np.sign(weight) if weight is not None and not whole else weight
    sizes = np.stack([_count(frame[name], group, rows, size) for name in variables], axis=1)
    for i, j in np.argwhere(sizes == 0)[:1]:
        raise ValueError(f"{cell_name(objects[i], variables[j])}: there are no values.")
    levels = guarded_levels(sizes) if levels is None else levels
    check_size(len(objects), len(variables), len(levels))

    order, bounds = np.argsort(group, kind="stable"), np.append(0, rows.cumsum())
    values = np.empty((len(objects), len(variables), len(levels)))
    for j, name in enumerate(progress(variables, "Sorting rows")):
        column = _numbers(frame[name])[order]
        if weight is None:
            values[:, j] = _quantiles(column, bounds, sizes[:, j], levels)
        else:
            for i, (start, end) in enumerate(pairwise(bounds)):
                part = weight[order[start:end]]
                values[i, j] = _weighted_quantiles(column[start:end], part, whole, levels)
        del column  # one column's copy at a time
    return np.maximum.accumulate(values, axis=-1), levels, objects, variables


def groups_of(frame: pd.DataFrame, by: Sequence[Hashable]) -> tuple[NDArray[Any], list[str]]:
    """Number each row's group in order of appearance, and name the groups."""
    for name in by:
        if frame[name].hasnans:
            raise ValueError(f"Row {frame[name].isna().idxmax()} has no {name!r}.")
    group, names = pd.factorize(frame[by[0]])
    names = [str(name) for name in names]
    for name in by[1:]:
        inner, inner_names = pd.factorize(frame[name])
        group, pairs = pd.factorize(group * len(inner_names) + inner)
        outer, inner = np.divmod(pairs, len(inner_names))
        names = [f"{names[i]} / {name}" for i, name in zip(outer, inner_names[inner], strict=True)]
    # NumPy sorts small integers by radix, in linear time.
    return group.astype(np.min_scalar_type(len(names))), names


def guarded_levels(sizes: NDArray[Any]) -> Floats:
    """The `SAMPLE_LEVELS` that a group's smallest and largest values cannot move.

    Among n values, the extremes reach no level from 1/(n − 1) to 1 − 1/(n − 1). Groups too small
    for that are not guarded, so 10% to 90% always stays.
    """
    guarded = sizes[sizes >= FEWEST_GUARDED_ROWS]
    fewest = guarded.min() if guarded.size else FEWEST_GUARDED_ROWS
    cut = np.searchsorted(SAMPLE_LEVELS, 1 / (fewest - 1))
    return SAMPLE_LEVELS[cut : len(SAMPLE_LEVELS) - cut]


def _quantiles(column: Floats, bounds: NDArray[Any], sizes: NDArray[Any], levels: Floats) -> Floats:
    for start, end in pairwise(bounds.tolist()):
        column[start:end].sort()  # missing values go last, beyond the group's size
    position = (sizes[:, None] - 1) * levels
    below, above = np.floor(position).astype(int), np.ceil(position).astype(int)
    lower, upper = (column[bounds[:-1, None] + rank].astype(float) for rank in (below, above))
    return between(lower, upper, position - below)


def _weighted_quantiles(values: Floats, weight: Floats, whole: bool, levels: Floats) -> Floats:
    """Hold each value for its weight less one unit, and move to the next over that unit.

    The unit is 1 for whole weights, which makes them repeated rows, and else the least weight.
    """
    kept = np.flatnonzero((weight > 0) & ~np.isnan(values))
    kept = kept[np.lexsort([weight[kept], values[kept]])]
    values, weight = values[kept].astype(float), weight[kept]
    unit = 1.0 if whole else weight.min()
    leaves = weight.cumsum() - unit
    position = levels * leaves[-1]
    above = np.searchsorted(leaves + unit, position, side="right").clip(max=len(values) - 1)
    share = ((position - leaves[above]) / unit).clip(0)
    return between(values[above], values[(above + 1).clip(max=len(values) - 1)], share)


def _numbers(column: pd.Series) -> Floats:
    native = isinstance(column.dtype, np.dtype)
    return column.to_numpy() if native else column.to_numpy(float, na_value=np.nan)


def _count(
    column: pd.Series, group: NDArray[Any], rows: NDArray[Any], weight: Floats | None
) -> NDArray[Any]:
    """How many values each group has; an infinite one is refused."""
    values = _numbers(column)
    odd = np.flatnonzero(~np.isfinite(values))
    for row in odd[np.isinf(values[odd])][:1]:
        raise ValueError(f"Row {column.index[row]}, column {column.name!r}: the value is infinite.")
    if weight is None:
        return rows - np.bincount(group[odd], minlength=len(rows))
    return np.bincount(group, np.where(np.isnan(values), 0, weight))


def _checked_weights(column: pd.Series) -> Floats:
    weight = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    for row in np.flatnonzero(~np.isfinite(weight) | (weight < 0))[:1]:
        raise ValueError(
            f"Row {column.index[row]}, column {column.name!r}: a weight must be a number, "
            f"0 or more, not {column.iloc[row]}."
        )
    return weight
