"""JSON Lines, against the CSV that says the same."""

import json
import random
import subprocess

import pytest

from linear_support import results
from support import COMMAND, run, run_json


def lines(*objects):
    return "".join(json.dumps(item) + "\n" for item in objects)


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ('{"a":1,"y":2}\n{"y":3,"b":"k"}\n{"b":"m","a":5,"y":1}', "a,y,b\n1,2,\n,3,k\n5,1,m\n"),
        ('\ufeff\r\n { "a" : 1e0, "y":2 }\r\n\r\n{}\r\n{"a":2,"y":4}\r\n\n', "a,y\n1,2\n2,4\n"),
        ('{"a":NaN,"y":2}\n{"a":1,"y":null}\n{"a":"","y":4}\n', "a,y\n,2\n1,\n,4\n"),
        ('{"a":true,"y":2}\n{"a":false,"y":4}\n', "a,y\ntrue,2\nfalse,4\n"),
        ('{"u":null,"y":2}\n{"u":{"a":1,"v":{"b":2}},"y":4}\n', "u.a,y,u.v.b\n,2,\n1,4,2\n"),
    ],
)
def test_objects_are_rows(text, table):
    assert run_json("learn", "--loss", "squared", stdin=text) == run_json(
        "learn", "--loss", "squared", stdin=table
    )


def test_a_key_may_first_come_on_the_last_line():
    text = lines(*({"a": i % 7, "y": i % 5 / 3} for i in range(9000)), {"late": 1, "y": 0})
    assert run_json("learn", stdin=text)["roles"]["late"] == "number"


def test_a_flat_line_reads_as_it_does_beside_a_nested_value():
    """The empty object adds no column, but has the line parsed in full."""
    rng = random.Random(0)
    values = ["0", "-0", "-0.0", "1.50", "100.0", "0.0001", "0.00001", "0.00000", "1E+2", "2e-7"]
    values += ["0.30000000000000004", "0.1000000000000000055", "9" * 25, "true", "false", "null"]
    values += ["NaN", '"é, x"', '""', r'"a\"b"', r'"\u00e9"']
    for _ in range(500):
        values.append(f"{rng.uniform(-1, 1) * 10 ** rng.randint(-7, 18):.{rng.randint(0, 18)}f}")
    members = [[f'"id": {value}', f'"y":{rng.random()}', '"a" : 2'] for value in values]
    rows = [", ".join(rng.sample(row, 3) if rng.random() < 0.7 else row[:2]) for row in members]
    flat, nested = (
        results("learn", "--id", "id", stdin="".join(f"{{{row}{more}}}\n" for row in rows))
        for more in ("", ', "more": {}')
    )
    assert flat == nested
    assert [row["id"] for row in flat[3:7]] == ["1.5", "100", "0.0001", "1e-05"]


def test_long_integers_keep_their_digits():
    ids = [2**63 - 1, 2**64 + 1, -(10**30)]
    text = lines(*({"id": i, "note": f'NaN, "{i}\\', "y": 0.5} for i in ids))
    assert [row["id"] for row in results("learn", "--id", "id", stdin=text)] == list(map(str, ids))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"a":1,"y":', "not one whole JSON object"),
        ('{"a":1,"a":2}', "duplicate"),
        ('{"a":null,"y":1,"a":2}', "duplicate"),
        *((f'{{"a":{bad},"y":1}}', "not one whole") for bad in ["01", "1.", ".5", "-", "1e", "+1"]),
        *(
            (f'{{"a":{bad},"y":1}}', "not one whole")
            for bad in ["nullx", '"\t"', "", "1,", "1e999"]
        ),
        ('{"a":1} {"a":2}', "not one whole JSON object"),
        ("[1,2]", "it is a list"),
        ('{"a":[1,2],"y":1}', "--ignore"),
        ('{"a":Infinity,"y":1}', "not a finite number"),
        ('{"a":"many","y":1}', "not a number"),
        ('{"b.c":1,"b":{"c":2}}', "comes twice"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_saved(tmp_path, line, cause):
    text = '{"a":1,"y":2.5}\n\n{"a":2,"y":3.5}\n' + line + "\n"
    errors = run("learn", "--save", tmp_path / "model", stdin=text, status=1).stderr
    assert "standard input, line 4" in errors and cause in errors
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("indent", [None, 2])
def test_a_list_of_objects_is_refused_with_its_remedy(indent):
    text = json.dumps([{"a": 1, "y": 2}], indent=indent)
    assert "jq -c" in run("learn", stdin=text, status=1).stderr


def test_a_remark_above_the_objects_is_named():
    errors = run("learn", stdin='// from us\n{"a":1,"y":2}\n', status=1).stderr
    assert "line 1: this is not one whole JSON object" in errors


def test_a_log_keeps_its_json_and_its_list_of_arms():
    events = [
        {
            "arm": arm,
            "probability": 0.5,
            "reward": i % 3 / 2,
            "arms": ["a|b", "c"],
            "context": {"age": i, "zip": "0150"},
        }
        for i, arm in enumerate(["a|b", "c"] * 4)
    ]
    table = "arm,probability,reward,arms,context\n" + "".join(
        f'{event["arm"]},0.5,{event["reward"]},a\\|b|c,"{{""age"": {i}, ""zip"": ""0150""}}"\n'
        for i, event in enumerate(events)
    )
    summary = run_json("bandit", "learn", stdin=lines(*events))
    assert summary["rounds"] == 8 and summary == run_json("bandit", "learn", stdin=table)


def test_each_line_is_answered_as_it_arrives(tmp_path):
    run("learn", "--save", tmp_path / "model", stdin="a,b,y\n1,2,2.5\n2,1,4.5\n")
    expected = run("predict", tmp_path / "model", "-o", "-", stdin="a,b\n1,\n,2\n").stdout.split()
    words = [COMMAND, "predict", tmp_path / "model", "-", "-o", "-", "--quiet"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as ask:
        print('{"a":1,"b":null}', file=ask.stdin, flush=True)
        assert [ask.stdout.readline().strip() for _ in range(2)] == expected[:2]
        print('{"b":2,"unused":[1]}', file=ask.stdin, flush=True)
        assert ask.stdout.readline().strip() == expected[2]


def test_there_a_new_key_that_would_not_be_learned_is_refused():
    text = lines({"a": 1, "y": 0.5}, {"b": 1, "y": 0.7})
    errors = run("learn", "-", "-o", "-", "--loss", "squared", stdin=text, status=1).stderr
    assert 'line 2: the key "b" is new' in errors
