"""The wider family of learners, and the simulator."""

import pickle
import re
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bregman
from bregman import MirrorDescent
from support import run_json

SETS = {
    "descent": "simplex",
    "strongly-convex:1": "ball:1",
    "newton:0.1,4": "ball:1",
    "adagrad": "box:-1,1",
    "optimistic": "ball:1",
    "fixed-share": "simplex",
    "drift": "ball:1",
    "frank-wolfe": "l1:1",
    "coin": "all",
    "one-point:60,4,8": "ball:1",
    "two-point:60,4": "ball:1",
    "leader": "ball:1",
}


def test_every_rule_is_tested_here():
    (forms,) = re.findall(r"(?m)^    rule: (.*)", MirrorDescent.__doc__)
    assert {form.split(":")[0] for form in forms.split(" | ")} == {r.split(":")[0] for r in SETS}


@pytest.mark.parametrize("rule", SETS)
def test_a_rule_agrees_with_the_command(rule, rng, tmp_path, read, same_summary):
    rows = rng.uniform(-1, 1, (60, 3))
    np.savetxt(tmp_path / "rows.csv", rows, delimiter=",")
    options = {"rule": rule, "set": SETS[rule], "loss": "quadratic", "seed": 3}
    flags = [f"--{name}={value}" for name, value in options.items()]
    printed = run_json("play", "rows.csv", *flags, "-o", "out.csv", "--save=state", cwd=tmp_path)
    result = MirrorDescent(3, **options).run(rows)
    assert list(printed["roles"].values()) == ["coordinate"] * 3
    same_summary(result, printed | {"roles": {}})  # an array has no columns to account for
    assert_array_equal(result.frame, read(tmp_path / "out.csv"))

    learner = MirrorDescent(3, **options)
    for row, decision in zip(rows, result.frame, strict=True):
        assert_array_equal(learner.decision, decision)
        learner.update(row)
        learner = pickle.loads(pickle.dumps(learner))
    assert_array_equal(learner.decision, bregman.load(tmp_path / "state").decision)


@pytest.mark.parametrize("rule", SETS)
def test_a_rule_plays_functions_as_it_plays_rows(rule, rng):
    rows = rng.uniform(-1, 1, (60, 3))
    expected = MirrorDescent(3, SETS[rule], rule=rule, loss="quadratic").run(rows)
    losses = [lambda w, a=a: ((w - a) @ (w - a) / 2, w - a) for a in rows]
    result = MirrorDescent(3, SETS[rule], rule=rule).run(losses)
    assert_allclose(result.frame, expected.frame, atol=1e-9)
    assert result.mean_loss == pytest.approx(expected.mean_loss)


@pytest.mark.parametrize("rule", ["one-point:100", "two-point:100"])
def test_minimize_refuses_a_rule_that_would_ignore_its_gradients(rule):
    with pytest.raises(ValueError, match="values of losses"):
        bregman.minimize(lambda w: w - 1, 2, "ball:1", rule=rule)


def test_every_scenario_agrees_with_the_command(tmp_path, read, same_summary):
    scenarios = bregman.simulate(list=True).scenarios
    assert scenarios == run_json("simulate", "--list")["scenarios"]
    assert {scenario.game for scenario in scenarios} == {"play", "bandit"}
    for name in (scenario.name for scenario in scenarios):
        flags = "--rounds=50", "--runs=2", "--seed=4", "-o", tmp_path / "curves.csv"
        result = bregman.simulate(name, rounds=50, runs=2, seed=4)
        same_summary(result, run_json("simulate", name, *flags))
        curves = read(tmp_path / "curves.csv")
        assert list(result.frame) == list(curves)
        for column, cells in result.frame.items():
            assert_array_equal(cells, curves[column])


def test_the_leader_loses_on_alternating_losses():
    results = bregman.simulate("alternating", rules=["leader", "descent"], rounds=1000).results
    assert results.descent.mean_regret <= results.descent.bound < results.leader.mean_regret


def test_a_bad_simulation_is_refused():
    with pytest.raises(ValueError, match="no scenario 'absent'"):
        bregman.simulate("absent")
    with pytest.raises(TypeError, match="one scenario"):
        bregman.simulate()
    with pytest.raises(TypeError, match="did you mean 'rules'"):
        bregman.simulate("alternating", rule="leader")


def test_a_simulation_can_be_interrupted():
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.05, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        bregman.simulate("alternating", rounds=10**9, threads=2)
    timer.join()
    signal.signal(signal.SIGINT, handler)
