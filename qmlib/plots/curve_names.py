"""Names written beside curves, in place of a legend."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy.spatial import KDTree

from qmlib.plots.style import plain
from qmlib.quantiles.histograms import Floats

_SIZE = 8  # points
_SIDES = 1.15 * np.array([(0, 1), (1, 1), (-1, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (0, -1)])


def name_curves(
    ax: Axes, curves: Sequence[Floats], names: Sequence[str], colours: Sequence[str]
) -> None:
    """Write each name beside its curve (points × 2), where no other curve or name is near.

    Of equally clear places the highest wins, then the rightmost. Set the scales and limits first.
    """
    ax.autoscale_view()
    to_share = ax.transScale + ax.transLimits
    traces = [_trace(to_share.transform(curve)) for curve in curves]
    points_across = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    taken = [np.full((1, 2), 9.0)]  # far outside, so that there is always something to avoid
    for i, (name, colour) in enumerate(zip(names, colours, strict=True)):
        # Distances are in half-sizes of the name's box, so anything within 1 touches it.
        half = np.array([0.3 * len(name) + 0.2, 0.65]) * _SIZE / points_across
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


def _trace(curve: Floats) -> Floats:
    """Points evenly spaced along a curve."""
    along = np.append(0, np.hypot(*np.diff(curve, axis=0).T).cumsum())
    even = np.linspace(0, along[-1], 800)
    return np.column_stack([np.interp(even, along, values) for values in curve.T])
