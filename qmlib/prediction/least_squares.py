"""The two-component fit and its bootstrap, from sums of squares and products."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import nnls
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils import check_random_state

from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.quantiles.bands import MOST_BANDS, band_coordinates, band_edges
from qmlib.quantiles.distributions import Distributions

_MOST_BATCHES = 300  # a larger table is resampled in this many random batches of objects
_USUAL_BANDS, _FEWEST_BANDS = 1_000_000, 16  # for all distributions together, and for each
_ROUNDING = 1e-12


def centred_coordinates(columns: Sequence[Distributions]) -> Floats:
    """Each quantile function less its mean, with the shape (objects, coordinates, variables)."""
    most = np.clip(_USUAL_BANDS // (len(columns) * len(columns[0])), _FEWEST_BANDS, MOST_BANDS)
    moments = [column.moments() for column in columns]
    edges = band_edges(columns, most, [each[:, 1].max() or 1 for each in moments])
    lines = np.empty((len(columns[0]), len(edges) - 1, 2, len(columns)))
    for j, (means, deviations, _) in enumerate(each.T for each in moments):
        lines[..., j] = band_coordinates(columns[j], edges)
        lines[:, :, 0, j] -= np.outer(means, np.sqrt(np.diff(edges)))
        lines[deviations == 0, ..., j] = 0
    return lines.reshape(len(lines), -1, len(columns))


def two_component_fits(
    numbers: Floats, centred: Floats, covariates: Floats, n_resamples: int, random_state: Any
) -> tuple[Floats, float, Floats]:
    """Regress the last of `numbers` on the others, and the last of `centred` with slopes ≥ 0.

    Returns the intercept and slopes, the root mean squared error, and a row of coefficients for the
    data and then for each resample. These are NaN where the objects do not determine them.
    To save memory, `centred` is overwritten.
    """
    count, random = len(numbers), check_random_state(random_state)
    scaler = StandardScaler().fit(numbers)
    design = np.c_[np.ones(count), scaler.transform(numbers)]
    # These rows turn coefficients of the standardised numbers into those of the numbers.
    restore = np.diag(np.append(1, 1 / scaler.scale_[:-1]))
    restore[0, 1:] = -scaler.mean_[:-1] / scaler.scale_[:-1]
    units = np.sqrt(np.einsum("ikj,ikj->j", centred, centred))
    units[units == 0] = 1
    flat = np.divide(centred, units, out=centred).reshape(count, -1)
    if covariates.size:  # what they explain is taken out first, as in Frisch and Waugh's theorem
        known = np.c_[np.ones(count), scale(covariates)]
        flat -= known @ (np.linalg.pinv(known) @ flat)
    batches = np.array_split(random.permutation(count), min(count, _MOST_BATCHES))
    mean_products = np.array([design[rows].T @ design[rows] for rows in batches])
    blocks = (flat[rows].reshape(-1, len(units)) for rows in batches)
    centred_products = np.array([block.T @ block for block in blocks])

    def solve(weights: Floats) -> tuple[Floats, Floats, Floats]:
        products = np.tensordot(weights, mean_products, 1)
        inverse = np.linalg.pinv(products[:-1, :-1], _ROUNDING, hermitian=True)
        slopes = inverse @ products[:-1, -1]
        spreads = _nonnegative_slopes(np.tensordot(weights, centred_products, 1))
        lost = np.abs(1 - (inverse @ products[:-1, :-1]).diagonal()) > 1e-3
        lost[0] = lost.any()
        return slopes, spreads, np.append(np.where(lost, np.nan, 0), np.zeros_like(spreads))

    def in_units(slopes: Floats, spreads: Floats) -> Floats:
        found = restore @ slopes * scaler.scale_[-1]
        found[0] += scaler.mean_[-1]
        return np.append(found, spreads * units[-1] / units[:-1])

    resamples = random.multinomial(len(batches), [1 / len(batches)] * len(batches), n_resamples)
    fits = [*map(solve, progress([np.ones(len(batches)), *resamples], "Resampling objects"))]
    slopes, spreads, _ = fits[0]
    squares = np.square(design @ np.append(slopes, -1) * scaler.scale_[-1]).sum()
    squares += np.square(flat.reshape(centred.shape) @ np.append(spreads, -1) * units[-1]).sum()
    draws = np.array([in_units(*fit[:2]) + fit[2] for fit in fits])
    return in_units(slopes, spreads), float(np.sqrt(squares / count)), draws


def _nonnegative_slopes(products: Floats) -> Floats:
    """Least squares with slopes ≥ 0, from the sums of products of the inputs and the response."""
    if len(products) == 1:
        return np.empty(0)
    root = np.linalg.cholesky(products + _ROUNDING * np.eye(len(products))).T
    return nnls(root[:, :-1], root[:, -1], maxiter=30 * len(root))[0]
