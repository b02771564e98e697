"""Each job through each of its interfaces. The floor is the same work through C, plus what a good
peer takes for the rest: pyarrow or Vowpal Wabbit to read and write."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import vowpalwabbit

import bregman
from measure import COMMAND
from width import inputs
from width.meters import Gap, Job, Meter, command, in_c, run, small_and_large, timed

START = command("start", "--version")


def from_files(words: list[Any], frame: pd.DataFrame, floor: Meter, folder: Path) -> Iterator[Gap]:
    for suffix, (write, read) in inputs.FORMATS.items():
        path = folder / f"input.{suffix}"
        write(frame, path)
        reading = timed("pyarrow reading", partial(read, path))
        yield Gap(command(f"command, {suffix}", *words, path), [START, floor, reading])


def from_vw(words: list[Any], path: Path, floor: Meter) -> Gap:
    def parse() -> None:
        vowpalwabbit.Workspace(arg_list=["--noop", "--quiet", "-d", str(path), *kind]).finish()

    kind = ["--cb", str(inputs.ARMS)] if words[0] == "bandit" else []
    return Gap(
        command("command, VW text", *words, path), [START, floor, timed("VW parsing", parse)]
    )


def outputs(words: list[Any], folder: Path, *options: str) -> Iterator[Gap]:
    """Each beside the same command without it."""
    words = [*words, folder / "input.csv"]
    plain = command("the command without it", *words)
    for option in options:
        path = folder / {"--report": "page.html", "--save": "state"}.get(option, "output.csv")
        beside = [plain]
        if path.suffix == ".csv":
            run(COMMAND, *words, option, path)
            write = partial(pyarrow.csv.write_csv, pyarrow.csv.read_csv(path), folder / "copy.csv")
            beside.append(timed("pyarrow writing", write))
        yield Gap(command(f"command, {option}", *words, option, path), beside)


def from_python(work: Callable[[Any], object], frame: pd.DataFrame, floor: Meter) -> Iterator[Gap]:
    converting = timed("pyarrow converting", partial(pa.Table.from_pandas, frame))
    yield Gap(timed("Python, pandas", partial(work, frame)), [floor, converting])
    yield Gap(timed("Python, Arrow", partial(work, pa.table(frame))), [floor, converting])


def table_job(
    words: str,
    in_library: str,
    in_python: Callable[[Any], object],
    frame: pd.DataFrame,
    folder: Path,
    options: str = "-o --save --report",
) -> Iterator[Gap]:
    alone = in_c("C", frame, "feed", *in_library.split())
    keeping = in_c("C, one table with results", frame, "whole", *in_library.split())
    yield Gap(keeping, [alone])
    yield from from_files([*words.split()], frame, alone, folder)
    yield from outputs([*words.split()], folder, *options.split())
    yield from from_python(in_python, frame, keeping)


def play(rows: int, folder: Path) -> Iterator[Gap]:
    def in_python(G: Any) -> object:
        return bregman.MirrorDescent(20, "simplex").run(G)

    frame = inputs.numbers(rows, 20)
    return table_job("play --set simplex", "play set=simplex", in_python, frame, folder)


def combine(rows: int, folder: Path) -> Iterator[Gap]:
    work, frame = partial(bregman.combine, block=1), inputs.forecasts(rows)
    return table_job("combine --block 1", "combine block=1", work, frame, folder)


def portfolio(rows: int, folder: Path) -> Iterator[Gap]:
    work, frame = partial(bregman.portfolio, prices=True), inputs.prices(rows)
    return table_job("portfolio --prices", "portfolio prices=yes", work, frame, folder)


def as_dicts(frame: pd.DataFrame) -> list[tuple[Any, Any]]:
    return list(zip(frame.drop(columns="y").to_dict("records"), frame.y.tolist(), strict=True))


def learn(rows: int, folder: Path) -> Iterator[Gap]:
    def fit(X: Any) -> object:
        return bregman.OnlineClassifier(target="y").fit(X)

    def one_by_one() -> None:
        model = bregman.OnlineClassifier()
        for x, y in dicts:
            model.learn_one(x, y)

    frame = inputs.buyers(rows)
    dicts = as_dicts(frame)
    yield from table_job("learn", "learn", fit, frame, folder)
    whole = in_c("C", frame, "feed", "learn")
    text = inputs.write_vw(frame.y.astype(str), frame.drop(columns="y"), folder / "input.vw")
    yield from_vw(["learn"], text, whole)
    each = in_c("C, a row a call", frame, "learn-each", "learn", "loss=logistic")
    yield Gap(each, [whole])
    yield Gap(timed("Python, a row a call", one_by_one), [each])


def predict(rows: int, folder: Path) -> Iterator[Gap]:
    frame, model = inputs.buyers(rows), folder / "model"
    run(COMMAND, "learn", inputs.write_csv(frame, folder / "past.csv"), "--save", model)
    floor = in_c("C", frame, "predict", model)
    yield from from_files(["predict", model], frame, floor, folder)
    yield from outputs(["predict", model], folder, "-o", "--report")
    X = frame.drop(columns="y")
    load: Callable[[], Any] = partial(bregman.load, model)
    yield from from_python(lambda X: load().predict_proba(X), X, floor)
    text = inputs.write_vw(frame.y.astype(str), X, folder / "input.vw")
    run(COMMAND, "learn", text, "--save", folder / "of-text")
    yield from_vw(["predict", folder / "of-text"], text, floor)


def bandit_play(rows: int, folder: Path) -> Iterator[Gap]:
    def in_python(frame: Any) -> object:
        return bregman.Bandit(target="y").run(frame)

    frame = inputs.tastes(rows)
    return table_job("bandit play --target y", "bandit target=y", in_python, frame, folder)


def log_job(
    words: str,
    in_library: str,
    in_python: Callable[[Any], object],
    options: str,
    rows: int,
    folder: Path,
) -> Iterator[Gap]:
    context = inputs.visitors(rows)
    frame = inputs.log(rows, context)
    floor = in_c("C", frame, "feed", *in_library.split())
    yield from from_files([*words.split()], frame, floor, folder)
    yield from outputs([*words.split()], folder, *options.split())
    yield from from_python(in_python, frame, floor)
    action = (frame.arm.str[3:].astype(int) + 1).astype(str)
    labels = action + ":" + (1 - frame.reward).astype(str) + f":{1 / inputs.ARMS}"
    yield from_vw([*words.split()], inputs.write_vw(labels, context, folder / "input.vw"), floor)


bandit_learn = partial(
    log_job, "bandit learn", "bandit log=yes", lambda log: bregman.Bandit().learn(log), "--save"
)
bandit_evaluate = partial(
    log_job,
    "bandit evaluate --policy uniform",
    "evaluate policy=uniform",
    partial(bregman.evaluate, policy="uniform"),
    "-o --report",
)


def simulate(rows: int, folder: Path) -> Iterator[Gap]:
    for scenario in "switching", "ladder":
        options = f"rounds={rows}", "runs=2"
        floor = in_c("C", pd.DataFrame(), "simulate", scenario, *options)
        words = ["simulate", scenario, *(f"--{option}" for option in options)]
        yield Gap(command(f"command, {scenario}", *words), [START, floor])
        work = partial(bregman.simulate, scenario, rounds=rows, runs=2)
        yield Gap(timed(f"Python, {scenario}", work), [floor])


# Each job, and the rows of its large input.
JOBS: dict[str, tuple[Job, int]] = {
    "play": (play, 100_000),
    "combine": (combine, 50_000),
    "portfolio": (portfolio, 30_000),
    "learn": (learn, 100_000),
    "predict": (predict, 100_000),
    "bandit play": (bandit_play, 100_000),
    "bandit learn": (bandit_learn, 100_000),
    "bandit evaluate": (bandit_evaluate, 100_000),
    "simulate": (simulate, 100_000),
}
CASES = small_and_large(JOBS)
