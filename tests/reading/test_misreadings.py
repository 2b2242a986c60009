"""Tables that have a tempting wrong reading. All values are invented."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from qmlib import QuantileTable, read_table, read_with_record


@pytest.mark.parametrize(
    "text",
    [
        "clinic,0-5 months,6-11 months,1-2 years,3-4 years / A,10,20,30,40 / B,20,30,30,20",
        "clinic,0-5 months,6-11 months,1-2 yrs / A,10,20,30",
        "clinic,0-5 Monate,6-11 Monate,1-2 Jahre,3-4 Jahre / A,10,20,30,40",
        "g,age,count / A,0-5 months,1 / A,6-11 months,2 / A,1-2 years,3 / A,3-4 years,4",
        "age,A,B / 0-5 months,1,2 / 6-11 months,2,3 / 1-2 years,3,1 / 3-4 years,4,1",
    ],
)
def test_bins_in_two_units_are_refused(typed, text):
    with pytest.raises(ValueError, match=r"'0-5 (months|Monate)', '1-2 .*one unit"):
        read_table(typed(text))


@pytest.mark.parametrize(
    ("word", "chosen"), [("passing", True), ("% passing", False), ("retained", False)]
)
def test_every_sample_of_a_sieve_file_is_read(typed, word, chosen):
    names = [f"{sample} {word}" for sample in "ABC"]
    rows = "4,100,100,100 / 2,50,100,0 / 1,0,0,0"
    options = {"variables": names} if chosen else {}
    if word == "retained":
        rows, options["edges"] = "4,0,0,0 / 2,5,0,9 / 1,5,7,0", "lower"
    table = read_table(typed(f"size_mm,{','.join(names)} / {rows}"), levels=[0, 0.5], **options)
    assert (list(table.objects), table.values[:, 0, 1].tolist()) == (names, [2, 1.5, 3])


def test_equal_counts_are_an_object_and_a_year_is_none(typed):
    table, _ = read_with_record(typed("age,year,Elm,Oak / 0-9,2020,1,5 / 10-19,2020,3,5"))
    assert (table.objects, table.describe()["mean"].tolist()) == (("Elm", "Oak"), [12.5, 10])


def test_a_column_that_is_asked_for_is_never_left_out(typed):
    with pytest.raises(ValueError, match="'Elm' is no variable"):
        read_table(typed("age,Elm,count / 0-9,1,5 / 10-19,3,5"), variables=["Elm", "count"])


@pytest.mark.parametrize(("groups", "by"), [(["a", "b"], None), ([0.5, 1.5], "g")])
def test_the_quantiles_of_pandas(save, groups, by):
    raw = pd.DataFrame({"g": np.repeat(groups, 3), "x": [1, 2, 4, 3, 5, 9], "y": range(6)})
    expected = QuantileTable.from_samples(raw, "g", [0.1, 0.5, 0.9])
    stacked = raw.groupby("g").quantile([0.1, 0.5, 0.9])
    for frame in (stacked, stacked.unstack()):
        for source in (frame, save(frame.to_csv())):
            table = read_table(source, by)
            assert (table.objects, table.variables) == (expected.objects, ("x", "y"))
            assert_allclose(table.values, expected.values)
    assert read_table(stacked["x"]).variables == ("x",)


def test_a_series_of_counts():
    raw = pd.DataFrame({"g": list("aaaabb"), "x": [1, 3, 3, 3, 1, 1]})
    counts = raw.groupby(["g", pd.cut(raw["x"], [0, 2, 4])], observed=False).size()
    table, _ = read_with_record(counts, levels=[0, 0.25, 1])
    assert_allclose(table.values[:, 0], [[0, 2, 4], [0, 0.5, 2]])


@pytest.mark.parametrize(
    ("text", "choices", "levels", "first"),
    [
        ("g,ymin,lower,middle,upper,ymax / a,1,2,3,4,9", ["roles"], [0, 0.25, 0.5, 0.75, 1], 9),
        ("svc,p50,p90,p99,p999 / a,1,3,5,20", [], [0.5, 0.9, 0.99, 0.999], 20),
        ("g,q025,q500,q975 / a,1,3,5", [], [0.025, 0.5, 0.975], 5),
        ("g,P01,P5,P999,P100 / a,1,3,5,6", [], [0.01, 0.05, 0.999, 1], 6),
        ("g,D1,D5,D9 / a,1,3,5", ["quantiles"], [0.1, 0.5, 0.9], 5),
        ("variable,mean,median,sd,q5,q95 / a,3,3,1,1,5", ["by"], [0.05, 0.5, 0.95], 5),
        ("bird,length / Robin,12-14 / Wren,9 to 10 / Tit,11", [], [0, 1], 14),
        ("object,variable,range / a,t,-3 to -1 / b,t,2–4", [], [0, 1], -1),
        ("Shells, 2031 / $I,x,x / a,$I,1,2 / b,$I,3,4", [], [0, 1], 2),
    ],
)
def test_levels_and_the_highest_quantile(answer, typed, text, choices, levels, first):
    table, _ = answer(typed(text), *choices)
    assert (table.levels.tolist(), table.values[0, :, -1].tolist()) == (levels, [first])


@pytest.mark.parametrize(
    ("text", "choices", "mean"),
    [
        ("g,None,1-2,3-5 / A,2,1,1", [], 1.875),
        ("g,drinks,count / A,None,2 / A,1-2,1 / A,3-5,1", [], 1.875),
        ("g,No children,1-2,3-5 / A,2,1,1", ["'0'"], 1.875),
        ("g,No income,1-2,3-5 / A,2,1,1", ["attribute"], 3.25),
        ("g,X0.4,X5.9 / A,1,1", ["roles"], 5),
        ("g,0-4 years men,5+ men,0-4 years women,5+ women / A,1,0,2,0", [], 2.5),
        ("g,size,count / A,1 child,1 / A,2-3 children,1 / A,4-5 children,0", [], 2.25),
        ("g,mids,counts,density / A,5,1,.05 / A,15,1,.05 / B,5,2,.1 / B,15,0,0", ["middle"], 10),
    ],
)
def test_the_mean_of_bins(answer, typed, text, choices, mean):
    assert_allclose(answer(typed(text), *choices)[0].describe()["mean"].iloc[0], mean)


def test_other_headings_of_bins_are_settled_by_roles(typed):
    header = "Disagree,Agree"
    path = typed(f"g,{header} / A,1,3")
    with pytest.warns(UserWarning, match="If the columns are bins.*roles="):
        read_table(path)
    table = read_table(path, roles=dict(zip(header.split(","), ["0-4", "5-9"], strict=True)))
    assert_allclose(table.describe()["mean"], 6.25)


def test_a_town_may_have_a_namesake(typed):
    text = "region,town,0-9,10-19 / N,Elm,1,2 / N,Fir,5,5 / S,Elm,1,2 / S,Ash,2,2"
    assert read_with_record(typed(text))[0].objects == ("N / Elm", "N / Fir", "S / Elm", "S / Ash")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("g,x / a,5.0 ± 0.2 / b,6.1 ± 0.3", {}, "'5.0 ± 0.2', which are not one number"),
        ("g,x / a,54 (45-63) / b,50 (41-60)", {}, r"'54 \(45-63\)', which are not one number"),
        ("g,p1,p2,p3 / a,1,2,3", {"layout": "quantiles"}, "levels of 'p1', 'p2', 'p3' are unclear"),
        ("g,0-4,5-9 / a,<5,7 / b,8,9 / c,6,6", {}, r"'<5' is not a number.*\n.*ignore="),
        ("g,x / a,<5 / b,7 / c,8", {}, "Row 2, column 'x': '<5' is not a number"),
        ("g,0-4,05-Sep,Oct-14,15-19,20-24 / A,1,2,3,4,5", {}, "'05-Sep' is a date"),
        ("g,age,n / A,0-4,1 / A,05-Sep,1 / A,10-14,1", {}, "Row 3.*'05-Sep' is a date"),
        ("g,pay,n / A,No income,1 / A,1-9,1 / A,10-19,1", {}, "'No income' may be the bin of zero"),
    ],
)
def test_the_true_cause_is_named(typed, text, options, message):
    with pytest.raises(ValueError, match=message):
        read_table(typed(text), **options)
