"""Objects of either container as points, whose Euclidean distances are those between them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from qmlib.core.container import require_container
from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.densities.cells import common_cells, refined
from qmlib.densities.density_set import DensitySet, Objects, require_densities
from qmlib.quantiles.bands import (
    MOST_BANDS,
    band_coordinates,
    band_edges,
    from_band_coordinates,
    typical_value,
)
from qmlib.quantiles.table import QuantileTable, require_table
from qmlib.quantiles.wasserstein import without_rounding

BATCH = 5000  # objects
# A large table gets fewer bands, so that its coordinates take about 64 MB, but never under 16.
_USUAL_COORDINATES, _FEWEST_BANDS = 8_000_000, 16


class WassersteinCoordinates:
    """A table's quantile functions as lines on bands of levels, fixed by the table given here.

    Attributes
    ----------
    edges : list of arrays
        For each variable, the levels at which its bands meet.
    variable_of : array
        The number of the variable that each coordinate belongs to. Coordinates come in pairs, a
        band's mean and its slope.
    units : array
        What each variable is divided by: its Wasserstein standard deviation, or 1 without `scale`.
        It is infinite for a variable on which all objects agree.
    extremes : list of pairs
        Each variable's least and greatest value.
    points : array of shape (objects, coordinates)
        The coordinates of the table given here.
    """

    def __init__(
        self, table: QuantileTable, scale: bool = True, max_bands: int | None = None
    ) -> None:
        affordable = _USUAL_COORDINATES // (2 * len(table) * len(table.variables))
        most = max_bands or int(np.clip(affordable, _FEWEST_BANDS, MOST_BANDS))
        self.variables, self.levels = table.variables, table.levels
        self.edges = [band_edges([c], most) for c in progress(table.distributions, "Finding bands")]
        self.variable_of = np.arange(len(self.edges)).repeat([2 * len(e) - 2 for e in self.edges])
        self._origins = [typical_value(column) for column in table.distributions]
        self._coverage = [(c.coverage.min(), c.coverage.max()) for c in table.distributions]
        self.extremes = [(c.lower.min(), c.upper.max()) for c in table.distributions]
        self.units = np.ones(len(self.edges))
        self.points = self.transform(table)
        if scale:
            variances = [
                self.points[:, self._part(j)].var(axis=0).sum() for j in range(len(self.edges))
            ]
            deviations = np.array(
                list(map(without_rounding, np.sqrt(variances), table.distributions))
            )
            self.units = np.where(deviations > 0, deviations, np.inf)
            self.points /= self.units[self.variable_of]
        # Scaling by infinity forgets a variable, so `inverse_transform` needs one object's copy.
        self._constants = table[:1].distributions

    def transform(self, table: QuantileTable) -> Floats:
        """The coordinates of any objects that have these variables."""
        columns = require_table(table).select(self.variables).distributions
        points = np.empty((len(table), len(self.variable_of)))
        for j, column in enumerate(progress(columns, "Placing objects")):
            lines = band_coordinates(column, self.edges[j], self._origins[j])
            points[:, self._part(j)] = lines.reshape(len(table), -1) / self.units[j]
        return points

    def inverse_transform(self, points: Floats, names: list[str] | None = None) -> QuantileTable:
        """The valid distributions that are nearest to these points."""
        columns = [
            from_band_coordinates(
                points[:, self._part(j)].reshape(len(points), -1, 2) * unit,
                self.edges[j],
                self._origins[j],
                self._coverage[j],
            )
            if np.isfinite(unit)
            else self._constants[j].take(np.zeros(len(points), np.intp))
            for j, unit in enumerate(self.units)
        ]
        return QuantileTable.from_distributions(columns, self.levels, names, self.variables)

    def held_within_extremes(self, table: QuantileTable) -> QuantileTable:
        """Move any values that lie beyond a variable's `extremes` back to them."""
        columns = [
            replace(column, lower=column.lower.clip(*ends), upper=column.upper.clip(*ends))
            for column, ends in zip(table.distributions, self.extremes, strict=True)
        ]
        return QuantileTable.from_distributions(columns, self.levels, table.objects, self.variables)

    def _part(self, variable: int) -> slice:
        return slice(*np.searchsorted(self.variable_of, [variable, variable + 1]))


class HellingerCoordinates:
    """Densities as √(mass / 2) on the cells of the set given here. Distances are Hellinger's.

    `variable_of` and `points` are as in `WassersteinCoordinates`.
    """

    def __init__(self, densities: DensitySet) -> None:
        self.cells, self.variables = densities.cells, variables_of(densities)
        sizes = [len(densities[:1].part(name).cells) for name in densities.parts]
        self.variable_of = np.arange(len(self.variables)).repeat(sizes or len(self.cells))
        self.points = self.transform(densities)

    def transform(self, densities: DensitySet) -> Floats:
        """The coordinates of any densities. Those on another grid are projected onto this one."""
        if require_densities(densities).cells == self.cells:
            roots = densities.masses / 2
            return np.sqrt(roots, out=roots)
        finer = common_cells([self.cells, densities.cells])
        masses = refined(densities.masses, densities.cells, finer)
        # Each finer cell lies in one of ours, or in none. Spreading our cells' numbers shows which.
        shares = refined(np.ones((1, len(self.cells))), self.cells, finer)[0]
        numbers = refined(np.arange(len(self.cells), dtype=float)[None], self.cells, finer)[0]
        owner = np.rint(numbers / np.where(shares > 0, shares, 1)).astype(int)
        roots = np.sqrt(masses * shares / 2)
        return np.array([np.bincount(owner, row, len(self.cells)) for row in roots])

    def inverse_transform(self, points: Floats, names: list[str] | None = None) -> DensitySet:
        """The valid densities that are nearest to these points. Parts keep their equal shares."""
        masses = points.clip(0) ** 2
        for part in range(len(self.variables)):
            own = self.variable_of == part
            totals = masses[:, own].sum(axis=1, keepdims=True)
            if not totals.all():
                raise ValueError("These scores lie too far from the data to describe a density.")
            masses[:, own] /= totals * len(self.variables)
        return DensitySet(masses, self.cells, names)


def in_batches(describe: Callable[[Any], Floats], objects: Objects, task: str) -> Floats:
    """A row for each object, worked out a few thousand at a time to save memory."""
    batches = list(gen_batches(len(require_container(objects)), BATCH))
    return np.concatenate([describe(objects[rows]) for rows in progress(batches, task)])


def variables_of(objects: Objects) -> tuple[str, ...]:
    """A table's variables, a combined set's parts, or else the one name "density"."""
    if isinstance(objects, QuantileTable):
        return objects.variables
    return objects.parts or ("density",)


def coordinates_of(
    objects: Objects, scale: bool = True, max_bands: int | None = None
) -> WassersteinCoordinates | HellingerCoordinates:
    """The coordinates that suit a container. `scale` and `max_bands` concern tables only."""
    if isinstance(require_container(objects), DensitySet):
        return HellingerCoordinates(require_densities(objects))
    return WassersteinCoordinates(require_table(objects), scale, max_bands)
