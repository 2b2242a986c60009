"""Do known groups of objects differ, on which variables, and how?"""

from functools import cached_property
from itertools import combinations
from numbers import Integral
from typing import Any, overload

import numpy as np
import pandas as pd
from scipy.stats import kruskal
from sklearn.utils import check_scalar

from qmlib.core.container import one_per_object
from qmlib.core.plotting import Plottable
from qmlib.core.progress import progress
from qmlib.core.types import Floats, Labels
from qmlib.densities.density_set import DensitySet, Objects
from qmlib.densities.marginals import marginals
from qmlib.quantiles.table import QuantileTable
from qmlib.statistics.anova import Aspect, anova_pvalues, simultaneous_intervals
from qmlib.statistics.aspects import (
    ASPECTS,
    as_rows_if_possible,
    aspects_of,
    by_variable,
    each_variable,
    unbiased_aspects,
)
from qmlib.statistics.coordinates import variables_of
from qmlib.statistics.permutations import Design, adjusted_pvalues
from qmlib.statistics.sampling import SamplingComparison

MOST_GROUPS, MOST_PAIRED_GROUPS = 1000, 100
_MOST_ROW_RATIO = 1.5  # past it, simulated densities of two variables give false alarms
BAND_LEVELS = np.linspace(0.05, 0.95, 19)


class GroupComparison(Plottable):
    """What `compare_groups` finds. `pairs` and `differences` are computed when first read.

    Attributes
    ----------
    pvalue : float
        For the claim that the groups have the same mean distribution on every variable.
    share_explained : float
        The share of the variance between objects, or between those of a block, that lies between
        the groups. By chance alone it is about (groups − 1) / (objects − 1).
    by_variable : DataFrame
        Each variable's `pvalue` and `share_explained`, and how much of the groups' difference is
        `location`, `spread` and `shape`. Those three sum to 1.
    by_aspect : DataFrame
        The p-values of each variable's location, spread and shape. These and the variables' are
        adjusted together, so the chance of any false finding is that of a single test.
    sizes : Series
        The number of objects in each group.
    """

    _plot_function = "plot_group_differences"

    def __init__(
        self, objects: Objects, groups: Any, blocks: Any, permutations: int, random_state: Any
    ) -> None:
        self._objects, self.permutations = as_rows_if_possible(objects), permutations
        group, names = pd.factorize(one_per_object(groups, objects, "group"), sort=True)
        block = np.zeros_like(group) if blocks is None else one_per_object(blocks, objects, "block")
        self._design = design = Design(group, block)
        self.sizes = pd.Series(design.sizes, pd.Index(names, name="group"), name="objects")
        self._check_design()
        _check_row_counts(self._objects, group)
        self._seed = int(np.random.default_rng(random_state).integers(2**63))

        index = pd.Index(variables_of(self._objects), name="variable")
        between, total = np.zeros((len(index), len(ASPECTS))), np.zeros(len(index))
        self._aspects: list[Aspect] = []
        places = []
        for j, variable in enumerate(each_variable(self._objects)):
            unbiased = unbiased_aspects(variable) if isinstance(variable, QuantileTable) else {}
            for aspect, points in aspects_of(variable)[0].items():
                place, centred = (j, ASPECTS.index(aspect)), design.centred(points)
                between[place] = design.between(centred)
                total[j] += np.vdot(centred, centred)
                tested = unbiased.get(aspect) or Aspect(points, *np.zeros((2, len(points))))
                self._aspects.append(tested.standardised(design))
                places.append(place)

        self.pvalue, pvalues = 1.0, np.ones_like(between)
        if places:
            adjusted = adjusted_pvalues(*self._test(self._aspects, design, 0), len(places))
            self.pvalue = float(adjusted.min())
            pvalues[tuple(np.transpose(places))] = adjusted[:-1]
        self.share_explained = float(between.sum() / (total.sum() or 1))
        self.by_aspect = pd.DataFrame(pvalues, index, ASPECTS)
        self.by_variable = by_variable(between, total, pvalues, index)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The `pvalue` of each pair of groups, adjusted for the number of pairs."""
        if len(self.sizes) > MOST_PAIRED_GROUPS:
            raise ValueError(
                f"Pairs are tested for up to {MOST_PAIRED_GROUPS} groups, not {len(self.sizes):,}. "
                "`differences` shows which groups stand out."
            )
        pairs, group = list(combinations(range(len(self.sizes)), 2)), self._design.group
        observed, smallest = np.ones(len(pairs)), np.ones(self.permutations)
        for number, pair in enumerate(progress(pairs if self._aspects else [], "Pairs of groups")):
            rows = np.flatnonzero(np.isin(group, pair))
            design = Design(group[rows], self._design.block[rows])
            own, shuffled = self._test([each.take(rows) for each in self._aspects], design, number)
            observed[number], smallest = own.min(), np.minimum(smallest, shuffled)
        names = [self.sizes.index[list(side)] for side in zip(*pairs, strict=True)]
        index = pd.MultiIndex.from_arrays(names, names=["first", "second"])
        tests = len(pairs) * len(self._aspects)
        return pd.DataFrame({"pvalue": adjusted_pvalues(observed, smallest, tests)}, index)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each group's mean quantiles less the average of the groups', from 5% to 95%.

        Of two groups, it is the second less the first. The band from `lower` to `upper` holds at
        95% for all groups, variables and levels at once. Densities of several variables are
        shown by their marginals. These are the quantiles as observed, and those of small samples
        lie closer together, which `pvalue` allows for and the band does not.
        """
        variables, curves = _quantile_curves(self._objects)
        names = list(self.sizes.index)
        contrasts = np.eye(len(names)) - 1 / len(names)
        if len(names) == 2:
            contrasts, names = np.array([[-1.0, 1.0]]), [f"{names[1]} − {names[0]}"]
        random = np.random.default_rng(self._seed)
        middle, margin = simultaneous_intervals(
            curves, contrasts, self._design, self.permutations, random
        )
        index = pd.MultiIndex.from_product(
            [names, variables, BAND_LEVELS.round(2)], names=["group", "variable", "level"]
        )
        ends = {"difference": middle, "lower": middle - margin, "upper": middle + margin}
        return pd.DataFrame({name: values.ravel() for name, values in ends.items()}, index)

    def __repr__(self) -> str:
        return (
            f"GroupComparison({len(self.sizes)} groups, pvalue={self.pvalue:.3g}, "
            f"share_explained={self.share_explained:.3f})"
        )

    def _test(self, aspects: list[Aspect], design: Design, number: int) -> tuple[Floats, Floats]:
        random = np.random.default_rng([self._seed, number])
        return anova_pvalues(aspects, design, self.permutations, random)

    def _check_design(self) -> None:
        if len(self.sizes) < 2:
            raise ValueError(f"All the objects are in one group, {str(self.sizes.index[0])!r}.")
        if self.sizes.max() < 2:
            raise ValueError(
                "Every group has just one object. To ask whether the objects themselves differ, "
                "call compare_groups(table) with no groups."
            )
        if len(self.sizes) > MOST_GROUPS:
            raise ValueError(f"There are {len(self.sizes):,} groups; the limit is {MOST_GROUPS:,}.")
        rank = np.linalg.matrix_rank(self._design.information, tol=1e-6, hermitian=True)
        if rank < len(self.sizes) - 1:
            raise ValueError(
                "Some groups never share a block with the others, so a difference between the "
                "groups cannot be told from one between the blocks."
            )


