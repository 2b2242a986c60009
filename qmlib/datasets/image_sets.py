"""The cluster-width paper's two sets of images, from the histograms kept in data/derived/.

The images themselves belong to others. Only `rebuild_histograms` and `image_files` need them.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qmlib.core.paths import DATA
from qmlib.core.progress import progress
from qmlib.datasets.downloads import checksums, fetch
from qmlib.densities.density_set import DensitySet
from qmlib.densities.images.densities import FEATURES, features_named
from qmlib.plots.style import PALETTE

Classes = NDArray[np.str_]

DERIVED = DATA / "derived"
MATERIALS = {"39": "Human skin", "38": "Ribbed paper", "27": "Insulation"}  # by CUReT's numbers
PAPER_TEXTURES = {"Human skin": 57, "Ribbed paper": 77, "Insulation": 84}
PAPER_FLOWERS = {"Lotus": 13, "Sunflower": 14}
CLASS_COLOURS = {
    "Lotus": PALETTE[3],
    "Sunflower": PALETTE[4],
    "Human skin": PALETTE[1],
    "Ribbed paper": PALETTE[0],
    "Insulation": PALETTE[2],
}
FEATURE_COLOURS = {"grey": PALETTE[9], "RGB": PALETTE[7], "robust": PALETTE[5]}
# The Caltech 101 files that are plain photographs and duplicate no other. The choice is
# model-labelled, and leaves out drawings and edited pictures.
PHOTOGRAPHS = {
    "lotus": "2 3 4 5 6 7 10 11 12 13 14 16 17 19 20 22 27 28 29 30 31 32 34 36 37 40 41 42 43 46 "
    "48 51 53 54 55 56 57 59 60 61 62 63 64 66",
    "sunflower": "2 3 5 6 7 11 12 14 20 21 22 23 24 25 27 29 30 31 32 35 36 37 38 41 42 43 44 45 "
    "48 52 54 55 61 62 63 64 68 69 72 73 74 75 76 78 79 80 81 83 85",
}


def load_textures(features: str = "robust") -> tuple[DensitySet, Classes]:
    """All 276 CUReT crops, 92 of each material in the paper's order, and each one's material."""
    densities = _load("curet", features)
    return densities, np.array([MATERIALS[name[:2]] for name in densities.objects])


def load_flowers(features: str = "robust", large: bool = False) -> tuple[DensitySet, Classes]:
    """The first 13 lotuses and 14 sunflowers, or with `large` all 44 and 49, and their kinds."""
    densities = _load("caltech101", features)
    kinds = np.array([name.partition("/")[0].capitalize() for name in densities.objects])
    if large:
        return densities, kinds
    first = np.hstack([np.flatnonzero(kinds == kind)[:n] for kind, n in PAPER_FLOWERS.items()])
    return densities[first], kinds[first]


def paper_sized_subset(materials: Classes, seed: int) -> NDArray[np.intp]:
    """The positions of 57, 77 and 84 textures drawn at random: the paper's were never listed."""
    random = np.random.default_rng(seed)
    drawn = [
        random.choice(np.flatnonzero(materials == material), size, replace=False)
        for material, size in PAPER_TEXTURES.items()
    ]
    return np.sort(np.hstack(drawn))


def image_files(names: Sequence[str]) -> list[Path]:
    """The images behind objects of either set; a download on first use."""
    folders = {name: source for source in ("curet", "caltech101") for name in _names(source)}
    return [fetch(f"{folders[name]}/{name}") for name in progress(names, "Fetching images")]


def rebuild_histograms(folder: str | Path = DERIVED) -> None:
    """Count every image afresh, and write one file to `folder` for each set and kind of feature."""
    files = {source: image_files(_names(source)) for source in ("curet", "caltech101")}
    Path(folder).mkdir(parents=True, exist_ok=True)
    for source, paths in files.items():
        for name, features in FEATURES.items():
            counts = [features.counts(path) for path in progress(paths, f"Counting {source}")]
            arrays = {part: _whole([image[part] for image in counts]) for part in features.parts}
            file = Path(folder, f"{source}_{name}.npz")
            np.savez_compressed(file, allow_pickle=False, images=_names(source), **arrays)


def _names(source: str) -> list[str]:
    if source == "curet":
        crops = sorted(name.partition("/")[2] for name in checksums() if name.startswith(source))
        return [name for sample in MATERIALS for name in crops if name.startswith(sample)]
    return [
        f"{kind}/image_{number:0>4}.jpg"
        for kind, numbers in PHOTOGRAPHS.items()
        for number in numbers.split()
    ]


def _load(source: str, features: str) -> DensitySet:
    chosen = features_named(features)
    with np.load(DERIVED / f"{source}_{features}.npz") as file:
        names, counts = file["images"].tolist(), [file[part] for part in chosen.parts]
    images = (dict(zip(chosen.parts, image, strict=True)) for image in zip(*counts, strict=True))
    return DensitySet(np.array([chosen.masses(image) for image in images]), chosen.cells, names)


def _whole(counts: list[np.ndarray]) -> np.ndarray:
    return np.array(counts, np.min_scalar_type(int(np.max(counts))))
