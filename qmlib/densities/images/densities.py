"""A density for each image: count something in its pixels, then smooth the counts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from qmlib.core.progress import progress
from qmlib.core.types import Floats
from qmlib.densities.cells import Cells, Grid, Parts, check_memory
from qmlib.densities.images.files import PathLike
from qmlib.densities.images.pixel_values import VALUE_GRIDS, grey_counts, rgb_counts, scott_masses
from qmlib.densities.images.pixels import Pixels, read_frames
from qmlib.densities.images.robust import ROBUST_GRIDS, robust_counts, robust_masses

Counts = Mapping[str, np.ndarray]  # by the name of the part


@dataclass(frozen=True)
class Features:
    """One way to describe an image: what is counted, how it is smoothed, and on which grids."""

    count: Callable[[Pixels], Counts]
    masses: Callable[[Counts], Floats]
    parts: Mapping[str, Grid]
    longest_side: int | None = None
    ignores_exposure: bool = False

    @property
    def cells(self) -> Cells:
        grids = tuple(self.parts.values())
        return grids[0] if len(grids) == 1 else Parts(tuple(self.parts), grids)

    def counts(self, path: PathLike) -> Counts:
        """The counts of an image, summed over its frames."""
        totals: dict[str, np.ndarray] = {}
        for frame in read_frames(path, self.longest_side, self.ignores_exposure):
            totals = {name: totals.get(name, 0) + part for name, part in self.count(frame).items()}
        return totals


FEATURES = {
    "robust": Features(robust_counts, robust_masses, ROBUST_GRIDS, 512, ignores_exposure=True),
    "grey": Features(grey_counts, scott_masses, {"grey": VALUE_GRIDS["grey"]}),
    "rgb": Features(rgb_counts, scott_masses, {"rgb": VALUE_GRIDS["rgb"]}),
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
    workers = Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=8)
    rows = progress(workers(delayed(_masses)(f, features) for f in files), "Images", len(files))
    masses = np.empty((len(files), len(cells)))
    for place, row in enumerate(rows):
        masses[place] = row
    return masses, cells


def _masses(path: PathLike, features: str) -> Floats:
    return FEATURES[features].masses(FEATURES[features].counts(path))
