"""Return, risk and turnover, against pandas."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import run, run_json

FEE = 0.002
YEARLY = ["yearly_return", "volatility", "sharpe_ratio"]


def market(frequency, rows=150):
    steps = np.random.default_rng(3).normal(0.0002, 0.01, (rows, 3))
    dates = pd.date_range("2001-01-01", periods=rows, freq=frequency, name="date")
    return pd.DataFrame(50 * np.exp(steps.cumsum(0)), dates, ["a", "b", "c"])


def summary(frame, *options, index=True):
    return run_json("portfolio", "--fee", FEE, *options, stdin=frame.to_csv(index=index))


def expected(prices, shares):
    relatives = (prices / prices.shift()).to_numpy()[1:]
    shares = np.broadcast_to(shares, relatives.shape)
    growth = (shares * relatives).sum(1)
    drifted = np.vstack([np.zeros(3), shares * relatives / growth[:, None]])[:-1]
    traded = abs(shares - drifted).sum(1)
    wealth = pd.Series(np.cumprod([1, *(growth * (1 - FEE * traded))]))
    years = (prices.index[-1] - prices.index[0]) / pd.Timedelta(days=365.25)
    returns, root = wealth.pct_change(), np.sqrt(len(growth) / years)
    return pytest.approx(
        {
            "yearly_return": wealth.iloc[-1] ** (1 / years) - 1,
            "volatility": returns.std() * root,
            "sharpe_ratio": returns.mean() / returns.std() * root,
            "max_drawdown": (1 - wealth / wealth.cummax()).max(),
            "turnover": traded[1:].mean(),
        }
    )


@pytest.mark.parametrize(
    ("frequency", "per_year"), [("B", 261), ("D", 365.25), ("W", 52.18), ("MS", 12), ("h", 8766)]
)
def test_the_figures_of_the_portfolio_and_its_baselines(frequency, per_year, tmp_path):
    prices = market(frequency)
    result = summary(prices, "-o", tmp_path / "held.csv")
    found, grown = result["performance"], (prices / prices.iloc[0]).to_numpy()
    assert found["rounds_per_year"] == pytest.approx(per_year, rel=0.01)
    assert found["reason"] is None
    held = pd.read_csv(tmp_path / "held.csv")[["a", "b", "c"]]
    assert found["portfolio"] == expected(prices, held.to_numpy())
    assert found["uniform"] == expected(prices, 1 / 3)
    assert found["hold"] == expected(prices, (grown / grown.sum(1, keepdims=True))[:-1])
    assert found["best_asset"] == expected(prices, np.eye(3)[grown[-1].argmax()])
    assert found["best_fixed"] == expected(prices, list(result["best_fixed"].values()))


def test_relatives_count_their_first_round():
    prices = market("W")
    found = summary((prices / prices.shift())[1:], "--relatives")["performance"]
    assert found["uniform"] == expected(prices, 1 / 3)


@pytest.mark.parametrize("numbered", [False, True])
def test_yearly_figures_need_dates(numbered):
    prices = market("D")
    dated = summary(prices)["performance"]["portfolio"]
    found = summary(prices.reset_index(drop=True).rename_axis("time"), index=numbered)[
        "performance"
    ]
    assert found["reason"] == "yearly figures need a column of dates"
    assert found["portfolio"] == dated | dict.fromkeys(YEARLY)


@pytest.mark.parametrize("cut", [1, 2, 90])
def test_a_saved_state_goes_on_with_the_same_figures(cut, tmp_path):
    prices, state = market("B"), tmp_path / "state"
    summary(prices[:cut], "--prices", "--save", state)
    found, whole = summary(prices, "--load", state)["performance"], summary(prices)["performance"]
    lost = {"best_fixed": dict.fromkeys(whole["best_fixed"])} if cut > 1 else {}
    assert found == whole | lost


def test_ruin_and_a_steady_return():
    dates = pd.date_range("2020-01-01", periods=4, name="date")
    ruined = summary(pd.DataFrame({"a": [10, 20, 0, 0]}, dates), "--prices")["performance"]["hold"]
    assert (ruined["yearly_return"], ruined["max_drawdown"]) == (-1, 1)
    steady = pd.DataFrame({"a": 10 * 1.01 ** np.arange(4)}, dates).to_csv()
    found = run_json("portfolio", stdin=steady)["performance"]["hold"]
    assert (found["sharpe_ratio"], found["max_drawdown"]) == (None, 0)


def test_a_version_1_state_has_figures_from_its_end_on():
    state = Path(__file__).parents[2] / "formats/1/portfolio.bregman"
    assets = run_json("inspect", state)["assets"]
    prices = market("W").iloc[:, [i % 3 for i in range(len(assets))]].set_axis(assets, axis=1)
    text = prices.shift(30 * 52, "W").to_csv()
    result = run_json("portfolio", "--load", state, stdin=text)
    found, before = result["performance"], run_json("inspect", state)
    assert before["performance"]["portfolio"]["max_drawdown"] is None
    assert found["rounds"] == result["rounds"] < result["lifetime_rounds"]
    assert found["rounds_per_year"] == pytest.approx(365.25 / 7)
    grown = (1 + found["portfolio"]["yearly_return"]) ** found["years"]
    assert grown == pytest.approx(result["wealth"] / before["wealth"])
    assert "cover the last 150 rounds" in run("portfolio", "--load", state, stdin=text).stdout
