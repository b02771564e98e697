"""A mistyped date is refused or outlived. A real gap is neither."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from models.combine.tables import day, history

STATE = "--load state --save state"


def in_year(year, rows, columns=("date", "cutoff")):
    return [r | {k: f"{year}{r[k][4:]}" for k in columns if k in r} for r in rows]


@pytest.mark.parametrize("year", [2042, 2204, 3024])
@pytest.mark.parametrize("shape", [{}, {"series": "AB"}, {"ahead": 2}])
def test_a_far_date_is_refused_and_loses_nothing(combine, tmp_path, year, shape):
    rows = history(1, **shape)
    mistyped = [*rows[:20], *in_year(year, rows[20:21], ["cutoff" if "ahead" in shape else "date"])]
    assert "line 22" in combine.error(mistyped + rows[21:])
    combine(rows[:20], "--save state")
    saved = (tmp_path / "state").read_bytes()
    message = combine.error(mistyped[20:], STATE)
    assert "line 2," in message
    assert "correct its year" in message
    assert (tmp_path / "state").read_bytes() == saved


def test_a_far_date_is_refused_among_prices(portfolio):
    rows = [{"date": day(t), "a": 10 + t, "b": 20 - t} for t in range(9)]
    assert "line 7" in portfolio.error([*rows[:5], *in_year(2204, rows[5:6]), *rows[6:]])
    portfolio(rows[:5], "--save state")
    assert "correct its year" in portfolio.error(in_year(2204, rows[5:6]), STATE)
    after_a_gap = portfolio(in_year(2050, rows[5:]), STATE)
    assert after_a_gap.summary["wealth"] == portfolio(rows).summary["wealth"]


def quotes(days):
    return [{"date": day(t), "a": 10 + t % 7, "b": 20 - t % 5} for t in range(days)]


@pytest.mark.parametrize("days", [1, 3, 10])
@pytest.mark.parametrize("numbered", [False, True])
def test_prices_go_on_after_days_sent_with_next_year(portfolio, days, numbered):
    rows, end = quotes(30), 9 + days
    sent = rows[:9] + in_year(2025, rows[9:end]) + rows[end:]
    if numbered:
        sent = [row | {"date": t + 1000 * (9 <= t < end)} for t, row in enumerate(rows)]
    assert not portfolio(sent[:end], "--save state").warnings
    later, whole = portfolio(sent[end:], STATE), portfolio(rows)
    assert later.summary["rounds"] == 30 - end
    assert later.summary["wealth"] == whole.summary["wealth"]
    assert "mistyped" in later.warnings
    assert portfolio(sent, f"{STATE} --order time").summary["rounds"] == 0


def test_a_sheet_of_prices_that_keeps_its_mistyped_rows_plays_each_once(portfolio):
    rows = quotes(16)
    sheet = [in_year(2025, [row])[0] if t in (6, 11) else row for t, row in enumerate(rows)]
    for today in range(6, 17):
        result = portfolio(sheet[:today], STATE if today > 6 else "--save state --order time")
    assert result.summary["lifetime_rounds"] == 15
    assert result.summary["wealth"] == portfolio(rows).summary["wealth"]
    assert portfolio([sheet[11] | {"a": 30}], STATE).summary["rounds"] == 1


def test_prices_sent_again_or_late_do_not_set_the_clock_back(portfolio):
    rows = quotes(60)
    portfolio(rows[:10] + rows[12:20] + rows[58:], "--save state")
    for late in rows[:10], rows[10:12], rows[19:20], rows[40:42]:
        assert portfolio(late, STATE).summary["rounds"] == 0


def test_a_row_without_its_date_starts_the_dates_afresh(portfolio):
    rows = quotes(9)
    portfolio(in_year(2025, rows[:4]), "--save state")
    portfolio([{"a": rows[4]["a"], "b": rows[4]["b"]}], STATE)
    assert portfolio(rows[5:], STATE).summary["wealth"] == portfolio(rows).summary["wealth"]


def test_a_mistyped_row_does_not_wait_to_be_taken_for_the_real_one(combine):
    rows = history(10, 60)
    slip = rows[10] | {"date": rows[50]["date"], "y": None}
    combine([*rows[:10], slip], "--remember 5 --save state")
    expected = combine(rows[:10] + rows[11:]).forecasts[10:]
    assert_array_equal(combine(rows[11:], STATE).forecasts, expected)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ({}, ""),
        ({}, "--remember 3"),
        ({}, "--block 2 --delay 1"),
        ({"series": "AB"}, "--block 3"),
        ({"per_day": 2}, "--block day"),
    ],
)
@pytest.mark.parametrize("days", [1, 3])
def test_days_sent_with_next_year_teach_as_they_should_have(combine, shape, options, days):
    rows = history(2, 30, **shape)
    first, end = (sum(r["date"] < day(t) for r in rows) for t in (6, 6 + days))
    combine(rows[:first], f"{options} --save state")
    assert not combine(in_year(2025, rows[first:end]), STATE).warnings
    later, whole = combine(rows[end:], STATE), combine(rows, options)
    assert_array_equal(later.forecasts, whole.forecasts[end:])
    assert later.summary["certificate"]["bound"] == whole.summary["certificate"]["bound"]
    assert "mistyped" in later.warnings
    assert "later rounds" not in later.warnings


def test_numbered_origins_outlive_one_slip_after_another(combine):
    rows = [
        {k: v for k, v in row.items() if k != "date"} | {"cutoff": t, "time": t + 1}
        for t, row in enumerate(history(3, 26))
    ]
    slips = [r | {"cutoff": 10 * r["cutoff"]} if t % 8 == 5 else r for t, r in enumerate(rows)]
    combine(slips[:6], "--save state")
    forecasts = [combine(slips[t : t + 8], STATE).forecasts for t in (6, 14, 22)]
    assert_array_equal(np.concatenate(forecasts), combine(rows).forecasts[6:])


def test_a_sheet_that_keeps_its_mistyped_row_teaches_it_once(combine):
    rows = history(4, 16)
    sheet = [*rows[:10], *in_year(2025, rows[10:11]), *rows[11:]]
    for today in range(10, 17):
        result = combine(sheet[:today], STATE if today > 10 else "--save state --order time")
    assert_array_equal(result.forecasts, combine(rows).forecasts)


@pytest.mark.parametrize(
    ("years", "cut"),
    [
        ([2000, 2001, 2002, 2016], 3),
        ([1900, 1925, 1950, 1975], 3),
        ([1950, 1951, 2024], 2),
        ([1950, 1951, 1952, 2021, 2022, 2023, 2024], 3),
    ],
)
def test_real_gaps_are_played(combine, years, cut):
    rows = history(5, len(years))
    spread = [row | {"date": f"{year}-01-01"} for row, year in zip(rows, years, strict=True)]
    expected = combine(rows).forecasts
    assert_array_equal(combine(spread).forecasts, expected)
    combine(spread[:cut], "--save state")
    later = combine(spread[cut:], STATE)
    assert_array_equal(later.forecasts, expected[cut:])
    assert not later.warnings


@pytest.mark.parametrize("after_the_gap", [range(12, 13), range(25, 40)])
def test_rows_that_fill_a_real_gap_are_merely_late(combine, after_the_gap):
    rows = history(6)
    combine(rows[:10] + [rows[t] for t in after_the_gap], "--save state")
    result = combine(rows[10:12], STATE)
    assert result.summary["rounds"] == 0
    assert "2 rows came after later rounds" in result.warnings


@pytest.mark.parametrize(
    ("sent", "late", "options"),
    [
        ([0, 1, 2, 3, 30], [3], ""),
        ([0, 1, *range(20, 32)], [2, 3], "--origin made"),
    ],
)
def test_other_series_may_lag_behind(combine, sent, late, options):
    rows = history(7, series="ABC")
    rows = [r | {"made": r["date"], "date": "2024-06-01"} for r in rows] if options else rows
    combine([rows[3 * t] for t in sent], f"{options} --save state")
    result = combine([rows[3 * t + s] for t in late for s in (1, 2)], STATE)
    assert result.summary["rounds"] == 0
    assert f"{2 * len(late)} rows came after later rounds" in result.warnings


def test_the_hours_of_a_day_may_come_in_any_order(combine):
    rows = history(8, 48, per_day=24)
    combine([*rows[:26], rows[47]], "--block day --save state")
    result = combine(rows[26:47], STATE)
    assert not result.warnings
    assert_array_equal(result.forecasts, combine(rows, "--block day").forecasts[26:47])


def test_a_slip_is_outlived_beside_empty_rows_and_an_earlier_slip(combine):
    rows = history(9, 12)
    rows[3] = {"date": rows[3]["date"]}
    combine(rows[:5] + in_year(2026, rows[5:6]), "--remember 5 --save state")
    combine(rows[6:8] + in_year(2025, rows[8:9]), STATE)
    assert_array_equal(combine(rows[9:], STATE).forecasts, combine(rows).forecasts[9:])


def test_a_late_row_within_a_usual_step_opens_no_view_of_the_future(combine):
    weeks = [{"date": day(7 * t), "series": "A", "y": 15, "a": 10, "b": 20} for t in range(10)]
    late = [weeks[8] | {"date": day(57), "series": "B"}, weeks[9] | {"series": "C", "y": ""}]
    forecasts = []
    for same_day in 10, 20:
        combine([*weeks[:9], weeks[9] | {"y": same_day}], "--save state")
        forecasts.append(combine(late, STATE).forecasts[-1])
    assert forecasts[0] == forecasts[1]
