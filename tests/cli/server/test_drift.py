"""A learner with context hears of decisions in their order, and of each reward once."""

import random
import shutil

import pytest

from support import REPOSITORY, run_json


def heard(server, tmp_path):
    """The mean reward that the learner has heard of, for each arm."""
    (tmp_path / "model").write_bytes(server.model())
    log = "arm,probability,reward\nother,1,0\n"
    arms = run_json("bandit", "learn", "--load", tmp_path / "model", stdin=log)["arms"]
    return {name: arm["mean"] for name, arm in arms.items() if name != "other"}


def test_a_reward_waits_only_for_earlier_decisions(server, tmp_path):
    for name in "abc":
        server.decide([name], id=name, context={"n": 1})
    server.reward("c", 0.25)
    server.reward("a", 0.5)
    assert heard(server, tmp_path) == {"a": 0.5, "b": None, "c": None}
    server.reward("b", 1)
    assert heard(server, tmp_path) == {"a": 0.5, "b": 1, "c": 0.25}
    server.reward("c", 0.5, event="sale")
    server.close_windows()
    assert heard(server, tmp_path) == {"a": 0.5, "b": 1, "c": 0.75}


@pytest.mark.parametrize("ending", [None, "end", "kill"])
def test_turning_contextual_loses_and_repeats_no_reward(server, start, tmp_path, ending):
    for name in "abcd":
        server.decide([name], id=name)
    server.reward("b", 0.25)
    server.reward("c", 0.25)
    server.decide(["e"], id="e", context={"n": 1})
    for name in "cde":
        server.reward(name, 0.5, event="sale")
    if ending:
        getattr(server, ending)()
        server = start()
    for name in "abcde":
        server.decide([name], context={"n": 1})  # a failure each, which shows up a double count
    server.close_windows()
    assert heard(server, tmp_path) == {"a": 0, "b": 0.125, "c": 0.375, "d": 0.25, "e": 0.25}


def test_an_open_decision_of_version_1_is_learned_once(start, tmp_path):
    """Its arm b has earned 1 three times, and is that of the open decision."""
    server = start(db=shutil.copy(REPOSITORY / "tests/formats/1/decisions.db", tmp_path))
    server.reward("open", 0.5)
    server.close_windows()
    assert heard(server, tmp_path)["b"] == 3.5 / 4


def test_a_change_rings_once_though_clicks_come_before_the_silences(server, crowd):
    world, alarms = random.Random(1), []
    for change in 0, 1:
        for _ in range(6):
            cities = [world.randrange(2) for _ in range(400)]
            offers = [{"arms": ["0", "1"], "context": {"city": str(city)}} for city in cities]
            made = crowd.post("decide", offers)
            liked = [int(d["arm"]) == city ^ change for d, city in zip(made, cities, strict=True)]
            pairs = zip(made, liked, strict=True)
            clicked = [d for d, likes in pairs if world.random() < (0.3 if likes else 0.05)]
            crowd.post("reward", [{"id": d["id"], "reward": 1} for d in clicked])
            server.close_windows()
        alarms.append(server.status()["alarms"])
        assert sum(liked) > 360
    assert alarms == [0, 1]
