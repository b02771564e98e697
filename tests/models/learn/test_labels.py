"""Choosing the loss, classes that come late, and files that are sorted."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from linear_support import make_data, predictions, results, table_of, vw_lines, write
from support import run, run_json


def table_with(labels):
    return "y,a\n" + "".join(f"{label},{i % 7}\n" for i, label in enumerate(labels))


@pytest.mark.parametrize(
    ("labels", "loss", "positive"),
    [
        (["0", "1"], "logistic", "1"),
        (["1.0", "-1", "+1"], "logistic", "1"),
        (["2", "1"], "logistic", "2"),
        (["10", "9"], "logistic", "10"),
        (["True", "False"], "logistic", "True"),
        (["Yes", "no"], "logistic", "Yes"),
        (["spam", "ham"], "logistic", "spam"),
        (["red", "green", "blue"], "softmax", None),
        (["0.5", "1", "2"], "squared", None),
        ([str(n * n) for n in range(40)], "squared", None),
        (["50000"], "squared", None),
    ],
)
def test_plain_labels_choose_the_loss(labels, loss, positive):
    summary = run_json("learn", stdin=table_with(labels * 20))
    assert (summary["options"]["loss"], summary["positive"]) == (loss, positive)


@pytest.mark.parametrize("labels", [[1, 2, 3, 4, 5], [100, 200, 300], ["same"]])
def test_doubtful_labels_are_an_error(labels):
    assert "--loss softmax" in run("learn", stdin=table_with(labels * 20), status=2).stderr


def test_the_positive_label_can_be_chosen(tmp_path):
    path = write(tmp_path / "data.csv", table_with(["cat", "dog", "dog"] * 30))
    dog = predictions("learn", path)
    assert predictions("learn", path, "--positive", "cat") == pytest.approx(1 - dog)
    assert "neither" in run("learn", path, "--positive", "cow", status=1).stderr


@pytest.mark.parametrize("stray", ["2", "-1", "oops"])
def test_a_stray_label_is_refused_on_its_line(tmp_path, stray):
    path = write(tmp_path / "data.vw", ["0 | a\n1 | b\n" * 1500, f"{stray} | a\n"])
    assert "line 3001" in run("learn", path, status=1).stderr


def test_softmax_gives_probabilities_that_explain_its_loss(tmp_path):
    x, y = make_data("softmax")
    path = write(tmp_path / "data.vw", vw_lines(x, y))
    run("learn", path, "--loss", "softmax", "--save", tmp_path / "model")
    for command in ["learn", path, "--loss", "softmax"], ["predict", tmp_path / "model", path]:
        rows = results(*command)
        assert list(rows[0]) == ["prediction", "p_1", "p_2", "p_3"]
        p = np.array([[float(row[f"p_{c}"]) for c in (1, 2, 3)] for row in rows])
        assert p.sum(axis=1) == pytest.approx(1)
        assert [int(row["prediction"]) for row in rows[20:]] == list(p[20:].argmax(axis=1) + 1)
        loss = -np.log(p[np.arange(len(y)), y - 1]).mean()
        assert run_json(*command)["mean_loss"] == pytest.approx(loss)


@pytest.mark.parametrize("early", [["a", "b"], ["a", "b", "c"]])
def test_a_class_first_seen_at_row_6000(tmp_path, early):
    labels = early * (6000 // len(early)) + [*early, "late"] * 200
    path = write(tmp_path / "data.csv", ["y,x\n", *(f"{label},is_{label}\n" for label in labels)])
    run("learn", path, "--save", tmp_path / "model", "-o", tmp_path / "out.csv")
    rows = table_of((tmp_path / "out.csv").read_text())
    assert len(rows) == len(labels)
    assert float(rows[-1]["p_late"]) > 0.9
    assert (
        results("predict", tmp_path / "model", "-", stdin="x\nis_late\n")[0]["prediction"] == "late"
    )


def test_on_a_pipe_a_late_class_is_learned_and_its_lost_column_is_told(tmp_path):
    text = "a | p\nb | q\nc | r\n" * 5000 + "d | s\na | p\n" * 50
    done = run("learn", "-o", tmp_path / "out.csv", stdin=text)
    assert "--classes" in done.stderr
    assert table_of((tmp_path / "out.csv").read_text())[-2]["prediction"] == "d"
    assert "line 15001" in run("learn", "--classes", "a,b,c", stdin=text, status=1).stderr


@pytest.mark.parametrize(
    ("loss", "rows"), [("logistic", 4000), ("softmax", 4000), ("softmax", 150)]
)
def test_sorted_rows_save_as_good_a_model(tmp_path, loss, rows):
    x, y = make_data(loss, rows)
    order = np.argsort(y)
    mixed = write(tmp_path / "mixed.vw", vw_lines(x, y))
    lines = [line.replace(" |", f" {i}|") for i, line in enumerate(vw_lines(x[order], y[order]))]
    ordered = write(tmp_path / "sorted.vw", lines)
    losses, options = [], ["--loss", loss, "--save", tmp_path / "model"]
    for path, said in (mixed, "as read"), (ordered, "shuffled, as it was sorted by class"):
        assert run_json("learn", path, *options)["order"] == said
        losses.append(run_json("predict", tmp_path / "model", mixed)["mean_loss"])
    assert losses[1] < losses[0] * (1 + 2 / rows**0.5)

    shown = results("learn", ordered, "--loss", loss)
    assert [row["tag"] for row in shown] == [str(i) for i in range(rows)]
    assert shown != results("learn", ordered, "--loss", loss, "--seed", 1)
    assert shown == results("learn", "--loss", loss, "--shuffle", "yes", stdin="".join(lines))
    from_file = (tmp_path / "model").read_bytes()
    assert run_json("learn", *options, stdin="".join(lines))["order"] == said
    assert (tmp_path / "model").read_bytes() == from_file
    assert run_json("learn", ordered, *options, "--shuffle", "no")["order"] == "as read"


@pytest.mark.parametrize(
    ("loss", "rows", "sign"), [("squared", 3000, 1), ("squared", 200, -1), ("poisson", 3000, 1)]
)
def test_rows_sorted_by_a_quantity_save_as_good_a_model(tmp_path, loss, rows, sign):
    x, y = make_data(loss, rows)
    order = np.argsort(sign * y, kind="stable")
    mixed = write(tmp_path / "mixed.vw", vw_lines(x, y))
    ordered = write(tmp_path / "sorted.vw", vw_lines(x[order], y[order]))
    losses, options = [], ["--loss", loss, "--save", tmp_path / "model"]
    for path, said in (mixed, "as read"), (ordered, "shuffled, as it was sorted by its label"):
        summary = run_json("learn", path, *options)
        assert (summary["order"], summary["warnings"]) == (said, [])
        losses.append(run_json("predict", tmp_path / "model", mixed)["mean_loss"])
    assert losses[1] < losses[0] * (1 + 2 / rows**0.5)

    piped = run_json("learn", "--loss", loss, stdin=ordered.read_text())
    assert piped["order"] == "as read"
    assert "drift or are sorted" in piped["warnings"][0]


def test_rows_grouped_by_a_column_are_told(tmp_path):
    x, y = make_data("squared", 3000)
    shops = np.arange(3000) // 300
    levels = np.random.default_rng(1).normal(0, 4, 10)[shops]
    lines = [
        line.replace("\n", f" shop={shop}\n")
        for line, shop in zip(vw_lines(x, y + levels), shops, strict=True)
    ]
    path = write(tmp_path / "shops.vw", lines)
    assert run_json("learn", path)["warnings"] == []  # no order spoils the ridge solution
    too_many = " ".join(f"item={item}" for item in range(70))
    path = write(tmp_path / "shops.vw", [*lines, f"0 | {too_many}\n"])
    assert "--shuffle yes" in run_json("learn", path)["warnings"][0]
    assert run_json("learn", path, "--shuffle", "yes")["warnings"] == []


def test_a_good_model_of_a_few_rows_in_streaks_gets_no_warning(tmp_path):
    """The mix gains much from the early streaks, but the saved model is none the worse."""
    x, y = load_breast_cancer(return_X_y=True)
    for first in 0, 60, 120:
        path = write(tmp_path / "data.vw", vw_lines(x[first:], y[first:]))
        assert run_json("learn", path)["warnings"] == []


def test_one_file_for_each_class(tmp_path):
    paths = [write(tmp_path / f"{y}.csv", ["y,x\n", f"{y},is_{y}\n" * 1500]) for y in "abc"]
    summary = run_json("learn", *paths)
    assert sorted(summary["classes"]) == ["a", "b", "c"]
    assert summary["order"].startswith("shuffled")


def test_an_error_among_shuffled_rows_has_its_place(tmp_path):
    first = write(tmp_path / "first.vw", ["1.5 | a\n" * 30])
    second = write(tmp_path / "second.vw", ["2.5 | a\n\n", "1 -1 | a\n"])
    assert "second.vw, line 3" in run("learn", first, second, "--shuffle", "yes", status=1).stderr
