"""Slates in tables and logs: bandit play --slots, evaluate and learn."""

import csv
import io

import numpy as np
import pytest

from models.bandit.logs import evaluate, learned, log_of, rows_of
from support import run, run_json

RATES, EFFECTS = np.array([0.1, 0.2, 0.3, 0.5, 0.7]), np.array([1, 0.6, 0.3])
SMALL = """id,slot,slots,arm,probability,reward,mine
1,0,2,a,0.5,1,a
1,1,2,b,0.25,1,b
2,0,2,b,0.25,0,a
2,1,2,a,0.5,1,a
3,,,c,0.25,1,c
"""


def slates(seed, count=2000, moody=False):
    """Three of five arms at random. A moody visitor clicks on every slot, or on none."""
    random = np.random.default_rng(seed)
    arms = random.random((count, 5)).argsort()[:, :3]
    luck = random.random((count, 1 if moody else 3))
    clicks = luck < (np.full((count, 3), 0.05) if moody else RATES[arms] * EFFECTS)
    return {
        "id": np.arange(count).repeat(3) + seed * count,
        "slot": np.tile([0, 1, 2], count),
        "slots": np.full(3 * count, 3),
        "arm": np.array(list("abcde"))[arms].ravel(),
        "probability": np.full(3 * count, 0.2),
        "reward": 1.0 * clicks.ravel(),
    }


def without(log, *names):
    return log_of(**{name: column for name, column in log.items() if name not in names})


def test_a_log_of_slates_small_enough_to_check_by_hand():
    summary = evaluate(SMALL, "column:mine")  # the weights are 2 and 4; 0 and 2; and 4
    assert (summary["rounds"], summary["slots"], summary["context"]) == (3, 2, [])
    assert summary["ips"] == pytest.approx(12 / 3)
    assert summary["logged"] == pytest.approx(4 / 3)
    assert summary["effective_sample_size"] == pytest.approx(12**2 / (6**2 + 2**2 + 4**2))
    assert "slots do not interact" in summary["assumed"]
    assert evaluate(SMALL, "column:mine", "--ignore", "slot*")["ips"] == summary["ips"]
    told = run("bandit", "evaluate", "--policy", "uniform", stdin=log_of(**slates(0))).stdout
    assert "summed over a slate's slots" in told
    assert "Assumed: slots do not interact" in told


def test_the_estimate_is_of_a_whole_slate():
    log = slates(1, 8000)
    log["best"] = np.array(list("edc"))[log["slot"]]
    for policy, truth in ("uniform", RATES.mean() * 1.9), ("column:best", RATES[:1:-1] @ EFFECTS):
        summary = evaluate(log_of(**log), policy)
        assert summary["interval"][0] < truth < summary["interval"][1] < truth + 0.15
        for key in "ips", "snips", "doubly_robust":
            assert summary[key] == pytest.approx(truth, rel=0.06)


def test_a_decision_is_the_unit_however_the_rows_come():
    log = slates(2, moody=True)
    whole = evaluate(log_of(**log), "uniform")
    firsts = evaluate(rows_of(log, log["slot"] == 0), "uniform")
    assert "some slots have fewer rows" in firsts["warnings"][0]
    plain = evaluate(rows_of(log, log["slot"] == 0), "uniform", "--slots", 1, "--ignore", "slot*")
    # Each slate is one row three times over.
    assert whole["interval"] == pytest.approx([3 * end for end in plain["interval"]])
    shuffled = evaluate(rows_of(log, np.random.default_rng(0).permutation(6000)), "uniform")
    assert shuffled["interval"] == pytest.approx(whole["interval"])
    assert evaluate(without(log, "id"), "uniform")["interval"] == pytest.approx(whole["interval"])
    numbered = evaluate(log_of(**log | {"id": np.arange(6000)}), "uniform")
    assert numbered["interval"] == pytest.approx(whole["interval"])
    pairs = evaluate(rows_of(log, log["slot"] > 0), "uniform")
    assert pairs["rounds"] == 2000
    assert pairs["interval"][0] == pytest.approx(2 * plain["interval"][0])


def test_ids_narrow_the_interval_and_ids_that_come_again_do_not():
    log = slates(3)
    with_ids, bare, reused = (
        np.ptp(evaluate(text, "uniform")["interval"])
        for text in (log_of(**log), without(log, "id"), log_of(**log | {"id": log["id"] % 5}))
    )
    assert with_ids < 0.85 * bare
    assert reused == pytest.approx(bare)


