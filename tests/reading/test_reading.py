import csv
import io
from itertools import cycle

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from qmlib import QuantileTable, read_table
from qmlib.core.paths import DATA
from qmlib.reading.options import LIMITS
from qmlib.reading.read import read_with_record

pytestmark = pytest.mark.filterwarnings("error")

EXPECTED = QuantileTable([[[-1.5, 2], [10, 30]], [[0, 4], [5, 7]]], [0, 1], ["a", "b"], ["x", "y"])
LONG = "object,variable,lower,upper\na,x,-1.5,2\na,y,10,30\nb,x,0,4\nb,y,5,7\n"
RAW = "site,x,y\na,-1.5,30\nb,4,5\na,2,10\nb,0,7\n"
LAYOUTS = {
    "long": LONG,
    "probabilities": LONG.replace("\n", ",1\n").replace("upper,1", "upper,probability"),
    "counts": LONG.replace("\n", ",9\n").replace("upper,9", "upper,count"),
    "percentages": LONG.replace("\n", ",100%\n").replace("upper,100%", "upper,share"),
    "q columns": LONG.replace("lower,upper", "q0,q100"),
    "% columns": LONG.replace("lower,upper", "0%,100%"),
    "other names": LONG.replace("object,variable,lower,upper", "Oil,Property,Min,Max"),
    "merged names": "object,variable,min,max\na,x,-1.5,2\n,y,10,30\nb,x,0,4\n,y,5,7\n",
    "wide": "site,x_min,x_max,y_min,y_max\na,-1.5,2,10,30\nb,0,4,5,7\n",
    "wide words": "site,Max x,Min x,y (lower),y (upper)\na,2,-1.5,10,30\nb,4,0,5,7\n",
    "two rows": "site,x,,y,\n,min,max,min,max\na,-1.5,2,10,30\nb,0,4,5,7\n",
    "typed": 'site,x,y\na,"[−1.5, 2]","[10, 30]"\nb,"[0, 4]","[5, 7]"\n',
    "RSDA": "$I,x,x,$I,y,y\na,$I,-1.5,2,$I,10,30\nb,$I,0,4,$I,5,7\n",
    "raw": RAW,
}


def rewritten(text, change=lambda row: row, **dialect):
    output = io.StringIO()
    csv.writer(output, **dialect).writerows(map(change, csv.reader(io.StringIO(text))))
    return output.getvalue()


