"""Real forecasts and markets, against the figures of peers."""

import json
from itertools import pairwise

import pytest

from support import SHARED, needs_shared, run_json

pytestmark = needs_shared

SETS = [
    ("epf_NP", "--block day", 10.52456),
    ("epf_BE", "--block day", 248.8366),
    ("epf_FR", "--block day", 126.1441),
    ("load_weekly", "", 1925671),
    ("load_covid", "", 1017723),
    ("odds_eng", "--ignore date", 0.2138664),
    ("spf_unemp", "", 0.02056375),
    ("hub_ili", "", 0.1086057),
    ("load_covid", "--loss absolute", 742.42),
    ("load_covid", "--loss percentage", 0.01299275),
    ("load_covid", "--delay 7", 2061835),
    ("odds_eng", "--ignore date --loss log", 0.6163265),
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
        for key in "mean", "best_expert", "best_fixed":
            expected = peers("combine", name)[key]
            assert summary["baselines"][key] == pytest.approx(expected, rel=1e-5), key


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("name", "median", "most"),
    [("flusight_2023-24", 15.45253, 0.9), ("metrocast_2025-26", 0.3402646, 1.03)],
)
def test_hubs_against_their_medians(name, median, most):
    summary = run_json("combine", SHARED / f"data/panels/{name}.csv.gz", "--series", "location")
    assert summary["mean_loss"] <= most * median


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
