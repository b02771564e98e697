"""Drift with context: regret after a change of tastes, beside Vowpal Wabbit's SquareCB.

Name some of the parts to run those alone: peer, callers, server.
"""

import http.client
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from statistics import fmean, stdev
from typing import Any

import vowpalwabbit

from measure import BUILD, print_table, run_program
from server_bench import EXPERIMENT, serving

SCENARIOS = ["swap", "four", "part", "numeric"]
CALLERS = {
    "window": "only clicks, with `window=5000`",
    "late": "failures 5,000 late",
    "clicks": "only clicks",
    "slow": "only clicks, up to 5,000 late",
}
SEEDS, PEER_SEEDS, SERVER_SEEDS = 20, 3, 3  # Vowpal Wabbit is called a round at a time
CHANGE = 50_000
SERVED, WAVE = 10_000, 1000  # visits on each side of the change, and in each window


def visits(scenario: str, seed: int) -> list[tuple[str, list[float]]]:
    """Each visit's features, and the arms' chances of a click."""
    words = [str(BUILD / "bench/drift_runs"), scenario, "visits", str(seed)]
    rows = (line.split(",") for line in subprocess.check_output(words, text=True).splitlines())
    return [(features, [float(chance) for chance in chances]) for features, *chances in rows]


def ours(scenario: str, caller: str) -> list[list[float]]:
    """By seed: the regret and the alarms before the change, and those after it."""
    numbers = run_program("drift_runs", scenario, caller, SEEDS)
    return [numbers[figure::4] for figure in range(4)]


def squarecb(scenario: str, seed: int) -> float:
    workspace = vowpalwabbit.Workspace("--cb_explore_adf --squarecb -q sa --quiet")
    luck, regret = random.Random(seed), 0.0
    for visit, (features, chances) in enumerate(visits(scenario, seed)):
        lines = [f"shared |s {features}", *(f"|a arm{arm}" for arm in range(len(chances)))]
        weights = workspace.predict(lines)
        (arm,) = luck.choices(range(len(chances)), weights)
        cost = -(luck.random() < chances[arm])
        lines[1 + arm] = f"0:{cost}:{weights[arm]} {lines[1 + arm]}"
        workspace.learn(lines)
        regret += (max(chances) - chances[arm]) * (visit >= CHANGE)
    workspace.finish()
    return regret


def with_error(values: list[float]) -> str:
    return f"{fmean(values):.0f} ± {stdev(values) / len(values) ** 0.5:.0f}"


def peer_rows() -> Iterator[list[str]]:
    for scenario in SCENARIOS:
        _, false_alarms, regrets, alarms = ours(scenario, "prompt")
        theirs = [squarecb(scenario, seed) for seed in range(PEER_SEEDS)]
        figures = fmean(regrets) / fmean(theirs), fmean(false_alarms), fmean(alarms)
        yield [f"`{scenario}`", *map(with_error, (regrets, theirs)), *(f"{x:.2f}" for x in figures)]


def compare_peer() -> None:
    header = ["Scenario", f"Bregman, {SEEDS} seeds", f"SquareCB, {PEER_SEEDS} seeds", "Ratio"]
    title = f"Regret in the {CHANGE:,} visits after a change"
    print_table(title, [*header, "Alarms before", "after"], peer_rows())
    print("\nTargets: at most 200 on `swap`, and a ratio under 0.5 on all but `part`.")


def compare_callers() -> None:
    def cell(scenario: str, caller: str) -> str:
        return "{:.0f} ({:.1f}), {:.0f} ({:.1f})".format(*map(fmean, ours(scenario, caller)))

    rows = ([about, *(cell(s, caller) for s in SCENARIOS)] for caller, about in CALLERS.items())
    title = f"Regret (and alarms) before the change and after it, over {SEEDS} seeds"
    print_table(title, ["Reported", *(f"`{scenario}`" for scenario in SCENARIOS)], rows)


def served(scenario: str, seed: int) -> list[float]:
    """Clicks are reported at once, and the windows of the rest close after each wave of visits."""
    luck, figures = random.Random(seed), [0.0] * 4
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(folder) as server,
        closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as connection,
    ):

        def post(action: str, **body: object) -> Any:
            headers = {"Content-Type": "application/json"}
            connection.request("POST", f"{EXPERIMENT}/{action}", json.dumps(body).encode(), headers)
            return json.load(connection.getresponse())

        around = visits(scenario, seed)[CHANGE - SERVED : CHANGE + SERVED]
        for visit, (features, chances) in enumerate(around):
            numbers = (word.split(":") for word in features.split() if ":" in word)
            categories = (word.split("=") for word in features.split() if "=" in word)
            context = {k: float(v) for k, v in numbers} | dict(categories)
            made = post("decide", arms=[str(arm) for arm in range(len(chances))], context=context)
            chance, side = chances[int(made["arm"])], 2 * (visit >= SERVED)
            figures[side] += max(chances) - chance
            if luck.random() < chance:
                post("reward", id=made["id"], reward=1)
            if (visit + 1) % WAVE == 0:
                server.call("PUT", {"window_seconds": 0.001})
                while (status := server.call("GET"))["closed"] <= visit:
                    time.sleep(0.01)
                server.call("PUT", {"window_seconds": 600})
                figures[side + 1] = status["alarms"] - figures[1] * (side > 0)
    return figures


def compare_server() -> None:
    def row(scenario: str) -> list[str]:
        runs = [served(scenario, seed) for seed in range(SERVER_SEEDS)]
        return [f"`{scenario}`", *(f"{fmean(figure):.1f}" for figure in zip(*runs, strict=True))]

    title = (
        f"Through the server: {SERVED:,} visits on each side of the change, with zeros up to "
        f"{WAVE:,} late, over {SERVER_SEEDS} seeds"
    )
    header = ["Scenario", "Regret before", "Alarms", "Regret after", "Alarms"]
    print_table(title, header, map(row, ["swap", "numeric"]))


PARTS = {"peer": compare_peer, "callers": compare_callers, "server": compare_server}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
