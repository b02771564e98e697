"""Crashes, failing disks, and the file itself. BREGMAN_KILLS sets the number of kills."""

import os
import random
import re
import resource
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import ExitStack, closing, suppress

import pytest

from serving import ARMS, EXPERIMENT, Crowd, post_head, query, wait_until
from support import BUILD, run

KILLS = int(os.environ.get("BREGMAN_KILLS", "20"))
KILLS_IN_ONE_FILE = 10


def replayed(db):
    """The learner that the whole log gives, by a program that shares no code with the server."""
    subprocess.run([BUILD / "tests/replay_log", db, f"{db}.model"], check=True)
    return db.with_name(f"{db.name}.model").read_bytes()


class Site:
    """Sends traffic until the server dies, and remembers all that was acknowledged."""

    def __init__(self, seed):
        self.random, self.has_context = random.Random(seed), seed % 2
        self.decisions, self.rewards, self.sent = {}, {}, 0
        self.offers, self.clicks = [], []  # that have had no answer, and are sent again

    def offer(self):
        self.sent += 1
        context = {"context": {"city": self.random.choice("xyz")}} if self.has_context else {}
        return {"id": f"v{self.sent}", "arms": self.random.choice([ARMS, ARMS[1:]]), **context}

    def visit(self, crowd):
        self.offers = self.offers or [self.offer() for _ in range(32)]
        for status, answer in crowd.post_each("decide", self.offers):
            assert status == 200 and self.decisions.setdefault(answer["id"], answer) == answer
        ids, self.offers = [offer["id"] for offer in self.offers], []
        self.clicks += [{"id": id, "reward": self.random.random()} for id in ids[::2]]
        self.random.shuffle(self.clicks)
        due = self.clicks[50:]
        for click, (status, receipt) in zip(due, crowd.post_each("reward", due), strict=True):
            assert status == 200
            assert click["id"] not in self.rewards or receipt["status"] == "duplicate"
            self.rewards.setdefault(click["id"], (click["reward"], receipt["status"]))
        del self.clicks[50:]

    def check(self, db):
        rows = query(
            db,
            "SELECT d.id, json_extract(d.answer, '$.arm'), r.value, r.kind FROM events d "
            "NOT INDEXED LEFT JOIN events r ON r.decision = d.position WHERE d.kind = 'decision'",
        )
        stored = {id: rest for id, *rest in rows}
        assert len(stored) == len(rows)
        for id, answer in self.decisions.items():
            assert stored[id][0] == answer["arm"]
        kinds = {"accepted": ["reward"], "late": ["late"], "duplicate": ["reward", "late"]}
        for id, (value, status) in self.rewards.items():
            assert stored[id][1] == value and stored[id][2] in kinds[status]
        return rows


