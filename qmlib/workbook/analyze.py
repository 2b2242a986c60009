"""`qmlib analyze`: run a template on a table or a folder of images, and publish the report."""

import os
import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbformat import NotebookNode

from qmlib.core import paths
from qmlib.core.files import parquet_files
from qmlib.core.progress import progress_bar
from qmlib.reading.options import flag
from qmlib.report.folder import check_free, files_in, publish, read_record
from qmlib.report.page import as_page
from qmlib.workbook.execution import Executor, NotebookError, as_bytes

TABLE_TEMPLATE = paths.NOTEBOOKS / "20_your_table.ipynb"
IMAGE_TEMPLATE = paths.NOTEBOOKS / "21_your_images.ipynb"
PAGE, NOTEBOOK = "report.html", "report.ipynb"
_COMPRESSED = r"\.(?:gz|bz2|xz|zip)$"
_FAULTS_OF_INPUT = ("ValueError", "PermissionError", "FileNotFoundError")
_INTRODUCTION = """# The analysis behind report.html

Change a setting below, or any of the code, and run all cells. That writes no files. The findings
are gathered at the end, and the cells that these settings do not use are folded."""
_TABLE_SETTINGS = ("by", "label", "response", "n_clusters")  # the other options are the reader's


def analyze(
    path: Path,
    out: Path | None = None,
    options: Mapping[str, Any] | None = None,
    say: Callable[[str], None] = print,
) -> Path:
    """Write the report on `path` to `out`, and return its page.

    `options` are `by`, `label`, `response`, `n_clusters`, and those of `read_table`. Any that are
    None keep their defaults.
    """
    if not (path.is_file() or path.is_dir()):
        raise ValueError(f"There is no file or folder {path}.")
    source = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name and suffix)
    template, settings = _settings(path, options or {})
    name = source.name if path.is_dir() else Path(re.sub(_COMPRESSED, "", source.name)).stem
    out = out or Path(f"{name}_report")
    check_free(out, [PAGE, NOTEBOOK, "clusters.csv"])
    if path.resolve() in {(out / name).resolve() for name in read_record(out)}:
        raise ValueError(f"{path} belongs to the report in {out}. Choose another --out.")

    say(f"Analysing {path}")
    with TemporaryDirectory(prefix="qmlib-") as scratch:
        staged = Path(scratch)
        notebook = _run(template, {"path": str(path.absolute()), **settings, "report_dir": scratch})
        (staged / PAGE).write_bytes(as_page(notebook, source.name).encode(errors="replace"))
        _set_parameters(notebook, {"path": _seen_from(out, path), **settings})
        _fold_unused_sections(notebook)
        (staged / NOTEBOOK).write_bytes(as_bytes(notebook))
        publish(staged, out, say)
    say(f"The report is {out / PAGE}")
    return out / PAGE


def _settings(path: Path, options: Mapping[str, Any]) -> tuple[Path, dict[str, Any]]:
    """The template that suits `path`, and its parameters."""
    given = {name: value for name, value in options.items() if value is not None}
    if not _holds_images(path):
        settings = {name: given.pop(name, None) for name in _TABLE_SETTINGS}
        return TABLE_TEMPLATE, settings | {"options": given}
    for name in sorted(given.keys() - {"n_clusters"}):
        raise ValueError(f"{flag(name)} is for a table, and {path} is a folder of images.")
    return IMAGE_TEMPLATE, given


def _holds_images(path: Path) -> bool:
    """Whether this is a folder of images. One with Parquet files and no images is a table."""
    if path.is_file() or not parquet_files(path):
        return path.is_dir()
    try:
        return bool(files_in(path))
    except ValueError:
        return False


def _run(template: Path, parameters: Mapping[str, Any]) -> NotebookNode:
    """Run the template under a bar, which names the section and keeps time while a cell works."""
    cells = nbformat.read(template, 4).cells
    with ThreadPoolExecutor(1) as pool, Executor() as executor:
        done = [0]  # counted with the cell that papermill injects, so it is the template's next
        run = pool.submit(
            executor.run, template, parameters, lambda cell_index, **_: done.append(cell_index)
        )
        with progress_bar("Analysing", len(cells)) as bar:
            bar.bar_format = "{desc:36} |{bar:30}| {elapsed}"
            while not wait([run], timeout=0.3).done:
                heading = re.match("##+ (.*)", cells[done[-1]].source)
                bar.desc = heading[1] if heading else "Analysing"
                bar.update(done[-1] - bar.n)
    try:
        return run.result()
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
    """Put the settings in the notebook's own cell, so that it runs from the report's folder."""
    notebook.cells = [cell for cell in notebook.cells if cell.id != "injected-parameters"]
    title, cell = notebook.cells[:2]
    title.source = _INTRODUCTION
    lines = (re.fullmatch(r"(\w+) = (.*?)(  # .*)", line) for line in cell.source.splitlines())
    cell.source = "\n".join(
        f"{line[1]} = {repr(parameters[line[1]]) if line[1] in parameters else line[2]}{line[3]}"
        for line in filter(None, lines)
    )


def _fold_unused_sections(notebook: NotebookNode) -> None:
    """Drop the prose of each section that showed nothing. Its code stays, for other settings."""
    for prose, code in pairwise(list(notebook.cells)):
        if prose.source.startswith("##") and code.cell_type == "code" and not code.outputs:
            notebook.cells.remove(prose)
            code.metadata["jupyter"] = {"source_hidden": True}
