"""What a notebook declares in its metadata, and which of its parameters a reader has changed."""

import json
from ast import literal_eval
from pathlib import Path
from typing import Any

from IPython import get_ipython

NOTEBOOK_PATH = "__session__"  # the variable in which JupyterLab gives a kernel its notebook
_CHANGE_NO_RESULT = ("output_dir", "figure_format")


def declared(notebook: Path) -> dict[str, Any]:
    """The notebook's `downloads`, and its `defaults` as `qmlib reproduce` last recorded them."""
    return json.loads(notebook.read_bytes())["metadata"].get("qmlib", {})


def parameters_of(notebook: Path) -> dict[str, str]:
    """The source text of each value in the parameters cell."""
    import nbformat  # both are slow to import, and of no use to a running notebook
    from papermill import inspect_notebook

    found = inspect_notebook(nbformat.read(notebook, 4))
    return {name: found[name]["default"] for name in found}


def default_parameters(notebook: Path) -> dict[str, str]:
    """Those of the notebook's parameters that can change a result."""
    found = parameters_of(notebook)
    return {name: found[name] for name in found if name not in _CHANGE_NO_RESULT}


def changed_parameters() -> dict[str, Any]:
    """The parameters of the running notebook that differ from its recorded defaults.

    The parameters cell cannot serve as the record, since that is what a reader edits and saves.
    """
    shell = get_ipython()
    variables = shell.user_ns if shell else {}
    notebook = Path(variables.get(NOTEBOOK_PATH, ""))
    defaults = declared(notebook).get("defaults", {}) if notebook.is_file() else {}
    return {
        name: variables[name]
        for name, default in defaults.items()
        if name in variables and repr(variables[name]) != repr(literal_eval(default))
    }
