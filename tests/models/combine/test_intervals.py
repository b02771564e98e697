"""--interval and --calibrate: their widths, their bound on misses, and what they may know."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from learners.experts.test_reference import reference  # noqa: F401
from models.combine.tables import (
    as_probabilities,
    blind,
    column,
    day,
    history,
    matrix,
    outcomes,
)
from models.combine.test_version_1 import FORECASTS
from support import SHARED, needs_shared

STATE = "--load state --save state"
LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
SHAPES = [
    ({}, "--interval 0.9"),
    ({"series": "AB", "ahead": 3}, "--interval 0.8"),
    ({"series": "AB", "per_day": 3}, "--interval 0.9 --block day"),
    ({"series": "AB", "levels": LEVELS, "ahead": 2}, "--calibrate"),
    ({"levels": (0.1, 0.9)}, "--calibrate --rule mlpol"),
]


def issued(result):
    return matrix(result.rows, ["forecast", "lower", "upper"])


def test_a_worked_example(combine):
    """At α = 1/4 the factors are 4^(1/(n + 2)) − 1. The first outcome misses, and counts as 16."""
    rows = [{"y": y, "a": 8, "b": 12} for y in (110, 11, None)]
    result = combine(rows, "--rule mean --interval 0.75")
    rate = 0.03 / np.sqrt(3 / 16)
    radii = [
        4,
        np.exp(rate * 0.75) * (4 ** (1 / 3) - 1) * (16 + 4),
        np.exp(rate * 0.5) * (4 ** (1 / 4) - 1) * (16 + 1 + 4),
    ]
    assert list(result.rows[0]) == ["y", "forecast", "lower", "upper"]
    assert_allclose(issued(result), [[10, 10 - radius, 10 + radius] for radius in radii])
    assert result.summary["intervals"] == [
        {"nominal": 0.75, "rows": 2, "coverage": 0.5, "coverage_by_update": 0.5, "bound": 0.5}
    ]


def test_a_worked_example_of_quantiles(combine):
    """Only the inner pair misses, again and again, until it pushes the outer one out."""
    ladder = {0.1: 7.8, 0.25: 8, 0.5: 10, 0.75: 11, 0.9: 15}
    rows = [
        {"date": day(t), "tau": q, "y": 13, "a": x} for t in range(4) for q, x in ladder.items()
    ]
    result = combine(rows, "--calibrate")
    inner, outer = np.exp(0.03 * np.arange(4)), np.exp(-0.015 * np.arange(4))
    sides = [-np.maximum(2.2 * outer, 2 * inner), -2 * inner, 0 * inner, inner, 5 * outer]
    expected = 10 + np.array(sides).T.ravel()
    assert_allclose(result.forecasts, expected)
    assert [band["coverage"] for band in result.summary["intervals"]] == [0, 1]
    pinball = ((expected > 13) - column(rows, "tau")) * (expected - 13)
    assert result.summary["mean_loss"] == pytest.approx(pinball.mean())
    assert result.summary["certificate"] == combine(rows).summary["certificate"]


def test_quantiles_are_stretched_below_0_only_once_an_outcome_has_been(combine):
    ladder = {0.1: 0.1, 0.5: 5, 0.9: 6}
    rows = [
        {"date": day(t), "tau": q, "y": y, "a": x}
        for t, y in enumerate([9, 9, -1, 9])
        for q, x in ladder.items()
    ]
    lowest = combine(rows, "--calibrate").forecasts[::3]
    assert_allclose(lowest, [0.1, 0, 0, 5 - 4.9 * np.exp(3 * 0.06)])


def test_a_side_without_width_teaches_nothing(combine):
    ladder = {0.1: 0, 0.5: 0, 0.9: 2}
    rows = [
        {"date": day(t), "tau": q, "y": -1, "a": x} for t in range(4) for q, x in ladder.items()
    ]
    result = combine(rows, "--calibrate")
    assert_array_equal(result.forecasts, column(rows, "a"))
    assert result.summary["intervals"][0]["rows"] == 0


def test_no_interval_is_issued_without_a_scale(combine):
    result = combine([{"y": y, "a": 5} for y in (5, 7, 6)], "--interval 0.9")
    assert list(np.isnan(column(result.rows, "lower"))) == [True, True, False]


def test_probabilities_stay_probabilities(combine):
    ends = issued(combine(as_probabilities(history(1)), "--loss log --interval 0.9"))
    assert (ends.min(), ends.max()) == (0, 1)


def hostile(random, rows, kind):
    times = np.arange(len(rows))
    errors = [
        random.standard_cauchy(len(rows)),
        1.02**times * random.choice([-1, 1], len(rows)),
        random.normal(size=len(rows)) * np.where(times // 150 % 2, 1e6, 1e-3),
        np.where(random.random(len(rows)) < 0.3, 1e30, 0),
    ][kind]
    unknown = random.random(len(rows)) < 0.1
    return [
        row | {"y": None if gone else row["y"] + float(error)}
        for row, error, gone in zip(rows, errors, unknown, strict=True)
    ]


@pytest.mark.parametrize("seed", range(16))
def test_misses_keep_their_bound_on_hostile_data(combine, seed):
    """All is worked out from the output: each update's share of misses, and so U and ρ."""
    random = np.random.default_rng(seed)
    per_day, delay, alpha = 1 + seed // 4 % 2, 5 * (seed // 8), random.choice([0.5, 0.25, 0.1])
    rows = history(seed, 150 * per_day, series="ABC", per_day=per_day, absent=0.3)
    rows = hostile(random, rows, seed % 4)
    result = combine(rows, f"--interval {1 - alpha} --block day --delay {delay}")
    (_, lower, upper), y = issued(result).T, column(rows, "y")
    shape, rate = (150, per_day, 3), 0.03 / np.sqrt(alpha * (1 - alpha))
    judged = ~np.isnan(y + lower).reshape(shape)
    missed = ((y < lower) | (y > upper)).reshape(shape)
    updates, shares = judged.any(2), missed.sum(2) / np.maximum(judged.sum(2), 1)
    logs = np.zeros((151, per_day))
    for t in range(150):
        logs[t + 1] = np.maximum(-5, logs[t] + updates[t] * rate * (shares[t] - alpha))
    (band,) = result.summary["intervals"]
    assert band["coverage"] == pytest.approx(1 - missed.sum() / judged.sum())
    assert band["coverage_by_update"] == pytest.approx(1 - shares[updates].mean())
    assert band["bound"] == pytest.approx(1 - alpha - logs[-1].sum() / rate / updates.sum())
    assert band["coverage_by_update"] >= band["bound"]

    stretches = np.exp(logs[np.maximum(np.arange(150) - delay, 0)])[..., None]
    over_base = (abs(2 * y - lower - upper) / (upper - lower)).reshape(shape) * stretches
    most = np.maximum(0, np.log(np.nanmax(over_base, (0, 2))) + rate * (delay + 1))
    assert 1 - band["coverage_by_update"] <= alpha + most.sum() / rate / updates.sum()


