"""Kernel density estimates of many samples on one grid."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.densities.cells import USUAL_MASSES, Grid, check_memory, shared_edges
from qmlib.densities.smoothing import REACH, adaptive_bandwidths, scott_bandwidth, smooth
from qmlib.quantiles.compression import sample_distributions
from qmlib.quantiles.distributions import Distributions

# By the number of variables: the cells that each sample asks for, and the most, on each axis.
CELLS_PER_AXIS = {1: (128, 2**16), 2: (32, 256), 3: (16, 64), 4: (16, 22), 5: (8, 12)}
# No value gives the adaptive kernel more than this share of a sample, or two observations. Only
# the excess is a point mass, so that a width never jumps as a value grows more common.
MOST_SMOOTHED = 0.05
MOST_GAPS = 8  # the gaps in one sample that get edges of their own

# Evenly spread draws from an estimate, closer in the tails: the level of an observation, and the
# number of bandwidths by which it is moved.
_LEVELS = np.sin(np.pi / 2 * (np.arange(513) + 0.5) / 513) ** 2
_OFFSETS = ndtri((np.arange(1, 514) * (5**0.5 - 1) / 2) % 1)


class _Marginal(NamedTuple):
    """The distinct values of one variable in one sample, and how each is smoothed."""

    values: Floats
    counts: Floats
    smoothed: Floats  # the part of each count that the kernel spreads
    bandwidths: Floats


def sample_masses(
    samples: Sequence[Any], names: Sequence[str], bounds: Any, bandwidth: str
) -> tuple[Floats, Grid]:
    """Count each sample (observations × variables) on shared cells, and smooth the counts."""
    if bandwidth not in ("adaptive", "scott"):
        raise ValueError(f"bandwidth must be 'adaptive' or 'scott', not {bandwidth!r}.")
    arrays = [_as_observations(*each, samples[0]) for each in zip(samples, names, strict=True)]
    axes = arrays[0].shape[1]
    if axes not in CELLS_PER_AXIS:
        raise ValueError(
            f"A sample is observations × variables, with 1 to {max(CELLS_PER_AXIS)} variables, but "
            f"these have {axes}. Estimate variables apart and join them with DensitySet.combine."
        )
    limits = _limits(bounds, axes)
    for name, array in zip(names, arrays, strict=True):
        if array.shape[1] != axes:
            raise ValueError(f"Objects {names[0]!r} and {name!r} differ in number of variables.")
        if ((array < limits[0]) | (array > limits[1])).any():
            raise ValueError(f"Object {name!r} has values outside {bounds}.")
    check_memory(len(arrays), CELLS_PER_AXIS[axes][0] ** axes)
    marginals = [[_marginal(column, axes, bandwidth) for column in array.T] for array in arrays]
    grid = Grid([_edges([row[j] for row in marginals], limits[:, j], axes) for j in range(axes)])
    check_memory(len(arrays), len(grid))
    masses = np.empty((len(arrays), len(grid)))
    for i in progress(range(len(arrays)), "Densities"):
        places = np.ravel_multi_index(
            tuple(map(_cell_numbers, grid.edges, arrays[i].T)), grid.shape
        )
        shares = np.bincount(places, minlength=len(grid)).reshape(grid.shape) / len(places)
        for axis, marginal in enumerate(marginals[i]):
            shares = _smoothed(shares, axis, grid.edges[axis], marginal)
        masses[i] = shares.ravel()
    return masses, grid


def unsmoothed_samples(samples: Sequence[Any]) -> Distributions:
    """Samples of one variable, as a table keeps them."""
    ordered = [np.sort(np.asarray(sample, dtype=float), axis=None) for sample in samples]
    sizes = np.array([len(sample) for sample in ordered])
    offsets = np.append(0, sizes.cumsum())
    return sample_distributions(np.concatenate(ordered), None, offsets, 1 / sizes)


def _as_observations(sample: Any, name: str, first: Any) -> Floats:
    columns, order = (list(getattr(each, "columns", ())) for each in (sample, first))
    if columns != order and set(columns) == set(order):  # DataFrames' variables go by name
        sample = sample[order]
    try:
        array = np.asarray(sample, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Object {name!r} is not an array of numbers: {error}") from None
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(f"Object {name!r} needs a list of observations, not shape {array.shape}.")
    if np.ma.is_masked(sample) or not np.isfinite(array).all():
        raise ValueError(f"Object {name!r} has a missing or infinite value.")
    return array.reshape(len(array), -1)


def _limits(bounds: Any, axes: int) -> Floats:
    """The least and the greatest value allowed on each axis."""
    pairs = np.array((None, None) if bounds is None else bounds, dtype=float)
    if pairs.shape not in ((2,), (axes, 2)):
        raise ValueError(f"bounds must be (lower, upper), or such a pair per variable: {bounds}")
    return np.broadcast_to(np.where(np.isnan(pairs), (-np.inf, np.inf), pairs), (axes, 2)).T


def _marginal(observations: Floats, axes: int, bandwidth: str) -> _Marginal:
    values, repeats = np.unique(observations, return_counts=True)
    counts = repeats.astype(float)
    if bandwidth == "scott":
        smoothed = counts
        bandwidths = np.full(len(values), scott_bandwidth(values, counts, axes, ddof=1))
    else:
        smoothed = np.minimum(counts, max(MOST_SMOOTHED * len(observations), 2))
        bandwidths = adaptive_bandwidths(values, smoothed, axes)
    return _Marginal(values, counts, smoothed * (len(values) > 1), bandwidths)


def _edges(marginals: Sequence[_Marginal], limits: Floats, axes: int) -> Floats:
    """Edges that follow the quantiles of every estimate, with a cell for each point mass."""
    wanted, most = CELLS_PER_AXIS[axes]
    most = int(np.clip((USUAL_MASSES / len(marginals)) ** (1 / axes), 2 * wanted, most))
    quantiles, points = [], []
    for values, counts, smoothed, bandwidths in marginals:
        drawn = np.searchsorted(smoothed.cumsum(), _LEVELS * smoothed.sum())
        draws = np.sort(values[drawn] + _OFFSETS * bandwidths[drawn])
        marks = _gap_sides(values, bandwidths, axes)
        quantiles.append(np.unique(np.r_[draws[:: 512 // wanted], marks].clip(*limits)))
        points.append(values[smoothed < counts])
    return shared_edges(quantiles, np.concatenate(points), most)


def _gap_sides(values: Floats, bandwidths: Floats, axes: int) -> Floats:
    """Where an estimate ends and, for one variable, where its widest gaps begin and end.

    Two marks on each side leave an edge just past the kernels' reach, so that no mass falls in the
    long cell that leads to an outlier or to a distant sample.
    """
    reaches = np.c_[[REACH, REACH + 1]] * bandwidths
    starts, stops = values - reaches, values + reaches
    if axes > 1:  # cells are too few to spend on gaps
        return np.array([starts[0].min(), stops[0].max()])
    gaps = starts[1, 1:] - stops[1, :-1]
    widest = np.flatnonzero(gaps > 0)[np.argsort(-gaps[gaps > 0])[:MOST_GAPS]]
    return np.c_[
        starts.min(axis=1), stops[:, widest], starts[:, widest + 1], stops.max(axis=1)
    ].ravel()


def _smoothed(shares: Floats, axis: int, edges: Floats, marginal: _Marginal) -> Floats:
    """Smooth along one axis, giving each cell the mean bandwidth of the values in it."""
    cells = _cell_numbers(edges, marginal.values)
    counts, smoothed, bandwidths = (
        np.bincount(cells, weights, len(edges) - 1)
        for weights in (marginal.counts, marginal.smoothed, marginal.smoothed * marginal.bandwidths)
    )
    moving = (shares.swapaxes(axis, -1) * (smoothed / counts.clip(1))).swapaxes(axis, -1)
    return shares - moving + smooth(moving, axis, edges, bandwidths / smoothed.clip(1))


def _cell_numbers(edges: Floats, values: Floats) -> np.ndarray:
    """The cell of each value; where a point has a cell of its own, that one."""
    after = np.searchsorted(edges, values, "right")
    on_point = (after > 1) & (edges[after - 2] == values)
    return np.minimum(after - 1 - on_point, len(edges) - 2)
