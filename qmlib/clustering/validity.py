"""Scoring a clustering against known classes. Nothing here steers a clustering."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from qmlib.core.progress import progress

Method = Callable[[Any, int, int], ArrayLike]  # (objects, number of clusters, seed) → labels


def match_clusters(truth: ArrayLike, labels: ArrayLike) -> dict[Any, Any]:
    """Pair clusters with classes, one to one, so that the most objects agree.

    Returns cluster → class, in the sorted order of the classes. Spare clusters are left out.
    """
    truth, labels = np.asarray(truth), np.asarray(labels)
    if truth.ndim != 1 or truth.shape != labels.shape or not truth.size:
        raise ValueError(
            "Classes and labels need one entry an object, "
            f"but have the shapes {truth.shape} and {labels.shape}."
        )
    classes, clusters = np.unique(truth), np.unique(labels)
    rows, columns = linear_sum_assignment(contingency_matrix(truth, labels), maximize=True)
    return dict(zip(clusters[columns].tolist(), classes[rows].tolist(), strict=True))


def misplaced(truth: ArrayLike, labels: ArrayLike) -> NDArray[np.bool_]:
    """Mark the objects outside their class's cluster, which includes all of a spare cluster."""
    class_of = match_clusters(truth, labels)
    pairs = zip(np.asarray(truth).tolist(), np.asarray(labels).tolist(), strict=True)
    return np.array([class_of.get(label) != actual for actual, label in pairs])


def error_rate(truth: ArrayLike, labels: ArrayLike) -> float:
    """The share of objects misplaced after the best matching of clusters to classes, 0 to 1."""
    return float(misplaced(truth, labels).mean())


def errors_over_seeds(
    methods: Mapping[str, Method],
    draw: Callable[[int], tuple[Any, ArrayLike]],
    seeds: Iterable[int],
) -> pd.DataFrame:
    """Errors in per cent, a row per method and a column per seed.

    `draw(seed)` gives the objects and their classes. A method is told only how many classes
    there are.
    """
    errors = {}
    for seed in progress(seeds, "Comparing methods"):
        objects, truth = draw(seed)
        count = len(np.unique(truth))
        errors[seed] = [100 * error_rate(truth, f(objects, count, seed)) for f in methods.values()]
    return pd.DataFrame(errors, list(methods)).rename_axis(columns="seed")


def with_spread(errors: pd.DataFrame) -> pd.Series:
    """Write each row as "mean (least–greatest)", or as one number if the seeds agree."""
    summary = errors.agg(["mean", "min", "max"], axis=1).map("{:.1f}".format)
    spread = " (" + summary["min"] + "–" + summary["max"] + ")"
    return summary["mean"] + spread.where(summary["min"] != summary["max"], "")
