import struct

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from qmlib.densities.images.files import image_names, image_paths
from qmlib.densities.images.pixels import read_frames, read_pixels

RANDOM = np.random.default_rng(0)
GREY = RANDOM.integers(0, 256, (12, 16), np.uint8)
GREY[0, 0] = 255
RGB = RANDOM.integers(0, 256, (12, 16, 3), np.uint8)


@pytest.fixture
def reread(tmp_path):
    def save_and_read(image, name="a.png", stretch=False, **options):
        image = image if isinstance(image, Image.Image) else Image.fromarray(image)
        image.save(tmp_path / name, **options)
        return read_pixels(tmp_path / name, stretch=stretch)

    return save_and_read


@pytest.mark.parametrize(
    ("values", "name"),
    [
        (GREY, "a.png"),
        (GREY.astype(np.uint16) * 257, "a.png"),
        (GREY.astype(np.uint16) * 257, "a.pgm"),
        (GREY.astype(np.uint16) * 257, "a.tif"),
        ((GREY.astype(np.uint16) * 257).astype(">u2"), "a.tif"),
        (GREY.astype(np.float32) / 255, "a.tif"),
    ],
)
def test_greyscale_of_any_depth_reads_the_same(reread, values, name):
    assert (reread(values, name) == np.dstack([GREY] * 3 + [np.full_like(GREY, 255)])).all()


def test_a_faint_16_bit_scan_can_be_stretched(reread):
    assert (reread(GREY.astype(np.uint16) * 3, stretch=True)[..., 0] == GREY).all()


@pytest.mark.parametrize("value", [-1, 300, np.nan])
def test_floats_with_no_known_white_are_refused(reread, value):
    with pytest.raises(ValueError, match=r"a\.tif.*not from black to white"):
        reread(np.full((2, 2), value, np.float32), "a.tif")


def test_a_palette_gives_colours_and_transparency(reread):
    image = Image.frombytes("P", (3, 1), bytes([0, 1, 2]))
    image.putpalette([9, 8, 7, 200, 100, 0, 1, 2, 3])
    expected = [[9, 8, 7, 255], [200, 100, 0, 255], [1, 2, 3, 0]]
    assert reread(image, transparency=2)[0].tolist() == expected


def test_a_transparent_level_of_a_16_bit_image_stays_transparent(reread):
    pixels = reread(np.array([[1000, 1001]], np.uint16), transparency=1000)
    assert pixels[0, :, 3].tolist() == [0, 255]


def test_a_transparent_level_does_not_set_the_white_of_a_faint_scan(reread):
    pixels = reread(np.array([[65535, 100, 500]], np.uint16), stretch=True, transparency=65535)
    assert pixels[0, 1:, 0].tolist() == [51, 255]


def test_cmyk_gives_its_colours(reread):
    assert (reread(Image.fromarray(RGB).convert("CMYK"), "a.tif")[..., :3] == RGB).all()
    red = reread(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "a.jpg")
    assert red[0, 0].tolist() == [255, 0, 0, 255]


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("values", [RGB, GREY, GREY.astype(np.uint16) * 257])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_a_picture_tagged_as_turned_is_set_upright(reread, name, values, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert (reread(np.rot90(values, turns), name, exif=exif) == reread(values)).all()


def test_odd_or_damaged_metadata_does_not_spoil_the_pixels(reread):
    # The orientation, and a resolution that is text where a fraction belongs.
    tags = struct.pack("<HHIIHHI4s", 0x0112, 3, 1, 6, 0x011A, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    assert reread(RGB, "a.jpg", exif=exif).shape == (16, 12, 4)
    assert (reread(RGB, exif=b"Exif\0\0nonsense")[..., :3] == RGB).all()


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.png", {}),
        ("a.tif", {}),
        ("a.tif", {"compression": "lzw"}),
        ("a.tif", {"planarconfig": 2}),
    ],
)
def test_colour_of_16_bits_keeps_its_low_byte(tmp_path, channels, name, options):
    rgba = np.dstack([RGB, GREY | 1])[..., :channels]
    rgba[0, 0] = 255
    deep = rgba * np.array([1, 1, 1, 257], np.uint16)[:channels]
    deep = np.moveaxis(deep, -1, 0).copy() if "planarconfig" in options else deep
    if name == "a.tif":
        options = options | {"photometric": "rgb"} | ({"extrasample": 2} if channels == 4 else {})
    imagecodecs.imwrite(tmp_path / name, deep, **options)
    assert (read_pixels(tmp_path / name, stretch=True)[..., :channels] == rgba).all()


