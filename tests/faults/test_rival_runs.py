"""A state file outlasts runs that are killed, and runs that race for it."""

import random
import subprocess
import time

from rival_support import holding
from support import COMMAND, run, run_json

GO_ON = "play", "--load", "state", "--save", "state"


def lifetime_rounds(folder):
    return run_json("inspect", "state", cwd=folder)["lifetime_rounds"]


def test_a_second_run_is_refused_while_the_first_has_the_state(tmp_path):
    run("play", "--save", "state", stdin="1,0\n", cwd=tmp_path)
    (tmp_path / "link").symlink_to("state")
    with holding(*GO_ON, cwd=tmp_path):
        for words in GO_ON, ("play", "--save", "link"):
            refusal = run(*words, stdin="1,1\n", status=1, cwd=tmp_path).stderr
            assert "another run is saving to" in refusal
        assert lifetime_rounds(tmp_path) == 1
    run(*GO_ON, stdin="1,1\n", cwd=tmp_path)
    assert lifetime_rounds(tmp_path) == 3


def test_each_run_that_succeeds_in_a_race_is_in_the_state(tmp_path):
    (tmp_path / "in.csv").write_text("1,0\n")
    run("play", "in.csv", "--save", "state", cwd=tmp_path)
    words = [COMMAND, *GO_ON, "in.csv", "--quiet"]
    runs = [subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.DEVNULL) for _ in range(30)]
    statuses = [each.wait() for each in runs]
    assert set(statuses) <= {0, 1} and 0 in statuses
    assert lifetime_rounds(tmp_path) == 1 + statuses.count(0)


def test_a_kill_at_any_moment_leaves_the_old_state_or_the_new(tmp_path):
    (tmp_path / "in.csv").write_text(",".join("01"[i % 2] for i in range(20_000)) + "\n")
    words, state = [*GO_ON, "in.csv", "--quiet"], tmp_path / "state"
    run("play", "in.csv", "--save", "state", "--quiet", cwd=tmp_path)
    old, start = state.read_bytes(), time.monotonic()
    run(*words, cwd=tmp_path)
    duration, new = time.monotonic() - start, state.read_bytes()
    draw = random.Random(0).uniform
    for _ in range(25):
        state.write_bytes(old)
        with subprocess.Popen([COMMAND, *words], cwd=tmp_path) as victim:
            time.sleep(draw(0.3, 1) * duration)
            victim.kill()
        assert state.read_bytes() in (old, new)
    run(*words, cwd=tmp_path)  # which also clears away what a killed run left
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "state"]


def test_a_file_that_does_not_exist_yet_is_held_too(tmp_path):
    (tmp_path / "here").symlink_to(".")
    with holding("play", "--save", "state", "--trace", "trace.csv", cwd=tmp_path):
        for words in ("--save", "here/state"), ("-o", "state"), ("--trace", "trace.csv"):
            refusal = run("play", *words, stdin="1,1\n1,1\n", status=1, cwd=tmp_path).stderr
            assert "another run is saving to" in refusal
    assert lifetime_rounds(tmp_path) == 1


def test_long_names_that_begin_alike_are_held_apart(tmp_path):
    with holding("play", "--save", "s" * 250 + "1", cwd=tmp_path):
        run("play", "--save", "s" * 250 + "2", stdin="1,1\n", cwd=tmp_path)
    assert len(list(tmp_path.iterdir())) == 2
