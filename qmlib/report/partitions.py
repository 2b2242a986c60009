"""The tables of a clustering, and the best segments where there are no clusters.

`members` is the result of the function of that name, and numbers the clusters from 1.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from qmlib.core.names import listing
from qmlib.core.types import Floats
from qmlib.plots.keys import Key
from qmlib.plots.panels import evenly
from qmlib.quantiles.table import QuantileTable
from qmlib.report.tables import moments
from qmlib.statistics.coordinates import coordinates_of
from qmlib.statistics.permutations import squares_between

_COMPONENTS, _MOST_FITTED, _MOST_SEGMENTS = 20, 2000, 8
_LEAST_GAIN = 0.1  # of the variance, for one more segment to be worth its colour


def members(clusters: Any, objects: Any) -> pd.DataFrame:
    """Each object's cluster, its membership of it, and its distance from the cluster's centre."""
    labels = clusters.labels_
    columns = {
        "cluster": labels + 1,
        "membership": clusters.membership_[np.arange(len(labels)), labels].round(6),
        "distance": _distances(objects, labels),
    }
    return pd.DataFrame(columns, objects.index)


def names(clusters: Any, members: pd.DataFrame) -> pd.Series | None:
    """Each object's "cluster 2" or "segment 2", or None if all are in one."""
    word = "segment" if clusters.kind_ == "segments" else "cluster"
    found = (f"{word} " + members["cluster"].astype(str)).rename(word)
    return found if clusters.n_clusters_ > 1 else None


def best_segments(objects: Any) -> tuple[pd.Series | None, pd.Series]:
    """Each object's segment by k-means, and the share of the variance that each count explains.

    The count is the last that adds a tenth of the variance, and at least two. The segments are
    numbered along the first principal component.
    """
    points = _points(objects)
    if not (total := np.vdot(points, points)):
        return None, pd.Series()
    rows = np.random.default_rng(0).permutation(len(points))[:_MOST_FITTED]
    pca = PCA(min(_COMPONENTS, len(rows), points.shape[1]), random_state=0)
    scores = pca.fit(points[rows]).transform(points)
    distinct = len(np.unique(scores[rows].round(9), axis=0))
    labels = {1: np.zeros(len(points), int)}
    for count in range(2, min(_MOST_SEGMENTS, distinct // 2) + 1):
        kmeans = KMeans(count, n_init=4, random_state=0).fit(scores[rows])
        labels[count] = kmeans.cluster_centers_[:, 0].argsort().argsort()[kmeans.predict(scores)]
    shares = pd.Series({n: squares_between(points, own) / total for n, own in labels.items()})
    if len(shares) == 1:
        return None, pd.Series()
    chosen = labels[max([2, *shares.index[shares.diff() >= _LEAST_GAIN]])]
    return "segment " + pd.Series(chosen + 1, objects.index, str, "segment"), shares


def share_explained(objects: Any, groups: pd.Series | None) -> float:
    """The share of the variance between the objects that lies between their groups."""
    if groups is None:
        return 0.0
    points = _points(objects)
    return squares_between(points, pd.factorize(groups)[0]) / (np.vdot(points, points) or 1)


def memberships(clusters: Any, members: pd.DataFrame) -> pd.DataFrame:
    """Objects × clusters."""
    columns = [f"cluster {label + 1}" for label in range(clusters.n_clusters_)]
    return pd.DataFrame(clusters.membership_.round(6), members.index, columns)


def summary(clusters: Any, members: pd.DataFrame) -> pd.DataFrame:
    """A row for each cluster."""
    groups = members.sort_values("distance", kind="stable").groupby("cluster")
    columns = {
        "size": groups.size(),
        "similarity": np.round(clusters.similarity_, 2),
        "stability": np.round(clusters.stability_, 2),
        "members, most typical first": [
            listing(list(group.index), 8 if len(group) <= 8 else 5) for _, group in groups
        ],
    }
    return pd.DataFrame(columns)


def concepts(table: QuantileTable, members: pd.DataFrame) -> pd.DataFrame:
    """The least box that holds each cluster's ranges: a row per cluster and variable.

    A range lies between the outermost levels within 10–90%. Intervals are taken whole.
    """
    inner = np.flatnonzero(np.abs(table.levels - 0.5) <= 0.4 + 1e-12)
    variables = pd.Index(table.variables, name="variable")
    lower, upper = (
        pd.DataFrame(table.values[..., end], members.index, variables).groupby(members["cluster"])
        for end in (inner[[0, -1]] if len(inner) > 1 else (0, -1))
    )
    return pd.DataFrame({"lower": lower.min().stack(), "upper": upper.max().stack()})


def described(table: QuantileTable, groups: pd.Series, variables: Sequence[str]) -> pd.DataFrame:
    """Each group's size, its average means on these variables, and its most typical members."""
    ordered = _typical_first(table, groups)
    frame = moments(table.select(variables)).groupby(groups).mean().add_prefix("mean ")
    frame.insert(0, "size", groups.value_counts())
    frame["most typical"] = pd.Series({group: listing(own[:3]) for group, own in ordered.items()})
    return frame.loc[list(ordered)]


def galleries(images: Any, groups: pd.Series | None) -> dict[str, list[str]]:
    """For each of the first 24 groups, a heading and some images from its centre outwards."""
    ordered = _typical_first(images, pd.Series("all", images.index) if groups is None else groups)
    most, shown = 8 if len(ordered) > 4 else 16, {}
    for group, own in list(ordered.items())[:24]:
        some = [own[place] for place in evenly(len(own), most)]
        shown[f"{group.capitalize()}: {len(some)} of {len(own):,} images"] = some
    return shown


def _typical_first(objects: Any, groups: pd.Series) -> dict[str, list[str]]:
    """The names in each group, from its centre outwards."""
    ordered = groups.iloc[np.argsort(_distances(objects, groups.to_numpy()), kind="stable")]
    return {name: list(ordered.index[ordered == name]) for name in Key(groups.index, groups).groups}


def _distances(objects: Any, labels: np.ndarray) -> Floats:
    """Each object's distance from its group's centre. Rounding settles ties alike everywhere."""
    points = _points(objects)
    for rows in pd.Series(labels).groupby(labels).indices.values():
        points[rows] -= points[rows].mean(axis=0)
    return np.sqrt(np.einsum("ij,ij->i", points, points)).round(9)


def _points(objects: Any) -> Floats:
    """Centred coordinates, whose distances are those between the objects."""
    points = coordinates_of(objects, max_bands=16).points
    points -= points[0].copy()  # so that objects that all agree come to exactly 0
    points -= points.mean(axis=0)
    return points
