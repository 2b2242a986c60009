"""What nbval cannot see: that the committed notebooks and figures are whole and fresh,
and that the notebooks run cleanly for a reader in JupyterLab."""

import base64
import io
import os
import re
from collections import defaultdict
from functools import partialmethod

import nbformat
import numpy as np
import pytest
from jupyter_client import AsyncKernelClient
from nbclient import NotebookClient
from PIL import Image

from qmlib.core.paths import FIGURES, NOTEBOOKS
from qmlib.datasets import published
from qmlib.datasets.downloads import HARDWOOD
from qmlib.workbook.parameters import declared, default_parameters
from qmlib.workbook.reproduce import INDEX, reproduce
from qmlib.workbook.studies.start_here import load_scorecard

ALL_NOTEBOOKS = sorted(NOTEBOOKS.glob("*.ipynb"))
NUMBER = re.compile(r"(-?\d+\.?\d*(?:e[-+]?\d+)?)")
each_notebook = pytest.mark.parametrize("path", ALL_NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def outputs(path, kind):
    found = (out.get("data", {}).get(kind) for cell in code_cells(path) for out in cell.outputs)
    return list(filter(None, found))


def look_alike(first, second):
    """Allow for another build's antialiasing, but not for a moved line or a changed label."""
    a, b = (
        np.asarray(Image.open(io.BytesIO(png)).convert("RGB").reduce(3), int)
        for png in (first, second)
    )
    return a.shape == b.shape and (np.abs(a - b).max(axis=2) > 40).sum() <= 3


def same_values(first, second):
    a, b = (NUMBER.split(content.decode()) for content in (first, second))
    numbers = (np.array(parts[1::2], float) for parts in (a, b))
    return a[::2] == b[::2] and np.allclose(*numbers, rtol=1e-4, atol=1e-9)


@pytest.fixture(scope="module")
def messages():
    """What the kernels sent in the fresh run, by the id and source of the cell."""
    return defaultdict(list)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory, messages):
    """Run every notebook with input allowed, which is how a kernel knows JupyterLab."""
    out = tmp_path_factory.mktemp("fresh")
    said = []
    process = NotebookClient.process_message

    def record(client, message, cell, index):
        messages[cell.get("id"), cell.source].append(message["header"])
        return process(client, message, cell, index)

    with pytest.MonkeyPatch.context() as patch:
        as_lab = partialmethod(AsyncKernelClient.execute, allow_stdin=True)
        patch.setattr(AsyncKernelClient, "execute", as_lab)
        patch.setattr(NotebookClient, "process_message", record)
        reproduce(out=out, strict=bool(os.environ.get("CI")), say=said.append)
    return out, said[-1] if said[-1].startswith("Skipped") else None


@each_notebook
def test_every_cell_was_executed_in_order(path):
    cells = code_cells(path)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert cells[0].metadata.tags == ["parameters"]


@each_notebook
def test_no_output_is_an_error_a_warning_or_exempt_from_nbval(path):
    for cell in code_cells(path):
        assert "nbval" not in (cell.source + str(cell.metadata)).lower()
        assert not [
            o for o in cell.outputs if o.output_type == "error" or o.get("name") == "stderr"
        ]


@each_notebook
def test_the_metadata_gives_the_defaults_and_the_downloads(path):
    assert declared(path)["defaults"] == default_parameters(path), "run `qmlib reproduce`"
    loads_hardwood = any("load_hardwood(" in cell.source for cell in code_cells(path))
    assert (HARDWOOD in declared(path).get("downloads", [])) == loads_hardwood


