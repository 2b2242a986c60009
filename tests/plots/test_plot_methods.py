import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import qmlib
from qmlib import DensitySet, DistributionPCA, QuantileTable

NAMES = ["$a$ <b>", "_b", "$\\bad$", "d", "e", "f"]
ROWS = pd.DataFrame(np.random.default_rng(0).lognormal(size=(120, 2)), columns=["$x^$", "y"])
TABLE = QuantileTable.from_samples(ROWS.assign(g=NAMES * 20), "g")


def drawn_text(axes):
    figure = np.ravel(axes)[0].figure
    figure.draw_without_rendering()
    return {text.get_text().replace("\\$", "$") for text in figure.findobj(plt.Text)}


@pytest.mark.parametrize(
    "name", ["DistributionPCA", "QuantilePCA", "ConceptualClustering", "WassersteinWard"]
)
def test_a_models_picture_names_every_object(name):
    assert set(NAMES) <= drawn_text(getattr(qmlib, name)().fit(TABLE).plot())


def test_the_containers_name_their_objects_and_leave_the_style_alone():
    before = dict(plt.rcParams)
    assert {*NAMES, *TABLE.variables} <= drawn_text(TABLE.plot())
    assert set(NAMES) <= drawn_text(DensitySet.from_quantiles(TABLE, "y").plot())
    assert dict(plt.rcParams) == before


def test_k_means_draws_its_barycentres():
    model = qmlib.WassersteinKMeans(2).fit(TABLE.at_levels([0, 1]))
    bars = np.array(model.plot()[1].collections[0].get_segments())[..., 0]
    np.testing.assert_allclose(bars, model.barycentres_.values[:, 1])


def test_a_map_has_a_key_to_its_groups():
    groups = pd.Series(["_p", "$q$"] * 3, NAMES)[::-1]
    assert {"_p", "$q$"} <= drawn_text(DistributionPCA().fit(TABLE).plot(groups))


def test_densities_of_two_variables_are_drawn_as_marginals():
    normals = [stats.multivariate_normal([0, 0]), stats.multivariate_normal([1, 5])]
    second = DensitySet.from_distributions(normals).plot()[1]
    curve = second.collections[0].get_segments()[1]
    assert curve[curve[:, 1].argmax(), 0] == pytest.approx(5, abs=0.4)
