"""VW and LIBSVM text."""

import gzip
import random
import subprocess

import numpy as np
import pytest

from linear_support import make_data, predictions, results, vw_lines, weights_of, write
from support import COMMAND, run, run_json

# One step from 0 with gradient -x leaves the weights at x, and the average of two iterates is x/2.
ECHO = ["--loss", "squared", "--rule", "ogd", "--set", "all", "--step", "constant:1", "--no-bias"]


def features_in(line, folder, *options, name="row.vw"):
    """The features that the line gives, exactly, by way of a model that stores them."""
    path = write(folder / name, [f"0.5 {line}\n", "0 |\n" if name.endswith("vw") else "0\n"])
    run("learn", path, *ECHO, *options, "--save", folder / "model")
    return {feature: 2 * weight for feature, weight in weights_of(folder / "model").items()}


@pytest.mark.parametrize(
    ("line", "options", "expected"),
    [
        ("| a b:2.5", [], {"a": 1, "b": 2.5}),
        ("|n a |m a:3", [], {"n^a": 1, "m^a": 3}),
        ("|n:2 a b:3|m\ta  ", [], {"n^a": 2, "n^b": 6, "m^a": 1}),
        ("| a a:2 b:0 a", [], {"a": 4}),
        ("| x:foo x=foo x:bar", [], {"x=foo": 2, "x=bar": 1}),
        ("| a:+1.5 b:.5 c:1E3 d:−2 e:5.", [], {"a": 1.5, "b": 0.5, "c": 1e3, "d": -2, "e": 5}),
        ("| größe:2", [], {"größe": 2}),
        ("3 | a", [], {"a": 3}),
        ("1 -0.5 'tag | a", [], {"a": 2}),
        ("|a x:2 |b y:3 |c z", ["-q", "ab"], {"a^x": 2, "b^y": 3, "c^z": 1, "a^x*b^y": 6}),
        (
            "|a x y:3 x",
            ["-q", "aa"],
            {"a^x": 2, "a^y": 3, "a^x*a^x": 4, "a^x*a^y": 6, "a^y*a^y": 9},
        ),
        ("| x:2 |b y", ["-q", "::"], {"x": 2, "b^y": 1, "x*x": 4, "x*b^y": 2, "b^y*b^y": 1}),
        (
            "|user x |unit y |ad z:2",
            ["-q", "user,ad", "-q", "AD,user"],
            {"user^x": 1, "unit^y": 1, "ad^z": 2, "user^x*ad^z": 2},
        ),
        ("| a b a b |n c", ["--ngram", "2"], {"a": 2, "b": 2, "n^c": 1, "a b": 2, "b a": 1}),
        ("| a b:0 c d", ["--ngram", "2"], {"a": 1, "c": 1, "d": 1, "c d": 1}),
        ("| x:2 |b y |c z", ["-q", " b"], {"x": 2, "b^y": 1, "c^z": 1, "x*b^y": 2}),
        ("| a b c", ["--ngram", "3"], {"a": 1, "b": 1, "c": 1, "a b": 1, "b c": 1, "a b c": 1}),
        ("| :0.5 :1.5", [], {"0": 0.5, "1": 1.5}),
        ("| :0.5 a :0 :1.5 | :3 0:1", [], {"0": 4.5, "a": 1, "2": 1.5}),
        ("|f:2 :3 |g :1 :2", [], {"f^0": 6, "g^0": 1, "g^1": 2}),
        (
            "|foo a b |F c d",
            ["--ngram", "f2"],
            {"foo^a": 1, "foo^b": 1, "F^c": 1, "F^d": 1, "foo^a foo^b": 1},
        ),
        (
            "|f a b | c d",
            ["--ngram", "2", "--ngram", "f1"],
            {"f^a": 1, "f^b": 1, "c": 1, "d": 1, "c d": 1},
        ),
    ],
)
def test_a_line_of_vw_text(tmp_path, line, options, expected):
    assert features_in(line, tmp_path, *options) == expected


@pytest.mark.parametrize(
    ("head", "plain"),
    [("17\t1 ", "1 "), ("a b\t1 2 'x", "1 2 'x"), ("17\t ", ""), ("1\t2\t", "1 2 ")],
)
def test_what_precedes_a_tab_is_no_label(head, plain):
    tabbed, spaced = (f"{start}| a\n0.5 | a\n0 | a\n" for start in (head, plain))
    arguments = ["learn", "-", "--loss", "squared"]
    assert results(*arguments, stdin=tabbed) == results(*arguments, stdin=spaced)


@pytest.mark.parametrize("value", ["f", "f9", "foo2", "-2", "2.5", "2;"])
def test_a_malformed_ngram_is_refused(value):
    assert "--ngram must" in run("learn", f"--ngram={value}", stdin="1 | a\n", status=2).stderr


