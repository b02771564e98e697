"""A small damaged file that expands without end is refused within a gigabyte of memory."""

import pytest

from support import A_GIGABYTE, run, run_json

pytestmark = pytest.mark.release_only

TABLE = b"y,a\n" + b"1.5,2\n" * 300


def stored(data: bytes) -> bytes:
    """A zstd block, after RFC 8878."""
    return (len(data) << 3).to_bytes(3, "little") + data


def repeated(letter: bytes, mebibytes: int) -> bytes:
    return ((1 << 17 << 3 | 2).to_bytes(3, "little") + letter) * 8 * mebibytes


def frame(blocks: bytes) -> bytes:
    return b"\x28\xb5\x2f\xfd\x00\x58" + blocks + b"\x01\x00\x00"


def endless(start: bytes, letter: bytes) -> bytes:
    return frame(stored(start) + repeated(letter, 4096))


def endless_lines(start: bytes, line_start: bytes, letter: bytes) -> bytes:
    return frame(stored(start) + (stored(b"\n" + line_start) + repeated(letter, 1)) * 4096)


EMPTY = "the empty rows that begin here pass the limit of 4000000 rows or 128 MiB"
FILES = {
    "one line": (endless(b"", b"1"), "line 1: the line is longer than the limit of 16 MiB"),
    "a later line": (endless(TABLE, b"1"), "line 302: the line is longer"),
    "columns": (endless_lines(TABLE, b"1", b","), "line 303: the row has more than the limit"),
    "empty lines": (endless(b"", b"\n"), f"line 1: {EMPTY}"),
    "empty lines below a header": (endless(b"y,a\n", b"\r"), f"line 2: {EMPTY}"),
    "empty lines below rows": (endless(TABLE, b"\n"), f"line 302: {EMPTY}"),
    "empty lines below totals": (endless(TABLE + b"Total,3\n", b"\n"), f"line 303: {EMPTY}"),
    "an open quote": (endless(TABLE + b'1,"', b"\n"), "line 302, column 2: a quote opens here"),
    "remarks": (endless_lines(b"", b"#", b"x"), "no such column"),
    "notes": (endless_lines(TABLE, b"# ", b"x"), "line 303: a cell is missing"),
}


@pytest.mark.parametrize("name", FILES)
def test_an_endless_file_is_refused(name):
    data, message = FILES[name]
    errors = run("learn", "--target", "y", stdin=data, status=1, ulimit=A_GIGABYTE).stderr
    assert message in errors and "memory" not in errors


def test_a_whole_sheet_of_empty_rows_is_within_the_limit():
    assert run_json("play", stdin=TABLE + b",\r\n" * 1_048_576)["rounds"] == 300


def test_more_files_than_may_be_open_at_once(tmp_path):
    names = [f"{time}.csv" for time in range(100)]
    for time, name in enumerate(names):
        (tmp_path / name).write_text(f"time,y,a,b\n{time},1,2,3\n")
    assert "over 100 rounds" in run("combine", *names, cwd=tmp_path, ulimit="-n 32").stdout
