import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy.stats import lmoment

from qmlib import QuantileTable
from qmlib.statistics.l_moments import l_moment_coordinates, row_influences

SCALES = np.sqrt(2 * np.arange(6) + 1)


def test_samples_have_scipys_l_moments_and_a_tiny_one_borrows_the_rest():
    samples = [np.random.default_rng(size).poisson(4, size) for size in (7, 40, 2)]
    rows = pd.DataFrame({"g": np.repeat([0, 1, 2], [7, 40, 2]), "x": np.concatenate(samples)})
    table = QuantileTable.from_samples(rows, "g")
    found = l_moment_coordinates(table.distributions[0], table.counts[:, 0]) / SCALES
    expected = np.array([lmoment(x, range(1, 7), standardize=False) for x in samples[:2]])
    assert_allclose(found[:2, 1:], expected[:, 1:], atol=1e-10)
    assert_allclose(found[1, 0] - found[0, 0], expected[1, 0] - expected[0, 0])
    assert_allclose(found[2, 1:], [np.ptp(samples[2]) / 2, *expected[:, 2:].mean(axis=0)])


def test_an_interval_has_only_a_centre_and_a_spread():
    (column,) = QuantileTable.from_intervals([0], [6]).distributions
    assert_allclose(
        l_moment_coordinates(column, np.array([np.nan]))[0, 1:], [3**0.5, 0, 0, 0, 0], atol=1e-11
    )


def test_the_influences_of_a_row_give_the_variances_between_samples():
    values = np.random.default_rng(0).random(1000 * 200)
    rows = pd.DataFrame({"g": np.arange(1000).repeat(200), "x": values})
    table = QuantileTable.from_samples(rows, "g")
    column, counts = table.distributions[0], table.counts[:, 0]
    variances = l_moment_coordinates(column, counts).var(axis=0)
    implied = np.square(row_influences(column, counts)).sum(axis=0)
    assert_allclose(implied, variances / variances[0], rtol=0.15)
