"""bandit export and bandit backup, while the server runs."""

import json
import os
import random
import resource
import shutil
import stat
import subprocess
import sys
import threading
import time
from datetime import datetime

import pytest

from serving import ARMS, EXPERIMENT, MODEL, query
from support import COMMAND, REPOSITORY, run, run_json

COMMANDS = [["backup"], ["export", "--experiment", "e"]]
# Root would write whatever the permissions say.
HUMBLY = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def test_an_export_holds_each_closed_decision_whole(server):
    server.ok("POST", "/v1/experiments/other/decide", {"arms": ["other"]})
    server.put(default_reward=0.5)
    arms = ["a|b", {"name": "c", "features": {"price": 2.5}}]
    made = [server.decide(arms, id="paid", context={"Age": 31, "reward": "gold", "new": True})]
    made.append(server.decide(id="late", context={"age": 0.1, "note": 'a "b",\nc'}))
    server.reward("paid", 1)
    server.close_windows()
    server.put(default_reward=0.25)
    server.reward("late", 0.75)
    made.append(server.decide(id="silent"))
    server.close_windows()
    server.decide(id="open", context={"unseen": 1})

    rows = server.export()
    assert list(rows[0])[:6] == ["id", "time", "arms", "arm", "probability", "reward"]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    assert dict(list(columns.items())[10:]) == {
        "Age": ["31", "0.1", ""],
        "context_reward": ["gold", "", ""],
        "new": ["true", "", ""],
        "note": ["", 'a "b",\nc', ""],
    }
    assert columns["arms"] == ["a\\|b|c", "a|b|c", "a|b|c"]
    assert (columns["reward"], columns["late_reward"]) == (["1", "0.75", "0.25"], ["", "0.75", ""])
    assert json.loads(rows[0]["arm_features"]) == {"c": {"price": 2.5}}
    for row, answer in zip(rows, made, strict=True):
        chances = [float(chance) for chance in row["probabilities"].split("|")]
        assert (row["id"], row["arm"]) == (answer["id"], answer["arm"])
        assert chances == list(answer["probabilities"].values())
        assert float(row["probability"]) == answer["probability"]
        assert float(row["least_probability"]) == min(chances)
        made_at = datetime.strptime(row["time"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
        assert made_at == pytest.approx(time.time(), abs=120)


@pytest.mark.parametrize(
    "arms",
    [
        ["=1+1", "b"],
        ["a", "@b", "-c"],
        ["a|b", "c\\", "007", "NA"],
        ["a", " b, c ", "d ", "'=e", " =f"],
        ["a", "a ", " a", " ", "\u00a0b", "=c", "'=c"],
    ],
)
def test_evaluate_reads_an_export_whatever_the_names(server, crowd, tmp_path, arms):
    offered = [{"name": name, "features": {"place": i}} for i, name in enumerate(arms)]
    made = crowd.post(
        "decide", [{"arms": offered, "context": {"=key": "-", "k": "+SUM(A1)"}}] * 200
    )
    crowd.post("reward", [{"id": d["id"], "reward": 1} for d in made if d["arm"] == arms[0]])
    status = server.close_windows()
    cells = [cell for row in server.export() for cell in [*row, *row.values()]]
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
    log = tmp_path / "log.csv"
    run("bandit", "export", "--db", server.db, "--experiment", "e", "-o", log)
    summary = run_json("bandit", "evaluate", log, "--policy", f"arm:{arms[0]}")
    assert summary["snips"] == status["arms"][arms[0]]["estimate"] == 1
    assert summary["logged"] == pytest.approx(status["rewards"] / 200)
    assert len(run_json("bandit", "evaluate", log, "--policy", "uniform")["arms"]) == len(arms)


def test_keys_that_are_one_to_the_learner_share_a_column(server, tmp_path):
    server.decide(context={"Ålder": 1, "size": 3, "reward ": 5})
    server.decide(context={"ålder": 2, " SIZE": 4, "Reward": 6})
    server.close_windows()
    assert [dict(list(row.items())[10:]) for row in server.export()] == [
        {"Ålder": "1", "size": "3", "context_reward": "5"},
        {"Ålder": "2", "size": "4", "context_reward": "6"},
    ]
    log = tmp_path / "log.csv"
    run("bandit", "export", "--db", server.db, "--experiment", "e", "-o", log)
    assert len(run_json("bandit", "evaluate", log, "--policy", "uniform")["context"]) == 3


def test_copies_made_under_load_are_whole(server, crowd, start, tmp_path):
    server.put(window_seconds=0.01)
    acknowledged, done = crowd.post("decide", [{"arms": ARMS}] * 1000), threading.Event()

    def keep_deciding():
        while not done.is_set():
            acknowledged.extend(crowd.post("decide", [{"arms": ARMS}] * 50))

    load = threading.Thread(target=keep_deciding)
    load.start()
    try:
        earlier = list(acknowledged)
        copied = run_json("bandit", "backup", "--db", server.db, "-o", tmp_path / "copy.db")
        exported = [row["id"] for row in server.export()]
    finally:
        done.set()
        load.join()
    logged = [
        id for (id,) in query(server.db, "SELECT id FROM events WHERE +id > '' ORDER BY position")
    ]
    assert exported and exported == logged[: len(exported)]
    assert [path.name for path in tmp_path.glob("*copy*")] == ["copy.db"]
    restored = start(db=tmp_path / "copy.db")
    assert restored.status()["decisions"] == copied["decisions"] >= len(earlier)
    assert restored.reward(earlier[-1]["id"], 1) in ["accepted", "late"]
    assert query(restored.db, "PRAGMA integrity_check") == [("ok",)]


def test_a_copy_never_overwrites_a_database_in_use(server, start, tmp_path):
    server.decide()
    other = start(db=tmp_path / "other.db")
    for command in COMMANDS:
        for ending in ["", "-wal", "-shm"]:
            words = ["bandit", *command, "--db", server.db, "-o", f"{server.db}{ending}"]
            assert "would overwrite an input" in run(*words, status=2).stderr
        words = ["bandit", *command, "--db", server.db, "-o", other.db]
        assert "in use" in run(*words, status=1).stderr
    assert server.status()["decisions"] == 1


@pytest.mark.parametrize("command", COMMANDS)
def test_a_copy_that_fills_the_disk_leaves_the_earlier_one(server, crowd, tmp_path, command):
    crowd.post("decide", [{"arms": ARMS, "context": {"note": "x" * 2000}}] * 50)
    server.close_windows()
    (tmp_path / "out").write_text("earlier")
    before = set(tmp_path.iterdir())
    done = subprocess.run(
        [COMMAND, "bandit", *command, "--db", server.db, "-o", tmp_path / "out"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert done.returncode == 1 and str(tmp_path / "out") in done.stderr
    assert (set(tmp_path.iterdir()), (tmp_path / "out").read_text()) == (before, "earlier")


def test_a_decisions_rewards_add_up_in_one_row(server):
    def send(id, event, value):
        server.ok("POST", f"{EXPERIMENT}/reward", {"id": id, "event": event, "reward": value})

    server.put(default_reward=0.5)
    for id in ["both", "zero", "too late"]:
        server.decide(id=id)
    send("both", "click", 1)
    send("both", "buy", 5000)
    send("zero", "click", 0)
    server.close_windows()
    send("both", "refund", -2000)
    send("both", "tip", 0.25)
    server.put(horizon_seconds=0.001)
    assert server.reward("too late", 1) == "expired"
    assert [(row["id"], row["reward"], row["late_reward"]) for row in server.export()] == [
        ("both", "3001.25", "-1999.75"),
        ("zero", "0", ""),
        ("too late", "0.5", ""),
    ]


def contexts_in(rows):
    """As text, for a column does not tell 1 from "1"."""
    for row in rows:
        cells = dict(list(row.items())[10:])
        rest = json.loads(cells.pop("context", "") or "{}")
        given = [(key, cell) for key, cell in cells.items() if cell]
        yield sorted(given + [(key, str(value).removesuffix(".0")) for key, value in rest.items()])


def test_rare_keys_share_a_column_and_common_ones_have_their_own(server, crowd):
    contexts = [
        {f"own-{i}-{j}": j for j in range(100)} | {f"common-{j}": i for j in range(i % 2, 300, 2)}
        for i in range(101)
    ]
    for context in contexts:
        server.decide(context=context)
    server.close_windows()
    rows = server.export()
    assert set(list(rows[0])[10:]) == {"context", *(f"common-{j}" for j in range(300))}
    assert list(contexts_in(rows)) == [sorted((k, str(v)) for k, v in c.items()) for c in contexts]


def test_a_policy_is_learned_from_keys_that_have_no_column(server, crowd, tmp_path):
    """A sign is a number or a word by turns, and tells the right arm."""
    signs = {"a": [-1, "left"], "b": [1, "right"]}
    rights = [random.Random(i).choice("ab") for i in range(600)]
    offers = [
        {"arms": ["a", "b"], "context": {"-sign": signs[arm][i % 2], f"own-{i}": "x"}}
        for i, arm in enumerate(rights)
    ]
    made = crowd.post("decide", offers)
    paid = [each for each, arm in zip(made, rights, strict=True) if each["arm"] == arm]
    crowd.post("reward", [{"id": each["id"], "reward": 1} for each in paid])
    server.close_windows()
    log, policy = tmp_path / "log.csv", tmp_path / "policy.bregman"
    run("bandit", "export", "--db", server.db, "--experiment", "e", "-o", log)
    run("bandit", "learn", log, "--save", policy)
    server.ok("PUT", f"{EXPERIMENT}/model", policy.read_bytes(), MODEL)
    for arm, values in signs.items():
        for value in values:
            assert server.decide(["a", "b"], context={"-sign": value})["probabilities"][arm] > 0.9


def test_what_no_column_can_hold_is_kept_too(server):
    server.decide(context={"size": 1, "context": "home", " ": 2, "-x": 3, "gap": None})
    server.decide(context={"size": "large", "Kind": "a", "kind": "b"})
    server.decide(context={"size": 2})
    server.close_windows()
    rows = server.export()
    assert [row["size"] for row in rows] == ["1", "", "2"]
    assert list(contexts_in(rows)) == [
        [(" ", "2"), ("-x", "3"), ("context", "home"), ("size", "1")],
        [("Kind", "a"), ("kind", "b"), ("size", "large")],
        [("size", "2")],
    ]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_copy_is_as_private_as_the_database(server, tmp_path, command):
    def mode_of_copy():
        words = [COMMAND, "bandit", *command, "--db", server.db, "-o", tmp_path / "out"]
        subprocess.run(words, check=True, capture_output=True, umask=0o022)
        return stat.S_IMODE((tmp_path / "out").stat().st_mode)

    server.decide()
    assert mode_of_copy() == 0o600
    for mode in [0o600, 0o640]:
        server.db.chmod(mode)
        (tmp_path / "out").chmod(0o644)
        assert mode_of_copy() == mode


def run_bound_by_permissions(*words):
    done = subprocess.run([*HUMBLY, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["backup", "stopped", "crashed", "running", "version 1"])
def test_a_database_is_read_in_a_read_only_folder(start, tmp_path, origin):
    folder = tmp_path / "100% safe?#"
    folder.mkdir()
    db = folder / "decisions.db"
    if origin == "version 1":
        shutil.copy(REPOSITORY / "tests/formats/1/decisions.db", db)
        assert db.read_bytes()[18:20] == b"\2\2"  # WAL mode, as in that version's backups
    else:
        server = start() if origin == "backup" else start(db=db)
        for _ in range(3):
            server.decide()
        server.close_windows()
    if origin == "backup":
        run("bandit", "backup", "--db", server.db, "-o", db)
    elif origin == "stopped":
        server.end()
    elif origin == "crashed":
        server.kill()
        (folder / "decisions.db-shm").unlink()
    files = {path: path.read_bytes() for path in folder.iterdir()}
    for path in [*files, folder]:
        path.chmod(0o500)
    bandit = [COMMAND, "bandit"]
    log = run_bound_by_permissions(*bandit, "export", "--db", db, "--experiment", "e", "-o", "-")
    run_bound_by_permissions(*bandit, "backup", "--db", db, "-o", tmp_path / "again.db")
    if origin == "backup":
        script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('SELECT * FROM events')"
        run_bound_by_permissions(sys.executable, "-c", script, db)
    folder.chmod(0o700)
    assert len(log.splitlines()) == 4
    assert len(start(db=tmp_path / "again.db").export()) == 3
    assert origin == "running" or files == {path: path.read_bytes() for path in folder.iterdir()}


def test_a_file_that_changes_under_a_reader_without_locks_is_refused(server, crowd, tmp_path):
    """The export waits for its pipe to be read, as it is larger than that."""
    crowd.post("decide", [{"arms": ARMS, "context": {"note": "x" * 10_000}}] * 50)
    server.close_windows()
    server.end()
    server.db.chmod(0o400)
    words = [
        *HUMBLY,
        COMMAND,
        "bandit",
        "export",
        "--db",
        server.db,
        "--experiment",
        "e",
        "-o",
        "-",
    ]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as export:
        export.stdout.readline()
        os.utime(server.db, (0, 0))
        assert b"changed while it was being read" in export.communicate()[1]
    assert export.returncode == 1
    assert list(tmp_path.iterdir()) == [server.db]


def test_mistakes_are_named_and_leave_no_file(server, tmp_path):
    server.decide()
    before, out = set(tmp_path.iterdir()), ["-o", tmp_path / "out"]
    for words, status, cause in [
        (["export", "--db", server.db, "--experiment", "f", *out], 1, "'f'; it has e"),
        (["export", "--db", server.db, *out], 2, "--experiment is missing"),
        (["export", "--db", tmp_path / "typo.db", "--experiment", "e", *out], 1, "No such file"),
        (["backup", "--db", tmp_path / "typo.db", *out], 1, "No such file"),
        (["backup", "--db", server.db, "-o", "-"], 2, "ordinary file"),
    ]:
        assert cause in run("bandit", *words, status=status).stderr
    assert set(tmp_path.iterdir()) == before
