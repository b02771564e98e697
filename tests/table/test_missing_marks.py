"""The marks for a missing cell, --missing, and cells that only look like marks."""

import csv
import io

import pytest

from support import run, run_json

JOBS = [["combine"], ["portfolio", "--prices"], ["learn"], ["bandit", "play", "--rewards"]]
each_job = pytest.mark.parametrize("job", JOBS, ids=lambda job: job[0])


def results(job, cell, *options, first="0.25"):
    table = f"y,a,b\n0.3,{first},0.75\n0.75,{cell},0.5\n0.25,0.5,0.25\n0.5,0.75,1\n"
    return run(*job, *options, "-o", "-", stdin=table).stdout


def column(text, name):
    return [row[name] for row in csv.DictReader(io.StringIO(text))]


@each_job
@pytest.mark.parametrize("mark", ["?", "."])
def test_a_question_mark_and_a_lone_point_are_missing_among_numbers(job, mark):
    assert results(job, mark) == results(job, "") != results(job, "0.125")


@pytest.mark.parametrize("mark", ["?", "."])
def test_a_column_that_is_mostly_marks_still_holds_numbers(mark):
    rows = "".join(f"{mark if i % 5 < 4 else i / 8},{i / 4}\n" for i in range(50))
    summary = run_json("learn", stdin="x,y\n" + rows)
    assert (summary["columns"]["x"], summary["missing"]) == ("number", 40)


def test_a_lone_point_among_text_is_a_value():
    rows = "".join(f"{word},{word}\n" for word in [".", "noun", "verb"] * 9)
    summary = run_json("learn", stdin="word,label\n" + rows)
    assert sorted(summary["classes"]) == [".", "noun", "verb"]
    assert "word=." in [feature["name"] for feature in summary["heaviest"]]
    only = run_json("learn", "--categorical", "x", stdin="x,y\n.,1.5\n.,2.5\n")
    assert (only["features"], only["missing"]) == (1, 0)


@each_job
@pytest.mark.parametrize("cell", ["-999", "-999.0", "-9.99e2", "n.a.", "N.A."])
def test_missing_adds_a_mark(job, cell):
    assert results(job, cell, "--missing", "-999", "--missing", "n.a.") == results(job, "")
    assert results(job, cell, "--missing", "n.a.,-999") == results(job, "")


def test_a_mark_matches_a_number_with_a_decimal_comma_and_is_counted():
    summary = run_json("learn", "--missing", "-999", stdin="x;y\n1,5;2,5\n-999,0;1,5\n2,5;-999\n")
    assert (summary["missing"], summary["labelled"]) == (2, 2)


def test_a_log_and_the_bare_game_take_it_too():
    log = "arm,probability,reward,age\n" + "a,0.5,1,30\nb,0.5,0,{}\na,0.5,0,35\n"
    for job in ["learn"], ["evaluate", "--policy", "arm:a"]:
        marked = run_json("bandit", *job, "--missing", "unknown", stdin=log.format("unknown"))
        assert marked["missing"] == 1
    game = ["play", "--set", "ball:1"]
    empty = run(*game, stdin="a,b\n1,2\n,1\n", status=1).stderr
    assert run(*game, "--missing", "-999", stdin="a,b\n1,2\n-999,1\n", status=1).stderr == empty


def test_keys_and_times_are_never_marks():
    table = "time,series,y,a\n0,0,1,2\n1,0,0,3\n2,0,2,1\n"
    out = run("combine", "--series", "series", "--missing", "0", "-o", "-", stdin=table).stdout
    assert column(out, "time") == ["0", "1", "2"]
    assert column(out, "series") == ["0"] * 3
    assert column(out, "y") == ["1", "", "2"]


@each_job
def test_a_saved_model_remembers_its_marks_and_takes_more(job, tmp_path):
    state = tmp_path / "state"
    results(job, "", "--missing", "-999", "--save", state)
    empty = results(job, "", "--load", state, first="")
    assert results(job, "-999", "--load", state, "--missing", "gone", first="gone") == empty


