"""Rivals, synthetic data and stress tests for the regression of notebook 14."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from qmlib.core.types import Floats
from qmlib.prediction.lookup import LookupTableRegressor
from qmlib.prediction.wasserstein import WassersteinRegression
from qmlib.quantiles.blocks import strict_blocks, strict_points
from qmlib.quantiles.pairing import column
from qmlib.quantiles.table import QuantileTable
from qmlib.workbook.robustness import left_out, unrounded

# Each maps the variables' values, one array a variable, to the response before noise.
SHAPES: dict[str, Callable[[Floats], Floats]] = {
    "Straight": lambda x: x[0] + 0.6 * x[1],
    "Rising and falling": lambda x: x[0] - 0.6 * x[1],
    "Curved": lambda x: np.exp(0.7 * x[0]) + np.tanh(2 * x[1]),
    "Nothing useful": lambda x: 0 * x[0],
    "Many weak variables": lambda x: 0.3 * x.sum(axis=0),
    "Multiplied": lambda x: np.exp(0.7 * (x[0] + x[1])),
    "U-shaped": lambda x: x[0] ** 2,
}


# A method learns a response from the first table, and predicts it for the second.
Method = Callable[[QuantileTable, str, QuantileTable], Floats]


def typical_response(seen: QuantileTable, response: str, unseen: QuantileTable) -> Floats:
    return np.tile(np.median(column(seen, response), axis=0), (len(unseen), 1))


def on_quantile_vectors(model: Any) -> Method:
    """One of scikit-learn's regressions, with a row for each object and level."""

    def method(seen: QuantileTable, response: str, unseen: QuantileTable) -> Floats:
        names = [name for name in seen.variables if name != response]
        old, new = (table.select(names).quantile_vectors for table in (seen, unseen))
        fitted = clone(model).fit(old, column(seen, response).ravel())
        return fitted.predict(new).reshape(len(unseen), -1)

    return method


def polynomial(degree: int) -> Method:
    """Least squares on the quantile vectors, with each variable's powers up to `degree`."""
    powers = FunctionTransformer(lambda x: np.hstack([x ** (k + 1) for k in range(degree)]))
    return on_quantile_vectors(make_pipeline(StandardScaler(), powers, LinearRegression()))


def two_components(seen: QuantileTable, response: str, unseen: QuantileTable) -> Floats:
    model = WassersteinRegression(response=response, n_resamples=0)
    return model.fit(seen).predict(unseen).to_numpy()


def default(seen: QuantileTable, response: str, unseen: QuantileTable) -> Floats:
    return LookupTableRegressor(response=response).fit(seen).predict(unseen).to_numpy()


METHODS: dict[str, Method] = {
    "Typical response": typical_response,
    "Strict lookup table": strict_points,
    "Straight line": polynomial(1),
    "Quadratic": polynomial(2),
    "Cubic": polynomial(3),
    "Two components": two_components,
    "Default": default,
}
ISOTONIC = on_quantile_vectors(IsotonicRegression(out_of_bounds="clip"))  # for one variable


def errors_left_out(
    table: QuantileTable, response: str, methods: Mapping[str, Method] = METHODS
) -> pd.Series:
    """Each method's mean absolute error on objects left out, in the same ten folds."""
    errors = pd.Series(0.0, list(methods))
    for kept, out in KFold(min(len(table), 10), shuffle=True, random_state=0).split(table):
        errors += errors_on(table[kept], response, table[out], methods) * len(out) / len(table)
    return errors


def errors_on(
    seen: QuantileTable, response: str, unseen: QuantileTable, methods: Mapping[str, Method]
) -> pd.Series:
    """Each method's mean absolute error on the objects `unseen`."""
    observed = column(unseen, response)
    answers = {name: method(seen, response, unseen) for name, method in methods.items()}
    return pd.Series({name: np.abs(answer - observed).mean() for name, answer in answers.items()})


def make_regression_table(
    shape: str, objects: int, rng: np.random.Generator, variables: int = 10, outliers: float = 0
) -> QuantileTable:
    """Quartiles of x1, x2, … and of y, which is one of `SHAPES` plus noise of size 0.3.

    In the share `outliers` of the objects, y is raised by 10.
    """
    steps = np.array([-1.9, -0.7, 0, 0.7, 1.9])
    size = (variables, objects, 1)
    x = rng.normal(size=size) + rng.uniform(0.2, 0.8, size) * steps
    paired = x.copy()
    if shape == "Rising and falling":
        paired[1] = x[1, :, ::-1]
    y = np.sort(SHAPES[shape](paired)) + rng.normal(0, 0.3, (objects, 1))
    y += rng.uniform(0, 0.2, (objects, 1)) * steps
    y[: round(outliers * objects)] += 10
    names = [*(f"x{j + 1}" for j in range(variables)), "y"]
    return QuantileTable(np.stack([*x, y], axis=1), np.linspace(0, 1, 5), None, names)


def trial(
    rng: np.random.Generator, shape: str, objects: int, variables: int = 5, outliers: float = 0
) -> dict[str, float]:
    """Learn from synthetic objects; score the methods and the 90% intervals on 300 clean ones."""
    seen, unseen = (
        make_regression_table(shape, objects, rng, variables, outliers),
        make_regression_table(shape, 300, rng, variables),
    )
    model, observed = LookupTableRegressor(response="y").fit(seen), column(unseen, "y")
    rivals = {name: METHODS[name] for name in ("Typical response", "Quadratic", "Two components")}
    with warnings.catch_warnings(action="ignore"):  # a few of 300 objects are always extrapolated
        ours = scores(observed, model.predict(unseen), *model.predict_interval(unseen))
    errors = dict(errors_on(seen, "y", unseen, rivals))
    return errors | {"Default": ours["Mean absolute error"], "Covered": ours["Covered"]}


def scores(
    observed: Floats, predicted: ArrayLike, lower: ArrayLike, upper: ArrayLike
) -> dict[str, float]:
    """The error, the share of values within their bounds, and the width of the finite intervals."""
    least, most = np.asarray(lower), np.asarray(upper)
    widths = most - least
    return {
        "Mean absolute error": np.abs(np.asarray(predicted) - observed).mean(),
        "Covered": ((least <= observed) & (observed <= most)).mean(),
        "Mean width": widths[np.isfinite(widths)].mean(),
    }


def selection_shares(
    table: QuantileTable,
    response: str,
    last_digits: Iterable[float],
    draws: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """How often (%) the strict rule selects each variable, less one object and before rounding.

    `last_digits` gives the unit of each variable's last printed digit. A draw moves every value
    by up to half of it.
    """
    versions = {
        "as printed": [table],
        "one left out": list(left_out(table)),
        "unrounded": list(unrounded(table, list(last_digits), draws, rng)),
    }
    names = pd.Index(table.variables).drop(response)
    shares = {
        kind: 100 * np.mean([names.isin(strict_blocks(each, response)) for each in tables], axis=0)
        for kind, tables in versions.items()
    }
    return pd.DataFrame(shares, names).round().astype(int)
