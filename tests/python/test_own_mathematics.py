"""A caller's own mathematics is checked as it is used: a fault is named, and sound parts pass."""

import itertools

import numpy as np
import pytest
from numpy.linalg import norm, solve
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit, logit, softmax, xlogy

import bregman
from bregman import Map, MirrorDescent, Set

UPDATES = "active", "lazy", "active-plain"
A = np.array([[1, 0.9], [0.9, 1]])
COUPLED = Map(lambda w: w @ A @ w / 2, lambda w: A @ w, lambda theta: solve(A, theta))
ROWS = np.random.default_rng(0).normal([-0.5, 0.2], 1, (30, 2))


def shrink(v):
    return v / max(1, norm(v))


def opposite(z):
    return -z / (norm(z) or 1)


def vertex(z):
    return np.eye(len(z))[z.argmin()]


# ---- Faults ----


@pytest.mark.parametrize("update", UPDATES)
@pytest.mark.parametrize("region", ["box:-1,1", "simplex"])
def test_a_map_that_couples_coordinates_needs_its_own_projection(region, update):
    with pytest.raises(ValueError, match="this map needs its own projection"):
        MirrorDescent(2, region, COUPLED, update, "constant:0.3").run([[-3, -2]] * 3)


def test_the_round_that_shows_a_fault_changes_nothing():
    learner = MirrorDescent(2, "box:-1,1", COUPLED, step="constant:0.3")
    learner.update([-0.1, -0.1])  # inside the box, no projection is needed
    before = learner.decision, learner.certificate()
    with pytest.raises(ValueError, match="own projection"):
        learner.update([-3, -2])
    assert (learner.decision == before[0]).all() and learner.certificate() == before[1]


WRONG_PARTS = {
    "inverse of another map": (
        {"map": Map(lambda w: w @ w, lambda w: 2 * w, lambda theta: theta), "set": "box:-5,5"},
        "inverse does not undo",
    ),
    "inverse on all of space": (
        {"map": Map(lambda w: np.cosh(w).sum(), np.sinh, np.tanh), "set": "all"},
        "inverse does not undo",
    ),
    "gradient of twice the map": (
        {"map": Map(lambda w: w @ w / 2, lambda w: 2 * w, lambda t: t / 2), "set": "box:-5,5"},
        "gradient must be R's own",
    ),
    "concave map": (
        {"map": Map(lambda w: -w @ w / 2, lambda w: -w, lambda t: -t), "set": "box:-5,5"},
        "R must be convex",
    ),
    "nearest point under another map": (
        {"map": COUPLED, "set": Set(lambda t: np.clip(t, -1, 1), lambda z: -np.sign(z))},
        "does not minimise R",
    ),
    "clip and scale for the simplex": (
        {"set": Set(lambda v: np.maximum(v, 1e-9) / np.maximum(v, 1e-9).sum(), vertex)},
        "does not minimise R",
    ),
    "projection that overshoots": (
        {"set": Set(lambda v: v if norm(v) <= 1 else v / norm(v) / 2)},
        "does not minimise R",
    ),
    "no projection": ({"set": Set(lambda v: v, opposite)}, "beyond the one that extreme"),
    "maximiser": ({"set": Set(shrink, lambda z: -opposite(z))}, "must minimise"),
    "minimiser of a smaller set": (
        {"set": Set(shrink, lambda z: opposite(z) / 2), "step": "constant:0.001"},
        "one convex set",
    ),
    "minimiser of a larger set": ({"set": Set(shrink, lambda z: -np.sign(z))}, "onto the convex"),
    "radius for diameter": ({"set": Set(shrink, opposite, 1), "start": [-1, 0]}, "diameter"),
}


@pytest.mark.parametrize("name", WRONG_PARTS)
def test_a_wrong_part_is_named(name):
    options, words = WRONG_PARTS[name]
    with pytest.raises(ValueError, match=words):
        MirrorDescent(2, **{"step": "constant:0.5"} | options).run(ROWS)


WRONG_LOSSES = {
    "half the gradient": lambda w, p: (norm(w - p) ** 2, w - p),
    "twice the gradient": lambda w, p: (norm(w - p) ** 2, 4 * (w - p)),
    "the other sign": lambda w, p: (norm(w - p) ** 2, 2 * (p - w)),
    "no gradient": lambda w, p: (norm(w - p) ** 2, np.zeros(2)),
    "a coordinate left out": lambda w, p: (norm(w - p) ** 2, 2 * (w - p) * [1, 0]),
    "concave": lambda w, p: (-(norm(w - p) ** 2), 2 * (p - w)),
}


