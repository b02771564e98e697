"""A policy is not judged on rows that it learned, nor learns them again; fresh rows are kept."""

import numpy as np
import pytest

from models.bandit.logs import evaluate, learned, log_of, rows_of, simulated
from support import REPOSITORY, run, run_json

DIGITS = REPOSITORY / "examples/digits.csv"
KEPT = REPOSITORY / "tests/formats/1"
ROWS = 4000
ALL, HALF = np.arange(ROWS), ROWS // 2
SHUFFLED = np.random.default_rng(0).permutation(ROWS)


def noise(seed, *columns, rows=ROWS):
    """An even test of two arms, whose rewards are coin flips: all that a policy learns is false."""
    random, count = np.random.default_rng(seed), np.arange(rows)
    extras = {
        "id": count,
        "time": count + seed * rows,
        "date": np.full(rows, "2024-03-09"),
        "user": np.char.add("u", random.integers(1000, size=rows).astype(str)),
        "device": random.choice(["phone", "desk"], rows),
        "x": random.normal(size=rows).round(9),
    }
    log = {"arm": random.choice(["a", "b"], rows), "probability": [0.5] * rows}
    return log | {"reward": 1 * (random.random(rows) < 0.3)} | {c: extras[c] for c in columns}


def counts(summary):
    return summary["trained_on"], summary["rounds"]


@pytest.mark.parametrize("column", ["id", "time", "x"])
def test_rows_that_stand_out_are_known_in_any_order_and_mixture(column, tmp_path):
    log = noise(1, column)
    _, policy = learned(rows_of(log, ALL[::4]), tmp_path)
    summary = evaluate(rows_of(log, SHUFFLED), policy)
    assert counts(summary) == (1000, 3000)
    assert summary["ips"] == pytest.approx(evaluate(rows_of(log, ALL % 4 > 0), policy)["ips"])


@pytest.mark.parametrize("columns", [[], ["device"], ["user"], ["date"], ["id", "user"]])
@pytest.mark.parametrize("start", [0, 700])
def test_a_log_that_overlaps_the_one_learned_loses_just_the_overlap(columns, start, tmp_path):
    log = noise(2, *columns)
    _, policy = learned(rows_of(log, ALL[:HALF]), tmp_path)
    assert counts(evaluate(rows_of(log, ALL[start:]), policy)) == (HALF - start, HALF)


@pytest.mark.parametrize("columns", [["id", "time", "user"], ["user"], []])
def test_learning_a_longer_log_skips_the_rows_that_are_known(columns, tmp_path):
    log, whole, parts = noise(3, *columns), tmp_path / "whole", tmp_path / "parts"
    run("bandit", "learn", "--save", whole, stdin=rows_of(log, ALL))
    run("bandit", "learn", "--save", parts, stdin=rows_of(log, ALL[:HALF]))
    again = ["bandit", "learn", "--load", parts, "--save", parts]
    summary = run_json(*again, stdin=rows_of(log, ALL))
    assert (summary["lifetime_rounds"], *counts(summary)) == (ROWS, HALF, HALF)
    assert parts.read_bytes() == whole.read_bytes()
    assert f"Left out {ROWS} rows" in run(*again, stdin=rows_of(log, ALL)).stdout


def test_files_that_overlap_are_learned_once(tmp_path):
    log = noise(4, "device")
    (tmp_path / "1.csv").write_text(rows_of(log, ALL[:3000]))
    (tmp_path / "2.csv").write_text(rows_of(log, ALL[1000:]))
    assert counts(run_json("bandit", "learn", "1.csv", "2.csv", cwd=tmp_path)) == (2000, ROWS)


def test_text_in_vowpal_wabbits_format_is_known_from_its_first_row(tmp_path):
    log = noise(5)
    lines = [
        f"{1 + (a == 'a')}:{r}:0.5 | x\n" for a, r in zip(log["arm"], log["reward"], strict=True)
    ]
    _, policy = learned("".join(lines[:HALF]), tmp_path)
    assert counts(evaluate("".join(lines[500:]), policy)) == (HALF - 500, HALF)


@pytest.mark.parametrize(
    "columns", [[], ["id"], ["date"], ["device"], ["user"], ["id", "user"], ["time", "user"], ["x"]]
)
def test_fresh_rows_are_kept_though_their_ids_or_visitors_come_again(columns, tmp_path):
    learned(log_of(**noise(6, *columns)), tmp_path)
    for seed in 7, 8:
        summary, _ = learned(
            log_of(**noise(seed, *columns)), tmp_path, "--load", tmp_path / "policy"
        )
        assert (*counts(summary), summary["reason"]) == (0, ROWS, None)


def test_arms_that_take_turns_do_not_make_two_logs_one(tmp_path):
    turns = {"arm": ["a", "b"] * HALF}
    _, policy = learned(log_of(**noise(9) | turns), tmp_path)
    assert counts(evaluate(log_of(**noise(10) | turns), policy)) == (0, ROWS)


def test_returning_visitors_are_known_when_shuffled_or_else_there_is_no_estimate(tmp_path):
    log = noise(11, "user")
    _, policy = learned(rows_of(log, ALL[:HALF]), tmp_path)
    assert counts(evaluate(rows_of(log, SHUFFLED[SHUFFLED < HALF]), policy)) == (HALF, 0)
    mingled = evaluate(rows_of(log, SHUFFLED), policy)
    assert mingled["snips"] is mingled["interval"] is None
    assert "give each decision an id" in mingled["reason"]


