"""What was read, and how it is drawn."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from qmlib.core.names import listing
from qmlib.plots.containers import MOST_NAMED
from qmlib.plots.histograms import has_shapes
from qmlib.plots.timelines import FEWEST_TIMES, dates
from qmlib.quantiles.levels import level_name
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.record import Record
from qmlib.report.wording import counted, from_to, is_unnamed

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs"}


def on_reading(table: QuantileTable, record: Record) -> Iterator[str]:
    """What was read and how, with all that was left out."""
    sheet = f", from the sheet {record.sheet}" if record.sheet else ""
    names = "" if is_unnamed(table.variables) else f" ({listing(table.variables)})"
    yield (
        f"The layout is {record.layout}{sheet}: {counted(len(table), 'object')} and "
        f"{counted(len(table.variables), 'variable')}{names}."
    )
    if record.separator not in (None, "", ",") or record.decimal == ",":
        marks = _SEPARATORS.get(str(record.separator), repr(record.separator))
        decimal = "comma" if record.decimal == "," else "point"
        yield f"Fields are separated by {marks}, and the decimal mark is a {decimal}."
    if (rows := record.rows_per_object) is not None:
        yield f"There are {rows.sum():,} rows, {from_to(rows)} for each object."
    if attributes := list(table.attributes):
        yield f"Attributes, with one value for each object: {listing(attributes)}."
    if same := list(pd.Index(table.variables)[~np.ptp(table.values, axis=0).any(axis=1)]):
        yield f"The same for every object: {listing(same)}."
    if np.ptp(table.levels) < 1:
        first, last = map(level_name, table.levels[[0, -1]])
        yield (
            f"The distributions are known from the {first} to the {last} quantile, so means and "
            "spreads leave out the tails beyond."
        )
    if record.skipped:
        yield f"These lines were not taken as data: {listing([f'“{s}”' for s in record.skipped])}."
    for reason in dict.fromkeys(record.left_out.values()):
        if not any(reason in note for note in record.notes):
            columns = [name for name, why in record.left_out.items() if why == reason]
            yield f"Left out, because {reason}: {listing(columns, 30)}."
    if missing := [f"{count:,} in {name}" for name, count in record.missing.items() if count]:
        yield f"Missing values were skipped: {listing(missing, 30)}."
    yield from record.notes


def on_dates(table: QuantileTable) -> Iterator[str]:
    """A caution on all the findings, if the objects are dates."""
    if dates(table) is not None:
        yield (
            "The objects are dates. The tests take them as independent, and neighbouring "
            "dates seldom are, so the p-values may be too small and the errors too low."
        )


def on_files(images: Sequence[Path], other_files: Sequence[str]) -> Iterator[str]:
    """Which files were read as images, and which were passed over."""
    kinds = sorted({file.suffix.lower() for file in images})
    folders = len({file.parent for file in images})
    yield f"Read {len(images):,} images ({', '.join(kinds)}) from {counted(folders, 'folder')}."
    if other_files:
        yield f"Passed over, as not images: {listing(other_files, 5)}."


def on_drawing(table: QuantileTable, variables: Sequence[str]) -> str:
    """How to read `table.select(variables).plot()`."""
    shown, some = table.select(variables), ""
    if 1 < len(variables) < len(table.variables):
        some = f" These are {len(variables)} of the {len(table.variables):,} variables."
    if len(shown) >= FEWEST_TIMES and dates(shown) is not None:
        return f"Each date's {'range' if len(shown.levels) == 2 else 'quantiles'}, in order.{some}"
    if has_shapes(shown):
        key = "Each histogram is one object, scaled to its own peak and without its far tails."
    elif len(shown.levels) > 2:
        key = "Each bar is an object's middle half, parted at the median. Its line runs further."
    else:
        key = "Each bar is an object's interval. A dot is a very short one, or a single number."
    if len(shown) > MOST_NAMED:
        key += f" Only some of the {len(shown):,} objects are drawn, at even steps."
    return key + some
