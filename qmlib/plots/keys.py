"""A colour for each group of objects, the same in every picture, and the key to those colours."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from qmlib.core.names import aligned
from qmlib.plots.short_names import short_names
from qmlib.plots.style import PALETTE, Colours, plain

NO_LABEL, OTHERS = "no label", "others"
PALE = "#c4c4c4"
# The palette serves twice: as it is, and then lighter and with another marker.
_STYLES = [(ink, "o") for ink in PALETTE]
_STYLES += [(to_hex(0.5 + 0.5 * np.array(to_rgb(ink))), "^") for ink in PALETTE]
_PALE_INKS = [PALE, *(ink for ink, _ in _STYLES[len(PALETTE) :])]
_LETTERS_ACROSS = 60


class Key:
    """The group and colour of each object.

    `groups` is a label for each object, as a list or a Series by name. Without it, all objects
    share one colour. Groups are sorted by name, with 2 before 10. Those past the twentieth are
    pale, and so are objects with no label.
    """

    def __init__(self, objects: Sequence[str], groups: Any = None) -> None:
        labels = pd.Series("" if groups is None else aligned(groups, objects), list(objects))
        self.groups = sorted(labels.dropna().astype(str).unique(), key=_numbers_in_order)
        self.group_of = labels.astype(str).where(labels.notna(), NO_LABEL)
        self.is_needed = groups is not None
        self.styles = dict(zip(self.groups, _STYLES, strict=False))
        if labels.isna().any() and NO_LABEL not in self.groups:
            self.groups.append(NO_LABEL)

    def style(self, group: str) -> tuple[str, str]:
        """A group's colour and marker."""
        return self.styles.get(group, (PALE, "s"))

    @property
    def colours(self) -> Colours:
        """The colour of each object, by name."""
        return self.group_of.map({group: self.style(group)[0] for group in self.groups}).to_dict()

    @property
    def text_colours(self) -> Colours:
        """The same, with the pale ones darkened so that a name can be read."""
        darker = {ink: to_hex(0.6 * np.array(to_rgb(ink))) for ink in _PALE_INKS}
        return {name: darker.get(ink, ink) for name, ink in self.colours.items()}

    @property
    def numbers(self) -> np.ndarray:
        """The place of each object's group in the key."""
        return pd.Index(self.groups).get_indexer(self.group_of)

    def draw(self, ax: Axes, drop: float = 30) -> None:
        """Name the colours, this many points below the Axes."""
        if not self.is_needed:
            return
        styles, rest = dict(self.styles), self.groups[len(self.styles) :]
        names = list(short_names(styles, 24 if len(styles) <= 6 else 14).values())
        if rest:
            names.append(NO_LABEL if rest == [NO_LABEL] else OTHERS)
            styles[rest[0]] = self.style(rest[0])
        marks = [Line2D([], [], color=ink, marker=mark, ls="") for ink, mark in styles.values()]
        columns = max(1, _LETTERS_ACROSS // (max(map(len, names)) + 6))
        # Matplotlib fills the columns first, and people read along the rows.
        order = sorted(range(len(names)), key=lambda place: place % columns)
        ax.legend(
            [marks[place] for place in order],
            [plain(names[place]) for place in order],
            loc="upper right",
            bbox_to_anchor=(1, 0),
            bbox_transform=offset_copy(ax.transAxes, ax.get_figure(True), y=-drop, units="points"),
            borderaxespad=0,
            ncols=columns,
            columnspacing=0.8,
            handlelength=1,
            handletextpad=0.3,
        )


def _numbers_in_order(name: str) -> list[Any]:
    parts = re.split(r"([0-9]{1,18})", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
