"""What a piece of work costs through each interface, and what it is held against."""

import resource
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from measure import COMMAND, peak_megabytes, run_program


@dataclass(frozen=True, eq=False)
class Meter:
    name: str
    read: Callable[[], float]
    unit: str = "ms"


class Gap(NamedTuple):
    """The ratio of a cost to so many `times` the sum of the costs `beside` it."""

    cost: Meter
    beside: list[Meter]
    times: int = 1


Case = Callable[[Path], Iterator[Gap]]
Job = Callable[[int, Path], Iterator[Gap]]  # of so many rows
SMALL = 300


def small_and_large(jobs: dict[str, tuple[Job, int]]) -> dict[str, Case]:
    return {
        f"{name}, {rows:,} rows": partial(job, rows)
        for name, (job, large) in jobs.items()
        for rows in (SMALL, large)
    }


def processor_seconds() -> float:
    """Of every thread, and of the programs that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(name: str, work: Callable[[], object]) -> Meter:
    def read() -> float:
        start = processor_seconds()
        work()
        return 1000 * (processor_seconds() - start)

    return Meter(name, read)


def run(*words: object) -> None:
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{done.args}: {done.stderr}")


def command(name: str, *words: object) -> Meter:
    return timed(name, partial(run, COMMAND, *words))


def memory(name: str, *words: object) -> Meter:
    return Meter(name, partial(peak_megabytes, *words, "--quiet"), "MB")


def in_c(name: str, frame: pd.DataFrame, *words: object) -> Meter:
    """The words are those of table_calls.c."""
    parts = [f"{len(frame)} {frame.shape[1]}\n".encode()]
    for title, cells in frame.items():
        if pd.api.types.is_numeric_dtype(cells):
            parts += [f"{title} n\n".encode(), cells.to_numpy(float).tobytes()]
        else:
            parts.append("\n".join([f"{title} t", *cells.astype(str), ""]).encode())
    table = b"".join(parts)
    return Meter(name, lambda: 1000 * run_program("table_calls", *words, stdin=table)[0])
