"""How often and how soon `winner` is named. contest_runs.c explains the arms' payouts."""

import math
import statistics
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from measure import print_table, run_program

RUNS, ROUNDS, HOUR, DAY = 200, 100_000, 3600, 86400


def pays(chance: float, size: float = 1, spread: float = 0, delay: float = 0) -> str:
    return f"{chance!r},{size!r},{spread},{delay}"


class Site(NamedTuple):
    name: str
    arms: list[str]
    wait: float = DAY
    floors: bool = True


CLICKS, BASKET = [pays(0.04), pays(0.06)], math.exp(3.5)
WEEK_LATE = [pays(0.1), pays(0.3, delay=7 * DAY)]
SITES = [
    Site("Two arms at 5%", [pays(0.05)] * 2),
    Site("Five arms at 5%", [pays(0.05)] * 5),
    Site("4%; 6%", CLICKS),
    Site("The same, without floors", CLICKS, floors=False),
    Site("10%; 30% after 610 s", [pays(0.1), pays(0.3, delay=610)]),
    Site("10%; 30% after about 6 h", [pays(0.1), pays(0.3, delay=-6 * HOUR)]),
    Site("10%; 10% after about 2 days", [pays(0.1), pays(0.1, delay=-2 * DAY)]),
    Site("10% × 20; 5% × 150", [pays(0.1, 20), pays(0.05, 150)]),
    Site(
        "20% click, and 2% of those pay 20 after about 1 h; 10%, and 20% of those",
        [f"{pays(click)}+{pays(buy, 20, delay=-HOUR)}" for click, buy in [(0.2, 0.02), (0.1, 0.2)]],
    ),
    Site("4%; 6%, both × lognormal(3.5, 1)", [pays(rate, BASKET, 1) for rate in (0.04, 0.06)]),
    Site(
        "10% × lognormal(3.5, 0.5); 3.7% × lognormal(3.5, 1.5), which is equal",
        [pays(0.1, BASKET, 0.5), pays(0.1 / math.e, BASKET, 1.5)],
    ),
    Site("10%; 30% after 7 days", WEEK_LATE),
    Site("The same, with `wait_seconds` of 8 days", WEEK_LATE, wait=8 * DAY),
    Site("10% × 20; 0.1% × 5,000", [pays(0.1, 20), pays(0.001, 5000)]),
]


def row(site: Site) -> list[str]:
    numbers = run_program("contest_runs", RUNS, ROUNDS, site.wait, int(site.floors), *site.arms)
    named, false, lapsed, regrets = (numbers[column::4] for column in range(4))
    right = [at if at and not wrong else math.inf for at, wrong in zip(named, false, strict=True)]
    median = statistics.median(right)
    return [
        site.name,
        str(sum(map(math.isfinite, right))),
        str(sum(map(bool, false))),
        f"{median:,.0f}" if math.isfinite(median) else "",
        f"{sum(lapsed):.0f}",
        f"{statistics.mean(regrets):,.0f}",
    ]


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        print_table(
            f"`winner` in {RUNS} runs, read after every 100 of {ROUNDS:,} decisions",
            ["Arms", "Right winner", "False winner", "Median decisions", "Lapsed", "Reward lost"],
            pool.map(row, SITES),
        )
    _, wrong = run_program("contest_adversary", 3 * RUNS, 20_000)
    print(f"\nAgainst the adversary, a false winner in {wrong:.0f} of {3 * RUNS} runs.")
