"""Hubs as they are published, against the same forecasts in a plain table."""

import io

import numpy as np
import pandas as pd
import pytest

from models.combine.hubs import KEYS, LEVELS, forecasts, publish, target_data
from support import run, run_json


def read(text):
    return pd.read_csv(io.StringIO(text), dtype={"location": str})


def values(*arguments, **more):
    found = read(run("combine", *arguments, "-o", "-", **more).stdout)
    return found.set_index(KEYS).value.sort_index()


def expected(rows, truth):
    """What the table with a column for each model gives."""
    wide = rows.pivot(index=KEYS, columns="model_id", values="value").reset_index()
    wide = wide.merge(truth.rename(columns={"observation": "y"}), "left")
    options = ["--series", "location", "--quantile", "output_type_id", "-o", "-"]
    found = read(run("combine", *options, stdin=wide.to_csv(index=False)).stdout)
    return pytest.approx(found.forecast.to_numpy(), rel=1e-9)


def write(path, frame):
    frame.to_csv(path, index=False, na_rep="NA")
    return path


@pytest.fixture
def hub(tmp_path):
    return publish(tmp_path / "hub", forecasts())


@pytest.fixture
def truth(tmp_path):
    return write(tmp_path / "truth.csv", target_data())


def test_a_hub_gives_what_its_table_gives(hub, truth):
    wanted = expected(forecasts(), target_data())
    files = sorted(hub.glob("model-output/*/2*.csv"))
    whole = forecasts().sample(frac=1, random_state=0).to_csv(index=False)
    assert values(hub, "--outcomes", truth).to_numpy() == wanted
    assert values(hub / "model-output", "--outcomes", truth).to_numpy() == wanted
    assert values(*files, "--outcomes", truth).to_numpy() == wanted
    assert values("--outcomes", truth, stdin=whole).to_numpy() == wanted
    assert values(stdin=forecasts().merge(target_data(), "left").to_csv()).to_numpy() == wanted


def test_files_may_spell_the_same_rows_differently(hub, truth):
    wanted = values(hub, "--outcomes", truth)
    for path in hub.glob("model-output/b-late/2*.csv"):
        rows = read(path.read_text())
        rows["output_type_id"] = rows.output_type_id.map("{:.3f}".format)
        rows["horizon"] = rows.horizon.astype(float)
        rows.to_csv(f"{path}.gz", index=False, quoting=1)
        path.unlink()
    assert values(hub, "--outcomes", truth).equals(wanted)


def test_parquet_may_be_mixed_with_csv(hub, truth):
    wanted = values(hub, "--outcomes", truth)
    for path in sorted(hub.glob("model-output/a-good/2*.csv"))[:2]:
        rows = read(path.read_text()).astype({"output_type_id": "float32"})
        rows["reference_date"] = pd.to_datetime(rows.reference_date)
        rows.to_parquet(path.with_suffix(".parquet"))
        path.unlink()
    assert values(hub, "--outcomes", truth).equals(wanted)


def test_other_rows_are_counted_and_left_out(tmp_path, truth):
    rows = forecasts()
    others = [
        rows[:5].assign(target="rate change", output_type="pmf", output_type_id="stable"),
        rows[:3].assign(output_type="sample", output_type_id=7),
        rows[:2].assign(target="peak", horizon=None, target_end_date=None),
        rows[:1].assign(output_type_id=0),
    ]
    hub = publish(tmp_path / "hub", pd.concat([*others, rows]))
    assert values(hub, "--outcomes", truth).to_numpy() == expected(rows, target_data())
    summary = run_json("combine", hub, "--outcomes", truth, "--strict")
    counts = {"pmf": 5, "sample": 3, "without a target date": 2, "at level 0 or 1": 1}
    assert summary["left_out_rows"] == counts
    assert summary["series"] == 2


def versions(truth):
    stale = truth.assign(observation=truth.observation + 50, as_of="2024-04-01")
    return pd.concat([stale[::2], truth.assign(as_of="2024-05-01", weekly_rate=0.5), stale[1::2]])


def oracle(truth):
    truth = truth.rename(columns={"observation": "oracle_value"})
    truth = truth.assign(target="wk inc", output_type="quantile", output_type_id=None)
    classes = truth.assign(output_type="cdf", output_type_id="10", oracle_value=1)
    peak = truth[:1].assign(target="peak", target_end_date=None)
    return pd.concat([classes, truth.assign(horizon=0), truth.assign(horizon=1), peak])


