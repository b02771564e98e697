"""The roles of a table's columns."""

import numpy as np
import pytest

from linear_support import make_data, predictions, results, weights_of, write
from support import run, run_json


@pytest.fixture
def model(tmp_path):
    x, y = make_data("squared")
    cities = ["Oslo", "Lima", "Pune"]
    lines = [
        f"{i:03},{label + i % 3},{a},{b},{cities[i % 3]},{i % 2}\n"
        for i, (label, (a, b, _)) in enumerate(zip(y, x, strict=True))
    ]
    path = write(tmp_path / "train.csv", ["Row,Price,Age,Size,City,Zone\n", *lines])
    options = ["--target", "price", "--id", "row", "--categorical", "zone", "-q", "age,city"]
    run("learn", path, *options, "--save", tmp_path / "model")
    return tmp_path / "model"


def test_the_model_knows_its_columns(model):
    assert run_json("inspect", model)["columns"] == {
        "Row": "id",
        "Price": "target",
        "Age": "number",
        "Size": "number",
        "City": "category",
        "Zone": "category",
    }
    assert {"Age", "City=Oslo", "Zone=1", "Age*City=Lima"} < set(weights_of(model))
    rows = results("predict", model, stdin="Row,Age,Size,City,Zone\n007,1,2,Oslo,1\n")
    assert rows[0]["row"] == "007"


def test_order_case_and_further_columns_change_nothing(model):
    plain = predictions("predict", model, stdin="Age,Size,City,Zone\n1,2,Oslo,1\n")
    other = predictions("predict", model, stdin="note; ZONE ;city;size;age\nhello;1.0;Oslo;2;1\n")
    assert other.tolist() == plain.tolist()


@pytest.mark.parametrize("respell", [str.upper, str.title])
def test_truth_values_are_the_same_in_any_case(tmp_path, respell):
    text = "y,member\n" + "true,false\nfalse,true\ntrue,true\n" * 20
    run("learn", "--save", tmp_path / "model", stdin=text)
    losses = [
        run_json("predict", tmp_path / "model", stdin=rows)["mean_loss"]
        for rows in (text, respell(text))
    ]
    assert losses[0] == losses[1] < 0.55


def test_an_unseen_category_is_absent(model):
    found = predictions("predict", model, stdin="Age,Size,City,Zone\n1,2,Rome,1\n1,2,,1\n")
    assert found[0] == found[1]


def test_a_feature_column_must_be_there_and_keep_its_type(model):
    assert "'Size'" in run("predict", model, stdin="Age,City,Zone\n1,Oslo,1\n", status=1).stderr
    errors = run("predict", model, stdin="Age,Size,City,Zone\n1,big,Oslo,1\n", status=1).stderr
    assert "line 2, column 2 (Size)" in errors


def test_a_table_and_text_do_not_pass_for_each_other(model, tmp_path):
    assert "none of these features" in run("predict", model, stdin="| a b\n").stderr
    run("learn", "--save", tmp_path / "text", stdin="1 | a\n")
    assert "table" in run("predict", tmp_path / "text", stdin="y,a\n1,1\n", status=1).stderr


def test_a_missing_number_is_not_0(tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=3000)
    cells = ["" if i % 20 == 0 else f"{1.7e9 + 1000 * value}" for i, value in enumerate(x)]
    lines = ["y,time\n", *(f"{value},{cell}\n" for value, cell in zip(x, cells, strict=True))]
    summary = run_json("learn", write(tmp_path / "data.csv", lines))
    assert summary["missing"] == 150
    assert summary["mean_loss"] < 0.1


def test_codes_that_look_like_numbers_are_categories(tmp_path):
    codes = ["68fd1e64", "097e9399", "05db9164", "12345678", "be589b51"]
    text = "y,code\n" + "".join(f"{i % 5}.5,{codes[i % 5]}\n" for i in range(100))
    run("learn", "--save", tmp_path / "model", stdin=text)
    assert set(weights_of(tmp_path / "model")) == {f"code={code}" for code in codes}


