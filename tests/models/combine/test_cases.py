"""Small tables with known answers, and files as forecasters keep them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from models.combine.tables import RULES, column, day, experts_of, history, matrix
from support import run


@pytest.mark.parametrize("rule", RULES)
def test_the_others_stand_in_for_the_expert_with_all_the_weight(combine, rule):
    rows = [{"y": 5, "a": 5, "b": 9, "c": 11}] * 3000 + [{"y": 5, "b": 9, "c": 11}] * 2
    assert all(9 <= f <= 11 for f in combine(rows, f"--rule {rule}").forecasts[-2:])


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("empty", [["y"], ["e0", "e1", "e2", "e3"]])
def test_a_row_without_an_outcome_or_without_forecasts_teaches_nothing(combine, rule, empty):
    rows = history(1)
    result = combine([*rows[:9], rows[9] | dict.fromkeys(empty), *rows[10:]], f"--rule {rule}")
    expected = combine(rows[:9] + rows[10:], f"--rule {rule}").forecasts
    assert_array_equal(np.delete(result.forecasts, 9), expected)
    assert np.isnan(result.forecasts[9]) == (empty != ["y"])
    assert result.summary["pending" if empty == ["y"] else "empty"] == 1


def test_hourly_rows_need_a_word_on_how_they_were_made(combine):
    rows = history(2, per_day=24)
    for table in (rows, rows[::-1]):
        message = combine.error(table)
        assert "--block day" in message
        assert "--block 1" in message
    assert combine(rows, "--block 1").summary["rounds"] == 40
    assert combine(rows, "--delay 0").summary["rounds"] == 40
    assert combine(rows, "--block day").summary["rounds"] == 2


def test_daily_rows_with_a_time_of_day_are_not_hourly(combine):
    rows = history(2)
    timed = [row | {"date": row["date"] + " 09:30:00"} for row in rows]
    assert_array_equal(combine(timed).forecasts, combine(rows).forecasts)


def test_a_day_is_the_date_as_written(combine):
    times = [
        "26T23:00+02:00",
        "27T00:00+02:00",
        "27T02:00+02:00",
        "27T02:00+01:00",
        "28T00:00+01:00",
    ]
    rows = [r | {"date": f"2024-10-{t}"} for r, t in zip(history(3, 5), times, strict=True)]
    assert combine(rows, "--block day").summary["rounds"] == 3


def test_a_long_table_taken_for_a_wide_one_gets_a_warning(combine):
    assert "--long" in combine("time,model,y,value\n1,a,2,3\n1,b,2,5\n").warnings


@pytest.mark.parametrize("options", ["", "--time none"])
@pytest.mark.parametrize("empty", [[0], [5], [3, 4], [7, 8, 9, 10, 11, 12]])
def test_rows_without_forecasts_do_not_shift_the_blocks(combine, options, empty):
    rows = history(3, per_day=4)
    rows = [r | dict.fromkeys(experts_of(rows)) if i in empty else r for i, r in enumerate(rows)]
    expected = combine(rows, "--block day").forecasts
    assert_allclose(combine(rows, f"--block 4 {options}").forecasts, expected)
    combine(rows[: empty[0] + 1], f"--block 4 {options} --save state")
    assert_allclose(
        combine(rows[empty[0] + 1 :], "--load state").forecasts, expected[empty[0] + 1 :]
    )


def test_calendar_columns_are_no_experts(combine):
    rows = history(3)
    result = combine([row | {"Year": 2024, "hour": 7, "id": i} for i, row in enumerate(rows)])
    assert result.summary["experts"] == experts_of(rows)
    assert not result.warnings
    assert "anno" in combine([row | {"anno": 2024} for row in rows]).warnings


def test_percentage_loss(combine):
    assert combine("y,a,b\n-4,-2,-4\n", "--loss percentage").summary["mean_loss"] == 0.25
    assert "line 3" in combine.error("y,a,b\n1,2,3\n0,2,3\n", "--loss percentage")


@pytest.mark.parametrize("rule", RULES)
def test_quantiles_never_cross(combine, rule):
    rows = history(4, series="AB", levels=(0.6, 0.4, 0.5), ahead=2, absent=0.3)
    forecasts = combine(rows, f"--rule {rule}").forecasts.reshape(-1, 3)
    assert (np.diff(forecasts[:, [1, 2, 0]]) >= 0).all()


@pytest.mark.parametrize("rule", RULES)
def test_weights_give_the_forecast(combine, rule):
    rows = history(5, series="AB", absent=0.3)[::-1]
    result, names = combine(rows, f"--rule {rule} --weights-out w.csv"), experts_of(rows)
    weights, x = np.nan_to_num(matrix(combine.read("w.csv"), names)), matrix(rows, names)
    assert (weights >= 0).all()
    assert (weights[np.isnan(x)] == 0).all()
    assert_allclose(weights.sum(1), 1)
    assert_allclose(np.nansum(weights * x, 1), result.forecasts)
    assert_array_equal(result.forecasts, combine(rows, f"--rule {rule}").forecasts)


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule != "median"])
def test_the_summary_has_the_next_weights(combine, rule):
    """The default's depend on the row, so they are those of one on which the experts agree."""
    rows = history(6)
    weights = combine(rows[:-1], f"--rule {rule}").summary["weights"]
    if rule == "auto":
        rows[-1] |= dict.fromkeys(weights, rows[-1]["y"])
    combine(rows, f"--rule {rule} --weights-out w.csv")
    assert weights == pytest.approx({k: float(combine.read("w.csv")[-1][k]) for k in weights})


