"""The default rule: its accuracy, what it is invariant to, and its certificate."""

import subprocess
import sys

import numpy as np
import pytest

from linear_support import (
    LOSSES,
    WEIGHTS,
    make_data,
    predictions,
    results,
    table_of,
    vw_lines,
    weights_of,
    write,
)
from support import COMMAND, SHARED, needs_shared, run, run_json


def learned(folder, x, y, *options):
    return predictions("learn", write(folder / "data.vw", vw_lines(x, y)), *options)


@needs_shared
@pytest.mark.parametrize(
    ("name", "loss"),
    [
        ("criteo", "logistic"),
        ("a9a", "hinge"),
        ("trump", "squared"),
        ("housing", "absolute"),
        ("bike", "poisson"),
        ("segment", "softmax"),
    ],
)
def test_the_slow_version_agrees(tmp_path, name, loss):
    lines = (SHARED / f"data/learn/{name}.vw").read_text().splitlines(keepends=True)[:300]
    path = write(tmp_path / "data.vw", lines)
    words = [sys.executable, SHARED / "reference/learn.py", path, "--loss", loss]
    expected = float(subprocess.run(words, capture_output=True, check=True).stdout)
    classes = ["--classes", "1,2,3,4,5,6,7"] if loss == "softmax" else []
    found = run_json("learn", path, "--loss", loss, *classes)["mean_loss"]
    assert found == pytest.approx(expected, rel=2e-3)


def test_the_saved_model_has_the_true_weights(tmp_path):
    x, y = make_data("squared", 5000)
    x = x * [1000, 1, 0.01] + [1.7e9, -120, 0]
    run("learn", write(tmp_path / "data.vw", vw_lines(x, y)), "--save", tmp_path / "model")
    found = [weights_of(tmp_path / "model")[f"f^x{i}"] for i in range(3)]
    assert np.array(found) * [1000, 1, 0.01] == pytest.approx(WEIGHTS, abs=0.05)


@pytest.mark.parametrize("loss", ["squared", "logistic", "poisson"])
@pytest.mark.parametrize("factor", [1e12, 1e-12, 1e60, 1e-100])
def test_a_features_scale_changes_nothing(tmp_path, loss, factor):
    x, y = make_data(loss)
    plain = learned(tmp_path, x, y, "--loss", loss, "-q", "::")
    scaled = learned(tmp_path, x * [factor, 1, 1], y, "--loss", loss, "-q", "::")
    assert scaled == pytest.approx(plain, abs=1e-4)


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_predictions_follow_the_labels_scale(tmp_path, loss):
    x, y = make_data(loss)
    plain = learned(tmp_path, x, y, "--loss", loss)
    for factor in 2.0**-40, 2.0**40:
        assert learned(tmp_path, x, y * factor, "--loss", loss) / factor == pytest.approx(plain)


def test_the_unit_of_the_weights_changes_nothing_and_0_teaches_nothing(tmp_path):
    lines = vw_lines(*make_data("logistic"))
    plain = predictions("learn", write(tmp_path / "data.vw", lines))
    heavy = [line.replace(" |", " 1024 |") + "1 0 | x0:9 new\n" for line in lines]
    assert predictions("learn", write(tmp_path / "data.vw", heavy))[::2] == pytest.approx(plain)


def test_weights_move_the_optimum(tmp_path):
    run("learn", "--save", tmp_path / "model", stdin="1 3 | a\n-1 1 | a\n" * 2000)
    assert predictions("predict", tmp_path / "model", stdin="| a\n") == pytest.approx(
        0.75, abs=0.02
    )


