"""Could all the objects be samples from one population?"""

import numpy as np
import pandas as pd
from scipy.special import betaincc

from qmlib.core.container import require_container
from qmlib.core.names import cell_name
from qmlib.core.plotting import Plottable
from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.quantiles.distributions import Distributions
from qmlib.quantiles.table import QuantileTable
from qmlib.statistics.aspects import ASPECTS, by_variable

# The rows of all objects together are cut into classes at these levels.
_LEVELS = np.r_[0.01, 0.03, 0.06, np.arange(1, 10) / 10, 0.94, 0.97, 0.99]
_POWERS = 4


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
        columns = zip(progress(table.distributions, "Ranking rows"), table.counts.T, strict=True)
        found = [_rank_tests(shares_below(column, counts), counts) for column, counts in columns]
        mean_ranks, tests = zip(*found, strict=True)
        self.mean_ranks = pd.DataFrame(np.transpose(mean_ranks), table.index, index)
        observed, expected, pvalues = np.transpose(tests, (2, 0, 1))
        pvalues = np.minimum(pvalues * max(np.count_nonzero(expected), 1), 1)
        self.pvalue = float(pvalues.min())
        pvalues = np.minimum.reduceat(pvalues, [0, 1, 2], 1)  # the last two powers are both shape
        beyond = np.add.reduceat(observed - expected, [0, 1, 2], 1)
        self.share_explained = float(max(beyond.sum(), 0) / (observed.sum() or 1))
        self.by_aspect = pd.DataFrame(pvalues, index, ASPECTS)
        self.by_variable = by_variable(beyond, observed.sum(axis=1), pvalues, index)

    def __repr__(self) -> str:
        return (
            f"SamplingComparison({len(self.counts):,} objects, pvalue={self.pvalue:.3g}, "
            f"share_explained={self.share_explained:.3f})"
        )


def shares_below(column: Distributions, weights: Floats, levels: Floats = _LEVELS) -> Floats:
    """Each object's share up to each of some quantiles of the objects' weighted mixture."""
    probability, owner = column.probability, column.owner
    mixture = probability * weights[owner]
    cuts = np.unique(np.quantile(column.upper, levels, weights=mixture, method="inverted_cdf"))
    # Counting an object's bins that end by a cut finds the one bin that may lie across it.
    ended = np.zeros((len(column), len(cuts) + 1), np.intp)
    np.add.at(ended, (owner, np.searchsorted(cuts, column.upper)), 1)
    starts, lasts = column.offsets[:-1, None], column.offsets[1:, None] - 1
    at = np.minimum(starts + ended.cumsum(axis=1)[:, :-1], lasts)
    beyond, widths = (column.upper[at] - cuts).clip(0), column.upper[at] - column.lower[at]
    above = beyond / np.where(beyond > 0, np.maximum(beyond, widths), 1)
    return (column.cumulative[at] - probability[at] * above).clip(0, 1)


def _with_counts(table: object) -> QuantileTable:
    if len(require_container(table)) < 2:
        raise ValueError("A comparison needs at least two objects.")
    if not isinstance(table, QuantileTable):
        raise ValueError("These densities do not keep their rows, so give groups to compare.")
    for i, j in np.argwhere(np.isnan(table.counts))[:1]:
        raise ValueError(
            f"{cell_name(table.objects[i], table.variables[j])}: the number of rows is not known, "
            "so neither is the sampling error. Give groups to compare, or use table.with_counts."
        )
    return table


def _rank_tests(below: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Test whether samples with these `shares_below` and numbers of rows have one population.

    Returns each object's mean rank, in standard deviations of one row's, and for each of the
    first four powers of the rank its R², the mean of R² by chance, and its p-value.
    """
    shares = np.diff(below, prepend=0, append=1)
    pooled = counts @ shares / counts.sum()
    means, tests = np.zeros((_POWERS, len(counts))), np.tile([0.0, 0.0, 1.0], (_POWERS, 1))
    for power, scores in enumerate(_rank_scores(pooled)):
        means[power] = shares @ scores
        tests[power] = _dealt_at_random(means[power], counts, pooled @ scores**4)
    return means[0], tests


def _rank_scores(pooled: Floats) -> Floats:
    """The first four powers of each class's middle rank, made uncorrelated and of variance 1."""
    ranks, filled = pooled.cumsum() - pooled / 2, pooled > 1e-12
    powers = np.vander(ranks, min(filled.sum(), _POWERS + 1), increasing=True)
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
