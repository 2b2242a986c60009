"""A density for each image: count something in its pixels, then smooth the counts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from qmlib.core.names import as_names
from qmlib.core.progress import progress
from qmlib.core.threads import serial_blas
from qmlib.core.types import Floats
from qmlib.densities.cells import Cells, Grid, Parts, check_size
from qmlib.densities.density_set import DensitySet
from qmlib.densities.images import features as counted
from qmlib.densities.images.files import PathLike, Pixels, image_names, image_paths, read_pixels
from qmlib.densities.smoothing import smooth

Counts = Mapping[str, np.ndarray]  # by the name of the part


@dataclass(frozen=True)
class Part:
    """The grid of one kind of counts, and its bandwidths: without any, Scott's rule gives them."""

    grid: Grid
    bandwidths: tuple[float, ...] | None = None
    by_scale: bool = False  # the first axis is the scale, and all scales weigh the same

    def masses(self, counts: np.ndarray) -> Floats:
        if self.by_scale:
            counts = counts / counts.sum(axis=1, keepdims=True)
        return smooth(counts, self.grid.edges, self.bandwidths).ravel()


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
        return self.count(read_pixels(path, self.longest_side, self.ignores_exposure))

    def masses(self, counts: Counts) -> Floats:
        parts = [part.masses(counts[name]) for name, part in self.parts.items()]
        return np.concatenate(parts) / len(parts)

    def densities(self, rows: Iterable[Floats], names: Sequence[str]) -> DensitySet:
        """Gather the masses of images as they arrive, with no second copy of them."""
        masses = np.empty((len(names), len(self.cells)))
        for place, row in enumerate(progress(rows, "Images", len(names))):
            masses[place] = row
        return DensitySet(masses, self.cells, names)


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


def image_densities(
    paths: PathLike | Iterable[PathLike], features: str = "robust", n_jobs: int = -1
) -> DensitySet:
    """Describe each image in a folder, or in a list of files, by a density.

    "robust" survives a change of lighting. It weighs five parts equally: colour, contrast, relief,
    pattern and grain (see `qmlib.densities.images.features`), read at 512 pixels a side or fewer.
    "grey" and "rgb" are the paper's: all the pixels' values on [0, 1], with a Gaussian kernel and
    Scott's bandwidth. An image's density never depends on the other images.

    "robust" cannot tell apart images that differ only in brightness or in the way they
    are turned. Grey counts as a colour, so black-and-white pictures stand apart from coloured ones;
    to compare them by texture alone, `DensitySet.combine` the other four parts.

    Objects are named by their paths below the folder that holds them all. Each of `n_jobs`
    threads holds one image at a time; `joblib.parallel_config` can put a cluster in their place.
    """
    chosen, files = features_named(features), image_paths(paths)
    names = as_names(image_names(files), len(files), "image")
    check_size(len(files), len(chosen.cells))
    workers = Parallel(n_jobs, prefer="threads", return_as="generator")
    with serial_blas():
        return chosen.densities(workers(delayed(_masses)(file, features) for file in files), names)


def _masses(path: PathLike, features: str) -> Floats:
    return FEATURES[features].masses(FEATURES[features].counts(path))
