"""Streaming linear models, with the methods of scikit-learn and of river."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from . import _native
from ._cells import Doubles, is_missing
from ._estimator import Labels, OnlineEstimator, merge
from ._features import Layout
from ._labels import known_label, marked_labels
from ._linear import (
    CLASS_LOSSES,
    LinearModel,
    listed_labels,
    name_of,
    scan_labels,
    sorted_labels,
    spelling_of,
)
from ._options import with_options_of
from ._river import register_with_river

__all__ = ["OnlineClassifier", "OnlineRegressor", "merge"]

Row = Mapping[Any, Any]
ROWS_TO_GUESS_FROM = 1000


@with_options_of("learn")
class OnlineRegressor(_native.RegressorByOne, RegressorMixin, OnlineEstimator):  # type: ignore[misc]
    """A linear model of a quantity, learned in one pass with nothing to tune or scale.

    The loss is squared, unless it is given. `passes`, `shuffle` and `seed` are for `fit`.
    """

    def _read_labels(self, y: NDArray[Any]) -> Labels:
        values = _native.as_doubles(y)
        if not np.isfinite(values).all():
            raise ValueError(f"row {np.isfinite(values).argmin()}: y contains NaN or infinity")
        return Labels(values)

    def _start(self, options: dict[str, Any], layout: Layout, classes: Any) -> LinearModel:
        if self.loss in CLASS_LOSSES:
            raise ValueError(f"the loss {self.loss} is for classes: use OnlineClassifier")
        return LinearModel(options | {"loss": self.loss or "squared"}, layout)

    def partial_fit(
        self, X: Any, y: ArrayLike | None = None, sample_weight: Any = None
    ) -> "OnlineRegressor":
        """Go on learning, a row at a time in order. A failure keeps the rows before it."""
        self._learn(X, y, sample_weight, None, "stream")
        return self

    def predict(self, X: Any) -> Doubles:
        """Predict new rows, as `bregman predict` does."""
        return self._fitted.predict(X, self)[:, 0]

    def _learn_carefully(self, x: Row, y: float, w: float | None) -> None:
        """For `learn_one`, at the first row and after a parameter has been set."""
        linear = self.__dict__.get("_linear")
        if linear is None:
            made = self._first_row(x, None)
            made.learn_one(x, y, w)
            if (linear := self.__dict__.setdefault("_linear", made)) is made:
                return
        if linear.outdated:
            self._refuse_changes(linear)
        linear.learn_one(x, y, w)


def _has_probabilities(estimator: "OnlineClassifier") -> bool:
    return estimator.loss != "hinge"


@with_options_of("learn")
class OnlineClassifier(_native.ClassifierByOne, ClassifierMixin, OnlineEstimator):  # type: ignore[misc]
    """A linear classifier, learned in one pass with nothing to tune or scale.

    The loss is logistic for two classes and softmax for more, unless it is given. `passes`,
    `shuffle` and `seed` are for `fit`.
    """

    _multiclass = True  # river asks

    @property
    def classes_(self) -> NDArray[Any]:
        return sorted_labels(self._fitted.names)

    def _read_labels(self, y: NDArray[Any]) -> Labels:
        if y.dtype.kind in "Of" and any(map(is_missing, set(y.tolist()))):
            raise ValueError("y contains NaN or None: leave those rows out")
        if y.dtype.kind == "f" and not np.isfinite(y).all():
            raise ValueError("y contains infinity")
        classes, places = _distinct(y)
        if y.dtype.kind not in "biu":
            check_classification_targets(np.resize(classes, 3 * len(classes)))
        return Labels(places.astype(np.float64), classes)

    def _start(self, options: dict[str, Any], layout: Layout, classes: Any) -> LinearModel:
        if self.loss not in (None, *CLASS_LOSSES):
            raise ValueError(f"a classifier's loss is logistic, softmax or hinge, not {self.loss}")
        listed = options["classes"]
        if listed is not None:
            classes = listed_labels(listed) if isinstance(listed, str) else listed
        labels = np.asarray(classes).tolist() if isinstance(classes, np.ndarray) else list(classes)
        names = [name_of(label) for label in labels]
        loss = self.loss or ("logistic" if len(labels) <= 2 else "softmax")
        if len(labels) > 2 and loss != "softmax":
            raise ValueError(f"the loss {loss} is for two classes, not {len(labels)}: use softmax")
        can_list = listed is not None and not any("," in n or n != n.strip("+ ") for n in names)
        positive = None if self.positive is None else name_of(self.positive)
        settled = {"loss": loss, "classes": names if can_list else None, "positive": positive}
        linear = LinearModel(options | settled, layout)
        scan_labels(linear._model, names, np.arange(len(names), dtype=np.float64))
        linear.add_classes(labels)
        return linear

    def _name_classes(self, linear: LinearModel, labels: Labels, classes: Any) -> list[str]:
        assert labels.classes is not None
        if classes is not None and set(map(name_of, classes)) != set(linear.names.values()):
            raise ValueError(f"classes={classes!r:.200} is not the same as on the first call")
        if len(linear.names) < 2 and linear.labels.count(None) != 1 and linear.loss != "softmax":
            raise ValueError("y has only 1 class: give more rows, or name all with classes=")
        known = set(linear.names.values())
        names = [linear.names.get(label) or name_of(label) for label in labels.classes.tolist()]
        pairs = zip(labels.classes.tolist(), names, strict=True)
        linear.add_classes(label for label, name in pairs if name not in known)
        return names

    def partial_fit(
        self, X: Any, y: ArrayLike | None = None, classes: Any = None, sample_weight: Any = None
    ) -> "OnlineClassifier":
        """Go on learning, a row at a time in order. A failure keeps the rows before it.

        The first call needs `classes`, unless its rows have them all or loss="softmax".
        """
        self._learn(X, y, sample_weight, classes, "stream")
        return self

    def _by_class(self, X: Any, scores: bool, absent: float) -> tuple[NDArray[Any], Doubles]:
        """The classes, and a column for each."""
        linear = self._fitted
        with linear._model:
            found, classes, labels = linear.predict(X, self, scores), self.classes_, linear.labels
        if found.shape[1] < len(labels):
            found = np.hstack([-found, found])
        columns = np.full((len(found), len(classes)), absent)
        for place, label in enumerate(classes.tolist()):
            if label in labels:
                columns[:, place] = found[:, labels.index(label)]
        return classes, columns

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each new row, as `bregman predict` gives it."""
        classes, scores = self._by_class(X, True, -np.inf)
        return np.asarray(classes[scores.argmax(axis=1)])

    def decision_function(self, X: Any) -> Doubles:
        """Each class's score or, for two, how far the second's is ahead."""
        classes, scores = self._by_class(X, True, -np.inf)
        if len(classes) != 2:
            return scores
        return scores[:, 1] - scores[:, 0] if self._fitted.loss == "softmax" else scores[:, 1]

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Doubles:
        """The probability of each of `classes_`."""
        return self._by_class(X, False, 0.0)[1]

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Doubles:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self._by_class(X, False, 0.0)[1])

    # ---- One row at a time ----

    def _learn_carefully(self, x: Row, y: Any, w: float | None) -> None:
        """For `learn_one`, whenever the model, the loss or the classes may have to change."""
        linear = self.__dict__.get("_linear")
        if linear is not None and linear.outdated:
            self._refuse_changes(linear)
        if linear is None:
            made = self._start_stream(x, y, y in (0, 1, -1))
            self._learn_new(made, x, y, w)
            if (linear := self.__dict__.setdefault("_linear", made)) is made:
                return
        with linear._model:
            if linear is self._linear:
                self._learn_new(linear, x, y, w)
                return
        self._learn_carefully(x, y, w)  # another thread has just changed the loss

    def _start_stream(self, x: Row, y: Any, binary: bool) -> LinearModel:
        open_loss = self.loss is None and self.classes is None and self.positive is None
        starter = self if not open_loss or binary else type(self)(**self.get_params())
        if starter is not self:
            starter.loss = "softmax"
        truth = isinstance(y, bool | np.bool_)
        linear = self._take(starter._first_row(x, [False, True] if truth else [y]))
        linear.first_rows = [] if open_loss and binary and not truth else None
        return linear

    def _learn_new(self, linear: LinearModel, x: Row, y: Any, w: float | None) -> None:
        """The slow way, for a class that may be new and for rows that may be needed again."""
        if isinstance(y, float | np.floating) and not float(y).is_integer():
            raise ValueError(f"the label {y} is no class: use OnlineRegressor for quantities")
        if self.missing is not None and marked_labels(np.array([y]), self.missing, linear)[0]:
            return
        rows, declared = linear.first_rows, list(linear.names)
        y = known_label(y, declared, spelling_of(linear.layout, linear))
        if rows is not None and y not in declared and not _is_binary({*declared, y}):
            softmax = self._start_stream(x, rows[0][1] if rows else y, False)
            for row in [*rows, (x, y, w)]:
                self._learn_new(softmax, *row)
            self._linear = softmax
            return
        if y in linear.labels and y is not None:
            linear.learn_one(x, linear.names[y], w)
        else:
            name = linear.names.get(y) or name_of(y)
            try:
                linear.add_classes([] if name in linear.names.values() else [y])
                linear.learn_one(x, name, w)
            finally:
                linear.keep_learned_classes(declared)
        if rows is not None:
            copy = {key: dict(v) if isinstance(v, dict) else v for key, v in x.items()}
            rows.append((copy, y, w))
            linear.first_rows = rows if len(rows) < ROWS_TO_GUESS_FROM else None


def _distinct(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The classes in order, and each row's place among them. Two numbers need no sorting."""
    if y.dtype.kind in "biuf" and len(y) > 0:
        ends = np.array([y.min(), y.max()])
        high = y == ends[1]
        if ends[0] != ends[1] and (high | (y == ends[0])).all():
            return ends, high
    return np.unique(y, return_inverse=True)


def _is_binary(labels: set[Any]) -> bool:
    return labels <= {0, 1} or labels <= {-1, 1}


register_with_river(Classifier=OnlineClassifier, Regressor=OnlineRegressor)
