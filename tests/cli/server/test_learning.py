"""Simulated sites, end to end over HTTP; and the way from an export back to a served policy."""

import random
from collections import Counter, deque

import pytest

from serving import ARMS, EXPERIMENT, MODEL, wait_until
from support import run, run_json


def test_a_site_with_late_clicks_moves_its_traffic_to_the_best_arm(server, crowd):
    """Only clicks are reported, up to 500 visits late. Windows close on the rest."""
    rates, world = {"a": 0.1, "b": 0.25, "c": 0.1}, random.Random(1)
    server.put(window_seconds=0.5, wait_seconds=0)
    due, chosen = deque([] for _ in range(10)), []
    # A winner can lapse for a while, and only more visits bring it back.
    while (status := server.status())["closed"] < 6000 or not status["winner"]:
        assert len(chosen) < 200_000
        for decision in crowd.post("decide", [{"arms": ARMS}] * 50):
            chosen.append(decision["arm"])
            if world.random() < rates[decision["arm"]]:
                world.choice(due).append({"id": decision["id"], "reward": 1})
        crowd.post("reward", due.popleft())
        due.append([])
    assert Counter(chosen[-1000:])["b"] > 800
    assert status["winner"] == status["leader"] == "b" and status["confidence"] >= 0.95
    low, high = status["arms"]["b"]["interval"]
    assert low < status["arms"]["b"]["estimate"] < high < low + 0.15


@pytest.mark.release_only
def test_six_per_cent_is_named_the_winner_over_four(server, crowd):
    rates, world = {"four": 0.04, "six": 0.06}, random.Random(2)
    server.put(wait_seconds=0)
    while not (status := server.close_windows())["winner"]:
        assert status["decisions"] < 150_000
        for _ in range(4):
            made = crowd.post("decide", [{"arms": list(rates)}] * 500)
            clicked = [d for d in made if world.random() < rates[d["arm"]]]
            crowd.post("reward", [{"id": d["id"], "reward": 1} for d in clicked])
    assert status["winner"] == "six"


def by_category(world):
    city = world.choice(["Oslo", "Rome"])
    return {"arms": ARMS, "context": {"City": city}}, "a" if city == "Oslo" else "c"


def by_number(world):
    hour = world.choice([3, 15])
    return {"arms": ARMS, "context": {"time": hour, "none": None}}, "a" if hour < 12 else "b"


def by_truth(world):
    member = world.random() < 0.5
    return {"arms": ARMS, "context": {"member": member}}, "b" if member else "c"


def by_postcode(world):
    code = world.choice(["0150", "150", "9008"])
    return {"arms": ARMS, "context": {"code": code}}, {"0150": "a", "150": "b", "9008": "c"}[code]


def by_date(world):
    day = world.choice(["2024-03-09", "2024-03-10"])
    return {"arms": ARMS, "context": {"joined": day}}, "a" if day.endswith("9") else "b"


def by_odd_text(world):
    right = {"NA": "a", "null": "b", "-5": "c", "x": "a", " x": "b", '"x"': "c", "'=x": "a"}
    text = world.choice(list(right))
    return {"arms": ARMS, "context": {"tag": text}}, right[text]


def by_arm_features(world):
    """No arm comes twice, so only features can tell."""
    names, taste = [str(world.random()) for _ in "12"], world.choice(["jazz", "folk"])
    styles = dict(zip(["jazz", "folk"], names, strict=True))
    arms = [{"name": name, "features": {"style": style}} for style, name in styles.items()]
    return {"arms": arms, "context": {"likes": taste}}, styles[taste]


def play(crowd, visitor, waves):
    """Returns the share of the last wave that got the right arm."""
    world = random.Random(3)
    for _ in range(waves):
        offers, best = zip(*(visitor(world) for _ in range(50)), strict=True)
        made = crowd.post("decide", offers)
        hits = [int(d["arm"] == arm) for d, arm in zip(made, best, strict=True)]
        crowd.post(
            "reward", [{"id": d["id"], "reward": r} for d, r in zip(made, hits, strict=True)]
        )
    return sum(hits) / 50


