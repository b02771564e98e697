"""The native methods for one dict, against the same rows given as batches."""

import copy
import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone

from bregman import BregmanWarning, OnlineClassifier, OnlineRegressor


def people(count=120):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Age": rng.normal(40, 9, count),
            "visits": rng.integers(0, 5, count),
            "city": rng.choice(["Oslo", "Zürich", "Rome"], count),
            "shop": pd.Categorical(rng.choice([10, 20, 30], count)),
            "member": rng.random(count) < 0.5,
        }
    )
    return frame, frame["Age"] / 9 + (frame["city"] == "Oslo") + (frame["shop"] == 20)


ODD_CELLS = [
    {"Age": None},
    {"Age": np.float32(31.5)},
    {"Age": "31.5"},
    {"visits": True},
    {"city": "OSLO"},
    {"city": "Zu\u0308rich"},
    {"city": "NA"},
    {"city": ""},
    {"city": float("nan")},
    {"city": "Lima"},
    {"Age": pd.NA, "city": pd.NA, "shop": pd.NaT},
    {"Age": ""},
    {"shop": 20.5},
    {"shop": np.float64(20.5)},
    {"shop": 20.0},
    {"shop": "20.0"},
    {"shop": np.int64(20)},
    {"member": "true"},
    {"member": np.True_},
]


@pytest.mark.parametrize("options", [{}, {"quadratic": "city,Age"}, {"missing": "3,Rome"}])
def test_a_dict_is_a_row_of_the_frame_that_was_learned(options):
    frame, y = people()
    model = OnlineRegressor(**options).fit(frame, y)
    rows = frame.to_dict("records")
    rows += [rows[0] | cells for cells in ODD_CELLS] + [dict(reversed(rows[1].items()))]
    assert [model.predict_one(row) for row in rows] == [model.predict([row])[0] for row in rows]
    twin = copy.deepcopy(model)
    for label, row in enumerate(rows):
        model.learn_one(row, label % 7)
        twin.partial_fit([row], [label % 7])
    assert np.array_equal(model.predict(frame), twin.predict(frame))


def test_a_dict_that_differs_from_the_last_is_still_checked():
    frame, y = people()
    model = OnlineRegressor().fit(frame, y)
    row = frame.to_dict("records")[0]
    model.predict_one(row)
    renamed = {("town" if key == "city" else key): value for key, value in row.items()}
    for bad, words in [
        (renamed, "no column 'city'"),
        (row | {"Age": "old"}, "'old' among numbers"),
        (row | {"Age": 1e80}, "column 'Age'"),
        (row | {"city": "a\0b"}, "NUL"),
    ]:
        with pytest.raises(ValueError, match=words):
            model.predict_one(bad)


@pytest.mark.parametrize("size", range(1, 20))
def test_a_name_of_any_length_is_looked_at_whole(size):
    for place in range(size):
        name = "a" * place + "{}" + "a" * (size - place - 1)
        model = OnlineRegressor()
        model.learn_one({}, 0)
        with pytest.raises(ValueError, match="NUL"):
            model.learn_one({name.format("\0"): 1.0}, 1)
        model.learn_one({name.format("e\u0301"): 1.0}, 1)
        model.learn_one({name.format("é"): 2.0}, 2)
        assert model.summary()["features"] == 1


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_stream_goes_on_after_pickling(protocol):
    model = OnlineClassifier()
    for turn in range(30):
        model.learn_one({"x": turn % 2 + 0.5}, turn % 2)
    twin = pickle.loads(pickle.dumps(model, protocol))
    for each in model, twin:
        each.learn_one({"x": 9.0}, 2)  # the first rows are learned again, under softmax
    assert twin.predict_proba_one({"x": 1.0}) == model.predict_proba_one({"x": 1.0})
    assert list(twin.predict_proba_one({"x": 1.0})) == [0, 1, 2]


@pytest.mark.parametrize("options", [{}, {"rule": "adagrad"}, {"quadratic": "::"}, {"bits": 4}])
def test_what_comes_between_a_prediction_and_its_label_does_not_matter(options):
    rng = np.random.default_rng(2)
    watched, plain = OnlineRegressor(**options), OnlineRegressor(**options)
    between = [
        lambda x: None,
        lambda x: x.update(a=float(rng.normal())),
        lambda x: x.update(b=None),
        lambda x: x.update(c="other"),
        lambda x: x.update(d=x.pop("a")),
        lambda x: x.popitem(),
        lambda x: x.update({f"new{rng.integers(99)}": 1.0}),
        lambda x: watched.predict_one({"a": 9.0, "n": {"b": 1.0}}),
        lambda x: watched.predict([{"a": 9.0}]),
        lambda x: watched.summary(),
        lambda x: [each.partial_fit([{"b": 3.0}], [1.0]) for each in (watched, plain)],
        lambda x: [each.learn_one(x, 2.0) for each in (watched, plain)],
    ]
    for turn in range(600):
        x = {"a": float(rng.normal()), "b": int(rng.integers(3)), "c": "text", "e": 1.0 + turn % 2}
        watched.predict_one(x)
        between[turn % len(between)](x)
        for each in watched, plain:
            each.learn_one(x, float(turn % 5))
    assert watched.coefficients() == plain.coefficients()
    assert watched.summary()["mean_loss"] == plain.summary()["mean_loss"]


