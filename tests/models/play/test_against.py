"""A comparator that the caller names, and the theorems as printed, against sums made in NumPy."""

import numpy as np
import pytest

from support import REPOSITORY, run, run_json

ROWS = np.random.default_rng(0).normal(size=(30, 3))
U = np.array([0.2, 0.5, 0.3])
# Each map's R, its gradient, and the inverse of that.
MAPS = {
    "euclidean": (lambda w: w * w / 2, lambda w: w, lambda t: t),
    "entropy": (lambda w: w * np.log(w) - w, np.log, np.exp),
    "tsallis": (lambda w: -2 * np.sqrt(w), lambda w: -(w**-0.5), lambda t: t**-2.0),
    "log-barrier": (lambda w: -np.log(w), lambda w: -1 / w, lambda t: -1 / t),
}


def listed(numbers):
    return ",".join(map(repr, np.asarray(numbers).tolist()))


def summary(options, rows):
    return run_json("play", *options.split(), stdin="".join(listed(row) + "\n" for row in rows))


def divergence(name, a, b):
    value, gradient, _ = MAPS[name]
    return np.sum(value(a) - value(b) - gradient(b) * (a - b))


@pytest.mark.parametrize("update", ["active", "lazy"])
@pytest.mark.parametrize(
    ("name", "where"),
    [("euclidean", where) for where in ("all", "ball:1", "simplex")]
    + [("entropy", where) for where in ("simplex", "box:0,inf")]
    + [("tsallis", "capped-simplex:0.6"), ("log-barrier", "box:0.1,1")],
)
def test_each_term_of_the_theorem_is_the_textbooks(play, name, where, update):
    eta, (_, gradient, inverse) = 0.05, MAPS[name]
    options = f"--map {name} --set {where} --update {update} --step constant:{eta}"
    played = play(f"{options} --against {listed(U)}", ROWS.tolist())
    w = np.array([*played.decisions, played.summary["next"]])
    lazy = update == "lazy"
    y = inverse(gradient(w[0]) - eta * ROWS.cumsum(0) if lazy else gradient(w[:-1]) - eta * ROWS)
    terms = [divergence(name, U, w[0]), -divergence(name, U, y[-1] if lazy else w[-1])]
    terms = np.array([*terms, divergence(name, w[:-1], y)]) / eta
    certificate = played.summary["certificate"]
    theorem = certificate["theorems"][0]
    assert list(theorem["terms"].values()) == pytest.approx(terms, rel=1e-9)
    assert theorem["total"] == pytest.approx(terms.sum(), rel=1e-9)
    assert played.trace["regret"] == pytest.approx(np.sum(ROWS * (w[:-1] - U), 1).cumsum())
    assert certificate["regret"] <= min(certificate["bound"], theorem["total"])
    if name == "euclidean" and not lazy:
        assert certificate["bound"] == pytest.approx(terms.sum())


def test_the_lazy_theorems_sum_can_dwarf_the_regret():
    options = "--set box:-1,1 --update lazy --step constant:0.01 --against -1"
    certificate = summary(options, np.ones((10_000, 1)))["certificate"]
    assert certificate["regret"] == pytest.approx(50.5)
    assert certificate["theorems"][0]["terms"]["Σ D(w_t,y_{t+1})/η"] == pytest.approx(1.6e9, 0.02)


