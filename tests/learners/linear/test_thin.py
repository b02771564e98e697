"""Crosses and n-grams that are so many that they get one weight each."""

import numpy as np
import pytest

from linear_support import predictions, weights_of, write
from support import run, run_json

CROSSED = ["-q", "ab", "-q", "nn", "-b", 16]


def lines_for(loss, rows=1500, seed=0, unit=1.0, noisy=True):
    """Only the pair tells the label. The noise of five rows fills the shared slots."""
    random = np.random.default_rng(seed)
    a, b = random.integers(3, size=(2, rows))
    y = {"logistic": (a == b) * 2 - 1, "softmax": (a + b) % 3}.get(loss, 3 * (a == b) + 1)
    noise = [
        " ".join(f"{t}_{i}" for i in range(100 * (noisy and 40 <= t < 45))) for t in range(rows)
    ]
    return [f"{y[t]} |a a{a[t]}:{unit!r} |b b{b[t]} |n {noise[t]}\n" for t in range(rows)]


def learned(folder, name, loss, lines):
    path = write(folder / f"{name}.vw", lines)
    return run_json("learn", path, "--loss", loss, *CROSSED, "--save", folder / name)


def share_left(model, lines):
    summary = run_json("predict", model, stdin="".join(lines))
    return summary["mean_loss"] / summary["baselines"]["constant"]


@pytest.mark.parametrize("loss", ["squared", "logistic", "softmax", "absolute", "poisson"])
def test_thin_crosses_learn_what_only_pairs_tell(tmp_path, loss):
    summary = learned(tmp_path, "model", loss, lines_for(loss))
    assert summary["thin_slots"] > 16384
    assert share_left(tmp_path / "model", lines_for(loss, 200, 1, noisy=False)) < 0.1


@pytest.mark.parametrize("wild", [1e9, 1e30])
@pytest.mark.parametrize("start", [20, 100], ids=["still full", "thin"])
def test_a_wild_value_does_not_silence_its_crosses(tmp_path, start, wild):
    lines = lines_for("logistic")
    lines[start:start] = [f"-1 |a a{a}:{wild} |b b0 b1 b2\n" for a in range(3)]
    summary = learned(tmp_path, "model", "logistic", lines)
    assert summary["thin_slots"] > 16384
    later = lines_for("logistic", 200, 1, noisy=False)
    assert share_left(tmp_path / "model", later) < 0.5  # a scale four times too large slows them


def test_few_crosses_keep_their_rates(tmp_path):
    assert (
        learned(tmp_path, "model", "squared", lines_for("squared", noisy=False))["thin_slots"] == 0
    )


def test_thin_weights_are_the_saved_models(tmp_path):
    learned(tmp_path, "model", "squared", lines_for("squared"))
    weights = weights_of(tmp_path / "model")
    pairs = [(0, 0), (0, 1), (1, 0), (1, 1)]
    text = "".join(f"|a a{a} |b b{b}\n" for a, b in pairs)
    crosses = np.array([weights[f"a^a{a}*b^b{b}"] for a, b in pairs])
    contrast = predictions("predict", tmp_path / "model", stdin=text) @ [1, -1, -1, 1]
    assert contrast == pytest.approx(crosses @ [1, -1, -1, 1], rel=1e-5)
    assert contrast == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize("unit", [1e-200, 1e70])
def test_a_thin_features_unit_changes_nothing(unit):
    options = ["learn", "--loss", "logistic", "-q", "ab", "-q", "nn", "-b", 20]
    plain, scaled = (
        predictions(*options, stdin="".join(lines_for("logistic", 300, unit=each)))
        for each in (1.0, unit)
    )
    assert scaled == pytest.approx(plain, abs=1e-4)


def test_thin_and_full_shards_merge_and_learn_on(tmp_path):
    learned(tmp_path, "thin", "softmax", lines_for("softmax"))
    learned(tmp_path, "full", "softmax", lines_for("softmax", seed=1, noisy=False))
    merged, later = tmp_path / "merged", lines_for("softmax", 200, 2, noisy=False)
    run("merge", tmp_path / "full", tmp_path / "thin", "--save", merged)
    assert share_left(merged, later) < 0.1
    summary = run_json("learn", "--load", merged, stdin="".join(later))
    assert summary["thin_slots"] > 16384
    assert summary["mean_loss"] < 0.1


def test_the_ngrams_of_many_classes_take_a_quarter_of_the_room(tmp_path):
    words = np.random.default_rng(0).integers(300, size=(1500, 30))
    lines = [f"c{t % 20} | {' '.join(map(str, row))}\n" for t, row in enumerate(words)]
    path = write(tmp_path / "data.vw", lines)
    summary = run_json("learn", path, "--ngram", 2, "--save", tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < summary["features"] * 22 * 32 * 0.32
