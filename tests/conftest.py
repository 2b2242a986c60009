import gc
import os

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

from qmlib.datasets.downloads import HARDWOOD, DataUnavailableError, fetch

gc.set_threshold(50_000)  # as the runner's kernels do, which saves a tenth of the time
matplotlib.use("agg")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

pytest_plugins = ["tests.notebook_checks"]


def pytest_collection_modifyitems(items):
    """Begin with the files that start kernels, so that the workers end together on quick ones."""
    slow = ("notebooks/", "tests/workbook/", "tests/test_")
    items.sort(key=lambda item: not item.nodeid.startswith(slow))


@pytest.fixture(autouse=True)
def close_figures():
    """A figure left open would become the next test's current one."""
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def third_party():
    """Fetch a third-party file, or skip the test with the reason. CI allows no skip."""

    def fetch_or_skip(name):
        try:
            return fetch(name)
        except DataUnavailableError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))

    return fetch_or_skip


@pytest.fixture(scope="session")
def hardwood(third_party):
    from qmlib.datasets.quantile_paper import load_hardwood

    third_party(HARDWOOD)
    return load_hardwood()


@pytest.fixture(scope="session")
def oil():
    from qmlib.datasets.quantile_paper import load_oil

    return load_oil()
