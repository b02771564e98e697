"""How often the 95% interval of `bandit evaluate` holds the truth, and how wide it is."""

import argparse
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from measure import COMMAND, print_table

ROWS = 10_000


@dataclass(frozen=True)
class Segment:
    share: float  # of the visitors
    logged: list[float]  # each arm's chance in the log
    wins: list[float]  # each arm's chance of paying


@dataclass(frozen=True)
class Setting:
    about: str
    policy: str  # arm:0 or uniform
    segments: list[Segment]
    win: float = 1
    spread: float = 0  # of a win's logarithm; its mean stays `win`
    losing_chance: float = 0
    loss: float = 0

    def chances(self) -> list[float]:
        arms = len(self.segments[0].logged)
        return [1 / arms] * arms if self.policy == "uniform" else [1.0] + [0.0] * (arms - 1)

    def truth(self) -> float:
        wins = sum(part.share * float(np.dot(self.chances(), part.wins)) for part in self.segments)
        return wins * self.win + self.losing_chance * self.loss


def everyone(logged: list[float], wins: list[float]) -> list[Segment]:
    return [Segment(1, logged, wins)]


def one_rare(arms: int, chance: float, win: float) -> list[Segment]:
    """Beyond five arms, one of the others has nine tenths of the log."""
    others = [1 / (arms - 1)] * (arms - 1) if arms <= 5 else [0.9, *[0.1 / (arms - 2)] * (arms - 2)]
    return everyone([chance, *(q * (1 - chance) for q in others)], [win, *[0.02] * (arms - 1)])


def shut_out(arms: int, share: float, win: float, chance: float = 1e-6) -> list[Segment]:
    others = [(1 - chance) / (arms - 1)] * (arms - 1)
    return [
        Segment(1 - share, [1 / arms] * arms, [0.02] * arms),
        Segment(share, [chance, *others], [win, *[0.02] * (arms - 1)]),
    ]


SETTINGS = [
    Setting("2 even arms, 10% and 8%", "arm:0", everyone([0.5, 0.5], [0.1, 0.08])),
    Setting("3 arms at 0.6, 0.3, 0.1", "uniform", everyone([0.6, 0.3, 0.1], [0.2, 0.4, 0.7])),
    Setting("2 arms at 0.05 and 0.95", "arm:0", everyone([0.05, 0.95], [0.04, 0.06])),
    Setting("34 even arms, 0.5%", "arm:0", everyone([1 / 34] * 34, [0.005] * 34)),
    Setting(
        "10 even arms pay 40 in 2% and -50 in 1%",
        "arm:0",
        everyone([0.1] * 10, [0.02] * 10),
        win=40,
        losing_chance=0.01,
        loss=-50,
    ),
    Setting(
        "2 even arms, 5% × lognormal(σ = 1.5)", "arm:0", everyone([0.5] * 2, [0.05] * 2), 50, 1.5
    ),
    Setting("1 of 2 arms, 10%, has chance 1e-3", "uniform", one_rare(2, 1e-3, 0.1)),
    Setting("1 of 2 arms, 10%, has chance 1e-5", "arm:0", one_rare(2, 1e-5, 0.1)),
    Setting("1 of 5 arms, 50%, has chance 5e-5", "uniform", one_rare(5, 5e-5, 0.5)),
    Setting("1 of 50 arms, 50%, has chance 1e-4", "uniform", one_rare(50, 1e-4, 0.5)),
    Setting("1 of 50 arms, 50%, has chance 1e-5", "uniform", one_rare(50, 1e-5, 0.5)),
    Setting(
        "For 2% of visitors, 1 of 2 arms, 50%, has chance 1e-6", "arm:0", shut_out(2, 0.02, 0.5)
    ),
    Setting("For 20%, 1 of 3 arms, 100%, has chance 1e-6", "arm:0", shut_out(3, 0.2, 1)),
    Setting("For 2%, 1 of 3 arms, 50%, has chance 1e-6", "arm:0", shut_out(3, 0.02, 0.5)),
]


def simulate(setting: Setting, random: np.random.Generator) -> tuple[str, bool]:
    """A log's text, and whether the normal interval holds the truth."""
    logged = np.array([part.logged for part in setting.segments])
    wins = np.array([part.wins for part in setting.segments])
    joint = logged * [[part.share] for part in setting.segments]
    cells, luck = random.choice(joint.size, ROWS, p=joint.ravel()), random.random(ROWS)
    sizes = random.lognormal(-(setting.spread**2) / 2, setting.spread, ROWS) * setting.win
    rewards = (luck < wins.flat[cells]) * sizes + (luck > 1 - setting.losing_chance) * setting.loss
    starts = [f"{a},{q},{row.min()}," for row in logged for a, q in enumerate(row)]
    lines = np.array([f"{start}0" for start in starts], object)[cells]
    for row in np.flatnonzero(rewards):
        lines[row] = f"{starts[cells[row]]}{rewards[row]}"
    terms = (setting.chances() / logged).flat[cells] * rewards
    normal = abs(terms.mean() - setting.truth()) <= 1.96 * terms.std() / ROWS**0.5
    return "\n".join(["arm,probability,least_probability,reward", *lines]), normal


def interval(command: object, setting: Setting, log: str, gives_least: bool) -> tuple[float, float]:
    """A log that gets no interval says only that the mean lies in the range."""
    arms = ",".join(map(str, range(len(setting.chances()))))
    words = [str(command), "bandit", "evaluate", "-", "--policy", setting.policy, "--json"]
    words += ["--arms", arms] if setting.policy == "uniform" else []
    words += [] if gives_least else ["--ignore", "least_probability"]
    done = subprocess.run(words, input=log.encode(), capture_output=True, check=True)
    summary = json.loads(done.stdout)
    low, high = summary["interval"] or summary["range"]
    return low, high


def coverage_rows(runs: int, other: str | None, only: list[int]) -> Iterator[list[str]]:
    for setting in [SETTINGS[number - 1] for number in only] or SETTINGS:
        random, commands = np.random.default_rng(0), [COMMAND, other] if other else [COMMAND]
        ends, normals = np.empty((runs, len(commands), 2, 2)), 0
        for run in range(runs):
            log, normal = simulate(setting, random)
            ends[run] = [
                [interval(c, setting, log, least) for least in (False, True)] for c in commands
            ]
            normals += normal
        covered = ((ends[..., 0] <= setting.truth()) & (setting.truth() <= ends[..., 1])).mean(0)
        widths = (ends[..., 1] - ends[..., 0]).mean(0)
        row = [setting.about, f"`{setting.policy}`", *(f"{share:.1%}" for share in covered[0])]
        row += [f"{normals / runs:.1%}", f"{widths[0, 0]:.3g}"]
        if other:
            row += [f"{covered[1, 0]:.1%}", *(f"{ratio:.3f}" for ratio in widths[0] / widths[1])]
        yield row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--against", metavar="COMMAND", help="another build, to compare with")
    parser.add_argument("rows", type=int, nargs="*", help="of the table, from 1 (default: all)")
    given = parser.parse_args()
    heads = ["Log", "Policy", "Covered", "With `least_probability`", "Normal interval", "Width"]
    if given.against:
        heads += ["Covered by the other", "Width over the other's", "With `least_probability`"]
    title = f"Intervals that hold the truth, over {given.runs:,} logs of {ROWS:,} rows"
    print_table(title, heads, coverage_rows(given.runs, given.against, given.rows))
