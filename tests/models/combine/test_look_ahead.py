"""A back-test never sees a later outcome."""

import calendar
import random
from datetime import date, datetime, timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from models.combine.tables import column, day, history


def renamed(rows, **names):
    return [{names.get(k, k): v for k, v in row.items()} for row in rows]


def month(number, last=False):
    year, index = 2020 + number // 12, number % 12 + 1
    return date(year, index, calendar.monthrange(year, index)[1] if last else 1)


CALENDARS = {
    "days": day,
    "weeks": lambda t: day(7 * t),
    "first days": month,
    "last days": lambda t: month(t, last=True),
    "quarters": lambda t: f"{2000 + t // 4}Q{t % 4 + 1}",
    "hours": lambda t: datetime(2024, 1, 1) + timedelta(hours=t),
    "numbers": lambda t: t,
}


def back_test(time_of, horizons=(1, 2, 3), origins=24, series=("",), seed=0):
    """Each row also has its `made` and `meant`, counted in steps."""
    draw = np.random.default_rng(seed)
    truth = {s: 50 + draw.normal(size=origins + max(horizons)).cumsum() for s in series}
    return [
        {"made": t, "meant": t + h, "cutoff": time_of(t), "date": time_of(t + h), "horizon": h}
        | ({"series": s} if s else {})
        | {"y": truth[s][t + h], "up": truth[s][t] + draw.random(), "down": truth[s][t] - 1}
        for t in range(origins)
        for s in series
        for h in horizons
    ]


def without(rows, *names):
    return [{k: v for k, v in r.items() if k not in ("made", "meant", *names)} for r in rows]


@pytest.mark.parametrize("name", ["forecast_date", "Issue Date", "origin", "created_at", "as_of"])
@pytest.mark.parametrize("time", ["date", "target_date"])
@pytest.mark.parametrize("options", ["", "--experts e*"])
def test_an_origin_that_is_named_like_one_is_used(combine, name, time, options):
    rows = history(2, 12, ahead=3)
    told = combine(renamed(rows, cutoff=name, date=time), options)
    assert_array_equal(told.forecasts, combine(rows).forecasts)


@pytest.mark.parametrize(
    "names", [{"cutoff": "when"}, {"cutoff": "date", "date": "forecast_date"}], ids=str
)
@pytest.mark.parametrize("options", ["", "--experts e*", "--block 2"])
def test_other_dates_that_span_an_outcome_are_a_question(combine, names, options):
    rows = renamed(history(2, 12, ahead=3), **names)
    assert "--origin" in combine.error(rows, options)
    for answer in "--origin none", "--delay 2":
        assert not combine(rows, f"{options} {answer}").warnings


def test_other_dates_that_span_no_outcome_are_left_out(combine):
    weeks = [row | {"date": day(7 * t + 6)} for t, row in enumerate(history(2, 12))]
    more = [row | {"monday": day(7 * t), "exported": day(900)} for t, row in enumerate(weeks)]
    assert_array_equal(combine(more).forecasts, combine(weeks).forecasts)


@pytest.mark.parametrize("times", CALENDARS)
@pytest.mark.parametrize("horizons", [(1, 2, 3), (0, 1, 2), (2, 4)], ids=str)
def test_horizons_give_the_origins(combine, times, horizons):
    rows = back_test(CALENDARS[times], horizons)
    expected = combine(without(rows, "horizon")).forecasts
    assert_array_equal(combine(without(rows, "cutoff")).forecasts, expected)
    combine(without(rows[:31], "cutoff"), "--save state")
    later = combine(without(rows[31:], "cutoff"), "--load state")
    assert_array_equal(later.forecasts, expected[31:])


@pytest.mark.parametrize(
    ("name", "cell"),
    [("h", str), ("lead_time", lambda h: 7 * h), ("Horizon", "{} wk ahead".format)],
)
def test_horizons_may_have_other_names_and_units(combine, name, cell):
    rows = back_test(CALENDARS["weeks"])
    told = without([row | {name: cell(row["horizon"])} for row in rows], "cutoff", "horizon")
    assert_array_equal(combine(told).forecasts, combine(without(rows, "horizon")).forecasts)


@pytest.mark.parametrize("series", [("",), ("A", "B")])
def test_outcomes_that_are_forecast_again_and_again_are_a_question(combine, series):
    rows = without(back_test(day, series=series), "cutoff", "horizon")
    assert "several steps ahead" in combine.error(rows)
    for answer in "--origin none", "--delay 2":
        assert not combine(rows, answer).warnings
    two_series = without(back_test(day, [1], series="AB"), "cutoff")
    two_series.sort(key=lambda row: row.pop("series"))
    assert combine(two_series).summary["rounds"] == 24


