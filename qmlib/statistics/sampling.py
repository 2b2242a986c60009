"""Could all the objects be samples from one population?"""

import numpy as np
import pandas as pd
from scipy.special import betainc, betaincc

from qmlib.core.container import require_container
from qmlib.core.names import cell_name
from qmlib.core.plotting import Plottable
from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.quantiles.distributions import Distributions
from qmlib.quantiles.table import QuantileTable
from qmlib.statistics.aspects import ASPECTS

# The rows of all objects together are cut into classes at these levels.
_CUTS = np.r_[0.01, 0.03, 0.06, np.arange(1, 10) / 10, 0.94, 0.97, 0.99]


class SamplingComparison(Plottable):
    """What `compare_groups` finds without groups: whether objects differ beyond sampling error.

    The rows of all objects are ranked together, in 16 classes. Their mean rank tests location, as
    in Kruskal and Wallis's test. Its square tests spread, and its third and fourth powers test
    shape. Each p-value comes from the exact mean and variance that dealing the rows out at random
    would give. The rows must be independent, which the hours of a day are not.

    Attributes
    ----------
    pvalue : float
        For the claim that all objects are samples from one population.
    share_explained : float
        The share of the objects' differences in rank that is more than sampling would give.
    by_variable, by_aspect : DataFrames
        As in `GroupComparison`, with Bonferroni's adjustment.
    mean_ranks, counts : DataFrames, objects × variables
        The mean rank of each object's rows, in standard deviations of one row's, and their number.
    """

    _plot_function = "plot_funnels"

    def __init__(self, table: object) -> None:
        table = _with_counts(table)
        index = pd.Index(table.variables, name="variable")
        self.counts = pd.DataFrame(table.counts, table.index, index)
        self.mean_ranks = self.counts * 0
        # For each variable and power of the rank: R², its mean by chance, and its p-value.
        found = np.tile([0.0, 0.0, 1.0], (len(index), 4, 1))
        for j, column in enumerate(progress(table.distributions, "Ranking rows")):
            counts = table.counts[:, j]
            shares = np.diff(shares_below(column, counts), prepend=0, append=1)
            pooled = counts @ shares / counts.sum()
            for power, scores in enumerate(_rank_scores(pooled)):
                found[j, power] = _dealt_at_random(shares @ scores, counts, pooled @ scores**4)
                if power == 0:
                    self.mean_ranks.iloc[:, j] = shares @ scores
        observed, expected, pvalues = found.transpose(2, 0, 1)
        pvalues = np.minimum(pvalues * max(np.count_nonzero(expected), 1), 1)
        self.pvalue = float(pvalues.min())
        self.by_aspect = pd.DataFrame(np.minimum.reduceat(pvalues, [0, 1, 2], 1), index, ASPECTS)
        beyond = np.add.reduceat(observed - expected, [0, 1, 2], 1)
        self.share_explained = float(max(beyond.sum(), 0) / (observed.sum() or 1))
        split = pd.DataFrame(beyond.clip(0), index, ASPECTS)
        shares_explained = pd.Series(beyond.sum(axis=1).clip(0), index) / observed.sum(axis=1)
        self.by_variable = split.div(split.sum(axis=1), axis=0).fillna(0)
        self.by_variable.insert(0, "share_explained", shares_explained.fillna(0))
        self.by_variable.insert(0, "pvalue", pvalues.min(axis=1))

    def __repr__(self) -> str:
        return (
            f"SamplingComparison({len(self.counts):,} objects, pvalue={self.pvalue:.3g}, "
            f"share_explained={self.share_explained:.3f})"
        )


def shares_below(column: Distributions, counts: Floats) -> Floats:
    """The share of each object's rows up to each of a few quantiles of all the rows together."""
    probability, widths = column.probability, column.upper - column.lower
    rows = probability * counts[column.owner]
    cuts = np.unique(np.quantile(column.upper, _CUTS, weights=rows, method="inverted_cdf"))
    shares = np.empty((len(column), len(cuts)))
    for k, cut in enumerate(cuts):
        below = (column.upper <= cut).astype(float)
        across = np.flatnonzero((column.lower < cut) & (cut < column.upper))
        below[across] = (cut - column.lower[across]) / widths[across]
        shares[:, k] = np.add.reduceat(probability * below, column.offsets[:-1])
    return shares.clip(0, 1)


def sample_pvalues(column: Distributions, counts: Floats) -> Floats:
    """For each object, a bound on the chance that a sample of all the rows would be as uneven.

    It is a binomial test at each cut, so it holds for any distribution, with ties or wild tails.
    """
    shares, rows = shares_below(column, counts), counts[:, None]
    pooled, below = (counts @ shares / counts.sum()).clip(1e-9, 1 - 1e-9), shares * rows
    as_many = betainc(below.clip(1e-12), rows - below + 1, pooled)
    as_few = betainc((rows - below).clip(1e-12), below + 1, 1 - pooled)
    return np.minimum(2 * len(pooled) * np.minimum(as_many, as_few).min(axis=1), 1)


def _with_counts(table: object) -> QuantileTable:
    if len(require_container(table)) < 2:
        raise ValueError("A comparison needs at least two objects.")
    if not isinstance(table, QuantileTable):
        raise ValueError("Densities do not keep their numbers of rows, so give groups to compare.")
    for i, j in np.argwhere(np.isnan(table.counts))[:1]:
        raise ValueError(
            f"{cell_name(table.objects[i], table.variables[j])}: the number of rows is not known, "
            "so neither is the sampling error. Give groups to compare, or use table.with_counts."
        )
    return table


def _rank_scores(pooled: Floats) -> Floats:
    """The first four powers of each class's middle rank, made uncorrelated and of variance 1."""
    ranks, filled = pooled.cumsum() - pooled / 2, pooled > 1e-12
    powers = np.vander(ranks, min(filled.sum(), 5), increasing=True)
    _, triangle = np.linalg.qr(powers * np.sqrt(pooled.clip(0))[:, None])
    return (powers @ np.linalg.inv(triangle) * np.sign(triangle.diagonal())).T[1:]


def _dealt_at_random(means: Floats, counts: Floats, kurtosis: float) -> tuple[float, float, float]:
    """R² of standard scores with these means, its mean by chance, and its p-value.

    A beta distribution is given R²'s mean and variance over all deals (Welch, 1938).
    """
    n, k = counts.sum(), len(counts)
    if n <= max(k, 3):
        return 0.0, 0.0, 1.0
    observed, mean = counts @ means**2 / n, (k - 1) / (n - 1)
    normal = 2 * (k - 1) * (n - k) / (n + 1)
    excess = (n - 1) * ((n + 1) * kurtosis - 3 * (n - 1)) / ((n - 2) * (n - 3))
    variance = (normal - excess * (normal / n + k**2 / n - (1 / counts).sum())) / (n - 1) ** 2
    if variance <= 1e-9 * mean**2:  # every deal gives the same R²
        return observed, mean, 1.0
    size = max(mean * (1 - mean) / variance - 1, 1e-9)
    return observed, mean, betaincc(mean * size, (1 - mean) * size, min(observed, 1 - 1e-12))
