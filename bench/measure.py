"""What the benchmarks share: where things are, time, memory, and tables."""

import os
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BREGMAN_BUILD", REPOSITORY / "build")).resolve()
COMMAND = BUILD / "bregman"
DATA = REPOSITORY.parent / "shared" / "data"


def best_time(work: Callable[[], object], repeats: int = 5) -> float:
    """The shortest of several runs, in seconds: the one least disturbed by other programs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def best_by_turns(*timers: Callable[[], float], turns: int = 5) -> list[float]:
    """The least that each returns. They take turns, so that a slow spell falls on all alike."""
    rounds = [[timer() for timer in timers] for _ in range(turns)]
    return [min(times) for times in zip(*rounds, strict=True)]


def run_program(name: str, *arguments: object, stdin: bytes = b"") -> list[float]:
    """Run one of this folder's C programs, and return the numbers that it prints."""
    words = [str(BUILD / "bench" / name), *map(str, arguments)]
    output = subprocess.run(words, input=stdin, stdout=subprocess.PIPE, check=True).stdout
    return [float(word) for word in output.split()]


def run_command(*arguments: object) -> None:
    subprocess.run([COMMAND, *map(str, arguments)], check=True)


def peak_megabytes(*arguments: object) -> float:
    """Sampled from the command's own status: a child's rusage would include this interpreter."""
    peak = 0
    with subprocess.Popen([COMMAND, *map(str, arguments)]) as command:
        status = Path(f"/proc/{command.pid}/status")
        while command.poll() is None:
            for line in status.read_text().splitlines():
                peak = int(line.split()[1]) if line.startswith("VmHWM") else peak
    if command.returncode != 0:
        raise SystemExit("the command failed")
    return peak / 1024


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print Markdown, a row at a time as the rows are measured."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
