"""AutoClustering beside k-means, by the adjusted Rand index against the known classes."""

import labelled
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

from qmlib import AutoClustering


def ten_quantiles(table):
    """What a user would give k-means: each variable scaled to unit variance between objects."""
    values = table.at_levels(np.linspace(0.05, 0.95, 10)).values
    deviations = np.sqrt(values.var(axis=0).mean(axis=1, keepdims=True))
    return (values / np.where(deviations > 0, deviations, 1)).reshape(len(table), -1)


def k_means(points, counts):
    """The best of ten starts for each count, and of those the one with the best silhouette."""
    tries = [KMeans(count, n_init=10, random_state=0).fit_predict(points) for count in counts]
    return max(tries, key=lambda labels: silhouette_score(points, labels))


def agreement(table, classes):
    count, points = classes.nunique(), ten_quantiles(table)
    found = {
        "Auto unaided": AutoClustering().fit_predict(table),
        "k-means unaided": k_means(points, range(2, 13)),
        "Auto told": AutoClustering(count).fit_predict(table),
        "k-means told": k_means(points, [count]),
    }
    return {method: adjusted_rand_score(classes, labels) for method, labels in found.items()}


def tables():
    names = [name for name in labelled.names() if name != "musk"]  # which is for classifying only
    scores = pd.DataFrame([agreement(*labelled.load(name)) for name in names], names)
    scores.loc["mean"] = scores.mean()
    yield "Clustering: adjusted Rand index", scores.rename_axis("Set")