def test_slots_without_their_number_are_a_question_only_if_ids_repeat():
    log = slates(4, 300)
    bare = without(log, "slots")
    refusal = run("bandit", "evaluate", "--policy", "uniform", stdin=bare, status=1).stderr
    assert "--slots N" in refusal
    whole = evaluate(log_of(**log), "uniform")
    assert evaluate(bare, "uniform", "--slots", 3)["interval"] == whole["interval"]
    assert evaluate(bare, "uniform", "--slots", 1)["context"] == ["slot"]
    assert evaluate(without(log, "slots", "id"), "uniform")["context"] == ["slot"]
    assert evaluate(without(log, "slots", "id"), "uniform", "--ignore", "slot")["context"] == []
    assert evaluate(without(log, "slot"), "uniform")["context"] == ["slots"]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ("2,2", "from 0 to 1"),
        ("-1,2", "from 0 to 1"),
        ("0.5,2", "from 0 to 1"),
        (",2", "from 0 to 1"),
        ("1,", "from 0 to 0"),
        ("0,0", "at least 1"),
        ("0,101", "at least 1"),
        ("0,4", "arms on offer"),
    ],
)
def test_a_slot_that_cannot_be_is_refused(cells, words):
    log = f"slot,slots,arms,arm,probability,reward\n0,2,a|b|c,a,0.5,1\n{cells},a|b|c,b,0.5,1\n"
    refusal = run("bandit", "learn", stdin=log, status=1).stderr
    assert words in refusal
    assert "line 3" in refusal


@pytest.mark.parametrize("context", [False, True])
def test_a_policy_is_learned_from_slates_and_knows_them_again(tmp_path, context):
    earlier, later = slates(5, 6000), slates(6, 6000)
    if context:
        earlier["device"] = later["device"] = np.resize(["phone", "desk"], 6000).repeat(3)
    summary, policy = learned(log_of(**earlier), tmp_path)
    assert summary["rounds"] == summary["lifetime_rounds"] == 6000
    assert "slots do not interact" in summary["assumed"]
    both = {name: np.concatenate([earlier[name], later[name]]) for name in earlier}
    judged = evaluate(rows_of(both, np.random.default_rng(0).permutation(36000)), policy)
    assert (judged["trained_on"], judged["rounds"]) == (18000, 6000)
    assert judged["interval"][0] > 0.9  # the log gets 0.68, and the best slate 1.09


def test_a_loaded_bandit_goes_on_in_as_many_slots(tmp_path):
    table = dict(
        zip("abcde", 1 * (np.random.default_rng(1).random((60, 5)) < RATES).T, strict=True)
    )
    first, rest = rows_of(table, np.arange(30)), rows_of(table, np.arange(30, 60))
    play, model = ("bandit", "play", "--rewards", "-o", "-"), tmp_path / "model"
    whole = run(*play, "--slots", 2, stdin=log_of(**table)).stdout.splitlines()
    run(*play, "--slots", 2, "--save", model, stdin=first)
    assert run(*play, "--load", model, stdin=rest).stdout.splitlines()[1:] == whole[61:]
    assert len(run(*play, "--load", model, "--slots", 1, stdin=rest).stdout.splitlines()) == 31
    plain = "arm,probability,reward\na,0.5,1\n"
    assert run_json("bandit", "learn", "--load", model, stdin=plain)["rounds"] == 1


def test_a_table_is_played_in_slates_and_its_log_read_back(tmp_path):
    table = np.random.default_rng(7).random((1500, 5)) < RATES
    text = log_of(**dict(zip("abcde", 1 * table.T, strict=True)))
    path, model = tmp_path / "log.csv", tmp_path / "model"
    words = "bandit", "play", "--rewards", "--slots", 2
    summary = run_json(*words, "-o", path, "--save", model, stdin=text)
    rows = list(csv.DictReader(io.StringIO(path.read_text())))
    assert [(row["id"], row["slot"]) for row in rows[:3]] == [("1", "0"), ("1", "1"), ("2", "0")]
    earned, best = sum(float(row["reward"]) for row in rows), np.sort(table.sum(0))[-2:].sum()
    figures = summary["certificate"]
    assert figures["regret"] == pytest.approx(best - earned)
    assert figures["regret"] < 100
    assert figures["linearized_regret"] <= figures["bound"]
    assert summary["rounds"] == 1500
    assert summary["mean_reward"] == pytest.approx(earned / 1500)
    assert summary["baselines"] == pytest.approx(
        {"uniform": 2 * table.mean(), "best_arm": best / 1500}
    )
    low, high = evaluate(path.read_text(), "uniform")["interval"]
    assert low < 2 * table.mean() < high
    assert evaluate(path.read_text(), f"model:{model}")["trained_on"] == 3000
    assert "single arm" not in run(*words, stdin=text).stdout
    assert "auto or tracking" in run(*words, "--rule", "exp3", stdin=text, status=2).stderr


def test_a_slates_rows_repeat_its_context():
    table = "id,slot,size,kind\n" + "".join(f"v{t},s{t % 2},{t},{'abc'[t % 3]}\n" for t in range(9))
    words = "bandit", "play", "--target", "kind", "--arms", "a,b,c", "--slots", 2, "-o", "-"
    log = run(*words, stdin=table).stdout
    rows = [(r["id"], r["context_slot"], r["size"]) for r in csv.DictReader(io.StringIO(log))]
    assert rows == [(f"v{t}", f"s{t % 2}", str(t)) for t in range(9) for _ in range(2)]


def test_a_context_of_slot_and_slots_makes_no_slates_of_plain_decisions():
    table = "slot,slots,kind\n" + "".join(f"{t % 2},2,{'ab'[t % 2]}\n" for t in range(9))
    log = run("bandit", "play", "--target", "kind", "--arms", "a,b", "-o", "-", stdin=table).stdout
    assert "slots" not in evaluate(log, "uniform")