HABITS = {
    "clean": lambda text: text,
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: rewritten(text, delimiter="\t"),
    "decimal commas": lambda text: rewritten(text, delimiter=";").replace(".", ","),
    "quotes and spaces": lambda text: rewritten(text, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "stray spaces": lambda text: rewritten(text, lambda row: [f" {cell} " for cell in row]),
    "empty rows": lambda text: text.replace("\nb", "\n\n  \n,,\nb", 1) + "\n\n",
    "empty column": lambda text: text.replace("\n", ",\n"),
    "title and footnote": lambda text: f"Survey of 2024\n# made up\n\n{text}\nSource: us\n",
}


def column(save, *numbers, separator=";", **options):
    text = "".join(f'r{i}{separator}"{number}"\n' for i, number in enumerate(numbers))
    table, _ = read_with_record(save(f"name{separator}x\n{text}"), **options)
    return table.values[:, 0, 0].tolist()


# Every layout meets two habits, and every habit two or three layouts.
@pytest.mark.parametrize(("layout", "habit"), list(zip([*LAYOUTS] * 2, cycle(HABITS))))
def test_every_layout_however_it_is_saved(save, layout, habit):
    options = {"by": "site", "levels": [0, 1]} if layout == "raw" else {}
    assert read_table(save(HABITS[habit](LAYOUTS[layout])), **options) == EXPECTED


@pytest.mark.parametrize("layout", ["counts", "typed", "raw"])
def test_frames_parquet_and_excel(tmp_path, layout):
    options = {"by": "SITE ", "levels": [0, 1]} if layout == "raw" else {}
    frame = pd.read_csv(io.StringIO(LAYOUTS[layout]))
    before = frame.copy()
    frame.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.XLSX", engine="openpyxl") as workbook:
        pd.DataFrame({"Read me": ["Some words"]}).to_excel(workbook, sheet_name="Notes")
        frame.to_excel(workbook, sheet_name="Data", index=False, startrow=2, startcol=1)
    indexed = frame.set_index(frame.columns[0])
    for source in (frame, indexed, tmp_path / "t.parquet", tmp_path / "t.XLSX"):
        assert read_table(source, **options) == EXPECTED
    assert frame.equals(before)


@pytest.mark.parametrize("by", [["dose"], ["site", "dose"]])
def test_the_describe_of_pandas(tmp_path, by):
    raw = pd.read_csv(io.StringIO(RAW)).assign(dose=[0.5, 1.5, 0.5, 1.5])[[*by, "x", "y"]]
    described = raw.groupby(by).describe()
    described.to_csv(tmp_path / "t.csv")
    described.to_excel(tmp_path / "t.xlsx")
    described.to_parquet(tmp_path / "t.parquet")
    expected = QuantileTable.from_samples(raw, by, [0, 0.25, 0.5, 0.75, 1])
    for source in (described, *tmp_path.iterdir()):
        with pytest.warns(UserWarning, match="'x mean', 'x std'"):
            table = read_table(source)
        assert table == expected
        assert_array_equal(table.counts, expected.counts)
    assert_array_equal(read_with_record(described["x"])[0].values, expected.select("x").values)


@pytest.mark.parametrize(
    "text",
    [
        "site,x,y\na,[-1.5, 2],[10,30]\nb,[0, 4],[5, 7]\n",
        'site;x;y\na;"[-1,5; 2]";(10,30)\nb;[0;4];(5,7)\n',
        'object,variable,range\na,x,"[-1.5, 2]"\na,y,[10:30]\nb,x,"(0,4]"\nb,y,"[5, 7)"\n',
        '"x_min" "x_max" "y_min" "y_max"\n"a" -1.5 2 10 30\n"b" 0 4 5 7\n',
        LONG.upper().replace("A,", "a,").replace("B,", "b,").replace("X", "x").replace("Y", "y"),
        LONG.replace("upper\n", "upper\n,,kg,kg\n"),
    ],
)
def test_other_ways_to_type_a_table(save, text):
    assert read_table(save(text)) == EXPECTED


@pytest.mark.parametrize(
    ("header", "levels"),
    [
        ("q1,median,q3", [0.25, 0.5, 0.75]),
        ("p05,p50,p97.5", [0.05, 0.5, 0.975]),
        ("0.1,0.5,1", [0.1, 0.5, 1]),
        ("0.5%,1 %,50%", [0.005, 0.01, 0.5]),
    ],
)
def test_names_of_levels(save, header, levels):
    assert_array_equal(read_table(save(f"object,variable,{header}\na,x,1,2,3\n")).levels, levels)


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1,234", "2.5"], [1234, 2.5]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1.234", "0.125"], [1.234, 0.125]),
        (["1.234,5", "1\u00a0234,5", "1'234"], [1234.5, 1234.5, 1234]),
        (["−1", "(2)", "3-", "+4", "５", "1E2", ".5"], [-1, -2, -3, 4, 5, 100, 0.5]),
        (["12 kg", "1.5 kg"], [12, 1.5]),
        (["$1,200.50", "$3"], [1200.5, 3]),
        (["2.5", "3,5"], [2.5, 3.5]),
    ],
)
def test_numbers_as_people_write_them(save, texts, numbers):
    assert column(save, *texts) == numbers


@pytest.mark.parametrize(("text", "separator"), [("1,234", ","), ("1,234", ";"), ("1.234", ";")])
def test_an_ambiguous_number_is_never_guessed(save, text, separator):
    with pytest.raises(ValueError, match=f"Row 3, column 'x': '{text}' may hold .*\n.*decimal="):
        column(save, 5, text, separator=separator)
    assert column(save, 5, text, separator=separator, decimal=text[1]) == [5, 1.234]
    assert column(save, 5, text, separator=separator, decimal=".,"[text[1] == "."]) == [5, 1234]


def test_the_decimal_mark_may_show_late_or_in_another_column(save):
    assert column(save, *["1.234"] * 1500, "0,5")[0] == 1234
    assert read_table(save("name;x_min;x_max\na;0,5;1,234\n")).values.tolist() == [[[0.5, 1.234]]]


