"""The one look that all figures share, and the placing of names on them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import textalloc
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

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
    """Write each name near its point, clear of the others, of the lines drawn and of `avoid`.

    Call this last: it lays the figure out, and later changes of scale would undo the spacing.
    """
    anchors = np.asarray(points, dtype=float)
    obstacles = anchors if avoid is None else np.vstack([anchors, np.asarray(avoid)])
    lines = [
        np.asarray(line.get_xydata())
        for line in ax.lines
        if line.get_transform() == ax.transData and line.get_linestyle() != "None"
    ]
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())  # the leader lines must not rescale the axes
    inks = [(colours or {}).get(name, INK) for name in names]
    *_, texts, _ = textalloc.allocate(
        ax,
        *anchors.T,
        [plain(name) for name in names],
        x_scatter=obstacles[:, 0],
        y_scatter=obstacles[:, 1],
        x_lines=[line[:, 0] for line in lines] or None,
        y_lines=[line[:, 1] for line in lines] or None,
        textsize=8,
        textcolor=inks,
        linecolor=inks,
        linewidth=0.55,
        margin=0.006,
        min_distance=0.012,
        max_distance=0.22,
        nbr_candidates=300,
        avoid_label_lines_overlap=True,
        plot_kwargs={"linestyle": (0, (1, 1))},
    )
    for text in filter(None, texts):
        text.set(in_layout=False, path_effects=[withStroke(linewidth=2, foreground="white")])


def label_ends(
    ax: Axes, x: float, ends: ArrayLike, names: Sequence[str], colours: Colours | None = None
) -> None:
    """Name curves to the right of where they end, moving names just enough to part them."""
    heights = np.asarray(ends, dtype=float)
    line_height = 0.14 * np.ptp(ax.get_ylim()) / (ax.bbox.height / ax.figure.dpi)
    order = np.argsort(heights)
    spacing = line_height * np.arange(len(order))
    for i, y in zip(order, isotonic_regression(heights[order] - spacing).x + spacing, strict=True):
        ink = (colours or {}).get(names[i], INK)
        ax.annotate(
            plain(names[i]),
            (x, y),
            (6, 0),
            textcoords="offset points",
            va="center",
            size=8,
            color=ink,
            annotation_clip=False,
        )
