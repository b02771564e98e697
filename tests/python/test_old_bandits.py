"""Bandits that version 1 of the format saved go on, with all that later versions protect."""

import numpy as np
import pytest

import bregman
from support import REPOSITORY

STATES = REPOSITORY / "tests/models/bandit/version-1"


def test_a_first_context_keeps_what_an_old_rule_learned():
    """In 3,000 rounds, arm b escaped a loss of 10 in 20% of its tries and arm a in 5%."""
    bandit = bregman.load(STATES / "plain.bregman")
    assert bandit.decide(["a", "b"], {"city": "Oslo"}).probabilities["b"] > 0.99


@pytest.mark.parametrize("wild_visit", [0, 100])
def test_an_old_column_gets_a_fence(rng, wild_visit):
    """In 2,000 rounds, arm a was right for ages over 40."""
    bandit, right = bregman.load(STATES / "age.bregman"), 0
    for visit, age in enumerate(rng.uniform(18, 62, 300)):
        decision = bandit.decide(["a", "b"], {"age": 999999999 if visit == wild_visit else age})
        right += (decision.arm == "a") == (age > 40)
        bandit.reward(decision.id, (decision.arm == "a") == (age > 40))
    assert right >= 291


def test_an_old_model_that_heard_only_of_clicks_learns(rng):
    """In 700 rounds it was told of each click: 40% on the arm named as the city, else 10%."""
    bandit, right = bregman.load(STATES / "clicks.bregman"), []
    for city in rng.choice(["a", "b"], 1500):
        decision = bandit.decide(["a", "b"], {"city": city})
        right.append(decision.arm == city)
        if rng.random() < (0.4 if right[-1] else 0.1):
            bandit.reward(decision.id, 1)
    assert np.mean(right[-500:]) > 0.95


def test_an_old_ucb_counts_its_open_decisions():
    """It chose arm a five times, and has had no reward."""
    bandit = bregman.load(STATES / "ucb.bregman")
    assert [bandit.decide(["a", "b"]).arm for _ in range(6)] == [*"bbbbba"]
    bandit.reward("1", 1)
    assert bandit.summary().pending == 10
