import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from qmlib import QuantileTable

LEVELS = [0, 0.1, 1 / 3, 0.5, 0.8, 1]
from_samples = QuantileTable.from_samples
frames = st.lists(
    st.tuples(st.sampled_from("cab"), st.integers(-9, 9), st.floats(-9, 9), st.integers(1, 30)),
    min_size=1,
).map(lambda rows: pd.DataFrame(rows, columns=["g", "x", "y", "w"]))


@given(frames)
def test_quantiles_equal_those_of_pandas(frame):
    frame = pd.concat([frame.assign(y=np.nan), frame])
    expected = frame.groupby("g", sort=False).quantile(LEVELS)
    table = from_samples(frame, "g", LEVELS)
    assert table.objects == tuple(frame["g"].unique())
    assert_allclose(table.quantile_vectors, expected, atol=1e-12)


@given(frames, st.sampled_from([LEVELS, None]))
def test_whole_weights_equal_repeated_rows(frame, levels):
    repeated = from_samples(
        frame.loc[frame.index.repeat(frame["w"])].drop(columns="w"), "g", levels
    )
    ignored = [frame.assign(x=99, w=0), frame.assign(x=np.nan, y=np.nan)]
    weighted = from_samples(pd.concat([frame, *ignored]), "g", levels, "w")
    assert_array_equal(weighted.levels, repeated.levels)
    assert_allclose(weighted.values, repeated.values, atol=1e-9)


def test_fractional_weights_have_no_unit():
    frame = pd.DataFrame({"g": "a", "x": [5, 1, 9, 2], "w": [0.5, 1, 1.5, 0.5]})
    scaled = from_samples(frame.assign(w=frame["w"] / 7), "g", LEVELS, "w")
    assert_allclose(scaled.values, from_samples(frame, "g", LEVELS, "w").values)
    assert_allclose(scaled.values[0, 0], np.quantile(frame["x"].repeat([1, 2, 3, 1]), LEVELS))


def test_several_columns_name_a_group():
    frame = pd.DataFrame({"g": list("baab"), "h": [1, 2, 1, 1], "x": [1, 2, 3, 4], "t": "text"})
    table = from_samples(frame, ["g", "h"], [0, 1])
    assert (table.objects, table.variables) == (("b / 1", "a / 2", "a / 1"), ("x",))
    assert_array_equal(table.values[:, 0], [[1, 4], [2, 2], [3, 3]])


def test_small_and_nullable_types_do_not_overflow():
    columns = {"x": np.int8([-100, 0, 100]), "y": pd.array([1, None, 3], "Int64")}
    table = from_samples(pd.DataFrame({"g": "a", **columns}).drop(1), "g", [0, 0.5])
    assert_array_equal(table.values[0], [[-100, 0], [1, 2]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": [1, np.inf]}, "Row 1, column 'x'.*infinite"),
        ({"x": [1, np.nan]}, "Object 'b', variable 'x': there are no values"),
        ({"g": ["a", None]}, "Row 1 has no 'g'"),
        ({"w": [1, -1]}, "Row 1, column 'w'"),
        ({"w": [1, np.nan]}, "Row 1, column 'w'"),
        ({"x": "text"}, "numeric columns"),
    ],
)
def test_bad_rows_are_named(change, message):
    frame = pd.DataFrame({"g": ["a", "b"], "x": [1, 2], "w": 1} | change)
    with pytest.raises(ValueError, match=message):
        from_samples(frame, "g", weights="w")
