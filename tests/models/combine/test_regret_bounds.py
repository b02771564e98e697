"""No regret of `combine` or `portfolio` is above its bound: in the summary, trace or chart."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from certificate_support import certificates_of, check_certificates
from models.combine.tables import (
    RULES,
    as_probabilities,
    as_text,
    column,
    day,
    experts_of,
    history,
    matrix,
    parse,
)

SHAPES = [
    ({}, ""),
    ({}, "--delay 5"),
    ({}, "--block 4 --delay 1"),
    ({"ahead": 3}, ""),
    ({"series": "AB", "ahead": 2}, ""),
    ({"per_day": 4}, "--block day"),
    ({"levels": (0.1, 0.5, 0.9)}, "--delay 2"),
    ({"series": "AB", "levels": (0.45, 0.55), "ahead": 2}, ""),
]
LOSSES = ["squared", "absolute", "percentage", "pinball:0.9", "log"]


def pick(random, choices):
    return choices[random.integers(len(choices))]


def spoil(random, rows):
    """Twins, newcomers, shirkers, absurd cells, missing outcomes and extreme units, at random."""
    names = experts_of(rows)
    twins, newcomer, shirker, absurd, gaps = random.random(5) < 0.3
    scale, offset = pick(random, [(1, 0), (1, 0), (1e-30, 0), (1e25, 0), (1, 1e9), (1e-6, 1e9)])
    for t, row in enumerate(rows):
        if twins:
            row |= dict.fromkeys(names[1:], row["e0"])
        if shirker:
            row["e0"] = row["y"] if random.random() < 0.3 else None
        if newcomer:
            row[names[-1]] = row["y"] if t > len(rows) / 2 else None
        if absurd and random.random() < 0.05:
            row[pick(random, ["y", *names])] = 10 ** random.uniform(2, 30)
        if gaps and t > 0 and random.random() < 0.3:
            row["y"] = None
        row |= {k: row[k] * scale + offset for k in ("y", *names) if row[k] is not None}


def check_chain(folder, *arguments, rows):
    """The checker lets a figure be null. These must be there, and in order among themselves."""
    report = check_certificates(folder, *arguments, stdin=as_text(rows))
    for place, found in certificates_of(report, folder / "trace.csv"):
        assert found["linearized_regret"] is not None, place
        if "trace" not in place:
            assert found["regret"] <= found["linearized_regret"], (place, found)
    return report


def check_combine(folder, rule, seed):
    random = np.random.default_rng([seed, RULES.index(rule)])
    shape, options = SHAPES[seed % len(SHAPES)]
    loss = "pinball" if "levels" in shape else pick(random, LOSSES)
    experts, absent = pick(random, [1, 2, 3, 6]), pick(random, [0, 0.4])
    rows = history(seed, 24, experts, absent=absent, **shape)
    if loss == "log":
        rows = as_probabilities(rows)
    else:
        spoil(random, rows)
    words = ["combine", "--rule", rule, "--loss", loss, *options.split()]
    report = check_chain(folder, *words, rows=rows)
    if rule not in ("mean", "median", "boa"):
        assert report.summary["certificate"]["bound"] is not None
    if seed % 3 == 0:
        cut = random.integers(len(rows) // 2, len(rows))
        check_certificates(folder, *words, "--save", "state", stdin=as_text(rows[:cut]))
        check_certificates(folder, "combine", "--load", "state", stdin=as_text(rows[cut - 3 :]))


def check_portfolio(folder, rule, seed):
    random = np.random.default_rng(seed)
    assets, swing = pick(random, [1, 2, 3, 8]), pick(random, [1e-12, 0.02, 0.5])
    x = np.exp(random.normal(0, swing, (30, pick(random, [1, assets, assets])))) * np.ones(assets)
    x[random.integers(30), 0] *= pick(random, [1, 1, 1e-4, 1e4])
    meaning = pick(random, ["--prices", "--relatives"])
    if meaning == "--prices":
        x = x.cumprod(0) * pick(random, [1, 1e-30, 1e30])
    x[: pick(random, [0, 15]), -1] = np.nan
    x[3:][random.random((27, assets)) < pick(random, [0, 0.3])] = np.nan
    rows = [
        {"date": day(t)} | {f"a{k}": None if np.isnan(v) else float(v) for k, v in enumerate(row)}
        for t, row in enumerate(x)
    ]
    words = ["portfolio", meaning, "--rule", rule, "--fee", pick(random, [0, 0.01])]
    report = check_chain(folder, *words, rows=rows)
    assert (report.summary["certificate"]["bound"] is not None) == rule.startswith("eg")
    check_certificates(folder, *words, "--save", "state", stdin=as_text(rows[:22]))
    check_certificates(folder, "portfolio", "--load", "state", stdin=as_text(rows[22:]))


@pytest.mark.parametrize("rule", RULES)
def test_combine_on_hostile_tables(tmp_path, rule):
    for seed in range(2 * len(SHAPES)):
        check_combine(tmp_path, rule, seed)


@pytest.mark.parametrize("rule", ["ons", "eg:0.05", "eg:3", "uniform", "hold"])
def test_portfolio_on_hostile_markets(tmp_path, rule):
    for seed in range(8):
        check_portfolio(tmp_path, rule, seed)


def test_the_chart_counts_no_regret_before_an_outcome_is_due(tmp_path):
    rows = [
        {"origin_date": day(t), "date": day(t + 3), "y": 10, "a": 10, "b": 20} for t in range(6)
    ]
    report = check_chain(tmp_path, "combine", rows=rows)
    assert_allclose(report.figure("regret")[:5], [0, 0, 25, 50, 75])
    assert_allclose(report.figure("linearized_regret")[:5], [0, 0, 50, 100, 150])


@pytest.mark.parametrize("delay", [0, 4])
def test_the_regret_in_the_chart_is_that_of_the_rows_learned(tmp_path, delay):
    rows = history(1)
    report = check_chain(tmp_path, "combine", "--delay", delay, "-o", "out.csv", rows=rows)
    ours, y = column(parse((tmp_path / "out.csv").read_text()), "forecast"), column(rows, "y")
    best = matrix(rows, experts_of(rows)) @ list(report.summary["best_fixed"].values())
    regrets = np.cumsum((ours - y) ** 2 - (best - y) ** 2)
    expected = np.r_[np.zeros(delay), regrets[: -delay - 1], regrets[-1]]
    assert_allclose(report.figure("regret"), expected, rtol=1e-5)


def test_an_absurd_outcome_leaves_the_regret_between_its_printed_limits(combine):
    rows = history(2)
    rows[20]["y"] = 1e30
    result = combine(rows)
    certificate, x = result.summary["certificate"], matrix(rows, experts_of(rows))
    regret = 2e30 * (x[20].max() - result.forecasts[20])
    assert certificate["regret"] <= regret * (1 + 1e-9)
    assert regret <= (certificate["regret"] + certificate["comparator_gap"]) * (1 + 1e-9)
