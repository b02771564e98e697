"""One decision for each unit, however often it comes back."""

import json
from collections import Counter

import pytest

from serving import ARMS, EXPERIMENT, query, wait_until
from support import run

MOMENT = 0.00001  # in days: under a second
MANY = list("abcdefgh")


def shown(answer):
    return [slot["arm"] for slot in answer["slate"]]


def without_id(answer):
    return {key: value for key, value in answer.items() if key != "id"}


@pytest.mark.parametrize("ending", ["end", "kill"])
def test_a_unit_keeps_its_arm_and_is_counted_once(server, crowd, start, ending):
    offers = [{"arms": ARMS, "unit": f"u{i}"} for i in range(60)]
    first = crowd.post("decide", offers)
    assert {answer["arm"] for answer in first} == set(ARMS)
    learner = server.model()
    getattr(server, ending)()
    server = start()
    again = [server.decide([*ARMS[::-1], "z"], unit=o["unit"], context={"n": 1}) for o in offers]
    assert list(map(without_id, again)) == list(map(without_id, first))
    assert len({answer["id"] for answer in first + again}) == 120
    assert server.model() == learner
    status = server.close_windows()
    assert (status["decisions"], status["arms"]["a"]["offers"]) == (60, 60)
    assert "z" not in status["arms"]


def test_a_unit_s_first_requests_may_share_a_commit(server, crowd):
    made = crowd.post("decide", [{"arms": MANY, "unit": "u"}] * 50)
    assert len({answer["arm"] for answer in made}) == server.status()["decisions"] == 1


def test_units_that_are_much_alike_are_told_apart(server, crowd):
    units = ["150", "0150", "150 ", "u", "U", "caf\u00e9", "cafe\u0301"]
    for arms in ["cafe\u0301"], ["caf\u00e9"]:
        made = crowd.post("decide", [{"arms": arms, "unit": unit} for unit in units])
        assert {answer["arm"] for answer in made} == set(arms)
    assert server.status()["decisions"] == len(units)


@pytest.mark.parametrize("unit", [7, "", "x" * 201, ["u"], "a\nb"])
def test_a_unit_is_a_name(server, unit):
    reply = server.send("POST", f"{EXPERIMENT}/decide", {"arms": ARMS, "unit": unit})
    assert reply.status == 400 and reply.body["error"].startswith("unit must")


@pytest.mark.parametrize("rule", ["auto", "tracking"])
def test_each_visit_s_rewards_add_up_once(server, start, rule):
    server.put(rule=rule, default_reward=0.5)
    ids = [server.decide(["a"], unit="u", id=id)["id"] for id in ("first", "second", None)]
    assert ids[:2] == ["first", "second"]
    for status in "accepted", "duplicate":
        assert [server.reward(id, 1) for id in ids[::-1]] == [status] * 3
        assert server.reward("second", 10, event="sale") == status
    assert server.status()["pending"] == 0
    assert server.close_windows()["arms"]["a"]["mean"] == 13
    later = server.decide(["a"], unit="u")["id"]
    assert [server.reward(id, 100, event="sale") for id in (later, "first", "second")] == [
        *["late", "late", "duplicate"]
    ]
    before = server.model(), server.status()["arms"]["a"]["mean"]
    server.kill()
    server = start()
    assert server.reward(later, 100, event="sale") == "duplicate"
    assert (server.model(), server.status()["arms"]["a"]["mean"]) == before == (before[0], 213)
    assert [
        (row["id"], row["unit"], row["reward"], row["late_reward"]) for row in server.export()
    ] == [("first", "u", "213", "200")]


def test_a_visit_s_id_is_as_safe_to_retry_as_a_decision_s(server):
    server.decide(unit="u")
    assert server.decide(unit="u", id="x") == server.decide(unit="u", id="x")
    for other in {"unit": "v"}, {}:
        body = {"arms": ARMS, "id": "x", **other}
        assert server.send("POST", f"{EXPERIMENT}/decide", body).status == 409


def test_an_absent_arm_has_a_steady_substitute_that_is_not_counted(server, crowd):
    def visit(arms):
        return crowd.post("decide", [{"arms": arms, "unit": f"u{i}"} for i in range(150)])

    visit(["gone"])
    before = server.close_windows(), server.model()
    first = visit(ARMS)
    assert all(answer["substitute"] and answer["probability"] == 1 for answer in first)
    assert min(Counter(answer["arm"] for answer in first)[arm] for arm in ARMS) > 25
    for old, new in zip(first, visit(["c", "a"]), strict=True):
        assert old["arm"] in (new["arm"], "b")
    assert server.reward(first[0]["id"], 1) == "ignored"
    assert (server.status(), server.model()) == before
    back = visit([*ARMS, "gone"])
    assert all(answer["arm"] == "gone" and "substitute" not in answer for answer in back)
    assert server.reward(back[0]["id"], 1) == "late"


