"""States of version 1 go on with what they had learned, and with their certificates.

Those in version_1/ were saved from the first rows of the tables here, and must not be made again.
"""

from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from models.combine.tables import column, day, history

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
# e0 is much the best, and e3 comes late and to the upper level only. The outcomes of the last 4 of
# the first 120 rows had not come.
PANEL = [
    row
    | {"e0": row["y"] + (row["e0"] - row["y"]) / 10}
    | ({"e3": None} if i < 117 or i == 118 else {})
    for i, row in enumerate(history(3, 40, series="AB", levels=(0.25, 0.75)))
]
# After the first 4 rows, a is in a gap and c has become worthless.
PRICES = "date,a,b,c\n1,100,20,5\n2,110,21,5\n3,110,20,0\n4,,20,\n"


def test_combine_outlives_a_slip(combine):
    assert combine(FORECASTS[14:], f"--load {KEPT}/combine.bregman").summary["rounds"] == 5


@pytest.mark.parametrize(
    ("name", "rows", "figures"),
    [
        (
            "combine",
            FORECASTS[12:14],
            [10.8350462, 11.1139428, 0.373373862, 14.0771916, 54.8478614],
        ),
        (
            "combine-panel",
            PANEL[116:120],
            [24.5093101, 24.6967137, 14.2618331, 14.2708271, 6.82606949, 28.8816364, 240.004693],
        ),
    ],
)
def test_combine_keeps_its_waiting_rows_and_its_certificate(combine, name, rows, figures):
    """The figures are those that version 0.1.0 gives: the forecasts, then the certificate's."""
    result = combine(rows, f"--load {KEPT / name}.bregman")
    keys = "linearized_regret", "bound", "worst_case_bound"
    assert_allclose(
        [*result.forecasts, *map(result.summary["certificate"].get, keys)], figures, 1e-7
    )


def test_combine_keeps_what_it_has_learned(combine):
    later, load = PANEL[116:], f"--load {KEPT}/combine-panel.bregman"
    whole = combine(later, load).forecasts
    misses, median = (
        abs(forecasts - column(later, "y"))[4:12].mean()
        for forecasts in (whole, combine(later, "--rule median").forecasts)
    )
    assert misses < median / 3
    combine(later[:4], f"{load} --save state")
    assert_allclose(combine(later, "--load state").forecasts, whole)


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
