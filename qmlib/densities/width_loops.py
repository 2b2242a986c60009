"""The compiled loop under the widths and the clustering."""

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
