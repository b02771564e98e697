"""Nested contexts and arms' features mean in Python what they do in a log."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bregman
from personalizer import DRINKS, LIKED, context_in, lines, visits
from support import run, run_json


def chances(bandit, context, arms=DRINKS):
    return bregman.load(bandit).decide(arms, context).probabilities


def test_a_policy_from_a_log_of_dsjson_or_a_frame_chooses_by_nested_requests(tmp_path):
    made = list(visits(1, 1000))
    run("bandit", "learn", "--save", tmp_path / "a", stdin=lines(*(line for line, _ in made)))
    frame = pd.DataFrame([row | {"arms": "|".join(row["arms"])} for _, row in made])
    bandit = bregman.Bandit()
    bandit.learn(frame)
    bandit.save(tmp_path / "b")
    for weather, liked in LIKED.items():
        expected = chances(tmp_path / "a", context_in(weather))
        assert expected[liked] > 0.85
        place = {"weather": weather, "at": np.array([59.9, 10.7]), "floor": None}
        for context in context_in(weather), {"place": place, "tags": {"phone", "new"}}:
            assert chances(tmp_path / "b", context) == pytest.approx(expected)


def test_nested_keys_find_the_columns_of_a_table():
    arms, ages = np.random.default_rng(0).integers([[2], [80]], size=(2, 1000))
    log = {"arm": arms, "probability": [0.5] * 1000, "reward": 1 * (arms == (ages > 40))}
    bandit = bregman.Bandit()
    bandit.learn(log | {"user.age": ages})
    assert bandit.decide([0, 1], {"user": {"age": 70}}).probabilities[1] > 0.9
    assert bandit.decide([0, 1], [{"user": {"age": 10}}]).probabilities[0] > 0.9


@pytest.mark.parametrize("listed", [False, True])
def test_polars_and_arrow_hold_the_same_nested_features_as_dicts(listed):
    world, rows = np.random.default_rng(0), []
    for i in range(600):
        arm, mobile = world.integers(2, size=2).tolist()
        context = {
            "device": {"mobile": mobile == 1},
            "tags": ["new", "rich"][: i % 3],
            "at": [1, i],
        }
        rows.append({"arm": arm, "probability": 0.5, "reward": int(arm == mobile)})
        rows[-1]["context"] = [context] if listed else context
    table = pa.Table.from_pylist(rows)
    fixed = {"device": pl.Struct({"mobile": pl.Boolean}), "tags": pl.List(pl.String)}
    fixed = pl.Struct(fixed | {"at": pl.Array(pl.Int64, 2)})
    frame = pl.DataFrame(rows).cast({"context": pl.List(fixed) if listed else fixed})
    expected = bregman.Bandit().learn(rows[5:]).frame["policy_probability"]
    for given in table[5:], frame[5:], table[5:].to_reader(7):
        bandit = bregman.Bandit()
        assert list(bandit.learn(given).frame["policy_probability"]) == list(expected)
        assert bandit.decide([0, 1], {"device": {"mobile": True}}).probabilities[1] > 0.9


@pytest.mark.parametrize("form", ["JSON", "words", "digits", "frame", "dicts", "decisions"])
def test_true_means_the_same_however_the_policy_was_learned(form, tmp_path):
    draws = np.random.default_rng(0).integers(2, size=(600, 2)).tolist()
    rows = [
        {"arm": "ab"[arm], "probability": 0.5, "reward": int(arm == new), "new": new == 1}
        for arm, new in draws
    ]
    frame = pd.DataFrame(rows)
    within = frame.drop(columns="new").assign(context=[{"new": row["new"]} for row in rows])
    texts = {"JSON": lines(*within.to_dict("records")), "words": frame.to_csv(index=False)}
    texts["digits"] = frame.astype({"new": int}).to_csv(index=False)
    bandit = bregman.Bandit()
    if form in texts:
        run("bandit", "learn", "--save", tmp_path / "model", stdin=texts[form])
        bandit = bregman.load(tmp_path / "model")
    elif form == "decisions":
        for row in rows:
            made = bandit.decide(["a", "b"], {"new": row["new"]})
            bandit.reward(made.id, int(made.arm == "ab"[row["new"]]))
    else:
        bandit.learn(frame if form == "frame" else within)
    for new in True, False, np.True_:
        assert bandit.decide(["a", "b"], {"new": new}).probabilities["ab"[int(new)]] > 0.9
    if form == "decisions":
        bandit.save(tmp_path / "model")
        later = frame.assign(id=[f"later-{i}" for i in range(600)], probability=0.5000001)
        policy = f"model:{tmp_path / 'model'}"
        assert bregman.evaluate(later, bandit).snips > 0.9
        text = later.to_csv(index=False)
        assert run_json("bandit", "evaluate", "--policy", policy, stdin=text)["snips"] > 0.9


def test_what_is_no_feature_is_refused():
    with pytest.raises(ValueError, match="must be finite"):
        bregman.Bandit().decide(["a"], {"user": {"age": np.inf}})
    with pytest.raises(ValueError, match="list of such objects"):
        bregman.Bandit().decide(["a"], [1, 2])
    with pytest.raises(TypeError, match="must be a number"):
        bregman.Bandit().decide(["a"], {"user": {"age": object()}})
