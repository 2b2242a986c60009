"""The tables of a report, from fitted models.

`groups` is a label for each object, as a Series by name; it may have gaps.
"""

from typing import Any

import numpy as np
import pandas as pd

from qmlib.core.container import Container
from qmlib.core.names import listing
from qmlib.core.types import Floats
from qmlib.quantiles.levels import level_name, level_weights
from qmlib.quantiles.table import QuantileTable
from qmlib.report.wording import is_unnamed, numbers
from qmlib.statistics.aspects import ASPECTS, aspects_of, each_variable
from qmlib.statistics.coordinates import variables_of
from qmlib.statistics.groups import compare_groups
from qmlib.statistics.permutations import squares_between


def moments(table: QuantileTable, moment: str = "mean") -> pd.DataFrame:
    """Objects × variables: the "mean" or the "std" of each distribution."""
    place = ["mean", "std"].index(moment)
    values = np.transpose([column.moments()[:, place] for column in table.distributions])
    return pd.DataFrame(values, table.index, list(table.variables))


def measures(table: QuantileTable, aspect: str) -> tuple[pd.DataFrame, Floats]:
    """The figures that can show an aspect of the table's one variable, and the weight of each."""
    if aspect == "shape":
        ends = {0: "minimum", 1: "maximum"}
        columns = [ends.get(level, f"{level_name(level)} quantile") for level in table.levels]
        return pd.DataFrame(table.values[:, 0], table.index, columns), level_weights(table.levels)
    if aspect == "spread":
        return moments(table, "std").set_axis(["standard deviation"], axis=1), np.ones(1)
    return moments(table, "mean").set_axis([centre(table)], axis=1), np.ones(1)


def centre(table: QuantileTable) -> str:
    """What the means of these distributions are usually called."""
    if not np.ptp(table.values, axis=2).any():
        return "value"
    return "midpoint" if all(column.sizes.max() == 1 for column in table.distributions) else "mean"


def variables(table: QuantileTable) -> pd.DataFrame:
    """A row for each variable. Those on which the objects overlap least come first."""
    means, spreads = moments(table, "mean"), moments(table, "std")
    between, within = means.var(ddof=0), (spreads**2).mean()
    columns = {
        "lowest mean": means.min(),
        "median mean": means.median(),
        "highest mean": means.max(),
        "median standard deviation": spreads.median(),
        "share due to the means": (between / (between + within)).fillna(0).round(9),
    }
    frame = pd.DataFrame(columns).rename_axis("variable")
    return frame.sort_values("share due to the means", ascending=False, kind="stable")


def separation(objects: Any, groups: pd.Series, comparison: Any = None) -> pd.DataFrame:
    """The share of each variable's variance that lies between the groups, from the largest down.

    With the groups' `comparison`, each variable has its p-value too.
    """
    objects, index = objects[groups.notna()], pd.Index(variables_of(objects), name="variable")
    between, total = pd.DataFrame(0.0, index, ASPECTS), pd.Series(0.0, index)
    labels = pd.factorize(groups.dropna())[0]
    for name, variable in zip(index, each_variable(objects), strict=True):
        for aspect, points in aspects_of(variable)[0].items():
            centred = points - points.mean(axis=0)
            between.at[name, aspect] = squares_between(centred, labels)
            total[name] += np.square(centred).sum()
    shares = (between.sum(axis=1) / total).fillna(0).round(6).to_frame("share explained")
    if isinstance(objects, QuantileTable):
        shares["mostly in"] = between.idxmax(axis=1)
    if comparison is not None:
        shares["p-value"] = comparison.by_variable["pvalue"]
    return shares.sort_values("share explained", ascending=False, kind="stable")


def explained(objects: Container, attributes: pd.DataFrame) -> pd.DataFrame:
    """How much of the variance each attribute accounts for, by its gain on chance.

    The p-values are multiplied by the number of attributes, which is Bonferroni's adjustment.
    """
    count, rows = attributes.shape[1], {}
    for name, groups in attributes.items():
        test = compare_groups(objects, groups, permutations=max(999, 200 * count))  # type: ignore[call-overload]
        chance = (len(test.sizes) - 1) / (len(objects) - 1)
        rows[name] = len(test.sizes), test.share_explained, chance, min(count * test.pvalue, 1)
    columns = ["groups", "share explained", "share by chance", "p-value"]
    frame = pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("attribute")
    left = (1 - frame["share explained"]) / (1 - frame["share by chance"])
    return frame.iloc[left.argsort(kind="stable")]


