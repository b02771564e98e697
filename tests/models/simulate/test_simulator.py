"""`bregman simulate`, against what the theory says of each scenario."""

import csv
from math import comb, log, sqrt

import numpy as np
import pytest

from support import run, run_json

ANYWHERE = "descent,lazy,optimistic,optimistic+lazy"
BOUNDED = f"{ANYWHERE},lipschitz,drift"
ROUND = f"{BOUNDED},one-point,two-point"
EXPERTS = f"{BOUNDED},euclidean,tsallis,optimistic+euclidean,fixed-share"
CURVED = f"{ROUND},strongly-convex,newton"
# Every learner whose conditions a scenario meets.
MEETS_THE_CONDITIONS = {
    **dict.fromkeys(["alternating", "signs", "turn", "slow"], ROUND),
    **dict.fromkeys(["unstabilised", "dimension"], EXPERTS),
    **dict.fromkeys(["curved", "sgd", "blind"], CURVED),
    "switching": "fixed-share,fixed-share:6",
    "moving": "drift,drift:200",
    "uneven": f"{ROUND},adagrad",
    "far": "coin,strongly-convex",
    **dict.fromkeys(
        ["gap", "rare", "wide", "ladder", "k34", "k100", "swing", "daily"], "auto,ogd,exp3,tsallis"
    ),
    **dict.fromkeys(["against-greedy", "against-ucb"], "auto,ogd,exp3,tsallis"),
}


def results(scenario, options=""):
    return run_json("simulate", scenario, *options.split())["results"]


def regrets(scenario, options=""):
    return {rule: r["mean_regret"] for rule, r in results(scenario, options).items()}


def curves(scenario, options=""):
    """By rule, then by column. An empty cell is NaN."""
    text = run("simulate", scenario, *options.split(), "-o", "-").stdout
    found = {}
    for row in csv.DictReader(text.splitlines()):
        columns = found.setdefault(row.pop("rule"), {})
        for key, cell in row.items():
            columns.setdefault(key, []).append(float(cell or "nan"))
    return {rule: {k: np.array(v) for k, v in columns.items()} for rule, columns in found.items()}


def test_every_listed_scenario_runs_with_its_own_rules():
    scenarios = run_json("simulate", "--list")["scenarios"]
    listing = run("simulate", "--list").stdout
    assert {s["name"] for s in scenarios if s["game"] == "play"} <= set(MEETS_THE_CONDITIONS)
    assert len({s["name"] for s in scenarios}) == len(scenarios)
    for scenario in scenarios:
        assert scenario["about"] in listing
        found = regrets(scenario["name"], "--rounds 60 --runs 2")
        assert ",".join(found) == scenario["rules"]
        assert None not in found.values()


@pytest.mark.parametrize(("scenario", "rules"), MEETS_THE_CONDITIONS.items())
def test_each_learner_stays_within_its_bounds_throughout(scenario, rules):
    found = curves(scenario, f"--rules {rules} --rounds 1500 --runs 8 --points 30")
    assert ",".join(found) == rules
    for rule, curve in found.items():
        limit = np.fmin(curve["bound"], curve["worst_case_bound"])
        assert np.all(curve["mean_regret"] <= limit * (1 + 1e-9)), rule  # NaN would fail


def test_the_leader_loses_in_every_round():
    found = results("alternating", "--rounds 4000")
    assert found["leader"]["mean_regret"] == 3999.5
    assert found["leader"]["growth"] == pytest.approx(1, abs=0.01)
    assert found["leader"]["bound"] is None
    assert found["descent"]["growth"] == pytest.approx(0.5, abs=0.02)


def test_no_rule_beats_the_root_on_random_signs():
    """Any learner loses 0 on average, and the best fixed point gains E|Σ signs|."""
    least = 1000 * comb(1000, 500) / 2**1000
    found = results(
        "signs",
        "--rules descent,lipschitz,lazy,optimistic,leader --rounds 1000 --runs 1500 --points 50",
    )
    for result in found.values():
        assert result["mean_regret"] == pytest.approx(least, abs=4 * result["standard_error"])
        assert result["standard_error"] < least / 20
        assert result["growth"] == pytest.approx(0.5, abs=0.04)
    assert found["lipschitz"]["worst_case_bound"] == pytest.approx(3 * sqrt(1000))


def test_regret_grows_as_the_logarithm_on_strongly_convex_losses():
    """The running mean's regret is about σ²/2 · ln T, and σ² is ¼."""
    found = curves("curved", "--rounds 20000 --runs 24 --points 40")
    for rule, fits_best in [("strongly-convex", np.log), ("descent", np.sqrt)]:
        rounds, regret = found[rule]["round"], found[rule]["mean_regret"]
        misses = {f: np.polyfit(f(rounds), regret, 1, full=True)[1][0] for f in (np.log, np.sqrt)}
        assert misses[fits_best] < max(misses.values()) / 100
    curve = found["strongly-convex"]
    slope = np.polyfit(np.log(curve["round"]), curve["mean_regret"], 1)[0]
    assert slope == pytest.approx(1 / 8, rel=0.02)
    assert found["newton"]["mean_regret"][-1] < found["descent"]["mean_regret"][-1] / 2


