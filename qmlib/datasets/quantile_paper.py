"""The quantile paper's data: eight oils and fats, and ten hardwood taxa."""

import re

import numpy as np
import pandas as pd

from qmlib.datasets.downloads import HARDWOOD, fetch
from qmlib.datasets.published import interval_ends, printed
from qmlib.quantiles.levels import SEVEN_LEVELS, level_name
from qmlib.quantiles.table import QuantileTable

ACIDS = ["Palmitic", "Stearic", "Oleic", "Linoleic", "Linolenic", "Arachic"]
# The file's order, in the paper's short names: Acer, Alnus, Fraxinus, Juglans, Quercus.
TAXA = ["AcE", "AcW", "AlE", "AlW", "FE", "FW", "JE", "JW", "QE", "QW"]
CLIMATE = ["ANNT", "JANT", "JULT", "ANNP", "JANP", "JULP", "GDC5", "MITM"]
OIL_COLOURS = {
    "Specific gravity": "#004488",
    "Freezing point": "#00857A",
    "Iodine value": "#BB5566",
    "Saponification value": "#7A3B00",
    "Major acids": "#555555",
}
# Warmth in reds and water in blues.
CLIMATE_COLOURS = {
    "ANNT": "#D55E00",
    "JANT": "#882255",
    "JULT": "#C98A00",
    "GDC5": "#7A3B00",
    "ANNP": "#0072B2",
    "JANP": "#332288",
    "JULP": "#3F9FD6",
    "MITM": "#00857A",
}
AXIS_LABELS = {
    "Specific gravity": "Specific gravity (water = 1)",
    "Freezing point": "Freezing point (°C)",
    "Iodine value": "Iodine value (g per 100 g)",
    "Saponification value": "Saponification value (mg KOH per g)",
    "Major acids": "Major acids (position in the ordered list)",
    "ANNT": "Annual temperature, ANNT (°C)",
    "JANT": "January temperature, JANT (°C)",
    "JULT": "July temperature, JULT (°C)",
    "ANNP": "Annual precipitation, ANNP (mm)",
    "JANP": "January precipitation, JANP (mm)",
    "JULP": "July precipitation, JULP (mm)",
    "GDC5": "Growing degree days, GDC5 (1000 °C days)",
    "MITM": "Moisture index, MITM (ratio)",
}


def acid_shares() -> pd.DataFrame:
    """The share of each fatty acid in each oil (Table 2), in the paper's order of acids."""
    return printed("quantile", "Table 2")[ACIDS].astype(float)


def oil_measurements(camellia_gravity: float = 0.916) -> QuantileTable:
    """The four interval variables of Table 1.

    Table 1 starts Camellia's specific gravity at 0.914, but the paper computes with 0.916.
    """
    cells = printed("quantile", "Table 1").drop(columns="Major acids")
    ends = np.array([interval_ends(row) for row in cells.values])
    ends[cells.index.get_loc("Camellia"), 0, 0] = camellia_gravity
    return QuantileTable(ends, (0, 1), cells.index, cells.columns)


def load_oil(
    quartiles: bool = False, camellia_gravity: float = 0.916, printed_acids: bool = True
) -> QuantileTable:
    """The oils as five intervals (Table 3), or as quartiles (Table 5).

    The acids' 10% and 90% quantiles stand for their minimum and maximum. As in the paper, their
    quantiles are those printed in Table 2, slips included, unless `printed_acids` is off.
    """
    quantiles = QuantileTable.from_categories(acid_shares(), levels=SEVEN_LEVELS).to_frame()
    source = printed("quantile", "Table 2") if printed_acids else quantiles.droplevel("variable")
    inner = source[["10%", "25%", "50%", "75%", "90%"]].astype(float)
    levels = np.linspace(0, 1, 5)
    acids = QuantileTable(inner.to_numpy()[:, None], levels, inner.index, ["Major acids"])
    measured = oil_measurements(camellia_gravity)
    return measured.with_variables(acids).at_levels(levels if quartiles else (0, 1))


def load_hardwood() -> QuantileTable:
    """Ten taxa × eight climate variables × seven quantiles; a download on first use."""
    lines = fetch(HARDWOOD).read_text("utf-8").split()
    bins = [
        (taxon, variable, *map(float, numbers))
        for taxon, line in zip(TAXA, lines, strict=True)
        for variable, histogram in zip(CLIMATE, re.findall(r"{(.*?)}", line), strict=True)
        for numbers in re.findall(r"\[(.*?),(.*?)\]([\d.]+)", histogram)
    ]
    frame = pd.DataFrame(bins, columns=["object", "variable", "lower", "upper", "probability"])
    return QuantileTable.from_histograms(frame, SEVEN_LEVELS)


def load_test_taxa() -> QuantileTable:
    """Six further taxa, on GDC5 and ANNT only (Table 18)."""
    rows = printed("quantile", "Table 18")[[level_name(level) for level in SEVEN_LEVELS]]
    taxa = [label.split()[0] for label in rows.index[::2]]
    values = rows.to_numpy(float).reshape(len(taxa), 2, -1)
    return QuantileTable(values, SEVEN_LEVELS, taxa, ["GDC5", "ANNT"])


def interval_cells(table: QuantileTable) -> pd.DataFrame:
    """Objects × variables, each cell the pair of outer quantiles, as the paper prints intervals."""
    cells = [[(cell[0], cell[-1]) for cell in row] for row in table.values]
    return pd.DataFrame(cells, table.objects, table.variables)
