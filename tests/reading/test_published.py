"""Tables as census offices, surveys, laboratories and R write them. All values are invented."""

import gzip
import tracemalloc
import zipfile
from itertools import cycle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from qmlib import QuantileTable, read_table, read_with_record

pytestmark = pytest.mark.filterwarnings("error")


LABELS = [
    ("0-4|5-9|10-19", [0, 5, 10, 20]),
    ("Under 5 years|5 to 9 years|10 years and over", [-50, 5, 10, 10**7]),
    ("Aged 4 years and under|Aged 5 to 9 years|Aged 10 or more", [-50, 5, 10, 10**7]),
    ("18 and 19 years|20 years|21 to 24 years", [18, 20, 21, 25]),
    ("age_0_4|age_5_9|age_10_plus", [0, 5, 10, 10**7]),
    ("Y_LT5|Y5-9|Y_GE10", [-50, 5, 10, 10**7]),
    ("unter 3|3 bis unter 6|6 und mehr", [-50, 3, 6, 10**7]),
    ("Less than $10,000|$10,000 to $14,999|$15,000 to $24,999", [-50, 10_000, 15_000, 25_000]),
    ("$10K-$24K|$25K-$49K|$50K+", [10_000, 25_000, 50_000, 10**7]),
    ("$500k-$1M|$1-2m|≥$2 million", [500_000, 10**6, 2 * 10**6, 10**7]),
    ("<18.5|18.5-24.9|25-29.9", [-50, 18.5, 25, 30]),
    ("below -5|-5 to 0|0 to 5", [-50, -5, 0, 5]),
    ("(-inf, 0]|(0, 1e+03]|(1e+03,Inf]", [-50, 0, 1000, 10**7]),
    ("<0.5 mm|1-0.5 mm|2-1 mm", [-50, 0.5, 1, 2]),
    ("None|1-2|3 to 5", [0, 1, 3, 6]),
    ("$1 under $25|$25 under $50|$50 or more", [1, 25, 50, 10**7]),
    ("Clay (<2 µm)|Silt (2-63 µm)|Sand (63-2000 µm)", [-50, 2, 63, 2000]),
    ("0-10%|10-20%|20-50%", [0, 10, 20, 50]),
]
SHAPES = ["a column per bin", "a column per object", "long histograms"]


@pytest.mark.parametrize(
    ("labels", "edges", "shape"),
    [(*case, shape) for case, shape in zip(LABELS, cycle(SHAPES))],
)
def test_labels_of_bins(labels, edges, shape):
    frame = pd.DataFrame(
        [[2, 2, 4], [4, 2, 2]], pd.Index(["A", "B"], name="town"), labels.split("|")
    )
    frames = {
        "a column per bin": frame,
        "a column per object": frame.T.rename_axis("band"),
        "long histograms": frame.rename_axis(columns="band").stack().to_frame("count"),
    }
    table, record = read_with_record(frames[shape], bounds=(-50, 10**7))
    assert (record.layout, record.notes, table.objects) == (shape, [], ("A", "B"))
    assert_allclose(table.at_levels([0, 0.25, 0.5, 1]).values[0, 0], edges)
    assert table.counts.tolist() == [[8], [8]]


@pytest.mark.parametrize(
    "header",
    [
        "10th percentile wage,Median wage,90th percentile wage",
        "A_PCT10,A_MEDIAN,A_PCT90",
        "1st decile,Median,9th decile",
        "d (0.1),d (0.5),d (0.9)",
        "Dv(10) (µm),Dv(50) (µm),Dv(90) (µm)",
        "X10.,X50.,X90.",
        "10,Median,90",
        "0.1,0.5,0.9",
    ],
)
def test_names_of_quantiles(typed, header):
    table = read_table(typed(f"name,{header} / A,1,2,3 / B,2,3,5"))
    assert table.levels.tolist() == [0.1, 0.5, 0.9]
    assert table.values.tolist() == [[[1, 2, 3]], [[2, 3, 5]]]


