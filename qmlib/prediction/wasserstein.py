"""Linear regression of quantile functions."""

import warnings
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline
from scipy.optimize import isotonic_regression
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from qmlib.core.names import listing
from qmlib.core.types import Floats
from qmlib.prediction.covariates import MOST_TERMS, Covariates
from qmlib.prediction.least_squares import centred_coordinates, two_component_fits
from qmlib.prediction.regressor import Regressor
from qmlib.quantiles.levels import level_weights
from qmlib.quantiles.table import QuantileTable, require_table


class WassersteinRegression(Regressor):
    """Irpino and Verde's two-component regression, as in HistDAWass, with ordinary covariates.

        Q(t) = a + Σⱼ bⱼ mⱼ + Σⱼ cⱼ (Qⱼ(t) − mⱼ) + Σₖ zₖ dₖ(t),   cⱼ ≥ 0

    Variable j has the quantile function Qⱼ and the mean mⱼ. Each covariate zₖ, and then the
    intercept too, has its own effect at each level. With covariates alone, this is global Fréchet
    regression. The fit minimises squared Wasserstein distances, so outliers pull on it. A response
    that is a number is regressed on the variables' means and standard deviations.

    The slopes c must build the response's whole spread, so they are above 0 even for a variable
    that has no link to it. Only the slopes b, and the error on objects left out, show a link.

    Parameters
    ----------
    response : str, optional
        A variable or a numeric attribute. Without it, `fit` needs a number for each object as `y`.
    covariates : list of str, optional
        Attributes to use beside all the other variables. Categories are compared with the first.
    n_resamples : int, default 1000
        The number of bootstrap samples of the objects. With 0 there are no intervals.
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    coefficients_ : DataFrame with the columns estimate, lower and upper
        A row for each part and term, with a 95% percentile interval. The parts are "intercept",
        "mean" (b), "spread" (c), and "covariate" (the mean of d).
    effects_ : DataFrame, covariates × levels
        The functions d.
    error_ : float
        The root mean squared Wasserstein distance from the fitted objects to the equation above.

    Examples
    --------
    >>> lower, upper = [[0, 1], [1, 3], [4, 9]], [[2, 5], [2, 5], [7, 15]]
    >>> table = QuantileTable.from_intervals(lower, upper, variables=["x", "y"])
    >>> model = WassersteinRegression(response="y").fit(table)
    >>> model.coefficients_["estimate"].round(9).to_dict()
    {('intercept', ''): 1.0, ('mean', 'x'): 2.0, ('spread', 'x'): 2.0}
    """

    _plot_function = "plot_coefficients"
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "response": [str, None],
        "covariates": ["array-like", str, None],
        "n_resamples": [Interval(Integral, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        response: str | None = None,
        covariates: list[str] | None = None,
        n_resamples: int = 1000,
        random_state: Any = 0,
    ) -> None:
        self.response = response
        self.covariates = covariates
        self.n_resamples = n_resamples
        self.random_state = random_state

    def fit(self, table: QuantileTable, y: Any = None) -> Self:
        """Estimate the coefficients and their intervals."""
        observed = self._check_fit(table, y)
        self._variables = [name for name in table.variables if name != self._response]
        self._covariates = Covariates(table, self.covariates, self._response)
        self._levels, coded = table.levels, self._covariates.coded(table)
        terms = {  # a spread that never varies, as a plain number's, is no term
            (part, name): moment
            for (part, name), moment in self._moments(table).items()
            if part == "mean" or np.ptp(moment) > 1e-9 * moment.max()
        } | {("covariate", name): coded[name].to_numpy() for name in coded}
        if not 0 < len(terms) <= MOST_TERMS:
            raise ValueError(
                f"The model needs from 1 to {MOST_TERMS} terms, not {len(terms)}. "
                "Each other variable, covariate and category gives one."
            )
        index = [("intercept", ""), *terms]
        if self._is_number:
            means, centred = observed[:, 0], np.zeros((len(table), 1, 1))
        else:
            by_name = dict(zip(table.variables, table.distributions, strict=True))
            columns = [by_name[name] for name in (*self._variables, self._response)]
            means, centred = columns[-1].moments()[:, 0], centred_coordinates(columns)
            index += [("spread", name) for name in self._variables]
        numbers = np.column_stack([*terms.values(), means])
        estimate, self.error_, draws = two_component_fits(
            numbers, centred, coded.to_numpy(), self.n_resamples, self.random_state
        )
        bounds = pd.DataFrame(draws[1:]).quantile([0.025, 0.975]).to_numpy()
        self.coefficients_ = pd.DataFrame(
            {"estimate": estimate, "lower": bounds[0], "upper": bounds[1]},
            pd.MultiIndex.from_tuples(index, names=["part", "term"]),
        )
        if tangled := [index[k][1] for k in np.flatnonzero(np.isnan(draws[0])) if k]:
            warnings.warn(
                f"These objects cannot tell apart the effects of {listing(tangled)}, which are "
                "constant or follow from the other terms. They get no interval.",
                stacklevel=2,
            )
        self.effects_ = self._labelled(observed[:0], table, [])
        if coded.shape[1]:
            self._by_level = make_pipeline(StandardScaler(), LinearRegression())
            self._by_level.fit(coded.to_numpy(), observed - self._from_variables(table))
            effects = self._by_level[1].coef_ / self._by_level[0].scale_
            self.effects_ = self._labelled(effects.T, table, coded.columns)
        return self

    def predict(self, table: QuantileTable | pd.DataFrame) -> Any:
        """The response's quantiles (objects × the table's levels), or a Series of numbers.

        Quantiles that would cross give way to the nearest that do not. A model of covariates alone
        also takes a DataFrame of them.
        """
        check_is_fitted(self)
        if isinstance(table, pd.DataFrame) and not self._variables:
            blank = np.zeros((len(table), 1, len(self._levels)))
            table = QuantileTable(blank, self._levels, table.index).with_attributes(table)
        values, levels = self._from_variables(require_table(table)), table.levels
        if len(self.effects_):
            shifts = self._by_level.predict(self._covariates.coded(table).to_numpy())
            if not self._is_number:
                known = levels.clip(*self._levels[[0, -1]])
                shifts = make_interp_spline(self._levels, shifts, k=1, axis=1)(known)
            values += shifts
        for i in np.flatnonzero((np.diff(values) < 0).any(axis=1)):
            values[i] = isotonic_regression(values[i], weights=level_weights(levels)).x
        return self._labelled(values, table)

    def _moments(self, table: QuantileTable) -> dict[tuple[str, str], Floats]:
        """Each variable's means and, for a response that is a number, its standard deviations."""
        found = {name: table.select(name).distributions[0].moments() for name in self._variables}
        parts = ["mean", "spread"] if self._is_number else ["mean"]
        return {(part, name): found[name][:, k] for k, part in enumerate(parts) for name in found}

    def _from_variables(self, table: QuantileTable) -> Floats:
        """The equation without its covariates."""
        slopes = self.coefficients_["estimate"].to_dict()
        width = 1 if self._is_number else len(table.levels)
        values = np.full((len(table), width), slopes["intercept", ""])
        for (part, name), moment in self._moments(table).items():
            values += slopes.get((part, name), 0) * moment[:, None]
            if not self._is_number:
                values += slopes["spread", name] * (
                    table.select(name).values[:, 0] - moment[:, None]
                )
        return values
