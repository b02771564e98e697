"""Decisions, rewards, windows and settings, as a client sees them."""

import json
import math
import re
import time
import uuid

import pytest

from serving import ARMS, EXPERIMENT, query, wait_until

DECIDE, REWARD = f"{EXPERIMENT}/decide", f"{EXPERIMENT}/reward"
DEFAULTS = {
    "rule": "auto",
    "range": [0, 1],
    "window_seconds": 600,
    "default_reward": 0,
    "retain_days": None,
    "wait_seconds": 86400,
    "reward_cap": None,
    "horizon_seconds": None,
    "control": None,
    "paused": None,
}


def counts(status):
    return [status[key] for key in ["decisions", "rewards", "pending", "late", "refused"]]


def test_a_first_decision_needs_no_set_up(server):
    assert server.send("GET", EXPERIMENT).status == 404
    decision = server.decide()
    made = uuid.UUID(decision["id"])
    assert (str(made), made.version) == (decision["id"], 7)
    assert (made.int >> 80) / 1000 == pytest.approx(time.time(), abs=120)
    assert decision["probabilities"] == pytest.approx(dict.fromkeys(ARMS, 1 / 3))
    assert decision["probability"] == decision["probabilities"][decision["arm"]]
    status = server.status()
    assert counts(status) == [1, 0, 1, 0, 0]
    assert (status["settings"], status["winner"], status["leader"]) == (DEFAULTS, None, None)
    assert server.ok("GET", "/v1/experiments") == {"experiments": ["e"]}


def test_any_name_comes_back_as_it_was_sent(server):
    names = ['"' * 200, "\\" * 200, '\\"', "\\u0041/\x7f\u2028", "😀" * 200]
    for name in names:
        answer = server.decide([name], id=name)
        assert answer == {"id": name, "arm": name, "probability": 1, "probabilities": {name: 1}}
    assert list(server.decide(names)["probabilities"]) == names
    assert list(server.close_windows()["arms"]) == names


def test_a_retry_gets_the_same_answer_however_it_is_spelled(server, start):
    first = server.decide(id="x", context={"n": 1, "city": "Oslo"})
    server.reward("x", 1)
    server.close_windows()
    server.kill()
    server = start()
    respelled = b'{ "context": {"city": "\\u004fslo", "n": 1.0}, "id": "x", "arms":["a","b","c"]}'
    assert server.ok("POST", DECIDE, respelled) == first
    for other in [{"arms": ARMS}, {"arms": ["a"], "context": {"n": 1, "city": "Oslo"}}]:
        assert server.send("POST", DECIDE, {"id": "x", **other}).status == 409
    assert counts(server.status()) == [1, 1, 0, 0, 2]


def test_retries_that_share_a_commit_count_once(server, crowd):
    answers = crowd.post("decide", [{"id": "x", "arms": ARMS}] * 50)
    assert answers == answers[:1] * 50
    statuses = [reply["status"] for reply in crowd.post("reward", [{"id": "x", "reward": 1}] * 50)]
    assert sorted(statuses) == ["accepted"] + ["duplicate"] * 49
    assert counts(server.status()) == [1, 1, 0, 0, 0]


def test_each_kind_of_reward_has_its_own_status(server):
    server.put(range=[-5, 5], default_reward=-1)
    for id in ["early", "late", "never"]:
        server.decide(["a"], id=id)
    assert [server.reward("early", 5), server.reward("early", 0)] == ["accepted", "duplicate"]
    assert server.send("POST", REWARD, {"id": "nobody", "reward": 1}).status == 404
    assert server.status()["arms"]["a"]["decisions"] == 0
    server.close_windows()
    assert server.reward("late", 5) == "late"
    learner = server.model()
    assert [server.reward("late", 4), server.reward("early", 5)] == ["duplicate"] * 2
    assert server.model() == learner
    status = server.status()
    assert counts(status) == [3, 1, 0, 1, 1]
    assert (status["arms"]["a"]["decisions"], status["arms"]["a"]["mean"]) == (3, 3)


def test_a_window_closes_with_no_request_to_prompt_it(server):
    server.put(window_seconds=0.05)
    server.decide()
    wait_until(lambda: query(server.db, "SELECT 1 FROM events WHERE kind = 'close'"))


@pytest.mark.release_only
@pytest.mark.parametrize("ending", ["end", "kill"])
def test_windows_do_not_run_while_the_server_is_down(start_with_leap, ending):
    server, sign = start_with_leap()
    server.put(window_seconds=1.5)
    server.decide(id="x")
    server.decide(id="y")
    getattr(server, ending)()
    sign.write_bytes(bytes(3600))
    server, _ = start_with_leap()
    assert server.reward("x", 1) == "accepted"
    wait_until(lambda: server.status()["closed"] == 2)
    assert server.reward("y", 1) == "late"


