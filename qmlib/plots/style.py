"""The one look that all figures share, and the placing of names on them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import textalloc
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
        linewidth=0.4,
        margin=0.006,
        min_distance=0.012,
        max_distance=0.22,
        nbr_candidates=300,
        avoid_label_lines_overlap=True,
        plot_kwargs={"alpha": 0.6},
    )
    for text in filter(None, texts):
        text.set_in_layout(False)
