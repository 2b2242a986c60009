"""A seeded suite of density sets with known clusters, for choosing and judging a method.

Each object is a point (a, b) of the unit square, and a family turns the point into a density.
A set has 1 to 6 clusters, of equal or unequal sizes and spreads, and sometimes two strays.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from qmlib.core.types import Floats
from qmlib.densities.density_set import DensitySet

CELLS = 64
STRAY = -1
_EDGES = np.linspace(0, 1, CELLS + 1)
_X = (_EDGES[1:] + _EDGES[:-1]) / 2
_ACROSS, _UP = (np.indices((8, 8)).reshape(2, -1) + 0.5) / 8


def _bell(x: Floats, centre: Floats | float, deviation: Floats | float) -> Floats:
    return np.exp(-(((x - centre) / deviation) ** 2) / 2) / deviation


def _box(lower: Floats, length: float) -> Floats:
    return np.diff(((_EDGES - lower) / length).clip(0, 1))


# Columns a and b → a row of unnormalised masses for each object.
FAMILIES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "normal means": lambda a, b: _bell(_X, 0.2 + 0.6 * a, 0.06),
    "normal": lambda a, b: _bell(_X, 0.3 + 0.4 * a, 0.04 * 4**b),
    "gamma": lambda a, b: _X ** (1.5 * 6**a - 1) * np.exp(-_X * 1.5 * 6**a / (0.12 * 4**b)),
    "two peaks": lambda a, b: (
        _bell(_X, 0.15 + 0.2 * a, 0.06) + np.exp(3 * b - 1.5) * _bell(_X, 0.75, 0.08)
    ),
    "uniform chains": lambda a, b: _box(0.05 + 0.25 * a, 0.15) + _box(0.5 + 0.25 * b, 0.15),
    "beta": lambda a, b: _X ** (10**a) * (1 - _X) ** (10**b),
    "Student": lambda a, b: (1 + ((_X - 0.3 - 0.4 * a) / (0.03 * 5**b)) ** 2 / 3) ** -2,
    "lognormal medians": lambda a, b: _bell(np.log(_X), 2 * a - 2.6, 0.25) / _X,
    "bivariate": lambda a, b: _bell(_ACROSS, 0.2 + 0.6 * a, 0.14) * _bell(_UP, 0.2 + 0.6 * b, 0.14),
    "circular chains": lambda a, b: special.softmax(3 * 8**b * np.cos(6.28 * _X - 2.5 * a), 1),
}
_ON_A_LINE = ("normal means", "lognormal medians")


@dataclass(frozen=True)
class Case:
    """One set. `truth` holds each object's cluster, or `STRAY`, which is never scored."""

    family: str
    n_clusters: int
    densities: DensitySet
    truth: NDArray[np.intp]


def draw_case(family: str, n_clusters: int, sampled: bool, seed: int) -> Case:
    """Draw a set; a sampled one has histograms of 200 to 2,000 values in place of formulas."""
    rng = np.random.default_rng([seed, list(FAMILIES).index(family), n_clusters, sampled])
    even = rng.random() < 0.5
    sizes = np.resize(rng.integers(5, 31, 1 if even else n_clusters), n_clusters)
    spreads = np.ones(n_clusters) if even else rng.uniform(0.3, 1.2, n_clusters)
    truth = np.repeat(np.arange(n_clusters), sizes)

    chains = family.endswith("chains")
    centres, spacing = _centres(rng, n_clusters, on_a_line=chains or family in _ON_A_LINE)
    deviation = spacing / rng.uniform(7, 14)
    points = centres[truth] + rng.normal(size=(len(truth), 2)) * deviation * spreads[truth, None]
    if chains:  # side by side, and each much longer than the space between them
        sizes, truth = 15 + sizes, np.repeat(np.arange(n_clusters), 15 + sizes)
        along = np.concatenate([np.linspace(0, 1, size) for size in sizes])
        points = np.column_stack([along, centres[truth, 0]])
        points += rng.normal(size=points.shape) * deviation / 2 * spreads[truth, None]
    if rng.random() < 0.25:
        points = np.vstack([points, rng.uniform(-0.2, 1.2, (2, 2))])
        truth = np.append(truth, [STRAY, STRAY])

    masses = FAMILIES[family](points[:, :1], points[:, 1:])
    masses /= masses.sum(axis=1, keepdims=True)
    if sampled:
        values = round(200 * 10 ** rng.random())
        masses = rng.multinomial(values, masses) / values
    return Case(family, n_clusters, DensitySet.from_histograms(masses, _EDGES), truth)


def _centres(rng: np.random.Generator, count: int, on_a_line: bool) -> tuple[Floats, float]:
    """The best spread of 20 random layouts, and the distance between its closest two centres."""
    layouts = rng.random((20, count, 2))
    if on_a_line:
        layouts[..., 0] = (np.arange(count) + 0.2 + 0.6 * layouts[..., 0]) / count
        layouts[..., 1] = 0.5
    apart = np.linalg.norm(layouts[:, None] - layouts[:, :, None], axis=-1)
    closest = (apart + np.eye(count)).min(axis=(1, 2))
    return layouts[closest.argmax()], min(closest.max(), 0.6)
