"""Free text, dates, missing cells and ids in frames and dicts."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bregman
from bregman import OnlineRegressor
from linear_support import predictions
from support import REPOSITORY, run

TICKETS = REPOSITORY / "examples/tickets.csv"


@pytest.fixture(scope="module")
def tickets():
    frame = pd.read_csv(TICKETS, parse_dates=["opened"])
    return frame.drop(columns="hours"), frame.hours


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize("passes", [1, 2])
def test_frames_are_read_as_the_command_reads_their_file(tickets, tmp_path, form, passes):
    X, y = tickets
    run("learn", TICKETS, "--target", "hours", "--passes", passes, "--save", tmp_path / "m")
    model = OnlineRegressor(passes=passes).fit(form(X), y)
    assert_allclose(model.predict(form(X)), predictions("predict", tmp_path / "m", TICKETS))
    assert model.summary().roles["message"] == "text"


def test_a_row_a_call_is_one_batch_and_a_dict_is_one_row(tickets):
    X, y = tickets[0][4:84], tickets[1][4:84]
    rows = X.to_dict("records")
    whole, stream = OnlineRegressor().partial_fit(X, y), OnlineRegressor().partial_fit(X[:1], y[:1])
    for row, label in zip(rows[1:], y[1:], strict=True):
        stream.learn_one(row, label)
    assert_array_equal(stream.predict(X), whole.predict(X))
    assert [whole.predict_one(row) for row in rows] == whole.predict(X).tolist()


@pytest.mark.parametrize("blank", [None, np.nan, "NA"])
@pytest.mark.parametrize("as_text", [False, True])
def test_dicts_have_the_features_of_a_frame(tickets, blank, as_text):
    X, y = tickets[0][:300], tickets[1][:300]
    rows = [
        {
            key: blank if pd.isna(cell) else str(cell) if as_text else cell
            for key, cell in row.items()
        }
        for row in X.to_dict("records")
    ]
    expected = OnlineRegressor().partial_fit(X, y).predict(X)
    assert_allclose(OnlineRegressor().partial_fit(rows, y).predict(rows), expected, rtol=1e-5)
    stream = OnlineRegressor()
    for count, (row, label) in enumerate(zip(rows, y, strict=True)):
        stream.predict_one(row)
        stream.learn_one(row, label)
        stream = pickle.loads(pickle.dumps(stream)) if count in (9, 99) else stream
    assert_allclose(stream.predict(rows), expected, rtol=1e-5)


def test_text_can_be_forced_and_codes_keep_their_zeros():
    X = pd.DataFrame({"tags": ["red hat", "red"] * 9, "branchId": ["007", "7"] * 9})
    model = OnlineRegressor(text="tags", rule="adagrad").fit(X, [1.5, 0] * 9)
    names = {found.name for found in model.coefficients()}
    assert names - {"(bias)"} == {"tags=red", "tags=hat", "branchId=007", "branchId=7"}


def test_a_number_that_vw_text_taught_stays_one(tmp_path):
    lines = "".join(f"{i % 5} | size_id:{i % 5}\n" for i in range(200))
    run("learn", "--loss", "squared", "--save", tmp_path / "m", stdin=lines)
    assert bregman.load(tmp_path / "m").predict_one({"size_id": 4}) == pytest.approx(4, abs=0.2)


def test_dask(tickets):
    import dask
    import dask.dataframe as dd

    X, y = tickets
    frame = dd.from_pandas(X.assign(hours=y).sample(frac=1, random_state=0), 2, sort=False)
    with dask.config.set(scheduler="synchronous"):
        model = bregman.dask.fit(OnlineRegressor(), frame, "hours", shards=2)
    assert ((model.predict(X) - y) ** 2).mean() < 12


# ---- Bandits ----


@pytest.mark.filterwarnings("ignore:the estimate rests")
def test_a_policy_reads_a_context_alike_in_its_log_and_in_service(tickets, tmp_path):
    X, y = tickets[0].drop(columns="ticket_id"), tickets[1]
    arms = np.random.default_rng(0).choice(["quick", "slow"], len(X))
    log = X.assign(arm=arms, probability=0.5, reward=1.0 * ((y > 35) == (arms == "slow")))
    bandit = bregman.Bandit()
    bandit.learn(log[:1500])
    bandit.save(tmp_path / "policy")
    served = []
    for context in X[1500:1540].to_dict("records"):
        decision = bregman.load(tmp_path / "policy").decide(["quick", "slow"], context=context)
        served.append(decision.probabilities["slow"])
    # A decision moves the scales of its numbers on, and an evaluation does not.
    rewards = np.linspace(0, 1, 40)
    logged = bregman.evaluate(log[1500:1540].assign(reward=rewards), policy=bandit)
    chances = np.where(arms[1500:1540] == "slow", served, 1 - np.array(served))
    assert logged.ips == pytest.approx(np.mean(rewards * chances / 0.5), rel=1e-3)
    assert np.mean((np.array(served) > 0.5) == (y[1500:1540] > 35)) > 0.85


def test_a_live_string_is_a_category():
    def chances(first, second):
        bandit = bregman.Bandit(seed=1)
        for visit in range(60):
            decision = bandit.decide(["a", "b"], context={"query": [first, second][visit % 2]})
            bandit.reward(decision.id, float(decision.arm == "ab"[visit % 2]))
        return decision.probabilities

    assert chances("one two three four", "four three two one") == chances("x", "y")
