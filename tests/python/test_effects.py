"""The estimators rank the user's columns, from a frame, a matrix or dictionaries."""

import numpy as np
import pandas as pd
import pytest

from bregman import OnlineRegressor

X = np.random.default_rng(0).uniform(-1, 1, (4000, 3))


def test_a_frame_ranks_its_own_columns():
    frame = pd.DataFrame({"Size": 1000 * X[:, 0], "City": np.where(X[:, 1] > 0, "Oslo", "Lima")})
    model = OnlineRegressor(nonlinear=True).fit(frame, 10 * X[:, 0] ** 2 + 2 * (X[:, 1] > 0))
    assert list(model.effects()) == ["Size", "City"]
    assert model.effects() == pytest.approx({"Size": 10 * (4 / 45) ** 0.5, "City": 1}, rel=0.1)


def test_a_matrix_ranks_its_positions():
    model = OnlineRegressor().fit(X, X @ [1, -3, 2])
    true = {"1": 3 / 3**0.5, "2": 2 / 3**0.5, "0": 1 / 3**0.5}
    assert model.effects() == pytest.approx(true, rel=0.03)


def test_dictionaries_rank_their_keys():
    model = OnlineRegressor()
    for a, b, _ in X:
        model.learn_one({"a": a, "kind": "p" if b > 0 else "q"}, 3 * a + 2 * (b > 0))
    assert model.effects() == pytest.approx({"a": 3**0.5, "kind": 1}, rel=0.03)
