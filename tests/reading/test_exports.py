"""Tables as programs and offices write them, with slips of spelling. All values are invented."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from qmlib import read_with_record


def summary(source, **options):
    table, _ = read_with_record(source, **options)
    return table.objects, table.variables, table.describe()["mean"].round(2).tolist()


@pytest.fixture
def rows():
    frame = pd.DataFrame({"g": list("aaabbb"), "kind": list("uvuvuv"), "x": [1, 2, 15, 4, 12, 18]})
    return frame.assign(y=frame["x"] * 2)


LEVELS = "site,stat,rain / Elm,min,1 / Elm,p50,3 / Elm,max,5 / Fir,min,2 / Fir,p50,4 / Fir,max,8"
RANGES = "site,what,min,max / Elm,rain,1,2 / Elm,wind,3,4 / Fir,rain,2,5 / Fir,wind,4,6"
BINS = "site,sex,age,n / " + " / ".join(
    f"{site},{sex},{age},3" for site in "AB" for sex in ("men", "women") for age in ("0-4", "5-9")
)


@pytest.mark.parametrize(
    ("text", "name", "slip"),
    [
        (LEVELS, "Elm", "elm"),
        (LEVELS, "min", "min."),
        (LEVELS, "p50", "P50"),
        (RANGES, "Fir", "FIR"),
        (RANGES, "wind", "Wind"),
        (BINS, "women", "Women"),
        (BINS, "B", "B."),
    ],
)
def test_one_slip_of_spelling_changes_no_layout(typed, text, name, slip):
    expected = summary(typed(text))
    path = typed(slip.join(text.rsplit(name, 1)))
    assert summary(path) == expected
    assert repr(slip) in read_with_record(path)[1].notes[0]


def test_names_that_each_have_all_their_rows_stay_apart(typed):
    assert summary(typed(RANGES.replace("Fir", "ELM")))[0] == ("Elm", "ELM")


@pytest.mark.parametrize(
    ("text", "means"),
    [
        ("0-9,10-19,station / 1,3,101 / 1,1,102", [12.5, 10]),
        ("0-9,10-19,station,status / 1,3,101,final / 1,1,102,final", [12.5, 10]),
        ("count,age,station / 1,0-9,101 / 3,10-19,101 / 2,0-9,102 / 2,10-19,102", [12.5, 10]),
        ("rain,percentile,station / 1,0,101 / 3,100,101 / 2,0,102 / 6,100,102", [2, 4]),
    ],
)
def test_objects_numbered_in_the_last_column(typed, text, means):
    assert summary(typed(text))[::2] == (("101", "102"), means)


def test_beside_intervals_a_last_column_may_be_names_or_a_variable(typed, answer):
    path = typed("rain_min,rain_max,station / 1,4,101 / 3,5,102")
    assert answer(path, "by")[0].objects == ("101", "102")
    assert answer(path, "value")[0].variables == ("rain", "station")


def test_a_last_column_of_totals_or_counts_names_nothing(typed):
    assert summary(typed("0-9,10-19,total / 1,3,4 / 1,1,2"))[0] == ("1", "2")
    assert summary(typed("age,Elm,Fir / 0-9,1,5 / 10-19,3,7"))[0] == ("Elm", "Fir")


@pytest.mark.parametrize("headings", ["90% Line,Mean", "90% time,95% time"])
def test_a_word_after_a_percentage_is_no_variable(typed, headings):
    text = f"Label,# Samples,Median,{headings},Min,Max / Home,80,2,3,4,1,5"
    table, _ = read_with_record(typed(text), levels=[0, 0.5, 0.9, 1])
    assert (table.variables, table.values.ravel().tolist()) == (("value",), [1, 2, 3, 5])


def test_a_confidence_interval_gives_no_quantiles(typed):
    text = "g,Min,Max,95% CI lower,95% CI upper / a,1,9,3,4"
    assert summary(typed(text))[1:] == (("value", "95% CI"), [5, 3.5])


def test_describe_by_of_r(typed):
    lines = ['"","item","group1","vars","n","mean","sd","median","min","max","se"']
    for item, (name, group, number) in enumerate(
        [("x11", 4, 1), ("x12", 8, 1), ("wid1", 4, 2), ("wid2", 8, 2)], 1
    ):
        lines.append(f'"{name}","{item}","{group}",{number},9,0,1,{item},{item - 1},{item + 1},1')
    assert summary(typed(" / ".join(lines))) == (("4", "8"), ("x1", "wid"), [1, 3, 2, 4])


@pytest.mark.parametrize(
    "header",
    [
        ",2020,,,,2021,,, / ,Men,,Women,,Men,,Women, / Area" + ",min,max" * 4,
        "Title /  / Area,2020,,,,2021,,, /  / ,Men,,Women,,Men,,Women, /  / " + ",min,max" * 4,
        f"Area{',2020' * 4}{',2021' * 4} / {',Men,Men,Women,Women' * 2} / {',min,max' * 4}",
    ],
)
def test_a_header_of_three_rows(typed, header):
    found = summary(typed(f"{header} / Elm,1,3,2,4,3,5,4,6 / Fir,2,4,3,5,4,6,5,7"))
    variables = ("2020 Men", "2020 Women", "2021 Men", "2021 Women")
    assert found == (("Elm", "Fir"), variables, [2, 3, 4, 5, 3, 4, 5, 6])


@pytest.mark.parametrize(
    "header",
    [
        ",rain,,wind, / ,,,, / site,min,max,min,max",
        "site,rain,rain,wind,wind /  / ,min,max,min,max",
    ],
)
def test_a_blank_row_inside_a_header(typed, header):
    found = summary(typed(f"{header} / Elm,1,3,2,4 / Fir,2,4,3,5"))
    assert found == (("Elm", "Fir"), ("rain", "wind"), [2, 3, 3, 4])


def test_headings_that_wrap_over_three_rows(typed, answer):
    path = typed(
        ",Number,,Annual,,Annual,Percentiles,, / ,of jobs,,percentage,,percentage,,, / "
        "Area,(thousand),Median,change,Mean,change,10,25,90 / "
        "Elm,9,30,1.5,35,2.1,10,20,60 / Fir,7,40,2.5,45,1.1,15,25,70"
    )
    table, _ = answer(path, "Annual percentage change")
    assert table.variables == ("Number of jobs (thousand)", "value")
    assert table.at_levels([0.1, 0.25, 0.5, 0.9]).values[0, 1].tolist() == [10, 20, 30, 60]


def test_subtotals_in_the_second_column_of_names(typed):
    text = (
        "Town,Region,min,max / Elm,North,1,3 / Fir,North,2,4 / ,North Total,1,4 / "
        "Ash,South,3,5 / Oak,South,4,6 / ,South Total,3,6 / ,Grand Total,1,6"
    )
    assert summary(typed(text))[::2] == (("Elm", "Fir", "Ash", "Oak"), [2, 3, 4, 5])


@pytest.mark.parametrize(
    "describe",
    [
        lambda rows, **options: rows.describe(**options),
        lambda rows, **options: rows.describe(**options).T,
        lambda rows, **options: rows.groupby("g").describe(**options),
    ],
)
def test_describe_with_columns_of_text(save, rows, describe):
    frame = describe(rows, include="all")
    for source in (frame, save(frame.to_csv())):
        assert summary(source) == summary(describe(rows))
        assert read_with_record(source)[1].left_out["kind"] == "they are not numeric"


@pytest.mark.parametrize("values", [["y"], ["x", "y"]])
def test_a_pivot_table_over_bins(save, tmp_path, rows, values):
    rows["bin"] = pd.cut(rows["x"], [0, 10, 20])
    pivot = rows.pivot_table(values, "g", "bin", "count")
    pivot.to_excel(tmp_path / "pivot.xlsx")
    for source in (pivot, save(pivot.to_csv()), tmp_path / "pivot.xlsx"):
        objects, variables, means = summary(source)
        assert (objects, list(variables)) == (("a", "b"), values)
        assert_allclose(means, np.repeat([8.33, 11.67], len(values)))


def test_the_summary_of_a_data_frame_in_r(typed):
    text = (
        '"","    len","  kind" / "","Min.   :-1.0  ","a:5  " / "","1st Qu.: 2.0  ","b:5  " / '
        '"","Median : 3.0  ",NA / "","Mean   : 3.3  ",NA / "","3rd Qu.: 4.5  ",NA / '
        '"","Max.   :10.0  ",NA / "","NA\'s   :3  ",NA'
    )
    table, record = read_with_record(typed(text))
    assert (table.objects, table.values.ravel().tolist()) == (("len",), [-1, 2, 3, 4.5, 10])
    assert "kind" in record.left_out


@pytest.mark.parametrize("labels", [["% within town"], ["% within town", "% of Total"]])
def test_a_crosstab_of_spss(typed, labels):
    shares = "".join(f" / ,,{label},25.0%,75.0%,100.0%" for label in labels)
    text = (
        f",,,age,,Total / ,,,0-9,10-19, / town,Elm,Count,1,3,4{shares} / "
        f",Fir,Count,5,5,10{shares} / Total,,Count,6,8,14{shares}"
    )
    assert summary(typed(text)) == (("Elm", "Fir"), ("age",), [12.5, 10])


@pytest.mark.parametrize("form", ['="{}"', '"=""{}"""'])
def test_cells_that_are_kept_as_text_by_a_formula(typed, form):
    lines = [["id", "min", "max"], ["007", 74, 80], ["a, b", 70, 90]]
    text = " / ".join(",".join(map(form.format, line)) for line in lines)
    assert summary(typed(text))[::2] == (("007", "a, b"), [77, 80])


def test_the_packed_keys_and_flags_of_eurostat(typed):
    path = typed(
        "unit,age,geo\\TIME_PERIOD\t2020 \t2021  / NR,TOTAL,AT\t4 \t2 p / NR,Y0-9,AT\t1 e\t1 p / "
        "NR,Y_GE10,AT\t3 \t1 bp / NR,TOTAL,BE\t4 \t4  / NR,Y0-9,BE\t2 \t3  / NR,Y_GE10,BE\t2 \t1 "
    )
    found = summary(path, layout="histograms", bounds=(0, 20))
    assert found == (("AT", "BE"), ("2020", "2021"), [12.5, 10, 10, 7.5])
