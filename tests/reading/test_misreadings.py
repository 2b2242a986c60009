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


SAID = ["Agree", "Neutral", "Disagree"]


@pytest.mark.parametrize(
    ("text", "choices", "mean"),
    [
        (
            "g,Agree,Strongly disagree,Agree strongly,Neutral,Not sure / A,1,2,4,1,9",
            ["exact"],
            23 / 8,
        ),
        ("g,said,n / A,Often,1 / A,Never,2 / A,Rarely,1 / A,No opinion,5", ["exact"], 7 / 4),
        (
            "said,A,B / Very likely,1,1 / Not very likely,1,0 / Not at all likely,2,1",
            ["exact"],
            7 / 4,
        ),
        ("g,0 (Poor),1,2 (Good),9 (No answer) / A,1,1,2,7", ["exact"], 5 / 4),
        (",Poor,,Fair,,Good,,Total / A,25%,1,25%,1,50%,2,4", ["exact"], 9 / 4),
        ("g,08:00-08:29,08:30-08:59 / A,1,1", [], 8.5),
        ("g,11am-12pm,12pm-1pm,1pm-2pm / A,1,0,1", [], 12.5),
        ("time,A,B / 20:00-22:00,1,1 / 22:00-02:00,1,0", [], 22.5),
        ("g,00:00,01:00,02:00 / A,1,3,0", ["lower"], 1.25),
        ("g,time,count / A,8:00,1 / A,9:00,3 / B,8:00,1 / B,9:00,1", ["exact"], 8.75),
        ("k,count / 3,5 / 1,4 / 2,1", ["exact"], 2.1),
        ("Bin,Frequency / 0,0 / 10,0 / 20,1 / More,1", ["bounds"], 22.5),
    ],
)
def test_answers_times_and_counted_values_are_bins(answer, typed, text, choices, mean):
    table, _ = answer(typed(text), *choices)
    assert len(table.variables) == 1
    assert_allclose(table.describe()["mean"].iloc[0], mean)


def test_answers_and_times_in_raw_rows_are_no_bins(typed):
    rows = [f"{g},{said},{said},08:0{x},{x},1" for g, x in ["a1", "a2", "b2"] for said in SAID * 2]
    table, record = read_with_record(typed(" / ".join(["g,pay,work,at,x,w", *rows])), "g", "w")
    assert (record.layout, table.variables) == ("raw rows", ("x",))
    assert not any("bins" in note for note in record.notes)


@pytest.mark.parametrize(
    ("text", "by"),
    [
        ("r,t,0-9,10-19 / N,A,1,3 / N,B,3,1 / N,All,4,4 / S,C,1,1 / S,All,1,1 / All,All,5,5", None),
        ("r,t,0-9,10-19 / N,Total,50%,50% / ,A,25%,75% / ,B,75%,25% / S,C,50%,50%", None),
        ("code,name,min,max / K0,Total,5,15 / E1,A,10,15 / E2,B,5,10 / E3,C,5,15", None),
        ("t,x_min,x_max,x_se / A,10,15,1 / B,5,10,1 / C,5,15,2", None),
        ("t,min,max / A,10,15 / B,5,10 / C,5,15 / Total,5,15", "t"),
        (
            "t,stat,x / A,min,10 / ,max,15 / B,min,5 / ,max,10 / C,min,5 / ,max,15 / "
            "Total,min,5 / ,max,15",
            None,
        ),
        (
            "t,age,Freq / A,0-9,1 / B,0-9,3 / C,0-9,1 / Sum,0-9,5 / A,10-19,3 / B,10-19,1 / "
            "C,10-19,1 / Sum,10-19,5 / A,Sum,4 / B,Sum,4 / C,Sum,2 / Sum,Sum,10",
            "t",
        ),
        ("age,A,B,C,All / 0-9,1,3,1,5 / 10-19,3,1,1,5 / All,4,4,2,10", None),
        ("age,A n,A %,B n,B %,C n,C % / 0-9,1,25,3,75,1,50 / 10-19,3,75,1,25,1,50", None),
        ("age,A,,B,,C, / ,n,%,n,%,n,% / 0-9,1,20,3,60,1,20 / 10-19,3,60,1,20,1,20", None),
        ("t,0-9,0-9 (%),10-19,10-19 (%) / A,1,25,3,75 / B,3,75,1,25 / C,1,50,1,50", None),
        (",min,max / ,x,x / t,, / A,10,15 / B,5,10 / C,5,15 / All,5,15", None),
        ("Row Labels,Min of x,Max of x,Average of x / A,10,15,11 / B,5,10,6 / C,5,15,9", None),
        (",N,Minimum,Maximum,Std. Deviation / A,9,10,15,1 / B,9,5,10,1 / C,9,5,15,2", None),
        ("at,x_Min,x_Max / TS,°C,°C / A,10,15 / B,5,10 / C,5,15", None),
        ("t,x,wave / Town?,Age?,Wave? / A,10,1 / A,15,1 / B,5,1 / B,10,1 / C,5,1 / C,15,1", "t"),
    ],
)
def test_what_repeats_the_data_is_left_out_and_named(typed, text, by):
    table, record = read_with_record(typed(text), by)
    assert (table.objects, len(table.variables)) == (("A", "B", "C"), 1)
    assert_allclose(table.describe()["mean"], [12.5, 7.5, 10])
    assert record.notes


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("brand,x / Shell,1 / Shell,2 / BP,3 / BP,4 / Total,2 / Total,3", {"by": "brand"}),
        ("road,lanes,min,max / A,Left,1,2 / B,All,2,3 / C,Left,5,9 / D,Right,1,3", {}),
        ("t,min,max / A,1,2 / B,2,3 / All,1,3", {"roles": {"t": "object"}}),
    ],
)
def test_an_object_may_be_called_total(typed, text, options):
    assert read_with_record(typed(text), **options)[1].skipped == []


