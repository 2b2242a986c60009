"""Attributes of the objects as columns of numbers."""

from typing import Any

import numpy as np
import pandas as pd

from qmlib.core.container import one_per_object
from qmlib.quantiles.table import QuantileTable

MOST_TERMS = 300


class Covariates:
    """Numbers stay as they are. Each category of `table` but the first gets a column of 0 and 1."""

    def __init__(self, table: QuantileTable, names: Any, response: str | None) -> None:
        self.names = [] if names is None else [str(name) for name in np.atleast_1d(names)]
        self.categories = {}
        for name in self.names:
            if name == response:
                raise ValueError(f"{name!r} cannot be both the response and a covariate.")
            one_per_object(name, table, f"value of {name!r}")
            if not pd.api.types.is_numeric_dtype(values := table.attributes[name]):
                self.categories[name] = pd.Categorical(values).remove_unused_categories().categories
                if (count := values.nunique()) > min(MOST_TERMS, len(table) - 1):
                    raise ValueError(f"{name!r} has too many categories for a covariate: {count}.")

    def coded(self, table: QuantileTable) -> pd.DataFrame:
        columns: dict[str, Any] = {}
        for name in self.names:
            values = pd.Series(one_per_object(name, table, f"value of {name!r}"))
            if name in self.categories:
                usable, fault = values.isin(self.categories[name]), "a category that was not fitted"
                columns |= {
                    f"{name} = {kind}": values == kind for kind in self.categories[name][1:]
                }
            else:
                columns[name] = pd.to_numeric(values, errors="coerce").astype(float)
                usable, fault = np.isfinite(columns[name]), "not a finite number"
            for i in np.flatnonzero(~usable)[:1]:
                raise ValueError(f"Object {table.objects[i]!r}: {name} is {values[i]}, {fault}.")
        return pd.DataFrame(columns, range(len(table)), dtype=float)
