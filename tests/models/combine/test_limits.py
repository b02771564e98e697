"""Past a limit, or out of memory, the refusal is clear and the saved state is as it was."""

import pytest

from support import A_GIGABYTE, run

pytestmark = pytest.mark.release_only


def names(count):
    return ",".join(f"x{i}" for i in range(count))


def lines(header, row, count):
    return header + "\n" + "".join(row.format(i + 1) + "\n" for i in range(count))


TABLES = {
    "models": lambda: lines("time,m,v,y", "{0},m{0},1,2", 10_001),
    "levels": lambda: lines("time,tau,y,a", "1,0.{0:04},1,2", 1_001),
    "assets": lambda: lines(names(2_001), "5" + ",7" * 2_000, 2),
    "series": lambda: lines(f"time,series,y,{names(100)}", "1,{0},1" + ",2" * 100, 8_000),
}


@pytest.mark.parametrize(
    ("table", "words", "status", "message"),
    [
        ("models", "combine --long m,v", 1, "line 10002, column 2 (m): there are more than 10000"),
        ("levels", "combine", 1, "line 1002, column 2 (tau): there are more than 1000"),
        ("assets", "portfolio", 2, "at most 2000 assets"),
        ("series", "combine", 1, "out of memory"),
    ],
)
def test_too_much_is_refused(tmp_path, table, words, status, message):
    (tmp_path / "in.csv").write_text(TABLES[table]())
    (tmp_path / "state").write_text("earlier")
    arguments = *words.split(), "in.csv", "--save", "state", "-o", "out.csv"
    assert message in run(*arguments, status=status, cwd=tmp_path, ulimit=A_GIGABYTE).stderr
    assert (tmp_path / "state").read_text() == "earlier"
    assert not (tmp_path / "out.csv").exists()


def test_rows_that_wait_are_refused_at_their_limit_and_not_dropped(tmp_path):
    table = lines("time,m,v,y", "0,m{0},1,", 10_000) + lines("", "{0},m1,1,", 14_000).lstrip()
    words = "combine", "--long", "m,v", "--rule", "mean", "--save", "state"
    assert "limit of 1 GiB" in run(*words, stdin=table, status=1, cwd=tmp_path).stderr
    assert not (tmp_path / "state").exists()
    run(*words[:-2], "--wait", 100, stdin=table)