def test_the_active_update_follows_a_turn_and_the_lazy_one_lags():
    found = regrets("turn", "--rounds 3000")
    assert found["active"] < -1900 < 0 < found["lazy"] < 10


def test_the_unstabilised_update_has_linear_regret():
    stable, plain = regrets("unstabilised").values()
    assert stable == pytest.approx(4.4, abs=0.1)
    assert plain == pytest.approx(10000 / 3, rel=0.01)


def test_entropy_pays_the_logarithm_of_the_dimension_and_euclid_its_root():
    found = regrets("dimension", "--rounds 2000 --runs 4")
    assert found["entropy@1000"] / found["entropy@10"] < 2 * log(1000) / log(10)
    assert found["euclidean@1000"] / found["euclidean@10"] > sqrt(1000 / 10) * 0.8
    assert found["euclidean@1000"] > 10 * found["entropy@1000"]
    alone = regrets("dimension", "--rounds 2000 --runs 4 --rules entropy --dim 10")
    assert alone["entropy"] == found["entropy@10"]


def test_specialists_beat_the_plain_engine_on_their_own_scenarios():
    slow, switching = results("slow"), results("switching", "--runs 6")
    assert slow["optimistic"]["mean_regret"] < slow["descent"]["mean_regret"] - 300
    assert slow["optimistic"]["bound"] < slow["descent"]["bound"] / 20
    assert switching["fixed-share"]["mean_regret"] < switching["descent"]["mean_regret"] / 8
    uneven = regrets("uneven", "--runs 2")
    assert uneven["adagrad"] < uneven["descent"] / 3


def test_averaged_descent_is_held_against_three_halves_g_d_over_the_root():
    result = results("sgd", "--rounds 2500 --rules lipschitz")["lipschitz"]
    assert result["worst_case_bound"] == pytest.approx(1.5 * 1.8 * 2 / 50)
    assert result["mean_regret"] == pytest.approx(0.25 / 2 / 2500, rel=0.6)  # as the rows' mean


@pytest.mark.parametrize("victim", ["greedy", "ucb"])
def test_a_deterministic_bandit_loses_nine_tenths(victim):
    found = regrets(f"against-{victim}", "--rounds 3000 --runs 3")
    assert found[victim] >= 2700 > 10 * found["exp3"]


def test_no_bound_is_shown_against_a_stronger_comparator():
    for result in results("switching", "--rounds 99 --rules descent,fixed-share:3").values():
        assert result["bound"] is result["worst_case_bound"] is None
    curve = curves("switch", "--rules exp3 --rounds 40000 --points 2 --runs 1")["exp3"]
    assert np.isnan(curve["bound"]).tolist() == [False, True]


@pytest.mark.parametrize(("scenario", "rules"), [("gap", "exp3,auto"), ("blind", "one-point,lazy")])
def test_only_the_seed_changes_the_numbers(scenario, rules):
    def output(*options):
        sizes = ["--rules", rules, "--rounds", 200, "--runs", 70]
        done = run("simulate", scenario, *sizes, "-o", "-", "--json", *options)
        return done.stdout, done.stderr

    assert output("--threads", 1) == output("--threads", 2) == output("--threads", 9) == output()
    assert output("--seed", 1)[0] != output()[0]


def test_the_curves_are_short_and_end_with_the_results():
    options = "--rules newton:0.3,1.8+euclidean,sqrt:1e+0 --runs 3 --rounds"
    assert curves("curved", f"{options} 3")["sqrt:1e+0"]["round"].tolist() == [1, 2, 3]
    found, last = curves("curved", f"{options} 1001"), results("curved", f"{options} 1001")
    assert len(found) == 2
    for rule, curve in found.items():
        rounds = curve.pop("round")
        assert (len(set(rounds)), rounds[-1]) == (200, 1001)
        assert {key: column[-1] for key, column in curve.items()}.items() <= last[rule].items()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "one scenario"),
        ("signs turn", "one scenario"),
        ("signs --list", "one scenario"),
        ("--list --report -", "one scenario"),
        ("sign", "no scenario 'sign'"),
        ("signs --rules exp3", "'exp3' is no value"),
        ("gap --rules newton", "'newton' is no value"),
        ("signs --rules lazy,", "'' is no value"),
        ("signs --rules lazy,lazy", "twice"),
        ("signs --rules lazy+active", "--update twice"),
        ("signs --rules entropy", "cannot play signs"),
        ("signs --rules strongly-convex", "strongly-convex:MU"),
        ("signs --rules sqrt", "sqrt:C"),
        ("signs --rules lazy@0", "dimension"),
        ("signs --rules lazy@2x", "dimension"),
        ("dimension --dim 5", "no @"),
        ("gap --dim 5", "arms"),
        ("signs --rounds 0", "--rounds"),
        ("signs --save state", "no option --save"),
    ],
)
def test_bad_usage_names_its_cause(arguments, words):
    assert words in run("simulate", *arguments.split(), status=2).stderr


def test_a_run_that_fails_leaves_the_earlier_file(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    options = ["--rules", "coin,constant:5", "-o", "out.csv"]
    errors = run("simulate", "far", *options, cwd=tmp_path, status=1).stderr
    assert "the rule 'constant:5' fails in run 1" in errors
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
