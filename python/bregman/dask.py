"""Linear models learned on many cores or machines at once, and merged."""

import copy
import glob
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import numpy as np
from sklearn.base import clone, is_classifier

from . import _native
from ._arrow import read_whole
from ._cells import Use
from ._estimator import OnlineEstimator, _same, merge
from ._features import COLUMN_OPTIONS
from ._linear import name_of
from ._options import format_options
from ._results import Summary, warn

try:
    import dask
    import pandas
    from dask.system import CPU_COUNT
    from distributed import default_client

    from ._files import labelled_rows, read_table
except ImportError as error:
    raise ImportError(f'bregman.dask needs `pip install "bregman[dask]"`: {error}') from error

__all__ = ["fit"]

Estimator = TypeVar("Estimator", bound=OnlineEstimator)
Reader = Callable[[OnlineEstimator, Any], Any]
ROWS_TO_EXPECT_A_CLASS = 20
ROWS_TO_CHOOSE_TILES = 2048


class _Shard:
    """A model, its warnings, and how often each class came in each of its partitions."""

    pilot: Any = None  # the model whose tiles it is to borrow

    def __init__(self, estimator: Any, counts: Sequence[Counter[Any]]) -> None:
        self.estimator, self.counts = estimator, counts
        self.warnings = estimator._linear._model.summary(Summary).warnings if counts else []


def fit(
    estimator: Estimator,
    X: Any,
    y: Any = None,
    *,
    classes: Sequence[Any] | None = None,
    shards: int | None = None,
    read: Callable[[Any], Any] | None = None,
    client: Any = None,
) -> Estimator:
    """Fit an `OnlineClassifier` or `OnlineRegressor` afresh, in place, and return it.

    X is a Dask frame or array, a list of files, or a pattern such as "logs/*.csv". y is the name
    of the target's column, or a Dask series or array with X's partitions; by default, the
    estimator's `target`. Workers read the files: CSV as the command does, Parquet, or whatever
    `read(path)` turns into a frame or a pair (X, y).

    The partitions are dealt out to `shards` models, which are merged once. There is one for each
    worker thread, unless `shards` fixes the number, and with it the result. The rows should be in
    random order. A classifier without `classes` reads the labels once more to find them.
    """
    if not isinstance(estimator, OnlineEstimator):
        raise TypeError(f"expected OnlineClassifier or OnlineRegressor, not {estimator!r:.80}")
    if estimator.passes != 1:
        raise ValueError("shards are learned in one pass: leave passes at 1")
    client = client or _current_client()
    template = clone(estimator)
    if isinstance(y, str):
        template.target, y = y, None
    parts, reader = _partitions(X, y, partial(_read_as_told, read) if read else _read_file)
    if shards is None:
        shards = sum(client.nthreads().values()) or len(parts) if client else CPU_COUNT
    if shards < 1:
        raise ValueError(f"shards must be 1 or more, not {shards}")

    compute = partial(dask.compute, scheduler=client) if client else dask.compute
    if is_classifier(template) and classes is None and template.classes is None:
        counts = compute(*(dask.delayed(_count_labels)(template, part, reader) for part in parts))
        labels: Counter[Any] = sum(counts, Counter())
        named = any(isinstance(label, str) for label in labels)  # one file's may all be numbers
        classes = sorted(set(map(name_of, labels)) if named else labels)
    learned: list[Any] = [_Shard(template, ())] * min(shards, len(parts))
    if template.nonlinear and len(learned) > 1:
        learned = [dask.delayed(_share_tiles)(template, parts[0], reader, classes)] * len(learned)
    for shard in range(len(learned)):
        # One task reads all of a shard's files. Partitions get one each, so they need not pile up.
        own = parts[shard :: len(learned)]
        for group in [own] if reader else [[part] for part in own]:
            learned[shard] = dask.delayed(_learn)(learned[shard], group, reader, classes)
    ((merged, warnings),) = compute(dask.delayed(_merge)(*learned))
    for message in warnings:
        warn(message)
    estimator.target = template.target
    estimator._linear = estimator._take(merged._linear)
    return estimator


def _current_client() -> Any:
    try:
        return default_client()
    except ValueError:
        return None


def _partitions(X: Any, y: Any, read: Reader) -> tuple[list[Any], Reader | None]:
    """A path with the way to read it, or else a delayed pair (X, y), for each partition."""
    if hasattr(X, "to_delayed"):
        if y is not None and not hasattr(y, "to_delayed"):
            raise TypeError("y must be a column's name, or a Dask series or array")
        # Optimised apart, X and y may have their partitions fused in different ways.
        features = _blocks(X, optimise=y is None)
        labels = [None] * len(features) if y is None else _blocks(y, optimise=False)
        if len(labels) != len(features):
            raise ValueError(f"X has {len(features)} partitions, but y has {len(labels)}")
        return list(zip(features, labels, strict=True)), None
    if y is not None:
        raise TypeError("with files, y is the name of the target's column")
    if isinstance(X, str | os.PathLike):
        paths = [X] if os.path.exists(X) else sorted(glob.glob(os.fspath(X)))
    elif isinstance(X, list | tuple):
        paths = list(X)
    else:
        raise TypeError(f"X must be a Dask frame or array, or files, not {type(X).__name__}")
    if not paths:
        raise FileNotFoundError(f"there are no files in {X!r}")
    # A worker has a directory of its own.
    return [os.path.abspath(p) if _is_local(p) else p for p in paths], read


