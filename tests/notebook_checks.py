"""A pytest plugin that makes nbval's one run of each notebook check what nbval alone cannot.

nbval compares text. Here each cell also runs as in JupyterLab and has its pictures compared, and
the files and scores that the notebook writes are compared with those in figures/.
"""

import base64
import io
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from nbval.plugin import IPyNbCell
from PIL import Image

from qmlib.core.paths import FIGURES
from qmlib.datasets.downloads import DataUnavailableError
from qmlib.datasets.published import file_stem
from qmlib.workbook.reproduce import fetch_downloads
from qmlib.workbook.scorecard import SCORECARD, read_scorecard

NUMBER = re.compile(r"(-?\d+\.?\d*(?:e[-+]?\d+)?)")
OUTPUT_DIR = pytest.StashKey[Path]()
REMEDY = "Run `make figures`."


def pytest_collection_modifyitems(items):
    """Skip the notebooks whose data cannot be had, with the reason. CI allows no skip."""
    notebooks = {item.parent for item in items if isinstance(item, IPyNbCell)}
    for notebook in [] if os.environ.get("CI") else notebooks:
        try:
            fetch_downloads(notebook.path)
        except DataUnavailableError as error:
            notebook.add_marker(pytest.mark.skip(reason=str(error)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if not isinstance(item, IPyNbCell):
        return (yield)
    notebook = item.parent
    with pytest.MonkeyPatch.context() as patch:
        messages = imitate_jupyterlab(notebook, patch)
        yield
    cells = [cell for cell in notebook.nb.cells if cell.cell_type == "code"]
    faults = [*faults_in_jupyterlab(messages), *stale_pictures(item.test_outputs, item.cell)]
    if item.cell is cells[0]:
        notebook.stash[OUTPUT_DIR] = set_output_dir(notebook)
    if item.cell is cells[-1]:
        faults += stale_files(notebook.stash[OUTPUT_DIR], cells)
    if faults:
        item.raise_cell_error("\n".join(faults))
    return None


def set_output_dir(notebook):
    """Follow the parameters cell as `qmlib reproduce` does, but with a temporary folder."""
    folder = TemporaryDirectory(prefix="qmlib-")
    notebook.addfinalizer(folder.cleanup)
    code = f"output_dir = {folder.name!r}; __import__('gc').set_threshold(50_000)"
    notebook.kernel.await_reply(notebook.kernel.execute_cell_input(code))
    return Path(folder.name)


def imitate_jupyterlab(notebook, patch):
    """Allow input, which is how a kernel knows JupyterLab, and collect what the cell sends.

    Progress bars then appear. They are kept from nbval, which would take them for outputs.
    """
    execute, receive = notebook.kernel.execute_cell_input, notebook.get_kernel_message
    messages, requests = [], []

    def execute_with_input(source, allow_stdin):
        requests.append(execute(source, allow_stdin=True))
        return requests[-1]

    def receive_all_but_bars(timeout):
        while True:
            message = receive(timeout)
            if message["parent_header"].get("msg_id") in requests:
                messages.append(message)
            if not bar_id(message):
                return message

    patch.setattr(notebook.kernel, "execute_cell_input", execute_with_input)
    patch.setattr(notebook, "get_kernel_message", receive_all_but_bars)
    return messages


def bar_id(message):
    return message["content"].get("transient", {}).get("display_id")


def faults_in_jupyterlab(messages):
    seconds = (messages[-1]["header"]["date"] - messages[0]["header"]["date"]).total_seconds()
    last_shown = {bar_id(m): m["content"]["data"] for m in messages if bar_id(m)}
    if any(message["msg_type"] == "comm_open" for message in messages):
        yield "The cell opens a widget."
    if len(messages) > 30 + 5 * seconds:
        yield f"The cell floods JupyterLab with {len(messages)} messages."
    if any(last_shown.values()):
        yield "The cell leaves a progress bar behind."


def stale_pictures(fresh_outputs, cell):
    fresh, stored = (
        [base64.b64decode(o.data["image/png"]) for o in outputs if "image/png" in o.get("data", {})]
        for outputs in (fresh_outputs, cell.outputs)
    )
    if len(fresh) != len(stored) or not all(map(look_alike, fresh, stored)):
        yield f"The cell's stored picture is stale. {REMEDY}"


def named_outputs(cells):
    """The files in figures/, and the scorecard's (paper, item)s, that a notebook's code names.

    A run must make exactly these, and test_committed.py checks that nothing else is committed.
    """
    source = "\n".join(cell.source for cell in cells)
    files, items = set(), set()
    for paper in re.findall(r'book = Chapter\("(\w+)"', source):
        for call, number, name in re.findall(r'book\.(\w+)\(\s*(?:(\d+)|"(.+?)"),', source):
            item = name or f"Table {number}"
            if call == "figure":
                files.add(f"{paper}/{name or f'fig{number:0>2}'}.png")
            if call in ("table", "save"):
                files.add(f"{paper}/{name if call == 'save' else file_stem(item)}.csv")
            if call in ("table", "claims"):
                items.add((paper, item))
    return files, items


def files_in(folder):
    paths = [*folder.glob("*/*.png"), *folder.glob("*/*.csv")]
    return {path.relative_to(folder).as_posix() for path in paths}


def scores_in(folder):
    """The rows of each (paper, item) in a folder's scorecard, as the bytes of a CSV file."""
    if not (folder / SCORECARD).exists():
        return {}
    items = read_scorecard(folder / SCORECARD).groupby(["paper", "item"])
    return {item: rows.to_csv(index=False).encode() for item, rows in items}


def stale_files(folder, cells):
    files, items = named_outputs(cells)
    fresh, committed = scores_in(folder), scores_in(FIGURES)
    for name in [*(files ^ files_in(folder)), *(items ^ fresh.keys())]:
        yield f"{name} must be both made and named, by a literal in a call to `book`."
    for name in sorted(files_in(folder)):
        same = look_alike if name.endswith(".png") else same_values
        stored = FIGURES / name
        if not (stored.exists() and same((folder / name).read_bytes(), stored.read_bytes())):
            yield f"figures/{name} is stale. {REMEDY}"
    for item, rows in fresh.items():
        if not same_values(rows, committed.get(item, b"")):
            yield f"The scorecard is stale for {item}. {REMEDY}"


def look_alike(first, second):
    """Allow for another build's antialiasing, but not for a moved line or a changed label."""
    if first == second:
        return True
    a, b = (
        np.asarray(Image.open(io.BytesIO(png)).convert("RGB").reduce(3), int)
        for png in (first, second)
    )
    return a.shape == b.shape and (np.abs(a - b).max(axis=2) > 40).sum() <= 3


def same_values(first, second):
    a, b = (NUMBER.split(content.decode()) for content in (first, second))
    numbers = (np.array(parts[1::2], float) for parts in (a, b))
    return a[::2] == b[::2] and np.allclose(*numbers, rtol=1e-4, atol=1e-9)
