"""Logs in Vowpal Wabbit's cb and cb_adf text."""

import csv
import gzip
import io
import json

import numpy as np
import pytest

from support import SHARED, needs_shared, run, run_json

EVENTS = (
    "shared |User name=Tom\n|Action a\n0:-1:0.25 |Action b\n|Action c\n\n"
    "|Action a\n|Action b\n\n"
    "7:2:0.5 |Action a\n|Action b\n"
)


def evaluate(text, policy, *options):
    return run_json("bandit", "evaluate", "--policy", policy, *options, stdin=text)


def weights(text, *command):
    written = run("bandit", *command, "-o", "-", stdin=text).stdout
    return list(csv.DictReader(io.StringIO(written)))


@pytest.mark.parametrize("text", ["1:1:0.5 | a\n", "01:+1:.5|a", "\n1:1:0.5 'tag | a\r\n\r\n"])
def test_one_row(text):
    summary = evaluate(text, "arm:1")
    assert (summary["ips"], summary["snips"], summary["better"]) == (2, 1, "lower")


def test_arms_that_are_not_allowed_get_no_chance():
    text = "1:1:0.5 2 | a\n2 3:0:0.25 4 5 | b\n| unlabelled\n1 2 | c\n"
    rows = weights(text, "evaluate", "--policy", "uniform")
    assert [row["policy_probability"] for row in rows] == ["0.5", "0.25"]
    assert weights(text, "learn")[1]["policy_probability"] == "0.25"
    summary = evaluate(text, "arm:1")
    assert (summary["rounds"], summary["not_offered"], summary["missing"]) == (1, 1, 2)


@pytest.mark.parametrize(
    "text",
    [EVENTS, EVENTS + "\n\n", gzip.compress(EVENTS.encode())],
    ids=["plain", "blank lines after", "gzip"],  # gzip's bytes hold the time; workers must agree
)
def test_the_line_with_the_label_is_the_one_chosen(text):
    rows = weights(text, "evaluate", "--policy", "uniform")
    assert [(row["arm"], row["cost"]) for row in rows] == [("1", "-1"), ("0", "2")]
    summary = evaluate(text, "uniform")
    assert summary["ips"] == pytest.approx((-4 / 3 + 2) / 2)
    assert (summary["range"], summary["missing"]) == ([-1, 2], 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("shared | u\n0:1:0.5 | a\n| b\nshared | v\n", "line 4: a shared line must begin"),
        ("0:1:0.5 | a\n| b\n0:1:0.5 | a\n| b\n", "line 3: this is a second label"),
        ("1:1:0.5 2:1:0.5 | a\n", "line 1: this is a second label"),
        ("1:1:0.5 | a\n1:1:0 | a\n", "line 2: the probability is 0"),
        ("shared | u\n0:1:1.5 | a\n| b\n\n", "line 2: the probability is 1.5"),
        ("1:1 | a\n", '"1:1" is not a label'),
        ("1:1 2:1:0.5 | a\n", '"1:1" is not a label'),
        ("1:nan:0.5 | a\n", "is not a label"),
        ("1:1,000:0.5 | a\n", "is not a label"),
        ("-1:1:0.5 | a\n", "is not a label"),
        ("1:1:0.5 1 | a\n", "offered twice"),
        ("1:1:0.5 | a:1.2.3\n", "line 1, column 11"),
        ("", "no line has a label"),
        ("1 | a\n0 | b\n", "no line has a label"),
    ],
)
def test_bad_text_is_an_error_at_its_line(text, words, tmp_path):
    options = ["--format", "vw", "--save", tmp_path / "model"]
    assert words in run("bandit", "learn", *options, stdin=text, status=1).stderr
    assert not list(tmp_path.iterdir())


def articles(seed, count, multiline):
    """Each of three readers likes one topic, which costs -1. The order of topics varies."""
    random, lines = np.random.default_rng(seed), []
    for _ in range(count):
        reader, chosen = random.integers(3, size=2)
        topics = random.permutation(3) if multiline else range(3)
        label = f"{chosen + 1}:{-int(topics[chosen] == reader)}:{1 / 3}"
        if multiline:
            arms = [f"{label * int(i == chosen)} |Item t{topic}" for i, topic in enumerate(topics)]
            lines += [f"shared |User r{reader}", *arms, ""]
        else:
            lines.append(f"{label} |User r{reader}")
    return "\n".join(lines)


@pytest.mark.parametrize("multiline", [False, True])
def test_a_policy_is_learned_across_batches_of_lines(multiline, tmp_path):
    model, text = tmp_path / "model", articles(0, 12000, multiline)
    assert run_json("bandit", "learn", "--save", model, stdin=text)["rounds"] == 12000
    assert evaluate(articles(1, 1000, multiline), f"model:{model}")["snips"] < -0.97
    assert evaluate(text, f"model:{model}")["trained_on"] == 12000


@needs_shared
def test_real_text():
    expected = json.loads((SHARED / "data/peers.json").read_text())["evaluate"]["rcv1_cb"]["arm:1"]
    summary = evaluate((SHARED / "data/bandit/logs/rcv1_cb.vw").read_bytes(), "arm:1")
    assert {key: summary[key] for key in expected} == pytest.approx(expected, rel=1e-6)
    text = (SHARED / "data/bandit/logs/actions_adf.vw").read_text()
    assert run_json("bandit", "learn", stdin=text)["rounds"] == text.count("shared")
