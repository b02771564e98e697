"""bregman bandit evaluate and learn, on logs that are tables."""

import csv
import io
import json

import numpy as np
import pytest
from scipy import stats

from models.bandit.logs import evaluate, learned, log_of, rows_of, simulated
from support import REPOSITORY, SHARED, needs_shared, run, run_json

HEADLINES = REPOSITORY / "examples/headlines.csv"


def test_a_log_small_enough_to_check_by_hand():
    log = "arm,probability,reward,mine\na,0.5,1,a\nb,0.25,0,b\na,0.5,0.5,b\nc,0.25,1,c\n"
    summary = evaluate(log, "column:Mine")  # weights 2, 4, 0 and 4
    assert summary["ips"] == pytest.approx(6 / 4)
    assert summary["snips"] == summary["mean_reward"] == pytest.approx(6 / 10)
    assert summary["effective_sample_size"] == pytest.approx(100 / 36)
    assert (summary["logged"], summary["context"]) == (0.625, [])
    assert evaluate(log, "uniform")["ips"] == pytest.approx((2 + 1 + 4) / 3 / 4)
    assert evaluate(log, "uniform", "--arms", "a,b,c")["ips"] == pytest.approx(7 / 12)
    assert evaluate(log, "column:arm")["ips"] == pytest.approx(7 / 4)
    written = run("bandit", "evaluate", "--policy", "column:mine", "-o", "-", stdin=log).stdout
    assert [row["weight"] for row in csv.DictReader(io.StringIO(written))] == ["2", "4", "0", "4"]


def gamma_ends(terms, largest):
    mean, variance, step = terms.mean(), terms @ terms / len(terms) ** 2, largest / len(terms)
    ends = [(mean, variance, 0.025), (mean + step, variance + step**2, 0.975)]
    return [stats.gamma.ppf(p, m * m / v, scale=v / m) if m > 0 else 0 for m, v, p in ends]


