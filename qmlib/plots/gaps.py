"""Maps of a collection of densities, and the gaps between its groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.decomposition import KernelPCA

from qmlib.core.types import Floats
from qmlib.densities.density_set import DensitySet
from qmlib.densities.width import pairwise_width
from qmlib.plots.style import GREY, INK, PALETTE


def width_map(ax: Axes, densities: DensitySet, colours: Sequence[str], title: str) -> None:
    """A dot per density, placed so that distances follow the widths (classical scaling)."""
    scaling = KernelPCA(2, kernel="precomputed", eigen_solver="dense")
    points = scaling.fit_transform(-(pairwise_width(densities) ** 2) / 2)
    points *= np.where(points[0] > 0, -1, 1)  # the first density fixes the arbitrary signs
    ax.scatter(points[:, 0], points[:, 1], c=colours, s=14, linewidths=0.3, edgecolors="white")
    ax.set_aspect("equal", "datalim")
    ax.set(title=title, xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=GREY)


def leaning_strip(ax: Axes, leanings: Floats, first: int, title: str) -> None:
    """A tick per object on the line between two groups; the `first` belong to the left one."""
    ax.vlines(leanings[:first], 0, 1, color=PALETTE[0], linewidth=0.9)
    ax.vlines(leanings[first:], 0, 1, color=PALETTE[1], linewidth=0.9)
    ax.set(title=title, yticks=[], ylim=(-0.2, 1.2))
    ax.spines["left"].set_visible(False)
    ax.locator_params("x", nbins=5)


def score_bars(ax: Axes, scores: pd.Series, label: str) -> None:
    """A bar per method with its value at the end, and AutoClustering's in colour."""
    colours = [PALETTE[0] if name.startswith("Auto") else GREY for name in scores.index]
    bars = ax.barh(scores.index, scores, color=colours, height=0.65)
    ax.bar_label(bars, fmt="{:.1f}", padding=3, color=INK, size=8)
    ax.set(xlabel=label, xlim=(0, 1.15 * scores.max()), ylim=(len(scores) - 0.5, -0.5))
    ax.tick_params("y", length=0)
    ax.locator_params("x", nbins=4)
