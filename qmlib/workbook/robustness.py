"""How conceptual clusters and their best features stand up to small changes in the data."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qmlib.clustering.validity import error_rate
from qmlib.quantiles.conceptual import ConceptualClustering
from qmlib.quantiles.table import QuantileTable


def left_out(table: QuantileTable) -> Iterator[QuantileTable]:
    """The table without each of its objects in turn."""
    return (table[np.arange(len(table)) != i] for i in range(len(table)))


def unrounded(
    table: QuantileTable, steps: ArrayLike, count: int, seed: int | np.random.Generator
) -> Iterator[QuantileTable]:
    """Tables that would print the same, given each variable's last printed step."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        shifts = rng.uniform(-0.5, 0.5, table.values.shape) * np.asarray(steps)[:, None]
        values = np.sort(table.values + shifts)
        yield QuantileTable(values, table.levels, table.objects, table.variables)


def conclusions(
    table: QuantileTable, variants: Iterable[QuantileTable], n_clusters: int
) -> pd.DataFrame:
    """A row per variant: what it lacks, whether the table's clusters return, its best features.

    A variant that has lost a whole cluster is cut into one fewer.
    """
    labels = pd.Series(
        ConceptualClustering(n_clusters=n_clusters).fit_predict(table), table.objects
    )
    rows = []
    for variant in variants:
        expected = labels[list(variant.objects)]
        tree = ConceptualClustering(n_clusters=expected.nunique()).fit(variant)
        without = ", ".join(labels.index.difference(expected.index))
        same = error_rate(expected, tree.labels_) == 0
        rows.append((without, same, *tree.feature_ranking_.index[:2]))
    columns = ["without", "same clusters", "best feature", "second best"]
    return pd.DataFrame(rows, columns=columns).set_index("without")
