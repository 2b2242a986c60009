"""Which quantile of a variable goes with which quantile of the response."""

import numpy as np

from qmlib.core.types import Floats
from qmlib.quantiles.levels import interpolated
from qmlib.quantiles.table import QuantileTable


def column(table: QuantileTable, name: str) -> Floats:
    """One variable's quantiles (objects × levels), without a copy."""
    return table.values[:, table.variables.index(name)]


def oriented_quantiles(values: Floats, levels: Floats, direction: int, wanted: Floats) -> Floats:
    """The quantiles of `direction` × the variable at `wanted`, or at the nearest known level."""
    wanted = np.clip(wanted if direction > 0 else 1 - wanted, levels[0], levels[-1])
    return direction * interpolated(values, levels, wanted)


def partners(table: QuantileTable, name: str, direction: int) -> Floats:
    """The variable's quantiles that go with the response's: mirrored, if it is a falling one."""
    return direction * oriented_quantiles(
        column(table, name), table.levels, direction, table.levels
    )