@pytest.mark.parametrize(
    ("rows", "least"), [(40, None), (3000, None), (3000, 0.01), (150000, None)]
)
def test_the_interval_follows_its_formula(rows, least):
    log = simulated(1, rows)
    values = log["reward"] = np.round(np.random.default_rng(2).normal(size=rows), 3)
    weights = 1 / 3 / log["probability"]
    heaviest = 1 / 3 / least if least else weights.max()
    summary = evaluate(log_of(**log, least_probability=[least or ""] * rows), "uniform")
    low, high, pivot = values.min(), values.max(), np.sort(values)[(rows - 1) // 2]
    above = gamma_ends(weights * np.maximum(values - pivot, 0), heaviest * (high - pivot))
    below = gamma_ends(weights * np.maximum(pivot - values, 0), heaviest * (pivot - low))
    expected = [pivot + above[0] - below[1], pivot + above[1] - below[0]]
    assert summary["interval"] == pytest.approx(expected, abs=1e-8)
    assert summary["range"] == [low, high]
    assert summary["largest_weight"] == pytest.approx(heaviest)
    assert (summary["assumed"] is None) == bool(least)


def test_weight_that_the_log_lacks_may_earn_anything_in_the_range():
    log = simulated(1)
    log["probability"] *= 1.5
    values, weights = log["reward"], 1 / 3 / log["probability"]
    summary = evaluate(log_of(**log), "uniform", "--range=-1,4")  # the median is 0
    lacking = 1 - gamma_ends(weights, weights.max())[0]
    above = gamma_ends(weights * values, 4 * weights.max())
    below = gamma_ends(0 * values, weights.max())
    assert lacking > 0.25
    expected = [above[0] - below[1] - lacking, above[1] + 4 * lacking]
    assert summary["interval"] == pytest.approx(expected, abs=1e-8)


def test_the_interval_allows_for_an_arm_that_was_never_logged():
    """Of 50 arms, the one that is never logged could lift the mean by 1/50."""
    random, arms = np.random.default_rng(17), ",".join(map(str, range(50)))
    chances = np.array([0, 0.9, *[0.1 / 48] * 48])
    for _ in range(10):
        arm = random.choice(50, 10000, p=chances)
        log = log_of(arm=arm, probability=chances[arm], reward=1 * (random.random(10000) < 0.02))
        summary = evaluate(log, "uniform", "--arms", arms)
        assert summary["uncovered"] > 0.0199
        assert summary["interval"][1] > 0.02 * 49 / 50 + 1 / 50
    said = run("bandit", "evaluate", "--policy=uniform", "--arms", arms, stdin=log).stdout
    assert f"may not cover {summary['uncovered']:.2%}" in said


@pytest.mark.parametrize("command", [["evaluate", "--policy", "arm:a"], ["learn"]])
@pytest.mark.parametrize("least", ["", 0])
def test_the_interval_allows_for_rounds_that_gave_an_arm_no_chance(command, least):
    """In a fiftieth of the rounds b is all but certain, and a could have earned anything."""
    random = np.random.default_rng(18)
    forced = np.arange(5000) % 50 == 49
    arm = np.where(forced, "b", random.choice(["a", "b"], 5000))
    log = {"arm": arm, "probability": np.where(forced, 1 - 1e-7, 0.5)}
    log["reward"] = 1 * ((arm == "a") & (random.random(5000) < 0.02))
    log["least_probability"] = [least if row else 0.5 for row in forced]
    summary = run_json("bandit", *command, stdin=log_of(**log))
    assert 0.01 < summary["uncovered"] < 0.021
    assert summary["interval"][1] > summary["ips"] + summary["uncovered"]


@pytest.mark.parametrize("arm", ["a", "c"])
@pytest.mark.parametrize("chance", [1e-4, 1e-6, 1e-30])
@pytest.mark.parametrize("column", ["reward", "cost"])
def test_one_row_of_tiny_chance_gives_a_wide_interval(column, chance, arm):
    """As a cost, the row is the one cheap outcome among mostly dear ones."""
    random = np.random.default_rng(19)
    clicks = np.append(1 * (random.random(2000) < 0.1), 1)
    log = {"arm": [*random.choice(["a", "b"], 2000), arm], "probability": [0.5] * 2000 + [chance]}
    log[column] = clicks if column == "reward" else 1 - clicks
    low, high = evaluate(log_of(**log), f"arm:{arm}")["interval"]
    assert high - low > 0.9


def test_counting_the_arms_at_the_end_is_the_same_as_knowing_them():
    log = log_of(**simulated(3))
    counted, known = evaluate(log, "uniform"), evaluate(log, "uniform", "--arms", "c,b,a")
    for key in ["ips", "snips", "doubly_robust", "interval", "effective_sample_size"]:
        assert counted[key] == pytest.approx(known[key])


def test_a_thousand_arms_logged_evenly_need_not_all_be_tried():
    random = np.random.default_rng(4)
    log = {"arm": random.integers(1000, size=1500), "probability": [0.001] * 1500}
    log["reward"] = 1 * (log["arm"] < 300)
    summary = evaluate(log_of(**log), "uniform", "--arms", ",".join(map(str, range(1000))))
    assert summary["ips"] == pytest.approx(log["reward"].mean())


def test_doubly_robust_holds_when_uniform_is_over_very_many_arms():
    random = np.random.default_rng(14)
    chances = np.where(np.arange(400) < 100, 0.007, 0.001)
    arm = random.choice(400, 30000, p=chances)
    log = log_of(arm=arm, probability=chances[arm], reward=1 * (arm < 100))
    assert evaluate(log, "uniform")["doubly_robust"] == pytest.approx(0.25, abs=0.01)


def test_arms_that_differ_only_in_case_get_a_warning():
    summary = evaluate("arm,probability,reward\nplain,0.5,1\nPlain,0.5,0\n", "uniform")
    assert "'Plain' differs" in summary["warnings"][0]


def test_only_rows_that_offered_the_arm_are_used():
    log = "arms,arm,probability,cost\na|b,a,0.5,1\nb|c,b,0.5,5\na | b,b,0.5,0\n"
    summary = evaluate(log, "arm:a")
    assert (summary["rounds"], summary["not_offered"], summary["ips"]) == (2, 1, 1)
    assert summary["better"] == "lower"
    assert evaluate(log, "arm:z")["reason"] == "no row offered the policy's arm"


@pytest.mark.parametrize("policy", ["arm:z", "column:other"])
def test_an_arm_that_the_log_never_tried_gives_no_estimate(policy):
    log = log_of(**simulated(5), other=["z", "a"] * 1500)
    summary = evaluate(log, policy)
    assert summary["ips"] is summary["snips"] is summary["doubly_robust"] is None
    assert "never tried, such as 'z'" in summary["reason"]
    assert "cannot say" in run("bandit", "evaluate", "--policy", policy, stdin=log).stdout


def test_a_log_that_never_explored_gives_no_estimate():
    log = run("bandit", "play", HEADLINES, "--rewards", "--rule", "ucb", "-o", "-").stdout
    summary = evaluate(log, "arm:plain")
    assert summary["ips"] is None
    assert "did not choose at random" in summary["reason"]


def test_probabilities_that_are_too_high_get_a_warning():
    log = simulated(6)
    assert evaluate(log_of(**log), "uniform")["warnings"] == []
    log["probability"] *= 1.6
    assert "the weights average" in evaluate(log_of(**log), "uniform")["warnings"][-1]


def test_a_log_that_contradicts_its_probabilities_gives_no_estimate():
    log = simulated(6)
    for summary in [
        evaluate(log_of(**log | {"probability": log["probability"] / 2}), "uniform"),
        evaluate(rows_of(log, log["arm"] != "a"), "arm:b"),
        run_json("bandit", "learn", stdin=rows_of(log, np.argsort(log["arm"], kind="stable"))),
    ]:
        assert summary["ips"] is summary["snips"] is summary["interval"] is None
        assert "the weights average" in summary["reason"]


def test_rows_that_give_their_rewards_away_have_no_doubly_robust_estimate():
    log = simulated(15)
    honest = evaluate(log_of(**log), "arm:c")
    assert honest["doubly_robust"] == pytest.approx(0.7, abs=0.06)
    leaking = log_of(**log, revenue=20 * log["reward"])
    for text in [leaking, rows_of(log, np.argsort(-log["reward"], kind="stable"))]:
        summary = evaluate(text, "arm:c")
        assert summary["doubly_robust"] is None
        assert "--ignore" in summary["warnings"][0]
        assert summary["interval"] == pytest.approx(honest["interval"])
    cured = evaluate(leaking, "arm:c", "--ignore", "revenue")
    assert cured["doubly_robust"] == honest["doubly_robust"]


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        (range(500), range(500), 1),
        (range(500), range(400, 900), 1),
        (range(400, 900), range(500), 1),
        (range(500), range(200, 300), 1),
        (range(0, 900, 2), range(1, 900, 2), 0),
        (range(500), range(500, 900), 0),
    ],
)
def test_logs_that_overlap_are_refused(first, second, status, tmp_path):
    log, files = simulated(16) | {"id": range(3000)}, [tmp_path / "1.csv", tmp_path / "2.csv"]
    for file, rows in zip(files, [first, second], strict=True):
        file.write_text(rows_of(log, rows))
    done = run("bandit", "evaluate", *files, "--policy", "uniform", status=status)
    assert ("count twice" in done.stderr) == bool(status)


