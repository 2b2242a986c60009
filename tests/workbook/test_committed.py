"""The committed notebooks and figures are whole. notebook_checks.py sees that they are fresh."""

import re
import shutil

import nbformat
import pytest

from qmlib.core.paths import FIGURES, NOTEBOOKS
from qmlib.datasets import published
from qmlib.datasets.downloads import HARDWOOD
from qmlib.workbook.parameters import declared, default_parameters
from qmlib.workbook.reproduce import INDEX
from qmlib.workbook.scorecard import SCORECARD, update_scorecard
from qmlib.workbook.studies.start_here import load_scorecard
from tests.notebook_checks import files_in, named_outputs, scores_in, stale_files

ALL_NOTEBOOKS = sorted(NOTEBOOKS.glob("*.ipynb"))
TWO_OUTPUTS = 'book = Chapter("quantile"); book.figure(5, figure); book.table(4, table)'
each_notebook = pytest.mark.parametrize("path", ALL_NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def outputs(path, kind):
    found = (out.get("data", {}).get(kind) for cell in code_cells(path) for out in cell.outputs)
    return list(filter(None, found))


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
def test_no_table_is_truncated(path):
    assert not [html for html in outputs(path, "text/html") if re.search(r"\.\.\.</t[dh]>", html)]


def test_every_committed_file_and_score_comes_from_a_notebook():
    files, items = zip(*(named_outputs(code_cells(path)) for path in ALL_NOTEBOOKS), strict=True)
    assert set().union(*files) == files_in(FIGURES)
    assert set().union(*items) == scores_in(FIGURES).keys()


def test_the_scorecard_is_as_a_run_would_write_it(tmp_path):
    update_scorecard(tmp_path / SCORECARD, load_scorecard())
    assert (tmp_path / SCORECARD).read_bytes() == (FIGURES / SCORECARD).read_bytes()


def test_a_changed_figure_table_or_score_is_noticed(tmp_path):
    cells = [nbformat.v4.new_code_cell(TWO_OUTPUTS)]
    scores = load_scorecard().query("paper == 'quantile' and item == 'Table 4'")
    update_scorecard(tmp_path / SCORECARD, scores)
    (tmp_path / "quantile").mkdir()
    for name in ("fig05.png", "table04.csv"):
        shutil.copy(FIGURES / "quantile" / name, tmp_path / "quantile")
    assert list(stale_files(tmp_path, cells)) == []
    update_scorecard(tmp_path / SCORECARD, scores.assign(computed="0"))
    shutil.copy(FIGURES / "quantile/fig06.png", tmp_path / "quantile/fig05.png")
    shutil.copy(FIGURES / "quantile/table06.csv", tmp_path / "quantile/table04.csv")
    assert ["stale" in fault for fault in stale_files(tmp_path, cells)] == [True] * 3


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
