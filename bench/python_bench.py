"""The Python package beside river, scikit-learn and NumPy."""

import math
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from river import linear_model
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import log_loss

import bregman
from linear_data import SETS, skip_without_data
from measure import best_by_turns, print_table

Stream = list[tuple[dict[str, float], bool]]
NAMES = "a9a", "rcv1", "elec"
DENSE = "dense, 100 normal columns"
NUMBERS = 3_000_000  # in a matrix that is timed
BATCH = 100  # rows that are predicted, then learned, for the progressive loss


def cpu_time(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def side_by_side(*works: Callable[[], object]) -> list[float]:
    """Each one's least CPU time, that of any other threads included."""
    return best_by_turns(*(partial(cpu_time, work) for work in works), turns=7)


# ---- One round of mirror descent ----


def numpy_weights(gradients: list[Any]) -> Any:
    w = np.full(10, 0.1)
    for gradient in gradients:
        w = w * np.exp(-0.1 * gradient)
        w /= w.sum()
    return w


def numpy_ball(gradients: list[Any]) -> Any:
    w = np.zeros(10)
    for gradient in gradients:
        w = w - 0.1 * gradient
        w /= max(1.0, math.sqrt(w @ w))
    return w


def descent_row(name: str, in_numpy: Callable[[list[Any]], Any]) -> list[str]:
    gradients = list(np.random.default_rng(0).normal(size=(20_000, 10)))

    def update() -> Any:
        learner = bregman.MirrorDescent(10, name, step="constant:0.1")
        for gradient in gradients:
            learner.update(gradient)
        return learner.decision

    def read_and_update() -> None:
        learner = bregman.MirrorDescent(10, name, step="constant:0.1")
        for gradient in gradients:
            _ = learner.decision
            learner.update(gradient)

    np.testing.assert_allclose(update(), in_numpy(gradients), rtol=1e-6, atol=1e-12)
    ours, reading, peer = side_by_side(update, read_and_update, lambda: in_numpy(gradients))
    return [name, f"{ours / 20_000 * 1e9:.0f}", f"{peer / ours:.1f}", f"{peer / reading:.1f}"]


# ---- Linear models ----


def read_stream(name: str) -> Stream:
    stream = []
    for line in (SETS / f"{name}.vw").read_text().splitlines():
        label, *spaces = line.split("|")
        words = [word.partition(":") for space in spaces for word in space.split(" ")[1:] if word]
        stream.append(
            ({w: float(value or 1) for w, _, value in words}, float(label.split()[0]) > 0)
        )
    return stream


def one_by_one_row(name: str) -> list[str]:
    stream = read_stream(name)[:20_000]

    def run(model: Any) -> None:
        for x, y in stream:
            model.predict_one(x)
            model.learn_one(x, y)

    ours, peer = side_by_side(
        lambda: run(bregman.OnlineClassifier()), lambda: run(linear_model.LogisticRegression())
    )
    width = np.mean([len(x) for x, _ in stream])
    return [name, f"{width:.0f}", f"{ours / len(stream) * 1e6:.2f}", f"{peer / ours:.1f}"]


def progressive_loss(model: Any, X: Any, y: Any) -> float:
    predictions = []
    for start in range(0, len(y), BATCH):
        rows = slice(start, start + BATCH)
        if start > 0:
            predictions.append(model.predict_proba(X[rows])[:, 1])
        model.partial_fit(X[rows], y[rows], classes=[0, 1])
    return float(log_loss(y[BATCH:], np.concatenate(predictions)))


def read_matrix(name: str) -> tuple[Any, Any]:
    if name == DENSE:
        rng = np.random.default_rng(0)
        X = rng.normal(size=(NUMBERS // 100, 100))
        return X, (X @ rng.normal(size=100) + 3 * rng.normal(size=len(X)) > 0).astype(int)
    stream = read_stream(name)
    X = sparse.csr_array(DictVectorizer().fit_transform(x for x, _ in stream))
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return X, np.array([label for _, label in stream], int)


def matrix_row(name: str, rule: str) -> list[str]:
    X, y = read_matrix(name)
    makers = (
        lambda: bregman.OnlineClassifier(rule=rule),
        lambda: SGDClassifier("log_loss", shuffle=False),
    )
    losses = [progressive_loss(make(), X, y) for make in makers]
    if name != DENSE:
        copies = math.ceil(NUMBERS / X.nnz)
        X, y = sparse.vstack([X] * copies, "csr"), np.tile(y, copies)
    ours, peer = side_by_side(
        lambda: makers[0]().partial_fit(X, y, classes=[0, 1]),
        lambda: makers[1]().partial_fit(X, y, classes=[0, 1]),
    )
    figures = f"{ours / len(y) * 1e9:.0f}", f"{ours / peer:.2f}"
    return [name, rule, *figures, *(f"{loss:.4f}" for loss in losses)]


def descent_rows() -> Iterator[list[str]]:
    yield descent_row("simplex", numpy_weights)
    yield descent_row("ball:1", numpy_ball)


if __name__ == "__main__":
    warnings.simplefilter("ignore", bregman.BregmanWarning)  # elec drifts
    header = ["Set", "ns an update", "NumPy ÷ ours", "NumPy ÷ ours, reading `decision` too"]
    print_table("MirrorDescent.update at d = 10", header, descent_rows())
    skip_without_data()
    header = ["Data", "Features a row", "µs a row", "river ÷ ours"]
    print_table("predict_one and learn_one", header, map(one_by_one_row, NAMES))
    header = ["Data", "Rule", "ns a row", "ours ÷ SGDClassifier", "Our loss", "Its loss"]
    rows = (matrix_row(name, rule) for rule in ("auto", "adagrad") for name in (*NAMES, DENSE))
    print_table("One pass of partial_fit on a matrix", header, rows)
