"""The numbers by which a classifier tells objects apart, from the coarsest to the finest."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from qmlib.core.types import Floats
from qmlib.densities.density_set import DensitySet
from qmlib.quantiles.bands import band_coordinates
from qmlib.quantiles.table import QuantileTable, require_table
from qmlib.statistics.coordinates import HellingerCoordinates

_BANDS = np.array([0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1])
_MOST_FITTED = 5000  # principal components are found on an even sample of this many densities


class TableFeatures:
    """Each variable's mean, then its log spread, then its means over seven bands of levels.

    `measure` gives numbers that each belong to one variable, as `variable_of` says. `standardise`
    turns them into features, of which the first `coarse` and the first `middling` also serve alone.
    """

    def __init__(self, table: QuantileTable) -> None:
        self.variables, count = table.variables, len(table.variables)
        self.variable_of = np.tile(np.arange(count), len(_BANDS) + 1)
        self.coarse, self.middling = count, 2 * count
        # A tenth of the usual spread is added to each, so that a single number has a logarithm.
        self._floors = [column.moments()[:, 1].mean() / 10 or 1 for column in table.distributions]
        measures = self.measure(table)
        self._centre, deviations = measures.mean(axis=0), (measures - measures[0]).std(axis=0)
        rounding = 1e-13 * np.abs(measures).max(axis=0)
        rounding[self.coarse : self.middling] = 1e-7
        self._units = np.where(deviations > rounding, deviations, np.inf)

    def measure(self, table: QuantileTable) -> Floats:
        columns = require_table(table).select(self.variables).distributions
        measures = np.empty((len(table), len(_BANDS) + 1, len(columns)))
        for j, column in enumerate(columns):
            means, spreads, _ = column.moments().T
            bands = band_coordinates(column, _BANDS)[..., 0]
            measures[..., j] = np.c_[means, np.log(spreads + self._floors[j]), bands]
        return measures.reshape(len(table), -1)

    def standardise(self, measures: Floats) -> Floats:
        return (measures - self._centre) / self._units


class DensityFeatures:
    """Up to 100 principal components of the densities' roots, used as `TableFeatures` are."""

    coarse, middling = 25, 50

    def __init__(self, densities: DensitySet) -> None:
        self._coordinates = HellingerCoordinates(densities[:1])
        self.variables = self._coordinates.variables
        self.variable_of = self._coordinates.variable_of
        roots = self.measure(densities[:: len(densities) // _MOST_FITTED + 1])
        self._centre = roots.mean(axis=0)
        # Later components would fit these objects' own noise, and make every new one look strange.
        count = np.clip(len(roots) // 4, 3, 100)
        _, lengths, axes = randomized_svd(roots - self._centre, count, n_iter=3, random_state=0)
        deviations = lengths / np.sqrt(len(roots))
        self._axes = axes.T / np.where(deviations > 1e-9, deviations, np.inf)

    def measure(self, densities: DensitySet) -> Floats:
        return self._coordinates.transform(densities)

    def standardise(self, measures: Floats) -> Floats:
        return measures @ self._axes - self._centre @ self._axes


def features_for(objects: QuantileTable | DensitySet) -> TableFeatures | DensityFeatures:
    return (
        TableFeatures(objects) if isinstance(objects, QuantileTable) else DensityFeatures(objects)
    )
