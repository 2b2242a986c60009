"""Lookup tables in the paper's layout, and the printed ones as blocks."""

from collections.abc import Mapping, Sequence

import pandas as pd

from qmlib.datasets.published import interval_ends, printed
from qmlib.quantiles.blocks import Blocks


def paper_layout(
    found: Mapping[str, Blocks], variables: Sequence[str], response: str, decimals: int
) -> pd.DataFrame:
    """A row per response interval and a column per variable; most cells are empty."""
    cells = {
        name: dict(zip(map(tuple, blocks.responses), map(tuple, blocks.values), strict=True))
        for name, blocks in found.items()
        if name in variables
    }
    spans = sorted({span for blocks in cells.values() for span in blocks})
    rows = [[cells[name].get(span, "") for name in variables] for span in spans]
    labels = [f"[{least:.{decimals}f}, {most:.{decimals}f}]" for least, most in spans]
    return pd.DataFrame(rows, pd.Index(labels, name=response), variables)


def printed_blocks(table_number: int) -> dict[str, Blocks]:
    """One of the paper's lookup tables, ready for looking values up."""
    frame = printed("quantile", f"Table {table_number}")
    filled = {name: frame[name][frame[name] != ""] for name in frame.columns}
    return {
        name: Blocks(interval_ends(cells), interval_ends(cells.index))
        for name, cells in filled.items()
    }
