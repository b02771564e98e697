"""States of version 1 go on as if this version had saved them.

Those in version_1/ were saved from the first rows of the tables here, and must not be made again.
"""

from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from models.combine.tables import day

KEPT = Path(__file__).with_name("version_1")

# The levels cross, and the last of the first 14 rows have next year's date.
FORECASTS = [
    {
        "date": day(t + 366 * (t == 6)),
        "tau": tau,
        "y": 10 + t % 3,
        "a": 12 - 3 * tau,
        "b": 9 + t % 4,
    }
    for t in range(12)
    for tau in (0.25, 0.75)
]
# After the first 4 rows, a is in a gap and c has become worthless.
PRICES = "date,a,b,c\n1,100,20,5\n2,110,21,5\n3,110,20,0\n4,,20,\n"


def test_combine_outlives_a_slip_and_keeps_its_certificate(combine):
    combine(FORECASTS[:14], "--delay 2 --save state")
    old, new = (combine(FORECASTS[14:], f"--load {s}") for s in (KEPT / "combine.bregman", "state"))
    assert old.summary["rounds"] == 5
    assert_allclose(old.forecasts, new.forecasts)
    for key in "linearized_regret", "bound":
        assert old.summary["certificate"][key] == pytest.approx(new.summary["certificate"][key])


def test_portfolio_has_kept_the_last_price_of_an_asset_in_a_gap(portfolio):
    portfolio(PRICES, "--save state")
    later = "date,a,b,c\n4,,20,\n5,55,20,\n"
    old, new = (portfolio(later, f"--load {s}") for s in (KEPT / "portfolio.bregman", "state"))
    assert old.summary["rounds"] == 1
    assert old.summary["weights"]["c"] == 0
    assert old.summary["baselines"]["hold"] == pytest.approx((0.55 + 1 + 0) / 3)
    assert old.summary["baselines"]["uniform"] == pytest.approx(new.summary["baselines"]["uniform"])
    share = float(old.rows[0]["a"])
    assert 0.3 < share < 0.7
    assert float(old.rows[0]["wealth"]) == pytest.approx(0.6460026 * (1 - share / 2))
