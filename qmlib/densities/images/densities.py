"""A density for each image: count something in its pixels, then smooth the counts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.densities.cells import Cells, Grid, Parts, check_memory
from qmlib.densities.images import features as counted
from qmlib.densities.images.files import PathLike
from qmlib.densities.images.pixels import Pixels, read_frames
from qmlib.densities.smoothing import scott_bandwidth, smooth

Counts = Mapping[str, np.ndarray]  # by the name of the part


@dataclass(frozen=True)
class Part:
    """The grid of one kind of counts, and its bandwidths: without any, Scott's rule gives them."""

    grid: Grid
    bandwidths: tuple[float, ...] | None = None
    by_scale: bool = False  # the first axis is the scale, and all scales weigh the same

    def masses(self, counts: np.ndarray) -> Floats:
        masses = counts / counts.sum(axis=1, keepdims=True) if self.by_scale else counts
        masses = masses / masses.sum()
        for axis, edges in enumerate(self.grid.edges):
            if self.bandwidths:
                bandwidth = self.bandwidths[axis]
            else:
                marginal = np.einsum(counts, range(counts.ndim), [axis], dtype=float)
                bandwidth = scott_bandwidth(edges[1:], marginal, counts.ndim)
            masses = smooth(masses, axis, edges, bandwidth) if bandwidth else masses
        return masses.ravel()


@dataclass(frozen=True)
class Features:
    """One way to describe an image: what is counted, and the parts that the counts make up."""

    count: Callable[[Pixels], Counts]
    parts: Mapping[str, Part]
    longest_side: int | None = None
    ignores_exposure: bool = False

    @property
    def cells(self) -> Cells:
        grids = tuple(part.grid for part in self.parts.values())
        return grids[0] if len(grids) == 1 else Parts(tuple(self.parts), grids)

    def counts(self, path: PathLike) -> Counts:
        """The counts of an image, summed over its frames."""
        totals: dict[str, np.ndarray] = {}
        for frame in read_frames(path, self.longest_side, self.ignores_exposure):
            totals = {name: totals.get(name, 0) + part for name, part in self.count(frame).items()}
        return totals

    def masses(self, counts: Counts) -> Floats:
        parts = [part.masses(counts[name]) for name, part in self.parts.items()]
        return np.concatenate(parts) / len(parts)


def _grid(*axes: tuple[float, float, int]) -> Grid:
    return Grid([np.linspace(lower, upper, bins + 1) for lower, upper, bins in axes])


def _by_scale(scales: int, axis: tuple[float, float, int], bandwidth: float) -> Part:
    return Part(_grid((0, scales, scales), axis), (0, bandwidth), by_scale=True)


FEATURES = {
    "robust": Features(
        counted.robust_counts,
        {
            "colour": Part(_grid(*[(-1, 1, counted.COLOUR_BINS)] * 2), (3 / 16, 3 / 16)),
            "contrast": _by_scale(counted.SCALES, (-1, 1, counted.CONTRAST_BINS), 1 / 24),
            "relief": _by_scale(counted.SCALES, (-4, 4, counted.RELIEF_BINS), 1 / 4),
            "pattern": _by_scale(counted.SHAPE_SCALES, (0, 36, len(counted.PATTERNS)), 0),
            "grain": _by_scale(counted.SHAPE_SCALES, (0, 1, counted.GRAIN_BINS), 1 / 24),
        },
        longest_side=512,
        ignores_exposure=True,
    ),
    "grey": Features(counted.grey_counts, {"grey": Part(_grid((0, 1, 256)))}),
    "rgb": Features(counted.rgb_counts, {"rgb": Part(_grid(*[(0, 1, counted.RGB_BINS)] * 3))}),
}


def features_named(name: str) -> Features:
    if name not in FEATURES:
        raise ValueError(f"features must be one of {', '.join(map(repr, FEATURES))}, not {name!r}.")
    return FEATURES[name]


def image_masses(files: Sequence[PathLike], features: str, n_jobs: int) -> tuple[Floats, Cells]:
    """The masses of each image. Each of `n_jobs` threads holds one image at a time."""
    cells = features_named(features).cells
    check_memory(len(files), len(cells))
    # Once glibc has freed a block this large it reuses smaller ones, where it would ask the system
    # for new pages for every image (see M_MMAP_THRESHOLD in mallopt). That nearly halves the time.
    np.empty(30_000_000, np.uint8)
    workers = Parallel(n_jobs, prefer="threads", return_as="generator")
    rows = progress(workers(delayed(_masses)(f, features) for f in files), "Images", len(files))
    masses = np.empty((len(files), len(cells)))
    for place, row in enumerate(rows):
        masses[place] = row
    return masses, cells


def _masses(path: PathLike, features: str) -> Floats:
    return FEATURES[features].masses(FEATURES[features].counts(path))
