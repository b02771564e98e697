"""What release 0.1 pickled opens and goes on. pickles-0.1/write.py says what the files hold."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture(params=range(6))
def kept(request):
    path = Path(__file__).with_name("pickles-0.1") / f"protocol-{request.param}.gz"
    return pickle.loads(gzip.decompress(path.read_bytes()))


@pytest.mark.parametrize(
    ("name", "label"), [("matrix", 1.5), ("frame", True), ("stream", 1), ("kinds", "low")]
)
def test_an_estimator_predicts_the_same_and_learns_on(kept, name, label):
    model, rows, expected = kept[name]
    found = getattr(model, "predict_proba", model.predict)(rows)
    np.testing.assert_allclose(found, expected, rtol=1e-4)
    row = dict(enumerate(rows[0])) if name == "matrix" else rows[0]
    model.predict_one(row)
    model.learn_one(row, label)
    model.set_params(**model.get_params()).partial_fit(rows, [label] * 3)
    assert model.summary()["rounds"] == 4
    assert pickle.loads(pickle.dumps(model)).predict_one(row) == model.predict_one(row)
    assert clone(model).get_params() == type(model)(bits=6).get_params()


def test_a_stream_can_still_gain_a_third_class(kept):
    model, rows, _ = kept["stream"]
    model.learn_one(rows[0], 2)
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.summary()["rounds"] == 61


def test_an_estimator_that_was_not_fitted_can_be(kept):
    assert kept["unfitted"].fit([[0], [1]] * 50, [0, 1] * 50).predict([[1]]) > 0.9


@pytest.mark.parametrize("name", ["bandit", "contextual"])
def test_a_bandit_takes_an_open_reward_and_keeps_its_favourite(kept, name):
    bandit, context, (id, arm, probability, probabilities) = kept[name]
    assert probability == probabilities[arm]
    bandit.reward(id, float(arm == "b"))
    assert bandit.decide(["a", "b"], context).probabilities["b"] > 0.9
    assert bandit.summary()["rounds"] == 1
