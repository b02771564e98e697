"""No client, however slow and however many, keeps another from being served."""

import json
import os
import resource
import select
import sqlite3
import subprocess
from contextlib import ExitStack, closing, suppress

import pytest

from serving import ARMS, EXPERIMENT, MODEL, Client, Crowd, post_head, wait_until

DECIDE, TOKEN, MIB = f"{EXPERIMENT}/decide", "s3cret", 1024 * 1024
FULL = json.dumps({"arms": ARMS}).encode().ljust(256 * 1024)
HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"


def upload_head(length):
    head = post_head(f"{EXPERIMENT}/model", length)
    return head.replace(b"POST", b"PUT").replace(b"json", b"octet-stream")


def with_token(request):
    return request.replace(b"\r\n", f"\r\nAuthorization: Bearer {TOKEN}\r\n".encode(), 1)


def is_closed(connection):
    """Without waiting, and without reading."""
    watcher = select.poll()
    watcher.register(connection, select.POLLRDHUP)
    return bool(watcher.poll(0))


@pytest.fixture
def open_many():
    """Opens connections, and sends the same bytes on each."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as stack:

        def open_many(server, count, sent):
            connections = []
            for _ in range(count):
                connections.append(stack.enter_context(server.connect()))
                connections[-1].sendall(sent)
            stack.callback(server.end)
            stack.callback(lambda: [each.close() for each in connections])
            return connections

        yield open_many


@pytest.fixture
def guarded(start):
    return start(token=TOKEN, BREGMAN_TOKEN=TOKEN)


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"GET /healthz HT",
        HEALTH,
        post_head(DECIDE, 100),
        with_token(post_head(DECIDE, 100)) + b"{",
        with_token(upload_head(63 * MIB)) + b"x",
        with_token(HEALTH.replace(b"healthz", b"v1/experiments")),
    ],
    ids=["silent", "headers", "public", "refused body", "small body", "upload", "idle"],
)
def test_a_crowd_that_stalls_leaves_room_for_a_newcomer(guarded, open_many, sent):
    stalled = open_many(guarded, 1100, sent)
    assert guarded.reward(guarded.decide()["id"], 1) == "accepted"
    guarded.ok("POST", DECIDE, FULL)
    guarded.ok("PUT", f"{EXPERIMENT}/model", guarded.model(), MODEL)
    wait_until(lambda: sum(map(is_closed, stalled)) == 101, seconds=10)


def test_uploads_that_stall_hold_only_what_they_have_sent(server, open_many):
    server.decide(id="open")
    open_many(server, 5, upload_head(64 * MIB) + b"x")
    for _ in range(5):
        server.decide()
    assert server.reward("open", 1) == "accepted"
    server.ok("PUT", f"{EXPERIMENT}/model", server.model(), MODEL)


def test_strangers_do_not_push_out_those_who_have_the_token(guarded, open_many):
    guarded.decide()
    open_many(guarded, 1100, HEALTH)
    with closing(Client(guarded.port, TOKEN).connection) as later:
        later.request("GET", "/healthz")
        assert later.getresponse().status == 200
    guarded.decide()  # on its first connection


def test_few_descriptors_mean_fewer_connections_and_no_lockout(start, open_many, monkeypatch):
    popen = subprocess.Popen
    monkeypatch.setattr(
        subprocess,
        "Popen",
        lambda words, **more: popen(["sh", "-c", 'ulimit -n 100; exec "$@"', "sh", *words], **more),
    )
    server = start()
    stalled = open_many(server, 150, b"GET")
    server.decide()
    wait_until(lambda: sum(map(is_closed, stalled)) == 151 - (100 - 48), seconds=10)


@pytest.mark.release_only
def test_a_trickle_does_not_put_off_the_deadline(start_with_leap, open_many):
    """Every 8 s the slow send a byte, and one upload sends enough to go on."""
    server, sign = start_with_leap()
    starts = [b"GET /health", HEALTH[:-2], post_head(DECIDE, 100), upload_head(MIB)]
    slow = [open_many(server, 1, sent)[0] for sent in starts]
    (silent,) = open_many(server, 1, b"")
    (steady,) = open_many(server, 1, upload_head(4 * MIB))
    server.decide()
    for seconds in [8, 16, 24]:
        os.truncate(sign, seconds)  # writing it anew would turn the clock back for a moment
        steady.sendall(bytes(MIB))
        for connection in slow:
            with suppress(ConnectionError):
                connection.sendall(b"x")
        for _ in range(100):  # the server reads a piece of the upload in each turn
            server.ok("GET", "/healthz")
        assert seconds > 8 or not any(map(is_closed, [*slow, silent]))
    wait_until(lambda: all(map(is_closed, [*slow, silent])), seconds=10)
    steady.sendall(bytes(MIB))
    assert b"HTTP/1.1 400" in steady.recv(100)


@pytest.mark.release_only
def test_large_uploads_share_a_limit_and_small_requests_pass(server, open_many):
    resource.prlimit(server.process.pid, resource.RLIMIT_AS, (1_024_000_000,) * 2)
    server.decide(id="open")
    policy = server.model()
    stalled = open_many(server, 5, upload_head(63 * MIB) + bytes(52 * MIB))
    wait_until(lambda: server.send("GET", f"{EXPERIMENT}/model").status == 503, seconds=10)
    reply = server.send("PUT", f"{EXPERIMENT}/model", bytes(10 * MIB), MODEL)
    assert reply.status == 503 and "large" in reply.body["error"]
    server.ok("POST", DECIDE, FULL)
    assert server.reward("open", 1) == "accepted"
    stalled[0].close()
    wait_until(lambda: server.send("PUT", f"{EXPERIMENT}/model", policy, MODEL).status == 200)


def test_large_bodies_that_wait_for_the_disk_have_a_limit_and_small_ones_pass(server, open_many):
    """Parsed, 51 full bodies may take 320 MiB."""
    server.decide()
    small = json.dumps({"arms": ARMS}).encode()
    with closing(sqlite3.connect(server.db, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        waiting = open_many(server, 52, post_head(DECIDE, len(FULL)) + FULL)
        select.select(waiting, [], [], 60)
        waiting += open_many(server, 100, post_head(DECIDE, len(small)) + small)
    statuses = [each.recv(12)[9:] for each in waiting]
    assert statuses[:52].count(b"503") == 1 and set(statuses[52:]) == {b"200"}


def teach_wide_model(server, arms):
    """Each arm then takes a quarter of a MiB."""
    context = {f"x{i}": i for i in range(250)}
    with closing(Crowd(server)) as crowd:
        made = crowd.post("decide", [{"arms": [str(i)], "context": context} for i in range(arms)])
        crowd.post("reward", [{"id": each["id"], "reward": i % 2} for i, each in enumerate(made)])
    server.close_windows()


@pytest.mark.release_only
def test_slow_readers_of_large_replies_share_that_limit(server, open_many):
    teach_wide_model(server, 50)
    size = len(server.model())
    asking = HEALTH.replace(b"/healthz", f"{EXPERIMENT}/model".encode())
    readers = open_many(server, 60, asking)
    statuses = [each.recv(12) for each in readers]
    assert statuses.count(b"HTTP/1.1 200") == -(-256 * MIB // size) < 60
    assert server.reward(server.decide()["id"], 1) == "accepted"
    for each in readers:
        each.close()
    wait_until(lambda: server.send("GET", f"{EXPERIMENT}/model").status == 200)


@pytest.mark.release_only
def test_it_takes_the_largest_models_that_it_gives(server):
    teach_wide_model(server, 500)
    policy = server.model()
    assert len(policy) > 120 * MIB
    server.ok("PUT", "/v1/experiments/f/model", policy, MODEL)
    server.kill()
    for path in server.db.parent.iterdir():
        path.unlink()
