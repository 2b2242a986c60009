"""Finding a report's data, checking them, and choosing the part that each method is given."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qmlib.core.container import Container
from qmlib.core.names import listing
from qmlib.core.paths import ROOT
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.headings import find_column
from qmlib.report.folder import files_in as files_in

MOST_VARIABLES, MOST_CATEGORIES, MOST_QUANTILES = 2000, 30, 10_000_000
_FEW_LEVELS = np.array([0, 1, 5, 10, 25, 50, 75, 90, 95, 99, 100]) / 100


def locate(path: str | Path) -> Path:
    """A path as seen from the current folder or, failing that, from the top of the workbook."""
    given = Path(path).expanduser()
    return ROOT / given if not given.exists() and (ROOT / given).exists() else given


def within_limits(table: QuantileTable) -> QuantileTable:
    """Refuse one object, or too many variables, and give a large table a coarser view.

    Its distributions stay whole. Only its quantiles, which many methods copy, are at fewer levels.
    """
    if len(table) < 2:
        raise ValueError(
            f"A report needs two or more objects, and there is only {table.objects[0]!r}."
        )
    if len(table.variables) > MOST_VARIABLES:
        raise ValueError(
            f"A report is limited to {MOST_VARIABLES:,} variables, not {len(table.variables):,}."
        )
    is_large = table.values.size > MOST_QUANTILES and len(table.levels) > len(_FEW_LEVELS)
    if table.is_piecewise_linear or not is_large:
        return table
    levels = np.unique(_FEW_LEVELS.clip(*table.levels[[0, -1]]))
    names = table.objects, table.variables
    coarse = QuantileTable.from_distributions(table.distributions, levels, *names)
    return coarse.with_counts(table.counts).with_attributes(table.attributes)


def labels(table: QuantileTable, label: str | None) -> pd.Series | None:
    """Each object's known group, as text, from the attribute `label`. A blank one is missing."""
    if label is None:
        return None
    if (column := find_column(label, table.attributes)) is None:
        raise ValueError(
            f"The label must be a column with one value for each object, and {label!r} is not. "
            f"Those that are: {listing(list(table.attributes)) or 'none'}."
        )
    known = table.attributes[column].dropna().convert_dtypes().astype(str)
    if not 1 < known.nunique() < len(known):
        raise ValueError(
            f"The label {column!r} puts {len(known):,} objects in {known.nunique():,} groups. "
            "A comparison needs two or more groups, and some group with two or more objects."
        )
    return known.reindex(table.index)


def subfolders(images: Container) -> pd.Series | None:
    """Each image's subfolder, if those form groups. An image outside them all has no label."""
    if "folder" not in images.attributes:
        return None
    known = images.attributes["folder"].replace(".", None).rename("subfolder")
    return known if 1 < known.nunique() < known.count() else None


def response(table: QuantileTable, name: str | None) -> str | None:
    """The variable or attribute that `name` means, whatever its capitals and spaces."""
    choices = [*table.variables, *table.attributes.select_dtypes("number")]
    if name is not None and find_column(name, choices) is None:
        raise ValueError(f"The response must be one of {listing(choices)}, not {name!r}.")
    return name and find_column(name, choices)


def categories(table: QuantileTable) -> pd.DataFrame:
    """The first ten attributes that sort all the objects into a few groups."""
    attributes = table.attributes.dropna(axis=1).select_dtypes(exclude="float")
    counts = attributes.nunique()
    return attributes.loc[:, counts.between(2, min(MOST_CATEGORIES, len(table) / 2))].iloc[:, :10]


def has_counts(table: QuantileTable) -> bool:
    """Whether the objects are samples of known sizes, so that their sampling error is known."""
    return bool(np.median(table.counts) > 1)


def suits_bands(table: QuantileTable, comparison: Any) -> bool:
    """Whether to draw the groups' differences in their bands.

    Those of many or small groups hide one another. Those of a large table take long, since they
    hold for all its variables at once.
    """
    sizes = comparison.sizes
    return len(sizes) <= 4 and sizes.min() >= 5 and len(table) * len(table.variables) <= 100_000


def for_coefficients(table: QuantileTable, model: Any) -> QuantileTable | None:
    """What a linear model is given: all variables or, of too many, the lookup model's best.

    There must be three objects for each, and at most 12 of them. If none is left, it is None.
    """
    others = [name for name in table.variables if name != model.response]
    most = int(np.clip(len(table) // 3, 1, 12))
    kept = others if len(others) <= most else model.variables_[:most]
    names = [name for name in table.variables if name in (*kept, model.response)]
    return table.select(names) if kept and len(table) > 3 else None


def for_ranks(table: QuantileTable) -> Any:
    """What the paper's PCA is given: the variables that vary, or None if under two do.

    Whole distributions are cut to nine quantiles from 2.5% to 97.5%, since one outlier would set
    the scale of a variable.
    """
    if not table.is_piecewise_linear and len(table.levels) > 7:
        nine = np.array([0.025, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.975])
        table = table.at_levels(np.unique(nine.clip(*table.levels[[0, -1]])))
    varies = np.ptp(table.values, axis=(0, 2)) > 1e-12 * np.abs(table.values[0]).max(axis=1)
    return table.select(varies) if varies.sum() > 1 else None


def sample(objects: Any, most: int) -> Any:
    """At most `most` of the objects, drawn with a fixed seed and kept in their order."""
    return objects[np.sort(np.random.default_rng(0).permutation(len(objects))[:most])]
