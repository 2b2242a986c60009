"""How often the tests find something where there is nothing, by simulation."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from qmlib import DensitySet, QuantileTable, compare_groups, find_outliers, pairwise_wasserstein

RUNS, VARIABLES = 1000, 3
DESIGNS = [  # the groups' sizes, and how much their objects vary
    ((15, 15), (1, 1)),
    ((6, 30), (1, 1)),
    ((6, 30), (3, 1)),
    ((6, 30), (1, 3)),
    ((10, 20, 40), (3, 2, 1)),
    ((5, 10, 20, 30), (3, 2, 1, 1)),
]


def samples(rows, sizes):
    frame = pd.DataFrame(rows).assign(object=np.arange(len(sizes)).repeat(sizes))
    return QuantileTable.from_samples(frame, "object")


def plain_permanova(table, groups, random):
    """The p-value of the usual test, which takes the groups to vary alike."""
    squares = pairwise_wasserstein(table, scale=True) ** 2
    labels = np.vstack([groups, random.permuted(np.tile(groups, (199, 1)), axis=1)])
    members = labels[..., None] == np.unique(groups)
    within = ((squares @ members * members).sum(axis=1) / np.bincount(groups)).sum(axis=1)
    return np.mean(within <= within[0])


def between_groups(sizes, deviations):
    random, groups = np.random.default_rng(0), np.arange(len(sizes)).repeat(sizes)
    scale, shape = np.take(deviations, groups)[:, None, None], (len(groups), 1, VARIABLES)
    for seed in range(RUNS):
        spreads = 1 + scale * random.uniform(-0.17, 0.17, shape)
        rows = random.normal(
            scale * random.normal(size=shape), spreads, (len(groups), 30, VARIABLES)
        )
        table = samples(rows.reshape(-1, VARIABLES), [30] * len(groups))
        result = compare_groups(table, groups, permutations=199, random_state=seed)
        band = result.differences
        yield {
            "PERMANOVA rejects": plain_permanova(table, groups, random) <= 0.05,
            "`compare_groups` rejects": result.pvalue <= 0.05,
            "Its bands cover": (band["lower"] * band["upper"] <= 0).all(),
        }


def unequal_rows(population, rows):
    random, groups = np.random.default_rng(0), np.arange(2).repeat(15)
    sizes = np.take(rows, groups)
    for seed in range(RUNS):
        table = samples(population.rvs((sizes.sum(), VARIABLES), random_state=random), sizes)
        result = compare_groups(table, groups, permutations=199, random_state=seed)
        yield {"`compare_groups` rejects": result.pvalue <= 0.05}


def unequal_densities(rows):
    random, groups = np.random.default_rng(0), np.arange(2).repeat(15)
    edges = np.linspace(0, 10, 41)
    for seed in range(RUNS):
        drawn = [random.lognormal(size=size).clip(0, 10) for size in np.take(rows, groups)]
        counts = np.array([np.histogram(sample, edges)[0] for sample in drawn])
        sets = {
            "Kernel estimates": DensitySet.from_samples(drawn),
            "Histograms of counts": DensitySet.from_histograms(counts, edges),
            "Histograms of shares": DensitySet.from_histograms(counts / counts.sum(), edges),
        }
        compare = partial(compare_groups, groups=groups, permutations=199, random_state=seed)
        yield {name: compare(densities).pvalue <= 0.05 for name, densities in sets.items()}


def from_one_population(population):
    random, sizes = np.random.default_rng(0), np.geomspace(3, 200, 30).astype(int)
    for _ in range(RUNS):
        table = samples(population.rvs((sizes.sum(), VARIABLES), random_state=random), sizes)
        yield {
            "`compare_groups(table)` rejects": compare_groups(table).pvalue <= 0.05,
            "`find_outliers` names an object": bool(find_outliers(table).unusual),
        }


def intervals_from_one_population(population):
    random = np.random.default_rng(0)
    for _ in range(RUNS):
        centres = population.rvs((30, VARIABLES), random_state=random)
        radii = random.lognormal(0, 0.5, centres.shape)
        table = QuantileTable.from_intervals(centres - radii, centres + radii)
        yield {"`find_outliers` names an object": bool(find_outliers(table).unusual)}


def rates(trials, title):
    frame = pd.DataFrame({name: pd.DataFrame(runs).mean() for name, runs in trials.items()})
    return frame.T.rename_axis(title).map("{:.1%}".format)


def tables():
    trials = {f"{sizes}; {scales}": between_groups(sizes, scales) for sizes, scales in DESIGNS}
    yield "Groups with the same mean distribution", rates(trials, "Sizes; deviations")
    trials = {
        f"{name}; {rows}": unequal_rows(population, rows)
        for name, population in (("normal", stats.norm()), ("lognormal", stats.lognorm(1)))
        for rows in ((10, 100), (2, 50))
    }
    yield "Two groups of 15 samples from one population", rates(trials, "Rows; their numbers")
    trials = {str(rows): unequal_densities(rows) for rows in ((10, 100), (100, 1000))}
    yield "The same as densities of one lognormal variable", rates(trials, "Numbers of rows")
    populations = {
        "normal": stats.norm(),
        "lognormal": stats.lognorm(1),
        "1 in 3% of the rows, else 0": stats.bernoulli(0.03),
    }
    trials = {name: from_one_population(rows) for name, rows in populations.items()}
    yield "30 samples of 3 to 200 rows from one population", rates(trials, "Rows")
    populations = {"normal": stats.norm(), "exponential": stats.expon()}
    trials = {name: intervals_from_one_population(each) for name, each in populations.items()}
    yield "30 intervals from one population", rates(trials, "Centres")