@pytest.mark.parametrize("rule", ["auto", "exp3", "thompson"])
def test_our_own_logs_give_each_arm_an_interval_that_holds_its_column(rule):
    table, misses = np.genfromtxt(HEADLINES, delimiter=",", names=True), 0
    for seed in range(7):
        options = ["--rewards", "--rule", rule, "--seed", seed, "-o", "-"]
        log = run("bandit", "play", HEADLINES, *options).stdout
        for arm in table.dtype.names:
            summary = evaluate(log, f"arm:{arm}")
            misses += not summary["interval"][0] < table[arm].mean() < summary["interval"][1]
            assert (summary["assumed"], summary["context"]) == (None, [])
    assert misses <= 2


def test_odd_names_survive_the_log():
    table = '-1,=SUM(A1),a|b\\,"c,d"\n' + "0,1,0,0\n" * 200
    log = run("bandit", "play", "--rewards", "--header", "yes", "-o", "-", stdin=table).stdout
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(log)) for cell in row)
    summary = evaluate(log, "arm:=SUM(A1)")
    assert (summary["arms"], summary["snips"]) == (["-1", "=SUM(A1)", "a|b\\", "c,d"], 1)


@pytest.mark.parametrize("command", [["evaluate", "--policy", "uniform"], ["learn"]])
@pytest.mark.parametrize(
    ("log", "options", "words"),
    [
        ("arm,probability,reward\na,0,1\n", [], "line 2, column 2 (probability): the prob"),
        ("arm,probability,reward\na,50,1\n", [], "at most 1"),
        ("arm,probability,reward\na,,1\n", [], "probability is missing"),
        ("arm,probability,reward\na,1,\n", [], "column 3 (reward): the reward is missing"),
        ("arm,probability,reward\n,1,1\n", [], "arm is missing"),
        ("arm,probability,reward\na,1,2\n", ["--range", "0,1"], "outside the range"),
        ("arm,probability,reward\nz,1,1\n", ["--arms", "a,b"], "'z' is not among"),
        ("arms,arm,probability,reward\na|b,z,1,1\n", [], "column 2 (arm): the arm 'z'"),
        ("arms,arm,probability,reward\na b,a,1,1\n", [], "with | between"),
        ("arms,arm,probability,reward\na|a,a,1,1\n", [], "offered twice"),
        ("arm,probability,reward,cost\na,1,1,1\n", [], "--reward or --cost"),
        ("arm,reward\na,1\n", [], "--probability"),
        ("arm,probability,click\na,1,1\n", [], "--reward"),
        ("1,0.5,1\n2,0.5,0\n", [], "header"),
        ("arm,probability,reward,paid\na,1,1,9\n", ["--ignore", "payd"], "--ignore names 'payd'"),
        ("arm,probability,reward,zip\na,1,1,9\n", ["--categorical", "zp"], "no such column"),
    ],
)
def test_a_bad_log_is_an_error_that_writes_nothing(command, log, options, words, tmp_path):
    done = run("bandit", *command, "-o", tmp_path / "out", *options, stdin=log, status=1)
    assert words in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("policy", [[], ["--policy", "best"], ["--policy", "arm:"]])
