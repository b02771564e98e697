"""Frames in the layouts that people have, through pandas, polars and Arrow."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bregman

TICKERS = ["AAA", "LOW", "DAY"]
KINDS = {"pandas": lambda frame: frame, "polars": pl.from_pandas, "arrow": pa.Table.from_pandas}


@pytest.fixture(params=KINDS.values(), ids=KINDS)
def convert(request):
    return request.param


@pytest.fixture
def closes(rng):
    dates = pd.bdate_range("2024-03-04", periods=30, name="Date")
    return pd.DataFrame(100 * np.exp(rng.normal(0, 0.02, (30, 3)).cumsum(0)), dates, TICKERS)


@pytest.fixture
def download(closes):
    fields = {"Close": closes**1.1, "Adj Close": closes, "Low": closes - 1, "Volume": closes**3}
    return pd.concat(fields, axis=1, names=["Price", "Ticker"])


def expect_closes(result, closes):
    assert result.assets == TICKERS
    assert result.wealth == pytest.approx(bregman.portfolio(closes.to_numpy()).wealth, rel=1e-12)


@pytest.mark.parametrize("by_ticker", [False, True])
def test_two_levels_give_the_closes(download, closes, by_ticker):
    frame = download.swaplevel(axis=1) if by_ticker else download
    result = bregman.portfolio(frame)
    expect_closes(result, closes)
    assert result.frame.index.equals(closes.index[1:])
    assert len(result.left_out) == 9
    expect_closes(bregman.portfolio(frame.reset_index()), closes)
    expect_closes(bregman.portfolio(pa.Table.from_pandas(frame)), closes)


@pytest.mark.parametrize("form", ["{0}_{1}", "{1}_{0}"])
def test_flat_names_give_the_closes(download, closes, convert, form):
    download.columns = [form.format(*levels) for levels in download.columns]
    expect_closes(bregman.portfolio(convert(download.reset_index())), closes)


def test_one_level_of_closes_names_its_tickers(download, closes):
    expect_closes(bregman.portfolio(download[["Adj Close"]]), closes)


def test_one_ticker_is_one_asset(download, closes, convert):
    result = bregman.portfolio(convert(download.xs("AAA", axis=1, level=1).reset_index()))
    assert result.wealth == pytest.approx(closes.AAA.iloc[-1] / closes.AAA.iloc[0])


def test_long_prices(closes, convert):
    long = closes.reset_index().melt("Date", var_name="ticker", value_name="close")
    expect_closes(bregman.portfolio(convert(long), long=("ticker", "close")), closes)
    expect_closes(
        bregman.portfolio(long.set_index(["Date", "ticker"]), long="ticker,close"), closes
    )
    with pytest.raises(ValueError, match="long"):
        bregman.portfolio(convert(long))


def test_returns(closes, convert):
    returns = closes.pct_change()
    expect_closes(bregman.portfolio(convert(returns.reset_index()), returns=True), closes)
    percent = convert((100 * returns).reset_index())
    expect_closes(bregman.portfolio(percent, returns=True, percent=True), closes)


@pytest.fixture
def forecasts(closes):
    frame = pd.DataFrame(closes.to_numpy(), columns=["y", "day", "week"])
    return frame.assign(unique_id="a", ds=closes.index, cutoff=closes.index - pd.Timedelta(days=1))


def test_intervals_are_left_out_and_calendar_names_kept(forecasts, convert):
    ends = {"day-lo-95": forecasts.day - 5, "day-hi-95": forecasts.day + 5}
    result = bregman.combine(convert(forecasts.assign(**ends)))
    assert result.experts == ["day", "week"]
    assert result.left_out == dict.fromkeys(ends, "ends of intervals")
    assert result.mean_loss == bregman.combine(forecasts).mean_loss


def test_a_frame_for_each_model(forecasts, convert):
    parts = [convert(forecasts.drop(columns=name)) for name in ("week", "day")]
    result, whole = bregman.combine(parts), bregman.combine(forecasts)
    assert list(result.frame["forecast"]) == list(whole.frame["forecast"])
    with pytest.raises(ValueError, match=r"'week'.*another value"):
        bregman.combine([convert(forecasts), convert(forecasts.assign(week=1.5))])


def test_other_jobs_account_for_their_columns(closes, convert):
    frame = convert((closes / 200).reset_index().assign(spare=0.5))
    played = bregman.Bandit(rewards=True, ignore="spare").run(frame)
    assert played.roles == {"Date": "time"} | dict.fromkeys(TICKERS, "arm")
    assert played.left_out == {"spare": "named in --ignore"}
