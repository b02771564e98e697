"""Rows are never reordered on a reading that could be wrong, nor played backwards in silence."""

import random
from datetime import date, timedelta

import numpy as np
import pytest

from support import run, run_json

ROWS = 30
CELLS = np.round(0.5 + np.random.default_rng(0).normal(0, 0.02, (ROWS, 3)).cumsum(axis=0), 4)
DAYS = [date(2024, 3, 4) + timedelta(days=t + t // 5 * 2) for t in range(ROWS)]
ISO = [str(day) for day in DAYS]
GERMAN = ["Januar", "Februar", "März", "April", "Mai", "Juni", "Juli", "August", "September"]
FRENCH = ["janv.", "févr.", "mars", "avr.", "mai", "juin"]

SORTERS = {"combine": ["combine"], "portfolio": ["portfolio", "--prices"]}
STREAMERS = {"play": ["play"], "bandit": ["bandit", "play", "--rewards"]}
JOBS = SORTERS | STREAMERS


def table(times, name="date", order=range(ROWS)):
    lines = [f"{times[t]},{','.join(map(str, CELLS[t]))}" for t in order]
    return "\n".join([f"{name},y,a,b", *lines, ""])


def result(job, text, *options):
    summary = run_json(*JOBS[job], *options, stdin=text)
    return summary.get("mean_reward") or summary["mean_loss"], summary["rounds"]


def refusal(job, text, *options):
    return run(*JOBS[job], *options, stdin=text, status=1).stderr


def clean(job):
    """Without any column of times, the rows can only be played as they stand."""
    return result(job, "y,a,b\n" + "".join(f"{y},{a},{b}\n" for y, a, b in CELLS))


NEWEST_FIRST = range(ROWS - 1, -1, -1)
SHUFFLED = random.Random(1).sample(range(ROWS), ROWS)
SURE = {
    "iso": ISO,
    "day first": [f"{day:%d.%m.%Y}" for day in DAYS],
    "packed": [f"{day:%Y%m%d}" for day in DAYS],
}
IN_DOUBT = {
    "two-digit years": [f"12/31/{55 + t}" for t in range(ROWS)],
    "day, month and year as a number": [f"{day:%d%m%Y}" for day in DAYS],
    "year.month": [f"{2021 + t // 12}.{t % 12 + 1}" for t in range(ROWS)],
    "a month and its day": [f"{date(2024, 3, 20) + timedelta(days=t):%b-%d}" for t in range(ROWS)],
}
UNREAD = {
    "german": [f"{day:%d}. {GERMAN[day.month - 1]} {day.year}" for day in DAYS],
    "french, short years": [f"{day.day} {FRENCH[day.month - 1]} 24" for day in DAYS],
    "months": [f"{FRENCH[t % 6]} {2020 + t // 6}" for t in range(ROWS)],
    "half years": [f"H{t % 2 + 1} FY{2000 + t // 2}" for t in range(ROWS)],
    "no year": [f"{day:%d/%m}" for day in DAYS],
}


@pytest.mark.parametrize("job", SORTERS)
@pytest.mark.parametrize("name", ["date", "Datum"])
@pytest.mark.parametrize("form", SURE)
def test_dates_with_a_full_year_may_come_in_any_order(job, name, form):
    for order in NEWEST_FIRST, SHUFFLED, [*range(20, ROWS), *range(20)], [1, 0, *range(2, ROWS)]:
        assert result(job, table(SURE[form], name, order)) == pytest.approx(clean(job))


@pytest.mark.parametrize("job", SORTERS)
@pytest.mark.parametrize(
    "times", [range(ROWS), range(45355, 45385), [f"{day:%m/%d/%y}" for day in DAYS]], ids=str
)
def test_numbers_and_short_years_are_trusted_only_in_order(job, times):
    for order in range(ROWS), NEWEST_FIRST:
        assert result(job, table(times, order=order)) == pytest.approx(clean(job))
    shuffled = table(times, order=SHUFFLED)
    assert "--order time" in refusal(job, shuffled)
    assert result(job, shuffled, "--order", "time") == pytest.approx(clean(job))


@pytest.mark.parametrize("job", SORTERS)
@pytest.mark.parametrize("form", IN_DOUBT)
def test_a_reading_that_reorders_an_ordered_file_is_a_question(job, form):
    assert "--order file" in refusal(job, table(IN_DOUBT[form]))
    assert result(job, table(IN_DOUBT[form]), "--order", "file") == pytest.approx(clean(job))


@pytest.mark.parametrize("job", SORTERS)
def test_a_format_settles_numbers_but_no_century(job):
    for form, spelling in ("day, month and year as a number", "%d%m%Y"), ("year.month", "%Y.%m"):
        text = table(IN_DOUBT[form], order=SHUFFLED)
        assert result(job, text, "--date-format", spelling) == pytest.approx(clean(job))
    old = table(IN_DOUBT["two-digit years"])
    assert "in full" in refusal(job, old, "--date-format", "%m/%d/%y")


@pytest.mark.parametrize("job", SORTERS)
@pytest.mark.parametrize(
    "times",
    [["29012024", "26022024", "25032024"], ["2021.9", "2021.10"], ["12/31/68", "12/31/69"]],
    ids=str,
)
def test_times_that_only_seem_to_fall_are_not_turned_round(job, times):
    assert "--order" in refusal(job, table(times, order=range(len(times))))


@pytest.mark.parametrize("job", SORTERS)
@pytest.mark.parametrize("name", ["date", "Datum"])
@pytest.mark.parametrize("form", UNREAD)
def test_dates_that_cannot_be_read_are_not_played_backwards(job, name, form):
    assert "--order file" in refusal(job, table(UNREAD[form], name, NEWEST_FIRST))
    assert result(job, table(UNREAD[form], name), "--order", "file") == pytest.approx(clean(job))


@pytest.mark.parametrize("job", SORTERS)
def test_text_that_plainly_rises_or_is_no_date_needs_no_option(job):
    codes = [f"{'BCA'[t % 3]}{9 - t % 7}" for t in range(ROWS)]
    for cells in UNREAD["months"], UNREAD["french, short years"], codes:
        assert result(job, table(cells, "Zeit")) == pytest.approx(clean(job))


@pytest.mark.parametrize("job", SORTERS)
@pytest.mark.parametrize("order", [range(ROWS), NEWEST_FIRST], ids=["up", "down"])
@pytest.mark.parametrize("form", ["iso", "packed"])
@pytest.mark.parametrize(
    ("rows", "year"),
    [([9], "2025"), ([9], "2014"), ([0], "2025"), ([29], "2023"), ([8, 9], "2023")],
)
def test_a_mistyped_year_is_refused_at_its_line(job, order, form, rows, year):
    times = [year + time[4:] if t in rows else time for t, time in enumerate(SURE[form])]
    message = refusal(job, table(times, order=order))
    assert f"line {2 + min(map(order.index, rows))}," in message
    assert "correct its year" in message


@pytest.mark.parametrize("job", SORTERS)
@pytest.mark.parametrize(
    "spelling", ["{:%Y%m%d}T100000", "{} 10:00:00.123 EST", "{0.day} มี.ค. 2567", "{0.day:02}:00"]
)
def test_any_text_whose_numbers_keep_falling_is_a_question(job, spelling):
    times = [spelling.format(date(2024, 3, 1 + t)) for t in range(20)]
    assert "--order file" in refusal(job, table(times, "stamp", range(19, -1, -1)))
    assert result(job, table(times, "stamp", range(20))) == result(job, table(ISO, order=range(20)))


@pytest.mark.parametrize("job", SORTERS)
@pytest.mark.parametrize(
    ("first", "step"), [(1990, 1), (45355, 7), (17 * 10**8, 60), (17 * 10**11, 500)]
)
def test_a_first_column_that_counts_time_needs_no_name_of_ours(job, first, step):
    text = table(range(first, first + ROWS * step, step), "Zeit", NEWEST_FIRST)
    assert result(job, text) == pytest.approx(clean(job))


def test_whole_years_may_be_joined_in_any_order():
    months = [f"{2021 + t // 12}-{t % 12 + 1:02}" for t in range(ROWS)]
    order = [*range(12, 24), *range(12), *range(24, ROWS)]
    assert result("portfolio", table(months, order=order)) == clean("portfolio")


def test_each_series_is_judged_by_itself():
    def panel(times):
        rows = [f"{s},{times[s][t]},{t % 4},1,3" for s in times for t in range(12)]
        return "\n".join(["series,time,y,a,b", *rows, ""])

    assert result("combine", panel({"A": range(12), "B": range(11, -1, -1)}))[1] == 12
    slip = [*ISO[:5], "2025" + ISO[5][4:], *ISO[6:]]
    assert "line 19," in refusal("combine", panel({"A": ISO, "B": slip}))
    assert "together" in refusal("combine", panel({"A": ISO, "B": ISO}), "--order", "file")


def test_under_order_file_neighbours_of_one_time_are_one_round_however_they_are_cut(tmp_path):
    times = [UNREAD["german"][t // 3] for t in range(ROWS)]
    expected = run("combine", "-o", "-", stdin=table([t // 3 for t in range(ROWS)])).stdout
    options = ["combine", "--order", "file", "-o", "-", "--save", tmp_path / "state"]
    first = run(*options, stdin=table(times, order=range(12))).stdout
    later = table(times, order=range(12, ROWS))
    second = run("combine", "--load", tmp_path / "state", "-o", "-", stdin=later).stdout
    lines = first.splitlines() + second.splitlines()[1:]
    assert [line.split(",")[2] for line in lines] == [
        line.split(",")[2] for line in expected.splitlines()
    ]
    assert "start afresh" in refusal(
        "combine", table(range(ROWS)), "--load", tmp_path / "state", "--order", "time"
    )


@pytest.mark.parametrize("job", SORTERS)
def test_years_that_fall_are_the_time_if_they_are_named(job):
    years = range(1990, 1990 + ROWS)
    assert result(job, table(years, "Year", NEWEST_FIRST)) == pytest.approx(clean(job))
    assert "--order time" in refusal(job, table(years, "", NEWEST_FIRST))
    assert result(job, table(years, "", NEWEST_FIRST), "--order", "time") == pytest.approx(
        clean(job)
    )
    assert result(job, table(range(ROWS, 0, -1), "")) == clean(job)
    quarters = [2020 + t / 4 for t in range(ROWS)]
    assert "--order" in refusal(job, table(quarters, "", NEWEST_FIRST))


@pytest.mark.parametrize("job", STREAMERS)
@pytest.mark.parametrize(
    ("name", "times"), [("when", ISO), ("date", range(45355, 45385)), ("Datum", SURE["packed"])]
)
def test_a_stream_that_runs_backwards_is_a_question(job, name, times):
    assert result(job, table(times, name)) == clean(job)
    backwards = table(times, name, NEWEST_FIRST)
    assert "--order time" in refusal(job, backwards)
    assert result(job, backwards, "--order", "time") == clean(job)
    as_it_stands = table([""] * ROWS, "", NEWEST_FIRST)
    assert result(job, backwards, "--order", "file") == result(job, as_it_stands)


def test_a_sorted_stream_answers_and_blames_the_rows_of_the_input(tmp_path):
    (tmp_path / "in.csv").write_text(table(ISO, order=SHUFFLED))
    expected = run("play", "-o", "-", stdin=table(ISO)).stdout.splitlines()[1:]
    played = run("play", tmp_path / "in.csv", "--order", "time", "-o", "-").stdout.splitlines()[1:]
    assert played == [expected[t] for t in SHUFFLED]
    faulty = table(ISO, order=NEWEST_FIRST).replace(f"{ISO[-2]},{CELLS[-2][0]}", f"{ISO[-2]},7")
    assert "line 3," in refusal("bandit", faulty, "--order", "time")


@pytest.mark.parametrize("name", ["timestamp", "datetime", "ds"])
def test_a_log_has_the_same_names_for_its_time(name):
    rows = [f"{ISO[t]},{'AB'[t % 2]},0.5,{t % 3 // 2}\n" for t in range(ROWS)]
    forwards, backwards = (f"{name},arm,probability,reward\n" + "".join(rows[::s]) for s in (1, -1))
    expected = run_json("bandit", "learn", stdin=forwards)
    assert expected["roles"][name] == "time"
    assert "--order time" in run("bandit", "learn", stdin=backwards, status=1).stderr
    assert run_json("bandit", "learn", "--order", "time", stdin=backwards)["ips"] == expected["ips"]
    assert run_json("bandit", "evaluate", "--policy", "uniform", stdin=backwards)["rounds"] == ROWS


@pytest.mark.parametrize("job", JOBS)
def test_there_is_nothing_to_sort_without_a_time(job):
    assert "column of times" in refusal(job, "y,a,b\n0.5,0.5,0.25\n1,0.5,0.5\n", "--order", "time")


def test_a_coordinate_may_be_named_time():
    assert run_json("play", stdin="time,b\n0.5,1\n-1,0\n0.25,1\n")["roles"]["time"] == "coordinate"


@pytest.mark.parametrize("name", ["datetime", "valid_at"])
def test_a_sole_column_of_dates_is_the_time_so_a_file_is_learned_once(tmp_path, name):
    run("combine", "--save", tmp_path / "state", stdin=table(ISO, name))
    again = run_json("combine", "--load", tmp_path / "state", stdin=table(ISO, name))
    assert (again["repeated"], again["lifetime_rounds"]) == (ROWS, ROWS)


@pytest.mark.parametrize("names", ["date,time", "Datum,Uhrzeit"])
@pytest.mark.parametrize("clock", ["{:%H:%M}", "{:%-H:%M:%S}", "{:%-I:%M %p}"])
def test_a_date_and_a_time_of_day_make_one_time(tmp_path, names, clock):
    start = np.datetime64("2024-11-13T00:00").item()
    moments = [start + timedelta(hours=4 * t) for t in range(ROWS)]
    apart = table([f"{m:%d.%m.%Y},{clock.format(m)}" for m in moments], names, SHUFFLED)
    by_day = result("combine", table(moments), "--block", "day")
    assert by_day[1] == 5
    assert result("combine", apart, "--block", "day") == pytest.approx(by_day)
    assert "--block day" in refusal("combine", apart)
    assert result("portfolio", apart) == clean("portfolio")
    assert result("play", apart, "--order", "time") == clean("play")
    for job, options in ("combine", ["--block", "1"]), ("portfolio", []):
        run(*JOBS[job], *options, "-o", tmp_path / "out.csv", stdin=apart)
        assert (tmp_path / "out.csv").read_text().startswith(names)


def test_outcomes_are_joined_on_date_and_time_of_day(tmp_path):
    (tmp_path / "y.csv").write_text("date,time,y\n2024-01-01,09:00,1\n2024-01-01,10:00,5\n")
    forecasts = "date,time,a,b\n2024-01-01,09:00,1,3\n2024-01-01,10:00,1,3\n"
    options = ["--block", "day", "--outcomes", tmp_path / "y.csv"]
    assert result("combine", forecasts, *options) == ((1 + 9) / 2, 1)


@pytest.mark.parametrize("job", SORTERS)
def test_a_time_of_day_among_dates_is_refused(job):
    assert "line 4," in refusal(job, table([*ISO[:2], "14:05", *ISO[3:]]))


MONTH_NAMES = {
    "english": [f"{date(2024, month, 1):%b}" for month in range(1, 13)],
    "german": [*GERMAN, "Oktober", "November", "Dezember"],
    "french": [
        name.upper() for name in (*FRENCH, "juil.", "août", "sept.", "oct.", "nov.", "déc.")
    ],
    "polish": ["sty", "lut", "mar", "kwi", "maj", "cze", "lip", "sie", "wrz", "paź", "lis", "gru"],
}


@pytest.mark.parametrize("job", SORTERS)
@pytest.mark.parametrize("language", MONTH_NAMES)
def test_months_without_digits_are_not_played_backwards(job, language):
    months = MONTH_NAMES[language] * 3
    assert "--order file" in refusal(job, table(months, "Monat", NEWEST_FIRST))
    answer = ["--order", "file"] if language == "polish" else []
    assert result(job, table(months, "Monat"), *answer) == pytest.approx(clean(job))


@pytest.mark.parametrize("job", SORTERS)
@pytest.mark.parametrize("year", ["", " 2024"])
def test_the_months_of_one_year_show_their_order(job, year):
    months = [name + year for name in MONTH_NAMES["german"]]
    expected = result(job, table(ISO, order=range(12)))
    assert result(job, table(months, "Monat", range(12))) == expected
    for order in range(11, -1, -1), sorted(range(12), key=months.__getitem__):
        assert "--order file" in refusal(job, table(months, "Monat", order))


def test_a_stream_of_months_that_runs_backwards_is_a_question():
    months = MONTH_NAMES["english"] * 3
    assert "back in time" in refusal("play", table(months, "date", NEWEST_FIRST))


@pytest.mark.parametrize("job", SORTERS)
def test_packed_dates_are_the_time_in_any_column(job):
    rows = [f"{','.join(map(str, CELLS[t]))},{SURE['packed'][t]}\n" for t in NEWEST_FIRST]
    assert result(job, "y,a,b,Datum\n" + "".join(rows)) == pytest.approx(clean(job))


@pytest.mark.parametrize("job", SORTERS)
@pytest.mark.parametrize("times", [range(1, 31), [2020 + t / 4 for t in range(ROWS)]])
def test_a_first_column_of_steps_or_parts_of_years_is_no_data(tmp_path, job, times):
    assert result(job, table(times, "t")) == pytest.approx(clean(job))
    run(*JOBS[job], "--save", tmp_path / "state", stdin=table(times, "t", range(29)))
    later = run_json(job, "--load", tmp_path / "state", stdin=table(times, "t", [29]))
    assert later["weights"] == run_json(*JOBS[job], stdin=table(ISO))["weights"]
