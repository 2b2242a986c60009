"""Which variables are wanted, and whether each is in one unit."""

import pandas as pd

from qmlib.core.names import listing
from qmlib.quantiles.table import QuantileTable
from qmlib.reading.headings import find_column, key
from qmlib.reading.names import read_names
from qmlib.reading.options import Options
from qmlib.reading.record import quoted
from qmlib.reading.roles import Roles


def chosen_rows(cells: pd.DataFrame, roles: Roles, options: Options) -> pd.DataFrame:
    """If a column names each row's variable, the rows of the variables that were asked for."""
    wanted = set(map(key, options.variables))
    if not roles.variable or not wanted or not wanted.isdisjoint(map(key, cells)):
        return cells
    names = read_names(cells[roles.variable])
    return cells[names.isin([name for name in names.cat.categories if key(name) in wanted])]


def chosen_variables(table: QuantileTable, columns: list[str], options: Options) -> QuantileTable:
    """Check that all of `variables=` were found, and put them in its order."""
    found = {name: find_column(name, table.variables) for name in options.variables}
    for name in found:
        if not found[name] and not find_column(name, columns):
            raise ValueError(f"There is no variable {name!r}. The columns are {listing(columns)}.")
    return table.select(list(found.values())) if found and all(found.values()) else table


def units_used(cells: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """The distinct pairs of variable and unit, if a column gives the units."""
    if roles.unit is None:
        return pd.DataFrame(columns=["variable", "unit"])
    variables = read_names(cells[roles.variable]) if roles.variable else "value"
    pairs = pd.DataFrame({"variable": variables, "unit": read_names(cells[roles.unit])})
    return pairs.dropna().drop_duplicates().astype("str")


def check_units(pairs: pd.DataFrame, roles: Roles, options: Options) -> None:
    for variable, units in pairs.groupby("variable")["unit"].unique().items():
        if len(units) > 1:
            raise options.question(
                f"The variable {variable!r} has the units {quoted(units)}. Convert them to one.",
                {"If they are no units of measurement": {"ignore": [roles.unit]}},
            )
