"""`combine` and `portfolio`: their losses and their speed, beside their peers'."""

import json
import math
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from universal import algos

from measure import COMMAND, DATA, best_by_turns, best_time, print_table, run_program

Array = NDArray[np.float64]
Timer = Callable[[], float]

# What each file is: a day's prices are forecast together, and a day's matches one by one.
OPTIONS = {
    "epf_NP": "--block day",
    "epf_BE": "--block day",
    "epf_FR": "--block day",
    "load_weekly": "",
    "load_covid": "",
    "odds_eng": "--ignore date",
    "spf_unemp": "",
    "hub_ili": "",
}
PANELS = {
    "flusight_2023-24": "--series location",
    "metrocast_2025-26": "--series location",
    "m3_monthly": "",
    "m3_yearly": "",
    "tourism_quarterly": "",
}


def summary(*arguments: object) -> Any:
    words = [str(COMMAND), *map(str, arguments), "--json"]
    return json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)


def losses(peers: Any) -> Iterator[list[str]]:
    ratios = []
    for name, options in OPTIONS.items():
        ours = summary("combine", DATA / "combine" / f"{name}.csv", *options.split())
        opera, baselines = peers[name]["opera_mlpol"], ours["baselines"]
        ratios.append(ours["mean_loss"] / opera)
        figures = ours["mean_loss"], opera, baselines["mean"], baselines["best_fixed"]
        yield [name, *(f"{figure:.7g}" for figure in figures), f"{ratios[-1] - 1:+.2%}"]
    yield ["geometric mean", "", "", "", "", f"{statistics.geometric_mean(ratios) - 1:+.2%}"]


def panel_score(name: str, rule: str) -> float:
    """A hub's pinball loss; or the mean absolute error, scaled as each series' own file says."""
    words = ["combine", DATA / "panels" / f"{name}.csv.gz", "--rule", rule, *PANELS[name].split()]
    scales = DATA / "panels" / f"{name}.scale.csv"
    if not scales.exists():
        return float(summary(*words)["mean_loss"])
    with tempfile.TemporaryDirectory() as folder:
        summary(*words, "-o", Path(folder, "forecasts.csv"))
        rows = pd.read_csv(Path(folder, "forecasts.csv"))
    scale = rows["unique_id"].map(pd.read_csv(scales, index_col="unique_id")["mase_scale"])
    return float((abs(rows["forecast"] - rows["y"]) / scale).mean(skipna=False))


def against_the_median() -> Iterator[list[str]]:
    for name in PANELS:
        ours, median, mean = (panel_score(name, rule) for rule in ("auto", "median", "mean"))
        yield [name, *(f"{score:.7g}" for score in (ours, median, mean)), f"{ours / median:.3f}"]


def wealths(peers: Any) -> Iterator[list[str]]:
    for name in "nyse_o", "msci", "djia":
        run = partial(summary, "portfolio", DATA / "portfolio" / f"{name}.csv", "--relatives")
        ours = {"ons": run()["wealth"], "eg": run("--rule", "eg:0.05")["wealth"]}
        ours |= run()["baselines"]
        worst = max(abs(wealth / peers[name][key] - 1) for key, wealth in ours.items())
        yield [name, *(f"{wealth:.7g}" for wealth in ours.values()), f"{worst:.0e}"]


def made_up(rows: int, experts: int) -> tuple[Array, Array]:
    """A wandering outcome, and experts with a shared error and each a bias and noise of its own."""
    generator = np.random.default_rng(0)
    y = 100 + np.cumsum(generator.normal(size=rows))
    own = generator.normal(
        generator.normal(0, 0.5, experts), generator.uniform(0.5, 2, experts), (rows, experts)
    )
    return (y + generator.normal(size=rows))[:, None] + own, y


def numpy_mlpoly(x: Array, y: Array) -> float:
    regrets, squares, largest, loss = np.zeros(x.shape[1]), np.zeros(x.shape[1]), 1e-300, 0.0
    for row, outcome in zip(x, y, strict=True):
        w = np.maximum(regrets, 0) / (squares + largest)
        total = w.sum()
        forecast = w @ row / total if total > 0 else row.mean()
        r = 2 * (forecast - outcome) * (forecast - row)
        regrets += r
        r *= r
        squares += r
        largest = max(largest, r.max())
        loss += (forecast - outcome) ** 2
    return loss / len(y)