def test_numbers_in_a_spreadsheet_keep_their_value_beside_text():
    frame = pd.DataFrame({"name": ["a", "b"], "min": ["0,5", 1.234], "max": [2, 3]})
    assert read_table(frame).values[:, 0, 0].tolist() == [0.5, 1.234]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG.replace("5,7", "8,7"), "Object 'b', variable 'y': the interval is reversed"),
        (LONG.replace("5,7", "5,"), "Row 5, column 'upper': a number is missing"),
        (LONG.replace("5,7", "5"), "Row 5, column 'upper': a number is missing"),
        ("Title\n\n" + LONG.replace("b,y,5", "\nb,y,NA"), "Row 8, column 'lower'"),
        (LONG.replace("5,7", "5,inf"), "Row 5, column 'upper': 'inf' is infinite"),
        (LONG.replace("5,7", "5,about 7"), "Row 5, column 'upper': 'about 7' is not a number"),
        (LONG.replace("5,7", "5,7,5"), "Row 5 has more cells"),
        (LONG.replace("b,x", '"b,x'), "Row 4 opens a quotation mark"),
        (LONG.replace("b,y", ",y"), "Row 5, column 'object': a name is missing"),
        (LONG + "b,y,1,2\n", "Object 'b', variable 'y' appears again in row 6"),
        (LONG.replace("a,y,10,30\n", ""), "Object 'a', variable 'y': there is no row"),
        (LAYOUTS["probabilities"].replace("7,1", "7,0.9"), "'b', variable 'y'.* sum to 0.9"),
        ("object,variable,q0,q50,q100\na,x,1,3,2\n", "'a', variable 'x': the quantiles fall"),
        (LAYOUTS["wide"].replace("b,", "a,"), "'a' appears again in row 3"),
        (LAYOUTS["wide"].replace("y_max", "z"), "y_min lacks its other end"),
        (LAYOUTS["wide"].replace("y_max", "y_min"), "'y_min' appears twice"),
        (LAYOUTS["typed"].replace("[5, 7]", "[5, 7"), "Row 3, column 'y'"),
        (LAYOUTS["RSDA"].replace("b,$I", "b,$C"), r"Row 3, column 2: expected \$I"),
        ("name,x\na,1 kg\nb,2 kg\nc,3 g\n", "Row 4, column 'x': '3 g' has another unit"),
        (RAW, "by='site'"),
        ("a,3,2.5\nb,1,2\n", "Add a row of column names"),
        ("name,colour\na,red\n", "No column holds numbers"),
        ("object,variable,lower,upper\n", "no rows"),
        ("\n", "empty"),
    ],
)
def test_a_fault_is_named_with_its_place(save, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(text))


def test_another_encoding_must_be_named(save):
    path = save(LONG.replace("a,", "é,"), encoding="cp1252")
    with pytest.raises(ValueError, match="encoding="):
        read_table(path)
    assert read_table(path, encoding="cp1252").objects == ("é", "b")
    assert read_table(save(LONG, encoding="utf-16"), encoding="utf-16") == EXPECTED


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_damaged_file_gets_a_message(save, name):
    with pytest.raises(ValueError, match="not a readable"):
        read_table(save(LONG, name))


@pytest.mark.parametrize(
    ("limit", "suffix", "write"),
    [
        ("bytes", "csv", pd.DataFrame.to_csv),
        ("columns", "csv", pd.DataFrame.to_csv),
        ("bytes when unpacked", "xlsx", pd.DataFrame.to_excel),
        ("cells", "parquet", pd.DataFrame.to_parquet),
    ],
)
def test_size_limits(tmp_path, monkeypatch, limit, suffix, write):
    monkeypatch.setitem(LIMITS, limit, 3)
    write(EXPECTED.to_frame(), tmp_path / f"t.{suffix}")
    with pytest.raises(ValueError, match="the limit is 3"):
        read_table(tmp_path / f"t.{suffix}")


def test_the_record_of_raw_rows(save):
    text = "Trial\n;site;x;y;batch;note\n0;a;1,5;NA;7;ok\n1;a;2;3;7;ok\n2;NA;4;5;7;\n3;;9;9;7;\n"
    table, record = read_with_record(save(text), by="site", levels=[0, 1])
    assert table == QuantileTable(
        [[[1.5, 2], [3, 3]], [[4, 4], [5, 5]]], [0, 1], ["a", "NA"], ["x", "y"]
    )
    assert (record.layout, record.separator, record.decimal) == ("raw rows", ";", ",")
    assert (record.skipped, record.missing, record.layout) == (["Trial"], {"y": 1}, "raw rows")
    assert record.rows_per_object.to_dict() == {"a": 2, "NA": 1}
    assert record.left_out == {"column 1": "they only number the rows"}
    assert table.attributes.loc["a"].to_dict() == {"batch": 7, "note": "ok"}
    assert record.notes[0] == "Rows with no site were left out: 1, the first being row 6."


