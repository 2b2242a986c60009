"""Formulas of one variable: cells that keep their widths, and the pieces of f_max (section 2.2)."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr

from qmlib.core.names import as_names
from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.densities.cells import MOST_MASSES, USUAL_MASSES, Grid, check_memory, shared_edges

# Quantiles at these levels, counted from either end, are the first edges.
_LEVELS = np.concatenate([np.logspace(-10, -2.5, 16), np.arange(1, 65) / 128])
_PROBES = np.array([[1e-9], [0.5], [1 - 1e-9]])


class _Formula(NamedTuple):
    log_density: Callable[[Floats], Floats]
    cdf: Callable[[Floats], Floats]
    quantiles: Floats
    ends: Floats  # the finite ends of the support


def univariate_masses(distributions: Sequence[Any], names: Sequence[str]) -> tuple[Floats, Grid]:
    """Integrate each formula over cells that are narrow wherever two densities cross.

    The edges include the breakpoints of f_max, so the width of the whole set is exact. Widths
    of pairs and subsets are within 1e-6, unless thousands of densities exhaust the cells first.
    Beyond the outer edges lies at most 1e-10 of any density, which the outer cells take.
    """
    formulas = list(map(_formula, distributions, names))
    edges = _fine_edges(formulas)
    points = _breakpoints(formulas, edges)[0]
    cell = np.searchsorted(edges, points).clip(1, len(edges) - 1)
    share = (points - edges[cell - 1]) / (edges[cell] - edges[cell - 1])
    edges = np.union1d(edges, points[np.abs(share - 0.5) < 0.5 - 1e-9])
    check_memory(len(formulas), len(edges))
    masses = np.empty((len(formulas), len(edges) - 1))
    for row, formula in zip(masses, formulas, strict=True):
        cumulative = np.maximum.accumulate(formula.cdf(edges[1:-1]).clip(0, 1))
        row[:] = np.diff(cumulative, prepend=0, append=1)
    return masses, Grid(edges)


def maximum_pieces(distributions: Sequence[Any], objects: Any = None) -> pd.DataFrame:
    """Algorithm 1: a row for each interval on which one density is the highest.

    Parameters
    ----------
    distributions : list of SciPy distributions of one variable
    objects : list of str, optional
        Their names.

    Returns
    -------
    DataFrame
        The columns are lower, upper, density and mass, which comes from the distribution
        function. The cluster width is the sum of the masses less 1 (equation 7, with equal priors).

    Examples
    --------
    >>> from scipy.stats import norm
    >>> maximum_pieces([norm(0, 1), norm(2, 1)], ["f", "g"]).round(3)
           lower  upper density   mass
    piece
    1       -inf    1.0       f  0.841
    2        1.0    inf       g  0.841
    """
    names = as_names(objects, len(distributions), "object")
    formulas = list(map(_formula, distributions, names))
    edges = _fine_edges(formulas)
    far = np.ptp(edges) * np.logspace(-2, 4, 100)
    points, highest = _breakpoints(formulas, np.r_[edges[0] - far[::-1], edges, edges[-1] + far])
    ends = np.r_[-np.inf, points, np.inf]
    pieces = [
        (lower, upper, names[i], np.ptp(formulas[i].cdf(np.array([lower, upper]))))
        for lower, upper, i in zip(ends[:-1], ends[1:], highest, strict=True)
        if i >= 0
    ]
    index = pd.RangeIndex(1, len(pieces) + 1, name="piece")
    return pd.DataFrame(pieces, index, ["lower", "upper", "density", "mass"])


def width_of_normals(mean_1: float, deviation_1: float, mean_2: float, deviation_2: float) -> float:
    """The width of two normal densities in closed form, from the points where they cross.

    Parameters
    ----------
    mean_1, deviation_1, mean_2, deviation_2 : float
        The mean and the standard deviation of each density.

    Returns
    -------
    float

    Examples
    --------
    >>> round(width_of_normals(0, 1, 2, 1), 3)
    0.683
    """
    if not (deviation_1 > 0 and deviation_2 > 0):
        raise ValueError(f"Standard deviations must be positive: {deviation_1}, {deviation_2}.")
    narrow, wide = sorted([deviation_1, deviation_2])
    # In units of the narrow one, N(0, 1) meets N(m, s²) where (s² − 1) x² + 2mx = c.
    m, s = abs(mean_1 - mean_2) / narrow, wide / narrow
    if s == 1:
        return math.erf(m / math.sqrt(8))
    c = m**2 + 2 * s**2 * math.log(s)
    q = m + math.sqrt(m**2 + (s**2 - 1) * c)
    roots = np.array([-q / (s**2 - 1), c / q])
    return float(np.ptp(ndtr(roots)) - np.ptp(ndtr((roots - m) / s)))


def _formula(distribution: Any, name: str) -> _Formula:
    classic = hasattr(distribution, "ppf")  # scipy.stats.norm(…), as against scipy.stats.Normal(…)
    needed = ("logpdf", "cdf", "support", *(("ppf", "isf") if classic else ("icdf", "iccdf")))
    methods = [getattr(distribution, method, None) for method in needed]
    if not all(methods) or _discrete(distribution):
        raise ValueError(
            f"Object {name!r} is not a continuous SciPy distribution of one variable, such as "
            "stats.norm(0, 1), nor a multivariate_normal, multivariate_t or dirichlet. "
            "Use from_histograms for counts, and from_samples for observations."
        )
    log_density, cdf, support, from_below, from_above = map(_quiet, methods)
    ends = support()
    if ends.shape != (2,):
        raise ValueError(f"Object {name!r} has arrays as parameters. Give one distribution each.")
    quantiles = np.concatenate([from_below(_LEVELS), from_above(_LEVELS[:-1])])
    quantiles = np.unique(quantiles[np.isfinite(quantiles)])
    if len(quantiles) < 2 or np.isnan(ends).any():
        raise ValueError(f"Object {name!r} has impossible parameters, or no spread.")
    return _Formula(log_density, cdf, quantiles, ends[np.isfinite(ends)])


def _discrete(distribution: Any) -> bool:
    if not hasattr(distribution, "pmf"):
        return False
    return hasattr(distribution, "ppf") or bool(np.any(distribution.pmf(distribution.median())))


def _quiet(method: Any) -> Callable[..., Floats]:
    """Formulas overflow harmlessly far out in their tails."""
    return np.errstate(all="ignore")(lambda *x: np.asarray(method(*x), dtype=float))


def _fine_edges(formulas: Sequence[_Formula]) -> Floats:
    """Halve every cell in which a crossing could hide more than a trace of width."""
    edges = shared_edges([formula.quantiles for formula in formulas], np.empty(0), MOST_MASSES)
    edges = np.union1d(edges, np.concatenate([formula.ends for formula in formulas]))
    check_memory(len(formulas), 6 * len(edges))  # the work takes about six such matrices
    tolerance = np.clip(1e-10 * len(formulas), 1e-9, 2e-7)
    lower, upper = edges[:-1], edges[1:]
    for _ in progress(range(60), "Placing cells"):
        risk = _hidden_width(formulas, lower, upper)
        middle = (lower + upper) / 2
        risk[(middle == lower) | (middle == upper)] = 0
        room = max(USUAL_MASSES // len(formulas) - len(edges), 0)
        worst = np.argsort(-risk)[: min((risk > tolerance).sum(), room)]
        if not len(worst):
            break
        edges = np.append(edges, middle[worst])
        lower, upper = np.r_[lower[worst], middle[worst]], np.r_[middle[worst], upper[worst]]
    return np.sort(edges)


def _hidden_width(formulas: Sequence[_Formula], lower: Floats, upper: Floats) -> Floats:
    """For each cell, about the most width that any two densities lose by crossing inside it."""
    probes, log_widths = lower + _PROBES * (upper - lower), np.log(upper - lower)
    low, high = np.empty((2, len(lower), len(formulas)))
    for i, formula in enumerate(formulas):
        masses = np.exp(np.minimum(_log_heights(formula, probes) + log_widths, 0))
        low[:, i], high[:, i] = masses.min(axis=0), masses.max(axis=0)
    # Two densities can cross only if their ranges of height overlap.
    high = np.take_along_axis(high, low.argsort(axis=1), axis=1)
    low.sort(axis=1)
    overlaps = np.maximum.accumulate(high[:, :-1], axis=1) - low[:, 1:]
    return np.minimum(overlaps, high[:, 1:], out=overlaps).max(axis=1, initial=0) / 4


def _breakpoints(formulas: Sequence[_Formula], scan: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """Where the highest density changes, and which is highest before, between and after.

    The paper finds the roots of every pair and discards those under a third density. Closing in
    on each change of the highest one finds the same points, and also those at jumps.
    """
    origin = np.flatnonzero(np.diff(_highest(formulas, scan)))
    lower, upper = scan[origin], scan[origin + 1]
    for _ in range(9):  # each round narrows the brackets 32 times
        points = np.linspace(lower, upper, 33, axis=1)
        highest = _highest(formulas, points)
        row, column = np.nonzero(np.diff(highest))
        # Rounding can make two densities trade places over and over; once a bracket is enough.
        pairs = np.sort([highest[row, column], highest[row, column + 1]], axis=0)
        kept = np.sort(np.unique([origin[row], *pairs], axis=1, return_index=True)[1])
        row, column = row[kept], column[kept]
        origin, lower, upper = origin[row], points[row, column], points[row, column + 1]
    # A bracket that never left a point of the scan has found the end of a support.
    ends = np.unique(np.r_[scan[0], np.where(lower == scan[origin], lower, upper), scan[-1]])
    highest = _highest(formulas, (ends[:-1] + ends[1:]) / 2)
    changes = np.flatnonzero(np.diff(highest)) + 1
    return ends[changes], highest[np.r_[0, changes]]


def _highest(formulas: Sequence[_Formula], points: Floats) -> NDArray[np.intp]:
    """The number of the highest density at each point: the first of equals, and −1 for none."""
    top, highest = np.full(points.shape, -np.inf), np.full(points.shape, -1)
    for i, formula in enumerate(formulas):
        heights = _log_heights(formula, points)
        higher = heights * (1 - 1e-13 * np.sign(heights)) - 1e-13 > top
        top[higher], highest[higher] = heights[higher], i
    return highest


def _log_heights(formula: _Formula, points: Floats) -> Floats:
    return np.fmax(formula.log_density(points), -np.inf)  # fmax turns NaN into "no density"
