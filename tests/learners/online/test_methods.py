"""Each learner of the wider family, against its formulas written out plainly."""

import itertools
from math import exp, log, sqrt

import numpy as np
import pytest
from numpy.linalg import norm

from support import run, run_json

BOUNDED = ["ball:1.5", "l1:2", "box:-1,0.5", "simplex", "capped-simplex:0.4"]


def rows_of(seed, rounds=40, dim=4):
    return np.random.default_rng(seed).normal(0.3, 1, (rounds, dim))


def close_to(expected, tolerance=1e-9):
    return pytest.approx(np.asarray(expected), rel=tolerance, abs=tolerance)


def shifted(x, high, total):
    """clip(x − shift, 0, high), with the shift that bisection finds for that total."""
    below, above = x.min() - total, x.max()
    for _ in range(70):
        shift = (below + above) / 2
        below, above = (
            (shift, above) if np.clip(x - shift, 0, high).sum() > total else (below, shift)
        )
    return np.clip(x - shift, 0, high)


def project(region, x):
    shape, _, numbers = region.partition(":")
    sizes = [float(n) for n in numbers.split(",") if n]
    if shape == "all":
        return x
    if shape == "box":
        return np.clip(x, *sizes)
    if shape == "ball":
        return x / max(1, norm(x) / sizes[0])
    if shape == "l1":
        return x if norm(x, 1) <= sizes[0] else np.sign(x) * shifted(abs(x), np.inf, sizes[0])
    return shifted(x, sizes[0] if sizes else 1, 1)


def diameter(region):
    """In four dimensions."""
    capped = norm(np.subtract([0.4, 0.4, 0.2, 0], [0, 0.2, 0.4, 0.4]))
    return dict(zip(BOUNDED, [3, 4, 3, sqrt(2), capped], strict=True))[region]


def path_of(played):
    return np.array([*played.decisions, played.summary["next"]])


def quadratic_regret(region, rows, decisions):
    best = project(region, rows.mean(axis=0))
    return (norm(decisions - rows) ** 2 - norm(best - rows) ** 2) / 2, best


def check(played, **expected):
    certificate = played.summary["certificate"]
    for key, value in expected.items():
        assert certificate[key] == (None if value is None else close_to(value)), key
    chain = [certificate[key] for key in ["regret", "bound", "worst_case_bound"]]
    for small, large in itertools.pairwise(x for x in chain if x is not None):
        assert small <= large + 1e-9 * abs(large)


@pytest.mark.parametrize("region", [*BOUNDED, "all"])
@pytest.mark.parametrize("modulus", [1, 0.25])
def test_strongly_convex_steps(play, region, modulus):
    rows = rows_of(1)
    options = f"--rule strongly-convex:{modulus} --loss quadratic --set {region}"
    played = play(options, rows.tolist())
    w, path, sizes = project(region, np.zeros(4)), [], []
    for t, row in enumerate(rows, 1):
        path.append(w)
        sizes.append(norm(w - row))
        w = project(region, w - (w - row) / (modulus * t))
    assert path_of(played) == close_to([*path, w])
    check(
        played,
        regret=quadratic_regret(region, rows, np.array(path))[0],
        bound=sum(g * g / (2 * modulus * t) for t, g in enumerate(sizes, 1)),
        worst_case_bound=max(sizes) ** 2 * (1 + log(len(rows))) / (2 * modulus),
    )


@pytest.mark.parametrize("region", BOUNDED)
@pytest.mark.parametrize("stretch", [1, [2, 0.01, 1, 0.1]])
def test_newton_steps_solve_their_quadratic_programme(play, region, stretch):
    """A point is the minimum just when a projected gradient step leaves it where it is."""
    rows, size, span = (rows_of(2, rounds=120) + 0.7) * stretch, 10, diameter(region)
    played = play(f"--rule newton:0.01,{size} --loss quadratic --set {region}", rows.tolist())
    path, gamma = path_of(played), min(0.01, 1 / (size * span)) / 2
    matrix, total, projections = np.eye(4) / (gamma * span) ** 2, 0, 0
    for row, w, after in zip(rows, path, path[1:], strict=False):
        z = w - row
        matrix += np.outer(z, z)
        total += z @ np.linalg.solve(matrix, z)
        slope = (z / gamma + matrix @ (after - w)) * (gamma * span) ** 2
        assert project(region, after - slope) == close_to(after, 1e-8)
        projections += norm(slope) > 1e-6
    assert projections > 10
    regret, best = quadratic_regret(region, rows, path[:-1])
    check(
        played,
        regret=regret,
        bound=(norm(best - path[0]) ** 2 / span**2 + total) / (2 * gamma),
        worst_case_bound=(1 + 4 * log(1 + 120 * (gamma * size * span) ** 2 / 4)) / (2 * gamma),
    )


