"""What the papers print, and our record of where and why we differ (data/published/)."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qmlib.core.paths import DATA
from qmlib.core.types import Floats

PUBLISHED = DATA / "published"
VERDICTS = ("match", "close", "inferred", "given", "erratum", "stand-in", "not reproduced")
# A cell with one of these verdicts agrees with the paper, but not independently of it.
DEPENDENT = ("inferred", "given")
OTHER_CELLS = "*"


@dataclass(frozen=True)
class Difference:
    """One reason why cells of an item are not a plain match. "*" names all its other cells."""

    verdict: str
    reason: str
    cells: list[str]
    tolerance: float | None = None

    def __post_init__(self) -> None:
        if self.verdict not in VERDICTS[1:] or not self.reason.strip():
            raise ValueError(f"A difference needs a reason and one of {VERDICTS[1:]}: {self}")
        if self.verdict != "inferred" and (self.verdict == "close") != (self.tolerance is not None):
            raise ValueError(f"'close' needs a tolerance, and only 'inferred' may have one: {self}")


def file_stem(item: str) -> str:
    """Turn "Table 4" into "table04", and "Section 3.2.1" into "section_3.2.1"."""
    padded = re.sub(r" (\d+)(?= |$)", lambda number: number[1].zfill(2), item)
    return padded.lower().replace(" ", "_")


def printed(paper: str, item: str) -> pd.DataFrame:
    """An item as text, so that each number keeps its printed precision."""
    path = PUBLISHED / paper / f"{file_stem(item)}.csv"
    return pd.read_csv(path, index_col=0, dtype=str, keep_default_na=False)


def interval_ends(cells: Iterable[str]) -> Floats:
    """A row with the two ends of each printed interval, such as "[40, 77]"."""
    return np.array([cell.strip("[]").split(",") for cell in cells], float)


def recorded_differences(paper: str, item: str) -> dict[str, Difference]:
    """The recorded cause for each cell of an item that does not simply match."""
    path = PUBLISHED / paper / f"{file_stem(item)}.toml"
    entries = tomllib.loads(path.read_text("utf-8"))["difference"] if path.exists() else []
    differences = [Difference(**entry) for entry in entries]
    return {cell: difference for difference in differences for cell in difference.cells}


def contents() -> pd.DataFrame:
    """Every table and figure of both papers, with its caption, notebook and source of data."""
    return pd.read_csv(PUBLISHED / "contents.csv")
