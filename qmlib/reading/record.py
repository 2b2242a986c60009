"""What was read from a file, and how."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass
class Record:
    """The choices that reading made. Names in it are the user's own text, not escaped."""

    layout: str = ""
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None  # None if no number was stored as text with a mark
    skipped: list[str] = field(default_factory=list)  # titles, units, totals and footnotes
    left_out: dict[str, str] = field(default_factory=dict)  # column → reason
    missing: dict[str, int] = field(default_factory=dict)  # variable → missing raw values
    rows_per_object: pd.Series | None = None  # only for raw rows
    notes: list[str] = field(default_factory=list)  # whole sentences that the user should see

    def leave_out(self, column: str, reason: str, notable: bool = False) -> None:
        self.left_out[column] = reason
        if notable:
            self.notes.append(f"The column {column!r} was left out, because {reason}.")
