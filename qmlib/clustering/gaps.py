"""The evidence that a gap parts two groups of objects."""

import math
from dataclasses import dataclass

import numpy as np

from qmlib.clustering.graph import path_lengths
from qmlib.core.compiling import compiled
from qmlib.core.types import Floats

Group = tuple[int, ...]  # positions of objects, rising
NEIGHBOURS = 8
SECOND_LOOK = 2.0  # the evidence that it costs to look along a second line
_TINY = 1e-100


@dataclass(frozen=True)
class Gap:
    evidence: float  # a log likelihood ratio; see `valley_evidence`
    margin: float  # how much further a typical object is from the other group than from its own
    extent: float  # the size of the wider group, in units of the distance between their centres
    sizes: tuple[int, int]


@dataclass(frozen=True)
class _Reach:
    """Squared distances from every object to one group."""

    near: Floats  # row m holds the mean over the m + 1 nearest members
    mean: Floats  # the mean over all the members
    middle: Floats  # and the median
    spread: float  # a typical member's `middle`
    noise: float  # and its distance to its nearest, which sampling noise keeps above 0


class Gaps:
    """Measures the gap between any two groups of one collection, and remembers it."""

    def __init__(self, distances: Floats) -> None:
        self._squares = path_lengths(distances) ** 2
        np.fill_diagonal(self._squares, np.inf)  # no object vouches for itself
        self._reaches: dict[Group, _Reach] = {}
        self._gaps: dict[tuple[Group, Group], Gap] = {}

    def reach(self, group: Group) -> _Reach:
        if group not in self._reaches:
            ranked = np.sort(self._squares[list(group)].T).T
            near = ranked[:NEIGHBOURS].cumsum(axis=0)
            near /= np.arange(1, len(near) + 1)[:, None]
            others = np.isfinite(ranked)
            mean = ranked.sum(axis=0, where=others) / others.sum(axis=0).clip(1)
            middle = ranked[(len(group) - 1) // 2].copy()
            spread, noise = _median(middle.take(group)), _median(near[0].take(group))
            self._reaches[group] = _Reach(near, mean, middle, spread, noise)
        return self._reaches[group]

    def leanings(self, first: Group, second: Group) -> Floats:
        """Place the members of both groups on a line, the first group's towards the left.

        An object's place is its mean squared distance to its nearest few in the first group,
        less the same in the second.
        """
        last = min(NEIGHBOURS, len(first) - 1, len(second) - 1) - 1
        return (self.reach(first).near[last] - self.reach(second).near[last]).take(first + second)

    def between(self, first: Group, second: Group) -> Gap:
        if (first, second) not in self._gaps:
            line, one, other = self.leanings(first, second), self.reach(first), self.reach(second)
            centres = _median(one.middle.take(second)) - (one.spread + other.spread) / 2
            size = max(one.spread - one.noise, other.spread - other.noise)
            # Near neighbours follow any shape, but they crowd the border of groups that touch.
            # Means over all the members give the straight line from centre to centre.
            straight = (one.mean - other.mean).take(first + second)
            self._gaps[first, second] = Gap(
                evidence=max(
                    _evidence(line, len(first)), _evidence(straight, len(first)) - SECOND_LOOK
                ),
                margin=math.sqrt(max(_median(np.abs(line)), _TINY)),
                extent=math.sqrt(max(size, _TINY) / max(centres, _TINY)),
                sizes=(len(first), len(second)),
            )
        return self._gaps[first, second]


def _evidence(line: Floats, left: int) -> float:
    # A far member can throw its group past the other, which leaves a gap that is not there.
    in_order = _median(line[:left]) < _median(line[left:])
    return valley_evidence(np.sort(line), left) if in_order else 0.0


def _median(values: Floats) -> float:
    return float(np.sort(values)[len(values) // 2])  # np.median is ten times slower on so few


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
