"""What a bandit claims of its regret, in the summary, the trace and the chart."""

import csv

import numpy as np
import pytest

from certificate_support import check_certificates

BOUNDED = ["auto", "exp3", "tsallis", "ogd"]
RULES = [*BOUNDED, "tracking", "thompson", "ucb", "greedy"]
STEPS = ["adaptive", "constant:0.01", "constant:50", "sqrt:3", "lipschitz:2"]
RANGES = [(0, 1), (-7, 1000), (0, 1e-30), (1e9, 1e9 + 1), (-1e90, 1e90)]


def hostile_table(random, rounds):
    """Four phases, each of fixed rewards or of coin flips, at some scale; and one wild row."""
    arms, phases = random.integers(2, 7), []
    for _ in range(4):
        levels = np.clip(random.uniform(-0.5, 1.5, arms), 0, 1)
        flips = random.random((rounds // 4, arms)) < levels
        cells = flips if random.random() < 0.4 else np.broadcast_to(levels, flips.shape)
        phases.append(cells * random.choice([1, 0.1, 1e-3, 1e-12]))
    table = np.vstack(phases)
    table[random.integers(len(table))] = random.integers(0, 2, arms)
    return table


def play(folder, table, *options):
    rows = [",".join(f"x{arm}" for arm in range(table.shape[1]))]
    rows += [
        ",".join("" if np.isnan(cell) else repr(cell) for cell in row) for row in table.tolist()
    ]
    report = check_certificates(
        folder, "bandit", "play", "-", *options, stdin="\n".join(rows), on_average=True
    )
    with (folder / "trace.csv").open() as trace:
        return report, list(csv.DictReader(trace))


@pytest.mark.parametrize("rule", BOUNDED)
def test_linearized_regret_is_within_the_bound_on_every_plain_run(rule, tmp_path):
    for seed in range(15):
        random = np.random.default_rng([seed, BOUNDED.index(rule)])
        low, high = RANGES[seed % len(RANGES)]
        table = np.clip(low + (high - low) * hostile_table(random, 200), low, high)
        options = ["--rule", rule, "--seed", seed, f"--range={low},{high}", "--runs", 1 + seed % 2]
        options += [random.choice(["--rewards", "--losses"])]
        options += ["--step", STEPS[seed // 2 % len(STEPS)]] if rule != "auto" and seed > 4 else []
        report, _ = play(tmp_path, table, *options)
        assert report.summary["certificate"]["bound"] is not None, options


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("twist", ["delay", "offers", "context"])
def test_other_runs_have_a_limit_and_no_bound(rule, twist, tmp_path):
    random = np.random.default_rng(RULES.index(rule))
    table, options = hostile_table(random, 200), ["--rewards"]
    if twist == "delay":
        options += ["--delay", 30]
    elif twist == "offers":
        table[:, 1:][random.random(table[:, 1:].shape) < 0.3] = np.nan
    else:
        table[:, 0], options = table[:, 1] > np.median(table[:, 1]), ["--target", "x0"]
    report, trace = play(tmp_path, table, "--rule", rule, *options)
    ignores_context = twist == "context" and rule in BOUNDED[1:]
    assert (report.summary["certificate"]["bound"] is not None) == ignores_context
    figures = report.course["figures"]
    assert all(float(row["regret"]) <= float(row["regret_limit"]) for row in trace)
    assert np.all(np.less_equal(figures["regret"], figures["regret_limit"]))
