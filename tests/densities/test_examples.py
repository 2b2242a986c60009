import doctest

import pytest

from qmlib.densities import baselines, univariate, width


@pytest.mark.parametrize("module", [baselines, univariate, width])
def test_the_examples_of_a_documented_module_run(module):
    result = doctest.testmod(module, optionflags=doctest.NORMALIZE_WHITESPACE)
    assert result.attempted > 0 == result.failed
