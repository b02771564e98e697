"""Saving, loading, passes, merging and inspecting."""

import numpy as np
import pytest

from linear_support import LOSSES, RULES, make_data, results, vw_lines, weights_of, write
from support import run, run_json


def sparse_lines(loss, rows=400):
    lines = vw_lines(*make_data(loss, rows))
    return [f"{line.strip()} |w w{i % 37} v{i}\n" for i, line in enumerate(lines)]


def learn(folder, name, lines, *options):
    run("learn", write(folder / f"{name}.vw", lines), *options, "--save", folder / name)
    return folder / name


@pytest.mark.parametrize(
    ("rule", "loss"),
    [*(("auto", loss) for loss in LOSSES), *((r, k) for r in list(RULES)[1:] for k in LOSSES[:3])],
)
@pytest.mark.parametrize("cut", [1, 203])
def test_two_runs_are_one_run_bit_for_bit(tmp_path, rule, loss, cut):
    lines, options = sparse_lines(loss), ["--loss", loss, *RULES[rule], "-q", "fw", "-b", 10]
    whole = learn(tmp_path, "whole", lines, *options)
    parts = learn(tmp_path, "parts", lines[:cut], *options)
    learn(tmp_path, "parts", lines[cut:], "--load", parts)
    assert results("inspect", parts) == results("inspect", whole)
    assert results("predict", parts, f"{whole}.vw") == results("predict", whole, f"{whole}.vw")
    assert run_json("inspect", parts)["certificate"] == run_json("inspect", whole)["certificate"]


def test_a_model_holds_only_the_features_in_use(tmp_path):
    lines = vw_lines(*make_data("squared"))
    assert learn(tmp_path, "model", lines, "-b", 26, "-q", "::").stat().st_size < 4000


@pytest.mark.parametrize("options", ["-q ::", "--l1 1", "--loss hinge", "-b 20", "--no-bias"])
def test_an_option_that_contradicts_the_model(tmp_path, options):
    model = learn(tmp_path, "model", sparse_lines("logistic", 9))
    done = run("learn", "--load", model, *options.split(), stdin="1 | a\n", status=2)
    assert "contradicts" in done.stderr


def test_a_file_learned_before_is_told(tmp_path):
    lines = sparse_lines("logistic")
    model = learn(tmp_path, "model", lines[:200])
    assert "learned before" in run("learn", f"{model}.vw", "--load", model).stderr
    assert not run("learn", "--load", model, stdin="".join(lines[200:])).stderr


def test_passes_report_the_first_and_learn_from_all(tmp_path):
    lines = sparse_lines("logistic")
    path = write(tmp_path / "data.vw", lines)
    summary = run_json("learn", path, "--passes", 3, "--save", tmp_path / "passes")
    assert (summary["rounds"], summary["lifetime_rounds"], summary["warnings"]) == (400, 1200, [])
    assert summary["mean_loss"] == run_json("learn", path)["mean_loss"]
    assert results("learn", path, "--passes", 3) == results("learn", path)
    run("learn", "--passes", 3, "--save", tmp_path / "piped", stdin="".join(lines))
    repeated = weights_of(learn(tmp_path, "repeated", lines * 3))
    assert weights_of(tmp_path / "passes") == weights_of(tmp_path / "piped") == repeated


@pytest.mark.parametrize("rule", ["auto", "adagrad"])
def test_hindsight_after_a_load_says_why_not(tmp_path, rule):
    model = learn(tmp_path, "model", sparse_lines("logistic", 9), "--rule", rule)
    certificate = run_json("learn", "--load", model, "--hindsight", stdin="1 | a\n")["certificate"]
    assert certificate["regret"] is None
    assert certificate["bound"] > 0
    assert "load" in certificate["reason"]


@pytest.mark.parametrize(
    ("rule", "loss"),
    [*(("auto", loss) for loss in LOSSES), *((rule, "softmax") for rule in list(RULES)[1:])],
)
def test_merged_shards_are_nearly_one_pass(tmp_path, rule, loss):
    lines, options = vw_lines(*make_data(loss, 9000)), ["--loss", loss, *RULES[rule]]
    test = write(tmp_path / "test.vw", lines[8000:])
    shards = [learn(tmp_path, f"shard{i}", lines[i:8000:4], *options) for i in range(4)]
    merged = tmp_path / "merged"
    summary = run_json("merge", *shards, "--save", merged)
    assert (summary["lifetime_rounds"], summary["certificate"]["bound"]) == (8000, None)
    whole = run_json("predict", learn(tmp_path, "whole", lines[:8000], *options), test)["mean_loss"]
    assert run_json("predict", merged, test)["mean_loss"] < 1.03 * whole
    assert run_json("learn", test, "--load", merged)["mean_loss"] < 1.1 * whole