@pytest.mark.parametrize("options", ["", "--delay 3", "--block 7", "--rule adahedge"])
def test_the_trace_ends_at_the_certificate(combine, options):
    summary = combine(history(7, series="AB"), f"--trace trace.csv {options}").summary
    trace = combine.read("trace.csv")
    assert len(trace) == summary["rounds"]
    assert (column(trace, "linearized_regret") <= column(trace, "bound") + 1e-9).all()
    for key in ("linearized_regret", "bound"):
        assert column(trace, key)[-1] == pytest.approx(summary["certificate"][key])


@pytest.mark.parametrize("value", [1e30, -1e300, 9999999])
def test_one_absurd_forecast_is_set_aside(combine, value):
    rows = history(8)
    result = combine([*rows[:20], rows[20] | {"e1": value}, *rows[21:]])
    expected = combine([*rows[:20], rows[20] | {"e1": None}, *rows[21:]])
    assert result.summary["wild"] == 1
    assert_allclose(result.forecasts, expected.forecasts)


def test_several_files_are_played_in_order_of_time(combine):
    rows = history(9, series="AB")
    combine.write("a.csv", rows[::2])
    combine.write("b.csv", [dict(reversed(row.items())) for row in rows[1::2]])
    expected = combine(rows).forecasts
    assert_allclose(combine(None, "a.csv b.csv").forecasts, np.r_[expected[::2], expected[1::2]])


def test_overlapping_files_teach_each_row_once(combine):
    rows = history(9)
    combine.write("a.csv", rows[:25])
    combine.write("b.csv", rows[15:])
    result, whole = combine(None, "a.csv b.csv"), combine(rows)
    assert result.summary["mean_loss"] == whole.summary["mean_loss"]
    assert_array_equal(result.forecasts[25:], whole.forecasts[15:])


def test_a_cross_validation_frame(combine):
    rows = history(10, series=("1", "2"), ahead=3)
    names = {"series": "unique_id", "date": "ds", "e0": "AutoARIMA", "e1": "AutoETS"}
    frame = [{"": i} | {names.get(k, k): v for k, v in row.items()} for i, row in enumerate(rows)]
    order = sorted(range(len(rows)), key=lambda i: rows[i]["series"])
    result = combine([frame[i] for i in order])
    assert_allclose(result.forecasts, combine(rows).forecasts[order])
    assert set(result.rows[0]) == {"unique_id", "ds", "cutoff", "y", "forecast"}


@pytest.mark.parametrize("target", ["y", "value"])
def test_a_forecast_hub_with_a_file_for_each_model(combine, target):
    rows = history(11, 12, series=("01", "US"), levels=(0.25, 0.75), ahead=2, absent=0.2)
    for name in experts_of(rows):
        table = [
            {"model_id": name, "reference_date": r["cutoff"], "target": "wk inc flu hosp"}
            | {"horizon": 1, "target_end_date": r["date"], "location": r["series"]}
            | {"output_type": "quantile", "output_type_id": r["tau"], "value": r[name]}
            for r in rows
            if r[name] is not None
        ]
        combine.write(f"{name}.csv", table)
    truth = {(r["date"], r["series"]): r["y"] for r in rows}
    combine.write(
        "truth.csv", [{"date": d, "location": s, target: y} for (d, s), y in truth.items()]
    )
    options = "--long model_id,value --series location --quantile output_type_id"
    options += f" --target {target}"
    result = combine(None, f"e0.csv e1.csv e2.csv e3.csv {options} --outcomes truth.csv")
    keys = ("reference_date", "target_end_date", "location", "output_type_id")
    found = {tuple(row[k] for k in keys): float(row["forecast"]) for row in result.rows}
    ours = [found[r["cutoff"], r["date"], r["series"], str(r["tau"])] for r in rows]
    assert_allclose(ours, combine(rows).forecasts)


