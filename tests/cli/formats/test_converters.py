"""The programs that read Parquet and workbooks, and what becomes of typed values."""

import datetime
import decimal
import signal
import subprocess
import time
import zipfile
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow
import pyarrow.parquet
import pytest

from formats_support import WRITERS, write_parquet, write_xlsx
from linear_support import results
from support import COMMAND, run, run_json

NAMES = ["date", "y", "a", "b"]
ROWS = [NAMES, *([datetime.date(2024, 1, day), day, 2, 3] for day in (1, 2, 3))]


def column(name, *arguments):
    return [row[name] for row in results("combine", *arguments)]


@pytest.mark.parametrize("ending", ["parquet", "xlsx"])
def test_a_name_stays_text(tmp_path, ending):
    name = """./https://x/a=9/-it's "[1]*?"; $(exit)"""
    (tmp_path / name).parent.mkdir(parents=True)
    WRITERS[ending](tmp_path / name, ROWS)
    WRITERS[ending](tmp_path / name.replace("[1]*?", "1xx"), ROWS[:2])
    summary = run_json("combine", name[2:], cwd=tmp_path)
    assert (summary["rounds"], list(summary["roles"])) == (3, NAMES)


def test_a_users_settings_of_duckdb_change_nothing(tmp_path, monkeypatch):
    (tmp_path / ".duckdbrc").write_text(".echo on\nSELECT 'hello';\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    noon = datetime.datetime(2024, 1, 1, 12, tzinfo=datetime.timezone.utc)
    path = write_parquet(tmp_path / "table", [NAMES, [noon, 1, 2, 3]])
    assert column("date", path) == ["2024-01-01 12:00:00+00"]
    assert {path.name for path in tmp_path.iterdir()} == {".duckdbrc", "table"}


@pytest.mark.parametrize(
    ("zone", "offset"),
    [
        (ZoneInfo("America/New_York"), "-05"),
        (datetime.timezone(datetime.timedelta(hours=5.5)), "+05:30"),
    ],
)
def test_zoned_times_keep_their_own_days(tmp_path, zone, offset):
    late = datetime.datetime(2024, 1, 1, 23, 30, tzinfo=zone)
    path = write_parquet(tmp_path / "table", [["date", "y", "Japan", "CET"], [late, 1, 2, 3]])
    assert column("date", path) == [f"2024-01-01 23:30:00{offset}"]


def test_decimals_and_long_ids_are_exact(tmp_path):
    rows = [[ROWS[1][0], 10**18 + i, decimal.Decimal("1.234"), 2, 3] for i in (1, 2)]
    path = write_parquet(tmp_path / "table", [["date", "series", "y", "a", "b"], *rows])
    got = [(row["series"], row["y"]) for row in results("combine", path)]
    assert got == [(str(10**18 + i), "1.234") for i in (1, 2)]


def test_an_index_without_a_name_is_no_feature(tmp_path):
    rows = [["x", "y", "__index_level_0__"], [1, 0.5, 7], [3, 0.7, 2]]
    summary = run_json("learn", write_parquet(tmp_path / "table", rows))
    assert summary == run_json("learn", stdin=",x,y\n7,1,0.5\n2,3,0.7\n")


def test_nested_columns_are_read_as_in_json(tmp_path):
    rows = [["user", "tags", "y"], [{"age": 31}, ["a"], 0.5], [None, [], float("nan")]]
    path = write_parquet(tmp_path / "table", rows)
    assert '"tags" holds a list' in run("learn", path, status=1).stderr
    assert run_json("learn", path, "--ignore", "tags")["roles"]["user.age"] == "number"


def test_a_null_in_the_only_column_is_a_row(tmp_path):
    run("learn", "--save", tmp_path / "model", stdin="x,y\n1,2.5\n2,4.5\n")
    path = write_parquet(tmp_path / "table", [["x"], [None], [1.0], [None]])
    assert len(results("predict", tmp_path / "model", path)) == 3


def test_a_file_that_is_damaged_midway_saves_nothing(tmp_path):
    path, numbers = tmp_path / "table", [i % 97 / 7 for i in range(60_000)]
    table = pyarrow.table({"x": numbers, "y": numbers})
    pyarrow.parquet.write_table(table, path, row_group_size=20_000)
    start = pyarrow.parquet.read_metadata(path).row_group(2).column(0).data_page_offset
    data = path.read_bytes()
    path.write_bytes(data[:start] + b"\xff" * 64 + data[start + 64 :])
    errors = run("learn", path, "--save", tmp_path / "m", "-o", tmp_path / "o", status=1).stderr
    assert "duckdb failed to read it as Parquet" in errors
    assert list(tmp_path.iterdir()) == [path]


# ---- Workbooks ----


def test_display_formats_change_no_value(tmp_path):
    dates = ["d-mmm", "yy/m/d;@", "[$-409]mmmm\\ d\\,\\ yyyy", 'yyyy"年"m"月"d"日"', "mmm-yy"]
    numbers = ["0", "0.00%", '#,##0.0\\ "kg"', "0.00E+00", "[$$-409]#,##0.00;[Red]-#,##0.00"]
    values = [0.1 + 0.2, 1 / 3, 1234.5678901234, 1.5e-12, -7.005]
    days = [datetime.date(2024, 2, day) for day in range(1, 6)]
    cells = zip(zip(days, dates, strict=True), zip(values, numbers, strict=True), strict=True)
    rows = results("combine", write_xlsx(tmp_path / "t", [NAMES, *([*c, 1, 2] for c in cells)]))
    assert [row["date"] for row in rows] == list(map(str, days))
    assert [float(row["y"]) for row in rows] == values


def test_times_are_rounded_to_what_was_typed(tmp_path):
    times = [datetime.datetime(2024, 1, 1, hour) for hour in range(24)]
    path = write_xlsx(tmp_path / "book", [NAMES, *([time, 1, 2, 3] for time in times)])
    assert column("date", path, "--block", 1) == list(map(str, times))


def test_a_sheet_is_read_as_people_lay_it_out(tmp_path):
    rows = [["Report"], [], NAMES, [None, "MW", "MW", "MW"], *ROWS[1:], ["Total", 6, 6, 9]]
    summary = run_json(
        "combine", write_xlsx(tmp_path / "book", [[], *([None, *row] for row in rows)])
    )
    skipped = [(item["line"], item["reason"]) for item in summary["skipped_lines"]]
    assert (summary["rounds"], skipped) == (3, [(2, "title"), (5, "units"), (9, "total")])


def test_several_filled_sheets_need_a_choice(tmp_path):
    path = write_xlsx(
        tmp_path / "book", **{"Empty": [], "-a.*": ROWS[:3], "2": ROWS, "Z": ROWS[:2]}
    )
    assert '--sheet among "-a.*", "2", "Z"' in run("combine", path, status=1).stderr
    assert 'no sheet "a"' in run("combine", path, "--sheet", "a", status=1).stderr
    for sheet, rounds in [("-A.*", 2), ("2", 3), ("4", 1)]:
        assert run_json("combine", path, f"--sheet={sheet}")["rounds"] == rounds


def test_empty_sheets_need_none(tmp_path):
    assert column("y", write_xlsx(tmp_path / "book", A=[[]], B=ROWS, C=[])) == ["1", "2", "3"]


def test_another_zip_archive_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("table.csv", "x,y\n1,2\n")
    assert "save the table as CSV" in run("learn", tmp_path / "table.zip", status=1).stderr


# ---- The programs themselves ----


@pytest.mark.parametrize(("ending", "package"), [("parquet", "duckdb-cli"), ("xlsx", "xlsx2csv")])
def test_a_missing_program_is_named_with_its_package(tmp_path, monkeypatch, ending, package):
    monkeypatch.setenv("PATH", str(tmp_path))
    path = WRITERS[ending](tmp_path / "table", ROWS)
    assert f"pip install {package}" in run("combine", path, status=1).stderr


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    """Puts a script in DuckDB's place, and gives a Parquet file."""

    def install(script):
        (tmp_path / "duckdb").write_text(f"#!/bin/sh\ncd '{tmp_path}'\n{script}\n")
        (tmp_path / "duckdb").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
        return write_parquet(tmp_path / "table", ROWS)

    return install


@pytest.mark.parametrize("end", ["exit 3", "kill -9 $$"])
def test_whole_rows_from_a_program_that_fails_are_not_taken(pretend, tmp_path, end):
    path = pretend(f"echo x,y; echo 1,2; echo 'out of luck' >&2; {end}")
    assert "(out of luck)" in run("learn", path, "--save", tmp_path / "model", status=1).stderr
    assert not (tmp_path / "model").exists()


def eventually(condition):
    for _ in range(1000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def has_ended(process):
    try:
        return ") Z " in Path(f"/proc/{process}/stat").read_text()
    except OSError:
        return True


@pytest.mark.parametrize("cause", ["bad row", "signal"])
def test_no_program_is_left_behind(pretend, tmp_path, cause):
    rows = "echo x,y; echo 1,2; echo 1,2,3,4" if cause == "bad row" else ":"
    path = pretend(f"sleep 60 & echo $! $$ > draft; mv draft ids; {rows}; wait")
    with subprocess.Popen([COMMAND, "learn", path], stderr=subprocess.DEVNULL) as command:
        assert eventually((tmp_path / "ids").exists)
        if cause == "signal":
            command.terminate()
        assert command.wait(30) == (-signal.SIGTERM if cause == "signal" else 1)
    assert eventually(lambda: all(map(has_ended, (tmp_path / "ids").read_text().split())))


LONG_DATE = r"[$-x-sysdate]dddd\,\ mmmm\ dd\,\ yyyy"


@pytest.mark.parametrize("name", ["date", "Order Date", "OrderDate", "date_sold"])
@pytest.mark.parametrize("shown", [LONG_DATE, "[$-en-US]d-mmm-yy;@", "[Red]yyyy-mm-dd"])
def test_dates_of_an_unknown_format_are_known_by_their_column(tmp_path, name, shown):
    rows = [["y", "a", "b", name], *([*row[1:], (row[0], shown)] for row in ROWS[1:])]
    days = column(name, write_xlsx(tmp_path / "book", rows))
    assert days == ["2024-01-01", "2024-01-02", "2024-01-03"]


def test_a_date_of_an_unknown_format_is_known_by_its_neighbours(tmp_path):
    rows = [["When", *NAMES[1:]], *ROWS[1:3], [(ROWS[3][0], LONG_DATE), 3, 2, 3]]
    assert column("When", write_xlsx(tmp_path / "book", rows))[2] == "2024-01-03"


@pytest.mark.parametrize("name", ["salary", "Sales to date", "SalesToDate", "update"])
def test_numbers_as_large_as_dates_stay_numbers(tmp_path, name):
    book = write_xlsx(tmp_path / "book", [[name, "y"], [45292, 1.5], [45293, 2.5], [45294, 0.5]])
    assert run_json("learn", book)["roles"][name] == "number"


def test_numbers_that_come_as_dates_are_an_error(tmp_path):
    rows = [["y", "depth"], *([i, (i + 0.5, r"0.0\ \m")] for i in range(5))]
    message = run("learn", write_xlsx(tmp_path / "book", rows), status=1).stderr
    assert "column 2 comes as dates of about 1900" in message
