"""Each command's time and memory at ten times a usual size, beside ten times the usual ones."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from width.inputs import (
    labelled,
    log,
    long_prices,
    numbers,
    quantiles,
    reviews,
    slate_log,
    write_csv,
)
from width.meters import Gap, command, memory


def grown(
    words: str, size: int, make: Callable[[int], pd.DataFrame], need: int, folder: Path
) -> Iterator[Gap]:
    """The larger job needs so many times the work."""
    usual, large = (write_csv(make(n), folder / f"{n}.csv") for n in (size, 10 * size))
    for meter in command, memory:
        smaller = meter(f"{size:,}", *words.split(), usual)
        yield Gap(meter(f"{10 * size:,}", *words.split(), large), [smaller], need)


def classes(count: int) -> pd.DataFrame:
    names = np.random.default_rng(0).integers(count, size=20_000).astype(str)
    return numbers(len(names), 10).assign(y=np.char.add("c", names))


def series(count: int) -> pd.DataFrame:
    row = np.arange(100 * count)
    return labelled(len(row), 10).assign(time=row // count, series=row % count)


near_one = partial(numbers, centre=1, spread=0.05)

# The command, what grows, its usual size, the input of a given size, and the growth that it needs.
GROWTH: list[tuple[str, str, int, Callable[[int], pd.DataFrame], int]] = [
    ("play --set simplex", "rows", 100_000, lambda n: numbers(n, 10), 10),
    ("play --set simplex", "columns", 1_000, partial(numbers, 1_000), 10),
    ("play --set simplex --rule newton:1,40", "columns", 50, partial(near_one, 300), 100),
    ("play --set ball:1 --rule drift", "columns", 200, partial(numbers, 1_000), 10),
    ("play --set simplex --rule drift", "columns", 200, partial(numbers, 1_000), 10),
    ("play --set l1:1 --rule frank-wolfe", "columns", 200, partial(numbers, 1_000), 10),
    ("combine", "rows", 30_000, lambda n: labelled(n, 10), 10),
    ("combine", "experts", 200, partial(labelled, 1_000), 10),
    ("combine --series series", "series", 300, series, 10),
    ("combine --series series --interval 0.9", "series", 100, series, 10),
    ("combine --block 1 --calibrate", "rows", 5_000, quantiles, 10),
    ("portfolio --prices --long asset,price", "rows", 30_000, long_prices, 10),
    ("portfolio --relatives", "rows", 5_000, lambda n: near_one(n, 50), 10),
    ("portfolio --relatives", "assets", 50, partial(near_one, 1_000), 10),
    ("learn", "rows", 100_000, lambda n: labelled(n, 10), 10),
    ("learn", "columns", 1_000, partial(labelled, 1_000), 10),
    ("learn -q ::", "columns", 50, partial(labelled, 500), 100),
    ("learn", "classes", 100, classes, 10),
    ("learn", "rows of text", 10_000, reviews, 10),
    ("learn --nonlinear", "rows", 10_000, lambda n: labelled(n, 10), 10),
    ("learn --nonlinear", "columns", 20, partial(labelled, 5_000), 10),
    ("bandit play --losses --range 0,2 --slots 5", "arms", 100, partial(near_one, 2_000), 10),
    ("bandit play --losses --range 0,2", "arms", 100, partial(near_one, 10_000), 10),
    ("bandit learn", "rows", 100_000, lambda n: log(n, numbers(n, 10)), 10),
    ("bandit learn", "columns", 20, lambda n: log(10_000, numbers(10_000, n)), 10),
    ("bandit evaluate --policy uniform", "rows", 100_000, lambda n: log(n, numbers(n, 0)), 10),
    ("bandit evaluate --control arm0", "rows", 30_000, lambda n: log(n, numbers(n, 0)), 10),
    ("bandit evaluate --policy uniform", "rows of slates", 20_000, slate_log, 10),
    ("bandit learn", "slots", 10, lambda n: slate_log(300 * n, n), 100),
]
CASES = {
    f"growth of `{words}` in {what}": partial(grown, words, size, make, need)
    for words, what, size, make, need in GROWTH
}
