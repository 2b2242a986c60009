import numpy as np
import pytest

from qmlib import QuantilePCA
from qmlib.datasets.published import printed
from qmlib.workbook.studies.hardwood_pca import loading_gaps, with_moisture

ALDER = {("AlE", "0%"): 0.22, ("AlE", "10%"): 0.55, ("AlE", "25%"): 0.69, ("AlE", "50%"): 0.93}


@pytest.mark.parametrize("number", [9, 10])
def test_the_search_measures_what_quantile_pca_gives(hardwood, number):
    changed = with_moisture(hardwood, ALDER)
    ours = QuantilePCA().fit(changed.dual() if number == 10 else changed).summary().to_numpy()[2:]
    theirs = printed("quantile", f"Table {number}").to_numpy(float)[2:]
    gap = np.minimum(abs(ours - theirs).max(axis=0), abs(ours + theirs).max(axis=0)).max()
    assert loading_gaps(hardwood, [{}, ALDER], number)[1] == pytest.approx(gap)
