"""Rewards that add up, come late or lie beyond the range, and the winner that follows from them."""

import random
import time

import pytest

from serving import EXPERIMENT, query, wait_until

REWARD = f"{EXPERIMENT}/reward"


def mean(server, arm="a"):
    return server.status()["arms"][arm]["mean"]


@pytest.mark.parametrize("rule", ["auto", "tracking"])
@pytest.mark.parametrize("ending", ["end", "kill"])
def test_rewards_add_up_once_for_each_event(server, start, rule, ending):
    server.put(rule=rule, range=[-1, 1], default_reward=-1)
    for id in "xyz":
        server.decide(["a"], id=id)
    timely = [("x", 1, "click"), ("x", 9, "click"), ("x", 20, "sale"), ("x", 0.5, None)]
    assert [server.reward(id, value, event=event) for id, value, event in timely] == [
        *["accepted", "duplicate", "accepted", "accepted"]
    ]
    assert server.reward("x", 7) == "duplicate"
    assert [server.status()[key] for key in ("rewards", "pending")] == [3, 2]
    server.close_windows()
    assert mean(server) == pytest.approx((21.5 - 1 - 1) / 3)
    late = [("x", -20, "refund"), ("x", 20, "sale"), ("y", 3, "sale"), ("y", 4, "again")]
    assert [server.reward(id, value, event=event) for id, value, event in late] == [
        *["late", "duplicate", "late", "late"]
    ]
    learner = server.model()
    getattr(server, ending)()
    server = start()
    assert (server.model(), server.reward("y", 3, event="sale")) == (learner, "duplicate")
    assert mean(server) == pytest.approx((1.5 + 7 - 1) / 3)
    assert [float(row["reward"]) for row in server.export()] == [1.5, 7, -1]


def test_a_late_reward_replaces_the_default_that_its_own_closing_gave(server):
    for id, default in [("x", 0.25), ("y", 0.5)]:
        server.put(default_reward=default)
        server.decide(["a"], id=id)
        server.close_windows()
    assert server.reward("x", 1) == "late"
    assert mean(server) == 0.75


def test_a_cap_and_a_horizon_limit_what_counts(server):
    assert "above the range" in server.send("PUT", EXPERIMENT, {"reward_cap": 0}).body["error"]
    server.put(reward_cap=10)
    for id in "xy":
        server.decide(["a"], id=id)
    server.reward("x", 8)
    server.close_windows()
    assert server.reward("x", 1e9, event="sale") == "late"
    server.put(horizon_seconds=0.001)
    learner = server.model()
    assert [server.reward("y", 4), server.reward("y", 4)] == ["expired", "duplicate"]
    assert (mean(server), server.model()) == (5, learner)
    server.put(horizon_seconds=None)
    assert server.reward("y", 2, event="sale") == "late"
    assert mean(server) == 6
    assert server.ok("GET", EXPERIMENT)["arms"]["a"]["interval"][1] == 10


def test_a_late_reward_survives_a_crash_after_its_decision_is_deleted(server, start):
    server.decide(["a"], id="x")
    server.close_windows()
    server.end()
    server = start()
    assert server.reward("x", 1) == "late"
    server.put(retain_days=0.00001)
    wait_until(lambda: not query(server.db, "SELECT 1 FROM events WHERE id = 'x'"))
    server.kill()
    assert mean(start()) == 1


def visits(crowd, world, payouts, count):
    """The rewards that so many visits earn, by arm."""
    made = crowd.post("decide", [{"arms": list(payouts)}] * count)
    return {
        arm: [
            {"id": d["id"], "reward": size}
            for d in made
            if d["arm"] == arm and world.random() < chance
        ]
        for arm, (chance, size) in payouts.items()
    }


@pytest.mark.release_only
def test_a_slow_but_better_arm_is_never_the_loser(server, crowd):
    """Before the first of its rewards has come, only the wait can know."""
    world, payouts, owed = random.Random(1), {"coupon": (0.1, 1), "trial": (0.3, 1)}, []
    server.put()
    for wave in range(24):
        earned = visits(crowd, world, payouts, 250)
        crowd.post("reward", earned["coupon"])
        owed.append(earned["trial"])
        status = server.close_windows()
        assert status["winner"] is None and "wait_seconds" in status["withheld"]
        if wave >= 12:
            assert {reply["status"] for reply in crowd.post("reward", owed.pop(0))} == {"late"}
    crowd.post("reward", [reward for wave in owed for reward in wave])
    server.put(wait_seconds=0)
    wait_until(lambda: server.status()["winner"])
    status = server.status()
    assert (status["winner"], status["withheld"]) == ("trial", None)
    assert status["arms"]["trial"]["estimate"] == pytest.approx(0.3, abs=0.05)
    assert server.decide(list(payouts))["probabilities"]["trial"] > 0.8


@pytest.mark.release_only
@pytest.mark.parametrize("top", [1, 100])
def test_rewards_beyond_the_range_count_in_full(server, crowd, top):
    world, payouts = random.Random(2), {"basic": (0.1, 20), "premium": (0.05, 150)}
    server.put(range=[0, top], wait_seconds=0)
    while not (status := server.close_windows())["winner"]:
        assert status["decisions"] < 40_000 and status["withheld"]
        earned = visits(crowd, world, payouts, 500)
        crowd.post("reward", earned["basic"] + earned["premium"])
    assert (status["winner"], status["refused"]) == ("premium", 0)
    assert status["ceiling"] == {1: 256, 100: 200}[top]
    low, high = status["arms"]["premium"]["interval"]
    assert low < 7.5 < high


def test_the_wait_ends_by_itself(server, crowd):
    server.put(wait_seconds=3600)
    assert server.ok("GET", EXPERIMENT)["age_seconds"] == 0
    began = time.monotonic()
    for _ in range(6):
        crowd.post("reward", visits(crowd, random.Random(), {"a": (1, 1), "b": (0, 0)}, 50)["a"])
    assert server.close_windows()["winner"] is None
    age = server.ok("GET", EXPERIMENT)["age_seconds"]
    assert 0 < age < time.monotonic() - began
    server.put(wait_seconds=age + 0.3)
    wait_until(lambda: server.status()["winner"] == "a")
    assert server.ok("GET", EXPERIMENT)["age_seconds"] >= age + 0.3
    assert b'arm_is_winner{experiment="e",arm="a"} 1' in server.ok("GET", "/metrics")