@pytest.mark.parametrize(
    "reshape",
    [
        lambda truth: truth.set_axis(["date", "location", "value"], axis=1).assign(
            location_name="X"
        ),
        lambda truth: truth.rename(columns={"observation": "observed"}),
        versions,
        oracle,
    ],
)
def test_target_data_in_each_form(hub, tmp_path, reshape):
    truth = write(tmp_path / "truth.csv", reshape(target_data()))
    assert values(hub, "--outcomes", truth).to_numpy() == expected(forecasts(), target_data())


@pytest.mark.parametrize("name", ["observation", "value"])
def test_the_outcomes_of_a_plain_table_may_have_those_names(tmp_path, name):
    (tmp_path / "truth.csv").write_text(f"date,{name}\n2024-01-01,5\n")
    table = "date,a,b\n2024-01-01,1,3\n"
    assert run_json("combine", "--outcomes", tmp_path / "truth.csv", stdin=table)["mean_loss"] == 9


@pytest.mark.parametrize(
    ("dropped", "target"),
    [("target_end_date", "wk inc"), ("target_end_date", "cases"), ("reference_date", "wk inc")],
)
def test_a_horizon_stands_for_a_missing_date(hub, truth, dropped, target):
    rows = forecasts().drop(columns=dropped).assign(target=target)
    rows = rows.rename(columns={"reference_date": "origin_date"})
    found = read(run("combine", "--outcomes", truth, "-o", "-", stdin=rows.to_csv()).stdout)
    assert list(found) == list(rows.drop(columns="model_id"))
    assert found.value.to_numpy() == expected(forecasts(), target_data())


def test_further_task_ids_tell_series_apart(tmp_path, truth):
    def by_age(rows):
        return rows.assign(age_group=rows.location, location="NA")

    hub = publish(tmp_path / "hub", by_age(forecasts()))
    failure = run("combine", hub, "--outcomes", truth, status=1).stderr
    assert "differ in 'age_group', but the outcomes have no such column" in failure
    write(truth, by_age(target_data()))
    text = run("combine", hub, "--outcomes", truth, "-o", "-").stdout
    assert read(text).value.to_numpy() == expected(forecasts(), target_data())
    assert text.count(",NA,") == len(read(text))


def two_targets(factor):
    other = forecasts().assign(target="wk prop", value=forecasts().value * factor)
    return pd.concat([forecasts(), other])


@pytest.mark.parametrize(("target", "factor"), [("wk inc", 1), ("wk prop", 1e-3)])
def test_outcomes_without_a_target_go_to_the_only_one_of_their_size(tmp_path, target, factor):
    hub, state = publish(tmp_path / "hub", two_targets(1e-3)), tmp_path / "state"
    known = target_data().assign(observation=target_data().observation * factor)
    bare, named = write(tmp_path / "bare.csv", known), tmp_path / "named.csv"
    write(named, known.assign(target=target))
    outputs = [run("combine", hub, "--outcomes", truth, "-o", "-") for truth in (bare, named)]
    assert outputs[0].stdout == outputs[1].stdout
    assert f"are taken for {target}" in outputs[0].stderr
    run("combine", hub, "--save", state)
    later = run_json("combine", "--load", state, "--outcomes", bare)
    assert (later["matched_target"], later["scored"], later["pending"]) == (target, 96, 96)


def test_outcomes_from_before_the_first_round_need_no_target(tmp_path):
    hub = publish(tmp_path / "hub", two_targets(1).query("reference_date == '2024-02-03'"))
    known = write(tmp_path / "truth.csv", target_data().query("target_end_date < '2024-02-03'"))
    summary = run_json("combine", hub, "--outcomes", known)
    assert (summary["matched_target"], summary["scored"], summary["pending"]) == (None, 0, 24)


def test_outcomes_without_a_target_go_to_their_location_s_only_one(tmp_path, truth):
    rows = forecasts().assign(target="in " + forecasts().location)
    found = values(publish(tmp_path / "hub", rows), "--outcomes", truth)
    assert found.to_numpy() == expected(forecasts(), target_data())


@pytest.mark.parametrize(("factor", "scale"), [(3, 1), (1e-3, 1e3)])
def test_outcomes_that_suit_two_targets_or_none_are_refused(tmp_path, factor, scale):
    hub = publish(tmp_path / "hub", two_targets(factor))
    known = target_data().assign(observation=target_data().observation * scale)
    failure = run("combine", hub, "--outcomes", write(tmp_path / "truth.csv", known), status=1)
    assert "differ in 'target', but the outcomes have no such column" in failure.stderr


