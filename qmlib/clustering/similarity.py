"""The similarity coefficient of a cluster, for densities and for quantile tables."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats
from qmlib.densities.density_set import DensitySet
from qmlib.densities.width import similarity_coefficient
from qmlib.quantiles.table import QuantileTable


def cluster_similarity(cluster: DensitySet | QuantileTable) -> float:
    """c = 1 − w / (k − 1) (equation 4). For a table, the mean of its variables' coefficients."""
    if isinstance(cluster, DensitySet):
        return similarity_coefficient(cluster)
    variables = cluster.values.transpose(1, 0, 2)
    width = np.mean([_upper_mass(each, cluster.bin_probabilities) for each in variables]) - 1
    return float(np.clip(1 - width / max(len(cluster) - 1, 1), 0, 1))


def _upper_mass(quantiles: Floats, probability: Floats) -> float:
    """∫ max fᵢ for distributions uniform between their quantiles (objects × levels).

    A DensitySet would need a cell for every quantile of every object; this needs only sorting.
    """
    edges, places = np.unique(quantiles, return_inverse=True)
    lengths = np.diff(quantiles)
    owner, bin_ = np.nonzero(lengths == 0)
    at_points = 0.0
    if len(owner):
        masses = pd.Series(probability[bin_]).groupby([places[owner, bin_], owner]).sum()
        at_points = masses.groupby(level=0).max().sum()
    spans = (lengths / probability).ravel()  # 1 / density, so that the tallest bin sorts first
    starts, stops = places[:, :-1].flatten(), places[:, 1:].flatten()
    return at_points + _paint(edges, starts, stops, spans, np.argsort(spans))


@compiled
def _paint(
    edges: Floats,
    starts: NDArray[np.intp],
    stops: NDArray[np.intp],
    spans: Floats,
    order: NDArray[np.intp],
) -> float:
    """Give each cell between edges to the first bin in `order` that covers it; sum the masses."""
    skip_to, total = np.arange(len(edges)), 0.0
    for each in order:
        cell = starts[each]
        while cell < stops[each]:
            following = skip_to[cell]
            if following == cell:
                total += (edges[cell + 1] - edges[cell]) / spans[each]
                following = cell + 1
            skip_to[cell] = max(following, stops[each])
            cell = following
    return total
