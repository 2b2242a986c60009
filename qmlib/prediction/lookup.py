"""The lookup table regression model of section 3.3, and its noise-tolerant successor."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from qmlib.core.names import listing
from qmlib.core.types import Floats
from qmlib.prediction.additive import (
    AdditiveModel,
    additive_points,
    baseline_points,
    fit_additive,
    fit_baseline,
)
from qmlib.prediction.curves import spread
from qmlib.prediction.held_out import held_out_predictions, margins, working_sample
from qmlib.quantiles.blocks import (
    Blocks,
    block_table,
    strict_blocks,
    strict_bounds,
    strict_points,
    tolerant_blocks,
)
from qmlib.quantiles.levels import level_name
from qmlib.quantiles.pairing import column, oriented_quantiles, partners
from qmlib.quantiles.table import QuantileTable, require_table

_MOST_BLOCKS, _MOST_TABLE_ROWS = 8, 40


class LookupTableRegressor(BaseEstimator):
    """Predict the quantiles of one variable, the `response`, from those of the others.

    `rule="tolerant"` selects the variables that help, predicts from a sum of monotone curves
    (`qmlib.prediction.additive`) and calibrates its intervals on objects left out. Of a large
    table it uses a few thousand objects, evenly spaced along the response.

    `rule="strict"` is the paper's method. It answers from the variable with the most blocks: the
    interval is the one looked up, and the point prediction is its midpoint.

    After `fit`:

    - `variables_`: the selected variables, best first. There are none if none helps.
    - `directions_`: for each, 1 if the response rises with it and −1 if it falls.
    - `table_`: the lookup table, a row per block: variable, from, to, response from, response to.
      The tolerant table has at most 40 rows, and each response interval holds about 90% of its
      block. It reads each variable alone, where `predict` combines them.
    - `blocks_`: the same as `Blocks` by variable, with the paper's rules for looking values up.
    - `held_out_`: predictions (objects × levels) from models that were selected and fitted
      without the object.
    - `held_out_error_`: their mean absolute error, in the response's units.
    - `baseline_error_`: the same for always answering with the median at each level.
    """

    def __init__(self, *, response: str | None = None, rule: str = "tolerant") -> None:
        self.response = response
        self.rule = rule

    def fit(self, table: QuantileTable, y: None = None) -> Self:
        """Learn from a table that holds the response and at least one other variable."""
        self._response = response = self._checked_response(require_table(table))
        self._strict = self.rule == "strict"
        self._sample = sample = table if self._strict else working_sample(table, response)
        if self._strict:
            self.blocks_ = strict_blocks(table, response)
            self.directions_ = {name: blocks.direction for name, blocks in self.blocks_.items()}
            held_out = held_out_predictions(table, response, strict_points)
        else:
            self._fitted = model, held_out = _calibrated(sample, response)
            self.directions_ = dict(model.directions)
            self.blocks_ = _readable_blocks(sample, response, self.directions_)
        self.variables_ = list(self.blocks_)
        self.table_ = block_table(self.blocks_)

        observed = column(sample, response)
        plain = held_out_predictions(sample.select(response), response, baseline_points)
        self.held_out_error_ = float(np.abs(observed - held_out).mean())
        self.baseline_error_ = float(np.abs(observed - plain).mean())
        sampled = set(sample.objects)
        self.held_out_ = _frame(held_out, sample).loc[[o for o in table.objects if o in sampled]]
        return self

    def predict(self, table: QuantileTable) -> pd.DataFrame:
        """The response's quantiles (objects × levels), at the levels of `table`.

        They never cross, and never fall as a rising variable grows. Past the training range each
        curve keeps its last slope for one more range, then levels off. A response that was never
        negative is not predicted so. If `table` lacks a selected variable, the model is fitted
        afresh on the variables that it has.
        """
        known = self._known(table)
        if self._strict:
            return _frame(strict_points(known, self._response, table), table)
        model, _ = self._model_for(known)
        return _frame(model.predict(table), table)

    def predict_interval(
        self, table: QuantileTable, coverage: float = 0.9
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Lower and upper bounds (each objects × levels) for the response's quantiles.

        About the share `coverage` of new objects' quantiles lie within them, if those objects are
        like the training ones. The bounds widen outside the training range. The strict rule
        promises no coverage: it returns what the paper looks up, infinite past the table's ends.
        """
        known = self._known(table)
        if not 0 < coverage < 1:
            raise ValueError(f"The coverage must lie between 0 and 1, not {coverage}.")
        if self._strict:
            lower, upper = strict_bounds(known, self._response, table)
            return _frame(lower, table), _frame(upper, table)
        model, held_out = self._model_for(known)
        observed, held_out = (
            oriented_quantiles(part, known.levels, 1, table.levels)
            for part in (column(known, self._response), held_out)
        )
        middle = model.predict(table)
        margin = margins(observed - held_out, held_out, middle, coverage) + model.guesswork(table)
        lower, upper = np.sort([middle - margin, middle + margin]).clip(model.floor)
        return _frame(lower, table), _frame(upper, table)

    def _checked_response(self, table: QuantileTable) -> str:
        if self.rule not in ("tolerant", "strict"):
            raise ValueError(f"The rule must be 'tolerant' or 'strict', not {self.rule!r}.")
        if self.response is None or self.response not in table.variables:
            raise ValueError(
                f"The response must be one of {listing(table.variables)}, not {self.response!r}."
            )
        if len(table.variables) < 2:
            raise ValueError(f"The table has no variable from which to predict {self.response!r}.")
        if len(table) < 2:
            raise ValueError("Regression needs at least two objects, so that one can be left out.")
        return self.response

    def _model_for(self, known: QuantileTable) -> tuple[AdditiveModel, Floats]:
        return self._fitted if known is self._sample else _calibrated(known, self._response)

    def _known(self, table: QuantileTable) -> QuantileTable:
        """The training objects; if `table` lacks a selected variable, only on those it has."""
        check_is_fitted(self)
        offered = {*require_table(table).variables, self._response}
        if offered.issuperset(self.variables_) and not self._strict:
            return self._sample
        shared = [name for name in self._sample.variables if name in offered]
        if len(shared) < 2:
            others = [name for name in self._sample.variables if name != self._response]
            raise ValueError(f"The table has none of the explanatory variables: {listing(others)}.")
        return self._sample.select(shared)


def _calibrated(table: QuantileTable, response: str) -> tuple[AdditiveModel, Floats]:
    """A model and its held-out predictions; the baseline, unless variables predict better."""
    held_out = held_out_predictions(table, response, additive_points)
    plain = held_out_predictions(table.select(response), response, baseline_points)
    model, observed = fit_additive(table, response), column(table, response)
    gains = (np.abs(observed - plain) - np.abs(observed - held_out)).mean(axis=1)
    most = 4 * spread(gains)  # one wild object must not decide
    if model.directions and gains.clip(-most, most).sum() > 0:
        return model, held_out
    return fit_baseline(table, response), plain


def _readable_blocks(
    table: QuantileTable, response: str, directions: dict[str, int]
) -> dict[str, Blocks]:
    most = min(_MOST_BLOCKS, _MOST_TABLE_ROWS // max(len(directions), 1))
    return {
        name: tolerant_blocks(partners(table, name, sign), column(table, response), sign, most)
        for name, sign in directions.items()
    }


def _frame(values: Floats, table: QuantileTable) -> pd.DataFrame:
    return pd.DataFrame(values, list(table.objects), [*map(level_name, table.levels)])
