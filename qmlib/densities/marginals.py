"""The densities of one variable at a time, from densities of several."""

import numpy as np

from qmlib.core.types import Floats
from qmlib.densities.cells import Points
from qmlib.densities.density_set import DensitySet

_BINS = 40  # for densities known at scattered points


def marginals(densities: DensitySet) -> dict[str, DensitySet]:
    """The marginal densities on each axis of each part, by a name such as "colour, axis 2"."""
    if densities.parts:
        return {
            ", ".join(filter(None, [part, axis])): marginal
            for part in densities.parts
            for axis, marginal in marginals(densities.part(part)).items()
        }
    histograms = []
    if isinstance(densities.cells, Points):
        for places in densities.cells.points.T:
            edges = np.linspace(*_span(places, densities.masses), _BINS + 1)
            masses = [np.histogram(places, edges, weights=row)[0] for row in densities.masses]
            histograms.append((np.array(masses), edges))
    else:
        grid = densities.masses.reshape(len(densities), *(len(e) - 1 for e in densities.edges))
        for axis, edges in enumerate(densities.edges, 1):
            others = tuple(k for k in range(1, grid.ndim) if k != axis)
            histograms.append((grid.sum(axis=others), edges))
    names = [f"axis {k}" for k in range(1, len(histograms) + 1)] if len(histograms) > 1 else [""]
    return {
        name: DensitySet.from_histograms(*histogram, densities.objects)
        for name, histogram in zip(names, histograms, strict=True)
    }


def _span(places: Floats, masses: Floats) -> tuple[float, float]:
    """From end to end of 99% of the points, and of the middle 90% of even the remotest density."""
    order = places.argsort()
    own = [places[order[row[order].cumsum().searchsorted([0.05, 0.95])]] for row in masses]
    ends = np.array([np.quantile(places, [0.005, 0.995]), *own])
    return ends.min(), ends.max()