def test_without_a_comparator_newton_allows_for_the_whole_diameter(play):
    """D = 2 and γ = 1/8, so A is 16 + 1 and then 16 + 1 + 4."""
    played = play("--rule newton:1,2 --loss unknown --set ball:1", [[1], [-2]])
    check(played, regret=None, bound=4 * (1 + 1 / 17 + 4 / 21))


@pytest.mark.parametrize(("size", "holds"), [(9.99, True), (10.01, False)])
def test_newton_needs_the_loss_to_curve_by_gamma_times_the_gradient_squared(play, size, holds):
    """γ is 0.01, and the quadratic loss curves by 1."""
    played = play("--rule newton:0.02,20 --loss quadratic --set ball:1", [[size]])
    assert (played.summary["certificate"]["bound"] is not None) == holds


def test_newton_on_a_wide_simplex_that_keeps_few_weights(play):
    """After one round, the gradient of its programme is least at just the weights that are left."""
    z = rows_of(13, rounds=1, dim=300)[0]
    w = np.array(play("--rule newton:1,40 --loss unknown", [z.tolist()]).summary["next"])
    gamma, move = 1 / (2 * 40 * sqrt(2)), w - 1 / 300
    slope = z / gamma + move / (2 * gamma**2) + z * (z @ move)
    assert 1 < np.count_nonzero(w) < 100
    assert (w.sum(), *slope[w > 0] / slope.min()) == close_to([1] * (1 + np.count_nonzero(w)))


def test_newton_on_the_log_loss_of_a_portfolio_has_its_bound():
    """−ln⟨w, x⟩ is 1-exp-concave. Cover's market: cash, and a share that doubles and halves."""
    market = np.array([[1, 2], [1, 0.5]] * 6)
    gradients, loss = [], 0
    for x in market:
        text = "".join(f"{a!r},{b!r}\n" for a, b in gradients)
        options = ["--rule", "newton:1,2.3", "--loss", "unknown", "--dim", 2]
        summary = run_json("play", *options, stdin=text)
        loss -= log(x @ summary["next"])
        gradients.append((-x / (x @ summary["next"])).tolist())
    assert summary["certificate"]["regret"] is None
    assert 0 < loss + 6 * log(1.5 * 0.75) < summary["certificate"]["bound"]


def test_adagrad_is_one_engine_for_each_coordinate(play):
    rows = rows_of(3) * [1, 1e-3, 50, 0]
    rows[:5, 1] = 0
    played = play("--rule adagrad --set box:1,4", rows.tolist())
    alone = [play("--set box:1,4", rows[:, [i]].tolist()) for i in range(4)]
    assert path_of(played) == close_to(np.hstack([path_of(one) for one in alone]))
    keys = ["regret", "linearized_regret", "bound", "worst_case_bound"]
    check(played, **{k: sum(one.summary["certificate"][k] for one in alone) for k in keys})
    check(played, worst_case_bound=3 * sqrt(2) * norm(rows, axis=0).sum())


@pytest.mark.parametrize(("rule", "scale"), [("adagrad", 1), ("adagrad:0.2", 0.2)])
def test_adagrad_without_a_set(play, rule, scale):
    rows = rows_of(4)
    played = play(f"--rule {rule} --set all", rows.tolist())
    steps = scale * rows / np.sqrt(np.cumsum(rows**2, axis=0))
    assert path_of(played)[1:] == close_to(-np.cumsum(steps, axis=0))
    check(played, regret=None, bound=None, worst_case_bound=None)


