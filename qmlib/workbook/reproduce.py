"""`qmlib reproduce`: run the notebooks side by side, then publish all their outputs or none."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from joblib import cpu_count
from nbformat import NotebookNode

from qmlib.core import paths
from qmlib.core.files import locked, move_aside, write_whole
from qmlib.datasets.downloads import DataUnavailableError, fetch
from qmlib.workbook.execution import Executor, as_bytes
from qmlib.workbook.parameters import NOTEBOOK_PATH, declared, default_parameters, parameters_of
from qmlib.workbook.scorecard import SCORECARD, read_scorecard, update_scorecard

INDEX = "00_start_here"


def reproduce(
    names: Sequence[str] = (),
    out: Path | None = None,
    parameters: Mapping[str, Any] | None = None,
    strict: bool = False,
    say: Callable[[str], None] = print,
) -> None:
    """Run the named notebooks, or all, and write their figures, tables and scorecard to `out`.

    The executed notebooks go to `out`/notebooks. A plain run in a checkout updates figures/ and
    notebooks/ themselves.
    """
    parameters = parameters or {}
    in_place = paths.IN_CHECKOUT and out is None and not parameters
    out = out or (paths.FIGURES if paths.IN_CHECKOUT else Path("figures"))
    notebooks = choose(names)
    _check_parameters(notebooks, parameters)
    notebooks, skipped = _set_aside_unrunnable(notebooks, strict)
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="qmlib-") as scratch:
        executed = _run_all(notebooks, parameters, Path(scratch), out, say)
        with locked(out):
            for name, notebook in executed.items():
                _publish(Path(scratch, name), out)
                target = (paths.NOTEBOOKS if in_place else out / "notebooks") / f"{name}.ipynb"
                _keep_edits(target, notebook, say)
                write_whole(target, as_bytes(notebook))
    if executed:
        say(f"The figures and tables are in {out}")
    if skipped:
        say(skipped)


def choose(names: Sequence[str]) -> list[Path]:
    """Find notebooks by number, name or file name."""
    everything = sorted(paths.NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))
    known = {key: path for path in everything for key in (path.stem[:2], path.stem, path.stem[3:])}
    wanted = [Path(name).name.removesuffix(".ipynb").zfill(2) for name in names]
    for name in wanted:
        if name not in known:
            choices = ", ".join(path.stem for path in everything)
            raise ValueError(f"There is no notebook {name!r}. The notebooks are {choices}.")
    return sorted({known[name] for name in wanted}) or everything


def fetch_downloads(notebook: Path) -> None:
    """Fetch the files that a notebook's metadata says it cannot run without."""
    for name in declared(notebook).get("downloads", []):
        fetch(name)


def _check_parameters(notebooks: Sequence[Path], parameters: Mapping[str, Any]) -> None:
    for name in parameters:
        known = set().union(*map(parameters_of, notebooks)) - {"output_dir"}
        if name not in known:
            choices = ", ".join(sorted(known))
            raise ValueError(f"There is no parameter {name!r} to set. Choose from {choices}.")


def _set_aside_unrunnable(notebooks: list[Path], strict: bool) -> tuple[list[Path], str]:
    runnable, skipped = [], defaultdict(list)
    for notebook in notebooks:
        try:
            fetch_downloads(notebook)
            runnable.append(notebook)
        except DataUnavailableError as error:
            if strict:
                raise
            skipped[str(error)].append(notebook.stem)
    notes = [
        f"Skipped {', '.join(names)}, and kept any outputs they had.\n{reason}"
        for reason, names in skipped.items()
    ]
    return runnable, "\n".join(notes)


def _run_all(
    notebooks: Sequence[Path],
    parameters: Mapping[str, Any],
    scratch: Path,
    out: Path,
    say: Callable[[str], None],
) -> dict[str, NotebookNode]:
    """Run each notebook into its own folder under `scratch`."""
    # The later notebooks are the slower ones, so they start first.
    chapters = [notebook for notebook in reversed(notebooks) if notebook.stem != INDEX]
    workers = max(1, min(len(chapters), cpu_count()))
    executed: dict[str, NotebookNode] = {}

    def run(notebook: Path) -> NotebookNode:
        known = parameters_of(notebook)
        chosen = {name: value for name, value in parameters.items() if name in known}
        local = {"output_dir": str(scratch / notebook.stem)} if "output_dir" in known else {}
        if parameters:  # without any, the values in the parameters cell are the defaults
            local[NOTEBOOK_PATH] = str(notebook)
        result = executor.run(notebook, chosen | local)
        result.metadata["qmlib"] = declared(notebook) | {"defaults": default_parameters(notebook)}
        return _showing_only(chosen, result)

    def record(notebook: Path, result: NotebookNode) -> None:
        executed[notebook.stem] = result
        say(f"[{len(executed)}/{len(notebooks)}] {notebook.stem}")

    with ThreadPoolExecutor(workers) as pool, Executor(cpu_count() // workers) as executor:
        running = {pool.submit(run, notebook): notebook for notebook in chapters}
        for future in as_completed(running):
            record(running[future], future.result())
        for index in set(notebooks) - set(chapters):
            # The index sums up the scorecard, so it runs last, on the one that will be published.
            summary = scratch / INDEX / SCORECARD
            for folder in (out, *(scratch / name for name in executed)):
                _merge_scorecard(folder / SCORECARD, summary)
            record(index, pool.submit(run, index).result())
            summary.unlink(missing_ok=True)
    return executed


def _showing_only(chosen: Mapping[str, Any], notebook: NotebookNode) -> NotebookNode:
    """Keep the reader's parameters in the cell that papermill adds, but not this run's paths."""
    for cell in [cell for cell in notebook.cells if cell.id == "injected-parameters"]:
        lines = [f"{name} = {value!r}" for name, value in chosen.items()]
        cell.source = "\n".join(["# Parameters", *lines])
        if not chosen:
            notebook.cells.remove(cell)
    return notebook


def _merge_scorecard(source: Path, target: Path) -> None:
    if source.exists():
        update_scorecard(target, read_scorecard(source))


def _publish(staged: Path, out: Path) -> None:
    for file in staged.glob("*/*"):
        write_whole(out / file.relative_to(staged), file.read_bytes())
    _merge_scorecard(staged / SCORECARD, out / SCORECARD)


def _keep_edits(target: Path, executed: NotebookNode, say: Callable[[str], None]) -> None:
    """Move a notebook aside if its cells are not the ones that have just run."""

    def sources(notebook: NotebookNode) -> list[str]:
        return [cell.source for cell in notebook.cells if cell.get("id") != "injected-parameters"]

    if target.exists() and sources(nbformat.read(target, 4)) != sources(executed):
        move_aside(target, say)
