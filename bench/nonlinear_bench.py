"""`learn --nonlinear` beside the linear model, boosted trees and river's adaptive random forest."""

import resource
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
from river.forest import ARFClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss, mean_squared_error
from threadpoolctl import threadpool_limits

from linear_data import skip_without_data, summary_of
from measure import peak_megabytes, print_table
from nonlinear_data import FURTHER, TUNED, Loader, shuffled, split

Sets = dict[str, tuple[str, Loader]]


class Run(NamedTuple):
    progressive: float
    saved: float
    seconds: float


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ours(loss: str, train: Any, test: Any, *options: str) -> Run:
    """The time is the whole command's, with reading the file and saving the model."""
    with tempfile.TemporaryDirectory() as folder:
        rows, model = Path(folder, "rows.csv"), Path(folder, "model")
        train.to_csv(rows, index=False)
        start = children_seconds()
        run = summary_of("learn", rows, "--loss", loss, "--shuffle=no", "--save", model, *options)
        seconds = children_seconds() - start
        if loss == "softmax":
            test = test[test.y.isin(train.y)]
        test.to_csv(rows, index=False)
        saved = summary_of("predict", model, rows)["mean_loss"]
    return Run(run["mean_loss"], saved, seconds)


def boosted_trees(loss: str, train: Any, test: Any) -> tuple[float, float]:
    """The held-out loss and the CPU time of the better of two settings, on one thread."""
    kinds = {name: "category" for name in train.select_dtypes("object") if name != "y"}
    X, held = (part.drop(columns="y").astype(kinds) for part in (train, test))
    make = HistGradientBoostingRegressor if loss == "squared" else HistGradientBoostingClassifier
    found = []
    for settings in ({}, {"early_stopping": True, "max_iter": 500}):
        with threadpool_limits(1):
            start = time.process_time()
            trees = make(random_state=0, **settings).fit(X, train.y)
            seconds = time.process_time() - start
            if loss == "squared":
                found.append((mean_squared_error(test.y, trees.predict(held)), seconds))
            else:
                found.append((log_loss(test.y, trees.predict_proba(held)), seconds))
    return min(found)


def forest(frame: Any) -> tuple[float, float]:
    """The progressive accuracy, and the CPU time."""
    model, right = ARFClassifier(seed=0), 0
    rows = frame.drop(columns="y").to_dict("records")
    start = time.process_time()
    for x, y in zip(rows, frame.y, strict=True):
        right += model.predict_one(x) == y
        model.learn_one(x, y)
    return right / len(rows), time.process_time() - start


def over_linear(loss: str, train: Any, test: Any) -> tuple[float, float]:
    tiled, linear = ours(loss, train, test, "--nonlinear"), ours(loss, train, test)
    return tiled.progressive / linear.progressive, tiled.saved / linear.saved


def with_mean(rows: Iterator[tuple[str, list[float]]]) -> Iterator[list[str]]:
    table = []
    for name, ratios in rows:
        table.append(ratios)
        yield [name, *(f"{ratio:.2f}" for ratio in ratios)]
    yield ["geometric mean", *(f"{geometric_mean(c):.2f}" for c in zip(*table, strict=True))]


def against_trees(sets: Sets) -> Iterator[tuple[str, list[float]]]:
    for name, (loss, load) in sets.items():
        train, test = split(shuffled(load()))
        tiled, linear = ours(loss, train, test, "--nonlinear"), ours(loss, train, test)
        lost, seconds = boosted_trees(loss, train, test)
        yield name, [linear.saved / lost, tiled.saved / lost, tiled.seconds / seconds]


def against_linear(sets: Sets) -> Iterator[tuple[str, list[float]]]:
    for name, (loss, load) in sets.items():
        frame = load()
        train, test = split(shuffled(frame))
        stream = over_linear(loss, frame, test)[0]
        future = over_linear(loss, *split(frame))[1]
        yield name, [stream, future, *over_linear(loss, train[:300], test)]


def against_forest() -> Iterator[list[str]]:
    for name in ("elec", "segment", "satimage"):
        loss, load = TUNED[name]
        frame = load()
        with tempfile.NamedTemporaryFile(suffix=".csv") as rows:
            frame.to_csv(rows.name, index=False)
            start = children_seconds()
            run = summary_of("learn", rows.name, "--loss", loss, "--shuffle=no", "--nonlinear")
            spent = children_seconds() - start
        accuracy, seconds = forest(frame)
        yield [name, f"{run['accuracy']:.3f}", f"{accuracy:.3f}", f"{seconds / spent:.1f}"]


def memory() -> Iterator[list[str]]:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        for rows, columns in ((20_000, 12), (200_000, 12), (3000, 1000)):
            x = random.normal(size=(rows, columns))
            header = ",".join(["y", *(f"x{i}" for i in range(columns))])
            np.savetxt(path, np.c_[x[:, 0] * x[:, 1], x], "%.3f", ",", header=header, comments="")
            peak = peak_megabytes("learn", path, "--nonlinear", "--quiet")
            yield [f"{rows:,}", f"{columns:,}", f"{peak:.0f}"]


def main() -> None:
    skip_without_data()
    for title, sets in (("The sets that chose the constants", TUNED), ("Further sets", FURTHER)):
        print_table(
            f"{title}, over HistGradientBoosting: loss on a held-out fifth, and CPU time",
            ["Data", "Linear", "--nonlinear", "Its time"],
            with_mean(against_trees(sets)),
        )
        print_table(
            f"{title}: the loss of --nonlinear over that of the linear model",
            ["Data", "Progressive", "Saved, on the last fifth", "300 rows, progressive", "Saved"],
            with_mean(against_linear(sets)),
        )
    print_table("Peak memory", ["Rows", "Columns", "MB"], memory())
    print_table(
        "Progressive accuracy beside river's adaptive random forest",
        ["Data", "--nonlinear", "Forest", "Times as fast"],
        against_forest(),
    )


if __name__ == "__main__":
    main()
