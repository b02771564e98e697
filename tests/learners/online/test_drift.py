"""`--rule drift`, against its worked example and its equations."""

from math import log, sqrt

import numpy as np
import pytest

from support import run_json

EXAMPLE = [[1], [1], [-1], [-1]]


def test_the_worked_example(play):
    played = play("--rule drift:2 --set ball:1", EXAMPLE)
    decisions = [w for (w,) in [*played.decisions, played.summary["next"]]]
    assert decisions == pytest.approx([0, -0.9061, -0.9868, -0.1616, 0.9409], abs=5e-5)
    certificate = played.summary["certificate"]
    assert certificate["bound"] == pytest.approx(4.2867, abs=5e-5)
    assert certificate["regret"] is None
    assert "sequence" in certificate["against"]


def by_the_equations(rows, low, high):
    points, shares = np.zeros((10, rows.shape[1])), np.full(10, 0.1)
    steps = 2.0 ** np.arange(-2, 8) * (high - low) * sqrt(rows.shape[1])
    gaps, prior = 0, np.minimum(1, 16.0 ** -np.arange(-2, 8))
    for t, z in enumerate(rows, 1):
        yield shares @ points
        losses = points @ z - min(points @ z)
        heat = gaps / log(10) if t <= 5 else gaps
        kept = shares * (np.exp(-losses / heat) if heat else losses == 0)
        gaps += shares @ losses + heat * log(kept.sum())
        age, shared = (t, 0.1) if t < 5 else (10 * t * (t > 5), prior / prior.sum())
        shares = (age * kept / kept.sum() + shared) / (age + 1)
        points = np.clip(points - np.outer(steps, z) / sqrt(2 * (rows[:t] ** 2).sum()), low, high)


@pytest.mark.parametrize("dim", [1, 5, 19])
@pytest.mark.parametrize("kernels", ["portable", "auto"])
def test_the_decisions_are_those_of_the_equations(play, dim, kernels):
    rows = np.random.default_rng(dim).normal(size=(80, dim))
    played = play(f"--rule drift --set box:-1,3 --kernels {kernels}", rows.tolist())
    assert np.allclose(played.decisions, list(by_the_equations(rows, -1, 3)), atol=1e-9)
    assert np.min(played.decisions) >= -1
    assert np.max(played.decisions) <= 3


def test_the_opening_ends_though_no_gradient_has_come(play):
    played = play("--rule drift --set ball:1", [[0]] * 6 + [[1]])
    prior = np.minimum(1, 16.0 ** -np.arange(-2, 8))
    copies = -np.minimum(1, sqrt(2) * 2.0 ** np.arange(-2, 8))
    assert played.summary["next"] == pytest.approx([prior @ copies / prior.sum()])


def test_copies_that_land_together_are_not_parted_by_rounding(play):
    rows = np.random.default_rng(0).normal(size=(30, 3)) + 2
    runs = [play("--rule drift --set ball:1", (rows * c).tolist()) for c in (1, 3, 0.7, 1e-200)]
    assert all(np.allclose(other.decisions, runs[0].decisions, atol=1e-9) for other in runs)


def test_it_follows_a_moving_target_and_keeps_up_with_a_still_one():
    moving = run_json("simulate", "moving", "--runs=2")["results"]
    assert 0 < moving["drift"]["mean_regret"] < moving["descent"]["mean_regret"] / 2
    assert moving["descent"]["bound"] is None
    still = run_json("simulate", "curved", "--rules=descent,drift", "--runs=2")["results"]
    assert still["drift"]["mean_regret"] < 1.15 * still["descent"]["mean_regret"]
    short = run_json("simulate", "moving", "--rules=drift:99", "--rounds=200")["results"]
    assert short["drift:99"]["bound"] is None
