import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

from qmlib import DensitySet
from qmlib.plots.images import class_strips, colour_tiles, picture_rows, thumbnails


@pytest.fixture
def ax():
    yield plt.subplots()[1]
    plt.close()


def test_a_tile_shows_each_colour_in_its_share_with_the_lightest_on_top():
    masses = np.zeros((1, 2, 2, 2))
    masses[0, 1, 1, 0], masses[0, 0, 0, 1] = 0.3, 0.7
    (tile,) = colour_tiles(DensitySet.from_histograms(masses, [[0, 0.5, 1]] * 3))
    assert (tile[:3] == (0.75, 0.75, 0.25)).all()
    assert (tile[3:] == (0.25, 0.25, 0.75)).all()


def test_tiles_need_colour():
    with pytest.raises(ValueError, match="rgb"):
        colour_tiles(DensitySet.from_histograms([[1, 1]], [0, 0.5, 1]))


def test_a_thumbnail_is_the_middle_square(tmp_path):
    image = Image.new("RGB", (300, 100), "red")
    image.paste("blue", (90, 0, 210, 100))
    image.save(tmp_path / "wide.png")
    (square,) = thumbnails([tmp_path / "wide.png"])
    assert square.shape == (128, 128, 4)
    assert (square == (0, 0, 255, 255)).all()


def test_each_group_gets_a_row_and_its_name_stays_text(ax):
    picture_rows(ax, [np.zeros((2, 2, 3))] * 3, ["$b$", "a", "$b$"])
    assert [text.get_text() for text in ax.texts] == [r"\$b\$", "a"]
    assert [image.get_extent()[::3] for image in ax.images] == [[0, 0], [1, 0], [0, 1.35]]


def test_each_dot_lies_on_the_strip_of_its_class(ax):
    class_strips(ax, [5, 6, 7], ["b", "a", "b"], ["red"] * 3)
    assert ax.collections[0].get_offsets().round().tolist() == [[5, 0], [6, 1], [7, 0]]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["b", "a"]
