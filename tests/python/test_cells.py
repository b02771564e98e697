"""Frames and dicts are read as the cells of a file are."""

import datetime
import pickle
import unicodedata
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import bregman
import bregman.dask
from bregman import BregmanWarning, OnlineClassifier, OnlineRegressor
from support import REPOSITORY, run, run_json

each_kind = pytest.mark.parametrize(
    "frame", [pd.DataFrame, pl.DataFrame, pa.table], ids=["pandas", "polars", "arrow"]
)
X = [f"{(7 * i % 40) / 4}" for i in range(40)]
Y = [2 * float(x) + i % 3 / 10 for i, x in enumerate(X)]


def weights(model):
    return {found.name: found.weight for found in model.coefficients()}


def with_cell(cells, cell):
    return [*cells[:5], cell, *cells[6:]]


def nfd(text):
    return unicodedata.normalize("NFD", text).replace(" ", "\u00a0")


@each_kind
@pytest.mark.parametrize("mark", ["?", ".", "\\N", "<NA>", "#NV", "n.a.", "-999.0"])
def test_a_mark_in_a_frame_is_missing(frame, mark):
    def fitted(cell):
        model = OnlineRegressor(missing=["n.a.", -999])
        return weights(model.fit(frame({"x": with_cell(X, cell)}), Y))

    assert fitted(mark) == fitted(None) != fitted("1")


@each_kind
@pytest.mark.parametrize("job", [bregman.combine, bregman.portfolio])
def test_missing_matches_a_number_in_a_frame(frame, job):
    def played(cell, **options):
        columns = {"y": with_cell([10.0 + i % 4 for i in range(20)], cell), "a": [12.0] * 20}
        result = job(frame(columns), **options)
        return result["mean_loss" if job is bregman.combine else "wealth"]

    assert played(-999.0, missing=-999) == played(None) != played(20.0)


@pytest.mark.parametrize(
    "rows",
    [np.array, scipy.sparse.csr_array, lambda rows: [{"x": x} for (x,) in rows]],
    ids=["dense", "sparse", "dicts"],
)
def test_missing_holds_for_matrices_dicts_and_labels_and_is_saved(rows, tmp_path):
    def table(cell):
        return rows([[x] for x in with_cell([float(x) + 1 for x in X], cell)])

    clean = OnlineRegressor().fit(table(np.nan), Y)
    OnlineRegressor(missing=-999).fit(table(-999.0), Y).save(tmp_path / "m")
    assert_array_equal(
        bregman.load(tmp_path / "m").predict(table(-999.0)), clean.predict(table(np.nan))
    )
    marked = OnlineRegressor(missing=-999).fit(table(1.0), with_cell(Y, -999))
    assert marked.summary()["labelled"] == len(Y) - 1


def test_a_marked_label_is_no_class_and_teaches_nothing():
    labels = with_cell(["high" if y > 10 else "low" for y in Y], "Unknown")
    model = OnlineClassifier(missing="unknown").fit(pd.DataFrame({"x": X}), labels)
    model.learn_one({"x": 1.0}, "unknown")
    assert (list(model.classes_), model.summary()["labelled"]) == (["high", "low"], len(Y) - 1)
    stream = OnlineRegressor(missing=-999)
    for y in 1.5, -999, 2.5:
        stream.learn_one({"x": 1.0}, y)
    assert stream.summary()["labelled"] == 2


@pytest.mark.parametrize("mark", ["", "NA", "?", ".", "\\N"])
def test_strings_in_dicts_are_numbers_and_marks_as_in_a_file(mark):
    texts = [{"x": x, "kind": "ab"[i % 2]} for i, x in enumerate(with_cell(X, mark))]
    numbers = [row | {"x": None if row["x"] == mark else float(row["x"])} for row in texts]
    expected = weights(OnlineRegressor(shuffle=False).fit(numbers, Y))
    assert weights(OnlineRegressor(shuffle=False).fit(texts, Y)) == expected
    stream = OnlineRegressor()
    for row, y in zip(texts, Y, strict=True):
        stream.learn_one(row, y)
    assert weights(stream) == expected


def test_a_code_that_looks_like_a_number_stays_one_among_other_codes():
    codes = ["12345678", "05db9164", "123e4567", "68fd1e64", "ab12cd34"] * 8
    rows = [{"code": code, "x": x} for code, x in zip(codes, X, strict=True)]
    model = OnlineRegressor().fit(rows, Y)
    assert set(weights(model)) - {"(bias)"} == {"x", *(f"code={code}" for code in codes)}
    again = pickle.loads(pickle.dumps(model))
    assert again.predict_one(rows[0]) == model.predict_one(rows[0])


