"""Batches, memory, and lines that are answered as they arrive."""

import json
import os
import select
import subprocess
import zlib
from pathlib import Path

import pytest

PATIENCE = 60  # seconds; it only keeps a failure from hanging the suite


def start(reader, **options: str) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    words = reader.command(**options)
    return subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)


def answer(process, data: bytes) -> list:
    """Send bytes, keep the pipe open, and return the one row that comes back."""
    process.stdin.write(data)
    assert select.select([process.stdout], [], [], PATIENCE)[0], f"{data!r} was held back"
    return [cell for column in json.loads(process.stdout.readline()) for cell in column["cells"]]


@pytest.mark.parametrize(
    ("first", "row"),
    [
        (b"1\n", [1]),
        (b"1,2\r", [1, 2]),
        (b"1;2,5\r\n", [1, 2.5]),
        (b"NA,NA\n", [None, None]),
        (b'y;a\n1;"a,"\n', [1, "a,"]),
        (b"a,b\nx,y\n", ["x", "y"]),
        (b"Title\n\ny,a\n1,2\n", [1, 2]),
        (b"name,y\nTotal,2\n", ["Total", 2]),
        (b"date,y\n13/4/24,1.234\n", ["2024-04-13", 1.234]),
    ],
)
def test_each_line_is_answered_before_the_next_is_sent(reader, first, row):
    with start(reader, mode="lines") as process:
        assert answer(process, first) == row
        assert answer(process, first.splitlines(keepends=True)[-1]) == row


def test_a_pipe_that_does_not_block_is_waited_for(reader):
    ends = os.pipe()
    os.set_blocking(ends[0], False)
    words = reader.command(mode="lines")
    with subprocess.Popen(words, stdin=ends[0], stdout=subprocess.PIPE, bufsize=0) as process:
        os.close(ends[0])
        process.stdin = os.fdopen(ends[1], "wb", buffering=0)
        for value in range(20):
            assert answer(process, b"%d,1\n" % value) == [value, 1]


def test_compressed_lines_are_answered_too(reader):
    packer = zlib.compressobj(wbits=31)
    with start(reader, mode="lines") as process:
        for value in range(3):
            line = packer.compress(b"%d,1\n" % value) + packer.flush(zlib.Z_SYNC_FLUSH)
            assert answer(process, line) == [value, 1]


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("y;a\n1.234;1\n0,5;1\n", "--decimal"),
        ("date,y\n3/4/2024,1\n13/4/2024,1\n", "--date-format"),
        ("date,0.1\n2024-03-01,1\n", "--header"),
    ],
)
def test_line_by_line_later_rows_settle_nothing(reader, text, remedy):
    assert remedy in reader.error(text, mode="lines")
    assert reader.read(text).rows


def test_line_by_line_the_first_value_types_a_column(reader):
    assert reader.read("y,a\n1,x\n1,2\n1,3\n", mode="lines").column(1) == ["x", "2", "3"]


def test_batches_and_the_whole_file_hold_the_same_rows(reader):
    text = "y,name\n" + "".join(f"{row},name {row}\n" for row in range(20_000))
    batches, whole = reader.read(text), reader.read(text, mode="whole")
    assert batches.rows == whole.rows == [[row, f"name {row}"] for row in range(20_000)]
    assert [len(batch[0]["cells"]) for batch in whole.batches] == [20_000, 0]
    assert max(len(batch[0]["cells"]) for batch in batches.batches) == 8192
    assert (whole.facts["rows"], whole.facts["progress"]) == (20_000, None)


def test_reading_ahead_changes_neither_the_batches_nor_where_they_fail(reader, tmp_path):
    """The labels turn from numbers to text midway, which each batch of the ring must follow."""
    labels = [str(row) for row in range(40_000)]
    labels[12_000] = "007"
    path = tmp_path / "table.csv"
    text = "y,label,empty\n" + "".join(f"1.5,{label},\n" for label in labels)
    path.write_text(text)
    ahead = reader.read(path, uses="nla", mode="ahead")
    assert ahead == reader.read(path, uses="nla")
    assert ahead.column(1)[:1000] == list(range(1000))
    assert ahead.column(1)[12_000:] == labels[12_000:]
    assert (ahead.facts["rows"], ahead.facts["missing"]) == (40_000, 40_000)

    path.write_text(text + "oops,1,\n")
    ahead, alone = reader.run(path, uses="nla", mode="ahead"), reader.run(path, uses="nla")
    assert ahead.stdout == alone.stdout != b""
    assert ahead.returncode == 1 and b"line 40002, column 1 (y)" in ahead.stderr


def peak_kilobytes(process) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0])


@pytest.mark.release_only
def test_ten_times_the_rows_take_the_same_memory(reader):
    rows = b"13/04/2024,some text,1.5,-2.25,\n" * 200_000
    with start(reader, print="facts") as process:
        process.stdin.write(b"date,name,y,a,empty\n" + rows)
        early = peak_kilobytes(process)
        for _ in range(9):
            process.stdin.write(rows)
        late = peak_kilobytes(process)
        assert json.loads(process.communicate()[0])["rows"] == 2_000_000
    assert late - early < 500


def test_an_open_quote_is_refused_without_reading_the_rest(reader):
    with start(reader) as process:
        process.stdin.write(b'y,a\n1,"2\n')
        with pytest.raises(BrokenPipeError):
            for _ in range(32):
                process.stdin.write(b"3,4\n" * 250_000)
        assert b"line 2, column 2: a quote opens here" in process.stderr.read()