@pytest.mark.parametrize("region", BOUNDED)
@pytest.mark.parametrize("update", ["active", "lazy"])
def test_optimistic_euclidean_descent(play, region, update):
    rows, span = np.cumsum(rows_of(5) - 0.3, axis=0), diameter(region)
    options = f"--rule optimistic --map euclidean --set {region} --update {update}"
    played = play(options, rows.tolist())
    w = first = project(region, np.zeros(4))
    path, hint, squares, stability = [w], 0, 0, 0
    for t, z in enumerate(rows, 1):
        error, hint, before = z - hint, z, sqrt(2 * squares) / span
        trial = project(region, w - error / max(before, 1e-6))
        stability += error @ (w - trial) - before * norm(w - trial) ** 2 / 2
        squares += error @ error
        after = sqrt(2 * squares) / span
        keep = before / after
        active = keep * w + (1 - keep) * first - (z + error) / after
        lazy = first - (rows[:t].sum(axis=0) + z) / after
        w = project(region, lazy if update == "lazy" else active)
        path.append(w)
    assert path_of(played) == close_to(path)
    penalty = before * norm(played.summary["best_fixed"] - first) ** 2 / 2
    assert played.summary["certificate"]["bound"] == close_to(penalty + stability, 1e-8)
    check(played, worst_case_bound=1.25 * span * sqrt(2 * squares))


def test_optimistic_exponential_weights(play):
    rows = rows_of(6)
    played = play("--rule optimistic --step constant:0.3", rows.tolist())
    weights = np.exp(-0.3 * (np.cumsum(rows, axis=0) + rows))
    assert path_of(played)[1:] == close_to(weights / weights.sum(axis=1, keepdims=True))


def test_a_steady_gradient_costs_the_optimist_nothing_more(play):
    trace = play("--rule optimistic --set ball:1", [[3, 4]] * 50).trace
    assert trace["regret"][1:] == close_to([5] * 49)
    assert trace["worst_case_bound"] == close_to([2.5 * sqrt(50)] * 50)


@pytest.mark.parametrize(("rule", "switches"), [("", 1), (":0", 0), (":3", 3)])
def test_fixed_share_against_every_sequence(play, rule, switches):
    rows = rows_of(7, rounds=8, dim=3)
    played = play(f"--rule fixed-share{rule}", rows.tolist())
    w, scale, gaps, path = np.full(3, 1 / 3), (switches + 1) * log(3), 0, []
    for t, z in enumerate(rows, 1):
        path.append(w)
        inverse_step = gaps / scale
        tilted = w * (np.exp(-z / inverse_step) if gaps else z == z.min())
        gaps += w @ z + (inverse_step * log(tilted.sum()) if gaps else -z.min())
        w = (t * tilted / tilted.sum() + 1 / 3) / (t + 1)
    assert path_of(played) == close_to([*path, w])
    sequences = np.array(list(itertools.product(range(3), repeat=8)))
    allowed = sequences[np.count_nonzero(np.diff(sequences), axis=1) <= switches]
    regret = (rows * path).sum() - rows[range(8), allowed].sum(axis=1).min()
    reach = (switches + 1) * log(3 * 8) + log(8)
    squares = (np.ptp(rows, axis=1) ** 2).sum() / 4
    check(
        played,
        regret=regret,
        linearized_regret=regret,
        bound=inverse_step * reach + gaps,
        worst_case_bound=(1 + reach / scale) * sqrt((scale + 4) * squares),
    )
    assert played.summary["best_fixed"] is None
    assert played.summary["baselines"]["best_fixed"] is None


@pytest.mark.parametrize("update", ["active", "lazy"])
def test_coin_betting_is_adaptive_on_all(play, update):
    rows, start = rows_of(8, rounds=200) * 3 + 4, np.array([1, 0, -2, 0.5])
    rows[0] = start  # a first gradient of zero
    options = f"--set all --loss quadratic --start 1,0,-2,0.5 --update {update}"
    played = play(options, rows.tolist())
    total, variance, longest, first, clipped, path = np.zeros(4), 0, 0, 0, 0, []
    for row in rows:
        n, w = norm(total), start
        if n > 0:
            room = variance + longest * n
            stake = first**2 * (variance + room) / (2 * room**2 * sqrt(variance))
            w = start - total * stake * exp(n * n / (2 * room))
        path.append(w)
        z = w - row
        if norm(z) > 0:
            first = first or norm(z)
            y = z * min(1, longest / norm(z))
            total, variance = total + y, (variance or first**2) + y @ y
            clipped, longest = clipped + (z - y) @ (w - start), max(longest, norm(z))
    assert played.summary["options"]["rule"] == "coin"
    assert np.array(played.decisions) == close_to(path, 1e-7)
    regret, best = quadratic_regret("all", rows, np.array(played.decisions))
    far = norm(best - start)
    price = max(
        2 * far * sqrt(variance * log(2 * far * variance / first**2)),
        4 * longest * far * log(4 * longest * far * sqrt(variance) / first**2),
    )
    check(played, regret=regret, bound=first + clipped + longest * far + price)
    check(played, linearized_regret=None, worst_case_bound=None)


