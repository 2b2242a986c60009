"""Writing outputs so that an interrupted or simultaneous run never leaves half a file."""

import os
from collections.abc import Callable
from itertools import count
from pathlib import Path

from filelock import FileLock

PARQUET = (".parquet", ".pq")


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, unless it already holds `content`."""
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".qmlib-{os.getpid()}-{path.name}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def move_aside(path: Path, say: Callable[[str], None]) -> None:
    """Keep a file that a user has edited, under the first free name edited1_…, edited2_…"""
    names = (path.with_name(f"edited{n}_{path.name}") for n in count(1))
    kept = path.rename(next(name for name in names if not os.path.lexists(name)))
    say(f"{path.name} had been edited; that version is now {kept}")


def locked(folder: Path) -> FileLock:
    """A lock that lets one run at a time change `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / ".qmlib-lock")


def parquet_files(folder: Path) -> list[Path]:
    """The Parquet files in and below a folder. Writers hide their own with a dot or underscore."""
    files = (file for file in folder.rglob("*") if file.suffix.lower() in PARQUET)
    shown = (f for f in files if all(part[0] not in "._" for part in f.relative_to(folder).parts))
    return sorted(filter(Path.is_file, shown))