@pytest.mark.parametrize("name", WRONG_LOSSES)
def test_losses_that_contradict_their_gradients_have_no_certificate(name):
    certificate = MirrorDescent(2, "ball:1", loss=WRONG_LOSSES[name]).run(ROWS).certificate
    assert certificate.regret is certificate.linearized_regret is certificate.bound is None
    assert "below one of their tangents" in certificate.reason


def test_losses_that_all_turn_into_the_last_have_no_certificate():
    losses = [lambda w: (norm(w - point) ** 2, 2 * (w - point)) for _ in ROWS]
    learner = MirrorDescent(2, "ball:1")
    for point, loss in zip(ROWS, losses, strict=True):  # noqa: B007
        learner.update(loss)
    assert "answer alike" in learner.certificate().reason


@pytest.mark.parametrize("rule", ["strongly-convex:50", "newton:50,0.2"])
def test_an_overstated_curvature_leaves_the_regret_but_no_bound(rule):
    slopes = [[0.1, 0], [-0.1, 0]] * 500 + [[0.03, 0]] * 1000
    result = MirrorDescent(2, "ball:1", rule=rule, loss=lambda w, z: (w @ z, z)).run(slopes)
    played = np.vdot(result.frame, slopes)
    assert result.certificate.regret == pytest.approx(played + 30)
    assert result.certificate.bound is result.certificate.worst_case_bound is None
    assert "are not as" in result.certificate.reason


def test_two_values_show_that_the_stated_slope_is_too_small():
    def bound(steepest):
        learner = MirrorDescent(2, "ball:1", rule=f"two-point:30,{steepest}")
        return learner.run([lambda w: (5 * w[0], [0, 0])] * 30).certificate.worst_case_bound

    assert bound(1) is None and bound(5) > 0


@pytest.mark.parametrize(
    "loss",
    [
        lambda f, y: ((f - y) ** 2, f - y),
        lambda f, y: ((f - y) ** 2, 2 * (y - f)),
        lambda f, y: (abs(f - y) ** 0.5, np.sign(f - y) / (2 * abs(f - y) ** 0.5)),
    ],
)
def test_a_forecasts_loss_must_be_convex_with_its_own_slope(loss):
    table = {"y": ROWS[:, 0], "a": ROWS[:, 1], "b": ROWS[:, 0] + 1}
    with pytest.raises(ValueError, match="slope must be its own"):
        bregman.Combiner(loss=loss, target="y").run(table)


def test_a_step_that_changes_when_asked_again_certifies_nothing_false():
    answers = itertools.cycle([1e-3, 1e-9])  # this round's step, and then the next round's
    learner = MirrorDescent(2, "ball:1", update="lazy", step=lambda _: next(answers))
    certificate = learner.run([[1000, 0]] * 20).certificate
    assert certificate.bound is None and "above its bound" in certificate.reason


def test_gradients_that_are_not_exact_certify_no_gap(rng):
    noisy = bregman.minimize(lambda w: w + rng.normal(size=2), 2, "ball:1", exact=True)
    assert noisy.gap is None and "not the exact ones" in noisy.reason


# ---- Sound parts ----


def single(function):
    return lambda x: np.asarray(function(x.astype(np.float32)), np.float32)


def quiet(function):
    return np.errstate(all="ignore")(function)


def solved(gradient):
    def inverse(theta):
        return [brentq(lambda w, t=t: gradient(w) - t, -1e3, 1e3, xtol=1e-8) for t in theta]

    return inverse


