from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qmlib.clustering.validity import (
    error_rate,
    errors_over_seeds,
    match_clusters,
    misplaced,
    with_spread,
)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), min_size=1, max_size=20))
def test_error_is_that_of_the_best_of_all_matchings(pairs):
    truth, labels = np.array(pairs).T
    best = min(np.mean(np.array(to)[labels] != truth) for to in permutations(range(4)))
    assert error_rate(truth, labels) == pytest.approx(best)


def test_a_split_class_loses_its_smaller_piece():
    assert misplaced(list("aaabb"), [7, 7, 3, 5, 5]).tolist() == [False, False, True, False, False]


def test_one_cluster_misplaces_all_but_the_largest_class():
    assert error_rate(list("abbbc"), [0] * 5) == 0.4


def test_matches_come_in_the_order_of_the_classes():
    assert list(match_clusters(list("bbaac"), [0, 0, 2, 2, 1]).items()) == [
        (2, "a"),
        (0, "b"),
        (1, "c"),
    ]


@pytest.mark.parametrize(("truth", "labels"), [([1, 2], [1]), ([], []), ([[1]], [[1]])])
def test_unpaired_labels_are_refused(truth, labels):
    with pytest.raises(ValueError, match="one entry an object"):
        error_rate(truth, labels)


def test_methods_get_the_seed_and_the_count_and_errors_show_their_spread():
    methods = {
        "right": lambda objects, count, seed: objects % count,
        "slips": lambda objects, count, seed: (objects + (objects < seed)) % count,
    }
    errors = errors_over_seeds(methods, lambda seed: (np.arange(10), list("ab") * 5), [0, 1, 5])
    assert errors.loc["slips"].tolist() == [0, 10, 50]
    assert with_spread(errors).to_dict() == {"right": "0.0", "slips": "20.0 (0.0–50.0)"}
