"""Which lines are rows, in every job; and what a terminal is shown of them."""

import os
import pty
import random
import subprocess

import pytest

from linear_support import results
from support import COMMAND, run, run_json

DATED = "".join(f"2024-01-0{day},{10 + day},{11 + day % 2},9.5\n" for day in range(1, 5))
LOG = "A,0.5,1\nB,0.5,1\nA,0.5,0\nB,0.5,1\n"
JOBS = {
    "combine": ("date,y,a,b\n", ",MW,MW,MW\n", DATED, "Alle,50,46,38\n"),
    "portfolio": ("date,A,B,C\n", ",EUR,USD,EUR\n", DATED, "Σ,50,46,38\n"),
    "play": ("date,a,b,c\n", "yyyy-mm-dd,[kg],[m],%\n", DATED, ",50,46,38\n"),
    "learn": ("shop,x,y\n", "-,m²,€\n", "a,5,1.50\nb,6,2.10\nc,3,4\n", "All,14,7.60\n"),
    "bandit play --rewards": ("a,b\n", "s,%\n", "0.5,0.25\n" * 4, "2,1\n"),
    "bandit evaluate --policy uniform": ("arm,probability,reward\n", ",,€\n", LOG, "Total,,3\n"),
}


def skipped(summary):
    return {item["line"]: item["reason"] for item in summary.pop("skipped_lines")}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("title", ["Shop report,March,2024,draft", "Report,March,final,draft"])
def test_titles_units_and_totals_are_skipped_and_named(job, title):
    names, units, rows, total = JOBS[job]
    title = ",".join(title.split(",")[: names.count(",") + 1]) + "\n"
    clean = run_json(*job.split(), stdin=names + rows)
    assert skipped(clean) == {}
    count = rows.count("\n")
    forms = [
        (names + units + rows, {2: "units"}),
        (names + rows + total + "\nSource: us\n", {count + 2: "total", count + 4: "note"}),
    ]
    if "play" not in job:  # whose columns may have any names
        forms += [(title + names + rows, {1: "title"})]
    for text, lines in forms:
        summary = run_json(*job.split(), stdin=text)
        assert (skipped(summary), summary) == (lines, clean), text


def test_the_summary_names_them_too():
    names, units, rows, total = JOBS["combine"]
    text = "Report\nDraft\n" + names + units + rows + total
    assert (
        "Skipped lines 1, 2 (title), 4 (units), 9 (total).\n" in run("combine", stdin=text).stdout
    )


@pytest.mark.parametrize(
    ("rows", "is_total"),
    [
        ("a,93,381.3 b,32,132.5 c,22,150.8 Total,101,263.3", False),
        ("a,93,381.3 b,32,132.5 All,125,513.8", True),
        ("a,1,1.33 b,1,1.33 c,1,1.33 Σ,3,4.00", True),  # rounded for display
        ("a,2024,5 b,2024,7 c,2024,4 Sum,2024,16", True),
        ("a,,-1.25 b,,3.5 c,,-0.75 Net,,1.5 ", False),  # as likely chance
        ("a,,-1.25 b,,3.5 c,,-0.72 Net,,1.53", True),
        ("a,1,2 b,2,4 c,3,6", False),
        ("a,10,5 b,20,7 Total,30,12", True),
        ("a,10,-5 b,20,7 c,5,1 Gesamt,11.67,3", True),  # beside a mean
        ("Shell,1,93 Eni,2,32 Total,3,100", False),
        ("Winter,1,2 Spring,2,4 Summer,3,6", False),
        ("a,0,0 b,7,9 Total,7,9", False),  # a single term is no sum
        ("a,0,0 b,0,0 c,0,0 d,0,0", False),
        ("a,1,1 a,1,1 a,2,2 a,4,4 a,8,8", False),
    ],
)
def test_a_total_is_known_by_its_sums(rows, is_total):
    text = "\n".join(["shop,x,y", *rows.split()])
    summary = run_json("learn", "--loss", "squared", stdin=text)
    assert summary["rounds"] == len(rows.split()) - is_total


