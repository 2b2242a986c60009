"""Sheets of images, shown as they are or as tiles of their colours."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import rgb_to_hsv
from numpy.typing import ArrayLike
from PIL import Image, ImageOps

from qmlib.core.types import Floats
from qmlib.densities.density_set import DensitySet
from qmlib.densities.images.files import PathLike
from qmlib.densities.images.pixels import Pixels, read_pixels
from qmlib.plots.labels import name_rows
from qmlib.plots.style import INK, Colours, plain

TILE_SIDE = 10
THUMBNAIL_SIDE = 128


def colour_tiles(densities: DensitySet) -> list[Floats]:
    """For each RGB density, a square of 100 colours that each stand for 1% of the mass.

    Rows run from light to dark, and each is sorted by hue. A tile shows nothing of the scene.
    """
    if len(densities.edges) != 3:
        raise ValueError(f'Tiles need densities made with features="rgb", not {densities!r}.')
    centres = [(edges[:-1] + edges[1:]) / 2 for edges in densities.edges]
    colours = np.stack(np.meshgrid(*centres, indexing="ij"), axis=-1).reshape(-1, 3)
    hues = rgb_to_hsv(colours)[:, 0]
    order = np.lexsort([hues, -colours.sum(axis=1)])
    levels = (np.arange(TILE_SIDE**2) + 0.5) / TILE_SIDE**2
    tiles = []
    for masses in densities.masses:
        cells = order[np.searchsorted(masses[order].cumsum(), levels)].reshape(TILE_SIDE, -1)
        by_hue = hues[cells].argsort(axis=1, kind="stable")
        tiles.append(colours[np.take_along_axis(cells, by_hue, axis=1)])
    return tiles


def thumbnails(paths: Sequence[PathLike]) -> list[Pixels]:
    """The middle square of each image file."""
    images = (Image.fromarray(read_pixels(path, 4 * THUMBNAIL_SIDE)) for path in paths)
    return [np.asarray(ImageOps.fit(image, (THUMBNAIL_SIDE, THUMBNAIL_SIDE))) for image in images]


def picture_rows(
    ax: Axes, pictures: Sequence[np.ndarray], groups: ArrayLike, colours: Colours | None = None
) -> None:
    """Lay square pictures out in a named row for each group."""
    rows: dict[str, list[np.ndarray]] = {}
    for picture, group in zip(pictures, np.asarray(groups), strict=True):
        rows.setdefault(str(group), []).append(picture)
    for y, (group, row) in enumerate(rows.items()):
        top = 1.35 * y
        ax.text(0, top - 0.07, plain(group), color=(colours or {}).get(group, INK))
        for x, picture in enumerate(row):
            ax.imshow(picture, extent=(x, x + 0.93, top + 0.93, top))
    ax.set(xlim=(0, max(map(len, rows.values()))), ylim=(1.35 * len(rows) - 0.4, -0.3))
    ax.set_axis_off()


def class_strips(
    ax: Axes, values: ArrayLike, classes: ArrayLike, point_colours: Sequence[str]
) -> None:
    """Draw one number for each image as a dot, on a strip for each class."""
    names = list(dict.fromkeys(np.asarray(classes).tolist()))
    rows = np.array([names.index(name) for name in np.asarray(classes)])
    scatter = (np.arange(len(rows)) * 0.618) % 1 - 0.5  # golden steps keep the dots apart
    ax.scatter(values, rows + 0.55 * scatter, 14, point_colours, linewidths=0)
    name_rows(ax, names)
