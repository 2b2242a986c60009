"""Densities of two variables, as a landscape and as a map."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LightSource, to_rgba_array
from mpl_toolkits.mplot3d import Axes3D
from scipy.interpolate import CloughTocher2DInterpolator

from qmlib.core.types import Floats
from qmlib.densities.cells import Points
from qmlib.densities.density_set import DensitySet
from qmlib.densities.multivariate import REPLICATES
from qmlib.plots.style import INK, plain


class Landscape(NamedTuple):
    x: Floats
    y: Floats
    heights: Floats  # objects × rows × columns
    names: Sequence[str]


def landscape(densities: DensitySet, x: tuple[float, float], y: tuple[float, float]) -> Landscape:
    """Interpolate densities from their quasi-Monte Carlo points onto a mesh over x and y."""
    cells = densities.cells
    if not isinstance(cells, Points) or cells.points.shape[1] != 2:
        raise ValueError(f"A landscape needs formulas of two variables, not {densities!r}.")
    some = slice(len(cells) // REPLICATES)
    logs = np.log(np.maximum(densities.masses[:, some] / cells.volumes[some], 1e-300))
    mesh_x, mesh_y = np.meshgrid(np.linspace(*x, 121), np.linspace(*y, 121))
    # Logarithms of bells bend gently, so they interpolate well even where points are few.
    interpolate = CloughTocher2DInterpolator(cells.points[some], logs.T, maxiter=20, tol=1e-2)
    heights = np.exp(interpolate(mesh_x, mesh_y)).transpose(2, 0, 1)
    return Landscape(mesh_x, mesh_y, heights, densities.objects)


def surfaces(ax: Axes3D, land: Landscape, colours: Sequence[str]) -> None:
    """Draw the highest density at each place, in that density's colour."""
    heights = np.nan_to_num(land.heights)
    top = heights.max(axis=0)
    strength = np.minimum(top / top.max() * 4, 0.8)[..., None] ** 0.7
    tints = 0.97 + strength * (to_rgba_array(list(colours))[heights.argmax(axis=0), :3] - 0.97)
    light = LightSource(240, 35).hillshade(top / top.max(), vert_exag=25)
    faces = tints * (1 - 0.45 * strength * (1 - light[..., None]))
    style = {"shade": False, "antialiased": False, "linewidth": 0, "rasterized": True}
    ax.plot_surface(land.x, land.y, top, rstride=1, cstride=1, facecolors=faces, **style)
    ax.set(xlabel="$x$", ylabel="$y$", zlim=(0, top.max()))
    ax.set_zlabel("Density", labelpad=6)
    ax.view_init(elev=38, azim=-72)
    ax.set_box_aspect((1, 1, 0.55), zoom=1.05)
    ax.grid(False)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_pane_color("white")
        axis.get_major_locator().set_params(nbins=3)


def contours(
    ax: Axes, land: Landscape, colours: Sequence[str], shares: Sequence[float] = (0.2, 0.5, 0.8)
) -> None:
    """Draw each density's contours at `shares` of its peak, and its name at the peak."""
    for heights, name, colour in zip(land.heights, land.names, colours, strict=True):
        peak = np.nanargmax(heights)
        levels = np.multiply(shares, heights.flat[peak])
        ax.contour(land.x, land.y, heights, levels, colors=colour, linewidths=0.8)
        box = {"facecolor": "white", "edgecolor": "none", "boxstyle": "round,pad=0.1"}
        place = land.x.flat[peak], land.y.flat[peak]
        ax.text(*place, plain(name), color=colour, size=8, ha="center", va="center", bbox=box)
    ax.set(xlabel="$x$", ylabel="$y$", aspect="equal")
    ax.locator_params(nbins=5)


def borders(ax: Axes, land: Landscape) -> None:
    """Draw the curves along which the two highest surfaces intersect."""
    for i, heights in enumerate(np.log(land.heights)):
        lead = heights - np.log(np.delete(land.heights, i, axis=0).max(axis=0))
        ax.contour(land.x, land.y, lead, [0], colors=INK, linewidths=1.2)