def _is_local(path: Any) -> bool:
    return isinstance(path, str | os.PathLike) and os.path.exists(path)


def _blocks(collection: Any, optimise: bool) -> list[Any]:
    if hasattr(collection, "chunks") and collection.ndim == 2:
        collection = collection.rechunk({1: -1})
    return list(np.ravel(np.array(collection.to_delayed(optimize_graph=optimise), object)))


def _read_as_told(read: Callable[[Any], Any], estimator: OnlineEstimator, path: Any) -> Any:
    return read(path)


def _read_file(estimator: OnlineEstimator, path: Any) -> Any:
    if os.fspath(path).endswith((".parquet", ".pq")):
        return pandas.read_parquet(path)
    if estimator.__sklearn_is_fitted__():  # a column keeps the type that earlier files gave it
        model = estimator._linear._model
    else:
        options = {
            name: getattr(estimator, name) for name in ("target", "missing", *COLUMN_OPTIONS)
        }
        model = _native.Model("learn", format_options("learn", options))

    def is_target(name: str) -> bool:
        return bool(estimator.target) and _same(name, estimator.target or "")

    def use(name: str | None, index: int) -> int:
        if is_target(str(index + 1) if name is None else name):
            return Use.LABEL if is_classifier(estimator) else Use.NUMBERS
        return model.column_use(name, index)

    table = read_table(path, use, model)
    targets = list(filter(is_target, table))
    return labelled_rows(table, targets[0]) if targets else table or (table, [])


def _load(estimator: OnlineEstimator, part: Any, read: Reader | None) -> tuple[Any, Any, Any]:
    """X and y as given, and the labels."""
    found = read(estimator, part) if read else part
    X, y = found if isinstance(found, tuple) else (found, None)
    X = read_whole(X)
    return X, y, estimator._target(X, y)


@contextmanager
def _naming(part: Any, read: Reader | None) -> Iterator[None]:
    """Put a file's name before its error."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if not read:
            raise
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{part}: {error}") from error


def _count_labels(estimator: OnlineEstimator, part: Any, read: Reader | None) -> Counter[Any]:
    with _naming(part, read):
        return _count(_load(estimator, part, read)[2])


def _count(labels: Any) -> Counter[Any]:
    return Counter(pandas.Series(labels).value_counts().to_dict())


def _share_tiles(template: Any, part: Any, read: Reader | None, classes: Any) -> _Shard:
    """A shard to start from, whose tiles a pilot has chosen on the first rows."""
    pilot, start = copy.copy(template), _Shard(template, ())
    with _naming(part, read):
        X, y, labels = _load(pilot, part, read)
        if len(labels) > ROWS_TO_CHOOSE_TILES // 4:  # else each shard does better by itself
            pilot._learn(_first_rows(X), _first_rows(y), None, classes, "partition")
            start.pilot = pilot._linear
    return start


def _first_rows(rows: Any) -> Any:
    if isinstance(rows, dict):
        return {name: _first_rows(column) for name, column in rows.items()}
    return None if rows is None else getattr(rows, "iloc", rows)[:ROWS_TO_CHOOSE_TILES]


def _learn(shard: _Shard, parts: list[Any], read: Reader | None, classes: Any) -> _Shard:
    """Dask may run a task again, so the shard so far is copied and never changed."""
    estimator, counts = copy.copy(shard.estimator), list(shard.counts)
    for part in parts:
        with _naming(part, read):
            X, y, labels = _load(estimator, part, read)
            if len(labels) > 0:
                if shard.pilot and not counts:
                    estimator._pilot = shard.pilot
                estimator._learn(X, y, None, classes, "partition")
                counts.append(_count(labels if is_classifier(estimator) else []))
    return _Shard(estimator, counts) if counts else shard


def _merge(*shards: _Shard) -> tuple[Any, list[str]]:
    """The model, and the warnings that all shards have."""
    shards = tuple(shard for shard in shards if shard.counts)
    fitted = [shard.estimator for shard in shards]
    if not fitted:
        raise ValueError("X has no rows")
    if fitted[0].shuffle is not False:
        _refuse_sorted([count for shard in shards for count in shard.counts])
    common = [text for text in shards[0].warnings if all(text in s.warnings for s in shards)]
    return merge(fitted) if len(fitted) > 1 else fitted[0], common


def _refuse_sorted(counts: list[Counter[Any]]) -> None:
    """Most rows lie in partitions that lack a class that a shuffle would have put there."""
    total: Counter[Any] = sum(counts, Counter())
    lopsided = sum(
        count.total()
        for count in counts
        if any(
            label not in count and rows * count.total() >= ROWS_TO_EXPECT_A_CLASS * total.total()
            for label, rows in total.items()
        )
    )
    if 2 * lopsided > total.total():
        raise ValueError(
            "the partitions are sorted by class, which spoils the model: shuffle the rows among "
            "them, or use shuffle=False to learn them as they are"
        )
