"""How much a rank PCA depends on the way that equal values are ranked."""

import numpy as np
import pandas as pd

from qmlib.quantiles.pca import QuantilePCA
from qmlib.quantiles.table import QuantileTable


def summary_under_broken_ties(table: QuantileTable, seed: int, draws: int = 200) -> pd.DataFrame:
    """The least and greatest value of each cell of `summary()` when ties fall at random."""
    rng = np.random.default_rng(seed)
    values = table.normalised().values
    summaries = []
    for _ in range(draws):
        nudged = np.sort(values + rng.uniform(0, 1e-9, values.shape))
        shaken = QuantileTable(nudged, table.levels, table.objects, table.variables)
        summaries.append(QuantilePCA().fit(shaken).summary())
    return pd.concat(summaries).groupby(level=0, sort=False).agg(["min", "max"])
