"""Proposing partitions of a collection, and choosing the one that its gaps support best."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from qmlib.clustering.gaps import Gap, Gaps, Group
from qmlib.clustering.graph import affinities, strays, walk_tree, ward_tree
from qmlib.core.types import Floats

Labels = NDArray[np.intp]
Partition = tuple[Group, ...]

CUTS = (*range(2, 11), 12, 14, 17, 20, 24, 30, 40, 60)
# Evidence is in natural-log units. Notebook 13 says which sets guided these values.
CHANCE = 1.2  # two groups of n objects in all show a gap of about 1.2 log(n / 6) by chance
CERTAIN = 9.0  # the most that one gap can add, so that it cannot pay for many false ones
FIRST_LEVEL, FINER_LEVEL = 3.0, 5.0  # the price of having clusters, and of clusters in clusters
SPLINTER = 10.0  # the price of a cluster that is smaller than usual and close to another
APART = 4.0  # groups this many times their own size apart are not close
CUT_WEIGHT = 30.0  # how much the normalised cut counts, once the number of clusters is settled


def best_partition(
    distances: Floats, n_clusters: int | None = None, price: float = 0.0
) -> tuple[Labels, float]:
    """Label the objects of a square distance matrix; also return the support for their count.

    The count is that of the best supported proposal, or 1 if none has support above 0. Among
    proposals with that count, the one that cuts few ties between neighbours is preferred.
    `price` is further evidence to ask for, because these distances were picked from many.
    """
    count = len(distances)
    if n_clusters == 1 or not distances.any():
        return np.zeros(count, np.intp), 0.0
    least = 2 if count < 12 else 3  # objects in a cluster
    aside = strays(distances, least)
    kept = np.flatnonzero(~aside)
    if n_clusters and len(kept) < (3 if aside.any() else 2) * n_clusters:
        return _ward(distances, n_clusters), 0.0
    labels, found = _search(distances[np.ix_(kept, kept)], n_clusters, least, price)
    with_strays = labels[distances[:, kept].argmin(axis=1)]
    with_strays[kept] = labels
    return with_strays, found


def _search(
    distances: Floats, n_clusters: int | None, least: int, price: float
) -> tuple[Labels, float]:
    affinity, gaps = affinities(distances), Gaps(distances)
    trees = [ward_tree(distances), walk_tree(affinity)]
    proposals = _propose(_starts(trees, gaps, n_clusters, least), gaps)
    supports = {each: _support(each, found, price) for each, found in proposals.items()}
    if n_clusters is None:
        if max(supports.values(), default=0) <= 0:
            return np.zeros(len(distances), np.intp), 0.0
        n_clusters = len(max(supports, key=supports.__getitem__))
    rivals = [each for each in supports if len(each) == n_clusters]
    if not rivals:
        return _ward(distances, n_clusters), 0.0
    chosen = max(rivals, key=lambda each: supports[each] - CUT_WEIGHT * _leak(each, affinity))
    return _labels(chosen), max(supports[each] for each in rivals)


def _ward(distances: Floats, n_clusters: int) -> Labels:
    """For when so many clusters are asked for that some are too small to show a gap."""
    return _labels(next(_cuts(ward_tree(distances), {n_clusters})))


def _propose(starts: Iterator[Partition], gaps: Gaps) -> dict[Partition, list[Gap]]:
    """From each start, close the weakest gap again and again."""
    proposals: dict[Partition, list[Gap]] = {}
    for groups in starts:
        while len(groups) > 1 and groups not in proposals:
            borders = _weakest_borders(groups, gaps)
            proposals[groups] = [gaps.between(*pair) for pair in borders]
            first, second = borders[0]
            rest = [group for group in groups if group not in (first, second)]
            groups = tuple(sorted([*rest, tuple(sorted(first + second))]))
    return proposals


def _starts(
    trees: list[Floats], gaps: Gaps, n_clusters: int | None, least: int
) -> Iterator[Partition]:
    """Cut each hierarchy at many heights, and move every object to its nearest sizeable piece."""
    count = len(trees[0]) + 1
    wanted = {pieces for pieces in (*CUTS, n_clusters or 2) if pieces <= count / 1.5}
    for tree in trees:
        for cut in _cuts(tree, wanted):
            cores = tuple(group for group in cut if len(group) >= least)
            if len(cores) > 1:
                groups = _groups(np.argmin([gaps.reach(core).near[least - 2] for core in cores], 0))
                if min(map(len, groups)) >= least:
                    yield groups
            if len(cores) == len(cut) == n_clusters:
                yield cut


def _weakest_borders(groups: Partition, gaps: Gaps) -> list[tuple[Group, Group]]:
    """The pairs of neighbouring groups that link them all by the weakest gaps, weakest first."""
    nearest = np.array([gaps.reach(group).near[0] for group in groups])
    starts = np.cumsum([0, *map(len, groups[:-1])])
    apart = np.minimum.reduceat(nearest[:, np.concatenate(groups)], starts, axis=1)
    np.fill_diagonal(apart, np.inf)
    closest = np.argsort(apart, kind="stable")[:, : min(3, len(groups) - 1)].tolist()
    pairs = sorted({(min(i, j), max(i, j)) for i, row in enumerate(closest) for j in row})
    pairs.sort(key=lambda pair: _beyond_chance(gaps.between(groups[pair[0]], groups[pair[1]])))
    linked = DisjointSet(range(len(groups)))
    borders = [(i, j) for i, j in pairs if linked.merge(i, j)]
    while linked.n_subsets > 1:  # islands of groups are linked where they come closest
        island = np.array([linked[i] for i in range(len(groups))])
        apart[island[:, None] == island] = np.inf
        i, j = sorted(divmod(int(apart.argmin()), len(groups)))
        linked.merge(i, j)
        borders.append((i, j))
    return [(groups[i], groups[j]) for i, j in borders]


def _support(groups: Partition, gaps: list[Gap], price: float) -> float:
    """Add up what each gap shows beyond chance, and pay for splinters and levels of structure."""
    count = sum(map(len, groups))
    usual = sum(len(group) ** 2 for group in groups) / count  # the size of an object's cluster
    total = -min(FIRST_LEVEL, count / 3)  # a handful of objects can show only so much
    for gap in gaps:
        small = max(math.log((usual + 2) / (min(gap.sizes) + 2)), 0)
        close = min(max(math.log(APART * gap.extent), 0), 1)
        gain = _beyond_chance(gap) - SPLINTER * small * close
        total += min(gain, CERTAIN)
        price -= max(gain - CERTAIN, 0)  # evidence to spare pays first
    # Gaps three times narrower than the next are a level of their own.
    for narrow, wide in pairwise(sorted(gap.margin for gap in gaps)):
        total -= FINER_LEVEL * min(math.log(wide / narrow, 3), 1)
    return total - max(price, 0)


def _beyond_chance(gap: Gap) -> float:
    """Among hundreds of objects even a slight dip is unlikely, so the bar rises faster."""
    count = sum(gap.sizes)
    return gap.evidence - max(CHANCE * math.log(count / 6), count / 60)


def _leak(groups: Partition, affinity: Floats) -> float:
    """The normalised cut: the share of each group's affinity that leaves it, summed."""
    member = np.eye(len(groups))[_labels(groups)]
    flow = member.T @ affinity @ member
    return float((1 - flow.diagonal() / flow.sum(axis=1)).sum())


def _cuts(tree: Floats, wanted: set[int]) -> Iterator[Partition]:
    """Replay a hierarchy's merges, and yield the groups whenever a wanted number are left."""
    groups = {leaf: [leaf] for leaf in range(len(tree) + 1)}
    for node, (left, right) in enumerate(tree[:, :2].astype(int).tolist(), start=len(groups)):
        if len(groups) in wanted:
            yield tuple(sorted(tuple(sorted(group)) for group in groups.values()))
        groups[node] = groups.pop(left) + groups.pop(right)


def _groups(labels: Labels) -> Partition:
    groups: dict[int, list[int]] = {}
    for position, label in enumerate(labels.tolist()):
        groups.setdefault(label, []).append(position)
    return tuple(map(tuple, groups.values()))


def _labels(groups: Partition) -> Labels:
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    return labels[np.argsort(np.concatenate(groups))]
