"""Sets that are known only by `minimize_linear` and a diameter."""

import pickle
from math import sqrt

import numpy as np
import pytest
from scipy.optimize import linprog

import bregman
from bregman import MirrorDescent, Set


def vertex(z):
    return np.eye(len(z))[z.argmin()]


def on_sphere(z):
    return -z / np.linalg.norm(z)  # which is NaN at 0


SIMPLEX = Set(minimize_linear=vertex, diameter=sqrt(2))
BALL = Set(minimize_linear=on_sphere, diameter=2)


def hull(points):
    width = np.linalg.norm(points[:, None] - points, axis=2).max()
    return Set(minimize_linear=lambda z: points[(points @ z).argmin()], diameter=width)


def is_in_hull(w, points):
    rows = np.vstack([points.T, np.ones(len(points))])
    return linprog(np.zeros(len(points)), A_eq=rows, b_eq=[*w, 1]).success


@pytest.mark.parametrize(
    "how", [{"set": SIMPLEX, "start": [1, 0, 0]}, {"set": SIMPLEX}, {"start": [1, 0, 0]}]
)
def test_the_worked_example(how):
    result = MirrorDescent(rule="frank-wolfe", **how).run(np.eye(3)[:2])
    assert np.allclose(result.frame, [[1, 0, 0], [0.5, 0.5, 0]])
    assert result.next == pytest.approx([0.2643, 0.2643, 0.4714], abs=5e-5)
    assert result.certificate.regret == pytest.approx(1.5)
    assert result.certificate.bound == pytest.approx(2.5035, abs=5e-5)
    assert result.certificate.worst_case_bound is None


@pytest.mark.parametrize("hostile", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_the_certificate_holds_against_every_vertex(seed, hostile):
    draws = np.random.default_rng(seed)
    points = draws.normal(size=(7, 4)) + seed
    learner = MirrorDescent(4, set=hull(points))
    start, paid, total, squares = learner.decision, 0, np.zeros(4), 0
    for _ in range(40):
        w = learner.decision
        z = draws.normal(size=4) * draws.lognormal()
        z = w - points.mean(axis=0) + z / 100 if hostile else z
        learner.update(z)
        paid, total, squares = paid + z @ w, total + z, squares + z @ z
        certificate = learner.summary().certificate
        assert certificate.regret == pytest.approx(paid - min(points @ total), abs=1e-9)
        assert certificate.regret <= certificate.bound
    w, u = learner.decision, points[(points @ total).argmin()]
    pull = sqrt(2 * squares) / hull(points).diameter
    gap = max((w - points) @ (total + pull * (w - start)))
    penalty = pull * (sum((u - start) ** 2) - sum((w - start) ** 2)) / 2
    assert certificate.bound == pytest.approx(paid - total @ w + gap + penalty)
    assert is_in_hull(start, points)
    assert is_in_hull(w, points)


def test_a_round_calls_the_oracle_once_and_never_at_zero():
    asked = []
    counted = Set(minimize_linear=lambda z: asked.append(z) or on_sphere(z), diameter=2)
    learner = MirrorDescent(3, set=counted)
    assert learner.decision.tolist() == [0, 0, 0]
    learner.update(np.zeros(3))
    assert learner.summary().certificate.bound == 0
    assert len(asked) == 4
    for z in np.random.default_rng(0).normal(size=(50, 3)):
        learner.update(z)
    assert len(asked) == 54


@pytest.mark.parametrize("start", [[1, 0, 0], [0.2, 0.3, 0.5], [0, 0.5, 0.5], [0.002] * 500])
def test_a_start_in_the_set_is_kept(start):
    assert MirrorDescent(set=SIMPLEX, start=start).decision.tolist() == start


@pytest.mark.parametrize("start", [[0.4, 0.4, 0.4], [0.51, 0.5, -0.01], [9, 0, 0], [0] * 500])
def test_a_start_outside_is_refused(start):
    with pytest.raises(ValueError, match="outside the set"):
        MirrorDescent(set=SIMPLEX, start=start)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (Set(minimize_linear=lambda z: vertex(-z), diameter=2), "must minimise"),
        (Set(minimize_linear=lambda z: -on_sphere(z), diameter=2), "must minimise"),
        (Set(minimize_linear=lambda z: vertex(abs(z)), diameter=2), "any signs"),
        (Set(minimize_linear=vertex, diameter=1), "diameter"),
        (Set(minimize_linear=vertex), "diameter"),
        (Set(minimize_linear=lambda z: z * np.nan, diameter=2), "not finite"),
    ],
)
def test_a_wrong_set_is_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        MirrorDescent(set=given).run(np.random.default_rng(0).normal(size=(30, 3)))


