"""A revised outcome is learned as if it had come first, and what was issued is judged by it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from certificate_support import check_certificates
from models.combine.tables import (
    RULES,
    as_text,
    blind,
    column,
    day,
    experts_of,
    history,
    matrix,
    outcomes,
    slopes,
)
from models.combine.test_regret_bounds import LOSSES, SHAPES, pick, spoil
from models.combine.test_version_1 import KEPT, PANEL

STATE = "--load state --save state"


def understated(rows, share=0.8):
    return [row | {"y": row["y"] and share * row["y"]} for row in rows]


def issued(result):
    return matrix(result.rows, ["forecast", "lower", "upper"])


@pytest.mark.parametrize("rule", RULES)
def test_the_next_forecasts_are_those_of_a_run_from_scratch(combine, rule):
    for seed, (shape, options) in enumerate(SHAPES):
        rows = history(seed, 24, 5, absent=0.5 * (seed % 2), **shape)
        cut, options = len(rows) * 2 // 3, f"{options} --rule {rule}"
        rows[: cut // 2] = [row | {"e4": None, "e0": row["e0"] or 20} for row in rows[: cut // 2]]
        first = combine(understated(rows[:cut]), f"{options} --save state")
        if seed % 2:
            combine(understated(rows[:cut], 1.3), STATE)
        if seed % 3:
            combine.write("outcomes.csv", outcomes(rows))
        table, extra = (blind(rows[cut:]), "--outcomes outcomes.csv") if seed % 3 else (rows, "")
        later = combine(table, f"{extra} {STATE} --strict")
        assert later.summary["revised"] == cut
        new = len(rows) - cut
        assert_allclose(later.forecasts[-new:], combine(rows, options).forecasts[cut:], rtol=1e-9)
        assert_array_equal(combine(rows, STATE).forecasts[:cut], first.forecasts)


def test_a_waiting_row_is_forecast_afresh(combine):
    first, second = (
        [{"date": day(t), "y": y if t < 2 else None, "a": 5, "b": 10} for t in range(3)]
        for y in (5, 10)
    )
    before = combine(first, "--save state").forecasts
    after = combine(second, STATE).forecasts
    assert_array_equal(after[:2], before[:2])
    assert after[2] == combine(second).forecasts[2] > 9.5


@pytest.mark.parametrize("cut", [15, 16, 17, 32, 33, 49])
def test_revisions_reach_as_far_back_as_the_memory(combine, cut):
    """Wherever the snapshots fall, and they last when those are replaced."""
    rows, options = history(3, 100, series="AB"), "--remember 15"
    start, cut = 2 * max(cut - 16, 0), 2 * cut
    combine(rows[:start] + understated(rows[start:cut]), f"{options} --save state")
    summary = combine(rows[:cut], STATE).summary
    assert (summary["revised"], summary["too_old"]) == (cut - start, start)
    for first in range(cut, 160, 20):
        combine(understated(rows[first : first + 20]), STATE)
        combine(rows[first : first + 20], STATE)
    expected = combine(rows, options).forecasts[first + 20 :]
    assert_allclose(combine(rows[first + 20 :], STATE).forecasts, expected, rtol=1e-9)


def test_rows_that_wait_across_a_snapshot_change_little(combine):
    rows, options = history(2, 80, series="AB", ahead=3), "--remember 20"
    combine(rows[:390] + understated(rows[390:420]), f"{options} --save state")
    forecasts = combine(rows[390:], STATE).forecasts[30:]
    assert_allclose(forecasts, combine(rows, options).forecasts[420:], atol=0.05)


def test_older_outcomes_are_counted_and_teach_nothing(combine):
    rows = history(4)
    combine(rows[:30], "--remember 5 --save state")
    combine.write("outcomes.csv", outcomes(understated(rows[:3]) + rows[24:]))
    result = combine(blind(rows[30:]), f"--outcomes outcomes.csv {STATE}")
    assert (result.summary["revised"], result.summary["too_old"]) == (0, 3)
    assert_array_equal(result.forecasts, combine(rows).forecasts[30:])


def test_a_rows_own_outcome_is_not_revised_by_the_table_of_outcomes(combine):
    rows = history(4)
    combine.write("outcomes.csv", outcomes(understated(rows)))
    combine(rows, "--outcomes outcomes.csv --save state")
    saved = (combine.folder / "state").read_bytes()
    assert combine(rows, f"--outcomes outcomes.csv {STATE}").summary["revised"] == 0
    assert (combine.folder / "state").read_bytes() == saved


def test_the_state_stops_growing(combine):
    rows, sizes = history(5, 400), []
    combine(rows[:16], "--remember 15 --interval 0.9 --save state")
    for end in range(48, 401, 32):
        combine(rows[end - 40 : end - 8] + understated(rows[end - 8 : end]), STATE)
        sizes.append((combine.folder / "state").stat().st_size)
    assert max(sizes[2:]) < 1.05 * sizes[1] < 25_000


def test_rows_of_one_time_in_another_order_are_no_revision(combine):
    rows = [{"date": day(t // 2), "y": t, "a": t + 1, "b": t - 2} for t in range(6)]
    combine(rows, "--save state")
    assert "another order" in combine.error(rows[1::-1], STATE)


def test_a_state_of_version_1_learns_revisions_from_then_on(combine):
    load = f"--load {KEPT}/combine-panel.bregman"
    first = combine(understated(PANEL[112:140]), f"{load} --save state").summary
    assert (first["revised"], first["too_old"]) == (0, 4)
    expected = combine(PANEL[116:], load).forecasts[-20:]
    assert_allclose(combine(PANEL[116:], STATE).forecasts[-20:], expected, rtol=2e-3)


@pytest.mark.parametrize("rule", RULES)
def test_the_certificate_and_the_coverage_hold_under_revisions(combine, rule):
    """Each part of a hostile table comes with new outcomes for some of the rows before it."""
    for seed, (shape, options) in enumerate(SHAPES):
        random = np.random.default_rng([seed, RULES.index(rule)])
        levels = "levels" in shape
        loss = "pinball" if levels else pick(random, LOSSES[:-1])
        rows = history(seed, 24, pick(random, [2, 3, 6]), absent=pick(random, [0, 0.4]), **shape)
        is_tame = seed % 2 == RULES.index(rule) % 2
        if not is_tame:
            spoil(random, rows)
        options += f" --rule {rule} --loss {loss} --save state"
        options += " --calibrate" if levels else " --interval 0.8"
        for part in (1, 2, 3):
            sent = rows[: len(rows) * part // 3]
            for row in sent:
                row["y"] = row["y"] and row["y"] * pick(random, [1, 1, 0.9, 1.1])
            words = ["combine", "-o", "out.csv", *(options if part == 1 else STATE).split()]
            summary = check_certificates(combine.folder, *words, stdin=as_text(sent)).summary
            assert all(
                b["coverage_by_update"] >= b["bound"] for b in summary["intervals"] if b["rows"]
            )
        assert summary["revised"] > 0
        if levels or not is_tame or summary["wild"] > 0:
            continue
        f, lower, upper = matrix(combine.read("out.csv"), ["forecast", "lower", "upper"]).T
        y, x = column(rows, "y"), matrix(rows, experts_of(rows))
        regret = np.nansum(slopes(loss, f, y)[:, None] * (f[:, None] - x), axis=0).max()
        reported = summary["certificate"]["linearized_regret"]
        assert reported >= regret if rule == "fixed-share" else reported == pytest.approx(regret)
        held = ((lower <= y) & (y <= upper))[~np.isnan(lower)]
        assert summary["intervals"][0]["coverage"] == pytest.approx(held.mean())


def test_learning_the_backfill_beats_ignoring_it(combine):
    """An outcome is first reported at 70%, and is whole three rounds later. e0 forecasts that first
    report."""
    rows = [row | {"e0": 0.7 * row["e0"]} for row in history(6, 30, series="ABC")]
    days = [rows[i : i + 3] for i in range(0, len(rows), 3)]
    forecasts = list(combine(blind(days[0]), "--interval 0.9 --save state").forecasts)
    before = []
    for t in range(1, len(days)):
        reports = [understated(days[t - age], 0.6 + age / 10) for age in (4, 3, 2, 1) if age <= t]
        result = combine([row for part in reports for row in part] + blind(days[t]), STATE)
        assert_array_equal(issued(result)[-6:-3], before or issued(result)[:3])
        before = list(issued(result)[-3:])
        forecasts += list(result.forecasts[-3:])
    y = column(rows, "y")
    learned, ignored, final = (
        np.mean((f - y)[30:] ** 2)
        for f in (forecasts, combine(understated(rows, 0.7)).forecasts, combine(rows).forecasts)
    )
    assert final < learned < ignored / 2
