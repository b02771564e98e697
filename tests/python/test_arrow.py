"""Arrow streams give what pandas gives, however they are cut."""

import datetime
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_array_equal

import bregman
from bregman import OnlineClassifier, OnlineRegressor

pytestmark = pytest.mark.filterwarnings("ignore::bregman.BregmanWarning")
ROWS = 10_000


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    """Of 4,096 rows, which is the least."""
    monkeypatch.setattr("bregman._arrow.CELLS_IN_A_BATCH", 0)


def stream(table, cut=777):
    table = pa.table(table)
    return pa.RecordBatchReader.from_batches(table.schema, iter(table.to_batches(cut)))


def state(learner, tmp_path):
    learner.save(path := tmp_path / str(len(list(tmp_path.iterdir()))))
    return path.read_bytes()


BIG = [10**18 + 1, 10**18 + 2, None, 10**18 + 3]
WORDS = ["short", "longer than twelve bytes", None, "Zürich"]
PRICES = [Decimal("1.10"), Decimal("-0.07"), None, Decimal(300)]
MOMENTS = [0, 86_400_000 + 60_000, None, -1500]
COLUMNS = {
    **{kind: pa.array([1, 100, None, 7], kind) for kind in ["i1", "u1", "i2", "u2", "i4", "u4"]},
    **{kind: pa.array([0.5, -3, None, 0.1], kind) for kind in ["f2", "f4", "f8"]},
    **{kind: pa.array(WORDS, kind) for kind in ["string", "large_string", "string_view"]},
    **{f"decimal{n}": pa.array(PRICES, getattr(pa, f"decimal{n}")(9, 2)) for n in (32, 128, 256)},
    "large": pa.array(BIG),
    "unsigned": pa.array([2**64 - 1, 2**64 - 2, None, 1], "u8"),
    "large decimal": pa.array(BIG, pa.decimal128(38, 0)),
    "truth": pa.array([True, False, None, True]),
    "null": pa.nulls(4),
    "marks": pa.array(["1.5", r"\N", " NA ", "2e3"]),
    "dictionary": pa.array(WORDS).dictionary_encode(),
    "dictionary of ids": pa.array(BIG).dictionary_encode(),
    "dictionary of reals": pa.array([1 / 3, 2.0, None, 1e-7]).dictionary_encode(),
    "dictionary of large reals": pa.array([1e15, 1e16, None, 1e23]).dictionary_encode(),
    "date": pa.array([0, 19_782, None, -1], pa.date32()),
    "date64": pa.array([0, 86_400_000, None, 0], pa.date64()),
    "time": pa.array(MOMENTS, pa.timestamp("ms")),
    "zoned": pa.array(MOMENTS, pa.timestamp("ms", "Asia/Kathmandu")),
    "offset": pa.array(MOMENTS, pa.timestamp("ns", "-03:30")),
    "utc": pa.array(MOMENTS, pa.timestamp("us", "UTC")),
}


@pytest.mark.parametrize("categorical", [None, "x"])
@pytest.mark.parametrize("kind", COLUMNS)
def test_each_type_teaches_what_it_does_in_pandas(kind, categorical):
    column = COLUMNS[kind]
    table = pa.table({"x": pa.concat_arrays([column] * 9), "z": np.arange(36.0) % 5}).slice(3)
    y = np.arange(33.0) % 4
    nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    frame = table.to_pandas(types_mapper=nullable.get)
    expected = OnlineRegressor(categorical=categorical).fit(frame, y)
    forms = [table, stream(table, 5), {name: table[name].combine_chunks() for name in "xz"}]
    if kind not in (
        "decimal256",
        "offset",
        "dictionary of ids",
        "dictionary of reals",
        "dictionary of large reals",
    ):  # which polars does not have
        forms.append(pl.from_arrow(table))
    for X in forms:
        model = OnlineRegressor(categorical=categorical).fit(X, y)
        assert model.coefficients() == expected.coefficients()
    assert_array_equal(expected.predict(stream(table, 2)), expected.predict(frame))


def test_the_widest_integers_of_polars_keep_their_digits():
    frames = [pl.DataFrame({"x": BIG}, {"x": kind}) for kind in (pl.Int64, pl.Int128)]
    models = [OnlineRegressor(categorical="x").fit(X, [1, 2, 3, 4]) for X in frames]
    assert models[0].coefficients() == models[1].coefficients()


def test_runs_are_their_values():
    plain = pa.table({"x": ["a"] * 5 + [None] * 3 + ["b"] * 9, "z": [1.5] * 9 + [2.5] * 8})
    runs = pa.table({name: pc.run_end_encode(plain[name]) for name in "xz"})
    models = [OnlineRegressor().fit(X.slice(2), np.arange(15)) for X in (plain, runs)]
    assert models[0].coefficients() == models[1].coefficients()


def test_days_are_cut_in_the_columns_own_zone(rng):
    hours = pd.date_range("2024-03-30", "2024-04-01 23:00", freq="h", tz="Europe/Oslo")
    frame = pd.DataFrame(rng.random((len(hours), 3)), columns=["y", "a", "b"]).assign(time=hours)
    expected = bregman.combine(frame, block="day")
    assert expected.rounds == 3
    assert bregman.combine(frame.assign(time=hours.tz_convert("UTC")), block="day").rounds == 4
    backwards = frame[::-1].reset_index(drop=True)
    for given in stream(backwards, 7), pl.from_pandas(backwards):
        result = bregman.combine(given, block="day")
        assert result == expected
        assert_array_equal(result.frame["forecast"][::-1], expected.frame.forecast)
        assert_array_equal(result.frame["time"], hours[::-1].tz_convert(None))
    assert result.frame["time"].dtype == given["time"].dtype


def test_large_ids_with_gaps_stay_apart():
    log = {"id": BIG, "arm": [10**18 + 1, 10**18 + 2] * 2, "probability": [0.5] * 4}
    result = bregman.evaluate(stream(log | {"reward": [1, 0] * 2}), f"arm:{10**18 + 1}")
    assert (result.rounds, result.snips) == (4, 1)
    assert result.frame["arm"].tolist() == log["arm"]


@pytest.fixture
def log(rng):
    """One column has no value, and one arm is not seen, until after the first batch."""
    late = np.arange(ROWS) > 5000
    return pd.DataFrame(
        {
            "time": pd.date_range("2024", periods=ROWS, freq="min"),
            "arm": np.where(late & (rng.random(ROWS) < 0.3), "c", rng.choice(["a", "b"], ROWS)),
            "probability": 0.3,
            "reward": rng.random(ROWS),
            "member": rng.random(ROWS) < 0.5,
            "city": np.where(late, rng.choice(["Oslo", "Lima"], ROWS), None),
        }
    )


JOBS = {
    "evaluate": lambda f, make: bregman.evaluate(make(f), "arm:a"),
    "learn": lambda f, make: bregman.Bandit().learn(make(f)),
    "classes": lambda f, make: bregman.Bandit(target="arm").run(make(f[["arm", "member", "city"]])),
    "arms": lambda f, make: bregman.Bandit(rewards=True).run(
        make(f[["time", "reward", "member"]]), trace=True
    ),
    "play": lambda f, make: bregman.MirrorDescent().run(make(f[["reward", "member"]]), trace=True),
    "portfolio": lambda f, make: bregman.portfolio(
        make(f[["time", "probability"]].assign(b=f.reward + 90)[::-1].reset_index(drop=True))
    ),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_job_gives_the_same_in_batches(job, log):
    log.loc[0, "city"] = "Oslo"  # a bandit marks a gap by the type that its column has so far
    expected = JOBS[job](log, lambda frame: frame)
    for make in pl.from_pandas, stream, lambda frame: stream(frame, ROWS):
        result = JOBS[job](log, make)
        assert result == expected
        for name in "frame", "trace":
            if (table := getattr(expected, name)) is not None:
                found = getattr(result, name)
                found = (
                    found.to_pandas() if isinstance(found, pl.DataFrame) else pd.DataFrame(found)
                )
                pd.testing.assert_frame_equal(found, table, check_dtype=False)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    "model",
    [
        OnlineRegressor(target="reward", ignore="time"),
        OnlineRegressor(target="reward", ignore="time", shuffle=False),
        OnlineRegressor(target="reward", ignore="time", shuffle=True, passes=2),
        OnlineClassifier(target="arm", ignore="time", shuffle=False),
        OnlineClassifier(target="member", ignore="time", shuffle=False, classes=[False, True]),
    ],
)
def test_an_estimator_learns_the_same_in_batches(model, method, log, tmp_path):
    def learn(*data):
        return getattr(type(model)(**model.get_params()), method)(*data)

    expected, found = learn(log), learn(stream(log))
    assert state(found, tmp_path) == state(expected, tmp_path)
    assert_array_equal(found.predict(stream(log)), expected.predict(log))
    assert found.predict(log).dtype == expected.predict(log).dtype


def test_labels_and_weights_may_lie_beside_a_stream(log):
    X, y = log[["arm", "city"]], log.reward
    expected = OnlineRegressor().partial_fit(X, y, y).predict(X)
    assert_array_equal(OnlineRegressor().partial_fit(stream(X), y, y).predict(X), expected)
    for labels, words in [(y[1:], "more rows than the 9999"), ([*y, 1], "only 10000 rows")]:
        with pytest.raises(ValueError, match=words):
            OnlineRegressor().partial_fit(stream(X), labels)


def test_a_model_of_dicts_or_of_a_matrix_takes_a_stream(people):
    X, y = people[0], people[1].spend
    model = OnlineRegressor().fit(X.to_dict("records"), y)
    assert_array_equal(model.predict(stream(X)), model.predict(X))
    X = X[["age", "income"]]
    model = OnlineRegressor().fit(X.to_numpy(), y)
    assert_array_equal(model.predict(stream(X)), model.predict(X.to_numpy()))


def test_structs_in_a_log_are_its_dicts(log):
    log = log[:300].assign(context=[{"tier": 'a"b', "new": n % 2 == 0} for n in range(300)])
    log = log.assign(arm_features=[{"a": {"x": n / 7}, "b": {"x": None}} for n in range(300)])
    expected = bregman.Bandit().learn(log).frame.policy_probability
    for given in stream(log, 7), pl.from_pandas(log):
        assert_array_equal(bregman.Bandit().learn(given).frame["policy_probability"], expected)


@pytest.mark.parametrize("method", ["fit", "partial_fit", "predict"])
def test_a_stream_is_let_go_as_it_is_read(method):
    def batches():
        for _ in range(100):
            held.append(pa.total_allocated_bytes())
            yield pa.record_batch({"x": [1.0, 2] * 500, "y": [2.0, 4] * 500})

    held, first = [], pa.table({"x": [1.0], "y": [2.0]})
    model = OnlineRegressor(target="y", shuffle=False).fit(first)
    getattr(model, method)(pa.RecordBatchReader.from_batches(first.schema, batches()))
    assert len(held) == 100
    assert max(held) - held[0] < 10 * 16_000


@pytest.mark.parametrize("cell", [[1], b"x", datetime.timedelta(1), {"a": 1}])
def test_another_type_is_named_unless_it_is_ignored(cell):
    table = pa.table({"y": [1, 2], "a": [1, 2], "b": [2, 1], "odd": [cell] * 2})
    with pytest.raises(TypeError, match="column 'odd': the Arrow type"):
        bregman.combine(table)
    assert bregman.combine(table, ignore="odd").rounds == 2


@pytest.mark.parametrize(
    ("cell", "words"), [("1x", "column 'a': row 9000 holds '1x'"), ("inf", "row 9000, column 'a'")]
)
def test_an_error_counts_rows_from_the_start_of_the_stream(cell, words):
    table = {"a": ["1"] * 9000 + [cell], "y": [1] * 9001}
    for run in bregman.MirrorDescent().run, OnlineRegressor(target="y").partial_fit:
        with pytest.raises(ValueError, match=words):
            run(stream(table))


def test_a_stream_that_breaks_leaves_a_fit_as_it_was():
    def batches():
        yield from table.to_batches()
        raise RuntimeError("the line is down")

    table = pa.table({"x": np.arange(5000.0), "y": np.ones(5000)})
    model = OnlineRegressor(target="y", shuffle=False).fit(table[:9])
    with pytest.raises(OSError, match="the line is down"):
        model.fit(pa.RecordBatchReader.from_batches(table.schema, batches()))
    assert model.summary().lifetime_rounds == 9
    model.fit(reader := stream(table))
    with pytest.raises(ValueError, match="no rows"):
        model.fit(reader)


def test_the_commands_marks_for_a_missing_cell_hold_in_pandas():
    frame = pd.DataFrame({"y": [1, 2, 3], "a": ["1", r"\N", "3"], "b": ["<NA>", "2", "2"]})
    assert bregman.combine(frame) == bregman.combine(frame.apply(pd.to_numeric, errors="coerce"))


@pytest.mark.parametrize("absent", ["pyarrow", "pandas"])
def test_no_kind_of_frame_needs_another(absent):
    program = f"""
import sys
sys.modules.update(dict.fromkeys({{"pyarrow", "{absent}"}}))
import bregman, {"polars" if absent == "pandas" else "pandas"} as frames
frame = frames.DataFrame({{"time": [1, 2], "y": [1, 2], "a": ["1", "NA"], "b": [3, 2]}})
print(*(round(value, 9) for value in bregman.combine(frame).frame["forecast"]))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "2.0 2.0\n"


def test_a_polars_column_of_objects_is_read_as_a_list():
    cells = {"id": ["a", 7, None, "a"], "x": [1, 2.5, None, Decimal(4)]}
    objects = {name: pl.Series(name, column, pl.Object) for name, column in cells.items()}
    y = [1.0, 2, 3, 4]
    expected = OnlineRegressor().fit(cells, y).coefficients()
    assert {"id=a", "id=7", "x"} <= {found.name for found in expected}
    for given in objects, pl.DataFrame(objects):
        assert OnlineRegressor().fit(given, y).coefficients() == expected


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_labels_and_weights_may_be_streams(method):
    X, y, weights = {"x": np.arange(9.0)}, np.arange(9) % 3 + 10**18, np.arange(9.0) + 1
    expected = getattr(OnlineClassifier(), method)(X, y, sample_weight=weights)
    learn = getattr(OnlineClassifier(), method)
    found = learn(stream(X), stream({"y": y}, 2), sample_weight=stream({"w": weights}, 4))
    assert found.coefficients() == expected.coefficients()
    assert_array_equal(found.classes_, y[:3])
    with pytest.raises(ValueError, match="one column, but the stream has 2"):
        learn(X, stream({"y": y, "z": y}))


@pytest.mark.parametrize("zone", ["America/St_Johns", "-00:30", "UTC", None])
def test_results_keep_their_moments_when_the_clocks_go_back(zone):
    moments = np.datetime64("2024-11-03T02:00", "ms") + np.arange(6) * np.timedelta64(3600_001)
    time = pa.array(moments).cast(pa.timestamp("ms", zone))
    table = pa.table({"time": time, "y": [1] * 6, "a": [2] * 6, "b": [0] * 6})
    found = bregman.combine(table, block="day").frame["time"]
    assert found.dtype == moments.dtype
    assert_array_equal(found, moments)


def test_an_index_that_arrow_made_a_column_is_no_data(rng):
    frame = pd.DataFrame(rng.random((40, 3)) + 1, columns=["y", "a", "b"]).query("a < 1.8")
    table = pa.table(frame)
    assert table.column_names[-1] == "__index_level_0__"
    assert bregman.combine(table).weights == bregman.combine(frame).weights
    for run in (
        lambda x: bregman.portfolio(x, prices=True),
        lambda x: bregman.MirrorDescent().run(x),
    ):
        assert run(table).certificate == run(frame).certificate
    models = [OnlineRegressor(target="y").fit(given) for given in (table, frame)]
    assert models[0].coefficients() == models[1].coefficients()
    assert_array_equal(models[0].predict(frame), models[1].predict(table))
