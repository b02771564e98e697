"""`nonlinear=True` on every kind of input, and in Dask."""

import pickle

import dask
import dask.array
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_matrix

import bregman.dask
from bregman import OnlineClassifier, OnlineRegressor

X = np.random.default_rng(0).uniform(-1, 1, (9000, 3))
Y = np.sign(X[:, 0] * X[:, 1]) + 3 * X[:, 2] ** 2
FORMS = {
    "array": lambda x: x,
    "sparse": csr_matrix,
    "frame": lambda x: pd.DataFrame(x, columns=list("abc")),
    "dicts": lambda x: [dict(zip("abc", row, strict=True)) for row in x.tolist()],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_rows_gets_tiles_which_a_pickle_keeps(form):
    model = OnlineRegressor(nonlinear=True).fit(form(X[:2500]), Y[:2500])
    assert model.score(form(X[8000:]), Y[8000:]) > 0.9
    assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict(form(X[8000:])), model.predict(form(X[8000:]))
    )


def test_a_row_a_call_is_a_batch():
    rows, labels = FORMS["dicts"](X[:700]), (Y[:700] > 1).tolist()
    by_one, right = OnlineClassifier(nonlinear=True), []
    for row, label in zip(rows, labels, strict=True):
        right.append(by_one.predict_one(row) == label)
        by_one.learn_one(row, label)
    batch = OnlineClassifier(nonlinear=True).partial_fit(rows, labels)
    assert_allclose(by_one.predict_proba(rows), batch.predict_proba(rows), rtol=1e-12)
    assert np.mean(right[500:]) > 0.85


def test_strings_in_dicts_interact():
    rows = [{"a": "xy"[int(a > 0)], "b": "xy"[int(b > 0)]} for a, b, _ in X[:600]]
    labels = [row["a"] == row["b"] for row in rows]
    assert OnlineClassifier(nonlinear=True).fit(rows, labels).score(rows, labels) == 1


@pytest.mark.parametrize("source", ["array", "files"])
def test_dask_shards_share_their_tilings(tmp_path, source):
    classes = np.array(["low", "middle", "high"])[np.digitize(Y, [0, 1.5])]
    frame = FORMS["frame"](X).assign(shop="a", y=classes)
    with dask.config.set(scheduler="threads"):
        if source == "array":
            parts = (
                dask.array.from_array(X[:8000], (2500, 3)),
                dask.array.from_array(Y[:8000], 2500),
            )
            model = bregman.dask.fit(OnlineRegressor(nonlinear=True), *parts, shards=3)
            assert model.score(X[8000:], Y[8000:]) > 0.9
        else:
            for k in range(3):
                frame[k:8000:3].to_csv(tmp_path / f"{k}.csv", index=False)
            model = OnlineClassifier(nonlinear=True)
            bregman.dask.fit(model, tmp_path / "*.csv", "y", shards=3)
            assert model.score(frame[8000:].drop(columns="y"), classes[8000:]) > 0.9
    summary = model.summary()
    assert (summary["nonlinear"]["tilings"], summary["lifetime_rounds"]) == (96, 8000)
