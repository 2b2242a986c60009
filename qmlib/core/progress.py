"""One progress bar at a time, which appears only when work is slow and somebody is watching."""

import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from threading import Lock
from typing import Any, TypeVar

from tqdm import tqdm

Step = TypeVar("Step")
DELAY = 1.0  # the seconds that a job must have run before its bar shows
_outermost = Lock()


def progress(steps: Iterable[Step], description: str, total: int | None = None) -> Iterator[Step]:
    """Yield `steps` under a bar. Call it in the `for` line, so that the bar ends with the loop."""
    if total is None and isinstance(steps, Sized):
        total = len(steps)
    with progress_bar(description, total) as bar:
        for step in steps:
            yield step
            bar.update()


@contextmanager
def progress_bar(description: str, total: int | None = None) -> Iterator[tqdm]:
    """A bar that is wiped when the block ends. Inside another bar's block, it never shows."""
    screen = _screen()
    if screen is None or not _outermost.acquire(blocking=False):
        yield tqdm(disable=True)
        return
    try:
        with tqdm(
            desc=description,
            total=total,
            file=screen,
            leave=False,
            delay=DELAY,
            mininterval=0.25,
            miniters=0,  # so that `update(0)` keeps the clock going
        ) as bar:
            yield bar
    finally:
        _outermost.release()


def _screen() -> Any:
    """Where to draw a bar, or None if nobody is watching."""
    ipython = sys.modules.get("IPython")
    kernel = getattr(ipython.get_ipython(), "kernel", None) if ipython else None
    if ipython is None or kernel is None:
        return sys.stderr if sys.stderr.isatty() else None
    # JupyterLab offers to answer input(); papermill and nbval do not.
    watched = kernel.get_parent().get("content", {}).get("allow_stdin")
    return _NotebookLine(ipython.display.DisplayHandle()) if watched else None


class _NotebookLine:
    """A line under a cell that each write replaces. Text on stderr would leave a red band."""

    encoding = "utf-8"

    def __init__(self, handle: Any) -> None:
        self._handle, self._shown = handle, False

    def write(self, text: str) -> None:
        show = self._handle.update if self._shown else self._handle.display
        show({"text/plain": text.strip()} if text.strip() else {}, raw=True)
        self._shown = True
