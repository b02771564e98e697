"""A stream keeps few rows to judge its order by."""

import numpy as np
import pytest

from bregman import BregmanWarning, OnlineRegressor


def test_the_first_batch_is_enough_to_warn_of_drift(rng):
    X = rng.normal(size=(20_000, 5))
    y = X.sum(axis=1) + rng.normal(size=len(X))
    assert not OnlineRegressor().partial_fit(X, y).summary()["warnings"]
    with pytest.warns(BregmanWarning, match="drift"):
        OnlineRegressor().partial_fit(X, y + np.linspace(0, 8, len(X)))