@pytest.mark.parametrize(
    "spell",
    [
        lambda t: t - 5,
        lambda t: f"{1990 + t // 4}Q{t % 4 + 1}",
        lambda t: f"{1990 + t // 12}-{t % 12 + 1:02}",
        lambda t: f"2024-W{t + 1:02}",
        lambda t: day(t).replace("-", ""),
        lambda t: ".".join(day(t).split("-")[::-1]),
    ],
)
def test_times_are_ordered_however_they_are_written(combine, spell):
    rows = history(12)
    spelt = [row | {"date": spell(t)} for t, row in enumerate(rows)]
    assert_array_equal(combine(spelt[::-1]).forecasts[::-1], combine(rows).forecasts)


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        ("a,b\n1,2\n", "", "--target"),
        ("y,actual,a\n1,2,3\n", "", "--target"),
        ("y\n1\n", "", "expert"),
        ("y,a\n1,2\n", "--experts b", "b"),
        ("y,a\n1,2\n1e80,2\n", "", "line 3"),
        ("y,a\n1,0.5\n2,0.5\n", "--loss log", "line 3"),
        ("y,a\n1,0.5\n1,50\n", "--loss log", "line 3"),
        ("y,a\n1,0.5\n1,-0.5\n", "--loss log", "line 3"),
        ("time,tau,y,a\n1,0.5,1,2\n1,50,1,2\n", "", "line 3"),
        ("date,y,a\n2024-01-01,1,2\n,1,2\n", "", "line 3"),
        ("time,m,y,v\n1,a,2,3\n", "--long m,v --experts b", "--experts"),
        ("time,m,y,v\n1,a,2,3\n1,a,2,4\n", "--long m,v", "line 3"),
    ],
)
def test_bad_tables_are_refused(combine, table, options, words):
    assert words in combine.error(table, options)


@pytest.mark.parametrize(
    "options",
    [
        "--loss pinball",
        "--loss pinball:1",
        "--rule x",
        "--block 0",
        "--delay -1",
        "--long a",
        "--block day",
    ],
)
def test_bad_options_are_refused(combine, options):
    assert options.split()[0] in combine.error("y,a\n1,2\n", options, status=2)


@pytest.mark.parametrize("command", ["combine", "portfolio"])
def test_a_damaged_state_is_refused(combine, tmp_path, command):
    combine.write("in.csv", history(13))
    run(command, "in.csv", "--save", "state", cwd=tmp_path)
    state = (tmp_path / "state").read_bytes()
    for at in range(0, len(state), len(state) // 9):
        for damaged in (state[:at], state[:at] + bytes([state[at] ^ 4]) + state[at + 1 :]):
            (tmp_path / "bad").write_bytes(damaged)
            assert "bad" in run(command, "in.csv", "--load", "bad", status=1, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("name", "values"), [("week", (3, 2, 1)), ("year", (2020, 2021, 2020, 2021))]
)
def test_periods_that_go_back_are_not_played_as_they_stand(combine, name, values):
    assert "--order" in combine.error([{name: value, "y": 1, "a": 1, "b": 3} for value in values])
    assert not combine([{"month": m, "y": 1, "a": 1, "b": 3} for m in (11, 12, 1, 2)]).warnings


@pytest.mark.parametrize("word", ["None", "-"])
def test_an_expert_lost_to_a_word_for_missing_gets_a_warning(combine, word):
    rows = history(1)
    assert "'e0'" in combine([row | {"e0": word} for row in rows[:30]] + rows[30:]).warnings
    assert not combine([row | {"code": "AB7"[i % 3]} for i, row in enumerate(rows)]).warnings


def test_row_labels_of_a_frame_that_was_saved_again_are_no_experts(combine):
    table = ",Unnamed: 0.1,Unnamed: 0,y,a,b\n0,0,0,1,2,3\n"
    assert combine(table).summary["experts"] == ["a", "b"]


def test_a_time_of_day_without_a_date_is_named(combine):
    assert "only a time of day" in combine.error("time,y,a\n07:00,1,2\n")


@pytest.mark.parametrize("option", ["--ignore", "--experts"])
def test_a_misspelt_model_gets_a_warning(combine, option):
    table = "date,model,value,y\n2024-01-01,ARIMA,1,2\n2024-01-01,ETS,3,2\n"
    assert "'arma'" in combine(table, f"--long model,value {option} ETS,ARMA").warnings
    assert not combine(table, f"--long model,value {option} ETS").warnings


def test_series_that_differ_only_in_capitals_get_a_warning_once(combine):
    rows = history(1, 4, series=("North", "South", "north"))
    assert "'north'" in combine(rows[:6], "--save state").warnings
    assert not combine([*rows[6:], rows[-1] | {"series": "East"}], "--load state").warnings
