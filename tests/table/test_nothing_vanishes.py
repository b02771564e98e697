"""Every row and column of a generated table is used, or is reported with its reason.

The report is held against the results: other values in a column that is said to be left out change
nothing, and other values in one that is said to be used change something.
"""

import json
from datetime import date, timedelta

import numpy as np
import pytest

from support import run

ROWS = 40
DAYS = [date(2024, 1, 1) + timedelta(days=t) for t in range(ROWS)]
NAMES = ["a", "b", "DAY", "week", "Month", "index", "round", "period", "hour", "LOW", "Open", "Zoë"]
ACTIVE = {"coordinate", "expert", "asset", "arm", "number", "context", "target", "reward"}
COMMANDS = {
    "play": ["play"],
    "combine": ["combine"],
    "portfolio": ["portfolio", "--prices", "--rule", "eg:0.5"],
    "learn": ["learn", "--loss", "squared", "--shuffle", "no"],
    "predict": ["predict", "model"],
    "bandit play": ["bandit", "play", "--rewards"],
    "bandit classes": ["bandit", "play", "--target", "y"],
    "bandit learn": ["bandit", "learn"],
    "bandit evaluate": ["bandit", "evaluate", "--policy", "arm:left"],
}
HAVE_GAPS = ["combine", "portfolio", "learn", "predict"]
REFUSE_TEXT = ["play", "bandit play"]


def fractions(random):
    return list(random.uniform(0.3, 0.9, ROWS).round(3))


def generate(job, random):
    """The columns, and those of them that hold measurements."""
    measured = {name: fractions(random) for name in random.choice(NAMES, 4, replace=False)}
    measured |= {"first": fractions(random), "skip_1": fractions(random)}
    if job in ("combine", "learn", "predict"):
        measured["y"] = fractions(random)
    others = {"date": DAYS, "year": [2024] * ROWS, "first-lo-80": fractions(random)}
    if job not in REFUSE_TEXT:
        others |= {"note": list(random.choice(["up", "down"], ROWS)), "blank": [""] * ROWS}
    if job == "bandit play":
        del others["year"]
    columns = measured | {name: cells for name, cells in others.items() if random.random() < 0.7}
    if job == "bandit classes":
        columns["y"] = list(random.choice(["left", "right"], ROWS))
    if job in ("bandit learn", "bandit evaluate"):
        columns |= {"arm": ["left", "right"] * (ROWS // 2), "probability": [0.5] * ROWS}
        columns |= {"reward": fractions(random), "late_reward": fractions(random)}
    if job in HAVE_GAPS:
        for row in random.choice(ROWS, 6):
            for name in [*measured, "first-lo-80"] if random.random() < 0.5 else ["first", "y"]:
                if name in columns:
                    columns[name][row] = "NA"
    columns = {name: columns[name] for name in random.permutation(list(columns))}
    return ({"": list(range(ROWS))} if random.random() < 0.5 else {}) | columns


def as_text(columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def play(job, columns, folder):
    """The summary, and all that the run made of the table."""
    options = [] if job == "predict" else ["--ignore", "skip_*"]
    done = run(*COMMANDS[job], *options, "--json", "-o", "out", stdin=as_text(columns), cwd=folder)
    summary = json.loads(done.stdout)
    figures = {key: summary.get(key) for key in ("mean_loss", "baselines", "doubly_robust")}
    return summary, (figures, (folder / "out").read_text(encoding="utf-8"))


def rows_reported(job, summary):
    if job == "combine":
        return sum(summary[key] for key in ("scored", "pending", "empty", "repeated"))
    if job == "portfolio":  # the first prices begin no round
        return 1 + sum(summary[key] for key in ("rounds", "empty", "repeated"))
    return sum(summary.get(key, 0) for key in ("rounds", "trained_on", "not_offered"))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("job", COMMANDS)
def test_nothing_vanishes(job, seed, tmp_path):
    random = np.random.default_rng([seed, list(COMMANDS).index(job)])
    columns = generate(job, random)
    if job == "predict":
        options = ["--loss", "squared", "--ignore", "skip_*", "--save", "model"]
        run("learn", *options, stdin=as_text(columns), cwd=tmp_path)
        columns["newcomer"] = fractions(random)
    summary, results = play(job, columns, tmp_path)
    roles, left_out = summary["roles"], summary["left_out"]
    assert sorted([*roles, *left_out]) == sorted(name or "(unnamed)" for name in columns)
    assert all(left_out.values())
    assert rows_reported(job, summary) == ROWS
    assert [name for name in NAMES if name in left_out] == []

    def shaken(names):
        return columns | {
            name: [round(1.2 - x, 3) ** 2 if isinstance(x, float) else x for x in columns[name]]
            for name in names
            if name in columns
        }

    assert play(job, shaken(left_out), tmp_path)[1] == results
    for name, role in roles.items():
        changed = shaken([name])
        if role in ACTIVE and changed != columns:
            assert play(job, changed, tmp_path)[1] != results, name
