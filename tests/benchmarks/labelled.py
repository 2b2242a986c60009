"""The real sets on which accuracy is measured. They belong to others, so they are not shipped.

QMLIB_FIELD names their folder. Each file of its labelled/ has the columns `object` and `class`,
and then the variables: raw rows or, in a file named …_intervals, a minimum and a maximum for each.
"""

import os
from functools import cache
from pathlib import Path

import pandas as pd

from qmlib import QuantileTable

FOLDER = Path(os.environ.get("QMLIB_FIELD") or Path(__file__).parents[3] / "shared" / "field")


def names():
    return sorted(path.name.removesuffix(".csv.gz") for path in FOLDER.glob("labelled/*.csv.gz"))


@cache
def load(name):
    """A table, and each object's class as a Series."""
    frame = pd.read_csv(FOLDER / "labelled" / f"{name}.csv.gz")
    classes = frame.groupby("object", sort=False)["class"].first()
    if name.endswith("_intervals"):
        lower, upper = (
            frame.set_index("object").filter(regex=f"_{end}$") for end in ("min", "max")
        )
        variables = lower.columns.str.removesuffix("_min")
        table = QuantileTable.from_intervals(lower, upper, variables=variables)
    else:
        table = QuantileTable.from_samples(frame.drop(columns="class"), "object")
    return table, classes[list(table.objects)]
