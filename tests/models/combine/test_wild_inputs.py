"""One bad cell or row costs the default rules little, wherever it stands."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from models.combine.tables import column, day, experts_of, history, matrix


def scaled(row, names, factor):
    return row | {name: factor * row[name] for name in names}


def loss_from(first, result, rows):
    return ((result.forecasts - column(rows, "y"))[first:] ** 2).mean()


def test_an_expert_that_explodes_on_the_sixth_row_is_set_aside(combine):
    rows = [{"y": y, "a": y - 1, "b": y + 1, "c": y + 2, "d": y - 2} for y in (50, 51, 52, 51, 50)]
    result = combine([*rows, rows[0] | {"y": None, "d": 1e6}])
    assert result.summary["wild"] == 1
    assert result.forecasts[-1] == pytest.approx(51, abs=1e-4)  # the median of the others


def test_an_expert_that_explodes_in_a_new_series_is_set_aside(combine):
    rows = history(1, 30, series="AB")
    rows = [row for row in rows if row["series"] == "A" or row["date"] >= day(20)]
    at = [row["series"] for row in rows].index("B")
    spoilt, blank = ([*rows[:at], rows[at] | {"e1": x}, *rows[at + 1 :]] for x in (1e4, None))
    result, expected = combine(spoilt).forecasts, combine(blank).forecasts
    assert_allclose(result[: at + 1], expected[: at + 1])
    spoilt[at]["e1"] = 1e40  # it has a part in the row's spread, but only by its rank
    assert_allclose(combine(spoilt).forecasts, result)


@pytest.mark.parametrize("absurd", [1e6, -1e30])
@pytest.mark.parametrize(("delay", "cut"), [(0, 1), (2, 2)])
def test_one_of_two_experts_that_is_always_absurd_is_set_aside(combine, absurd, delay, cut):
    rows = [row | {"e1": absurd} for row in history(1, 30, 2)]
    whole = combine(rows, f"--delay {delay}").forecasts
    assert_allclose(whole[delay + 1 :], column(rows, "e0")[delay + 1 :])
    combine(rows[:cut], f"--delay {delay} --save state")
    assert_array_equal(combine(rows[cut:], "--load state").forecasts, whole[cut:])


def test_a_forecast_is_wild_if_the_others_agree_exactly(combine):
    assert combine("y,a,b,c\n,7,7,7000\n").forecasts == [7]


@pytest.mark.parametrize("at", [0, 30])
@pytest.mark.parametrize("factor", [1e3, 1e20])
@pytest.mark.parametrize(
    ("experts", "names"), [(2, "e0"), (4, "y"), (4, "e0 e1 e2 e3"), (4, "y e0 e1 e2 e3")]
)
def test_one_row_in_other_units_costs_little(combine, at, factor, experts, names):
    rows = [row | {"e1": row["y"] + (row["e1"] - row["y"]) / 4} for row in history(2, 300, experts)]
    spoilt = [*rows[:at], scaled(rows[at], names.split(), factor), *rows[at + 1 :]]
    assert loss_from(50, combine(spoilt), rows) < 1.1 * loss_from(50, combine(rows), rows)


@pytest.mark.parametrize("cut", [1, 2, 12, 13])
def test_the_screen_keeps_its_doubts_across_a_save(combine, cut):
    rows = history(3, 30)
    rows = [
        scaled(r, ["y", *experts_of(rows)], 1e3) if t == 0 or t > 9 else r
        for t, r in enumerate(rows)
    ]
    combine(rows[:cut], "--save state")
    assert_array_equal(combine(rows[cut:], "--load state").forecasts, combine(rows).forecasts[cut:])


def test_a_lasting_change_of_units_is_learned(combine):
    """The one good expert changes along with the units."""
    rows, names = history(4, 100), ["y", "e0", "e1", "e2", "e3"]
    rows = [row | {"e0" if t < 30 else "e1": row["y"]} for t, row in enumerate(rows)]
    rows = rows[:30] + [scaled(row, names, 1e4) for row in rows[30:]]
    assert combine(rows).summary["weights"]["e1"] > 0.9


@pytest.mark.parametrize("at", [0, 30])
@pytest.mark.parametrize("factor", [0.01, 10, 100])
def test_one_wrong_price_does_not_fix_a_share_for_good(portfolio, at, factor):
    prices = 50 * np.exp(np.random.default_rng(5).normal(0, 0.02, (300, 4)).cumsum(0))
    rows = [dict(zip("abcd", map(float, row), strict=True)) for row in prices]
    spoilt = [*rows[:at], scaled(rows[at], "a", factor), *rows[at + 1 :]]
    result, clean = portfolio(spoilt), portfolio(rows)
    assert_allclose(matrix(result.rows, "abcd"), matrix(clean.rows, "abcd"), atol=0.03)
    portfolio(spoilt[: at + 1], "--save state")
    assert (
        portfolio(spoilt[at + 1 :], "--load state").summary["weights"] == result.summary["weights"]
    )


def test_jumps_that_are_the_rule_are_learned(portfolio):
    """A race pays five to one on the winner, who is mostly a. Kelly bets the chances."""
    rows = [{"a": 5 * (t % 5 > 0), "b": 5 * (t % 5 == 0)} for t in range(200)]
    assert portfolio(rows, "--relatives").summary["weights"]["a"] > 0.55
