"""Objects of either container as the points that AutoClustering searches."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from qmlib.core.progress import progress
from qmlib.core.types import Floats, Labels
from qmlib.densities.density_set import Objects
from qmlib.quantiles.distributions import Distributions
from qmlib.quantiles.table import QuantileTable, require_table
from qmlib.statistics.coordinates import coordinates_of, in_batches
from qmlib.statistics.pca import principal_axes

TAIL = 0.05  # the share that is trimmed from each end, so that a few wild rows decide nothing
COMPONENTS, BANDS = 30, 16


class Embedding:
    """The leading principal components of the objects at `rows`, whose scores are `points`.

    Of a table, only `variables` are used. Each is trimmed, and then divided by the standard
    deviation of all its values pooled. So a variable counts for more when the objects differ on
    it by more than each one varies within itself.
    """

    def __init__(self, objects: Objects, variables: Sequence[str], rows: Labels) -> None:
        self._units: dict[str, float] = {}
        if isinstance(objects, QuantileTable):
            self._tail = _tail(objects)
            for name in progress(variables or objects.variables, "Scaling variables"):
                self._units[name] = _pooled_deviation(self._trimmed(objects, name, rows))
        parts = self._parts(objects, rows)
        self._coordinates: list[Any] = [coordinates_of(part, False, BANDS) for part in parts]
        points = np.hstack([each.points for each in self._coordinates])
        for each in self._coordinates:
            del each.points  # a fitted model need not keep its data
        self._mean = points.mean(axis=0)
        points -= self._mean
        axes, _, shares = principal_axes(points, most=COMPONENTS)
        self._axes = np.pad(axes.T, [(0, 0), (0, int(len(axes) < 2))])
        self.points, self.shares = self._scores(points), shares[:2]

    def transform(self, objects: Objects) -> Floats:
        """A row of at least two scores for each object."""

        def scores(batch: Objects) -> Floats:
            pairs = zip(self._coordinates, self._parts(batch, slice(None)), strict=True)
            points = np.hstack([coordinates.transform(part) for coordinates, part in pairs])
            return self._scores(points - self._mean)

        return in_batches(scores, objects, "Placing objects")

    def _scores(self, centred: Floats) -> Floats:
        return (centred @ self._axes).round(10) + 0.0  # so that copies stay copies; 0 + −0 is 0

    def _parts(self, objects: Objects, rows: Labels | slice) -> Iterator[Objects]:
        """The densities, or one prepared variable at a time, so that no table is copied whole."""
        if not self._units:
            yield objects[rows]
        for name, unit in progress(self._units.items(), "Placing objects"):
            column = self._trimmed(objects, name, rows).rescaled(0, unit)
            yield QuantileTable.from_distributions([column], (0, 1))

    def _trimmed(self, objects: Objects, name: str, rows: Labels | slice) -> Distributions:
        return require_table(objects).select(name).distributions[0].take(rows).trimmed(self._tail)


def _tail(table: QuantileTable) -> float:
    """In a summary of five or more quantiles, a wild extreme stretches its whole outer bin."""
    levels = table.levels
    if table.is_piecewise_linear and len(levels) >= 5 and np.ptp(levels) == 1:
        return max(TAIL, min(levels[1], 1 - levels[-2]))
    return TAIL


def _pooled_deviation(column: Distributions) -> float:
    means, deviations, _ = column.moments().T
    return float(np.sqrt(means.var() + np.mean(deviations**2))) or 1.0
