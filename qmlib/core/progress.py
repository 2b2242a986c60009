"""Progress bars that appear only when work is slow and somebody is watching."""

import sys
from collections.abc import Iterable
from typing import Any


def progress(
    steps: Iterable[Any] | None, description: str, total: int | None = None, delay: float = 1.0
) -> Any:
    """Wrap `steps` in a tqdm bar that shows after `delay` seconds and leaves nothing behind."""
    from tqdm.auto import tqdm

    return tqdm(steps, description, total, leave=False, delay=delay, disable=not _watched())


def _watched() -> bool:
    ipython = sys.modules.get("IPython")
    kernel = getattr(ipython.get_ipython(), "kernel", None) if ipython else None
    if kernel is None:
        return sys.stderr.isatty()
    # JupyterLab offers to answer input(); papermill and nbval do not.
    return bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
