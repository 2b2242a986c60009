"""The rules that notebook 07 works back from the printed lookup tables and estimates.

The paper states none of them, so they are not options of `LookupTableRegressor`.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from qmlib.quantiles.blocks import Blocks
from qmlib.quantiles.levels import level_name
from qmlib.quantiles.pairing import column
from qmlib.quantiles.table import QuantileTable


def inferred_blocks(
    table: QuantileTable, variable: str, response: str, fewest_rows: int = 1
) -> Blocks:
    """Monotone blocks of a rising variable, under two further rules.

    Rows with tied responses keep their order in the table, and may be parted if both new blocks
    also hold another response. A block is closed only once it has `fewest_rows` rows.
    """
    order = np.argsort(column(table, response).ravel(), kind="stable")
    x, y = (pd.Series(column(table, name).ravel()[order]) for name in (variable, response))
    separable = x.cummax().shift() < x[::-1].cummin()[::-1]
    strict_cuts = separable & (y.diff() > 0)
    responses = y.groupby(strict_cuts.cumsum())
    inner = (responses.transform("min") < y) & (y < responses.transform("max"))
    starts = [0]
    for cut in np.flatnonzero(strict_cuts | (separable & inner)):
        if cut - starts[-1] >= fewest_rows:
            starts.append(int(cut))
    block = np.searchsorted(starts, x.index, "right")
    return Blocks(*(rows.groupby(block).agg(["min", "max"]).to_numpy() for rows in (x, y)))


def shared_blocks(first: Blocks, second: Blocks) -> int:
    """How many blocks have the same values and responses in both."""
    a, b = (np.hstack([blocks.values, blocks.responses]) for blocks in (first, second))
    return int(np.isclose(a[:, None], b).all(axis=2).sum())


def rows_in_no_block(found: Mapping[str, Blocks], table: QuantileTable) -> pd.DataFrame:
    """The quantile vectors with a value that lies in none of its variable's blocks."""
    missed = np.zeros((len(table), len(table.levels)), bool)
    for name, blocks in found.items():
        values = column(table, name)[..., None]
        missed |= ((values < blocks.values[:, 0]) | (values > blocks.values[:, 1])).all(axis=-1)
    rows = [f"{name} {level_name(level)}" for name in table.objects for level in table.levels]
    return pd.DataFrame(table.quantile_vectors, rows, table.variables)[missed.ravel()]


def estimates(
    blocks: Blocks, test: QuantileTable, margin: float | None = None, above: str = ">{}"
) -> pd.DataFrame:
    """Look up each quantile of ANNT, and write the answer as the paper does.

    A value on a block's end, or in a gap within `margin` of one, gets the response at that end.
    `above` is the paper's notation for an answer past the top of the table.
    """
    ends, responses = blocks.values.ravel(), blocks.responses.ravel()

    def answer(value: float) -> object:
        least, most = map(float, blocks.look_up(value))
        if np.isinf([least, most]).any():
            return f"<{most}" if np.isinf(least) else above.format(least)
        inside = ((blocks.values[:, 0] < value) & (value < blocks.values[:, 1])).any()
        distances = np.abs(ends - value).round(9)
        if margin is not None and not inside and distances.min() <= margin:
            return responses[distances.argmin()]
        return least if least == most else (least, most)

    cells = [list(map(answer, row)) for row in column(test, "ANNT")]
    return pd.DataFrame(cells, test.objects, [*map(level_name, test.levels)], dtype=object)
