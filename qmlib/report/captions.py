"""The sentences under a report's figures and tables, and its account of what was read."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qmlib.clustering.validity import misplaced
from qmlib.core.names import listing
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.record import Record
from qmlib.report.report import counted

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs"}


def on_reading(table: QuantileTable, record: Record) -> Iterator[str]:
    """What was read and how, with all that was left out."""
    sheet = f", from the sheet {record.sheet}" if record.sheet else ""
    yield (
        f"The layout is {record.layout}{sheet}: {counted(len(table), 'object')} and "
        f"{counted(len(table.variables), 'variable')} ({listing(table.variables)})."
    )
    if record.separator:
        marks = _SEPARATORS.get(record.separator, repr(record.separator))
        decimal = ", and the decimal mark is a comma" if record.decimal == "," else ""
        yield f"Fields are separated by {marks}{decimal}."
    if (rows := record.rows_per_object) is not None:
        yield f"There are {rows.sum():,} rows, {from_to(rows)} for each object."
    if len(table.levels) > 2 or np.ptp(table.levels) < 1:
        trimmed = " Means and spreads leave out the tails beyond them." * int(
            np.ptp(table.levels) < 1
        )
        yield f"Each distribution is held as {len(table.levels)} quantiles, {span(table)}.{trimmed}"
    if record.skipped:
        yield f"These lines were not taken as data: {listing([f'“{s}”' for s in record.skipped])}."
    for reason in dict.fromkeys(record.left_out.values()):
        names = [name for name, why in record.left_out.items() if why == reason]
        if not all(any(repr(name) in note for note in record.notes) for name in names):
            yield f"Left out, because {reason}: {listing(names, 30)}."
    if missing := [f"{count:,} in {name}" for name, count in record.missing.items() if count]:
        yield f"Missing values were skipped: {listing(missing, 30)}."
    yield from record.notes


def on_files(images: Sequence[Path], other_files: Sequence[str]) -> Iterator[str]:
    """Which files were read as images, and which were passed over."""
    kinds = sorted({file.suffix.lower() for file in images})
    folders = len({file.parent for file in images})
    yield f"Read {len(images):,} images ({', '.join(kinds)}) from {counted(folders, 'folder')}."
    if other_files:
        yield f"Passed over, as not images: {listing(other_files, 5)}."


def on_bars(table: QuantileTable, most_variables: int, most_objects: int) -> str:
    key = (
        f"A thin line runs {span(table)}. The bar is the middle half, and any gap in it the "
        "median. A dot is a bar too short to see."
    )
    parts = [key if len(table.levels) > 2 else "A bar is an interval, and a dot a very short one."]
    if len(table) > most_objects:
        parts.append(
            f"About {most_objects} of the {len(table):,} objects are drawn, at even steps."
        )
    if len(table.variables) > most_variables:
        parts.append(f"Only {most_variables} variables are drawn; summary.csv has them all.")
    return " ".join(parts)


def on_components(pca: Any, objects: int | None = None) -> str:
    """How much the plane shows. For dual PCA, `objects` is how many there are in all."""
    first, second = pca.contributions_[:2]
    text = f"The plane shows {first + second:.0f}% of the variation in ranks."
    if objects is None:
        size, contrast = (pca.loadings_[name].round(9) for name in ("PC1", "PC2"))
        if size.min() > size.max() / 2:
            text += " The first component is overall size: every variable rises along it."
        else:
            text += f" The first component follows {size.abs().idxmax()} most closely."
        weaker, stronger = sorted([contrast.max(), -contrast.min()])
        if second >= 1 and weaker < stronger / 3:
            text += f" The second follows {contrast.abs().idxmax()} most closely."
        elif second >= 1:
            text += f" The second sets {contrast.idxmax()} against {contrast.idxmin()}."
    elif objects > len(pca.loadings_):
        text += f" It rests on {len(pca.loadings_):,} of the {objects:,} objects."
    return text


def on_ranges(ranges: QuantileTable, most_variables: int) -> str:
    trimmed = f"Ranges run {span(ranges)}, so that no outlier decides them. "
    some = f"These are {most_variables} of the variables; concepts.csv has them all."
    return trimmed * int(np.ptp(ranges.levels) < 1) + some * (
        len(ranges.variables) > most_variables
    )


def on_tree(tree: Any, clusters: Any) -> str:
    if clusters.n_clusters_ == 1:
        return ""
    agreeing = int((~misplaced(clusters.labels_, tree.labels_)).sum())
    return (
        f"Cut into {clusters.n_clusters_:,} groups, the tree agrees with the clusters on "
        f"{agreeing:,} of the {len(tree.labels_):,} objects."
    )


def on_features(features: pd.DataFrame, clusters: Any) -> str:
    text = f"The groups of the tree are narrowest on {features['mean compactness'].idxmin()}."
    if unused := [name for name in features.index if name not in clusters.variables_]:
        text += f" The clustering set aside, as adding only noise: {listing(unused)}."
    return text


def span(table: QuantileTable) -> str:
    return "from the {:.4g}% to the {:.4g}% quantile".format(*100 * table.levels[[0, -1]])


def from_to(counts: Any) -> str:
    return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
