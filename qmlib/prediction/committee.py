"""Four ordinary classifiers on the same features."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from qmlib.core.types import Floats, Labels
from qmlib.prediction.extra_trees import ExtraTrees
from qmlib.prediction.whitening import Whitening

MEMBERS = 4
ROWS_PER_BATCH = 1000
_MOST_LEAVES = 4000  # past this many objects, leaves grow instead of trees


class Committee:
    """Shrunk linear discriminants, extra trees, and kernel ridge regression at two resolutions.

    The features have a variance of 1, and every class from 0 up has at least one object.
    """

    def __init__(self, features: Floats, y: Labels, coarse: int, middling: int, seed: int) -> None:
        self._shares = np.bincount(y) / len(y)
        means = np.array([features[y == label].mean(axis=0) for label in range(y.max() + 1)])
        residuals = features - means[y]
        self._coarse = Whitening(residuals[:, :coarse], len(means))
        self._middling = Whitening(residuals[:, :middling], len(means))
        self._fine = Whitening(residuals, len(means))
        del residuals  # as large as the features, and two committees learn at once
        self._means, centres = self._fine(means), self._middling(means)
        axes = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)[2]
        self._discriminants = axes[: len(means) - 1].T
        landmarks, points = _landmarks(y, seed), self._middling(features)
        # The fewer the features, the narrower the kernel that the objects can support.
        self._narrow = _KernelRidge(self._coarse(features), y, landmarks, 2, 0.05)
        self._wide = _KernelRidge(points, y, landmarks, 1, 0.1)
        # A tree cuts along one feature at a time, so it is also given the best oblique ones.
        both, leaf = np.c_[features, points @ self._discriminants], len(y) // (_MOST_LEAVES + 1) + 1
        count = np.clip(80_000 // len(y), 20, 30)  # small trees are cheap, and vary more
        self._trees = ExtraTrees(ExtraTreeClassifier, both, y, count, seed, min_samples_leaf=leaf)

    def judge(self, features: Floats) -> tuple[Floats, Floats]:
        """The evidence, and Mahalanobis's squared distance to the nearest class's mean.

        The evidence is each member's log-likelihoods, up to a factor (members × objects × classes).
        """
        distances = _squared_distances(self._fine(features), self._means)
        least, points = distances.min(axis=1), self._middling(features)
        votes = self._trees(np.c_[features, points @ self._discriminants])
        evidence = [
            (least[:, None] - distances).clip(-400) / 2,
            np.log((votes + 0.01) / (self._shares + 0.01)),
            self._narrow(self._coarse(features)),
            self._wide(points),
        ]
        return np.array(evidence), least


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
    """About 20 objects of each class, but at least 200 and at most 1,000 in all."""
    order = np.random.default_rng(seed).permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    place_in_class = np.arange(len(y)) - np.searchsorted(y[order], y[order])
    count = np.clip(20 * (y.max() + 1), 200, 1000)
    return order[np.argsort(place_in_class, kind="stable")[:count]]


def _squared_distances(points: Floats, others: Floats) -> Floats:
    """|a|² + |b|² − 2ab, as one product of matrices."""
    left = np.c_[points, row_norms(points, squared=True), np.ones(len(points))]
    right = np.c_[-2 * others, np.ones(len(others)), row_norms(others, squared=True)]
    squares = left @ right.T
    return np.maximum(squares, 0, out=squares)
