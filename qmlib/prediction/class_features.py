"""The numbers by which a classifier tells objects apart, from the coarsest to the finest.

`measure` gives numbers that each belong to one variable, as `variable_of` says. `standardise` turns
them into features, of which the first `coarse` and the first `middling` also serve alone.
"""

from typing import Any

import numpy as np
from sklearn.utils.extmath import randomized_svd

from qmlib.core.types import Floats
from qmlib.quantiles.bands import band_coordinates
from qmlib.quantiles.table import require_table
from qmlib.statistics.coordinates import BATCH, HellingerCoordinates, in_batches

_BANDS = np.array([0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1])


class TableFeatures:
    """Each variable's mean, then its log spread, then its means over seven bands of levels."""

    def fit_transform(self, table: Any) -> Floats:
        self.variables, count = table.variables, len(table.variables)
        self.variable_of = np.tile(np.arange(count), len(_BANDS) + 1)
        self.coarse, self.middling, self._spreads = count, 2 * count, slice(count, 2 * count)
        measures = in_batches(self.measure, table, "Measuring objects")
        # A tenth of the usual spread is added to each, so that a single number has a logarithm.
        usual = measures[:, self._spreads].mean(axis=0)
        self._floors = np.where(usual > 0, usual / 10, 1)
        logged = self._with_log_spreads(measures)
        self._centre, deviations = logged.mean(axis=0), (logged - logged[0]).std(axis=0)
        rounding = 1e-13 * np.abs(logged).max(axis=0)
        rounding[self._spreads] = 1e-7
        self._units = np.where(deviations > rounding, deviations, np.inf)
        return self.standardise(measures)

    def measure(self, table: Any) -> Floats:
        columns = require_table(table).select(self.variables).distributions
        measures = np.empty((len(table), len(_BANDS) + 1, len(columns)))
        for j, column in enumerate(columns):
            measures[:, :2, j] = column.moments()[:, :2]
            measures[:, 2:, j] = band_coordinates(column, _BANDS)[..., 0]
        return measures.reshape(len(table), -1)

    def standardise(self, measures: Floats) -> Floats:
        features = self._with_log_spreads(measures)
        features -= self._centre
        features /= self._units
        return features

    def _with_log_spreads(self, measures: Floats) -> Floats:
        logged = measures.copy()
        logged[:, self._spreads] = np.log(measures[:, self._spreads] + self._floors)
        return logged


class DensityFeatures:
    """Up to 100 principal components of the densities' roots."""

    coarse, middling = 25, 50

    def fit_transform(self, densities: Any) -> Floats:
        self._coordinates = HellingerCoordinates(densities[:1])
        self.variables = self._coordinates.variables
        self.variable_of = self._coordinates.variable_of
        roots = self.measure(densities[:: len(densities) // BATCH + 1])  # one batch gives the axes
        self._centre = roots.mean(axis=0)
        # Later components would fit these objects' own noise, and make every new one look strange.
        count = np.clip(len(roots) // 4, 3, 100)
        _, lengths, axes = randomized_svd(roots - self._centre, count, n_iter=3, random_state=0)
        deviations = lengths / np.sqrt(len(roots))
        self._axes = axes.T / np.where(deviations > 1e-9, deviations, np.inf)
        return in_batches(
            lambda part: self.standardise(self.measure(part)), densities, "Measuring objects"
        )

    def measure(self, densities: Any) -> Floats:
        return self._coordinates.transform(densities)

    def standardise(self, measures: Floats) -> Floats:
        return measures @ self._axes - self._centre @ self._axes
