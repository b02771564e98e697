"""Several arms in one decision."""

import json
import random
from collections import Counter

import pytest

from serving import ARMS, EXPERIMENT
from support import run, run_json

MANY = list("abcdef")


def shown(answer):
    return [slot["arm"] for slot in answer["slate"]]


def test_a_slate_has_different_arms_and_comes_again_for_its_id(server):
    answer = server.decide(MANY, slots=3, id="x")
    assert answer.keys() == {"id", "slate"} and len(set(shown(answer)) & set(MANY)) == 3
    for slot in answer["slate"]:
        assert slot == {"arm": slot["arm"], "probability": pytest.approx(1 / 6)}
    assert server.decide(MANY, slots=3, id="x") == answer
    assert server.status()["decisions"] == 1


def test_slots_beyond_the_arms_stay_empty(server):
    assert sorted(shown(server.decide(slots=5))) == ARMS
    assert len(shown(server.decide(slots=1))) == 1


def test_a_slate_s_arms_are_spelt_as_they_were_sent(server):
    arms = ["cafe\u0301", "the\u0301"]
    assert sorted(shown(server.decide(arms, slots=2))) == arms


@pytest.mark.parametrize(
    ("action", "body", "cause"),
    [
        *[("decide", {"slots": n}, "whole number from 1 to 100") for n in (0, 1.5, 101, "2", True)],
        ("decide", {"slots": 2, "ordered": "no"}, "true or false"),
        *[("reward", {"id": "slate", "slot": n}, "slot from 0 to 2") for n in (None, 3)],
        *[("reward", {"id": "slate", "slot": n}, "whole number") for n in (-1, 0.5, "0", 1e30)],
        ("reward", {"id": "plain", "slot": 1}, "no slate"),
    ],
)
def test_a_bad_slot_is_refused(server, action, body, cause):
    server.decide(id="slate", slots=4)
    server.decide(id="plain")
    rest = {"arms": ARMS} if action == "decide" else {"reward": 1}
    reply = server.send("POST", f"{EXPERIMENT}/{action}", body | rest)
    assert reply.status == 400 and cause in reply.body["error"]
    assert [server.status()[key] for key in ("decisions", "rewards")] == [2, 0]


@pytest.mark.parametrize(
    ("rule", "more"),
    [("auto", {}), ("tracking", {"ordered": False}), ("auto", {"context": {"n": 2}})],
)
def test_each_slot_s_rewards_add_up_and_the_others_earn_the_default(server, start, rule, more):
    server.put(rule=rule, default_reward=0.25)
    arms = shown(server.decide(MANY, slots=4, id="x", **more))
    for status in "accepted", "duplicate":
        assert [server.reward("x", 1, slot=slot) for slot in (0, 2)] == [status] * 2
        assert server.reward("x", 5, slot=2, event="sale") == status
    assert [server.status()[key] for key in ("rewards", "pending")] == [3, 0]
    server.close_windows()
    assert [server.reward("x", 3, slot=slot, event="sale") for slot in range(3)] == [
        *["late", "late", "duplicate"]
    ]
    learner = server.model()
    server.kill()
    server = start()
    status = server.status()
    assert (server.model(), status["closed"], status["pending"]) == (learner, 1, 0)
    assert [status["arms"][arm]["mean"] for arm in arms] == [4, 3, 6, 0.25]
    rows = [(row["arm"], float(row["reward"]), row["late_reward"]) for row in server.export()]
    assert rows == list(zip(arms, [4, 3, 6, 0.25], ["3", "3", "", ""], strict=True))


@pytest.mark.release_only
def test_the_largest_slate_survives_a_crash(server, start):
    arms = shown(server.decide([str(i) for i in range(1000)], slots=100, id="x"))
    server.close_windows()
    assert (len(set(arms)), server.reward("x", 1, slot=99)) == (100, "late")
    server.kill()
    assert start().status()["arms"][arms[99]]["mean"] == 1


def test_a_context_s_slot_is_not_the_slate_s(server):
    server.decide(context={"slot": 7})
    server.close_windows()
    assert [(row["slot"], "slots" in row) for row in server.export()] == [("7", False)]
    server.decide(slots=2)
    server.close_windows()
    assert [(row["slot"], row["slots"], row["context"]) for row in server.export()] == [
        *[("0", "1", '{"slot":7.0}'), ("0", "2", ""), ("1", "2", "")]
    ]


def test_slates_learn_and_their_export_has_the_chances_that_were_drawn(server, crowd, tmp_path):
    world, rates = random.Random(1), dict(zip(MANY, [0.1, 0.1, 0.1, 0.1, 0.5, 0.8], strict=True))
    made = []
    for _ in range(10):
        made += crowd.post("decide", [{"arms": MANY, "slots": 2}] * 150)
        clicks = [
            {"id": answer["id"], "slot": slot, "reward": int(world.random() < rates[arm])}
            for answer in made[-150:]
            for slot, arm in enumerate(shown(answer))
        ]
        crowd.post("reward", clicks)
    assert Counter(tuple(shown(answer)) for answer in made[-300:]).most_common(1)[0][0] == (
        "f",
        "e",
    )
    server.close_windows()
    rows = server.export()
    assert {(row["id"], int(row["slot"])): float(row["probability"]) for row in rows} == {
        (answer["id"], slot): each["probability"]
        for answer in made
        for slot, each in enumerate(answer["slate"])
    }
    surplus, variance = Counter(), Counter()
    for row in rows:
        for arm, chance in zip(MANY, map(float, row["probabilities"].split("|")), strict=True):
            surplus[arm, row["slot"]] += (arm == row["arm"]) - chance
            variance[arm, row["slot"]] += chance * (1 - chance)
    assert all(surplus[cell] ** 2 < 25 * variance[cell] for cell in surplus)

    log = tmp_path / "log.csv"
    run("bandit", "export", "--db", server.db, "--experiment", "e", "-o", log)
    uniform = json.loads(run("bandit", "evaluate", log, "--policy", "uniform", "--json").stdout)
    assert uniform["snips"] == pytest.approx(2 * sum(rates.values()) / 6, abs=0.15)
    run("bandit", "learn", log, "--save", tmp_path / "policy")


def test_a_context_s_slot_and_slots_make_no_slate_of_a_plain_decision(server):
    for slot in range(4):
        server.reward(server.decide(context={"slot": slot % 2, "slots": 2})["id"], 1)
    server.close_windows()
    log = run("bandit", "export", "--db", server.db, "--experiment", "e", "-o", "-").stdout
    summary = run_json("bandit", "evaluate", "--policy", "uniform", stdin=log)
    assert "slots" not in summary and summary["logged"] == 1
