"""No run damages a file: outputs appear whole and together, or not at all."""

import os
import resource
import signal
import stat
import subprocess

import pytest

from support import COMMAND, run, run_json

ROWS = "a,b\n1,0\n0,1\n"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def folder(tmp_path):
    """After a run that has written its results, its trace and its state."""
    (tmp_path / "in.csv").write_text(ROWS)
    run("play", "in.csv", "-o", "out.csv", "--trace", "trace.csv", "--save", "state", cwd=tmp_path)
    return tmp_path


EVERY_OUTPUT = "-o", "out.csv", "--trace", "trace.csv", "--load", "state", "--save", "state"


def test_bad_input_after_good_rows_changes_no_file(folder):
    before = contents(folder)
    rows = ROWS + "1,0\n" * 5000 + "1,oops\n"
    assert (
        "line 5004, column 2" in run("play", *EVERY_OUTPUT, stdin=rows, status=1, cwd=folder).stderr
    )
    assert contents(folder) == before


def test_a_disk_that_fills_changes_no_file(folder):
    before = contents(folder)
    done = subprocess.run(
        [COMMAND, "play", *EVERY_OUTPUT],
        input=(ROWS + "1,0\n0,1\n" * 200).encode(),
        cwd=folder,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert (done.returncode, b"cannot write" in done.stderr) == (1, True)
    assert contents(folder) == before


def test_a_summary_that_cannot_be_written_changes_no_file(folder):
    before = contents(folder)
    with open("/dev/full", "wb") as full:
        words = [COMMAND, "play", "in.csv", *EVERY_OUTPUT]
        done = subprocess.run(words, cwd=folder, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, b"standard output" in done.stderr) == (1, True)
    assert contents(folder) == before


@pytest.mark.parametrize("handling", [signal.SIG_DFL, signal.SIG_IGN], ids=["signal", "error"])
def test_a_closed_pipe_fails_the_run_and_changes_no_file(folder, handling):
    before = contents(folder)
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [COMMAND, "play", "in.csv", "-o", "-", *EVERY_OUTPUT[2:]],
        cwd=folder,
        stdout=writing,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGPIPE, handling),
    )
    os.close(writing)
    assert done.returncode == (1 if handling == signal.SIG_IGN else -signal.SIGPIPE)
    assert contents(folder) == before


def test_input_that_cannot_be_read_is_not_taken_for_empty():
    done = subprocess.run([COMMAND, "play"], capture_output=True, preexec_fn=lambda: os.close(0))
    assert done.returncode == 1 and b"standard input, line 1: cannot read it" in done.stderr


@pytest.mark.parametrize("closed", [1, 2])
def test_nothing_meant_for_a_closed_stream_is_written_into_a_state(tmp_path, closed):
    run("combine", "--save", "state", stdin="y,a,b,code\n1,1,2,5000\n", cwd=tmp_path)
    before = contents(tmp_path)
    done = subprocess.run(
        [COMMAND, "combine", "--load", "state", "--save", "state", *["--strict"] * (closed == 2)],
        input=b"y,a,b,code\n2,2,1,5001\n",
        cwd=tmp_path,
        capture_output=True,
        preexec_fn=lambda: os.close(closed),
    )
    assert (done.returncode, contents(tmp_path)) == (1, before)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_changes_no_file(folder, ending):
    before = contents(folder)
    with subprocess.Popen(
        [COMMAND, "play", "-", "-o", "-", *EVERY_OUTPUT[2:]],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
    ) as command:
        command.stdin.write(ROWS.encode())
        assert command.stdout.readline() == b"a,b\n"
        assert len(contents(folder)) > len(before)
        command.send_signal(ending)
        assert command.wait() == -ending
    assert contents(folder) == before


@pytest.mark.parametrize(
    "words",
    [
        "in.csv -o in.csv",
        "in.csv --save ./in.csv",
        "in.csv --trace link",
        "in.csv --load state -o state",
        "in.csv -o new.csv --trace ./new.csv",
        "in.csv -o out.csv --save out.csv",
        "in.csv -o - --trace -",
    ],
)
def test_no_output_overwrites_an_input_or_another_output(folder, words):
    (folder / "link").symlink_to("in.csv")
    before = contents(folder)
    run("play", *words.split(), status=2, cwd=folder)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["new.parquet", "new.xlsx", "new.jsonl"])
def test_no_output_takes_a_name_that_promises_another_format(folder, name):
    before = contents(folder)
    refusal = run("play", "in.csv", "-o", name, status=2, cwd=folder)
    assert "would not be in that format" in refusal.stderr
    assert contents(folder) == before


@pytest.mark.parametrize("words", ["-o new.csv.gz", "--trace new.zst", "--save new.gz"])
def test_no_output_takes_a_name_that_promises_compression(folder, words):
    before = contents(folder)
    refusal = run("play", "in.csv", *words.split(), status=2, cwd=folder)
    assert "would not be compressed" in refusal.stderr
    assert contents(folder) == before


def test_no_output_overwrites_standard_input(folder):
    with (folder / "in.csv").open() as rows:
        words = [COMMAND, "play", "-o", "in.csv"]
        assert subprocess.run(words, stdin=rows, cwd=folder, capture_output=True).returncode == 2
    assert (folder / "in.csv").read_text() == ROWS


def test_a_replaced_file_keeps_its_permissions_and_its_links(folder):
    (folder / "state").chmod(0o600)
    (folder / "link").symlink_to("state")
    run("play", "in.csv", "--load", "link", "--save", "link", cwd=folder)
    assert (folder / "link").is_symlink()
    assert stat.S_IMODE((folder / "state").stat().st_mode) == 0o600
    assert run_json("play", "--load", "state", cwd=folder)["lifetime_rounds"] == 4


def test_a_device_is_written_and_not_replaced(folder):
    run("play", "in.csv", "-o", os.devnull, "--trace", os.devnull, cwd=folder)
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)


def test_a_folder_that_does_not_exist_is_named(folder):
    assert (
        "absent/state"
        in run("play", "in.csv", "--save", "absent/state", status=1, cwd=folder).stderr
    )
