import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from qmlib import DensitySet, QuantileTable, cluster_width, pairwise_width
from qmlib.densities import bridge

histograms = DensitySet.from_histograms


@pytest.fixture
def three():
    return histograms([[2, 2, 0], [1, 1, 2], [0, 0, 5]], [0, 1, 2, 4], ["a", "b", "c"])


def test_counts_become_masses_and_the_input_is_untouched():
    counts = np.array([[1.0, 3.0]])
    assert histograms(counts, [0, 1, 2]).masses.tolist() == [[0.25, 0.75]]
    assert counts.tolist() == [[1, 3]] and counts.flags.writeable


def test_a_set_and_its_copies_are_read_only(three):
    copy = pickle.loads(pickle.dumps(three))
    assert copy == three != three[::-1]
    for array in (three.masses, three[:2].masses, copy.masses, copy.edges[0]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_objects_are_picked_by_name_position_or_mask(three):
    assert three["c"] == three[2] == three[[False, False, True]]
    assert three[["c", "a"]].masses.tolist() == [[0, 0, 1], [0.5, 0.5, 0]]


def test_a_frame_brings_its_names():
    assert histograms(pd.DataFrame([[1, 2]], ["x"]), [0, 1, 2]).objects == ("x",)


def test_cells_of_two_axes_are_in_c_order():
    densities = histograms([[[1, 2, 3], [4, 5, 5]]], [[0, 1, 3], [0, 1, 2, 5]])
    assert_allclose(densities.masses * 20, [[1, 2, 3, 4, 5, 5]])
    assert densities.volumes.tolist() == [1, 1, 3, 2, 2, 6]


@pytest.mark.parametrize(
    ("row", "edges", "message"),
    [
        ([1, np.nan], [0, 1, 2], "'b'.*missing"),
        ([1, np.inf], [0, 1, 2], "'b'.*infinite"),
        ([2, -1], [0, 1, 2], "'b'.*negative"),
        ([0, 0], [0, 1, 2], "'b'.*zero"),
        ([1, 1], [0, 1], "one more edge"),
        ([1, 1], [0, 2, 1], "rise"),
        ([1, 1], [1, 1, 1], "rise"),
        ([1, 1], [0, 1, np.inf], "finite"),
    ],
)
def test_impossible_histograms_are_refused(row, edges, message):
    with pytest.raises(ValueError, match=message):
        histograms([[1, 1], row], edges, ["a", "b"])


def test_too_many_masses_are_refused_before_they_are_copied():
    with pytest.raises(ValueError, match="limit is 4 GB"):
        histograms(np.broadcast_to(1.0, (10**6, 1000)), np.arange(1001))


def test_the_constructor_refuses_masses_that_do_not_sum_to_one(three):
    with pytest.raises(ValueError, match=r"sum to 1\.5"):
        DensitySet(np.full((1, 3), 0.5), three.cells)


def test_mixture_weights_are_scaled_to_one(three):
    assert_allclose(three.mixtures([3, 0, 1]).masses, [[0.375, 0.375, 0.25]])
    with pytest.raises(ValueError, match="negative"):
        three.mixtures([2, 0, -1])


def test_combined_widths_are_the_mean_of_the_parts(three):
    other = histograms([[1, 0], [0, 1], [1, 1]], [0, 1, 2], three.objects)
    both = DensitySet.combine({"first": three, "second": other})
    assert_allclose(pairwise_width(both), (pairwise_width(three) + pairwise_width(other)) / 2)
    assert both.parts == ("first", "second") and both[1:].part("second") == other[1:]
    with pytest.raises(ValueError, match="same objects"):
        DensitySet.combine({"first": three, "second": other[::-1]})


def test_equal_masses_on_different_edges_are_different_densities():
    both = DensitySet.concatenate([histograms([[1]], [0, 4]), histograms([[1]], [3, 5])])
    assert both.masses.tolist() == [[0.75, 0.25, 0], [0, 0.5, 0.5]]


def test_point_masses_survive_on_common_cells():
    sets = [histograms([[1, 2, 1]], [0, 1, 1, 2]), histograms([[1, 1]], [1, 3, 3])]
    both = DensitySet.concatenate(sets)
    assert both.edges[0].tolist() == [0, 1, 1, 2, 3, 3]
    assert both.masses.tolist() == [[0.25, 0.5, 0.25, 0, 0], [0, 0, 0.25, 0.25, 0.5]]


def test_rectangles_meet_on_a_common_grid():
    boxes = [histograms([[[1]]], edges) for edges in ([[0, 2], [0, 4]], [[1, 3], [3, 7]])]
    assert cluster_width(DensitySet.concatenate(boxes)) == pytest.approx(7 / 8)


def test_sets_of_different_dimension_are_refused(three):
    with pytest.raises(ValueError, match="different cells"):
        DensitySet.concatenate([three, histograms([[[1]]], [[0, 1], [0, 1]])])


@given(arrays(int, (4, 1, 5), elements=st.integers(0, 6)))
def test_quantiles_with_point_masses_come_back_exactly(values):
    table = QuantileTable(np.sort(values), [0, 0.1, 0.5, 0.75, 1], variables=["x"])
    back = DensitySet.from_quantiles(table).to_quantiles(table.levels)
    assert_allclose(back.values, table.values, atol=1e-9)


def test_a_trimmed_variable_is_chosen_by_name():
    table = QuantileTable([[[0, 1, 2], [0, 1, 5]]], [0.1, 0.3, 0.9], variables=["u", "v"])
    densities = DensitySet.from_quantiles(table, "v")
    assert densities.edges[0].tolist() == [0, 1, 5]
    assert_allclose(densities.masses, [[0.25, 0.75]])
    with pytest.raises(ValueError, match="Choose one variable among u, v"):
        DensitySet.from_quantiles(table)


def test_many_quantiles_share_few_cells_and_keep_a_common_point_mass(monkeypatch):
    values = np.sort(np.random.default_rng(0).normal(size=(300, 1, 5))).clip(0)
    table = QuantileTable(values, np.linspace(0, 1, 5))
    exact = DensitySet.from_quantiles(table)
    monkeypatch.setattr(bridge, "USUAL_MASSES", 1)
    coarse = DensitySet.from_quantiles(table)
    assert len(coarse.cells) <= 257 < len(exact.cells)
    assert_allclose(coarse.masses[:, 0], exact.masses[:, 0])
    assert np.abs(pairwise_width(coarse) - pairwise_width(exact)).mean() < 0.005
