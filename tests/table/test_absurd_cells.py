"""Cells that are far from all others, and jumps of 100 times, are named in a warning."""

import datetime
import math
import random

import pytest

from support import REPOSITORY, SHARED, needs_shared, run, run_json


def day(number):
    return datetime.date(2024, 1, 1) + datetime.timedelta(number)


def forecasts(change, days=range(30), level=100):
    rows = []
    for i in days:
        y = level * (1 + math.sin(i) / 10)
        rows.append(f"{day(i)},{change(i, round(y, 1))},{y + 1:.1f},{y - 2:.1f}\n")
    return "date,y,a,b\n" + "".join(rows)


def prices(change, days=range(30)):
    rows = [f"{day(i)},{50 + i % 3},{change(i, 20 + i / 4)}\n" for i in days]
    return "date,AAA,BBB\n" + "".join(rows)


def warning_of(*arguments, stdin=""):
    found = [w for w in run_json(*arguments, stdin=stdin)["warnings"] if "taken as real" in w]
    assert len(found) <= 1
    return found[0] if found else None


def test_an_outcome_of_minus_999_is_named_and_missing_settles_it():
    table = forecasts(lambda i, y: -999 if i == 10 else y)
    warning = warning_of("combine", stdin=table)
    assert "line 12: the -999 in 'y' at 2024-01-11" in warning
    assert "--missing -999" in warning
    run("combine", "--strict", stdin=table, status=1)
    run("combine", "--strict", "--missing", "-999", stdin=table)


@pytest.mark.parametrize("factor", [100, 0.01])
@pytest.mark.parametrize("days", [[12], range(12, 30), [29]], ids=["once", "lasting", "last"])
def test_a_jump_of_100_times_is_named(factor, days):
    def change(i, value):
        return round(value * factor, 4) if i in days else value

    for job, table, name in ("combine", forecasts, "y"), ("portfolio", prices, "BBB"):
        warning = warning_of(job, stdin=table(change))
        assert f"line {days[0] + 2}: " in warning
        assert f"'{name}' at {day(days[0])} is a jump {'up' if factor > 1 else 'down'}" in warning
        assert warning_of(job, stdin=table(lambda i, value: value)) is None


def test_a_morning_of_one_row_is_judged_too(tmp_path):
    state, outcomes = tmp_path / "state", tmp_path / "outcomes.csv"
    run("portfolio", "--save", state, stdin=prices(lambda i, p: p))
    morning = prices(lambda i, p: 100 * p, [30])
    assert "jump up" in warning_of("portfolio", "--load", state, stdin=morning)

    state.unlink()
    run("combine", "--save", state, stdin=forecasts(lambda i, y: y if i < 29 else ""))
    assert "-999" in warning_of("combine", "--load", state, stdin=forecasts(lambda *_: -999, [30]))
    outcomes.write_text(f"date,y\n{day(29)},-999\n")
    assert "outcomes.csv, line 2" in warning_of("combine", "--load", state, "--outcomes", outcomes)


def test_each_series_is_judged_by_itself():
    def table(change):
        small = forecasts(change, level=10).splitlines()[1:]
        large = forecasts(lambda i, y: y, level=50000).splitlines()[1:]
        rows = [f"small,{a}\nlarge,{b}\n" for a, b in zip(small, large, strict=True)]
        return "series,date,y,a,b\n" + "".join(rows)

    assert warning_of("combine", "--series", "series", stdin=table(lambda i, y: y)) is None
    marked = table(lambda i, y: -999 if i == 20 else y)
    assert "line 42: the -999" in warning_of("combine", "--series", "series", stdin=marked)


@pytest.mark.parametrize(
    ("job", "header", "start"),
    [
        ("learn", "x,y", "{1},"),
        ("learn", "y,x", "{1},"),
        ("combine", "y,a,x", "{1},{1},"),
        ("play --set ball:1", "z,x", "{1},"),
        ("bandit learn", "arm,probability,reward,x", "{0},0.5,1,"),
    ],
)
@pytest.mark.parametrize("cell", [-999, 99999, 4.5e6])
@pytest.mark.parametrize("row", [0, 2500])
def test_a_far_cell_is_named_in_every_job(job, header, start, cell, row):
    rng = random.Random(1)
    lines = [
        start.format("ab"[i % 2], rng.randint(200, 600) / 10)
        + str(cell if i == row else rng.randint(180, 800) / 10)
        for i in range(3000)
    ]
    warning = warning_of(*job.split(), stdin="\n".join([header, *lines]))
    assert f"line {row + 2}: the {cell:.0f} in '{header[-1]}' lies far" in warning


def test_heavy_tails_flags_and_counts_that_come_and_go_are_not_absurd():
    rng = random.Random(2)
    rows = [
        f"{rng.lognormvariate(0, 2):.3f},{1000 * (i == 7)},{rng.choice([1, 1, 2, 3, 150])}\n"
        for i in range(2000)
    ]
    table = "a,b,y\n" + "".join(rows)
    assert warning_of("learn", "--loss", "squared", stdin=table) is None
    assert warning_of("combine", stdin=table) is None


def test_a_value_that_many_rows_have_is_absurd_only_if_it_is_all_nines():
    def table(value):
        return "x,y\n" + "".join(f"{x},1.5\n" for x in [1, 2, 4, value] * 20)

    assert warning_of("learn", stdin=table(5000)) is None
    assert "9999" in warning_of("learn", stdin=table(9999))


def test_the_examples_raise_no_alarm():
    for job, name in ("combine", "seattle-temperature"), ("portfolio", "share-prices"):
        assert warning_of(job, REPOSITORY / f"examples/{name}.csv") is None


@needs_shared
@pytest.mark.release_only
@pytest.mark.parametrize(
    "line",
    [
        "combine combine/epf_FR.csv --block day --rule mean",
        "combine combine/hub_ili.csv --series series --quantile tau --rule mean",
        "portfolio portfolio/oil_two_calendars.csv",
        "learn learn/criteo.csv --target Label --id Id",
        "learn learn/housing.csv --target median_house_value",
        "learn learn/segment.csv --target category",
    ],
)
def test_real_data_raise_no_alarm(line):
    job, path, *options = line.split()
    assert warning_of(job, SHARED / "data" / path, *options) is None
