"""The compiled loops under the widths and the fuzzy clustering."""

import numpy as np

from qmlib.core.compiling import compiled
from qmlib.core.threads import BLOCK_ROWS
from qmlib.core.types import Floats

_CELLS = 512  # a block of BLOCK_ROWS rows by this many cells stays in the processor's cache


@compiled
def block_widths(left: Floats, right: Floats) -> Floats:
    """Half the L1 distance from each row of `left` to each row of `right`, four by two at once."""
    rows, columns, cells = len(left), len(right), left.shape[1]
    sums = np.zeros((rows + 3, columns + 1))  # the spare places take the repeats at the ends
    for first in range(0, rows, BLOCK_ROWS):
        for start in range(0, cells, _CELLS):
            stop = min(start + _CELLS, cells)
            for j in range(0, columns, 2):
                p, q = right[j, start:stop], right[min(j + 1, columns - 1), start:stop]
                for i in range(first, min(first + BLOCK_ROWS, rows), 4):
                    a, b = left[i, start:stop], left[min(i + 1, rows - 1), start:stop]
                    c = left[min(i + 2, rows - 1), start:stop]
                    d = left[min(i + 3, rows - 1), start:stop]
                    ap = bp = cp = dp = aq = bq = cq = dq = 0.0
                    for x in range(len(p)):
                        ap += abs(a[x] - p[x])
                        bp += abs(b[x] - p[x])
                        cp += abs(c[x] - p[x])
                        dp += abs(d[x] - p[x])
                        aq += abs(a[x] - q[x])
                        bq += abs(b[x] - q[x])
                        cq += abs(c[x] - q[x])
                        dq += abs(d[x] - q[x])
                    for step, (to_p, to_q) in enumerate(((ap, aq), (bp, bq), (cp, cq), (dp, dq))):
                        sums[i + step, j] += to_p
                        sums[i + step, j + 1] += to_q
    widths = np.empty((rows, columns))
    for i in range(rows):
        for j in range(columns):
            widths[i, j] = min(sums[i, j] / 2, 1.0)
    return widths


@compiled
def memberships(distances: Floats, fuzziness: float) -> Floats:
    """The fuzzy c-means rule on distances (objects × clusters). Ties at 0 share equally."""
    shares = np.empty(distances.shape)
    for j in range(len(distances)):
        nearest, total = np.inf, 0.0
        for i in range(distances.shape[1]):
            nearest = min(nearest, distances[j, i])
        for i in range(distances.shape[1]):
            tied = distances[j, i] == nearest
            shares[j, i] = 1.0 if tied else _power(nearest / distances[j, i], 2 / (fuzziness - 1))
            total += shares[j, i]
        for i in range(distances.shape[1]):
            shares[j, i] /= total
    return shares


@compiled
def _power(base: float, exponent: float) -> float:
    return base * base if exponent == 2 else base**exponent  # a product is many times quicker


@compiled
def fuzzy_step(
    masses: Floats, representatives: Floats, membership: Floats, fuzziness: float
) -> tuple[Floats, float, float]:
    """Renew `membership`; return the next representatives' sums, the change and the objective."""
    sums, change, objective = np.zeros(representatives.shape), 0.0, 0.0
    # Few enough rows at a time to be read from memory only once.
    step = 4 * min(max(2**16 // masses.shape[1], 1), 16)
    for first in range(0, len(masses), step):
        rows = masses[first : first + step]
        widths = block_widths(rows, representatives)
        weights = memberships(widths, fuzziness)
        for j in range(len(rows)):
            for i in range(len(representatives)):
                change = max(change, abs(weights[j, i] - membership[first + j, i]))
                membership[first + j, i] = weights[j, i]
                weights[j, i] = _power(weights[j, i], fuzziness)
                objective += weights[j, i] * widths[j, i] * widths[j, i]
        add_weighted(sums, rows, weights)
    return sums, change, objective


@compiled
def add_weighted(sums: Floats, masses: Floats, weights: Floats) -> None:
    """Add weightsᵀ · masses, four rows to each pass over the sums."""
    last = len(masses) - 1
    for j in range(0, len(masses), 4):
        k, m, n = min(j + 1, last), min(j + 2, last), min(j + 3, last)
        for i in range(len(sums)):
            a, b = weights[j, i], weights[k, i] * (k > j)  # a repeat at the end weighs nothing
            c, d = weights[m, i] * (m > k), weights[n, i] * (n > m)
            for x in range(sums.shape[1]):
                sums[i, x] += (
                    a * masses[j, x] + b * masses[k, x] + c * masses[m, x] + d * masses[n, x]
                )
