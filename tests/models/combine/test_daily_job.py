"""Many short runs with a saved state give the forecasts of one long run.

test_mornings.c does the first two of these for every rule, and cuts at every row.
"""

import json
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from models.combine.tables import RULES, as_text, blind, column, day, history, outcomes, parse
from support import COMMAND, run

STATE = "--load state --save state"


def assert_same_certificate(first, second):
    for key in ("linearized_regret", "bound", "worst_case_bound"):
        assert first.summary["certificate"][key] == pytest.approx(
            second.summary["certificate"][key]
        )


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ({}, ""),
        ({"series": "AB", "levels": (0.1, 0.9)}, "--delay 2"),
        ({"series": "AB", "ahead": 3}, ""),
        ({"series": "AB", "levels": (0.2, 0.5, 0.8), "ahead": 2}, ""),
        ({"per_day": 2}, "--block day"),
    ],
)
@pytest.mark.parametrize("way", ["outcomes", "whole file"])
def test_every_morning_twice(combine, shape, options, way):
    rows = history(1, 8, absent=0.2, **shape)
    whole, lag = combine(rows, options), 3 if "delay" in options else 1
    made = np.array([row.get("cutoff", row["date"][:10]) for row in rows])
    for t, today in enumerate(sorted(set(made))):
        last = today if "ahead" in shape else day(t - lag)
        if way == "outcomes":
            known = outcomes([row for row in rows if row["date"][:10] <= last])
            table = blind(row for row, when in zip(rows, made, strict=True) if when == today)
            extra, expected = "", whole.forecasts[made == today]
            if known:
                extra = f"--outcomes {combine.write('outcomes.csv', known)}"
        else:
            table = [row for row, when in zip(rows, made, strict=True) if when <= today]
            table = [row if row["date"][:10] <= last else row | {"y": None} for row in table]
            extra, expected = "", whole.forecasts[made <= today]
        for state in (STATE if t else f"{options} --save state", STATE):
            result = combine(table, f"{extra} {state}")
            assert_allclose(result.forecasts, expected, rtol=1e-12, err_msg=today)
    combine.write("outcomes.csv", outcomes(rows))
    final = combine(None, f"--outcomes outcomes.csv {STATE}")
    assert final.summary["pending"] == 0
    assert_same_certificate(final, whole)
    assert final.summary["weights"] == pytest.approx(whole.summary["weights"])


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ({}, "--ignore date"),
        ({}, "--time none --block 3 --delay 1"),
        ({"series": "AB"}, "--block 2"),
        ({"per_day": 4}, "--block day"),
        ({"ahead": 2}, ""),
    ],
)
def test_the_input_may_be_cut_anywhere(combine, shape, options):
    rows = history(2, 14, absent=0.1, **shape)[:14]
    whole = combine(rows, options)
    for cut in (1, 6, 11):
        first = combine(rows[:cut], f"{options} --save state")
        second = combine(rows[cut:], "--load state")
        assert_allclose(np.r_[first.forecasts, second.forecasts], whole.forecasts, rtol=1e-12)
        assert_same_certificate(second, whole)
        assert second.summary["certificate"]["regret"] is None


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("shape", "options"),
    [({}, ""), ({"series": "AB", "ahead": 2}, ""), ({"per_day": 4}, "--block day --delay 1")],
)
def test_a_pipe_gives_what_a_file_gives(combine, rule, shape, options):
    rows, options = history(3, absent=0.3, **shape), f"{options} --rule {rule}"
    piped = run("combine", "-", "-o", "-", *options.split(), stdin=as_text(rows)).stdout
    assert_allclose(column(parse(piped), "forecast"), combine(rows, options).forecasts, rtol=1e-12)


def test_each_line_is_answered_before_its_outcome_is_sent(combine):
    rows = history(3, 12)
    asked, told = as_text(blind(rows)).splitlines(), as_text(rows).splitlines()
    words, answers = [COMMAND, "combine", "-", "-o", "-", "--quiet"], []
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        print(asked[0], file=child.stdin)
        for question, outcome in zip(asked[1:], told[1:], strict=True):
            for line in (question, outcome):
                print(line, file=child.stdin, flush=True)
                if not answers:
                    answers.append(child.stdout.readline())
                answers.append(child.stdout.readline())
    assert child.returncode == 0
    assert_array_equal(
        column(parse("".join(answers)), "forecast"), combine(rows).forecasts.repeat(2)
    )


def test_quantiles_on_a_pipe_do_not_cross():
    rows = history(4, levels=(0.4, 0.5, 0.6))
    for table in (rows, [rows[i + j] for i in range(0, len(rows), 3) for j in (2, 0, 1)]):
        piped = parse(run("combine", "-", "-o", "-", stdin=as_text(table)).stdout)
        piped.sort(key=lambda row: (row["date"], row["tau"]))
        assert (np.diff(column(piped, "forecast").reshape(-1, 3)) >= 0).all()