@pytest.mark.parametrize(
    "text",
    [
        "percentile,A,B / 25,1,2 / 50,2,3 / 75,3,5",
        '"",A,B / 1st Qu.,1,2 / Median,2,3 / Mean,2,4 / 3rd Qu.,3,5',
        "area,quantile,wage / A,.25,1 / A,.5,2 / A,.75,3 / B,.25,2 / B,.5,3 / B,.75,5",
    ],
)
def test_a_row_per_quantile(typed, text):
    table, _ = read_with_record(typed(text))
    assert (table.objects, table.levels.tolist()) == (("A", "B"), [0.25, 0.5, 0.75])
    assert table.values.tolist() == [[[1, 2, 3]], [[2, 3, 5]]]


@pytest.mark.parametrize(
    ("text", "choices", "medians"),
    [
        (
            "mesh,A,B / 2,0,0 / 1,10,40 / .5,20,30 / .25,40,20 / Pan,30,10",
            ["lower"],
            [0.375, 5 / 6],
        ),
        ("pit,size,% passing / A,4,100 / A,2,50 / A,1,0 / B,4,100 / B,2,0 / B,1,0", [], [2, 3]),
        ("pit,1,2,4 / A,100,50,0 / B,100,100,0", ["cumulative"], [2, 3]),
        ("site,<10,<20,<30 / A,0,50,100 / B,0,0,100", ["cumulative"], [20, 25]),
        ("site,0-10,10-20,20-30 / A,25,50,100 / B,0,0,100", ["cumulative"], [20, 25]),
        ("site,0-1,1-2,2-12 / A,.25,.25,.05 / B,.5,0,.05", ["density"], [2, 1]),
        ("site,midpoint,frequency / A,5,1 / A,15,1 / B,5,0 / B,15,1", ["middle"], [10, 15]),
        ("area,0,1,2,3+ / A,1,1,1,1 / B,0,0,4,0", ["lower"], [2, 2.5]),
        ("town,0-9,10-19,20-29 / A,1,,1 / B,-,2,0", ["zero"], [10, 15]),
        ("job,p10,p50,p90 / A,1,2,3 / B,1,2,* / C,2,3,4", ["omit"], [2, 3]),
        ("g,age_from,age_to,persons / A,0,4,1 / A,5,,1 / B,0,4,2 / B,5,,0", ["bounds"], [5, 2.5]),
        (
            "g,age,men,women / A,0-4,1,2 / A,5-9,1,1 / B,0-4,1,1 / B,5-9,0,1",
            ["histograms"],
            [5, 2.5],
        ),
        ("town,Under 18,0-9,10-17,18-19,Total / A,2,1,1,0,2 / B,0,0,0,4,4", [], [10, 19]),
        ("town,age,count / Elm,0-4,1 / Elm,5-9,0 / Ash,0-4,1 / ASH,5-9,1", [], [2.5, 5]),
        ("g,cm,number / A,10,1 / A,11,9 / B,20,9 / B,21,1", ["exact"], [11, 20]),
        ("g,game,cum points / A,1,3 / A,2,5 / B,1,1 / B,2,7", ["raw"], [1.5, 1.5]),
        ("id,g,x / 1,A,1 / 2,A, / 3,B,5 / 4,B,7", ["by"], [1, 6]),
        ("g,x_LB,x_UB,y_min,y_max / A,1,3,0, / B,2,4,0,1", ["ignore"], [2, 3]),
        ("g,0-4,0-4 MOE,5-9,5-9 MOE / A,1,9,1,1 / B,1,1,0,9", [], [5, 2.5]),
        ("g,x / A,1 / A,3 / B,5 / B,7", ["by"], [2, 6]),
    ],
)
def test_medians(answer, typed, text, choices, medians):
    table, _ = answer(typed(text), *choices)
    assert_allclose(table.at_levels([table.levels[0], 0.5]).values[:, 0, 1], medians)


