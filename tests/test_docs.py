import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import qmlib
from qmlib.core.paths import FIGURES, NOTEBOOKS, ROOT
from qmlib.workbook.studies.start_here import load_scorecard, totals

README = ROOT / "README.md"
PAGES = [README, ROOT / "data/README.md", FIGURES / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WITH_PROSE = PAGES + sorted(NOTEBOOKS.glob("*.ipynb"))


def prose(path):
    if path.suffix == ".md":
        return path.read_text("utf-8")
    return "\n".join(c.source for c in nbformat.read(path, 4).cells if c.cell_type == "markdown")


def name(path):
    return str(path.relative_to(ROOT))


@pytest.fixture
def in_copy(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data/examples", tmp_path / "data/examples")
    monkeypatch.chdir(tmp_path)


def test_the_readme_gives_the_scorecards_totals():
    for paper, counts in totals(load_scorecard()).iterrows():
        assert f"| {paper} | {' | '.join(f'{n:,}' for n in counts)} |" in prose(README)


@pytest.mark.parametrize(
    "page", [README, *(ROOT / f"docs/{n}.md" for n in ("names", "input", "tables"))], ids=name
)
def test_python_examples_run(page, in_copy):
    examples = re.findall(r"(?s)```python\n(.*?)```", prose(page))
    assert examples
    for example in examples:
        exec(example, {})


def test_the_readmes_analyze_command_writes_a_report(in_copy):
    code, command = re.search(r'python -c "([^"]*)"\n(qmlib analyze .*)', prose(README)).groups()
    exec(code, {})
    program, *arguments = shlex.split(command, comments=True)
    subprocess.run([Path(sys.executable).with_name(program), *arguments], check=True)
    assert list(Path().glob("*/report.html"))


@pytest.mark.parametrize("path", WITH_PROSE, ids=name)
def test_links_lead_to_files(path):
    links = re.findall(r'(?:\]\(|src=")(?!https?:|#)([^)"#]+)', prose(path))
    assert [link for link in links if not (path.parent / link).exists()] == []


@pytest.mark.parametrize("path", WITH_PROSE, ids=name)
def test_formulas_use_only_what_github_renders(path):
    assert not re.search(r"\\(operatorname|tag|label|newcommand)|\\[\[(]", prose(path))


def test_the_gallery_and_the_index_leave_nothing_out():
    gallery, index = prose(FIGURES / "README.md"), prose(NOTEBOOKS / "00_start_here.ipynb")
    assert [p for p in FIGURES.glob("*/*.png") if f"{p.parent.name}/{p.name}" not in gallery] == []
    assert [p.stem for p in NOTEBOOKS.glob("*.ipynb") if p.name not in index] == ["00_start_here"]


def test_every_public_name_is_documented():
    page = prose(ROOT / "docs/names.md")
    assert [name for name in qmlib.__all__ if f"`{name}" not in page] == []
