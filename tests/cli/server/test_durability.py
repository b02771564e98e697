"""Crashes, failing disks, and the file itself. BREGMAN_KILLS sets the number of kills."""

import json
import os
import random
import re
import resource
import signal
import sqlite3
import subprocess
import threading
import time
from collections import Counter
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


def arms_in(answer):
    return [(slot["arm"], "substitute" in slot) for slot in answer.get("slate", [answer])]


class Site:
    """Sends traffic until the server dies, and remembers all that was acknowledged. Half of the
    requests are for slates, and half for units that come again, perhaps without their arm."""

    def __init__(self, seed):
        self.random, self.has_context = random.Random(seed), seed % 2
        self.answers, self.rewards, self.sent = {}, {}, 0
        self.offers, self.clicks = [], []  # that have had no answer, and are sent again

    def offer(self):
        self.sent += 1
        pick = self.random.choice
        return {
            "id": f"v{self.sent}",
            "arms": pick([ARMS, ARMS[1:]]),
            "slots": pick([None, 2]),
            "unit": pick([None, f"u{self.random.randrange(self.sent // 8 + 1)}"]),
            "context": {"city": pick("xyz")} if self.has_context else None,
        }

    def visit(self, crowd):
        self.offers = self.offers or [self.offer() for _ in range(32)]
        replies = crowd.post_each("decide", self.offers)
        for offer, (status, answer) in zip(self.offers, replies, strict=True):
            assert status == 200 and self.answers.setdefault(offer["id"], answer) == answer
        self.clicks += [
            {"id": offer["id"], "slot": slot, "event": event, "reward": self.random.random()}
            for offer in self.offers
            for slot in range(offer["slots"] or 1)
            for event in (None, "sale")
            if self.random.random() < 0.3
        ]
        self.offers = []
        self.random.shuffle(self.clicks)
        due = self.clicks[50:]
        for click, (status, receipt) in zip(due, crowd.post_each("reward", due), strict=True):
            key = id, slot, _ = click["id"], click["slot"], click["event"]
            assert status == 200
            assert (receipt["status"] == "ignored") == arms_in(self.answers[id])[slot][1]
            assert key not in self.rewards or receipt["status"] == "duplicate"
            if receipt["status"] != "ignored":
                self.rewards.setdefault(key, (click["reward"], receipt["status"]))
        del self.clicks[50:]

    def check_answers(self, db):
        """Returns the position of each id's decision."""
        rows = query(
            db,
            "SELECT id, kind, position, request ->> 'unit', answer FROM events NOT INDEXED "
            "WHERE id IS NOT NULL ORDER BY position",
        )
        stored = {id: arms_in(json.loads(answer)) for id, *_, answer in rows}
        assert len(stored) == len(rows)
        for id, answer in self.answers.items():
            assert stored[id] == arms_in(answer)
        firsts, decisions = {}, {}
        for id, kind, position, unit, _ in rows:
            first, decisions[id] = firsts.setdefault(unit or id, (id, position))
            assert kind == ("decision" if first == id else "visit")
            for slot, (arm, is_substitute) in enumerate(stored[id]):
                assert is_substitute or arm == stored[first][slot][0]
        return decisions

    def check(self, db):
        """Returns how many events there are of each kind."""
        decisions = self.check_answers(db)
        rows = query(
            db,
            "SELECT v.id, r.slot, r.event, r.value, r.kind, r.decision, r.total FROM events r "
            "NOT INDEXED JOIN events v ON v.position = r.visit ORDER BY r.position",
        )
        stored, totals = {row[:3]: row[3:5] for row in rows}, Counter()
        assert len(stored) == len(rows)
        kinds = {"accepted": ["reward"], "late": ["late"], "duplicate": ["reward", "late"]}
        for key, (value, status) in self.rewards.items():
            assert stored[key][0] == value and stored[key][1] in kinds[status]
        for id, slot, _, value, _, decision, total in rows:
            totals[decision, slot] += value
            assert (decision, total) == (decisions[id], totals[decision, slot])
        return Counter(kind for (kind,) in query(db, "SELECT kind FROM events"))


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
        kinds, status = site.check(server.db), server.status()
        assert status["decisions"] == kinds["decision"]
        assert (status["rewards"], status["late"]) == (kinds["reward"], kinds["late"])
    wait_until(lambda: server.status()["closed"] == kinds["decision"])
    assert server.status()["pending"] == 0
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
