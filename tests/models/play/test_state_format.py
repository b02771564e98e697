"""A saved state of `play`, put together by hand as docs/saved-state.md describes it."""

import ctypes
import struct

import pytest

from support import A_GIGABYTE, run, run_json

XXH64 = ctypes.CDLL("libxxhash.so.0").XXH64
XXH64.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
XXH64.restype = ctypes.c_uint64

OPTIONS = {
    "loss": "linear",
    "set": "box:-1,1",
    "rule": "descent",
    "map": "euclidean",
    "update": "active",
    "step": "constant:0.5",
    "dim": "2",
    "seed": "0",
}


def count(value):
    return struct.pack("<Q", value)


def numbers(*values):
    return struct.pack(f"<{len(values)}d", *values)


def text(value):
    return count(len(value) + 1) + value.encode() + b"\0"


def sealed(body, kind="play", version=2, **changes):
    options = b"".join(text(name) + text(value) for name, value in (OPTIONS | changes).items())
    forms = b"" if version == 1 else count(0) + count(0)
    contents = b"\x89BREGMAN" + count(version) + text(kind) + options + count(0) + forms + body
    return contents + count(XXH64(contents, len(contents), 0))


# After the one row 1,0: w, Σ z, Σ w and the drift; T; the ledger; and two sums for other losses.
# Then two flags, and the count and the sum that --against keeps.
NAMES, STARTED = count(2) + text("a") + text("b"), count(1)
ENGINE = numbers(-0.5, 0, 1, 0, 0, 0, -1, 0) + count(1) + numbers(1, 1, 0.25, 2, 0, -0.25, 0)
BODY = NAMES + STARTED + ENGINE + numbers(0, 0) + 3 * count(0) + numbers(0)


def test_the_command_writes_what_the_manual_says(tmp_path):
    options = ["--set", "box:-1,1", "--step", "constant:0.5", "--save", tmp_path / "state"]
    run("play", *options, stdin="a,b\n1,0\n")
    assert (tmp_path / "state").read_bytes() == sealed(BODY)
    assert run_json("inspect", tmp_path / "state")["next"] == [-0.5, 0]


FALSE_STATES = {
    "a later version": (sealed(BODY, version=3), "later version"),
    "an unknown kind": (sealed(BODY, kind="chess"), "no model of kind 'chess'"),
    "an unknown option": (sealed(BODY, colour="red"), "damaged"),
    "an impossible value": (sealed(BODY, map="flat"), "damaged"),
    "more names than coordinates": (sealed(BODY, dim="1"), "damaged"),
    "more names than bytes": (sealed(count(2**61) + BODY[8:]), "damaged"),
    "a name that is no text": (sealed(count(2) + count(0) + BODY[18:]), "damaged"),
    "a name longer than the file": (sealed(count(2) + count(2**63) + BODY[16:]), "damaged"),
    "a zero inside a name": (sealed(count(2) + text("a\0b") + BODY[18:]), "damaged"),
    "too few numbers": (sealed(BODY[:-8]), "damaged"),
    "too many numbers": (sealed(BODY + numbers(0)), "damaged"),
}


@pytest.mark.parametrize("case", FALSE_STATES)
def test_a_good_checksum_does_not_excuse_bad_contents(case, tmp_path):
    state, words = FALSE_STATES[case]
    (tmp_path / "state").write_bytes(state)
    assert words in run("inspect", tmp_path / "state", status=1).stderr


@pytest.mark.release_only
def test_a_false_size_is_found_before_memory_is_taken_for_it(tmp_path):
    (tmp_path / "state").write_bytes(sealed(count(0) + STARTED + ENGINE, dim="10000000"))
    assert "damaged" in run("inspect", tmp_path / "state", status=1, ulimit=A_GIGABYTE).stderr
