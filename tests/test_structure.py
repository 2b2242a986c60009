import ast
import subprocess
import sys
from pathlib import Path

import pytest

import qmlib

PACKAGE = Path(qmlib.__file__).parent
LAYERS = [
    "core",
    "quantiles",
    "densities",
    "reading",
    "statistics",
    "clustering",
    "prediction",
]
NUMERICAL = list(LAYERS)
LAYERS += ["plots", "datasets", "report", "workbook"]
DISPLAY = {"matplotlib", "seaborn", "IPython", "nbformat", "papermill", "ipywidgets"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", ["", *LAYERS])
def test_imports_run_one_way(layer):
    above = LAYERS[LAYERS.index(layer) + 1 :] if layer else LAYERS
    forbidden = {f"qmlib.{name}" for name in [*above, *qmlib.__all__]}
    forbidden |= DISPLAY if layer in ("", *NUMERICAL) else set()
    for path in (PACKAGE / layer).glob("**/*.py" if layer else "*.py"):
        wrong = [
            name for name in imports(path) for f in forbidden if f"{name}.".startswith(f"{f}.")
        ]
        assert wrong == [], path


def test_every_public_name_loads():
    assert all(callable(getattr(qmlib, name)) for name in qmlib.__all__)


def test_the_package_and_the_command_start_without_the_heavy_libraries():
    program = "import sys, qmlib.workbook.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "pandas", "matplotlib", "papermill"} & set(loaded)


def test_a_running_notebook_is_spared_the_slow_import_of_nbformat():
    program = "import sys, qmlib.workbook.chapter, qmlib.report.report; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "nbformat" not in loaded
