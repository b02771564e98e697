"""A database in each released format opens, whole. The files must never be made again."""

import shutil

import pytest

from serving import query
from support import REPOSITORY

LAYOUT = """SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c
    UNION SELECT name, sql, '' FROM sqlite_master WHERE type = 'index'
    UNION SELECT 'version', user_version, '' FROM pragma_user_version"""


@pytest.fixture
def first(tmp_path):
    """Its arm b earned 1 twice in time and once late, and one decision is open."""
    return shutil.copy(REPOSITORY / "tests/formats/1/decisions.db", tmp_path / "first.db")


def test_a_kept_database_has_its_decisions_and_takes_the_open_one_s_reward(start, first):
    server = start(db=first)
    status = server.status()
    assert [status[key] for key in ("decisions", "rewards", "pending", "late")] == [4, 2, 1, 1]
    assert [(row["id"], row["arm"], row["reward"]) for row in server.export()] == [
        ("closed-0", "b", "1"),
        ("closed-1", "b", "1"),
        ("closed-2", "b", "1"),
    ]
    repeated = server.decide(["a", "b"], id="open", context={"city": "x"})
    assert (repeated["arm"], repeated["probability"]) == ("b", 0.5)
    assert server.reward("open", 1) == "accepted"


def test_version_1_becomes_what_a_new_file_is(start, first):
    start(db=first)
    assert query(first, LAYOUT) == query(start().db, LAYOUT)


@pytest.mark.parametrize(
    "change", ["SELECT 1", "DELETE FROM snapshots", "DELETE FROM events WHERE position <= 3"]
)
def test_the_late_rewards_of_version_1_count_once(start, first, change):
    query(first, change)
    for ending in "kill", "end", "kill":
        server = start(db=first)
        status = server.status()
        assert (status["arms"]["b"]["mean"], status["late"]) == (1, 1)
        assert server.reward("closed-2", 1) == "duplicate"
        getattr(server, ending)()
    server = start(db=first)
    assert server.reward("closed-1", 6, event="sale") == "late"
    assert server.status()["arms"]["b"]["mean"] == 3


def test_a_kept_database_of_version_2_has_each_decision_s_rewards(start, tmp_path):
    server = start(db=shutil.copy(REPOSITORY / "tests/formats/2/decisions.db", tmp_path))
    status = server.status()
    assert [status[key] for key in ("rewards", "late", "pending", "ceiling")] == [2, 1, 1, 32]
    assert [row["reward"] for row in server.export()] == ["21", "3"]
    assert [server.reward("x", 1, event=event) for event in ("sale", "tip")] == [
        "duplicate",
        "late",
    ]
    assert server.status()["arms"]["a"]["mean"] == 12.5
    assert server.reward("open", 1) == "accepted"


def test_a_kept_database_of_version_2_has_its_units_slates_and_pause(start, tmp_path):
    server = start(db=shutil.copy(REPOSITORY / "tests/formats/2/visitors.db", tmp_path))
    status = server.status()
    assert (status["decisions"], status["lift"]["control"]) == (2, "a")
    assert [(row["id"], row["reward"]) for row in server.export()] == [
        ("first", "2"),
        ("page", "0"),
        ("page", "1"),
    ]
    assert server.reward("second", 1) == server.reward("page", 1, slot=1) == "duplicate"
    assert server.decide(["a", "b"], unit="visitor")["arm"] == "b"
    server.put(paused=None)
    assert server.decide(["a", "b"], unit="visitor")["arm"] == "a"
