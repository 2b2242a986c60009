"""AutoClustering beside k-means, by the adjusted Rand index against the known classes."""

import tempfile
from itertools import product, starmap

import labelled
import numpy as np
import pandas as pd
from accuracy_classifier import blended_materials
from scipy.stats import norm
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

from qmlib import AutoClustering, DensitySet, QuantileTable
from qmlib.datasets import suite
from qmlib.datasets.flights import load_flights, load_weather
from qmlib.workbook.studies.better_clustering import k_means, ten_quantiles


def agreement(table, classes):
    count, points = classes.nunique(), ten_quantiles(table)
    found = {
        "Auto unaided": AutoClustering().fit_predict(table),
        "k-means unaided": k_means(points, range(2, 13)),
        "Auto told": AutoClustering(count).fit_predict(table),
        "k-means told": k_means(points, [count]),
    }
    return {method: adjusted_rand_score(classes, labels) for method, labels in found.items()}


def two_clusters(size, separation, seed):
    """Normal densities whose means scatter round two centres, `separation` deviations apart."""
    truth, edges = np.repeat([0, 1], size), np.linspace(0, 1, 65)
    means = 0.35 + 0.02 * (separation * truth + np.random.default_rng(seed).normal(size=2 * size))
    masses = norm.pdf((edges[1:] + edges[:-1]) / 2, means[:, None], 0.08)
    return DensitySet.from_histograms(masses, edges)


def grouped(rows, by, kind, variables):
    table = QuantileTable.from_samples(rows.assign(object=by)[["object", *variables]], "object")
    return table, kind.groupby(by.astype(str)).first()[list(table.objects)]


def lots(load, size):
    """One of scikit-learn's sets, each class of it dealt in order into lots of about `size`."""
    rows, kind = load(return_X_y=True, as_frame=True)
    place, total = kind.groupby(kind).cumcount(), kind.groupby(kind).transform("size")
    return grouped(rows, 1000 * kind + place * (total // size) // total, kind, rows.columns)


def check_sets():
    """Real sets that were kept aside while AutoClustering was designed."""
    yield "iris, lots of 5", lots(datasets.load_iris, 5)
    yield "wine, lots of 4", lots(datasets.load_wine, 4)
    yield "breast cancer, lots of 5", lots(datasets.load_breast_cancer, 5)
    yield "digits, lots of 6", lots(datasets.load_digits, 6)

    flights = load_flights().dropna(subset=["air_time", "tailnum"])
    busy = flights[flights.groupby("tailnum")["month"].transform("size") >= 200]
    variables = ["dep_delay", "air_time", "distance", "sched_dep_time"]
    yield "aircraft, by airline", grouped(busy, busy["tailnum"], busy["carrier"], variables)
    busy = flights[flights["dest"].isin(flights["dest"].value_counts().index[:12])]
    months, variables = busy["dest"] + busy["month"].astype(str), ["dep_delay", "air_time", "hour"]
    yield "months, by destination", grouped(busy, months, busy["dest"], variables)
    days, variables = flights["origin"] + flights["date"].astype(str), ["distance", "hour"]
    yield "days, by airport", grouped(flights, days, flights["origin"], variables)
    weather = load_weather()
    weeks = weather["origin"] + (weather["date"].dt.dayofyear // 7).astype(str)
    season, variables = weather["month"] % 12 // 3, ["temp", "dewp", "humid", "wind_speed"]
    yield "weeks, by season", grouped(weather, weeks, season, variables)


def scored(sets):
    scores = pd.DataFrame({name: agreement(*data) for name, data in sets}).T
    lead = scores.filter(like="k-means").to_numpy() - scores.filter(like="Auto").to_numpy()
    scores.loc["mean"] = scores.mean()
    losses = f"it loses to k-means by over 0.1 in {(lead > 0.1).sum()} of {lead.size}"
    return losses, scores.rename_axis("Set")


def blends():
    """Four sets of eight stand-ins for CUReT's materials, with 92 views of each."""
    with tempfile.TemporaryDirectory() as folder:
        densities, materials = blended_materials(folder, 32)
    scores = {}
    for first in range(0, 32, 8):
        chosen = (first <= materials) & (materials < first + 8)
        found = {
            "Auto unaided": AutoClustering().fit_predict(densities[chosen]),
            "Auto told": AutoClustering(8).fit_predict(densities[chosen]),
            "k-means told": k_means(np.sqrt(densities[chosen].masses), [8]),
        }
        scores[f"{first + 1} to {first + 8}"] = {
            name: adjusted_rand_score(materials[chosen], labels) for name, labels in found.items()
        }
    return pd.DataFrame(scores).T.rename_axis("Blends")


def sampled(draw, sizes):
    """Forty samples from one distribution."""
    rows = np.resize(sizes, 40)
    frame = pd.DataFrame({"object": np.arange(40).repeat(rows), "x": draw(rows.sum())})
    return QuantileTable.from_samples(frame, "object")


def simulations(runs=100):
    """How often the count is right, where it is known."""
    random = np.random.default_rng(0)
    normal, coin = random.standard_normal, lambda rows: random.integers(2, size=rows)

    def intervals(centres):
        return QuantileTable.from_intervals(centres - 1, centres + 1)

    trials = {
        "Samples of one coin, 50 rows each": (1, lambda: sampled(coin, 50)),
        "Samples of one mixture with two peaks, 50 rows each": (
            1,
            lambda: sampled(lambda rows: normal(rows) + 8 * coin(rows), 50),
        ),
        "Samples of one normal, 5 and 2,000 rows": (1, lambda: sampled(normal, [5, 2000])),
        "The same as a `DensitySet`": (
            1,
            lambda: DensitySet.from_samples([normal(rows) for rows in [5, 2000] * 20]),
        ),
        "30 intervals in a normal cloud, 1 variable": (1, lambda: intervals(normal(30))),
        "The same, 4 variables": (1, lambda: intervals(normal((30, 4)))),
        "Two groups of 30 densities, 4 standard deviations apart": (
            2,
            lambda: two_clusters(30, 4, random.integers(2**31)),
        ),
        "The same as intervals": (2, lambda: intervals(normal(60) + np.repeat([0, 4], 30))),
    }
    right = {
        name: [AutoClustering().fit(draw()).n_clusters_ == count for _ in range(runs)]
        for name, (count, draw) in trials.items()
    }
    settings = product(suite.FAMILIES, range(1, 7), [False, True], [0, 1])
    right["The synthetic suite of notebook 13, seeds 0 and 1"] = [
        AutoClustering().fit(case.densities).n_clusters_ == case.n_clusters
        for case in starmap(suite.draw_case, settings)
    ]
    rows = {name: (len(hits), f"{np.mean(hits):.0%}") for name, hits in right.items()}
    return pd.DataFrame(rows, ["Runs", "Right count"]).T.rename_axis("Input")


def tables():
    names = [name for name in labelled.names() if name != "musk"]  # which is for classifying only
    losses, scores = scored((name, labelled.load(name)) for name in names)
    yield f"AutoClustering on the labelled sets: {losses}", scores
    losses, scores = scored(check_sets())
    yield f"AutoClustering on the check sets: {losses}", scores
    yield "AutoClustering on blends of materials", blends()
    yield "AutoClustering on simulated objects", simulations()
