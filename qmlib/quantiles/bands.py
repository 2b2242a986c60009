"""Quantile functions as coordinates, by a straight line on each band of levels.

A band gives two coordinates: its mean and its slope, scaled so that Euclidean distances between
coordinates are Wasserstein distances between the lines. Where the bands end at every bend of the
distributions, the lines are the distributions and nothing is lost.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats, Integers, read_only
from qmlib.quantiles.distributions import Distributions

MOST_BANDS = 1024


def band_edges(
    columns: Sequence[Distributions], most: int = MOST_BANDS, units: ArrayLike = 1
) -> Floats:
    """At most `most` bands on which straight lines follow all these distributions closely.

    Starting from one band, those on which the lines fit worst are split at their middle bend.
    `units` put the errors of several columns on one scale.
    """
    bends = pd.unique(np.concatenate([column.cumulative for column in columns]))
    if len(bends) <= most:
        return np.append(0, np.sort(bends))
    edges, weights = np.array([0.0, 1.0]), np.broadcast_to(np.square(units), len(columns))
    while len(edges) <= most:
        errors, middles = np.zeros(len(edges) - 1), edges[:-1].copy()
        for column, weight in zip(columns, weights, strict=True):
            errors += _project(*column.bins, read_only(edges), 0.0, middles, _NO_OUTPUT) / weight
        errors = np.where(middles > edges[:-1], errors, 0)
        if not errors.any():
            break
        worst = np.argsort(-errors, kind="stable")[: most + 1 - len(edges)]
        edges = np.union1d(edges, middles[worst[errors[worst] >= errors[errors > 0].mean() / 2]])
    return edges


def band_coordinates(column: Distributions, edges: ArrayLike, origin: float = 0.0) -> Floats:
    """The coordinates (objects × bands × 2) of each distribution less `origin`.

    The first of a band's two, divided by the root of its width, is the mean over the band.
    """
    edges = read_only(edges)
    coordinates = np.empty((len(column), len(edges) - 1, 2))
    _project(*column.bins, edges, float(origin), edges[:-1].copy(), coordinates)
    return coordinates


def from_band_coordinates(
    coordinates: Floats, edges: Floats, origin: float = 0.0, coverage: ArrayLike = (0, 1)
) -> Distributions:
    """Undo `band_coordinates`. Lines that would fall or cross give way, and keep their mean."""
    from scipy.optimize import isotonic_regression

    widths = np.diff(edges)
    means = coordinates[..., 0] / np.sqrt(widths)
    for i in np.flatnonzero((np.diff(means) < 0).any(axis=1)):
        means[i] = isotonic_regression(means[i], weights=widths).x
    half = (coordinates[..., 1] * np.sqrt(3 / widths)).clip(0)
    meetings = ((means + half)[:, :-1] + (means - half)[:, 1:]) / 2
    meetings = meetings.clip(means[:, :-1], means[:, 1:])
    half[:, :-1] = np.minimum(half[:, :-1], meetings - means[:, :-1])
    half[:, 1:] = np.minimum(half[:, 1:], means[:, 1:] - meetings)
    lower, upper = origin + (means - half), origin + (means + half)
    return Distributions.from_equal_sizes(edges[1:], lower, upper, coverage)


def typical_value(column: Distributions) -> float:
    """An origin near the data, so that small differences keep their digits far from 0."""
    return float(np.median(column.lower[column.offsets[:-1] + column.sizes // 2]))


_NO_OUTPUT = np.empty((0, 0, 2))


@compiled
def _project(
    offsets: Integers,
    cumulative: Floats,
    lower: Floats,
    upper: Floats,
    edges: Floats,
    origin: float,
    middles: Floats,
    coordinates: Floats,
) -> Floats:
    """Fit the least-squares line to each object on each band, and return each band's error.

    The lines go to `coordinates` unless that is empty. `middles` gets the bend nearest the middle
    of each band.
    """
    errors = np.zeros(len(edges) - 1)
    for i in range(len(offsets) - 1):
        at, start = offsets[i], 0.0
        for band in range(len(edges) - 1):
            level, stop = edges[band], edges[band + 1]
            width, middle = stop - level, (stop + level) / 2
            while cumulative[at] <= level:
                at, start = at + 1, cumulative[at]
            base, total, moment, square = lower[at], 0.0, 0.0, 0.0
            while True:
                end = cumulative[at]
                reach = min(end, stop)
                step, centre = reach - level, (reach + level) / 2
                slope = (upper[at] - lower[at]) / (end - start)
                mean, rise = lower[at] - base + slope * (centre - start), slope * step
                total += step * mean
                moment += step * (mean * (centre - middle) + rise * step / 12)
                square += step * (mean * mean + rise * rise / 12)
                if end >= stop:
                    break
                if abs(end - middle) < abs(middles[band] - middle):
                    middles[band] = end
                at, start, level = at + 1, end, end
            errors[band] += max(square - total**2 / width - 12 * moment**2 / width**3, 0.0)
            if len(coordinates):
                coordinates[i, band, 0] = (base - origin + total / width) * math.sqrt(width)
                coordinates[i, band, 1] = moment * math.sqrt(12 / width**3)
    return errors
