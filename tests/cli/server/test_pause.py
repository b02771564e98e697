"""The setting `paused`."""

import pytest

from serving import ARMS, EXPERIMENT


def results(server):
    status = server.close_windows()
    log = [(row["id"], row["arm"], row["probabilities"], row["reward"]) for row in server.export()]
    return status["arms"], status["lift"], status["decisions"], log


@pytest.mark.parametrize("more", [{}, {"context": {"city": "x"}}])
def test_a_pause_changes_no_result(start, tmp_path, more):
    def play(server, pauses):
        server.put(control="a")
        early = [server.decide(id=f"early{n}", **more) for n in range(10)]
        if pauses:
            server.put(paused="c")
            for n in range(20):
                answer = server.decide([*ARMS, "new"], id=f"paused{n}", **more)
                assert (answer["arm"], answer["probability"], answer["paused"]) == ("c", 1, True)
                assert server.reward(answer["id"], 1) == "ignored"
            assert server.decide(id="early0", **more) == early[0]
        for each in early:
            assert server.reward(each["id"], int(each["arm"] == "b")) == "accepted"
        server.put(paused=None)
        if pauses:
            assert server.decide([*ARMS, "new"], id="paused19", **more) == answer
        for n in range(10):
            server.decide(id=f"later{n}", **more)
        return results(server), server.decide(id="next", **more)

    assert play(start(), True) == play(start(db=tmp_path / "twin.db"), False)


def test_it_outlasts_a_crash_and_a_restart(server, start):
    server.put(paused="b")
    first = server.decide(id="1")
    assert first["probabilities"] == {"a": 0, "b": 1, "c": 0}
    for ending in "kill", "end":
        getattr(server, ending)()
        server = start()
        assert server.decide(id="1") == first and server.decide()["arm"] == "b"
    assert server.send("PUT", EXPERIMENT, {"paused": True}).status == 400


def test_an_offer_without_the_arm_and_a_slate_go_by_their_order(server):
    server.put(paused="e\u0301")
    assert server.decide(["a", "\u00e9"])["arm"] == "\u00e9"
    answer = server.decide(["c", "a"])
    assert (answer["arm"], answer["probability"], answer["substitute"]) == ("c", 1, True)
    server.put(paused="c")
    answer = server.decide([*ARMS, "d"], slots=3)
    assert [(slot["arm"], slot["probability"]) for slot in answer["slate"]] == [
        (arm, 1) for arm in "cab"
    ]
    assert answer["paused"] and server.reward(answer["id"], 1, slot=2) == "ignored"


def test_units_get_the_arm_and_then_their_own_again(server):
    own = [server.decide(unit=f"u{n}")["arm"] for n in range(10)]
    server.put(paused="c")
    assert {server.decide(unit=f"u{n}")["arm"] for n in range(20)} == {"c"} != set(own)
    server.put(paused=None)
    assert server.status()["decisions"] == 10
    after = [server.decide(unit=f"u{n}")["arm"] for n in range(20)]
    assert after[:10] == own and set(after[10:]) != {"c"}
    assert server.status()["decisions"] == 20
