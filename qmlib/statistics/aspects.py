"""Each variable's coordinates, split into location, spread and shape."""

from collections.abc import Iterator

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from qmlib.core.container import require_container
from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.densities.cells import Grid
from qmlib.densities.density_set import DensitySet
from qmlib.quantiles.table import QuantileTable
from qmlib.statistics.coordinates import HellingerCoordinates, coordinates_of
from qmlib.statistics.l_moments import l_moment_coordinates

ASPECTS = ["location", "spread", "shape"]
_BANDS = 16
_FINE_LEVELS = np.r_[1, 10, 30, np.arange(100, 10_000, 100), 9970, 9990, 9999] / 10_000
_ROUNDING = 1e-7  # on a scale where each variable's standard deviation is about 1


def as_table_if_possible(objects: QuantileTable | DensitySet) -> QuantileTable | DensitySet:
    """Densities of one variable have quantile functions, which say more than their roots do."""
    require_container(objects)
    if isinstance(objects, QuantileTable) or not isinstance(objects.cells, Grid):
        return objects
    if len(objects.edges) > 1:
        return objects
    batches = gen_batches(len(objects), 5000)  # whole distributions take thrice the masses' memory
    values = np.concatenate([objects[rows].to_quantiles(_FINE_LEVELS).values for rows in batches])
    return QuantileTable(values, _FINE_LEVELS, objects.objects, ["density"])


def variables_of(objects: QuantileTable | DensitySet) -> list[str]:
    """A table's variables, a combined set's parts, or else the one name "density"."""
    return list(coordinates_of(objects[:1], max_bands=1).variables)


def aspects_of(objects: QuantileTable | DensitySet) -> Iterator[tuple[str, str, Floats, float]]:
    """Yield a variable, an aspect, its coordinates (objects × any number) and their unit.

    Location is the mean. Spread is what is left along the objects' average shape, and shape is
    the rest. The three are at right angles, so their squared distances add up to the variable's.
    A set of densities has only shape. An aspect on which all objects agree is left out.
    """
    coordinates = coordinates_of(objects, max_bands=_BANDS)
    for j, variable in enumerate(progress(coordinates.variables, "Measuring variables")):
        points = coordinates.points[:, coordinates.variable_of == j]
        if isinstance(coordinates, HellingerCoordinates):
            aspects, unit = {"shape": points}, 1.0
        else:
            widths = np.diff(coordinates.edges[j])
            shift = np.c_[np.sqrt(widths), 0 * widths].reshape(1, -1)
            aspects, unit = _split(points, shift), coordinates.units[j]
        for aspect, values in aspects.items():
            if np.ptp(values, axis=0).max() > _ROUNDING:
                yield variable, aspect, values, unit


def unbiased_aspects(table: QuantileTable, variable: str) -> dict[str, Floats]:
    """A variable's aspects from its L-moments, so that small and large samples can be compared."""
    j = table.variables.index(variable)
    # Given quantiles are not the rows, so there is no telling what fewer or more rows would give.
    counts = np.full(len(table), np.nan) if table.is_piecewise_linear else table.counts[:, j]
    points = l_moment_coordinates(table.distributions[j], counts)
    points /= np.sqrt(points.var(axis=0).sum()) or 1
    aspects = _split(points, np.eye(1, points.shape[1]))
    return {name: x * (np.ptp(x, axis=0).max() > _ROUNDING) for name, x in aspects.items()}


def _split(points: Floats, shift: Floats) -> dict[str, Floats]:
    """`shift` is the direction in which adding a constant to a distribution moves its point."""
    location = points @ shift.T
    centred = points - location * shift
    # Every object with any spread has an equal say in the average shape, however wild it is.
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    usual = normalize((centred / np.maximum(lengths, _ROUNDING)).mean(axis=0, keepdims=True))
    spread = centred @ usual.T
    return {"location": location, "spread": spread, "shape": centred - spread * usual}
