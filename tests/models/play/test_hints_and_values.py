"""Rows that hold a hint beside the gradient, and rows that hold only the loss."""

import subprocess

import numpy as np
import pytest

from support import COMMAND, REPOSITORY, run, run_json

RANDOM = np.random.default_rng(0)
Z, NOISE = RANDOM.normal(size=(2, 40, 3))
HINTED = "--rule optimistic --hints same"
SETTINGS = [
    "",
    "--update lazy",
    "--map tsallis",
    "--map log-barrier --set capped-simplex:0.6",
    "--map entropy --set box:0,1,0,2,1,3",
    "--set ball:1",
    "--set ball:1 --update lazy --start 2,0,0",
    "--set l1:1 --step sqrt:1",
    "--step constant:0.3",
    "--set all --step sqrt:1 --against 1,2,-1",
]


def text(rows):
    return "".join(",".join(map(repr, row)) + "\n" for row in np.asarray(rows).tolist())


@pytest.mark.parametrize("update", ["active", "lazy"])
def test_a_hint_is_a_step_ahead(play, update):
    hints, options = Z + NOISE, f"--set box:-1,1 --step constant:0.5 --update {update}"
    played = play(f"{HINTED} {options}", np.hstack([Z, hints]).tolist())
    base = np.zeros(3)
    for z, hint, decision in zip(Z, hints, played.decisions, strict=True):
        w = np.clip(base - hint / 2, -1, 1)
        assert decision == pytest.approx(w)
        base = base - z / 2 if update == "lazy" else w - (z - hint) / 2


@pytest.mark.parametrize("options", SETTINGS)
def test_the_bound_holds_for_any_hints(play, options):
    at_first = np.where(np.arange(40)[:, None] < 15, Z, -Z)  # trusted, and then false
    for hints in (Z, Z + NOISE / 10, -Z, at_first, NOISE * 1e6):
        played = play(f"{HINTED} {options}", np.hstack([Z, hints]).tolist())
        u = played.summary.get("comparator", played.summary["best_fixed"])
        certificate = played.summary["certificate"]
        assert certificate["regret"] == pytest.approx(np.sum(Z * (np.array(played.decisions) - u)))
        assert None not in played.trace["bound"]  # as it would be, were the regret ever above it
        assert certificate["regret"] <= certificate["bound"]
        assert certificate["bound"] <= (certificate["worst_case_bound"] or np.inf)


def test_true_hints_give_the_best_decision_in_every_round(play):
    played = play(HINTED, np.hstack([Z, Z]).tolist())
    assert played.summary["mean_loss"] == pytest.approx(Z.min(1).mean())
    assert played.summary["certificate"]["bound"] == 0


@pytest.mark.parametrize("options", SETTINGS)
def test_the_last_gradient_is_the_default_hint(play, options):
    plain = play(f"--rule optimistic {options}", Z.tolist())
    hinted = play(f"--rule optimistic --hints next {options}", np.hstack([Z, Z]).tolist())
    assert np.array(hinted.decisions) == pytest.approx(np.array(plain.decisions), abs=1e-9)


def test_hints_follow_their_columns_after_a_load(tmp_path):
    rows, state = np.hstack([Z, NOISE]), tmp_path / "state"
    whole = run_json("play", *HINTED.split(), stdin="a,b,c,x,y,z\n" + text(rows))
    run("play", *HINTED.split(), "--save", state, stdin="a,b,c,x,y,z\n" + text(rows[:9]))
    rest = "c,a,b,z,x,y\n" + text(rows[9:, [2, 0, 1, 5, 3, 4]])
    assert run_json("play", "--load", state, stdin=rest)["certificate"] == whole["certificate"]


def test_version_1_takes_hints_after_one_more_round():
    state = REPOSITORY / "tests/models/play/version_1/optimistic.bregman"  # rows 1,0 and 0,1
    refusal = run("play", "--load", state, "--hints", "same", stdin="1,0,0,1\n", status=1)
    assert "after one more round" in refusal.stderr
    later = run_json("play", "--load", state, "--hints", "next", stdin="1,0,0,1\n")
    whole = run_json(
        "play", "--rule", "optimistic", "--hints", "next", stdin="1,0,1,0\n0,1,0,1\n1,0,0,1\n"
    )
    assert later["next"] == pytest.approx(whole["next"])


@pytest.mark.parametrize(("rule", "calls"), [("one-point:20", 1), ("two-point:20", 2)])
def test_a_program_hands_back_values_through_a_pipe(tmp_path, rule, calls):
    options = ["--rule", rule, "--set", "ball:1", "--dim", "3", "--seed", "5"]
    words = [COMMAND, "play", "-", "-o", "-", "--quiet", "--loss", "value", *options]
    values = []
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as game:
        assert game.stdout.readline() == "w1,w2,w3\n"
        for z in np.repeat(Z[:20], calls, axis=0):
            values.append([z @ np.array(game.stdout.readline().split(","), float)])
            print(values[-1][0], file=game.stdin, flush=True)
        game.stdin.close()
        assert len(game.stdout.readlines()) == 1
    seen = run_json("play", *options, stdin=text(Z[:20]))
    run("play", *options, "--loss", "value", "--save", tmp_path / "state", stdin=text(values[:7]))
    told = run_json(
        "play", "--load", "state", "--trace", "trace.csv", stdin=text(values[7:]), cwd=tmp_path
    )
    assert told["lifetime_rounds"] == 20
    assert told["average"] == pytest.approx(seen["average"])
    assert len((tmp_path / "trace.csv").read_text().splitlines()) == 1 + told["rounds"]


@pytest.mark.parametrize(
    ("options", "rows", "status", "message"),
    [
        ("--hints same", "1,2\n", 2, "--rule optimistic"),
        (HINTED, "1,2,3\n", 1, "a hint for each coordinate"),
        (HINTED, "a,b,c,d\n1,2,3,4\n1,2,3,\n", 1, "not finite"),
        ("--loss value --dim 2", "1\n", 2, "--rule one-point:T"),
        ("--loss value --rule one-point:9 --set ball:1", "1\n", 2, "give --dim"),
        ("--loss value --rule one-point:9 --set ball:1 --dim 2", "1,2\n", 1, "one number"),
        ("--rule one-point:9 --set ball:1 --dim 2", "1\n", 1, "give --loss value"),
    ],
)
def test_rows_of_the_wrong_kind_are_refused(options, rows, status, message):
    assert message in run("play", *options.split(), stdin=rows, status=status).stderr


def test_the_summary_says_which_columns_are_hints_and_losses():
    hinted = run_json("play", *HINTED.split(), stdin="a,b,c,d\n1,0,1,0\n")
    assert hinted["roles"] == {"a": "coordinate", "b": "coordinate", "c": "hint", "d": "hint"}
    blind = "--loss value --dim 2 --set ball:1 --rule one-point:9"
    assert run_json("play", *blind.split(), stdin="cost\n1\n")["roles"] == {"cost": "loss"}