@pytest.mark.parametrize(
    "options",
    [
        "--set ball:1 --step constant:0.1",
        "--set ball:1 --step sqrt:0.5",
        "--set ball:1 --step lipschitz:5",
        "--set ball:1",
        "--set ball:1 --update lazy",
        "--set ball:1 --update lazy --start 3,0,0 --step lipschitz:5",
        "--step constant:0.1",
        "--step sqrt:2",
        "",
    ],
)
def test_a_closed_form_is_its_formula(options):
    certificate = summary(f"{options} --against best", ROWS)["certificate"]
    theorem, sizes = certificate["theorems"][-1], np.linalg.norm(ROWS, axis=1)
    sizes = sizes if "ball" in options else np.ptp(ROWS, axis=1) / 2
    D, W, H, T, S, r = 2, 2, 1, len(ROWS), np.sum(sizes**2), np.sqrt(len(ROWS))
    G = 5 if "lipschitz" in options else sizes.max()
    B = 6 if "start" in options else 2 if "ball" in options else np.log(3)
    eta, c = 0.1, D / G if "lipschitz" in options else 0.5 if "ball" in options else 2
    terms = {
        "D²/(2η) + ηG²T/2": [D**2 / (2 * eta), eta * G**2 * T / 2],
        "B/η + ηHG²T/2": [B / eta, eta * H * G**2 * T / 2],
        "D²√T/(2c) + cG²√T": [D**2 * r / (2 * c), c * G**2 * r],
        "B√T/c + cHG²√T": [B * r / c, c * H * G**2 * r],
        "(3/2) GD√T": [G * D * r / 2, G * D * r],
        "D√(2S)": [D * np.sqrt(2 * S)],
        "(B/D + 3D/4) √(2S)": [(B / D + 3 * D / 4) * np.sqrt(2 * S)],
        "2√((BH + W²) S)": [2 * np.sqrt((B * H + W**2) * S)],
    }[theorem["formula"]]
    assert list(theorem["terms"].values()) == pytest.approx(terms)
    assert theorem["total"] == certificate["worst_case_bound"] == pytest.approx(sum(terms))
    symbols = {"D": D, "W": W, "H": H, "T": T, "S": S, "G": G, "B": B, "η": eta, "c": c}
    assert theorem["where"] == pytest.approx(
        {k: v for k, v in symbols.items() if k in theorem["formula"]}
    )


@pytest.mark.parametrize(
    "options",
    [
        "--set all --step sqrt:1",
        "--set all",
        "--set box:0,inf --update lazy --start -1,0,0 --step constant:1",
        "--map log-barrier --step constant:100",
        "--rule optimistic --step constant:1",
    ],
)
def test_no_theorem_is_shown_where_none_applies(options):
    certificate = summary(f"{options} --against {listed(U)}", ROWS)["certificate"]
    assert certificate["theorems"] == []
    assert certificate["regret"] <= certificate["bound"]


RULES = [
    *(f"--map {name} --update {update}" for name in MAPS for update in ("active", "lazy")),
    "--update active-plain --step sqrt:1",
    "--map log-barrier --set capped-simplex:0.7",
    "--set ball:1",
    "--set l1:1 --update lazy",
    "--set all --step sqrt:1",
    "--set all --step sqrt:1 --update lazy",
    "--set all --step constant:0.1 --rule optimistic",
    "--set box:0,inf --step sqrt:1 --update lazy",
    "--set box:0,inf --map entropy",
    "--set box:0,inf --map entropy --step sqrt:0.001",
    "--set box:0,inf",
    "--set all",
    "--set all --rule adagrad",
    "--set box:0,inf,-1,1,-inf,1 --rule adagrad",
    "--rule optimistic",
    "--rule fixed-share",
    "--set ball:1 --rule drift",
    "--set ball:1 --rule drift:2",
    "--set l1:1 --rule frank-wolfe",
    "--set all --rule strongly-convex:1 --loss quadratic",
    "--set ball:1 --rule newton:0.001,30 --loss quadratic",
    "--set all --loss quadratic",
    "--loss quadratic",
]


@pytest.mark.parametrize("options", RULES)
def test_the_bound_holds_against_any_decision_after_every_round(play, options):
    random = np.random.default_rng(RULES.index(options))
    turning = np.repeat([[1.0, 0, 0.5], [0, 1, 0.5]], [10, 20], axis=0)
    wild = ROWS * 10.0 ** random.integers(-6, 1, (30, 1))
    for rows in (ROWS + 1, turning, wild):
        u = random.dirichlet([1, 1, 1]) if rows is not turning else np.array([0.5, 0, 0.5])
        u = U if "capped" in options and u.max() > 0.7 else u
        played = play(f"{options} --against {listed(u)}", rows.tolist())
        w = np.array(played.decisions)
        quadratic = ((w - rows) ** 2 - (u - rows) ** 2) / 2
        regret = np.sum(quadratic if "quadratic" in options else rows * (w - u), 1).cumsum()
        assert played.trace["regret"] == pytest.approx(regret, abs=1e-9)
        assert np.all(regret <= np.array(played.trace["bound"]) + 1e-9)