@pytest.mark.parametrize(
    ("rule", "context", "learns_at_once"),
    [("auto", None, True), ("tracking", None, False), ("auto", {"n": 1}, False)],
)
def test_a_learner_that_watches_for_change_waits_for_earlier_windows(
    server, rule, context, learns_at_once
):
    server.put(rule=rule)
    server.decide(id="silent", context=context)
    server.decide(id="x", context=context)
    before = server.model()
    server.reward("x", 1)
    assert (server.model() != before) == learns_at_once
    server.close_windows()
    assert server.model() != before


def test_settings_change_one_at_a_time_and_never_lose_what_was_learned(server):
    assert server.send("PUT", EXPERIMENT, {"range": [1, 5]}).status == 400  # the default is 0
    assert server.send("GET", EXPERIMENT).status == 404
    wanted = DEFAULTS | {"range": [1, 5], "default_reward": 1.1}
    assert server.put(range=[1, 5], default_reward=1.1) == wanted
    wanted |= {"rule": "tracking", "retain_days": 30}
    assert server.put(rule="tracking", retain_days=30) == wanted
    server.decide()
    learner = server.model()
    assert server.put(**wanted) == wanted
    for change in [{"range": [0, 5]}, {"rule": "auto"}, {"reward_cap": 9}]:
        assert server.send("PUT", EXPERIMENT, change).status == 409
    assert server.put(retain_days=None) == wanted | {"retain_days": None}
    assert server.model() == learner


def test_experiments_share_neither_ids_nor_draws(server):
    def draws(name):
        path = f"/v1/experiments/{name}/decide"
        return [server.ok("POST", path, {"id": str(i), "arms": ARMS})["arm"] for i in range(30)]

    assert draws("first") != draws("second")


def test_the_seed_settles_the_draws(start, tmp_path):
    def draws(name, *options):
        server = start(*options, db=tmp_path / name)
        return [server.decide()["arm"] for _ in range(30)]

    assert draws("one") == draws("two", "--seed", 0) != draws("three", "--seed", 1)


WIDE = {str(i): 1 for i in range(1000)}
BAD_BODIES = [
    (DECIDE, b"", "not JSON"),
    (DECIDE, b'{"arms": ["a"]} x', "not JSON"),
    (DECIDE, b'{"arms": ["a"], "arms": ["b"]}', "duplicate"),
    (DECIDE, b'{"arms": ["\xff"]}', "not JSON"),
    (DECIDE, b'{"arms": ["a\\u0000b"]}', "u0000"),
    (DECIDE, b"[" * 100_000, "depth"),
    (DECIDE, b"[1]", "object"),
    (DECIDE, {"arms": ["a"], "contxt": {}}, "'contxt'"),
    (DECIDE, {"arms": ["a"], "€" * 100: 1}, "unknown key"),
    (DECIDE, {"arms": "a"}, "list of 1 to 1000"),
    (DECIDE, {"arms": [str(i) for i in range(1001)]}, "list of 1 to 1000"),
    (DECIDE, {"arms": ["a", {"name": "a"}]}, "'a' is offered twice"),
    (DECIDE, {"arms": [1, 2]}, "must be a string"),
    (DECIDE, {"arms": ["é" * 201]}, "1 to 200"),
    (DECIDE, {"arms": ["a\nb"]}, "control"),
    (DECIDE, {"arms": [{"name": "a", "colour": 1}]}, "'colour'"),
    (DECIDE, {"arms": ["a"], "id": 7}, "id must be a string"),
    (DECIDE, {"arms": ["a"], "context": {"n": 1e31}}, "n must be a number"),
    (DECIDE, {"arms": ["a"], "context": {str(i): 1 for i in range(1001)}}, "1000 values"),
    (DECIDE, {"arms": ["a"], "context": [1]}, "must be an object"),
    (DECIDE, {"arms": ["a"], "context": {"": 1}}, "a feature's name"),
    (DECIDE, {"arms": [{"name": "a", "features": WIDE}], "context": WIDE}, "more than 1000000"),
    (REWARD, {"id": "x", "reward": 1, "value": 1}, "'value'"),
    (REWARD, {"reward": 1}, "id must be a string"),
    (REWARD, {"id": "x"}, "reward must be a number"),
    (REWARD, {"id": "x", "reward": "1"}, "reward must be a number"),
    (REWARD, {"id": "x", "reward": math.nan}, "not JSON"),
    (REWARD, {"id": "x", "reward": -1e31}, "from -1e+30"),
    (REWARD, {"id": "x", "reward": 1, "event": ""}, "event must be a string"),
    (REWARD, {"id": "x", "reward": 1, "event": 7}, "event must be a string"),
    (EXPERIMENT, {"wait_seconds": -1}, "wait_seconds must"),
    (EXPERIMENT, {"wait_seconds": None}, "wait_seconds must"),
    (EXPERIMENT, {"horizon_seconds": 0}, "horizon_seconds must"),
    (EXPERIMENT, {"window": 1}, "window_seconds"),
    (EXPERIMENT, {"window_seconds": 0}, "from 0.001"),
    (EXPERIMENT, {"rule": "ucb"}, "tracking"),
    (EXPERIMENT, {"rule": 1}, "tracking"),
    (EXPERIMENT, {"range": [1]}, "two numbers"),
    (EXPERIMENT, {"range": ["0", 1]}, "low end must be a number"),
    (EXPERIMENT, {"range": [0, 1e31]}, "high end must be a number"),
    (EXPERIMENT, {"default_reward": None}, "must be a number"),
    (EXPERIMENT, {"retain_days": 0}, "retain_days must"),
    (EXPERIMENT, {"range": [1, 1]}, "below"),
    (EXPERIMENT, {"default_reward": 2}, "range 0 to 1"),
]


