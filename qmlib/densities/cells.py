"""The cells on which a set of densities keeps its probability masses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from qmlib.core.compiling import compiled
from qmlib.core.types import Floats, read_only

MOST_MASSES = 500_000_000  # 4 GB
USUAL_MASSES = 20_000_000  # where cells are ours to choose, they grow no finer past 160 MB


def check_memory(objects: int, cells: int) -> None:
    if objects * cells > MOST_MASSES:
        raise ValueError(
            f"{objects:,} densities on {cells:,} cells need {8e-9 * objects * cells:.1f} GB, and "
            f"the limit is {8e-9 * MOST_MASSES:.0f} GB. Use fewer objects or fewer cells."
        )


class Grid:
    """Boxes between edges, in C order. An edge given twice makes a cell for a point mass."""

    def __init__(self, edges: Any) -> None:
        axes = edges if len(edges) and np.ndim(next(iter(edges))) else [edges]
        self.edges = tuple(read_only(np.array(axis, dtype=float)) for axis in axes)
        for axis in self.edges:
            finite = axis.ndim == 1 and len(axis) > 1 and np.isfinite(axis).all()
            if not finite or (axis[1:] < axis[:-1]).any() or (axis[2:] == axis[:-2]).any():
                raise ValueError(f"Edges must be two or more finite numbers that rise: {axis}")
        self.shape = tuple(len(axis) - 1 for axis in self.edges)

    @property
    def volumes(self) -> Floats:
        return reduce(np.multiply.outer, map(np.diff, self.edges)).ravel()

    def __len__(self) -> int:
        return math.prod(self.shape)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Grid)
            and self.shape == other.shape
            and all(map(np.array_equal, self.edges, other.edges))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Grid, (self.edges,)


@dataclass(frozen=True, eq=False)
class Points:
    """Quasi-Monte Carlo points (cells × dimensions), each standing for a volume around it."""

    points: Floats
    volumes: Floats

    def __len__(self) -> int:
        return len(self.points)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Points) and np.array_equal(self.points, other.points)


@dataclass(frozen=True)
class Parts:
    """Named blocks of cells, side by side, that each hold an equal share of every density."""

    names: tuple[str, ...]
    blocks: tuple["Cells", ...]

    @property
    def volumes(self) -> Floats:
        return np.concatenate([block.volumes for block in self.blocks])

    def columns(self, name: str) -> slice:
        place = self.names.index(name)
        start = sum(map(len, self.blocks[:place]))
        return slice(start, start + len(self.blocks[place]))

    def __len__(self) -> int:
        return sum(map(len, self.blocks))


Cells = Grid | Points | Parts


def common_cells(cells: Sequence[Cells]) -> Cells:
    """The cells that all share, or else the coarsest grid that contains every grid."""
    if all(other == cells[0] for other in cells[1:]):
        return cells[0]
    parts = [each for each in cells if isinstance(each, Parts)]
    if len(parts) == len(cells) and len({each.names for each in parts}) == 1:
        blocks = zip(*(each.blocks for each in parts), strict=True)
        return Parts(parts[0].names, tuple(map(common_cells, blocks)))
    grids = [grid for grid in cells if isinstance(grid, Grid)]
    if len(grids) < len(cells) or len({len(grid.shape) for grid in grids}) > 1:
        raise ValueError(
            "These densities lie on different cells, and only grids of the same variables can be "
            "put on common ones. Build them in one call, or with the same features."
        )
    return Grid([_united(axes) for axes in zip(*(grid.edges for grid in grids), strict=True)])


def refined(masses: Floats, old: Cells, new: Cells) -> Floats:
    """Spread masses evenly over the finer cells that `common_cells` gave."""
    if old == new:
        return masses
    check_memory(len(masses), len(new))
    if isinstance(old, Parts) and isinstance(new, Parts):
        blocks = (masses[:, old.columns(name)] for name in old.names)
        return np.hstack(list(map(refined, blocks, old.blocks, new.blocks)))
    assert isinstance(old, Grid) and isinstance(new, Grid)
    masses = masses.reshape(-1, *old.shape)
    for axis, (coarse, fine) in enumerate(zip(old.edges, new.edges, strict=True), start=1):
        starts, widths = fine[:-1], np.diff(fine)
        after = np.searchsorted(coarse, starts, "right")
        owner = np.where(widths > 0, after - 1, after - 2).clip(0, len(coarse) - 2)
        inside = (coarse[owner] <= starts) & (fine[1:] <= coarse[owner + 1])
        whole = np.diff(coarse)[owner]
        share = inside * np.divide(widths, whole, out=np.ones_like(widths), where=whole > 0)
        masses = masses.take(owner, axis)
        masses *= share.reshape(-1, *[1] * (masses.ndim - axis - 1))
    return masses.reshape(len(masses), -1)


def with_point_cells(edges: Floats, points: Floats) -> Floats:
    """Sort the distinct edges, and give each of `points` a cell of no width."""
    return np.sort(np.concatenate([np.union1d(edges, points), np.unique(points)]))


def shared_edges(quantiles: Sequence[Floats], points: Floats, most: int) -> Floats:
    """The fewest edges that leave one between each quantile of each object and its next.

    So no cell holds more of an object than two of its own steps, whatever the other objects are.
    Each of `points` gets a cell of no width. Past `most` cells, the edges are thinned evenly and
    the commonest points are kept.
    """
    starts = np.concatenate([own[:-1] for own in quantiles])
    stops = np.concatenate([own[1:] for own in quantiles])
    order = np.argsort(stops)
    ends = min(own[0] for own in quantiles), max(own[-1] for own in quantiles)
    edges = np.union1d(stops[order][_piercing(starts[order], stops[order])], ends)
    points, counts = np.unique(points, return_counts=True)
    points = points[np.argsort(-counts, kind="stable")[: most // 3]]
    kept = np.linspace(0, len(edges) - 1, min(len(edges), most + 1 - 2 * len(points)))
    return with_point_cells(edges[kept.round().astype(int)], points)


@compiled
def _piercing(starts: Floats, stops: Floats) -> np.ndarray:
    """Mark the fewest of the sorted `stops` that leave one in every interval (start, stop]."""
    marked, last = np.zeros(len(stops), np.bool_), -np.inf
    for i in range(len(stops)):
        if last <= starts[i]:
            marked[i], last = True, stops[i]
    return marked


def _united(axes: Sequence[Floats]) -> Floats:
    points = [axis[1:][np.diff(axis) == 0] for axis in axes]
    return with_point_cells(np.concatenate(axes), np.concatenate(points))
