import os

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

from qmlib.datasets.downloads import HARDWOOD, DataUnavailableError, fetch

matplotlib.use("agg")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """Skip the notebooks whose data cannot be had, with the reason. CI allows no skip."""
    from qmlib.workbook.reproduce import fetch_downloads

    notebooks = {item.path for item in items if item.path.suffix == ".ipynb"}
    for notebook in [] if os.environ.get("CI") else notebooks:
        try:
            fetch_downloads(notebook)
        except DataUnavailableError as error:
            for item in items:
                if item.path == notebook:
                    item.add_marker(pytest.mark.skip(reason=str(error)))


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
