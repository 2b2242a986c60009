"""Monotone blocks segmentation (MBS), strict and noise-tolerant, and the paper's look-up rules."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import isotonic_regression

from qmlib.core.types import Floats
from qmlib.quantiles.pairing import column, partners
from qmlib.quantiles.table import QuantileTable

TOLERATED = 0.1  # the share of a tolerant block's rows that may lie outside its response interval
_FEWEST_ROWS = 4  # in a tolerant block, so that its median survives an outlier


@dataclass(frozen=True, eq=False)
class Blocks:
    """One variable's column of a lookup table (section 3.3).

    `values` and `responses` have shape (blocks, 2). Row b says that values in the interval
    `values[b]` went with responses in `responses[b]`. Rows are in order of rising response.
    """

    values: Floats
    responses: Floats

    def __len__(self) -> int:
        return len(self.values)

    @property
    def direction(self) -> int:
        """1 if the response rises with the variable, −1 if it falls."""
        return -1 if self.values[-1, 0] < self.values[0, 0] else 1

    def look_up(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """The least and greatest response for each point, as in Tables 19 and 23.

        A point in a block gets the block's responses. One in a gap gets the gap between the two
        blocks' responses. Past the table's ends, one of the two bounds is infinite.
        """
        starts, ends = np.sort(self.direction * self.values).T
        signed = self.direction * np.asarray(points, dtype=float)
        passed = np.searchsorted(starts, signed, "right") + np.searchsorted(ends, signed, "left")
        bounds = np.concatenate([[-np.inf], self.responses.ravel(), [np.inf]])
        return bounds[passed], bounds[passed + 1]

    def look_up_interval(self, lower: float, upper: float) -> tuple[float, float]:
        """The response interval for an interval of values, by the rule of section 3.3.1.

        An interval within one block gets the block's responses. Otherwise each of its ends gets
        the response at the nearest end of a block; half-way, the wider answer is taken.
        """
        first, last = sorted([self.direction * lower, self.direction * upper])
        edges = np.sort(self.direction * self.values)
        within = (edges[:, 0] <= first) & (last <= edges[:, 1])
        if within.any():
            least, greatest = self.responses[within][0]
        else:
            least = self.responses[_nearest(edges, first)].min()
            greatest = self.responses[_nearest(edges, last)].max()
        return float(least), float(greatest)


def block_table(found: Mapping[str, Blocks]) -> pd.DataFrame:
    """A row per variable and block."""
    rows = [
        (name, *ends)
        for name, blocks in found.items()
        for ends in np.hstack([blocks.values, blocks.responses])
    ]
    return pd.DataFrame(rows, columns=["variable", "from", "to", "response from", "response to"])


def strict_blocks(table: QuantileTable, response: str) -> dict[str, Blocks]:
    """The paper's MBS on the quantile vectors, for variables with several blocks, most first.

    Sort the rows by the response. Cut wherever the response strictly rises and every value before
    the cut is strictly below every value after it (or above, for a falling variable). Tied
    responses stay together, so the order of the rows cannot matter. Time is O(n log n).
    """
    columns = dict(zip(table.variables, table.values.swapaxes(0, 1), strict=True))
    responses = columns.pop(response).ravel()
    order = np.argsort(responses)
    responses = responses[order]
    rises = _separable(responses)
    found = {}
    for name, quantiles in columns.items():
        values = quantiles.ravel()[order]
        # No variable has cuts of both kinds: its first value is either below its last or above.
        cuts = rises & (_separable(values) | _separable(-values))
        if cuts.any():
            starts = np.flatnonzero(np.append(True, cuts))
            found[name] = Blocks(_ranges(values, starts), _ranges(responses, starts))
    return dict(sorted(found.items(), key=lambda item: -len(item[1])))


def strict_bounds(
    seen: QuantileTable, response: str, table: QuantileTable
) -> tuple[Floats, Floats]:
    """Look each quantile up in the longest column; without any, nothing bounds the response."""
    found = strict_blocks(seen, response)
    if not found:
        endless = np.full((len(table), len(table.levels)), np.inf)
        return -endless, endless
    name, blocks = next(iter(found.items()))
    return blocks.look_up(partners(table, name, blocks.direction))


def strict_points(seen: QuantileTable, response: str, table: QuantileTable) -> Floats:
    """The midpoints of `strict_bounds`, within the range of the responses seen."""
    observed = column(seen, response)
    return np.clip(strict_bounds(seen, response, table), observed.min(), observed.max()).mean(0)


def tolerant_blocks(values: Floats, responses: Floats, direction: int, most: int) -> Blocks:
    """MBS for noisy rows, in which an outlier cannot undo a cut.

    Sort the rows by value and cut them into at most `most` runs of about equal length, keeping
    tied values together. Pool neighbouring runs until their median responses strictly rise. Each
    block's response interval leaves out the share `TOLERATED`, so neighbours may overlap.
    """
    order = np.argsort(direction * values, axis=None)
    values, responses = values.ravel()[order], responses.ravel()[order]
    count = np.clip(len(values) // _FEWEST_ROWS, 2, most)
    steps = np.flatnonzero(np.append(True, _separable(direction * values)))
    even = np.arange(count) * len(values) / count
    starts = steps[np.unique(np.searchsorted(steps, even).clip(max=len(steps) - 1))]
    runs = np.split(responses, starts[1:])
    pooled = isotonic_regression([np.median(run) for run in runs], weights=[*map(len, runs)])
    starts = starts[pooled.blocks[:-1]]
    kept = (TOLERATED / 2, 1 - TOLERATED / 2)
    spans = [np.quantile(run, kept, method="nearest") for run in np.split(responses, starts[1:])]
    return Blocks(_ranges(values, starts), np.array(spans))


def _separable(values: Floats) -> NDArray[np.bool_]:
    """For each possible cut, whether all the values before it lie below all those after it."""
    before = np.maximum.accumulate(values)[:-1]
    after = np.minimum.accumulate(values[::-1])[-2::-1]
    # Interpolated quantiles that should be tied can differ in their last digits.
    return after - before > 1e-14 * np.abs(after)


def _ranges(values: Floats, starts: ArrayLike) -> Floats:
    at = np.asarray(starts)
    return np.column_stack([np.minimum.reduceat(values, at), np.maximum.reduceat(values, at)])


def _nearest(edges: Floats, point: float) -> NDArray[np.bool_]:
    gaps = np.abs(edges - point)
    return np.isclose(gaps, gaps.min(), rtol=1e-9, atol=0)
