"""The factor plane: loadings of the variables, and the path of each object."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from qmlib.plots.keys import Key
from qmlib.plots.labels import label_points
from qmlib.plots.short_names import short_names
from qmlib.plots.style import FAINT, INK, Colours, colour_by_name


def loadings(ax: Axes, summary: pd.DataFrame, colours: Colours | None = None) -> None:
    """Draw an arrow to each variable's first two loadings.

    Parameters
    ----------
    ax : Axes
    summary : DataFrame
        From `QuantilePCA.summary()`.
    colours : mapping, optional
        The colour of each variable, by name.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from qmlib import QuantilePCA, QuantileTable
    >>> table = QuantileTable.from_intervals([[0, 5], [1, 0], [7, 2]], [[2, 6], [4, 3], [9, 8]])
    >>> loadings(Figure().subplots(), QuantilePCA().fit(table).summary())
    """
    tips = summary.iloc[2:]
    for name, tip in zip(tips.index, tips.to_numpy(), strict=True):
        _arrows(ax, np.array([(0, 0), tip]), (colours or {}).get(name, INK))
    _plane(ax, summary.iloc[1])
    ax.margins(0.25, 0.12)
    label_points(ax, tips, list(tips.index), colours)


def arrow_paths(
    ax: Axes, scores: pd.DataFrame, summary: pd.DataFrame, colours: Colours | None = None
) -> None:
    """Draw each object as arrows from its minimum quantile vector (a dot) to its maximum.

    Parameters
    ----------
    ax : Axes
    scores : DataFrame
        From `QuantilePCA.transform`.
    summary : DataFrame
        From `QuantilePCA.summary()`.
    colours : mapping, optional
        The colour of each object, by name.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from qmlib import QuantilePCA, QuantileTable
    >>> table = QuantileTable.from_intervals([[0, 5], [1, 0], [7, 2]], [[2, 6], [4, 3], [9, 8]])
    >>> pca = QuantilePCA().fit(table)
    >>> arrow_paths(Figure().subplots(), pca.transform(table), pca.summary())
    """
    names = list(scores.index.unique("object"))
    paths = scores[["PC1", "PC2"]].to_numpy().reshape(len(names), -1, 2)
    colours = colours or colour_by_name(names)
    for name, path in zip(names, paths, strict=True):
        _arrows(ax, path, colours[name])
        ax.plot(*path[0], "o", color=colours[name], markersize=3.5)
    _plane(ax, summary.iloc[1])
    ax.margins(0.1)
    label_points(ax, paths[:, -1], names, colours)


def object_map(ax: Axes, scores: pd.DataFrame, shares: ArrayLike, groups: Any = None) -> None:
    """Draw a point for each object on the first two components of a `DistributionPCA`.

    `shares` are its `explained_variance_ratio_`. `groups` is a label for each object, as a list or
    a Series by name; each group gets a colour. All are named if there is room, or else 7.
    """
    names, key = list(scores.index), Key(list(scores.index), groups)
    points = np.c_[scores.to_numpy()[:, :2], np.zeros(len(names))][:, :2]
    size, numbers = np.clip(2500 / len(names), 2, 22), key.numbers
    for number, group in enumerate(key.groups):
        ink, marker = key.style(group)
        x, y = points[numbers == number].T
        ax.scatter(x, y, size, ink, marker=marker, linewidths=0, alpha=0.85)
    key.draw(ax)
    _plane(ax, pd.Series(100 * np.append(shares, 0)[:2], ["PC1", "PC2"]))
    ax.margins(0.1)
    is_room_for_all = sum(min(len(name), 18) + 4 for name in names) < 260
    named = list(range(len(names))) if is_room_for_all else far_apart(points, 7)
    short, colours = short_names([names[i] for i in named], 18), key.text_colours
    inks = {text: colours[name] for name, text in short.items()} if key.is_needed else None
    label_points(ax, points[named], list(short.values()), inks, avoid=points[:5000])


def far_apart(points: np.ndarray, count: int) -> list[int]:
    """A few points, each as far as can be from the centre and from those chosen before it."""
    points = points / np.ptp(points, axis=0).clip(1e-300)
    distances = np.linalg.norm(points, axis=1)
    chosen: list[int] = []
    while len(chosen) < count and distances.any():
        chosen.append(int(distances.round(9).argmax()))
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return chosen


def _arrows(ax: Axes, path: np.ndarray, colour: str) -> None:
    ax.plot(*path.T, color=colour, linewidth=1.1)
    ax.quiver(
        *path[:-1].T,
        *np.diff(path, axis=0).T,
        color=colour,
        angles="xy",
        scale_units="xy",
        scale=1,
        units="inches",
        width=0.012,
        headwidth=5.5,
        headlength=7,
        headaxislength=6,
        minlength=0,
    )


def _plane(ax: Axes, percents: pd.Series) -> None:
    ax.axhline(0, color=FAINT, linewidth=0.7, zorder=0)
    ax.axvline(0, color=FAINT, linewidth=0.7, zorder=0)
    for axis, (component, share) in zip((ax.xaxis, ax.yaxis), percents.items(), strict=True):
        axis.set_label_text(f"{component} ({share:.1f}%)")
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
