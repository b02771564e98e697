"""The setting `control`, and `lift`."""

import json
import shutil

import pytest

from serving import EXPERIMENT
from support import REPOSITORY, run

PAYS = {"a": 0.2, "b": 0.8, "c": 0.5}


def play(server, crowd, rounds, arms=("a", "b"), **more):
    """Returns the decisions, whose windows have closed."""
    made = []
    for _ in range(rounds // 100):
        made += crowd.post("decide", [{"arms": arms, **more}] * 100)
        crowd.post("reward", [{"id": d["id"], "reward": PAYS[d["arm"]]} for d in made[-100:]])
        server.close_windows()
    return made


def received(made):
    return sum(PAYS[d["arm"]] for d in made) / len(made)


def expect(lift, decisions, truth):
    assert lift["decisions"] == decisions
    assert lift["interval"][0] < truth < lift["interval"][1]
    assert lift["estimate"] == pytest.approx(truth, abs=0.1)


def test_lift_needs_no_wait_and_any_control_can_be_named_later(start, server, crowd):
    made = play(server, crowd, 1000)
    status = server.status()
    expect(status["lift"], 1000, received(made) - 0.5)
    assert status["lift"]["interval"][0] > 0 and status["winner"] is None
    assert status["lift"]["received"] == pytest.approx(received(made))

    assert server.put(control="c")["control"] == "c"
    lift = server.status()["lift"]
    assert (lift["decisions"], lift["estimate"], lift["interval"]) == (0, None, [-1, 1])
    later = play(server, crowd, 300, arms=("b", "c"))
    expect(server.status()["lift"], 300, received(later) - 0.5)

    server.put(control="a")
    lift = server.status()["lift"]
    expect(lift, 1000, received(made) - 0.2)
    assert server.ok("GET", f"{EXPERIMENT}/history")["points"][-1]["lift"] == lift
    metrics = server.ok("GET", "/metrics").decode()
    assert f'bregman_lift_low{{experiment="e"}} {lift["interval"][0]}\n' in metrics
    server.kill()
    server = start(db=server.db)
    assert server.status()["lift"] == lift
    assert server.put(control=None)["control"] is None
    assert server.status()["lift"]["decisions"] == 1300


@pytest.mark.parametrize("more", [{}, {"context": {"city": "x"}}])
def test_the_control_keeps_a_tenth_of_the_traffic(server, crowd, more):
    server.put(control="a", wait_seconds=0)
    made = play(server, crowd, 1500, arms=("a", "b", "c"), **more)
    assert min(d["probabilities"]["a"] for d in made) == pytest.approx(0.1)
    server.put(control=None)
    assert server.decide(**more)["probabilities"]["a"] < 0.07


def test_slates_have_a_lift_per_slot_and_the_control_in_a_tenth(server, crowd):
    server.put(control="a", wait_seconds=0)
    paid = []
    for _ in range(15):
        made = crowd.post("decide", [{"arms": list(PAYS), "slots": 2, "context": {"x": 1}}] * 100)
        paid += [
            {"id": d["id"], "slot": slot, "reward": PAYS[shown["arm"]] / (1 + slot)}
            for d in made
            for slot, shown in enumerate(d["slate"])
        ]
        crowd.post("reward", paid[-200:])
        lift = server.close_windows()["lift"]
    expect(lift, 1500, sum(each["reward"] for each in paid) / 3000 - 0.15)
    assert lift["per"] == "slot" and lift["interval"][0] > 0
    chances = [float(row["probability"]) for row in server.export() if row["arm"] == "a"]
    assert min(chances) == pytest.approx(0.1 / 2, abs=0.005)


def test_the_control_is_found_in_any_unicode_form(server):
    server.put(control="9\u00a0€")
    server.decide(["9\u00a0€", "b"])
    status = server.close_windows()
    assert status["settings"]["control"] == "9\u00a0€"
    assert status["lift"]["decisions"] == 1 and status["lift"]["control"] in status["arms"]


@pytest.mark.parametrize("control", ["", 3, ["a"], "x" * 201])
def test_a_control_is_a_name(server, control):
    reply = server.send("PUT", EXPERIMENT, {"control": control})
    assert reply.status == 400 and reply.body["error"].startswith("control must be a string")


def test_version_1_has_a_lift_over_its_decisions(start, tmp_path):
    server = start(db=shutil.copy(REPOSITORY / "tests/formats/1/decisions.db", tmp_path))
    for control in None, "b":
        server.put(control=control)
        lift = server.status()["lift"]
        assert (lift["decisions"], lift["received"]) == (3, 1)


def test_the_export_has_the_server_s_lift(server, crowd, tmp_path):
    server.put(control="a")
    made = play(server, crowd, 600)
    log = tmp_path / "log.csv"
    run("bandit", "export", "--db", server.db, "--experiment", "e", "-o", log)
    logged = json.loads(run("bandit", "evaluate", log, "--control", "a", "--json").stdout)["lift"]
    served = server.status()["lift"]
    assert logged["estimate"] == pytest.approx(served["estimate"])
    expect(logged, 600, received(made) - 0.2)
    (low, high), (served_low, served_high) = logged["interval"], served["interval"]
    assert high - low < served_high - served_low + 0.02
