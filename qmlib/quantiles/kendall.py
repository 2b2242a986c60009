"""Kendall's tau-b between all the variables at once, in O(n log n) time for each pair."""

import numpy as np
from numpy.typing import NDArray

from qmlib.core.compiling import compiled
from qmlib.core.progress import progress
from qmlib.core.types import Floats


def kendall_correlations(ranks: Floats) -> Floats:
    """τ = Sᵤᵥ / √(Sᵤᵤ Sᵥᵥ) for ranks (variables × rows), where S is concordant less discordant.

    Sᵤᵤ is the number of pairs of rows that u does not tie.
    """
    dense = np.array([np.unique(row, return_inverse=True)[1] for row in ranks], np.int32)
    scores = np.empty((len(dense), len(dense)))
    for u in progress(range(len(dense)), "Kendall correlations"):
        in_order = np.take(dense[u:], np.argsort(dense[u]), axis=1)
        scores[u, u:] = scores[u:, u] = _scores(in_order)
    return scores / np.sqrt(np.outer(scores.diagonal(), scores.diagonal()))


@compiled
def _scores(ranks: NDArray[np.int32]) -> NDArray[np.int64]:
    """S between the first variable, which is sorted, and each variable.

    A Fenwick tree counts the ranks seen so far. A run of ties in the first variable is compared
    with the rows before it, and only then enters the tree.
    """
    variables, rows = ranks.shape
    scores = np.zeros(variables, np.int64)
    for v in range(variables):
        tree, equal = np.zeros(rows + 1, np.int32), np.zeros(rows, np.int32)
        seen = score = 0
        for row in range(rows):
            while ranks[0, seen] < ranks[0, row]:
                equal[ranks[v, seen]] += 1
                node = ranks[v, seen] + 1
                while node <= rows:
                    tree[node] += 1
                    node += node & -node
                seen += 1
            below, node = 0, ranks[v, row]
            while node:
                below += tree[node]
                node &= node - 1
            score += below - (seen - below - equal[ranks[v, row]])
        scores[v] = score
    return scores
