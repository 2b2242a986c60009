import numpy as np
from numpy.testing import assert_allclose

from qmlib.datasets.synthetic import student_classes, uniform_classes


def test_example_1_has_the_papers_intervals_with_four_shifts_in_all():
    ends = uniform_classes()[0].to_quantiles([0, 1]).values[[0, 49, 50, 99], 0]
    shifts = (ends - [[0, 200], [196, 445], [800, 1000], [555, 804]]) * [[1], [1], [-1], [-1]]
    assert ((shifts > 0) & (shifts < 4)).all()
    assert_allclose(shifts[[0, 2]], shifts[[1, 3]], atol=1e-6)
    assert len(np.unique(shifts.round(4))) == 4


def test_the_second_class_takes_its_share_from_its_partner():
    plain, mixed = uniform_classes(0)[0].masses, uniform_classes(0.2)[0].masses
    assert_allclose(mixed, np.vstack([plain[:50], 0.2 * plain[:50] + 0.8 * plain[50:]]))


def test_each_student_class_is_an_l_that_starts_with_its_corner():
    means = np.reshape([each.loc for each in student_classes(1.5)[0].values()], (3, 3, 2))
    arms = means[:, 1:] - means[:, :1]
    assert_allclose(arms @ arms.transpose(0, 2, 1), [1.5**2 * np.eye(2)] * 3, atol=1e-12)
