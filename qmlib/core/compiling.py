"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path


class _OptionalCache(FunctionCache):
    """A cache whose faults only cost a compilation. Numba's own raises them to the caller."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # Numba watches only a loop's own file, but keeps the loops that it calls with it. Those
        # lie in the same folder.
        folder = Path(self._py_func.__code__.co_filename).parent
        return (*super()._index_key(sig, codegen), _digest(folder))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()  # a fresh index, so that the next process finds the loop again
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


@cache
def _digest(folder: Path) -> str:
    return sha256(b"".join(map(Path.read_bytes, sorted(folder.glob("*.py"))))).hexdigest()


def compiled(function: Callable[..., Any], reorder: bool = True) -> Any:
    """Compile on first call, and keep the result in the user's cache or in NUMBA_CACHE_DIR.

    Where the cache is full or cannot be written, each process compiles for itself.
    """
    fastmath = {"reassoc", "contract"} if reorder else False
    loop: Any = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    # Numba's own default is beside the source, inside the installed package.
    config: Any = numba.config
    chosen = config.CACHE_DIR
    config.CACHE_DIR = chosen or str(user_cache_path("qmlib") / "compiled")
    with suppress(RuntimeError):  # there is no folder to write in
        loop._cache = _OptionalCache(function)  # as enable_caching does with Numba's class
    config.CACHE_DIR = chosen
    return loop


def compiled_exactly(function: Callable[..., Any]) -> Any:
    """Compile without reordering arithmetic, so that every machine gets the same last digit."""
    return compiled(function, reorder=False)
