"""What must not change a forecast: later outcomes, order, units, offsets and kernels."""

import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from models.combine.tables import RULES, as_text, day, experts_of, history
from support import run

# The table's shape, the options, and the last time whose outcome row number i (at time t) may know.
SCHEDULES = {
    "plain": ({}, "", lambda t: t - 1),
    "series": ({"series": "AB", "levels": (0.1, 0.5, 0.9)}, "", lambda t: t - 1),
    "delay": ({"series": "AB"}, "--delay 3", lambda t: t - 4),
    "block": ({}, "--block 5", lambda t: t // 5 * 5 - 1),
    "block and delay": ({}, "--block 3 --delay 2", lambda t: (t // 3 - 2) * 3 - 1),
    "day": ({"per_day": 4}, "--block day", lambda t: t // 4 * 4 - 1),
    "day and delay": ({"per_day": 4}, "--block day --delay 1", lambda t: t // 4 * 4 - 5),
}


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_an_outcome_is_used_when_it_is_known_and_never_before(combine, rule, schedule):
    shape, options, last_known = SCHEDULES[schedule]
    rows, options = history(1, absent=0.15, **shape), f"{options} --rule {rule}"
    times = sorted({row["date"] for row in rows})
    known = np.array([last_known(times.index(row["date"])) for row in rows])
    before = combine(rows, options).forecasts
    for t, outcome in [(0, -50), (14, None), (15, 1e12), (23, -50)]:
        changed = [row | {"y": outcome} if row["date"] >= times[t] else row for row in rows]
        after = combine(changed, options).forecasts
        assert_array_equal(after[known < t], before[known < t])
    if rule not in ("mean", "median"):
        first = known == known[known >= t].min()
        assert (after[first] != before[first]).any()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("options", ["", "--delay 2", "--block 3"])
def test_a_round_knows_no_outcome_timed_after_its_origin(combine, rule, options):
    rows = history(2, times=25, series="AB", ahead=4, absent=0.1)
    before = combine(rows, f"{options} --rule {rule}").forecasts
    for t in (2, 9, 16):
        changed = [row | {"y": -row["y"]} if row["date"] >= day(t) else row for row in rows]
        after = combine(changed, f"{options} --rule {rule}").forecasts
        early = np.array([row["cutoff"] < day(t) for row in rows])
        assert_array_equal(after[early], before[early])
        assert rule in ("mean", "median") or (after != before).any()


@pytest.mark.parametrize("rule", RULES)
def test_later_rows_and_later_experts_change_nothing(combine, rule):
    rows = history(3, experts=5)
    rows = [row | {"e3": None, "e4": None} for row in rows[:20]] + rows[20:]
    early = [{k: v for k, v in row.items() if v is not None} for row in rows[:20]]
    whole = combine(rows, f"--rule {rule}").forecasts
    assert_allclose(whole[:20], combine(early, f"--rule {rule}").forecasts, rtol=1e-12)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("loss", ["squared", "absolute", "percentage", "pinball:0.8"])
def test_column_order_units_and_offsets(combine, rule, loss):
    rows, options = history(4, 60, 6, "AB", absent=0.15), f"--rule {rule} --loss {loss}"
    expected, numbers = combine(rows, options).forecasts, ["y", *experts_of(rows)]
    backwards = [dict(reversed(row.items())) for row in rows]
    assert_allclose(combine(backwards, options).forecasts, expected, atol=1e-8, rtol=0)
    for scale, offset in [(1e9, 0), (1e-9, 0), (1e-40, 0), (1e40, 0), (1, 1e4), (1.8, -50)]:
        if offset == 0 or loss != "percentage":
            moved = [r | {k: r[k] and r[k] * scale + offset for k in numbers} for r in rows]
            forecasts = (combine(moved, options).forecasts - offset) / scale
            assert_allclose(forecasts, expected, atol=1e-6, rtol=0, err_msg=f"{scale}, {offset}")


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("shape", [{}, {"series": "ABC", "levels": (0.2, 0.8), "ahead": 2}])
def test_row_order(combine, rule, shape):
    rows = history(5, 20, absent=0.1, **shape)
    expected = combine(rows, f"--rule {rule}").forecasts
    for order in (range(len(rows))[::-1], random.Random(0).sample(range(len(rows)), len(rows))):
        result = combine([rows[i] for i in order], f"--rule {rule}")
        assert_allclose(result.forecasts, expected[order], rtol=1e-10)
        assert [row["date"] for row in result.rows] == [rows[i]["date"] for i in order]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kernels", ["avx2", "avx512"])
def test_kernel_paths_agree_with_the_portable_one(combine, rule, kernels):
    try:
        run("combine", "-", "--kernels", kernels, stdin=as_text(history(0, 2)))
    except AssertionError as refusal:
        assert "this processor has no" in str(refusal)
        pytest.skip(f"no {kernels} here")
    for experts, absent in [(1, 0), (3, 0), (8, 0.2), (9, 0), (37, 0.3), (130, 0.1)]:
        rows = history(6, 30, experts, absent=absent)
        ours, plain = (combine(rows, f"--rule {rule} --kernels {k}") for k in (kernels, "portable"))
        assert (ours.summary["kernels"], plain.summary["kernels"]) == (kernels, "portable")
        assert_allclose(ours.forecasts, plain.forecasts, rtol=1e-9)


@pytest.mark.parametrize(
    ("time", "later", "origins"),
    [
        ("2024Q1", "2024Q2", ["2024-01-15", "2024-03-30", "2024-03-31"]),
        ("2024Q1", "2024Q2", ["2024-01", "2024-02", "2024-03"]),
        ("2024-02", "2024-03", ["2024-01-31", "2024-02-28", "2024-02-29"]),
        ("2024-W02", "2024-W03", ["2024-01-07", "2024-01-13", "2024-01-14"]),
        ("2024-01-02", "2024-01-03", ["2024-01-01 00:00", "2024-01-02 23:59", "2024-01-03 00:00"]),
        ("2024-01-02", "2024-01-03", [f"2024-01-0{t}:00-08:00" for t in ("1T06", "2T23", "3T00")]),
    ],
)
@pytest.mark.parametrize("saved", [False, True])
def test_a_period_is_known_only_when_it_is_over(combine, time, later, origins, saved):
    rows = [{"cutoff": origin, "date": later, "y": None, "a": 1, "b": 3} for origin in origins]
    rows[0] |= {"date": time, "y": 1}
    if saved:
        combine(rows[:1], "--save state")
    during, after = (combine(rows[1:], "--load state") if saved else combine(rows)).forecasts[-2:]
    assert during == pytest.approx(2)
    assert after < 1.9


@pytest.mark.parametrize("horizons", [(0, 1, 2), (-2, -1, 0, 1)])
def test_a_time_that_is_still_forecast_is_not_known(combine, horizons):
    def forecasts(y):
        rows = [
            {"cutoff": t, "time": t + h, "y": y if t + h == 5 else 2, "a": 1, "b": 3}
            for t in range(12)
            for h in horizons
        ]
        return combine(rows).forecasts.reshape(12, -1)

    differ = (forecasts(1) != forecasts(3)).any(axis=1)
    assert differ.argmax() == 5 - min(horizons) + 1