def test_a_policy_is_needed(policy):
    assert "--policy" in run("bandit", "evaluate", *policy, stdin="arm\n", status=2).stderr


@pytest.mark.parametrize("context", [False, True])
@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1, -1), (1, -50), (1e6, 0), (1e-6, 0)])
def test_costs_are_learned_whatever_their_sign_and_size(factor, shift, context, tmp_path):
    def costs(seed):
        log = simulated(seed)
        log["cost"] = (1 - log.pop("reward")) * factor + shift
        return log_of(**log, **({"x": np.arange(3000) % 7} if context else {}))

    summary, policy = learned(costs(7), tmp_path)
    assert (summary["snips"] - shift) / factor < 0.42
    assert summary["logged"] == pytest.approx(evaluate(costs(7), "uniform")["logged"])
    assert (evaluate(costs(8), policy)["snips"] - shift) / factor < 0.38


def test_the_progressive_estimate_does_not_peek(tmp_path):
    random = np.random.default_rng(9)
    noise = {f"x{i}": random.normal(size=1000).round(3) for i in range(60)}
    log = {"arm": random.integers(2, size=1000), "probability": [0.5] * 1000}
    summary, _ = learned(log_of(**log, reward=random.integers(2, size=1000), **noise), tmp_path)
    assert summary["snips"] == pytest.approx(0.5, abs=0.05)


def test_learning_in_two_parts_gives_the_same_policy(tmp_path):
    log = simulated(12) | {"city": ["Oslo", "Rome", ""] * 1000, "x": np.arange(3000) % 11}
    header, *rows = log_of(**log).splitlines(keepends=True)
    later = log_of(**(log | simulated(13)))
    at_once = evaluate(later, learned(header + "".join(rows), tmp_path)[1])
    learned(header + "".join(rows[:700]), tmp_path)
    _, policy = learned(header + "".join(rows[700:]), tmp_path, "--load", tmp_path / "policy")
    assert evaluate(later, policy) == at_once


@needs_shared
@pytest.mark.parametrize("name", ["obd_random_men", "obd_bts_men", "obd_random_women"])
def test_real_logs_match_other_tools(name):
    peers = json.loads((SHARED / "data/peers.json").read_text())["evaluate"][name]
    log = (SHARED / f"data/bandit/logs/{name}.csv").read_text()
    for policy, expected in peers.items():
        columns = ["--arm", "item_id", "--reward", "click", "--probability", "propensity_score"]
        summary = evaluate(log, policy, *columns)
        assert {key: summary[key] for key in expected} == pytest.approx(expected, rel=1e-6)
        assert summary["interval"][0] <= summary["ips"] < summary["interval"][1]


def test_ignoring_everything_leaves_the_columns_that_a_log_needs():
    log = log_of(**simulated(0, 50), ds=range(50))
    assert evaluate(log, "uniform")["context"] == ["ds"]
    summary = evaluate(log, "uniform", "--ignore", "*")
    assert (summary["rounds"], summary["context"]) == (50, [])
