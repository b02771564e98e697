"""Boxes with an infinite end, and with ends for each coordinate."""

import numpy as np
import pytest

from support import run, run_json

LOW, HIGH = np.array([0.5, 0.0, 2.0]), np.array([1.0, 4.0, 2.5])
EACH = "box:0.5,1,0,4,2,2.5"
ROWS = np.random.default_rng(1).normal(size=(40, 3))


def test_a_price_under_entropy_moves_by_ratios(play):
    spent = [1.0, -2 / 3, 1.0, 0.0]  # beyond the even pace, in the budget of 4 over four offers
    played = play("--set box:0,inf --map entropy --start 1", [[-h] for h in spent])
    prices = [w for (w,) in played.decisions[1:]] + played.summary["next"]
    assert prices == pytest.approx([2.7183, 1.5610, 2.9591, 2.9591], abs=5e-5)
    assert (
        "unbounded, so name a comparator with --against" in played.summary["certificate"]["reason"]
    )


def test_each_coordinate_is_clipped_to_its_own_ends(play):
    played = play("--set box:0,inf,-inf,1,-1,1 --step constant:0.5", ROWS.tolist())
    w = np.zeros(3)
    for z, decision in zip(ROWS, played.decisions, strict=True):
        assert decision == pytest.approx(w)
        w = np.clip(w - z / 2, [0, -np.inf, -1], [np.inf, 1, 1])


def test_the_default_finds_a_distant_point_on_a_half_line(play):
    summary = play("--set box:0,inf --loss quadratic", [[300.0, -5.0]] * 2000).summary
    assert summary["options"]["rule"] == "coin"
    assert summary["next"] == pytest.approx([300, 0], rel=0.05)
    assert summary["best_fixed"] == pytest.approx([300, 0])
    assert summary["certificate"]["regret"] <= summary["certificate"]["bound"]


@pytest.mark.parametrize(
    "options",
    [
        *(f"--map {name}" for name in ("euclidean", "entropy", "tsallis", "log-barrier")),
        "--map entropy --update lazy --step sqrt:1",
        "--rule adagrad",
        "--rule optimistic",
        "--rule leader",
        "--rule newton:0.01,9",
        "--rule one-point:40",
        "--rule two-point:40,9",
    ],
)
def test_every_rule_keeps_to_the_ends_of_each_coordinate(play, options):
    played = play(f"--set {EACH} {options}", ROWS.tolist())
    w, best = np.array(played.decisions), np.where(ROWS.sum(0) > 0, LOW, HIGH)
    assert np.all(w >= LOW) and np.all(w <= HIGH)
    assert played.summary["best_fixed"] == pytest.approx(best)
    certificate = played.summary["certificate"]
    assert certificate["regret"] == pytest.approx(np.sum(ROWS * (w - best)))
    figures = [certificate[key] for key in ("regret", "bound", "worst_case_bound")]
    figures = [figure for figure in figures if figure is not None]
    assert figures == sorted(figures)


def test_the_closed_forms_measure_each_side(play):
    def closed_form(options):
        summary = play(f"--set {EACH} {options}", ROWS.tolist()).summary
        return summary["certificate"]["worst_case_bound"]

    assert closed_form("") == pytest.approx(
        np.linalg.norm(HIGH - LOW) * np.sqrt(2 * np.sum(ROWS**2))
    )
    assert closed_form("--rule adagrad") == pytest.approx(
        (HIGH - LOW) @ np.sqrt(2 * np.sum(ROWS**2, 0))
    )
    first = np.clip(1, LOW, HIGH)
    ends = np.maximum([LOW, HIGH], 1e-300)
    farthest = np.max(ends * np.log(ends / first) - ends + first, 0).sum()
    assert closed_form("--map entropy --step constant:1") == pytest.approx(
        farthest + HIGH.sum() * np.abs(ROWS).max() ** 2 * len(ROWS) / 2
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--set box:0,1,2", "a LO and a HI for each coordinate"),
        ("--set box:0,1,3,2", "coordinate 2 has 3,2"),
        ("--set box:0,1,0,1,0,1 --dim 2", "the ends of 3 coordinates"),
        ("--set box:inf,inf", "LO below HI"),
        ("--set box:0,nan", "--set takes"),
        ("--set ball:inf", "--set takes"),
        ("--set box:0,1,-1,1 --map entropy", "positive weights"),
        ("--set box:0,inf --map tsallis --step sqrt:1", "give --start"),
        ("--set box:0,inf --map entropy --update lazy", "needs a bounded set"),
        ("--set box:0,inf --map entropy --rule optimistic", "needs --step"),
        ("--set box:0,inf --step lipschitz:1", "needs a bounded set"),
        ("--set box:0,inf --rule leader", "bounded"),
        ("--set box:0,inf --rule newton:1,1", "diameter"),
        ("--set box:0,inf --rule one-point:9", "finite ends"),
    ],
)
def test_what_a_box_cannot_do_is_refused(options, message):
    assert message in run("play", *options.split(), stdin="1,2\n", status=2).stderr


@pytest.mark.parametrize("name", ["entropy", "tsallis", "log-barrier"])
def test_a_step_to_infinity_is_an_error(name):
    options = ["--set", "box:0,inf", "--map", name, "--start", "1", "--step", "constant:1"]
    assert "overflows" in run("play", *options, stdin="-1000\n", status=1).stderr


@pytest.mark.parametrize("rule", ["--rule adagrad", "--rule ogd --step sqrt:0.3"])
def test_learn_keeps_weights_on_a_half_line(rule):
    def learn(ends):
        rows = "".join(f"{a},{b},{2 * a - b}\n" for a, b, _ in np.tile(ROWS, (20, 1)))
        options = ["--target", "y", "--set", f"box:{ends}", *rule.split()]
        return run_json("learn", *options, stdin="a,b,y\n" + rows)

    half, whole = learn("0,inf"), learn("-inf,inf")
    assert whole["mean_loss"] < half["mean_loss"] / 2  # the weight of b cannot reach −1
    assert half["certificate"]["reason"] == "the box has an infinite end"
