"""The tables of a report, from fitted models.

Most take `members`, the result of `member_table`. A report numbers its clusters from 1.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qmlib.core.names import listing
from qmlib.densities.density_set import DensitySet
from qmlib.densities.width import widths_between
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.record import Record
from qmlib.report.report import counted, numbers
from qmlib.report.short_names import evenly
from qmlib.statistics.coordinates import WassersteinCoordinates

DOUBT = 0.7  # an object with a lower membership of its own cluster is doubtful
MOST_VARIABLES, MOST_DUAL_OBJECTS, MOST_GALLERIES = 2000, 300, 24


def check_size(table: QuantileTable) -> None:
    if len(table) < 2:
        raise ValueError(
            f"A report needs two or more objects, and there is only {table.objects[0]!r}."
        )
    if len(table.variables) > MOST_VARIABLES:
        raise ValueError(
            f"A report is limited to {MOST_VARIABLES:,} variables, not {len(table.variables):,}."
        )


def without_constant_variables(table: QuantileTable, record: Record) -> QuantileTable:
    """Leave out the variables on which all objects agree, unless no other would remain."""
    varies = (table.values != table.values[0]).any(axis=(0, 2))
    if varies.all() or not varies.any():
        return table
    constant = [name for name, kept in zip(table.variables, varies, strict=True) if not kept]
    record.leave_out(constant, "they are the same for every object")
    return table.select(varies)


def member_table(objects: QuantileTable | DensitySet, clusters: Any) -> pd.DataFrame:
    """Each object's cluster, its membership of it, and its distance from the cluster's centre."""
    labels = clusters.labels_
    if isinstance(objects, QuantileTable):
        distance = np.linalg.norm(_deviations(objects, labels), axis=(1, 2))
    else:
        centres = objects.mixtures(labels == np.arange(clusters.n_clusters_)[:, None])
        distance = widths_between(objects.masses, centres.masses)[np.arange(len(labels)), labels]
    columns = {
        "cluster": labels + 1,
        "membership": clusters.membership_[np.arange(len(labels)), labels].round(6),
        "distance": distance.round(9),  # rounding settles ties alike on every machine
    }
    return pd.DataFrame(columns, pd.Index(objects.objects, name="object"))


def all_memberships(members: pd.DataFrame, clusters: Any) -> pd.DataFrame:
    """Objects × clusters."""
    names = [f"cluster {label + 1}" for label in range(clusters.n_clusters_)]
    return pd.DataFrame(clusters.membership_.round(6), members.index, names)


def typical_first(members: pd.DataFrame) -> dict[int, list[str]]:
    """The names in each cluster, from its centre outwards."""
    groups = members.sort_values("distance", kind="stable").groupby("cluster")
    return {cluster: list(group.index) for cluster, group in groups}


def cluster_table(members: pd.DataFrame, clusters: Any) -> pd.DataFrame:
    names = typical_first(members)
    columns = {
        "size": [len(group) for group in names.values()],
        "similarity": np.round(clusters.similarity_, 2),
        "stability": np.round(clusters.stability_, 2),
        "members, most typical first": [
            listing(group, 8 if len(group) <= 8 else 5) for group in names.values()
        ],
    }
    return pd.DataFrame(columns, pd.Index(names, name="cluster"))


def doubtful(members: pd.DataFrame, clusters: Any) -> pd.DataFrame:
    """The objects that lie between clusters, least sure first, each with its second choice."""
    own = members["cluster"].to_numpy()[:, None] == np.arange(clusters.n_clusters_) + 1
    others = np.where(own, -1, clusters.membership_)
    frame = members[["cluster", "membership"]].assign(**{"next best": others.argmax(axis=1) + 1})
    return frame[frame["membership"] < DOUBT].sort_values("membership", kind="stable")


def separation(table: QuantileTable, members: pd.DataFrame) -> pd.Series:
    """The share of each variable's Wasserstein variance that lies between clusters, best first."""
    within, total = (
        (_deviations(table, labels) ** 2).sum(axis=(0, 2))
        for labels in (members["cluster"].to_numpy(), np.zeros(len(table)))
    )
    shares = np.divide(total - within, total, out=np.zeros_like(total), where=total > 0)
    series = pd.Series(shares.round(6), pd.Index(table.variables, name="variable"))
    return series.sort_values(ascending=False, kind="stable").rename("between clusters")


def inner_ranges(table: QuantileTable) -> QuantileTable:
    """The outermost levels within 10–90%, which no outlier decides. Intervals stay whole."""
    inner = table.levels[np.abs(table.levels - 0.5) <= 0.4 + 1e-12]
    return table.at_levels((inner if len(inner) > 1 else table.levels)[[0, -1]])


