"""The certificate of rule="drift", against every sequence of points on a grid."""

import itertools

import numpy as np
import pytest

from bregman import MirrorDescent, Set

SQUARE = np.array(list(itertools.product([-1, -0.5, 0, 0.5, 1], repeat=2)))
GRIDS = {
    "box:-1,1": SQUARE,
    "ball:1": SQUARE / np.maximum(1, np.linalg.norm(SQUARE, axis=1, keepdims=True)),
    "l1:1": SQUARE[abs(SQUARE).sum(axis=1) <= 1],
    "simplex": np.linspace([0, 1], [1, 0], 9),
}


def play(learner, style, seed, rounds):
    """Return the gradients, and what the learner paid."""
    draws, rows, paid = np.random.default_rng(seed), [], 0
    centre = learner.decision
    for t in range(rounds):
        w, noise = learner.decision, draws.normal(size=2)
        z = {
            "random": noise * draws.lognormal(0, 2),
            "hostile": np.sign(w - centre) + noise / 100,
            "turning": np.array([np.cos(t / 5), np.sin(t / 5)]) + noise / 10,
            "growing": np.sign(w - centre + noise / 100) * 1.3**t,
        }[style]
        learner.update(z)
        rows.append(z)
        paid += z @ w
    return np.array(rows), paid


def bound_at(certificate, length):
    return min(line["base"] + line["per_length"] * length for line in certificate.path_bounds)


@pytest.mark.parametrize("style", ["random", "hostile", "turning", "growing"])
@pytest.mark.parametrize("name", GRIDS)
def test_each_line_holds_for_every_sequence(name, style):
    """Viterbi's recursion finds the sequence whose loss plus the price of its path is least."""
    grid = GRIDS[name]
    distances = np.linalg.norm(grid[:, None] - grid, axis=2)
    for seed, rounds in enumerate([1, 2, 7, 30, 80]):
        learner = MirrorDescent(2, name, rule="drift")
        rows, paid = play(learner, style, seed, rounds)
        lines = learner.summary().certificate.path_bounds
        assert lines
        for line in lines:
            least = np.zeros(len(grid))
            for z in rows:
                least = (least + line["per_length"] * distances).min(axis=1) + grid @ z
            assert paid - least.min() <= line["base"] + 1e-9 * abs(rows).sum()


@pytest.mark.parametrize("style", ["random", "hostile"])
@pytest.mark.parametrize("length", [0, 0.5, 2, 100])
def test_the_stated_length_gives_the_least_line(length, style):
    learner = MirrorDescent(2, "simplex", rule=f"drift:{length}")
    rows, paid = play(learner, style, 0, 6)
    sequences = np.array(list(itertools.product(GRIDS["simplex"][::4], repeat=6)))
    allowed = np.linalg.norm(np.diff(sequences, axis=1), axis=2).sum(axis=1) <= length
    regret = paid - (sequences[allowed] * rows).sum(axis=(1, 2)).min()
    certificate = learner.summary().certificate
    assert regret <= certificate.bound <= certificate.worst_case_bound
    assert certificate.bound == pytest.approx(bound_at(certificate, length))
    assert certificate.regret == (None if length else pytest.approx(regret))


def test_a_set_of_ones_own_plays_as_the_built_in_one():
    rows = np.random.default_rng(0).normal(size=(60, 3))
    ball = Set(lambda v: v / max(1, np.linalg.norm(v)), diameter=2)
    own, built_in = (MirrorDescent(set=s, rule="drift:3").run(rows) for s in (ball, "ball:1"))
    assert np.allclose(own.frame, built_in.frame)
    assert own.certificate.bound == pytest.approx(built_in.certificate.bound)


@pytest.mark.parametrize("where", ["ball:1", "box:-1,1"])
def test_a_steady_regression_costs_less_than_under_descent(where):
    """In the mean of whole runs. One run may cost 15% more, through its first five decisions."""

    def losses(seed, rule):
        draws = np.random.default_rng(seed)
        learner = MirrorDescent(2, where, rule=rule)
        for x, noise in zip(draws.normal(size=(1000, 2)), draws.normal(0, 0.05, 1000), strict=True):
            error = x @ (learner.decision - [0.3, 0.6]) + noise
            learner.update(error * x)
            yield error**2

    ours, plain = (
        np.array([list(losses(seed, rule)) for seed in range(20)]) for rule in ("drift", "descent")
    )
    assert np.mean(ours.sum(axis=1) / plain.sum(axis=1)) < 1
    assert np.all(ours[:, 5:].sum(axis=1) < 1.15 * plain.sum(axis=1))


def test_a_projection_that_fails_halfway_changes_nothing():
    calls = itertools.count()

    def project(v):
        if next(calls) == 35:
            raise KeyError
        return v / max(1, np.linalg.norm(v))

    ball = Set(project, diameter=2)
    rows, learner = (
        np.random.default_rng(0).normal(size=(8, 3)),
        MirrorDescent(3, ball, rule="drift"),
    )
    with pytest.raises(KeyError):
        learner.run(rows)
    assert learner.summary().lifetime_rounds == 3
    assert np.allclose(
        learner.run(rows[3:]).next, MirrorDescent(3, "ball:1", rule="drift").run(rows).next
    )
