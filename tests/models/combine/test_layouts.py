"""statsforecast's interval columns, and one file for each model."""

import pytest

from models.combine.tables import as_text, history
from support import run, run_json

ROWS = history(3, times=12, experts=3, series=["a", "b"], ahead=2)
EXPERTS = ["e0", "e1", "e2"]


def forecasts(*arguments, stdin=""):
    return run("combine", "--strict", "--quiet", "-o", "-", *arguments, stdin=stdin).stdout


def write(folder, tables):
    paths = [folder / f"{place}.csv" for place in range(len(tables))]
    for path, rows in zip(paths, tables, strict=True):
        path.write_text(as_text(rows))
    return paths


def only(rows, *kept):
    return [{k: v for k, v in row.items() if k in kept or k not in EXPERTS} for row in rows]


def with_intervals(rows, levels=("80", "99.5")):
    ends = [(e, side, level) for e in EXPERTS for side in ("lo", "hi") for level in levels]
    return [
        row
        | {f"{e}-{side}-{level}": row[e] + (3 if side == "hi" else -3) for e, side, level in ends}
        for row in rows
    ]


def test_the_ends_of_intervals_are_left_out_and_named(tmp_path):
    names = {"series": "unique_id", "date": "ds"}
    rows = [{names.get(k, k): v for k, v in row.items()} for row in ROWS]
    paths = write(tmp_path, [with_intervals(rows), rows])
    assert forecasts(paths[0]) == forecasts(paths[1])
    summary = run_json("combine", paths[0], "--experts", "e*")
    assert summary["experts"] == EXPERTS
    assert len(summary["left_out"]) == 12
    assert summary["left_out"]["e1-hi-99.5"] == "ends of intervals"


def test_the_ends_of_intervals_can_be_asked_for():
    summary = run_json("combine", "--experts", "*-hi-80", stdin=as_text(with_intervals(ROWS)))
    assert summary["experts"] == ["e0-hi-80", "e1-hi-80", "e2-hi-80"]


@pytest.mark.parametrize(
    "ends", ["e0_lo_95,e0_hi_95", "E0 Lo 95,E0 Hi 95", "e0_lower,e0_upper", "Lo.80,Hi.80"]
)
def test_intervals_may_be_spelt_otherwise(ends):
    low, high = ends.split(",")
    rows = [row | {low: row["e0"] - 3, high: row["e0"] + 3} for row in ROWS]
    assert forecasts(stdin=as_text(rows)) == forecasts(stdin=as_text(ROWS))


def test_a_name_alone_is_no_interval():
    assert run_json("combine", stdin="y,lo,hi,a,a_lower\n1,0,3,2,2.5\n")["left_out"] == {}
    assert run_json("combine", stdin="y,a,mix-hi-5,a-lo-pass\n1,2,3,2\n")["left_out"] == {}


def test_a_file_for_each_model_is_one_table(tmp_path):
    parts = [only(ROWS, "e0"), only(ROWS, "e1")[::-1], only(ROWS, "e2", "e1")]
    assert forecasts(*write(tmp_path, parts)) == forecasts(*write(tmp_path, [ROWS]))


def test_models_may_lack_rows_and_outcomes(tmp_path):
    whole = [row | {"e0": None} if t >= 40 else row for t, row in enumerate(ROWS)]
    whole[5] = whole[5] | {"e1": None}
    blind = [{k: v for k, v in row.items() if k != "y"} for row in only(whole, "e2")]
    first = [row | {"y": None} for row in only(ROWS[:40], "e0")]
    parts = [first, only(whole, "e1"), blind]
    assert forecasts(*write(tmp_path, parts)) == forecasts(*write(tmp_path, [whole]))


def test_two_constant_models_meet_in_the_middle(tmp_path):
    parts = [
        [{"date": f"2024-01-0{t}", "y": 15 if t < 3 else None, name: value} for t in (1, 2, 3)]
        for name, value in [("low", 10), ("high", 20)]
    ]
    lines = forecasts(*write(tmp_path, parts)).splitlines()[1:]
    assert [float(line.split(",")[-1]) for line in lines] == pytest.approx([15, 15, 15])


def test_the_same_file_twice_is_sent_again(tmp_path):
    summary = run_json("combine", *write(tmp_path, [ROWS, ROWS]))
    assert (summary["scored"], summary["repeated"]) == (len(ROWS), len(ROWS))


@pytest.mark.parametrize(("name", "words"), [("e1", "another value"), ("y", "another outcome")])
def test_files_that_disagree_are_refused(tmp_path, name, words):
    changed = [row | {name: 1} if t == 7 else row for t, row in enumerate(ROWS)]
    refusal = run("combine", *write(tmp_path, [ROWS, changed]), status=1).stderr
    assert "1.csv, line 9" in refusal
    assert words in refusal


@pytest.mark.parametrize(
    ("dropped", "remedy"), [({"series"}, "--series"), ({"series", "date", "cutoff"}, "--time")]
)
def test_files_without_keys_are_not_joined_by_their_order(tmp_path, dropped, remedy):
    rows = [{k: v for k, v in row.items() if k not in dropped} for row in ROWS]
    paths = write(tmp_path, [only(rows, "e0"), only(rows, "e1")])
    assert remedy in run("combine", *paths, status=1).stderr