def test_a_unit_s_arms_keep_their_slots(server):
    first = server.decide(MANY, unit="u", slots=3)
    x, y, z = shown(first)
    assert server.decide(MANY[::-1], unit="u", slots=3)["slate"] == first["slate"]
    assert shown(server.decide(MANY, unit="u", slots=2)) == [x, y]
    assert server.decide(MANY, unit="u")["arm"] == x
    patched = server.decide([arm for arm in MANY if arm != y], unit="u", slots=4)
    assert shown(patched)[::2] == [x, z] and len({y, *shown(patched)}) == 5
    assert [slot.get("substitute") for slot in patched["slate"]] == [None, True, None, True]
    assert [server.reward(patched["id"], 1, slot=slot) for slot in range(4)] == [
        *["accepted", "ignored", "accepted", "ignored"]
    ]
    assert server.reward(first["id"], 2, slot=2) == "accepted"
    assert server.close_windows()["decisions"] == 1
    assert [(row["arm"], row["reward"]) for row in server.export()] == [
        (x, "1"),
        (y, "0"),
        (z, "3"),
    ]


def test_retention_deletes_a_unit_s_data_but_keeps_its_arm(server, crowd, start, tmp_path):
    def visit(note):
        offers = [
            {"arms": MANY, "unit": f"secret-{i}", "id": f"{note}-{i}", "context": {"note": note}}
            for i in range(20)
        ]
        return [server.decide(**offer)["arm"] for offer in offers]

    first = visit("secret-a")
    before = server.close_windows()["arms"]
    visit("secret-b")  # after the last closing
    server.put(retain_days=MOMENT)
    wait_until(lambda: all(b"secret" not in path.read_bytes() for path in tmp_path.iterdir()), 20)
    server.put(retain_days=None)
    server.kill()
    server = start()
    assert visit("later") == first
    assert [server.reward("later-0", 1) for _ in range(2)] == ["expired", "duplicate"]
    server.kill()
    status = start().status()
    assert (status["decisions"], status["arms"]) == (20, before)


@pytest.mark.release_only
def test_a_unit_may_have_any_number_of_rewards(server, crowd):
    server.decide(["a"], unit="u", id="x")
    crowd.post("reward", [{"id": "x", "reward": 0.5, "event": str(i)} for i in range(10_050)])
    assert server.close_windows()["arms"]["a"]["mean"] == 5025


def test_a_unit_is_text_in_an_export(server):
    server.decide(unit="0150", context={"Unit": "kg"})
    server.decide(unit="=1+1")
    server.decide()
    server.close_windows()
    assert [(row["unit"], row["context"]) for row in server.export()] == [
        *[("0150", '{"Unit":"kg"}'), ("'=1+1", ""), ("", "")]
    ]


def test_an_export_s_units_are_not_learned_but_a_context_of_that_name_is(server, crowd, tmp_path):
    def learned():
        log = tmp_path / "log.csv"
        server.close_windows()
        run("bandit", "export", "--db", server.db, "--experiment", "e", "-o", log)
        return json.loads(run("bandit", "learn", log, "--json").stdout)

    crowd.post("decide", [{"arms": ARMS, "context": {"unit": unit}} for unit in ["kg", "lb"] * 5])
    assert learned()["context"] == ["unit"]
    server.ok("DELETE", EXPERIMENT)
    crowd.post("decide", [{"arms": ARMS, "unit": str(unit)} for unit in [*range(1100), "guest"]])
    summary = learned()
    assert (summary["rounds"], summary["context"]) == (1101, []) and "unit" in summary["left_out"]


@pytest.mark.parametrize("units", [("kg", "lb"), (1.5, 2.5)])
def test_a_first_column_named_unit_is_context_in_any_other_log(units, tmp_path):
    rows = [f"{units[t % 2]},{'ab'[t // 2 % 2]},0.5,{int(t % 2 == t // 2 % 2)}" for t in range(400)]

    def learned(name):
        (tmp_path / "log.csv").write_text("\n".join([f"{name},arm,probability,reward", *rows]))
        return json.loads(run("bandit", "learn", tmp_path / "log.csv", "--json").stdout)

    assert learned("unit")["context"] == ["unit"]
    assert learned("unit")["snips"] == pytest.approx(learned("size")["snips"], abs=0.01)


def test_deletion_forgets_the_units_of_that_experiment_alone(server, crowd):
    other = "/v1/experiments/other/decide"
    crowd.post("decide", [{"arms": ["old"], "unit": str(i)} for i in range(2100)])
    server.ok("POST", other, {"arms": ["kept"], "unit": "0"})
    server.ok("DELETE", EXPERIMENT)
    assert query(server.db, "SELECT answer ->> 'arm' FROM units") == [("kept",)]
    assert "substitute" not in server.decide(unit="0")