def test_a_total_among_numbered_objects_is_left_out(typed):
    table, _ = read_with_record(typed("id,0-9,10-19 / 101,1,2 / 102,3,4 / 103,1,1 / Total,5,7"))
    assert table.objects == ("101", "102", "103")


def test_answers_in_any_words_take_the_scores_that_are_given(typed):
    path = typed("g,said,n / A,ja,3 / A,nein,1 / B,ja,1 / B,nein,1")
    table = read_table(path, "g", roles={"nein": 0, "ja": 1}, edges="exact")
    assert_allclose(table.describe()["mean"], [0.75, 0.5])


@pytest.mark.parametrize(
    ("text", "objects", "variables"),
    [
        ("age,Poor,Fair,Good / 0-9,1,2,3 / 10-19,2,2,2", "Poor|Fair|Good", "age"),
        ("g,min,max / Poor,1,2 / Fair,2,3 / Good,4,9", "Poor|Fair|Good", "value"),
        ("g,state,x / a,Poor,1 / b,Fair,2 / c,Good,4", "a|b|c", "x"),
        ("age,No degree,Degree / 0-9,1,2 / 10-19,2,2", "No degree|Degree", "age"),
        ("B,A,age / 2,1,0-4 / 4,3,5-9 / 1,3,10-14", "B|A", "age"),
        ("class,age,A,B / 1,0-4,1,2 / 2,5-9,3,4 / 3,10-14,3,1", "A|B", "age"),
        ("area,age,A,B / 7,0-4,1,2 / 7,5-9,3,4 / 7,10-14,3,1", "A|B", "age"),
        ("g,min_range,max_range / a,1,2 / b,2,3", "a|b", "range"),
        ("Weather,Spring,Draft / g,rain,wind / a,1,2 / b,2,5", "a|b", "rain|wind"),
        ("g,0-4,5-9 / All Saints,1,2 / Elm,2,2 / Fir,3,1", "All Saints|Elm|Fir", "value"),
    ],
)
def test_names_that_resemble_answers_totals_or_summaries(typed, text, objects, variables):
    table, _ = read_with_record(typed(text))
    assert ("|".join(table.objects), "|".join(table.variables)) == (objects, variables)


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
        ("g,x,y / a,<5,<5 / b,6,7 / c,8,9", {}, "Row 2, column 'x': '<5' is not a number"),
        ("g,0-4,05-Sep,Oct-14,15-19,20-24 / A,1,2,3,4,5", {}, "'05-Sep' is a date"),
        ("g,age,n / A,0-4,1 / A,05-Sep,1 / A,10-14,1", {}, "Row 3.*'05-Sep' is a date"),
        ("g,pay,n / A,No income,1 / A,1-9,1 / A,10-19,1", {}, "'No income' may be the bin of zero"),
    ],
)
def test_the_true_cause_is_named(typed, text, options, message):
    with pytest.raises(ValueError, match=message):
        read_table(typed(text), **options)


def test_a_timedelta_is_read_as_seconds(tmp_path, monkeypatch):
    calls = pd.DataFrame({"agent": list("aabbb"), "call": pd.to_timedelta([1, 2, 3, 5, None], "m")})
    calls.to_parquet(tmp_path / "calls.parquet")
    monkeypatch.setattr("qmlib.reading.pieces.PIECE_CELLS", 3)
    for source in (calls, tmp_path / "calls.parquet"):
        table, record = read_with_record(source, "agent", levels=[0, 1])
        assert table.values[:, 0].tolist() == [[60, 120], [180, 300]]
        assert record.notes == ["Durations were read as seconds: 'call'."]


@pytest.mark.parametrize(
    ("cells", "remedy"),
    [
        (["00:03:12", "1:05:40"], "convert them to seconds"),
        (["3:12", "15:40"], "convert them to seconds"),
        (["0 days 00:03:12", "1 days 00:00:00.5"], "convert them to seconds"),
        ([True, False], "write 1 and 0"),
    ],
)
def test_clock_times_and_flags_are_left_out_with_a_remedy(save, cells, remedy):
    calls = pd.DataFrame({"agent": list("aabb"), "x": cells * 2, "score": [1, 5, 2, 4]})
    for source in (calls, save(calls.to_csv(index=False))):
        with pytest.warns(UserWarning, match=f"Left out.*{remedy}.*'x'"):
            assert read_table(source, "agent").variables == ("score",)
        with pytest.raises(ValueError, match=f"'x'.*{remedy}"):
            read_table(source, "agent", ignore="score")