def test_weights_repeat_rows(save):
    weighted = read_table(save("g,x,n\na,1,2\na,5,1\nb,2,1\nb,3,3\n"), "g", "n")
    assert_allclose(
        weighted.values, read_table(save("g,x\na,1\na,1\na,5\nb,2\n" + "b,3\n" * 3), "g").values
    )


def test_rows_that_name_their_variable_are_not_pooled():
    melted = pd.read_csv(io.StringIO(RAW)).melt("site")
    table, record = read_with_record(melted, "site", levels=[0, 1])
    assert (table, record.missing) == (EXPECTED, {})


def test_by_may_just_name_the_objects(save):
    assert read_table(save(LONG), by="object") == EXPECTED
    assert read_table(save(LAYOUTS["wide"]), by="site") == EXPECTED


def test_spellings_of_a_word_are_joined_but_codes_are_not():
    frame = pd.DataFrame({"g": ["north", "North", "North ", "AA", "Aa", "aa"], "x": range(6)})
    with pytest.warns(UserWarning, match="read as 'North'"):
        assert read_table(frame, "g").objects == ("North", "AA", "Aa", "aa")


@pytest.mark.parametrize(
    ("y", "reason"),
    [
        ([1, 2, 3, 4, None, None, None, None], "no values"),
        ([1, 2, 3, 4, 5, "<1", "<1", "<1"], "mixed with text, such as '<1'"),
    ],
)
def test_losing_a_column_of_measurements_gives_a_warning(y, reason):
    frame = pd.DataFrame({"g": list("aaaabbbb"), "x": range(8), "y": y})
    with pytest.warns(UserWarning, match=f"Left out.*{reason}.*'y'"):
        assert read_table(frame, "g").variables == ("x",)


def test_a_plain_table_gives_points_and_says_so():
    with pytest.warns(UserWarning, match="by="):
        table = read_table(pd.DataFrame([[1, 2], [3, 4]]))
    assert table.values.tolist() == [[[1, 1], [2, 2]], [[3, 3], [4, 4]]]


def test_a_variable_on_which_all_objects_agree_is_kept(save):
    assert read_table(save(LONG.replace("5,7", "10,30"))).variables == ("x", "y")


def test_rsda_with_every_marker(save):
    text = (
        ";$C;c;$H;h;low;high;$S;s;u;v\na;$C;2.5;$H;2;0.25;0.75;$S;2;1;0\nb;$C;1;$H;2;0;1;$S;2;1;1\n"
    )
    table, record = read_with_record(save(text), levels=[0, 0.25, 1])
    assert table.values.tolist() == [[[2.5] * 3, [0, 1, 2]], [[1] * 3, [1, 1.25, 2]]]
    assert list(record.left_out) == ["s"]


def test_the_example_that_ships():
    assert read_table(DATA / "examples" / "bakeries.csv", by="bakery").values.shape == (21, 5, 43)


AWKWARD = ["NA", "007", "7", "1e5", "=SUM(A1)", "-1", "@a", "'=a", "'t", " a", "a", "A", "", "a;=b"]
AWKWARD += ['say "so"', "a,b", "two\r\nlines", "e\u0301", "é", "[1, 2]", "# 1", "$I", "Total"]
names = st.lists(
    st.sampled_from(AWKWARD) | st.text(max_size=4), min_size=1, max_size=4, unique=True
)


@settings(max_examples=8)
@given(names, names, st.lists(st.floats(0, 1), min_size=2, max_size=5, unique=True))
@example(AWKWARD, AWKWARD, [0, 1 / 3, 0.5, 0.5 + 1e-12])
@example(["a", "Total"], ["1"], [0.001, 0.002])
def test_to_csv_round_trips_exactly(tmp_path_factory, objects, variables, levels):
    random = np.random.default_rng(0)
    shape = (len(objects), len(variables), len(levels))
    values = np.sort(random.normal(size=shape) * 10.0 ** random.integers(-20, 20, shape))
    table = QuantileTable(values, sorted(levels), objects, variables)
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    table.to_csv(path)
    assert read_table(path) == table
    for row in list(csv.reader(io.StringIO(table.to_csv(), newline="")))[1:]:
        assert not any(name.lstrip().startswith(tuple("=+-@")) for name in row[:2])


