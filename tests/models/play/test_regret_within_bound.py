"""On every run of `play` and `simulate`, each regret printed is at most each bound printed."""

import csv
import itertools
import random

import numpy as np
import pytest

from certificate_support import check_certificates
from report_support import make_report
from support import run, run_json

LOSSES = "linear", "quadratic", "unknown"
POSITIVE_SETS = "simplex", "capped-simplex:0.6", "box:0,{s}", "box:{s},{twice}"
SETS = (*POSITIVE_SETS, "ball:{s}", "l1:{s}", "box:-{s},{s}")
GEOMETRIES = [
    *(f"--map euclidean --set {region}" for region in SETS),
    *(
        f"--map {mirror} --set {region}"
        for mirror in ["entropy", "tsallis", "log-barrier"]
        for region in POSITIVE_SETS
    ),
]
STEPS = "adaptive", "constant:{step}", "sqrt:{step}", "lipschitz:{g}"
ENGINES = [
    f"--rule {rule} --update {update} --step {step}"
    for rule, updates in [("descent", "active lazy active-plain"), ("optimistic", "active lazy")]
    for update in updates.split()
    for step in STEPS
]
FAMILY = [
    *(f"--rule strongly-convex:1 --set {region}" for region in ["ball:{s}", "simplex", "all"]),
    *(f"--rule newton:0.001,{{g}} --set {region}" for region in ["ball:{s}", "simplex"]),
    "--rule adagrad --set box:{s},{twice}",
    "--rule fixed-share:2",
    "--rule coin --set all",
    "--rule one-point:20,{g},{g} --set ball:{s}",
    "--rule two-point:20,{g} --set box:-{s},{s}",
    "--rule leader",
]
# Each map, set, update and step meets each other one, though not in every combination.
LEARNERS = [
    f"{geometry} {engine}"
    for i, geometry in enumerate(GEOMETRIES)
    for engine in ENGINES[i % 5 :: 5]
]
CASES = [
    *zip(LEARNERS, itertools.cycle(LOSSES)),
    *(
        (rule, loss)
        for rule, loss in itertools.product(FAMILY, LOSSES)
        if not ("point" in rule and loss == "unknown")
    ),
]


def draw_rows(seed, scale):
    draw = np.random.default_rng(seed)
    shape = draw.choice([1, 2, 20]), draw.choice([2, 3, 9])
    noise, turns = draw.uniform(-1, 1, shape), (-1) ** np.arange(shape[0])[:, None]
    kinds = [noise, noise[0] * turns, noise[0] * turns**2, noise.round(), noise[:, :1] + 0 * noise]
    return kinds[draw.integers(len(kinds))] * scale


def as_text(rows):
    return "".join(",".join(map(repr, row)) + "\n" for row in rows.tolist())


def check_game(folder, case, seed, scale, size, ordinary):
    draw, rows = random.Random(seed), draw_rows(seed, scale)
    steepest = 3 * scale + (10 * size + 2) * (case[1] == "quadratic")
    numbers = {"s": size, "twice": 2 * size, "step": 10 ** draw.uniform(-3, 2), "g": steepest}
    words = ["play", *case[0].format(**numbers).split(), "--loss", case[1]]
    if "fixed-share" not in case[0] and draw.random() < 0.3:
        words += ["--start", ",".join(str(draw.choice([1, 2, 3]) * size) for _ in rows[0])]
    if draw.random() < 0.3:
        run(*words, "--save", folder / "state", stdin=as_text(rows))
        words += ["--load", folder / "state"]
    check_certificates(folder, *words, stdin=as_text(rows), ordinary=ordinary)


@pytest.mark.release_only
def test_on_ordinary_scales_the_figures_are_in_order_by_themselves(tmp_path):
    for seed, case in enumerate(CASES):
        check_game(tmp_path, case, seed, 10.0 ** (seed % 7 - 3), 1.5, ordinary=True)


def test_on_any_scale_they_are_in_order_or_withheld(tmp_path):
    scales = [1e-300, 1e-160, 1e-30, 1e-15, 1e15, 1e30, 1e100]
    for seed, case in enumerate(CASES, 1000):
        draw = random.Random(seed)
        size = draw.choice([1, 1, 1e-30, 1e30])
        check_game(tmp_path, case, seed, draw.choice(scales), size, ordinary=False)


@pytest.mark.parametrize("mirror", ["euclidean", "entropy", "tsallis", "log-barrier"])
@pytest.mark.parametrize("scale", [1e-17, 1e-30, 1e-200])
def test_a_move_too_small_to_change_the_decision_is_paid_for(tmp_path, mirror, scale):
    """The decision stays at (½, ½), so the regret is half of the gradients' sum."""
    words = f"play --map {mirror} --update active-plain --step constant:1".split()
    report = check_certificates(tmp_path, *words, stdin=f"{scale},0\n" * 10)
    certificate = report.summary["certificate"]
    assert certificate["regret"] == pytest.approx(5 * scale, rel=1e-12, abs=0)
    assert certificate["regret"] < certificate["bound"] < 1e-12


def test_a_stated_slope_must_cover_the_probes():
    """The decision rests where the gradient is 0, but each probe loses ρ²/2."""
    words = "play", "--rule", "two-point:9,1e-6", "--loss", "quadratic", "--set", "ball:6"
    certificate = run_json(*words, stdin="0,0\n" * 9)["certificate"]
    assert (certificate["regret"], certificate["worst_case_bound"]) == (pytest.approx(4.5), None)
    assert "larger than the stated G" in certificate["reason"]


def test_what_no_remedy_covers_is_withheld_with_the_reason(tmp_path):
    """The inverse step, 10⁻⁴⁰⁰, underflows, so the decision never moves."""
    words = "play", "--set", "box:0,1e100"
    report = check_certificates(tmp_path, *words, stdin="-1e-300\n", ordinary=False)
    certificate = report.summary["certificate"]
    assert certificate["regret"] is certificate["bound"] is None
    assert "came out above its bound" in certificate["reason"]


def test_in_each_scenario_of_the_game_the_mean_regret_is_within_its_bounds(tmp_path):
    scenarios = run_json("simulate", "--list")["scenarios"]
    bounded = 0
    for name in [scenario["name"] for scenario in scenarios if scenario["game"] == "play"]:
        words = "simulate", name, "--rounds", 60, "--runs", 3, "--seed", 5, "-o", "curves.csv"
        report = make_report(tmp_path, *words)
        keys = "mean_regret", "bound", "worst_case_bound"
        found = [[result[key] for key in keys] for result in report.summary["results"].values()]
        for row in csv.DictReader((tmp_path / "curves.csv").read_text().splitlines()):
            found.append([float(row[key]) if row[key] else None for key in keys])
        for curves in report.course["rules"]:
            found += zip(*map(curves.get, keys), strict=True)
        for regret, *bounds in found:
            assert regret is not None, name
            assert all(regret <= bound for bound in bounds if bound is not None), name
            bounded += bounds[0] is not None
    assert bounded > 2000
