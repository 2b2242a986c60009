"""Names in CSV files, which must come back as they were and never run as formulas."""

import csv
import re
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd


def escape_cell(name: str) -> str:
    """Put an apostrophe before a name that a spreadsheet would run or a reader would tidy."""
    return "'" + name if _needs_apostrophe(name) else name


def name_in_cell(cell: str) -> str:
    """Undo `escape_cell`; in any other cell, drop stray spaces and compose the accents."""
    return cell[1:] if cell.startswith("'") and _needs_apostrophe(cell[1:]) else _tidy(cell)


def write_csv(frame: pd.DataFrame, path: str | Path | None = None) -> str | None:
    """Write the columns of `frame`, with all text escaped and quoted and every digit kept."""

    @lru_cache(maxsize=None, typed=True)  # names repeat
    def escaped(cell: Any) -> Any:
        return escape_cell(cell) if isinstance(cell, str) else cell

    frame = frame.apply(lambda column: column.map(escaped) if column.dtype.kind == "O" else column)
    header = [escape_cell(str(name)) for name in frame.columns]
    return frame.to_csv(
        path, header=header, index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
    )


def _needs_apostrophe(name: str) -> bool:
    bare = name.lstrip("'")
    return not bare or bare != _tidy(bare) or bare[0] in "=+-@＝＋－＠"


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", re.sub(r"[\s\0]+", " ", name).strip(" \ufeff\u200b"))
