"""What the classifier and the regressor share."""

import abc
import copy
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import column_or_1d

from . import _native
from ._arrow import Batch, for_each_batch, is_stream, read_values
from ._cells import Doubles, library_of
from ._features import Layout, Rows, layout_of, read_input
from ._frames import named_columns
from ._labels import join_spellings, marked_labels
from ._learner import Path
from ._linear import LinearModel, is_sorted, listed_labels, merge_models, spelling_of
from ._options import keywords_of
from ._results import Summary
from ._river import RiverEstimator
from ._totals import ends_with_total

Self = TypeVar("Self", bound="OnlineEstimator")
# All the rows; the next of a stream; or some in no particular order, learned far from the user.
Part = Literal["whole", "stream", "partition"]
PARAMETERS = frozenset([*keywords_of("learn"), "passes", "shuffle", "seed"]) - {"width"}
Names = str | Sequence[str] | None


class Coefficient(NamedTuple):
    """What one unit of a feature adds to the score, and what its whole range adds."""

    name: str
    of_class: str | None
    weight: float
    effect: float


class Labels(NamedTuple):
    """Quantities or, with `names`, each row's place among the classes."""

    values: Doubles
    classes: NDArray[Any] | None = None


class OnlineEstimator(BaseEstimator, RiverEstimator, abc.ABC):  # type: ignore[misc]
    _linear: LinearModel
    missing: Any = None  # which an estimator that release 0.1 pickled does not have
    nonlinear = False  # nor this
    text: Names = None  # nor this

    def __init__(
        self,
        loss: str | None = None,
        *,
        rule: str | None = None,
        set: str | None = None,
        step: str | None = None,
        l1: float | None = None,
        l2: float | None = None,
        bits: int = 18,
        quadratic: str | Sequence[str | Sequence[str]] | None = None,
        ngram: int | str = 1,
        nonlinear: bool = False,
        no_bias: bool = False,
        hindsight: bool = False,
        target: str | None = None,
        id: str | None = None,
        ignore: Names = None,
        categorical: Names = None,
        text: Names = None,
        weight: str | None = None,
        missing: Any = None,
        positive: Any = None,
        classes: Any = None,
        passes: int = 1,
        shuffle: bool | None = None,
        seed: int = 0,
        kernels: str | None = None,
    ) -> None:
        self.loss, self.rule, self.set, self.step = loss, rule, set, step
        self.l1, self.l2, self.bits, self.no_bias = l1, l2, bits, no_bias
        self.quadratic, self.ngram, self.hindsight = quadratic, ngram, hindsight
        self.nonlinear = nonlinear
        self.target, self.id, self.weight = target, id, weight
        self.ignore, self.categorical, self.missing = ignore, categorical, missing
        self.text, self.positive, self.classes = text, positive, classes
        self.passes, self.shuffle, self.seed, self.kernels = passes, shuffle, seed, kernels

    # ---- The fitted state, which is one object so that threads see all of it or none ----

    @property
    def _fitted(self) -> LinearModel:
        if "_linear" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} has learned nothing yet: call fit")
        return self._linear

    def _take(self, linear: LinearModel) -> LinearModel:
        """Note the parameters that a new model stands for."""
        linear.parameters = {name: _plain(getattr(self, name, None)) for name in PARAMETERS}
        return linear

    def __setattr__(self, name: str, value: object) -> None:
        """`learn_one` has no time to compare the parameters, unless one has been set."""
        linear = self.__dict__.get("_linear")
        if linear is not None and name in PARAMETERS:
            if linear.parameters is None:
                self._take(linear)
            linear.outdated = True
        super().__setattr__(name, value)

    def _refuse_changes(self, linear: LinearModel) -> None:
        for name, before in (linear.parameters or {}).items():
            now = _plain(getattr(self, name, None))
            if now != before and now != linear._model.option(name.replace("_", "-")):
                raise ValueError(
                    f"{name} has changed from {before!r:.80} to {now!r:.80}, but a model goes on "
                    "as it began: set it back, or call fit to start afresh"
                )
        linear.outdated = False

    def __sklearn_is_fitted__(self) -> bool:
        return "_linear" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def __copy__(self: Self) -> Self:
        twin = type(self)(**self.get_params())
        if self.__sklearn_is_fitted__():
            twin._linear = copy.copy(self._linear)
        return twin

    @property
    def n_features_in_(self) -> int:
        if self._fitted.layout.width is None:
            raise AttributeError("the model's features come and go, so have no fixed number")
        return self._fitted.layout.width

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        if self._fitted.layout.names is None:
            raise AttributeError("the model did not learn from named columns")
        return np.array(self._fitted.layout.names, object)

    def summary(self) -> Summary:
        """What `bregman learn` prints as JSON. Its `mean_loss` is progressive."""
        return self._fitted.summary()

    def certificate(self) -> Summary:
        """The regret against fixed linear models, and its bound.

        `regret` is exact under the squared loss with up to 64 features, and otherwise needs
        hindsight=True. Without it, `bound` covers the models in `box`.
        """
        return self._fitted.certificate()

    def effects(self) -> dict[str, float]:
        """The leading columns, each with the standard deviation that it gives the saved score.

        `summary()["effects"]` also has their curves.
        """
        return {item["column"]: item["effect"] for item in self.summary()["effects"]}

    def coefficients(self, most: int | None = None) -> list[Coefficient]:
        """The weights that are not 0, by name, those of the greatest effect first."""
        found = _native.coefficients(self._fitted._model, 2**62 if most is None else most)
        return [Coefficient(*coefficient) for coefficient in found]

    def save(self, path: Path) -> None:
        """Write the model as the command does. The file is replaced whole or not at all."""
        self._fitted.save(path)

    # ---- Learning ----

    @abc.abstractmethod
    def _read_labels(self, y: NDArray[Any]) -> Labels: ...

    @abc.abstractmethod
    def _start(self, options: dict[str, Any], layout: Layout, classes: Any) -> LinearModel: ...

    def _name_classes(self, linear: LinearModel, labels: Labels, classes: Any) -> list[str] | None:
        return None

    def _options(self, layout: Layout, y: object = None) -> dict[str, Any]:
        options = {name: getattr(self, name, None) for name in keywords_of("learn")}
        if layout.names is None:
            options |= {"target": None, "width": layout.width}
        elif self.target is None:
            name = getattr(y, "name", None)
            name = name if isinstance(name, str) and name.strip() else "target"
            while name.strip().lower() in (own.strip().lower() for own in layout.names):
                name += "_"
            options["target"] = name
        return options

    def _layout(self, X: Any) -> Layout:
        layout = layout_of(X, vars(self))
        if layout.names is None or self.target is None:
            return layout
        names = tuple(name for name in layout.names if not _same(name, self.target))
        return Layout("column", len(names), names)

    def _target(self, X: Any, y: Any) -> NDArray[Any]:
        for name, column in (named_columns(X) or ()) if y is None and self.target else ():
            y = column if _same(str(name), self.target or "") else y
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
                + (f" and X has no column {self.target!r}" if self.target else "")
            )
        if isinstance(y, np.ma.MaskedArray) and np.any(y.mask):
            raise ValueError("y has masked labels: leave those rows out")
        if library_of(y) == "pandas" and not getattr(y, "hasnans", True):
            y = y.to_numpy()  # scikit-learn would turn nullable classes into floats
        is_plain = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuf"
        labels: NDArray[Any] = np.ascontiguousarray(y) if is_plain else column_or_1d(y, warn=True)
        return labels

    def _learn(self, X: Any, y: Any, weights: Any, classes: Any, part: Part) -> None:
        afresh = part == "whole" or not self.__sklearn_is_fitted__()
        if not afresh:
            self._refuse_changes(self._linear)
        y, weights = read_values(y), read_values(weights)
        finds_classes = afresh and is_classifier(self) and classes is None and self.classes is None
        if is_stream(X) and not finds_classes and self._needs_each_row_once(part, weights):
            learner = type(self)(**self.get_params()) if part == "whole" else self
            learner._learn_stream(X, y, weights, classes)
            self._linear = learner._linear
        else:
            self._learn_rows(X, y, weights, classes, part)
        if afresh and part != "partition":
            self._linear.summary()  # for its warnings

    def _needs_each_row_once(self, part: Part, weights: Any) -> bool:
        """Left to itself, `fit` shuffles sorted rows. It also checks the weights as a whole."""
        shuffle = _read_shuffle(self.shuffle)
        if part == "whole":
            return shuffle is False and self.passes == 1 and weights is None
        return not shuffle

    def _learn_stream(self, X: Any, y: Any, weights: Any, classes: Any) -> None:
        def learn(batch: Batch) -> int:
            own = [_beside(batch, values) for values in (y, weights)]
            self._learn_rows(batch, own[0], own[1], None if batch.first else classes, "stream")
            return batch.rows

        rows = sum(for_each_batch(X, learn))
        if any(np.ndim(values) and len(values) > rows for values in (y, weights)):
            raise ValueError(f"X has only {rows} rows, and there are more labels or weights")

    def _learn_rows(self, X: Any, y: Any, weights: Any, classes: Any, part: Part) -> None:
        whole = part == "whole"
        X = read_input(X, self)
        fitted = None if whole else vars(self).get("_linear")
        labels = self._unmarked_labels(self._target(X, y), fitted)
        layout = fitted.layout if fitted else self._layout(X)
        if labels.classes is not None:
            listed = self.classes if classes is None else classes
            known = fitted.names if fitted else listed_labels(listed)
            labels = Labels(*join_spellings(*labels, known, spelling_of(layout, fitted)))
        feed = partial(self._feed, X, labels, weights, classes, part)
        if fitted:
            feed(fitted)
            return
        options = self._options(layout, y) | ({} if classes is None else {"classes": classes})
        made = self._take(self._start(options, layout, labels.classes))
        if pilot := self.__dict__.pop("_pilot", None):  # a shard of bregman.dask
            _native.borrow_tiles(made._model, pilot._model)
        feed(made)
        if whole and self._may_shuffle(X) and _native.is_sorted(made._model):
            made = self._take(self._start(options, layout, labels.classes))
            feed(made, shuffled=True)
        if whole:
            self._linear = made
        elif self.__dict__.setdefault("_linear", made) is not made:  # another thread came first
            feed(self._linear)

    def _unmarked_labels(self, y: NDArray[Any], fitted: LinearModel | None) -> Labels:
        """A label that `missing` names is NaN, so its row teaches nothing."""
        if self.missing is None or not (marked := marked_labels(y, self.missing, fitted)).any():
            return self._read_labels(y)
        labels, values = self._read_labels(y[~marked]), np.full(len(y), np.nan)
        values[~marked] = labels.values
        return Labels(values, labels.classes)

    def _may_shuffle(self, X: Any) -> bool:
        """The library sees a frame's columns, but its times may be in its index."""
        index: Any = getattr(X, "index", None)
        has_times = getattr(index, "inferred_type", None) in ("datetime64", "period", "date")
        return self.shuffle is None and not (has_times and index.is_monotonic_increasing)

    def _feed(
        self,
        X: Any,
        labels: Labels,
        weights: Any,
        classes: Any,
        part: Part,
        linear: LinearModel,
        shuffled: bool = False,
    ) -> None:
        whole = part == "whole"
        with linear._model as model:
            rows = Rows(X, linear.layout, model, self)
            weights = _read_weights(weights, rows.count, whole)
            if len(labels.values) != rows.count:
                raise ValueError(f"X has {rows.count} rows, but y has {len(labels.values)}")
            shuffled = shuffled or bool(_read_shuffle(self.shuffle))
            declared = list(linear.names)
            names = self._name_classes(linear, labels, classes)
            if part == "partition" and self.shuffle is None:
                shuffled = is_sorted(names, labels.values)
            if (
                names is None
                and whole
                and rows.frame
                and ends_with_total(rows.frame, labels.values)
            ):
                labels = Labels(np.append(labels.values[:-1], np.nan), None)
            if names is None:
                _native.watch_numbers(model, model.option("target") or "y", labels.values)
            passes = _read_count("passes", self.passes if whole else 1, least=1)
            seed = _read_count("seed", self.seed, least=0)

            def make_pass(number: int, again: bool) -> None:
                order = _native.shuffled(rows.count, seed, number) if shuffled else None
                linear.learn(rows, labels.values, names, weights, order, again)

            if not whole:
                _native.expect_stream(model)
            try:
                make_pass(0, again=False)
                if whole and not shuffled and self._may_shuffle(X):
                    shuffled = _native.restart_if_spoiled(model)
                    if shuffled:
                        make_pass(0, again=True)
                for number in range(1, passes):
                    make_pass(number, again=True)
            finally:
                if names:
                    linear.keep_learned_classes(declared)
            if part == "stream" and rows.strangers(linear.layout):
                linear.summary()  # which warns of them

    def fit(self: Self, X: Any, y: ArrayLike | None = None, sample_weight: Any = None) -> Self:
        """Learn afresh from an array, a sparse matrix, a frame or a list of dicts.

        NaN in X is a missing value. Rows that y or a column sorts or groups are shuffled, unless
        they have a rising time, or shuffle=False. With `target`, y may be that column of X.
        """
        self._learn(X, y, sample_weight, None, "whole")
        return self

    def _first_row(self, x: Any, classes: Any) -> LinearModel:
        layout = self._layout([_native.as_dict(x)])
        return self._take(self._start(self._options(layout), layout, classes))

    @classmethod
    def _around(cls: type[Self], linear: LinearModel) -> Self:
        """An estimator whose parameters are the model's options."""
        estimator = cls()
        for name, default in estimator.get_params().items():
            text = linear._model.option(name.replace("_", "-"))
            if text is not None and name != "kernels":
                setattr(estimator, name, _as_parameter(name, text, default))
        estimator._linear = estimator._take(linear)
        return estimator


