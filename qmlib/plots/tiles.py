"""Figures whose panels each keep to a tile of their own, so that a narrow page can stack them."""

from collections.abc import Sequence
from math import ceil

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import LayoutEngine
from matplotlib.transforms import Bbox

from qmlib.plots.panels import Panels
from qmlib.plots.short_names import short_names
from qmlib.plots.style import plain

TILE_WIDTH = 4.2  # inches; its text is still legible on a phone
_PADDING = 0.07  # inches


class TileLayout(LayoutEngine):
    """Fit each Axes, with its labels and key, into its own cell of the grid."""

    _adjust_compatible = _colorbar_gridspec = False

    def execute(self, fig: Figure) -> None:
        for ax in fig.axes:
            place, whole = ax.get_subplotspec(), ax.get_tightbbox(for_layout_only=True)
            if place and whole:
                cell = place.get_position(fig).transformed(fig.transFigure)
                margins = ax.bbox.get_points() - whole.get_points()
                inner = Bbox(cell.padded(-_PADDING * fig.dpi).get_points() + margins)
                ax.set_position(inner.transformed(fig.transFigure.inverted()))


def tiles(titles: Sequence[str], height: float = 2.6) -> Panels:
    """A titled Axes for each title, two to a row, as a flat array."""
    columns = min(len(titles), 2)
    rows = ceil(len(titles) / columns)
    figure = plt.figure(figsize=(TILE_WIDTH * columns, height * rows), layout=TileLayout())
    grid = figure.add_gridspec(rows, columns, left=0, right=1, bottom=0, top=1, wspace=0, hspace=0)
    axes, short = np.empty(len(titles), object), short_names(titles, 38)
    for number, title in enumerate(titles):
        axes[number] = figure.add_subplot(grid[number], title=plain(short[title]))
        axes[number].locator_params(nbins=5)
    return axes


def tile_boxes(figure: Figure) -> list[list[int]]:
    """The left, top, right and bottom of each tile, in pixels. Any other figure is one tile."""
    boxes = [Bbox.unit()]
    if isinstance(figure.get_layout_engine(), TileLayout):
        places = filter(None, (ax.get_subplotspec() for ax in figure.axes))
        cells = dict.fromkeys(place.get_topmost_subplotspec() for place in places)
        boxes = [cell.get_position(figure) for cell in cells]
    size = np.tile(figure.bbox.size, 2).astype(int)
    return [(size * (b.x0, 1 - b.y1, b.x1, 1 - b.y0)).round().astype(int).tolist() for b in boxes]
