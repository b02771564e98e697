"""combine and portfolio, on every kind of frame."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bregman
from support import REPOSITORY, run_json

SEATTLE = REPOSITORY / "examples/seattle-temperature.csv"
pytestmark = pytest.mark.filterwarnings("ignore:.*times the median:bregman.BregmanWarning")


@pytest.fixture
def weather(read):
    return read(SEATTLE, parse_dates=["date"]).head(200)


@pytest.fixture
def prices(rng):
    days = pd.date_range("2024-01-01", periods=50, name="day_of_trade")
    return pd.DataFrame(np.exp(rng.normal(0, 0.05, (50, 3)).cumsum(0)) * 90, days, list("abc"))


def test_combine_agrees_with_the_command(read, tmp_path, same_summary):
    files = ["-o", "out.csv", "--weights-out", "weights.csv", "--trace", "trace.csv"]
    printed = run_json("combine", SEATTLE, "--rule=mlpol", "--delay=2", *files, cwd=tmp_path)
    result = bregman.combine(read(SEATTLE), rule="mlpol", delay=2, trace=True)
    same_summary(result, printed)
    tables = {"out": result.frame, "weights": result.weights_frame, "trace": result.trace}
    for name, table in tables.items():
        pd.testing.assert_frame_equal(table, read(tmp_path / f"{name}.csv"), check_dtype=False)


def test_a_combiner_and_the_command_go_on_from_each_others_files(weather, tmp_path, read):
    weather[:100].to_csv(tmp_path / "first.csv", index=False)
    weather[100:].to_csv(tmp_path / "second.csv", index=False)
    run_json("combine", "first.csv", "--save", "theirs", cwd=tmp_path)
    combiner = bregman.Combiner()
    combiner.run(weather[:100])
    combiner.save(tmp_path / "ours")
    run_json("combine", "second.csv", "--load", "ours", "-o", "out.csv", cwd=tmp_path)
    expected = bregman.combine(weather).frame.forecast[100:]
    assert_array_equal(read(tmp_path / "out.csv").forecast, expected)
    for onward in bregman.load(tmp_path / "theirs"), pickle.loads(pickle.dumps(combiner)):
        # The saved column of times is now an index without a name.
        frame = weather[100:].set_index("date").rename_axis(None)
        assert_array_equal(onward.run(frame).frame.forecast, expected)


KINDS = {
    "named index": lambda f: f.set_index("date"),
    "index of another name": lambda f: f.set_index("date").rename_axis("when"),
    "index and column": lambda f: f.set_index("date", drop=False),
    "periods": lambda f: f.set_index("date").to_period("D").rename_axis(None),
    "time zone": lambda f: f.assign(date=f.date.dt.tz_localize("US/Pacific")),
    "dates": lambda f: f.assign(date=f.date.dt.date),
    "nullable": lambda f: f.convert_dtypes(),
    "arrow": lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
    "text": lambda f: f.astype(str),
    "objects": lambda f: f.astype(object),
    "row numbers": lambda f: f.rename_axis("number"),
    "polars": pl.from_pandas,
    "dict": lambda f: {name: column.to_numpy() for name, column in f.items()},
    "dict of arrow": lambda f: {name: pa.array(column) for name, column in f.items()},
    "records": lambda f: f.to_dict("records"),
    "structured": lambda f: f.to_records(index=False),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_frame_gives_the_same_forecasts(kind, weather):
    weather.loc[5, "trend"] = weather.loc[7, "actual"] = np.nan
    expected = bregman.combine(weather).frame.forecast[::-1]
    given = KINDS[kind](weather[::-1])  # newest first, so the times must be understood
    result = bregman.combine(given).frame
    assert type(result) is (type(given) if hasattr(given, "columns") else dict)
    assert_array_equal(result["forecast"], expected)
    if isinstance(given, pd.DataFrame):
        pd.testing.assert_index_equal(result.index, given.index)
    if "date" in getattr(result, "columns", ()) and kind != "objects":
        assert result["date"].dtype == given["date"].dtype


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_times_a_nanosecond_apart_are_rounds_of_their_own(make):
    times = np.datetime64("2024-01-01", "ns") + np.arange(3)
    frame = make({"time": times, "y": [1.0, 2, 3], "a": [1.0, 2, 2], "b": [2.0, 1, 4]})
    assert bregman.combine(frame, block=1).rounds == 3


def test_series_may_be_numbers_or_an_index(weather):
    both = pd.concat([weather.assign(unique_id=7), weather.assign(unique_id=8)], ignore_index=True)
    plain = bregman.combine(both)
    assert plain.frame.unique_id.tolist() == both.unique_id.tolist()
    assert "unique_id" not in plain.experts
    assert bregman.combine(both.set_index(["unique_id", "date"])).mean_loss == plain.mean_loss


def test_outcomes_may_come_apart_or_later(weather):
    forecasts, outcomes = weather.drop(columns="actual"), weather[["date", "actual"]]
    expected = bregman.combine(weather)
    assert bregman.combine(forecasts, outcomes=outcomes).mean_loss == expected.mean_loss
    combiner = bregman.Combiner()
    combiner.run(weather[:-1])
    assert combiner.run(forecasts[-1:]).pending == 1
    result = combiner.run(outcomes=outcomes[-1:])
    assert (result.pending, result.weights) == (0, expected.weights)


def test_a_frame_sent_again_is_not_learned_again(weather):
    combiner = bregman.Combiner()
    first = combiner.run(weather[:1])
    assert combiner.run(weather[:1]).scored == first.scored == 1


def test_one_row_at_a_time_equals_a_frame(weather):
    combiner, combined = bregman.Combiner(), []
    for row in weather.to_dict("records"):
        date, actual = row.pop("date"), row.pop("actual")
        combined.append(combiner.forecast(row, date))
        combiner.observe(actual, date)
    assert_array_equal(combined, bregman.combine(weather).frame.forecast)


def test_an_own_loss_equals_the_built_in_one(weather):
    own = bregman.combine(weather, rule="ogd", loss=lambda p, y: ((p - y) ** 2, 2 * (p - y)))
    assert_allclose(own.frame.forecast, bregman.combine(weather, rule="ogd").frame.forecast)


def test_a_mistyped_cell_is_named_and_drops_no_expert(weather):
    mistyped = weather.astype({"trend": str})
    mistyped.loc[9, "trend"] = "1.5x"
    with pytest.raises(ValueError, match=r"column 'trend': row 9 holds '1\.5x'"):
        bregman.combine(mistyped)


def test_bad_frames_are_refused(weather):
    infinite = weather.copy()
    infinite.loc[3, "trend"] = np.inf
    for frame, error, words in [
        (infinite, ValueError, "row 3, column 'trend'"),
        (weather.rename(columns={"actual": "truth"}), ValueError, "--target"),
        (weather.rename(columns={"trend": "yesterday"}), ValueError, "two columns"),
        (weather.assign(trend=1j), TypeError, "column 'trend'"),
        (weather.assign(trend=[[1]] * 200), TypeError, "column 'trend'"),
        (weather.assign(note="a\0b"), ValueError, "NUL"),
        ({"y": [1, 2], "a": [1]}, ValueError, "'a' has 1 rows"),
        ({"y": 1, "a": 1}, TypeError, "sequence"),
        (weather.actual, ValueError, "2-D"),
        (str(SEATTLE), TypeError, "frame"),
        (np.ones((3, 3)), ValueError, "names"),
    ]:
        with pytest.raises(error, match=words):
            bregman.combine(frame)
    with pytest.raises(ValueError, match="row 3, column 'actual'"):
        bregman.combine(
            weather, outcomes=infinite[["date", "trend"]].rename(columns={"trend": "actual"})
        )


def test_the_librarys_warnings_are_pythons(weather):
    with pytest.warns(bregman.BregmanWarning, match="rogue") as caught:
        result = bregman.combine(weather.assign(rogue=1e4))
    assert [str(warning.message) for warning in caught] == result.warnings
    assert caught[0].filename == __file__


def test_a_worked_portfolio():
    rows = np.array([[1, 1], [2, 1], [1, 1]])
    assert bregman.portfolio(rows, rule="uniform", prices=True).wealth == pytest.approx(1.125)
    assert bregman.portfolio(rows, rule="hold", prices=True).wealth == pytest.approx(1)


def test_portfolio_agrees_with_the_command(prices, tmp_path, read, same_summary):
    prices.to_csv(tmp_path / "prices.csv")
    files = ["-o", "out.csv", "--save", "theirs"]
    printed = run_json("portfolio", "prices.csv", "--fee=0.001", *files, cwd=tmp_path)
    result = bregman.portfolio(prices[::-1], fee=0.001)
    same_summary(result, printed)
    assert_array_equal(result.frame, read(tmp_path / "out.csv", index_col=0))
    assert result.frame.index.equals(prices.index[1:])
    assert bregman.load(tmp_path / "theirs").summary().weights == result.weights


def test_rows_that_were_put_in_order_keep_their_own_times(prices):
    relatives = (prices / prices.shift())[1:]
    expected = bregman.portfolio(relatives, relatives=True).frame
    pd.testing.assert_frame_equal(
        bregman.portfolio(relatives[::-1], relatives=True).frame, expected, check_freq=False
    )


def test_the_options_of_every_command_are_taken(weather):
    assert bregman.combine(weather, seed=1, threads=2, ignore=[]) == bregman.combine(weather)