def merge(estimators: Sequence[Self]) -> Self:
    """Join estimators that learned separate shards under the same options into a new one.

    It can go on learning, but has no certificate. Shuffle the rows before they are divided.
    """
    estimators = list(estimators)
    if not estimators or not all(isinstance(each, OnlineEstimator) for each in estimators):
        raise TypeError("merge takes a list of one or more OnlineClassifier or OnlineRegressor")
    merged = type(estimators[0])(**estimators[0].get_params())
    for estimator in estimators:
        estimator._refuse_changes(estimator._fitted)
    merged._linear = merged._take(merge_models([estimator._fitted for estimator in estimators]))
    return merged


def _as_parameter(name: str, text: str, default: object) -> object:
    if isinstance(default, bool):
        return text == "yes"
    if isinstance(default, int):
        return int(float(text))
    return float(text) if name in ("l1", "l2") else text


def _plain(value: Any) -> Any:
    """A copy of a parameter that can be compared, whichever kind of sequence held it."""
    if isinstance(value, str | Mapping) or not isinstance(value, Collection):
        return value
    return [_plain(item) for item in value]


def _beside(batch: Batch, values: Any) -> Any:
    """A batch's part of the labels or the weights of a whole stream."""
    if values is None or np.isscalar(values):
        return values
    if len(values) < batch.first + batch.rows:
        raise ValueError(f"X has more rows than the {len(values)} labels or weights")
    return values[batch.first : batch.first + batch.rows]


def _same(name: str, other: str) -> bool:
    return _native.normal_text(name).strip().lower() == _native.normal_text(other).strip().lower()


def _read_shuffle(shuffle: object) -> bool | None:
    if shuffle not in (None, True, False, "yes", "no"):
        raise ValueError(f"shuffle takes True, False or None, not {shuffle!r}")
    return None if shuffle is None else shuffle in (True, "yes")


def _read_count(name: str, count: object, least: int) -> int:
    if not isinstance(count, int | np.integer) or count < least:
        raise ValueError(f"{name} takes a whole number, {least} or more, not {count!r}")
    return int(count)


def _read_weights(sample_weight: Any, count: int, whole: bool) -> Doubles | None:
    if sample_weight is None:
        return None
    weights = _native.as_doubles(sample_weight)
    weights = np.full(count, weights) if np.isscalar(sample_weight) else weights
    if weights.shape != (count,):
        raise ValueError(f"sample_weight must have the shape ({count},), not {weights.shape}")
    if whole and not weights.any():
        raise ValueError("every sample weight is zero, so nothing can be learned")
    return weights
