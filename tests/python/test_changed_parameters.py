"""A model goes on as it began, so a parameter that is changed on the way is an error."""

import copy
import pickle

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import bregman
from bregman import OnlineClassifier, OnlineRegressor

X, Y = np.array([[1.0, 0], [0, 1], [1, 1]]), [0, 1, 1]
KINDS = OnlineRegressor, OnlineClassifier


@pytest.mark.parametrize("kind", KINDS)
def test_each_parameter_is_refused_until_it_is_set_back(kind):
    model = kind().partial_fit(X, Y)
    for name, value in model.get_params().items():
        model.set_params(**{name: "other"})
        with pytest.raises(ValueError, match=f"{name} has changed .* call fit"):
            model.partial_fit(X, Y)
        model.set_params(**{name: value})
    assert model.partial_fit(X, Y).summary().lifetime_rounds == 6


def test_fit_takes_the_new_loss():
    model = OnlineRegressor().partial_fit(X, Y).set_params(loss="absolute")
    with pytest.raises(ValueError, match="loss has changed from None to 'absolute'"):
        model.partial_fit(X, Y)
    assert model.fit(X, Y).partial_fit(X, Y).summary().options.loss == "absolute"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("labels", [[0, 1], [0, 1, 2], [5, 6]])
def test_learn_one_sees_a_plain_assignment(kind, labels):
    model = kind()
    for label in labels * 2:
        model.learn_one({"a": label}, label)
    model.l2 = 0.5
    with pytest.raises(ValueError, match="l2 has changed"):
        model.learn_one({"a": 1}, labels[0])
    model.l2 = None
    model.learn_one({"a": 1}, labels[0])
    assert model.summary().lifetime_rounds == 2 * len(labels) + 1


def test_it_holds_for_a_model_however_it_came(tmp_path):
    fitted = OnlineClassifier().fit(X, Y)
    fitted.save(tmp_path / "model")
    piped = make_pipeline(OnlineClassifier()).fit(X, Y)[0]
    for model in bregman.load(tmp_path / "model"), bregman.merge([fitted, piped]), piped:
        model.partial_fit(X, Y).set_params(bits=10)
        for twin in model, copy.copy(model), pickle.loads(pickle.dumps(model)):
            with pytest.raises(ValueError, match="bits has changed"):
                twin.partial_fit(X, Y)
    with pytest.raises(ValueError, match="bits has changed"):
        bregman.merge([fitted, piped])


def test_a_list_that_is_changed_in_place_counts_but_another_spelling_does_not():
    frame = {"a": X[:, 0], "b": X[:, 1], "c": X[:, 0]}
    model = OnlineRegressor(ignore=["a"]).partial_fit(frame, Y)
    model.set_params(loss="squared", ignore=np.array(["a"])).partial_fit(frame, Y)
    model.set_params(ignore=["a"]).partial_fit(frame, Y).ignore.append("b")
    with pytest.raises(ValueError, match="ignore has changed"):
        model.partial_fit(frame, Y)
