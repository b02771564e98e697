"""Logs whose columns `arm_features` and `context` hold JSON."""

import csv
import io
import json

import numpy as np
import pytest

from models.bandit.logs import evaluate, learned
from support import run, run_json

COMMANDS = [["evaluate", "--policy", "uniform"], ["learn"]]


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def shop(seed, rows=2000):
    """Either of two arms may be on sale, and then pays 45% of the time, against 15%."""
    random = np.random.default_rng(seed)
    for arm, sale, luck in zip(
        *random.choice(["a", "b"], (2, rows)), random.random(rows), strict=True
    ):
        features = {name: {"sale": bool(name == sale), "size": 2.5} for name in "ba"}
        reward = int(luck < (0.45 if arm == sale else 0.15))
        row = {"arms": "a|b", "arm": arm, "probability": 0.5, "reward": reward}
        yield row | {"arm_features": json.dumps(features)}


@pytest.mark.parametrize("options", [[], ["--ignore", "arms"], ["--ignore=arms", "--arms=b,a"]])
def test_a_policy_is_learned_and_judged_by_the_arms_features(options, tmp_path):
    _, policy = learned(as_csv(list(shop(1))), tmp_path, *options)
    later = as_csv(list(shop(2, 6000)))
    low, high = evaluate(later, policy, *options)["interval"]
    assert 0.39 < low < 0.45 < high
    blind = evaluate(later, policy, "--ignore", "arm_features")
    assert blind["snips"] == pytest.approx(0.3, abs=0.03)


def visits(seed, cells):
    """The arm that pays follows the city and the age. `cells` writes those two."""
    random, cities = np.random.default_rng(seed), ['Å "\\/\t😀', "Rome", "0150x"]
    rows = []
    for arm, city, age in zip(
        *random.integers([[2], [3], [80]], size=(3, 1500)).tolist(), strict=True
    ):
        row = {"arm": "ab"[arm], "probability": 0.5, "reward": int(arm == (city == 0 or age > 60))}
        rows.append(row | cells({"city": cities[city], "age": age}))
    return as_csv(rows)


def weights(log, policy, *options):
    written = run("bandit", "evaluate", "--policy", policy, "-o", "-", *options, stdin=log).stdout
    return [float(row["weight"]) for row in csv.DictReader(io.StringIO(written))]


@pytest.mark.parametrize(
    "cells",
    [
        lambda keys: {"context": json.dumps(keys)},
        lambda keys: {"context": json.dumps(keys | {"gap": None, "no": ""}, ensure_ascii=False)},
        lambda keys: {"City": keys["city"], "context": json.dumps({"AGE": keys["age"]}, indent=1)},
    ],
)
@pytest.mark.parametrize("options", [[], ["--ignore", "age"], ["--categorical", "age"]])
def test_keys_of_a_context_in_json_teach_what_columns_do(cells, options, tmp_path):
    expected = weights(visits(4, dict), learned(visits(3, dict), tmp_path, *options)[1], *options)
    _, policy = learned(visits(3, cells), tmp_path, *options)
    assert weights(visits(4, cells), policy, *options) == pytest.approx(expected)
    assert weights(visits(4, dict), policy, *options) == pytest.approx(expected)
    _, policy = learned(visits(3, dict), tmp_path, *options)
    assert weights(visits(4, cells), policy, *options) == pytest.approx(expected)


@pytest.mark.parametrize("empty", [0, 1200])
def test_a_column_named_context_may_hold_plain_categories(empty, tmp_path):
    def log(seed, empty):
        arms, right = np.random.default_rng(seed).choice(["a", "b"], (2, 2500))
        cells = zip(
            arms, right, [""] * empty + [f"{{{arm}}}" for arm in right[empty:]], strict=True
        )
        rows = "".join(f"{arm},0.5,{int(arm == best)},1,{cell}\n" for arm, best, cell in cells)
        return f"arm,probability,reward,x,context\n{rows}"

    assert evaluate(log(6, 0), learned(log(5, empty), tmp_path)[1])["snips"] > 0.95


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        ("arm_features", "cheap", "near its byte 1"),
        ("arm_features", '{"a": 1}', "write features as in"),
        ("arm_features", '{"a": {"x": [1}}', "near its byte 15"),
        ("arm_features", '{"A": {"x": 1}}', "does not offer"),
        ("arm_features", '{"a": {}, "a": {}}', "features twice"),
        ("context", '[{"x": 1}, 2]', "a list of such objects"),
        ("context", '{"x": ' + "[" * 33 + "]" * 33 + "}", "nested 32 deep"),
        ("context", '{"%s": [1]}' % ("x" * 257), "of 256 bytes"),
        ("context", '{"x": 1} 2', "goes wrong"),
        ("context", '{"x": 1e999}', "goes wrong"),
        ("context", '{"x": "\\ud83d"}', "goes wrong"),
        ("context", '{"x": "\\u00', "goes wrong"),
        ("context", '{"x": "\\', "goes wrong"),
    ],
)
def test_bad_json_is_an_error_at_its_cell(command, column, cell, words):
    log = as_csv([{"arms": "a|b", "arm": "a", "probability": 0.5, "reward": 1, column: cell}])
    message = run("bandit", *command, stdin=log, status=1).stderr
    assert f"line 2, column 5 ({column})" in message
    assert words in message


@pytest.mark.parametrize("command", COMMANDS)
def test_empty_cells_of_json_are_not_reported_as_missing(command):
    log = "arm,probability,reward,arm_features,age,context\na,0.5,1,,31,\nb,0.5,0,,{},\n"
    assert "missing" not in run("bandit", *command, stdin=log.format(40)).stderr
    assert run_json("bandit", *command, stdin=log.format(40))["missing"] == 0
    assert run_json("bandit", *command, stdin=log.format(""))["missing"] == 1


@pytest.mark.parametrize(
    ("nested", "flat"),
    [
        ('{"a": {"b": {"c": C}, "d": N, "e": {}}}', '{"a.b.c": C, "a.d": N}'),
        ('[{"a": C}, null, {"b": {"id": N}, "id": true}]', '{"a": C, "b.id": N, "id": true}'),
        ('{"a": [N, null, [1, N], false]}', '{"a.0": N, "a.2.0": 1, "a.2.1": N, "a.3": false}'),
        ('{"a": ["x", C, {"b": N}, {"b": N}]}', '{"a": "x", "a": C, "a.b": N, "a.b": N}'),
        ('{"FromUrl": [{"a": C}, {"j": [{"b": N}]}], "j": [N]}', '{"a": C, "j.b": N, "j.0": N}'),
    ],
)
def test_nested_keys_are_the_flat_ones_that_join_their_names(nested, flat, tmp_path):
    def log(seed, form):
        def cells(keys):
            text = form.replace("N", str(keys["age"])).replace("C", json.dumps(keys["city"]))
            return {"context": text}

        return visits(seed, cells)

    _, policy = learned(log(3, flat), tmp_path)
    expected = weights(log(4, flat), policy)
    assert weights(log(4, nested), policy) == expected and len(set(expected)) > 10