def test_too_many_marks_are_refused():
    marks = ",".join(map(str, range(17)))
    assert "up to 16 marks" in run("learn", "--missing", marks, stdin="x,y\n", status=2).stderr


@pytest.mark.parametrize(
    "named", [["--classes", "NA,EU"], ["--positive", "NA"], ["--classes", "NA,EU,APAC"]]
)
def test_a_class_that_is_named_is_a_class(named, tmp_path):
    table = "x,label\n" + "1,NA\n9,EU\n5,null\n5,\n" * 20
    summary = run_json("learn", *named, "--save", tmp_path / "m", stdin=table)
    assert (summary["rounds"], summary["labelled"]) == (80, 40)
    assert "NA" in summary["classes"]
    assert run_json("predict", tmp_path / "m", stdin=table)["labelled"] == 40


def test_true_and_false_are_rewards():
    def estimate(yes, no):
        log = f"arm,probability,reward\nA,0.5,{yes}\nB,0.25,{yes}\nB,0.5,{no}\n"
        return run_json("bandit", "evaluate", "--policy", "arm:B", stdin=log)["snips"]

    assert estimate("True", "FALSE") == estimate(1, 0) == pytest.approx(4 / (4 + 2))


@pytest.mark.parametrize(
    ("job", "table"),
    [
        (["bandit", "play", "--rewards"], "a,b\n{0},{1}\n{1},{0}\n{0},{1}\n"),
        (["combine", "--target", "y"], "y,a,b\n{0},0.5,0.75\n{1},0.25,0.5\n{0},0.5,0.25\n"),
    ],
    ids=["arms", "outcomes"],
)
def test_true_and_false_stand_for_numbers_wherever_those_are_wanted(job, table):
    def played(*words):
        return run(*job, "-o", "-", stdin=table.format(*words)).stdout

    assert played("true", "false") == played(1, 0)


def test_a_code_among_numbers_names_the_options_that_settle_it():
    table = "postal,y\n1008,2.5\n1004,3.5\n1001,1.5\nEC1A,4.5\n"
    message = run("learn", "--threads", "1", stdin=table, status=1).stderr
    assert "line 5" in message
    assert "--categorical" in message
    assert "--missing" in message
    assert run_json("learn", "--categorical", "postal", stdin=table)["rounds"] == 4
    assert "--categorical" not in run("combine", stdin=table, status=1).stderr


def test_numbers_with_a_unit_are_named_unless_they_are_few():
    def warnings(cell, *options):
        rows = "".join(f"{cell(i)},{i / 4}\n" for i in [*range(0, 40, 3), *range(1, 40, 3)])
        found = run_json("learn", *options, stdin="mass,y\n" + rows)["warnings"]
        return [warning for warning in found if "'mass'" in warning]

    assert "--categorical" in warnings(lambda i: f"{i / 2} kg")[0]
    assert warnings(lambda i: f"{i / 2} kg", "--categorical", "mass") == []
    assert warnings(lambda i: f"{12 * (i % 3)} months") == []
    assert warnings(lambda i: f"{i} Elm Street") == []


@pytest.mark.parametrize("word", ["-", "None"])
def test_an_unknown_mark_in_most_rows_is_a_question(word):
    def table(cells):
        return "x,y\n" + "".join(f"{cell},{i * 7 % 11 / 2}\n" for i, cell in enumerate(cells))

    text = table(word if i % 3 else i * 13 % 101 / 4 for i in range(90))
    assert "--missing" in run("learn", stdin=text, status=1).stderr
    assert run_json("learn", "--missing", word, stdin=text)["roles"]["x"] == "number"
    few = table(word if i % 3 else i % 4 for i in range(90))
    assert run_json("learn", stdin=few)["roles"]["x"] == "category"
