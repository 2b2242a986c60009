"""The CSV of the R package RSDA, in which a marker column starts each variable."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from qmlib.core.names import as_names, listing
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.layouts import object_names
from qmlib.reading.numerals import read_numbers
from qmlib.reading.record import Record


def marker_positions(cells: pd.DataFrame) -> list[int]:
    return [j for j, name in enumerate(cells) if re.fullmatch(r"\$[CIHMS]", name.upper())]


def read_rsda(cells: pd.DataFrame, record: Record) -> QuantileTable:
    """Read numbers ($C), intervals ($I), and shares of categories ($H, $M) in the file's order."""
    record.layout = "RSDA"
    starts = marker_positions(cells)
    named = cells.iloc[:, :1].set_axis(["name"], axis=1)
    names = object_names(named, ["name"]) if starts[0] else range(1, len(cells) + 1)
    objects = as_names(names, len(cells), "object")
    blocks = []
    for start, end in pairwise([*starts, cells.shape[1]]):
        marker, labels = cells.columns[start].upper(), list(cells.columns[start + 1 : end])
        rows = cells.iloc[:, start].astype("str").str.strip().str.upper()
        if (rows != marker).any() or len(labels) < (1 if marker == "$C" else 2):
            row = (rows != marker).idxmax()
            raise ValueError(f"Row {row}, column {start + 1}: expected {marker} and its values.")
        if marker == "$S":
            record.leave_out(labels[0], "a set of categories has no order", notable=True)
            continue
        shares = [j for j in range(start + 2, end) if cells.columns[j]]
        kept = {"$C": [start + 1] * 2, "$I": [start + 1, start + 2]}.get(marker, shares)
        blocks.append((labels[0], marker, kept))
    if not blocks:
        raise ValueError("The file has only sets ($S), which have no quantiles.")

    used = sorted({j for *_, kept in blocks for j in kept})
    numbers = read_numbers(cells.iloc[:, used], record).set_axis(used, axis=1)
    bins = []
    for name, marker, kept in blocks:
        values = numbers[kept].to_numpy(float)
        if marker in ("$C", "$I"):
            part = {
                "object": objects,
                "lower": values[:, 0],
                "upper": values[:, 1],
                "probability": 1,
            }
        else:
            lower = np.tile(np.arange(len(kept)), len(objects))
            owners = np.repeat(objects, len(kept))
            part = {
                "object": owners,
                "lower": lower,
                "upper": lower + 1,
                "probability": values.ravel(),
            }
            record.notes.append(
                f"{name!r} has categories but no numbers, so {listing(list(cells.columns[kept]))} "
                "were placed in that order on 0–1, 1–2 and so on."
            )
        bins.append(pd.DataFrame(part).assign(variable=name))
    return QuantileTable.from_histograms(pd.concat(bins, ignore_index=True))
