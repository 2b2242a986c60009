"""The kinds of array that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Labels = NDArray[np.intp]  # a cluster's number for each object, or the positions of some objects


def read_only(array: Any, dtype: Any = float) -> NDArray[Any]:
    """View as a C-ordered array that cannot be written, copying only if need be."""
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.flags.writeable = False
    return view
