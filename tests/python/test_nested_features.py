"""Nested contexts and arms' features mean in Python what they do in a log."""

import numpy as np
import pandas as pd
import pytest

import bregman
from personalizer import DRINKS, LIKED, context_in, lines, visits
from support import run


def chances(bandit, context, arms=DRINKS):
    return bregman.load(bandit).decide(arms, context).probabilities


def test_a_policy_from_a_log_of_dsjson_or_a_frame_chooses_by_nested_requests(tmp_path):
    made = list(visits(1, 1000))
    run("bandit", "learn", "--save", tmp_path / "a", stdin=lines(*(line for line, _ in made)))
    frame = pd.DataFrame([row | {"arms": "|".join(row["arms"])} for _, row in made])
    bandit = bregman.Bandit()
    bandit.learn(frame)
    bandit.save(tmp_path / "b")
    for weather, liked in LIKED.items():
        expected = chances(tmp_path / "a", context_in(weather))
        assert expected[liked] > 0.85
        place = {"weather": weather, "at": np.array([59.9, 10.7]), "floor": None}
        for context in context_in(weather), {"place": place, "tags": {"phone", "new"}}:
            assert chances(tmp_path / "b", context) == pytest.approx(expected)


def test_nested_keys_find_the_columns_of_a_table():
    arms, ages = np.random.default_rng(0).integers([[2], [80]], size=(2, 1000))
    log = {"arm": arms, "probability": [0.5] * 1000, "reward": 1 * (arms == (ages > 40))}
    bandit = bregman.Bandit()
    bandit.learn(log | {"user.age": ages})
    assert bandit.decide([0, 1], {"user": {"age": 70}}).probabilities[1] > 0.9
    assert bandit.decide([0, 1], [{"user": {"age": 10}}]).probabilities[0] > 0.9


def test_what_is_no_feature_is_refused():
    with pytest.raises(ValueError, match="list of such objects"):
        bregman.Bandit().decide(["a"], [1, 2])
    with pytest.raises(TypeError, match="must be a number"):
        bregman.Bandit().decide(["a"], {"user": {"age": object()}})
