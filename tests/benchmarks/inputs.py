"""Seeded inputs of any size. Each has four groups, and object i belongs to group i mod 4."""

import numpy as np
import pandas as pd
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.special import ndtri

import qmlib

GROUPS = 4


def groups(count):
    return np.arange(count) % GROUPS


def densities(count, cells=256, scatter=0.015):
    """Bells on [0, 1] that vary in spread, and by `scatter` around places 0.2 apart."""
    random = np.random.default_rng(0)
    means = 0.2 + 0.2 * groups(count) + random.normal(0, scatter, count)
    spreads = random.uniform(0.05, 0.08, count)
    heights = np.exp(-0.5 * ((np.linspace(0, 1, cells) - means[:, None]) / spreads[:, None]) ** 2)
    return qmlib.DensitySet.from_histograms(heights, np.linspace(0, 1, cells + 1))


def table(count, variables=8, levels=7):
    """Normal quantiles around the groups' centres; two levels make intervals."""
    random = np.random.default_rng(0)
    centres = random.normal(0, 4, (GROUPS, variables))[groups(count)]
    centres += random.normal(0, 0.5, centres.shape)
    spreads = random.uniform(0.5, 1.5, centres.shape)
    values = centres[..., None] + spreads[..., None] * ndtri(np.linspace(0.02, 0.98, levels))
    return qmlib.QuantileTable(values, np.linspace(0, 1, levels))


def histograms(count, bins=20):
    """Rows of bins of one variable, whose edges and counts are each object's own."""
    random = np.random.default_rng(0)
    edges = 5 * groups(count)[:, None] + random.uniform(0.1, 0.3, (count, bins + 1)).cumsum(axis=1)
    columns = {"lower": edges[:, :-1].ravel(), "upper": edges[:, 1:].ravel()}
    frame = pd.DataFrame({"object": np.arange(count).repeat(bins), "variable": "x", **columns})
    return frame.assign(count=random.integers(1, 1000, len(frame)))


def raw_rows(rows, objects=2000, part=0):
    """An object's number and four variables, in no order. Each `part` has new rows of them."""
    random = np.random.default_rng(0)
    centres = random.normal(0, 4, (4, GROUPS))[:, groups(objects)]
    centres += random.normal(0, 0.5, centres.shape)
    random = np.random.default_rng([1, part])
    owner = random.integers(objects, size=rows)
    columns = (random.normal(centre[owner]) for centre in centres)
    return pd.DataFrame({"batch": owner, **dict(zip("abcd", columns, strict=True))})


def pictures(count, side=200):
    """RGBA textures that differ in tint and coarseness, and keep clear of black and white."""
    random = np.random.default_rng(0)
    tints = random.uniform(100, 156, (GROUPS, 3))
    for group in groups(count):
        noise = gaussian_filter(random.normal(size=(side, side, 3)), (1 + group, 1 + group, 0.7))
        colours = (tints[group] + 24 * noise / noise.std()).clip(0, 255).astype(np.uint8)
        yield np.asarray(Image.fromarray(colours).convert("RGBA"))


def image_folder(folder, count):
    """JPEG files. Beyond the first 100 they are copies, which take as long to describe."""
    folder.mkdir()
    paths = [folder / f"{number:05}.jpg" for number in range(count)]
    for path, pixels in zip(paths[:100], pictures(100), strict=False):
        Image.fromarray(pixels[..., :3]).save(path, quality=90)
    for number, path in enumerate(paths[100:]):
        path.write_bytes(paths[number % 100].read_bytes())
    return folder
