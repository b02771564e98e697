"""Gradient descent, AdaGrad and FTRL-Proximal, against their textbook forms."""

import numpy as np
import pytest

from linear_support import LOSSES, RULES, make_data, predictions, vw_lines, weights_of, write
from support import run, run_json


def with_bias(x):
    return np.c_[np.ones(len(x)), x]


def sigmoid(score):
    return 1 / (1 + np.exp(-score))


@pytest.mark.parametrize("space", ["ball:1.5", "box:-0.5,1", "l1:2"])
@pytest.mark.parametrize("step", ["adaptive", "sqrt:0.1"])
def test_ogd_is_the_engine(tmp_path, space, step):
    x, y = make_data("squared")
    path = write(tmp_path / "data.vw", vw_lines(x, y))
    options = ["--set", space, "--step", step]
    p = predictions("learn", path, "--rule", "ogd", *options, "--save", tmp_path / "model")
    gradients = 2 * (p - y)[:, None] * with_bias(x)
    played = run_json(
        "play", *options, stdin="".join(",".join(map(repr, g)) + "\n" for g in gradients.tolist())
    )
    certificate = run_json("inspect", tmp_path / "model")["certificate"]
    for key in "linearized_regret", "bound", "worst_case_bound":
        assert certificate[key] == pytest.approx(played["certificate"][key])
    saved = predictions("predict", tmp_path / "model", path)
    assert saved == pytest.approx(with_bias(x) @ played["average"])


def test_ogd_on_sparse_rows_is_projected_descent():
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 90)) * (random.random((200, 90)) < 0.05)
    y, w, expected = np.sign(random.normal(size=200)), np.zeros(91), []
    for row, label in zip(with_bias(x), y, strict=True):
        expected.append(sigmoid(w @ row))
        w -= 0.5 * (expected[-1] - (label > 0)) * row
        w /= max(1, np.linalg.norm(w))
    options = ["--loss", "logistic", "--rule", "ogd", "--set", "ball:1", "--step", "constant:0.5"]
    assert predictions("learn", *options, stdin="".join(vw_lines(x, y))) == pytest.approx(expected)


@pytest.mark.parametrize("space", ["ball:0.2", "box:-0.1,0.2", "l1:0.5", "l1:40"])
def test_ogd_on_sparse_rows_has_the_engines_sums_while_its_factor_shrinks(tmp_path, space):
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 140)) * (random.random((400, 140)) < 0.1)
    x[0], y = 1, np.sign(random.normal(size=400))
    path = write(tmp_path / "data.vw", vw_lines(x, y))
    options = ["--set", space, "--step", "constant:0.5"]
    p = predictions("learn", path, "--rule", "ogd", *options, "--save", tmp_path / "model")
    gradients = (p - (y > 0))[:, None] * with_bias(x)
    played = run_json(
        "play", *options, stdin="".join(",".join(map(repr, g)) + "\n" for g in gradients.tolist())
    )
    certificate = run_json("inspect", tmp_path / "model")["certificate"]
    for key in "linearized_regret", "bound":
        assert certificate[key] == pytest.approx(played["certificate"][key], rel=1e-9)
    weights = weights_of(tmp_path / "model")
    assert [weights[f"f^x{i}"] for i in range(140)] == pytest.approx(
        played["average"][1:], abs=1e-10
    )


@pytest.mark.parametrize("space", ["l1:3", "l1:1e-200"])
def test_ogd_in_an_l1_ball_needs_no_memory_of_which_weights_are_zero(tmp_path, space):
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 200)) * (random.random((300, 200)) < 0.03)
    lines = vw_lines(x, np.sign(random.normal(size=300)))
    options, model = ["--rule", "ogd", "--set", space, "--shuffle", "no"], tmp_path / "model"
    whole = predictions("learn", *options, stdin="".join(lines))
    run("learn", *options, "--save", model, stdin="".join(lines[:150]))
    later = predictions("learn", "--load", model, stdin="".join(lines[150:]))
    assert list(later) == list(whole[150:])


@pytest.mark.parametrize(
    ("space", "step", "high", "c"),
    [
        ("all", "adaptive", np.inf, 1),
        ("all", "sqrt:0.3", np.inf, 0.3),
        ("box:-1,1", "adaptive", 1, 2**0.5),
    ],
)
def test_adagrad(tmp_path, space, step, high, c):
    x, y = make_data("squared")
    w, squares, expected = np.zeros(4), np.zeros(4), []
    for row, label in zip(with_bias(x), y, strict=True):
        expected.append(w @ row)
        z = 2 * (expected[-1] - label) * row
        squares += z * z
        w = np.clip(w - c * z / np.sqrt(squares), -high, high)
    path = write(tmp_path / "data.vw", vw_lines(x, y))
    assert predictions(
        "learn", path, "--rule", "adagrad", "--set", space, "--step", step
    ) == pytest.approx(expected)


