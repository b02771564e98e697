"""A LIBSVM file may count from 1, and its matrix from 0. No model mistakes one for the other."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import bregman
from support import run

WIDTH = 12


@pytest.fixture
def rows(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X = sparse.random(600, WIDTH, 0.5, "csr", random_state=rng).ceil()
    y = (X @ (-1.0) ** np.arange(WIDTH) > 0).astype(int)
    for first in 0, 1:
        dump_svmlight_file(X, y, f"from{first}.libsvm", zero_based=first == 0)
    return X, y


def predicted(*words):
    return np.array(run("predict", "model", *words, "-o", "-").stdout.split()[1:], float)


def test_a_files_model_refuses_the_shifted_matrix_and_scores_the_right_one(rows):
    run("learn", "from1.libsvm", "--save", "model")
    model = bregman.load("model")
    X, y = load_svmlight_file("from1.libsvm")
    wider = load_svmlight_file("from1.libsvm", n_features=WIDTH + 5)[0]
    for shifted in X, X.toarray(), X[X[:, 0].toarray()[:, 0] == 0], wider:
        with pytest.raises(ValueError, match=r"shifted by one.*zero_based=True"):
            model.predict(shifted)
    with pytest.raises(ValueError, match="shifted by one"):
        model.partial_fit(X, y)

    X, y = load_svmlight_file("from1.libsvm", zero_based=True)
    assert model.score(X, y) > 0.95
    assert_array_equal(model.predict_proba(X)[:, 1], predicted("from1.libsvm"))


def test_a_matrixs_model_asks_how_the_file_counts(rows):
    X, y = rows
    model = bregman.OnlineClassifier().fit(X, y)
    model.save("model")
    narrow = X.multiply(np.arange(WIDTH) < WIDTH - 1).tocsr()  # so no index lies past the end
    narrow.eliminate_zeros()
    dump_svmlight_file(narrow, y, "narrow.libsvm", zero_based=False)
    for name in "from1.libsvm", "narrow.libsvm":
        for words in ("predict", "model"), ("learn", "--load", "model"):
            refusal = run(*words, name, status=1).stderr
            assert "shifted by one" in refusal and "--first-index 1" in refusal

    expected = model.predict_proba(X)[:, 1]
    assert_array_equal(predicted("from0.libsvm"), expected)
    assert_array_equal(predicted("from1.libsvm", "--first-index", 1), expected)
    run("learn", "from1.libsvm", "--first-index", 1, "--load", "model", "--save", "model")
    assert bregman.load("model").coefficients() == model.partial_fit(X, y).coefficients()


def test_a_matrix_that_kept_the_files_indices_needs_no_option(rows):
    X, y = load_svmlight_file("from1.libsvm", zero_based=True)
    model = bregman.OnlineClassifier().fit(X, y)
    model.save("model")
    assert_array_equal(predicted("from1.libsvm"), model.predict_proba(X)[:, 1])


def test_a_first_index_that_cannot_be_right_is_refused(rows):
    bregman.OnlineClassifier().fit(*rows).save("model")
    refusal = run("predict", "model", "from0.libsvm", "--first-index", 1, status=1).stderr
    assert "there is an index 0" in refusal
    assert "0 or 1" in run("predict", "model", "from0.libsvm", "--first-index", 2, status=2).stderr
    assert "from a matrix" in run("learn", "from1.libsvm", "--first-index", 1, status=2).stderr


def test_the_models_of_a_file_and_of_its_matrix_do_not_merge(rows):
    run("learn", "from1.libsvm", "--save", "model")
    with pytest.raises(ValueError, match="shifted by one"):
        bregman.merge([bregman.load("model"), bregman.OnlineClassifier().fit(*rows)])