def test_a_loss_without_a_minimum_overflows_the_coin():
    errors = run("play", "--set", "all", stdin="1\n" * 3000, status=1).stderr
    assert "overflows" in errors
    assert 2800 < int(errors.split("line ")[1].split(":")[0]) < 2900


@pytest.mark.parametrize(
    ("region", "inner", "shrunk"),
    [
        ("ball:1.5", 1.5, "ball:1.125"),
        ("l1:2", 1, "l1:1.5"),
        ("box:-1,0.5", 0.75, "box:-0.8125,0.3125"),
    ],
)
def test_one_point_descends_on_its_own_estimates(play, region, inner, shrunk):
    rows, radius = rows_of(9, rounds=16), inner / 4
    played = play(f"--rule one-point:16,9,40 --loss quadratic --set {region}", rows.tolist())
    path, w, squares = np.array(played.decisions), np.zeros(4), 0
    for row, probe in zip(rows, path, strict=True):
        assert norm(probe - w) == close_to(radius)
        assert project(region, probe) == close_to(probe)
        z = 4 / radius * norm(probe - row) ** 2 / 2 * (probe - w) / radius
        squares += z @ z
        w = project(shrunk, w - 0.75 * diameter(region) / sqrt(2 * squares) * z)
    span = diameter(region)
    closed = span * 4 * 40 / radius * sqrt(32) + (2 + span / (2 * inner)) * 9 * radius * 16
    regret = quadratic_regret(region, rows, path)[0]
    check(played, regret=regret, bound=None, worst_case_bound=closed)


def test_two_points_on_a_line_give_the_gradient_and_cost_their_mean(play):
    rows = rows_of(10, rounds=25, dim=1)
    played = play("--rule two-point:25,5 --loss quadratic --set ball:1", rows.tolist())
    plain = play("--loss quadratic --set ball:0.9", rows.tolist())
    assert path_of(played) == close_to(path_of(plain))
    assert played.summary["mean_loss"] == close_to(plain.summary["mean_loss"] + 0.1**2 / 2)
    regret = quadratic_regret("ball:1", rows, np.array(plain.decisions))[0] + 25 * 0.1**2 / 2
    check(played, regret=regret, worst_case_bound=2 * 5 * sqrt(50) + 3 * 5 * 0.1 * 25)


def test_two_points_pay_for_each_dimension(play):
    """Ĝ = dG = 20, D = 2, r = 1 and ρ = 0.1."""
    played = play("--rule two-point:25,5 --set ball:1", rows_of(10, rounds=25).tolist())
    check(played, worst_case_bound=2 * 20 * sqrt(50) + 3 * 5 * 0.1 * 25)


def test_the_seed_chooses_the_probes(play):
    rows = rows_of(11).tolist()
    a, b, c = (play(f"--rule one-point:40 --set ball:1 --seed {s}", rows) for s in (0, 0, 1))
    assert a.decisions == b.decisions != c.decisions


def test_the_leader_is_always_wrong(play):
    played = play("--rule leader --set box:-1,1", [[0.5], [-1], [1], [-1], [1]])
    assert played.decisions == [[0], [-1], [1], [-1], [1]]
    check(played, regret=4.5, bound=None, worst_case_bound=None)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--rule strongly-convex:1", "strongly convex"),
        ("--rule strongly-convex:1.5 --loss quadratic", "strongly convex"),
        ("--rule newton:1,10", "exp-concave"),
        ("--rule newton:0.01,0.5 --loss quadratic", "larger than the stated G"),
        ("--rule one-point:40", "needs G and C"),
        ("--rule one-point:40,10,0", "needs G and C"),
        ("--rule two-point:40,1e308", "overflows"),
        ("--rule one-point:40,10,0.01", "larger than the stated C"),
        ("--rule two-point:40", "needs G"),
        ("--rule two-point:40,0.1", "larger than the stated G"),
    ],
)
def test_no_bound_is_given_where_its_conditions_fail(play, options, words):
    played = play(f"{options} --set ball:1", rows_of(12).tolist())
    check(played, bound=None, worst_case_bound=None)
    assert words in played.summary["certificate"]["reason"]
    assert played.summary["certificate"]["regret"] is not None
