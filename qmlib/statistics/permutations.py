"""Groups within blocks, and their sums and variances as the labels are shuffled."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import pinvh
from scipy.sparse import csc_array

from qmlib.core.compiling import compiled
from qmlib.core.progress import progress
from qmlib.core.threads import in_threads
from qmlib.core.types import Floats, Integers, Labels, read_only

_NUMBERS_PER_BATCH = 500_000
_ROUNDING = 1e-12  # of sums of squares whose columns have a variance of about 1


class Design:
    """Each object's group and block, both numbered from 0. Labels move only within a block."""

    def __init__(self, group: Labels, block: Labels) -> None:
        self.group, self.block = pd.factorize(group, sort=True)[0], pd.factorize(block)[0]
        self.sizes, self.block_sizes = np.bincount(self.group), np.bincount(self.block)
        self._in_group, self._in_block = _indicators(self.group), _indicators(self.block)

    @cached_property
    def information(self) -> Floats:
        """The matrix of the normal equations for the groups' effects, given the blocks' effects."""
        counts = self._in_group @ self._in_block.T
        return np.diag(self.sizes) - (counts / self.block_sizes @ counts.T).toarray()

    @cached_property
    def effect_weights(self) -> Floats:
        """What turns the `sums` of `centred` values into the least-squares effect of each group."""
        return pinvh(self.information, atol=1e-6)

    def centred(self, values: Floats) -> Floats:
        """The values (objects × columns) less the mean of their block."""
        means = self._in_block @ values / self.block_sizes[:, None]
        return values - means[self.block]

    def sums(self, values: Floats) -> Floats:
        """The sum of each column in each group."""
        return self._in_group @ values

    def between(self, centred: Floats) -> float:
        """The part of the sum of squares of `centred` values that lies between the groups."""
        sums = self.sums(centred)
        return float(np.vdot(sums, self.effect_weights @ sums))

    def variances(self, within: Floats) -> Floats:
        """Variances from sums of squares (… × groups × columns). A lone object takes the pooled."""
        within, freedom = within.clip(_ROUNDING), self.sizes[:, None] - 1
        pooled = within.sum(axis=-2, keepdims=True) / max(freedom.sum(), 1)
        return np.where(freedom > 0, within / freedom.clip(1), pooled)

    def shuffled(
        self,
        values: Floats,
        statistic: Callable[[Floats], Floats],
        permutations: int,
        random: np.random.Generator,
    ) -> Floats:
        """A row of statistics for each shuffle, from the sums (shuffles × groups × columns)."""
        order = np.argsort(self.block, kind="stable") if self.block.any() else slice(None)
        values, group = read_only(values[order]), read_only(self.group[order], np.int64)
        firsts = read_only(np.searchsorted(self.block[order], self.block[order]), np.int64)
        # Eight shuffles share one pass over the values, unless their sums would be too large.
        most = max(_NUMBERS_PER_BATCH // (len(self.sizes) * values.shape[1] or 1), 1)
        batch = min(max(_NUMBERS_PER_BATCH // len(values), 8), most)
        counts = np.diff(np.arange(0, permutations, batch), append=permutations)

        def run(task: tuple[int, np.random.Generator]) -> Floats:
            count, generator = task
            draws = generator.random((count, len(values)))
            return statistic(_shuffled_sums(values, group, firsts, draws))

        tasks = list(zip(counts, random.spawn(len(counts)), strict=True))
        return np.concatenate(list(progress(in_threads(run, tasks), "Permutations", len(tasks))))


def adjusted_pvalues(observed: Floats, smallest: Floats, tests: int) -> Floats:
    """How often a shuffle's smallest p-value is as small as each one observed (Westfall and Young).

    The labels as they are count as one more shuffle, so no result is 0. Shuffling hides that a
    small group may vary more than the rest, so no result is less than Šidák's either.
    """
    as_small = np.searchsorted(np.sort(smallest), observed * (1 + 1e-7), side="right")
    return np.maximum((1 + as_small) / (1 + len(smallest)), 1 - (1 - observed) ** tests)


def squares_between(centred: Floats, labels: Labels) -> float:
    """The part of the points' sum of squares that lies between groups numbered from 0."""
    squares = np.square(_indicators(labels) @ centred).sum(axis=1)
    return float(squares @ (1 / np.bincount(labels).clip(1)))


def _indicators(labels: Labels) -> csc_array:
    """A row for each label, with a 1 for each object that has it."""
    return csc_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))


@compiled
def _shuffled_sums(values: Floats, group: Integers, firsts: Integers, draws: Floats) -> Floats:
    """Fisher and Yates's shuffle within each block, once for each row of uniform `draws`."""
    labels = np.empty(draws.shape, np.int32)
    for shuffle in range(len(draws)):
        for i in range(len(group)):
            other = firsts[i] + int(draws[shuffle, i] * (i + 1 - firsts[i]))
            labels[shuffle, i] = labels[shuffle, other]
            labels[shuffle, other] = group[i]
    sums = np.zeros((len(draws), group.max() + 1, values.shape[1]))
    for start in range(0, len(values), 128):  # these rows stay in the cache for all the shuffles
        for shuffle in range(len(draws)):
            for i in range(start, min(start + 128, len(values))):
                total, row = sums[shuffle, labels[shuffle, i]], values[i]
                for column in range(len(row)):
                    total[column] += row[column]
    return sums
