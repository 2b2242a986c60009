"""The similarity coefficient of a cluster, for densities and for quantile tables."""

import numpy as np
import pandas as pd

from qmlib.core.compiling import compiled
from qmlib.core.progress import progress
from qmlib.core.types import Floats, Labels
from qmlib.densities.density_set import DensitySet, Objects
from qmlib.densities.width import similarity_coefficient


def cluster_similarities(objects: Objects, labels: Labels) -> Floats:
    """c = 1 − w / (k − 1) (equation 4). For a table, the mean of its variables' coefficients."""
    clusters = [labels == label for label in range(labels.max() + 1)]
    if isinstance(objects, DensitySet):
        return np.array([similarity_coefficient(objects[members]) for members in clusters])
    masses = [
        [_upper_mass(quantiles[members], objects.bin_probabilities) for members in clusters]
        for quantiles in progress(objects.values.transpose(1, 0, 2), "Measuring clusters")
    ]
    widths = np.mean(masses, axis=0) - 1
    return np.clip(1 - widths / (np.bincount(labels) - 1).clip(1), 0, 1)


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
def _paint(edges: Floats, starts: Labels, stops: Labels, spans: Floats, order: Labels) -> float:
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
