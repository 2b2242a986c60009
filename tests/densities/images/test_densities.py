import imagecodecs
import numpy as np
import pytest
from joblib import parallel_config
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.stats import norm

from qmlib import DensitySet, cluster_width, pairwise_width
from qmlib.densities.images.densities import FEATURES
from qmlib.densities.images.pixel_values import grey_counts, rgb_counts
from qmlib.densities.images.robust import robust_counts
from qmlib.densities.images.texture import PATTERNS

Y, X = np.mgrid[:97, :97]
BROWN, BLUE = (0.6, 0.45, 0.3), (0.3, 0.4, 0.6)
RGBA = np.random.default_rng(0).integers(0, 256, (30, 40, 4), np.uint8)
RGBA.flags.writeable = False  # as decoded pixels are, so that the loops compile only once


def blobs(seed, size=2):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=X.shape), size)
    return noise / noise.std()


def stripes(angle):
    return 1.4 * np.sin(0.6 * (X * np.cos(angle) + Y * np.sin(angle)))


def surface(relief, colour=BROWN, light=1.0, gamma=1.0):
    lit = ((1 + 0.15 * relief) * light)[..., None] * colour
    return np.rint(255 * lit.clip(0, 1) ** gamma).astype(np.uint8)


def opaque(rgb):
    return np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)])


@pytest.fixture
def densities(tmp_path):
    def of_arrays(arrays, features="robust", **options):
        paths = [tmp_path / f"{number}.png" for number in range(len(arrays))]
        for array, path in zip(arrays, paths, strict=True):
            Image.fromarray(array).save(path)
        return DensitySet.from_images(paths, features, **options)

    return of_arrays


def test_counts_agree_with_pillow_and_numpy():
    opacity = RGBA[..., 3].ravel() / 255
    grey = np.asarray(Image.fromarray(RGBA).convert("L")).ravel()
    np.testing.assert_allclose(grey_counts(RGBA)["grey"], np.bincount(grey, opacity, 256))
    boxes = np.histogramdd(RGBA[..., :3].reshape(-1, 3), 32, [(0, 256)] * 3, weights=opacity)[0]
    np.testing.assert_allclose(rgb_counts(RGBA)["rgb"], boxes)


def test_the_grey_density_is_a_reflected_kernel_estimate_by_scotts_rule(densities):
    image = (255 * np.random.default_rng(0).beta(0.5, 2, (20, 25))).astype(np.uint8)
    values = (image.ravel() + 0.5) / 256
    mirrored = np.c_[np.r_[values, -values, 2 - values]]
    below = norm.cdf(np.linspace(0, 1, 257), mirrored, values.std() * 500**-0.2).sum(axis=0)
    np.testing.assert_allclose(
        densities([image], "grey").masses[0], np.diff(below) / 500, atol=1e-6
    )


def test_the_rgb_axes_are_red_green_blue(densities):
    masses = densities([np.full((4, 4, 3), (255, 128, 0), np.uint8)], "rgb").masses
    assert masses.reshape(32, 32, 32)[31, 16, 0] == 1


@pytest.mark.parametrize("features", FEATURES)
def test_grey_saved_as_rgb_is_still_grey(densities, features):
    grey = surface(blobs(0))[..., 0]
    assert cluster_width(densities([grey, np.dstack([grey] * 3)], features)) == 0


@pytest.mark.parametrize("features", FEATURES)
def test_what_lies_under_transparent_pixels_does_not_count(densities, features):
    one, other = opaque(surface(blobs(0))), opaque(surface(blobs(0)))
    one[:, 60:], other[:, 60:] = (255, 0, 255, 0), (0, 90, 0, 0)
    widths = pairwise_width(densities([one, other, one[:, :60]], features))
    assert widths[0, 1] == 0
    assert widths[0, 2] < 0.08


@pytest.mark.parametrize("features", FEATURES)
def test_tiny_and_flat_images_have_densities(densities, features):
    flat = [np.full(shape, level, np.uint8) for shape in [(1, 1), (2, 700)] for level in (0, 255)]
    widths = pairwise_width(densities(flat, features))
    assert widths[[0, 1], [2, 3]] == pytest.approx(0, abs=1e-12)
    assert widths[0, 1] == pytest.approx(0 if features == "robust" else 1)


@pytest.mark.parametrize("change", [{"light": 0.4}, {"gamma": 1.25}, {"light": 0.5 + X / 130}])
def test_light_moves_the_robust_density_far_less_than_the_papers(densities, change):
    images = [surface(blobs(0)), surface(blobs(0), **change)]
    assert cluster_width(densities(images)) < 0.12
    assert cluster_width(densities(images, "rgb")) > 0.45


def test_turning_the_picture_changes_nothing(densities):
    image = surface(blobs(0) + stripes(0.3))
    assert cluster_width(densities([image, np.rot90(image)])) < 0.005


