"""Putting a finished report into its folder, without harming anything else that is there.

A hidden record lists the fingerprints of the files that were written. Only a file that still
matches it is ever replaced or removed.
"""

import hashlib
import json
import os
import shutil
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import current_thread, main_thread

from qmlib.core.files import locked, move_aside, write_whole
from qmlib.densities.images.files import image_paths

RECORD = ".qmlib-report.json"
Record = dict[str, list[str]]  # each file's name, and the fingerprints that it may have


def check_free(out: Path, names: Iterable[str]) -> None:
    """Refuse a folder that cannot be written, or in which one of `names` is somebody else's."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise ValueError(f"{nearest} is not a folder that can be written. Choose another --out.")
    record = read_record(out)
    taken = [name for name in names if os.path.lexists(out / name) and name not in record]
    if taken:
        raise ValueError(
            f"{out} already holds {', '.join(taken)}, which this command did not write. "
            "Choose another --out."
        )


def publish(staged: Path, out: Path, say: Callable[[str], None]) -> None:
    """Replace the report in `out` by the one in `staged`."""
    new = {
        file.relative_to(staged).as_posix(): [_fingerprint(file)]
        for file in sorted(staged.rglob("*"))
        if file.is_file()
    }
    with locked(out), TemporaryDirectory(prefix=".qmlib-", dir=out) as draft:
        check_free(out, new)
        # Whatever can fail for lack of room happens before the first file is replaced.
        shutil.copytree(staged, draft, dirs_exist_ok=True)
        for name in new:
            (out / name).parent.mkdir(exist_ok=True)
        with _uninterrupted():
            _swap(Path(draft), out, new, say)


def read_record(out: Path) -> Record:
    """What the last run wrote in `out`. Names that lead out of the folder are ignored."""
    try:
        record = dict(json.loads((out / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
    return {
        name: prints
        for name, prints in record.items()
        if not Path(name).anchor and ".." not in Path(name).parts
    }


def files_in(folder: Path) -> tuple[list[Path], list[str]]:
    """The images below a folder, and the names of its other files. A report there is not data."""
    ours = {
        file.parent / name for file in folder.rglob(RECORD) for name in read_record(file.parent)
    }
    images = [file for file in image_paths(folder) if file not in ours]
    if len(images) < 2:
        raise ValueError(f"A report needs two or more images, and {folder} has {len(images)}.")
    rest = sorted(set(folder.rglob("*")) - ours - set(images))
    names = (f"/{file.relative_to(folder).as_posix()}" for file in rest if file.is_file())
    return images, [name[1:] for name in names if "/." not in name]


def _swap(draft: Path, out: Path, new: Record, say: Callable[[str], None]) -> None:
    old = read_record(out)
    # Should the process be killed, the next run still knows the files of both reports.
    _write_record(out, {name: old.get(name, []) + new.get(name, []) for name in old | new})
    for name, prints in old.items():
        file = out / name
        untouched = file.is_file() and _fingerprint(file) in prints
        if untouched and name not in new:
            file.unlink()
        elif not untouched and name in new and file.exists():
            move_aside(file, say)
    for name in new:
        (draft / name).replace(out / name)
    _write_record(out, new)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and requests to terminate, which only ever reach the main thread."""
    held: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    usual = {stop: signal.signal(stop, lambda number, _: held.append(number)) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in usual.items():
            signal.signal(stop, handler)
        if held:
            signal.raise_signal(held[0])


def _write_record(out: Path, record: Record) -> None:
    write_whole(out / RECORD, json.dumps(record, indent=1).encode())


def _fingerprint(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
