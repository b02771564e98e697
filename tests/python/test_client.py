"""bregman.Client, with a real server and with stand-ins that fail in chosen ways."""

import datetime
import json
import os
import re
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import bregman
from serving import ARMS, Server, query, wait_until
from support import REPOSITORY

TOKEN = "s3cret"
DECISION = {"id": "1", "arm": "b", "probability": 0.5, "probabilities": {"a": 0.5, "b": 0.5}}


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path / "decisions.db", token=TOKEN, BREGMAN_TOKEN=TOKEN)
    yield server
    server.end()


@pytest.fixture
def client(server):
    with bregman.Client(server.url, "e", token=TOKEN + "\n", timeout=60) as client:
        yield client


@pytest.fixture
def stand_in():
    """Takes what to do with each request in turn. Returns its url, and the requests so far."""
    with ExitStack() as stack:

        def start(*acts):
            seen = []

            class Handler(BaseHTTPRequestHandler):
                def do_POST(self):
                    body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                    seen.append((self.path, json.loads(body or "null")))
                    with suppress(ConnectionError):
                        acts[min(len(seen), len(acts)) - 1](self.wfile)

                do_GET = do_DELETE = do_POST

            site = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            threading.Thread(target=site.serve_forever, args=[0.01]).start()
            stack.callback(site.shutdown)
            return f"http://127.0.0.1:{site.server_port}", seen

        yield start


def says(status, body, headers=""):
    text = json.dumps(body)
    head = f"HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {len(text)}\r\n{headers}"
    return lambda stream: stream.write(f"{head}\r\n{text}".encode())


def hangs_up(stream):
    pass


def drips(stream):
    stream.write(b"HTTP/1.1 200 OK\r\nX: ")
    while True:
        stream.write(b"x")
        time.sleep(0.01)


def connections(server):
    return int(re.search(rb"\nbregman_connections (\d+)", server.ok("GET", "/metrics"))[1]) - 1


def test_a_whole_life_on_one_connection(server, client):
    assert client.settings(range=np.array([0, 5]), wait_seconds=np.int64(0)).range == [0, 5]
    answer = client.decide(np.arange(3), id=np.int64(7))
    assert (answer.id, answer.fallback, answer.slate) == ("7", False, None)
    assert isinstance(answer.arm, np.integer)
    assert answer.probabilities == pytest.approx(dict.fromkeys(range(3), 1 / 3))
    assert client.decide(np.arange(3), id=7) == answer
    assert client.reward(7, np.float32(0.5)) == "accepted"
    assert client.reward(7, np.True_) == "duplicate"
    assert client.reward(7, True, event="sale") == "accepted"
    server.close_windows()
    assert client.status().arms[str(answer.arm)].mean == 1.5
    assert client.settings().wait_seconds == 0
    assert connections(server) == 1
    assert client.delete() == client.delete() == "deleted"
    assert server.ok("GET", "/v1/experiments") == {"experiments": []}


def test_contexts_and_features_are_sent_as_json(server, client):
    context = {"n": np.int8(2), "x": np.float32(0.5), "new": np.True_, "gap": np.nan}
    context |= {"city": np.str_("Tromsø"), "day": datetime.date(2024, 5, 1)}
    sent = {"n": 2, "x": 0.5, "new": True, "gap": None, "city": "Tromsø", "day": "2024-05-01"}
    arms = [{"name": "hat", "features": {"price": 15}}, {"name": "é", "features": None}]
    for given in arms, {"hat": {"price": np.int64(15)}, "é": None}:
        answer = client.decide(given, context)
        ((request,),) = query(server.db, "SELECT request FROM events WHERE id = ?", answer.id)
        assert json.loads(request) == {"id": answer.id, "arms": arms, "context": sent}


def test_slates_units_and_a_pause(client):
    first = client.decide(range(5), unit=np.int64(12), slots=np.int64(2), ordered=np.False_)
    again = client.decide(range(5), unit="12", slots=2, ordered=False)
    assert first.slate == again.slate and first.id != again.id and not first.paused
    assert len({slot.arm for slot in first.slate} & set(range(5))) == 2
    assert client.reward(again.id, 1, slot=np.int64(1), event="click") == "accepted"
    client.settings(paused=3, control=None)
    answer = client.decide(range(5), slots=2)
    assert answer.paused and [slot.arm for slot in answer.slate] == [3, 0]


def test_a_unit_comes_back_to_other_arms(client):
    first = client.decide([1, 2], unit="u")
    again = client.decide([first.arm, 3], unit="u")
    assert (again.arm, again.substitute) == (first.arm, False)
    assert again.probabilities == {first.arm: 0.5, str(3 - first.arm): 0.5}


def test_slots_beyond_the_arms_stay_empty(server, client):
    assert sorted(slot.arm for slot in client.decide(ARMS, slots=5).slate) == ARMS
    server.end()
    assert [slot.arm for slot in client.decide(ARMS, slots=5).slate] == ARMS
    for arms, slots in ([], None), (ARMS, 0), (ARMS, "2"):
        with pytest.raises(ValueError, match=r"arms is empty|slots must be"):
            client.decide(arms, slots=slots)


