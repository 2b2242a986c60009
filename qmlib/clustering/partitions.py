"""Proposing partitions of a collection, and choosing the one that its gaps support best."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet, fcluster

from qmlib.clustering.gaps import Gap, Gaps, Group
from qmlib.clustering.graph import affinities, trees
from qmlib.quantiles.histograms import Floats

Labels = NDArray[np.intp]
Partition = tuple[Group, ...]

CUTS = (*range(2, 11), 12, 14, 17, 20, 24, 30, 40, 60)
# Evidence is in natural-log units. Notebook 13 says which sets guided these values.
CHANCE, ALLOWANCE = 1.5, 1.3  # n objects show a gap of about 1.5 log n − 1.3 by chance
CLEAR, SHARE = 0.25, 0.4  # evidence per object: enough in itself, or as a share of the clearest
CERTAIN = 5.0  # the most that one gap can add, so that it cannot pay for many false ones
FIRST_LEVEL, FINER_LEVEL = 1.5, 3.0  # the price of having clusters, and of clusters in clusters
CUT_WEIGHT = 30.0


def best_partition(distances: Floats, n_clusters: int | None = None) -> tuple[Labels, float]:
    """Label the objects of a square distance matrix; also return the support for their count.

    The count is that of the best supported proposal, or 1 if none has support above 0. Among
    proposals with that count, the one that cuts few ties between neighbours is preferred.
    """
    count = len(distances)
    if n_clusters == 1 or not distances.any():
        return np.zeros(count, np.intp), 0.0
    affinity = affinities(distances)
    hierarchies = trees(distances, affinity)
    proposals = _propose(hierarchies, Gaps(distances), n_clusters)
    clearest = max(
        (_per_object(gap) for gaps in proposals.values() for gap in gaps if min(gap.sizes) > 9),
        default=0,
    )
    supports = {each: _support(len(each), gaps, clearest) for each, gaps in proposals.items()}
    if n_clusters is None:
        best = max(supports, key=supports.__getitem__, default=None)
        if best is None or supports[best] <= 0:
            return np.zeros(count, np.intp), 0.0
        n_clusters = len(best)
    rivals = [each for each in supports if len(each) == n_clusters]
    if not rivals:  # so many clusters were asked for that some must be tiny
        return _cut(hierarchies[0], n_clusters), 0.0
    chosen = max(rivals, key=lambda each: supports[each] - CUT_WEIGHT * _leak(each, affinity))
    return _labels(chosen), max(supports[each] for each in rivals)


def _propose(
    hierarchies: list[Floats], gaps: Gaps, n_clusters: int | None
) -> dict[Partition, list[Gap]]:
    """Cut each hierarchy at many heights; from each cut, close the weakest gap again and again."""
    proposals: dict[Partition, list[Gap]] = {}
    for groups in _starts(hierarchies, gaps, n_clusters):
        while len(groups) > 1 and groups not in proposals:
            borders = _weakest_borders(groups, gaps)
            proposals[groups] = [gaps.between(*pair) for pair in borders]
            first, second = borders[0]
            rest = [group for group in groups if group not in (first, second)]
            groups = tuple(sorted([*rest, tuple(sorted(first + second))]))
    return proposals


def _starts(hierarchies: list[Floats], gaps: Gaps, n_clusters: int | None) -> Iterator[Partition]:
    count = len(hierarchies[0]) + 1
    least = 2 if count < 12 else 3  # fewer are strays, and join the nearest cluster
    for tree in hierarchies:
        for pieces in sorted({*CUTS, n_clusters or 2}):
            if pieces > count / 1.5:
                break
            cores = [group for group in _groups(_cut(tree, pieces)) if len(group) >= least]
            if len(cores) > 1:
                groups = _groups(np.argmin([gaps.reach(core)[least - 2] for core in cores], 0))
                if min(map(len, groups)) >= least:
                    yield groups


def _weakest_borders(groups: Partition, gaps: Gaps) -> list[tuple[Group, Group]]:
    """The pairs of neighbouring groups that link them all by the weakest gaps, weakest first."""
    nearest = np.array([gaps.reach(group)[0] for group in groups])
    starts = np.cumsum([0, *map(len, groups[:-1])])
    apart = np.minimum.reduceat(nearest[:, np.concatenate(groups)], starts, axis=1)
    np.fill_diagonal(apart, np.inf)
    closest = np.argsort(apart, kind="stable")[:, : min(3, len(groups) - 1)].tolist()
    pairs = sorted({(min(i, j), max(i, j)) for i, row in enumerate(closest) for j in row})
    pairs.sort(key=lambda pair: _beyond_chance(gaps.between(groups[pair[0]], groups[pair[1]])))
    linked = DisjointSet(range(len(groups)))
    return [(groups[i], groups[j]) for i, j in pairs if linked.merge(i, j)]


def _support(n_clusters: int, gaps: list[Gap], clearest: float) -> float:
    """Add up what each gap shows beyond its price, and pay for each level of structure."""
    bar = min(CLEAR, SHARE * clearest)
    gains = [
        min(_beyond_chance(gap), gap.evidence - bar * math.sqrt(math.prod(gap.sizes)), CERTAIN)
        for gap in gaps
    ]
    remote = n_clusters - 1 - len(gaps)  # borders between groups too far apart to be neighbours
    # Gaps three times narrower than the next are a level of their own.
    steps = np.diff(np.log(sorted(gap.margin + 1e-300 for gap in gaps))) / np.log(3)
    levels = FIRST_LEVEL + FINER_LEVEL * steps.clip(max=1).sum()
    return float(sum(gains) + CERTAIN * remote - levels)


def _beyond_chance(gap: Gap) -> float:
    return gap.evidence - (CHANCE * math.log(sum(gap.sizes)) - ALLOWANCE)


def _per_object(gap: Gap) -> float:
    return gap.evidence / math.sqrt(math.prod(gap.sizes))


def _leak(groups: Partition, affinity: Floats) -> float:
    """The normalised cut: the share of each group's affinity that leaves it, summed."""
    member = np.eye(len(groups))[_labels(groups)]
    flow = member.T @ affinity @ member
    return float((1 - flow.diagonal() / flow.sum(axis=1)).sum())


def _cut(tree: Floats, pieces: int) -> Labels:
    in_order = tree.copy()
    in_order[:, 2] = np.arange(len(tree))  # tied heights would give too few pieces
    return fcluster(in_order, len(tree) - pieces + 0.5, "distance").astype(np.intp) - 1


def _groups(labels: Labels) -> Partition:
    return tuple(sorted(tuple(np.flatnonzero(labels == c).tolist()) for c in np.unique(labels)))


def _labels(groups: Partition) -> Labels:
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    return labels[np.argsort(np.concatenate(groups))]