@overload
def compare_groups(objects: Objects, groups: None = None) -> SamplingComparison: ...  # type: ignore[overload-overlap]


@overload
def compare_groups(
    objects: Objects,
    groups: Any,
    *,
    blocks: Any = None,
    permutations: int = 999,
    random_state: int | None = 0,
) -> GroupComparison: ...


def compare_groups(
    objects: Objects,
    groups: Any = None,
    *,
    blocks: Any = None,
    permutations: int = 999,
    random_state: int | None = 0,
) -> GroupComparison | SamplingComparison:
    """Test whether groups of objects differ or, without groups, whether the objects themselves do.

    Each variable's location, spread and shape is tested alone, and all are tested together, by an
    analysis of variance that lets the groups differ in size and in how much their objects vary.
    A table is tested on its L-moments, so objects with few rows do not look narrower than others,
    and a group of such objects is taken to vary at least as much as their fewer rows imply.
    Shuffling the labels then shows how small the smallest of those p-values is by chance.
    The objects must be independent, which neighbouring days or places seldom are.

    Parameters
    ----------
    objects : QuantileTable or DensitySet
    groups : Series or dictionary by object name, list, or the name of an attribute, optional
        Each object's group. Without groups, the question is whether the objects differ by more
        than samples from one population would. That needs a table made from rows or counts.
    blocks : the same, optional
        Compare only objects of the same block, such as a month or a patient.
    permutations : int, default 999
        The smallest possible p-value is 1 / (permutations + 1).
    random_state : int or None, default 0

    Returns
    -------
    GroupComparison or, without groups, SamplingComparison
        Both have `pvalue`, `share_explained`, the tables `by_variable` and `by_aspect`, and
        `plot()`. The first also has the tables `pairs` and `differences`.

    Examples
    --------
    >>> radius = np.r_[np.linspace(1, 2, 8), np.linspace(3, 4, 8)]
    >>> table = QuantileTable.from_intervals(5 - radius, 5 + radius)
    >>> result = compare_groups(table, ["narrow"] * 8 + ["wide"] * 8)
    >>> result.pvalue < 0.01
    True
    >>> result.by_variable[["location", "spread", "shape"]].round(9).to_numpy()
    array([[0., 1., 0.]])
    """
    check_scalar(permutations, "permutations", Integral, min_val=1)
    if groups is not None:
        return GroupComparison(objects, groups, blocks, permutations, random_state)
    if blocks is not None:
        raise ValueError("Blocks need groups to compare within them.")
    return SamplingComparison(as_rows_if_possible(objects))


def _check_row_counts(objects: Objects, group: Labels) -> None:
    """Densities of several variables look different merely for having come from fewer rows."""
    if isinstance(objects, QuantileTable) or np.isnan(objects.counts).any():
        return
    counts = [objects.counts[group == number] for number in range(group.max() + 1)]
    fewest, *_, most = sorted(map(np.median, counts))
    if most > _MOST_ROW_RATIO * fewest and kruskal(*counts).pvalue < 0.05:
        raise ValueError(
            f"One group's densities come from about {fewest:,.0f} rows each and another's from "
            f"{most:,.0f}, which alone makes densities of several variables differ. Compare a "
            "QuantileTable of the same rows, which allows for that, or draw equally many rows."
        )


def _quantile_curves(objects: Objects) -> tuple[list[str], Floats]:
    """The variables, and for each object its quantiles on all of them at the band's levels."""
    if isinstance(objects, DensitySet):
        parts = marginals(objects)
        curves = [part.to_quantiles(BAND_LEVELS).values[:, 0] for part in parts.values()]
        return list(parts), np.hstack(curves)
    curves = [column.quantiles(BAND_LEVELS) for column in objects.distributions]
    return list(objects.variables), np.hstack(curves)
