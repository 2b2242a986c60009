import numpy as np
import pytest
from scipy import stats

from qmlib import QuantileTable
from qmlib.prediction.held_out import held_out_predictions, margins, working_sample


def numbered(count):
    return QuantileTable(np.arange(count)[:, None, None] + np.zeros(2), (0, 1), None, ["y"])


@pytest.mark.parametrize("count", [2, 20, 21, 201])
def test_each_object_is_predicted_once_by_a_model_that_never_saw_it(count):
    def own_number(seen, response, unseen):
        assert len(set(seen.objects) | set(unseen.objects)) == len(seen) + len(unseen) == count
        return unseen.values[:, 0]

    table = numbered(count)
    assert np.array_equal(held_out_predictions(table, "y", own_number), table.values[:, 0])


def test_a_large_table_is_sampled_evenly_along_the_response():
    sample = working_sample(numbered(21_000)[::-1], "y")
    assert sample.values[:, 0, 0].tolist() == list(range(1, 21_000, 3))


def test_margins_of_equal_errors_are_widened_by_students_t():
    errors = np.array([[2.0, -2], [-2, 2], [2, 2], [-2, -2]])
    found = margins(errors, np.arange(8.0).reshape(4, 2), np.zeros((1, 2)), 0.9)
    assert found == pytest.approx(2 * stats.t.ppf(0.95, 3) / stats.norm.ppf(0.95))


def test_margins_follow_the_level_and_the_size_of_the_prediction():
    rng = np.random.default_rng(0)
    held_out = rng.uniform(1, 5, (4000, 2))
    errors = rng.normal(size=held_out.shape) * held_out * [1, 3]
    asked = np.array([[2.0, 2], [4, 4]])
    assert margins(errors, held_out, asked, 0.9) == pytest.approx(1.645 * asked * [1, 3], rel=0.12)
