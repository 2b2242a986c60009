"""Calibrated probabilities from the evidence of a committee's members."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from qmlib.core.types import Floats, Labels

_PRIOR_OBJECTS = 25  # imagined in each member's favour, so that a small set keeps the weights even
_STEPS = 50


class Pooling:
    """A weighted mean of the members' calibrated probabilities, learnt on objects left out.

    The weights make the classes `y` of those objects likeliest (stacking, by the EM algorithm).
    `evidence` is as `Committee.judge` gives it, and `shares` are those of the classes.
    """

    def __init__(self, evidence: Floats, y: Labels, shares: Floats) -> None:
        self._log_shares = np.log(shares)
        self._factors = np.array([self._sharpness(member, y) for member in evidence])
        likelihoods = self._by_member(evidence)[:, np.arange(len(y)), y] + 1e-12
        self._weights = np.ones(len(evidence))
        for _ in range(_STEPS):
            credit = self._weights * (likelihoods @ (1 / (self._weights @ likelihoods)))
            self._weights = (credit + _PRIOR_OBJECTS) / (credit + _PRIOR_OBJECTS).sum()
        # A mean of calibrated probabilities is too timid, so it is calibrated in its turn.
        self._factor = self._sharpness(self._mean_evidence(evidence), y)

    def __call__(self, evidence: Floats) -> Floats:
        return softmax(self._log_shares + self._factor * self._mean_evidence(evidence), axis=-1)

    def _by_member(self, evidence: Floats) -> Floats:
        return softmax(self._log_shares + self._factors[:, None, None] * evidence, axis=-1)

    def _mean_evidence(self, evidence: Floats) -> Floats:
        mean = np.tensordot(self._weights, self._by_member(evidence), 1)
        return np.log(mean + 1e-12) - self._log_shares

    def _sharpness(self, evidence: Floats, y: Labels) -> float:
        """The factor on the evidence that makes the classes `y` likeliest.

        This is temperature scaling. Like Platt's, its targets stop short of 0 and 1, so that a few
        objects that were all classified well do not breed certainty.
        """
        if not len(y):
            return 1.0
        prior = self._log_shares
        targets = (np.eye(len(prior))[y] * len(y) + np.exp(prior)) / (len(y) + 1)
        # NumPy adds a few long columns far faster than many short rows.
        targets, evidence = np.asfortranarray(targets), np.asfortranarray(evidence)

        def loss(exponent: float) -> float:
            return -np.sum(targets * log_softmax(prior + np.exp(exponent) * evidence, axis=1))

        return np.exp(minimize_scalar(loss, bounds=(-6, 5), options={"xatol": 0.02}).x)
