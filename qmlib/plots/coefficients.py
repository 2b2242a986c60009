"""The coefficients of a regression."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

from qmlib.plots.panels import panels, styled
from qmlib.plots.style import GREY, PALETTE, plain

_MOST_TERMS = 30
_TITLES = {"mean": "Slopes of the means", "spread": "Slopes of the spreads"}


@styled()
def plot_coefficients(model: Any) -> Any:
    """A `WassersteinRegression`'s coefficients and 95% intervals: a panel a part, 30 terms each."""
    check_is_fitted(model)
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