@pytest.mark.parametrize("rule", RULES)
def test_merging_one_model_keeps_its_weights(tmp_path, rule):
    model = learn(tmp_path, "model", sparse_lines("squared"), *RULES[rule], "-q", "fw", "-b", 12)
    run("merge", model, "--save", tmp_path / "merged")
    assert weights_of(tmp_path / "merged") == pytest.approx(weights_of(model))


@pytest.mark.parametrize("rule", RULES)
def test_shards_bring_their_own_features_and_classes(tmp_path, rule):
    one = learn(tmp_path, "one", ["a | p\nb | q\n" * 99], "--loss", "softmax", *RULES[rule])
    two = learn(tmp_path, "two", ["c | r\na | p\n" * 99], "--loss", "softmax", *RULES[rule])
    run("merge", one, two, "--save", one)
    rows = results("predict", one, stdin="| p\n| q\n| r\n")
    assert [row["prediction"] for row in rows] == ["a", "b", "c"]


@pytest.mark.parametrize("rule", RULES)
def test_a_shard_that_learned_nothing_of_a_feature_leaves_its_weight(tmp_path, rule):
    options = ["--loss", "squared", "--no-bias", *RULES[rule]]
    one = learn(tmp_path, "one", ["1 | p\n" * 9], *options)
    two = learn(tmp_path, "two", ["0 | p\n" * 9], *options)
    run("merge", two, one, "--save", tmp_path / "merged")
    share = 1 if rule in ("adagrad", "ftrl") else 0.5
    assert weights_of(tmp_path / "merged")["p"] == pytest.approx(share * weights_of(one)["p"])


def test_shards_that_do_not_match(tmp_path):
    lines, out = sparse_lines("logistic", 30), tmp_path / "out"
    first = learn(tmp_path, "first", lines)
    run("play", "--save", tmp_path / "game", stdin="1,0\n")
    for other, named in [
        (learn(tmp_path, "crossed", lines, "-q", "::"), "--quadratic"),
        (learn(tmp_path, "words", ["yes | a\nno | b\n"]), "label"),
        (tmp_path / "game", "play"),
        (tmp_path / "first.vw", "not a saved state"),
    ]:
        errors = run("merge", first, other, "--save", out, status=1).stderr
        assert other.name in errors
        assert named in errors
    assert "--save" in run("merge", first, first, status=2).stderr
    assert not out.exists()


def test_shards_whose_columns_do_not_match(tmp_path):
    for name, text in enumerate(["y,a,b\n.5,1,2", "y,a\n.5,1", "y,a,c\n.5,1,2", "y,a,b\n.5,1,x"]):
        run("learn", "--save", tmp_path / str(name), stdin=text)
    for other, named in ("1", "has 1 columns"), ("2", "'c'"), ("3", "'b'"):
        assert named in run("merge", "0", other, "--save", "out", cwd=tmp_path, status=1).stderr


def test_a_long_name_is_cut_between_characters(tmp_path):
    model = learn(tmp_path, "model", [f"{i % 2} | {'é' * 99}:{i % 2}\n" for i in range(9)])
    assert list(weights_of(model)) == ["é" * 63]


def test_inspect_ranks_by_effect_whatever_the_scale(tmp_path):
    x, y = make_data("squared", 2000)
    model = learn(tmp_path, "model", vw_lines(x * [1e6, 1, 1e-6], y))
    heaviest = run_json("inspect", model)["heaviest"]
    assert [item["name"] for item in heaviest] == ["f^x0", "f^x1", "f^x2"]
    assert np.sign([item["weight"] for item in heaviest]).tolist() == [1, -1, 1]
    assert "f^x0" in run("inspect", model).stdout


def test_inspect_describes_other_kinds(tmp_path):
    run("play", "--set", "ball:2", "--save", tmp_path / "game", stdin="1,0\n")
    words = run("inspect", tmp_path / "game").stdout
    assert "saved by play, after 1 round" in words
    assert "ball:2" in words
    assert run_json("inspect", tmp_path / "game")["kind"] == "play"
    assert "saved by play" in run("predict", tmp_path / "game", status=1).stderr
    assert "needs a saved model" in run("inspect", status=2).stderr