def test_the_bound_is_slack_once_the_stretch_has_met_its_floor(combine):
    rows = [{"y": 10, "a": 8, "b": 12}] * 1000
    (band,) = combine(rows, "--rule mean --interval 0.5").summary["intervals"]
    assert (band["coverage"], band["bound"]) == (1, pytest.approx(0.5 + 5 / 0.06 / 1000))


@pytest.mark.parametrize("spread", [0.1, 10])
def test_quantiles_of_the_wrong_width_come_to_hold_their_share(combine, spread):
    rows = [
        {"date": day(t), "tau": q, "y": float(y), "a": spread * (q - 0.5)}
        for t, y in enumerate(np.random.default_rng(1).normal(size=1500))
        for q in LEVELS
    ]
    result = combine(rows, "--calibrate --delay 3")
    ladders, y = result.forecasts.reshape(-1, 5), column(rows, "y")[::5]
    assert (np.diff(ladders) >= 0).all()
    for band, i in zip(result.summary["intervals"], (1, 0), strict=True):
        held = (ladders[:, i] <= y) & (y <= ladders[:, 4 - i])
        assert band["coverage"] == pytest.approx(held.mean())
        assert band["coverage"] >= band["bound"] - 1e-12
        assert held[500:].mean() == pytest.approx(band["nominal"], abs=0.02)


@pytest.mark.parametrize(("shape", "options"), SHAPES)
def test_day_by_day_is_one_run(combine, shape, options):
    rows = history(1, 9, absent=0.2, **shape)
    whole = combine(rows, options)
    made = np.array([row.get("cutoff", row["date"][:10]) for row in rows])
    for t, today in enumerate(sorted(set(made))):
        last = today if "ahead" in shape else day(t - 1)
        known = outcomes([row for row in rows if row["date"][:10] <= last])
        extra = f"--outcomes {combine.write('outcomes.csv', known)}" if known else ""
        table = blind(row for row, when in zip(rows, made, strict=True) if when == today)
        result = combine(table, f"{extra} {STATE}" if t else f"{options} --save state")
        assert_array_equal(issued(result), issued(whole)[made == today], today)
        again = combine(table, f"{extra} --load state")
        assert_allclose(issued(again), issued(result), rtol=1e-12)
    final = combine(rows, STATE)
    assert_array_equal(issued(final), issued(whole))
    for key in "intervals", "evidence":
        assert final.summary[key] == whole.summary[key]


def test_a_round_may_be_cut_between_its_steps(combine):
    rows, options = history(2, 12, series="AB", per_day=4), "--interval 0.9 --block day"
    combine(rows[:13], f"{options} --save state")
    assert_array_equal(issued(combine(rows[13:], STATE)), issued(combine(rows, options))[13:])


