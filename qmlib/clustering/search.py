"""From objects to their clusters: the variables to use, the outliers to set aside, the labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qmlib.clustering.embedding import BANDS, Embedding
from qmlib.clustering.neighbours import FENCE, isolation
from qmlib.clustering.partitions import CLUSTERS, SEGMENTS, PartitionSearch
from qmlib.clustering.sampling_noise import SamplingNoise
from qmlib.core.estimators import check_cluster_count
from qmlib.core.types import Floats, Labels
from qmlib.densities.density_set import Objects
from qmlib.quantiles.table import QuantileTable
from qmlib.statistics.aspects import each_variable
from qmlib.statistics.coordinates import coordinates_of, variables_of
from qmlib.statistics.permutations import squares_between


@dataclass(frozen=True)
class Found:
    variables: tuple[str, ...]
    embedding: Embedding
    points: Floats
    rows: Labels  # the positions of the objects that were clustered
    labels: Labels
    kind: str
    explained: pd.Series


def find_clusters(objects: Objects, n_clusters: int | None, random: np.random.RandomState) -> Found:
    """Cluster the objects. A given count is filled on the variables that are used unaided."""
    noise = SamplingNoise(objects)
    if n_clusters is None:
        return _unaided(objects, noise, random)
    variables = noise.real_variables
    if n_clusters > 1 and len(variables) > 1:
        unaided = _unaided(objects, noise, random)
        if n_clusters <= len(np.unique(unaided.points, axis=0)):
            variables = unaided.variables
    return _search(objects, variables, noise, n_clusters, random)


def _unaided(objects: Objects, noise: SamplingNoise, random: np.random.RandomState) -> Found:
    """Search on all the variables that really differ, and again on those that the result rests on.

    The others may hide finer clusters. But clusters on a few variables must not pass for the
    overall grouping, so they are taken only if they explain more of all the variables.
    """
    first = _search(objects, noise.real_variables, noise, None, random)
    shares = first.explained
    leading = tuple(name for name in first.variables if shares[name] > shares.max() / 2)
    if not first.labels.any() or len(leading) in (0, len(first.variables)):
        return first
    second = _search(objects, leading, noise, None, random)
    return second if second.kind == CLUSTERS and second.explained.mean() > shares.mean() else first


def _search(
    objects: Objects,
    variables: tuple[str, ...],
    noise: SamplingNoise,
    n_clusters: int | None,
    random: np.random.RandomState,
) -> Found:
    everyone = np.arange(len(objects))
    embedding = Embedding(objects, variables, everyone)
    points = embedding.points
    inliers = everyone[isolation(points) <= FENCE]
    if len(inliers) < len(objects):  # outliers must not set the scale
        embedding = Embedding(objects, variables, inliers)
        points = embedding.transform(objects)

    def among(rows: Labels) -> Found:
        search = PartitionSearch(points[rows], lambda group: noise.differ(rows[group]))
        if n_clusters is None:
            labels, kind = search.unaided(isinstance(objects, QuantileTable), random)
        else:
            labels, kind = search.with_count(n_clusters)
        explained = _explained(objects, rows, labels)
        return Found(variables, embedding, points, rows, labels, kind, explained)

    if n_clusters is None:
        return among(inliers)
    distinct = len(np.unique(points, axis=0))
    check_cluster_count(n_clusters, distinct, "distinct objects, tails aside")
    can_spare = n_clusters <= len(np.unique(points[inliers], axis=0)) < distinct
    if can_spare and (found := among(inliers)).kind != SEGMENTS:
        return found
    # Unless gaps fill the count, an outlier may deserve a cluster more than a cut does.
    return among(everyone)


def _explained(objects: Objects, rows: Labels, labels: Labels) -> pd.Series:
    """The share of each variable's variance that lies between the clusters of those `rows`."""
    shares = []
    for variable in each_variable(objects):
        points = coordinates_of(variable[rows], max_bands=BANDS).points
        centred = points - points.mean(axis=0)
        total = np.vdot(centred, centred)
        shares.append(squares_between(centred, labels) / total if total > 1e-20 else np.nan)
    return pd.Series(shares, pd.Index(variables_of(objects), name="variable"), name="explained")
