"""Cutting a hierarchy into clusters."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster

from qmlib.core.names import in_order_of_appearance
from qmlib.core.types import Floats


def cut_tree(linkage: Floats, n_clusters: int) -> NDArray[np.intp]:
    """The labels that undoing the last merges of a SciPy linkage leaves."""
    # Cutting by step rather than by height gives n_clusters even where heights tie.
    steps = linkage.copy()
    steps[:, 2] = np.arange(1, len(linkage) + 1)
    return in_order_of_appearance(fcluster(steps, len(linkage) + 1 - n_clusters, "distance"))
