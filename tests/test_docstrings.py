import doctest
import inspect
import sys

import numpy as np
import pandas as pd
import pytest

import qmlib


@pytest.mark.parametrize("name", qmlib.__all__)
def test_a_public_name_has_its_sections_and_its_example_runs(name):
    public = getattr(qmlib, name)
    text = inspect.getdoc(public)
    assert "Parameters\n---" in text
    assert ("Attributes\n---" if inspect.isclass(public) else "Returns\n---") in text
    known = {"np": np, "pd": pd, **{other: getattr(qmlib, other) for other in qmlib.__all__}}
    examples = doctest.DocTestFinder().find(public, name, sys.modules[public.__module__], known)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    results = [runner.run(example) for example in examples]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