ENTROPY = Map(lambda w: (xlogy(w, w) - w).sum(), quiet(np.log), quiet(np.exp))
HYPENTROPY = Map(lambda w: (w * np.arcsinh(w) - np.hypot(w, 1) + 1).sum(), np.arcsinh, np.sinh)
SOUND_PARTS = {
    "entropy, whose weights underflow": {"map": ENTROPY, "set": "simplex"},
    "entropy with its own simplex": {"map": ENTROPY, "set": Set(softmax, vertex)},
    "a barrier at each end": {
        "map": Map(lambda w: (xlogy(w, w) + xlogy(1 - w, 1 - w)).sum(), quiet(logit), expit),
        "set": "box:0,1",
    },
    "a kink": {
        "map": Map(
            lambda w: w @ w / 2 + abs(w).sum(),
            lambda w: w + np.sign(w),
            lambda t: np.sign(t) * np.maximum(abs(t) - 1, 0),
        ),
        "set": "box:-1,2",
    },
    "values that cancel": {"map": HYPENTROPY, "set": "box:-1,1"},
    "an inverse from a solver": {
        "map": Map(lambda w: (w**4 / 4 + w**2 / 2).sum(), cube := lambda w: w**3 + w, solved(cube)),
        "set": "box:-1,1",
    },
    "single precision": {
        "map": Map(*map(single, [lambda w: 3 * w @ w, lambda w: 6 * w, lambda t: t / 6])),
        "set": "capped-simplex:0.7",
    },
    "a coupled map on all of space": {"map": COUPLED, "set": "all"},
    "a coupled map on its own ellipse": {
        "map": COUPLED,
        "set": Set(
            lambda t: solve(A, t) / max(1, np.sqrt(t @ solve(A, t))),
            lambda z: -solve(A, z) / (np.sqrt(z @ solve(A, z)) or 1),
        ),
    },
    "a ball in single precision": {"set": Set(single(shrink), single(opposite), 2)},
    "a distant ball": {"set": Set(lambda v: 1e3 + shrink(v - 1e3), lambda z: 1e3 + opposite(z), 2)},
    "a ball without extreme points": {"set": Set(shrink)},
    "a segment from a solver": {
        "set": Set(
            lambda v: (
                [minimize_scalar(lambda s: norm(v - s), bounds=(0, 1), options=EXACTLY).x] * 2
            ),
            lambda z: [float(z.sum() < 0)] * 2,
            np.sqrt(2),
        )
    },
}
EXACTLY = {"xatol": 1e-7}


@pytest.mark.parametrize("name", SOUND_PARTS)
def test_sound_parts_raise_no_alarm(name):
    for update, step in itertools.product(UPDATES, ["constant:1e-6", "sqrt:1", "constant:300"]):
        learner = MirrorDescent(2, update=update, step=step, **SOUND_PARTS[name])
        reason = learner.run(ROWS[:12]).certificate.reason
        assert "above its bound" not in (reason or ""), (update, step)


def onto_simplex(v):
    descending = np.sort(v)[::-1]
    shifts = (descending.cumsum() - 1) / np.arange(1, len(v) + 1, dtype=v.dtype)
    return np.maximum(v - shifts[descending > shifts][-1], 0)


def test_single_precision_may_round_a_distant_point(rng):
    rows = rng.normal(0, 0.01, (200, 5)) + 50  # the lazy θ reaches 10,000, with errors of 0.001
    options = {"update": "lazy", "step": "constant:1"}
    own = MirrorDescent(5, Set(single(onto_simplex), vertex, np.sqrt(2)), **options)
    built_in = MirrorDescent(5, "simplex", map="euclidean", **options)
    assert own.run(rows).next == pytest.approx(built_in.run(rows).next, abs=0.003)


def test_a_distant_point_excuses_no_more_than_rounding():
    too_wide = Set(lambda v: 1.02 * shrink(v), opposite, 3)
    with pytest.raises(ValueError, match="beyond"):
        MirrorDescent(2, too_wide, step="constant:1").update([3e9, 4e9])


SOUND_LOSSES = {
    "hinge": lambda w, x: (max(0, 1 - w @ x), -x * (w @ x < 1)),
    "logistic": lambda w, x: (np.logaddexp(0, -w @ x), -x * expit(-w @ x)),
    "a large constant": lambda w, x: (1e12 + norm(w - x) ** 2, 2 * (w - x)),
    "values that cancel": lambda w, x: ((1e3 + w @ x) - 1e3, x),
    "single precision": lambda w, x: (np.float32(norm(w - x) ** 2), np.float32(2 * (w - x))),
    "finite differences": lambda w, x: (
        norm(w - x) ** 2,
        [(norm(w + h - x) ** 2 - norm(w - x) ** 2) / 1e-7 for h in 1e-7 * np.eye(2)],
    ),
}


@pytest.mark.parametrize("name", SOUND_LOSSES)
def test_sound_losses_are_certified(name):
    for region in "ball:2", "simplex":
        certificate = MirrorDescent(2, region, loss=SOUND_LOSSES[name]).run(ROWS[:8]).certificate
        assert certificate.reason is None and certificate.regret <= certificate.bound
