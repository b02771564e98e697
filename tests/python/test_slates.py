"""Bandit.decide with slots."""

import pickle

import numpy as np
import pandas as pd
import pytest

import bregman


def test_a_slate_has_a_decision_for_each_slot():
    bandit = bregman.Bandit()
    page = bandit.decide([1, 2, 3, 4], id="page", slots=np.int64(2))
    assert isinstance(page, bregman.Slate)
    assert page.arms == [choice.arm for choice in page.slate]
    assert [(choice.id, choice.probability) for choice in page.slate] == [("page", 0.25)] * 2
    assert page.slate[1].probabilities == dict.fromkeys([1, 2, 3, 4], 0.25)
    assert pickle.loads(pickle.dumps(page)) == page
    bandit = pickle.loads(pickle.dumps(bandit))
    bandit.reward("page", 1, slot=1)
    with pytest.raises(ValueError, match="which slot"):
        bandit.reward("page", 1)
    assert sorted(bandit.decide(["x", "y"], slots=5).arms) == ["x", "y"]


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({"slots": 0}, ValueError),
        ({"slots": -1}, ValueError),
        ({"slots": 10**30}, ValueError),
        ({"slots": 2.5}, TypeError),
        ({"slots": True}, TypeError),
        ({"slots": 2, "ordered": "no"}, TypeError),
    ],
)
def test_slots_that_cannot_be_are_refused(given, error):
    with pytest.raises(error, match=r"slots|ordered"):
        bregman.Bandit().decide(["a", "b", "c"], **given)


@pytest.mark.parametrize("ordered", [True, False])
def test_its_own_log_judges_and_teaches_a_policy(rng, ordered):
    rates, bandit, rows = {"a": 0.1, "b": 0.2, "c": 0.6, "d": 0.8}, bregman.Bandit(), []
    for _ in range(2000):
        page = bandit.decide(list(rates), slots=2, ordered=ordered)
        for slot, choice in enumerate(page.slate):
            click = float(rng.random() < rates[choice.arm] / (1 + slot))
            bandit.reward(page.id, click, slot)
            least = min(choice.probabilities.values())
            rows.append((page.id, slot, 2, choice.arm, choice.probability, least, click))
    names = ["id", "slot", "slots", "arm", "probability", "least_probability", "reward"]
    log = pd.DataFrame(rows, columns=names)
    assert (bandit.certificate().bound is None) == ordered
    result = bregman.evaluate(log.assign(mine=np.where(log.slot, "c", "d")), "column:mine")
    assert result.snips == pytest.approx(1.1, abs=0.06)
    assert "slots do not interact" in result.assumed
    pupil = bregman.Bandit()
    pupil.learn(log.drop(columns="least_probability"))
    chances = pupil.decide(list(rates), slots=2).slate[0].probabilities
    assert max(chances, key=chances.get) == "d"


def test_a_table_is_played_in_slates_after_a_log():
    bandit = bregman.Bandit(rewards=True, slots=2)
    log = bandit.run({"a": [0, 1], "b": [1, 1], "c": [0, 0]}).frame
    assert list(log["slot"]) == [0, 1, 0, 1]
    assert bandit.learn(log).trained_on == 4
    assert len(bandit.run({"a": [0], "b": [1], "c": [0]}).frame["arm"]) == 2


@pytest.mark.parametrize("seed", range(3))
def test_a_click_in_an_unlikely_slot_does_not_sway_a_policy(seed):
    rates, random = np.outer(np.linspace(0.02, 0.1, 20), [1, 0.6, 0.3]), np.random.default_rng(seed)
    teacher, pupil, rows = bregman.Bandit(seed=seed), bregman.Bandit(), []
    for luck in random.random((20000, 3)):
        for slot, choice in enumerate(teacher.decide(range(20), slots=3).slate):
            click = float(luck[slot] < rates[choice.arm, slot])
            teacher.reward(choice.id, click, slot)
            rows.append((choice.id, slot, 3, choice.arm, choice.probability, click))
    pupil.learn(pd.DataFrame(rows, columns=["id", "slot", "slots", "arm", "probability", "reward"]))
    page = pupil.decide(range(20), slots=3)
    chances = np.array([list(choice.probabilities.values()) for choice in page.slate])
    assert (chances.T * rates).sum() > 0.165  # uniform gets 0.114, and the best slate 0.185
