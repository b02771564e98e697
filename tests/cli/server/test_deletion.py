"""DELETE: all or nothing, and then no byte is left. BREGMAN_KILLS sets the number of kills."""

import os
import random
import re
import resource
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from http.client import HTTPException

import pytest

from serving import ARMS, EXPERIMENT, Client, Crowd, query, wait_until
from support import BUILD, REPOSITORY, run

KILLS = int(os.environ.get("BREGMAN_KILLS", "10"))
DOOMED = "/v1/experiments/doomed-name"
# Copies are left where two experiments meet in a page.
MIXED = [f"{word}-{number}" for number in range(12) for word in ("kept", "doomed")]


def traces(db, word=b"doomed"):
    found = (re.findall(word + rb"-[a-z]*", path.read_bytes()) for path in db.parent.glob("*.db*"))
    return {trace.decode() for some in found for trace in some}


def load(server, names, count, seed=0):
    """The experiments take turns, with ids in no order and rows of many sizes, so rows move."""
    draw = random.Random(seed)
    with closing(Crowd(server)) as crowd:
        for name in names:
            server.ok("PUT", f"/v1/experiments/{name}", {"window_seconds": 0.05})
        for _ in range(count // 50):
            for name in names:
                word = name.split("-")[0]
                offers = [
                    {
                        "id": f"{draw.getrandbits(48):x}{word}-id" + "0" * draw.randrange(100),
                        "unit": draw.choice([None, f"{word}-unit{draw.randrange(100)}"]),
                        "arms": [f"{word}-arm0", f"{word}-arm1"],
                        "context": {"note": f"{word}-note0" * draw.choice([1, 1, 1, 30, 600])},
                    }
                    for _ in range(50)
                ]
                rewards = [{"id": o["id"], "reward": 1, "event": f"{word}-event"} for o in offers]
                crowd.post("decide", offers, f"/v1/experiments/{name}")
                crowd.post("reward", rewards[::2], f"/v1/experiments/{name}")


def delete(server, name):
    with closing((client := Client(server.port)).connection):
        return client.send("DELETE", f"/v1/experiments/{name}")


def rows_of(db, name):
    sql = "SELECT e.* FROM events e, experiments WHERE name = ? AND experiment = number"
    return query(db, sql + " AND kind != 'close'", name)


@pytest.mark.parametrize("layout", ["", "PRAGMA page_size = 1024; PRAGMA auto_vacuum = FULL"])
def test_nothing_is_left_and_the_others_lose_nothing(start, layout):
    server = start()
    if layout:
        server.end()
        with closing(sqlite3.connect(server.db)) as db:
            db.executescript(f"PRAGMA journal_mode = DELETE; {layout}; VACUUM")
        server = start()
    load(server, MIXED, 150)
    kept = [rows_of(server.db, name) for name in MIXED[::2]]
    assert {f"doomed-{part}" for part in ("id", "arm", "note", "event", "unit")} <= traces(
        server.db
    )
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda name: delete(server, name), MIXED[1::2]))
    assert traces(server.db) == set()
    assert {reply.body["status"] for reply in replies} == {"deleted"}
    assert [rows_of(server.db, name) for name in MIXED[::2]] == kept
    load(server, MIXED[::2], 50, seed=1)  # writes the pages that were in its cache
    assert traces(server.db) == set()
    assert b"doomed" not in server.ok("GET", "/metrics")
    server.kill()
    assert start().ok("GET", "/v1/experiments") == {"experiments": MIXED[::2]}
    assert query(server.db, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.release_only
def test_retention_leaves_no_copies_either(server):
    load(server, MIXED, 150)
    for name in MIXED[1::2]:
        server.ok("PUT", f"/v1/experiments/{name}", {"retain_days": 0.00001})
    wait_until(
        lambda: not traces(server.db) & {"doomed-id", "doomed-note", "doomed-unit"}, seconds=20
    )


def test_the_name_starts_afresh_and_the_number_is_used_again(server, start):
    server.put(range=[0, 5])
    server.decide(["old"], id="1")
    server.close_windows()
    server.ok("PUT", "/v1/experiments/later", {})
    server.ok("DELETE", EXPERIMENT)
    for method, path in ("GET", ""), ("GET", "/history"), ("GET", "/model"), ("DELETE", ""):
        assert server.send(method, EXPERIMENT + path).status == 404
    server.decide(id="2")
    server.kill()
    server = start()
    assert server.send("POST", f"{EXPERIMENT}/reward", {"id": "1", "reward": 1}).status == 404
    assert server.decide(id="1")["arm"] in ARMS
    status = server.close_windows()
    assert (status["decisions"], list(status["arms"])) == (2, ARMS)
    assert status["settings"]["range"] == [0, 1]
    assert [row["id"] for row in server.export()] == ["2", "1"]
    assert query(server.db, "SELECT number, name FROM experiments") == [(0, "e"), (1, "later")]


def test_experiments_have_a_limit_and_it_makes_room(server, crowd):
    for first in range(0, 1000, 50):
        for number, each in enumerate(crowd.sockets, first):
            head = f"PUT /v1/experiments/{number} HTTP/1.1\r\nHost: localhost\r\n"
            each.sendall(
                f"{head}Content-Type: application/json\r\nContent-Length: 2\r\n\r\n{{}}".encode()
            )
        assert {crowd.read_reply(reader)[0] for reader in crowd.readers} == {200}
    assert server.send("PUT", EXPERIMENT, {}).status == 409
    assert server.send("POST", f"{EXPERIMENT}/decide", {"arms": ARMS}).status == 409
    server.ok("POST", "/v1/experiments/999/decide", {"arms": ARMS})
    server.ok("DELETE", "/v1/experiments/500")
    server.decide()


@pytest.mark.release_only
def test_a_reader_puts_off_only_the_erasure(start_with_leap, start):
    server, sign = start_with_leap()
    load(server, ["doomed-name"], 50)
    with closing(sqlite3.connect(f"file:{server.db}?mode=ro", uri=True)) as reader:
        counted = reader.execute("BEGIN").execute("SELECT count(id) FROM events").fetchone()
        with ThreadPoolExecutor() as pool:
            deletion = pool.submit(delete, server, "doomed-name")
            wait_until(lambda: server.send("GET", DOOMED).status == 404)
            server.decide()
            assert not deletion.done()
            while not wait([deletion], 0.05).done:
                os.truncate(sign, sign.stat().st_size + 1)
                server.status()  # wakes it
            cause = "another program is using the file"
            assert deletion.result()[:2] == (202, {"status": "erasing", "cause": cause})
        assert server.send("DELETE", DOOMED).status == 202
        export = ["bandit", "export", "--db", server.db, "--experiment", ".0", "-o", "-"]
        assert run(*export, status=1).stderr.endswith("it has e\n")
        assert reader.execute("SELECT count(id) FROM events").fetchone() == counted == (50,)
        server.kill()
    assert traces(server.db)
    assert start().send("DELETE", DOOMED).status == 404
    assert traces(server.db) == set()


def test_a_server_that_stops_answers_first(server):
    load(server, ["doomed-name"], 50)
    with closing(sqlite3.connect(server.db)) as reader, ThreadPoolExecutor() as pool:
        reader.execute("BEGIN").execute("SELECT * FROM events").fetchone()
        deletion = pool.submit(delete, server, "doomed-name")
        wait_until(lambda: server.send("GET", DOOMED).status == 404)
        server.end()
        assert deletion.result().body["cause"] == "the server is stopping"


@pytest.mark.release_only
def test_a_failing_disk_deletes_nothing(start, tmp_path):
    sign = tmp_path / "failing"
    server = start(LD_PRELOAD=str(BUILD / "tests/libfailing_disk.so"), FAILING_DISK=str(sign))
    server.decide(id="1")
    before = server.status()
    sign.touch()
    assert server.send("DELETE", EXPERIMENT).status == 503
    assert server.status() == before
    sign.unlink()
    wait_until(lambda: server.send("DELETE", EXPERIMENT).status == 200)


def test_it_needs_no_room_for_a_second_file(start):
    server = start()
    load(server, ["kept", "doomed-name"], 500)
    wait_until(lambda: (now := server.ok("GET", DOOMED))["closed"] == now["decisions"])
    server.end()
    server = start()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (server.db.stat().st_size,) * 2)
    server.ok("DELETE", DOOMED)
    assert traces(server.db) == set()


