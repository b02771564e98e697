"""A table gives the same results as Parquet, a workbook or JSON Lines that it gives as CSV."""

import datetime
import gzip
import random

import pytest

from formats_support import WRITERS, write_csv
from linear_support import results
from support import run, run_json

pytestmark = pytest.mark.parametrize("ending", WRITERS)

draw = random.Random(0).random
DAYS = [datetime.date(2024, 1, day) for day in range(1, 13)]
FORECASTS = [["date", "y", "a", "b"], *([day, draw(), draw(), draw() / 1e9] for day in DAYS)]
FORECASTS[1][1] = FORECASTS[4][3] = None
PRICES = [["date", "A", "B"], *([day, 1 + draw(), 1 + draw()] for day in DAYS)]
LOSSES = [["a", "b"], *([draw(), draw()] for _ in DAYS)]
EXAMPLES = [
    ["kind", "x", "y"],
    *(['a, "b"' if draw() < 0.5 else "é", draw(), draw()] for _ in DAYS),
]
LOG = [["arm", "probability", "reward"], *(["AB"[day.day % 2], 0.5, draw()] for day in DAYS)]


@pytest.mark.parametrize(
    ("command", "rows"),
    [
        ("combine", FORECASTS),
        ("portfolio", PRICES),
        ("play", LOSSES),
        ("learn --passes 2", EXAMPLES),
        ("bandit play --rewards", LOSSES),
        ("bandit learn", LOG),
        ("bandit evaluate --policy arm:A", LOG),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_command_reads_it(tmp_path, ending, command, rows):
    expected = results(*command.split(), write_csv(tmp_path / "table.csv", rows))
    assert len(expected) >= 11
    assert results(*command.split(), WRITERS[ending](tmp_path / "table", rows)) == expected


def test_it_may_be_compressed_and_piped(tmp_path, ending):
    data = gzip.compress(WRITERS[ending](tmp_path / "table", EXAMPLES).read_bytes())
    clean = run_json("learn", write_csv(tmp_path / "table.csv", EXAMPLES), "--passes", 2)
    assert run_json("learn", "--passes", 2, stdin=data) == clean


def test_it_may_hold_the_outcomes_of_a_file_with_other_marks(tmp_path, ending):
    text = "date;a;b\n" + "".join(f"{day:%d.%m.%Y};1,5;2,5\n" for day in DAYS)
    (tmp_path / "forecasts").write_text(text)
    options = ["--separator", ";", "--decimal", "comma", "--date-format", "%d.%m.%Y"]
    outcomes = WRITERS[ending](tmp_path / "y", [["date", "y"], *([day, 1.234] for day in DAYS)])
    rows = results("combine", tmp_path / "forecasts", "--outcomes", outcomes, *options)
    assert [row["y"] for row in rows] == ["1.234"] * 12


def test_predict_answers_each_row_and_keeps_its_id(tmp_path, ending):
    run("learn", write_csv(tmp_path / "train.csv", EXAMPLES), "--save", tmp_path / "model")
    rows = [["n", "kind", "x"], ["007", "é", 1.0], [None] * 3, ["two\nlines", "é", None]]
    path = WRITERS[ending](tmp_path / "new", rows)
    run("predict", tmp_path / "model", path, "--id", "n", "-o", tmp_path / "got")
    run("predict", tmp_path / "model", write_csv(path, rows), "--id", "n", "-o", tmp_path / "csv")
    got = (tmp_path / "got").read_text()
    assert got == (tmp_path / "csv").read_text()
    assert [line.split(",")[0] for line in got.splitlines()] == ["n", "007", "", '"two', 'lines"']


def test_text_with_a_leading_zero_is_no_number(tmp_path, ending):
    rows = [["zip", "y"], *([code, draw()] for code in ["10001", "90210", "02134"] * 3)]
    summary = run_json("learn", WRITERS[ending](tmp_path / "table", rows))
    assert summary["roles"]["zip"] == "category"


@pytest.mark.parametrize("step", [24, 12])
def test_midnights_alone_are_dates(tmp_path, ending, step):
    times = [datetime.datetime(2024, 1, 1) + datetime.timedelta(hours=step * i) for i in range(3)]
    rows = [FORECASTS[0], *([time, 1, 2, 3] for time in times)]
    path = WRITERS[ending](tmp_path / "table", rows)
    got = [row["date"] for row in results("combine", path, "--block", 1)]
    assert got == [str(time.date() if step == 24 else time) for time in times]


def test_text_with_a_decimal_comma_is_not_blamed_on_an_option(tmp_path, ending):
    path = WRITERS[ending](tmp_path / "table", [["x", "y"], ["1,5", 1], ["2,5", 2]])
    assert "store it as a number" in run("learn", path, "--decimal", "comma", status=1).stderr


def test_an_error_counts_rows_as_the_format_does(tmp_path, ending):
    rows = [["note", "x", "y"], ["a\nb", "1", 1], ["c", "2", 2], ["d", "2x", 3], ["e", "4", 4]]
    errors = run("learn", WRITERS[ending](tmp_path / "table", rows), status=1).stderr
    assert f"table, line {4 if ending == 'xlsx' else 3}, column 2 (x)" in errors
