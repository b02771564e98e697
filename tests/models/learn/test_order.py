"""Rows that a column sorts or groups, and streams."""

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
@pytest.mark.parametrize("loss", ["absolute", "softmax"])
def test_a_sorted_number_saves_as_good_a_model(tmp_path, loss, sign):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ROWS, 3)).round(3)
    y = x @ [3, 1, 0] + rng.normal(size=ROWS)
    labels = y if loss == "absolute" else np.array([*"abc"])[np.digitize(y, [-1.5, 1.5])]
    rows = [[label, *row] for label, row in zip(labels, x, strict=True)]
    mixed = write_table(tmp_path / "mixed.csv", "yabc", rows)
    rows.sort(key=lambda row: sign * row[1])
    ordered = write_table(tmp_path / "sorted.csv", "yabc", rows)

    summary, best = saved_loss(tmp_path, mixed, mixed, "--loss", loss)
    assert summary["order"] == "as read"
    as_read, spoiled = saved_loss(tmp_path, ordered, mixed, "--loss", loss, "--shuffle", "no")
    summary, mended = saved_loss(tmp_path, ordered, mixed, "--loss", loss)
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


@pytest.mark.parametrize("form", ["table", "vw"])
@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("shops", [4, 150])
def test_shops_that_differ_a_little_save_the_shuffled_model(tmp_path, shops, piped, form):
    """The labels hardly show the groups, as another feature moves them far more."""
    rng = np.random.default_rng(0)
    shop, x = np.arange(1200) * shops // 1200, rng.uniform(0, 10, 1200)
    y = 5 * x + rng.normal(0, 2, shops)[shop] + rng.normal(size=1200)
    header, line = ("y,x,shop\n", "{},{},s{}\n") if form == "table" else ("", "{} | x:{} s{}\n")
    path = tmp_path / "rows"
    path.write_text(header + "".join(map(line.format, y, x, shop)))
    _, best = saved_loss(tmp_path, path, path, "--shuffle", "yes")
    in_order, spoiled = saved_loss(tmp_path, path, path, "--shuffle", "no")
    operand, stdin = ("-", path.read_text()) if piped else (path, None)
    summary = run_json("learn", operand, "--save", tmp_path / "model", stdin=stdin)
    assert (summary["order"], summary["mean_loss"]) == (MENDED, in_order["mean_loss"])
    assert run_json("predict", tmp_path / "model", path)["mean_loss"] < 1.01 * best < spoiled / 1.05


def test_a_long_input_is_judged_on_blocks_from_all_of_it(tmp_path):
    rng = np.random.default_rng(0)
    shop = np.arange(40_000) // 10_000
    y = np.array([0, 0, 0, 3])[shop] + rng.normal(size=40_000)
    path = write_table(
        tmp_path / "rows.csv", ["y", "shop"], zip(y, np.array([*"abcd"])[shop], strict=True)
    )
    summary, loss = saved_loss(tmp_path, path, path)
    assert summary["order"] == MENDED and loss < 1.03


def test_a_pipe_whose_first_rows_hold_one_class_is_read_again(tmp_path):
    text = "y,x\n" + "".join(f"{y},is_{y}\n" * 1500 for y in "abc")
    summary = run_json("learn", "--save", tmp_path / "model", stdin=text)
    assert sorted(summary["classes"]) == [*"abc"]
    assert (summary["order"], summary["rounds"]) == ("shuffled, as it was sorted by class", 4500)


@pytest.mark.parametrize("first", ["shop=a", "shop=a{}"])
def test_a_long_pipe_is_kept_only_while_it_may_be_sorted(tmp_path, first):
    """Its first megabytes are one group, or are in no order."""
    noise = np.random.default_rng(0).normal(size=(2, 30_000))
    text = "".join(f"{y} |{'n' * 80} {first.format(int(y * 1e6) % 2)}\n" for y in noise[0])
    text += "".join(f"{y + 3} |{'n' * 80} shop=b\n" for y in noise[1, :10_000])
    summary = run_json("learn", "--save", tmp_path / "model", stdin=text)
    assert summary["order"] == (MENDED if first == "shop=a" else "as read")


def test_a_pipe_is_learned_without_room_for_its_copy(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    text = "".join(f"{t}.5 | x:{t}\n" for t in range(300))
    summary = run_json("learn", "--save", tmp_path / "model", stdin=text)
    assert (summary["order"], summary["rounds"]) == ("as read", 300)


DAYS = np.arange(400)
DATES = np.datetime64("2024-01-01") + DAYS
TOTALS = np.random.default_rng(0).uniform(1, 3, 400).cumsum()


@pytest.mark.parametrize(
    ("name", "cells", "options", "is_stream"),
    [
        ("day", DAYS, [], True),
        ("Day", DAYS // 7, ["--ignore", "day"], True),
        ("when", DATES, [], True),
        ("when", [str(date).replace("-", "") for date in DATES], [], True),
        ("date", DATES, ["--ignore", "date"], True),
        ("date", DATES, ["--id", "date"], True),
        ("timestamp", DAYS + 9 * (DAYS % 3), [], True),  # some come late
        ("day", DAYS[::-1], [], False),
        ("day", DAYS % 200, [], False),  # one series after another
        ("day", 0 * DAYS, [], False),
        ("id", DAYS, ["--id", "id"], False),
        ("row", DAYS, [], False),
    ],
)
def test_only_a_rising_time_makes_rising_labels_a_stream(tmp_path, name, cells, options, is_stream):
    path = write_table(
        tmp_path / "rows.csv", [name, "x", "y"], zip(cells, DAYS % 2, TOTALS, strict=True)
    )
    summary = run_json("learn", path, "--save", tmp_path / "model", *options)
    assert (summary["order"] == "as read") == is_stream


def test_a_feature_of_text_can_be_the_time_and_a_loaded_model_takes_a_stream(tmp_path):
    save = ["--save", tmp_path / "model"]
    for name, options, is_stream in (
        ("day", [], True),
        ("row", [], False),
        ("row", ["--load", tmp_path / "model"], True),
    ):
        text = "".join(f"{y} | {name}:{day}\n" for y, day in zip(TOTALS, DAYS, strict=True))
        assert (run_json("learn", *save, *options, stdin=text)["order"] == "as read") == is_stream


@pytest.mark.parametrize(
    "options", ["--rule adagrad", "--rule ogd --set ball:10", "--l2 1 --passes 2"]
)
@pytest.mark.parametrize("piped", [False, True])
def test_every_rule_saves_the_shuffled_model_from_sorted_rows(tmp_path, options, piped):
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000).round(3)
    rows = np.column_stack([3 * x + rng.normal(size=1000), x])
    mixed = write_table(tmp_path / "mixed.csv", "yx", rows)
    ordered = write_table(tmp_path / "sorted.csv", "yx", rows[np.argsort(x)])
    options = [*options.split(), "--save", tmp_path / "model"]
    summary = run_json("learn", mixed, *options)
    assert (summary["order"], summary["warnings"]) == ("as read", [])
    run("learn", ordered, *options, "--shuffle", "yes")
    shuffled = (tmp_path / "model").read_bytes()
    summary = run_json("learn", "-" if piped else ordered, *options, stdin=ordered.read_text())
    assert summary["order"] == "shuffled, as its order had spoiled the model"
    assert (tmp_path / "model").read_bytes() == shuffled
