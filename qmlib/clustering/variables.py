"""A quantile table as points, on a common scale and without the variables that only add noise."""

import numpy as np
from numpy.typing import NDArray

from qmlib.quantiles.histograms import Floats
from qmlib.quantiles.table import QuantileTable
from qmlib.quantiles.wasserstein import wasserstein_coordinates

TAIL = 0.05


def scaled_coordinates(table: QuantileTable) -> Floats:
    """Wasserstein coordinates that no outlier can rule, with shape (objects, variables, levels).

    The outer 5% at each end is dropped, and so are minima and maxima if three other levels
    remain. Each variable's unit is then the objects' median distance from the typical one.
    """
    inner = table.levels[(table.levels > 0) & (table.levels < 1)]
    kept = np.unique(inner.clip(TAIL, 1 - TAIL))
    if len(kept) >= 3:
        table = table.at_levels(kept)
    points = wasserstein_coordinates(table).reshape(table.values.shape)
    away = np.sqrt(np.einsum("ovl,ovl->vo", points, points))
    rounding = 1e-12 * np.median(np.abs(table.values[..., [0, -1]]).max(axis=2), axis=0)
    for variable, (distances, noise) in enumerate(zip(away, rounding, strict=True)):
        real = distances[distances > noise]
        points[:, variable] /= np.median(real) if len(real) else np.inf
    return points


def telling_variables(points: Floats) -> NDArray[np.intp]:
    return np.arange(points.shape[1])
