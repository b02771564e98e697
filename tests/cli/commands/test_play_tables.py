"""What a table, or a conversation on a pipe, means to `play`."""

import gzip
import subprocess

import pytest

from support import COMMAND, run, run_json

WALK = "--set", "box:-9,9", "--step", "constant:1"


def converse(*words):
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [COMMAND, "play", "-", "-o", "-", "--quiet", *WALK, *words],
        stdin=pipe,
        stdout=pipe,
        bufsize=0,
    )


def test_with_dim_each_decision_comes_before_its_row():
    with converse("--dim", "2") as command:
        assert command.stdout.readline() == b"w1,w2\n"
        for row, decision in (b"1,2\n", b"0,0\n"), (b"1,-1\n", b"-1,-2\n"):
            assert command.stdout.readline() == decision
            command.stdin.write(row)
        assert command.stdout.readline() == b"-2,-1\n"
        command.stdin.close()
        assert command.stdout.read() == b""
    assert command.returncode == 0


def test_without_dim_each_line_is_answered_as_it_arrives():
    with converse() as command:
        command.stdin.write(b"a,b\n1,2\n")
        assert [command.stdout.readline() for _ in range(2)] == [b"a,b\n", b"0,0\n"]
        command.stdin.write(b"1,2\n")
        assert command.stdout.readline() == b"-1,-2\n"
    assert command.returncode == 0


def test_columns_are_matched_by_name_after_a_load(tmp_path):
    run("play", *WALK, "--save", "state", stdin="Left,Right\n1,2\n", cwd=tmp_path)
    again = "play", "--load", "state"
    assert run_json(*again, stdin=" right ,LEFT\n3,1\n", cwd=tmp_path)["next"] == [-2, -5]
    assert "'Right'" in run(*again, stdin="left\n1\n", status=1, cwd=tmp_path).stderr
    assert "'up'" in run(*again, stdin="left,right,up\n1,1,1\n", status=1, cwd=tmp_path).stderr


@pytest.mark.parametrize("label", [",a,b\n0,1,2\n", "day,a,b\n2024-03-09,1,2\n"])
def test_row_labels_and_dates_are_no_coordinates(label):
    assert run_json("play", *WALK, stdin=label)["next"] == [-1, -2]


def test_other_text_must_be_ignored_by_name():
    table = "note,a,b\nfine,1,2\n"
    assert "--ignore" in run("play", *WALK, stdin=table, status=1).stderr
    assert run_json("play", *WALK, "--ignore", "no*", stdin=table)["next"] == [-1, -2]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a,b,A\n1,2,3\n", "two columns are named 'A'"),
        ("a,b\n1,2\n3,\n", "line 3, column 2"),
        ("a,b\n1,2\n3\n", "line 3"),
        ("", "no column of numbers"),
        ("0,1,2\n0.5,0.25,1.0\n", "--header yes"),
        ("0,1\n0.1257302210933933,0.5\n", "--header yes"),
    ],
)
def test_a_bad_table_is_refused_at_its_place(table, message):
    assert message in run("play", stdin=table, status=1).stderr


@pytest.mark.parametrize(
    "table", ["0,1\n0.5,0.5\n", "0,1,2\n1,0.5,0\n", ",Unnamed: 0,a\n0,0,1\n1,1,2\n"]
)
def test_numbers_that_count_up(table):
    lines = run("play", "-o", "-", stdin=table).stdout.splitlines()
    assert len(lines) == 3
    assert "Unnamed" not in lines[0]


def test_a_gzip_file_cut_in_half_saves_no_model(tmp_path):
    packed = gzip.compress("".join(f"{i % 7},{i % 13}\n" for i in range(20000)).encode())
    run("play", "--save", "state", stdin=packed[: len(packed) // 2], status=1, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_names_in_the_results_stay_text():
    assert run("play", "-o", "-", stdin="=1+1,@b\n1,2\n").stdout.splitlines()[0] == "'=1+1,'@b"