@pytest.mark.parametrize("seed", range(-(-KILLS // KILLS_IN_ONE_FILE)))
def test_kills_under_load_lose_nothing_that_was_acknowledged(start, tmp_path, seed):
    site, server = Site(seed), start()
    server.put(window_seconds=0.03, default_reward=0.125)
    for _ in range(KILLS_IN_ONE_FILE):
        killer = threading.Timer(site.random.uniform(0, 0.2), server.process.kill)
        with closing(Crowd(server, 32)) as crowd, suppress(ConnectionError):
            site.visit(crowd)
            killer.start()
            while True:
                site.visit(crowd)
        killer.join()
        server.kill()
        server = start()
        rows = site.check(server.db)
        status = server.status()
        kinds = [kind for *_, kind in rows]
        assert status["decisions"] == len(rows)
        assert (status["rewards"], status["late"]) == (kinds.count("reward"), kinds.count("late"))
    wait_until(lambda: server.status()["closed"] == len(rows))
    assert server.model() == replayed(server.db)
    assert query(server.db, "PRAGMA integrity_check") == [("ok",)]
    server.end()
    server.db.unlink()


def busy_traffic(server, decisions, **more):
    with closing(Crowd(server)) as crowd:
        for _ in range(decisions // 500):
            made = crowd.post("decide", [{"arms": ARMS, **more}] * 500)
            crowd.post(
                "reward", [{"id": d["id"], "reward": int(d["arm"] == "b")} for d in made[::3]]
            )


def everything(server):
    """The allowance for late rewards shrinks, until all decisions are as old as the slowest."""
    wait_until(lambda: server.status() == server.status())
    return server.model(), server.status(), server.ok("GET", f"{EXPERIMENT}/history")


@pytest.mark.parametrize(
    ("rule", "more"), [("auto", {}), ("tracking", {}), ("auto", {"context": {"n": 2, "c": "x"}})]
)
def test_a_restart_needs_only_the_snapshot_and_the_log_since(server, start, rule, more):
    server.put(rule=rule, window_seconds=0.05)
    busy_traffic(server, 5000, **more)
    server.close_windows()
    busy_traffic(server, 500, **more)
    before = everything(server)
    server.kill()
    ((needless,),) = query(
        server.db,
        "SELECT min(position) FROM (SELECT state ->> 'closed_through' position FROM snapshots "
        "UNION SELECT decision - 1 FROM events, snapshots WHERE position > state ->> 'last')",
    )
    assert needless > 1000
    query(server.db, "DELETE FROM events WHERE position <= ?", needless)
    server = start()
    assert everything(server) == before
    server.end()
    assert everything(start()) == before


def check_failure_and_recovery(server, start, fail, recover):
    busy_traffic(server, 500)
    server.decide(id="open")
    before = everything(server)
    fail()
    for method, path, body in [
        ("POST", f"{EXPERIMENT}/decide", {"id": "new", "arms": ["a", "z"]}),
        ("POST", f"{EXPERIMENT}/reward", {"id": "open", "reward": 1}),
        ("PUT", EXPERIMENT, {"default_reward": 1}),
        ("POST", "/v1/experiments/other/decide", {"arms": ARMS}),
        ("GET", "/healthz", None),
    ]:
        reply = server.send(method, path, body)
        assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
        assert everything(server) == before
    assert server.ok("GET", "/v1/experiments") == {"experiments": ["e"]}
    recover()
    wait_until(lambda: server.send("GET", "/healthz").status == 200)
    assert server.reward("open", 1) == "accepted"
    server.decide(id="new")
    after = everything(server)
    server.kill()
    assert everything(start()) == after
    assert after[0] == replayed(server.db)


def limit_files(server, size):
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_full_disk_gives_503_and_leaves_the_learner_unchanged(server, start):
    check_failure_and_recovery(
        server,
        start,
        lambda: limit_files(server, 0),
        lambda: limit_files(server, resource.RLIM_INFINITY),
    )


@pytest.mark.release_only
def test_no_success_is_sent_unless_the_sync_succeeds(start, tmp_path):
    sign, library = tmp_path / "failing", BUILD / "tests/libfailing_disk.so"
    server = start(LD_PRELOAD=str(library), FAILING_DISK=str(sign))
    check_failure_and_recovery(server, start, sign.touch, sign.unlink)


def test_nothing_is_acknowledged_while_the_file_is_out_of_its_place(server, start, tmp_path):
    away = tmp_path / "away"
    check_failure_and_recovery(
        server, start, lambda: server.db.rename(away), lambda: away.rename(server.db)
    )


@pytest.mark.parametrize("ending", ["-wal", "-shm"])
def test_nor_while_a_file_beside_it_is(server, start, tmp_path, ending):
    place, away = tmp_path / f"{server.db.name}{ending}", tmp_path / "away"
    check_failure_and_recovery(
        server, start, lambda: place.rename(away), lambda: away.rename(place)
    )


@pytest.mark.parametrize("is_idle", [False, True])
def test_a_deleted_wal_file_loses_nothing(server, start, tmp_path, is_idle):
    server.decide(id="first")
    before = server.close_windows()
    (tmp_path / f"{server.db.name}-wal").unlink()
    if is_idle:
        wait_until(lambda: server.send("GET", "/healthz").status == 503, seconds=10)
    else:
        reply = server.send("POST", f"{EXPERIMENT}/decide", {"arms": ARMS})
        assert reply.status == 503 and "restart the server" in reply.body["error"]
    server.kill()
    server = start()
    assert server.status()["arms"] == before["arms"]
    assert server.reward("first", 1) == "late"


def test_a_full_disk_is_refused_without_replaying_the_log(server):
    """A replay would stumble on the damage, and the experiment could no longer be shown."""
    server.decide()
    limit_files(server, 0)
    assert server.send("POST", f"{EXPERIMENT}/decide", {"arms": ARMS}).status == 503
    query(server.db, "UPDATE events SET request = '{' WHERE kind = 'decision'")
    for _ in range(5):
        assert server.send("POST", f"{EXPERIMENT}/decide", {"arms": ARMS}).status == 503
        assert server.status()["decisions"] == 1


def test_a_disk_with_little_room_is_not_tried_for_each_request(server):
    busy_traffic(server, 3000)
    query(server.db, "PRAGMA wal_checkpoint(TRUNCATE)")
    limit_files(server, 200_000)
    large = {"arms": ARMS, "context": {"note": "x" * 200_000}}
    for _ in range(30):
        assert server.send("POST", f"{EXPERIMENT}/decide", large).status == 503
    metrics = server.ok("GET", "/metrics").decode()
    assert int(re.search(r"(?m)^bregman_failed_commits_total (.*)", metrics)[1]) < 20
    limit_files(server, resource.RLIM_INFINITY)
    wait_until(lambda: server.send("POST", f"{EXPERIMENT}/decide", large).status == 200)


@pytest.mark.release_only
def test_a_refused_reward_has_time_to_come_again(server):
    server.put(window_seconds=1)
    server.decide(id="refused")
    limit_files(server, 0)
    assert server.send("POST", f"{EXPERIMENT}/reward", {"id": "refused", "reward": 1}).status == 503
    limit_files(server, resource.RLIM_INFINITY)
    server.decide()
    time.sleep(1.1)
    assert server.reward("refused", 1) == "accepted"


@pytest.mark.release_only
def test_a_reward_sent_during_a_pause_is_in_time(server):
    """The server has many connections to accept before it comes to the reward's."""
    server.put(window_seconds=1)
    server.decide(id="paused")
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)
    with ExitStack() as stack:
        *_, connection = [stack.enter_context(server.connect()) for _ in range(100)]
        data = b'{"id": "paused", "reward": 1}'
        connection.sendall(post_head(f"{EXPERIMENT}/reward", len(data)) + data)
        time.sleep(1.2)
        server.process.send_signal(signal.SIGCONT)
        assert Crowd.read_reply(connection.makefile("rb"))[1]["status"] == "accepted"


def test_a_disk_that_fills_under_load_keeps_just_what_was_acknowledged(server, crowd):
    server.decide(id="first")
    limit_files(server, 300_000)
    replies = list(crowd.post_each("decide", [{"arms": ARMS}] * 2000))
    assert {status for status, _ in replies} == {200, 503}
    limit_files(server, resource.RLIM_INFINITY)
    acknowledged = {"first", *(body["id"] for status, body in replies if status == 200)}
    assert {id for (id,) in query(server.db, "SELECT id FROM events")} == acknowledged | {None}
    assert server.model() == replayed(server.db)


def refusal(db):
    return run("bandit", "serve", "--db", db, "--listen", "127.0.0.1:0", status=1).stderr


def test_a_second_server_is_refused_under_any_name(server, tmp_path):
    (tmp_path / "link.db").symlink_to(server.db)
    assert "another server" in refusal(server.db)
    assert "another server" in refusal(tmp_path / "link.db")
    server.decide()


def test_other_files_are_refused_and_left_alone(server, tmp_path):
    server.end()
    query(server.db, "PRAGMA user_version = 3")
    query(tmp_path / "shop.db", "CREATE TABLE orders (id)")
    (tmp_path / "notes.txt").write_text("not a database\n" * 20)
    for name, cause in [
        (server.db.name, "upgrade Bregman"),
        ("shop.db", "not a database of Bregman's"),
        ("notes.txt", "not a database"),
    ]:
        before = (tmp_path / name).read_bytes()
        assert cause in refusal(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM events WHERE position = 3",
        "UPDATE events SET kind = 'decision' WHERE position = 1",
        "UPDATE events SET request = '{' WHERE position = 2",
        "UPDATE events SET answer = NULL WHERE position = 2",
        "UPDATE experiments SET number = 1",
    ],
)
def test_a_damaged_log_is_noticed(server, damage):
    for _ in range(3):
        server.decide()
    server.end()
    query(server.db, "DELETE FROM snapshots")
    query(server.db, damage)
    assert "restore a backup" in refusal(server.db)


def test_another_writer_gives_503_until_it_is_done(server):
    server.decide()
    with closing(sqlite3.connect(server.db, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        reply = server.send("POST", f"{EXPERIMENT}/decide", {"arms": ARMS})
        assert reply.status == 503 and "locked" in reply.body["error"]
    server.decide()
    assert server.status()["decisions"] == 2
