"""The evidence that a gap parts two groups of objects."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from qmlib.clustering.graph import path_lengths
from qmlib.densities.kernels import compiled
from qmlib.quantiles.histograms import Floats

Group = tuple[int, ...]  # positions of objects, rising
NEIGHBOURS = 8


@dataclass(frozen=True)
class Gap:
    evidence: float  # a log likelihood ratio; see `valley_evidence`
    margin: float  # how much further a typical object is from the other group than from its own
    sizes: tuple[int, int]


class Gaps:
    """Measures the gap between any two groups of one collection, and remembers it."""

    def __init__(self, distances: Floats) -> None:
        self._squares = path_lengths(distances) ** 2
        np.fill_diagonal(self._squares, np.inf)  # no object vouches for itself
        self.reach, self.between = cache(self._reach), cache(self._between)

    def leanings(self, first: Group, second: Group) -> Floats:
        """Place the members of both groups on a line, the first group's towards the left.

        An object's place is its mean squared distance to its nearest few in the first group,
        less the same in the second.
        """
        last = max(min(NEIGHBOURS, len(first) - 1, len(second) - 1) - 1, 0)
        return (self.reach(first)[last] - self.reach(second)[last])[[*first, *second]]

    def _reach(self, group: Group) -> Floats:
        """Row m holds every object's mean squared distance to its m + 1 nearest in the group."""
        nearest = np.sort(self._squares[:, group])[:, :NEIGHBOURS].T
        return nearest.cumsum(axis=0) / np.arange(1, len(nearest) + 1)[:, None]

    def _between(self, first: Group, second: Group) -> Gap:
        line = self.leanings(first, second)
        margin = np.sqrt(np.sort(np.abs(line))[len(line) // 2])
        return Gap(valley_evidence(np.sort(line), len(first)), margin, (len(first), len(second)))


@compiled
def valley_evidence(line: Floats, left: int) -> float:
    """How much likelier sorted points are with a valley after the first `left` than with none.

    A valley of v spacings, with mean g, lies between banks of b spacings in all, and s is the
    mean spacing of the sparser bank. Against evenly scattered points, the flattest shape that
    has one peak, the log likelihood ratio is (b + v) log((bs + vg) / (b + v)) − b log s − v log g.
    This is its greatest value over valleys and banks of many sizes.
    """
    best, last = 0.0, len(line) - 1
    for valley in (1, 2, 4, 8, 16, 32, 64, 128):
        for start in range(max(left - valley // 2 - 4, 1), left - valley // 2 + 3):
            stop = start + valley
            if stop >= last:
                break
            wide = (line[stop] - line[start]) / valley
            for bank in (2, 3, 4, 6, 9, 14, 20, 30, 45, 70, 100, 150, 250):
                before, after = min(bank, start), min(bank, last - stop)
                close = max(
                    (line[start] - line[start - before]) / before,
                    (line[stop + after] - line[stop]) / after,
                    wide / (10 * bank),  # ties must not give endless evidence
                )
                banks = min(before + after, 5 * min(before, after))  # nor may one side alone
                if wide > close:
                    even = (banks * close + valley * wide) / (banks + valley)
                    best = max(best, banks * np.log(even / close) + valley * np.log(even / wide))
    return best
