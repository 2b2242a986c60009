import matplotlib.pyplot as plt
import pandas as pd
import pytest

from qmlib import QuantilePCA
from qmlib.datasets.published import Difference
from qmlib.workbook.chapter import Chapter
from qmlib.workbook.marked_table import marked_table
from qmlib.workbook.scorecard import ScorecardError, read_scorecard, score_item, spread


def score(printed, computed, verdict=None, tolerance=None):
    recorded = {"x": Difference(verdict, "Because.", ["x"], tolerance)} if verdict else {}
    frames = (pd.Series({"x": value}, dtype=object).to_frame("v") for value in (printed, computed))
    (result,) = score_item(*frames, recorded)
    return result


@pytest.mark.parametrize(
    ("printed", "computed", "verdict"),
    [
        ("0", spread([0, 0, 0]), "match"),
        ("0.77", spread([0.768, 0.771]), "match"),
        ("0", spread([0, 2, 7]), "close"),
        ("0.768", spread([0.761, 0.7676]), "close"),
        ("0.768", spread([0.775, 0.786]), "unexplained"),
        ("yes", spread([0, 1]), "unexplained"),
        ("0.933", 0.9325, "match"),
        ("0.933", 0.93249, "unexplained"),
        ("24", 23.8, "match"),
        ("24.0", 23.8, "unexplained"),
        ("-0.45", 0.45, "unexplained"),
        ("0.00", -1e-17, "match"),
        ("[0.930, 0.935]", (0.93, 0.935), "match"),
        ("[0.930, 0.935]", (0.93, 0.936), "unexplained"),
        ("<0.1", ">0.1", "unexplained"),
        ("GDC5", "GDC5.2", "unexplained"),
        ("yes", False, "unexplained"),
        ("1", float("nan"), "unexplained"),
        ("", 1, "unexplained"),
    ],
)
def test_cells_match_only_at_the_printed_precision(printed, computed, verdict):
    assert score(printed, computed).verdict == verdict


def test_close_holds_only_within_its_tolerance():
    assert score("1.00", 1.02, "close", 0.02).verdict == "close"
    assert score("1.00", 1.021, "close", 0.02).verdict == "unexplained"


def test_a_recorded_verdict_stands_though_the_range_covers_the_printed_value():
    assert score("47", spread([33, 50]), "not reproduced").verdict == "not reproduced"


def test_a_recorded_difference_that_has_gone_is_a_fault():
    assert score("1.00", 1.0, "erratum").reason == "the recorded difference has gone"


def test_a_stand_in_stays_one_even_when_it_agrees():
    assert score("1.00", 1.0, "stand-in").verdict == "stand-in"


@pytest.mark.parametrize("verdict", ["inferred", "given"])
def test_an_inferred_or_given_cell_must_agree(verdict):
    assert score("1.00", 1.0, verdict).verdict == verdict
    assert score("1.00", 1.02, verdict).verdict == "unexplained"


def test_an_inferred_cell_may_state_a_tolerance():
    assert score("1.00", 1.02, "inferred", 0.02).verdict == "inferred"
    assert score("1.00", 1.03, "inferred", 0.02).verdict == "unexplained"


def test_a_cells_own_entry_comes_before_given_and_given_before_the_wildcard():
    printed = pd.DataFrame({"v": ["1", "2", "3"]}, ["x", "y", "z"])
    recorded = {
        "x": Difference("erratum", "Because.", ["x"]),
        "*": Difference("inferred", "Because.", ["*"]),
    }
    scores = score_item(printed, printed.replace("1", "9"), recorded, given=["x", "y"])
    assert [s.verdict for s in scores] == ["erratum", "given", "inferred"]


def test_a_difference_recorded_for_no_cell_is_a_fault():
    frame = pd.DataFrame({"v": ["1"]}, ["x"])
    scores = score_item(frame, frame, {"typo": Difference("erratum", "Because.", ["typo"])})
    assert [s.verdict for s in scores] == ["match", "unexplained"]


@pytest.mark.parametrize("entry", [("close", "Why."), ("erratum", " "), ("match", "Why.")])
def test_a_record_needs_its_reason_and_tolerance(entry):
    with pytest.raises(ValueError, match="Difference"):
        Difference(*entry, ["x"])


def test_differing_cells_are_marked_and_explained():
    html = marked_table("T", pd.DataFrame({"v": ["<2"]}, ["x"]), [score("<1", "<2", "erratum")])
    assert "<b>&lt;2</b>" in html
    assert "printed &lt;1" in html
    assert "Because." in html


def test_an_unexplained_cell_stops_the_chapter_and_is_named(oil, tmp_path):
    summary = QuantilePCA().fit(oil).summary()
    book = Chapter("quantile", tmp_path)
    book.table(4, summary)
    book.table(4, summary)
    assert read_scorecard(tmp_path / "scorecard.csv")["verdict"].tolist() == ["match"] * 14
    with pytest.raises(ScorecardError, match="Major acids / PC1"):
        book.table(4, summary.drop("Major acids"))


@pytest.mark.parametrize("figure_format", ["png", "pdf", "svg"])
def test_a_figure_has_the_same_bytes_each_time(tmp_path, figure_format):
    for folder in "ab":
        book = Chapter("cwd", tmp_path / folder, figure_format=figure_format)
        plt.plot([1, 3, 2])
        book.figure(1, plt.gcf())
    first, second = (tmp_path / folder / "cwd" / f"fig01.{figure_format}" for folder in "ab")
    assert first.read_bytes() == second.read_bytes()
