"""The merges of conceptual clustering, by a nearest-neighbour chain.

A cluster is a box, stored as its upper ends and 1 − its lower ends. Joining two boxes is then one
elementwise maximum, and the join's size follows from the sum of that maximum. A join only grows
with its parts, so the linkage is reducible: two boxes that are each other's nearest can merge at
once. That takes O(N²p) time and O(Np) memory.

The search for a nearest box first sums 16-bit sketches, many to an instruction. A sketch is
rounded down, so it can rule a box out; the few that remain are summed exactly.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from qmlib.core.compiling import compiled
from qmlib.core.progress import progress
from qmlib.core.types import Floats

_BLOCK = 512  # boxes scanned at a time, so that their running sums stay in the fastest cache
_SKETCH_SHIFT = 36  # from sums of 52 bits to sums of 16
_MERGES_PER_UPDATE = 500


def merge_boxes(lower: Floats, upper: Floats) -> Floats:
    """Return SciPy's linkage for boxes within [0, 1]; a height is the join's mean side."""
    n, p = lower.shape
    # Whole numbers add up exactly, so neither ties nor results depend on the order of a sum.
    unit = (2**52 - 1) // (2 * p)
    corners = np.hstack([np.rint(upper * unit), unit - np.rint(lower * unit)]).astype(np.int64)
    # Ties go by position, and sorting first keeps the table's order of objects out of that.
    names = np.lexsort(corners.T)
    boxes = np.ascontiguousarray(corners[names])
    sketches = np.ascontiguousarray(boxes.T >> _SKETCH_SHIFT, np.uint16)
    chain, merges = np.zeros(n + 1, np.int64), np.zeros((n - 1, 3), np.int64)
    length = 0
    for done in progress(range(0, n - 1, _MERGES_PER_UPDATE), "Merging clusters"):
        batch = merges[done : done + _MERGES_PER_UPDATE]
        length = _merge(boxes, sketches, names, n - done, chain, length, batch)
    merges[:, 2] -= unit * p
    return _as_linkage(merges[np.argsort(merges[:, 2], kind="stable")], unit * p)


def _as_linkage(merges: NDArray[np.int64], full_size: int) -> Floats:
    n = len(merges) + 1
    members, node_of = DisjointSet(range(n)), list(range(n))
    rows = []
    for node, (a, b, size) in enumerate(merges.tolist(), n):
        children = sorted((node_of[members[a]], node_of[members[b]]))
        members.merge(a, b)
        node_of[members[a]] = node
        rows.append((*children, size / full_size, members.subset_size(a)))
    return np.array(rows, dtype=float)


@compiled
def _merge(
    boxes: NDArray[np.int64],
    sketches: NDArray[np.uint16],
    names: NDArray[np.int64],
    live: int,
    chain: NDArray[np.int64],
    length: int,
    merges: NDArray[np.int64],
) -> int:
    """Fill `merges` from the first `live` boxes; return the chain's new length."""
    for merge in merges:
        if length == 0:
            chain[0], length = 0, 1
        while True:
            tip, previous = chain[length - 1], chain[length - 2] if length > 1 else -1
            nearest, size = _nearest(boxes, sketches, live, tip, previous)
            if nearest == previous:
                break
            chain[length], length = nearest, length + 1
        merge[0], merge[1], merge[2] = names[tip], names[previous], size
        kept, freed = min(tip, previous), max(tip, previous)
        length, live = length - 2, live - 1
        # The last live box fills the gap, so that scans never meet a dead one.
        for j in range(len(sketches)):
            boxes[kept, j] = max(boxes[kept, j], boxes[freed, j])
            boxes[freed, j] = boxes[live, j]
            for changed in (kept, freed):
                sketches[j, changed] = boxes[changed, j] >> _SKETCH_SHIFT
        names[freed] = names[live]
        for link in range(length):
            if chain[link] == live:
                chain[link] = freed
    return length


@compiled
def _nearest(
    boxes: NDArray[np.int64], sketches: NDArray[np.uint16], live: int, tip: int, previous: int
) -> tuple[int, int]:
    """The box whose join with `tip` is smallest. `previous` wins ties, so the chain ends."""
    nearest, least = previous, _join_size(boxes, tip, previous) if previous >= 0 else 2**52
    sums = np.empty(_BLOCK, np.uint16)
    for start in range(0, live, _BLOCK):
        count = min(_BLOCK, live - start)
        sums[:] = 0
        for j in range(0, len(sketches), 2):
            own, others = sketches[j, tip], sketches[j, start : start + count]
            next_own, next_others = sketches[j + 1, tip], sketches[j + 1, start : start + count]
            for i in range(count):
                sums[i] += max(own, others[i]) + max(next_own, next_others[i])
        lowest = sums[0]
        for i in range(count):
            lowest = min(lowest, sums[i])
        if lowest > least >> _SKETCH_SHIFT:
            continue
        for i in range(count):
            if sums[i] <= least >> _SKETCH_SHIFT and start + i != tip:
                size = _join_size(boxes, tip, start + i)
                if size < least:
                    nearest, least = start + i, size
    return nearest, least


@compiled
def _join_size(boxes: NDArray[np.int64], a: int, b: int) -> int:
    size = 0
    for j in range(boxes.shape[1]):
        size += max(boxes[a, j], boxes[b, j])
    return size
