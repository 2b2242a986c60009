"""The picture of a `DistributionClassifier`."""

from typing import Any

import numpy as np
import seaborn as sns
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from qmlib.plots.panels import MOST_PANELS, panels, styled
from qmlib.plots.style import INK, PALETTE, plain

_MOST_NUMBERED = 12


@styled()
def plot_classifier(model: Any) -> NDArray[np.object_]:
    """Where the objects left out were put, beside the 12 variables that matter most."""
    check_is_fitted(model)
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
    axes[1].barh([plain(name) for name in importances.index], importances, height=0.6)
    axes[1].axvline(0, color=INK, linewidth=0.7)
    axes[1].set(
        xlabel="Probability lost when shuffled", ylim=(max(len(importances), 4) - 0.5, -0.5)
    )
    axes[1].spines["left"].set_visible(False)
    axes[1].tick_params("y", length=0)
    return axes
