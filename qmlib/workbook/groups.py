"""Turning pictures and partitions into statements that can be set beside the papers' own."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import cut_tree, ward
from scipy.spatial.distance import pdist, squareform


def as_groups(names: Iterable[str], labels: ArrayLike) -> str:
    """Write a partition as "(Beef, Hog), (Olive)", in the order of the names."""
    groups = pd.Series(list(names)).groupby(np.asarray(labels), sort=False)
    return ", ".join(f"({', '.join(members)})" for _, members in groups)


def groups_in_picture(points: pd.DataFrame, count: int) -> str:
    """Read groups off a plane by Ward's method, where the paper reads them by eye.

    `points` has one or several rows a name. Of a PCA's components, only the first two count.
    """
    paths = _paths(points)
    return as_groups(paths.index, cut_tree(ward(paths), count).ravel())


def distances_in_picture(points: pd.DataFrame) -> pd.DataFrame:
    """The distances between whole paths that `groups_in_picture` rests on."""
    paths = _paths(points)
    return pd.DataFrame(squareform(pdist(paths)), paths.index, paths.index)


def scatter(points: pd.DataFrame, names: list[str]) -> float:
    """The mean distance between the named paths."""
    return float(pdist(_paths(points).loc[names]).mean())


def arrow_lengths(scores: pd.DataFrame) -> pd.DataFrame:
    """The length of each arrow on the first factor plane: objects × arrows."""
    names = scores.index.unique(0)
    paths = scores.to_numpy()[:, :2].reshape(len(names), -1, 2)
    return pd.DataFrame(np.linalg.norm(np.diff(paths, axis=1), axis=2), names)


def largest(values: pd.Series, count: int = 1) -> str:
    """The names of the largest values, in the order of the series."""
    return ", ".join(values.index[values.index.isin(values.nlargest(count).index)])


def _paths(points: pd.DataFrame) -> pd.DataFrame:
    """A row per name, with the coordinates of all its points."""
    names = points.index.unique(0)
    plane = points[["PC1", "PC2"]] if "PC1" in points else points
    return pd.DataFrame(plane.to_numpy().reshape(len(names), -1), names)