def test_intervals_and_times_are_read_as_the_file_that_holds_them(tmp_path):
    days = [datetime.datetime(2024, 1, 1 + 3 * i % 7) for i in range(len(Y))]
    frame = pd.DataFrame(
        {"band": pd.cut(list(map(float, X)), 3), "when": pd.Series(days, dtype=object)}
    )
    frame.assign(y=Y).to_csv(tmp_path / "a.csv", index=False)
    printed = run_json("learn", tmp_path / "a.csv", "--shuffle", "no")
    model = OnlineRegressor(shuffle=False).fit(frame, Y)
    assert model.summary()["mean_loss"] == printed["mean_loss"]

    records = frame.to_dict("records")
    texts = [{"band": str(row["band"]), "when": f"{row['when']:%Y-%m-%d}"} for row in records]
    assert weights(OnlineRegressor().fit(records, Y)) == weights(OnlineRegressor().fit(texts, Y))


def test_a_string_in_a_bandit_s_context_stays_a_category():
    def state(*values):
        bandit = bregman.Bandit()
        for turn in range(20):
            context = {"zip": values[turn % 2]}
            bandit.reward(bandit.decide(["a", "b"], context, id=turn).id, turn % 2)
        return bandit.decide(["a", "b"], {"zip": values[0]}).probabilities

    assert state("1008", "1004") != state(1008, 1004)


@each_kind
def test_a_model_knows_how_its_columns_were_written(frame, tmp_path):
    percent, plain = frame({"x": [f"{x}%" for x in X]}), frame({"x": list(map(float, X))})
    model = OnlineRegressor().fit(percent, Y)
    fractions = pd.DataFrame({"x": [float(f"{x}e-2") for x in X]})
    assert weights(model) == weights(OnlineRegressor().fit(fractions, Y))
    assert_allclose(model.predict(percent), Y, atol=2)
    with pytest.raises(ValueError, match="holds plain numbers, but has so far held numbers with %"):
        model.predict(plain)
    with pytest.raises(ValueError, match="holds numbers with %"):
        OnlineRegressor().fit(plain, Y).predict(percent)
    model.save(tmp_path / "m")
    run("predict", tmp_path / "m", stdin="x\n5\n", status=1)

    portfolio = bregman.Portfolio()
    portfolio.run(frame({"a": ["$900", "$1,200.50"], "b": [30.0, 20.0]}))
    with pytest.raises(ValueError, match="holds numbers with €"):
        portfolio.run(frame({"a": ["10 €"], "b": [30.0]}))


def test_files_read_for_dask_keep_their_units_marks_and_forms(tmp_path):
    places = ["São Paulo", nfd("SÃO PAULO")] * 20
    rows = zip(with_cell([f"{x}%" for x in X], "gone"), places, Y, strict=True)
    text = "x,place,y\n" + "".join(f"{x},{place},{y}\n" for x, place, y in rows)
    (tmp_path / "a.csv").write_text(text, "utf-8")
    with bregman.dask.dask.config.set(scheduler="threads"):
        model = bregman.dask.fit(OnlineRegressor(target="y", missing="gone"), [tmp_path / "a.csv"])
    assert set(weights(model)) <= {"(bias)", "x", "x=(missing)", "place=São Paulo"}
    model.save(tmp_path / "m")
    run("predict", tmp_path / "m", stdin="x,place\n5%,a\n")


@each_kind
def test_absurd_cells_are_named(frame):
    level = [100.0 + i % 7 for i in range(40)]
    with pytest.warns(BregmanWarning, match="-999 in 'y' lies far"):
        bregman.combine(frame({"y": with_cell(level, -999.0), "a": level}))
    with pytest.warns(BregmanWarning, match="10500 in 'b' is a jump up"):
        bregman.portfolio(frame({"a": level, "b": with_cell(level, 10500.0)}))
    with pytest.warns(BregmanWarning, match="-999 in 'x' lies far"):
        OnlineRegressor().fit(frame({"x": with_cell(level, -999.0)}), Y)
    with pytest.warns(BregmanWarning, match="-999 in 'target' lies far"):
        OnlineRegressor().fit(frame({"x": level}), with_cell(Y, -999.0))


@each_kind
def test_numbers_with_a_unit_and_codes_are_named(frame):
    with pytest.warns(BregmanWarning, match="'x' holds numbers with a unit"):
        OnlineRegressor().fit(frame({"x": [f"{x} kg" for x in X]}), Y)
    with pytest.raises(ValueError, match="categorical"):
        OnlineRegressor().fit(frame({"x": with_cell(X, "EC1A")}), Y)