@pytest.mark.parametrize(("shape", "options"), SHAPES)
def test_no_interval_knows_a_later_outcome(combine, shape, options):
    rows, first_changed = history(2, 18, absent=0.2, **shape), day(4)
    changed = [row | {"y": row["y"] + 50 * (row["date"] >= first_changed)} for row in rows]
    ignorant = np.array(
        [r["cutoff"] < first_changed if "cutoff" in r else r["date"] < day(5) for r in rows]
    )
    before, after = (issued(combine(t, options)) for t in (rows, changed))
    assert_array_equal(before[ignorant], after[ignorant])
    assert not np.array_equal(before[~ignorant], after[~ignorant], equal_nan=True)


def test_intervals_can_be_turned_on_later_and_change_no_forecast(combine):
    rows = history(3)
    combine(rows[:19] + blind(rows[19:20]), "--save state")
    result = combine(rows[19:], f"--interval 0.9 {STATE}")
    assert_array_equal(result.forecasts, combine(rows).forecasts[19:])
    assert list(np.isnan(column(result.rows, "lower"))) == [True] + [False] * 20
    assert result.summary["intervals"][0]["rows"] == 20
    assert "contradicts the saved state" in combine.error(rows, f"--interval 0.8 {STATE}", 2)


def test_a_state_of_version_1_can_be_calibrated(combine):
    load = f"--load {Path(__file__).with_name('version_1')}/combine.bregman"
    plain, result = (combine(FORECASTS[14:], f"{load} {more}") for more in ("", "--calibrate"))
    assert result.summary["intervals"][0]["rows"] == 5
    assert_array_equal(result.forecasts[:6], plain.forecasts[:6])  # it has a delay of 2
    widths = [np.diff(run.forecasts[6:8]) for run in (result, plain)]
    assert_allclose(widths[0], np.exp(-0.03) * widths[1])


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ({}, "--interval 90", "such as 0.9 for 90%"),
        ({}, "--interval 0.8,0.9", "one share"),
        ({}, "--calibrate", "use --interval 0.9"),
        ({"levels": LEVELS}, "--interval 0.9", "use --calibrate"),
    ],
)
def test_options_that_do_not_suit_are_refused(combine, shape, options, words):
    rows = history(1, 3, **shape)
    combine(rows, "--save state")
    for state in "", STATE:
        assert words in combine.error(rows, f"{options} {state}", 2)


def test_levels_without_a_pair_draw_a_warning(combine):
    assert "pair of levels" in combine(history(1, levels=(0.2, 0.7)), "--calibrate").warnings


@needs_shared
@pytest.mark.parametrize(
    ("shape", "delay"),
    [({}, 0), ({"series": "AB", "per_day": 4}, 2), ({"series": "ABC", "ahead": 3}, 0)],
)
@pytest.mark.parametrize("levels", [(), LEVELS])
def test_against_a_slow_implementation(combine, reference, tmp_path, shape, delay, levels):  # noqa: F811
    """It is given our unstretched forecasts, so that only the intervals are compared."""
    table, block = history(4, absent=0.15, levels=levels, **shape), "day" * ("per_day" in shape)
    options = f"--delay {delay} --block {block or 1}"
    plain = combine(table, options).forecasts
    result = combine(table, f"{options} {'--calibrate' if levels else '--interval 0.9'}")
    rows = reference.read(str(tmp_path / "in.csv"), block=block)
    assert_agreement(reference, rows, plain, result, delay)


@needs_shared
def test_against_it_on_a_panel(combine, reference):  # noqa: F811
    path = str(SHARED / "data/panels/tourism_quarterly.csv.gz")
    result = combine(None, f"{path} --interval 0.9 --rule median")
    assert_agreement(reference, reference.read(path), result.forecasts, result, 0)


def assert_agreement(slow, rows, forecasts, result, delay):
    given = {id(row): forecast for row, forecast in zip(rows, forecasts, strict=True)}

    class Replay(slow.Combiner):
        def forecast(self, row):
            if result.summary["options"]["rule"] == "auto":
                super().forecast(row)  # which sets wild experts aside
            row.value = given[id(row)]

        def learn(self, rows):
            if result.summary["options"]["rule"] == "auto":
                super().learn(rows)

    slow.Combiner = Replay
    bands = slow.Calibration() if rows[0].tau else slow.Intervals(0.9)
    slow.play(rows, "squared", delay, bands)
    f, radius = np.array([(row.published, row.radius) for row in rows]).T
    assert_allclose(issued(result), np.c_[f, f - radius, f + radius], rtol=1e-9, atol=1e-9)
    for band in result.summary["intervals"]:
        same = [s for s in bands.stretches.values() if np.isclose(1 - s.alpha, band["nominal"])]
        bound = 1 - sum(s.most_shares for s in same) / sum(s.updates for s in same)
        assert band["bound"] == pytest.approx(bound)
