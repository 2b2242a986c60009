"""The lookup table regression model of section 3.3, and its noise-tolerant successor."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_is_fitted

from qmlib.core.names import listing
from qmlib.core.types import Floats
from qmlib.prediction.blend import Blend
from qmlib.prediction.held_out import folds, held_out_medians, margins, working_sample
from qmlib.prediction.regressor import Regressor
from qmlib.quantiles.blocks import (
    Blocks,
    block_table,
    strict_blocks,
    strict_bounds,
    strict_points,
    tolerant_blocks,
)
from qmlib.quantiles.levels import level_weights
from qmlib.quantiles.pairing import oriented_quantiles
from qmlib.quantiles.table import QuantileTable, require_table

_MOST_BLOCKS, _MOST_TABLE_ROWS = 8, 40
_LISTED_SHARE = 0.95


class LookupTableRegressor(Regressor):
    """Predict one variable's quantiles, or a number for each object, from the other variables.

    The default blends curves of matching quantiles, Gaussian processes, extra trees and the
    two-component model, weighted by their errors on objects left out. It sets gross outliers aside
    where that helps, and answers with the median response if it cannot beat that. Of a large
    table it uses at most 10,000 objects and 30 variables.

    Parameters
    ----------
    response : str, optional
        A variable or a numeric attribute. Without it, `fit` needs a number for each object as `y`.
    rule : "tolerant" or "strict", default "tolerant"
        "strict" is the paper's method. It looks each quantile up under the variable with the most
        blocks, and predicts the midpoint of the interval found.

    Attributes
    ----------
    table_ : DataFrame with the columns variable, from, to, response from and response to
        The lookup table, a row per block. It pairs quantiles, not rows: an object's 10% quantile
        of a variable goes with its 10% quantile of the response, or its 90% if the response falls.
        So it says nothing of which raw values occurred together. The tolerant table describes the
        data, one variable at a time, where `predict` combines them. It has at most 40 rows, and
        each response interval holds about 90% of its block.
    blocks_ : dict of Blocks
        The same by variable, with the paper's rules for looking values up.
    variables_ : list of str
        Best first, the variables that hold 95% of `importances_`, or that have strict blocks.
        There are none unless the model beats the baseline by more than a standard error.
    directions_ : dict
        For each of those, 1 if the response on the whole rises with it, and −1 if it falls.
    importances_ : Series
        Each variable's share of the squared change in the predictions when it is shuffled.
    outliers_ : list of str
        The objects set aside. The strict rule has neither these nor importances.
    held_out_, observed_ : DataFrame (objects × levels) or Series
        Predictions from models that were fitted without the object, and the true response.
    levels_ : array or None
        The levels of their columns. A response that is a number has none.
    held_out_error_, baseline_error_ : float
        Their mean absolute error, and that of always answering with the median at each level. Each
        level counts for the probability that it covers, or under the strict rule equally.

    Examples
    --------
    >>> x = np.linspace(-3, 3, 30)
    >>> table = QuantileTable.from_intervals(x, x + 1, variables=["x"])
    >>> model = LookupTableRegressor().fit(table, x**2)
    >>> new = QuantileTable.from_intervals([2], [3], variables=["x"])
    >>> model.variables_, round(model.predict(new).item())
    (['x'], 4)
    """

    _plot_function = "plot_lookup"
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "response": [str, None],
        "rule": [StrOptions({"tolerant", "strict"})],
    }

    def __init__(self, *, response: str | None = None, rule: str = "tolerant") -> None:
        self.response = response
        self.rule = rule

    def fit(self, table: QuantileTable, y: Any = None) -> Self:
        """Learn from a table with at least one variable beside the response."""
        observed = self._check_fit(table, y)
        self._variables = [name for name in table.variables if name != self._response]
        if not self._variables:
            raise ValueError(f"The table has no variable from which to predict {self._response!r}.")
        self._strict = self.rule == "strict"
        rows = np.arange(len(table)) if self._strict else working_sample(table, observed)
        self._sample, self._y = table[rows], observed[rows]
        held_out = self._fit_strict() if self._strict else self._fit_blend()
        self.variables_, self.table_ = list(self.blocks_), block_table(self.blocks_)
        self.directions_ = {name: blocks.direction for name, blocks in self.blocks_.items()}
        self.held_out_, self.observed_ = (
            self._labelled(part, self._sample).iloc[np.argsort(rows)]
            for part in (held_out, self._y)
        )
        self.levels_ = None if self._is_number else table.levels
        weights = None if self._is_number or self._strict else level_weights(table.levels)
        self.held_out_error_, self.baseline_error_ = (
            float(np.average(np.abs(self._y - guess).mean(axis=0), weights=weights))
            for guess in (held_out, held_out_medians(self._y))
        )
        return self

    def predict(self, table: QuantileTable) -> Any:
        """The response's quantiles (objects × the table's levels), or a Series of numbers.

        Quantiles never cross. If `table` lacks a variable, or has only a few other quantiles, the
        model is fitted afresh to what it has.
        """
        model = self._for(table)
        if self._strict:
            return self._labelled(strict_points(model._sample, self._response, table), table)
        return model._shown(model._blend.predict(model._inputs(table)), table)

    def predict_interval(self, table: QuantileTable, coverage: float = 0.9) -> tuple[Any, Any]:
        """Lower and upper bounds, each in the form that `predict` gives.

        About the share `coverage` of new objects' quantiles lie within them, if those objects are
        like the training ones. Outside the training range they widen by `extrapolation_margin`,
        and a warning names the objects for which that doubles them. The strict rule promises no
        coverage: it returns what the paper looks up, infinite past the table's ends.
        """
        if not 0 < coverage < 1:
            raise ValueError(f"The coverage must lie between 0 and 1, not {coverage}.")
        model = self._for(table)
        if self._strict:
            lower, upper = strict_bounds(model._sample, self._response, table)
            return self._labelled(lower, table), self._labelled(upper, table)
        blend, extra = model._blend, model.extrapolation_margin(table).sum(axis=1).to_numpy()
        middle = blend.predict(model._inputs(table))
        margin = margins(model._y - blend.held_out, blend.held_out, middle, coverage)
        if far := list(table.index[extra > margin.mean(axis=1)]):
            warnings.warn(
                f"The predictions for {listing(far)} are extrapolated, so their intervals may "
                "cover less than asked. extrapolation_margin(table) shows on which variables.",
                stacklevel=2,
            )
        margin += extra[:, None]
        lower, upper = np.sort([middle - margin, middle + margin]).clip(*blend.limits)
        return model._shown(lower, table), model._shown(upper, table)

    def extrapolation_margin(self, table: QuantileTable) -> pd.DataFrame:
        """How much of each prediction rests on values outside the training range.

        There is a row per object and a column per variable, in the response's units: the distance
        past the range, times the variable's usual slope. Within the range it is 0.
        """
        model = self._for(table)
        if self._strict:
            raise ValueError("The strict rule does not extrapolate. Its bounds become infinite.")
        seen, new = model._inputs(model._sample)[model._blend.kept], model._inputs(table)
        weights = level_weights(model._sample.levels)
        past = np.square(new - new.clip(seen.min(axis=0), seen.max(axis=0))) @ weights
        variances = seen.var(axis=0) @ weights
        margin = model._effects * np.sqrt(past / np.where(variances > 0, variances, np.inf))
        return pd.DataFrame(margin, table.index, model._variables)

    def _fit_strict(self) -> Floats:
        if self._is_number:
            raise ValueError("The strict rule pairs quantiles, so its response must be a variable.")
        table, held_out = self._sample, np.empty_like(self._y)
        self.blocks_ = strict_blocks(table, self._response)
        for out in folds(len(table)):
            held_out[out] = strict_points(table[~out], self._response, table[out])
        return held_out

    def _fit_blend(self) -> Floats:
        x = self._inputs(self._sample)
        self._blend = blend = Blend(x, self._y, self._sample.levels)
        self.outliers_ = list(self._sample.index[~blend.kept])
        self._effects = blend.effects(x[blend.kept])
        squares = pd.Series(self._effects**2, self._variables)
        self.importances_ = shares = (squares / (squares.sum() or 1)).sort_values(ascending=False)
        listed = shares.index[(shares > 0) & (shares.cumsum() - shares < _LISTED_SHARE)]
        listed = listed[: _MOST_TABLE_ROWS // 2 if blend.clearly_helps else 0]
        most = min(_MOST_BLOCKS, _MOST_TABLE_ROWS // max(len(listed), 1))
        self.blocks_ = {n: self._blocks(x[:, self._variables.index(n)], most) for n in listed}
        return blend.held_out

    def _blocks(self, x: Floats, most: int) -> Blocks:
        """One variable's column of the table. A response that is a number goes with its median."""
        ranks = pd.DataFrame({"x": x.mean(axis=1), "y": self._y.mean(axis=1)}).rank()
        sign, levels = -1 if ranks["x"].cov(ranks["y"]) < 0 else 1, self._sample.levels
        paired = oriented_quantiles(x, levels, sign, np.array([0.5]) if self._is_number else levels)
        return tolerant_blocks(sign * paired, self._y, sign, most)

    def _inputs(self, table: QuantileTable) -> Floats:
        """The variables' quantiles at the training levels."""
        chosen, levels = table.select(self._variables), self._sample.levels
        if np.array_equal(chosen.levels, levels):
            return chosen.values
        return np.stack([column.quantiles(levels) for column in chosen.distributions], axis=1)

    def _shown(self, values: Floats, table: QuantileTable) -> Any:
        if not self._is_number:
            values = oriented_quantiles(values, self._sample.levels, 1, table.levels)
        return self._labelled(values, table)

    def _for(self, table: QuantileTable) -> Self:
        """This model, or one fitted afresh to the variables and levels that `table` knows."""
        check_is_fitted(self)
        known, levels = self._sample, require_table(table).levels
        if len(lacking := set(self._variables) - set(table.variables)) == len(self._variables):
            names = listing(self._variables)
            raise ValueError(f"The table has none of the explanatory variables: {names}.")
        if lacking:
            known = known.select([name for name in known.variables if name not in lacking])
        shared = np.unique(levels.clip(*known.levels[[0, -1]]))
        if table.is_piecewise_linear and 1 < len(shared) < len(known.levels) and not self._strict:
            known = known.at_levels(shared)
        if known is self._sample:
            return self
        afresh = clone(self).set_params(response=None if self._is_number else self._response)
        afresh.fit(known, self._y[:, 0] if self._is_number else None)._response = self._response
        return afresh
