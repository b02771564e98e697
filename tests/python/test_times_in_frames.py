"""Frames find their time, their order and their origins as the command does."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import bregman

ROWS = 24
DAYS = pd.date_range("2024-03-20", periods=ROWS)
LIBRARIES = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}
JOBS = {"combine": bregman.combine, "portfolio": bregman.portfolio}
everywhere = pytest.mark.parametrize("make", LIBRARIES.values(), ids=LIBRARIES)
both_jobs = pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)


@pytest.fixture
def cells():
    values = 50 + np.random.default_rng(0).normal(size=(ROWS, 3)).cumsum(axis=0)
    return pd.DataFrame(values, columns=["y", "a", "b"])


INDEXES = {
    "dates": DAYS,
    "dates of another name": DAYS.rename("Datum"),
    "objects": pd.Index(DAYS.date),
    "text": DAYS.astype(str),
    "packed": pd.Index(DAYS.strftime("%Y%m%d").astype(int)),
    "named years": pd.RangeIndex(2000, 2000 + ROWS, name="year"),
    **{unit: pd.period_range("2000", periods=ROWS, freq=unit) for unit in "YQMWD"},
    "a level": pd.MultiIndex.from_arrays([["x"] * ROWS, DAYS]),
}


@both_jobs
@pytest.mark.parametrize("index", INDEXES)
def test_an_index_of_times_may_be_newest_first(cells, job, index):
    result = job(cells.set_index(INDEXES[index])[::-1])
    assert result.mean_loss == pytest.approx(job(cells).mean_loss)


@both_jobs
def test_an_index_that_may_be_years_is_a_question(cells, job):
    frame = cells.set_index(pd.Index(range(2000, 2000 + ROWS)))
    assert job(frame).mean_loss == job(cells).mean_loss
    with pytest.raises(ValueError, match="order"):
        job(frame[::-1])
    assert job(frame[::-1], order="time").mean_loss == pytest.approx(job(cells).mean_loss)


@both_jobs
@pytest.mark.parametrize(
    "index",
    [range(ROWS, 0, -1), [f"row{t}" for t in range(ROWS)], DAYS - DAYS[0], [0.5] * ROWS],
    ids=["falling", "names", "durations", "constant"],
)
def test_any_other_index_is_no_data(cells, job, index):
    assert job(cells.set_index(pd.Index(index))).mean_loss == job(cells).mean_loss


@everywhere
@both_jobs
@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("date", DAYS.strftime("%d%m%Y").astype(int)),
        ("date", [float(f"{2021 + t // 12}.{t % 12 + 1}") for t in range(ROWS)]),
        ("date", [f"12/31/{55 + t}" for t in range(ROWS)]),
        ("Datum", [f"{31 - t}. März 2024" for t in range(ROWS)]),
        ("date", [day.replace(year=2025) if day == DAYS[9] else day for day in DAYS]),
    ],
    ids=["day first", "year.month", "short years", "german", "mistyped"],
)
def test_an_order_in_doubt_is_a_question(cells, make, job, name, times):
    frame = make(cells.assign(**{name: times}))
    with pytest.raises(ValueError, match="order"):
        job(frame)
    assert job(frame, order="file").mean_loss == pytest.approx(job(cells).mean_loss)


@everywhere
@both_jobs
def test_a_sole_column_of_dates_is_the_time(cells, make, job):
    frame = make(cells.assign(valid_at=DAYS)[::-1])
    assert job(frame).mean_loss == pytest.approx(job(cells).mean_loss)


@everywhere
def test_a_date_and_a_time_of_day_make_one_time(cells, make):
    moments = pd.date_range("2024-03-01", periods=ROWS, freq="270min")
    apart = make(cells.assign(date=moments.date, time=moments.time)[::-1])
    result = bregman.combine(apart, block="day").frame
    expected = bregman.combine(cells.assign(date=moments), block="day").frame
    assert_array_equal(result["forecast"], expected.forecast[::-1])
    assert list(result["time"])[-2] == datetime.time(4, 30)
    assert bregman.portfolio(apart).wealth == bregman.portfolio(cells).wealth


def test_a_bandit_asks_about_an_index_that_runs_backwards(cells):
    rewards = (cells / 100).set_index(DAYS)
    with pytest.raises(ValueError, match="order"):
        bregman.Bandit(rewards=True).run(rewards[::-1])
    result = bregman.Bandit(rewards=True, order="time").run(rewards[::-1])
    pd.testing.assert_frame_equal(
        result.frame[::-1], bregman.Bandit(rewards=True).run(rewards).frame
    )


@pytest.fixture
def ahead(cells):
    months = pd.date_range("2020-01-01", periods=ROWS, freq="MS")
    rows = [(t, h) for t in range(ROWS - 3) for h in (1, 2, 3)]
    return pd.DataFrame(
        {"cutoff": months[t], "date": months[t + h], "horizon": h, "y": cells.y[t + h]}
        | {"a": cells.a[t], "b": cells.b[t]}
        for t, h in rows
    )


@everywhere
def test_origins_are_used_or_asked_for(ahead, make):
    expected = bregman.combine(ahead).mean_loss
    for frame in ahead.drop(columns="cutoff"), ahead.rename(columns={"cutoff": "forecast_date"}):
        assert bregman.combine(make(frame)).mean_loss == expected
    unknown = ahead.drop(columns="horizon").rename(columns={"cutoff": "when"})
    with pytest.raises(ValueError, match="origin"):
        bregman.combine(make(unknown), experts=["a", "b"])


def test_origins_may_be_levels_of_the_index(ahead):
    expected = bregman.combine(ahead).mean_loss
    issued = ahead.rename(columns={"cutoff": "issued"}).set_index(["issued", "date"])
    horizons = ahead.drop(columns="cutoff").set_index(["date", "horizon"])
    assert bregman.combine(issued).mean_loss == bregman.combine(horizons).mean_loss == expected


@everywhere
def test_an_origin_in_mid_month_does_not_know_that_month(ahead, make):
    frame = ahead.assign(cutoff=ahead.cutoff + pd.Timedelta(days=14))
    expected = bregman.combine(frame.assign(date=frame.date.dt.to_period("M"))).mean_loss
    assert bregman.combine(make(frame)).mean_loss == expected != bregman.combine(ahead).mean_loss


@everywhere
def test_columns_that_are_no_experts_may_hold_anything(cells, make):
    frame = make(cells.assign(tags=[[1, 2]] * ROWS))
    assert bregman.combine(frame, experts=["a", "b"]).mean_loss == bregman.combine(cells).mean_loss
