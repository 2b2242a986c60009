"""How unusual is each object, on which variable, and is any too unusual for chance?"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from qmlib.core.plotting import Plottable
from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.densities.density_set import DensitySet
from qmlib.quantiles.table import QuantileTable
from qmlib.statistics.aspects import ASPECTS, as_table_if_possible, aspects_of, variables_of
from qmlib.statistics.sampling import sample_pvalues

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

    def __init__(self, objects: QuantileTable | DensitySet) -> None:
        objects = as_table_if_possible(objects)
        if len(objects) < FEWEST_OBJECTS:
            raise ValueError(f"Finding what is usual takes at least {FEWEST_OBJECTS} objects.")
        variables = pd.Index(variables_of(objects), name="variable")
        noise, as_samples = _sampling(objects, len(variables))
        scores = _scores(objects, variables, noise)
        self.by_variable = pd.DataFrame(scores.max(axis=2), objects.index, variables)
        self.scores = self.by_variable.max(axis=1).rename("score")

        lasting = scores
        if noise.any():
            lasting = np.minimum(scores, _scores(_without_wild_rows(objects), variables, noise))
        freedom = min(len(objects) / 2 - 1, _MOST_FREEDOM)
        tests = max(scores.any(axis=0).sum(), 1)
        among_objects = 2 * stdtr(freedom, -lasting.max(axis=2)) * tests
        pvalues = np.maximum(among_objects, as_samples * len(variables)).min(axis=1) * len(objects)
        variable, aspect = np.divmod(scores.reshape(len(objects), -1).argmax(axis=1), len(ASPECTS))
        summary = self.scores.to_frame().assign(
            variable=variables[variable], aspect=np.take(ASPECTS, aspect), pvalue=pvalues.clip(0, 1)
        )
        self.summary = summary.sort_values("score", ascending=False, kind="stable")
        self.unusual = list(self.summary.index[self.summary["pvalue"] <= 0.05])

    def __repr__(self) -> str:
        return f"Outliers({len(self.unusual):,} of {len(self.scores):,} objects are unusual)"


def find_outliers(objects: QuantileTable | DensitySet) -> Outliers:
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


def outlier_scores(objects: QuantileTable | DensitySet) -> pd.Series:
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


def _sampling(objects: QuantileTable | DensitySet, variables: int) -> tuple[Floats, Floats]:
    """σ²/n, and `sample_pvalues`, for each object and variable. Both are 0 where n is not known."""
    noise, pvalues = np.zeros((2, len(objects), variables))
    if isinstance(objects, QuantileTable):
        for j, column in enumerate(progress(objects.distributions, "Sampling errors")):
            known = np.flatnonzero(~np.isnan(objects.counts[:, j]))
            counts = objects.counts[known, j]
            if (counts > 1).any():
                column = column.take(known)
                variances = column.moments()[:, 1] ** 2
                variances = variances.clip(0, _high(variances[counts > 1]))
                noise[known, j] = counts @ variances / (counts - 1).clip(0).sum() / counts
                pvalues[known, j] = sample_pvalues(column, counts)
    return noise, pvalues


def _without_wild_rows(objects: Any) -> QuantileTable:
    """Each sample without its two lowest and two highest rows, but with its middle half."""
    shares = np.nan_to_num(2 / objects.counts).clip(0, 0.25)
    columns = [column.trimmed(shares[:, [j]]) for j, column in enumerate(objects.distributions)]
    return QuantileTable.from_distributions(columns, (0, 1), variables=objects.variables)


def _scores(objects: QuantileTable | DensitySet, variables: pd.Index, noise: Floats) -> Floats:
    """The score of each object on each variable and aspect."""
    scores = np.zeros((len(objects), len(variables), len(ASPECTS)))
    for variable, aspect, points, unit in aspects_of(objects):
        j = variables.get_loc(variable)
        scores[:, j, ASPECTS.index(aspect)] = _aspect_scores(points, aspect, noise[:, j] / unit**2)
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