def test_adagrads_certificate(tmp_path):
    x, y = make_data("squared", 60)
    w, squares, rounds = np.zeros(4), np.zeros(4), []
    for row, label in zip(with_bias(x), y, strict=True):
        z = 2 * (w @ row - label) * row
        squares += z * z
        step = 1.5 / np.sqrt(2 * squares)
        rounds.append((z, step, w, w := np.clip(w - step * z, -0.5, 1)))
    z, step, before, after = np.array(rounds).transpose(1, 0, 2)
    u = np.where(z.sum(0) > 0, -0.5, 1)
    progress = ((before - u) ** 2 - (after - u) ** 2) / (2 * step)
    path = write(tmp_path / "data.vw", vw_lines(x, y))
    found = run_json("learn", path, "--rule", "adagrad", "--set", "box:-0.5,1")["certificate"]
    assert found["linearized_regret"] == pytest.approx((z * (before - u)).sum())
    assert found["bound"] == pytest.approx((progress + step * z * z / 2).sum())
    assert found["worst_case_bound"] == pytest.approx(1.5 * np.sqrt(2 * squares).sum())


def test_ftrl_on_quantities(tmp_path):
    x, y = make_data("squared", 60)
    x *= [10, 1, 0.1]
    l1, l2 = np.array([0, 2, 2, 2]), np.array([0, 0.5, 0.5, 0.5])
    z, squares, largest, stiffness = np.zeros((4, 4))
    expected = []
    for t, row in enumerate(with_bias(x)):
        w = -np.sign(z) * np.maximum(abs(z) - l1, 0) / (stiffness + l2 + 1e-300)
        expected.append(w @ row)
        g, size = 2 * (w @ row - y[t]) * row, abs(y[: t + 1]).mean()
        squares, largest = squares + g * g, np.maximum(largest, abs(row))
        wanted = largest * (largest * size + np.sqrt(squares)) / (0.25 * size)
        sigma = np.maximum(wanted - stiffness, 0)
        z, stiffness = z + g - sigma * w, stiffness + sigma
    options = [write(tmp_path / "data.vw", vw_lines(x, y)), "--l1", 2, "--l2", 0.5]
    assert predictions("learn", *options) == pytest.approx(expected)


def test_ftrl_is_the_papers_algorithm_on_0_1_features(tmp_path):
    x, y = make_data("logistic")
    x, alpha = (x > 0).astype(float), 0.3
    l1, l2 = np.array([0, 2, 2, 2]), np.array([0, 0.5, 0.5, 0.5])
    z, n, expected = np.zeros(4), np.zeros(4), []
    for row, label in zip(with_bias(x), y, strict=True):
        w = -np.sign(z) * np.maximum(abs(z) - l1, 0) / ((1 + np.sqrt(n)) / alpha + l2)
        expected.append(sigmoid(w @ row))
        g = (expected[-1] - (label > 0)) * row
        z += g - (np.sqrt(n + g * g) - np.sqrt(n)) / alpha * w
        n += g * g
    path = write(tmp_path / "data.vw", vw_lines(x, y))
    options = ["--l1", 2, "--l2", 0.5, "--step", f"sqrt:{alpha}"]
    assert predictions("learn", path, *options) == pytest.approx(expected)


def test_l1_drops_noise_and_keeps_the_signal(tmp_path):
    x, y = make_data("logistic", 2000)
    lines = [f"{line.strip()} noise{i % 200}\n" for i, line in enumerate(vw_lines(x, y))]
    run("learn", write(tmp_path / "data.vw", lines), "--l1", 8, "--save", tmp_path / "model")
    assert set(weights_of(tmp_path / "model")) == {"f^x0", "f^x1", "f^x2"}


def test_ftrl_suits_itself_to_the_scales(tmp_path):
    x, y = make_data("squared", 3000)
    path = write(tmp_path / "data.vw", vw_lines(x * [1e5, 1, 1e-3], y * 1e5))
    summary = run_json("learn", path, "--rule", "ftrl")
    assert summary["mean_loss"] < 0.5 * summary["baselines"]["constant"]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("rule", ["ogd", "adagrad", "ftrl"])
