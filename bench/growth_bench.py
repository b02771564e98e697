"""How the time and memory of each command grow, from a usual size to ten times that."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from measure import best_time, peak_megabytes, print_table, run_command


def random_table(rows: int, columns: int, **leading: Callable[[int], object]) -> str:
    """Columns that are functions of the row's number, and then random numbers."""
    numbers = np.random.default_rng(0).integers(900, 1100, (rows, columns)) / 1000
    lines: list[list[object]] = [[*leading, *(f"x{i}" for i in range(columns))]]
    lines += [[*(f(t) for f in leading.values()), *row] for t, row in enumerate(numbers.tolist())]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def outcome(row: int) -> float:
    return 1 + row * 7919 % 101 / 1000


def labelled(rows: int, columns: int) -> str:
    return random_table(rows, columns, y=outcome)


def classes(count: int) -> str:
    return random_table(20_000, 10, y=lambda row: f"c{row * 7919 % count}")


def series(count: int) -> str:
    return random_table(
        100 * count, 10, time=lambda t: t // count, series=lambda t: t % count, y=outcome
    )


def log(rows: int, columns: int) -> str:
    return random_table(
        rows,
        columns,
        arm=lambda row: row * 7919 % 5,
        probability=lambda row: 0.2,
        reward=lambda row: int(row % 7 == 0),
    )


# The command, what grows, its usual size, and the input of a given size.
CASES: list[tuple[str, str, int, Callable[[int], str]]] = [
    ("play --set simplex", "rows of 10", 300_000, lambda n: random_table(n, 10)),
    ("play --set simplex", "columns of 1,000 rows", 1_000, lambda n: random_table(1_000, n)),
    (
        "play --set simplex --rule newton:1,40",
        "columns of 1,000 rows",
        50,
        partial(random_table, 1_000),
    ),
    ("combine", "rows of 10 experts", 30_000, lambda n: labelled(n, 10)),
    ("combine", "experts of 1,000 rows", 200, lambda n: labelled(1_000, n)),
    ("combine --series series", "series of 100 rows", 300, series),
    ("portfolio --relatives", "rows of 50 assets", 5_000, lambda n: random_table(n, 50)),
    ("portfolio --relatives", "assets of 1,000 rows", 50, lambda n: random_table(1_000, n)),
    ("learn", "rows of 10", 300_000, lambda n: labelled(n, 10)),
    ("learn", "columns of 1,000 rows", 1_000, lambda n: labelled(1_000, n)),
    ("learn -q ::", "columns of 2,000 rows", 50, lambda n: labelled(2_000, n)),
    ("learn", "classes of 20,000 rows", 100, classes),
    (
        "bandit play --losses --range 0,2",
        "arms of 10,000 rows",
        100,
        lambda n: random_table(10_000, n),
    ),
    ("bandit learn", "rows of 10", 100_000, lambda n: log(n, 10)),
    ("bandit learn", "columns of 10,000 rows", 20, lambda n: log(10_000, n)),
    ("bandit evaluate --policy uniform", "rows", 100_000, lambda n: log(n, 0)),
]


def rows(path: Path) -> Iterator[list[str]]:
    for command, what, usual, make in CASES:
        words = [*command.split(), path, "--quiet"]
        seconds, megabytes = [], []
        for size in usual, 10 * usual:
            path.write_text(make(size))
            seconds.append(best_time(partial(run_command, *words), 3))
            megabytes.append(peak_megabytes(*words))
        times = f"{seconds[0]:.2f}", f"{seconds[1] / seconds[0]:.1f}"
        yield [f"`{command}`", f"{usual:,} {what}", *times, *(f"{peak:.0f}" for peak in megabytes)]


if __name__ == "__main__":
    header = ["Command", "Usual size", "Seconds", "× at ten times", "MB", "MB at ten times"]
    with tempfile.TemporaryDirectory() as folder:
        print_table("Growth", header, rows(Path(folder) / "input.csv"))
