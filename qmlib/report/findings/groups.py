"""Known groups: whether they differ, how, and how well they can be told apart."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from scipy.special import bdtr

from qmlib.quantiles.table import QuantileTable
from qmlib.report.tables import measures
from qmlib.report.wording import (
    SIGNIFICANCE,
    Finding,
    MinorFinding,
    counted,
    is_unnamed,
    named,
    numbers,
    p_is,
    percent,
    series,
)


def on_groups(comparison: Any, labels: pd.Series, noun: str = "object") -> Iterator[str]:
    """The result of `compare_groups`."""
    count, test = len(comparison.sizes), f"permutation test, {p_is(comparison.pvalue)}"
    groups = f"{count:,} groups by {labels.name}"
    if comparison.pvalue > SIGNIFICANCE:
        evidence = "only weak" if comparison.pvalue <= 0.05 else "no clear"
        yield Finding(f"There is {evidence} evidence that the {groups} differ ({test}).")
        return
    chance = (count - 1) / (comparison.sizes.sum() - 1)
    yield Finding(
        f"The {groups} differ ({test}). They account for {percent(comparison.share_explained)} "
        f"of the variance between the {noun}s, where chance would give {percent(chance)}."
    )


def on_contrasts(
    objects: Any, groups: pd.Series, shares: pd.DataFrame, headline: bool = True
) -> Iterator[str]:
    """How the groups differ on the first two variables of `shares`, from `tables.separation`."""
    if "p-value" in shares:
        shares = shares[shares["p-value"] <= SIGNIFICANCE]
    who = "The groups" if "p-value" in shares else f"The {groups.name}s"
    kind = MinorFinding if groups.name == "segment" else Finding
    for place, (variable, row) in enumerate(shares.head(2).iterrows()):
        lead = f"{who} differ most in" if place == 0 else "Next comes"
        share = percent(row["share explained"])
        text = f"{lead} {variable}, where they explain {share} of how the objects differ."
        if isinstance(objects, QuantileTable):
            contrast = _contrast(objects.select(variable), groups, row["mostly in"])
            text = f"{who} differ in {variable}." if len(objects.variables) == 1 else text
            text = contrast if is_unnamed(objects.variables) else f"{text} {contrast}"
        yield kind(text) if headline and place == 0 else text


def on_classifier(classifier: Any, comparison: Any, noun: str = "object") -> Iterator[str]:
    """The errors on objects left out, beside those of always naming the commonest group."""
    counts, baseline = classifier.confusion_.stack(), classifier.baseline_error_
    wrong = counts[[known != given for known, given in counts.index]]
    total = int(comparison.sizes.sum())
    errors = round(classifier.held_out_error_ * total)
    text = (
        f"On {noun}s left out of its training, a classifier names the wrong group for {errors:,} "
        f"of {total:,} ({percent(errors / total)}), against {percent(baseline)} for always naming "
        "the commonest."
    )
    # The folds share their training objects, so chance strays further than a binomial count does.
    # Unless the permutation test bears it out, a gain must be far stronger.
    level = SIGNIFICANCE if comparison.pvalue <= SIGNIFICANCE else SIGNIFICANCE**2
    if bdtr(errors, total, baseline) > level:
        yield f"{text} That is no clear gain."
        return
    yield Finding(text)
    if wrong.max() > 1:
        known, given = (named(group, "group") for group in wrong.idxmax())
        yield f"No mistake is commoner than taking {known} for {given} ({wrong.max():,} times)."


def on_assigned(assigned: pd.DataFrame, noun: str = "object") -> Iterator[str]:
    """What the classifier made of the objects that had no label."""
    yield f"The likeliest label was given to the {counted(len(assigned), noun)} that had none."
    if strange := list(assigned.index[assigned["unfamiliar"]]):
        yield f"Unlike any known group, and perhaps of none: {series(strange, 5)}."


def on_attributes(explained: pd.DataFrame) -> Iterator[str]:
    """Which attributes account for the differences. `explained` is from `tables.explained`."""
    clear = explained[explained["p-value"] <= SIGNIFICANCE]
    if not clear.empty:
        name, row = clear.index[0], clear.iloc[0]
        yield Finding(
            f"The {counted(int(row['groups']), 'group')} by {name} account for "
            f"{percent(row['share explained'])} of the variance between the objects "
            f"({p_is(row['p-value'])}), where chance would give {percent(row['share by chance'])}."
            + " No other attribute gains as much on chance."
            * (len(explained) > 1)
        )
    if rest := list(explained.index.drop(clear.index)):
        yield f"There is no clear difference by {series(rest)}."


def _contrast(table: QuantileTable, groups: pd.Series, aspect: str) -> str:
    figures, weights = measures(table, aspect)
    if figures.shape[1] > 4:  # an extreme says more of a sample's size than of its shape
        figures, weights = figures.iloc[:, 1:-1], weights[1:-1]
    by_group = figures.groupby(groups)
    figure = (by_group.transform("mean").var() * weights).idxmax()
    values = by_group[figure].mean().sort_values(kind="stable")
    pairs = zip(numbers(values), values.index, strict=True)
    places = [f"{value} in {named(group, 'group')}" for value, group in pairs]
    amounts = f"ranges from {places[0]} to {places[-1]}"
    amounts = amounts if len(places) > 4 else f"is {series(places)}"
    lead = "The difference is mostly in shape. " * (aspect == "shape")
    return f"{lead}On average, an object's {figure} {amounts}."
