"""A mixture of normal distributions that share one covariance matrix."""

import numpy as np
from scipy.special import softmax

from qmlib.core.types import Floats, Labels

STEPS = 10


def refined(points: Floats, labels: Labels) -> Labels:
    """The labels after some steps of expectation-maximisation that start from these."""
    shares = np.eye(labels.max() + 1)[labels]
    for _ in range(STEPS):
        weights, means, covariance = _estimates(points, shares)
        directions = np.linalg.solve(covariance, means.T)
        scores = points @ directions - (means.T * directions).sum(axis=0) / 2 + np.log(weights)
        before, shares = shares, softmax(scores, axis=1)
        if np.abs(shares - before).max() < 0.01:
            break
    return shares.argmax(axis=1)


def log_likelihood(points: Floats, labels: Labels) -> float:
    """The mean log likelihood of the points with these labels, apart from a constant."""
    weights, _, covariance = _estimates(points, np.eye(labels.max() + 1)[labels])
    return float(weights @ np.log(weights) - np.linalg.slogdet(covariance).logabsdet / 2)


def _estimates(points: Floats, shares: Floats) -> tuple[Floats, Floats, Floats]:
    """Weights, means and covariance, which a prior of one point a dimension keeps invertible."""
    count, dimensions = points.shape
    sizes = shares.sum(axis=0) + 1e-12
    means = shares.T @ points / sizes[:, None]
    scatter = points.T @ points - (means.T * sizes) @ means
    prior = np.eye(dimensions) * (scatter.trace() / count + 1e-12 * np.square(points).sum())
    return sizes / count, means, (scatter + prior) / (count + dimensions)
