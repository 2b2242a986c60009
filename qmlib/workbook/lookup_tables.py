"""Lookup tables and estimates in the paper's layout, and checks of the printed ones."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from qmlib.datasets.published import printed
from qmlib.quantiles.blocks import Blocks
from qmlib.quantiles.pairing import column
from qmlib.quantiles.table import QuantileTable, level_name

_KINDS = [
    "the same as ours",
    "a union of ours",
    "splits tied responses",
    "ends on a value not in the data",
    "other",
]


def paper_layout(
    found: Mapping[str, Blocks], variables: Sequence[str], response: str, decimals: int
) -> pd.DataFrame:
    """A row per response interval and a column per variable; most cells are empty."""
    cells = {
        name: dict(zip(map(tuple, blocks.responses), map(tuple, blocks.values), strict=True))
        for name, blocks in ((name, found[name]) for name in variables)
    }
    spans = sorted({span for blocks in cells.values() for span in blocks})
    rows = [[cells[name].get(span, "") for name in variables] for span in spans]
    labels = [f"[{least:.{decimals}f}, {most:.{decimals}f}]" for least, most in spans]
    return pd.DataFrame(rows, pd.Index(labels, name=response), variables)


def printed_blocks(table_number: int) -> dict[str, Blocks]:
    """One of the paper's lookup tables, ready for looking values up."""
    frame = printed("quantile", f"Table {table_number}")
    filled = {name: frame[name][frame[name] != ""] for name in frame.columns}
    return {name: Blocks(_ends(cells), _ends(cells.index)) for name, cells in filled.items()}


def block_kinds(
    theirs: Mapping[str, Blocks], ours: Mapping[str, Blocks], table: QuantileTable
) -> pd.DataFrame:
    """Count how the printed blocks of each variable relate to ours."""
    kinds = {
        name: pd.Series(
            [_kind(blocks, b, ours[name], column(table, name)) for b in range(len(blocks))]
        ).value_counts()
        for name, blocks in theirs.items()
    }
    counts = pd.DataFrame(kinds).reindex(_KINDS).dropna(how="all")
    return counts.fillna(0).astype(int).rename_axis(columns="Printed blocks")


def rows_in_no_block(theirs: Mapping[str, Blocks], table: QuantileTable) -> pd.DataFrame:
    """The quantile vectors with a value that lies in none of its variable's printed blocks."""
    missed = np.zeros((len(table), len(table.levels)), bool)
    for name, blocks in theirs.items():
        values = column(table, name)[..., None]
        missed |= ((values < blocks.values[:, 0]) | (values > blocks.values[:, 1])).all(axis=-1)
    rows = [f"{name} {level_name(level)}" for name in table.objects for level in table.levels]
    return pd.DataFrame(table.quantile_vectors, rows, table.variables)[missed.ravel()]


def point_estimates(
    blocks: Blocks, table: QuantileTable, variable: str, above: str = ">{}"
) -> pd.DataFrame:
    """Look every quantile up, and write it as the paper does; `above` is its way past the top."""

    def written(least: float, most: float) -> object:
        if np.isinf([least, most]).any():
            return f"<{most}" if np.isinf(least) else above.format(least)
        return least if least == most else (least, most)

    lower, upper = blocks.look_up(column(table, variable))
    cells = [list(map(written, *row)) for row in zip(lower, upper, strict=True)]
    return pd.DataFrame(cells, table.objects, [*map(level_name, table.levels)], dtype=object)


def single_values(table_number: int, blocks: Blocks, test: QuantileTable) -> pd.DataFrame:
    """Where the rule gives an interval but the paper one number: that and the nearest block end."""
    cells = printed("quantile", f"Table {table_number}").stack()
    values = column(test, "ANNT").ravel()
    lower, upper = blocks.look_up(values)
    distances = np.abs(values[:, None] - blocks.values.ravel())
    found = {
        "ANNT": values,
        "printed": pd.to_numeric(cells, errors="coerce"),
        "response at the nearest end": blocks.responses.ravel()[distances.argmin(axis=1)],
        "distance to that end": distances.min(axis=1).round(1),
    }
    return pd.DataFrame(found)[lower < upper].dropna()


def _kind(theirs: Blocks, b: int, ours: Blocks, data: np.ndarray) -> str:
    (least, most), span = theirs.responses[b], theirs.values[b]
    inside = (ours.responses[:, 0] >= least) & (ours.responses[:, 1] <= most)
    responses, values = ours.responses[inside], ours.values[inside]
    if inside.any() and np.allclose(
        [responses.min(), responses.max(), values.min(), values.max()], [least, most, *span]
    ):
        return _KINDS[0] if inside.sum() == 1 else _KINDS[1]
    if np.isin([least, most], np.delete(theirs.responses, b, axis=0)).any():
        return _KINDS[2]
    return _KINDS[4] if np.isin(span, data).all() else _KINDS[3]


def _ends(cells: pd.Series | pd.Index) -> np.ndarray:
    return np.array([cell.strip("[]").split(",") for cell in cells], float)
