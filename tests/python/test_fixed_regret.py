"""The certificate of the estimators."""

import pickle

import numpy as np
import pytest

import bregman


def test_a_regressors_regret_is_against_least_squares_however_the_rows_come():
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 5))
    y = X @ random.normal(size=5) + random.normal(size=500)
    whole = bregman.OnlineRegressor().partial_fit(X, y)
    least = np.linalg.lstsq(np.c_[np.ones(500), X], y)[1][0]
    regret = 500 * whole.summary()["mean_loss"] - least
    assert whole.certificate()["regret"] == pytest.approx(regret)
    early = bregman.OnlineRegressor().partial_fit(X[:101], y[:101])
    later = pickle.loads(pickle.dumps(early)).partial_fit(X[101:], y[101:])
    assert later.certificate() == whole.certificate()


def test_a_classifiers_bound_comes_with_its_box():
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 3))
    y = X[:, 0] + random.logistic(size=2000) > 0
    certificate = bregman.OnlineClassifier().fit(X, y).certificate()
    regret = bregman.OnlineClassifier(hindsight=True).fit(X, y).certificate()["regret"]
    assert certificate["regret"] is None
    assert [item["name"] for item in certificate["box"]["features"]] == ["0", "1", "2"]
    assert 0 < regret < certificate["bound"]
