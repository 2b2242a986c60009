import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from qmlib import QuantileTable
from qmlib.quantiles.concepts import bin_rectangles, cartesian_join, compactness, concept_sizes
from qmlib.workbook.studies.quantile_vectors import propositions


@st.composite
def tables(draw, objects, equal_bins=False):
    cuts = sorted(draw(st.sets(st.integers(1, 19), max_size=4)))
    levels = np.linspace(0, 1, len(cuts) + 2) if equal_bins else np.array([0, *cuts, 20]) / 20
    values = draw(arrays(int, (objects, 2, len(levels)), elements=st.integers(-9, 9)))
    return QuantileTable(np.sort(values), levels)


@given(tables(2))
def test_propositions_1_to_6(pair):
    assert [name for name, holds in propositions(pair).items() if not holds] == []


@given(tables(2))
def test_the_join_has_the_quantiles_of_the_pooled_distributions(pair):
    draws = pair.at_levels((np.arange(20_000) + 0.5) / 20_000).values
    pooled = np.concatenate(draws, axis=1)
    expected = np.quantile(pooled, (pair.levels - 1e-6).clip(0), axis=1, method="inverted_cdf")
    assert np.allclose(cartesian_join(pair).values[0], expected.T, atol=0.03)


def test_the_triangle_inequality_fails_with_unequal_bin_probabilities():
    abc = QuantileTable([[[0, 2, 2]], [[2, 2, 2]], [[1, 1, 4]]], [0, 0.1, 1])
    ac, ab, bc = (compactness(abc[pair], abc) for pair in ([0, 2], [0, 1], [1, 2]))
    assert ac > ab + bc + 0.01


@given(tables(3, equal_bins=True))
def test_the_triangle_inequality_holds_with_equal_ones(abc):
    ac, ab, bc = (compactness(abc[pair], abc) for pair in ([0, 2], [0, 1], [1, 2]))
    assert ac <= ab + bc + 1e-12


def test_concept_size_weights_each_bin_by_its_probability():
    table = QuantileTable([[[0, 2, 10]], [[0, 8, 10]]], [0, 0.25, 1])
    assert concept_sizes(table).to_numpy().ravel() == pytest.approx([0.65, 0.35])


def test_a_constant_variable_has_no_size():
    assert compactness(QuantileTable([[[0, 1], [3, 3]], [[1, 2], [3, 3]]], [0, 1])) == 0.5


def test_bin_rectangles_span_neighbouring_quantile_vectors():
    table = QuantileTable([[[0, 1, 2], [10, 20, 30]]], [0, 0.5, 1])
    assert bin_rectangles(table)[0, 1].tolist() == [[1, 2], [20, 30]]
