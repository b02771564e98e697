"""The comparison with the median. tests/stats/test_batch_means.c counts the test's false claims."""

import math
import re

import numpy as np
import pytest

from models.combine.tables import as_text, column, day, history
from support import run, run_json


def pinball(rows, forecasts):
    miss = forecasts - column(rows, "y")
    return ((miss > 0) - column(rows, "tau")) * miss


@pytest.mark.parametrize("options", ["", "--rule boa", "--calibrate"])
def test_the_figures_are_those_of_a_run_with_the_median(combine, options):
    rows = history(1, 20, series="ABC", levels=(0.2, 0.5, 0.8), ahead=3, absent=0.2)
    rows[200]["e1"] = 1e9
    result = combine(rows, options)
    ours = pinball(rows, result.forecasts)
    theirs = pinball(rows, combine(rows, "--rule median").forecasts)
    evidence = result.summary["evidence"]
    assert result.summary["baselines"]["median"] == pytest.approx(theirs.mean())
    assert (evidence["rows"], evidence["rounds"]) == (len(rows), 20)
    assert evidence["ratio"] == pytest.approx(ours.sum() / theirs.sum())
    labels = {"series": [row["series"] for row in rows], "horizon": np.arange(540) // 9 % 3 + 1}
    for key, label in labels.items():
        table = evidence[f"by_{key}"]
        parts = [np.array(label) == name for name in table[key]]
        assert table["rows"] == [180] * 3
        assert table["loss"] == pytest.approx([ours[part].mean() for part in parts])
        assert table["median"] == pytest.approx([theirs[part].mean() for part in parts])
    ratios = evidence["by_series"]["ratio"]
    assert ratios == sorted(ratios)
    assert evidence["better_series"] == sum(ratio < 1 for ratio in ratios)


def biased(times, biases):
    rng = np.random.default_rng(1)
    return [
        {"date": day(t), "y": float(rng.normal())} | dict(zip("abc", biases, strict=True))
        for t in range(times)
    ]


@pytest.mark.parametrize(
    ("times", "biases", "options", "verdict", "words"),
    [
        (120, (0, 2, 3), "", "better", "a gain beyond chance"),
        (8, (0, 2, 3), "", "undecided", "a gain that could still be chance"),
        (120, (0, 0, 6), "--rule mean", "worse", "worse beyond chance in the usual round"),
        (120, (0.1, 0.1, 0.1), "--rule mean", "undecided", "no difference"),
    ],
)
def test_the_verdict(combine, times, biases, options, verdict, words):
    rows = biased(times, biases)
    assert combine(rows, options).summary["evidence"]["verdict"] == verdict
    done = run("combine", *options.split(), stdin=as_text(rows))
    assert words in done.stdout + done.stderr


def test_copies_of_a_series_add_no_evidence(combine):
    rows = biased(100, (-2, 0.7, 1.3))
    copies = [row | {"series": f"s{i}"} for row in rows for i in range(20)]
    one, many = (combine(t, "--rule mean").summary["evidence"]["p_value"] for t in (rows, copies))
    assert one < 1
    assert many == pytest.approx(one)


def test_forecasts_that_overlap_count_for_less(combine):
    rows = biased(100, (-4, 2, 2))
    ahead = [row | {"cutoff": day(t - 10)} for t, row in enumerate(rows)]
    alone, delayed, early = (
        combine(table, f"--rule mean {options}").summary["evidence"]["p_value"]
        for table, options in [(rows, ""), (rows, "--delay 9"), (ahead, "")]
    )
    assert alone < 1e-3 < 0.05 < delayed
    assert early == pytest.approx(delayed)


@pytest.mark.parametrize(("better", "words"), [(16, "so many is"), (3, "so few is"), (12, None)])
def test_the_series_have_a_sign_test(combine, better, words):
    """The mean is 1 and the median 0. Two more series tie."""
    outcomes = [1] * better + [0] * (20 - better) + [0.5] * 2
    rows = [
        {"date": day(t), "series": f"s{i}", "y": y, "a": 0, "b": 0, "c": 3}
        for t in range(2)
        for i, y in enumerate(outcomes)
    ]
    evidence = combine(rows, "--rule mean").summary["evidence"]
    tail = sum(math.comb(20, k) for k in range(min(better, 20 - better) + 1))
    assert (evidence["better_series"], evidence["worse_series"]) == (better, 20 - better)
    assert evidence["series_p_value"] == pytest.approx(2 * tail / 2**20)
    done = run("combine", "--rule", "mean", stdin=as_text(rows))
    found = re.search(r"(so \w+ is) beyond chance, if the series", done.stdout + done.stderr)
    assert (found and found[1]) == words


@pytest.mark.parametrize("has_origins", [True, False])
def test_horizons_are_the_table_s_own_though_a_series_lacks_one(tmp_path, has_origins):
    """The mean misses by h + 2, and the median by h + 3. Horizon -1 comes last, in one series."""
    rows = [
        ({"cutoff": day(t + 1)} if has_origins else {})
        | {"date": day(t + 1 + h), "horizon": h, "series": series, "y": 0}
        | {"a": h + 3, "b": h + 3, "c": h}
        for t in range(12)
        for series in "AB"
        for h in range(-(t > 7 and series == "B"), 3)
    ]
    state = tmp_path / "state"
    run("combine", "--rule", "mean", "--save", state, stdin=as_text(rows[:36]))
    table = run_json("combine", "--load", state, stdin=as_text(rows[36:]))["evidence"]["by_horizon"]
    assert (table["horizon"], table["rows"]) == ([-1, 0, 1, 2], [4, 24, 24, 24])
    assert (table["loss"], table["median"]) == (pytest.approx([1, 4, 9, 16]), [4, 9, 16, 25])
    done = run("combine", "--rule", "mean", stdin=as_text(rows))
    assert "by horizon  -1: -75%, 0: -56%, 1: -44%, 2: -36%" in done.stdout + done.stderr


def test_a_horizon_that_begins_late_does_not_lengthen_the_step(combine):
    rows = [
        {"cutoff": day(t), "date": day(t + h), "horizon": h, "y": t + h, "a": t + h + 1, "b": t}
        for t in range(12)
        for h in range(1, 3 + (t > 1))
    ]
    bare = [{key: row[key] for key in row if key != "cutoff"} for row in rows]
    assert combine(bare).summary["rounds"] == 12
    assert list(combine(bare).forecasts) == list(combine(rows).forecasts)


def test_the_text_is_short_for_many_series():
    done = run("combine", stdin=as_text(history(1, 3, series=[f"s{i}" for i in range(500)])))
    assert " of 500, from " in done.stdout + done.stderr
    assert len(done.stdout + done.stderr) < 1500
