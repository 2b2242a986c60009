import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.ndimage import correlate1d

from qmlib.densities.images.filters import blur, gaussian


@pytest.mark.parametrize(("deviation", "gain", "step"), [(0.7, 1, 1), (1, 256, 2), (2.5, 1, 1)])
@given(height=st.integers(1, 20), width=st.integers(1, 20), levels=st.sampled_from([1, 2000]))
def test_a_blur_is_scipys_even_when_the_kernel_outreaches_the_image(
    deviation, gain, step, height, width, levels
):
    plane = np.random.default_rng(0).integers(levels, size=(height, width)) - 999.0
    weights = np.rint(64 * np.exp(-0.5 * (np.arange(-12, 13) / deviation) ** 2))
    expected = np.rint(correlate1d(gain * plane, weights, 0) / weights.sum())
    expected = np.rint(correlate1d(expected, weights, 1) / weights.sum())
    assert_array_equal(blur(plane, gaussian(deviation, gain, step)), expected[::step, ::step])
