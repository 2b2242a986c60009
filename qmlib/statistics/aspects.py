"""Each variable's coordinates, split into location, spread and shape."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from qmlib.core.container import require_container
from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.densities.cells import Grid
from qmlib.densities.density_set import DensitySet, Objects
from qmlib.quantiles.levels import STANDARD_LEVELS
from qmlib.quantiles.table import QuantileTable
from qmlib.statistics.anova import Aspect
from qmlib.statistics.coordinates import (
    HellingerCoordinates,
    WassersteinCoordinates,
    in_batches,
    variables_of,
)
from qmlib.statistics.l_moments import l_moment_coordinates, row_influences

ASPECTS = ["location", "spread", "shape"]
_BANDS = 16
_FINE_LEVELS = np.r_[1, 10, 30, np.arange(100, 10_000, 100), 9970, 9990, 9999] / 10_000
_ROUNDING = 1e-7  # on a scale where each variable's standard deviation is about 1


def as_table_if_possible(objects: Objects) -> Objects:
    """Densities of one variable have quantile functions, which say more than their roots do."""
    require_container(objects)
    if isinstance(objects, QuantileTable) or not isinstance(objects.cells, Grid):
        return objects
    if len(objects.edges) > 1:
        return objects
    # Whole distributions take thrice the masses' memory, so only a few are made at a time.
    values = in_batches(
        lambda part: part.to_quantiles(_FINE_LEVELS).values, objects, "Finding quantiles"
    )
    return QuantileTable(values, _FINE_LEVELS, objects.objects, variables_of(objects))


def as_rows_if_possible(objects: Objects) -> Objects:
    """The same, but with the rows behind each density where they are known.

    A kernel smooths a small sample more than a large one, which a test would take for a
    difference between their populations.
    """
    if not isinstance(objects, DensitySet):
        return as_table_if_possible(objects)
    names, counts = (objects.objects, variables_of(objects)), objects.counts[:, None]
    if objects.unsmoothed:
        rows = QuantileTable.from_distributions([objects.unsmoothed], STANDARD_LEVELS, *names)
        return rows.with_counts(counts)
    table = as_table_if_possible(objects)
    if isinstance(table, DensitySet) or np.isnan(counts).all():
        return table
    # These are histograms of rows, which a table made of given quantiles is not.
    whole = QuantileTable(table.values, table.levels, *names, distributions=table.distributions)
    return whole.with_counts(counts)


def each_variable(objects: Objects) -> Iterator[Any]:
    """The objects on one variable at a time, so that work on it takes little memory."""
    for variable in progress(variables_of(objects), "Measuring variables"):
        if isinstance(objects, QuantileTable):
            yield objects.select(variable)
        else:
            yield objects.part(variable) if objects.parts else objects


def aspects_of(objects: Objects) -> tuple[dict[str, Floats], float]:
    """The coordinates (objects × any number) of each aspect of one variable, and their unit.

    Location is the mean. Spread is what is left along the objects' average shape, and shape is
    the rest. The three are at right angles, so their squared distances add up to the variable's.
    A set of densities has only shape. An aspect on which all objects agree is left out.
    """
    if isinstance(objects, DensitySet):
        aspects, unit = {"shape": HellingerCoordinates(objects).points}, 1.0
    else:
        coordinates = WassersteinCoordinates(objects, max_bands=_BANDS)
        points, unit, widths = coordinates.points, coordinates.units[0], np.diff(coordinates.edges)
        shift = np.c_[np.sqrt(widths[0]), 0 * widths[0]].reshape(1, -1)
        aspects = _split(points, shift, _average_shape(points, shift))
    return {aspect: values for aspect, values in aspects.items() if _varies(values)}, unit


def unbiased_aspects(table: QuantileTable) -> dict[str, Aspect]:
    """One variable's aspects from its L-moments, on which small and large samples compare."""
    column, counts = table.distributions[0], table.counts[:, 0]
    # Given quantiles are not the rows, so there is no telling what fewer or more rows would give.
    points = l_moment_coordinates(column, counts * np.nan if table.is_piecewise_linear else counts)
    unit, shift = np.sqrt(points.var(axis=0).sum()) or 1, np.eye(1, points.shape[1])
    shape, counts = _average_shape(points / unit, shift), np.nan_to_num(counts)
    influences = _split(row_influences(column, counts), shift, shape)
    variances, aspects = (column.moments()[:, 1] / unit) ** 2, {}
    for name, values in _split(points / unit, shift, shape).items():
        # One row shows only a location. For the rest, its object has the mean of the others.
        rows = counts if name == "location" else counts * (counts >= 2)
        row_variances = variances * np.square(influences[name]).sum()
        aspects[name] = Aspect(values * _varies(values), rows, row_variances)
    return aspects


def by_variable(explained: Floats, total: Floats, pvalues: Floats, index: pd.Index) -> pd.DataFrame:
    """Each variable's p-value, its share of variance explained, and each aspect's part in that.

    `explained` and `pvalues` have a column for each aspect.
    """
    positive = explained.clip(0)
    parts = positive / positive.sum(axis=1, keepdims=True).clip(1e-300)
    shares = explained.sum(axis=1).clip(0) / total.clip(1e-300)
    columns = ["pvalue", "share_explained", *ASPECTS]
    return pd.DataFrame(np.c_[pvalues.min(axis=1), shares, parts], index, columns)


def _average_shape(points: Floats, shift: Floats) -> Floats:
    """A unit vector, in which every object with any spread has an equal say, however wild it is."""
    centred = points - points @ shift.T * shift
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    mean = (centred / np.maximum(lengths, _ROUNDING)).mean(axis=0, keepdims=True)
    return mean / (np.linalg.norm(mean) or 1)


def _split(points: Floats, shift: Floats, shape: Floats) -> dict[str, Floats]:
    """`shift` is the direction in which adding a constant to a distribution moves its point."""
    location = points @ shift.T
    centred = points - location * shift
    spread = centred @ shape.T
    return {"location": location, "spread": spread, "shape": centred - spread * shape}


def _varies(values: Floats) -> bool:
    return np.ptp(values, axis=0).max() > _ROUNDING
