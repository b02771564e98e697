"""The state of a fitted estimator: a linear model, its layout and its classes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrow import for_each_batch
from ._cells import Doubles, as_text
from ._features import Layout, Order, Rows, check_keys, layout_in, read_input, take
from ._labels import Spelling, known_label
from ._learner import Learner
from ._options import format_options

CLASS_LOSSES = ("logistic", "hinge", "softmax")
NATIVE_FIELDS = ("outdated", "takes_any_dict", "streaming", "first_rows", "names", "labels", "loss")


def name_of(label: Any) -> str:
    """A class's name as the library keeps it, where "3.0" is "3"."""
    name = as_text(label)
    if name is None or name == "":
        raise ValueError("a label is missing: leave that row out")
    return re.sub(r"^(-?[0-9]+)\.0*$", r"\1", name)


def labels_named(names: Sequence[str]) -> list[Any]:
    """A file keeps only the classes' names, so numbers and truth values are read back as such."""
    if all(re.fullmatch(r"0|-?[1-9][0-9]*", name) for name in names):
        return [int(name) for name in names]
    if set(names) <= {"True", "False"}:
        return [name == "True" for name in names]
    return list(names)


def listed_labels(classes: Any) -> list[Any]:
    """Those of the parameter `classes`, which may be None."""
    if classes is None:
        return []
    return labels_named(classes.split(",")) if isinstance(classes, str) else list(classes)


def spelling_of(layout: Layout, fitted: "LinearModel | None") -> Spelling:
    """The Unicode form of a label never matters, and the case of a table's does not."""
    if fitted and _native.reads_as_written(fitted._model):
        return str
    if layout.by != "column":
        return _native.normal_text
    return lambda label: _native.fold_case(_native.normal_text(label))


def scan_labels(model: _native.Model, names: Sequence[str] | None, places: Doubles) -> None:
    """Show the model some labels, as quantities or as places among the names. It learns nothing."""
    blank = _native.Matrix(model, np.empty((len(places), 0)), None)
    _native.learn(model, _native.SURVEY, blank, places, names, None, range(len(places)))


def is_sorted(names: Sequence[str] | None, places: Doubles) -> bool:
    model = _native.Model("learn", ["loss=squared" if names is None else "loss=softmax", "bits=1"])
    scan_labels(model, names, places)
    return _native.is_sorted(model)


def _in_stream(name: str) -> Any:
    return property(
        attrgetter(f"_stream.{name}"), lambda self, value: setattr(self._stream, name, value)
    )


class LinearModel(Learner):
    _kind = "learn"
    parameters: dict[str, Any] | None = None  # the estimator's, when this was made
    outdated = _in_stream("outdated")  # whether one of the parameters has been set since
    takes_any_dict = _in_stream("takes_any_dict")
    streaming = _in_stream("streaming")  # whether the last row learned came alone
    first_rows = _in_stream("first_rows")  # with labels and weights, to change the loss
    names = _in_stream("names")  # of the classes, by label
    labels = _in_stream("labels")  # in the library's order, as far as it knows them
    loss = _in_stream("loss")

    def __init__(self, options: Mapping[str, Any], layout: Layout) -> None:
        self._model = _native.Model("learn", format_options("learn", options))
        self._warned = set()
        self._describe(layout)

    def _adopt(self, model: _native.Model) -> None:
        super()._adopt(model)
        self._describe(layout_in(model))
        if self.loss in CLASS_LOSSES:
            self.add_classes(labels_named([name for name in _native.classes_of(model) if name]))

    def _describe(self, layout: Layout) -> None:
        self.layout, self._stream = layout, _native.Stream(self._model)
        self.loss = self._model.option("loss")
        self.takes_any_dict = layout.by == "name"
        self.names, self.labels = {}, []

    def __getstate__(self) -> dict[str, Any]:
        with self._model:
            native = {name: getattr(self, name) for name in NATIVE_FIELDS}
            rows = self.first_rows and list(self.first_rows)
            state = super().__getstate__() | native
            del state["_stream"]
            return state | {"names": dict(self.names), "first_rows": rows}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._stream = _native.Stream(self._model)
        for name in vars(self).keys() & NATIVE_FIELDS:
            setattr(self, name, vars(self).pop(name))

    # ---- Classes ----

    def add_classes(self, labels: Iterable[Any]) -> None:
        names = self.names | {label: name_of(label) for label in labels if label not in self.names}
        if len(set(names.values())) < len(names):
            raise ValueError(f"two classes have the same name, among {list(names)!r:.200}")
        self.names = names
        self.order_classes()

    def order_classes(self) -> None:
        labels = {name: label for label, name in self.names.items()}
        self.labels = [labels.get(name or "") for name in _native.classes_of(self._model)]
        if self.loss == "softmax":
            self.labels = [label for label in self.labels if label is not None]

    def keep_learned_classes(self, declared: Iterable[Any]) -> None:
        """Forget a label that the library refused."""
        self.order_classes()
        kept = {*declared, *self.labels}
        self.names = {label: name for label, name in self.names.items() if label in kept}

    # ---- Rows ----

    def learn(
        self,
        rows: Rows,
        labels: Doubles,
        names: Sequence[str] | None,
        weights: Doubles | None,
        order: Order = None,
        again: bool = False,
    ) -> None:
        self.streaming, self.first_rows = False, None
        action = _native.RELEARN if again else _native.LEARN
        for examples, places in rows.batches(action, order):
            chosen = None if weights is None else take(weights, places)
            _native.learn(
                self._model, action, examples, take(labels, places), names, chosen, places
            )

    def learn_one(self, x: Mapping[Any, Any], label: float | str, weight: float | None) -> None:
        self._stream.learn_one(self, x, label, weight)

    def predict(self, X: Any, owner: object, scores: bool = False) -> Doubles:
        def predict_batch(batch: Any) -> list[Doubles]:
            batches = Rows(read_input(batch, owner), self.layout, model, owner).batches(
                _native.PREDICT
            )
            return [_native.predict(model, examples, scores, rows) for examples, rows in batches]

        with self._model as model:
            parts = [part for found in for_each_batch(X, predict_batch) for part in found]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _one_row(self, x: dict[Any, Any], learning: bool) -> Any:
        """For a model of a matrix or a frame: the dict, checked, or else its row of a table."""
        if self.layout.by == "position":
            check_keys(x, self.layout.width)
            return x
        rows = Rows([x], self.layout, self._model, self)
        return next(rows.batches(_native.LEARN if learning else _native.PREDICT))[0]


def merge_models(shards: Sequence[LinearModel]) -> LinearModel:
    widths = {shard.layout.width for shard in shards if shard.layout.by == "position"} - {None}
    if len(widths) > 1:
        raise ValueError(f"the models learned from matrices of different widths: {widths}")
    merged = LinearModel.__new__(LinearModel)
    Learner._adopt(merged, _native.merge(shard._model for shard in shards))
    merged._describe(shards[0].layout)
    if merged.loss in CLASS_LOSSES:
        labels: list[Any] = []
        for shard in shards:
            spelling = spelling_of(merged.layout, merged)
            labels += [known_label(label, labels, spelling) for label in shard.names]
        merged.add_classes(labels)
    return merged


def sorted_labels(labels: Iterable[Any]) -> NDArray[Any]:
    given = list(labels)
    mixed = len({isinstance(label, str) for label in given}) > 1
    return np.array(sorted(given, key=str), object) if mixed else np.array(sorted(given))
