"""The jobs know the time by the same names, and a missing cell by the same marks."""

import pytest

from support import run, run_json

TIME_NAMES = ["date", "dates", "DateTime", "time", "timestamp", "ds", "target_end_date"]
MARKS = ["NA", "n/a", "NaN", "NULL", "#N/A", "#NV", "#N/D", "#N/B", "#I/T", "#Н/Д", "\\N", "<NA>"]


@pytest.mark.parametrize("name", TIME_NAMES)
def test_a_time_is_known_by_its_name_alone(name):
    """These times are plain numbers, which would otherwise be played, and they run backwards."""
    prices = f"a,b,{name}\n40,10,3\n20,10,2\n10,10,1\n"
    held = run_json("portfolio", "--prices", "--rule", "hold", stdin=prices)
    assert held["assets"] == ["a", "b"]
    assert held["wealth"] == pytest.approx((4 + 1) / 2)

    combined = run_json("combine", stdin=f"y,a,b,{name}\n1,1,2,3\n2,2,1,2\n3,3,1,1\n")
    assert combined["experts"] == ["a", "b"]
    assert combined["options"]["time"] == name.lower()

    played = run_json("bandit", "play", "--rewards", stdin=f"a,b,{name}\n1,0,3\n0,1,2\n")
    assert list(played["arms"]) == ["a", "b"]


def test_a_file_with_datetimes_is_learned_once(tmp_path):
    table = "datetime,y,a,b\n2024-01-01,1,1,2\n2024-01-02,2,2,1\n"
    run("combine", "--save", tmp_path / "state", stdin=table)
    again = run_json("combine", "--load", tmp_path / "state", stdin=table)
    assert (again["repeated"], again["lifetime_rounds"]) == (2, 2)


def test_two_names_for_the_time_are_a_question():
    table = "date,datetime,y,a\n2024-01-01,2024-01-01 09:00,1,2\n"
    assert "choose with --time" in run("combine", stdin=table, status=1).stderr
    assert "--ignore" in run("portfolio", stdin=table, status=1).stderr


@pytest.mark.parametrize(
    "job",
    [["combine"], ["portfolio", "--prices"], ["learn"], ["bandit", "play", "--rewards"]],
    ids=lambda job: job[0],
)
def test_a_mark_is_an_empty_cell(job):
    def results(cell):
        table = f"y,a,b\n0.3,0.25,0.75\n0.75,{cell},0.5\n0.25,0.5,0.25\n0.5,0.75,1\n"
        return run(*job, "-o", "-", stdin=table).stdout

    empty = results("")
    assert empty != results("0.125")
    for mark in MARKS:
        assert results(mark) == empty, mark


def test_a_missing_header_is_named_before_any_cell_is_judged():
    table = "1,2\n3,March\n5,6\n"
    assert "need names" in run("combine", "--header", "no", stdin=table, status=1).stderr
