"""Nested requests, and the way from Azure Personalizer's log to a served policy."""

import json

import pytest

from personalizer import DRINKS, LIKED, context_in, lines, offer, visits
from serving import EXPERIMENT, MODEL
from support import run


def chances(server, context, names=DRINKS):
    return server.decide(offer(names), context=context)["probabilities"]


def serve_policy(server, tmp_path, log):
    run("bandit", "learn", "--save", tmp_path / "policy", stdin=log)
    server.ok("PUT", f"{EXPERIMENT}/model", (tmp_path / "policy").read_bytes(), MODEL)


def expect_choice_by_weather(server):
    for weather, liked in LIKED.items():
        context = context_in(weather)
        for form in context, context[0] | context[1], {"place.weather": weather}:
            assert chances(server, form, reversed(DRINKS))[liked] > 0.85


def test_a_policy_from_a_log_chooses_by_the_same_requests(server, tmp_path):
    serve_policy(server, tmp_path, lines(*(line for line, _ in visits(1, 1000))))
    expect_choice_by_weather(server)


@pytest.mark.parametrize("ending", ["end", "kill"])
def test_nested_requests_survive_a_restart_and_an_export(server, crowd, start, tmp_path, ending):
    rows = [row for _, row in visits(1, 600)]
    for at in range(0, len(rows), 50):
        wave = rows[at : at + 50]
        made = crowd.post(
            "decide", [{"arms": offer(DRINKS), "context": r["context"]} for r in wave]
        )
        liked = [LIKED[row["context"][0]["place"]["weather"]] for row in wave]
        pairs = zip(made, liked, strict=True)
        crowd.post("reward", [{"id": d["id"], "reward": int(d["arm"] == arm)} for d, arm in pairs])
    server.decide(context={"flat": 1})
    server.close_windows()
    model = server.model()
    getattr(server, ending)()
    server = start()
    assert server.model() == model
    *exported, flat = server.export()
    assert (flat["flat"], flat["context"]) == ("1", "")
    assert json.loads(exported[0]["arm_features"]) == DRINKS
    assert [json.loads(row["context"]) for row in exported].count(context_in("sun")) == sum(
        row["context"] == context_in("sun") for row in rows
    )
    log = run("bandit", "export", "--db", server.db, "--experiment", "e", "-o", "-").stdout
    fresh = start(db=tmp_path / "fresh.db")
    serve_policy(fresh, tmp_path, log)
    expect_choice_by_weather(fresh)


@pytest.mark.parametrize(
    ("features", "words"),
    [
        ([1], "a list of objects"),
        ({"a": {"b": list(range(1001))}}, "at most 1000 values"),
        ({"a": [{"b": [1e31]}]}, "b must be a number"),
        ({"a": {"": 1}}, "a feature's name"),
        ({"a": json.loads("[" * 33 + "]" * 33)}, "nested 32 deep"),
        ({"a" * 200: {"b" * 200: {"c": 1}}}, "256 bytes"),
    ],
)
def test_features_past_a_limit_are_refused(server, features, words):
    for body in (
        {"arms": ["a"], "context": features},
        {"arms": [{"name": "a", "features": features}]},
    ):
        reply = server.send("POST", f"{EXPERIMENT}/decide", body)
        assert reply.status == 400 and words in str(reply.body)
    assert server.send("GET", EXPERIMENT).status == 404