@pytest.mark.parametrize("title", ["Year,2024", "Trial,2024,run,3", "# Oils, fats, and, so, on"])
def test_a_title_with_numbers_or_separators_is_no_header(save, title):
    assert read_table(save(f"{title}\n{RAW}"), "site", levels=[0, 1]) == EXPECTED


def test_other_summaries_from_pandas(save):
    groups = pd.read_csv(io.StringIO(RAW)).groupby("site")
    flat = groups.describe().reset_index().to_csv(index=False)
    for source in (groups.quantile([0, 1]), groups.describe().stack(0), save(flat)):
        assert read_with_record(source, levels=[0, 1])[0] == EXPECTED


def test_names_that_look_like_numbers_head_a_wide_table(save):
    assert read_table(save("oil,x_min,x_max\n007,1,2\n1e5,2,3\nNA,3,4\n")).objects == (
        "007",
        "1e5",
        "NA",
    )


def test_numbered_quantiles_are_not_guessed(save):
    with pytest.raises(ValueError, match="levels of 'min', 'q1', 'q5', 'max' are unclear"):
        read_table(save("object,variable,min,q1,q5,max\na,x,1,2,3,4\n"))


def test_minutes_in_a_row_of_units_are_not_minima(save):
    assert read_table(save(LAYOUTS["wide"].replace("\na", "\n,min,min,kg,kg\na"))) == EXPECTED


def typed(save, text, **options):
    return read_with_record(save(text.replace(" / ", "\n") + "\n"), **options)


BINS = "town,lower,upper,count / A,0,20,100 / A,20,40,300 / B,0,20,30 / B,20,40,10"
DASHED = "town,age,count / A,0-20,100 / A,20-40,300 / B,0-20,30 / B,20-40,10"


@pytest.mark.parametrize(("name", "by"), [("count", None), ("people", "town")])
@pytest.mark.parametrize("text", [BINS, DASHED, BINS.replace("lower,upper", "min,max")])
def test_bins_are_known_by_lining_up(save, text, name, by):
    table, record = typed(save, text.replace("count", name), by=by, levels=[0, 0.25, 1])
    assert_allclose(table.values[:, 0], [[0, 20, 40], [0, 20 / 3, 40]])
    assert len(record.notes) == (name == "people")


@pytest.mark.parametrize("by", [None, "g"])
def test_counts_from_pandas_cut(by):
    raw = pd.DataFrame({"g": list("aaaabb"), "x": [1, 3, 3, 3, 1, 1]})
    counts = raw.groupby(["g", pd.cut(raw["x"], [0, 2, 4])], observed=False).size()
    for frame in (counts.to_frame("count"), counts.reset_index(name="count")):
        table = read_table(frame, by, levels=[0, 0.25, 1])
        assert_allclose(table.values[:, 0], [[0, 2, 4], [0, 0.5, 2]])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (DASHED + " / B,40+,3", {}, "open bin holds mass, above 40"),
        (BINS.replace("A,20", "A,10"), {"by": "town"}, "overlaps"),
        ('oil,a / A,"(10,20)" / B,15', {}, "an interval or a negative number.*\n.*decimal="),
        ("site,x min (mm),x max (cm),y_min,y_max / A,1,2,3,4", {}, "lacks its other end"),
        (BINS, {"sheet": "Data"}, "Only a workbook has sheets"),
    ],
)
def test_doubtful_input_is_refused(save, text, options, message):
    with pytest.raises(ValueError, match=message):
        typed(save, text, **options)


@pytest.mark.parametrize("name", ["result", "mg"])
def test_melted_values_may_have_any_name(name):
    melted = pd.read_csv(io.StringIO(RAW)).melt("site", var_name="parameter", value_name=name)
    assert read_table(melted, "site", levels=[0, 1]) == EXPECTED


