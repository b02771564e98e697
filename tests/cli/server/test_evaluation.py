"""An experiment's export, judged with its own model and with others."""

import random

import pytest

from serving import EXPERIMENT, MODEL
from support import run, run_json


def export(server, tmp_path):
    server.close_windows()
    run("bandit", "export", "--db", server.db, "--experiment", "e", "-o", tmp_path / "log.csv")
    return tmp_path / "log.csv"


def download(server, tmp_path):
    (tmp_path / "model").write_bytes(server.ok("GET", f"{EXPERIMENT}/model"))
    return tmp_path / "model"


def serve(crowd, waves, offer, reward):
    for _ in range(waves):
        offers = [offer() for _ in range(100)]
        made = crowd.post("decide", offers)
        earned = [(d["id"], reward(o, d["arm"])) for o, d in zip(offers, made, strict=True)]
        crowd.post("reward", [{"id": id, "reward": value} for id, value in earned])


def test_a_model_shows_no_lift_on_the_coin_flips_that_it_learned(server, crowd, tmp_path):
    world = random.Random(1)

    def flip_coins(waves):
        def offer():
            return {"arms": ["a", "b"], "context": {"user": f"u{world.randrange(500)}"}}

        serve(crowd, waves, offer, lambda *_: int(world.random() < 0.3))

    flip_coins(15)
    model = download(server, tmp_path)
    flip_coins(5)
    log = export(server, tmp_path)
    for options in [], ["--ignore", "id"]:
        summary = run_json("bandit", "evaluate", log, "--policy", f"model:{model}", *options)
        assert (summary["trained_on"], summary["rounds"]) == (1500, 500)
        assert summary["snips"] < 0.45
    assert run_json("bandit", "learn", log, "--load", model)["lifetime_rounds"] == 2000


def test_a_model_is_judged_by_the_features_that_the_server_would_give_it(server, crowd, tmp_path):
    """`cost` is a name that the server changes, as a log has a column so called."""
    world = random.Random(2)

    def offer():
        arms = zip(["a", "b"], world.sample([1, 3], 2), strict=True)
        return {"arms": [{"name": name, "features": {"cost": cost}} for name, cost in arms]}

    def is_cheap(offered, arm):
        return int({"name": arm, "features": {"cost": 1}} in offered["arms"])

    serve(crowd, 10, offer, is_cheap)
    model = download(server, tmp_path)
    serve(crowd, 3, offer, is_cheap)
    log = export(server, tmp_path)
    assert run_json("bandit", "evaluate", log, "--policy", f"model:{model}")["snips"] > 0.9


def test_keys_that_an_export_keeps_as_json_are_learned(server, crowd, tmp_path):
    world = random.Random(3)

    def offer():
        context = {"-side": world.choice(["a", "b"]), "size": world.choice([1, 2, 3, "large"])}
        return {"arms": ["a", "b"], "context": context}

    serve(crowd, 8, offer, lambda offered, arm: int(offered["context"]["-side"] == arm))
    log, model = export(server, tmp_path), tmp_path / "policy"
    assert run_json("bandit", "learn", log, "--save", model)["context"] == ["size"]
    server.ok("PUT", "/v1/experiments/fresh/model", model.read_bytes(), MODEL)
    for offered in (offer() for _ in range(10)):
        chances = server.ok("POST", "/v1/experiments/fresh/decide", offered)["probabilities"]
        assert chances[offered["context"]["-side"]] > 0.9


def test_rewards_beyond_the_range_are_weighed_whole(server, crowd, tmp_path):
    server.put(range=[0, 100])
    serve(crowd, 3, lambda: {"arms": ["a", "b"]}, lambda _, arm: 150 if arm == "a" else 20)
    log = export(server, tmp_path)
    summary = run_json("bandit", "evaluate", log, "--policy", "arm:a")
    assert summary["snips"] == pytest.approx(150)
    assert run_json("bandit", "learn", log)["arms"]["a"]["mean"] == 150
    model = download(server, tmp_path)
    foreign = "arm,probability,reward\na,0.5,1e6\n"
    done = run("bandit", "learn", "--load", model, stdin=foreign, status=1)
    assert "learn a new model" in done.stderr


@pytest.mark.parametrize(
    ("arms", "id"),
    [(["buy ", "b"], "{}"), (["a", " a"], "{}"), (["'=a", "b"], "{}"), (["a", "b"], " {} ")],
)
def test_rows_are_known_though_the_export_respells_their_names(server, crowd, tmp_path, arms, id):
    crowd.post("decide", [{"id": id.format(visit), "arms": arms} for visit in range(100)])
    log = export(server, tmp_path)
    policy = f"model:{download(server, tmp_path)}"
    assert run_json("bandit", "evaluate", log, "--policy", policy)["trained_on"] == 100


@pytest.mark.parametrize(("options", "learned"), [([], 20), (["--range", "0,40"], 40)])
def test_a_policy_learned_from_revenue_goes_on_in_the_same_unit(server, tmp_path, options, learned):
    """Unless its range was declared: then the experiment's is mapped onto it."""
    log = "arm,probability,reward\na,0.5,20\nb,0.5,40\n"
    run("bandit", "learn", "--save", tmp_path / "policy", *options, stdin=log)
    server.ok("PUT", f"{EXPERIMENT}/model", (tmp_path / "policy").read_bytes(), MODEL)
    server.decide(["c"], id="x")
    server.reward("x", 1 if options else 20)
    summary = run_json("bandit", "learn", "--load", download(server, tmp_path), stdin=log)
    assert summary["arms"]["c"]["mean"] == learned
