"""The default starts at the median, and trusts an expert as it earns that."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from learners.experts.definitions import Default
from models.combine.tables import column, day, experts_of, history, matrix

NEAR = {"abs": 1e-3}  # the safeguard gives each expert a little


def table(x, y):
    return [
        {"y": float(outcome)} | {f"e{k}": float(value) for k, value in enumerate(row)}
        for row, outcome in zip(x, y, strict=True)
    ]


def test_a_worked_example(combine):
    """The median is 2, and the mean distance from it 3. At first the leashes have no length.

    After one round they have 3/12, so the learners see 1.75, 2 and 2.25, and still give 2. On the
    third row they see 1.5, 2 and 2.5. The three ML-Polys have put all on c. The three fits move t
    from a to c, where t = 4/33 minimises (2 − t/2)²/4 + 2t².
    """
    forecasts = combine("y,a,b,c\n4,0,2,9\n4,0,2,9\n,0,2,9\n").forecasts
    assert forecasts == pytest.approx([2, 2, (2 + 3 * 2.5 + 3 * (2 + 4 / 33)) / 7], **NEAR)


@pytest.mark.parametrize(("y", "seen"), [(6, 2.25), (7, 2 + (25 / 4 - 1) / 4), (10, 9)])
def test_a_far_better_expert_gets_a_longer_leash(combine, y, seen):
    """The median has lost 16/9, 25/4 or 64 times as much as c."""
    forecast = combine(f"y,a,b,c\n{y},0,2,9\n,0,2,9\n").forecasts[1]
    assert forecast == pytest.approx((2 + 6 * (1.75 + 2 + seen) / 3) / 7, **NEAR)


def test_the_first_weights_go_to_the_middle_experts_and_ties_share(combine):
    combine("y,a,b,c,d,e,f\n,1,3,3,4,8,9\n", "--weights-out w.csv")
    weights = matrix(combine.read("w.csv"), "abcdef")[0]
    assert weights == pytest.approx([0, 0.25, 0.25, 0.5, 0, 0], **NEAR)


@pytest.mark.parametrize("shape", [{}, {"series": "ABC", "ahead": 2}, {"levels": (0.1, 0.9)}])
def test_the_weights_of_each_row_give_its_forecast(combine, shape):
    rows = history(2, 30, 6, absent=0.2, **shape)
    rows[20]["e1"], names = 1e9, experts_of(rows)
    forecasts = combine(rows, "--weights-out w.csv").forecasts
    weights = matrix(combine.read("w.csv"), names)
    mixed = np.nansum(weights * matrix(rows, names), 1)
    assert (weights >= 0).all()
    assert_allclose(weights.sum(1), 1)
    assert_allclose(np.sort(mixed.reshape(-1, len(shape.get("levels", "1")))).ravel(), forecasts)


def test_a_near_perfect_expert_is_trusted_from_the_third_round(combine):
    random = np.random.default_rng(0)
    y = 100 + random.normal(size=200).cumsum()
    x = y[:, None] + random.normal([0, 3, 3, 3, 3], [0.05, 0.5, 0.5, 0.5, 0.5], (200, 5))
    misses = combine(table(x, y)).forecasts - y
    assert (misses[2:] ** 2).sum() < (misses[:2] ** 2).sum() / 3


@pytest.mark.parametrize(("series", "merit"), [(9, 1), (25, 2), (121, 5)])
def test_an_expert_that_leads_the_right_way_in_many_series_gets_a_longer_leash(
    combine, series, merit
):
    """It has lost more than the median, but z is the root of the number of series."""
    rows = [
        {"date": day(t), "series": s, "y": 4, "a": 0, "b": 2, "c": 9}
        for t in range(2)
        for s in range(series)
    ]
    expected = (2 + 8 * (1.75 + 2 + (2 + merit / 4)) / 3) / 9
    assert combine(rows).forecasts[-1] == pytest.approx(expected, **NEAR)


def test_series_that_each_have_their_own_best_expert_free_them_all(combine):
    """Over all the series, no expert is better than another."""
    random = np.random.default_rng(2)
    errors = random.normal(size=(1000, 5)) + random.choice([-3, 3], (1000, 1))
    errors[np.arange(1000), np.arange(1000) % 5] = random.normal(0, 0.3, 1000)
    rows = table(50 + errors, np.full(1000, 50))
    rows = [{"date": day(i // 200), "series": i % 200} | row for i, row in enumerate(rows)]
    misses = combine(rows).forecasts - 50
    assert abs(misses[-200:]).mean() < 0.7 * abs(np.median(errors[-200:], 1)).mean()


def test_a_newcomer_moves_the_forecast_only_by_its_rank(combine):
    rows = history(3, 30, 5)
    near, far = (
        combine([*rows[:-1], rows[-1] | {"new": rows[-1]["y"] + lead}]) for lead in (10, 20)
    )
    assert far.summary["wild"] == 0
    assert near.forecasts[-1] == pytest.approx(far.forecasts[-1], **NEAR)


def test_many_short_series_lose_little_to_a_median_that_is_hard_to_beat(combine):
    """The series have units of their own, and the experts now and then miss by far."""
    random = np.random.default_rng(1)
    errors = random.normal(size=(600, 1)) + random.standard_t(2, (600, 8))
    units = np.tile(np.exp(random.normal(0, 3, 100)), 6)
    rows = table(units[:, None] * (50 + errors), units * 50)
    rows = [{"date": day(i // 100), "series": i % 100} | row for i, row in enumerate(rows)]
    misses = combine(rows).forecasts / units - 50
    assert abs(misses).mean() < 1.02 * abs(np.median(errors, 1)).mean()


def test_a_series_in_small_units_teaches_as_much_as_any(combine):
    rows = history(4, 30, series="ABC")
    numbers = ["y", *experts_of(rows)]
    units = np.tile([1, 1, 1e-6], 30)
    shrunk = [r | {k: r[k] * float(u) for k in numbers} for r, u in zip(rows, units, strict=True)]
    smaller = [r | {k: r[k] / 1e6 for k in numbers} if r["series"] == "C" else r for r in shrunk]
    result = combine(shrunk).forecasts
    assert_allclose(combine(smaller).forecasts / units**2, result / units, atol=1e-3)
    assert (
        abs(combine([r for r in rows if r["series"] != "C"]).forecasts - result[units == 1]).max()
        > 0.1
    )


@pytest.mark.parametrize("delay", [0, 2])
def test_quantile_levels_learn_together(combine, delay):
    rows = history(5, 20, series="AB", levels=(0.1, 0.5, 0.9), absent=0.15)
    result = combine(rows, f"--delay {delay} --weights-out w.csv")
    x, y = matrix(rows, experts_of(rows)), column(rows, "y")
    rule, notes = Default(4), []
    for t in range(20 + delay + 1):
        if t > delay:
            due = slice(6 * (t - delay - 1), 6 * (t - delay))
            rule.learn(notes[due], y[due])
        for i, row in list(enumerate(rows))[6 * t : 6 * t + 6]:
            notes.append(rule.forecast(x[i], f"pinball:{row['tau']}", row["series"], row["series"]))
    expected = np.sort(np.reshape([row.value for row in notes], (-1, 3))).ravel()
    assert_allclose(result.forecasts, expected, rtol=1e-8)
    for key, value in rule.certificate().items():
        assert result.summary["certificate"][key] == pytest.approx(value)
