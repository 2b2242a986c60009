"""The one look that all figures share, and the placing of names on them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from adjustText import adjust_text
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

STYLE = Path(__file__).with_name("workbook.mplstyle")
_SETTINGS = mpl.rc_params_from_file(STYLE, use_default_template=False)
PALETTE: list[str] = _SETTINGS["axes.prop_cycle"].by_key()["color"]
INK, GREY, FAINT = "#222222", "#888888", "#d0d0d0"

Colours = Mapping[str, str]


def use_style() -> None:
    plt.style.use(STYLE)


def colour_by_name(names: Iterable[str]) -> dict[str, str]:
    """Give names the palette's colours in order, so an object keeps its colour across figures."""
    return dict(zip(names, cycle(PALETTE)))


def plain(name: str) -> str:
    """Keep Matplotlib from reading a user's text as mathematics."""
    return name.replace("$", r"\$")


def label_points(
    ax: Axes,
    points: ArrayLike,
    names: Sequence[str],
    colours: Colours | None = None,
    avoid: ArrayLike | None = None,
) -> None:
    """Write each name near its point, clear of the others and of the points in `avoid`.

    Call this last: it lays the figure out, and later changes of scale would undo the spacing.
    """
    anchors = np.asarray(points, dtype=float)
    obstacles = anchors if avoid is None else np.vstack([anchors, np.asarray(avoid)])
    texts = [
        ax.text(x, y, plain(name), color=(colours or {}).get(name, INK), size=8, in_layout=False)
        for (x, y), name in zip(anchors, names, strict=True)
    ]
    adjust_text(
        texts,
        *obstacles.T,
        ax=ax,
        expand=(1.15, 1.4),
        iter_lim=150,  # the default is a time limit, which makes figures vary
        min_arrow_len=14,
        arrowprops={"arrowstyle": "-", "color": FAINT, "linewidth": 0.6},
    )
