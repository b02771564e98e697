"""The estimators among scikit-learn's and river's tools, and beside the command."""

import copy
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_estimator

import bregman
from bregman import OnlineClassifier, OnlineRegressor
from bregman._options import keywords_of
from support import REPOSITORY, run, run_json

ONE_STEP = "a weight makes one larger step, where repeated rows make several"
EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": ONE_STEP,
    "check_sample_weight_equivalence_on_sparse_data": ONE_STEP,
}
TASKS = [("spend", OnlineRegressor), ("bought", OnlineClassifier), ("tier", OnlineClassifier)]


def numbers_of(estimator, X):
    return getattr(estimator, "predict_proba", estimator.predict)(X)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [OnlineClassifier, OnlineRegressor])
def test_scikit_learns_checks(kind):
    results = check_estimator(kind(), on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert failed.keys() == EXCEPTIONS.keys(), failed
    assert sum(result["status"] == "passed" for result in results) > 45


def test_every_option_of_the_library_is_a_parameter():
    assert set(keywords_of("learn")) - {"width"} <= set(OnlineRegressor().get_params())


def test_pipelines_and_searches():
    X, y = datasets.load_iris(return_X_y=True)  # sorted by class
    assert cross_val_score(OnlineClassifier(), X, y).mean() > 0.85
    X, y = datasets.make_circles(600, noise=0.05, random_state=0)
    pipeline = make_pipeline(PolynomialFeatures(), OnlineClassifier())
    search = GridSearchCV(pipeline, {"polynomialfeatures__degree": [1, 2]}, cv=2).fit(X, y)
    assert search.best_params_ == {"polynomialfeatures__degree": 2}


def test_rows_sorted_by_a_quantity_are_shuffled():
    X, y = datasets.load_diabetes(return_X_y=True)
    order = np.argsort(y)
    assert OnlineRegressor().fit(X[order], y[order]).score(X, y) > 0.45  # least squares: 0.52


@pytest.mark.parametrize("rule", ["auto", "ftrl"])
def test_an_array_that_is_grouped_quietly_gives_the_shuffled_model(rng, rule):
    shop, x = np.arange(1200) // 200, rng.uniform(0, 10, 1200)
    X = np.column_stack([x, np.eye(6)[shop]])
    y = 5 * x + np.array([2, -2, 0, 3, -1, -3])[shop] + rng.normal(size=1200)
    ours, mixed, as_read = (
        np.mean((OnlineRegressor(rule=rule, shuffle=shuffle).fit(X, y).predict(X) - y) ** 2)
        for shuffle in (None, True, False)
    )
    assert ours < 1.01 * mixed
    if rule == "auto":  # it saves the ridge solution, which no order spoils
        assert as_read < 1.01 * mixed
    else:
        assert 1.01 * mixed < as_read / 1.2


@pytest.mark.parametrize("time", ["day", "dates", "index", None])
def test_a_frame_with_a_rising_time_keeps_its_order(time, rng):
    X, y = pd.DataFrame({"x": rng.normal(size=300)}), rng.uniform(1, 3, 300).cumsum()
    dates = pd.date_range("2024-01-01", periods=300)
    X = {
        "day": X.assign(day=range(300)),
        "dates": X.assign(when=dates),
        "index": X.set_index(dates),
        None: X.assign(row=range(300)),
    }[time]
    ours, theirs = (OnlineRegressor(shuffle=shuffle) for shuffle in (None, time is None))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", bregman.BregmanWarning)  # of drift
        assert_array_equal(ours.fit(X, y).predict(X), theirs.fit(X, y).predict(X))


def test_rows_sorted_by_a_column_give_the_commands_mended_model(tmp_path):
    rows = pd.read_csv(REPOSITORY / "examples/doctor-visits.csv")
    rows = rows.sort_values("coinsurance", kind="stable")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    X, y = rows.drop(columns="deductible"), rows["deductible"]
    flags = ["--target=deductible", "--categorical=coinsurance", "--save=theirs"]
    assert "spoiled" in run_json("learn", "rows.csv", *flags, cwd=tmp_path)["order"]
    ours = OnlineClassifier(categorical="coinsurance").fit(X, y)
    mixed = OnlineClassifier(categorical="coinsurance", shuffle=True).fit(X, y)
    assert log_loss(y, ours.predict_proba(X)) < 1.03 * log_loss(y, mixed.predict_proba(X))
    assert (ours.predict_proba(X) == bregman.load(tmp_path / "theirs").predict_proba(X)).all()


@pytest.mark.parametrize(("target", "kind"), TASKS)
def test_a_frame_gives_the_commands_model(target, kind, people, tmp_path, read):
    X, y = people[0], people[1][target]
    X.join(y).to_csv(tmp_path / "rows.csv", index=False)
    flags = ["--target", target, "-q", "age,city", "--passes=2", "--save=theirs"]
    printed = run_json("learn", "rows.csv", *flags, cwd=tmp_path)
    ours = kind(quadratic=[("age", "city")], passes=2).fit(X, y)
    for key in "mean_loss", "heaviest", "certificate", "columns":
        assert ours.summary()[key] == printed[key]
    ours.save(tmp_path / "ours")
    run("predict", "ours", "rows.csv", "-o", "out.csv", cwd=tmp_path)
    written = read(tmp_path / "out.csv")
    expected = written.filter(like="p_") if target == "tier" else written[["prediction"]]

    theirs = bregman.load(tmp_path / "theirs")
    assert type(theirs) is kind
    assert theirs.feature_names_in_.tolist() == list(X)
    rows = X.to_dict("records")
    for estimator, given in (
        (ours, X),
        (theirs, X[X.columns[::-1]]),
        (ours, pl.from_pandas(X)),
        (theirs, rows),
    ):
        found = numbers_of(estimator, given).reshape(len(X), -1)
        assert_array_equal(found[:, -expected.shape[1] :], expected)
    assert [theirs.predict_one(row) for row in rows[:50]] == ours.predict(X[:50]).tolist()


@pytest.mark.parametrize("classes", [2, 3])
def test_a_sorted_matrix_gives_the_model_of_its_libsvm_file(classes, rng, tmp_path):
    X = sparse.random(900, 40, 0.2, "csr", random_state=rng).ceil()
    y = (X @ rng.normal(size=(40, classes))).argmax(axis=1)
    X, y = X[y.argsort()], np.sort(y)
    datasets.dump_svmlight_file(X, y, str(tmp_path / "rows.libsvm"))
    loss = "logistic" if classes == 2 else "softmax"
    printed = run_json("learn", "rows.libsvm", "--loss", loss, "--save=theirs", cwd=tmp_path)
    assert printed["order"].startswith("shuffled")
    theirs = bregman.load(tmp_path / "theirs")
    wide = X.copy()
    wide.indices, wide.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    dense = X.toarray()
    for given in (
        X,
        wide,
        X.tocoo(),
        X.astype(np.float32),
        dense,
        np.asfortranarray(dense),
        dense > 0,
    ):
        ours = OnlineClassifier().fit(given, y)
        assert_array_equal(ours.predict_proba(given), theirs.predict_proba(X))
    assert theirs.classes_.tolist() == list(range(classes))
    with pytest.raises(ValueError, match="from a matrix"):
        theirs.predict_one({"age": 1})


def test_dicts_are_lines_of_vw_text(rng, tmp_path):
    ages, cities = rng.integers(1, 9, 300).tolist(), rng.choice(["a", "b"], 300).tolist()
    rows = [{"age": age, "user": {"city": city}} for age, city in zip(ages, cities, strict=True)]
    y = [age * (row["user"]["city"] == "a") + 0.5 for age, row in zip(ages, rows, strict=True)]
    lines = map("{} | age:{} |user city={}\n".format, y, ages, cities)
    (tmp_path / "rows.vw").write_text("".join(lines))
    printed = run_json("learn", "rows.vw", "--loss=squared", "-q::", "--save=theirs", cwd=tmp_path)
    estimator, losses = OnlineRegressor(quadratic="::"), []
    for row, label in zip(rows, y, strict=True):
        losses.append((estimator.predict_one(row) - label) ** 2)
        estimator.learn_one(row, label)
    assert np.mean(losses) == pytest.approx(printed["mean_loss"], rel=1e-9)
    expected = bregman.load(tmp_path / "theirs").predict(rows)
    assert_array_equal(estimator.predict(rows), expected)
    assert_array_equal(OnlineRegressor(quadratic="::").fit(rows, y).predict(rows), expected)


@pytest.mark.parametrize(("target", "kind"), TASKS)
def test_cutting_the_rows_changes_nothing(target, kind, people, rng):
    X, y, weights = people[0][:600], people[1][target][:600], rng.uniform(0.5, 2, 600)
    expected = numbers_of(kind().fit(X, y, weights), X)
    estimator = kind().partial_fit(X[:300], y[:300], sample_weight=weights[:300])
    estimator = pickle.loads(pickle.dumps(estimator))
    copy.copy(estimator).partial_fit(X, y)
    for row in range(300, 320):
        estimator.learn_one(X.iloc[row].to_dict(), y[row], weights[row])
    estimator.partial_fit(X[320:], y[320:], sample_weight=weights[320:])
    assert_array_equal(numbers_of(estimator, X), expected)


def test_columns_may_be_the_target_a_weight_or_categories(people):
    X, y = people[0].assign(zip=lambda f: f.age % 7), people[1].spend
    expected = OnlineRegressor().fit(X.astype({"zip": "category"}), y, X.age).predict(X)
    named = OnlineRegressor(target="spend", categorical=["zip"], weight="w", ignore="note")
    named.fit(X.assign(spend=y, w=X.age, note=y))
    assert_array_equal(named.predict(X), expected)
    assert "zip=3" in [coefficient.name for coefficient in named.coefficients()]


@pytest.mark.parametrize(
    "labels", [[False, True], [-1, 1], ["10", "9"], ["a,b", "c", " d"], [2**60, 2**60 + 1, 3]]
)
def test_classes_come_back_as_they_went_in(labels, rng):
    places = rng.integers(len(labels), size=300)
    X, y = np.eye(len(labels))[places], np.array(labels)[places]
    for estimator in OnlineClassifier().fit(X, y), OnlineClassifier().partial_fit(X, y, labels):
        assert estimator.classes_.tolist() == sorted(labels)
        assert estimator.predict(X).dtype == y.dtype
        assert_array_equal(estimator.predict(X), y)
        assert log_loss(y, estimator.predict_proba(X)) < 0.2


def test_the_hinge_loss_has_scores_and_no_probabilities(people):
    estimator = OnlineClassifier("hinge", positive="no").fit(people[0], people[1].bought)
    assert not hasattr(estimator, "predict_proba")
    assert estimator.score(people[0], people[1].bought) > 0.85
    assert_array_equal(
        estimator.decision_function(people[0]) > 0, estimator.predict(people[0]) == "yes"
    )


def test_a_class_may_come_late():
    estimator = OnlineClassifier().partial_fit([[1, 0]], ["a"], classes=["a", "b", "c"])
    assert (estimator.predict_proba([[0, 1]]) > 0).all()
    with pytest.raises(ValueError, match="'d'"):
        estimator.partial_fit([[0, 1]], ["d"])
    assert estimator.classes_.tolist() == ["a", "b", "c"]
    estimator = OnlineClassifier("softmax").partial_fit([[1, 0]] * 9, ["z"] * 9)
    estimator.partial_fit([[0, 1], [1, 0]] * 30, ["a", "z"] * 30)
    assert estimator.predict([[0, 1], [1, 0]]).tolist() == ["a", "z"]


def test_a_third_label_in_a_stream_makes_it_softmax():
    guessing, told = OnlineClassifier(), OnlineClassifier("softmax")
    for label in [0, 1, 1, 0, 2, 1, 2] * 9:
        for estimator in guessing, told:
            estimator.learn_one({"is": str(label)}, label)
    assert guessing.predict_proba_one({"is": "2"}) == told.predict_proba_one({"is": "2"})
    assert guessing.predict_one({"is": "2"}) == 2


def test_a_wide_matrix_needs_little_memory():
    X = sparse.csr_array(([1.0] * 40, [5_000_000_000, 3] * 20, range(41)), (40, 5_000_000_001))
    estimator = OnlineRegressor().fit(X, [10, 0] * 20)
    assert_allclose(estimator.predict(X[:2]), [10, 0], atol=2)
    assert "5000000000" in [coefficient.name for coefficient in estimator.coefficients()]


def test_rivers_progressive_validation(people):
    from river import evaluate, metrics, preprocessing

    rows, labels = people[0].to_dict("records"), people[1]
    for metric, estimator, y, most in [
        (metrics.LogLoss(), OnlineClassifier(), labels.bought == "yes", 0.3),
        (metrics.CrossEntropy(), OnlineClassifier(), labels.tier, 0.5),
        (metrics.MSE(), OnlineRegressor(), labels.spend, 0.6),
    ]:
        stream = zip(rows, y.tolist(), strict=True)
        score = evaluate.progressive_val_score(stream, estimator, metric).get()
        assert score < most
        if not isinstance(metric, metrics.CrossEntropy):  # which leaves out a class's first row
            assert score == pytest.approx(estimator.summary().mean_loss, rel=0.1)
    stream = [({"age": row["age"]}, row["age"] > 50) for row in rows]
    pipeline = preprocessing.StandardScaler() | OnlineClassifier()
    assert evaluate.progressive_val_score(stream, pipeline, metrics.Accuracy()).get() > 0.9


def test_merging_equals_the_commands(people, tmp_path):
    X, y = people[0], people[1].tier
    shards = [OnlineClassifier().fit(X[part::3], y[part::3]) for part in range(3)]
    for number, shard in enumerate(shards):
        shard.save(tmp_path / str(number))
    run("merge", "0", "1", "2", "--save=merged", cwd=tmp_path)
    expected = bregman.load(tmp_path / "merged").predict_proba(X)
    assert_array_equal(bregman.merge(shards).predict_proba(X), expected)
    with pytest.raises(ValueError, match="--bits"):
        bregman.merge([shards[0], OnlineClassifier(bits=10).fit(X, y)])


def test_renamed_and_missing_columns_are_refused(people):
    X, y = people[0], people[1].spend
    estimator = OnlineRegressor().fit(X, y)
    renamed = X.rename(columns={"age": "years"})
    for call in (
        lambda: estimator.predict(renamed),
        lambda: estimator.partial_fit(renamed, y),
        lambda: estimator.predict_one(renamed.iloc[0].to_dict()),
    ):
        with pytest.raises(ValueError, match="no column 'age'"):
            call()
    with pytest.raises(ValueError, match="column 'age': row 0 holds 'old'"):
        estimator.predict(X.assign(age="old"))
    with pytest.warns(bregman.BregmanWarning, match="'extra'"):
        estimator.partial_fit(X.assign(extra=1), y)


def test_a_saved_model_still_knows_its_width(tmp_path):
    OnlineRegressor().fit([[1, 2, 0], [2, 1, 0]], [1, 2]).save(tmp_path / "model")
    for X in [[1, 2]], [[1, 2, 3, 4]]:
        with pytest.raises(ValueError, match="expecting 3"):
            bregman.load(tmp_path / "model").predict(X)


def test_input_of_another_kind_is_matched_or_refused(people):
    X, y = people[0][["age", "income"]], people[1].spend
    by_column, by_position = OnlineRegressor().fit(X, y), OnlineRegressor().fit(X.to_numpy(), y)
    by_name = OnlineRegressor().fit(X.to_dict("records"), y)
    for estimator, own, other in (by_column, X, X.to_numpy()), (by_position, X.to_numpy(), X):
        with pytest.warns(bregman.BregmanWarning, match="by position"):
            assert_array_equal(estimator.predict(other), estimator.predict(own))
    assert_array_equal(by_name.predict(X), by_name.predict(X.to_dict("records")))
    assert by_position.predict_one({0: 30, 1: 5e4}) == by_position.predict([[30, 5e4]])[0]
    with pytest.raises(ValueError, match="by name"):
        by_name.predict(X.to_numpy())
    with pytest.raises(ValueError, match="from a matrix"):
        by_position.predict_one({"age": 30})
    with pytest.raises(ValueError, match="named columns"):
        OnlineRegressor(categorical="age").fit(X.to_numpy(), y)


@pytest.mark.parametrize(
    "wrap", [np.array, sparse.csr_array, lambda X: pd.DataFrame(X).add_prefix("x")]
)
def test_infinity_is_refused_at_its_row_and_a_failed_fit_changes_nothing(wrap, rng):
    X, y = rng.normal(size=(700, 200)), rng.normal(size=700)
    estimator = OnlineRegressor(shuffle=True).fit(wrap(X), y)
    expected = estimator.predict(wrap(X))
    spoilt = X.copy()
    spoilt[650, 3] = np.inf
    for call in (lambda: estimator.fit(wrap(spoilt), y)), (lambda: estimator.predict(wrap(spoilt))):
        with pytest.raises(ValueError, match=r"row 650.*inf"):
            call()
    assert_array_equal(estimator.predict(wrap(X)), expected)


@pytest.mark.parametrize("kind", [OnlineClassifier, OnlineRegressor])
def test_bad_rows_and_labels_are_refused(kind):
    for fitted in False, True:
        estimator = kind()
        if fitted:
            estimator.learn_one({"a": 1}, 1)
        for row, label in [
            ({"a": np.inf}, 1),
            ({"a": [1]}, 1),
            ({"a": 1j}, 1),
            ({("a",): 1}, 1),
            ([1], 1),
            ({"a": 1}, None),
            ({"a": 1}, np.nan),
            ({"a": 1}, np.inf),
        ]:
            with pytest.raises((TypeError, ValueError)):
                estimator.learn_one(row, label)
        assert estimator.__sklearn_is_fitted__() == fitted
    assert estimator.summary().lifetime_rounds == 1
    for y, weights in ([0, np.nan], None), ([0, None], None), ([0], None), ([0, 1], [1, -1]):
        with pytest.raises(ValueError):
            kind().fit([[1], [2]], y, weights)
    damaged = sparse.csr_array(np.eye(2))
    damaged.indices[1] = 2
    with pytest.raises(ValueError, match="damaged"):
        kind().fit(damaged, [0, 1])


def test_a_stream_reads_changing_dicts_as_a_batch_does(rng):
    """Keys keep their places, move, change type and come back, in one dict that is reused."""
    values = [1.5, 2, True, "red", "blue", None, pd.NA, np.float32(3), np.float64(-1), {"x": 1}]
    keys = ["a", "b", "é", 7, *(f"k{number}" for number in range(40))]
    rows = [
        {keys[k]: values[rng.integers(10 if size % 2 else 5)] for k in rng.permutation(size)}
        for size in rng.choice([1, 2, 2, 2, 4, 5, 44], 400)
    ]
    y, stream, reused = rng.normal(size=400), OnlineRegressor(), {}
    for row, label in zip(rows, y, strict=True):
        stream.predict_one(reused)
        reused.clear()
        reused.update(row)
        stream.learn_one(reused, label)
    batch = OnlineRegressor().partial_fit(rows, y)
    assert stream.coefficients() == batch.coefficients()
    assert_array_equal([batch.predict_one(row) for row in rows], batch.predict(rows))


def test_a_model_of_dicts_warns_of_a_renamed_column(people):
    X = people[0]
    model = OnlineRegressor().fit(X.to_dict("records"), people[1].spend)
    assert_array_equal(model.predict(X.assign(more=1)), model.predict(X))
    with pytest.warns(bregman.BregmanWarning, match="'town'.* lacks 'city'"):
        model.predict(X.rename(columns={"city": "town"}))


def test_an_arrow_table_is_matched_by_name(people):
    X = people[0]
    model = OnlineRegressor().fit(X, people[1].spend)
    table = pl.from_pandas(X[X.columns[::-1]]).to_arrow()
    assert_array_equal(model.predict(table), model.predict(X))


@pytest.mark.parametrize("values", [["a", None, "b", "b"], [7, None, 30, 10]])
def test_arrow_dictionaries_are_categories_that_keep_their_gaps(values):
    values, y = values * 50, [1.0, 5.0, 2.0, 3.0] * 50
    plain = pd.DataFrame({"x": pd.Categorical(values)})
    table = pa.table({"x": pa.array(values).dictionary_encode()})
    expected = OnlineRegressor().fit(plain, y).predict(plain)
    for X in table, table.to_pandas(types_mapper=pd.ArrowDtype):
        assert_array_equal(OnlineRegressor().fit(X, y).predict(X), expected)


@pytest.mark.parametrize(("dtype", "kind"), [("Int64", "i"), ("boolean", "b")])
def test_nullable_classes_keep_their_type(dtype, kind, people):
    y = (people[1].spend > 6).astype(dtype)
    model = OnlineClassifier(ignore=[], quadratic=[]).fit(people[0], y)
    assert model.predict(people[0]).dtype.kind == kind
