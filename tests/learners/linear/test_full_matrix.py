"""Nearly collinear columns: y is ten times the spread between two prices, plus noise of 0.1."""

import json

import numpy as np
import pytest

from linear_support import results, weights_of, write
from support import run

NOISE = 0.01  # the loss of the true model; the descents alone lose about 0.9


def prices(rows, seed=0):
    random = np.random.default_rng(seed)
    bid, spread = random.normal(100, 10, rows), random.normal(0, 0.1, rows)
    return np.c_[10 * spread + random.normal(0, 0.1, rows), bid, bid + spread]


def table(path, data, header="y,bid,ask"):
    lines = [",".join(map(repr, row)).replace("nan", "") + "\n" for row in data.tolist()]
    return write(path, [header + "\n", *lines])


def summary(*words):
    return json.loads(run(*words, "--json").stdout)


def learn(folder, data, *options, header="y,bid,ask", name="model"):
    path = table(folder / "train.csv", data, header)
    return summary("learn", path, "--shuffle", "no", "--save", folder / name, *options)


def loss_on(folder, data):
    return summary("predict", folder / "model", table(folder / "test.csv", data))["mean_loss"]


def test_the_predictions_and_the_saved_model_find_the_spread(tmp_path):
    assert learn(tmp_path, prices(20000))["mean_loss"] < 1.6 * NOISE
    assert loss_on(tmp_path, prices(2000, 1)) < 1.08 * NOISE
    assert weights_of(tmp_path / "model") == pytest.approx({"bid": -10, "ask": 10}, rel=0.005)


@pytest.mark.parametrize("row", [0, 3, 40, 1500, 3995])
@pytest.mark.parametrize(("column", "value"), [(0, 1e9), (1, 1e9), (1, 70), (2, np.nan)])
def test_one_odd_cell_does_not_spoil_it(tmp_path, row, column, value):
    data = prices(4000)
    data[row, column] = value
    learn(tmp_path, data)
    assert loss_on(tmp_path, prices(500, 1)) < 1.3 * NOISE


def test_a_gap_or_a_wild_value_gets_a_sober_prediction(tmp_path):
    learn(tmp_path, prices(1000))
    rows = results("predict", tmp_path / "model", stdin="bid,ask\n,120\n1e9,100\n300,301\n")
    gap, wild, far = (float(row["prediction"]) for row in rows)
    assert abs(gap) < 3 and abs(wild) < 3
    assert far == pytest.approx(10, abs=0.5)


def test_it_gives_way_after_a_change_and_then_learns_that(tmp_path):
    data = prices(8000)
    data[1000:, 0] = 5 - data[1000:, 0]
    found = learn(tmp_path, data[:1100])
    assert found["mean_loss"] < 1 and loss_on(tmp_path, data[-500:]) < 8  # it was 29
    learn(tmp_path, data[:-500])
    assert loss_on(tmp_path, data[-500:]) < 1.3 * NOISE


def test_the_regret_is_that_of_the_predictions_over_all_rows(tmp_path):
    data = np.c_[prices(6000), np.random.default_rng(2).choice([0.5, 1, 3], 6000)]
    data[700, 0], data[3000:, 0] = 500, data[3000:, 0] + 4
    found = learn(tmp_path, data, "--weight", "h", "-o", tmp_path / "p.csv", header="y,bid,ask,h")
    p = np.genfromtxt(tmp_path / "p.csv", delimiter=",", names=True)["prediction"]
    y, x, h = data[:, 0], np.c_[np.ones(6000), data[:, 1:3]], data[:, 3]
    best = x @ np.linalg.lstsq(x * np.sqrt(h)[:, None], y * np.sqrt(h))[0]
    assert np.mean((p - y)[2000:3000] ** 2) < 1.2 * NOISE
    certificate = found["certificate"]
    assert certificate["regret"] == pytest.approx(h @ ((p - y) ** 2 - (best - y) ** 2), rel=1e-6)
    assert certificate["bound"] == pytest.approx(2 * h @ ((p - y) * (p - best)), rel=1e-6)
    assert certificate["learning_rates"]["regret"] < -1000
    assert certificate["learning_rates"]["regret"] <= certificate["learning_rates"]["bound"]


def test_cutting_the_input_changes_no_bit(tmp_path):
    data = prices(5000)
    data[2500:, 0] += 3
    learn(tmp_path, data, "-o", tmp_path / "whole.csv", name="whole")
    lines = []
    for start, end in (0, 1003), (1003, 2509), (2509, 4201), (4201, 5000):
        options = ["--load", tmp_path / "model"] if start else []
        learn(tmp_path, data[start:end], "-o", tmp_path / "part.csv", *options)
        lines += (tmp_path / "part.csv").read_text().splitlines()[1:]
    assert lines == (tmp_path / "whole.csv").read_text().splitlines()[1:]
    assert weights_of(tmp_path / "model") == weights_of(tmp_path / "whole")


def test_units_change_nothing(tmp_path):
    data = prices(1000)
    plain = learn(tmp_path, data)["mean_loss"]
    scaled = learn(tmp_path, data * [1e-6, 1e12, 1e-9])["mean_loss"]
    assert scaled == pytest.approx(plain * 1e-12, rel=0.01)


def test_merged_shards_pool_their_rows_and_learn_on(tmp_path):
    data = prices(3000)
    learn(tmp_path, data[:1000], name="a")
    learn(tmp_path, data[1000:2000, [0, 2, 1]], header="y,ask,bid", name="b")
    run("merge", tmp_path / "a", tmp_path / "b", "--save", tmp_path / "model")
    best = np.linalg.lstsq(np.c_[np.ones(2000), data[:2000, 1:]], data[:2000, 0])[0]
    assert weights_of(tmp_path / "model") == pytest.approx({"bid": best[1], "ask": best[2]}, 0.003)
    assert learn(tmp_path, data[2000:], "--load", tmp_path / "model")["mean_loss"] < 1.15 * NOISE


def test_the_saved_model_holds_no_cell_of_any_row(tmp_path):
    data = prices(300)
    data[200, 0] = 50
    learn(tmp_path, data)
    saved = (tmp_path / "model").read_bytes()
    assert not any(cell.tobytes() in saved for cell in data[:, 1:].ravel())


@pytest.mark.parametrize("share", [0.003, 0.03])
def test_a_rare_cause_of_great_effect_is_not_taken_for_wild(tmp_path, share):
    data, flag = prices(6000), np.random.default_rng(3).random(6000) < share
    data[:, 0] += 100 * flag
    learn(tmp_path, np.c_[data, flag], header="y,bid,ask,flag")
    true = {"bid": -10, "ask": 10, "flag": 100}
    assert weights_of(tmp_path / "model") == pytest.approx(true, rel=0.01)


@pytest.mark.parametrize("rows", [2000, 15000])
def test_a_steady_trend_is_saved_with_its_slope(tmp_path, rows):
    """The descents alone predict as well, but their saved model gives part of it to the months."""
    random = np.random.default_rng(0)
    days = np.arange(rows) * 1200 // rows
    y = days / 50 + random.normal(size=rows)
    dates = np.datetime64("2020-01-01") + days
    path = write(tmp_path / "t.csv", ["y,date\n", *map("{},{}\n".format, y, dates)])
    assert summary("learn", path, "--save", tmp_path / "model")["warnings"] == []
    assert summary("predict", tmp_path / "model", path)["mean_loss"] < 1.1