def in_c(x: Array, y: Array, rule: str) -> list[float]:
    numbers = x.tobytes() + y.tobytes()
    return run_program("expert_rows", "combine", *x.shape, f"rule={rule}", stdin=numbers)


def library_timer(x: Array, y: Array, rule: str) -> Timer:
    return lambda: in_c(x, y, rule)[0]


def speeds() -> Iterator[list[str]]:
    for experts, rows in (10, 50_000), (100, 2_000), (1_000, 5_000):
        x, y = made_up(rows, experts)
        np.testing.assert_allclose(in_c(x, y, "mlpol")[1], numpy_mlpoly(x, y), 1e-6)
        rules = "mlpol", "auto"
        in_numpy = partial(best_time, partial(numpy_mlpoly, x, y), 2)
        peer, *times = best_by_turns(in_numpy, *(library_timer(x, y, rule) for rule in rules))
        for rule, ours in zip(rules, times, strict=True):
            yield [rule, f"{experts:,}", f"{ours / rows * 1e6:.3f}", f"{peer / ours:.2f}"]


def command_timer(folder: Path, series: int, times: int) -> Timer:
    x, y = made_up(series * times, 10)
    keys = {"time": np.tile(np.arange(times), series), "series": np.arange(len(y)) // times}
    frame = pd.DataFrame(keys | {"y": y} | {f"x{k}": x[:, k] for k in range(10)})
    path = folder / f"{series}-{times}.csv"
    frame.to_csv(path, index=False, float_format="%.3f")
    return partial(best_time, partial(summary, "combine", path), 1)


def growth() -> Iterator[list[str]]:
    sizes = 20_000, 200_000
    few, many = best_by_turns(*(library_timer(*made_up(n, 10), "auto") for n in sizes), turns=2)
    yield ["library, 20,000 rows", "rows", f"{many / few:.1f}"]
    with tempfile.TemporaryDirectory() as folder:
        shapes = (100, 300), (100, 3000), (1000, 300)
        base, rows, series = best_by_turns(*(command_timer(Path(folder), *s) for s in shapes))
    yield ["command, 100 series of 300 rows", "rows", f"{rows / base:.1f}"]
    yield ["command, 100 series of 300 rows", "series", f"{series / base:.1f}"]


def newton_speed() -> Iterator[list[str]]:
    relatives = pd.read_csv(DATA / "portfolio" / "nyse_o.csv")
    prices = pd.concat([relatives.iloc[:1] * 0 + 1, relatives.cumprod()], ignore_index=True)
    results = []
    peer = best_time(lambda: results.append(algos.ONS().run(prices, log_progress=False)), 2)
    numbers = relatives.to_numpy().tobytes()
    ours, loss = run_program("expert_rows", "portfolio", *relatives.shape, stdin=numbers)
    both = f"{math.exp(-loss * len(relatives)):.2f}", f"{results[0].total_wealth:.2f}"
    yield [f"{ours / len(relatives) * 1e6:.1f}", f"{peer / ours:.0f}", *both]


def main() -> None:
    header = ["Rule", "Experts", "µs a row", "NumPy ML-Poly ÷ ours"]
    print_table("Combining through the library", header, speeds())
    print_table("Time for ten times the input", ["From", "Ten times the", "Ratio"], growth())
    if not DATA.is_dir():
        print(f"\nThe losses and the portfolios are skipped: {DATA} is absent.")
        return
    peers = json.loads((DATA / "peers.json").read_text())
    header = ["Set", "Default", "opera MLpol", "Plain mean", "Best fixed mix", "Against opera"]
    print_table("Mean loss of `combine`", header, losses(peers["combine"]))
    header = ["Set", "Default", "Median", "Plain mean", "Default ÷ median"]
    print_table("Pinball loss on hubs, and MASE on short series", header, against_the_median())
    header = ["Set", "ons", "eg:0.05", "uniform", "hold", "Best asset", "Best fixed", "Off by"]
    print_table("Wealth of `portfolio`", header, wealths(peers["portfolio"]))
    header = ["µs a round", "universal-portfolios ÷ ours", "Our wealth", "Its wealth"]
    print_table("Online Newton Step on nyse_o", header, newton_speed())


if __name__ == "__main__":
    main()
