"""Five short games of `bregman play`, whose every figure can be worked out on paper."""

from math import exp, log, log2, sqrt

import pytest

BOX_ROWS = [[2, 0], [2, -1], [-1, -1]]
ADAHEDGE = {
    "rows": [[1, 1], [1, 0], [0, 1]],
    "decisions": [[1 / 2, 1 / 2], [1 / 2, 1 / 2], [1 / 5, 4 / 5]],
    "summary": {
        "next": [1 / 2, 1 / 2],
        "average": [2 / 5, 3 / 5],
        "best_fixed": [1, 0],
        "mean_loss": 23 / 30,
    },
    "figures": (3 / 10, 9 / 5 + log2(2 / 5) / 2, sqrt(8 + 2 * log(2))),
}

# By their options. The figures are the regret, the bound and the worst-case bound.
EXAMPLES = {
    "--set box:-1,1 --step constant:0.5": {
        "rows": BOX_ROWS,
        "decisions": [[0, 0], [-1, 0], [-1, 1 / 2]],
        "summary": {
            "next": [-1 / 2, 1],
            "average": [-2 / 3, 1 / 6],
            "best_fixed": [-1, 1],
            "mean_loss": -1 / 2,
        },
        "figures": (7 / 2, 9 / 2, 47 / 4),
    },
    "--set box:-1,1 --step constant:0.5 --update lazy --start 2,0": {
        "rows": BOX_ROWS,
        "decisions": [[1, 0], [1, 0], [0, 1 / 2]],
        "summary": {
            "next": [1 / 2, 1],
            "average": [2 / 3, 1 / 6],
            "best_fixed": [-1, 1],
            "mean_loss": 7 / 6,
        },
        "figures": (17 / 2, 47 / 4, 47 / 4 + 4 * sqrt(2)),
    },
    "--set simplex --map euclidean": {
        "rows": [[0, 0, 0], [1, 0, 0], [1, 1, 1], [0, 2, 1]],
        "decisions": [[1 / 3] * 3, [1 / 3] * 3, [0, 1 / 2, 1 / 2], [0, 1 / 2, 1 / 2]],
        "summary": {
            "next": [1 / 3, 1 / 6, 1 / 2],
            "average": [1 / 6, 5 / 12, 5 / 12],
            "best_fixed": [1, 0, 0],
            "mean_loss": 17 / 24,
        },
        "figures": (5 / 6, 17 / 6, 6),
    },
    "": ADAHEDGE,
    "--set simplex": ADAHEDGE,
    "--set simplex --update lazy": ADAHEDGE,
    "--set simplex --map log-barrier --step constant:1": {
        "rows": [[1.5, 0], [2.25, 0], [0, 2.25]],
        "decisions": [[1 / 2, 1 / 2], [1 / 3, 2 / 3], [1 / 5, 4 / 5]],
        "summary": {
            "next": [1 / 3, 2 / 3],
            "average": [31 / 90, 59 / 90],
            "best_fixed": [0, 1],
            "mean_loss": 11 / 10,
        },
        "figures": (21 / 20, 4 / 5 + log(8 / 5), None),
    },
}
FIGURES = ["regret", "linearized_regret", "bound", "worst_case_bound"]


def exactly(expected):
    return pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize("options", EXAMPLES)
def test_decisions_and_summary(play, options):
    example = EXAMPLES[options]
    played = play(options, example["rows"])
    assert played.decisions == [exactly(row) for row in example["decisions"]]
    assert played.summary["rounds"] == len(example["rows"])
    for key, expected in example["summary"].items():
        assert played.summary[key] == exactly(expected), key


@pytest.mark.parametrize("options", EXAMPLES)
def test_certificate(play, options):
    regret, bound, worst_case = EXAMPLES[options]["figures"]
    certificate = play(options, EXAMPLES[options]["rows"]).summary["certificate"]
    assert [certificate[key] for key in FIGURES] == exactly([regret, regret, bound, worst_case])
    assert certificate["comparator_gap"] == 0
    assert certificate["against"]
    assert (certificate["reason"] is None) == (worst_case is not None)


@pytest.mark.parametrize("options", EXAMPLES)
def test_the_trace_holds_the_certificate_of_each_shorter_game(play, options):
    rows = EXAMPLES[options]["rows"]
    trace = play(options, rows).trace
    assert trace["round"] == list(range(1, len(rows) + 1))
    for t in range(len(rows)):
        certificate = play(options, rows[: t + 1]).summary["certificate"]
        assert [trace[key][t] for key in FIGURES] == [certificate[key] for key in FIGURES]


@pytest.mark.parametrize(
    ("update", "unprojected"),
    [
        ("", [[-1, -2, -1 / 2], [0, 1 / 2, 1]]),
        ("--update lazy --start 2,0", [[1, 0, 1 / 2], [0, 1 / 2, 1]]),
        ("--update lazy", [[-1, -2, -3 / 2], [0, 1 / 2, 1]]),
    ],
)
def test_the_trace_shows_each_step_before_its_projection(play, update, unprojected):
    played = play(f"--set box:-1,1 --step constant:0.5 {update}", BOX_ROWS, header="x,y")
    assert played.names == ["x", "y"]
    assert list(played.trace) == ["round", *FIGURES, "step", "unprojected_x", "unprojected_y"]
    assert played.trace["step"] == [1 / 2] * 3
    assert [played.trace["unprojected_x"], played.trace["unprojected_y"]] == unprojected


@pytest.mark.parametrize(("update", "second"), [("active", [-1, -2]), ("lazy", [-4.5, -5.5])])
def test_the_unprojected_point_keeps_the_offset_that_a_simplex_ignores(play, update, second):
    trace = play(f"--map euclidean --step constant:1 --update {update}", [[3, 4], [2, 2]]).trace
    points = zip(trace["unprojected_w1"], trace["unprojected_w2"], strict=True)
    assert [list(point) for point in points] == [[-2.5, -3.5], second]


def test_the_stabilised_point_is_pulled_back_towards_the_start(play):
    """From 2, with λ = √t: ln w = ln 2 − 1/√2, and then √(2/3) of that move, less 3/√3."""
    trace = play("--map entropy --set box:0,4 --start 2 --step sqrt:1", [[1], [3]]).trace
    assert trace["unprojected_w1"] == exactly([2 * exp(-1 / sqrt(2)), 2 * exp(-4 / sqrt(3))])


def test_the_trace_shows_adaptive_steps_once_they_are_finite(play):
    options = "--set simplex --map euclidean"
    assert play(options, EXAMPLES[options]["rows"]).trace["step"] == exactly(
        [None, 1, 1 / 2, 1 / 3]
    )
    assert play("", ADAHEDGE["rows"]).trace["step"] == exactly([None, None, log(4)])


@pytest.mark.parametrize("options", EXAMPLES)
def test_after_a_load_only_the_rounds_and_the_mean_loss_start_afresh(play, options):
    example = EXAMPLES[options]
    *earlier, last = example["rows"]
    play(f"{options} --save model", earlier)
    resumed, whole = play("--load model", [last]), play(options, example["rows"])
    for key in ["next", "average", "best_fixed", "certificate"]:
        assert resumed.summary[key] == whole.summary[key], key
    assert resumed.trace == {key: column[-1:] for key, column in whole.trace.items()}
    assert resumed.summary["rounds"] == 1
    loss = sum(z * w for z, w in zip(last, example["decisions"][-1], strict=True))
    assert resumed.summary["mean_loss"] == exactly(loss)
