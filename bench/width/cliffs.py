"""Inputs that are easily made slow, each beside a neighbour that is not, or a tenth of itself."""

import http.client
import json
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import vowpalwabbit
from sklearn.linear_model import Ridge

import bregman
from server_bench import serving
from width.growth import near_one
from width.inputs import forecasts, noise, numbers, write_csv
from width.meters import Gap, Meter, command, memory, timed


def booleans(folder: Path) -> Iterator[Gap]:
    codes = np.random.default_rng(0).integers(10, size=(50_000, 10))
    flags, y = pd.get_dummies(pd.DataFrame(codes).astype(str)), noise(len(codes))
    fit = bregman.OnlineRegressor().fit
    as_numbers = timed("as uint8", partial(fit, flags.astype("uint8"), y))
    yield Gap(timed("`fit` on 50,000 × 100", partial(fit, flags, y)), [as_numbers])


def dicts_after_a_frame(folder: Path) -> Iterator[Gap]:
    def after(name: str, X: Any) -> Meter:
        model = bregman.OnlineRegressor().fit(X, noise(len(rows)))
        return timed(name, lambda: [model.predict_one(x) for x in rows])

    rows = numbers(2000, 8).assign(city=["Oslo", "Rome"] * 1000).to_dict("records")
    yield Gap(after("2,000 of `predict_one`", pd.DataFrame(rows)), [after("after dicts", rows)])


def frame_after_dicts(folder: Path) -> Iterator[Gap]:
    def form(name: str, make: Callable[[list[Any]], Any]) -> Meter:
        X = make([dict(list(words[0].items())[:3])])
        return timed(name, lambda: [model.predict(X) for _ in range(100)])

    words = [{f"w{10 * i + j}": 1.0 for j in range(10)} for i in range(20_000)]
    model = bregman.OnlineRegressor().fit(words, noise(len(words)))
    yield Gap(form("100 of one row, 200,000 features", pd.DataFrame), [form("as dicts", list)])


def one_wide_row(folder: Path) -> Iterator[Gap]:
    def of(name: str, model: Any) -> Meter:
        return timed(name, partial(model.fit(wide, noise(len(wide))).predict, wide[:1]))

    wide = numbers(200, 5000)
    yield Gap(of("`predict`, 5,000 columns", bregman.OnlineRegressor()), [of("Ridge", Ridge())])


def wide_results(folder: Path) -> Iterator[Gap]:
    def of(width: int) -> Meter:
        G = numbers(20, width)
        return timed(f"{width:,} columns", lambda: bregman.MirrorDescent(width, "simplex").run(G))

    yield Gap(of(5000), [of(500)], 10)


def one_more_forecast(folder: Path) -> Iterator[Gap]:
    def after(rows: int) -> Meter:
        frame = forecasts(rows + 100)
        combiner = bregman.Combiner(loss="absolute", block=1)
        combiner.run(frame[:rows])
        coming = (frame[row : row + 1] for row in range(rows, len(frame)))
        return timed(f"`run` after {rows:,} rows", lambda: combiner.run(next(coming)))

    yield Gap(after(100_000), [after(1000)])


def beside_each_other(first: list[Any], second: list[Any]) -> Iterator[Gap]:
    for meter in command, memory:
        yield Gap(meter(*first), [meter(*second)])