def test_the_best_decision_is_still_reported():
    plain, given = summary("", ROWS), summary(f"--against {listed(U)}", ROWS)
    assert given["best_fixed"] == plain["best_fixed"]
    assert given["comparator"] == U.tolist()
    assert given["baselines"] == pytest.approx(
        plain["baselines"] | {"comparator": ROWS.mean(0) @ U}
    )


def test_gradients_alone_give_the_linearized_regret():
    options = f"--set all --against {listed(U)}"
    known, unknown = (
        summary(options + loss, ROWS)["certificate"] for loss in ("", " --loss unknown")
    )
    assert unknown["regret"] is None
    assert (unknown["linearized_regret"], unknown["bound"]) == (known["regret"], known["bound"])


def test_a_saved_run_keeps_its_comparator_and_takes_another(tmp_path):
    state, options = tmp_path / "state", "--step constant:0.1 --against"
    summary(f"{options} 1,0,0 --save {state}", ROWS[:10])
    for again, u in [("", "1,0,0"), ("--against 0,1,0", "0,1,0"), ("--against best", "best")]:
        whole = summary(f"{options} {u}", ROWS)["certificate"]
        assert summary(f"--load {state} {again}", ROWS[10:])["certificate"] == whole


def test_a_sum_that_was_not_kept_is_explained(tmp_path):
    summary(f"--step constant:0.1 --save {tmp_path / 'state'}", ROWS)
    later = summary(f"--load {tmp_path / 'state'} --against 1,0,0", [])["certificate"]
    whole = summary("--step constant:0.1 --against 1,0,0", ROWS)["certificate"]
    assert (later["regret"], later["bound"]) == (whole["regret"], whole["bound"])
    assert later["theorems"][0]["total"] is None
    assert "from the first round" in later["theorems"][0]["reason"]


@pytest.mark.parametrize(
    ("name", "options"),
    [("constant", "--step constant:0.5"), ("adagrad", "--rule adagrad"), ("sqrt", "--step sqrt:1")],
)
def test_version_1_has_a_bound_on_all_of_space_if_its_sums_give_one(name, options):
    state = REPOSITORY / f"tests/models/play/version_1/{name}.bregman"  # after the rows 1 and 2
    later = summary(f"--load {state} --against -2", [[3]])["certificate"]
    whole = summary(f"--set all {options} --against -2", [[1], [2], [3]])["certificate"]
    assert later["regret"] == whole["regret"]
    assert later["bound"] == (None if name == "sqrt" else pytest.approx(whole["bound"]))
    assert ("version 1" in later["reason"]) == (name == "sqrt")


def test_a_printed_decision_is_taken_onto_the_set():
    u = summary("--set ball:1 --against 0.7071068,0.7071068", [[1, 1]])["comparator"]
    assert u == pytest.approx([0.5**0.5] * 2, abs=1e-15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--against 0.7,0.5", "its coordinate 1 is 0.7, where the nearest decision has 0.6"),
        ("--against 1.00001,0 --set ball:1", "outside the set"),
        ("--against 0,-1e-300 --set box:0,inf", "coordinate 2"),
        ("--against 1,0 --set capped-simplex:0.6", "outside the set"),
        ("--against 1,0,0", "has 3 numbers, but a decision has 2"),
        ("--against 1,nan", "--against takes"),
        ("--against inf,0 --set all", "--against takes"),
    ],
)
def test_a_bad_comparator_is_refused(options, message):
    assert message in run("play", *options.split(), stdin="1,2\n", status=2).stderr


@pytest.mark.parametrize("how", ["--step constant:0.5", "--step sqrt:1 --rule optimistic", ""])
@pytest.mark.parametrize(("where", "low"), [("all", -np.inf), ("box:0,inf", 0)])
def test_the_quadratic_loss_has_a_best_decision_on_an_unbounded_set(where, low, how):
    options, mean = f"--loss quadratic --set {where} {how}", np.maximum(ROWS.mean(axis=0), low)
    best, named = (summary(f"{options} --against {u}", ROWS) for u in ("best", listed(mean)))
    assert best["best_fixed"] == named["best_fixed"] == pytest.approx(mean)
    for figure in ("regret", "linearized_regret", "bound"):
        assert best["certificate"][figure] == pytest.approx(named["certificate"][figure])
    assert best["certificate"]["regret"] <= best["certificate"]["bound"]
    assert len(best["certificate"]["theorems"]) == ("constant" in how)
