"""Whether the objects differ at all, along which lines, and which of them stand out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from qmlib.quantiles.table import QuantileTable
from qmlib.report.tables import centre, moments
from qmlib.report.wording import (
    SIGNIFICANCE,
    Finding,
    MinorFinding,
    is_unnamed,
    named,
    number,
    numbers,
    p_is,
    percent,
    series,
)


def differ(sampling: Any, variable: str | None = None) -> bool:
    """Whether the objects differ beyond sampling error. Where that is unknown, they may."""
    if sampling is None:
        return True
    return bool(sampling.by_variable["pvalue"].get(variable, sampling.pvalue) <= SIGNIFICANCE)


def on_sampling(table: QuantileTable, sampling: Any) -> Iterator[str]:
    """Whether the objects differ by more than samples from one population would."""
    if not np.ptp(table.values, axis=0).any():
        yield Finding(f"The {len(table):,} objects are all alike.")
    elif not differ(sampling):
        yield Finding(
            f"There is no clear sign that the {len(table):,} objects differ: samples from one "
            f"population could differ as much ({p_is(sampling.pvalue)}). The pictures may show "
            "only sampling noise."
        )
    elif sampling is not None:
        alike = [name for name in table.variables if not differ(sampling, name)]
        yield (
            "The objects differ by more than samples from one population would "
            f"({p_is(sampling.pvalue)}, taking the rows as independent)."
        ) + f" There is no clear difference in {series(alike)}." * bool(alike)


def on_range(table: QuantileTable, variable: str, sampling: Any) -> Iterator[str]:
    """The lowest and the highest mean of a variable."""
    column = table.select(variable)
    means = moments(column)[variable]
    if differ(sampling, variable) and means.max() > means.min():
        ends = [means.argmin(), means.argmax()]
        rows = [f", {n:,.0f} rows" if n in range(2, 30) else "" for n in column.counts[ends, 0]]
        low, high = (
            f"{value} ({named(table.objects[end], 'object')}{few})"
            for value, end, few in zip(numbers(means.iloc[ends]), ends, rows, strict=True)
        )
        lead = "The" if is_unnamed(table.variables) else f"In {variable}, the"
        yield MinorFinding(f"{lead} objects' {centre(column)}s run from {low} to {high}.")


def on_link(table: QuantileTable, sampling: Any) -> Iterator[str]:
    """The two variables whose means go together most closely, if that is beyond chance.

    The noise in two means of the same rows is correlated too, so a variable counts only if the
    objects differ in its location by more than sampling error.
    """
    means = moments(table, "mean")
    if sampling is not None:
        means = means.loc[:, sampling.by_aspect["location"] <= SIGNIFICANCE]
    ranks = means.loc[:, means.nunique() > 1].rank()
    if (pairs := ranks.shape[1] * (ranks.shape[1] - 1) // 2) == 0:
        return
    strength = np.triu(np.corrcoef(ranks.T), 1)
    # By chance, Spearman's correlation has the variance 1 / (n − 1), and lighter tails than normal.
    pvalues = 2 * pairs * ndtr(-np.abs(strength) * np.sqrt(len(table) - 1))
    if not (clear := int((pvalues <= SIGNIFICANCE).sum())):
        return
    i, j = np.unravel_index(np.abs(strength).round(9).argmax(), strength.shape)
    text = (
        f"Objects with higher {ranks.columns[i]} tend to have "
        f"{'higher' if strength[i, j] > 0 else 'lower'} {ranks.columns[j]}: the rank correlation "
        f"of their means is {number(strength[i, j], 2 + int(abs(strength[i, j]) > 0.99))}."
    )
    if clear > 1:
        text += f" In all, {clear:,} pairs of variables are clearly linked, and none more strongly."
    # A weak link is no headline, and nor is a variable that merely repeats another.
    yield MinorFinding(text) if 0.3 <= abs(strength[i, j]) <= 0.99 else text


def on_map(pca: Any) -> Iterator[str]:
    """How much of the differences the map shows, and where its two axes lie."""
    shares = pca.explained_variance_ratio_[:2]
    if not len(shares := shares[shares > 1e-9]):
        return
    yield f"The map shows {percent(shares.sum())} of the variance."
    if len(pca.variable_shares_) > 1:
        for component in pca.variable_shares_.columns[: len(shares)]:
            largest = pca.variable_shares_[component].round(9).nlargest(3)
            largest = largest[largest >= max(largest.max() / 10, 0.005)]
            if parts := [f"{name} ({percent(share)})" for name, share in largest.items()]:
                yield f"{component} draws most on {series(parts)}."


def on_outliers(reasons: pd.DataFrame, sampling: Any = None, noun: str = "object") -> Iterator[str]:
    """Which objects are too unusual for chance. `reasons` is from `tables.reasons`."""
    odd = reasons[reasons["p-value"] <= 0.05]  # as in find_outliers, whose bound is far from tight
    if odd.empty or not differ(sampling):
        yield (
            f"The test confirms no {noun} as unusual. It is cautious, so a high score deserves a "
            "look even without a small p-value."
        )
        return
    first, others = named(odd.index[0], noun), list(odd.index[1:])
    text = f"Among the {noun}s, {first} stands out for its {odd['why'].iloc[0]}."
    if others:
        text += f" So do{'es' * (len(others) == 1)} {series(others, 3)}, for reasons given below."
    yield Finding(text)