def sparse_models(folder: Path) -> Iterator[Gap]:
    def among(models: int) -> list[Any]:
        """Five at a time, each for a stretch of the rounds."""
        time, turn = np.divmod(np.arange(150_000), 5)
        model = np.char.add("m", ((time * models // 30_000 + turn) % models).astype(str))
        y = noise(30_000).round(2)[time]
        cells = {"time": time, "model": model, "forecast": (y + noise(len(y))).round(2), "y": y}
        path = write_csv(pd.DataFrame(cells), folder / f"{models}.csv")
        return [f"{models:,} models", "combine", "--long", "model,forecast", path]

    return beside_each_other(among(3000), among(300))


def many_forecasts(folder: Path) -> Iterator[Gap]:
    path = write_csv(forecasts(1_000_000, 10), folder / "input.csv")
    reading = timed("pandas reading", partial(pd.read_csv, path))
    yield Gap(command("1,000,000 × 10", "combine", "--block", 1, path), [reading])


def write_texts(path: Path, rows: int, classes: int) -> Path:
    """Of 30 words each, by Zipf's law."""
    rng = np.random.default_rng(0)
    labels, words = rng.integers(1, classes + 1, rows), rng.zipf(1.1, (rows, 30)) % 1_000_000
    lines = (f"{y} | w{' w'.join(map(str, x))}\n" for y, x in zip(labels, words, strict=True))
    path.write_text("".join(lines))
    return path


def classes_of_text(folder: Path) -> Iterator[Gap]:
    words = ["learn", write_texts(folder / "input.vw", 5000, 100), "--loss", "softmax"]
    return beside_each_other(["100 classes, `--ngram 2`", *words, "--ngram", 2], ["none", *words])


def sparse_descent(within: str, fewer: int, folder: Path) -> Iterator[Gap]:
    def of(rows: int) -> Meter:
        path = write_texts(folder / f"{rows}.vw", rows, 2)
        return command(f"{rows:,} rows", "learn", path, "--rule", "ogd", "--set", within)

    yield Gap(of(10 * fewer), [of(fewer)], 10)


def many_assets(folder: Path) -> Iterator[Gap]:
    words = ["portfolio", "--relatives", write_csv(near_one(250, 2000), folder / "input.csv")]
    uniform = command("`--rule uniform`", *words, "--rule", "uniform")
    yield Gap(command("250 × 2,000", *words), [uniform])


def sparse_context(folder: Path) -> Iterator[Gap]:
    def in_vw() -> None:
        vowpalwabbit.Workspace(arg_list=["--cbify", "3", "--quiet", "-d", str(text)]).finish()

    flags = (numbers(50_000, 180) > 0.67).astype(int)
    y = pd.Series((flags.to_numpy() @ noise(180, 3) ** 3).argmax(1) + 1)
    table = write_csv(flags.assign(y=y), folder / "input.csv")
    names, text = flags.columns.to_numpy(), folder / "input.vw"
    lines = zip(y, flags.to_numpy(bool), strict=True)
    text.write_text("".join(f"{label} | {' '.join(names[row])}\n" for label, row in lines))
    ours = command("180 columns of 0 and 1", "bandit", "play", table, "--target", "y")
    yield Gap(ours, [timed("VW `--cbify`", in_vw)])


def many_experiments(folder: Path) -> Iterator[Gap]:
    def megabytes(count: int) -> float:
        body = json.dumps({"arms": [f"arm{i}" for i in range(100)]}).encode()
        headers = {"Content-Type": "application/json"}
        (folder / str(count)).mkdir()
        with (
            serving(f"{folder}/{count}") as server,
            closing(http.client.HTTPConnection(server.url[len("http://") :])) as line,
        ):
            for name in range(count):
                line.request(
                    "PUT", f"/v1/experiments/e{name}", b'{"window_seconds": 0.01}', headers
                )
                line.getresponse().read()
                line.request("POST", f"/v1/experiments/e{name}/decide", body, headers)
                json.load(line.getresponse())["arm"]
            line.request("GET", "/metrics")
            line.getresponse().read()
            return server.peak_megabytes()

    def of(count: int) -> Meter:
        return Meter(f"{count:,} of 100 arms, and `/metrics`", partial(megabytes, count), "MB")

    yield Gap(of(1000), [of(100)], 10)


CASES: dict[str, Callable[[Path], Iterator[Gap]]] = {
    "cliff of a frame of booleans": booleans,
    "cliff of dicts after a frame": dicts_after_a_frame,
    "cliff of a frame after dicts": frame_after_dicts,
    "cliff of one wide row": one_wide_row,
    "cliff of a wide frame of results": wide_results,
    "cliff of one more row for a `Combiner`": one_more_forecast,
    "cliff of sparse models under `--long`": sparse_models,
    "cliff of many forecasts": many_forecasts,
    "cliff of classes of text": classes_of_text,
    "cliff of `ogd` on sparse text": partial(sparse_descent, "ball:10", 5000),
    "cliff of `ogd` on sparse text, in `l1`": partial(sparse_descent, "l1:10", 500),
    "cliff of many assets": many_assets,
    "cliff of a bandit's sparse context": sparse_context,
    "cliff of many experiments": many_experiments,
}
