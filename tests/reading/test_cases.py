"""Small invented files, each with the shape of one that people really publish."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from qmlib import QuantileTable, pairwise_wasserstein, read_table, read_with_record

CASES = Path(__file__).parent / "cases"
pytestmark = pytest.mark.filterwarnings("error")


def medians(table):
    return table.at_levels([table.levels[0], 0.5]).values[:, 0, 1]


@pytest.mark.parametrize(
    ("file", "by", "choices", "expected"),
    [
        ("crosstab_of_cut.csv", None, [], [2, 6]),
        ("age_wide_open.csv", None, ["bounds"], [80 / 3, 80 / 3, 160 / 3, 160 / 3]),
        ("age_wide_with_extras.csv", None, ["bounds"], [40 / 3, 80 / 3]),
        ("income_wide_k.csv", None, ["bounds"], [50_000, 80_000 / 3]),
        ("age_long_whole_years.csv", None, [], [10, 5]),
        ("income_long_dollars.csv", None, [], [360_000 / 7, 50_000 / 3]),
        ("income_long_open.csv", None, ["bounds"], [60_000, 80_000 / 3]),
        ("rsda_histogram.csv", None, [], [6, 4 / 3]),
        ("density_column.csv", None, [], [1, 4.75]),
        ("cumulative_column.csv", None, [], [1, 2]),
        ("frequency_table.csv", "g", ["exact"], [1, 3]),
        ("frequency_table.csv", None, ["exact"], [1, 3]),
        ("frequency_table.csv", "g", ["raw"], [2, 2]),
        ("sieve_cumulative_wide.csv", None, ["cumulative"], [0.25, 0.5, 0.125]),
        ("sieve_samples_as_columns.csv", None, ["lower"], [0.375, 5 / 6]),
        ("sieve_long_retained.csv", None, ["lower"], [0.375, 5 / 6]),
        ("sieve_phi_wide.csv", None, ["upper"], [1.5, 5 / 6]),
        ("instrument_export.txt", None, ["utf-16", "roles"], [30]),
        ("d_values.csv", None, [], [20, 45, 22]),
        ("laser_wide.csv", None, ["variables"], [60, 35, 110]),
        ("long_ids_with_null.parquet", "id", [], [2, 60, 8]),
        ("list_column.parquet", "shop", [], [2, 6]),
        ("three_units.csv", "g", ["ignore"], [4, 7]),
    ],
)
def test_medians(answer, file, by, choices, expected):
    assert_allclose(medians(answer(CASES / file, *choices, by=by)[0]), expected)


@pytest.mark.parametrize(
    ("file", "variables", "levels", "first"),
    [
        ("r_summary.csv", ["value"], [0, 0.25, 0.5, 0.75, 1], [[0, 48, 50, 52, 100]]),
        ("d_values.csv", ["value"], [0.1, 0.5, 0.9], [[4, 20, 70]]),
        ("ordinal_percentiles.csv", ["value"], [0.25, 0.5, 0.75], [[220, 300, 410]]),
        ("min_max_in_the_middle.csv", ["air_temp", "soil_temp"], [0, 1], [[2, 11], [4, 7]]),
        ("rsda_numbered_markers.csv", ["depth", "width"], [0, 1], [[1, 3], [1, 2]]),
        ("left_and_right.csv", ["arm_left", "arm_right"], [0, 1], [[61, 61], [62, 62]]),
        ("hidden_first_sheet.xlsx", ["a"], [0, 1], [[100, 200]]),
        (
            "numbers_beside_an_interval.csv",
            ["value", "rain", "wind"],
            [0, 1],
            [[1, 10], [300, 300], [4, 4]],
        ),
    ],
)
def test_quantiles_and_intervals(file, variables, levels, first):
    table, _ = read_with_record(CASES / file)
    assert (list(table.variables), table.levels.tolist()) == (variables, levels)
    assert table.values[0].tolist() == first


@pytest.mark.parametrize(
    ("file", "by", "message"),
    [
        ("melted_with_units.csv", "g", "'lead' has the units 'mg/L', 'ug/L'"),
        ("three_units.csv", "g", "'kg', 'g', 'lb'"),
        ("unclosed_quotes.csv", "g", "Row 2 opens a quotation mark"),
        ("sodas_like.xml", None, "XML.* not read"),
    ],
)
def test_errors_name_the_cause(file, by, message):
    with pytest.raises(ValueError, match=message):
        read_table(CASES / file, by)


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("below_detection.csv", {"by": "g"}, "'<0.5'.*'lead'"),
        ("income_wide_k.csv", {"bounds": (0, 200_000)}, "Left out.*'No answer'"),
        ("list_column.parquet", {"by": "shop"}, "lists: 'tags'"),
        ("r_summary.csv", {}, "Left out.*'Mean'"),
    ],
)
def test_the_library_warns_of_what_it_leaves_out(file, options, message):
    with pytest.warns(UserWarning, match=message):
        read_table(CASES / file, **options)


def test_many_histograms_keep_their_moments():
    table = read_table(CASES / "many_histograms.csv")
    assert_allclose(table.describe().iloc[0, :2], [46_512, 51_375], atol=0.5)
    assert_allclose(pairwise_wasserstein(table[["c0", "c3"]])[0, 1], 16_485, atol=0.5)


def test_a_crew_does_not_depend_on_the_weights_of_another(save):
    alone = save("".join((CASES / "weights_leak.csv").read_text().splitlines(True)[:4]))
    together = read_table(CASES / "weights_leak.csv", "crew", "w")
    assert together["a"] == read_table(alone, "crew", "w")


def test_an_interval_beside_quartiles_stays_whole():
    values = read_table(CASES / "intervals_beside_quartiles.csv").values
    assert values[0, 0, [0, -1]].tolist() == [0, 100]


def test_whole_years_have_their_mean():
    assert_allclose(read_table(CASES / "age_long_whole_years.csv").describe()["mean"].iloc[0], 10)


def test_codes_and_budgets_are_attributes_and_cores_are_names(answer):
    table, _ = answer(CASES / "age_wide_with_extras.csv", "bounds")
    assert table.attributes.loc["Norvia"].to_dict() == {"code": 7, "budget": 812.5}
    assert answer(CASES / "laser_wide.csv", "variables")[0].objects == ("K-1", "K-2", "K-3")


def test_nothing_is_joined_or_dropped_on_a_guess():
    assert len(read_with_record(CASES / "quarters.csv")[0].variables) == 4
    assert read_table(CASES / "object_named_sum.csv").objects == ("Bolt", "Nut", "Sum")
    table, _ = read_with_record(CASES / "melted_with_a_year.csv", "g")
    assert table.variables == ("ph", "lead")
    assert table.values[0, :, -1].tolist() == [7.1, 210]


NAMES = ["NA", "007", "=SUM(A1)", " a", "", "two\r\nlines", 'say "so"', "North", "north"]


@pytest.mark.parametrize(
    ("file", "objects", "variables", "levels"),
    [
        (
            "awkward",
            [*NAMES, "A Total", "A", "Total"],
            ["0-4", "qmlib rows", "$I", "min"],
            [0, 1 / 3, 1],
        ),
        ("dates", ["2031-03-02", "2031-03-01", "2030-01-01"], ["value"], [0.1, 0.5, 0.9]),
        ("bins", ["0-4", "5-9", "Sum"], ["1", "2"], [0, 1]),
    ],
)
def test_files_saved_by_the_first_release_open_unchanged(file, objects, variables, levels):
    shape = (len(objects), len(variables), len(levels))
    expected = QuantileTable(
        np.arange(np.prod(shape)).reshape(shape) / 7, levels, objects, variables
    )
    assert read_table(CASES.with_name("saved_by_0.1.0") / f"{file}.csv") == expected
