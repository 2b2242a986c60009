"""Notebook 05's search for the moisture values with which the paper computed Tables 9 and 10."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from qmlib.core.types import Floats
from qmlib.datasets.published import printed
from qmlib.quantiles.levels import level_name
from qmlib.quantiles.table import QuantileTable

# New values of the moisture index, by taxon and level: {("AlE", "50%"): 0.93}.
Change = Mapping[tuple[str, str], float]


def with_moisture(table: QuantileTable, change: Change) -> QuantileTable:
    return QuantileTable(_changed(table, change), table.levels, table.objects, table.variables)


def single_changes(table: QuantileTable) -> list[Change]:
    """Every way to move one moisture quantile, in steps of 0.01, without passing its neighbours."""
    steps = np.arange(101) / 100
    return [
        {(taxon, level_name(level)): value}
        for taxon, row in zip(table.objects, table.select("MITM").values[:, 0], strict=True)
        for level, lower, upper in zip(table.levels, [0, *row[:-1]], [*row[1:], 1], strict=True)
        for value in steps[(lower <= steps) & (steps <= upper)]
    ]


def loading_gaps(table: QuantileTable, changes: Iterable[Change], table_number: int) -> Floats:
    """After each change, the largest gap to the loadings printed in Table 9 or Table 10.

    This is `QuantilePCA` on the table or its dual, for thousands of tables at once.
    """
    values = np.array([_changed(table, change) for change in changes])
    values -= values.min(axis=(1, 3), keepdims=True)
    values /= values.max(axis=(1, 3), keepdims=True)
    columns = {9: values.swapaxes(1, 2), 10: values}[table_number]
    ranks = rankdata(columns.reshape(*columns.shape[:2], -1).round(12), axis=2)
    _, vectors = np.linalg.eigh([np.corrcoef(variant) for variant in ranks])
    ours = vectors[:, :, [-1, -2]]
    theirs = printed("quantile", f"Table {table_number}").to_numpy(float)[2:]
    signs = np.sign((ours * theirs).sum(axis=1, keepdims=True))
    return np.abs(signs * ours - theirs).max(axis=(1, 2))


def best_single_changes(table: QuantileTable, table_number: int, count: int = 3) -> pd.DataFrame:
    """The `count` quantiles that, moved on their own, come nearest to the printed loadings."""
    changes = single_changes(table)
    rows = [(*place, value) for change in changes for place, value in change.items()]
    found = pd.DataFrame(rows, columns=["taxon", "level", "new value"])
    found["largest gap"] = loading_gaps(table, changes, table_number).round(4)
    best = found.sort_values("largest gap", kind="stable").drop_duplicates(["taxon", "level"])
    return best.head(count).set_index(["taxon", "level"])


def _changed(table: QuantileTable, change: Change) -> Floats:
    values, levels = table.values.copy(), [level_name(level) for level in table.levels]
    moisture = values[:, table.variables.index("MITM")]
    for (taxon, level), value in change.items():
        moisture[table.objects.index(taxon), levels.index(level)] = value
    return values