def test_what_version_1_freed_is_gone_too(start, tmp_path):
    db = shutil.copy(next((REPOSITORY / "tests/formats/1").glob("*.db")), tmp_path / "first.db")
    with closing(sqlite3.connect(db)) as old:
        old.executescript(
            "PRAGMA secure_delete = OFF; INSERT INTO history VALUES "
            f"(0, -1, '{'doomed-note' * 5000}'); DELETE FROM history WHERE closed = -1"
        )
    assert traces(db)
    server = start(db=db)
    server.ok("DELETE", EXPERIMENT)
    assert traces(db) == set()


@pytest.mark.parametrize("seed", range(-(-KILLS // 10)))
def test_kills_leave_an_experiment_whole_or_gone(start, seed):
    draw, server = random.Random(seed), start()
    for turn in range(10):
        load(server, ["kept", "doomed-name"], 100, seed=turn)
        kept, doomed = rows_of(server.db, "kept"), rows_of(server.db, "doomed-name")
        killer = threading.Timer(draw.expovariate(1 / 0.02), server.process.kill)
        killer.start()
        is_answered = False
        with suppress(OSError, HTTPException):
            is_answered = server.ok("DELETE", DOOMED)
        killer.join()
        server.kill()
        assert not (is_answered and traces(server.db))
        server = start()
        if server.send("GET", DOOMED).status == 200:
            assert not is_answered and rows_of(server.db, "doomed-name") == doomed
            server.ok("DELETE", DOOMED)
        wait_until(lambda db=server.db: not traces(db))
        assert rows_of(server.db, "kept") == kept
    assert query(server.db, "PRAGMA integrity_check") == [("ok",)]
    server.end()
    server.db.unlink()


@pytest.mark.parametrize("token", [None, "s3cret"])
def test_what_a_browser_marks_as_from_another_site_changes_nothing(start, token):
    server = start(token=token, **({"BREGMAN_TOKEN": token} if token else {}))
    server.decide()
    marks = [{"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}]
    marks += [] if token else [{"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}]
    for headers in marks:
        assert server.send("DELETE", EXPERIMENT, None, headers).status == 403
        assert server.send("PUT", EXPERIMENT, {}, headers).status == 403
    server.ok("PUT", EXPERIMENT, {}, {"Origin": server.url})
    server.ok("DELETE", EXPERIMENT, None, {"Origin": server.url, "Sec-Fetch-Site": "same-origin"})
