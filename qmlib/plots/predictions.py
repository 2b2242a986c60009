"""The pictures of the classifier and of both regressions."""

from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.ticker import MaxNLocator

from qmlib.plots.labels import name_rows
from qmlib.plots.lookup import lookup_graph, predicted_against_observed
from qmlib.plots.panels import MOST_PANELS, Panels, panels
from qmlib.plots.style import GREY, INK, PALETTE, plain, styled

_MOST_NUMBERED, _MOST_TERMS = 12, 30
_TITLES = {"mean": "Slopes of the means", "spread": "Slopes of the spreads"}


@styled()
def plot_classifier(model: Any) -> Panels:
    """Where the objects left out were put, beside the 12 variables that matter most."""
    errors = (
        f"Objects left out: {model.held_out_error_:.0%} wrong\n"
        f"Always naming the commonest: {model.baseline_error_:.0%} wrong"
    )
    axes = panels([errors, "The variables that matter"], 3.5)
    names = {label: plain(str(label)) for label in model.classes_}
    counts = model.confusion_.rename(index=names, columns=names)
    sns.heatmap(
        counts.div(counts.sum(axis=1).clip(1), axis=0),
        ax=axes[0],
        vmin=0,
        vmax=1,
        cmap=sns.blend_palette(["#f7f7f7", PALETTE[0]], as_cmap=True),
        cbar=False,
        annot=counts.astype(str).replace("0", "") if len(counts) <= _MOST_NUMBERED else None,
        fmt="",
        annot_kws={"size": 8},
    )
    axes[0].set(xlabel="Predicted class", ylabel="True class")
    axes[0].tick_params(length=0)
    axes[0].tick_params("y", rotation=0)
    importances = model.variable_importances_[:MOST_PANELS]
    axes[1].barh(range(len(importances)), importances, height=0.6)
    axes[1].axvline(0, color=INK, linewidth=0.7)
    name_rows(axes[1], importances.index)
    axes[1].set_xlabel("Probability lost when shuffled")
    axes[1].set_ylim(bottom=max(len(importances), 4) - 0.5)
    return axes


@styled()
def plot_lookup(model: Any) -> Panels:
    """A `LookupTableRegressor`'s predictions of objects left out, and its first five columns."""
    names = model.variables_[:5]
    axes = panels(["Objects left out", *names], 2.8)
    predicted_against_observed(axes[0], model.observed_, model.held_out_, model.levels_)
    for ax, name in zip(axes[1:], names, strict=True):
        lookup_graph(ax, model.blocks_[name])
        ax.set(title="", xlabel=plain(name), ylabel=plain(model.response or "Response"))
    return axes


@styled()
def plot_coefficients(model: Any) -> Panels:
    """A `WassersteinRegression`'s coefficients and 95% intervals: a panel a part, 30 terms each."""
    parts = dict(list(model.coefficients_.iloc[1:].groupby("part", sort=False)))
    rows = min(max(map(len, parts.values())), _MOST_TERMS)
    axes = panels([_TITLES.get(part, "Effects on the mean") for part in parts], 1.1 + 0.3 * rows)
    for ax, terms in zip(axes, parts.values(), strict=True):
        shown = terms.droplevel("part")[:rows]
        places = np.arange(len(shown))
        ax.axvline(0, color=GREY, linewidth=0.7)
        ax.hlines(places, shown["lower"], shown["upper"], color=PALETTE[0])
        ax.plot(shown["estimate"], places, "o", color=PALETTE[0])
        ax.set_yticks(places, [plain(name) for name in shown.index])
        ax.set(ylim=(len(shown) - 0.5, -0.5), xlabel="Change in the response per unit")
        ax.xaxis.set_major_locator(MaxNLocator(4))
    return axes