def test_what_one_arm_teaches_carries_to_others_by_their_features(crowd):
    assert play(crowd, by_arm_features, 10) > 0.85


@pytest.mark.parametrize(
    "visitor", [by_category, by_number, by_truth, by_postcode, by_date, by_odd_text]
)
def test_a_policy_learned_from_an_export_serves_as_well(server, crowd, tmp_path, visitor):
    assert play(crowd, visitor, 20) > 0.85
    server.close_windows()
    log, model = tmp_path / "log.csv", tmp_path / "policy"
    run("bandit", "export", "--db", server.db, "--experiment", "e", "-o", log)
    learned = run_json("bandit", "learn", log, "--save", model)
    assert learned["rounds"] == 1000
    assert not {"late_reward", "probabilities", "arm_features"} & set(learned["context"])
    server.ok("PUT", "/v1/experiments/fresh/model", model.read_bytes(), MODEL)
    world = random.Random(4)
    for offer, best in (visitor(world) for _ in range(30)):
        assert server.ok("POST", "/v1/experiments/fresh/decide", offer)["probabilities"][best] > 0.9


def saved_policy(tmp_path, column, *options):
    """One that has seen the arm b get the lowest value."""
    rows = "".join(f"{arm},0.25,{1 if arm == 'b' else 7}\n" for arm in ARMS * 300)
    log = f"arm,probability,{column}\n{rows}"
    run("bandit", "learn", "-", "--save", tmp_path / "policy", *options, stdin=log)
    return (tmp_path / "policy").read_bytes()


def test_experiments_that_are_given_one_model_do_not_draw_in_step(server, tmp_path):
    policy, offer = saved_policy(tmp_path, "reward"), {"arms": ["w", "x", "y", "z"]}
    draws = []
    for experiment in "/v1/experiments/one", "/v1/experiments/two":
        server.ok("PUT", f"{experiment}/model", policy, MODEL)
        draws.append([server.ok("POST", f"{experiment}/decide", offer)["arm"] for _ in range(40)])
    assert sum(a == b for a, b in zip(*draws, strict=True)) < 25  # 10 by chance


def test_a_new_model_takes_over_while_decisions_are_open(server, start, crowd, tmp_path):
    server.decide(["x", "y", "z", "w"], id="before")
    server.ok("PUT", f"{EXPERIMENT}/model", saved_policy(tmp_path, "cost"), MODEL)
    uploaded = server.model()
    assert server.reward("before", 1) == "accepted"
    assert server.model() == uploaded
    assert server.decide()["probabilities"]["b"] > 0.8
    assert play(crowd, lambda _: ({"arms": ARMS}, "b"), 10) > 0.7  # a reward of 1 is a low cost
    before = server.model(), server.status()
    server.kill()
    server = start()
    assert (server.model(), server.status()) == before
    server.put(window_seconds=0.001)
    wait_until(lambda: server.status()["pending"] == 0)


def test_a_model_that_cannot_be_served_is_refused(server, tmp_path):
    run("play", "--save", tmp_path / "game", stdin="1,2\n")
    for body, cause in [
        (b"", "not a saved state"),
        (saved_policy(tmp_path, "reward")[:-1], "damaged"),
        ((tmp_path / "game").read_bytes(), "saved by play"),
    ]:
        reply = server.send("PUT", f"{EXPERIMENT}/model", body, MODEL)
        assert reply.status == 400 and cause in reply.body["error"]
    for option, cause in [(["--rule", "ucb"], "auto or tracking"), (["--delay", 3], "--delay")]:
        run(
            "bandit",
            "play",
            "-",
            "--rewards",
            *option,
            "--save",
            tmp_path / "m",
            stdin="a,b\n1,0\n",
        )
        reply = server.send("PUT", f"{EXPERIMENT}/model", (tmp_path / "m").read_bytes(), MODEL)
        assert reply.status == 400 and cause in reply.body["error"]
    assert server.send("GET", EXPERIMENT).status == 404