@pytest.mark.parametrize(
    "text",
    [
        "shop,Q1,Q2,Q3 / A,10,12,15 / B,8,9,11",
        "shop,sales_q1,sales_q2,sales_q3 / A,10,12,15 / B,8,9,11",
        "shop,Q1 sales,Q2 sales,Q3 sales / A,10,12,15 / B,8,9,11",
        "shop,metric,Q1,Q2,Q3 / A,sales,10,12,15 / B,sales,8,9,11",
    ],
)
def test_q1_to_q3_alone_may_be_quarters(typed, answer, text):
    assert answer(typed(text), "quantiles")[0].levels.tolist() == [0.25, 0.5, 0.75]
    assert answer(typed(text), "points")[0].values[0, :, 0].tolist() == [10, 12, 15]


def test_a_text_that_parts_the_values_may_name_variables(typed, answer):
    rows = "A;Regen;1,5 / A;Regen;2,5 / A;Wind;10,5 / B;Regen;3,5 / B;Wind;14,5 / B;Wind;11,5"
    path = typed(f"Ort;Merkmal;Wert / {rows}")
    assert answer(path, "'variable'", by="Ort")[0].variables == ("Regen", "Wind")
    assert answer(path, "'value'", by="Ort")[0].variables == ("Wert",)


def test_melted_rows_ask_though_they_are_sorted_by_variable():
    wide = pd.DataFrame(np.random.default_rng(0).normal([0, 0, 9], size=(12_000, 3)))
    wide = wide.set_axis(["rain", "snow", "wind"], axis=1).assign(site=["A", "B"] * 6000)
    with pytest.raises(ValueError, match="differ in 'sensor'"):
        read_table(wide.melt("site", var_name="sensor", value_name="reading"), "site")


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Control,Drug A,Drug B / 5.1,6.2,7.9 / 4.8,6.8,8.4 / 5.5,,7.1 / ,,9.5", [7.1, 9.5]),
        ("Control,Drug A,Drug B / 5,6,7 / 4,6,8 / 5,9,6 / 3,7, / 4,,", [6, 8]),
        ("Control,Drug A,Drug B / 5,6,7 / 4,6,8 / ,9,6 / ,7,9", [6, 9]),
        ("id,Control,Drug A,Drug B / 1,5.1,6.2,7.9 / 2,4.8,6.8,8.4 / 3,5.5,NA,7.1", [7.1, 8.4]),
    ],
)
def test_each_column_may_be_a_sample(typed, answer, text, last):
    table, _ = answer(typed(text), "raw")
    assert (table.objects, table.variables) == (("Control", "Drug A", "Drug B"), ("value",))
    assert table.values[2, 0, [0, -1]].tolist() == last


def test_a_lone_number_below_a_gap_is_not_skipped_in_silence(typed):
    with pytest.warns(UserWarning, match="Row 6 was skipped"):
        read_table(typed("WT,KO / 1.5,2.5 / 1.2,2.2 / 1.1, / , / 1.4,"), layout="raw")


def test_numbered_groups_are_not_taken_for_a_sample(typed):
    path = typed("site,x,y / 1,2.5,3.5 / 2,4.5,1.5 / 1,3.5,2.5 / 2,5.5,0.5")
    with pytest.raises(ValueError, match="by='site'"):
        read_table(path, layout="raw")
    assert read_table(path, layout="raw", roles={"site": "value"}).objects == ("site", "x", "y")


@pytest.mark.parametrize(
    ("bounds", "message"),
    [((0, 30), "30 is too low.*last edge, 150000"), ((50000, 2e5), "50000 is too high.* 10000")],
)
def test_bounds_that_fall_short_are_named(typed, bounds, message):
    with pytest.raises(ValueError, match=message):
        read_table(typed("group,<$10k,$10-150k,>150k / A,1,2,3"), bounds=bounds)


def test_melted_rows_ask_though_a_column_of_years_stands_beside_the_values(save, answer):
    keys = pd.MultiIndex.from_product([["A", "B"], range(2001, 2011), ["Regen", "Wind"]])
    rows = keys.to_frame(index=False, name=["Ort", "Jahr", "Merkmal"])
    rows["Wert"] = np.random.default_rng(0).normal([2, 12], size=(20, 2)).ravel().round(2)
    path = save(rows.to_csv(index=False, sep=";", decimal=","))
    table, _ = answer(path, "'variable'", "'Wert'", by="Ort")
    assert table.variables == ("Regen", "Wind")
    assert table.describe()["mean"].tolist() == pytest.approx(
        rows.groupby(["Ort", "Merkmal"])["Wert"].mean().tolist()
    )
