"""Names written beside points, curves and rows, in place of a legend.

The usual label placers stop on a clock or break ties by an unstable sort, so their figures differ
from one machine to the next. These searches always give the same places.
"""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.transforms import offset_copy
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression
from scipy.spatial import KDTree

from qmlib.core.types import Floats
from qmlib.plots.style import INK, Colours, plain

_SIZE = 8  # points, as are the distances below
_ANGLES = np.radians(np.arange(30, 390, 15))
_DIRECTIONS = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (8, 1))
_REACHES = np.repeat([4, 7, 11, 16, 22, 29, 37, 46], len(_ANGLES))
_SIDES = 1.15 * np.array([(0, 1), (1, 1), (-1, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (0, -1)])


def label_points(
    ax: Axes,
    points: ArrayLike,
    names: Sequence[str],
    colours: Colours | None = None,
    avoid: ArrayLike | None = None,
) -> None:
    """Write each name near its point, clear of the others, of the lines drawn and of `avoid`.

    Call this last: it lays the figure out, and later changes of scale would undo the spacing.
    """
    figure = ax.figure.canvas.figure
    if layout := figure.get_layout_engine():
        layout.execute(figure)
    ax.autoscale_view()
    ax.apply_aspect()
    scale, anchors = 72 / ax.figure.dpi, np.asarray(points, dtype=float)
    frame = ax.bbox.get_points() * scale
    marks = anchors if avoid is None else np.vstack([anchors, np.asarray(avoid)])
    marks = ax.transData.transform(marks) * scale
    lines = [line for line in ax.lines if line.get_linestyle() != "None"]
    paths = [line.get_transform().transform(line.get_xydata()) * scale for line in lines]
    ink = np.vstack([marks, *(_trace(path, 1.5) for path in paths)])
    taken = np.empty((0, 2, 2))  # each placed name's centre and half-size
    for anchor, spot, name in zip(anchors, marks, names, strict=False):
        colour = (colours or {}).get(name, INK)
        half = _half_size(name)
        tips = spot + _DIRECTIONS * _REACHES[:, None]
        centres = tips + (1.6 * _DIRECTIONS).clip(-1, 1) * half
        leaders = np.linspace(spot, tips, 12)
        within = np.abs(leaders[..., None, :] - taken[:, 0]) < taken[:, 1]
        crossed = np.any(within.all(axis=-1), axis=(0, 2))
        clashes = (np.abs(centres[:, None] - taken[:, 0]) < taken[:, 1] + half + 1).all(-1).sum(1)
        outside = ((centres - half < frame[0]) | (centres + half > frame[1])).any(axis=1)
        cost = _REACHES + 60 * crossed + 300 * (clashes + outside)
        cost += 4 * _covered(ink, centres, half + 1) + 15 * _covered(marks, centres, half + 3)
        best = cost.argmin()
        taken = np.concatenate([taken, [[centres[best], half]]])
        ink = np.vstack([ink, leaders[:, best]])
        write = partial(ax.annotate, xy=tuple(anchor), textcoords="offset points", in_layout=False)
        text = write(plain(name), xytext=centres[best] - spot, size=_SIZE, ha="center", va="center")
        text.set(color=colour, path_effects=[withStroke(linewidth=2, foreground="white")])
        if _REACHES[best] > _REACHES[0]:
            leader = {"arrowstyle": "-", "color": colour, "lw": 0.6, "ls": ":", "shrinkA": 0}
            write("", xytext=tips[best] - spot, arrowprops=leader)


def label_ends(
    ax: Axes, x: float, ends: ArrayLike, names: Sequence[str], colours: Colours | None = None
) -> None:
    """Name curves to the right of where they end, moving names just enough to part them."""
    heights = np.asarray(ends, dtype=float)
    line_height = 0.14 * np.ptp(ax.get_ylim()) / (ax.bbox.height / ax.figure.dpi)
    order = np.argsort(heights, kind="stable")
    spacing = line_height * np.arange(len(order))
    beside = offset_copy(ax.transData, ax.get_figure(root=True), x=6, units="points")
    for i, y in zip(order, isotonic_regression(heights[order] - spacing).x + spacing, strict=True):
        ink = (colours or {}).get(names[i], INK)
        ax.text(x, y, plain(names[i]), transform=beside, va="center", size=_SIZE, color=ink)


def name_curves(
    ax: Axes, curves: Sequence[Floats], names: Sequence[str], colours: Sequence[str]
) -> None:
    """Write each name beside its curve (points × 2), where no other curve or name is near.

    Of equally clear places the highest wins, then the rightmost. Set the scales and limits first.
    """
    ax.autoscale_view()
    to_share = ax.transScale + ax.transLimits
    traces = [_trace(to_share.transform(curve), 0.002) for curve in curves]
    points_across = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    taken = [np.full((1, 2), 9.0)]  # far outside, so that there is always something to avoid
    for i, (name, colour) in enumerate(zip(names, colours, strict=True)):
        # Distances are in half-sizes of the name's box, so anything within 1 touches it.
        half = _half_size(name) / points_across
        places = (traces[i][None, ::4] + _SIDES[:, None] * half).reshape(-1, 2)
        own, others = (
            KDTree(np.vstack(obstacles) / half).query(places / half, p=np.inf)[0]
            for obstacles in ([traces[i]], traces[:i] + traces[i + 1 :] + taken)
        )
        inside = (np.abs(places - 0.5) < 0.5 - half).all(axis=1)
        merit = 9 * inside + 5 * np.minimum(own, others).clip(0, 1) + np.minimum(others, 2)
        place = places[(merit + places @ (0.02, 1)).argmax()]
        taken += [place + _SIDES * half * share for share in (0, 0.5, 1)]
        x, y = to_share.inverted().transform(place)
        ax.text(x, y, plain(name), color=colour, size=_SIZE, ha="center", va="center")


def name_rows(ax: Axes, names: Collection[Any], **text: Any) -> None:
    """Name the rows 0, 1, … from the top down, in place of a y axis."""
    ax.set_yticks(range(len(names)), [plain(str(name)) for name in names], **text)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params("y", length=0)
    ax.spines["left"].set_visible(False)


def runs(classes: ArrayLike) -> tuple[np.ndarray, Floats, list[str]]:
    """The borders between runs of one class, and each run's middle and name. A row is 1 wide."""
    names = np.asarray(classes)
    cuts = np.flatnonzero(np.r_[True, names[1:] != names[:-1], True])
    return cuts[1:-1], (cuts[:-1] + cuts[1:]) / 2, [plain(str(name)) for name in names[cuts[:-1]]]


def _half_size(name: str) -> Floats:
    width = sum(0.3 if letter < "\u2e80" else 0.5 for letter in name)  # CJK letters are wide
    return _SIZE * np.array([width + 0.15, 0.6])


def _covered(points: Floats, centres: Floats, half: Floats) -> np.ndarray:
    """How many of the points lie in the box around each centre."""
    return KDTree(points / half).query_ball_point(centres / half, 1, p=np.inf, return_length=True)


def _trace(curve: Floats, step: float) -> Floats:
    """Points about `step` apart along a curve."""
    along = np.append(0, np.hypot(*np.diff(curve, axis=0).T).cumsum())
    even = np.linspace(0, along[-1], min(int(along[-1] / step), 2000) + 2)
    return np.column_stack([np.interp(even, along, values) for values in curve.T])
