"""bregman bandit play, on tables of rewards and on classes."""

import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest

from support import REPOSITORY, SHARED, needs_shared, run, run_json

RULES = ["auto", "ogd", "exp3", "tsallis", "tracking", "thompson", "ucb", "greedy"]
HEADLINES = REPOSITORY / "examples/headlines.csv"
DIGITS = REPOSITORY / "examples/digits.csv"
TABLE = (np.random.default_rng(0).random((600, 3)) < [0.3, 0.5, 0.7]).astype(float)


def text(rows, header="a,b,c"):
    cells = (",".join("" if cell != cell else str(cell) for cell in row) for row in rows)
    return "\n".join([header, *cells]) + "\n"


def play(table, *options):
    """The summary and the log."""
    done = run("bandit", "play", "-", "-o", "-", "--json", *options, stdin=table)
    summary = json.loads(done.stderr.splitlines()[-1])
    return summary, list(csv.DictReader(io.StringIO(done.stdout)))


@pytest.mark.parametrize("rule", RULES)
def test_the_summary_agrees_with_the_log_and_the_table(rule):
    summary, log = play(text(TABLE), "--rewards", "--rule", rule)
    earned = [TABLE[t, "abc".index(row["arm"])] for t, row in enumerate(log)]
    assert [float(row["reward"]) for row in log] == earned
    assert list(log[0])[:6] == ["id", "time", "arms", "arm", "probability", "reward"]
    assert all(float(row["least_probability"]) <= float(row["probability"]) <= 1 for row in log)
    assert (summary["better"], summary["rounds"]) == ("higher", 600)
    assert "mean_loss" not in summary
    assert summary["mean_reward"] == pytest.approx(np.mean(earned))
    assert summary["baselines"] == pytest.approx(
        {"uniform": TABLE.mean(), "best_arm": TABLE.mean(0).max()}
    )
    assert summary["arms"]["c"]["decisions"] == sum(row["arm"] == "c" for row in log)
    certificate = summary["certificate"]
    assert certificate["regret"] == TABLE.sum(0).max() - sum(earned) < certificate["regret_limit"]
    assert (certificate["bound"] is None) == (rule not in RULES[:4]) == bool(certificate["reason"])
    assert run_json("bandit", "play", "--rewards", "--rule", rule, stdin=text(TABLE)) == summary


def test_cells_that_are_not_chosen_are_not_seen():
    _, log = play(text(TABLE), "--rewards")
    chosen = np.array([[row["arm"] == arm for arm in "abc"] for row in log])
    assert play(text(np.where(chosen, TABLE, 1 - TABLE)), "--rewards")[1] == log


def test_losses_in_any_range_are_rewards_turned_over():
    rewards, first = play(text(TABLE), "--rewards")
    losses, second = play(text(1e6 - 3e6 * TABLE), "--losses", "--range", "-2e6,1e6")
    assert [row["probability"] for row in first] == [row["probability"] for row in second]
    assert (losses["better"], "cost" in second[0]) == ("lower", True)
    for key in ["regret", "linearized_regret", "bound", "worst_case_bound", "regret_limit"]:
        assert losses["certificate"][key] == pytest.approx(3e6 * rewards["certificate"][key])


def test_an_empty_cell_is_an_arm_that_is_not_offered():
    table = TABLE.copy()
    table[::2, 2] = table[:100, 1] = np.nan
    summary, log = play(text(table), "--rewards")
    assert [row["arms"] for row in log[99:102]] == ["a|c", "a|b", "a|b|c"]
    assert all(row["arm"] in row["arms"].split("|") for row in log)
    earned = np.array([[float(row["reward"])] for row in log])
    assert summary["certificate"]["regret"] == np.nansum(table - earned, axis=0).max()
    assert "every arm" in summary["certificate"]["reason"]


def test_a_delay_holds_rewards_back():
    summary, log = play(text(TABLE), "--rewards", "--delay", 50)
    assert {row["probability"] for row in log[:51]} == {str(1 / 3)}
    assert summary["pending"] == 50
    assert summary["arms"]["c"]["share"] > 0.5


@pytest.mark.parametrize("options", [*(["--rule", rule] for rule in RULES), ["--delay", 7]])
@pytest.mark.parametrize("values", ["--rewards", "--losses"])
def test_save_load_and_go_on_gives_the_same_draws(options, values, tmp_path):
    state = tmp_path / "state"
    whole, log = play(text(TABLE), values, "--seed", 3, *options)
    _, first = play(text(TABLE[:250]), values, "--seed", 3, "--save", state, *options)
    rest, second = play(text(TABLE[250:], " A,b,C"), "--load", state)
    assert first + second == log
    assert rest["certificate"] == whole["certificate"]
    assert (rest["rounds"], rest["lifetime_rounds"]) == (350, 600)


