"""scikit-learn's extra trees, without the cost of its forests."""

from typing import Any

import numpy as np
from sklearn import config_context

from qmlib.core.types import Floats


class ExtraTrees:
    """The trees that a forest with this seed would grow, of the given `kind`.

    A forest clones and checks its settings for every tree, which takes longer than a small tree.
    """

    def __init__(self, kind: Any, x: Floats, y: Any, count: int, seed: int, **options: Any) -> None:
        inputs = _single(x)
        seeds = np.random.RandomState(seed).randint(2**31 - 1, size=count)
        with config_context(skip_parameter_validation=True):
            trees = (kind(random_state=each, **options) for each in seeds)
            self._trees = [tree.fit(inputs, y, check_input=False).tree_ for tree in trees]

    def __call__(self, x: Floats) -> Floats:
        """The mean of the trees' answers, with a column for each class or output."""
        inputs = _single(x)
        total = sum(tree.predict(inputs) for tree in self._trees)
        return np.reshape(total, (len(x), -1)) / len(self._trees)


def _single(x: Floats) -> Any:
    """Trees work in single precision, and read one column at a time."""
    return x.clip(-1e30, 1e30, out=np.empty(x.shape, np.float32, order="F"))
