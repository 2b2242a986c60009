"""What the two regressions share: the response, the form of a prediction, and the score."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from qmlib.core.container import one_per_object
from qmlib.core.estimators import Estimator
from qmlib.core.names import listing
from qmlib.core.types import Floats
from qmlib.quantiles.levels import level_name, level_weights
from qmlib.quantiles.pairing import column
from qmlib.quantiles.table import QuantileTable, require_table


class Regressor(RegressorMixin, Estimator):
    """A regression whose response is a variable of a table, or one number for each object."""

    response: str | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def score(self, table: QuantileTable, y: Any = None) -> float:
        """R², with squared Wasserstein distances summed over the table's levels. The best is 1."""
        root = np.sqrt(level_weights(require_table(table).levels))
        predicted = np.c_[self.predict(table)] * root
        observed = self._observed(table, y) * root
        return float(r2_score(observed, predicted, multioutput="variance_weighted"))

    def _check_fit(self, table: QuantileTable, y: Any) -> Floats:
        """Check the parameters and the input, and return the response. Every `fit` starts here."""
        self._validate_params()
        if len(require_table(table)) < 2:
            raise ValueError("Regression needs at least two objects.")
        if self.response is not None and y is not None:
            raise ValueError(f"The response is already {self.response!r}, so y must be left out.")
        self._response: Any = y if isinstance(y, str) else self.response
        self._is_number = self._response not in table.variables
        return self._observed(table, None if isinstance(y, str) else y)

    def _observed(self, table: QuantileTable, y: Any) -> Floats:
        """The response's quantiles (objects × levels), or its numbers (objects × 1)."""
        if not self._is_number:
            if y is not None:
                raise ValueError(f"The response is {self._response!r}, so y must be left out.")
            return column(table.select(self._response), self._response)
        if y is None and self._response not in table.attributes:
            names = listing([*table.variables, *table.attributes])
            raise ValueError(f"Give y, or a response among {names}, not {self._response!r}.")
        given = one_per_object(self._response if y is None else y, table, "response")
        numbers = np.asarray(pd.to_numeric(given.astype(object), errors="coerce"), dtype=float)
        for i in np.flatnonzero(~np.isfinite(numbers))[:1]:
            raise ValueError(f"The response of {table.objects[i]!r} is not a number: {given[i]}.")
        return numbers[:, None]

    def _labelled(self, values: Floats, table: QuantileTable, rows: Any = None) -> Any:
        rows = list(table.objects if rows is None else rows)
        if self._is_number:
            return pd.Series(values[:, 0], rows, name=self._response)
        return pd.DataFrame(values, rows, [*map(level_name, table.levels)])