def test_a_16_bit_ppm_keeps_its_low_byte(tmp_path):
    (tmp_path / "a.ppm").write_bytes(b"P6 1 1 65535 " + struct.pack(">3H", 255, 40, 7))
    assert read_pixels(tmp_path / "a.ppm", stretch=True).tolist() == [[[255, 40, 7, 255]]]


def test_previews_are_not_frames(tmp_path):
    picture, preview = Image.fromarray(RGB), Image.new("RGB", (4, 3))
    picture.copy().save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[preview.copy()])
    preview.encoderinfo = {"tiffinfo": {254: 1}}
    picture.save(tmp_path / "a.tif", save_all=True, append_images=[preview, picture])
    assert len(list(read_frames(tmp_path / "a.jpg"))) == 1
    assert [frame.shape for frame in read_frames(tmp_path / "a.tif")] == [(12, 16, 4)] * 2


def test_a_wholly_transparent_image_is_named(reread):
    with pytest.raises(ValueError, match=r"a\.png is wholly transparent"):
        reread(np.zeros((2, 2, 4), np.uint8))


@pytest.mark.parametrize("kept", [0, 20, 300])
def test_a_cut_file_is_named(tmp_path, kept):
    path = tmp_path / "cut.png"
    Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match=r"cut\.png cannot be read"):
        read_pixels(path)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
@pytest.mark.filterwarnings("error")
def test_an_image_past_pillows_limit_is_read_and_the_limit_is_kept(reread, monkeypatch, name):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert reread(RGB, name).shape == (12, 16, 4)
    assert Image.MAX_IMAGE_PIXELS == 10


def test_an_image_too_large_for_memory_is_refused_by_its_header(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 30000 20000 255 ")
    with pytest.raises(ValueError, match=r"a\.pgm has more than 500,000,000 pixels"):
        read_pixels(tmp_path / "a.pgm")


def test_a_large_photograph_is_shrunk_and_a_small_one_is_not(tmp_path):
    Image.new("RGB", (2400, 1200), "white").save(tmp_path / "a.jpg")
    assert read_pixels(tmp_path / "a.jpg", 100).shape == (50, 100, 4)
    assert read_pixels(tmp_path / "a.jpg", 3000).shape == (1200, 2400, 4)


def test_a_folder_gives_its_images_in_order_with_distinct_names(tmp_path):
    images = ["a.JPG", "a.png", "one/x.png", "phone.HEIC", "two/x.png"]
    for name in [*images[::-1], "._a.png", ".cache/b.png", "Thumbs.db", "notes.pdf"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert image_names(image_paths(str(tmp_path))) == images
    assert image_names(image_paths([tmp_path / "two", tmp_path / "a.png"])) == [
        "two/x.png",
        "a.png",
    ]
    assert image_names(image_paths(tmp_path / "one/x.png")) == ["x.png"]


def test_links_are_followed_but_no_folder_is_read_twice(tmp_path):
    for name in ["top/real/a.png", "elsewhere/b.png", "beside/c.png"]:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    links = {"top/real/loop": "top", "top/alias": "top/real", "top/up": ".", "top/self": "top/self"}
    links |= {"top/out": "elsewhere", "top/out_again": "elsewhere", "elsewhere/loop": "elsewhere"}
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert image_names(image_paths(tmp_path / "top")) == ["out/b.png", "real/a.png"]


def test_an_empty_or_missing_folder_is_named(tmp_path):
    with pytest.raises(ValueError, match="no images in"):
        image_paths(tmp_path)
    with pytest.raises(ValueError, match=r"no file or folder .*nowhere"):
        image_paths(tmp_path / "nowhere")


def test_a_name_that_is_not_utf_8_becomes_writable_text(tmp_path):
    assert image_names([tmp_path / "caf\udce9.png"]) == ["caf\\xe9.png"]
