"""The time and memory of `bregman learn` on large files, beside Vowpal Wabbit's."""

import re
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from linear_data import SETS, VW, skip_without_data, write_repeated
from measure import COMMAND, peak_megabytes, print_table

MEGABYTES = 300


class Times(NamedTuple):
    cpu: float
    clock: float


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def times_of(words: Sequence[object], rows: int) -> Times:
    """A run that skipped its input would look fast, so each must own up to all the rows."""
    cpu, clock = cpu_of_children(), time.perf_counter()
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, check=True)
    times = Times(cpu_of_children() - cpu, time.perf_counter() - clock)
    if not re.search(rf"number of examples = {rows}\n|: {rows} rows", done.stdout + done.stderr):
        raise SystemExit(f"{words} did not learn {rows} rows")
    return times


def best_times(repeats: int, rows: int, *commands: Sequence[object]) -> list[Times]:
    """The commands take turns, so that a slow spell of the machine falls on all alike."""
    rounds = [[times_of(words, rows) for words in commands] for _ in range(repeats)]
    return [
        Times(min(run.cpu for run in runs), min(run.clock for run in runs))
        for runs in zip(*rounds, strict=True)
    ]


def speed_rows(folder: Path) -> Iterator[list[str]]:
    vw = [*VW, "--loss_function", "logistic", "-d"]
    (folder / "empty.vw").touch()
    (start,) = best_times(3, 0, [*vw, folder / "empty.vw"])  # Python's; not held against VW
    for name in "criteo", "rcv1":
        text = folder / f"{name}.vw"
        write_repeated(name, text, MEGABYTES)
        rows = text.read_bytes().count(b"\n")
        from_cache = [*vw, text, "--cache_file", folder / f"{name}.cache"]
        times_of(from_cache, rows)  # writes the cache, which later runs read in place of the text
        commands = [COMMAND, "learn", text, "--loss", "logistic"], [*vw, text], from_cache
        for crosses, repeats in ([], 3), (["-q", "::"], 1):
            ours, plain, cache = best_times(repeats, rows, *([*c, *crosses] for c in commands))
            theirs, cached = plain.cpu - start.cpu, cache.clock - start.clock
            figures = [ours.cpu, theirs, theirs / ours.cpu, ours.clock, cached, cached / ours.clock]
            yield [" ".join([name, *crosses]), *(f"{figure:.2f}" for figure in figures)]


def memory_rows(folder: Path) -> Iterator[list[str]]:
    for megabytes in MEGABYTES // 10, MEGABYTES:
        write_repeated("criteo", folder / "text.vw", megabytes)
        peak = peak_megabytes("learn", folder / "text.vw", "--quiet", "--save", folder / "model")
        yield [str(megabytes), f"{peak:.1f}", f"{(folder / 'model').stat().st_size / 1e6:.1f}"]


if __name__ == "__main__":
    skip_without_data()
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            f"Seconds to learn {MEGABYTES} MB of VW text, made from the samples in {SETS.name}/",
            ["Data", "CPU", "VW's CPU", "Ratio", "Clock", "VW's clock, from its cache", "Ratio"],
            speed_rows(Path(scratch)),
        )
        print_table(
            "Memory of `learn --save` on Criteo",
            ["Input MB", "Peak MB", "Model MB"],
            memory_rows(Path(scratch)),
        )
