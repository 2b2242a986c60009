"""The widths among many densities, as a heat map."""

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from qmlib.plots.labels import runs


def width_heatmap(ax: Axes, widths: ArrayLike, classes: ArrayLike) -> None:
    """Draw a square matrix of widths whose rows come in runs of one class, and name the runs."""
    sns.heatmap(
        widths,
        ax=ax,
        vmin=0,
        vmax=1,
        cmap="mako",
        square=True,
        xticklabels=False,
        yticklabels=False,
        rasterized=True,
        cbar_kws={"label": "Width", "ticks": [0, 0.5, 1], "shrink": 0.8},
    )
    borders, middles, labels = runs(classes)
    for lines in (ax.hlines, ax.vlines):
        lines(borders, 0, np.size(classes), color="white", linewidth=1.5)
    ax.set_xticks(middles, labels)
    ax.set_yticks(middles, labels, rotation=90, va="center")
    ax.tick_params(length=0)
