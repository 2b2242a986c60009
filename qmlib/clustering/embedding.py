"""Objects of either container as the points that AutoClustering searches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from qmlib.core.container import require_container
from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.densities.density_set import Objects
from qmlib.quantiles.distributions import Distributions
from qmlib.quantiles.table import QuantileTable, require_table
from qmlib.statistics.pca import DistributionPCA

TAIL = 0.05  # the share that is trimmed from each end, so that a few wild rows decide nothing
COMPONENTS, BANDS = 30, 16
_BATCH = 5000


class Embedding:
    """The leading principal components, fitted on `objects`.

    Of a table, only `variables` are used. Each is trimmed, and then divided by the standard
    deviation of all its values pooled. So a variable counts for more when the objects differ on
    it by more than each one varies within itself.
    """

    def __init__(self, objects: Objects, variables: Sequence[str]) -> None:
        self._units: dict[str, float] = {}
        if isinstance(objects, QuantileTable):
            table, self._tail = objects.select(variables or objects.variables), _tail(objects)
            for name, column in zip(table.variables, table.distributions, strict=True):
                self._units[name] = _pooled_deviation(column.trimmed(self._tail))
        prepared: Any = self._prepared(objects)
        if len(prepared) == 1:  # principal components need two objects
            prepared = prepared.concatenate([prepared.renamed("one"), prepared.renamed("copy")])
        self._pca = DistributionPCA(scale=False, max_bands=BANDS).fit(prepared)
        self.shares = self._pca.explained_variance_ratio_[:2]

    def transform(self, objects: Objects) -> Floats:
        """A row of at least two scores for each object."""
        count = min(self._pca.n_components_, COMPONENTS)
        points = np.zeros((len(require_container(objects)), max(count, 2)))
        for rows in progress(list(gen_batches(len(points), _BATCH)), "Placing objects"):
            scores = self._pca.transform(self._prepared(objects[rows]))
            points[rows, :count] = scores.iloc[:, :count]
        return points.round(10) + 0.0  # so that copies stay copies; 0 + −0 is 0

    def _prepared(self, objects: Objects) -> Objects:
        if not self._units:
            return objects
        table = require_table(objects).select(list(self._units))
        pairs = zip(table.distributions, self._units.values(), strict=True)
        columns = [column.trimmed(self._tail).rescaled(0, unit) for column, unit in pairs]
        return QuantileTable.from_distributions(columns, (0, 1), variables=table.variables)


def _tail(table: QuantileTable) -> float:
    """In a summary of five or more quantiles, a wild extreme stretches its whole outer bin."""
    levels = table.levels
    if table.is_piecewise_linear and len(levels) >= 5 and np.ptp(levels) == 1:
        return max(TAIL, min(levels[1], 1 - levels[-2]))
    return TAIL


def _pooled_deviation(column: Distributions) -> float:
    means, deviations, _ = column.moments().T
    return float(np.sqrt(means.var() + np.mean(deviations**2))) or 1.0
