"""Azure Personalizer's logs, against the table that says the same."""

import csv
import io
import itertools
import json

import pytest

from personalizer import decision, lines, visits
from support import run, run_json

UNIFORM = ["bandit", "evaluate", "--policy", "uniform"]
SKIPPED = [
    ([{"PartitionId": "0", "Offset": "7"}], "checkpoint"),
    ({"RewardValue": 1.0, "EventId": "gone", "Observations": [{"v": 1.0}]}, "dangling reward"),
    (decision(_skipLearn=True), "not activated"),
    (decision(DeferredAction=True), "not activated"),
    (decision(DeferredAction=True, o=[{"v": 1, "ActionTaken": False}]), "not activated"),
    (decision(pdrop=1), "dropped"),
    (decision(_label_cost=None), "no label"),
]


def slot(actions, chances, reward=0):
    return {"_label_cost": -reward, "_a": actions, "_p": chances}


PAIR = decision(_label_cost=None, _outcomes=[slot([0, 1], [0.5, 0.5]), slot([1], [1])])


def weights(log, policy):
    written = run("bandit", "evaluate", "--policy", policy, "-o", "-", stdin=log).stdout
    return [float(row["weight"]) for row in csv.DictReader(io.StringIO(written))]


def test_a_cost_is_a_negated_reward_and_an_arm_is_named_by_its_id():
    log = lines(
        decision(["tea", "milk"], 1, 0.8, 1),
        decision(["milk", "tea"], 0, 0.5, 0.5),
        decision(["milk", "tea"], 1, 0.5, 0),
        decision(["a|b", "milk", "tea"], 0, 0.8, 1, pdrop=0.5),
    )
    summary = run_json("bandit", "evaluate", "--policy", "arm:milk", stdin=log)
    assert (summary["better"], summary["logged"]) == ("higher", 0.625)
    assert summary["ips"] == pytest.approx((1 / 0.8 + 0.5 / 0.5) / 4)
    assert run_json(*UNIFORM, stdin=log)["largest_weight"] == pytest.approx(1 / 3 / 0.1)
    assert list(run_json("bandit", "learn", stdin=log)["arms"]) == ["tea", "milk", "a|b"]


@pytest.mark.parametrize(
    ("actions", "names"),
    [
        ([{"_tag": "x"}, {"_tag": "y", "Item": {"size": 2}}], ["x", "y"]),
        ([{"i": {"id": 7}}, {"i": {"id": 2.5}}], ["7", "2.5"]),
        ([{"Item": {"size": 1}}, {"Item": {"size": 2}}], ["1", "2"]),
        ([{"_tag": "x"}, {"_tag": "x"}], ["x", "x#2"]),
    ],
)
@pytest.mark.parametrize("absent", [[], ["_labelIndex"], ["_labelIndex", "_label_Action"]])
def test_other_writers_name_and_mark_their_actions_otherwise(actions, names, absent):
    log = lines(decision(chosen=1, c={"_multi": actions}, **dict.fromkeys(absent)))
    arms = run_json("bandit", "learn", stdin=log)["arms"]
    assert {name: arm["decisions"] for name, arm in arms.items()} == {names[0]: 0, names[1]: 1}


def test_lines_without_a_decision_are_skipped_and_listed(tmp_path):
    kept = [
        decision(DeferredAction=True, o=[{"ActionTaken": True}]),
        decision(DeferredAction=True, o=[{"DeferredAction": False}]),
    ]
    file = tmp_path / "log.json"
    file.write_text(lines(*(line for line, _ in SKIPPED), *kept))
    for summary in run_json(*UNIFORM, file), run_json(*UNIFORM, stdin=file.read_text()):
        assert summary["rounds"] == 2
        listed = [(item["line"], item["reason"]) for item in summary["skipped_lines"]]
        assert listed == [(i + 1, reason) for i, (_, reason) in enumerate(SKIPPED)]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (json.dumps(decision()) + "}", "not one whole JSON object"),
        (json.dumps(decision())[:-1] + ",}", "not one whole JSON object"),
        (json.dumps(decision()).replace(":", "=", 1), "not one whole JSON object"),
        (json.dumps(decision(_labelIndex=2)), "from 0 to 1"),
        (json.dumps(decision(_label_cost="free")), "must be numbers"),
        (json.dumps(decision(c={})), "no actions"),
        (json.dumps(decision(_label_probability=1.5)), "probability"),
        (json.dumps(decision(_outcomes=[])), "1 to 100 slots"),
        (json.dumps(decision(_outcomes=[{"_a": [0, 1], "_p": [0.5, 0.5]}])), "of its own"),
        (json.dumps(decision(_outcomes=[slot([0], [0.5]), slot([1], [1])])), "all the actions"),
        (json.dumps(decision(_outcomes=[slot([2], [1])])), "from 0 to 1"),
    ],
)
def test_a_bad_line_is_refused_by_its_number(line, words):
    log = lines(SKIPPED[0][0], PAIR, SKIPPED[1][0]) + line + "\n"
    message = run(*UNIFORM, stdin=log, status=1).stderr
    assert "line 4" in message and words in message


def test_a_line_is_skipped_wherever_it_is_cut():
    whole = json.dumps(decision(context=[{"new": True, "age": None, "town": "Bodø"}]))
    cut = "\n".join(whole[:end] for end in range(1, len(whole)))
    summary = run_json(*UNIFORM, stdin=f"{whole}\n{cut}")
    assert summary["rounds"] == 1
    assert {item["reason"] for item in summary["skipped_lines"]} == {"cut short"}


def test_a_log_without_a_decision_is_refused():
    assert "no line" in run(*UNIFORM, stdin=lines(SKIPPED[1][0]), status=1).stderr


def test_it_teaches_what_a_log_of_ours_with_the_same_requests_does(tmp_path):
    made = list(visits(1, 300))
    theirs, ours = lines(*(line for line, _ in made)), lines(*(row for _, row in made))
    for name, log in ("theirs", theirs), ("ours", ours):
        run("bandit", "learn", "--save", tmp_path / name, stdin=log)
    later = lines(*(line for line, _ in visits(2, 100)))
    found = weights(later, f"model:{tmp_path / 'theirs'}")
    assert found == weights(later, f"model:{tmp_path / 'ours'}") and max(found) > 2.9


def test_slots_that_were_drawn_one_after_another_give_a_fair_estimate():
    """Every slate comes as often as its chance says, so the estimate must be the very truth."""
    names, pays = ["a", "b", "c", "d"], [[0.9, 0.1, 0.4, 0.2], [0.1, 0.5, 0, 0.3], [0.2, 0, 1, 0.1]]
    log = []
    for order in itertools.permutations(range(4), 3):
        left, outcomes, count = list(range(4)), [], 1
        for chosen, pay in zip(order, pays, strict=True):
            shares = {action: 1 + (action == min(left)) for action in left}
            ranking = sorted(left, key=lambda action, chosen=chosen: action != chosen)
            chances = [shares[action] / (len(left) + 1) for action in ranking]
            outcomes.append(slot(ranking, chances, pay[chosen]))
            count *= shares[chosen]
            left.remove(chosen)
        log += [decision(names, _label_cost=None, _outcomes=outcomes)] * count
    text = lines(*(line | {"EventId": str(i)} for i, line in enumerate(log)))
    summary = run_json(*UNIFORM, stdin=text)
    truth = sum(map(sum, pays)) / 4
    assert summary["ips"] == pytest.approx(truth)
    assert list(run_json("bandit", "learn", stdin=text)["arms"]) == names
