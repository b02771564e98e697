"""Heavy tails and wild values leave the saved model better than a constant."""

import numpy as np
import pytest

from linear_support import predictions, vw_lines, write
from support import run, run_json


def labels_for(loss, score, random):
    if loss == "poisson":
        return random.poisson(np.exp(0.5 + score))
    if loss == "logistic":
        return np.where(2 * score + random.logistic(size=len(score)) > 0, 1, -1)
    return (score + random.normal(size=len(score))).round(3)


def loss_of_best_constant(loss, y):
    if loss == "poisson":
        return np.mean(y * np.log(np.maximum(y, 1) / y.mean()))
    if loss == "logistic":
        return -sum(share * np.log(share) for share in [np.mean(y > 0), np.mean(y < 0)])
    return y.var() if loss == "squared" else abs(y - np.median(y)).mean()


def learn(folder, loss, x, y):
    path = write(folder / "train.vw", vw_lines(x.round(4), y))
    run("learn", path, "--loss", loss, "--save", folder / "model")
    return folder / "model"


def times_the_constant(folder, loss, x, y, rows):
    """Learns the first `rows`, and is judged on the others."""
    model = learn(folder, loss, x[:rows], y[:rows])
    test = write(folder / "test.vw", vw_lines(x[rows:].round(4), y[rows:]))
    return run_json("predict", model, test)["mean_loss"] / loss_of_best_constant(loss, y[rows:])


@pytest.mark.parametrize("seed", range(20))
def test_counts_with_lognormal_features(tmp_path, seed):
    random = np.random.default_rng(seed)
    x = np.exp(1.5 * random.normal(size=(10_000, 4)))
    y = labels_for("poisson", 0.2 * np.log(x[:, 0]), random)
    assert times_the_constant(tmp_path, "poisson", x, y, 5000) < 1


@pytest.mark.parametrize("loss", ["squared", "absolute", "poisson"])
def test_cauchy_features(tmp_path, loss):
    random = np.random.default_rng(0)
    x = random.standard_cauchy((20_000, 4))
    y = labels_for(loss, 0.3 * np.arcsinh(x[:, 0]), random)
    assert times_the_constant(tmp_path, loss, x, y, 3000) < 1


@pytest.mark.parametrize("loss", ["squared", "absolute", "poisson", "logistic"])
@pytest.mark.parametrize("where", ["learned", "learned last", "predicted", "label"])
def test_one_wild_value(tmp_path, loss, where):
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 3))
    y = labels_for(loss, 0.5 * x[:, 0], random)
    if where == "label":
        y[1990] = -y[1990] if loss == "logistic" else 999_999_999
    else:
        row = {"learned": 700, "learned last": 1999, "predicted": 2000 + y[2000:].argmin()}[where]
        x[row, 0] = 999_999_999
    assert times_the_constant(tmp_path, loss, x, y, 2000) < 1


def test_a_count_is_not_blown_up_by_a_code_for_missing(tmp_path):
    random = np.random.default_rng(0)
    age = random.uniform(20, 80, (2000, 1))
    y = labels_for("poisson", age[:, 0] / 50, random)
    model = learn(tmp_path, "poisson", age, y)
    assert predictions("predict", model, stdin="|f x0:999\n") == pytest.approx(2 * y.max())


def test_what_the_rows_support_is_followed(tmp_path):
    """A true slope in a heavy tail, a rare flag, and the growth of a count."""
    random = np.random.default_rng(0)
    size = np.exp(1.5 * random.normal(size=(5000, 1)))
    model = learn(tmp_path, "squared", size, labels_for("squared", size[:, 0], random))
    assert predictions("predict", model, stdin="|f x0:5000\n") == pytest.approx(5000, rel=0.1)

    flag = 1.0 + (random.random((10_000, 1)) < 0.005)
    model = learn(tmp_path, "squared", flag, labels_for("squared", 3 * flag[:, 0], random))
    assert predictions("predict", model, stdin="|f x0:2\n") == pytest.approx(6, abs=0.6)

    day = random.uniform(0, 100, (5000, 1))
    model = learn(tmp_path, "poisson", day, labels_for("poisson", day[:, 0] / 25, random))
    assert predictions("predict", model, stdin="|f x0:150\n") == pytest.approx(np.exp(6.5), rel=0.1)
