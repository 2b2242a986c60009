"""Learn known classes of objects, and say where a new one belongs."""

import math
import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted

from qmlib.core.container import one_per_object, require_container
from qmlib.core.estimators import Estimator
from qmlib.core.progress import progress
from qmlib.core.threads import in_threads, serial_blas
from qmlib.core.types import Floats, Labels
from qmlib.densities.density_set import Objects
from qmlib.prediction.class_features import DensityFeatures, TableFeatures
from qmlib.prediction.committee import MEMBERS, ROWS_PER_BATCH, Committee
from qmlib.prediction.pooling import Pooling
from qmlib.quantiles.table import QuantileTable
from qmlib.statistics.aspects import as_table_if_possible
from qmlib.statistics.coordinates import in_batches

FOLDS, MOST_CLASSES = 5, 1000
_MOST_CALIBRATED, _SHUFFLED = 5000, 500  # objects that set the temperatures, and the importances


class DistributionClassifier(ClassifierMixin, Estimator):
    """Classify objects by their distributions, with nothing to tune.

    The objects are dealt into five folds. For each fold, a committee learns from the other four:
    shrunk linear discriminants, extra trees and two kernel ridge regressions. The objects left
    out weight these members, calibrate their probabilities and measure the error. A new object gets
    the mean of the five committees' probabilities. A variable on which all the fitted objects agree
    is ignored.

    Parameters
    ----------
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    classes_ : array
    held_out_error_ : float
        The share of the objects that are misclassified when left out. An object that is alone in
        its class counts as an error. Near copies, such as neighbouring days, make it too low.
    baseline_error_ : float
        The error of always naming the commonest class.
    confusion_ : DataFrame, true classes × predicted classes
        The number of objects left out that went to each class.
    variable_importances_ : Series
        How much probability the true class loses, on average, when a variable is shuffled among
        the objects left out. Variables that repeat each other share it. Computed when first read.

    Examples
    --------
    >>> radius = np.r_[np.linspace(1, 2, 8), np.linspace(3, 4, 8)]
    >>> table = QuantileTable.from_intervals(5 - radius, 5 + radius)
    >>> model = DistributionClassifier().fit(table, ["narrow"] * 8 + ["wide"] * 8)
    >>> model.held_out_error_, model.baseline_error_
    (0.0, 0.5)
    >>> new = QuantileTable.from_intervals([4, 1.5, -50], [6, 8.5, 60])
    >>> model.predict(new)[:2].tolist()
    ['narrow', 'wide']
    >>> model.classify(new)["unfamiliar"].tolist()
    [False, False, True]
    """

    _plot_function = "plot_classifier"
    _parameter_constraints: ClassVar[dict[str, Any]] = {"random_state": ["random_state"]}

    def __init__(self, *, random_state: Any = 0) -> None:
        self.random_state = random_state

    def fit(self, objects: Objects, y: Any) -> Self:
        """Learn the classes `y`: a Series or dictionary by name, a list, or an attribute's name."""
        self._validate_params()
        self.__dict__.pop("variable_importances_", None)
        self.classes_, labels = _classes(one_per_object(y, require_container(objects), "class"))
        objects = as_table_if_possible(objects)
        sizes, random = np.bincount(labels), check_random_state(self.random_state)
        self._features = (
            TableFeatures() if isinstance(objects, QuantileTable) else DensityFeatures()
        )
        features = self._features.fit_transform(objects)

        order = random.permutation(len(labels))
        fold = np.empty(len(labels), int)
        fold[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % FOLDS
        fold[sizes[labels] == 1] = -1  # every committee must know every class
        seeds = random.randint(2**31 - 1, size=FOLDS)
        widths = self._features.coarse, self._features.middling

        def train(k: int) -> Committee:
            return Committee(features[fold != k], labels[fold != k], *widths, seeds[k])

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")  # small ones are fine
            self._committees = _in_parallel(train, range(FOLDS), "Learning")
        left_out = order[fold[order] >= 0]
        self._calibrate(features[left_out], labels[left_out], fold[left_out], sizes / len(labels))
        self.held_out_error_ = float(1 - np.trace(self.confusion_) / len(labels))
        self.baseline_error_ = float(1 - sizes.max() / len(labels))
        kept = np.sort(left_out[:_SHUFFLED] if len(left_out) else order)
        self._kept = self._features.measure(objects[kept]), labels[kept], fold[kept]
        return self

    def predict_proba(self, objects: Objects) -> Floats:
        """The probability of each class (objects × classes), in the order of `classes_`."""
        return self._judged(objects)[0]

    def predict(self, objects: Objects) -> NDArray[Any]:
        """The likeliest class of each object."""
        likeliest = self.predict_proba(objects).argmax(axis=1)
        return self.classes_[likeliest]

    def classify(self, objects: Objects) -> pd.DataFrame:
        """Each object's likeliest `class`, its `probability`, and whether it is `unfamiliar`.

        An unfamiliar object lies further from every class than 99% of the objects left out did.
        Its probabilities only compare the known classes, and it may belong to none of them.
        """
        probabilities, distances = self._judged(objects)
        columns = {
            "class": self.classes_[probabilities.argmax(axis=1)],
            "probability": probabilities.max(axis=1),
            "unfamiliar": distances > self._reach,
        }
        return pd.DataFrame(columns, objects.index)

    def score(self, objects: Objects, y: Any, sample_weight: Any = None) -> float:
        """The share of these objects that get their true class."""
        predicted, true = self.predict(objects), one_per_object(y, objects, "class")
        return float(np.average(predicted == true, weights=sample_weight))

    @cached_property
    def variable_importances_(self) -> pd.Series:
        check_is_fitted(self)
        measures, labels, fold = self._kept
        # A small set is shuffled up to five times over.
        random = np.random.default_rng(0)
        rows = np.tile(random.permutation(len(labels)), 5)[:_SHUFFLED]
        donors = random.permutation(rows)

        def true_probability(variable: int) -> float:
            shuffled = self._features.variable_of == variable
            features = self._features.standardise(
                np.where(shuffled, measures[donors], measures[rows])
            )
            evidence, _ = self._left_out(features, fold[rows])
            return self._pooling(evidence)[np.arange(len(rows)), labels[rows]].mean()

        variables = pd.Index(self._features.variables, name="variable")
        after = [true_probability(j) for j in progress(range(len(variables)), "Shuffling")]
        losses = true_probability(-1) - pd.Series(after, variables, name="importance")
        return losses.sort_values(ascending=False, kind="stable")

    def _judged(self, objects: Objects) -> tuple[Floats, Floats]:
        """The committees' mean probabilities, and their median distance to the nearest class."""
        check_is_fitted(self)
        measure, standardise = self._features.measure, self._features.standardise
        features = in_batches(
            lambda part: standardise(measure(part)),
            as_table_if_possible(objects),
            "Measuring objects",
        )

        def vote(rows: slice) -> tuple[Floats, Floats]:
            evidence, distances = zip(
                *(c.judge(features[rows]) for c in self._committees), strict=True
            )
            return np.mean([*map(self._pooling, evidence)], axis=0), np.median(distances, axis=0)

        votes = _in_parallel(vote, list(gen_batches(len(features), ROWS_PER_BATCH)), "Classifying")
        probabilities, distances = map(np.concatenate, zip(*votes, strict=True))
        return probabilities, distances

    def _left_out(self, features: Floats, fold: Labels) -> tuple[Floats, Floats]:
        """From the committee that never saw each object: its evidence, and its least distance."""
        evidence = np.zeros((MEMBERS, len(fold), len(self.classes_)))
        distances = np.zeros(len(fold))

        def judge(k: int) -> None:
            own = np.flatnonzero(fold == k)
            for rows in np.array_split(own, math.ceil(len(own) / ROWS_PER_BATCH)):
                evidence[:, rows], distances[rows] = self._committees[k].judge(features[rows])

        _in_parallel(judge, np.unique(fold[fold >= 0]), "Leaving objects out")
        return evidence, distances

    def _calibrate(self, features: Floats, labels: Labels, fold: Labels, shares: Floats) -> None:
        evidence, distances = self._left_out(features, fold)
        self._reach = np.quantile(distances, 0.99, method="higher") if len(labels) else np.inf
        self._pooling = Pooling(evidence[:, :_MOST_CALIBRATED], labels[:_MOST_CALIBRATED], shares)
        confusion = np.zeros((len(self.classes_),) * 2, int)
        for start in range(0, len(labels), ROWS_PER_BATCH):
            rows = slice(start, start + ROWS_PER_BATCH)
            np.add.at(confusion, (labels[rows], self._pooling(evidence[:, rows]).argmax(axis=1)), 1)
        axes = (pd.Index(self.classes_, name=name) for name in ("true", "predicted"))
        self.confusion_ = pd.DataFrame(confusion, *axes)


def _in_parallel(work: Callable[[Any], Any], tasks: Any, description: str) -> list[Any]:
    with serial_blas():
        return list(progress(in_threads(work, tasks), description, len(tasks)))


def _classes(y: NDArray[Any]) -> tuple[NDArray[Any], Labels]:
    """The classes in order, and each object's place among them."""
    if y.dtype.kind == "f" and (y != y.round()).any():
        raise ValueError(
            f"The classes include {y[y != y.round()][0]:g}, which looks like a measurement. "
            "To predict a number, use WassersteinRegression or LookupTableRegressor."
        )
    labels, classes = pd.factorize(y, sort=True)
    if len(classes) < 2:
        raise ValueError(f"All the objects are in one class, {str(classes[0])!r}.")
    if len(classes) > MOST_CLASSES:
        raise ValueError(f"There are {len(classes):,} classes; the limit is {MOST_CLASSES:,}.")
    return classes, labels
