"""The densities of one variable at a time, from densities of several."""

import numpy as np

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
            # Quasi-Monte Carlo points follow the densities, so these edges span nearly all of them.
            first, last = np.quantile(places, [0.005, 0.995])
            edges = np.linspace(first, last, _BINS + 1)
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
