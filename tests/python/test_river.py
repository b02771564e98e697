"""river's contract."""

import subprocess
import sys

import pytest
from river import (
    checks,
    compose,
    datasets,
    ensemble,
    evaluate,
    feature_extraction,
    metrics,
    model_selection,
    multiclass,
    preprocessing,
)

from bregman import OnlineClassifier, OnlineRegressor


@pytest.mark.parametrize("estimator", [OnlineClassifier, OnlineRegressor])
def test_its_estimator_checks(estimator):
    assert not estimator()._unit_test_skips()
    checks.check_estimator(estimator())


def test_river_is_not_imported_but_knows_the_estimators_once_it_is():
    script = """
import sys, bregman
model = bregman.OnlineClassifier()
model.learn_one({"a": 1}, True)
assert "river" not in sys.modules
from river import base
assert isinstance(model, base.Classifier) and not isinstance(model, base.Regressor)
assert isinstance(bregman.OnlineRegressor(), base.Regressor)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "make",
    [
        lambda last: preprocessing.StandardScaler() | last,
        lambda last: (lambda x: x) | last,
        lambda last: compose.Pipeline(feature_extraction.PolynomialExtender(), last),
        lambda last: ensemble.BaggingClassifier(last, 3, seed=0),
        lambda last: multiclass.OneVsRestClassifier(last),
        lambda last: model_selection.SuccessiveHalvingClassifier(
            [last, last.clone({"rule": "adagrad"})], metrics.Accuracy(), 500
        ),
    ],
)
def test_pipelines_and_wrappers(make):
    model = make(OnlineClassifier())
    score = evaluate.progressive_val_score(datasets.Phishing(), model, metrics.Accuracy())
    assert score.get() > 0.85


def test_progressive_validation_with_a_delay_and_memory():
    model = (preprocessing.StandardScaler() | OnlineRegressor()).clone()
    *_, last = evaluate.iter_progressive_val_score(
        datasets.TrumpApproval(), model, metrics.MAE(), delay=2, step=500, measure_memory=True
    )
    assert last["MAE"].get() < 1
    assert model["OnlineRegressor"]._raw_memory_usage > OnlineRegressor()._raw_memory_usage


def test_a_clone_starts_afresh_unless_it_includes_attributes():
    model = OnlineRegressor(bits=10)
    for _ in range(20):
        model.learn_one({"a": 1.0}, 5.0)
    fresh, twin = model.clone({"loss": "absolute"}), model.clone(include_attributes=True)
    assert (fresh.bits, fresh.loss, fresh.predict_one({"a": 1.0})) == (10, "absolute", 0)
    before = model.predict_one({"a": 1.0})
    assert twin.predict_one({"a": 1.0}) == before
    twin.learn_one({"a": 1.0}, 0.0)
    assert model.predict_one({"a": 1.0}) == before != twin.predict_one({"a": 1.0})
    with pytest.raises(ValueError, match="bits"):
        model.mutate({"bits": 12})


@pytest.mark.parametrize("extra", [{}, {"note": "two of several words", "gap": None}])
def test_the_order_of_a_short_dicts_keys_changes_no_bit(extra):
    rows = [(x | extra, y) for x, y in datasets.ImageSegments().take(50)]
    backwards = [dict(reversed(x.items())) for x, _ in rows]
    stream = OnlineClassifier("softmax")
    for x, y in rows:
        stream.learn_one(x, y)
    batch = OnlineClassifier("softmax").partial_fit(backwards, [y for _, y in rows])
    assert stream.predict_proba(backwards) == pytest.approx(
        batch.predict_proba(backwards), abs=1e-6
    )
    for (x, _), other in zip(rows, backwards, strict=True):
        assert stream.predict_proba_one(x) == stream.predict_proba_one(other)