def test_pooling_over_a_possible_variable_is_noted(save):
    _, record = typed(save, "site,what,mg / A,Mg,7 / A,Ca,9 / B,Mg,8 / B,Ca,6", by="site")
    assert "pooled whatever their 'what'" in record.notes[0]
    assert "roles={'what': 'variable'} (command line: --role what=variable)" in record.notes[0]


def test_a_sample_size_makes_no_histogram(save):
    text = "site,species,n,min,max / A,x,10,1,2 / A,y,10,3,5 / B,x,20,3,4 / B,y,20,5,8"
    table, record = typed(save, text)
    assert table.values.tolist() == [[[1, 2], [3, 5]], [[3, 4], [5, 8]]]
    assert (table.variables, record.layout) == (("x", "y"), "long intervals")


def test_other_columns_show_what_round_brackets_mean(save):
    table, _ = typed(save, 'oil,a,b / A,"(10,20)",1.5 / B,15,2.5 / C,"(12,70)",3.5')
    assert table.values[:, 0].tolist() == [[10, 20], [15, 15], [12, 70]]
    table, _ = typed(save, "oil;a;b / A;(10,20);1,5 / B;15;2,5")
    assert table.values[:, 0, 0].tolist() == [-10.2, 15]


@pytest.mark.parametrize(
    ("header", "variable"),
    [
        ("rain min (mm),rain max (mm)", "rain (mm)"),
        ("temp_min (C),temp_max (C)", "temp (C)"),
        ("wait_min [min],wait_max [min]", "wait (min)"),
        ("Min (mm),Max (mm)", "value"),
        ("min(x),max(x)", "x"),
    ],
)
def test_units_may_follow_min_and_max(save, header, variable):
    table, _ = typed(save, f"site,{header} / A,1,2 / B,3,4")
    assert table == QuantileTable([[[1, 2]], [[3, 4]]], [0, 1], ["A", "B"], [variable])


def test_an_index_of_numbers_names_the_objects():
    frame = pd.DataFrame({"x_min": [1, 2, 3], "x_max": [4, 5, 6]})
    assert read_table(frame).objects == ("1", "2", "3")
    assert read_table(frame.set_axis([3, 1, 2])).objects == ("3", "1", "2")


@pytest.mark.parametrize(
    "text",
    [
        "station,lower,upper,observer / 101,1,2,Ann / 102,3,4,Bob",
        "station,x_min,x_max,observer / 101,1,2,Ann / 102,3,4,Bob",
        "station,variable,lower,upper,unit / 101,t,1,2,C / 102,t,3,4,C",
        "depth,x_min,x_max / 101,1,2 / 102,3,4",
    ],
)
def test_a_first_column_of_whole_numbers_names_the_objects_and_says_so(save, text):
    table, record = typed(save, text)
    assert table.objects == ("101", "102")
    assert "read as the names of the objects" in record.notes[0]


def test_subtotals_are_no_objects(save):
    text = "g,x / A,1 / A,2 / A Total,3 / B,4 / B,5 / B Total,9 / Grand Total,12"
    table, record = typed(save, text, by="g", levels=[0, 1])
    assert table.values.tolist() == [[[1, 2]], [[4, 5]]]
    assert "A Total" in record.notes[0]
    assert read_table(save(LONG.replace("b,", "a Total,"))).objects == ("a", "a Total")


@pytest.mark.parametrize(
    "text",
    [
        "g,open,high,low,close,count / A,2,5,1,3,9 / A,3,6,2,4,8 / B,5,9,4,6,7 / B,6,8,5,7,5",
        "g,min,max,n / A,1,5,9 / A,2,6,8 / B,4,9,7 / B,5,8,5",
        "g,season,goals / A,2019-2020,9 / A,2020-2021,8 / B,2019-2020,7 / B,2020-2021,5",
    ],
)
def test_ranges_that_are_no_bins_are_raw_rows(save, text):
    table, _ = typed(save, text, by="g", levels=[0, 1])
    assert table.values[:, -1].tolist() == [[8, 9], [5, 7]]


@pytest.mark.parametrize(
    "text",
    [
        BINS.replace("A,20", "A,10").replace("count", "people"),
        BINS.replace("A,20", "A,10").replace("lower,upper", "min,max"),
    ],
)
def test_near_histograms_are_not_silently_raw(save, text):
    assert "If they are bins" in typed(save, text, by="town")[1].notes[0]
