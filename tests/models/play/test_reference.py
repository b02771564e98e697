"""`bregman play` against the reference engine, a separate implementation in plain Python."""

import itertools
import random
import runpy

import pytest

from support import SHARED, needs_shared, run

pytestmark = needs_shared

MAPS = ["euclidean", "entropy", "tsallis", "log-barrier"]
POSITIVE_SETS = ["box:0,2", "box:0.25,1.5", "simplex", "capped-simplex:0.5", "capped-simplex:0.4"]
SIGNED_SETS = ["all", "ball:1.5", "l1:2", "box:-1,0.5"]
STEPS = ["adaptive", "constant:0.3", "sqrt:1.5", "lipschitz:3"]
FIGURES = ["regret", "linearized_regret", "bound", "worst_case_bound", "comparator_gap"]


def is_valid(mirror, region, step):
    if region == "all" and step.startswith(("adaptive", "lipschitz")):
        return False
    return mirror == "euclidean" or region in POSITIVE_SETS


CHOICES = list(itertools.product(MAPS, POSITIVE_SETS + SIGNED_SETS, STEPS))
VALID = [choice for choice in CHOICES if is_valid(*choice)]
INVALID = [choice for choice in CHOICES if not is_valid(*choice)]


@pytest.fixture(scope="module")
def learner():
    """Makes the reference's learner. `run_path` leaves no cache beside the file."""
    engine = runpy.run_path(str(SHARED / "reference" / "engine.py"))

    def learner(dim, mirror, region, update, step, start):
        return engine["Learner"](engine["Geometry"](dim, region, mirror), dim, update, step, start)

    return learner


def games(draw, mirror):
    """Starts and rows: real numbers, then whole ones with their ties, then sizes far apart."""
    lowest = -2 if mirror == "euclidean" else 0.05
    yield None, [[draw.uniform(-1, 1) for _ in range(5)] for _ in range(25)]
    yield None, [[0] * 3] + [[draw.randint(-1, 1) for _ in range(3)] for _ in range(12)]
    rows = [[draw.gauss(0.3, 1) * 10 ** draw.uniform(-2, 1) for _ in range(9)] for _ in range(15)]
    yield [draw.uniform(lowest, 2) for _ in range(9)], rows


def close_to(expected):
    return None if expected is None else pytest.approx(expected, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("update", ["active", "lazy"])
@pytest.mark.parametrize(("mirror", "region", "step"), VALID)
def test_the_same_decisions_and_certificate(play, learner, mirror, region, step, update):
    options = f"--map {mirror} --set {region} --step {step} --update {update}"
    for start, rows in games(random.Random(options), mirror):
        played = play(f"{options} --start {','.join(map(repr, start))}" if start else options, rows)
        reference = learner(len(rows[0]), mirror, region, update, step, start)
        for row, decision in zip(rows, played.decisions, strict=True):
            assert decision == close_to(reference.w)
            reference.update([float(z) for z in row])
        expected = reference.result()
        for key in ["rounds", "mean_loss", "next", "average", "best_fixed"]:
            assert played.summary[key] == close_to(expected[key]), key
        certificate = played.summary["certificate"]
        for key in FIGURES:
            assert certificate[key] == close_to(expected["certificate"][key]), key
        assert bool(certificate["reason"]) == bool(expected["certificate"]["reason"])


@pytest.mark.parametrize(("mirror", "region", "step"), INVALID)
def test_the_same_choices_are_usage_errors(learner, mirror, region, step):
    with pytest.raises(ValueError, match="needs"):
        learner(3, mirror, region, "active", step, None)
    options = ["--rule", "descent", "--map", mirror, "--set", region, "--step", step]
    done = run("play", "-", *options, stdin="1,2,3\n", status=2)
    assert "--map" in done.stderr or "--step" in done.stderr
