"""`qmlib analyze`: run a template on a table or a folder of images, and publish the report."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbformat import NotebookNode

from qmlib.core import paths
from qmlib.core.files import parquet_files
from qmlib.core.progress import progress_bar
from qmlib.reading.options import flag
from qmlib.report.folder import check_free, publish, read_record
from qmlib.report.page import as_page
from qmlib.workbook.execution import Executor, NotebookError, as_bytes, parameter_names

TABLE_TEMPLATE = paths.NOTEBOOKS / "20_your_table.ipynb"
IMAGE_TEMPLATE = paths.NOTEBOOKS / "21_your_images.ipynb"
PAGE, NOTEBOOK = "report.html", "report.ipynb"
_FAULTS_OF_INPUT = ("ValueError", "PermissionError", "FileNotFoundError")


def analyze(
    path: Path,
    out: Path | None = None,
    options: Mapping[str, Any] | None = None,
    say: Callable[[str], None] = print,
) -> Path:
    """Write the report on `path` to `out`, and return its page.

    `options` are the template's parameters; those that are None keep their defaults.
    """
    if not (path.is_file() or path.is_dir()):
        raise ValueError(f"There is no file or folder {path}.")
    source = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name and suffix)
    template = IMAGE_TEMPLATE if path.is_dir() and not parquet_files(path) else TABLE_TEMPLATE
    options = {name: value for name, value in (options or {}).items() if value is not None}
    for name in sorted(options.keys() - parameter_names(template)):
        raise ValueError(f"{flag(name)} is for a table, and {path} is a folder of images.")
    out = out or Path(f"{source.name if path.is_dir() else source.stem}_report")
    check_free(out, [PAGE, NOTEBOOK, "clusters.csv"])
    if path.resolve() in {(out / name).resolve() for name in read_record(out)}:
        raise ValueError(f"{path} belongs to the report in {out}. Choose another --out.")

    say(f"Analysing {path}")
    with TemporaryDirectory(prefix="qmlib-") as scratch:
        staged = Path(scratch)
        notebook = _run(template, {"path": str(path.absolute()), **options, "report_dir": scratch})
        _set_parameters(notebook, {"path": _seen_from(out, path), **options})
        (staged / NOTEBOOK).write_bytes(as_bytes(notebook))
        (staged / PAGE).write_bytes(as_page(notebook, source.name).encode(errors="replace"))
        publish(staged, out, say)
    say(f"The report is {out / PAGE}")
    return out / PAGE


def _run(template: Path, parameters: Mapping[str, Any]) -> NotebookNode:
    steps = len(nbformat.read(template, 4).cells)
    with Executor() as executor, progress_bar("Steps", steps) as bar:
        try:
            return executor.run(
                template, parameters, lambda cell_index, **_: bar.update(cell_index - bar.n)
            )
        except NotebookError as error:
            if error.kind in _FAULTS_OF_INPUT:  # the message is enough, without the cell
                raise ValueError(error.cause) from error
            raise


def _seen_from(out: Path, path: Path) -> str:
    """A relative path, so that the data and the report can move together."""
    source, folder = path.parent.resolve() / path.name, out.resolve()
    same_drive = source.anchor == folder.anchor
    return Path(os.path.relpath(source, folder) if same_drive else source).as_posix()


def _set_parameters(notebook: NotebookNode, parameters: Mapping[str, Any]) -> None:
    """Make the notebook run from the report's folder, showing results but writing no files."""
    lines = [f"{name} = {value!r}" for name, value in parameters.items()]
    for cell in notebook.cells:
        if cell.id == "injected-parameters":
            cell.source = "\n".join(["# The settings of this report", *lines])
