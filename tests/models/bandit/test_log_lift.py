"""`bandit evaluate --control`."""

import numpy as np
import pytest

from models.bandit.logs import evaluate, log_of, simulated
from support import run, run_json


def lift(log, control, *options):
    summary = run_json("bandit", "evaluate", "--control", control, *options, stdin=log_of(**log))
    return summary["lift"]


def test_the_interval_holds_the_lift_and_narrows_with_the_least_probability():
    log = simulated(1)
    truth, widths = log["reward"].mean() - 0.2, []
    for more in {}, {"least_probability": [0.1] * 3000}:
        found = lift(log | more, "a")
        low, high = found["interval"]
        assert 0 < low < truth < high and found["decisions"] == 3000
        by_hand = log["reward"].mean() - log["reward"][log["arm"] == "a"].mean()
        assert found["estimate"] == pytest.approx(by_hand)
        widths.append(high - low)
    assert widths[1] < widths[0]


def test_it_is_the_log_s_own_whatever_the_policy():
    log = simulated(2)
    assert evaluate(log_of(**log), "uniform", "--control", "c")["lift"] == lift(log, "c")


def test_lift_in_costs_is_what_was_saved():
    log = simulated(3)
    earned = lift(log, "a")
    log["cost"] = 1 - log.pop("reward")
    saved = lift(log, "a")
    assert saved["estimate"] == pytest.approx(earned["estimate"])
    assert saved["interval"] == pytest.approx(earned["interval"])


def test_rows_that_did_not_offer_the_control_are_left_out():
    log = simulated(4) | {"arms": ["a|b|c"] * 3000}
    others = {
        "arm": ["b"] * 500,
        "probability": [1] * 500,
        "reward": [1] * 500,
        "arms": ["b"] * 500,
    }
    both = {key: np.concatenate([others[key], log[key]]) for key in log}
    assert lift(both, "a") == lift(log, "a")


def test_a_control_that_was_never_chosen_has_no_lift():
    found = lift(simulated(5), "typo")
    assert (found["estimate"], found["interval"]) == (None, None)
    assert found["reason"] == "the log never chose the control"


def test_it_is_put_in_words():
    log = log_of(**simulated(6))
    words = run("bandit", "evaluate", "--control", "a", stdin=log).stdout
    assert "Evaluated arm:a" in words and "lift over 'a', per decision, in 3000 decisions" in words
    assert "no lift over 'x'" in run("bandit", "evaluate", "--control", "x", stdin=log).stdout


def test_of_slates_it_is_per_slot():
    """Arm a earns 0.2 in the first slot and 0.1 in the second, and b three times that."""
    rows = {
        "id": np.repeat(range(2000), 2),
        "arm": list("babababa" + "ab") * 400,
        "slot": [0, 1] * 2000,
        "slots": [2] * 4000,
        "probability": ([0.8] * 8 + [0.2] * 2) * 400,
        "least_probability": [0.2] * 4000,
        "reward": ([0.6, 0.1] * 4 + [0.2, 0.3]) * 400,
    }
    found = lift(rows, "a")
    assert (found["per"], found["decisions"]) == ("slot", 2000)
    assert found["estimate"] == pytest.approx(0.8 * 0.35 + 0.2 * 0.25 - 0.15)
    assert 0.15 < found["interval"][0] < 0.18 < found["interval"][1] < 0.21


@pytest.mark.parametrize("key", ["arm", "reward"])
@pytest.mark.parametrize("direction", [1, -1])
def test_sorting_the_log_changes_nothing(key, direction):
    log = simulated(7) | {"least_probability": np.full(3000, 0.1)}
    log["reward"] = log["reward"] * np.random.default_rng(0).lognormal(3, 0.5, 3000)
    order = np.argsort(log[key], kind="stable")[::direction]
    found = lift({name: np.asarray(cells)[order] for name, cells in log.items()}, "b")
    assert found["interval"] == pytest.approx(lift(log, "b")["interval"])
    assert found["estimate"] == pytest.approx(lift(log, "b")["estimate"])


def test_probabilities_that_the_draws_contradict_give_no_lift():
    rows = {"arm": ["a"] * 200, "reward": [0.5] * 200}
    rows |= {"probability": [0.1] * 200, "least_probability": [0.1] * 200}
    assert "probabilities allow" in lift(rows, "a")["reason"]
