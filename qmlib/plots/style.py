"""The one look that all figures share."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt

STYLE = Path(__file__).with_name("workbook.mplstyle")
_SETTINGS = mpl.rc_params_from_file(STYLE, use_default_template=False)
PALETTE: list[str] = _SETTINGS["axes.prop_cycle"].by_key()["color"]
INK, GREY, FAINT = "#222222", "#888888", "#d0d0d0"

Colours = Mapping[str, str]


def use_style() -> None:
    plt.style.use(STYLE)


@contextmanager
def styled() -> Iterator[None]:
    """Use the workbook's style for one picture, and leave the user's own settings as they were."""
    # Jupyter's backend turns showing on as it loads. Inside the context, that would be undone.
    plt.draw_if_interactive()
    with plt.style.context(STYLE):
        yield


def colour_by_name(names: Iterable[str]) -> dict[str, str]:
    """Give names the palette's colours in order, so an object keeps its colour across figures."""
    return dict(zip(names, cycle(PALETTE)))


def plain(name: str) -> str:
    """Keep Matplotlib from reading a user's text as mathematics."""
    return name.replace("$", r"\$")
