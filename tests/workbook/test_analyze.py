import os
import re
import shutil
import subprocess
import sys
import time
from html import escape
from io import StringIO
from unittest import mock

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from qmlib.core import progress
from qmlib.core.paths import DATA, ROOT
from qmlib.report import report
from qmlib.workbook.analyze import IMAGE_TEMPLATE, TABLE_TEMPLATE
from qmlib.workbook.cli import app
from qmlib.workbook.execution import Executor

NAMES = ["<script>alert(1)</script>", "=1+1", "$\\oops$", "東京", "**b** [a](http://b)", "007"]
FILE = "a \"'{x}\\n<b>$.parquet"
BY = '"); raise SystemExit #'


def analyze(*arguments):
    with mock.patch.dict(os.environ):
        return CliRunner().invoke(app, ["analyze", *map(str, arguments)])


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def run_here(notebook, monkeypatch, until=None):
    """Run a notebook's cells in this process, until a name is set, and save no picture."""
    names = {}
    monkeypatch.setattr(report, "display", lambda output: None)
    monkeypatch.setattr(report.Report, "figure", lambda *_: plt.close("all"))
    with plt.rc_context():
        for cell in nbformat.read(notebook, 4).cells:
            if cell.cell_type == "code" and until not in names:
                exec(cell.source, names)
    return names


def check_prose(template, names):
    prose = "".join(c.source for c in nbformat.read(template, 4).cells if c.cell_type == "markdown")
    snippets = [code for code in re.findall("`(.*?)`", prose) if re.search(r"[(\[]", code)]
    assert len(snippets) >= 3
    for snippet in snippets:
        assert eval(snippet, names) is not None or "to_csv" in snippet


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """A report on a folder of raw rows with awkward names, in two groups that differ in shape."""
    folder, random = tmp_path_factory.mktemp("analyze"), np.random.default_rng(0)
    names = NAMES + [f"site {n}" for n in range(10)]
    flat = np.linspace(-1, 1, 200)
    peaks = np.sign(flat) * np.abs(flat) ** 0.2
    x = np.concatenate([(flat, peaks)[n % 2] for n in range(16)]) + random.normal(0, 0.05, 3200)
    x[0] = 1e6
    columns = {BY: np.repeat(names, 200), "<i>$x$": x, "y": 2 * x + 1, "unit": 1}
    (folder / FILE).mkdir()
    pd.DataFrame(columns)[:1100].to_parquet(folder / FILE / "0.parquet")
    pd.DataFrame(columns)[1100:].to_parquet(folder / FILE / "1.parquet")
    result = analyze(folder / FILE, "--by", BY, "--response", "Y", "--out", folder / "out")
    assert result.exit_code == 0, result.output
    return folder / "out"


def test_default_clusters_see_shape_despite_an_outlier(out):
    clusters = pd.read_csv(out / "clusters.csv", dtype={"object": str})
    assert list(clusters) == ["object", "cluster", "membership"]
    assert clusters["cluster"].tolist() == [1, 2] * 8
    assert clusters["object"].tolist()[:6] == [NAMES[0], "'=1+1", *NAMES[2:]]
    assert pd.read_csv(out / "concepts.csv")["upper"].max() < 4


def test_a_folder_of_parquet_files_gives_the_means_of_pandas(out):
    means = pd.read_csv(out / "summary.csv").query("variable == 'y'")["mean"]
    rows = pd.read_parquet(out.parent / FILE)
    assert means.tolist() == pytest.approx(rows.groupby(BY, sort=False)["y"].mean().tolist())


def test_the_page_stands_alone_and_names_stay_text(out):
    page = (out / "report.html").read_text("utf-8")
    body = page.partition("<body>")[2]
    harmless = "h1 h2 h3 p ul li em code div img table thead tbody tr th td"
    assert set(re.findall(r"<(\w+)", body)) <= set(harmless.split())
    assert set(re.findall(r'(?:src|href)="(\w*)', page)) == {"data"}
    assert f"<title>{escape(FILE)}</title>" in page
    assert re.findall("<h2>(.*)</h2>", body)[:2] == ["Findings", "What was read"]
    assert "&lt;i&gt;$x$" in body and "attributes: &#x27;unit" in body
    assert "AutoClustering" not in body and str(out.parent) not in page


def test_letters_that_the_font_lacks_are_left_to_the_browser(out):
    assert ">東京<" in (out / "figures" / "distributions.svg").read_text("utf-8")
    assert (out / "figures" / "predictions.png").exists()
    cells = nbformat.read(out / "report.ipynb", 4).cells
    assert {o.output_type for cell in cells for o in cell.get("outputs", [])} == {"display_data"}


def test_every_object_is_on_the_page_and_unused_sections_are_nowhere(out):
    page, notebook = ((out / name).read_text("utf-8") for name in ("report.html", "report.ipynb"))
    assert all(f">{escape(name)}<" in page for name in NAMES)
    assert "known groups</h2>" not in page and "## The known groups" not in notebook
    assert str(out.parent) not in notebook and str(ROOT) not in notebook
    assert set(re.findall(r"from (qmlib\S*) import", notebook)) == {"qmlib", "qmlib.report"}


