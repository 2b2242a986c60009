"""Four ordinary classifiers on the same features, and the calibration of their votes."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.utils import gen_batches

from qmlib.core.types import Floats, Labels

MEMBERS = 4
ROWS_PER_BATCH = 1250
_TREES = 30
_MOST_LEAVES = 4000  # past this many objects, leaves grow instead of trees


class Committee:
    """Shrunk linear discriminants, extra trees, and kernel ridge regression at two resolutions.

    The features have a variance of 1, and every class from 0 up has at least one object.
    """

    def __init__(self, features: Floats, y: Labels, coarse: int, middling: int, seed: int) -> None:
        self._fine = _Whitening(features, y)
        self._middling = _Whitening(features[:, :middling], y)
        self._coarse = _Whitening(features[:, :coarse], y)
        landmarks = _landmarks(y, seed)
        # The fewer the features, the narrower the kernel that the objects can support.
        self._narrow = _KernelRidge(self._coarse(features), y, landmarks, 2, 0.05)
        self._wide = _KernelRidge(self._middling(features), y, landmarks, 1, 0.1)
        leaf = len(y) // (_MOST_LEAVES + 1) + 1
        self._trees = ExtraTreesClassifier(_TREES, min_samples_leaf=leaf, random_state=seed)
        self._trees.fit(self._with_discriminants(features), y)
        self._shares = np.bincount(y) / len(y)

    def evidence(self, features: Floats) -> Floats:
        """Each member's log-likelihoods, up to a factor (members × objects × classes)."""
        distances = self.squared_distances(features)
        votes = self._trees.predict_proba(self._with_discriminants(features))
        return np.array(
            [
                (distances.min(axis=1, keepdims=True) - distances).clip(-400) / 2,
                np.log((votes + 0.01) / (self._shares + 0.01)),
                self._narrow(self._coarse(features)),
                self._wide(self._middling(features)),
            ]
        )

    def squared_distances(self, features: Floats) -> Floats:
        """Mahalanobis's squared distance from each object to each class's mean."""
        return _squared_distances(self._fine(features), self._fine.means)

    def _with_discriminants(self, features: Floats) -> Floats:
        """A tree cuts along one feature at a time, so it is also given the best oblique ones."""
        both = np.hstack([features, self._middling(features) @ self._middling.discriminants.T])
        return both.clip(-1e30, 1e30)  # trees work in single precision


def sharpness(evidence: Floats, y: Labels, log_shares: Floats) -> float:
    """The factor on the evidence about held-out objects that makes their classes likeliest.

    This is temperature scaling. Like Platt's, its targets stop short of 0 and 1, so that a few
    objects that were all classified well do not breed certainty.
    """
    if not len(y):
        return 1.0
    targets = (np.eye(len(log_shares))[y] * len(y) + np.exp(log_shares)) / (len(y) + 1)

    def loss(exponent: float) -> float:
        return -np.vdot(targets, log_softmax(log_shares + np.exp(exponent) * evidence, axis=1))

    return np.exp(minimize_scalar(loss, bounds=(-6, 5), options={"xatol": 0.02}).x)


class _Whitening:
    """Make the covariance within classes round, once it is shrunk by Ledoit and Wolf's rule."""

    def __init__(self, features: Floats, y: Labels) -> None:
        means = np.array([features[y == label].mean(axis=0) for label in range(y.max() + 1)])
        residuals = features - means[y]
        self._units = np.sqrt(residuals.var(axis=0) + 1e-3)
        residuals /= self._units
        shrinkage = ledoit_wolf_shrinkage(residuals, assume_centered=True)
        self._shrinkage = max(shrinkage, 1 / (len(y) - len(means) + 1), 0.01)
        _, lengths, self._axes = np.linalg.svd(residuals, full_matrices=False)
        variances = (1 - self._shrinkage) * lengths**2 / len(y) + self._shrinkage
        self._stretch = variances**-0.5 - self._shrinkage**-0.5
        self.means = self(means)
        centred = self.means - self.means.mean(axis=0)
        self.discriminants = np.linalg.svd(centred, full_matrices=False)[2][: len(means) - 1]

    def __call__(self, features: Floats) -> Floats:
        scaled = features[:, : len(self._units)] / self._units
        return scaled * self._shrinkage**-0.5 + (scaled @ self._axes.T * self._stretch) @ self._axes


class _KernelRidge:
    """Ridge regression of the classes' indicators on Gaussian bumps at landmarks (Nyström)."""

    def __init__(
        self, points: Floats, y: Labels, landmarks: Labels, narrowness: float, penalty: float
    ) -> None:
        self._landmarks = points[landmarks]
        self._gamma = narrowness / (2 * points.var(axis=0).sum() or 1)
        indicators = np.eye(y.max() + 1) - np.bincount(y) / len(y)
        left = penalty * self._bumps(self._landmarks) + 1e-10 * len(y) * np.eye(len(landmarks))
        right = np.zeros((len(landmarks), len(indicators)))
        for rows in gen_batches(len(y), ROWS_PER_BATCH):
            bumps = self._bumps(points[rows])
            left += bumps.T @ bumps
            right += bumps.T @ indicators[y[rows]]
        self._weights = cho_solve(cho_factor(left), right)

    def __call__(self, points: Floats) -> Floats:
        return self._bumps(points) @ self._weights

    def _bumps(self, points: Floats) -> Floats:
        exponents = _squared_distances(points, self._landmarks)
        exponents *= -self._gamma
        return np.exp(exponents, out=exponents)


def _landmarks(y: Labels, seed: int) -> Labels:
    """About 40 objects of each class, but at least 400 and at most 2,000 in all."""
    order = np.random.default_rng(seed).permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    place_in_class = np.arange(len(y)) - np.searchsorted(y[order], y[order])
    return order[
        np.argsort(place_in_class, kind="stable")[: np.clip(40 * (y.max() + 1), 400, 2000)]
    ]


def _squared_distances(points: Floats, others: Floats) -> Floats:
    squares = points @ (-2 * others.T)
    squares += np.square(points).sum(axis=1, keepdims=True)
    squares += np.square(others).sum(axis=1)
    return np.maximum(squares, 0, out=squares)