def mistakes(classifier: Any) -> pd.DataFrame:
    """For each known group, how many objects left out were misjudged, and as what. Worst first."""
    counts = classifier.confusion_.rename_axis("group")
    wrong = counts.mask(np.eye(len(counts), dtype=bool), 0)
    taken = [
        row[row > 0].sort_values(ascending=False, kind="stable") for _, row in wrong.iterrows()
    ]
    columns = {
        "objects": counts.sum(axis=1),
        "wrong": wrong.sum(axis=1),
        "taken for": [listing([f"{name} ({n})" for name, n in row.items()], 3) for row in taken],
    }
    return pd.DataFrame(columns).sort_values("wrong", ascending=False, kind="stable")


def reasons(objects: Container, outliers: Any, most: int = 5) -> pd.DataFrame:
    """The highest scores of `find_outliers`, with all that it names, and the reason for each."""
    summary = outliers.summary
    top = summary[(np.arange(len(summary)) < most) | summary.index.isin(outliers.unusual)]
    why = top["variable"].copy()
    if isinstance(objects, QuantileTable):
        for (variable, aspect), own in top.groupby(["variable", "aspect"]):
            why[own.index] = _reasons(objects, str(variable), str(aspect), own.index)
    return pd.DataFrame({"score": top["score"], "p-value": top["pvalue"], "why": why})


def beside_typical(table: QuantileTable, outliers: Any) -> tuple[QuantileTable, list[str]]:
    """The first outlier's variable, for up to three outliers on it and two typical objects.

    The list says which are which.
    """
    named = outliers.summary.loc[outliers.unusual, "variable"]
    odd = list(named.index[named == named.iloc[0]][:3])
    usual = list(outliers.by_variable[named.iloc[0]].drop(odd).round(9).nsmallest(2).index)
    kinds = ["typical"] * len(usual) + ["unusual"] * len(odd)
    return table.select(named.iloc[0])[usual + odd], kinds


def predictions(model: Any) -> pd.DataFrame:
    """The observed response, and what was predicted with the object left out."""
    sides = {"predicted": model.held_out_, "observed": model.observed_}
    if isinstance(model.held_out_, pd.Series):
        return pd.DataFrame(sides).rename_axis("object")
    stacked = {side: quantiles.stack() for side, quantiles in sides.items()}
    return pd.DataFrame(stacked).rename_axis(["object", "level"])


def lookup_ranges(model: Any) -> pd.DataFrame:
    """The lookup table as text, for its first three variables."""
    blocks = model.table_.set_index("variable").loc[model.variables_[:3]]
    pairs = {"value": ["from", "to"], "response": ["response from", "response to"]}
    columns = {name: _ranges(blocks[ends]) for name, ends in pairs.items()}
    return pd.DataFrame(columns, blocks.index)


def features(tree: Any, separation: pd.DataFrame | None) -> pd.DataFrame:
    """Both scores of each variable, best first. With one cluster there is only the tree's."""
    compactness = tree.feature_ranking_.round(6).rename_axis("variable").to_frame()
    if separation is None:
        return compactness
    return separation["share explained"].to_frame("between clusters").join(compactness)


def _ranges(ends: pd.DataFrame) -> list[str]:
    return [" to ".join(dict.fromkeys(numbers(pair))) for pair in ends.to_numpy()]


def _reasons(table: QuantileTable, variable: str, aspect: str, names: pd.Index) -> list[str]:
    """For each object, the figure that shows how it departs on a variable."""
    figures, weights = measures(table.select(variable), aspect)
    of = "" if is_unnamed(table.variables) else f" of {variable}"
    usual, texts = figures.median(), []
    for name, figure in ((figures.loc[names] - usual) ** 2 * weights).idxmax(axis=1).items():
        this, median = numbers([figures.loc[name, figure], usual[figure]])
        texts.append(f"{figure}{of} ({this}, against a median of {median})")
    return texts
