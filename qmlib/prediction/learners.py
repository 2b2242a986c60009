"""Four ways to predict a response's quantiles, which fail in different places.

Each learns from `x` (objects × variables × levels) and `y` (objects × levels, or objects × 1 for
a number). Both are standardised.
"""

import numpy as np
from scipy.optimize import nnls
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeRegressor

from qmlib.core.types import Floats
from qmlib.prediction.extra_trees import ExtraTrees
from qmlib.prediction.gaussian_process import GaussianProcess
from qmlib.quantiles.levels import level_weights
from qmlib.quantiles.pairing import oriented_quantiles

_PENALTIES = np.logspace(-5, 2, 15)  # for each object


def moments(x: Floats, weights: Floats) -> Floats:
    """The variables' means, and then their standard deviations, without last-digit noise."""
    means = x @ weights
    return np.c_[means, np.sqrt((x - means[..., None]) ** 2 @ weights)].round(9)


def response_weights(y: Floats, levels: Floats) -> Floats:
    """The probability that each column of the response stands for. A number has just one."""
    return level_weights(levels) if y.shape[1] > 1 else np.ones(1)


class Learner:
    """Making one fits it. `learn` also gets `y` split into its means and what is left."""

    def __init__(self, x: Floats, y: Floats, levels: Floats) -> None:
        self.levels, self.weights = levels, level_weights(levels)
        self.y_weights = response_weights(y, levels)
        self.root = np.sqrt(self.y_weights)
        means = y @ self.y_weights
        self.learn(x, y, means, y - means[:, None])

    def learn(self, x: Floats, y: Floats, means: Floats, centred: Floats) -> None:
        raise NotImplementedError

    def predict(self, x: Floats) -> Floats:
        raise NotImplementedError


class TwoComponents(Learner):
    """The model of `WassersteinRegression`, on the quantiles at these levels."""

    def learn(self, x: Floats, y: Floats, means: Floats, centred: Floats) -> None:
        self.line = LinearRegression().fit(x @ self.weights, means)
        rows = (self._centred(x) * self.root[:, None]).reshape(y.size, -1)
        self.slopes = nnls(rows, (centred * self.root).ravel(), maxiter=30 * x.shape[1])[0]

    def predict(self, x: Floats) -> Floats:
        return self.line.predict(x @ self.weights)[:, None] + self._centred(x) @ self.slopes

    def _centred(self, x: Floats) -> Floats:
        centred = (x - (x @ self.weights)[..., None]).round(9)
        return centred.swapaxes(1, 2)[:, : len(self.root)]


class Curves(Learner):
    """Ridge regression of each quantile on curves of the variables' quantiles at the same level.

    This is the lookup table's idea made smooth. A falling variable is read at the opposite level.
    """

    def learn(self, x: Floats, y: Floats, means: Floats, centred: Floats) -> None:
        self.falling = (means - means.mean()) @ (x @ self.weights) < 0
        self.mean, self.typical = means.mean(), centred.mean(axis=0)
        basis = self._basis(x)
        self.centre = (self.y_weights @ basis).mean(axis=0)
        rows = np.dstack([basis - self.centre, y - self.mean]) * self.root[:, None]
        # An object's quantiles are too alike to vouch for one another, so they leave together.
        folds = [rows[k::5].reshape(-1, rows.shape[2]) for k in range(5)]
        products = np.array([fold.T @ fold for fold in folds])
        total, errors = products.sum(axis=0), np.zeros(len(_PENALTIES))
        for own in products:
            slopes = _ridge_path(total - own, len(x) * _PENALTIES)
            errors += (slopes * (own[:-1, :-1] @ slopes - 2 * own[:-1, -1:])).sum(axis=0)
        self.slopes = _ridge_path(total, len(x) * _PENALTIES)[:, errors.argmin()]

    def predict(self, x: Floats) -> Floats:
        return self.mean + (self._basis(x) - self.centre) @ self.slopes

    def _basis(self, x: Floats) -> Floats:
        """A line, then a bend, an S and the mean, which the penalty holds back more."""
        x = np.where(self.falling[:, None], oriented_quantiles(x, self.levels, -1, self.levels), x)
        means = np.broadcast_to((x @ self.weights)[..., None], x.shape)
        curves = np.hstack([x, np.hstack([np.hypot(1, x), np.tanh(x), means]) / 3])
        if len(self.root) == 1:
            return (curves @ self.weights)[:, None]
        return np.hstack([curves, np.tile(self.typical, (len(x), 1, 1))]).swapaxes(1, 2)


class Processes(Learner):
    """Gaussian processes on means and standard deviations: one for the mean, one for the shape."""

    def learn(self, x: Floats, y: Floats, means: Floats, centred: Floats) -> None:
        self.scaler = StandardScaler()
        inputs = self.scaler.fit_transform(moments(x, self.weights))
        self.typical = y.mean(axis=0)
        parts = (part - part.mean(axis=0) for part in (means[:, None], centred * self.root))
        self.mean, self.shape = (GaussianProcess(inputs, part) for part in parts)

    def predict(self, x: Floats) -> Floats:
        inputs = self.scaler.transform(moments(x, self.weights))
        return self.typical + self.mean(inputs) + self.shape(inputs) / self.root


class Trees(Learner):
    """Extra trees on the variables' means, standard deviations and a few quantiles."""

    def learn(self, x: Floats, y: Floats, means: Floats, centred: Floats) -> None:
        # Many splits tie. On this grid sums are exact, so every machine breaks the ties alike.
        targets = np.round(y * self.root * 2**16) / 2**16
        options = {"max_features": 0.5, "min_samples_leaf": 1 + len(x) // 1000}
        self.trees = ExtraTrees(ExtraTreeRegressor, self._inputs(x), targets, 20, 0, **options)

    def predict(self, x: Floats) -> Floats:
        return self.trees(self._inputs(x)) / self.root

    def _inputs(self, x: Floats) -> Floats:
        few = oriented_quantiles(x, self.levels, 1, np.array([0.1, 0.5, 0.9]))
        return np.c_[moments(x, self.weights), few.reshape(len(x), -1)]


LEARNERS = (Curves, Processes, Trees, TwoComponents)


def _ridge_path(products: Floats, penalties: Floats) -> Floats:
    """The slopes (inputs × penalties), from sums of products of the inputs and the response."""
    values, vectors = np.linalg.eigh(products[:-1, :-1])
    return vectors @ (vectors.T @ products[:-1, -1:] / (values[:, None] + penalties))