def test_arms_come_and_go_between_files(tmp_path):
    state = tmp_path / "state"
    play(text(TABLE[:, :2], "a,b"), "--rewards", "--save", state)
    summary, log = play(text(TABLE[:, ::-2], "c,a"), "--load", state)
    assert list(summary["arms"]) == ["a", "b", "c"]
    assert sum(row["arm"] == "c" for row in log) > 400


def test_runs_give_means_and_seeds_give_other_draws():
    one, log = play(text(TABLE), "--rewards")
    many, first_log = play(text(TABLE), "--rewards", "--runs", 20)
    assert first_log == log != play(text(TABLE), "--rewards", "--seed", 1)[1]
    assert one["regret_standard_error"] is None
    assert 0 < many["regret_standard_error"] < many["certificate"]["regret"]
    assert many["certificate"]["regret"] == pytest.approx(
        600 * (TABLE.mean(0).max() - many["mean_reward"])
    )


def test_the_trace_keeps_linearized_regret_within_the_bound():
    done = run("bandit", "play", "--losses", "--trace", "-", "--quiet", stdin=text(TABLE))
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [int(row["round"]) for row in rows] == list(range(1, 601))
    assert all(float(row["linearized_regret"]) <= float(row["bound"]) + 1e-9 for row in rows)
    assert all(float(row["regret"]) <= float(row["regret_limit"]) for row in rows)


def test_classes_that_differ_only_in_case_get_a_warning():
    summary, _ = play("kind,x\ncat,1\nCat,2\ndog,3\n", "--target", "kind")
    assert "'Cat' differs" in summary["warnings"][0]


def test_ids_and_dates_label_the_log_and_are_no_arms():
    summary, log = play("day,id,a,b\n2024-03-01,007,1,0\n2024-03-02,008,0,1\n", "--rewards")
    assert list(summary["arms"]) == ["a", "b"]
    assert (log[0]["id"], log[0]["time"]) == ("007", "2024-03-01")
    summary, _ = play("Round,a,b\n1,5,0\n2,0,5\n", "--rewards", "--range", "0,10")
    assert list(summary["arms"]) == ["a", "b"]


@pytest.mark.parametrize("table", ["a,b\n", "a\n1\n0\n", "1,0\n0,1\n"])
def test_small_tables(table):
    summary, log = play(table, "--losses")
    assert summary["rounds"] == len(log) == sum(row[0] in "01" for row in table.splitlines())


