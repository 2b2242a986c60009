"""The CSV of the R package RSDA, in which a marker column starts each variable."""

from itertools import pairwise

import numpy as np
import pandas as pd

from qmlib.core.names import as_names, listing
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.bins import histogram_table
from qmlib.reading.headings import is_marker
from qmlib.reading.labels import label_ends, split_label
from qmlib.reading.layouts import side_by_side
from qmlib.reading.names import complete_names
from qmlib.reading.numerals import read_numbers
from qmlib.reading.options import Options
from qmlib.reading.record import Record


def rsda_table(cells: pd.DataFrame, options: Options, record: Record) -> QuantileTable:
    """Read numbers ($C), intervals ($I), and shares of bins or categories ($H, $M)."""
    starts = [j for j, name in enumerate(cells) if is_marker(name)]
    names = complete_names(cells.iloc[:, 0]) if starts[0] else range(1, len(cells) + 1)
    objects = as_names(names, len(cells), "object")
    blocks = []
    for start, end in pairwise([*starts, cells.shape[1]]):
        marker, labels = cells.columns[start][:2].upper(), list(cells.columns[start + 1 : end])
        wrong = cells.iloc[:, start].astype("str").str.strip().str[:2].str.upper() != marker
        if wrong.any() or len(labels) < (1 if marker == "$C" else 2):
            row = wrong.idxmax()
            raise ValueError(f"Row {row}, column {start + 1}: expected {marker} and its values.")
        shares = [j for j in range(start + 2, end) if cells.columns[j]]
        kept = {"$C": [start + 1] * 2, "$I": [start + 1, start + 2]}.get(marker, shares)
        if marker == "$S":
            record.leave_out(labels[:1], "a set of categories has no order")
        elif labels[0] not in options.ignore and labels[0] in (options.variables or labels):
            blocks.append((labels[0], marker, kept))
    if not blocks:
        raise ValueError("No variable is left. Sets ($S) have no quantiles.")

    used = sorted({j for *_, kept in blocks for j in kept})
    numbers = read_numbers(cells.iloc[:, used], options, record).set_axis(used, axis=1)
    tables = []
    for name, marker, kept in blocks:
        values = numbers[kept].to_numpy()
        if marker in ("$C", "$I"):
            tables.append(QuantileTable(values[:, None], [0, 1], objects, [name]))
        else:
            ends = _ends(name, list(cells.columns[kept]), record)
            bins = pd.DataFrame({"object": objects, "variable": name}).merge(ends, how="cross")
            bins["frequency"] = values.ravel()
            tables.append(histogram_table(bins, "probability", options, record))
    return side_by_side(tables)


def _ends(variable: str, headings: list[str], record: Record) -> pd.DataFrame:
    labels = [label for name in headings if (label := split_label(name)) and label.upper]
    if len(labels) == len(headings):
        return label_ends(labels, record).assign(label=headings)
    record.notes.append(
        f"{variable!r} has categories but no numbers, so {listing(headings)} were placed in that "
        "order on 0–1, 1–2 and so on."
    )
    lower = np.arange(len(headings), dtype=float)
    return pd.DataFrame({"lower": lower, "upper": lower + 1})
