"""How unusual is each object, on which variable, and is any too unusual for chance?"""

import numpy as np
import pandas as pd
from scipy.special import betainc, ndtri, stdtr

from qmlib.core.plotting import Plottable
from qmlib.core.types import Floats
from qmlib.densities.density_set import DensitySet, Objects
from qmlib.quantiles.distributions import Distributions
from qmlib.quantiles.table import QuantileTable
from qmlib.statistics.aspects import ASPECTS, as_rows_if_possible, aspects_of, each_variable
from qmlib.statistics.coordinates import variables_of
from qmlib.statistics.sampling import shares_below

FEWEST_OBJECTS = 3
_CONTAMINATION = 0.1  # this share of the objects may be wild without moving the yardstick
_NORMAL_REACH = ndtri(1 - _CONTAMINATION / 2)
_MOST_SKEW = 0.5  # more would hide a far object wherever the others lie in clusters
_MOST_FREEDOM = 10  # real objects have heavier tails than the normal distribution


class Outliers(Plottable):
    """What `find_outliers` finds.

    Attributes
    ----------
    scores : Series by object
        As `outlier_scores` gives them.
    by_variable : DataFrame, objects × variables
        The score on each variable. An object's score is the largest in its row.
    summary : DataFrame, from the highest score down
        Each object's `score`, the `variable` and `aspect` that gave it, and a `pvalue` that is
        adjusted for the number of objects and variables.
    unusual : list of names
        The objects with a p-value of at most 0.05. It is empty if none stands out.
    """

    _plot_function = "plot_outliers"

    def __init__(self, objects: Objects) -> None:
        objects = as_rows_if_possible(objects)
        if len(objects) < FEWEST_OBJECTS:
            raise ValueError(f"Finding what is usual takes at least {FEWEST_OBJECTS} objects.")
        variables = pd.Index(variables_of(objects), name="variable")
        measured = [_measured(variable) for variable in each_variable(objects)]
        scores, among_objects, as_samples = (np.stack(x, 1) for x in zip(*measured, strict=True))
        self.by_variable = pd.DataFrame(scores.max(axis=2), objects.index, variables)
        self.scores = self.by_variable.max(axis=1).rename("score")

        tests = max(scores.any(axis=0).sum(), 1)
        pvalues = np.maximum(among_objects * tests, as_samples * len(variables))
        pvalues = pvalues.min(axis=1) * len(objects)
        variable, aspect = np.divmod(scores.reshape(len(objects), -1).argmax(axis=1), len(ASPECTS))
        summary = self.scores.to_frame().assign(
            variable=variables[variable], aspect=np.take(ASPECTS, aspect), pvalue=pvalues.clip(0, 1)
        )
        self.summary = summary.sort_values("score", ascending=False, kind="stable")
        self.unusual = list(self.summary.index[self.summary["pvalue"] <= 0.05])

    def __repr__(self) -> str:
        return f"Outliers({len(self.unusual):,} of {len(self.scores):,} objects are unusual)"


def find_outliers(objects: Objects) -> Outliers:
    """Score how unusual each object is, say on which variable, and name those beyond chance.

    An object is named if its score is too large for Student's t with at most 10 degrees of
    freedom. If it is a sample, the score must also stay so without its two lowest and two highest
    rows, and its rows must be too uneven to be drawn from all the rows. So a wild row can give an
    object the top score without getting it named.
    Odd combinations of usual values are not sought.

    Parameters
    ----------
    objects : QuantileTable or DensitySet

    Returns
    -------
    Outliers
        It has the list `unusual`, the tables `summary` and `by_variable`, `scores` and `plot()`.

    Examples
    --------
    >>> lower = np.linspace(0, 1, 20)
    >>> find_outliers(QuantileTable.from_intervals(lower, lower + 1)).unusual
    []
    >>> lower[4] = 9
    >>> found = find_outliers(QuantileTable.from_intervals(lower, lower + 1))
    >>> found.unusual, found.summary["aspect"].iloc[0]
    (['object 5'], 'location')
    """
    return Outliers(objects)


def outlier_scores(objects: Objects) -> pd.Series:
    """How far each object lies from the typical one, in standard deviations.

    The score is the largest over the location, spread and shape of every variable. The standard
    deviation is √(τ² + σ²/n), where τ² is the variance between objects, σ² that between one
    object's rows, and n this object's number of rows. So a small sample must stray further.
    `find_outliers` adds the variable, a p-value and a picture.

    Parameters
    ----------
    objects : QuantileTable or DensitySet

    Returns
    -------
    Series by object

    Examples
    --------
    >>> table = QuantileTable.from_intervals([0, 1, 2, 1, -9], [4, 5, 6, 6, 14], list("abcde"))
    >>> outlier_scores(table).idxmax()
    'e'
    """
    return Outliers(objects).scores