@pytest.mark.parametrize("count", [1023, 1024, 1025, 10_000])
def test_a_total_is_found_wherever_the_batches_end(tmp_path, count):
    draw = random.Random(count).randint
    rows = [(draw(0, 9) or "", draw(-9, 99)) for _ in range(count)]
    rows.append((sum(x or 0 for x, _ in rows), sum(y for _, y in rows)))
    text = "".join(f"s{i},{x},{y}\n" for i, (x, y) in enumerate(rows))
    (tmp_path / "table.csv").write_text("shop,x,y\n" + text)
    summary = run_json("learn", tmp_path / "table.csv", "--loss", "squared")
    assert (summary["rounds"], skipped(summary)) == (count, {count + 2: "total"})


def test_a_total_below_years_leaves_them_times():
    text = "year,y,a,b\n2023,10,11,9\n2022,12,11,13\n2021,11,10,12\n"
    assert results("combine", "/dev/stdin", stdin=text + "Total,33,32,34\n") == results(
        "combine", "/dev/stdin", stdin=text
    )


def test_a_last_row_that_is_no_sum_and_no_date_is_an_error():
    text = "date,y,a,b\n" + DATED + "Total,1,2,3\n"
    assert "line 6" in run("combine", stdin=text, status=1).stderr


def test_a_first_row_with_a_name_is_not_taken_for_units():
    text = "name,x,y\nAnn,absent,absent\nBob,1,2\nCy,2,3\n"
    assert "line 2" in run("learn", stdin=text, status=1).stderr


@pytest.mark.parametrize(
    ("names", "rows", "answers"),
    [
        ("a,b", "1,2\n,\n3,4\n", "1,2 NA,NA 3,4"),
        ("a,b", ",\n,\n1,2\n,\n,\n\n", "NA,NA NA,NA 1,2"),
        ("a,b", "1,2\n\n3,4\n,\nSource: us\n", "1,2 3,4"),
        ("a", "1\n\n3\n\n\n", "1 NA 3"),
        ("a", '1\n""\n', "1 NA"),
    ],
)
def test_predict_answers_each_row_within_the_table(tmp_path, names, rows, answers):
    ones = "1," * len(names.split(","))
    run("learn", "--save", tmp_path / "model", stdin=f"{names},y\n{ones}2.5\n{ones}3.5\n")
    got, expected = (
        results("predict", tmp_path / "model", "/dev/stdin", stdin=f"{names}\n{text}")
        for text in (rows, answers.replace(" ", "\n"))
    )
    assert got == expected and len(got) == len(answers.split())


def test_an_empty_row_is_answered_as_it_arrives(tmp_path):
    run("learn", "--save", tmp_path / "model", stdin="a,b,y\n1,2,2.5\n2,1,3.5\n")
    assert len(results("predict", tmp_path / "model", "-", stdin="a,b\n1,2\n,\n")) == 2


def test_a_terminal_is_shown_an_escape_sequence_as_text():
    text = "id,x,y\n\x1b[2J\u009b©\x07,1,2.5\n"
    words = ["learn", "--id", "id", "-o", "-", "--quiet"]
    screen, terminal = pty.openpty()
    subprocess.run([COMMAND, *words], input=text.encode(), stdout=terminal, check=True)
    os.close(terminal)
    shown = b""
    while shown.count(b"\n") < 2:
        shown += os.read(screen, 1000)
    os.close(screen)
    assert "\n\\x1b[2J\\x9b©\\x07," in shown.decode()
    assert "\n\x1b[2J\u009b©\x07," in run(*words, stdin=text).stdout


def test_a_wide_table_has_a_total_too():
    draw = random.Random(0).randint
    rows = [[draw(10, 99) for _ in range(100)] for _ in range(5)]
    rows = [[f"c{i}" for i in range(100)], *rows, map(sum, zip(*rows, strict=True))]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    assert skipped(run_json("play", stdin=text)) == {7: "total"}
