"""Finding image files, naming them, and reading any of them as 8-bit RGBA."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

Pixels = NDArray[np.uint8]  # height × width × (red, green, blue, opacity)
PathLike = str | os.PathLike[str]

# Pillow cannot read HEIC by itself. It is listed so that such photographs are never left out
# without a word.
_SUFFIX = re.compile(r"\.(avif|bmp|gif|hei[cf]|jfif|jp2|jpe|jpe?g|p[bgnp]m|png|tga|tiff?|webp)")


def image_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """List the given files, and the images at any depth in the given folders, sorted by name.

    In a folder, hidden files and those of other kinds are passed over.
    """
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    found = [image for path in given for image in _images_at(path.expanduser())]
    if not found:
        raise ValueError(f"There are no images in {', '.join(map(str, given)) or 'an empty list'}.")
    return found


def image_names(paths: Sequence[Path]) -> list[str]:
    """Name files by their paths below the deepest folder that holds them all."""
    absolute = [Path(os.path.normpath(path.absolute())) for path in paths]
    top = os.path.commonpath([path.parent for path in absolute])
    names = (os.fsencode(path.relative_to(top).as_posix()) for path in absolute)
    return [name.decode(errors="backslashreplace") for name in names]


def read_pixels(path: PathLike, longest_side: int | None = None, stretch: bool = False) -> Pixels:
    """Read an image, or its first frame, upright and shrunk to `longest_side` if it is larger.

    Greyscale deeper than 8 bits has white at 65,535, or at 1 for floats. With `stretch` its
    brightest pixel is white instead, so a 12-bit scan keeps its detail.
    """
    try:
        with closing(Image.open(path)) as file:
            if longest_side:
                file.draft(None, (2 * longest_side, 2 * longest_side))  # a JPEG decodes faster
            ImageOps.exif_transpose(file, in_place=True)
            image = (_eight_bit(file, stretch) if file.mode[0] in "IF" else file).convert("RGBA")
        if longest_side:
            image.thumbnail((longest_side, longest_side), Image.Resampling.HAMMING)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} cannot be read as an image: {error}") from error
    pixels = np.asarray(image)
    if not pixels[..., 3].any():
        raise ValueError(f"{path} is wholly transparent, so it has no density.")
    return pixels


def _images_at(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise ValueError(f"There is no file or folder {path}.")
    visible = [entry for entry in path.iterdir() if not entry.name.startswith(".")]
    return [
        image
        for entry in sorted(visible, key=lambda entry: entry.name)
        if entry.is_dir() or _SUFFIX.fullmatch(entry.suffix.lower())
        for image in _images_at(entry)
    ]


def _eight_bit(image: Image.Image, stretch: bool) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit image white."""
    values = np.asarray(image)
    least, most = float(values.min()), float(values.max())
    white = (most or 1) if stretch else 1 if image.mode == "F" else 65535
    if not 0 <= least <= most <= white < np.inf:
        raise ValueError(f"its values run from {least:g} to {most:g}, not from black to white")
    grey = Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey
