"""bregman.dask, on a cluster of two worker processes on loopback."""

import bz2
import gzip
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from sklearn.datasets import load_svmlight_file
from sklearn.metrics import log_loss, mean_squared_error

import bregman
from bregman import OnlineClassifier, OnlineRegressor
from support import SHARED, needs_shared, run


@pytest.fixture(autouse=True)
def without_a_cluster():
    with dask.config.set(scheduler="threads"):
        yield


@pytest.fixture
def files(people, tmp_path):
    frame = people[0].join(people[1].tier)
    for number in range(6):
        frame[number::6].to_csv(tmp_path / f"part{number}.csv", index=False)
    return sorted(tmp_path.glob("part*.csv"))


def merged_by_hand(files):
    shards = [OnlineClassifier(target="tier") for _ in range(2)]
    for number, path in enumerate(files):
        shards[number % 2].partial_fit(pd.read_csv(path), classes=["high", "low", "middle"])
    return bregman.merge(shards)


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_cluster_that_loses_a_worker_learns_the_same_model(files, people, tmp_path):
    expected = merged_by_hand(files).predict_proba(people[0])
    victim = tmp_path / "victim"

    def read_or_hang(path):
        """The first worker to get to a shard's second file says who it is, and waits to die."""
        if path.endswith("part2.csv") and not victim.exists():
            victim.with_suffix(".new").write_text(str(os.getpid()))
            victim.with_suffix(".new").rename(victim)
            time.sleep(120)
        return pd.read_csv(path)

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
        ThreadPoolExecutor(1) as pool,
    ):
        workers = set(client.run(os.getpid).values())
        options = {"classes": ["high", "low", "middle"], "read": read_or_hang, "client": client}
        fitting = pool.submit(bregman.dask.fit, OnlineClassifier(), files, "tier", **options)
        while not victim.exists() and not fitting.done():
            time.sleep(0.05)
        assert int(victim.read_text()) in workers - {os.getpid()}
        os.kill(int(victim.read_text()), signal.SIGKILL)
        survivor = fitting.result(120)
        frame = dask.dataframe.from_map(pd.read_csv, files)
        from_frame = bregman.dask.fit(OnlineClassifier(), frame, "tier", shards=2, client=client)
    assert survivor.summary().lifetime_rounds == 1500
    assert_array_equal(survivor.predict_proba(people[0]), expected)
    assert_array_equal(from_frame.predict_proba(people[0]), expected)


def test_files_frames_and_series_give_one_model(files, people, tmp_path):
    expected = merged_by_hand(files).predict_proba(people[0])
    for path in files:
        pd.read_csv(path).to_parquet(path.with_suffix(".parquet"))
    frame = dask.dataframe.from_map(pd.read_csv, files)
    for X, y in [
        (tmp_path / "part*.csv", "tier"),
        (str(tmp_path / "part*.parquet"), "tier"),
        (frame.drop(columns="tier"), frame.tier),
    ]:
        estimator = OnlineClassifier()
        assert bregman.dask.fit(estimator, X, y, shards=2) is estimator
        assert_array_equal(estimator.predict_proba(people[0]), expected)


def test_arrays_with_an_empty_partition(rng):
    X = rng.normal(size=(3000, 4))
    y = X @ [1, 2, 3, 4]
    chunks = (1500, 0, 1500)
    parts = dask.array.from_array(X, (chunks, 2)), dask.array.from_array(y, (chunks,))
    assert bregman.dask.fit(OnlineRegressor(), *parts, shards=3).score(X, y) > 0.99


def test_partitions_sorted_by_class_are_refused(people):
    frame = people[0].join(people[1].bought).sort_values("bought", ignore_index=True)
    with pytest.raises(ValueError, match="sorted by class"):
        bregman.dask.fit(OnlineClassifier(), dask.dataframe.from_pandas(frame, 6), "bought")


def test_the_shards_warnings_reach_the_caller(people):
    frame = dask.dataframe.from_pandas(people[0].join(people[1].spend), 2)
    with pytest.warns(bregman.BregmanWarning, match="age,town"):
        bregman.dask.fit(OnlineRegressor(quadratic="age,town"), frame, "spend")


def test_a_bad_file_is_named(files, tmp_path):
    pd.read_csv(files[3]).rename(columns={"age": "years"}).to_csv(files[3], index=False)
    with pytest.raises(ValueError, match=r"part3\.csv: .*no column 'age'"):
        bregman.dask.fit(OnlineClassifier(), files, "tier", shards=2)
    with pytest.raises(FileNotFoundError):
        bregman.dask.fit(OnlineClassifier(), tmp_path / "absent*.csv", "tier")


@needs_shared
@pytest.mark.parametrize("name", ["a9a", "criteo", "housing"])
def test_eight_shards_lose_under_three_per_cent(name, rng):
    folder = SHARED / "data/learn"
    if name == "a9a":
        X, y = load_svmlight_file(folder / "a9a.libsvm")
        frame = pd.DataFrame(X.toarray()).add_prefix("x").assign(y=y)
    else:
        frame = pd.read_csv(folder / f"{name}.csv").drop(columns="Id", errors="ignore")
        frame = frame.rename(columns={"Label": "y", "median_house_value": "y"})
    frame = frame.sample(frac=1, random_state=rng, ignore_index=True)
    train, test = frame[: len(frame) * 4 // 5], frame[len(frame) * 4 // 5 :]
    kind = OnlineRegressor if name == "housing" else OnlineClassifier
    whole = kind(target="y").fit(train)
    merged = bregman.dask.fit(kind(), dask.dataframe.from_pandas(train, 8), "y", shards=8)
    if name == "housing":
        losses = [mean_squared_error(test.y, model.predict(test)) for model in (merged, whole)]
    else:
        losses = [log_loss(test.y, model.predict_proba(test)) for model in (merged, whole)]
    assert np.divide(*losses) < 1.03


def test_labels_from_the_same_parquet_files_keep_their_rows(people, tmp_path):
    frame = people[0].join(people[1].spend)
    for number in range(8):
        frame[number::8].to_parquet(tmp_path / f"{number}.parquet")
    lazy = dask.dataframe.read_parquet(tmp_path)
    model = bregman.dask.fit(OnlineRegressor(), lazy.drop(columns="spend"), lazy.spend)
    assert model.score(people[0], people[1].spend) > 0.9


# ---- Files, against the command ----

CELLS = {
    "leading zeros": ["01234", "1234", "00501", "0.50"],
    "words that pandas takes for missing": ["None", "Some", "-NaN", "#NA"],
    "words that the command takes for missing": ["\\N", "#NV", "red", "blue"],
    "long numbers": ["12345678901234567890", "12345678901234567891", "1e5", "100000"],
    "spaces": [" red", "red ", '" blue "', "blue"],
    "truth": ["TRUE", "true", "False", ""],
    "dates": ["13/03/2024", "1/3/2024", "2024-03-01", "14 Mar 2024"],
}
NUMBERS = {
    "all digits": ["0.1234567890123456789", "2.2250738585072014e-3", "−2", "+.5"],
    "percentages": ["12%", "7.5%", "100%", "NA"],
    "amounts": ['"$1,200.50"', "$3", "($4)", "$20"],
}


def rows_of(cells, count=200, separator=","):
    return "".join(f"{cells[t % 4]}{separator}{t % 4 * 3 + t % 3}\n" for t in range(count))


def assert_same_model(folder, estimator, files, *options):
    """With one shard, the files are one stream."""
    for name, data in files.items():
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    run("learn", *files, "--save", "theirs", "--target", estimator.target, *options, cwd=folder)
    bregman.dask.fit(estimator, [folder / name for name in files], shards=1)
    expected = bregman.load(folder / "theirs").coefficients()
    assert expected and estimator.coefficients() == expected


@pytest.mark.parametrize("name", [*CELLS, *NUMBERS])
def test_a_cell_means_what_it_does_to_the_command(name, tmp_path):
    listed = ["--categorical", "zip"] if name in ("leading zeros", "long numbers") else []
    estimator = OnlineRegressor(target="y", categorical="zip" if listed else None)
    files = {"a.csv": "zip,y\n" + rows_of((CELLS | NUMBERS)[name])}
    assert_same_model(tmp_path, estimator, files, "--loss", "squared", *listed)


PLAIN = "x,y\n" + rows_of("1234")
TOTAL = sum(int(line.split(",")[1]) for line in PLAIN.splitlines()[1:])
FILES = {
    "semicolons": {"a.csv": "x;y\n" + rows_of(["1,5", "2", "1.200,25", "4"], separator=";")},
    "a title and a total": {"a.csv": "Sales by shop\n\n" + PLAIN + f"Total,{TOTAL}\n"},
    "rows without a label": {"a.csv": "x,y\n" + rows_of("abcd") + "e,\nf,NA\na,1\n"},
    "sorted rows": {"a.csv": "x,y\n" + "".join(f"k{t // 99},{t}\n" for t in range(900))},
    "UTF-16": {"a.csv": PLAIN.encode("utf-16")},
    "gzip by another name": {"a.csv": gzip.compress(PLAIN.encode())},
    "a later file whose categories look like numbers": {
        "a.csv": "x,y\n" + rows_of(["007", "AB1", "CD2", "EF3"]),
        "b.csv": "x,y\n" + rows_of(["007", "7", "08", "8"]),
    },
    "an empty file": {"a.csv": PLAIN, "b.csv": "", "c.csv": "x,y\n"},
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_means_what_it_does_to_the_command(name, tmp_path):
    assert_same_model(tmp_path, OnlineRegressor(target="y"), FILES[name], "--loss", "squared")


def test_a_file_without_a_header_has_numbered_columns(tmp_path):
    files = {"a.csv": rows_of("1234")}
    assert_same_model(tmp_path, OnlineRegressor(target="2"), files, "--loss", "squared")


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["007", "07", "None"], ["007", "07", "None"]),
        (["-1", "+1"], [-1, 1]),
        (["false", "true"], [False, True]),
    ],
)
def test_classes_are_those_that_the_files_name(labels, classes, tmp_path):
    text = "x,y\n" + "".join(f"k{t % len(labels)},{labels[t % len(labels)]}\n" for t in range(60))
    (tmp_path / "a.csv").write_text(text)
    (tmp_path / "b.csv.bz2").write_bytes(bz2.compress(text.encode()))
    model = bregman.dask.fit(OnlineClassifier(), tmp_path / "*", "y", shards=1)
    assert model.predict({"x": [f"k{i}" for i in range(len(labels))]}).tolist() == classes


def test_a_file_in_doubt_is_refused_with_its_place_and_the_remedy(tmp_path):
    (tmp_path / "a.csv").write_text('x,y\n"1,234",1\n"2,345",0\n')
    with pytest.raises(ValueError, match=r"a\.csv: line 2, column 1 \(x\).*decimal.*read="):
        bregman.dask.fit(OnlineClassifier(), [tmp_path / "a.csv"], "y")


def test_files_that_differ_in_what_looks_like_a_number(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n" + "7,1\n8,2\n" * 9)
    (tmp_path / "b.csv").write_text("x,y\n" + "7,1\n8,2\nk,none\nm,none\nn,none\n" * 9)
    with pytest.raises(ValueError, match=r"its column 'x' .* --categorical"):
        bregman.dask.fit(OnlineClassifier(shuffle=False), tmp_path / "*", "y", shards=2)
    model = OnlineClassifier(categorical="x", shuffle=False)
    bregman.dask.fit(model, tmp_path / "*", "y", shards=2)
    assert model.predict({"x": ["7", "8", "k"]}).tolist() == ["1", "2", "none"]
