"""A figure with a panel for each title, and an even choice of what to show in it."""

from collections.abc import Sequence
from math import ceil

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

from qmlib.plots.style import plain

MOST_PANELS = 12
Panels = NDArray[np.object_]


def panels(titles: Sequence[str], height: float = 2.4, most_columns: int = 4) -> Panels:
    """A titled Axes for each title, in rows of equal length, as a flat array."""
    rows = ceil(len(titles) / most_columns)
    columns = ceil(len(titles) / rows)
    size = min(3 + 2.4 * columns, 9), height * rows
    _, grid = plt.subplots(rows, columns, figsize=size, squeeze=False)
    for ax in grid.flat[len(titles) :]:
        ax.remove()
    for ax, title in zip(grid.flat, titles, strict=False):
        ax.set_title(plain(title))
        ax.locator_params(nbins=4)
    return grid.ravel()[: len(titles)]


def evenly(count: int, most: int) -> NDArray[np.intp]:
    """At most `most` positions, spread evenly from the first of `count` to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
