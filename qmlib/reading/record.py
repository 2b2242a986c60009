"""What was read from a file, and how."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from qmlib.core.names import listing


@dataclass
class Record:
    """An account of reading, from `read_with_record`. Names in it are the user's own text.

    Attributes
    ----------
    layout : str
        Such as "raw rows", "wide intervals" or "long histograms".
    sheet, separator, decimal : str or None
        The sheet of a workbook, and the separator and decimal mark of text.
    skipped : list of str
        Lines that were not data: titles, units, totals and footnotes.
    left_out, objects_left_out : dict
        The reason for each column or variable, and for each object, that the table lacks.
    missing : dict
        For raw rows, how many values each variable lacks, if it lacks any.
    rows_per_object : Series or None
        For raw rows, how many each object has.
    notes : list of str
        Whole sentences that the user should see. `read_table` gives them as warnings.

    Examples
    --------
    >>> from qmlib import read_with_record
    >>> rows = pd.DataFrame({"shop": list("aabb"), "sales": [1, 2, 3, None]})
    >>> _, record = read_with_record(rows, by="shop")
    >>> record.layout, record.missing
    ('raw rows', {'sales': 1})
    """

    layout: str = ""
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    skipped: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    objects_left_out: dict[str, str] = field(default_factory=dict)
    missing: dict[str, int] = field(default_factory=dict)
    rows_per_object: pd.Series | None = None
    notes: list[str] = field(default_factory=list)

    def skip(self, rows: Iterable[Iterable[object]]) -> None:
        lines = (" ".join(str(x) for x in row if pd.notna(x) and x != "") for row in rows)
        self.skipped += [line[:200] for line in lines if line]

    def leave_out(self, columns: Sequence[str], reason: str, note: bool = True) -> None:
        self.left_out.update(dict.fromkeys(columns, reason))
        if len(columns) and note:
            self.notes.append(f"Left out, because {reason}: {quoted(columns)}.")

    def leave_out_objects(self, objects: Sequence[str], reason: str) -> None:
        self.objects_left_out.update(dict.fromkeys(objects, reason))
        if len(objects):
            self.notes.append(f"Objects left out, because {reason}: {quoted(objects)}.")


def quoted(names: Sequence[str]) -> str:
    return listing([repr(str(name)) for name in names])