@pytest.mark.parametrize(
    ("table", "options", "status", "words"),
    [
        ("a,b\n0,1\n", [], 2, "--rewards"),
        ("a,b\n0,1\n", ["--rewards", "--losses"], 2, "not both"),
        ("a,b\n0,1\n0,2\n", ["--rewards"], 1, "line 3, column 2 (b): the reward 2 lies outside"),
        ("a,b\n0,x\n", ["--rewards"], 1, "--target"),
        ("id,a,b\n1,0,1\n2,,\n", ["--rewards"], 1, "line 3: the row offers no arm"),
        ("a,A\n0,1\n", ["--rewards"], 1, "two columns"),
        ("a,b\n0,1\n", ["--rewards", "--range", "1,1"], 2, "LO below HI"),
        ("a,b\n0,1\n", ["--rewards", "--step", "constant:1"], 2, "no step"),
        ("a,b\n0,1\n", ["--rewards", "--rule", "exp3", "--step", "constant:0"], 2, "positive"),
        ("a,b\n0,1\n", ["--rewards", "--runs", 0], 2, "--runs"),
        ("a,b\n0,1\n", ["--rewards", "--ignore", "c"], 1, "--ignore names 'c'"),
        ("a,b\n0,1\n", ["--target", "c"], 1, "--target names 'c', but there is no such column"),
        ("a,b\nx,1\n,2\n", ["--target", "a"], 1, "line 3, column 1 (a): the class is missing"),
        ("a,b\nx,1\nz,2\n", ["--target", "a", "--arms", "x,y"], 1, "'z' is not among"),
        ("a,b\n1,1\nNA,2\n", ["--target", "a"], 1, "the class is missing"),
        ("a,b\nx,1e99\n", ["--target", "a"], 1, "beyond the limit"),
        (text([[i / 7, 1] for i in range(1500)], "a,b"), ["--target", "a"], 1, "1000 values"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_an_error_that_saves_nothing(table, options, status, words, tmp_path):
    done = run("bandit", "play", "--save", tmp_path / "state", *options, stdin=table, status=status)
    assert words in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("option", [["--losses"], ["--range", "0,2"], ["--rule", "ucb"]])
def test_an_option_may_not_contradict_a_saved_state(option, tmp_path):
    play(text(TABLE), "--rewards", "--save", tmp_path / "state")
    run("bandit", "play", "--load", tmp_path / "state", *option, stdin=text(TABLE), status=2)


def test_the_digits_are_learned_and_cutting_them_changes_nothing(tmp_path):
    header, *rows = DIGITS.read_text().splitlines(keepends=True)
    summary, log = play(header + "".join(rows), "--target", "digit")
    assert summary["mean_loss"] < 0.18
    assert summary["baselines"]["uniform"] == pytest.approx(0.9, abs=0.001)
    assert list(log[0])[7:] == summary["context"]
    assert "digit" not in log[0]
    _, first = play(header + "".join(rows[:1100]), "--target", "digit", "--save", tmp_path / "m")
    assert first + play(header + "".join(rows[1100:]), "--load", tmp_path / "m")[1] == log
    done = run("bandit", "play", "--load", tmp_path / "m", stdin="digit,p1\n1,2\n", status=1)
    assert "'p2'" in done.stderr


def test_a_context_of_truth_values_is_the_same_in_any_case():
    plain = "label,member\n" + "a,true\nb,false\na,true\nb,false\n" * 50
    mixed = "label,member\n" + "a,true\nb,FALSE\na,True\nb,false\n" * 50
    logs = [run("bandit", "play", "--target=label", "-o-", stdin=text) for text in (plain, mixed)]
    draws = [[line.split(",")[:-1] for line in log.stdout.splitlines()] for log in logs]
    assert draws[0] == draws[1]


def test_categories_are_context_and_a_late_class_is_not_given_away():
    cities = np.random.default_rng(1).choice(["Oslo", "Rome", "Lima"], 3000)
    rows = [["es" if t >= 1500 and c == "Lima" else c[0], c, 5] for t, c in enumerate(cities)]
    summary, log = play(text(rows, "language,city,cost"), "--target", "language")
    first = next(t for t, row in enumerate(rows) if row[0] == "es")
    assert ["es" in row["arms"] for row in log[first : first + 2]] == [False, True]
    assert np.mean([float(row["cost"]) for row in log[-500:]]) < 0.05
    assert (summary["context"], log[0]["context_cost"]) == (["city", "cost"], "5")


@pytest.mark.parametrize("name", ["headlines", "visits"])
def test_a_simulated_example_is_what_its_script_prints(name):
    printed = subprocess.check_output([sys.executable, REPOSITORY / f"examples/make_{name}.py"])
    assert printed == (REPOSITORY / f"examples/{name}.csv").read_bytes()


@needs_shared
def test_mean_loss_on_eight_real_sets():
    files = sorted((SHARED / "data/bandit/classes").glob("*.csv"))
    losses = [run_json("bandit", "play", file, "--target", "label")["mean_loss"] for file in files]
    assert len(losses) == 8
    assert np.mean(losses) <= 0.22


def test_reading_ahead_changes_no_result_and_no_error(tmp_path):
    rows = [[t % 3, "" if t < 2500 else "abc"[t % 3], t % 7] for t in range(10000)]
    file = tmp_path / "classes.csv"
    file.write_text(text(rows, "class,late,x"))
    options = ["bandit", "play", file, "--target", "class", "-o", "-", "--json"]
    alone, ahead = run(*options, "--threads", 1), run(*options)
    assert (ahead.stdout, ahead.stderr) == (alone.stdout, alone.stderr)
    rows[9200][0], rows[9300][2] = "", "oops"  # on either side of a batch's end
    file.write_text(text(rows, "class,late,x"))
    assert "line 9202, column 1 (class)" in run(*options, status=1).stderr
    rows[9200][0] = 0
    file.write_text(text(rows, "class,late,x"))
    assert "line 9302, column 3 (x)" in run(*options, status=1).stderr


@pytest.mark.parametrize("name", ["time", "Datetime", "dates", "ds", "target_end_date"])
def test_the_time_has_the_names_that_it_has_in_other_jobs(name):
    summary, log = play(f"a,{name},b\n1,17,0\n0,18,1\n", "--rewards")
    assert (list(summary["arms"]), [row["time"] for row in log]) == (["a", "b"], ["17", "18"])


def test_only_a_first_column_counts_the_rounds():
    assert play("round,y,index\n1,a,5\n2,b,3\n", "--target", "y")[0]["context"] == ["index"]


def test_a_known_arm_stays_one_under_the_name_of_a_time(tmp_path):
    log = "arm,probability,reward\nds,0.5,1\nb,0.5,0\n"
    run("bandit", "learn", "--save", tmp_path / "state", stdin=log)
    assert play("ds,b\n1,0\n", "--load", tmp_path / "state")[1][0]["arms"] == "ds|b"