def test_a_wrong_call_names_its_method():
    with pytest.raises(TypeError, match="learn_one"):
        OnlineClassifier().learn_one({})
    with pytest.raises(TypeError, match="predict_proba_one"):
        OnlineClassifier().predict_proba_one({}, x={})


class Doubling(OnlineRegressor):
    def learn_one(self, x, y, w=None):
        super().learn_one(x, 2 * y, w=w)


def test_a_subclass_may_wrap_the_methods():
    wrapped, plain = clone(Doubling(bits=10)), OnlineRegressor(bits=10)
    for turn in range(20):
        wrapped.learn_one({"x": turn}, turn)
        plain.learn_one(x={"x": turn}, y=2 * turn)
    assert wrapped.predict_one({"x": 3}) == plain.predict_one({"x": 3}) != 0
    assert list(inspect.signature(plain.learn_one).parameters) == ["x", "y", "w"]
    assert OnlineClassifier.predict_one.__doc__.startswith("The likeliest class")


@pytest.mark.parametrize("options", [{}, {"bits": 4}, {"ngram": 2}, {"quadratic": "::"}])
def test_every_form_of_a_matrix_teaches_what_its_dicts_do(options):
    rng = np.random.default_rng(1)
    X = rng.integers(-3, 4, (700, 20)) * (rng.random((700, 20)) < 0.5) / 4
    X[:40] = rng.integers(1, 9, (40, 20))
    y = X @ rng.normal(size=20)
    rows = [{int(column): row[column] for column in row.nonzero()[0]} for row in X]
    narrow, wide = sparse.csr_array(X), sparse.csr_array(X)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    expected = OnlineRegressor(**options).partial_fit(rows, y).predict(rows)
    for form in X, np.asfortranarray(X), X.astype(np.float32), narrow, wide:
        model = OnlineRegressor(**options)
        model.partial_fit(form[:333], y[:333]).partial_fit(form[333:], y[333:])
        assert np.array_equal(model.predict(form), expected)


@pytest.mark.parametrize("index", [-1, 6])
def test_a_damaged_matrix_keeps_the_rows_before_the_damage(index):
    X = sparse.csr_array(np.ones((500, 6)))
    X.indices[6 * 300 + 2] = index
    model = OnlineRegressor().partial_fit(X[:1], [0])
    with pytest.raises(ValueError, match="row 300: the matrix is damaged"):
        model.partial_fit(X, np.arange(500) % 3)
    assert model.summary()["rounds"] == 301


def test_booleans_are_the_categories_of_their_text():
    flags = pd.get_dummies(people()[0]["city"])
    y = np.arange(len(flags)) % 3 + flags["Oslo"]
    by_flags, by_text = OnlineRegressor().fit(flags, y), OnlineRegressor().fit(flags.astype(str), y)
    assert by_flags.coefficients() == by_text.coefficients()


@pytest.mark.parametrize("missing", [None, "0", "False"])
@pytest.mark.parametrize("dtype", ["boolean", "bool[pyarrow]", "category", "polars"])
def test_coded_columns_are_the_categories_of_their_text(dtype, missing):
    cells = [True, None, False, False, True] * 8
    y = np.arange(40) % 5
    frame = (
        pl.DataFrame({"flag": cells})
        if dtype == "polars"
        else pd.DataFrame({"flag": pd.array(cells, dtype)})
    )
    text = {"flag": [cell if cell is None else str(cell) for cell in cells]}
    ours, twin = (OnlineRegressor(missing=missing).fit(each, y) for each in (frame, text))
    assert ours.coefficients() == twin.coefficients()
    assert ours.predict(frame).tolist() == twin.predict(text).tolist()


def test_a_wide_frame_is_read_as_its_columns_are():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.normal(size=(9, 40))).add_prefix("x")
    frame = frame.assign(x3=list("abcabcabc"), x5=np.arange(9), x7=frame["x7"] > 0)
    model = OnlineRegressor().fit(frame, np.arange(9) % 4)
    twin = OnlineRegressor().fit(dict(frame.items()), np.arange(9) % 4)
    assert model.coefficients() == twin.coefficients()


def test_a_renamed_column_is_told_of_once():
    model = OnlineRegressor().fit([{"a": turn % 3, "b": turn % 5} for turn in range(30)], range(30))
    frame = pd.DataFrame({"a": [1], "c": [2]})
    with pytest.warns(BregmanWarning, match="the column 'c'"):
        first = model.predict(frame)
    assert model.predict(frame) == first == model.predict([{"a": 1}])
