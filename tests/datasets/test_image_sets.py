from collections import Counter

import numpy as np
import pytest

from qmlib import DensitySet, pairwise_width
from qmlib.datasets import image_sets
from qmlib.datasets.image_sets import load_flowers, load_textures, paper_sized_subset
from qmlib.densities.images.densities import FEATURES


def test_the_sets_load_offline_with_their_classes(monkeypatch):
    monkeypatch.setattr(image_sets, "fetch", None)
    assert Counter(load_textures()[1]) == {"Human skin": 92, "Ribbed paper": 92, "Insulation": 92}
    assert Counter(load_flowers(large=True)[1]) == {"Lotus": 44, "Sunflower": 49}
    flowers, kinds = load_flowers("grey")
    assert kinds.tolist() == ["Lotus"] * 13 + ["Sunflower"] * 14
    assert flowers.objects[12:14] == ("lotus/image_0017.jpg", "sunflower/image_0002.jpg")


def test_subsets_have_the_papers_sizes_and_follow_the_seed():
    materials = load_textures("grey")[1]
    subset = paper_sized_subset(materials, 0)
    assert Counter(materials[np.unique(subset)]) == image_sets.PAPER_TEXTURES
    assert (subset == paper_sized_subset(materials, 0)).all()
    assert (subset != paper_sized_subset(materials, 1)).any()


def test_a_rebuild_of_a_sample_gives_the_committed_counts(third_party, tmp_path, monkeypatch):
    crops = sorted(image_sets.checksums())[::23]
    monkeypatch.setattr(image_sets, "checksums", lambda: crops)
    monkeypatch.setattr(image_sets, "PHOTOGRAPHS", {"lotus": "2 31", "sunflower": "5 72"})
    monkeypatch.setattr(image_sets, "fetch", third_party)
    image_sets.rebuild_histograms(tmp_path)
    for file in image_sets.DERIVED.glob("*.npz"):
        with np.load(tmp_path / file.name) as rebuilt, np.load(file) as committed:
            assert rebuilt.files == committed.files
            sampled = np.isin(committed["images"], rebuilt["images"])
            for part in rebuilt.files:
                np.testing.assert_array_equal(rebuilt[part], committed[part][sampled])


@pytest.mark.parametrize("features", FEATURES)
def test_the_histograms_give_the_same_densities_as_the_images(features, third_party):
    stored = load_flowers(features)[0][[0, 20]]
    fresh = DensitySet.from_images(
        [third_party(f"caltech101/{n}") for n in stored.objects], features
    )
    assert fresh == stored


@pytest.mark.parametrize(("features", "least", "most"), [("robust", 0, 1), ("grey", 30, 276)])
def test_only_by_robust_features_is_a_textures_nearest_of_its_own_material(features, least, most):
    textures, materials = load_textures(features)
    nearest = np.argsort(pairwise_width(textures), axis=1)[:, 1:4]
    assert least <= (materials[nearest] != materials[:, None]).any(axis=1).sum() <= most
