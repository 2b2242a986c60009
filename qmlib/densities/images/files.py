"""Finding image files, and naming them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

PathLike = str | os.PathLike[str]

# Pillow cannot read HEIC by itself. It is listed so that such photographs are never left out
# without a word.
_SUFFIX = re.compile(r"\.(avif|bmp|gif|hei[cf]|jfif|jp2|jpe|jpe?g|p[bgnp]m|png|tga|tiff?|webp)")


def image_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """List the given files, and the images at any depth in the given folders, sorted by name.

    In a folder, hidden files and those of other kinds are passed over. So is a link that leads
    above the folder, or to a subfolder that is read anyway.
    """
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    found = [
        image for path in map(Path.expanduser, given) for image in _images_at(path, path, set())
    ]
    if not found:
        raise ValueError(f"There are no images in {', '.join(map(str, given)) or 'an empty list'}.")
    return found


def image_names(paths: Sequence[Path]) -> list[str]:
    """Name files by their paths below the deepest folder that holds them all."""
    absolute = [Path(os.path.normpath(path.absolute())) for path in paths]
    top = os.path.commonpath({path.parent for path in absolute})
    names = (os.fsencode(path.relative_to(top).as_posix()) for path in absolute)
    return [name.decode(errors="backslashreplace") for name in names]


def _images_at(path: Path, top: Path, seen: set[Path]) -> Iterator[Path]:
    """The images at or below `path`. `seen` gathers the real places of the folders read."""
    if path.is_file():
        yield path
    elif not path.is_dir():
        raise ValueError(f"There is no file or folder {path}.")
    elif (real := path.resolve()) not in seen:
        seen.add(real)
        for entry in sorted(path.iterdir(), key=lambda entry: entry.name):
            if entry.name.startswith(".") or _leads_back(entry, top):
                continue
            if _SUFFIX.fullmatch(entry.suffix.lower()) or entry.is_dir():
                yield from _images_at(entry, top, seen)


def _leads_back(entry: Path, top: Path) -> bool:
    if not (entry.is_symlink() and entry.is_dir()):
        return False
    target, top = entry.resolve(), top.resolve()
    return target.is_relative_to(top) or top.is_relative_to(target)