def test_each_figure_is_at_most_the_next(tmp_path, rule, loss):
    path = write(tmp_path / "data.vw", vw_lines(*make_data(loss, 40)))
    summary = run_json("learn", path, "--loss", loss, *RULES[rule], "--hindsight")
    keys = ["regret", "linearized_regret", "bound", "worst_case_bound"]
    figures = [summary["certificate"][key] for key in (keys[::2] if rule == "ftrl" else keys)]
    assert figures[0] > 0
    assert figures == sorted(figures)


def test_hindsight_on_a_ball_that_holds_least_squares(tmp_path):
    x, y = make_data("squared")
    path = write(tmp_path / "data.vw", vw_lines(x, y))
    summary = run_json("learn", path, *RULES["ogd"], "--hindsight")
    least = np.linalg.lstsq(with_bias(x), y)[1][0]
    assert summary["baselines"]["best_fixed"] == pytest.approx(least / len(y))
    without = run_json("learn", path, *RULES["ogd"], "--loss", "absolute")
    assert "--hindsight" in without["certificate"]["reason"]


@pytest.mark.parametrize(
    "options", ["--no-bias", "--rule adagrad --set all", "--rule ftrl --set all --step adaptive"]
)
def test_hindsight_on_all_of_space_with_a_constant_feature(tmp_path, options):
    x, y = make_data("squared", 50)
    x[:, 2] = 7
    path = write(tmp_path / "data.vw", vw_lines(x, y))
    found = run_json("learn", path, *options.split(), "--hindsight")["baselines"]["best_fixed"]
    assert found == pytest.approx(np.linalg.lstsq(x, y)[1][0] / 50)


def test_hindsight_without_a_best_model_or_without_rows():
    options = ["--loss", "logistic", "--hindsight"]
    assert run_json("learn", *options, stdin="1 | a\n0 | b\n")["baselines"]["best_fixed"] < 1e-8
    assert run_json("learn", *options, stdin="1 0 | a\n")["certificate"]["regret"] == 0


@pytest.mark.parametrize(
    ("step", "known"), [("adaptive", False), ("lipschitz:9", False), ("sqrt:1", True)]
)
def test_the_closed_form_on_a_box_that_grows(step, known):
    options = ["--loss", "logistic", "--rule", "ogd", "--set", "box:-1,1", "--step", step]
    certificate = run_json("learn", *options, stdin="1 | a\n0 | b\n")["certificate"]
    assert (certificate["worst_case_bound"] is not None) == known
    assert certificate["linearized_regret"] <= certificate["bound"]


def test_a_rule_that_diverges_is_an_error():
    options = ["--loss", "squared", "--rule", "ogd", "--set", "all", "--step", "constant:1"]
    assert "overflows" in run("learn", *options, stdin="1 | a:1000\n" * 99, status=1).stderr


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--rule ogd", "--set"),
        ("--rule ogd --set all", "--step"),
        ("--rule ogd --set box:1,2", "hold 0"),
        ("--rule auto --l1 1", "--rule ftrl"),
        ("--l2 -1", "0 or more"),
        ("--rule adagrad --set ball:1", "--rule ogd"),
        ("--rule ftrl --step constant:1", "sqrt:C"),
        ("--rule ftrl --step sqrt:0", "above 0"),
        ("--rule ftrl --set ball:1", "no --set"),
        ("--rule adagrad --step constant:1", "sqrt:C"),
        ("--rule adagrad --step sqrt:0", "above 0"),
        ("--rule adagrad --set box:-1,1 --step sqrt:1", "no --step on a box"),
        ("--set ball:1", "--rule ogd"),
        ("--step sqrt:1", "no --step"),
        ("--loss pinball:1", "TAU"),
        ("--loss squared --positive 1", "--positive"),
        ("--loss logistic --classes a,b,c", "two --classes"),
        ("--classes a,a", "different"),
        ("-b 29", "--bits"),
        ("--ngram 0", "--ngram"),
        ("-q abc", "--quadratic"),
        ("-q ,a", "--quadratic"),
        ("-q a,b,c", "--quadratic"),
        ("-q abc,", "--quadratic"),
        pytest.param("-q ab " * 33, "at most 32 rules", id="33 rules"),
        ("--passes 0", "--passes"),
        ("--shuffle maybe", "--shuffle"),
        ("--format xml", "--format"),
    ],
)
def test_bad_usage(options, named):
    assert named in run("learn", *options.split(), stdin="1 | a\n", status=2).stderr
