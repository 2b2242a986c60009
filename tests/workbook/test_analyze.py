import os
import re
import shutil
import subprocess
import sys
from html import escape
from unittest import mock

import nbformat
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from qmlib.core.paths import DATA
from qmlib.report import report
from qmlib.report.report import number, numbers
from qmlib.workbook.analyze import TABLE_TEMPLATE
from qmlib.workbook.cli import app

NAMES = ["<script>alert(1)</script>", "=1+1", "$\\oops$", "東京", "**b** [a](http://b)", "007"]
FILE = "a \"'{x}\\n<b>$.csv"
BY = '"); raise SystemExit #'


def analyze(*arguments):
    with mock.patch.dict(os.environ):
        return CliRunner().invoke(app, ["analyze", *map(str, arguments)])


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def run_here(notebook, monkeypatch, **parameters):
    """Run a notebook's cells in this process, which is quicker. Return its names and its HTML."""
    shown, names = [], {}
    monkeypatch.setattr(report, "display", lambda output: shown.append(output.data))
    for cell in nbformat.read(notebook, 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
            if cell.metadata.get("tags") == ["parameters"]:
                names |= parameters
    return names, "".join(html for html in shown if isinstance(html, str))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """A report on raw rows with awkward names, in two groups that differ only in shape."""
    folder, random = tmp_path_factory.mktemp("analyze"), np.random.default_rng(0)
    names = NAMES + [f"site {n}" for n in range(10)]
    flat = np.linspace(-1, 1, 200)
    peaks = np.sign(flat) * np.abs(flat) ** 0.2
    x = np.concatenate([(flat, peaks)[n % 2] for n in range(16)]) + random.normal(0, 0.05, 3200)
    x[0] = 1e6
    columns = {BY: np.repeat(names, 200), "<i>$x$": x, "y": 2 * x + 1, "unit": 1}
    pd.DataFrame(columns).to_csv(folder / FILE, index=False)
    result = analyze(folder / FILE, "--by", BY, "--response", "Y", "--out", folder / "out")
    assert result.exit_code == 0, result.output
    return folder / "out"


def test_default_clusters_see_shape_despite_an_outlier(out):
    clusters = pd.read_csv(out / "clusters.csv", dtype={"object": str})
    assert list(clusters) == ["object", "cluster", "membership"]
    assert clusters["cluster"].tolist() == [1, 2] * 8
    assert clusters["object"].tolist()[:6] == [NAMES[0], "'=1+1", *NAMES[2:]]
    assert pd.read_csv(out / "concepts.csv")["upper"].max() < 4


def test_the_page_stands_alone_and_names_stay_text(out):
    page = (out / "report.html").read_text("utf-8")
    body = page.partition("<body>")[2]
    harmless = "h1 h2 h3 p ul li em div img table thead tbody tr th td"
    assert set(re.findall(r"<(\w+)", body)) <= set(harmless.split())
    assert set(re.findall(r'(?:src|href)="(\w*)', page)) == {"data"}
    assert f"<title>{escape(FILE)}</title>" in page
    assert re.findall("<h2>(.*)</h2>", body)[:2] == ["Findings", "What was read"]
    assert "rises with &lt;i&gt;$x$" in body and "attributes: &#x27;unit" in body
    assert "AutoClustering" not in body and str(out.parent) not in page


def test_letters_that_the_font_lacks_are_left_to_the_browser(out):
    assert ">東京<" in (out / "figures" / "distributions.svg").read_text("utf-8")
    assert (out / "figures" / "features.png").exists()
    cells = nbformat.read(out / "report.ipynb", 4).cells
    assert {o.output_type for cell in cells for o in cell.get("outputs", [])} == {"display_data"}


def test_the_notebook_reruns_from_its_folder_and_writes_nothing(out, tmp_path, monkeypatch):
    moved = shutil.copytree(out.parent, tmp_path / "moved")
    before = snapshot(moved)
    monkeypatch.chdir(moved / "out")
    names, _ = run_here("report.ipynb", monkeypatch)
    assert names["path"] == f"../{FILE}" and names["report"].folder is None
    assert names["members"]["cluster"].tolist() == [1, 2] * 8
    assert snapshot(moved) == before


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
    (tmp_path / "textalloc.py").write_text("raise SystemError('shadowed')")
    monkeypatch.chdir(tmp_path)
    assert analyze("my.photos", "--clusters", 3).exit_code == 0
    clusters = pd.read_csv("my.photos_report/clusters.csv")
    assert clusters["cluster"].tolist() == [1] * 4 + [2] * 4 + [3] * 4
    page = (tmp_path / "my.photos_report" / "report.html").read_text("utf-8")
    assert page.count("data:image/jpeg") == 12 and "cord&amp;/<wbr>1.jpg" in page
    assert "notes.txt" in page and "12 of the 12 images" in page
    assert "Doubtful" not in page  # a section with nothing to show is left out


@pytest.mark.parametrize(
    ("text", "n_clusters", "expected"),
    [
        ("name,x_min,x_max\na,1,2\nb,5,7\n", 2, "2 clusters, of 1 each"),
        ("name,x_min,x_max,y_min,y_max\na,1,2,3,3\nb,1,2,3,3\nc,1,2,3,3\n", None, "all alike"),
        ("name,x,y\na,0,0\nb,1,3\nc,2,1\nd,9,9\n", 1, "rests on 2 of the 4 objects"),
    ],
    ids=["two objects, one variable", "identical objects", "single numbers"],
)
def test_tiny_tables(text, n_clusters, expected, monkeypatch, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    _, html = run_here(TABLE_TEMPLATE, monkeypatch, path=tmp_path / "t.csv", n_clusters=n_clusters)
    assert expected in html and not re.search(r"\bnan\b", html)


def test_one_object_is_refused(monkeypatch, tmp_path):
    (tmp_path / "t.csv").write_text("name,x_min,x_max\na,1,2\n")
    with pytest.raises(ValueError, match="two or more objects"):
        run_here(TABLE_TEMPLATE, monkeypatch, path=tmp_path / "t.csv")


def test_every_kind_of_output_escapes_names(monkeypatch):
    shown, name = [], "<u>&lt;"
    monkeypatch.setattr(report, "display", lambda output: shown.append(output.data))
    page = report.Report()
    page.say(name)
    page.say([name])
    page.note(name)
    page.table(pd.DataFrame({name: [name]}, [name]))
    page.pictures(name, {DATA / "examples" / "fabrics" / "cord_1.jpg": name})
    assert [html.count(escape(name)) for html in shown] == [1, 1, 1, 3, 2]
    assert all("mathjax_ignore" in html for html in shown)


def test_numbers_keep_the_digits_that_matter():
    values = [0.012345, -1234567.8, 999.7, -0.0, 12.0]
    assert [*map(number, values)] == ["0.0123", "−1,234,568", "1,000", "0", "12"]
    assert numbers(np.array([2001.25, 2001.75])) == ["2001.2", "2001.8"]


def test_help_imports_nothing_heavy():
    code = "import sys, qmlib.workbook.cli; sys.exit(bool({'numpy', 'papermill'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
