"""The CSV file of a quantile table.

Format 1 has a row per object and variable, and a column per level. Where a table holds more, text
columns follow: "qmlib rows" has the counts, "qmlib bins" each whole distribution as JSON, and
"qmlib attribute TYPE: NAME" an attribute. The bins are left out if the quantiles say it all.
"""

import json
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from qmlib.core.names import cell_name
from qmlib.core.spreadsheet import name_in_cell
from qmlib.core.types import Floats
from qmlib.quantiles.distributions import Distributions

if TYPE_CHECKING:
    from qmlib.quantiles.table import QuantileTable

PREFIX = "qmlib "
_ROWS, _BINS, _ATTRIBUTE = (f"{PREFIX}{name}" for name in ("rows", "bins", "attribute "))
_FIELDS = ("cumulative", "lower", "upper")


def stored_columns(table: "QuantileTable") -> pd.DataFrame:
    """Everything that a table holds, as the columns of its file."""
    exact = [f"{Decimal(str(level)).scaleb(2).normalize():f}%" for level in table.levels]
    frame = table.to_frame().set_axis(exact, axis=1).reset_index()
    extras = {}
    if not np.isnan(table.counts).all():
        extras[_ROWS] = _as_text(pd.Series(table.counts.ravel()))
    if not table.is_piecewise_linear:
        cells = np.ndindex(table.shape[:2])
        extras[_BINS] = [_as_json(table.distributions[j], i, table.values[i, j]) for i, j in cells]
    for name, column in table.attributes.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype(object).infer_objects()
        header = f"{_ATTRIBUTE}{column.dtype}: {name}"
        extras[header] = _as_text(column.repeat(len(table.variables)))
    return frame.assign(**extras)


def restore(table: "QuantileTable", rows: pd.DataFrame, extras: pd.DataFrame) -> "QuantileTable":
    """Give a table, read from a file's quantile columns, what the columns `extras` hold.

    `rows` has the object and the variable of each row of `extras`, which is text as it was saved.
    """
    place = pd.MultiIndex.from_arrays([rows.iloc[:, 0].astype(str), rows.iloc[:, 1].astype(str)])
    texts = extras.set_axis(place).reindex(table.to_frame().index).fillna("").astype(str)
    counts = _from_text(texts[_ROWS], "float64").to_numpy() if _ROWS in texts else np.nan
    distributions = None
    if _BINS in texts:
        quantiles = table.values.reshape(len(texts), -1)
        cells = list(map(_from_json, texts[_BINS], quantiles, texts.index))
        step = len(table.variables)
        distributions = [Distributions.concatenate(cells[j::step]) for j in range(step)]
    attributes = pd.DataFrame(index=range(len(table)))
    for header in texts.columns[texts.columns.str.startswith(_ATTRIBUTE)]:
        kind, _, name = header.removeprefix(_ATTRIBUTE).partition(": ")
        attributes[name] = _from_text(texts[header].iloc[:: len(table.variables)], kind)
    whole = type(table)(
        table.values, table.levels, table.objects, table.variables, distributions=distributions
    )
    counts = np.broadcast_to(counts, len(texts)).reshape(len(table), -1)
    return whole.with_counts(counts).with_attributes(attributes)


def _as_text(column: pd.Series) -> list[Any]:
    return [None if pd.isna(value) else str(value) for value in column]


def _from_text(texts: pd.Series, kind: str) -> pd.Series:
    values = pd.Series([name_in_cell(text) if text else None for text in texts], dtype=object)
    if kind in ("bool", "boolean"):
        values = values.str.lower().map({"true": True, "false": False})
    return values.astype(kind)


def _as_json(column: Distributions, i: int, quantiles: Floats) -> str:
    own = slice(*column.offsets[i : i + 2])
    cell = {name: getattr(column, name)[own].tolist() for name in _FIELDS}
    if cell["upper"] == cell["lower"]:
        del cell["upper"]
    rest = {"coverage": column.coverage[i].tolist(), "row_share": column.row_share[i]}
    return json.dumps({**cell, **rest, "checksum": quantiles.sum()}, separators=(",", ":"))


def _from_json(text: str, quantiles: Floats, place: tuple[str, str]) -> Distributions:
    """Read one distribution, unless its row's quantiles have been edited since it was saved."""
    remedy = f"To read the quantiles alone, delete the column {_BINS!r}."
    try:
        cell = json.loads(text)
        cell.setdefault("upper", cell["lower"])
        cumulative, lower, upper = bins = np.array([cell[name] for name in _FIELDS], dtype=float)
        rising = (np.diff(cumulative, prepend=0) > 0).all() and cumulative[-1] == 1
        if not (rising and np.isfinite(bins).all() and (lower <= upper).all()):
            raise ValueError("they describe no distribution")
        edited = abs(quantiles.sum() - cell["checksum"]) > 1e-8 * np.abs(quantiles).sum()
        owner, known = np.zeros(len(lower), int), (cell["coverage"], cell["row_share"])
        whole = Distributions.from_bins(owner, cumulative, lower, upper, *known)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{cell_name(*place)}: the saved bins are damaged. {remedy}") from error
    if edited:
        raise ValueError(f"{cell_name(*place)}: the quantiles were changed after saving. {remedy}")
    return whole