def test_a_line_of_libsvm_text(tmp_path):
    line = "qid:3 1:2 007:-1 5000000000:1 1:1 # 9:9"
    assert features_in(line, tmp_path, name="row.libsvm") == {"1": 3, "7": -1, "5000000000": 1}


def test_a_class_in_libsvm_text_may_be_a_word():
    rows = results("learn", "--format", "libsvm", "--loss", "hinge", stdin="yes 1:1\nno 2:1\n" * 9)
    assert [row["prediction"] for row in rows[-2:]] == ["yes", "no"]


def test_numbers_are_read_exactly(tmp_path):
    draw = random.Random(1)
    forms = ["{:.0f}", "{:.3f}", "{:.8f}", "{:.9f}", "{:.7e}", "{:.8e}", "{:.2E}", "{!r}"]
    texts = [
        draw.choice(forms).format(draw.uniform(-1, 1) * 10 ** draw.randint(-25, 25))
        for _ in range(3000)
    ]
    line = "| " + " ".join(f"x{i}:{text}" for i, text in enumerate(texts))
    expected = {f"x{i}": float(text) for i, text in enumerate(texts) if float(text)}
    assert features_in(line, tmp_path) == expected


def test_a_number_too_small_for_a_double_is_0(tmp_path):
    assert features_in("| a:1e-999 b:2", tmp_path) == {"b": 2}


def test_tags_and_rows_without_a_label():
    text = "1 first| a\n0 2 'second | b\n\n# a remark\nthird| a\n| a\n7| a\n"
    rows = results("learn", "-", "--loss", "logistic", stdin=text)
    assert [row["tag"] for row in rows] == ["first", "second", "third", "", "7"]
    assert len({row["prediction"] for row in rows[2:]}) == 1
    summary = run_json("learn", "--loss", "logistic", stdin=text)
    assert (summary["rounds"], summary["lifetime_rounds"]) == (5, 2)


def test_a_tag_that_comes_late_is_kept(tmp_path):
    lines = vw_lines(*make_data("squared", 4000))
    path = write(tmp_path / "late.vw", [*lines, "1 last| a\n"])
    run("learn", path, "-o", tmp_path / "out.csv", "--save", tmp_path / "model")
    assert (tmp_path / "out.csv").read_text().splitlines()[-1].startswith("last,")
    assert results("predict", tmp_path / "model", path)[-1]["tag"] == "last"


@pytest.mark.parametrize(
    ("ending", "line", "column"),
    [
        ("vw", "1 | a:1.2.3", 5),
        ("vw", "1 | é a:nan", 7),
        ("vw", "1 | a:inf", 5),
        ("vw", "1 | a:1e999", 5),
        ("vw", "1 | a:1e", 5),
        ("vw", "1 | a:", 5),
        ("vw", "1 | a:12%", 5),
        ("vw", "1 | a:1,5", 5),
        ("vw", "1 | a:--1", 5),
        ("vw", "1 | :x", 5),
        ("vw", "1 |n:x a", 4),
        ("vw", "1.2.3 | a", 1),
        ("vw", "nan | a", 1),
        ("vw", "1:0.5:0.2 | a", 1),
        ("vw", "1 heavy | a", 3),
        ("vw", "1 1 1 1 | a", 7),
        ("vw", "1 a:2", 1),
        ("vw", "word | a", None),
        ("vw", "1 -2 | a", None),
        ("vw", "1 | a:1e80", None),
        ("vw", "1e30 | a", None),
        ("libsvm", "1 a:1", 3),
        ("libsvm", "1 3", 3),
        ("libsvm", "1 3:", 3),
        ("libsvm", "1 3:1 4:x", 7),
        ("libsvm", "1,2 3:1", 1),
        ("libsvm", "1 3:1|4:1", 6),
    ],
)
def test_a_malformed_line_has_its_place_and_spoils_nothing(tmp_path, ending, line, column):
    good = "0.5 | a\n" if ending == "vw" else "0.5 1:1\n"
    model = tmp_path / "model"
    run("learn", "--save", model, stdin=good)
    before = model.read_bytes()
    path = write(tmp_path / f"bad.{ending}", [good * 20000, "\n", line, "\n", good])
    errors = run("learn", path, "--load", model, "--save", model, status=1).stderr
    assert f"bad.{ending}, line 20002{f', column {column}' if column else ''}: " in errors
    assert model.read_bytes() == before


