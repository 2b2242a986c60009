import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from qmlib import DensitySet, QuantileTable, cluster_width, pairwise_width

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


def test_one_set_is_measured_against_another_on_other_cells(three):
    other = histograms([[1], [1]], [1, 5])
    expected = [[0.75] * 2, [0.25] * 2, [0.5] * 2]
    assert_allclose(pairwise_width(three, other), expected)
    combined = [DensitySet.combine({"u": each, "v": each}) for each in (three, other)]
    assert_allclose(pairwise_width(*combined), expected)


def test_attributes_follow_the_objects(three):
    kinds, sizes = pd.Series(list("xyz"), name="kind"), pd.Series([1, 2, 3], name="size")
    first, second = (
        three.with_attributes(kinds),
        three.with_attributes(pd.concat([sizes, kinds], axis=1)),
    )
    part = DensitySet.combine({"first": first, "second": second}).part("first")
    back = DensitySet.from_quantiles(DensitySet.concatenate([part[2], part[:2]]).to_quantiles())
    assert back.attributes.to_dict("list") == {"kind": ["z", "x", "y"], "size": [3, 1, 2]}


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


def test_histograms_cross_to_a_table_and_back_whole():
    masses = np.random.default_rng(0).dirichlet(np.full(80, 0.3), 5)
    masses[:, 10] = 0
    densities = histograms(masses, np.r_[0, 0, np.geomspace(1, 1e6, 79)])
    table = densities.to_quantiles()
    centres = (densities.edges[0][1:] + densities.edges[0][:-1]) / 2
    assert_allclose(table.describe()["mean"], densities.masses @ centres, rtol=1e-6)
    back = DensitySet.from_quantiles(table)
    assert_allclose(pairwise_width(densities, back).diagonal(), 0, atol=1e-8)


def test_raw_rows_in_a_table_are_smoothed_like_samples():
    random = np.random.default_rng(0)
    samples = {"a": random.normal(size=200), "b": random.normal(1, 1, 5000), "c": [0] * 9 + [1]}
    rows = pd.Series(samples, name="x").explode().astype(float).reset_index()
    box = histograms([[1]], [0, 1], ["box"])
    table = QuantileTable.concatenate(
        [box.to_quantiles(), QuantileTable.from_samples(rows, "index")]
    )
    expected = DensitySet.concatenate([box, DensitySet.from_samples(samples)])
    found = DensitySet.from_quantiles(table)
    assert found.objects == expected.objects
    assert_allclose(pairwise_width(found), pairwise_width(expected), atol=0.005)


def test_many_objects_share_fewer_cells_and_keep_their_widths():
    values = np.sort(np.random.default_rng(0).normal(size=(3500, 1, 5))).clip(0)
    values[2:] *= 1000
    table = QuantileTable(values, np.linspace(0, 1, 5))
    densities = DensitySet.from_quantiles(table)
    assert len(densities.cells) < len(np.unique(values))
    exact = pairwise_width(DensitySet.from_quantiles(table[:20]))
    assert_allclose(pairwise_width(densities[:20]), exact, atol=0.01)


def test_counts_of_rows_follow_the_objects(three):
    sampled = DensitySet.from_samples({"d": [1, 2, 4], "e": [0, 3]})
    shares = histograms([[0.5, 0.5]], [0, 1, 2], ["f"])
    joined = DensitySet.concatenate([three[["c", "a"]], sampled, shares])
    assert_allclose(joined.counts, [5, 4, 3, 2, np.nan])

    table = QuantileTable.from_intervals([0, 1], [4, 5])
    assert np.isnan(DensitySet.from_quantiles(table).counts).all()
    assert DensitySet.from_quantiles(table.with_counts(7)).counts.tolist() == [7, 7]
