import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.ndimage import correlate1d

from qmlib.densities.images.filters import filtered


@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 8), st.sampled_from([1.0, 2.0, 14.0]))
def test_filtering_is_scipys_even_when_the_kernel_outreaches_the_image(
    height, width, reach, divisor
):
    random = np.random.default_rng(0)
    plane = random.integers(-999, 999, (height, width)).astype(float)
    down, across = random.integers(-9, 9, (2, 2 * reach + 1)).astype(float)
    expected = np.rint(correlate1d(plane, down, 0) / divisor)
    expected = np.rint(correlate1d(expected, across, 1) / divisor)
    assert_array_equal(filtered(plane, down, across, divisor, 1), expected)
    assert_array_equal(filtered(plane, down, across, divisor, 2), expected[::2, ::2])