def test_colour_and_texture_fall_in_their_own_parts(densities):
    found = densities([surface(blobs(0)), surface(blobs(0), BLUE), surface(stripes(1))])
    recoloured, repatterned = np.transpose(
        [pairwise_width(found.part(p))[0, 1:] for p in found.parts]
    )
    assert found.parts == ("colour", "contrast", "relief", "pattern", "grain")
    assert recoloured[0] > 0.9 and (recoloured[1:] < 0.03).all()
    assert repatterned[0] < 0.03 and (repatterned[1:] > 0.1).all()


def test_only_contrast_tells_a_rough_surface_from_a_smooth_one(densities):
    found = densities([surface(blobs(0)), surface(blobs(0) / 3)])
    assert [part for part in found.parts if cluster_width(found.part(part)) > 0.1] == ["contrast"]


@pytest.mark.parametrize(
    ("colour", "radius", "degrees"),
    [
        ((200, 150, 150), 0.25**0.75, 0),
        ((20, 40, 20), 0.5**0.75, 120),
        ((9, 9, 90), 0.9**0.75, 240),
    ],
)
def test_a_colour_lies_at_its_hue_and_saturation_to_a_fraction_of_a_cell(colour, radius, degrees):
    counts = robust_counts(opaque(np.full((3, 3, 3), colour, np.uint8)))["colour"]
    centres = (np.arange(32) - 15.5) / 16
    place = np.sum(counts * (centres[:, None] + 1j * centres)) / counts.sum()
    assert place == pytest.approx(radius * np.exp(1j * np.radians(degrees)), abs=0.006)


def test_the_middle_of_a_picture_counts_for_more_than_its_border():
    image = np.full((9, 800, 3), (200, 0, 0), np.uint8)
    image[:, 200:600] = (0, 200, 0)
    counts = robust_counts(opaque(image))["colour"]
    assert counts[:16].sum() / counts.sum() == pytest.approx(11 / 16, abs=0.01)


def test_stripes_have_full_grain_and_glints_a_relief_skewed_to_the_bright_side():
    grain = robust_counts(opaque(surface(stripes(0))))["grain"][0]
    assert grain[-1] == grain.sum()
    relief = robust_counts(opaque(surface(4.0 * ((X % 12 == 6) & (Y % 12 == 6)))))["relief"][0]
    assert relief[-1] > 0 == relief[0]


def test_a_groove_has_brighter_neighbours_on_both_sides_and_a_slope_on_one():
    counts = robust_counts(opaque(surface(-4.0 * (X % 24 == 12))))["pattern"][0] / 255
    assert len(PATTERNS) == 36
    assert counts[PATTERNS == 0b1110111] >= 4 * 97
    assert counts[PATTERNS == 0b111] >= 2 * 4 * 97


def test_other_processes_give_the_same_densities(densities):
    images = [surface(blobs(seed)) for seed in range(3)]
    with parallel_config("loky"):
        spread = densities(images, n_jobs=2)
    assert spread == densities(images, n_jobs=1)
    assert spread.objects == ("0.png", "1.png", "2.png")


def test_an_unreadable_file_in_a_folder_is_named(tmp_path):
    Image.fromarray(RGBA).save(tmp_path / "good.png")
    (tmp_path / "bad.jpg").write_text("not a picture")
    with pytest.raises(ValueError, match=r"bad\.jpg cannot be read"):
        DensitySet.from_images(tmp_path)


@pytest.mark.parametrize("name", ["stack.tif", "film.png", "film.gif"])
def test_every_frame_of_a_stack_counts(tmp_path, name):
    first, *others = (Image.new("L", (8, 8), level) for level in (20, 220, 230, 240))
    first.save(tmp_path / name, save_all=True, append_images=others)
    masses = DensitySet.from_images(tmp_path, "grey").masses[0]
    assert masses[:110].sum() == pytest.approx(1 / 4, abs=0.01)


def test_a_12_bit_colour_scan_has_the_density_of_the_picture(tmp_path):
    picture = surface(blobs(0))
    picture[0, 0] = 255
    Image.fromarray(picture).save(tmp_path / "a.png")
    imagecodecs.imwrite(tmp_path / "b.png", picture.astype(np.uint16) * 16)
    assert cluster_width(DensitySet.from_images(tmp_path)) == 0


def test_subfolders_become_an_attribute(tmp_path):
    for name in ["cats/old/a.png", "dogs/a.png", "loose.png"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(RGBA).save(tmp_path / name)
    colours = DensitySet.from_images(tmp_path).part("colour")
    assert colours.attributes["folder"].tolist() == ["cats/old", "dogs", "."]
    assert "folder" not in DensitySet.from_images(tmp_path / "dogs").attributes


def test_a_repeated_file_or_an_unknown_feature_is_refused(tmp_path):
    (tmp_path / "a.png").touch()
    with pytest.raises(ValueError, match=r"'a\.png' appears twice"):
        DensitySet.from_images([tmp_path / "a.png"] * 2)
    with pytest.raises(ValueError, match="'robust', 'grey', 'rgb', not 'hue'"):
        DensitySet.from_images(tmp_path, "hue")
