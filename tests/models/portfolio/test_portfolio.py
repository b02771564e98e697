"""bregman portfolio against worked examples and plain implementations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from learners.experts.definitions import least_on_simplex
from models.combine.tables import as_text, column, day, matrix, parse
from support import run

RULES = ["ons", "eg:0.5", "uniform", "hold"]
NAMES = ["a", "b", "c", "d"]


def market(seed, rounds=60):
    return np.exp(np.random.default_rng(seed).normal(0, 0.2, (rounds, len(NAMES))))


def table(values, dated=False):
    rows = [dict(zip(NAMES, map(float, row), strict=True)) for row in values]
    return [{"Date": day(t)} | row for t, row in enumerate(rows)] if dated else rows


def prices(relatives):
    return 50 * np.vstack([np.ones(len(NAMES)), relatives]).cumprod(0)


def plain_weights(rule, relatives):
    w, a, total = np.full(len(NAMES), 1 / len(NAMES)), np.eye(len(NAMES)), 0
    for x in relatives:
        yield w
        z = -x / (w @ x)
        a, total = a + np.outer(z, z), total + z
        if rule == "ons":
            w = least_on_simplex(a, total / 4)
        elif rule != "uniform":
            w = w * (x if rule == "hold" else np.exp(-0.5 * z))
            w = w / w.sum()


def plain_wealth(weights, relatives, fee):
    """The fee is on all that must be bought or sold to reach the new shares."""
    held, wealth = np.zeros(len(NAMES)), 1.0
    for w, x in zip(weights, relatives, strict=True):
        held = (wealth - fee * abs(wealth * w - held).sum()) * w * x
        wealth = held.sum()
    return wealth


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("fee", [0, 0.01])
def test_rules_and_fees(portfolio, rule, fee):
    x = market(1)
    weights = np.array(list(plain_weights(rule, [*x, x[0]])))
    for rows, kind in [(table(x), "--relatives"), (table(prices(x)), "")]:
        result = portfolio(rows, f"{kind} --rule {rule} --fee {fee}")
        assert_allclose(matrix(result.rows, NAMES), weights[:-1], atol=1e-8)
        assert_allclose(list(result.summary["weights"].values()), weights[-1], atol=1e-8)
        assert result.summary["wealth"] == pytest.approx(plain_wealth(weights[:-1], x, fee))
        assert column(result.rows, "wealth")[-1] == result.summary["wealth"]
    for name in ("uniform", "hold"):
        expected = plain_wealth(plain_weights(name, x), x, fee)
        assert result.summary["baselines"][name] == pytest.approx(expected)
    best = np.array(list(result.summary["best_fixed"].values()))
    assert result.summary["baselines"]["best_fixed"] == pytest.approx(
        plain_wealth([best] * len(x), x, fee)
    )
    assert result.summary["baselines"]["best_asset"] == pytest.approx((1 - fee) * x.prod(0).max())
    assert result.summary["mean_loss"] == pytest.approx(-np.log(result.summary["wealth"]) / len(x))
    gains = x / (weights[:-1] * x).sum(1, keepdims=True) - 1
    assert result.summary["certificate"]["linearized_regret"] == pytest.approx(gains.sum(0).max())


@pytest.mark.parametrize("seed", range(4))
def test_the_best_fixed_shares_are_covers_fixed_point(portfolio, seed):
    x, w = market(seed), np.full(len(NAMES), 1 / len(NAMES))
    for _ in range(10000):
        w = w * (x.T @ (1 / (x @ w))) / len(x)
    summary = portfolio(table(x), "--relatives --rule eg:0.5").summary
    assert summary["baselines"]["best_fixed"] == pytest.approx((x @ w).prod(), rel=1e-5)
    assert summary["baselines"]["best_asset"] == pytest.approx(x.prod(0).max())
    certificate = summary["certificate"]
    regret = np.log((x @ w).prod() / summary["wealth"])
    assert certificate["regret"] == pytest.approx(regret, abs=1e-5)
    assert certificate["regret"] <= certificate["linearized_regret"] <= certificate["bound"]


def test_rebalancing_gains_from_a_round_trip(portfolio):
    assert portfolio("a,b\n1,1\n2,1\n1,1\n", "--rule hold").summary["wealth"] == pytest.approx(1)
    assert portfolio("a,b\n1,1\n2,1\n1,1\n", "--rule uniform").summary["wealth"] == 1.125


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("after", ["0", "", "7"])
def test_an_asset_may_fall_to_nothing(portfolio, rule, after):
    result = portfolio(f"a,b\n10,10\n0,10\n{after},20\n{after},20\n", f"--rule {rule}")
    assert result.summary["wealth"] == pytest.approx(1)
    assert sum(result.summary["weights"].values()) == pytest.approx(1)


@pytest.mark.parametrize("rule", RULES)
def test_ruin(portfolio, rule):
    assert portfolio("a,b\n10,10\n0,0\n0,0\n", f"--rule {rule}").summary["wealth"] == 0


@pytest.mark.parametrize("rule", RULES)
def test_an_asset_without_a_relative_holds_nothing(portfolio, rule):
    rows = table(market(2))
    rows = [r | {"a": None} for r in rows[:20]] + rows[20:40] + [r | {"b": None} for r in rows[40:]]
    result = portfolio(rows, f"--relatives --rule {rule}")
    weights = np.nan_to_num(matrix(result.rows, NAMES))
    assert not weights[:20, 0].any()
    assert not weights[40:, 1].any()
    assert_allclose(weights.sum(1), 1)
    gains = np.nansum(weights * market(2), 1)
    assert result.summary["wealth"] == pytest.approx(gains.prod())


@pytest.mark.parametrize("rule", RULES)
def test_an_asset_holds_nothing_before_it_is_listed_or_after_it_is_delisted(portfolio, rule):
    rows = table(prices(market(2)))
    rows = [r | {"a": None} for r in rows[:20]] + rows[20:40] + [r | {"b": None} for r in rows[40:]]
    result = portfolio(rows, f"--rule {rule}")
    weights = np.nan_to_num(matrix(result.rows, NAMES))
    assert not weights[:20, 0].any()
    assert not weights[39:, 1].any()
    assert_allclose(weights.sum(1), 1)
    gains = np.nansum(weights * market(2), 1)
    assert result.summary["wealth"] == pytest.approx(gains.prod())
    assert not result.summary["weights"].get("b") and not result.summary["unquoted"]


def test_a_daily_job_knows_the_nights_of_an_hourly_market(portfolio):
    days = [[f"{10 + d},5"] * 8 + [f",{5 + d}"] * 16 for d in range(4)]
    days[0], days[1] = days[0] + days[1][:1], days[1][1:]
    whole = portfolio("\n".join(["a,b", *(row for rows in days for row in rows)]) + "\n").summary
    for count, rows in enumerate(days):
        options = "--save state" + " --load state" * (count > 0)
        summary = portfolio("\n".join(["a,b", *rows]) + "\n", options).summary
    assert (summary["wealth"], summary["unquoted"]) == (whole["wealth"], ["a"])


def test_a_daily_job_gives_an_asset_up_on_its_eleventh_round_without_a_price(portfolio):
    portfolio("a,b\n1,1\n", "--rule uniform --save state")
    days = [portfolio("a,b\n1,\n", "--load state --save state").summary for _ in range(11)]
    assert [day["weights"]["a"] for day in days] == [0.5] * 10 + [1]
    assert "1 price came back" in portfolio("a,b\n1,2\n", "--load state").warnings


@pytest.mark.parametrize("rule", RULES)
def test_an_empty_cell_keeps_the_last_price(portfolio, rule):
    """Only d trades at weekends, a is listed late, and b is suspended twice."""
    rows, options = table(prices(market(8)), dated=True), f"--rule {rule} --fee 0.002"
    sparse, repeated = [], [{}]
    for t, row in enumerate(rows):
        shut = "abc" * (t % 7 > 4) + "a" * (t < 9) + "b" * (15 < t < 40 or t > len(rows) - 6)
        sparse.append({k: v for k, v in row.items() if k not in set(shut)})
        repeated.append(repeated[-1] | sparse[-1])
    result, expected = portfolio(sparse, options), portfolio(repeated[1:], options)
    assert result.rows == expected.rows
    assert not matrix(result.rows, ["a"])[:9].any()
    for key in "wealth", "weights", "baselines", "certificate", "warnings":
        assert result.summary[key] == expected.summary[key]
    assert (result.summary["unquoted"], expected.summary["unquoted"]) == (["b"], [])

    portfolio(sparse[:13], f"{options} --save state")
    for part in sparse[13:14], sparse[14:20], sparse[20:]:
        summary = portfolio(part, "--load state --save state").summary
    assert summary["wealth"] == result.summary["wealth"]
    assert summary["baselines"]["hold"] == result.summary["baselines"]["hold"]


@pytest.mark.parametrize("rule", RULES)
def test_an_empty_cell_hides_no_crash_and_gives_no_notice(portfolio, rule):
    result = portfolio("a,b\n100,20\n,20\n10,20\n", f"--rule {rule}")
    assert_allclose(column(result.rows, "a"), [0.5, 0.5])
    assert result.summary["wealth"] == pytest.approx(0.55)
    assert result.summary["baselines"] == pytest.approx(
        {"uniform": 0.55, "hold": 0.55, "best_asset": 1, "best_fixed": 1}
    )


@pytest.mark.parametrize("rule", RULES)
def test_a_holiday_loses_no_change_of_price(portfolio, rule):
    rows = table(prices(market(3)), dated=True)
    holiday = [*rows[:9], {"Date": rows[9]["Date"]}, *rows[10:]]
    expected = portfolio(rows[:9] + rows[10:], f"--rule {rule}").summary["wealth"]
    assert portfolio(holiday, f"--rule {rule}").summary["wealth"] == pytest.approx(expected)


@pytest.mark.parametrize("rule", RULES)
def test_no_look_ahead_and_no_matter_of_order(portfolio, rule):
    x, options = market(4), f"--rule {rule} --fee 0.002"
    rows = table(prices(x), dated=True)
    whole = portfolio(rows, options)
    other = portfolio(table(prices(np.vstack([x[:30], market(5, 30)]))), options)
    assert_array_equal(matrix(other.rows, NAMES)[:31], matrix(whole.rows, NAMES)[:31])
    assert portfolio(rows[::-1], options).rows == whole.rows
    backwards = portfolio([dict(reversed(row.items())) for row in rows], options)
    assert_allclose(matrix(backwards.rows, NAMES), matrix(whole.rows, NAMES), atol=1e-9)
    piped = run("portfolio", "-", "-o", "-", *options.split(), stdin=as_text(rows)).stdout
    assert parse(piped) == whole.rows
    portable = portfolio(rows, f"{options} --kernels portable")
    assert portable.summary["wealth"] == pytest.approx(whole.summary["wealth"], rel=1e-10)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("cut", [1, 2, 30])
def test_a_saved_state_goes_on_and_plays_no_date_twice(portfolio, rule, cut):
    rows, options = table(prices(market(6)), dated=True), f"--rule {rule} --fee 0.002"
    whole = portfolio(rows, options).summary
    portfolio(rows[:cut], f"{options} --save state")
    for later in (rows[cut:], rows):
        summary = portfolio(later, "--load state --save state").summary
        assert (summary["wealth"], summary["weights"]) == (whole["wealth"], whole["weights"])
        assert summary["baselines"]["hold"] == whole["baselines"]["hold"]


def test_a_negative_price_is_refused(portfolio):
    message = portfolio.error("a,b\n10,10\n11,-3\n")
    assert "line 3" in message
    assert "b" in message.partition("line 3")[2]


@pytest.mark.parametrize("shift", [0, -1, -0.94])
def test_relatives_and_returns_are_not_taken_for_prices(portfolio, shift):
    assert "--relatives" in portfolio.error(table(market(7, 20) ** 0.1 + shift))


def test_small_prices_are_prices(portfolio):
    x = market(7) ** 0.2
    expected = portfolio(table(x), "--relatives").summary["wealth"]
    for unit in (1 / 50, 1e-5):
        assert portfolio(table(prices(x) * unit)).summary["wealth"] == pytest.approx(expected)


def test_labels_and_remarks_are_no_assets(portfolio):
    result = portfolio("Year,Month,LOW,DAY,Remarks\n2024,1,10,20,up\n2024,2,11,21,down\n")
    assert result.summary["assets"] == ["LOW", "DAY"]
    assert "Remarks" in result.warnings
    assert "back in time" in portfolio.error("Year,Month,a,b\n2024,1,20,40\n2023,12,10,20\n")
    assert "back in time" in portfolio.error("Day,a,b\n3,20,40\n2,10,20\n1,10,20\n")
    assert "no such column" in portfolio.error("AAPL,b\n20,40\n10,20\n", "--ignore APPL")


@pytest.mark.parametrize(("name", "first"), [("Datum", 20240101), ("trade_date", 45292)])
def test_dates_written_as_numbers_are_no_asset(portfolio, name, first):
    result = portfolio(f"{name},a,b\n{first + 1},20,60\n{first},10,20\n")
    assert result.summary["assets"] == ["a", "b"]
    assert result.summary["wealth"] == pytest.approx(2.5)


def test_a_price_that_comes_back_after_0_gets_a_warning(portfolio):
    assert not portfolio("a,b,c\n100,20,\n0,21,7\n,21,7\n", "--save state").warnings
    assert "1 price came back" in portfolio("a,b,c\n50,22,8\n", "--load state").warnings


def test_the_quotes_of_one_asset_are_not_taken_for_assets(portfolio):
    text = "Date,Open,High,Low,Close,Adj Close,Volume\n"
    text += "2024-01-02,187,188,183,185,184,82488700\n2024-01-03,184,185,183,184,183,58414500\n"
    assert portfolio(text).summary["wealth"] == pytest.approx(183 / 184)


@pytest.mark.parametrize("options", ["--fee -1", "--fee 1", "--rule eg:0", "--prices --relatives"])
def test_bad_options_are_refused(portfolio, options):
    assert options.split()[0] in portfolio.error("a,b\n5,6\n7,8\n", options, status=2)


@pytest.mark.parametrize("rule", RULES)
def test_an_asset_changes_nothing_before_it_is_listed(portfolio, rule):
    rows = table(prices(market(5)))
    expected = matrix(portfolio(rows, f"--rule {rule}").rows, [*NAMES, "wealth"])
    result = portfolio([{"later": None} | row for row in rows], f"--rule {rule}")
    assert_allclose(matrix(result.rows, [*NAMES, "wealth"]), expected, atol=1e-9)


@pytest.mark.parametrize("rule", RULES)
def test_wealth_lies_idle_until_an_asset_has_a_price(portfolio, rule):
    result = portfolio("a,b\n0,\n,20\n,30\n", f"--rule {rule}")
    assert_allclose(column(result.rows, "wealth"), [1, 1.5])