@each_kind
def test_true_and_false_are_rewards(frame):
    log = {"arm": ["A", "B", "B"], "probability": [0.5, 0.25, 0.5]}
    for rewards in [True, True, False], ["True", "true", "FALSE"]:
        found = bregman.evaluate(frame(log | {"reward": rewards}), "arm:B")
        assert found.snips == pytest.approx(4 / 6)


@each_kind
def test_case_and_form_are_joined_as_the_command_joins_them(frame, tmp_path):
    cities = ["München", "MÜNCHEN", nfd("münchen"), "Le Havre", nfd("LE HAVRE")] * 8
    labels = ["süd", "SÜD", nfd("Süd"), "Nord", "nord"] * 8
    text = "".join(f"{city},{label}\n" for city, label in zip(cities, labels, strict=True))
    printed = run_json("learn", "--shuffle", "no", stdin="été,label\n" + text)
    model = OnlineClassifier(shuffle=False).fit(frame({nfd("été"): cities}), labels)
    assert model.summary()["heaviest"] == printed["heaviest"]
    assert list(model.classes_) == printed["classes"] == ["Nord", "süd"]
    model.partial_fit(frame({"été": cities[:2]}), ["Süd", "Süd"])
    model.learn_one({"été": "le havre"}, "NORD")
    assert list(model.predict(frame({"été": ["mÜnchen", "le havre"]}))) == ["süd", "Nord"]
    assert list(model.classes_) == ["Nord", "süd"]


def test_labels_beside_a_matrix_keep_their_case():
    assert list(OnlineClassifier().fit(np.eye(4), ["a", "A", "a", "A"]).classes_) == ["A", "a"]


@each_kind
def test_series_are_one_in_any_form_and_outcomes_must_match(frame):
    shops = ["Café nord", nfd("Café nord")] * 2
    rows = {"time": [1, 2, 3, 4], "shop": shops, "a": [1.0, 2.0, 3.0, 4.0]}
    outcomes = {"time": [1, 2, 3, 4], "shop": shops[::-1], "y": [1.0, 2.0, 2.0, 4.0]}
    result = bregman.combine(frame(rows), outcomes=frame(outcomes), series="shop")
    assert result["scored"] == 4
    with pytest.raises(ValueError, match="is for 'Café nord' at 1"):
        shouted = outcomes | {"shop": ["CAFÉ NORD"] * 4}
        bregman.combine(frame(rows), outcomes=frame(shouted), series="shop")


def test_arms_experts_and_keys_of_dicts_are_one_in_any_form():
    name = "thé vert"
    bandit, combiner, model = bregman.Bandit(), bregman.Combiner(), OnlineRegressor()
    for form in name, nfd(name):
        assert bandit.decide([form]).arm == form
        combiner.forecast({form: 1.0})
        model.learn_one({form: form}, 1.5)
    assert list(bandit.summary()["arms"]) == combiner.summary()["experts"] == [name]
    assert model.summary()["features"] == 1


@each_kind
def test_a_model_of_version_1_predicts_as_it_did(frame):
    model = bregman.load(REPOSITORY / "tests/table/version-1/places.bregman")
    places = frame({"the\u00a0place": ["EU", "eu", "?", "Zu\u0308rich", "Z\u00fcrich"]})
    assert_allclose(model.predict(places), [9.48553, 1.44604, 5.50161, 3.50912, 7.52730], atol=1e-5)


def test_arrow_s_decimals_and_large_ids_with_a_null_are_as_in_pandas():
    ids = [None if i == 5 else 10**18 + i % 4 for i in range(len(X))]
    table = pa.table({"id": pa.array(ids, pa.int64()), "x": [Decimal(x) for x in X]})
    frame = pd.DataFrame({"id": pd.array(ids, "Int64"), "x": list(map(float, X))})
    found = weights(OnlineRegressor(categorical="id").fit(table, Y))
    assert found == weights(OnlineRegressor(categorical="id").fit(frame, Y))
    assert {f"id={10**18 + i}" for i in range(4)} <= set(found)


def test_an_unknown_mark_in_most_rows_is_a_question():
    X = pd.DataFrame({"x": ["-" if i % 3 else str(i * 13 % 101 / 4) for i in range(90)]})
    with pytest.raises(ValueError, match="row 1 holds '-' among numbers"):
        bregman.OnlineRegressor().fit(X, np.arange(90) * 7 % 11)