def test_the_notebook_and_its_prose_rerun_with_another_response(out, tmp_path, monkeypatch):
    moved = shutil.copytree(out.parent, tmp_path / "moved")
    notebook = moved / "out" / "report.ipynb"
    notebook.write_bytes(notebook.read_bytes().replace(b"response = 'Y'", b"response = '<i>$x$'"))
    before = snapshot(moved)
    monkeypatch.chdir(moved / "out")
    names = run_here(notebook, monkeypatch)
    assert names["path"] == f"../{FILE}" and names["model"].response == "<i>$x$"
    assert names["members"]["cluster"].tolist() == [1, 2] * 8
    assert snapshot(moved) == before
    check_prose(TABLE_TEMPLATE, names)


def test_the_templates_find_their_examples_away_from_the_top(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(run_here(TABLE_TEMPLATE, monkeypatch, until="table")["table"]) == 21
    check_prose(IMAGE_TEMPLATE, run_here(IMAGE_TEMPLATE, monkeypatch))


def test_a_terminal_sees_the_section_and_the_time_while_a_cell_works(tmp_path, monkeypatch):
    screen = StringIO()

    def slow_run(self, notebook, parameters, on_cell):
        on_cell(cell_index=3)
        deadline = time.monotonic() + 30
        while screen.getvalue().count("What was read") < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        raise ValueError("stopped")

    monkeypatch.setattr(Executor, "run", slow_run)
    monkeypatch.setattr(progress, "_screen", lambda: screen)
    monkeypatch.setattr(progress, "DELAY", 0)
    assert "stopped" in analyze(DATA / "examples" / "bakeries.csv", "--out", tmp_path).stderr
    assert len(re.findall(r"What was read.*?\d\d:\d\d", screen.getvalue())) >= 2


def test_a_fault_in_the_data_is_one_line_and_spares_the_earlier_report(out, tmp_path):
    (tmp_path / "bad.csv").write_text("object,variable,lower,upper\na,x,1,2\nb,x,5,3\n")
    before = snapshot(out)
    result = analyze(tmp_path / "bad.csv", "--out", out)
    assert result.exit_code == 1 and snapshot(out) == before
    assert re.fullmatch(r"Error: .*'b'.*reversed.*\n", result.stderr)


def test_refusals_come_before_any_work(out, tmp_path):
    (tmp_path / "clusters.csv").write_text("mine")
    refusals = {
        "no file or folder": [tmp_path / "absent.csv"],
        "--by is for a table": [tmp_path, "--by", "x"],
        "did not write": [out.parent / FILE, "--out", tmp_path],
        "belongs to the report": [out / "summary.csv", "--out", out],
    }
    for message, arguments in refusals.items():
        result = analyze(*arguments)
        assert (result.exit_code, result.stdout) == (1, "") and message in result.stderr


def test_images_in_subfolders_with_the_default_output_folder(tmp_path, monkeypatch):
    for image in (DATA / "examples" / "fabrics").iterdir():
        kind, name = image.name.split("_")
        (tmp_path / "my.photos" / f"{kind}&").mkdir(parents=True, exist_ok=True)
        shutil.copy(image, tmp_path / "my.photos" / f"{kind}&" / name)
    (tmp_path / "my.photos" / "notes.txt").touch()
    (tmp_path / "my.photos" / "labels.parquet").touch()
    (tmp_path / "textalloc.py").write_text("raise SystemError('shadowed')")
    monkeypatch.chdir(tmp_path)
    assert analyze("my.photos", "--clusters", 3).exit_code == 0
    clusters = pd.read_csv("my.photos_report/clusters.csv")
    assert clusters["cluster"].tolist() == [1] * 4 + [2] * 4 + [3] * 4
    page = (tmp_path / "my.photos_report" / "report.html").read_text("utf-8")
    assert page.count("data:image/jpeg") == 12 + 5 and "cord&amp;/<wbr>1.jpg" in page
    assert "notes.txt" in page and "The 3 groups by subfolder differ" in page


def test_every_kind_of_output_escapes_names(monkeypatch):
    shown, name = [], "<u>&lt;"
    monkeypatch.setattr(report, "display", lambda output: shown.append(output.data))
    page = report.Report()
    page.say([name])
    page.note(name)
    page.table(pd.DataFrame({name: [name]}, [name]))
    page.pictures(name, {DATA / "examples" / "fabrics" / "cord_1.jpg": name})
    assert [html.count(escape(name)) for html in shown] == [1, 1, 4, 2]
    assert all("mathjax_ignore" in html for html in shown)


def test_help_imports_nothing_heavy():
    code = "import sys, qmlib.workbook.cli; sys.exit(bool({'numpy', 'papermill'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
