"""Rivals, made-up data and stress tests for the regression of notebook 14."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qmlib.core.types import Floats
from qmlib.prediction.additive import baseline_points
from qmlib.prediction.held_out import Method, held_out_predictions, working_sample
from qmlib.prediction.lookup import LookupTableRegressor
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


def linear_fit(seen: QuantileTable, response: str, unseen: QuantileTable) -> Floats:
    """Least squares on the quantile vectors, from the variables that both tables have."""
    names = [name for name in unseen.variables if name != response]
    old, new = (
        np.insert(table.select(names).quantile_vectors, 0, 1, axis=1) for table in (seen, unseen)
    )
    weights = np.linalg.lstsq(old, column(seen, response).ravel())[0]
    return (new @ weights).reshape(len(unseen), -1)


RIVALS: dict[str, Method] = {
    "Typical response": baseline_points,
    "Strict lookup table": strict_points,
    "Linear fit": linear_fit,
}


def errors_left_out(table: QuantileTable, response: str) -> pd.Series:
    """Each method's mean absolute error on objects left out, all with the same folds."""
    model = LookupTableRegressor(response=response).fit(table)
    sample = working_sample(table, response)
    errors = {
        name: np.abs(
            held_out_predictions(sample, response, rival) - column(sample, response)
        ).mean()
        for name, rival in RIVALS.items()
    }
    return pd.Series(errors | {"Default": model.held_out_error_})


def made_up(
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
    rng: np.random.Generator, shape: str, objects: int, outliers: float = 0
) -> dict[str, float]:
    """Learn from made-up objects; score every method, and the 90% intervals, on 300 clean ones."""
    seen, unseen = made_up(shape, objects, rng, outliers=outliers), made_up(shape, 300, rng)
    model, observed = LookupTableRegressor(response="y").fit(seen), column(unseen, "y")
    errors = {
        name: np.abs(rival(seen, "y", unseen) - observed).mean() for name, rival in RIVALS.items()
    }
    ours = scores(observed, model.predict(unseen), *model.predict_interval(unseen))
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
    """How often (%) each rule selects each variable, less one object and before rounding.

    `last_digits` gives the unit of each variable's last printed digit. A draw moves every value
    by up to half of it.
    """
    versions = {
        "as printed": [table],
        "one left out": list(left_out(table)),
        "unrounded": list(unrounded(table, list(last_digits), draws, rng)),
    }
    rules: Mapping[str, Callable[[QuantileTable], Iterable[str]]] = {
        "Strict": partial(strict_blocks, response=response),
        "Default": lambda version: LookupTableRegressor(response=response).fit(version).variables_,
    }
    names = pd.Index(table.variables).drop(response)
    shares = {
        f"{rule}, {kind}": 100
        * np.mean([names.isin(list(select(each))) for each in tables], axis=0)
        for rule, select in rules.items()
        for kind, tables in versions.items()
    }
    return pd.DataFrame(shares, names).round().astype(int)
