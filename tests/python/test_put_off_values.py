"""Values that a summary builds only when they are read, and runs that keep no decisions."""

import copy
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bregman
from bregman import Combiner, MirrorDescent
from support import run_json

ROWS = np.random.default_rng(0).normal(size=(20, 300))


def is_put_off(summary, key):
    return isinstance(dict.__getitem__(summary, key), bregman._native.PutOff)


@pytest.mark.parametrize(
    "rounds", [ROWS, pd.DataFrame(ROWS).add_prefix("x"), [lambda w: (w.sum(), w * 0 + 1)] * 3]
)
def test_a_run_without_decisions_gives_all_else(rounds):
    full = MirrorDescent(300, "ball:1").run(rounds)
    bare = MirrorDescent(300, "ball:1").run(rounds, decisions=False)
    assert bare.frame is None
    assert len(full.frame) == len(rounds)
    assert bare == full


@pytest.mark.parametrize(
    "read",
    [
        lambda result: result.next,
        lambda result: result["next"],
        lambda result: result.get("next"),
        lambda result: result.pop("next"),
        lambda result: result.setdefault("next"),
        lambda result: dict(result)["next"],
        lambda result: {**result}["next"],
        lambda result: (result | {})["next"],
        lambda result: ({} | result)["next"],
        lambda result: result.copy()["next"],
        lambda result: dict(result.items())["next"],
        lambda result: list(result.values())[list(result).index("next")],
        lambda result: json.loads(json.dumps(result))["next"],
        lambda result: pickle.loads(pickle.dumps(result)).next,
        lambda result: copy.deepcopy(result).next,
        lambda result: pd.Series(result)["next"],
    ],
)
def test_a_long_vector_is_a_list_of_its_moment_however_it_is_read(read):
    learner = MirrorDescent(set="ball:1")
    result = learner.run(ROWS)
    expected = learner.decision.tolist()
    assert is_put_off(result, "next")
    learner.run(ROWS)
    vector = read(result)
    assert type(vector) is list
    assert vector == expected


def test_a_library_that_reads_a_dicts_storage_gets_the_vectors():
    learner = MirrorDescent(set="ball:1")
    result = learner.run(ROWS)
    assert pl.DataFrame([result])["next"].to_list() == [learner.decision.tolist()]
    assert pa.array([result]).field("next").to_pylist() == [learner.decision.tolist()]
    assert is_put_off(result, "next")


def test_long_vectors_are_the_commands(tmp_path):
    np.savetxt(tmp_path / "rows.csv", ROWS, delimiter=",")
    printed = run_json("play", tmp_path / "rows.csv", "--set", "ball:1")
    summary = MirrorDescent(set="ball:1").run(ROWS, decisions=False)
    for key in "next", "average", "best_fixed":
        assert summary[key] == printed[key]
    assert "PutOff" not in repr(MirrorDescent(set="ball:1").run(ROWS))


@pytest.mark.parametrize("options", [{"loss": "absolute"}, {}, {"quantile": "level"}])
def test_the_hindsight_of_a_short_run_waits_and_is_that_of_its_moment(options):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(400, 4)), columns=["y", "a", "b", "late"])
    frame["time"] = np.arange(400)
    frame.loc[:301, "late"] = np.nan
    if "quantile" in options:
        frame["level"] = np.resize([0.2, 0.8], 400)
        frame.loc[350:, "level"] = 0.5
    combiner = Combiner(target="y", **options)
    assert not is_put_off(combiner.run(frame[:300]), "baselines")
    result = combiner.run(frame[300:301])
    assert is_put_off(result, "baselines")
    assert is_put_off(result.certificate, "regret")
    combiner.run(frame[301:])
    whole = bregman.combine(frame[:301], "y", **options)
    for key in "baselines", "expert_losses", "best_fixed", "certificate":
        assert result[key] == whole[key]