def _measured(variable: Objects) -> tuple[Floats, Floats, Floats]:
    """One variable's scores, and each object's p-values among the objects and as a sample."""
    noise, as_samples = _sampling_variances(variable), np.zeros(len(variable))
    scores = _scores(variable, noise)
    among_objects = _chance(scores)
    # The slow checks can only raise a p-value, so they are skipped if every one will come to 1.
    if isinstance(variable, QuantileTable) and noise.any() and among_objects.min() < 1 / len(noise):
        among_objects = _chance(np.minimum(scores, _scores(_without_wild_rows(variable), noise)))
        known = np.flatnonzero(noise)
        column, counts = variable.distributions[0].take(known), variable.counts[known, 0]
        as_samples[known] = _sample_pvalues(column, counts)
    return scores, among_objects, as_samples


def _chance(scores: Floats) -> Floats:
    return 2 * stdtr(min(len(scores) / 2 - 1, _MOST_FREEDOM), -scores.max(axis=1))


def _sampling_variances(variable: Objects) -> Floats:
    """Each object's σ²/n, or 0 where n is not known."""
    if isinstance(variable, DensitySet) or not (variable.counts > 1).any():
        return np.zeros(len(variable))
    counts, variances = variable.counts[:, 0], variable.distributions[0].moments()[:, 1] ** 2
    variances = variances.clip(0, _high(variances[counts > 1]))
    return np.nan_to_num(np.nansum(counts * variances) / np.nansum((counts - 1).clip(0)) / counts)


def _sample_pvalues(column: Distributions, counts: Floats) -> Floats:
    """For each object, a bound on the chance that a sample of all the rows would be as uneven.

    It is a binomial test at each cut, so it holds for any distribution, with ties or wild tails.
    """
    shares, rows = shares_below(column, counts), counts[:, None]
    pooled, below = (counts @ shares / counts.sum()).clip(1e-9, 1 - 1e-9), shares * rows
    as_many = betainc(below.clip(1e-12), rows - below + 1, pooled)
    as_few = betainc((rows - below).clip(1e-12), below + 1, 1 - pooled)
    return np.minimum(2 * len(pooled) * np.minimum(as_many, as_few).min(axis=1), 1)


def _without_wild_rows(variable: QuantileTable) -> QuantileTable:
    """Each sample without its two lowest and two highest rows, but with its middle half."""
    column = variable.distributions[0].trimmed(np.nan_to_num(2 / variable.counts).clip(0, 0.25))
    return QuantileTable.from_distributions([column], (0, 1))


def _scores(variable: Objects, noise: Floats) -> Floats:
    """The score of each object on each aspect."""
    scores = np.zeros((len(variable), len(ASPECTS)))
    aspects, unit = aspects_of(variable)
    for aspect, points in aspects.items():
        scores[:, ASPECTS.index(aspect)] = _aspect_scores(points, aspect, noise / unit**2)
    return scores


def _aspect_scores(points: Floats, aspect: str, noise: Floats) -> Floats:
    # Small samples look narrower than they are, so they have less say in what is typical.
    weights = 1 / noise.clip(np.quantile(noise, 0.25)) if noise.all() else np.ones(len(points))
    offsets = points - np.quantile(points, 0.5, axis=0, weights=weights, method="inverted_cdf")
    if aspect == "shape":  # in many dimensions every object is some way from the median
        distances = _standardised(np.linalg.norm(offsets, axis=1), noise)
        return _without_skew(_standardised(distances - np.median(distances), 0)).clip(0)
    if aspect == "spread":  # spreads vary by ratios, so the large ones are put on a log scale
        offsets = np.minimum(offsets, points.mean() * np.log1p(offsets.clip(0) / points.mean()))
    return np.abs(_without_skew(_standardised(offsets[:, 0], noise)))


def _standardised(deviations: Floats, noise: Floats | float) -> Floats:
    """Divide by √(τ² + noise), with the τ² that leaves a normal share of the objects far out."""
    between = _high((deviations / _NORMAL_REACH) ** 2 - noise)
    # Where nearly all objects agree exactly, the others still get finite scores.
    least = max(1e-6 * np.square(deviations).mean(), 1e-12)
    return deviations / np.sqrt(np.maximum(max(between, 0) + noise, least))


def _without_skew(z: Floats) -> Floats:
    """Draw in the longer tail, by the inverse of Tukey's g-distribution: log(1 + gz) / g.

    g comes from the ratio of the two tails' lengths, less about half its standard error.
    """
    low, high = np.abs(np.quantile(z, [_CONTAMINATION, 1 - _CONTAMINATION])) + 1e-9
    g = abs(np.log(high / low)) / ndtri(1 - _CONTAMINATION) - 0.75 / np.sqrt(len(z))
    g = np.clip(g, 1e-9, _MOST_SKEW)
    drawn_in = np.log1p(g * np.abs(z)) / np.log1p(g * _NORMAL_REACH) * _NORMAL_REACH
    return np.where((z > 0) == (high > low), np.sign(z) * drawn_in, z)


def _high(values: Floats) -> float:
    """The largest value once the share that may be wild is set aside."""
    return np.quantile(values, 1 - _CONTAMINATION, method="lower")
