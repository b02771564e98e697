"""What every command does with its arguments."""

import os
import re

import pytest

from support import run, run_json

ROWS = "1,0\n0,1\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--se simplex", "no option --se"),
        ("--jso", "no option --jso"),
        ("--nothing", "no option --nothing"),
        ("-x", "no option -x"),
        ("--weights-out w.csv", "no option --weights-out"),
        ("--set", "--set needs a value"),
        ("-o", "--output needs a value"),
        ("--json=yes", "--json takes no value"),
        ("--set simplex --set ball:1", "--set is given twice"),
        ("-o a.csv -o b.csv", "--output is given twice"),
        ("--seed 1.5", "--seed takes a whole number"),
        ("--threads 0", "--threads takes a positive whole number"),
        ("--dim 0", "--dim must lie between"),
        ("--dim 99999999999", "--dim must lie between"),
        ("--set ball:1 --map entropy", "--map entropy"),
        ("--header maybe", "--header"),
        ("a.csv b.csv", "'b.csv' is a second"),
    ],
)
def test_bad_usage_has_status_2_and_touches_no_file(words, message, tmp_path):
    assert message in run("play", *words.split(), stdin=ROWS, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", ["play", "combine", "portfolio", "learn", "bandit play"])
def test_only_a_callback_makes_a_part_a_programs_own(command):
    text = run(*command.split(), "--help").stdout
    choices = re.findall(r"(?m)^  --(rule|set|step|loss|map|update) ", text)
    assert "rule" in choices
    for option in choices:
        assert "own" in run(*command.split(), f"--{option}=own", stdin=ROWS, status=2).stderr


def test_an_unknown_command_is_bad_usage():
    assert "no command 'plays'" in run("plays", status=2).stderr
    assert "Commands:" in run(status=2).stderr


def test_a_family_of_commands_needs_its_second_word():
    for rest in [], ["plays"]:
        assert "must be followed by one of" in run("bandit", *rest, status=2).stderr
    assert run("bandit", "-h").stdout == run("--help").stdout


def test_the_summary_says_how_the_file_was_read():
    rows = "Sales\nx|y|z\n1%|2,5|1\n2%|3|1\nTotal|5,5|2\n"
    assert run("play", stdin=rows).stdout.startswith(
        "Read standard input: 2 rows, bars, decimal commas, percentages as fractions.\n"
        "Skipped lines 1 (title), 5 (total).\n"
    )


def test_values_may_follow_an_equals_sign_or_begin_with_a_minus():
    words = "--set=box:-2,2", "--start", "-1,1", "--step", "constant:1"
    assert run_json("play", *words, stdin=ROWS)["next"] == [-2, 0]


def test_a_missing_file_is_bad_input(tmp_path):
    assert "absent.csv" in run("play", "absent.csv", status=1, cwd=tmp_path).stderr


def test_quiet_prints_nothing_but_results():
    done = run("play", "--quiet", "-o", "-", stdin=ROWS)
    assert (len(done.stdout.splitlines()), done.stderr) == (3, "")


def test_results_on_standard_output_send_the_summary_to_standard_error():
    for name in "-", "/dev/stdout":
        done = run("play", "-o", name, stdin=ROWS)
        assert done.stdout.splitlines()[:2] == ["w1,w2", "0.5,0.5"]
        assert "Certificate" in done.stderr
        assert "Certificate" not in done.stdout


def test_strict_makes_a_warning_an_error_and_saves_nothing(tmp_path):
    table = "y,a,b,code\n1,1.1,0.9,5000\n2,2.1,1.8,5001\n"
    words = "combine", "--save", "state"
    assert "'code'" in run(*words, "--strict", stdin=table, status=1, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
    assert "warning: 'code'" in run(*words, stdin=table, cwd=tmp_path).stderr


def test_a_name_cannot_steer_the_terminal():
    printed = run("combine", stdin="y,a\x1b[2J,b\x9b2J\n1,1,2\n2,2,3\n").stdout
    assert "a?[2J" in printed and "b??2J" in printed


@pytest.mark.parametrize(
    "broken",
    [b"\xe9", b"\xc0\xaf", b"\xe0\x80\xaf", b"\xed\xa0\x80", b"\xe2\x82", b"\xf4\x90\x80\x80"],
    ids=bytes.hex,
)
def test_json_marks_the_bytes_of_an_option_that_are_not_utf8(broken):
    value = os.fsdecode("é€😀,".encode() + broken)
    summary = run_json("learn", "--target", "y", "-q", value, stdin="y,a\n0.5,1\n1.5,2\n")
    assert summary["options"]["quadratic"] == "é€😀," + "?" * len(broken)