def test_labels_0_and_1_are_like_minus_1_and_1(tmp_path):
    x, y = make_data("logistic")
    assert learned(tmp_path, x, y).tolist() == learned(tmp_path, x, (y + 1) // 2).tolist()


@pytest.mark.parametrize("place", [0, 1, 2, 50])
@pytest.mark.parametrize("wild", [3e19, -1e5])
@pytest.mark.parametrize("what", ["feature", "late feature", "label"])
def test_one_wild_value_hardly_changes_the_later_loss(tmp_path, place, wild, what):
    x, y = make_data("squared", 2000)
    start = 300 if what == "late feature" else 0
    x[:start, 0] = 0
    clean = np.mean((learned(tmp_path, x, y) - y)[1000:] ** 2)
    (y if what == "label" else x[:, 0])[start + place] = wild
    found = learned(tmp_path, x, y)
    assert np.isfinite(found).all()
    assert np.mean((found - y)[1000:] ** 2) < 1.05 * clean


def test_a_quantile_covers_its_share(tmp_path):
    x, y = make_data("pinball", 6000)
    covered = learned(tmp_path, x, y, "--loss", "pinball:0.9") >= y
    assert covered[1000:].mean() == pytest.approx(0.9, abs=0.02)


def test_an_initial_score_is_an_exposure(tmp_path):
    random = np.random.default_rng(0)
    years = random.uniform(0.1, 20, 3000)
    counts = random.poisson(3 * years)
    text = "".join(f"{n} 1 {np.log(t)} | a\n" for n, t in zip(counts, years, strict=True))
    run("learn", "--loss", "poisson", "--save", tmp_path / "model", stdin=text)
    assert predictions("predict", tmp_path / "model", stdin="| a\n") == pytest.approx(3, rel=0.03)


def test_without_a_bias_an_empty_row_scores_0(tmp_path):
    x, y = make_data("squared")
    learned(tmp_path, x, y, "--no-bias", "--save", tmp_path / "model")
    assert predictions("predict", tmp_path / "model", stdin="|\n") == 0


@pytest.mark.parametrize("loss", LOSSES)
def test_all_kernels_agree(tmp_path, loss):
    path = write(tmp_path / "data.vw", vw_lines(*make_data(loss)))
    widest = run_json("learn", path, "--loss", loss, "-q", "::")
    names = ["portable", "avx2", "avx512"]
    for name in names[: names.index(widest["kernels"]) + 1]:
        other = run_json("learn", path, "--loss", loss, "-q", "::", "--kernels", name)
        assert other["mean_loss"] == pytest.approx(widest["mean_loss"], rel=1e-4)
    assert widest["mean_loss"] < widest["baselines"]["constant"]


def hostile_lines(loss, seed):
    """Sparse, heavy-tailed and weighted, with a rule that flips and labels that run wild."""
    random = np.random.default_rng(seed)
    x, y = make_data(loss, 200, seed)
    x *= (random.random(x.shape) < 0.6) * np.exp(2 * random.normal(size=x.shape))
    x[100:] *= -1
    if loss not in ("logistic", "hinge", "softmax"):
        y[[seed % 3, 120]] = 1000 * (1 + abs(y[0]))
    return [line.replace(" |", f" {random.exponential()} |") for line in vw_lines(x, y)]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("seed", range(4))
def test_the_regret_is_within_its_bound(tmp_path, loss, seed):
    path = write(tmp_path / "data.vw", hostile_lines(loss, seed))
    trace = tmp_path / "trace.csv"
    fixed = run_json("learn", path, "--loss", loss, "--hindsight", "--trace", trace)["certificate"]
    assert fixed["regret"] <= fixed["bound"]
    rounds = table_of(trace.read_text())
    assert len(rounds) == 200
    for row in rounds:
        assert float(row["regret"] or "-inf") <= float(row["bound"])
        assert float(row["learning_rates_regret"]) <= float(row["learning_rates_bound"])
        assert sum(float(row[key]) for key in row if key.startswith("share_")) == pytest.approx(1)


def test_hindsight_finds_least_squares(tmp_path):
    x, y = make_data("squared")
    x = x * [1000, 1, 1e-4] + [7e5, 0, 0]
    x = np.c_[x, np.random.default_rng(1).normal(size=(300, 62))]  # too many for running sums
    path = write(tmp_path / "data.vw", vw_lines(x, y))
    summary = run_json("learn", path, "--hindsight")
    standard = np.c_[(x - x.mean(0)) / x.std(0), np.ones(len(y))]
    least = np.linalg.lstsq(standard, y)[1][0]
    assert summary["certificate"]["regret"] == pytest.approx(summary["mean_loss"] * 300 - least)
    assert summary["baselines"]["best_fixed"] == pytest.approx(least / 300)


def test_the_figures_are_those_of_the_predictions(tmp_path):
    x, y = make_data("logistic", 1000)
    p = learned(tmp_path, x, y)
    summary = run_json("learn", tmp_path / "data.vw")
    assert summary["mean_loss"] == pytest.approx(-np.log(np.where(y > 0, p, 1 - p)).mean(), 1e-12)
    assert summary["accuracy"] == np.mean((p > 0.5) == (y > 0))
    wins = np.sign(p[y > 0, None] - p[y < 0]) / 2 + 0.5
    assert summary["auc"] == pytest.approx(wins.mean(), abs=1e-4)
    labels = [
        row["prediction"] for row in results("learn", tmp_path / "data.vw", "--loss", "hinge")
    ]
    assert set(labels) == {"-1", "1"}


def test_many_features_share_slots_and_still_teach(tmp_path):
    random = np.random.default_rng(0)
    words = random.integers(0, 600, 20000)
    text = "".join(f"{word % 2} | w{word}\n" for word in words)
    losses = [run_json("learn", "-b", bits, stdin=text)["mean_loss"] for bits in (1, 8, 12, 18)]
    assert losses == sorted(losses, reverse=True)
    assert losses[0] > 0.6 > 0.1 > losses[-1]


@pytest.mark.release_only
def test_learning_goes_on_past_2_to_the_24_rows(tmp_path):
    words = [COMMAND, "learn", "--loss", "squared", "--save", tmp_path / "model", "--quiet"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        for _ in range(1 << 8):
            child.stdin.write(b"1 | a\n3 | b\n3 | a\n5 | b\n" * (1 << 14))
        for _ in range(1 << 4):
            child.stdin.write(b"1 | a\n8 | c\n3 | a\n6 | c\n" * (1 << 14))
    assert run_json("inspect", tmp_path / "model")["lifetime_rounds"] == (1 << 24) + (1 << 20)
    found = predictions("predict", tmp_path / "model", "-", stdin="| a\n| c\n")
    assert found == pytest.approx([2, 7], abs=0.05)
