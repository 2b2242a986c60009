"""Reading any image file as upright 8-bit RGBA."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageSequence
from PIL.ExifTags import Base as Tag

from qmlib.densities.images.files import PathLike

Pixels = NDArray[np.uint8]  # height × width × (red, green, blue, opacity)

MOST_PIXELS = 500_000_000  # 2 GB when decoded
_PREVIEW_OR_MASK = 0b101  # bits of a TIFF page's NewSubfileType
_limits_to_restore: list[int | None] = []
_lock = Lock()


def read_frames(
    path: PathLike, longest_side: int | None = None, stretch: bool = False
) -> Generator[Pixels]:
    """Yield each frame of an image that shows anything, shrunk to `longest_side` if it is larger.

    Images deeper than 8 bits have white at 65,535, or at 1 for floats. With `stretch` the
    brightest value is white instead, so a 12-bit scan keeps its detail.
    """
    blank = True
    try:
        # Given a path, Pillow maps a TIFF into memory, and scrambles it if it is tagged as turned.
        with _large_images(), Path(path).open("rb") as stream, Image.open(stream) as file:
            if longest_side:
                file.draft(None, (2 * longest_side, 2 * longest_side))  # a JPEG decodes faster
            # A photograph's further frames are previews and depth maps.
            for frame in [file] if file.format == "MPO" else ImageSequence.Iterator(file):
                if frame.tell() and _tiff_tag(frame, Tag.NewSubfileType) & _PREVIEW_OR_MASK:
                    continue
                pixels = _rgba(_eight_bit(frame, path, stretch), _orientation(frame), longest_side)
                if pixels[..., 3].any():
                    blank = False
                    yield pixels
    except Image.DecompressionBombError:
        raise ValueError(f"{path} has more than {MOST_PIXELS:,} pixels. Shrink it.") from None
    except MemoryError:
        raise
    except Exception as error:  # decoders fail in many ways on a damaged file
        raise ValueError(f"{path} cannot be read as an image: {error}") from error
    if blank:
        raise ValueError(f"{path} is wholly transparent, so it has no density.")


def read_pixels(path: PathLike, longest_side: int | None = None, stretch: bool = False) -> Pixels:
    """The first of `read_frames`, for showing an image."""
    with closing(read_frames(path, longest_side, stretch)) as frames:
        return next(frames)


@contextmanager
def _large_images() -> Iterator[None]:
    """Raise Pillow's limit, which is global, until the last thread has finished reading."""
    with _lock:
        _limits_to_restore.append(limit := Image.MAX_IMAGE_PIXELS)
        Image.MAX_IMAGE_PIXELS = limit and max(limit, MOST_PIXELS // 2)  # it refuses twice this
    try:
        yield
    finally:
        with _lock:
            Image.MAX_IMAGE_PIXELS = _limits_to_restore.pop()


def _tiff_tag(frame: Image.Image, tag: int) -> int:
    return int(np.max(getattr(frame, "tag_v2", {}).get(tag, 0)))


def _orientation(frame: Image.Image) -> int:
    with suppress(Exception):  # damaged metadata does not spoil the pixels
        return int(frame.getexif().get(Tag.Orientation, 1))
    return 1


def _eight_bit(frame: Any, path: PathLike, stretch: bool) -> Image.Image:
    """Pillow's own conversion turns deep grey white, and drops the low byte of deep colour."""
    if frame.mode[0] in "IF":
        values = np.atleast_3d(frame)
    elif frame.mode.startswith("RGB") and _has_deep_colour(frame):
        values = _deep_colour(frame, path)
    else:
        frame.load()  # Pillow turns a TIFF upright here, and removes its tag
        return frame
    colours = values[..., : 1 if values.shape[2] < 3 else 3]
    opacity = None
    if frame.mode == "RGBA":
        opacity = (values[..., -1] >> 8).astype(np.uint8)
    elif "transparency" in frame.info:
        opacity = (colours != frame.info["transparency"]).any(axis=2)
    if opacity is not None:  # what cannot be seen must not set the white
        colours = colours * (opacity[..., None] > 0)
    least, most = float(colours.min()), float(colours.max())
    white = (most or 1) if stretch else 1 if frame.mode == "F" else 65535
    if not 0 <= least <= most <= white < np.inf:
        raise ValueError(f"its values run from {least:g} to {most:g}, not from black to white")
    levels = np.rint(colours * np.float32(255 / white)).astype(np.uint8)
    image = Image.fromarray(levels if levels.shape[2] == 3 else levels[..., 0])
    if opacity is not None:
        image.putalpha(Image.fromarray(opacity))
    return image


def _has_deep_colour(frame: Any) -> bool:
    if frame.format == "PNG":
        return not frame.is_animated and frame.tile[0].args.endswith(";16B")
    if frame.format == "PPM":
        return frame.tile[0].codec_name == "ppm" and frame.tile[0].args[1] == 65535
    return _tiff_tag(frame, Tag.BitsPerSample) == 16


def _deep_colour(frame: Any, path: PathLike) -> np.ndarray:
    """Height × width × channels of 16 bits, which Pillow has no mode for."""
    import imagecodecs

    if frame.format == "PNG":
        return imagecodecs.png_decode(Path(path).read_bytes())
    if frame.format == "PPM":
        return np.memmap(path, ">u2", "r", frame.tile[0].offset, (frame.height, frame.width, 3))
    with Path(path).open("rb") as stream, mmap(stream.fileno(), 0, access=ACCESS_READ) as content:
        values = imagecodecs.tiff_decode(content, index=frame.tell())
    return np.moveaxis(values, 0, -1) if _tiff_tag(frame, Tag.PlanarConfiguration) == 2 else values


def _rgba(frame: Image.Image, orientation: int, longest_side: int | None) -> Pixels:
    shrinks = longest_side and max(frame.size) > longest_side
    # An opaque image shrinks several times faster before it has a channel of opacity.
    image = frame.convert("RGB" if shrinks and not frame.has_transparency_data else "RGBA")
    if longest_side:
        image.thumbnail((longest_side, longest_side), Image.Resampling.HAMMING, reducing_gap=None)
    if orientation != 1:
        image.info.clear()  # Pillow would write the other tags again, and fails on odd ones
        image.getexif()[Tag.Orientation] = orientation
        ImageOps.exif_transpose(image, in_place=True)
    return np.asarray(image if image.mode == "RGBA" else image.convert("RGBA"))