def test_threads_and_the_way_a_file_is_saved_change_nothing(tmp_path):
    text = "".join(vw_lines(*make_data("logistic", 20000)))
    forms = [text, text.replace("\n", "\r\n"), "\ufeff" + text.rstrip(), text.replace(" ", "\t")]
    forms.append("".join("\ufeff" + line for line in text.splitlines(keepends=True)))
    files = [
        *(form.encode() for form in forms),
        text.encode("utf-16"),
        gzip.compress(text.encode()),
    ]
    states = set()
    for threads, content in enumerate(files, 1):
        (tmp_path / "data").write_bytes(content)
        run("learn", tmp_path / "data", "--threads", threads, "--save", tmp_path / "model")
        states.add((tmp_path / "model").read_bytes())
    assert len(states) == 1


def test_a_cut_gzip_file_saves_nothing(tmp_path):
    packed = gzip.compress("".join(vw_lines(*make_data("squared", 9000))).encode())
    (tmp_path / "cut.vw.gz").write_bytes(packed[: len(packed) // 2])
    run("learn", tmp_path / "cut.vw.gz", "--save", tmp_path / "model", status=1)
    assert not (tmp_path / "model").exists()


def test_the_three_formats_are_told_apart_and_agree():
    x, y = make_data("squared")
    rows = list(zip(y.tolist(), x.tolist(), strict=True))
    libsvm = "".join(f"{label} 1:{a} 2:{b} 3:{c}\n" for label, (a, b, c) in rows)
    table = "y,a,b,c\n" + "".join(f"{label},{a},{b},{c}\n" for label, (a, b, c) in rows)
    losses = [run_json("learn", stdin=text)["mean_loss"] for text in (libsvm, table)]
    assert losses == [run_json("learn", stdin="".join(vw_lines(x, y)))["mean_loss"]] * 2
    assert "has no |" in run("learn", "--format", "vw", stdin=libsvm, status=1).stderr
    assert "--target" in run("learn", "--target", "y", stdin=libsvm, status=2).stderr


def test_long_and_short_lines_keep_their_order_on_any_threads_and_in_a_pipe(tmp_path):
    wide = " ".join(f"w{i}" for i in range(90_000))
    text = "1 | a\n0 | b\n" * 600 + "".join(f"1 | {wide}\n" + "0 | b\n" * 9000 for _ in range(8))
    path = write(tmp_path / "data.vw", [text])
    for name, threads in (path, 1), (path, 8), ("-", 3):
        options = ["--shuffle", "no", "--threads", threads, "--save", tmp_path / str(threads)]
        run("learn", name, *options, stdin=text * (name == "-"))
    assert len({(tmp_path / name).read_bytes() for name in "183"}) == 1


def test_a_row_of_300000_features(tmp_path):
    line = "| " + " ".join(f"w{i}" for i in range(300_000)) + "\n"
    path = write(tmp_path / "wide.vw", [f"1 {line}", "-1 | other\n"] * 3)
    assert predictions("learn", path)[4] > 0.6
    assert "crosses" in run("learn", path, "-q", "::", status=1).stderr


def test_each_line_is_answered_as_it_arrives():
    words = [COMMAND, "learn", "-", "-o", "-", "--loss", "squared", "--quiet"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        answers = []
        for turn in range(10):
            print("50000 | x:1", file=child.stdin, flush=True)
            if turn == 0:
                assert child.stdout.readline() == "prediction\n"
            answers.append(float(child.stdout.readline()))
    assert answers[0] == 0
    assert np.allclose(answers[1:], 50000)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("--loss_function=logistic", "--loss"),
        ("-f", "--save"),
        ("-d", "without an option"),
        ("--oaa", "--loss softmax"),
        ("--noconstant", "--no-bias"),
        ("--bit_precision", "--bits"),
        ("-p", "-o"),
    ],
)
def test_a_vw_option_names_ours(theirs, ours):
    errors = run("learn", theirs, "3", status=2).stderr
    assert "Vowpal Wabbit" in errors
    assert ours in errors.split("option:")[1]


@pytest.mark.parametrize("later", ["1 | b\n", "1 2 3 4 | b\n", "1 | b:2x\n"])
def test_the_first_faulty_word_is_named_whatever_follows(tmp_path, later):
    lines = ["0 | a\n" * 3, "# note\n", "1 |é ab:1 c:1..5 d\n", "\n", later]
    done = run("learn", write(tmp_path / "rows.vw", lines), status=1)
    assert 'line 5, column 11: "c:1..5" is not a name with a finite number' in done.stderr


def test_a_namespace_may_have_any_number_of_words(tmp_path):
    named = " ".join(f"w{i}:{i + 1} :{i + 1}" for i in range(500))
    expected = {f"n^{prefix}{i}": i + 1 for i in range(500) for prefix in ("w", "")}
    assert features_in(f"|n {named}|m :7", tmp_path) == expected | {"m^0": 7}
