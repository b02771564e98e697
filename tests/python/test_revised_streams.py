"""A combiner that stays in memory replays only from near a revision. That must change nothing."""

import pickle

import numpy as np
import pytest

import bregman


def rows_at(time, rng, keys):
    """One expert joins late."""
    experts = "abcd" if time > 30 else "abc"
    return [{"time": time, **key, **{e: rng.normal(10) for e in experts}} for key in keys]


@pytest.mark.filterwarnings("ignore::bregman.BregmanWarning")
@pytest.mark.parametrize("late", [0, 0.1])
@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ({}, [{}]),
        ({"delay": 1}, [{}]),
        ({"rule": "fixed-share", "interval": 0.8}, [{"series": "p"}, {"series": "q"}]),
        ({"calibrate": True}, [{"tau": 0.1}, {"tau": 0.5}, {"tau": 0.9}]),
    ],
)
def test_it_agrees_with_one_that_is_loaded_before_each_call(options, keys, late):
    rng = np.random.default_rng(0)
    kept, loaded = (bregman.Combiner(block=1, remember=25, **options) for _ in range(2))
    sent, revised = [], 0
    for time in range(90):
        sent.append(rows_at(time, rng, keys))
        calls = [(time, np.nan if rng.random() < late else rng.normal(10))]
        calls += [(time - lag, rng.normal(10)) for lag in rng.geometric(0.3, 2) if lag <= time]
        for at, outcome in calls:
            rows = [row | {"y": outcome} for row in sent[at]]
            loaded = pickle.loads(pickle.dumps(loaded))
            ours, theirs = kept.run(rows), loaded.run(rows)
            np.testing.assert_equal(ours.frame, theirs.frame)
            assert ours.weights == theirs.weights
            assert ours.certificate.bound == theirs.certificate.bound
            revised += theirs.revised
    assert revised > 100
