"""A row waits for its outcome, however long that takes."""

import pytest
from numpy.testing import assert_array_equal

from models.combine.tables import blind, day, history, outcomes

STATE = "--load state --save state"


def learned(result):
    certificate = result.summary["certificate"]
    return result.summary["weights"], certificate["linearized_regret"], certificate["bound"]


@pytest.mark.parametrize("joined", [False, True])
def test_hourly_forecasts_get_their_outcomes_once_a_week(combine, joined):
    rows = history(1, 2 * 168, per_day=24)
    for week in rows[:168], rows[168:]:
        first = combine(blind(week), STATE if week[0] != rows[0] else "--block 1 --save state")
        assert first.summary["pending"] == 168
        combine.write("outcomes.csv", outcomes(week))
        result = combine(*((None, f"--outcomes outcomes.csv {STATE}") if joined else (week, STATE)))
        assert (result.summary["scored"], result.summary["pending"]) == (168, 0)
        assert not result.warnings
    assert combine(week, STATE).summary["repeated"] == 168


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ({}, "--delay 2"),
        ({"series": "AB", "levels": (0.1, 0.9)}, ""),
        ({"ahead": 3}, ""),
        ({"per_day": 2}, "--block day"),
    ],
)
def test_a_short_memory_learns_what_a_long_one_does(combine, shape, options):
    rows = history(2, 30, absent=0.2, **shape)
    half, found = len(rows) // 2, []
    combine.write("outcomes.csv", outcomes(rows[:half]))
    for remember in 1, 1000:
        combine(blind(rows[:half]), f"{options} --remember {remember} --save state")
        combine(rows[half:-12], STATE)
        result = combine(rows[-12:], f"--outcomes outcomes.csv {STATE}")
        found.append((result.summary["scored"], list(result.forecasts), learned(result)))
        assert result.summary["pending"] == 0
    assert found[0] == found[1]


def test_a_repeat_waits_though_the_others_of_its_time_are_answered(combine, tmp_path):
    rows = [row | {"date": day(i // 3)} for i, row in enumerate(history(3, 60))]
    issued = combine([*rows[:2], *blind(rows[2:3]), *rows[3:21]], "--remember 2 --save state")
    combine(rows[21:39], STATE)
    result = combine(rows[:3], STATE)
    assert (result.summary["scored"], result.summary["pending"]) == (1, 0)
    assert result.forecasts[2] == issued.forecasts[2]
    combine(rows[39:], STATE)
    combine(rows, "--remember 2 --save whole")
    assert (tmp_path / "state").stat().st_size == (tmp_path / "whole").stat().st_size


def test_rows_that_are_never_answered_change_nothing(combine):
    rows = history(4, 60)
    sheet = [row | {"y": None} if t % 5 == 0 else row for t, row in enumerate(rows)]
    combine(sheet[:30], "--remember 3 --save state")
    result = combine(sheet[30:], STATE)
    assert_array_equal(result.forecasts, combine(sheet).forecasts[30:])
    assert result.summary["pending"] == 12
    assert not result.warnings


def test_rows_are_given_up_only_on_request(combine):
    rows = history(5, 41)
    assert combine(blind(rows[:40]), "--remember 5 --save state").summary["pending"] == 40
    assert combine(blind(rows[40:]), f"--wait 10 {STATE}").summary["pending"] == 11
    combine.write("outcomes.csv", outcomes(rows))
    result = combine(None, f"--outcomes outcomes.csv {STATE}")
    assert result.summary["scored"] == 11
    assert "given up" in result.warnings
    assert "--remember" in combine.error(rows, "--wait 10", status=2)
