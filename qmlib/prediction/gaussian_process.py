"""Gaussian process regression that learns its own scales.

scikit-learn's gives the same answers, but on a small table it spends nine tenths of its time on
reading and setting the kernel's parameters.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from qmlib.core.types import Floats

_MOST_FOR_SCALES, _MOST_FITTED = 100, 1000  # objects; the time grows with their cubes
_LOG_BOUNDS = np.log([1e-5, 1e5])


class GaussianProcess:
    """A smooth part (Matérn 3/2), a linear trend and noise, on standardised inputs.

    The `scales` are the variances of those three, and then a length for each input. They are the
    most probable ones for the outputs' first component. A few objects cannot fix many scales, so
    their logarithms have a normal prior, with a deviation of 4 for a variance and 1 for a length.
    """

    def __init__(self, inputs: Floats, outputs: Floats) -> None:
        count, width = inputs.shape
        self.scales = np.r_[1, 1 / width, 0.1, np.full(width, 2 * np.sqrt(width))]
        if np.abs(outputs).max() > 1e-9:
            leading = np.linalg.svd(outputs, full_matrices=False)[0][:, 0] * np.sqrt(count)
            few, start = slice(None, None, 1 + count // _MOST_FOR_SCALES), np.log(self.scales)
            data, bounds = (inputs[few], leading[few], start), [_LOG_BOUNDS] * len(start)
            self.scales = np.exp(
                minimize(_misfit, start, data, jac=True, bounds=bounds, tol=1e-3).x
            )
        many = slice(None, None, 1 + count // _MOST_FITTED)
        self._inputs = seen = inputs[many]
        smooth, trend, _ = _covariances(seen, seen, self.scales)
        covariance = smooth + trend + self.scales[2] * np.eye(len(seen))
        self._weights = cho_solve(cho_factor(covariance), outputs[many])

    def __call__(self, inputs: Floats) -> Floats:
        smooth, trend, _ = _covariances(inputs, self._inputs, self.scales)
        return (smooth + trend) @ self._weights


def _covariances(x: Floats, others: Floats, scales: Floats) -> tuple[Floats, Floats, Floats]:
    """Those of the smooth part and of the trend, and the smooth part's exponential factor."""
    distances = np.sqrt(3) * cdist(x / scales[3:], others / scales[3:])
    decay = scales[0] * np.exp(-distances)
    return (1 + distances) * decay, scales[1] * (1 + x @ others.T), decay


def _misfit(logs: Floats, x: Floats, y: Floats, start: Floats) -> tuple[float, Floats]:
    """Minus the log of likelihood × prior, and its gradient in the logarithms of the scales."""
    scales, identity = np.exp(logs), np.eye(len(x))
    smooth, trend, decay = _covariances(x, x, scales)
    parts = smooth, trend, scales[2] * identity
    factor = cho_factor(sum(parts))
    inverse = cho_solve(factor, identity)
    weights = inverse @ y
    misfit = y @ weights / 2 + np.log(np.sqrt(2 * np.pi) * factor[0].diagonal()).sum()
    by_covariance = (inverse - np.outer(weights, weights)) / 2
    by_variance = [np.vdot(by_covariance, part) for part in parts]
    pairs, z = by_covariance * decay, x / scales[3:]
    by_length = 6 * (pairs.sum(axis=1) @ z**2 - (z * (pairs @ z)).sum(axis=0))
    pull = (logs - start) / np.r_[4, 4, 4, np.ones(x.shape[1])] ** 2
    return misfit + pull @ (logs - start) / 2, np.r_[by_variance, by_length] + pull