def test_rows_that_are_sorted_by_their_time_still_look_ahead(combine):
    rows = sorted(back_test(day), key=lambda row: row["meant"])
    assert "several steps ahead" in combine.error(without(rows, "cutoff", "horizon"))
    told = combine(renamed(without(rows, "cutoff"), horizon="h"))
    assert_array_equal(told.forecasts, combine(without(rows, "horizon")).forecasts)


def test_rare_events_that_share_a_date_are_no_question(combine):
    rows = [
        {"date": day(t // 10), "y": int(t in (33, 34, 71)), "a": t / 1000, "b": 0.05}
        for t in range(100)
    ]
    assert combine(rows).summary["rounds"] == 10


def test_origins_that_count_steps_ask_for_their_time(combine):
    rows = without(back_test(CALENDARS["numbers"]), "horizon")
    told = renamed(rows, cutoff="origin", date="t")
    assert "--time" in combine.error(told, status=2)
    assert_array_equal(combine(told, "--time t").forecasts, combine(rows).forecasts)


def test_a_daily_job_may_begin_with_the_horizons_of_one_origin(combine):
    rows = back_test(day)
    told = renamed(without(rows, "cutoff"), horizon="h")
    combine(told[:3], "--save state")
    expected = combine(without(rows, "horizon")).forecasts[3:]
    assert_array_equal(combine(told[3:], "--load state").forecasts, expected)


@pytest.mark.parametrize("first", [1, 5])
def test_a_daily_job_that_began_with_one_step_asks_about_further_ones(combine, first):
    near = without(back_test(day, [1]), "cutoff")
    far = [row for row in without(back_test(day), "cutoff") if row["date"] > near[first]["date"]]
    combine(near[:first], "--save state")
    assert "start afresh with --horizon" in combine.error(far, "--load state")
    assert len(combine(near[first:], "--load state").forecasts) == len(near) - first
    combine(near[:first], "--origin none --save told")
    assert len(combine(far, "--load told").forecasts) == len(far)


@pytest.mark.parametrize("name", ["forecast_date", "issue_date"])
def test_a_daily_job_that_began_with_nowcasts_asks_about_earlier_origins(combine, name):
    rows = renamed(without(back_test(day, [3]), "horizon"), cutoff=name)
    nowcasts = [{**row, name: row["date"]} for row in rows]
    combine(nowcasts[:4], "--save state")
    assert "start afresh with --horizon or --origin" in combine.error(rows[4:], "--load state")
    assert len(combine(nowcasts[4:], "--load state").forecasts) == len(rows) - 4


def test_origins_may_be_written_as_numbers_as_the_times_are(combine):
    rows = without(back_test(lambda t: day(t).replace("-", "")), "horizon")
    told = combine(renamed(rows, cutoff="issued"))
    assert_array_equal(told.forecasts, combine(rows).forecasts)


def test_an_expert_may_be_named_h(combine):
    rows = [row | {"h": round(row["e0"])} for row in history(3)]
    assert "h" in combine(rows).summary["experts"]


def test_horizons_that_tell_series_apart_still_give_the_origins(combine):
    rows = back_test(day)
    expected = combine(without(rows), "--series horizon").forecasts
    assert_array_equal(combine(without(rows, "cutoff"), "--series horizon").forecasts, expected)


def test_horizons_that_do_not_show_their_step_are_a_question(combine):
    single = back_test(day, [4])
    working_days = back_test(lambda t: day(t + t // 5 * 2))
    for rows in without(single, "cutoff"), without(working_days, "cutoff"):
        assert "--origin or --delay" in combine.error(rows)
        assert not combine(rows, "--delay 3").warnings
    assert "--origin or --delay" in combine.error(without(single, "cutoff", "date"))
    stated = combine(without(single, "cutoff"), "--horizon horizon")
    assert_array_equal(stated.forecasts, combine(without(single)).forecasts)
    assert not combine(without(back_test(day, [1]), "cutoff")).warnings


def test_horizons_must_fit_into_the_blocks(combine):
    rows = without(back_test(CALENDARS["hours"], range(1, 31), 2), "cutoff")
    for block in "day", "29":
        assert "further ahead than --block" in combine.error(rows, f"--block {block}")
    assert not combine(rows, "--block 30").warnings


@pytest.mark.parametrize(("months", "period"), [(1, "{0:%Y-%m}"), (3, "{0:%Y}Q{1}")])
@pytest.mark.parametrize("days", [14, 27, -1, 40])
def test_periods_written_as_first_days_are_known_only_once_they_are_over(
    combine, months, period, days
):
    rows = [
        row | {"cutoff": row["cutoff"] + timedelta(days=days)}
        for row in without(back_test(lambda t: month(months * t), (2, 3)))
    ]
    named = [r | {"date": period.format(r["date"], (r["date"].month + 2) // 3)} for r in rows]
    assert_array_equal(combine(rows).forecasts, combine(named).forecasts)


def test_days_that_begin_on_a_first_are_days(combine):
    rows = back_test(lambda t: day(t - 1))
    later = back_test(lambda t: day(t + 3))
    assert_array_equal(combine(without(rows)).forecasts, combine(without(later)).forecasts)


def draw_layout(draw):
    """Rows, options, and whether a row's forecast may know another's outcome."""
    kind = draw.choice(["origin", "named", "horizon", "mid-month", "rounds", "hours"])
    series = draw.choice([("",), ("A", "B")])
    times = draw.choice([name for name in CALENDARS if name not in ("hours", "numbers")])
    block, delay = draw.choice([1, 1, 3]), draw.choice([0, 0, 2])
    options = f"--block {block} --delay {delay}"
    horizons = draw.choice([(1, 2, 3), (0, 1, 4), (2, 3)])
    if kind in ("rounds", "hours"):
        horizons = (0,)
    if kind == "hours":
        block, options = 4, f"--block day --delay {delay}"
    if kind in ("named", "horizon"):
        block, delay, options = 1, 0, ""
    time_of = {"mid-month": month, "hours": lambda t: f"{day(t // 4)} {6 * (t % 4):02}:00"}
    rows = back_test(time_of.get(kind, CALENDARS[times]), horizons, 20, series, draw.randrange(99))
    for row in rows:
        if kind == "mid-month":
            row["cutoff"] += timedelta(days=14)
        if kind == "named":
            row["forecast_date"] = row["cutoff"]
        if kind == "hours":
            row["date"], row["time"] = row["date"].split()
        if kind not in ("origin", "mid-month"):
            del row["cutoff"]
    order = draw.choice(["up", "down", "by series", "shuffled"])
    if order == "shuffled":
        draw.shuffle(rows)
    elif order == "by series":
        rows.sort(key=lambda row: row.get("series", ""))
    rows = rows[::-1] if order == "down" else rows

    def may_know(row, other):
        is_over = other["meant"] + (kind == "mid-month") <= row["made"]
        return is_over and other["made"] // block + delay < row["made"] // block

    return rows, options, may_know


@pytest.mark.parametrize("seed", range(120))
def test_changing_an_outcome_never_changes_a_forecast_made_before_it_could_be_known(combine, seed):
    draw = random.Random(seed)
    rows, options, may_know = draw_layout(draw)
    key = draw.randrange(4, 7), draw.choice(rows).get("series")
    chosen = [row for row in rows if (row["meant"], row.get("series")) == key]
    changed = [row | {"y": row["y"] + 3} if row in chosen else row for row in rows]
    before, after = (combine(without(table), options).forecasts for table in (rows, changed))
    blind = np.array([not any(may_know(row, other) for other in chosen) for row in rows])
    assert_array_equal(after[blind], before[blind])
    assert (after[~blind] != before[~blind]).any()


@pytest.mark.parametrize("seed", range(24))
def test_changing_a_price_never_changes_the_shares_held_until_then(portfolio, seed):
    draw = random.Random(seed)
    time_of = CALENDARS[draw.choice(list(CALENDARS))]
    prices = np.exp(np.random.default_rng(seed).normal(0, 0.05, (20, 3)).cumsum(axis=0)) * 40
    order = list(range(20))[:: draw.choice([1, -1])]
    if time_of(0) != 0 and draw.random() < 0.5:
        draw.shuffle(order)
    options = f"--rule {draw.choice(['ons', 'eg:0.5', 'hold'])} --fee {draw.choice([0, 0.01])}"
    moment = draw.randrange(2, 17)

    def shares():
        rows = [{"date": time_of(t)} | dict(zip("abc", prices[t], strict=True)) for t in order]
        return column(portfolio(rows, options).rows, "a")

    before = shares()
    prices[moment, 0] *= 1.2
    after = shares()
    assert_allclose(after[:moment], before[:moment], rtol=0)
    assert after[moment] != before[moment]
