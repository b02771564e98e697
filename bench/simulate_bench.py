"""The simulator on two threads against one, and what a report costs as a run grows."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import COMMAND, best_time, peak_megabytes, print_table
from width.inputs import numbers, write_csv

RUNS, ROUNDS = 100, 100_000


def simulate(scenario: str, rule: str, threads: int, outputs: set[bytes]) -> None:
    sizes = [f"--runs={RUNS}", f"--rounds={ROUNDS}", f"--threads={threads}"]
    words = [str(COMMAND), "simulate", scenario, f"--rules={rule}", *sizes, "--quiet", "-o", "-"]
    outputs.add(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)


def compare_threads() -> Iterator[list[str]]:
    for scenario, rule in [("gap", "exp3"), ("switching", "fixed-share")]:
        outputs: set[bytes] = set()
        one, two = (best_time(partial(simulate, scenario, rule, n, outputs), 3) for n in (1, 2))
        same = "yes" if len(outputs) == 1 else "NO"
        yield [
            f"`{rule}` on `{scenario}`",
            f"{one:.2f} s",
            f"{two:.2f} s",
            f"{one / two:.2f}",
            same,
        ]


def play(table: Path, *options: str) -> str:
    return f"{peak_megabytes('play', table, '--quiet', *options):.1f} MB"


def grow_a_report() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        table, page = Path(folder, "losses.csv"), Path(folder, "report.html")
        for rows in (300_000, 3_000_000):
            write_csv(numbers(rows, 10, centre=1, spread=0.05), table)
            costs = [play(table), play(table, f"--report={page}")]
            yield [f"{rows:,}", *costs, f"{page.stat().st_size / 1000:.0f} kB"]


def main() -> None:
    print_table(
        f"{RUNS} seeds of {ROUNDS:,} rounds",
        ["Rule", "One thread", "Two threads", "Ratio", "The same bytes"],
        compare_threads(),
    )
    print_table(
        "`play` on ten columns: peak memory",
        ["Rounds", "Without a report", "With one", "The page"],
        grow_a_report(),
    )


if __name__ == "__main__":
    main()
