"""Each feature through each of its interfaces, with the floors of jobs.py. Through C it stands
beside the same job without it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.json

import bregman
from measure import COMMAND
from width import inputs
from width.jobs import START, from_python
from width.meters import Gap, Job, Meter, command, in_c, run, small_and_large, timed

# By the command's words: the kind of model in C, and the job in Python.
JOBS: dict[str, tuple[str, Callable[..., object]]] = {
    "play": ("play", lambda X, **given: bregman.MirrorDescent(**given).run(X)),
    "combine": ("combine", bregman.combine),
    "portfolio": ("portfolio", bregman.portfolio),
    "learn": ("learn", lambda X, **given: bregman.OnlineClassifier(target="y", **given).fit(X)),
    "bandit play": ("bandit", lambda X, **given: bregman.Bandit(**given).run(X)),
    "bandit learn": ("bandit log=yes", lambda X: bregman.Bandit().learn(X)),
    "bandit evaluate": ("evaluate", bregman.evaluate),
}
Make = Callable[[int], pd.DataFrame]


def split(line: str) -> tuple[str, dict[str, Any]]:
    job, *options = line.split(" --")
    return job, {name: value or True for name, _, value in (o.partition(" ") for o in options)}


def through_c(name: str, line: str, frame: pd.DataFrame, way: str = "whole") -> Meter:
    job, options = split(line)
    words = (f"{key}={'yes' if value is True else value}" for key, value in options.items())
    return in_c(name, frame, way, *JOBS[job][0].split(), *words)


def from_csv(line: str, frame: pd.DataFrame, floor: Meter, folder: Path) -> Gap:
    path = inputs.write_csv(frame, folder / "input.csv")
    reading = timed("pyarrow reading", partial(pyarrow.csv.read_csv, path))
    job, options = split(line)
    words = (
        f"--{name}" + ("" if value is True else f"={value}") for name, value in options.items()
    )
    return Gap(command("command", *job.split(), *words, path), [START, floor, reading])


def feature(
    plain: str, more: str, make: Make, make_plain: Make | None, rows: int, folder: Path
) -> Iterator[Gap]:
    line, frame = f"{plain} {more}".strip(), make(rows)
    job, options = split(line)
    floor = through_c("C", line, frame)
    yield Gap(floor, [through_c("C without it", plain, make_plain(rows) if make_plain else frame)])
    yield from_csv(line, frame, floor, folder)
    yield next(from_python(partial(JOBS[job][1], **options), frame, floor))


def gradients(dim: int) -> Make:
    return lambda rows: inputs.numbers(rows, dim)


def plain_log(rows: int) -> pd.DataFrame:
    return inputs.log(rows, inputs.visitors(rows))


BALL, BOXES = "play --set ball:1", ",".join(f"-1,{high}" for high in range(1, 21))
UNIFORM = "bandit evaluate --policy uniform"
# The command without it, its options, its input, the input without it if that differs, and the
# rows of a large input.
FEATURES: dict[str, tuple[str, str, Make, Make | None, int]] = {
    "learn, text": ("learn", "", inputs.reviews, inputs.buyers, 30_000),
    "learn, dates": ("learn", "", inputs.members, inputs.buyers, 30_000),
    "learn, blanks": ("learn", "", inputs.with_blanks, inputs.buyers, 30_000),
    "learn --nonlinear": ("learn", "--nonlinear", inputs.buyers, None, 30_000),
    "combine --interval": ("combine --block 1", "--interval 0.9", inputs.forecasts, None, 20_000),
    "combine --calibrate": ("combine --block 1", "--calibrate", inputs.quantiles, None, 20_000),
    "portfolio --long": (
        "portfolio --prices",
        "--long asset,price",
        inputs.long_prices,
        lambda rows: inputs.prices(rows // 15),
        150_000,
    ),
    "bandit play, drift": (
        "bandit play --target y",
        "",
        inputs.changing_tastes,
        inputs.tastes,
        30_000,
    ),
    "bandit play --slots": ("bandit play --target y", "--slots 3", inputs.tastes, None, 30_000),
    "bandit learn, slates": ("bandit learn", "", inputs.slate_log, plain_log, 30_000),
    "bandit evaluate, slates": (UNIFORM, "", inputs.slate_log, plain_log, 30_000),
    "bandit evaluate --control": (UNIFORM, "--control arm0", plain_log, None, 30_000),
    "play --against": (BALL, "--against " + ",".join(["0.1"] * 20), gradients(20), None, 50_000),
    "play, a box for each coordinate": (
        "play --set box:-1,1",
        f"--set box:{BOXES}",
        gradients(20),
        None,
        50_000,
    ),
    "play --rule drift, 3 columns": (BALL, "--rule drift", gradients(3), None, 100_000),
    "play --rule drift, 60 columns": (BALL, "--rule drift", gradients(60), None, 20_000),
    "play --rule frank-wolfe": (
        "play --set l1:1",
        "--rule frank-wolfe",
        gradients(20),
        None,
        50_000,
    ),
    "play --hints": (
        f"{BALL} --rule optimistic",
        "--hints same",
        gradients(40),
        gradients(20),
        30_000,
    ),
}


def hints(rows: int, folder: Path) -> Iterator[Gap]:
    def learner() -> bregman.MirrorDescent:
        return bregman.MirrorDescent(20, "ball:1", rule="optimistic")

    def one_by_one() -> None:
        model = learner()
        for g, h in zip(G, H, strict=True):
            model.hint(h)
            model.update(g)

    frame, line = inputs.numbers(rows, 40), f"{BALL} --rule optimistic --dim 20"
    G, H = (half.copy() for half in np.hsplit(frame.to_numpy(), 2))
    whole = through_c("C", f"{line} --hints same", frame)
    each = through_c("C, a row a call", line, frame, "hint-each")
    yield Gap(each, [whole])
    yield Gap(timed("Python, a row a call", one_by_one), [each])
    yield Gap(timed("Python, `hints=`", lambda: learner().run(G, hints=H)), [whole])


def bare_values(rows: int, folder: Path) -> Iterator[Gap]:
    def one_by_one() -> None:
        model = bregman.MirrorDescent(20, "ball:1", rule="two-point:1000", loss="value")
        for value in values:
            model.tell(value)

    frame, line = inputs.numbers(rows, 1), f"{BALL} --rule two-point:1000"
    values, told = frame.x0.tolist(), f"{line} --dim 20 --loss value"
    each = through_c("C, a row a call", told, frame, "tell-each")
    yield Gap(each, [through_c("C, from losses", line, inputs.numbers(rows // 2, 20), "feed")])
    yield from_csv(told, frame, each, folder)
    yield Gap(timed("Python, a row a call", one_by_one), [each])


def linear_oracle(rows: int, folder: Path) -> Iterator[Gap]:
    def vertex(z: Any) -> Any:
        u, steepest = np.zeros(len(z)), np.abs(z).argmax()
        u[steepest] = -1 if z[steepest] > 0 else 1
        return u

    def in_python() -> object:
        return bregman.MirrorDescent(20, bregman.Set(minimize_linear=vertex, diameter=2)).run(G)

    frame = inputs.numbers(rows, 20)
    G, own = frame.to_numpy(), in_c("C", frame, "oracle", "play")
    yield Gap(own, [through_c("`l1:1`", "play --set l1:1 --rule frank-wolfe", frame, "feed")])
    calling = timed("the oracle, once a round", lambda: [vertex(z)[0] for z in G])
    yield Gap(timed("Python", in_python), [own, calling])


def revisions(rows: int, folder: Path) -> Iterator[Gap]:
    """Every other row sends the last but one again, so two rounds are learned again."""

    def one_by_one() -> None:
        combiner = bregman.Combiner(block=1)
        for time, experts in enumerate(forecasts):
            combiner.forecast(experts, time)
            combiner.observe(outcomes[time], time)
            if time > 0:
                combiner.observe(outcomes[time - 1] + 1, time - 1)

    def daily(name: str, change: float) -> Meter:
        last = first[-50:].assign(y=first.y + change)
        return command(name, "combine", "--load", state, inputs.write_csv(last, folder / name))

    first = inputs.forecasts(rows // 2).assign(time=range(rows // 2))
    forecasts, outcomes = first.filter(like="x").to_dict("records"), first.y.tolist()
    again = first[:-1].assign(y=first.y + 1).set_axis(first.index[1:])
    frame = pd.concat([first, again]).sort_index(kind="stable")
    each = through_c("C, a row a call", "combine --block 1", frame, "feed-each")
    new = frame.assign(time=range(len(frame)))
    yield Gap(each, [through_c("all rows new", "combine --block 1", new, "feed-each")])
    yield Gap(timed("Python, a row a call", one_by_one), [each])
    past, state = inputs.write_csv(first, folder / "past.csv"), folder / "state"
    run(COMMAND, "combine", "--block", 1, past, "--save", state)
    yield Gap(daily("command, 50 revised", 1), [daily("50 unchanged", 0)])


def hub(rows: int, folder: Path) -> Iterator[Gap]:
    table, outcomes = inputs.hub(rows)
    for (model, day), part in table.groupby(["model_id", "reference_date"]):
        (folder / f"hub/{model}").mkdir(parents=True, exist_ok=True)
        inputs.write_csv(part.drop(columns="model_id"), folder / f"hub/{model}/{day}-{model}.csv")
    keys = ["reference_date", "target_end_date", "location", "output_type_id"]
    wide = table.pivot(index=keys, columns="model_id", values="value").reset_index()
    wide.columns = pd.Index(["cutoff", "date", "location", "tau", *wide.columns[len(keys) :]])
    wide = wide.merge(outcomes.rename(columns={"observation": "y"}), "left")
    floor = through_c("C, as a wide table", "combine --series location", wide)
    files = list(folder.glob("hub/*/*.csv"))
    reading = timed("pyarrow reading", lambda: list(map(pyarrow.csv.read_csv, files)))
    words = "combine", folder / "hub", "--outcomes", inputs.write_csv(outcomes, folder / "y.csv")
    yield Gap(command("command", *words), [START, floor, reading])
    yield next(from_python(partial(bregman.combine, outcomes=outcomes), table, floor))


def dsjson(rows: int, folder: Path) -> Iterator[Gap]:
    frame = plain_log(rows).fillna(0)
    path = inputs.write_dsjson(frame, folder / "log.dsjson")
    reading = timed("pyarrow reading", partial(pyarrow.json.read_json, path))
    for line in "bandit learn", UNIFORM:
        floor = through_c("C, as a table", line, frame, "feed")
        yield Gap(command(f"`{line}`", *line.split(), path), [START, floor, reading])


OTHERS: dict[str, tuple[Job, int]] = {
    "play, hints": (hints, 30_000),
    "play, bare values": (bare_values, 100_000),
    "play, a linear oracle": (linear_oracle, 20_000),
    "combine, revised outcomes": (revisions, 5_000),
    "combine, a hub": (hub, 100_000),
    "bandit, dsjson": (dsjson, 20_000),
}
CASES = small_and_large(
    {name: (partial(feature, *row[:-1]), row[-1]) for name, row in FEATURES.items()} | OTHERS
)