@each_notebook
def test_jupyterlab_gets_no_widget_no_flood_and_no_leftover_bar(path, fresh, messages):
    out, skipped = fresh
    if skipped and path.stem in skipped:
        pytest.skip(skipped)
    for stored, cell in zip(*map(code_cells, (path, out / "notebooks" / path.name)), strict=True):
        sent = messages[stored.id, stored.source]
        seconds = (sent[-1]["date"] - sent[0]["date"]).total_seconds()
        assert "comm_open" not in {header["msg_type"] for header in sent}, cell.source
        assert len(sent) <= 30 + 5 * seconds, cell.source
        visible = [o.output_type for o in cell.outputs if o.get("text") or o.get("data")]
        assert visible == [o.output_type for o in stored.outputs], cell.source


@each_notebook
def test_no_table_is_truncated(path):
    assert not [html for html in outputs(path, "text/html") if re.search(r"\.\.\.</t[dh]>", html)]


@each_notebook
def test_a_notebooks_pictures_equal_a_fresh_run(path, fresh):
    out, skipped = fresh
    if skipped and path.stem in skipped + INDEX:  # the index draws the whole scorecard
        pytest.skip(skipped)
    old, new = (outputs(p, "image/png") for p in (path, out / "notebooks" / path.name))
    for number, pair in enumerate(zip(old, new, strict=True), 1):
        assert look_alike(*map(base64.b64decode, pair)), f"picture {number} is stale"


def test_figures_and_tables_equal_a_fresh_run(fresh):
    out, skipped = fresh
    made, committed = (
        {path.relative_to(top) for kind in ("png", "csv") for path in top.rglob(f"*.{kind}")}
        for top in (out, FIGURES)
    )
    same = {".png": look_alike, ".csv": same_values}
    stale = [
        str(name)
        for name in sorted(made)
        if not (skipped and name.stem == "scorecard")
        and not same[name.suffix]((out / name).read_bytes(), (FIGURES / name).read_bytes())
    ]
    assert stale == [], "run `make figures`"
    if skipped:
        pytest.skip(skipped)
    assert made == committed


def test_all_60_items_have_a_file():
    contents = published.contents()
    assert len(contents.drop_duplicates(["paper", "item"])) == 60
    for paper, item, notebook in contents[["paper", "item", "notebook"]].to_numpy():
        kind, number = item.split()
        name = f"table{number:0>2}.csv" if kind == "Table" else f"fig{number:0>2}.png"
        assert (FIGURES / paper / name).exists()
        source = "".join(cell.source for cell in code_cells(NOTEBOOKS / f"{notebook}.ipynb"))
        assert re.search(rf"book\.{kind.lower()}\(\s*{number},", source), f"{item} in {notebook}"


def test_each_row_of_the_index_links_to_the_section_that_makes_its_item():
    (table,) = outputs(NOTEBOOKS / f"{INDEX}.ipynb", "text/markdown")
    links = re.findall(r"\[(Table|Figure) (\d+)\]\(<(.+?)#(.+?)>\)", table)
    assert len(links) == 60
    for kind, number, notebook, anchor in links:
        cells = nbformat.read(NOTEBOOKS / notebook, 4).cells
        text = "\n".join(
            c.source if c.cell_type == "markdown" else c.source.replace("#", "") for c in cells
        )
        _, *parts = re.split(r"(?m)^#+ (.+)", text)
        sections = dict(zip((h.replace(" ", "-") for h in parts[::2]), parts[1::2], strict=True))
        assert re.search(rf"book\.{kind.lower()}\(\s*{number},", sections[anchor])
        # JupyterLab takes anchors from the rendered text, and gives "=" a meaning of its own.
        assert not re.search(r"[=$*_`\[<]", anchor), "keep this heading to plain words"


def test_everything_transcribed_is_scored():
    scores = load_scorecard()
    scored = set(zip(scores["paper"], scores["item"].map(published.file_stem), strict=True))
    transcribed = {(p.parent.name, p.stem) for p in published.PUBLISHED.glob("*/*")}
    assert transcribed <= scored
    assert set(scores["verdict"]) <= set(published.VERDICTS)
    assert ((scores["reason"] == "") == (scores["verdict"] == "match")).all()
    assert not scores.duplicated(["paper", "item", "cell"]).any()
