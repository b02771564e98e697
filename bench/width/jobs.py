"""Each job through each of its interfaces. The floor is the same work through C, plus what a good
peer takes for the rest: pyarrow or Vowpal Wabbit to read and write, SQLite to keep a log."""

import http.client
import json
import socket
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import vowpalwabbit

import bregman
from measure import BUILD, COMMAND
from server_bench import EXPERIMENT, serving
from width import inputs
from width.meters import Gap, Meter, command, in_c, run, timed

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


# ---- Decisions, a call each ----

Call = tuple[str, str, Any]


def request(method: str, path: str, body: Any) -> bytes:
    text = json.dumps(body) if body else ""
    head = f"Host: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {len(text)}"
    return f"{method} {path} HTTP/1.1\r\n{head}\r\n\r\n{text}".encode()


def served(name: str, groups: list[list[Call]]) -> Meter:
    """The server's own CPU time. A group's calls are sent at once, each on its connection, and
    are written beforehand, as a slow client would spread them over many commits."""
    requests = [[request(*call) for call in group] for group in groups]

    def read() -> float:
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=BUILD))
            server = stack.enter_context(serving(folder))
            address = "127.0.0.1", int(server.url.rpartition(":")[2].strip("/"))
            lines = [stack.enter_context(socket.create_connection(address)) for _ in groups[0]]
            clock = ~server.pid << 3 | 2  # as clock_getcpuclockid makes it on Linux
            start = time.clock_gettime(clock)
            for group in requests:
                for line, text in zip(lines, group, strict=False):
                    line.sendall(text)
                for reply in map(http.client.HTTPResponse, lines[: len(group)]):
                    reply.begin()
                    if (answer := reply.read()) and reply.status != http.HTTPStatus.OK:
                        raise SystemExit(answer.decode())
            return 1000 * (time.clock_gettime(clock) - start)

    return Meter(name, read)


def keep_in_sqlite(groups: list[list[tuple[str]]]) -> None:
    with (
        tempfile.TemporaryDirectory(dir=BUILD) as folder,
        closing(sqlite3.connect(f"{folder}/db")) as db,
    ):
        db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE log(body)")
        for group in groups:
            with db:
                db.executemany("INSERT INTO log VALUES (?)", group)


def decide(rows: int, folder: Path) -> Iterator[Gap]:
    def in_python() -> None:
        bandit = bregman.Bandit()
        for context, best in visits:
            decision = bandit.decide(arms, context=context)
            bandit.reward(decision.id, decision.arm == arms[best])

    frame, arms = inputs.tastes(rows).fillna(0), [str(arm) for arm in range(inputs.ARMS)]
    visits = as_dicts(frame)
    each = in_c("C, a row a call", frame, "decide-each", "bandit")
    yield Gap(each, [in_c("C", frame, "feed", "bandit", "target=y")])
    yield Gap(timed("Python, a row a call", in_python), [each])

    at_once = 1 if rows <= SMALL else 32
    groups: list[list[Call]] = []
    for start in range(0, rows, at_once):
        some = [
            (f"v{start + i}", *visit) for i, visit in enumerate(visits[start : start + at_once])
        ]
        decisions = [{"id": name, "arms": arms, "context": x} for name, x, _ in some]
        rewards = [{"id": name, "reward": best % 2} for name, _, best in some]
        groups.append([("POST", f"{EXPERIMENT}/decide", body) for body in decisions])
        groups.append([("POST", f"{EXPERIMENT}/reward", body) for body in rewards])
    idle = served("/healthz", [[("GET", "/healthz", None)] * len(group) for group in groups])
    bodies = [[(json.dumps(body),) for _, _, body in group] for group in groups]
    keeping = timed("SQLite inserting", partial(keep_in_sqlite, bodies))
    yield Gap(served(f"HTTP, {at_once} at once", groups), [each, idle, keeping])


SMALL = 300
# Each job, and the rows of its large input.
JOBS: dict[str, tuple[Callable[[int, Path], Iterator[Gap]], int]] = {
    "play": (play, 100_000),
    "combine": (combine, 50_000),
    "portfolio": (portfolio, 30_000),
    "learn": (learn, 100_000),
    "predict": (predict, 100_000),
    "bandit play": (bandit_play, 100_000),
    "bandit learn": (bandit_learn, 100_000),
    "bandit evaluate": (bandit_evaluate, 100_000),
    "bandit decide": (decide, 5_000),
    "simulate": (simulate, 100_000),
}
CASES = {
    f"{name}, {rows:,} rows": partial(job, rows)
    for name, (job, large) in JOBS.items()
    for rows in (SMALL, large)
}
