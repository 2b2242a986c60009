"""How well the other variables predict the response."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.stats import wilcoxon

from qmlib.quantiles.levels import level_weights
from qmlib.quantiles.table import QuantileTable
from qmlib.report.findings.objects import differ
from qmlib.report.wording import SIGNIFICANCE, Finding, number, series


def predicts(model: Any, sampling: Any = None) -> bool:
    """Whether the other variables clearly predict a response in which the objects differ."""
    helps = bool(model.variables_) and _gain_pvalue(model) <= SIGNIFICANCE
    return helps and differ(sampling, model.response)


def on_prediction(model: Any, sampling: Any = None) -> Iterator[str]:
    """What predicts the response, and how well on objects that the model has not seen."""
    if not differ(sampling, model.response):
        yield Finding(
            f"The objects do not clearly differ in {model.response}, so a model of it may predict "
            "only sampling noise."
        )
        return
    if not model.variables_:
        yield Finding(f"No other variable clearly helps to predict {model.response}.")
        return
    what = "predictions" if model.levels_ is None else "predicted quantiles"
    errors = (
        f"On objects left out, the {what} are off by {number(model.held_out_error_)} on average, "
        f"against {number(model.baseline_error_)} when the other variables are ignored."
    )
    if not predicts(model, sampling):
        yield Finding(f"The other variables do not clearly predict {model.response}. {errors}")
    else:
        chief = model.importances_.index[0]
        yield Finding(f"The prediction of {model.response} rests most on {chief}. {errors}")
        if rest := model.variables_[1:]:
            yield f"The model also draws on {series(rest, 5)}. None of this shows a cause."


def on_predictors(predictors: QuantileTable, table: QuantileTable) -> str:
    """A caution, if the linear model was given only some of the variables."""
    return (
        "There are too many variables for this model, so it has only those that predicted best. "
        "They were chosen on these same data, so the intervals are too narrow."
    ) * (predictors.variables != table.variables)


def _gain_pvalue(model: Any) -> float:
    """Wilcoxon's one-sided test, over objects, that the model errs less than the median does."""
    observed = model.observed_
    gains = np.abs(observed - observed.median()) - np.abs(observed - model.held_out_)
    if model.levels_ is not None:
        gains = gains @ level_weights(model.levels_)
    return float(wilcoxon(gains, alternative="greater").pvalue) if gains.mean() > 0 else 1.0
