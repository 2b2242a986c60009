"""How long a new process takes, with and without the cache of compiled loops."""

import shutil
import sys
from pathlib import Path

from measure import QMLIB, as_time, run, timed

import qmlib

HEADER = ("New process", "Time")
FIRST_CALLS = """
import numpy as np, qmlib
values = np.sort(np.random.default_rng(0).normal(size=(20, 3, 5)))
table = qmlib.QuantileTable(values, np.linspace(0, 1, 5))
densities = qmlib.DensitySet.from_quantiles(table, 0)
qmlib.QuantilePCA(correlation="kendall").fit(table)
qmlib.ConceptualClustering().fit(table)
qmlib.FuzzyClustering().fit(densities)
qmlib.AutoClustering().fit(densities)
"""


def imports(scratch):
    for code in ("pass", "import qmlib", "from qmlib import read_table", "from qmlib import *"):
        seconds, _ = timed(lambda code=code: run(sys.executable, "-c", code))
        yield f"`python -c '{code}'`", as_time(seconds)
    yield "`qmlib --help`", as_time(timed(lambda: run(QMLIB, "--help"))[0])


def compiling(scratch):
    """Run on a fresh copy of the package, which the script beside it imports."""
    script, package = scratch / "first_calls.py", scratch / "qmlib"
    script.write_text(FIRST_CALLS)
    shutil.copytree(qmlib.__path__[0], package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()  # a file in a folder's place stops even root

    def first_calls(home: Path):
        places = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "NUMBA_CACHE_DIR": ""}
        return as_time(run(sys.executable, script, **places))

    yield "Four estimators from a read-only install, cold cache", first_calls(scratch / "home")
    assert any((scratch / "home").rglob("*.nbi"))
    yield "the same, once the user's cache is filled", first_calls(scratch / "home")
    yield "the same, with nowhere to keep a cache", first_calls(script)


ROWS = (imports, compiling)