def test_a_bad_body_is_explained_and_changes_nothing(server):
    server.decide(["é" * 200], id="x")
    before = server.model(), query(server.db, "SELECT * FROM events")
    for path, body, cause in BAD_BODIES:
        reply = server.send("PUT" if path == EXPERIMENT else "POST", path, body)
        assert reply.status == 400 and cause in reply.body["error"], (str(body)[:80], reply)
    assert (server.model(), query(server.db, "SELECT * FROM events")) == before
    assert server.status()["refused"] == sum(path != EXPERIMENT for path, _, _ in BAD_BODIES)


def test_paths_and_methods(server):
    assert server.send("GET", "/v2").status == 404
    for view in ["history", "model"]:
        assert server.send("GET", f"{EXPERIMENT}/{view}").status == 404
    assert server.send("POST", REWARD, {"id": "x", "reward": 1}).status == 404
    assert server.send("HEAD", "/healthz").status == 200
    assert server.ok("GET", "/healthz?from=monitor") == {"status": "ok"}
    reply = server.send("PATCH", EXPERIMENT)
    assert (reply.status, reply.headers["Allow"]) == (405, "GET, PUT, DELETE")
    for name in ["", "..", "a%00b", "a%20b", "x" * 65]:
        assert server.send("POST", f"/v1/experiments/{name}/decide", {"arms": ARMS}).status == 400
    assert server.send("POST", DECIDE, {"arms": []}).status == 400
    assert server.ok("GET", "/v1/experiments") == {"experiments": []}


def test_metrics_of_too_many_arms_show_the_most_chosen(server):
    def shown():
        text = server.ok("GET", "/metrics").decode()
        return re.findall(r'arm_decisions_total\{experiment="e",arm="(.*)"\} (.*)', text)

    server.decide([f"idle {number}" for number in range(999)])
    for _ in range(3):
        server.decide(["busy"])
    server.close_windows()
    for number in range(9):
        server.ok("PUT", f"/v1/experiments/other{number}", {"window_seconds": 60})
    assert len(shown()) == 1000
    server.ok("PUT", "/v1/experiments/last", {"window_seconds": 60})
    assert (len(shown()), shown()[0]) == (12, ("busy", "3"))


def test_metrics_agree_with_the_status_and_keep_names_as_text(server):
    name = 'say "hi"\\} 1'
    server.reward(server.decide([name])["id"], 0.25)
    server.decide([name])
    server.send("GET", "/nothing")
    status = server.close_windows()
    samples, family = {}, None
    for line in server.ok("GET", "/metrics").decode().splitlines():
        if line.startswith("#"):
            family = re.fullmatch(r"# (?:HELP (\w+) .+|TYPE (\w+) (?:counter|gauge))", line)[2]
            continue
        metric, labels, value = re.fullmatch(r"(\w+)(\{.*\})? (\S+)", line).groups()
        pairs = re.findall(r'\w+=("(?:[^"\\]|\\["\\])*")[,}]', labels or "")
        assert metric == family
        samples[(metric.removeprefix("bregman_"), *map(json.loads, pairs))] = float(value)
    assert samples["decisions_total", "e"] == 2
    assert samples["rewards_total", "e"] == samples["default_rewards_total", "e"] == 1
    assert samples["arm_mean_reward", "e", name] == 0.125
    assert samples["arm_reward_high", "e", name] == status["arms"][name]["interval"][1]
    assert samples["replies_total", "404"] == samples["connections",] == 1
