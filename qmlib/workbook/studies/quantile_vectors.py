"""The quantile paper's Propositions 1 to 6, as checks that any pair of objects must pass."""

import numpy as np
import pandas as pd

from qmlib.quantiles.concepts import cartesian_join, compactness, concept_sizes, rectangle_sizes
from qmlib.quantiles.table import QuantileTable


def propositions(pair: QuantileTable) -> dict[str, bool]:
    """Check two objects at any levels; where a proposition needs equal bins, they are made so."""
    m = len(pair.levels) - 1
    equal = QuantileTable(pair.values, np.linspace(0, 1, m + 1))
    # A fixed, wider domain keeps the pair's own join from always having the same size.
    ends = [pair.values.min(axis=(0, 2)) - 1, pair.values.max(axis=(0, 2)) + 1]
    domain = QuantileTable.from_intervals([ends[0]], [ends[1]])
    pair = QuantileTable(pair.values, pair.levels)
    evenly_wide = pair.at_levels(pair.levels[[0, -1]]).values @ np.linspace([1, 0], [0, 1], m + 1).T

    def sizes(table: QuantileTable) -> np.ndarray:
        return concept_sizes(table, domain).to_numpy()

    def is_mean_of_rectangles(table: QuantileTable) -> bool:
        rectangles = rectangle_sizes(table, domain) @ table.bin_probabilities
        return np.allclose(sizes(table).mean(axis=1), rectangles)

    shares = np.ptp(pair.values, axis=2) / (m * (ends[1] - ends[0]))
    own, joined = sizes(equal), sizes(cartesian_join(equal))
    alone = [sizes(cartesian_join(QuantileTable([v, v], equal.levels))) for v in equal.values]
    return {
        "1 (1): equal bin probabilities give range / m": np.allclose(own, shares),
        "1 (2, 3): so do equal bin widths": np.allclose(
            sizes(QuantileTable(np.sort(evenly_wide), pair.levels)), shares
        ),
        "2: size is the mean size of the bin rectangles": is_mean_of_rectangles(pair),
        "3: on each variable, a join is no smaller than its parts": (own <= joined + 1e-12).all(),
        "4: a join's size is the mean of its rectangles'": is_mean_of_rectangles(
            cartesian_join(pair)
        ),
        "5: a join is no smaller than its parts": own.mean(axis=1).max() <= joined.mean() + 1e-12,
        "6 (1): compactness lies between 0 and 1": 0 <= joined.mean() <= 1,
        "6 (2): it is 0 only for one and the same point": (joined.mean() == 0)
        == (np.ptp(pair.values, axis=(0, 2)) == 0).all(),
        "6 (3): it is monotone": max(map(np.mean, alone)) <= joined.mean() + 1e-12,
        "6 (4): it is symmetric": np.allclose(joined, sizes(cartesian_join(equal[::-1]))),
    }


def breaks_triangle_inequality(triple: QuantileTable) -> bool:
    """Whether the compactness of one pair exceeds the sum for the other two."""
    sides = [compactness(triple[np.arange(3) != omitted], triple) for omitted in range(3)]
    return 2 * max(sides) > sum(sides) + 1e-12


def check_propositions(seed: int, n_tables: int) -> dict[str, bool]:
    """Whether each proposition holds on all of `n_tables` random tables, and 6 (5) on any."""
    rng = np.random.default_rng(seed)
    results, broken = [], []
    for _ in range(n_tables):
        m, top = rng.integers(1, 6), rng.choice([1, 3, 50])  # few distinct values make ties
        levels = np.r_[0, np.sort(rng.random(m - 1)), 1]
        values = np.sort(rng.integers(top, size=(3, 2, m + 1)))
        results.append(propositions(QuantileTable(values[:2], levels)))
        equal_bins = QuantileTable(values, np.linspace(0, 1, m + 1))  # as Definition 8 requires
        broken.append(breaks_triangle_inequality(equal_bins))
    holds = pd.DataFrame(results).all().to_dict()
    return holds | {"6 (5): the triangle inequality can fail": any(broken)}
