"""Returning visitors: false winners, time and memory. unit_runs.c explains the visitors."""

import json
import sqlite3
import statistics
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from measure import BUILD, print_table, run_program
from server_bench import POST, serving

RUNS, USERS, HOUR, DAY = 200, 2000, 3600, 86400
SITES: list[tuple[str, float, float, dict[str, float]]] = [
    ("Equal arms, visits a minute apart", 60, 1, {}),
    ("Equal arms, an hour apart", HOUR, 1, {}),
    ("Equal arms, an hour apart", HOUR, 1, {"horizon_seconds": DAY}),
    ("One arm has a quarter of the clicks, a minute apart", 60, 0.25, {}),
    ("The same, an hour apart", HOUR, 0.25, {"horizon_seconds": DAY, "reward_cap": 1}),
]
NEW_UNITS = (
    POST
    + """
local rest = wrk.body:sub(2)
function request()
  local unit = string.format("%08x%08x", math.random(2^30), math.random(2^30))
  return wrk.format(nil, nil, nil, '{"unit": "' .. unit .. '", ' .. rest)
end
"""
)
REQUESTS = {
    "A plain decision": POST,
    "A slate of two": POST.replace("]}", '], "slots": 2}'),
    "A new unit": NEW_UNITS,
    "A unit that returns": POST.replace("]}", '], "unit": "u"}'),
}


def winners(site: tuple[str, float, float, dict[str, float]]) -> list[str]:
    name, gap, factor, settings = site
    numbers = run_program("unit_runs", RUNS, USERS, gap, factor, json.dumps(settings))
    a, b, allowed, decisions = (numbers[column::4] for column in range(4))
    if max(decisions) > USERS:
        raise SystemExit("a unit was counted twice")
    right, false = (0, sum(map(max, a, b))) if factor == 1 else (sum(a), sum(b))
    return [
        name,
        json.dumps(settings),
        f"{right:.0f}",
        f"{false:.0f}",
        f"{statistics.mean(allowed) / 10:.0f}%",
    ]


def microseconds(requests: str, window: float = 600) -> float:
    """The server's CPU time for each request, which other load disturbs less than a rate."""
    with tempfile.TemporaryDirectory(dir=BUILD) as folder, serving(folder) as server:
        server.call("PUT", {"window_seconds": window})
        server.load(64, requests, 1)
        tasks = Path(f"/proc/{server.pid}/task").glob("*/schedstat")
        nanoseconds = sum(int(task.read_text().split()[0]) for task in tasks)
        with closing(sqlite3.connect(f"{folder}/db")) as db:
            (count,) = db.execute("SELECT count(id) FROM events").fetchone()
        return float(nanoseconds / 1000 / count)


def memory() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory(dir=BUILD) as folder, serving(folder) as server:
        server.call("PUT", {"window_seconds": 1})
        for goal in 50_000, 500_000, 1_500_000:
            while (made := server.call("GET")["decisions"]) < goal:
                server.load(256, NEW_UNITS, 1)
            size = (Path(folder) / "db").stat().st_size / made
            yield [f"{made:,}", f"{server.peak_megabytes():.1f}", f"{size:.0f}"]


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        print_table(
            f"`winner` in {RUNS} runs of {USERS:,} units",
            [
                "Visitors",
                "Settings",
                "Right winner",
                "False winner",
                "Readings not withheld as slow",
            ],
            pool.map(winners, SITES),
        )
    print_table(
        "The server's CPU time, with three arms and 64 connections: the least of 5 runs",
        ["Request", "µs"],
        (
            [name, f"{min(microseconds(each) for _ in range(5)):.1f}"]
            for name, each in REQUESTS.items()
        ),
    )
    print_table(
        "The server as units come", ["Units", "Peak MB", "Bytes on disk for each"], memory()
    )
