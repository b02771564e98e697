"""How often lift's interval misses, and how soon it proves a lift. lift_runs.c has the sites."""

import math
import statistics
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from measure import print_table, run_program

RUNS = 200
SITES = {
    "equal": ("Two arms at 5%", 20_000),
    "plain": ("4%; 6%", 50_000),
    "drifting": ("3%, 6% and 20%, moving every 4,000", 20_000),
    "contextual": ("Two segments, each with an arm at 10% and one at 3%", 20_000),
    "equal-slates": ("Six arms at 20%, in slots × 1, 0.4 and 0.1", 20_000),
    "slates": ("The same slots; arms from 5% to 30%", 20_000),
}


def row(site: str, control: int) -> list[str]:
    name, rounds = SITES[site]
    numbers = run_program("lift_runs", RUNS, rounds, site, control)
    missed, proved, named, regrets = (numbers[column::4] for column in range(4))
    median = statistics.median(at or math.inf for at in proved)
    return [
        name,
        "the first arm" if control else "uniform",
        f"{rounds:,}",
        f"{sum(missed):.0f}",
        str(sum(map(bool, proved))),
        f"{median:,.0f}" if math.isfinite(median) else "",
        f"{sum(named):.0f}",
        f"{statistics.mean(regrets):,.0f}",
    ]


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        print_table(
            f"Lift in {RUNS} runs, read after every 100 decisions",
            ["Site", "Over", "Decisions", "Missed", "Proved", "Median", "Winner", "Reward lost"],
            pool.map(lambda case: row(*case), product(SITES, [1, 0])),
        )
