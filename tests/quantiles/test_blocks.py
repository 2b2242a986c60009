from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qmlib import QuantileTable
from qmlib.quantiles.blocks import Blocks, block_table, strict_blocks, tolerant_blocks

RISING = Blocks(np.array([[0.0, 2], [4, 4], [6, 10]]), np.array([[1.0, 2], [3, 3], [5, 7]]))
FALLING = Blocks(-RISING.values[:, ::-1], RISING.responses)


def points(x, y):
    return QuantileTable(np.repeat(np.c_[x, y][..., None], 2, axis=2), (0, 1), None, ["x", "y"])


def by_definition(rows):
    cuts = []
    for cut in sorted({y for _, y in rows})[:-1]:
        pairs = [(a, b) for a, low in rows for b, high in rows if low <= cut < high]
        if all(a < b for a, b in pairs) or all(a > b for a, b in pairs):
            cuts.append(cut)
    blocks = [[(x, y) for x, y in rows if a < y <= b] for a, b in pairwise([-99, *cuts, 99])]
    ends = [[f(part) for part in zip(*block, strict=True) for f in (min, max)] for block in blocks]
    return ends if cuts else []


@given(
    st.lists(st.tuples(st.integers(0, 8), st.integers(-2, 2)), min_size=1, max_size=12),
    st.sampled_from([1, -1, 0]),
    st.randoms(use_true_random=False),
)
def test_strict_blocks_follow_the_definition_in_any_row_order(draws, slope, random):
    rows = [(slope * y + noise, y) for y, noise in draws]
    random.shuffle(rows)
    found = block_table(strict_blocks(points(*np.transpose(rows)), "y"))
    assert found.iloc[:, 1:].to_numpy().tolist() == by_definition(rows)


@pytest.mark.parametrize(
    ("x", "y"),
    [([1, 2], [5, 5]), ([1, 1], [5, 6]), ([0.3, 0.1 + 0.2], [5, 6]), ([1, 2], [0.3, 0.1 + 0.2])],
)
def test_ties_are_not_cut_even_with_noise_in_the_last_digit(x, y):
    assert strict_blocks(points(x, y), "y") == {}


def test_oil_blocks_come_longest_first(oil):
    found = strict_blocks(oil, "Iodine value")
    assert [(name, len(blocks), blocks.direction) for name, blocks in found.items()] == [
        ("Specific gravity", 7, 1),
        ("Major acids", 4, 1),
        ("Freezing point", 2, -1),
    ]


@pytest.mark.parametrize(
    ("x", "bounds"),
    [
        (-1, (-np.inf, 1)),
        (0, (1, 2)),
        (2, (1, 2)),
        (3, (2, 3)),
        (4, (3, 3)),
        (5, (3, 5)),
        (10, (5, 7)),
        (11, (7, np.inf)),
    ],
)
def test_a_point_gets_its_block_or_its_gap(x, bounds):
    assert RISING.look_up(x) == FALLING.look_up(-x) == bounds


@pytest.mark.parametrize(
    ("ends", "bounds"),
    [
        ((7, 8), (5, 7)),
        ((6, 6), (5, 7)),
        ((0.5, 7), (1, 5)),
        ((1.5, 9), (2, 7)),
        ((1, 8), (1, 7)),
        ((2.5, 4.5), (2, 3)),
        ((-5, 50), (1, 7)),
    ],
)
def test_an_interval_gets_its_block_or_the_nearest_ends(ends, bounds):
    assert RISING.look_up_interval(*ends) == bounds
    assert FALLING.look_up_interval(-ends[1], -ends[0]) == bounds


@pytest.mark.parametrize("direction", [1, -1])
def test_outliers_melt_the_strict_blocks_but_not_the_tolerant_ones(direction):
    y = np.arange(400.0)
    x = direction * y
    y[0], y[-1] = 1e6, -1
    assert len(strict_blocks(points(x[1:-1], y[1:-1]), "y")["x"]) == 398
    assert len(strict_blocks(points(x, y), "y")["x"]) == 3
    blocks = tolerant_blocks(x, y, direction, 8)
    assert (len(blocks), blocks.direction) == (8, direction)
    assert blocks.responses[[0, 3]].tolist() == [[3, 48], [152, 197]]


def test_tolerant_blocks_pool_runs_that_do_not_rise():
    blocks = tolerant_blocks(np.arange(20.0), np.repeat([0.0, 0, 5, 3, 9], 4), 1, 8)
    assert blocks.values.tolist() == [[0, 7], [8, 15], [16, 19]]


def test_tolerant_blocks_keep_tied_values_together():
    x = np.repeat([0.0, 1], [95, 5])
    assert tolerant_blocks(x, np.arange(100.0), 1, 8).values.tolist() == [[0, 0], [1, 1]]
