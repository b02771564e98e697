"""Tables that are sorted by one of their features."""

import numpy as np
import pytest

from support import REPOSITORY, run, run_json

ROWS = 6000
MENDED = "learned again, shuffled, as its order had spoiled the model"


def write_table(path, header, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]))
    return path


def saved_loss(tmp_path, learned, tried, *options):
    summary = run_json("learn", learned, "--save", tmp_path / "model", *options)
    return summary, run_json("predict", tmp_path / "model", tried)["mean_loss"]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("loss", ["squared", "softmax"])
def test_a_sorted_number_saves_as_good_a_model(tmp_path, loss, sign):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ROWS, 3)).round(3)
    y = x @ [3, 1, 0] + rng.normal(size=ROWS)
    labels = y if loss == "squared" else np.array([*"abc"])[np.digitize(y, [-1.5, 1.5])]
    rows = [[label, *row] for label, row in zip(labels, x, strict=True)]
    mixed = write_table(tmp_path / "mixed.csv", "yabc", rows)
    rows.sort(key=lambda row: sign * row[1])
    ordered = write_table(tmp_path / "sorted.csv", "yabc", rows)

    summary, best = saved_loss(tmp_path, mixed, mixed)
    assert summary["order"] == "as read"
    as_read, spoiled = saved_loss(tmp_path, ordered, mixed, "--shuffle", "no")
    summary, mended = saved_loss(tmp_path, ordered, mixed)
    assert mended < 1.03 * best < spoiled / 1.4
    assert (summary["order"], summary["warnings"]) == (MENDED, [])
    assert (summary["rounds"], summary["mean_loss"]) == (ROWS, as_read["mean_loss"])
    rates = summary["certificate"]["learning_rates"]
    assert rates["regret"] <= rates["bound"]
    assert (summary["certificate"]["regret"] or 0) <= summary["certificate"]["bound"]


def test_a_grouped_category_saves_as_good_a_model_and_predicts_in_order(tmp_path):
    mixed = REPOSITORY / "examples/doctor-visits.csv"
    header, *rows = (line.split(",") for line in mixed.read_text().splitlines())
    ordered = write_table(tmp_path / "sorted.csv", header, sorted(rows, key=lambda row: row[1]))
    options = ["--target", "deductible", "--categorical", "coinsurance", "-o", tmp_path / "out"]
    _, best = saved_loss(tmp_path, mixed, mixed, *options)
    saved_loss(tmp_path, ordered, mixed, *options, "--shuffle", "no")
    in_order = (tmp_path / "out").read_bytes()
    summary, mended = saved_loss(tmp_path, ordered, mixed, *options)
    assert (summary["order"], (tmp_path / "out").read_bytes()) == (MENDED, in_order)
    assert mended < 1.03 * best


def test_a_level_that_no_feature_explains_stays_the_latest(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROWS)
    y = x + np.linspace(0, 20, ROWS) + rng.normal(size=ROWS)
    rows = [[label, value, 1] for label, value in zip(y, x, strict=True)]
    whole = write_table(tmp_path / "whole.csv", "yab", rows)
    summary = run_json("learn", whole, "--save", tmp_path / "model")
    assert summary["order"] == "as read"
    assert "drift" in summary["warnings"][0]
    for part, flags in (rows[:3000], []), (rows[3000:], ["--load", tmp_path / "parts"]):
        path = write_table(tmp_path / "part.csv", "yab", part)
        run("learn", path, "--save", tmp_path / "parts", *flags)
    tried = [run("predict", tmp_path / name, whole, "-o", "-") for name in ("model", "parts")]
    assert tried[0].stdout == tried[1].stdout


@pytest.mark.parametrize("noise", [0.1, 1])
def test_a_change_in_the_latest_years_is_kept(tmp_path, noise):
    rng = np.random.default_rng(0)
    x, years = rng.normal(size=ROWS), 2005 + np.arange(ROWS) // 300
    y = np.where(years < 2022, 2, -2) * x + rng.normal(0, noise, ROWS)
    rows = list(zip(y, x, years, strict=True))
    whole = write_table(tmp_path / "whole.csv", "yab", rows)
    latest = write_table(tmp_path / "latest.csv", "yab", rows[-300:])
    summary, loss = saved_loss(tmp_path, whole, latest)
    assert summary["order"] == "as read" and "drift" in summary["warnings"][0]
    assert loss < noise**2 + 1  # a model of all the years loses 11