def test_a_weekly_job_submits_what_one_run_gives(hub, truth, tmp_path):
    whole = values(hub, "--outcomes", truth)
    live, state, known = tmp_path / "live", tmp_path / "state", tmp_path / "known.csv"
    for week, rows in forecasts().groupby("reference_date"):
        publish(live, rows)
        write(known, target_data().query("target_end_date < @week"))
        ours = live / f"model-output/our-mix/{week}-our-mix.csv"
        ours.parent.mkdir(exist_ok=True)
        options = ["--load", state, "--strict"] if state.exists() else []
        options += ["--save", state, "--ignore", "our-mix", "--round", "last", "-o", ours]
        run("combine", live, "--outcomes", known, *options)
        sent = read(ours.read_text())
        assert sorted(sent) == sorted(rows.drop(columns="model_id"))
        assert set(sent.output_type) == {"quantile"}
        assert set(sent.location) == {"01", "06"}
        assert (np.diff(sent.value.to_numpy().reshape(-1, len(LEVELS))) >= 0).all()
        assert sent.value.to_numpy() == pytest.approx(whole[week].to_numpy(), rel=1e-9)
    assert run_json("combine", "--load", state, "--outcomes", truth)["pending"] == 0


def test_the_summary_says_that_the_latest_version_counts(hub, tmp_path):
    truth = write(tmp_path / "versions.csv", versions(target_data()))
    assert run_json("combine", hub, "--outcomes", truth)["superseded"] == len(target_data())
    result = run("combine", hub, "--outcomes", truth)
    assert "latest as_of" in result.stdout + result.stderr


def test_a_weekly_job_learns_from_revised_target_data(hub, truth, tmp_path):
    last, state = forecasts().reference_date.max(), tmp_path / "state"
    live = publish(tmp_path / "live", forecasts().query("reference_date < @last"))
    early = write(tmp_path / "early.csv", target_data().eval("observation = observation - 20"))
    run("combine", live, "--outcomes", early, "--save", state)
    revised = values(hub, "--outcomes", truth, "--load", state)[last]
    assert revised.to_numpy() == pytest.approx(values(hub, "--outcomes", truth)[last].to_numpy())


def test_point_forecasts_are_chosen_by_their_output_type(tmp_path, truth):
    rows = (
        forecasts().query("output_type_id == 0.5").assign(output_type="mean", output_type_id=None)
    )
    hub = publish(tmp_path / "hub", rows)
    assert "--output-type" in run("combine", hub, "--outcomes", truth, status=1).stderr
    found = values(hub, "--outcomes", truth, "--output-type", "mean", "--rule", "mean")
    assert found.to_numpy() == pytest.approx(rows.groupby(KEYS[:3]).value.mean().to_numpy())


def test_many_files_need_few_descriptors(tmp_path, truth):
    first = forecasts().query("model_id == 'a-good'")[:3]
    hub = publish(tmp_path / "hub", pd.concat(first.assign(model_id=f"m{i}") for i in range(60)))
    assert "60 experts" in run("combine", hub, "--outcomes", truth, ulimit="-n 16").stdout


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        ("value", "many", "line 4"),
        ("output_type_id", "50", "line 4, column"),
        ("output_type_id", "0.1", "another forecast for the same task"),
        ("reference_date", "", "the date is missing"),
        ("horizon", "soon", "a horizon is a whole number"),
    ],
)
def test_a_fault_is_placed_and_its_model_can_be_left_out(hub, truth, column, cell, words):
    path = sorted(hub.glob("model-output/a-good/2*.csv"))[1]
    rows = pd.read_csv(path, dtype=str)
    rows.loc[2, column] = cell
    write(path, rows)
    failure = run("combine", hub, "--outcomes", truth, status=1).stderr
    assert path.name in failure
    assert words in failure
    summary = run_json("combine", hub, "--outcomes", truth, "--ignore", "a-good", "--strict")
    assert sorted(summary["experts"]) == ["b-late", "c-patchy"]


def test_what_cannot_be_done_is_refused(hub, truth):
    def failure(*arguments, status=1):
        return run("combine", *arguments, "--outcomes", truth, status=status).stderr

    path = sorted(hub.glob("model-output/a-good/2*.csv"))[0]
    assert "would overwrite an input" in failure(hub, "-o", path, status=2)
    assert "no hub" in failure(path.parent)
    assert "the last round is 2024-02-24" in failure(hub, "--round", "2024-01-07")
    write(truth, pd.concat([target_data(), target_data()[:1].assign(observation=1)]))
    assert f"truth.csv, line {len(target_data()) + 2}: an earlier row" in failure(hub)
    write(truth, target_data().astype({"location": int}))
    assert "matches no forecast" in failure(hub)
