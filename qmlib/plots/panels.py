"""New figures in the workbook's style, for the pictures that lay themselves out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from qmlib.plots.style import STYLE, plain

MOST_PANELS = 12


@contextmanager
def styled() -> Iterator[None]:
    """Use the workbook's style for one picture, and leave the user's own settings as they were."""
    # Jupyter's backend turns showing on as it loads. Inside the context, that would be undone.
    plt.draw_if_interactive()
    with plt.style.context(STYLE):
        yield


def panels(
    titles: Sequence[str], height: float = 2.4, most_columns: int = 4, sharey: bool = False
) -> NDArray[np.object_]:
    """A titled Axes for each title, in rows of equal length, as a flat array."""
    rows = ceil(len(titles) / most_columns)
    columns = ceil(len(titles) / rows)
    size = min(3 + 2.4 * columns, 9), height * rows
    _, grid = plt.subplots(rows, columns, figsize=size, sharey=sharey, squeeze=False)
    for ax in grid.flat[len(titles) :]:
        ax.remove()
    for ax, title in zip(grid.flat, titles, strict=False):
        ax.set_title(plain(title))
        ax.locator_params(nbins=4)
    return grid.ravel()[: len(titles)]


def one_panel(ax: Axes | None, width: float = 6.4, height: float = 3.8) -> Axes:
    """The given Axes, or that of a new figure."""
    return plt.subplots(figsize=(width, height))[1] if ax is None else ax


def evenly(count: int, most: int) -> NDArray[np.intp]:
    """At most `most` positions, spread evenly from the first of `count` to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
