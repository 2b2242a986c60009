"""Whether objects differ by more than samples of their sizes from one distribution would."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from qmlib.clustering.embedding import BANDS
from qmlib.core.types import Floats, Labels
from qmlib.densities.density_set import Objects
from qmlib.quantiles.table import QuantileTable
from qmlib.statistics.aspects import each_variable
from qmlib.statistics.coordinates import WassersteinCoordinates
from qmlib.statistics.sampling import shares_below

LEVEL = 0.01  # of the test, shared among the variables and the numbers of bins
BINS = 2, 4, 8  # few bins have power when rows are few, and more bins see shape
_LEVELS = np.arange(64) / 64  # of the cuts, from which each group takes its own bins
_DENSITY = None  # stands for the one variable of a density, which has no name


class SamplingNoise:
    """Pearson's χ² test of homogeneity, for any group of the objects.

    Each variable is cut into bins that hold equal shares of the group's rows, so the test holds
    whatever the shape of the distribution. Where row counts are unknown, as for intervals and
    images, or are all 1, the objects are taken as exact, and any difference is real. So are
    densities of several variables, which may differ in ways that no one variable shows.

    `real_variables` names the variables of a table on which its objects as a whole really differ.
    """

    def __init__(self, objects: Objects) -> None:
        self.real_variables: tuple[str, ...] = ()
        self._rows_below: dict[str | None, NDArray[np.floating]] = {}
        if isinstance(objects, QuantileTable):
            varying = []
            for name, variable in zip(objects.variables, each_variable(objects), strict=True):
                if np.isinf(WassersteinCoordinates(variable, max_bands=BANDS).units[0]):
                    continue  # all objects agree on it
                varying.append(name)
                if (counts := variable.counts).max() > 1:  # which NaN is not
                    shares = shares_below(variable.distributions[0], np.ones(len(counts)), _LEVELS)
                    self._rows_below[name] = np.c_[counts * shares, counts].astype(np.float32)
            everyone = np.arange(len(objects))
            self.real_variables = tuple(name for name in varying if self._differ_on(name, everyone))
        elif objects.counts.max() > 1 and len(objects.edges) == 1:
            self._rows_below[_DENSITY] = objects.counts[:, None] * objects.masses.cumsum(axis=1)

    def differ(self, group: Labels) -> bool:
        """Whether the objects at these positions really differ on any variable."""
        if _DENSITY in self._rows_below:
            return self._differ_on(_DENSITY, group)
        tests = (self._differ_on(name, group) for name in self.real_variables)
        return not self._rows_below or any(tests)

    def _differ_on(self, variable: str | None, group: Labels) -> bool:
        if variable not in self._rows_below:
            return True
        rows = self._rows_below[variable][group].astype(float)  # stored in half the memory
        level = LEVEL / len(self._rows_below) / len(BINS)
        # Smoothing moves part of a row between bins, so a density gets Yates's half a row of slack.
        slack = 0.5 if variable is _DENSITY else 0.0
        return any(_pvalue(rows, bins, slack) < level for bins in BINS)


def _pvalue(rows_below: Floats, bins: int, slack: float) -> float:
    """The χ² distribution is scaled to the statistic's exact variance, since rows may be few."""
    counts = rows_below[:, -1]
    pooled = rows_below.sum(axis=0) / counts.sum()
    cuts = np.abs(pooled - np.arange(1, bins + 1)[:, None] / bins).argmin(axis=1)
    observed = np.diff(rows_below[:, cuts], prepend=0).clip(0)
    observed = observed[:, observed.sum(axis=0) > 1e-9]
    shares, bins = observed.sum(axis=0) / counts.sum(), observed.shape[1]
    if bins == 1:
        return 1.0
    expected = np.outer(counts, shares)
    statistic = np.sum((np.abs(observed - expected) - slack).clip(0) ** 2 / expected)
    variances = 2 * (bins - 1) + (np.sum(1 / shares) - bins**2 - 2 * bins + 2) / counts
    scale = max(variances.mean() / (2 * (bins - 1)), 1e-6)
    return float(chdtrc((len(counts) - 1) * (bins - 1) / scale, statistic / scale))
