"""Real forecasts and markets, against the figures of peers and a slow implementation."""

import json
import subprocess
import sys
from itertools import pairwise

import pytest
from numpy.testing import assert_allclose

from models.combine.tables import as_probabilities, column, history
from support import SHARED, needs_shared, run_json

pytestmark = needs_shared

SETS = [
    ("epf_NP", "--block day", 10.49665),
    ("epf_BE", "--block day", 249.0925),
    ("epf_FR", "--block day", 125.8853),
    ("load_weekly", "", 1949047),
    ("load_covid", "", 1010689),
    ("odds_eng", "--ignore date", 0.2138711),
    ("spf_unemp", "", 0.02258727),
    ("hub_ili", "", 0.1081667),
    ("load_covid", "--loss absolute", 743.190),
    ("load_covid", "--loss percentage", 0.0129994),
    ("load_covid", "--delay 7", 2065310),
    ("odds_eng", "--ignore date --loss log", 0.616388),
]


def peers(job, name):
    return json.loads((SHARED / "data/peers.json").read_text())[job][name]


@pytest.mark.parametrize(("name", "options", "mean_loss"), SETS)
def test_forecasts(name, options, mean_loss):
    summary = run_json("combine", SHARED / f"data/combine/{name}.csv", *options.split())
    assert summary["mean_loss"] == pytest.approx(mean_loss, rel=1e-5)
    keys = ["regret", "linearized_regret", "bound", "worst_case_bound"]
    assert all(a <= b for a, b in pairwise(summary["certificate"][key] for key in keys))
    if "--loss" not in options:
        for key, value in summary["baselines"].items():
            assert value == pytest.approx(peers("combine", name)[key], rel=1e-5), key


@pytest.mark.parametrize("name", ["nyse_o", "msci", "djia"])
@pytest.mark.parametrize("rule", ["ons", "eg:0.05"])
def test_markets(name, rule):
    summary = run_json(
        "portfolio", SHARED / f"data/portfolio/{name}.csv", "--relatives", "--rule", rule
    )
    for key, value in (summary["baselines"] | {rule.split(":")[0]: summary["wealth"]}).items():
        assert value == pytest.approx(peers("portfolio", name)[key], rel=1e-5), key


def test_buying_and_holding_across_two_calendars():
    summary = run_json("portfolio", SHARED / "data/portfolio/oil_two_calendars.csv")
    assert summary["baselines"]["hold"] == pytest.approx(2.610832, abs=1e-6)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ({"experts": 120, "times": 20}, ""),
        ({"series": "AB"}, "--series series --delay 2 --loss absolute"),
        ({"series": "AB", "levels": (0.2, 0.8), "times": 20}, "--series series --quantile tau"),
        ({"per_day": 4}, "--block day --loss percentage"),
        ({}, "--block 3 --loss log"),
    ],
)
def test_the_default_rule_agrees_with_the_reference(combine, tmp_path, shape, options):
    rows = history(1, absent=0.15, **shape)
    if "log" in options:
        rows = as_probabilities(rows)
    else:
        rows[15]["e1"], rows[17]["y"], rows[5]["y"] = 1e9, 500, None
    result = combine(rows, options)
    words = [sys.executable, SHARED / "reference/combine.py", "in.csv", "-o", "slow.csv"]
    slow = json.loads(subprocess.check_output([*words, *options.split()], cwd=tmp_path))
    assert_allclose(result.forecasts, column(combine.read("slow.csv"), "forecast"), rtol=1e-8)
    for key in ("linearized_regret", "bound", "worst_case_bound"):
        assert result.summary["certificate"][key] == pytest.approx(slow["certificate"][key])
