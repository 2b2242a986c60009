"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first call, and keep the result beside the source or in the user's cache.

    Where neither can be written, as in some containers, each process compiles for itself.
    """
    loop = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(function)
    with suppress(RuntimeError, AttributeError):  # the latter under NUMBA_DISABLE_JIT
        loop.enable_caching()
    return loop
