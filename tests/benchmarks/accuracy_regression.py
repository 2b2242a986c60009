"""Both regressions on real tasks, beside a plain blend of ridge and extra trees."""

import warnings

import numpy as np
import pandas as pd
import regression_tasks as tasks
from labelled import FOLDER
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold

from qmlib import LookupTableRegressor, WassersteinRegression
from qmlib.quantiles.levels import level_weights

# HistDAWass 1.0.8 on the first three tasks: the coefficients, the error, and with one left out.
HISTDAWASS = [
    [419.388029, -23.357624, 1.346922, 24.006673, 5.653954, 17.074335, 27.327075],
    [1.924676, 0.280909, 0.239954, 0.226972, 0.266531],
    [2.927242, -0.345648, 0.070360, 0.394818, 0.915258, 0.018327, 1.886737, 7.000022, 7.454949],
]


def two_components(table):
    return WassersteinRegression(response=table.variables[0], n_resamples=0).fit(table)


def beside_histdawass():
    rows = {}
    for task, theirs in zip(tasks.TUNING, HISTDAWASS, strict=False):
        table = tasks.load(FOLDER, *task)
        model, squares = two_components(table), []
        fine = table.at_levels(np.linspace(0, 1, 20_001))
        for i in range(len(table)):
            predicted = two_components(table[np.arange(len(table)) != i]).predict(fine[i])
            squares += [np.square(predicted - fine.values[i, 0]) @ level_weights(fine.levels)]
        ours = [*model.coefficients_["estimate"], model.error_, np.sqrt(np.mean(squares))]
        gaps = np.abs(np.subtract(ours, theirs))
        rows[task[1]] = [f"{gap:.6f}" for gap in (gaps[:-2].max(), *gaps[-2:])]
    columns = ["Coefficients", "Error", "Error, one left out"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("Response")


def plain_blend(seen, unseen):
    """What a user would write: ridge and extra trees on up to nine quantiles of each variable."""
    levels = seen.levels if len(seen.levels) < 10 else np.linspace(0.1, 0.9, 9)
    old, new = (table.at_levels(levels).values[:, 1:] for table in (seen, unseen))
    # Units from the seen objects alone would blow up a variable such as snow in summer.
    units = np.vstack([old, new]).std(axis=(0, 2))[:, None] + 1e-9
    old, new = ((values / units).reshape(len(values), -1) for values in (old, new))
    ridge = RidgeCV(np.logspace(-3, 4, 15))
    trees = ExtraTreesRegressor(max_features=0.5, random_state=0)
    return np.sort(
        sum(model.fit(old, seen.values[:, 0]).predict(new) for model in (ridge, trees)) / 2
    )


def cross_validated(table):
    """Root mean squared Wasserstein distances as shares of the two-component model's."""
    observed, found = table.values[:, 0], np.empty((5, len(table), len(table.levels)))
    folds = 5 if len(table) > 30 else min(len(table), 10)
    for kept, out in KFold(folds, shuffle=True, random_state=0).split(observed):
        seen, unseen = table[kept], table[out]
        model = LookupTableRegressor(response=table.variables[0]).fit(seen)
        answers = two_components(seen).predict(unseen), plain_blend(seen, unseen)
        found[:, out] = *answers, model.predict(unseen), *model.predict_interval(unseen)
    two, blend, ours = np.sqrt(
        np.square(found[:3] - observed).mean(1) @ level_weights(table.levels)
    )
    covered = ((found[3] <= observed) & (observed <= found[4])).mean()
    return {"Ridge and trees": blend / two, "Lookup": ours / two, "90% intervals cover": covered}


def coverage(table, order, count):
    """The share of quantiles within 90% intervals, if the first objects of `order` are learnt."""
    model = LookupTableRegressor(response=table.variables[0]).fit(table[order[:count]])
    unseen = table[order[count:]]
    (lower, upper), observed = model.predict_interval(unseen), unseen.values[:, 0]
    return ((lower <= observed) & (observed <= upper)).mean(axis=None)


def hard_coverages(table):
    """From 40 objects, and on the top quarter of the variable most linked to the response."""
    if len(table) < 60:
        return {}
    orders = [np.random.default_rng(seed).permutation(len(table)) for seed in range(3)]
    means = pd.DataFrame(table.values.mean(axis=2))
    rising = means[means.corr()[0][1:].abs().idxmax()].argsort().to_numpy()
    return {
        "from 40 objects": np.mean([coverage(table, order, 40) for order in orders]),
        "past the range": coverage(table, rising, len(table) * 3 // 4),
    }


def tables():
    yield "`WassersteinRegression`: largest differences from HistDAWass", beside_histdawass()
    for title, chosen in (("tuning", tasks.TUNING), ("check", tasks.CHECK)):
        rows = {}
        for task in chosen:
            table = tasks.load(FOLDER, *task)
            with warnings.catch_warnings(action="ignore"):  # on extrapolation and too many terms
                row = cross_validated(table) | hard_coverages(table)
            name = task[0].removeprefix("labelled/").split(".")[0]
            rows[f"{name}: {task[1]} ({len(table)} × {len(table.variables) - 1})"] = row
        frame = pd.DataFrame(rows).T.rename_axis("Task (objects × variables)")
        frame.loc["Mean"] = frame.mean()
        yield f"Regression, the {title} tasks", frame.astype(object).fillna("")
