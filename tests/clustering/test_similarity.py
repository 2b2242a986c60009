import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from qmlib import DensitySet, QuantileTable, similarity_coefficient
from qmlib.clustering.similarity import cluster_similarities


@given(
    arrays(int, st.tuples(st.integers(1, 7), st.just(2), st.just(4)), elements=st.integers(0, 9))
)
def test_a_table_agrees_with_its_densities_even_with_point_masses(values):
    table = QuantileTable(np.sort(values), (0.1, 0.2, 0.5, 0.9))
    slow = [similarity_coefficient(DensitySet.from_quantiles(table, j)) for j in range(2)]
    assert cluster_similarities(table, np.zeros(len(table), int)) == pytest.approx([np.mean(slow)])


def test_intervals_that_overlap_by_a_quarter():
    table = QuantileTable.from_intervals([0, 1, 3], [4, 2, 7])
    assert cluster_similarities(table, np.array([0, 1, 0])) == pytest.approx([0.25, 1])