def test_a_set_needs_some_function():
    with pytest.raises(TypeError, match="minimize_linear"):
        Set(diameter=1)


@pytest.mark.parametrize(
    "how",
    [
        *({"rule": rule} for rule in ["descent", "drift", "optimistic", "newton:1,1", "leader"]),
        {"map": "entropy"},
        {"map": bregman.Map(lambda w: w @ w / 2, lambda w: w)},
        {"step": "sqrt:1"},
        {"step": lambda t: 1 / t},
        {"update": "lazy"},
    ],
)
def test_what_needs_a_projection_is_refused(how):
    with pytest.raises(ValueError, match="without a projection"):
        MirrorDescent(set=SIMPLEX, **how)


@pytest.mark.parametrize(("given", "name"), [(SIMPLEX, "simplex"), (BALL, "ball:1")])
@pytest.mark.parametrize("centre", [0.1, 1])
@pytest.mark.parametrize("dim", [2, 6, 100])
def test_the_best_point_under_a_quadratic_loss_is_the_projection(given, name, centre, dim):
    rows = np.random.default_rng(dim).normal(centre, 0.1, (30, dim))
    result = MirrorDescent(set=given, loss="quadratic").run(rows)
    nearest = MirrorDescent(set=name, map="euclidean", start=rows.mean(axis=0)).decision
    regret = ((result.frame - rows) ** 2 - (nearest - rows) ** 2).sum() / 2
    certificate = result.certificate
    assert (
        certificate.regret - 1e-9
        <= regret
        <= certificate.regret + certificate.comparator_gap + 1e-9
    )
    assert certificate.comparator_gap < 1e-3 * regret
    assert regret <= certificate.bound


@pytest.mark.parametrize("seed", range(4))
def test_the_best_point_under_losses_with_kinks_is_the_median(seed):
    points = np.random.default_rng(seed).normal(0.3, 1, (41, 3))
    cube = Set(minimize_linear=lambda z: np.where(z < 0, 1.0, -1.0), diameter=sqrt(12))
    result = MirrorDescent(3, cube, loss=lambda w, p: (abs(w - p).sum(), np.sign(w - p))).run(
        points
    )
    regret = (abs(result.frame - points) - abs(np.median(points, axis=0) - points)).sum()
    certificate = result.certificate
    assert (
        certificate.regret - 1e-9
        <= regret
        <= certificate.regret + certificate.comparator_gap + 1e-9
    )
    assert certificate.regret == pytest.approx(regret, rel=0.01)


def test_minimize_certifies_its_gap():
    target = np.array([0.7, 0.5, -1, 0.1])
    found = bregman.minimize(lambda w: w - target, 4, SIMPLEX, exact=True, tol=0.01)
    excess = (sum((found.x - target) ** 2) - sum((np.array([0.6, 0.4, 0, 0]) - target) ** 2)) / 2
    assert 0 <= excess <= found.gap <= 0.01


def test_a_saved_run_goes_on_even_if_the_oracle_breaks_ties_anew(tmp_path):
    rows = np.random.default_rng(0).normal(size=(40, 5))
    whole = MirrorDescent(set=SIMPLEX).run(rows)
    half = MirrorDescent(set=SIMPLEX)
    half.run(rows[:20])
    half.save(tmp_path / "state")
    last_wins = Set(minimize_linear=lambda z: vertex(z[::-1])[::-1], diameter=sqrt(2))
    for learner in [
        bregman.load(tmp_path / "state", set=last_wins),
        pickle.loads(pickle.dumps(half)),
    ]:
        result = learner.run(rows[20:])
        assert np.array_equal(result.next, whole.next)
        assert result.certificate == whole.certificate
    with pytest.raises(ValueError, match="own set"):
        bregman.load(tmp_path / "state")


def test_a_solver_with_absolute_tolerances_serves_tiny_gradients():
    def knapsack(z):
        return linprog(z, A_ub=[[1, 2, 3, 4]], b_ub=[3], bounds=(0, 1)).x

    rows = np.random.default_rng(1).normal(size=(15, 4))
    plain, tiny = (
        MirrorDescent(set=Set(minimize_linear=knapsack, diameter=2)).run(rows * unit).certificate
        for unit in (1, 1e-12)
    )
    assert [tiny.regret * 1e12, tiny.bound * 1e12] == pytest.approx([plain.regret, plain.bound])
