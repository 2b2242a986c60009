"""Notebook 15's simple rivals, and its picture of the seasons."""

from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from qmlib.core.estimators import Estimator
from qmlib.densities.density_set import DensitySet
from qmlib.plots.densities import density_curves
from qmlib.plots.style import FAINT, colour_by_name
from qmlib.quantiles.levels import level_weights
from qmlib.quantiles.table import QuantileTable


def moments(table: QuantileTable, kinds: str | list[str] = "mean") -> pd.DataFrame:
    """A row for each object, with the mean (or "std", or both) of each variable."""
    return table.describe()[kinds].unstack(sort=False)


class LinearOnMeans(Estimator):
    """Least squares from the other variables' means to each quantile of the response."""

    def __init__(self, response: str) -> None:
        self.response = response

    def fit(self, table: QuantileTable, y: Any = None) -> Self:
        self.line_ = LinearRegression().fit(*self._sides(table))
        return self

    def score(self, table: QuantileTable, y: Any = None) -> float:
        """R², as qmlib's own regressions give it."""
        means, observed = self._sides(table)
        return r2_score(observed, self.line_.predict(means), multioutput="variance_weighted")

    def _sides(self, table: QuantileTable) -> tuple[pd.DataFrame, np.ndarray]:
        quantiles = table.select(self.response).values[:, 0] * np.sqrt(level_weights(table.levels))
        return moments(table).drop(columns=self.response), quantiles


def densities_under_their_maximum(ax: Axes, densities: DensitySet, label: str) -> None:
    """Named densities of one variable, with the area under the highest of them shaded."""
    (edges,) = densities.edges
    highest = densities.masses.max(axis=0) / densities.volumes
    ax.fill_between((edges[:-1] + edges[1:]) / 2, highest, color=FAINT, alpha=0.5, linewidth=0)
    density_curves(ax, densities, list(colour_by_name(densities.objects).values()), names=True)
    ax.set(xlabel=label)