def concepts(ranges: QuantileTable, members: pd.DataFrame) -> pd.DataFrame:
    """The least box that holds each cluster's ranges: a row per cluster and variable."""
    variables = pd.Index(ranges.variables, name="variable")
    lower, upper = (
        pd.DataFrame(ranges.values[..., end], members.index, variables).groupby(members["cluster"])
        for end in (0, 1)
    )
    return pd.DataFrame({"lower": lower.min().stack(), "upper": upper.max().stack()})


def concept_ranges(boxes: pd.DataFrame, variables: Sequence[str]) -> pd.DataFrame:
    """The result of `concepts` as text: clusters × variables."""
    shown = boxes[boxes.index.isin(variables, "variable")]
    return pd.Series(_as_ranges(shown), shown.index).unstack()[list(variables)]


def feature_table(separation: pd.Series, tree: Any) -> pd.DataFrame:
    """Both scores of each variable, best first. With one cluster there is only the tree's."""
    compactness = tree.feature_ranking_.round(6).rename_axis("variable").to_frame()
    return separation.to_frame().join(compactness) if tree.n_clusters_ > 1 else compactness


def pca_table(table: QuantileTable) -> QuantileTable | None:
    """The variables that vary, if there are two or more for PCA to correlate."""
    varies = np.ptp(table.values, axis=(0, 2)) > 1e-12 * np.abs(table.values[0]).max(axis=1)
    return table.select(varies) if varies.sum() > 1 else None


def dual_table(table: QuantileTable) -> QuantileTable | None:
    """The dual, of a sample if need be, since its PCA correlates every two objects."""
    chosen = np.sort(np.random.default_rng(0).permutation(len(table))[:MOST_DUAL_OBJECTS])
    return pca_table(table[chosen].dual())


def worth_naming(members: pd.DataFrame) -> list[str]:
    """The objects in the order in which a crowded figure names them: each cluster in turn.

    Those of a lone cluster go from the outside in, since its typical members overlap.
    """
    turn = members.groupby("cluster")["distance"].rank(
        "first", ascending=members["cluster"].max() > 1
    )
    return list(turn.sort_values(kind="stable").index)


def galleries(members: pd.DataFrame) -> Iterator[tuple[int, str, list[str]]]:
    """For each of the first clusters: its number, a heading, and the images to show."""
    groups = list(typical_first(members).items())[:MOST_GALLERIES]
    for cluster, names in groups:
        shown = evenly(names, 8 * max(1, min(3, 8 // len(groups))))
        of = f"{len(shown)} of " if len(shown) < len(names) else ""
        yield cluster, f"Cluster {cluster}: {of}{counted(len(names), 'image')}", shown


def predictions(model: Any, table: QuantileTable) -> pd.DataFrame:
    """The response's observed quantiles, and those predicted with the object left out."""
    held_out = model.held_out_
    observed = table[held_out.index].select(model.response).values.ravel()
    frame = held_out.stack().rename_axis(["object", "level"]).to_frame("predicted")
    return frame.assign(observed=observed)


def lookup_ranges(model: Any) -> pd.DataFrame:
    """The lookup table as text."""
    blocks = model.table_.set_index("variable")
    pairs = {"value": ["from", "to"], "response": ["response from", "response to"]}
    return pd.DataFrame(
        {name: _as_ranges(blocks[ends]) for name, ends in pairs.items()}, blocks.index
    )


def by_folder(members: pd.DataFrame) -> pd.DataFrame:
    """Count each subfolder's images in each cluster. Without subfolders, the table is empty."""
    folders = pd.Index([Path(name).parent.as_posix() for name in members.index], name="folder")
    counts = pd.crosstab(folders, members["cluster"].to_numpy(), rownames=["folder"])
    counts = counts.add_prefix("cluster ").rename(index={".": "(top)"})
    return counts if min(counts.shape) > 1 else counts.iloc[:0]


def _as_ranges(ends: pd.DataFrame) -> list[str]:
    return [" to ".join(dict.fromkeys(numbers(pair))) for pair in ends.to_numpy()]


def _deviations(table: QuantileTable, labels: np.ndarray) -> np.ndarray:
    """Each object's scaled distance from its cluster's barycentre: objects × variables × 1."""
    coordinates = WassersteinCoordinates(table)
    points = coordinates.points
    for label in np.unique(labels):
        points[labels == label] -= points[labels == label].mean(axis=0)
    firsts = np.flatnonzero(np.diff(coordinates.variable_of, prepend=-1))
    return np.sqrt(np.add.reduceat(points**2, firsts, axis=1))[..., None]
