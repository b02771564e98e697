"""The decision server under wrk.

The database goes in the build directory, as a temporary folder may have no disk behind it.
"""

import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from measure import BUILD, COMMAND, print_table

SECONDS, REPEATS = 2, 5
EXPERIMENT = "/v1/experiments/bench"
POST = """
wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.body = '{"arms": ["short", "long", "question"]}'
"""
# Ids in no order are the hard case for the index; the server's own rise with time.
OWN_IDS = (
    POST
    + """
local rest = wrk.body:sub(2)
function request()
  local id = string.format("%08x%08x", math.random(2^30), math.random(2^30))
  return wrk.format(nil, nil, nil, '{"id": "' .. id .. '", ' .. rest)
end
"""
)
CONTEXT = POST.replace("]}", '], "context": {"country": "NO", "device": "phone", "visits": 3}}')
HEALTH = ""
REPORT = """
function done(run, latency)
  local e = run.errors
  print("RESULT", run.requests / run.duration * 1e6, latency:percentile(50) / 1000,
        latency:percentile(99) / 1000, e.connect + e.read + e.write + e.status + e.timeout)
end
"""


class Load(NamedTuple):
    rate: float
    p50: float
    p99: float


class Server(NamedTuple):
    url: str
    pid: int
    folder: Path

    def call(self, method: str, body: object = None) -> Any:
        data = json.dumps(body).encode() if body else None
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(self.url + EXPERIMENT, data, headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)

    def load(self, connections: int, requests: str, seconds: int = SECONDS) -> Load:
        script = self.folder / "load.lua"
        script.write_text(f"math.randomseed({random.getrandbits(31)})\n{requests}{REPORT}")
        url = self.url + ("/healthz" if requests == HEALTH else f"{EXPERIMENT}/decide")
        words = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", "-s"]
        output = subprocess.check_output([*words, str(script), url], text=True)
        rate, p50, p99, errors = map(float, output.split("RESULT")[1].split())
        if errors:
            raise SystemExit(f"requests failed:\n{output}")
        return Load(rate, p50, p99)

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


@contextmanager
def serving(folder: str) -> Iterator[Server]:
    """Ends with a kill, so that the next start is one after a crash."""
    words = [str(COMMAND), "bandit", "serve", "--db", f"{folder}/db", "--listen", "127.0.0.1:0"]
    variables = {name: value for name, value in os.environ.items() if name != "BREGMAN_TOKEN"}
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=variables) as process:
        try:
            url = process.stdout and re.search(r"http://\S+", process.stdout.readline())
            if not url:
                raise SystemExit("the server did not start")
            yield Server(url[0], process.pid, Path(folder))
        finally:
            process.kill()


def rates() -> Iterator[list[str]]:
    """The cases take turns, so that a disturbance falls on all of them."""
    cases = {
        "`/healthz`, 64 connections": (64, HEALTH, 600),
        "Decisions, 1 connection": (1, POST, 600),
        "Decisions, 64 connections": (64, POST, 600),
        "The same, with windows closing as fast": (64, POST, 0.1),
        "The same, with a context of three features": (64, CONTEXT, 600),
        "The same, with the caller's random ids": (64, OWN_IDS, 600),
    }
    loads: dict[str, list[Load]] = {name: [] for name in cases}
    for _ in range(REPEATS):
        for name, (connections, requests, window) in cases.items():
            with tempfile.TemporaryDirectory(dir=BUILD) as folder, serving(folder) as server:
                server.call("PUT", {"window_seconds": window})
                loads[name].append(server.load(connections, requests))
    medians = [Load(*map(statistics.median, zip(*each, strict=True))) for each in loads.values()]
    for name, (rate, p50, p99) in zip(cases, medians, strict=True):
        ratios = [f"{rate / medians[1].rate:.1f}", f"{rate / medians[0].rate:.2f}"]
        yield [name, f"{rate:,.0f}", f"{p50:.2f}", f"{p99:.2f}", *ratios]


def growth() -> Iterator[list[str]]:
    """With the caller's random ids, and the default window, so that every decision stays open."""
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        for goal in 100_000, 1_000_000:
            with serving(folder) as server:
                server.call("PUT", {"window_seconds": 600})
                rates = []
                while (made := server.call("GET")["decisions"]) < goal:
                    rates.append(server.load(256, OWN_IDS, 1).rate)
                peak = server.peak_megabytes()
            began = time.perf_counter()
            with serving(folder):
                seconds = time.perf_counter() - began
            size = (Path(folder) / "db").stat().st_size / made
            rate = statistics.median(rates[-5:])
            yield [f"{made:,}", f"{rate:,.0f}", f"{peak:.1f}", f"{seconds:.2f}", f"{size:.0f}"]


if __name__ == "__main__":
    print_table(
        f"The server under wrk: medians of {REPEATS} runs, at a load of {os.getloadavg()[0]:.1f}",
        ["Requests", "A second", "p50 ms", "p99 ms", "× 1 connection", "× `/healthz`"],
        rates(),
    )
    print_table(
        "The server as its log grows, with 256 connections",
        ["Decisions", "A second", "Peak MB", "Seconds to start after a kill", "Bytes for each"],
        growth(),
    )