def test_an_empty_open_bin_needs_no_bounds_and_bounds_must_lie_beyond_it(typed):
    assert read_table(typed("g,<5,5-9,10+ / A,0,3,0")).values[0, 0, [0, -1]].tolist() == [5, 10]
    with pytest.raises(ValueError, match="above 10"):
        read_table(typed("g,<5,5-9,10+ / A,0,3,1"), bounds=(0, 9))


def test_exact_edges_keep_the_gaps(typed):
    table = read_table(typed("g,0-4,5-9 / A,1,1"), edges="exact")
    assert_allclose(table.describe()["mean"], 4.5)


def test_percentages_give_no_sample_size(typed):
    table, _ = read_with_record(typed("g,0-4,5-9,Refused / A,45%,50%,5% / B,60%,38%,2%"))
    assert np.isnan(table.counts).all()


@pytest.mark.parametrize(
    "text",
    [
        "area,men,,women, / ,0-4,5-9,0-4,5-9 / N,1,2,3,4 / S,2,3,4,5",
        "area,men_0_4,men_5_9,women_0_4,women_5_9 / N,1,2,3,4 / S,2,3,4,5",
        "sex,area,0-4,5-9 / men,N,1,2 / women,N,3,4 / men,S,2,3 / women,S,4,5",
        "freq,sex,age,geo,OBS_VALUE / A,men,0-4,N,1 / A,men,5-9,N,2 / A,men,0-4,S,2 / "
        "A,men,5-9,S,3 / A,women,0-4,N,3 / A,women,5-9,N,4 / A,women,0-4,S,4 / A,women,5-9,S,5",
    ],
)
def test_several_variables_of_bins(typed, text):
    table, _ = read_with_record(typed(text))
    assert (table.objects, table.variables) == (("N", "S"), ("men", "women"))
    assert table.counts.tolist() == [[3, 7], [5, 9]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "g,Less than 30 minutes,1-2 hours,2-3 hours / A,1,2,3",
            "differ in their units",
        ),
        ("g,0-4,kids 5-9,10-14,15-19 / A,1,2,3,4", "'kids 5-9' is no bin"),
        ("g,age,count / A,0-4,1 / A,5-9,1 / A,10-14,1 / A,15-19-24,1", "Row 5.*is no bin"),
    ],
)
def test_a_bin_that_cannot_be_placed_is_not_dropped(typed, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(typed(text))


@pytest.mark.parametrize(
    "header", ["2018,2019,2020", "2018-19,2019-20,2020-21", "q1,q2,q3", "x1,x2,x3", "d7,d14,d28"]
)
def test_numbered_variables_are_no_bins_or_quantiles(typed, header):
    table, record = read_with_record(typed(f"name,{header} / A,3,2,5 / B,4,4,1"))
    assert (record.layout, table.variables) == ("single numbers", tuple(header.split(",")))


def test_a_column_about_an_end_is_no_interval(typed):
    text = (
        "day,min_t,max_t,min_t_year,max_t_year / 2031-1-10,1,5,1990,1950 / 2031-1-9,0,4,1960,2001"
    )
    table, _ = read_with_record(typed(text))
    assert (table.objects, table.variables) == (("2031-1-9", "2031-1-10"), ("t",))
    assert table.attributes["max_t_year"].tolist() == [2001, 1950]


def test_a_row_of_totals_is_left_out_and_named(typed):
    with pytest.warns(UserWarning, match="totals were left out: 'Total'"):
        table = read_table(typed("g,0-4,5-9 / Total,4,6 / A,1,2 / B,3,4 /  / Crown copyright"))
    assert table.objects == ("A", "B")


ROWS = pd.DataFrame(
    {
        "site": [*"aaabbbcccd"],
        "kind": [*"uuuvvvuuuv"],
        "code": ["007"] * 3 + ["8"] * 7,
        "height": [1] * 3 + [2] * 7,
        "x": range(10),
        "y": [1, 2, 3, 4, 5, 6, None, None, None, 7],
    }
)


def test_attributes_follow_slicing_and_saving(tmp_path):
    table, _ = read_with_record(ROWS, "site")
    assert table.variables == ("x", "y")
    table[["b", "a"]].to_csv(tmp_path / "t.csv")
    attributes = read_table(tmp_path / "t.csv").attributes
    assert attributes.to_numpy().tolist() == [["v", "8", 2], ["u", "007", 1]]


def test_odd_groups_are_left_out_and_named():
    with pytest.warns(UserWarning, match="no values for 'y': 'c'"):
        assert read_table(ROWS, "site", variables=["y", "height"]).variables == ("y", "height")
    with pytest.warns(UserWarning, match="fewer than 2 rows: 'd'"):
        assert read_table(ROWS, "site", variables="x", min_rows=2).objects == ("a", "b", "c")
    assert read_table(ROWS, "site", ignore=["y", "height", "code"]).objects == tuple("abcd")


def test_variables_may_be_chosen_from_melted_rows():
    melted = ROWS.melt("site", ["x", "y"])
    assert read_table(melted, "site", variables="x") == read_table(ROWS, "site", variables="x")


def test_a_column_of_text_beside_the_values_is_asked_about(answer, typed):
    path = typed("g,what,value / A,pH,7 / A,Ca,90 / B,pH,6 / B,Ca,80")
    assert answer(path, "'variable'", by="g")[0].variables == ("pH", "Ca")
    assert answer(path, "'value'", by="g")[0].variables == ("value",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variables": "z"}, "no variable 'z'"),
        ({"ignore": "z"}, "no column 'z'"),
        ({"roles": {"x": "colour"}}, "'colour' is no role"),
        ({"layout": "tall"}, "layout must be one of"),
        ({"bounds": 5}, "bounds must be"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        read_table(ROWS, "site", **options)


@pytest.mark.parametrize(
    "days",
    [
        pd.to_datetime(["2031-02-01", "2031-01-13", "2031-01-02"]),
        ["2031-2-1", "2031-1-13", "2031-1-2"],
        ["01/02/2031", "13/01/2031", "02/01/2031"],
    ],
)
def test_dates_come_in_order_of_time(days):
    table = read_table(pd.DataFrame({"day": np.repeat(days, 2), "x": range(6)}), "day")
    assert table.values[:, 0, 0].tolist() == [4, 2, 0]
    assert ":" not in table.objects[0]


def test_melted_rows_take_memory_in_proportion():
    rows = np.arange(8000)
    frame = pd.DataFrame({"g": rows % 2, "variable": (rows // 200).astype(str), "value": rows})
    read_table(frame.head(400), "g")
    with pd.option_context("display.max_rows", None):  # as many notebooks set it
        tracemalloc.start()
        table = read_table(frame, "g")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert table.shape[:2] == (2, 40)
    assert peak < 8 * len(frame) * 40 / 2  # half of a column for each variable


@pytest.mark.parametrize("late", ["7", '"1,234.5"', "n/a"])
def test_a_long_file_reads_as_its_frame_whatever_comes_late(save, late):
    lines = [f"{i % 3:03},{i / 4}" for i in range(300)]
    table = read_table(save("\n".join(["g,x", *lines, f"000,{late}", "", "Source: us"])), "g")
    last = {"7": 7, "n/a": np.nan}.get(late, 1234.5)
    frame = pd.DataFrame(
        {"g": [f"{i % 3:03}" for i in range(301)], "x": [*np.arange(300) / 4, last]}
    )
    assert table == QuantileTable.from_samples(frame, "g")


def test_a_mixed_column_that_is_asked_for_names_its_first_word(typed):
    with pytest.raises(ValueError, match=r"Row 2, column 'lead': '<0.5' is not a number"):
        read_table(
            typed("g,lead,ph / A,<0.5,7 / A,<0.5,8 / B,<0.5,6 / B,2,7"), "g", variables="lead"
        )


def test_compressed_files(tmp_path):
    text = b"name,min,max\na,1,2\n"
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(text))
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", text)
    for path in tmp_path.iterdir():
        assert read_table(path).values.tolist() == [[[1, 2]]]
        path.write_bytes(path.read_bytes()[:20])
        with pytest.raises(ValueError, match="could not be unpacked"):
            read_table(path)