def test_a_refusal_is_raised_and_not_hidden(server, client):
    client.decide(ARMS, id="1")
    for call, status, message in [
        (lambda: client.decide(["a", "a"]), 400, "offered twice"),
        (lambda: client.decide(["z"], id="1"), 409, "used for another request"),
        (lambda: client.reward("2", 1), 404, "no decision has the id '2'"),
        (lambda: client.settings(colour=1), 400, "unknown key 'colour'"),
        (lambda: bregman.Client(server.url, "e", timeout=60).decide(ARMS), 401, "token"),
        (lambda: bregman.Client(server.url + "/x", "e", token=TOKEN).delete(), 404, "no such path"),
    ]:
        with pytest.raises(bregman.RefusedError, match=message) as refusal:
            call()
        assert refusal.value.status == status
    with pytest.raises(ValueError, match="fallback must be among the arms"):
        client.decide(ARMS, fallback="z")
    with pytest.raises(ValueError, match="name has 1 to 64"):
        bregman.Client(server.url, "e/../f")
    with pytest.raises(ValueError, match="one word"):
        bregman.Client(server.url, "e", token="a\r\nb: c")
    assert TOKEN not in repr(client)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forks_get_their_own_answers(server, client):
    def visit(name):
        return all(client.decide([name], id=f"{name}{n}").id == f"{name}{n}" for n in range(20))

    client.decide(ARMS)
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if visit("child") else 1)
        finally:
            os._exit(1)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(visit, "wxyz"))
    assert os.waitpid(child, 0)[1] == 0
    assert client.status().decisions == 101


def test_retries_keep_the_id_that_it_made(stand_in):
    url, seen = stand_in(hangs_up, says(503, {"error": "busy"}), says(200, DECISION))
    assert bregman.Client(url, "e", timeout=60).decide(["a", "b"]).arm == "b"
    assert seen == [seen[0]] * 3 and seen[0][1]["id"]


def test_a_decision_that_came_too_late_gets_no_reward(server, caplog):
    client, other = (bregman.Client(server.url, "e", token=TOKEN, timeout=0.2) for _ in range(2))
    server.put()
    server.process.send_signal(signal.SIGSTOP)
    try:
        answer = client.decide(ARMS, id="1", fallback="c")
    finally:
        server.process.send_signal(signal.SIGCONT)
    assert (answer.arm, answer.fallback, answer.probability) == ("c", True, None)
    assert "is away: timed out" in caplog.text
    assert client.reward("1", 1) == other.reward(answer.id, 1) == "fallback"
    assert server.status()["rewards"] == 0
    wait_until(lambda: not client.decide(ARMS, id="1").fallback)  # now its own arm is shown
    client.timeout = 60
    assert client.reward("1", 1) == "accepted"


def test_only_one_call_waits_for_a_server_that_is_away(stand_in, monkeypatch):
    now = 0.0

    def takes_a_second(stream):
        nonlocal now
        now += 1

    url, seen = stand_in(*[takes_a_second] * 5, says(200, DECISION))
    client, tries = bregman.Client(url, "e", timeout=1), []
    monkeypatch.setattr(time, "monotonic", lambda: now)
    while (answer := client.decide(["a", "b"])).fallback:
        assert answer.arm == "a"
        tries.append(len(seen))
        with pytest.raises(ConnectionError, match="is away"):
            client.reward("1", 1)
        now += 1
    assert [tries.count(number) for number in range(1, 6)] == [1, 2, 4, 8, 8]


def test_the_timeout_bounds_a_reply_that_drips_and_a_resolver_that_hangs(stand_in, monkeypatch):
    url, _ = stand_in(drips)
    answer = bregman.Client(url, "e", timeout=0.1).decide(ARMS, slots=2, fallback=["c"])
    assert answer.fallback and [slot.arm for slot in answer.slate] == ["c", "a"]
    release = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *given, **more: release.wait())
    with pytest.raises(ConnectionError, match="timed out looking up"):
        bregman.Client(url, "e", timeout=0.1).status()
    release.set()


def test_the_token_goes_to_no_proxy_and_after_no_redirect(stand_in, monkeypatch):
    elsewhere, seen = stand_in(says(200, DECISION))
    url, _ = stand_in(says(307, {}, f"Location: {elsewhere}\r\n"))
    for name in "http_proxy", "HTTP_PROXY", "ALL_PROXY":
        monkeypatch.setenv(name, elsewhere)
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(bregman.RefusedError, match="HTTP 307"):
        bregman.Client(url, "e", token=TOKEN, timeout=60).decide(ARMS)
    assert seen == []


@pytest.mark.release_only
@pytest.mark.parametrize("language", ["python", "js"])
def test_the_guides_programs_run_with_and_without_a_server(tmp_path, stand_in, language):
    guide = (REPOSITORY / "docs/server.md").read_text(encoding="utf-8")
    (program,) = re.findall(rf"(?ms)^```{language}\n(.*?)^```", guide)
    program = program.replace("timeout=0.5", "timeout=60").replace("timeout(500)", "timeout(60000)")

    def arm_shown(url):
        source = program.replace("http://localhost:8080", url)
        if language == "python":
            exec(source, names := {})
            return names["answer"].arm
        node, source = ["node", "--input-type=module"], source + "process.stdout.write(arm);"
        return subprocess.check_output(
            node, input=source, text=True, env={"PATH": os.environ["PATH"]}
        )

    with ExitStack() as stack:
        stack.callback((server := Server(tmp_path / "decisions.db")).end)
        assert arm_shown(server.url) in ("short", "long")
        status = server.ok("GET", "/v1/experiments/headline")
        assert (status["decisions"], status["rewards"]) == (1, 1)
    url, seen = stand_in(hangs_up)
    assert arm_shown(url) == "short"
    assert {path for path, _ in seen} == {"/v1/experiments/headline/decide"}
