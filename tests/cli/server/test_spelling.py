"""Arms and contexts that differ only in their Unicode form."""

from serving import EXPERIMENT

COMPOSED, DECOMPOSED = "caf\u00e9 noir", "cafe\u0301\u00a0noir"


def test_an_arm_is_one_in_any_form_and_the_reply_spells_it_as_it_was_sent(server):
    for name in COMPOSED, DECOMPOSED:
        assert server.decide([name])["arm"] == name
        assert list(server.decide([{"name": name}, "tea"])["probabilities"]) == [name, "tea"]
    server.close_windows()
    assert {row["arms"] for row in server.export()} == {COMPOSED, f"{COMPOSED}|tea"}


def test_a_context_is_logged_in_one_form_and_replayed_after_a_crash(start):
    server = start()
    for name in COMPOSED, DECOMPOSED:
        server.reward(server.decide(context={name: name})["id"], 1)
    server.close_windows()
    model = server.model()
    server.kill()
    server = start()
    assert server.model() == model
    assert [row[COMPOSED] for row in server.export()] == [COMPOSED, COMPOSED]


def test_a_request_that_is_sent_again_gets_its_own_spelling_again(server):
    first = server.decide([DECOMPOSED], id=DECOMPOSED)
    assert first == server.decide([DECOMPOSED], id=DECOMPOSED)
    assert first["arm"] == first["id"] == DECOMPOSED
    assert server.reward(DECOMPOSED, 1) == "accepted"


def test_an_arm_offered_in_two_forms_is_offered_twice(server):
    reply = server.send("POST", f"{EXPERIMENT}/decide", {"arms": [COMPOSED, DECOMPOSED]})
    assert reply.status == 400
    assert "offered twice" in str(reply)
