"""The runner, on tiny notebooks of its own."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from qmlib.core import paths
from qmlib.datasets.downloads import HARDWOOD, DataUnavailableError
from qmlib.workbook.execution import NotebookError
from qmlib.workbook.reproduce import reproduce

WRITE = """
import pathlib
folder = pathlib.Path(output_dir, "quantile")
folder.mkdir(parents=True)
(folder / "{name}.csv").write_text(str(size))
"""


@pytest.fixture
def add(tmp_path, monkeypatch):
    """Add a notebook that writes NAME.csv and then runs the given cells."""
    folder = tmp_path / "source"
    folder.mkdir()
    monkeypatch.setattr(paths, "NOTEBOOKS", folder)

    def add(name, *sources, **declared):
        settings = new_code_cell("output_dir = None\nsize = 1", metadata={"tags": ["parameters"]})
        cells = [settings, *map(new_code_cell, [WRITE.format(name=name), *sources])]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel, "qmlib": declared})
        nbformat.write(notebook, folder / f"{name}.ipynb")

    return add


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def start(tmp_path, *arguments):
    program = (
        "import pathlib, sys; from qmlib.core import paths; from qmlib.workbook import cli; "
        "paths.NOTEBOOKS = pathlib.Path(sys.argv.pop(1)); cli.app()"
    )
    command = [tmp_path / "source", "reproduce", "--out", tmp_path / "out", *arguments]
    return subprocess.Popen(
        [sys.executable, "-c", program, *command],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_a_second_run_changes_no_byte_and_records_no_path(add, tmp_path):
    add("01_a", "print('hello')")
    reproduce(out=tmp_path / "out", parameters={"size": 7})
    first = snapshot(tmp_path / "out")
    reproduce(["1"], out=tmp_path / "out", parameters={"size": 7})
    assert snapshot(tmp_path / "out") == first
    assert (tmp_path / "out/quantile/01_a.csv").read_text() == "7"
    executed = (tmp_path / "out/notebooks/01_a.ipynb").read_text()
    assert "size = 7" in executed
    assert 'output_dir = \\"' not in executed
    assert str(tmp_path) not in executed


def test_a_changed_parameter_brings_one_notice(add, tmp_path):
    opening = "from qmlib.workbook.chapter import Chapter\nbook = Chapter('beyond', output_dir)"
    add("01_a", opening, defaults={"size": "1"})
    reproduce(out=tmp_path / "out", parameters={"size": 7})
    executed = nbformat.read(tmp_path / "out/notebooks/01_a.ipynb", 4)
    [notice] = executed.cells[-1].outputs
    assert "**Parameters changed:** `size = 7`." in notice.data["text/markdown"]
    assert executed.metadata.qmlib.defaults == {"size": "1"}


def test_a_kernel_keeps_the_current_folder_if_pythonpath_names_it(add, tmp_path, monkeypatch):
    (tmp_path / "my_module.py").write_text("size = 3")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    add("01_a", "import my_module", "my_module.size")
    reproduce(out=tmp_path / "out")
    executed = nbformat.read(tmp_path / "out/notebooks/01_a.ipynb", 4)
    assert executed.cells[-1].outputs[0].data["text/plain"] == "3"


def test_a_long_temporary_folder_does_no_harm(add, tmp_path, monkeypatch):
    add("01_a")
    (tmp_path / ("t" * 90)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / ("t" * 90)))
    reproduce(out=tmp_path / "out")
    assert (tmp_path / "out/quantile/01_a.csv").read_text() == "1"


def test_a_failure_names_the_cell_and_leaves_earlier_outputs_whole(add, tmp_path):
    add("01_a")
    add("02_b", "assert size == 1, 'too big'")
    reproduce(out=tmp_path / "out")
    before = snapshot(tmp_path / "out")
    with pytest.raises(NotebookError, match=r"(?s)02_b failed in cell 3.*too big"):
        reproduce(out=tmp_path / "out", parameters={"size": 2})
    assert snapshot(tmp_path / "out") == before


def test_missing_hardwood_is_skipped_unless_strict(add, tmp_path, monkeypatch):
    monkeypatch.setenv("QMLIB_OFFLINE", "1")
    for variable in ("QMLIB_DATA", "QMLIB_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path / "empty"))
    add("01_a")
    add("05_trees", downloads=[HARDWOOD])
    earlier = tmp_path / "out/quantile/05_trees.csv"
    earlier.parent.mkdir(parents=True)
    earlier.write_text("earlier")
    said = []
    reproduce(out=tmp_path / "out", say=said.append)
    assert (tmp_path / "out/quantile/01_a.csv").exists()
    assert earlier.read_text() == "earlier"
    assert "Skipped 05_trees" in said[-1]
    assert "QMLIB_DATA" in said[-1]
    with pytest.raises(DataUnavailableError):
        reproduce(out=tmp_path / "out", strict=True)


def test_a_readers_edits_to_an_executed_notebook_are_kept(add, tmp_path):
    add("01_a")
    mine = tmp_path / "out/notebooks/01_a.ipynb"
    mine.parent.mkdir(parents=True)
    nbformat.write(new_notebook(cells=[new_code_cell("my_idea")]), mine)
    reproduce(out=tmp_path / "out")
    assert "my_idea" in mine.with_name("edited1_01_a.ipynb").read_text()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_writes_nothing_and_leaves_no_kernel(add, tmp_path, stop):
    started = tmp_path / "started"
    note = f"pathlib.Path({str(started)!r}).write_text(tempfile.mkdtemp())"
    add("01_a", f"import tempfile, time\n{note}\ntime.sleep(100)")
    process = start(tmp_path)
    while not (started.exists() and started.read_text()) and process.poll() is None:
        time.sleep(0.05)
    kernels = psutil.Process(process.pid).children(recursive=True)
    os.kill(process.pid, stop)
    process.communicate(timeout=60)
    assert process.returncode != 0
    assert kernels
    assert psutil.wait_procs(kernels, timeout=10)[1] == []
    assert not Path(started.read_text()).exists()
    assert snapshot(tmp_path / "out") == {}


def test_two_runs_at_once_both_enter_the_scorecard(add, tmp_path):
    card = "paper,item,cell,printed,computed,verdict,reason\nquantile,Table {},x,1,1,match,\n"
    for n in (1, 2):
        add(f"0{n}_a", f"(folder.parent / 'scorecard.csv').write_text({card.format(n)!r})")
    processes = [start(tmp_path, name) for name in ("01", "02")]
    assert [process.communicate()[1] for process in processes] == ["", ""]
    assert (tmp_path / "out/scorecard.csv").read_text().count("match") == 2


def test_the_index_runs_last_on_the_scorecard_that_will_be_published(add, tmp_path):
    header = "paper,item,cell,printed,computed,verdict,reason\n"
    kept, old, new = (f"quantile,Table {n},{cell},1,1,match,\n" for n, cell in ("1a", "2b", "2c"))
    add("00_start_here", "print((folder.parent / 'scorecard.csv').read_text(), end='')")
    add("01_a", f"(folder.parent / 'scorecard.csv').write_text({header + new!r})")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/scorecard.csv").write_text(header + kept + old)
    reproduce(out=tmp_path / "out")
    [seen] = nbformat.read(tmp_path / "out/notebooks/00_start_here.ipynb", 4).cells[-1].outputs
    assert seen.text == (tmp_path / "out/scorecard.csv").read_text() == header + kept + new
