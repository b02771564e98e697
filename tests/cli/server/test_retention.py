"""retain_days: what goes, when, and that it is gone."""

import os
import re
import sqlite3
from contextlib import closing

import pytest

from serving import ARMS, EXPERIMENT, query, wait_until

MOMENT = 0.00001  # in days: under a second
YEAR = 365 * 86400


def stored_ids(server):
    return [id for (id,) in query(server.db, "SELECT id FROM events WHERE id > ''")]


def everything(server):
    return server.model(), server.status()["arms"], server.ok("GET", f"{EXPERIMENT}/history")


def test_retention_forgets_only_what_is_closed(server, crowd, start):
    made = crowd.post("decide", [{"arms": ARMS}] * 2500)
    crowd.post("reward", [{"id": each["id"], "reward": 1} for each in made[::3]])
    server.close_windows()
    server.decide(id="open")
    server.put(retain_days=MOMENT)
    before = everything(server)
    wait_until(lambda: stored_ids(server) == ["open"])
    server.kill()
    server = start()
    assert everything(server) == before
    assert server.export() == []
    assert server.reward("open", 1) == "accepted"


@pytest.mark.release_only
@pytest.mark.parametrize("variable", ["LEAPING_DATE", "LEAPING_CLOCK"])
def test_a_clock_that_leaps_ahead_deletes_nothing(start_with_leap, variable):
    """A second experiment, whose decision is due, shows that retention has had its turn."""
    server, sign = start_with_leap(variable)
    server.put(retain_days=30)
    server.decide(id="fresh")
    server.close_windows()
    os.truncate(sign, YEAR)
    server.connection.close()
    server.ok("PUT", "/v1/experiments/f", {"window_seconds": 0.001, "retain_days": MOMENT})
    server.ok("POST", "/v1/experiments/f/decide", {"id": "due", "arms": ARMS})
    wait_until(lambda: server.status() and "due" not in stored_ids(server))  # wakes it
    assert stored_ids(server) == ["fresh"]


@pytest.mark.release_only
def test_an_event_stamped_ahead_does_not_hold_back_the_others(start_with_leap):
    server, sign = start_with_leap("LEAPING_DATE")
    os.truncate(sign, YEAR)
    server.decide()
    os.truncate(sign, 0)
    server.decide()
    server.close_windows()
    server.put(retain_days=MOMENT)
    wait_until(lambda: stored_ids(server) == [], seconds=10)


def secrets_in(folder):
    found = (re.findall(rb"secret-\d+-", path.read_bytes()) for path in folder.iterdir())
    return {secret.decode() for some in found for secret in some}


@pytest.mark.parametrize("repeats", [1, 1000])
def test_what_is_deleted_is_in_no_file(server, crowd, tmp_path, repeats):
    secrets = [f"secret-{number}-" for number in range(100, 400)]
    offers = [{"arms": ARMS, "context": {"note": secret * repeats}} for secret in secrets]
    crowd.post("decide", offers[:200])
    server.close_windows()
    crowd.post("decide", offers[200:])
    server.put(retain_days=MOMENT)
    wait_until(lambda: len(stored_ids(server)) == 100)
    wait_until(lambda: secrets_in(tmp_path) == set(secrets[200:]), seconds=10)


@pytest.mark.release_only
def test_it_is_erased_once_a_reader_lets_go_even_after_a_crash(server, start, tmp_path):
    server.decide(context={"note": "secret-1-"})
    server.close_windows()
    with closing(sqlite3.connect(f"file:{server.db}?mode=ro", uri=True)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM events").fetchone()
        server.put(retain_days=MOMENT)
        wait_until(lambda: stored_ids(server) == [])
        server.decide()
        server.kill()
    assert secrets_in(tmp_path) == {"secret-1-"}
    start()
    wait_until(lambda: not secrets_in(tmp_path), seconds=10)