def test_repeated_keys_match_in_order(combine):
    rows = [row | {"date": day(i // 3)} for i, row in enumerate(history(5, 30))]
    whole = combine(rows)
    combine(rows[:12] + blind(rows[12:15]), "--save state")
    result = combine(rows[9:], STATE)
    assert_array_equal(result.forecasts, whole.forecasts[9:])
    assert_same_certificate(result, whole)


@pytest.mark.parametrize("rule", RULES)
def test_a_pending_row_may_be_replaced(combine, rule):
    rows = history(6, series="AB")
    whole = combine(rows, f"--rule {rule}")
    draft = [row | {"e0": 25, "e1": None} for row in blind(rows[40:42])]
    combine(rows[:40] + draft, f"--rule {rule} --save state")
    assert_allclose(combine(blind(rows[40:42]), STATE).forecasts, whole.forecasts[40:42], 1e-12)
    assert_allclose(combine(rows[40:], STATE).forecasts, whole.forecasts[40:], 1e-12)


def test_a_row_sent_with_its_outcome_supplies_only_that(combine):
    rows = history(7)
    combine(rows[:20] + blind(rows[20:21]), "--save state")
    hindsight = rows[20] | {"e0": rows[20]["y"]}
    assert_array_equal(
        combine([hindsight, *rows[21:]], STATE).forecasts, combine(rows).forecasts[20:]
    )


def test_rows_older_than_the_memory_are_skipped_with_a_warning(combine):
    rows = history(9)
    combine(rows[:30], "--remember 5 --save state")
    result, whole = combine(rows, STATE), combine(rows)
    assert "--remember" in result.warnings
    assert_array_equal(result.forecasts[26:], whole.forecasts[26:])
    assert_same_certificate(result, whole)


@pytest.mark.parametrize("ahead", [0, 2])
def test_outcomes_that_match_no_row_are_an_error(combine, ahead):
    rows = history(9, series=("1", "2"), ahead=ahead)
    combine.write("other.csv", [row | {"series": "0" + row["series"]} for row in outcomes(rows)])
    assert "is for '1' at" in combine.error(blind(rows), "--outcomes other.csv")
    combine.write("past.csv", outcomes(rows[:10]))
    assert not combine(blind(rows[40:]), "--outcomes past.csv").warnings


def test_a_row_replaced_after_later_outcomes_gets_a_warning(combine):
    rows = history(10)
    combine(rows[:10] + blind(rows[10:11]) + rows[11:], "--save state")
    assert not combine(blind(rows[10:11]), "--load state").warnings
    assert "later rounds" in combine(blind([rows[10] | {"e0": 20}]), "--load state").warnings


@pytest.mark.parametrize("options", ["", "--block 3"])
def test_a_sheet_may_list_the_coming_dates(combine, options):
    rows = history(10, 12)
    rows[4] = {"date": rows[4]["date"]}
    whole = combine(rows, options).forecasts
    for today in range(1, 13):
        sheet = rows[:today] + [{"date": row["date"]} for row in rows[today:]]
        result = combine(sheet, STATE if today > 1 else f"{options} --save state")
        assert_array_equal(result.forecasts[:today], whole[:today])
        assert today == 1 or not result.warnings


def test_one_unlucky_morning_is_no_cause_for_a_warning(combine):
    combine(history(10), "--save state")
    morning = {"date": day(40), "y": 20, "e0": 20.01, "e1": 20.05, "e2": 19.9, "e3": 22}
    assert not combine([morning], "--load state").warnings
    assert "e3" in combine([morning | {"e3": 22000}], "--load state").warnings
    assert "e9" in combine([morning | {"e9": 25}], "--load state").warnings


def test_a_late_row_is_played_with_a_warning(combine):
    rows = history(10)
    combine(rows[:10] + rows[11:], "--save state")
    result = combine(rows[10:11], STATE)
    assert result.warnings
    assert result.summary["scored"] == 1
    assert combine(rows[10:11], STATE).summary["scored"] == 0


@pytest.mark.parametrize(("shape", "options"), [({}, "--delay 8"), ({"ahead": 8}, "")])
def test_a_short_memory_loses_no_outcome_that_is_not_yet_due(combine, shape, options):
    rows = history(11, **shape)
    short, long = combine(rows, f"{options} --remember 2"), combine(rows, options)
    assert_array_equal(short.forecasts, long.forecasts)


@pytest.mark.parametrize(("blanks", "options"), [(0, ""), (1, "--wait 150"), (1, "--time none")])
def test_the_state_stops_growing(combine, tmp_path, blanks, options):
    sizes = []
    for times in (300, 3000):
        rows = [r | {"y": None} if i % 10 < blanks else r for i, r in enumerate(history(12, times))]
        combine(rows, f"{options} --save state")
        sizes.append((tmp_path / "state").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]


@pytest.mark.parametrize("rule", RULES)
def test_experts_are_matched_by_name(combine, rule):
    rows = history(13, experts=5)
    early = [{k: v for k, v in row.items() if k != "e4"} for row in rows[:20]]
    late = [{k: v for k, v in reversed(row.items()) if k != "e1"} for row in rows[20:]]
    expected = combine(early + late, f"--rule {rule}").forecasts[20:]
    combine(early, f"--rule {rule} --save state")
    shouted = [{f" {k.upper()}": v for k, v in row.items()} for row in late]
    assert_allclose(combine(shouted, "--load state").forecasts, expected, rtol=1e-10)


def test_tomorrow_may_have_no_column_of_outcomes(combine):
    rows = history(14)
    combine(rows[:-1], "--save state")
    tomorrow = {k: v for k, v in rows[-1].items() if k != "y"}
    assert combine([tomorrow], STATE).forecasts == combine(rows).forecasts[-1]


@pytest.mark.parametrize("option", ["--rule ogd", "--loss absolute", "--delay 1", "--block 2"])
def test_an_option_may_not_contradict_the_state(combine, option):
    combine(history(15), "--save state")
    assert option.split()[0] in combine.error(history(15), f"{STATE} {option}", status=2)


def test_a_failed_run_keeps_the_state(combine, tmp_path):
    rows = history(16)
    combine(rows[:20], "--save state")
    saved = (tmp_path / "state").read_bytes()
    assert "line 21" in combine.error([*rows[20:-1], rows[-1] | {"e2": "oops"}], STATE)
    assert (tmp_path / "state").read_bytes() == saved


def test_series_without_a_role_do_not_swap_their_outcomes(combine):
    north = {"date": day(0), "region": "N", "y": 1, "a": 1, "b": 3}
    south = {"date": day(0), "region": "S", "y": 100, "a": 100, "b": 300}
    combine(blind([north, south]), "--save state")
    assert not combine([north, south], "--load state").warnings
    assert "--series" in combine.error([south, north], "--load state")
    assert "--series" in combine.error([south], "--load state")
    assert "'region'" in combine([south | {"a": None, "b": None}], "--load state").warnings

    combine.write("truth.csv", f"date,region,y\n{day(0)},N,1\n")
    assert "--series" in combine.error(blind([north, south]), "--outcomes truth.csv")
    joined = combine(blind([north, south]), "--outcomes truth.csv --series region")
    assert_array_equal(column(joined.rows, "y"), [1, np.nan])


def test_a_waiting_row_sent_again_empty_keeps_its_forecast(combine):
    rows = history(17, 6)
    issued = combine(rows[:5] + blind(rows[5:]), "--save state").forecasts[-1]
    assert combine([{"date": rows[5]["date"], "e0": None}], STATE).forecasts == [issued]


def test_an_outcome_may_come_after_more_experts_have(combine):
    rows = history(18, 6)
    rows[0] |= {"e2": None, "e3": None}
    combine(blind(rows[:1]), "--save state")
    combine(blind(rows[1:]), STATE)
    words = ["combine", "-", "--load", "state", "--json"]
    piped = run(*words, stdin=as_text(rows[::-1]), cwd=combine.folder).stdout
    assert json.loads(piped)["baselines"] == pytest.approx(combine(rows).summary["baselines"])


def test_repeats_get_their_outcomes_by_their_forecasts_or_their_order(combine):
    rows = [row | {"date": day(0)} for row in history(19, 3)]
    bare = [{"date": day(0), "y": row["y"]} for row in rows]
    expected = combine(rows).summary
    for table in (blind(rows) + rows, blind(rows) + bare, [rows[0], *blind(rows[1:]), *rows[1:]]):
        assert combine(table).summary["mean_loss"] == pytest.approx(expected["mean_loss"])
    assert combine(blind(rows[:1]) + rows[1:]).summary["pending"] == 1


def test_a_day_that_comes_late_gets_a_warning(combine):
    rows = history(20, 12, per_day=2)
    combine(rows[:8] + rows[10:], "--block day --save state")
    assert "2 rows came after" in combine(rows[8:10], STATE).warnings


@pytest.mark.parametrize("ahead", [0, 1])
def test_times_may_differ_by_a_fraction_of_a_second(combine, ahead):
    rows = history(21, 9, ahead=ahead)
    keys = ["date", "cutoff"][: 1 + ahead]
    quick = [row | {k: f"2024-01-01 10:00:00.{row[k][-2:]}" for k in keys} for row in rows]
    assert_array_equal(combine(quick[::-1], "--block 1").forecasts[::-1], combine(rows).forecasts)
