"""The test of whether points are more clustered than one normal cloud would be."""

import numpy as np
from scipy.cluster.hierarchy import linkage

from qmlib.core.types import Floats

DRAWS, LEVEL = 99, 0.05
MOST_POINTS, MOST_DIMENSIONS = 150, 12  # these bound the time, and cost a little power


def supported_count(points: Floats, most: int, random: np.random.RandomState) -> int:
    """The greatest count, up to `most`, at which Ward's clusters are tighter than chance, or 1.

    Chance is simulated normal clouds with the points' own covariance. Each count is compared with
    the most extreme count of each cloud, so a normal cloud gets more than 1 in 5% of cases.
    """
    points = points[np.sort(random.permutation(len(points))[:MOST_POINTS]), :MOST_DIMENSIONS]
    points = points - points.mean(axis=0)
    lengths = np.linalg.svd(points, compute_uv=False)
    draws = random.normal(size=(DRAWS, len(points), len(lengths)))
    clouds = np.linalg.qr(draws - draws.mean(axis=1, keepdims=True)).Q * lengths
    radii, drawn = (np.linalg.norm(each, axis=-1, keepdims=True) for each in (points, clouds))
    if np.mean(radii**4) > np.mean(drawn**4):  # heavy tails are no clusters, so the clouds get them
        clouds *= radii / drawn
    left = np.array([_log_share_within(cloud)[: most - 1] for cloud in (points, *clouds)])
    tightness = (left.mean(axis=0) - left) / left.std(axis=0)
    beyond = tightness[0] > np.quantile(tightness.max(axis=1), 1 - LEVEL)
    return int(max(2 + np.flatnonzero(beyond), default=1))


def _log_share_within(points: Floats) -> Floats:
    """The log of the share of the variance that is left within 2, 3, … of Ward's clusters."""
    within = np.cumsum(linkage(points, "ward")[:, 2] ** 2)[::-1]
    return np.log(within[1:] / within[0] + 1e-12)
