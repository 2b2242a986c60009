"""The map that makes the covariance within classes round."""

import numpy as np
from scipy.linalg.lapack import dtrtri
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from qmlib.core.types import Floats


class Whitening:
    """Whiten by the covariance of `residuals`, once it is shrunk by Ledoit and Wolf's rule.

    It works on the smaller of their two Gram matrices, so thousands of features cost little.
    """

    def __init__(self, residuals: Floats, classes: int) -> None:
        count, width = residuals.shape
        self._units = np.sqrt(row_norms(residuals.T, squared=True) / count + 1e-3)
        rows, self._tall = residuals / self._units, count > width
        gram = (rows.T @ rows if self._tall else rows @ rows.T) / count
        self._shrinkage = max(_ledoit_wolf(rows, gram), 1 / (count - classes + 1), 0.01)
        shrunk = (1 - self._shrinkage) * gram + self._shrinkage * np.eye(len(gram))
        if self._tall:
            self._inverse_root = dtrtri(np.linalg.cholesky(shrunk).T)[0]
        else:  # off the axes that the rows span, the variance is the shrinkage alone
            variances, scores = np.linalg.eigh(shrunk)
            self._axes = normalize(scores.T @ rows, copy=False)
            self._stretch = variances**-0.5 - self._shrinkage**-0.5

    def __call__(self, features: Floats) -> Floats:
        """Whiten as many of the leading features as the residuals had."""
        scaled = features[:, : len(self._units)] / self._units
        if self._tall:
            return scaled @ self._inverse_root
        along_axes = scaled @ self._axes.T * self._stretch
        scaled *= self._shrinkage**-0.5
        scaled += along_axes @ self._axes
        return scaled


def _ledoit_wolf(rows: Floats, gram: Floats) -> float:
    """scikit-learn's `ledoit_wolf_shrinkage`, which takes time in the square of the width."""
    size = np.vdot(gram, gram)
    noise = (np.mean(row_norms(rows) ** 4) - size) / len(rows)
    unevenness = size - gram.trace() ** 2 / rows.shape[1]
    return min(noise / unevenness, 1) if unevenness > 1e-12 else 0
