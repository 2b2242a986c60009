"""Coordinates of quantile functions whose expectation does not depend on the number of rows.

A small sample's quantile function is narrower and rougher than its population's. Its L-moments
are unbiased (Hosking, 1990), and they are the Legendre coefficients of the quantile function.
"""

import numpy as np
from scipy.special import comb, eval_sh_legendre, roots_sh_legendre

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats, Integers
from qmlib.quantiles.bands import typical_value
from qmlib.quantiles.distributions import Distributions
from qmlib.quantiles.levels import STANDARD_LEVELS

ORDERS = 6


def l_moment_coordinates(column: Distributions, counts: Floats) -> Floats:
    """The first six L-moments of each object, scaled so that distances approach Wasserstein's.

    `counts` are the rows behind each object, or NaN for an exact distribution. Those of order r
    need r rows; an object with fewer gets the mean of the others. The first is measured from a
    typical value.
    """
    rows = np.nan_to_num(counts, nan=np.inf)
    nodes, weights = roots_sh_legendre(ORDERS // 2 + 1)
    maxima = _expected_maxima(*column.bins, 1 / rows, typical_value(column), nodes, weights)
    k, r = np.indices((ORDERS, ORDERS))
    legendre = (-1.0) ** (r - k) * comb(r, k) * comb(r + k, k) / (k + 1) * np.sqrt(2 * r + 1)
    unknown = rows[:, None].clip(1) < np.arange(1, ORDERS + 1) - 1e-9
    known = np.ma.array(np.where(unknown, 0, maxima) @ legendre, mask=unknown)
    return np.where(unknown, known.mean(axis=0).filled(0), known.data)


def row_influences(column: Distributions, counts: Floats) -> Floats:
    """How one row of the average object moves the coordinates (levels of that row × orders).

    Their sum of squares along a direction is the sampling variance there, as a multiple of the
    mean's. An L-moment's influence function is ∫ P dQ up to the row's level, less its mean, where
    P is its Legendre polynomial and Q the quantile function.
    """
    levels, orders = STANDARD_LEVELS, np.arange(ORDERS)
    rises = counts @ np.diff(column.quantiles(levels))
    polynomials = eval_sh_legendre(orders, (levels[1:, None] + levels[:-1, None]) / 2)
    steps = polynomials * np.sqrt(2 * orders + 1) * rises[:, None]
    influences = np.vstack([np.zeros(ORDERS), steps.cumsum(axis=0)])
    shares = np.convolve(np.diff(levels), [0.5, 0.5])  # the trapezoid rule's
    influences = (influences - shares @ influences) * np.sqrt(shares)[:, None]
    return influences / (np.linalg.norm(influences[:, 0]) or 1)


@compiled
def _expected_maxima(
    offsets: Integers,
    cumulative: Floats,
    lower: Floats,
    upper: Floats,
    row_share: Floats,
    origin: float,
    nodes: Floats,
    weights: Floats,
) -> Floats:
    """The mean of the largest of 1, 2, … rows that are drawn without replacement.

    All k rows lie below level p with the chance Π (p − is) / (1 − is) over i < k, where s is one
    row's share. That is a polynomial, so Gauss's rule averages it exactly over a bin.
    """
    maxima = np.zeros((len(row_share), ORDERS))
    for i, share in enumerate(row_share):
        start, before = 0.0, origin
        for at in range(offsets[i], offsets[i + 1]):
            # Integrating by parts, each rise counts by the chance that some row lies above it.
            for node in range(-1, len(nodes) if upper[at] > lower[at] else 0):
                level, rise = start, lower[at] - before
                if node >= 0:
                    level += nodes[node] * (cumulative[at] - start)
                    rise = weights[node] * (upper[at] - lower[at])
                all_below = 1.0
                for k in range(ORDERS):
                    all_below *= (level - k * share) / (1 - k * share)
                    maxima[i, k] += rise * (1 - all_below)
            start, before = cumulative[at], upper[at]
    return maxima
