"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from platformdirs import user_cache_path


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first call, and keep the result in the user's cache or in NUMBA_CACHE_DIR.

    Where nothing can be written, as in some containers, each process compiles for itself.
    """
    loop = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(function)
    # Numba's own default is beside the source, inside the installed package.
    config: Any = numba.config
    chosen = config.CACHE_DIR
    config.CACHE_DIR = chosen or str(user_cache_path("qmlib") / "compiled")
    with suppress(RuntimeError, AttributeError):  # the latter under NUMBA_DISABLE_JIT
        loop.enable_caching()
    config.CACHE_DIR = chosen
    return loop
