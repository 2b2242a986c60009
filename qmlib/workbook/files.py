"""Writing outputs so that an interrupted or simultaneous run never leaves half a file."""

import os
from pathlib import Path

from filelock import FileLock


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


def locked(folder: Path) -> FileLock:
    """A lock that lets one run at a time change `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / ".qmlib-lock")