@pytest.mark.parametrize(("arms", "users"), [(2, 600), (5, 600), (5, 150), (10, 300)])
@pytest.mark.parametrize("adapts", [False, True])
def test_visitors_who_often_return_hide_no_learned_rows(tmp_path, arms, users, adapts):
    random = np.random.default_rng(arms + users)
    chances = random.dirichlet([9] * arms, ROWS) if adapts else np.full((ROWS, arms), 1 / arms)
    chosen = (random.random((ROWS, 1)) > chances.cumsum(1)).sum(1)
    log = noise(13) | {"arm": chosen, "probability": chances[ALL, chosen].round(2)}
    log["user"] = np.char.add("u", random.integers(users, size=ROWS).astype(str))
    _, policy = learned(rows_of(log, ALL[:HALF]), tmp_path)
    low, high = evaluate(rows_of(log, ALL[HALF:]), policy)["interval"]
    assert low < log["reward"][HALF:].mean() < high
    interval = evaluate(rows_of(log, SHUFFLED), policy)["interval"]
    assert interval is None or interval[0] < 0.3 < interval[1]


def test_ids_and_late_rewards_may_change_between_copies_of_a_log(tmp_path):
    log = noise(12, "id", "user")
    _, policy = learned(log_of(**log), tmp_path)
    assert counts(evaluate(log_of(**log | {"reward": log["reward"] + 1}), policy)) == (ROWS, 0)
    assert counts(evaluate(log_of(**noise(12, "user")), policy)) == (ROWS, 0)
    assert counts(evaluate(rows_of(log | {"id": SHUFFLED}, SHUFFLED), policy)) == (ROWS, 0)


def test_a_played_model_is_judged_on_other_logs_but_on_no_part_of_its_own(tmp_path):
    own, other, model = tmp_path / "own.csv", tmp_path / "other.csv", tmp_path / "model"
    run("bandit", "play", DIGITS, "--target", "digit", "-o", own, "--save", model)
    run("bandit", "play", DIGITS, "--target", "digit", "-o", other, "--seed", 1, "--rule", "exp3")
    summary = run_json("bandit", "evaluate", other, own, "--policy", f"model:{model}")
    assert counts(summary) == (1797, 1797)
    assert summary["snips"] < 0.15
    header, *rows = own.read_text().splitlines(keepends=True)
    for options in [], ["--ignore", "id"], ["--ignore", "id,time"]:
        summary = evaluate(header + "".join(rows[::-3]), f"model:{model}", *options)
        assert counts(summary) == (599, 0)
        assert "trained on every row" in summary["reason"]
    done = run("bandit", "evaluate", other, "--policy", f"model:{model}", "-o", model, status=2)
    assert "overwrite an input" in done.stderr
    lacking = "arm,probability,cost\n1,0.5,1\n"
    done = run("bandit", "evaluate", "--policy", f"model:{model}", stdin=lacking, status=1)
    assert "'p1'" in done.stderr


@pytest.mark.parametrize("ignored", [[], ["--ignore", "id,time"]])
def test_a_long_life_is_known_from_a_state_of_bounded_size(ignored, tmp_path):
    def play(rows, *options):
        cells = np.random.default_rng(rows).choice(["0,1\n", "1,0\n"], rows)
        arguments = ["bandit", "play", "--rewards", "-o", "-", *options]
        return run(*arguments, stdin="a,b\n" + "".join(cells)).stdout.splitlines(keepends=True)

    model = tmp_path / "model"
    header, *old = play(150_000, "--save", model)
    later, foreign = play(2000, "--load", model)[1:], play(3000, "--seed", 5)[1:]
    assert model.stat().st_size < 1_600_000
    for rows, expected in [
        (old + later, (150_000, 2000)),
        (old[20_001:23_001], (3000, 0)),
        (foreign, (0, 3000)),
    ]:
        summary = evaluate(header + "".join(rows), f"model:{model}", *ignored)
        assert (counts(summary), summary["warnings"]) == (expected, [])
    sample = np.random.default_rng(0).choice(old + later, 5000, replace=False)
    summary = evaluate(header + "".join(sample), f"model:{model}", *ignored)
    assert summary["rounds"] == 0
    assert "first order" in summary["warnings"][0]


@pytest.mark.parametrize("name", ["bandit", "bandit-context"])
def test_a_model_of_version_1_that_cannot_tell_is_judged_only_on_the_users_word(name, tmp_path):
    log = simulated(17) | {"a": [1] * 3000}
    first, text = rows_of(log, [0]), rows_of(log, log["arm"] != "c")
    later = tmp_path / "later"
    run("bandit", "learn", "--load", KEPT / f"{name}.bregman", "--save", later, stdin=first)
    for model in KEPT / f"{name}.bregman", later:
        summary = evaluate(text, f"model:{model}")
        assert summary["snips"] is summary["interval"] is None
        assert "--unseen" in summary["reason"]
        assert 0.2 < evaluate(text, f"model:{model}", "--unseen")["snips"] < 0.4


def test_a_model_of_version_1_still_knows_the_labelled_rows_that_it_learned(tmp_path):
    """The state is what the first release saved from the three rows with the ids 1, 2 and 3."""
    rows = ["id,arm,probability,reward", "1,a,0.5,1", "2,b,0.5,0", "3,a,0.5,0", "4,b,0.5,1"]
    kept, later = REPOSITORY / "tests/models/bandit/labelled-1.bregman", tmp_path / "later"
    summary = evaluate("\n".join(rows), f"model:{kept}")
    assert (*counts(summary), summary["reason"]) == (3, 1, None)
    again = run_json("bandit", "learn", "--load", kept, "--save", later, stdin="\n".join(rows))
    assert counts(again) == (3, 1)
    assert counts(evaluate("\n".join(rows), f"model:{later}")) == (4, 0)
    assert counts(evaluate("\n".join(rows), f"model:{kept}", "--unseen")) == (0, 4)
    assert "--unseen" in evaluate("\n".join(rows), f"model:{kept}", "--ignore", "id")["reason"]
