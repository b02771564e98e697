"""Small inputs to `bregman play` of kinds that are easy to get wrong."""

import math
import random

import pytest

FIGURES = ["regret", "linearized_regret", "bound", "worst_case_bound", "comparator_gap"]
EUCLIDEAN_SETS = ["ball:2", "l1:2", "box:-1,3", "simplex", "capped-simplex:0.6"]
GEOMETRIES = [f"--map euclidean --set {name}" for name in EUCLIDEAN_SETS] + [
    f"--map {mirror} --set {name}"
    for mirror in ["entropy", "tsallis", "log-barrier"]
    for name in ["box:0,2", "simplex", "capped-simplex:0.6"]
]
LEARNERS = [f"{k} --update {update}" for k in GEOMETRIES for update in ["active", "lazy"]]


def test_the_euclidean_projection_on_the_simplex_is_not_clipping_and_scaling(play):
    played = play("--map euclidean --step constant:1", [[-0.6, -0.5, 3]])
    assert played.summary["next"] == pytest.approx([0.55, 0.45, 0], abs=1e-15)
    assert played.names == ["w1", "w2", "w3"]


@pytest.mark.parametrize("update", ["active", "lazy", "active-plain"])
def test_a_weight_that_underflowed_comes_back(play, update):
    played = play(f"--map entropy --step constant:1 --update {update}", [[2000, 0], [0, 2000]])
    assert played.decisions[1] == pytest.approx([0, 1], abs=1e-300)
    assert played.summary["next"] == pytest.approx([0.5, 0.5], abs=1e-12)


@pytest.mark.parametrize("options", LEARNERS)
def test_adaptive_steps_ignore_the_scale_of_the_gradients(play, options):
    draw = random.Random(options)
    rows = [[draw.uniform(-1, 1) for _ in range(3)] for _ in range(20)]
    expected = [pytest.approx(row, abs=1e-10) for row in play(options, rows).decisions]
    for factor in [1e-200, 1e200]:
        assert play(options, [[factor * z for z in row] for row in rows]).decisions == expected


def assert_finite_or_explained(played):
    """The JSON is checked for NaN as it is read, which leaves the files and the reasons."""
    cells = [cell for row in [*played.decisions, *played.trace.values()] for cell in row]
    assert all(cell is None or math.isfinite(cell) for cell in cells)
    certificate = played.summary["certificate"]
    assert None not in [certificate[key] for key in FIGURES if key != "worst_case_bound"]
    assert bool(certificate["reason"]) == (certificate["worst_case_bound"] is None)


@pytest.mark.parametrize("options", LEARNERS)
def test_only_zero_gradients(play, options):
    played = play(options, [[0, 0, 0]] * 3)
    assert_finite_or_explained(played)
    assert played.decisions == [played.summary["next"]] * 3
    assert played.summary["mean_loss"] == played.summary["certificate"]["regret"] == 0


@pytest.mark.parametrize("options", LEARNERS)
def test_one_round(play, options):
    played = play(options, [[1, -2, 0.5]])
    assert_finite_or_explained(played)
    assert played.summary["average"] == pytest.approx(played.decisions[0], abs=1e-15)


@pytest.mark.parametrize("options", [options for options in LEARNERS if "capped" not in options])
def test_one_column(play, options):
    played = play(options, [[1], [-2], [0.5]])
    assert_finite_or_explained(played)
    assert [len(row) for row in played.decisions] == [1, 1, 1]
    if "simplex" in options:
        assert played.decisions == [[1]] * 3
        assert [played.summary["certificate"][key] for key in FIGURES] == [0] * 5


@pytest.mark.parametrize("options", [*GEOMETRIES, "--set all --step sqrt:1"])
def test_a_header_and_no_rows(play, options):
    played = play(options, [], header="a,b,c")
    summary = played.summary
    assert (played.names, played.decisions, summary["rounds"]) == (["a", "b", "c"], [], 0)
    assert [summary[key] for key in ["mean_loss", "average", "best_fixed"]] == [None] * 3
    assert [summary["certificate"][key] for key in FIGURES] == [0] * 5
    assert summary["next"] == play(options, [[1, 2, 3]]).decisions[0]
