"""A chapter whose reader has changed a parameter."""

from types import SimpleNamespace

import nbformat
import pytest

from qmlib.datasets import published
from qmlib.workbook.chapter import Chapter
from qmlib.workbook.scorecard import ScorecardError

RECORD = '[[difference]]\nverdict = "not reproduced"\nreason = "Ours is 4."\ncells = ["Clusters"]'


@pytest.fixture
def open_chapter(tmp_path, monkeypatch):
    """Open a chapter as JupyterLab would with these variables, and return its notices too."""
    (tmp_path / "cwd").mkdir()
    (tmp_path / "cwd/figure04.csv").write_text("Claim,Value\nClusters,2\nError,0\n")
    (tmp_path / "cwd/figure04.toml").write_text(RECORD)
    monkeypatch.setattr(published, "PUBLISHED", tmp_path)
    metadata = {"qmlib": {"defaults": {"seed": "0", "taxa": '["FW"]'}}}
    nbformat.write(nbformat.v4.new_notebook(metadata=metadata), tmp_path / "01_a.ipynb")

    def open_chapter(seed=0, taxa=("FW",)):
        variables = {"__session__": str(tmp_path / "01_a.ipynb"), "seed": seed, "taxa": [*taxa]}
        shell, notices = SimpleNamespace(user_ns=variables), []
        monkeypatch.setattr("qmlib.workbook.parameters.get_ipython", lambda: shell)
        monkeypatch.setattr("qmlib.workbook.chapter.display", notices.append)
        return Chapter("cwd", seed=seed), notices

    return open_chapter


def test_the_defaults_bring_no_notice_and_a_surprise_is_raised(open_chapter):
    book, notices = open_chapter()
    assert notices == []
    with pytest.raises(ScorecardError):
        book.claims("Figure 4", {"Clusters": 2, "Error": 0})


@pytest.mark.parametrize("change", [{"seed": 1}, {"taxa": ["JW"]}, {"seed": 1, "taxa": []}])
def test_changes_bring_one_notice_and_a_surprise_is_marked(open_chapter, change):
    book, [notice] = open_chapter(**change)
    assert {name for name in ("seed", "taxa") if f"`{name} = " in notice.data} == set(change)
    assert "1 match, 1 unexplained" in book.claims("Figure 4", {"Clusters": 2, "Error": 5}).data
