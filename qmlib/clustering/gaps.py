"""How far apart two groups of objects stand, and how often chance parts a continuum so far."""

from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import minimum_spanning_tree

from qmlib.core.types import Floats, Labels

NEAREST = 8  # members that stand for a group of any shape
DRAWS = 2000
LARGEST_SIMULATED = 120  # more objects get no more credit, or the slightest dip would be a gap


class Gaps:
    """Measures the gap between any two groups of one collection, and remembers it."""

    def __init__(self, distances: Floats) -> None:
        tree = minimum_spanning_tree(np.triu(1 + distances, 1)).tocoo()  # SciPy reads 0 as no edge
        self._edges = np.column_stack([tree.row, tree.col])[np.argsort(tree.data, kind="stable")]
        self._squares = distances**2
        np.fill_diagonal(self._squares, np.inf)  # no object vouches for itself
        self._known: dict[tuple[bytes, bytes], float] = {}

    def borders(self, labels: Labels) -> Iterator[tuple[Labels, Labels]]:
        """The pairs of neighbouring clusters that link them all, closest first."""
        ends, linked = labels[self._edges], DisjointSet(range(labels.max() + 1))
        for first, second in ends[ends[:, 0] != ends[:, 1]].tolist():
            if linked.merge(first, second):
                yield np.flatnonzero(labels == first), np.flatnonzero(labels == second)

    def lines(self, first: Labels, second: Labels) -> Floats:
        """Two ways to put both groups on a line, the first group's members first.

        An object's place is its mean squared distance to the first group, less that to the
        second. Over all members, this is the straight line from centre to centre. Over the
        nearest few, it follows groups of any shape.
        """
        few, both = min(NEAREST, len(first) - 1, len(second) - 1), np.append(first, second)
        means = []
        for group in (first, second):
            squares = np.sort(self._squares[np.ix_(both, group)])
            means.append([squares.mean(1, where=squares < np.inf), squares[:, :few].mean(axis=1)])
        return np.subtract(means[0], means[1])

    def separation(self, first: Labels, second: Labels) -> float:
        """The greater `separation` of the two lines.

        A lone object has none. Nor has a group that is nearer to the other than to itself, as a
        scatter around a tight core is.
        """
        key = first.tobytes(), second.tobytes()
        if key not in self._known and min(len(first), len(second)) > 1:
            lines, size = self.lines(first, second), len(first)
            cohere = lines[1, :size].mean() < 0 < lines[1, size:].mean()
            self._known[key] = separation(lines, size).max() if cohere else 0.0
        return self._known.get(key, 0.0)

    def chance(self, first: Labels, second: Labels) -> float:
        """How often a line with no gap, cut into groups of these sizes, is separated this far.

        Two shapes with one peak are simulated, and the likelier counts. Uniform points are the
        flattest, and exponential points have a tail that is easily cut off.
        """
        shrink = min(LARGEST_SIMULATED / (len(first) + len(second)), 1)
        sizes = sorted(max(round(shrink * len(group)), 2) for group in (first, second))
        return float((_without_gap(*sizes) >= self.separation(first, second)).mean(axis=1).max())


def separation(lines: Floats, first: int) -> Floats:
    """The distance between two groups' means on each line, over their mean standard deviation.

    The `first` places of a line belong to one group, and the rest to the other. Wherever evenly
    spread points are cut in two, the separation is √12, or about 3.5.
    """
    left, right = lines[..., :first], lines[..., first:]
    spread = (left.std(axis=-1) + right.std(axis=-1)) / 2
    return (right.mean(axis=-1) - left.mean(axis=-1)) / (spread + 1e-100)


@lru_cache(1000)
def _without_gap(smaller: int, larger: int) -> Floats:
    """Sorted samples are sums of exponential spacings, even or widening."""
    size = smaller + larger
    sums = np.tri(size)  # a product with this is much quicker than a running sum of short rows
    samples = np.stack([sums, sums / np.arange(size, 0, -1)]) @ _spacings()[:size]
    return separation(samples.swapaxes(1, 2), larger)


@cache
def _spacings() -> Floats:
    return np.random.default_rng(0).exponential(size=(DRAWS, LARGEST_SIMULATED + 2)).T.copy()