def test_a_column_is_typed_when_its_values_come(tmp_path):
    lines = ["y,late\n", "0.5,\n" * 3000, "1.5,up\n-0.5,down\n" * 50]
    assert run_json("learn", write(tmp_path / "data.csv", lines))["columns"]["late"] == "category"


def test_weights_row_labels_and_rows_without_a_target():
    text = ",y,w,a\nr1,1.5,3,1\nr2,,,1\nr3,0.5,1,1\n"
    assert [row["id"] for row in results("learn", "--weight", "w", stdin=text)] == [
        "r1",
        "r2",
        "r3",
    ]
    summary = run_json("learn", "--weight", "w", stdin=text)
    assert summary["mean_loss"] == (3 * 1.5**2 + 1) / 4
    errors = run("learn", "--weight", "w", stdin="y,w\n1.5,1\n2.5,\n", status=1).stderr
    assert "line 3, column 2" in errors


def test_a_table_without_a_header_has_numbered_columns(tmp_path):
    text = "1,2,0.5\n3,4,1.5\n"
    assert "--target 1" in run("learn", stdin=text, status=1).stderr
    run("learn", "--target", 3, "--save", tmp_path / "model", stdin=text)
    assert run_json("predict", tmp_path / "model", stdin=text)["labelled"] == 2
    assert "header" in run("predict", tmp_path / "model", stdin="1,2\n", status=1).stderr


@pytest.mark.parametrize(
    ("text", "options", "named"),
    [
        ("a,b\n1,2\n", [], "--target"),
        ("y,label\n1,0\n", [], "'label'"),
        ("y,a\n1,2\n", ["--target", "z"], "'z'"),
        ("y,a\n1,2\n", ["--ignore", "a,c*"], "'c*'"),
        ("y,a,A\n1,2,3\n", [], "two columns"),
        ("y,a\n1,2\n-1,2\n", ["--loss", "poisson"], "line 3, column 1"),
        ("y,a\n1.5,2\n2.5,2\nx,2\n", [], "line 4, column 1"),
    ],
)
def test_a_table_that_will_not_do(text, options, named):
    assert named in run("learn", *options, stdin=text, status=1).stderr


@pytest.mark.parametrize(
    ("text", "options", "named"),
    [
        ("1.5 | id:77\n2.5 | id:99\n", [], "'id'"),
        ("y,a\n1.5,2\n", ["-q", "a,zip"], "a,zip"),
        ("1.5 | a\n", ["--ngram", "2"], "--ngram"),
        ("1| a\n", [], "touches"),
    ],
)
def test_warnings(text, options, named):
    assert named in run_json("learn", *options, stdin=text)["warnings"][0]
    run("learn", *options, "--strict", stdin=text, status=1)


@pytest.mark.parametrize("text", ["", "y,a\n", "\n\n"])
def test_no_rows(tmp_path, text):
    summary = run_json(
        "learn", "-o", tmp_path / "out.csv", "--save", tmp_path / "model", stdin=text
    )
    assert (summary["rounds"], summary["mean_loss"]) == (0, None)
    assert (tmp_path / "out.csv").read_text() == "prediction\n"
    assert "nothing" in run("predict", tmp_path / "model", stdin="| a\n", status=1).stderr


@pytest.mark.parametrize(
    ("header", "options", "kinds"),
    [
        ("Unnamed: 0,a", [], ["id", "number"]),
        (",Unnamed: 0", [], ["id", "ignored"]),
        ("Unnamed: 0,a", ["--id", "a"], ["ignored", "id"]),
    ],
)
def test_the_row_labels_that_pandas_saves_are_no_features(header, options, kinds):
    summary = run_json("learn", *options, stdin=f"{header},y\n0,4,1.5\n1,3,2.5\n")
    assert list(summary["columns"].values()) == [*kinds, "target"]


def test_a_list_of_categories_yields_to_the_target_and_to_ignore():
    text = "a,b,y\n0,4,1.5\n1,3,2.5\n"
    summary = run_json("learn", "--categorical", "*", "--ignore", "b", stdin=text)
    assert summary["columns"] == {"a": "category", "b": "ignored", "y": "target"}
