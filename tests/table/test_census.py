"""Every column has a role or a reason, and a name alone drops none."""

import json
from datetime import date, timedelta

import numpy as np
import pytest

from support import run, run_json

DAYS = [date(2023, 11, 20) + timedelta(days=3 * t + t % 2) for t in range(40)]
RANDOM = np.random.default_rng(2)
LEVELS = (100 + RANDOM.normal(0, 3, (4, len(DAYS)))).round(1)


def table(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def used_as(job, name, values, dated=True, order=slice(None)):
    columns = {"date": DAYS} if dated else {}
    columns |= {name: values, "y": LEVELS[0], "b": LEVELS[1]}
    summary = run_json(job, stdin=table(**{k: np.array(v)[order] for k, v in columns.items()}))
    assert (name in summary["roles"]) != (name in summary["left_out"])
    return summary["roles"].get(name) or summary["left_out"][name]


JOBS = [("portfolio", "asset"), ("combine", "expert")]
CALENDARS = [
    ("year", [day.year for day in DAYS]),
    ("Month", [day.month for day in DAYS]),
    ("month", [100 * day.year + day.month for day in DAYS]),
    ("week", [day.isocalendar()[1] for day in DAYS]),
    ("day", [day.day for day in DAYS]),
    ("day", [day.weekday() for day in DAYS]),
    ("day", [day.timetuple().tm_yday for day in DAYS]),
    ("day", [day.strftime("%a") for day in DAYS]),
    ("index", range(len(DAYS))),
    ("id", RANDOM.integers(1e5, 1e6, len(DAYS))),
]


@pytest.mark.parametrize(("job", "role"), JOBS)
@pytest.mark.parametrize("name", ["DAY", "week", "Month", "year", "index"])
@pytest.mark.parametrize("dated", [True, False])
def test_values_that_are_no_calendar_are_kept(job, role, name, dated):
    assert used_as(job, name, LEVELS[2], dated) == role
    assert used_as(job, name, (5 * LEVELS[2]).astype(int), dated) == role


@pytest.mark.parametrize("name", ["day", "week", "month"])
def test_small_counts_that_do_not_follow_the_dates_are_kept(name):
    assert used_as("combine", name, np.random.default_rng(0).integers(1, 13, 40)) == "expert"


@pytest.mark.parametrize("job", ["portfolio", "combine"])
@pytest.mark.parametrize(("name", "values"), CALENDARS, ids=range(len(CALENDARS)))
@pytest.mark.parametrize("order", [slice(None), RANDOM.permutation(len(DAYS))], ids=["up", "mixed"])
def test_a_calendar_is_left_out(job, name, values, order):
    assert used_as(job, name, values, order=order) == "labels of rows"


def test_a_calendar_behind_the_prices_is_not_bought():
    text = table(date=DAYS, a=LEVELS[0], b=LEVELS[1], year=CALENDARS[0][1])
    assert run_json("portfolio", stdin=text)["assets"] == ["a", "b"]


def test_an_arm_may_be_named_index():
    text = table(index=LEVELS[0] / 200, bond=LEVELS[1] / 200)
    assert list(run_json("bandit", "play", "--rewards", stdin=text)["arms"]) == ["index", "bond"]


@pytest.mark.parametrize(("job", "role"), JOBS)
def test_the_first_verdict_stands_on_later_rows(tmp_path, job, role):
    first = table(date=DAYS, day=LEVELS[2], week=range(400, 440), y=LEVELS[0], b=LEVELS[1])
    run(job, "--save", tmp_path / "state", stdin=first)
    later = "date,day,week,y,b\n2024-04-08,8,440,99,98\n"
    summary = run_json(job, "--load", tmp_path / "state", stdin=later)
    assert summary["roles"]["day"] == role
    assert summary["left_out"] == {"week": "labels of rows"}


def test_each_table_of_combine_is_accounted_for(tmp_path):
    (tmp_path / "outcomes.csv").write_text(table(date=DAYS, y=LEVELS[0], source=LEVELS[3]))
    columns = {"": range(40), "date": DAYS, "a": LEVELS[1], "b": LEVELS[2], "c": LEVELS[3]}
    text = table(**columns, note=["x"] * 40, spare=[""] * 40, z=LEVELS[3])
    options = ["--ignore", "z", "--experts", "a,b,n*,s*", "--outcomes", tmp_path / "outcomes.csv"]
    summary = run_json("combine", *options, stdin=text)
    assert summary["roles"] == {"date": "time", "a": "expert", "b": "expert", "y": "target"}
    assert summary["left_out"] == {
        "(unnamed)": "labels of rows",
        "c": "not named in --experts",
        "note": "text, not numbers",
        "spare": "empty",
        "z": "named in --ignore",
        "source": "neither a key nor the target of --outcomes",
    }


def test_predict_names_the_columns_that_the_model_cannot_use(tmp_path):
    model = tmp_path / "model"
    run("learn", "--save", model, stdin=table(y=LEVELS[0], a=LEVELS[1], late=[""] * 40))
    summary = run_json("predict", model, stdin=table(a=LEVELS[1], late=LEVELS[2], new=LEVELS[3]))
    assert summary["roles"] == {"a": "number"}
    assert summary["left_out"] == {
        "late": "empty while the model learned",
        "new": "unknown to the model",
    }


def test_a_column_that_is_filled_late_is_not_called_empty():
    text = table(y=[0.5] * 3000, a=range(3000), late=[""] * 2500 + [1, 2] * 250)
    assert run_json("learn", stdin=text)["left_out"] == {}


def test_columns_without_a_header_are_numbered():
    roles = run_json("play", stdin="1,0.5\n0.5,1\n")["roles"]
    assert roles == {"(column 1)": "coordinate", "(column 2)": "coordinate"}


def test_the_summary_stays_short_and_the_json_complete(tmp_path):
    text = table(**{f"{'xz'[i % 2]}{i}": [0.5, 0.25] for i in range(5000)})
    printed = run("play", "--ignore", "z*", "--report", tmp_path / "page.html", stdin=text).stdout
    lines = [
        "Columns: x0, x2, x4, x6, x8, x10 and 2494 more (coordinate).",
        "Left out: z1, z3, z5, z7, z9, z11 and 2494 more (named in --ignore).",
    ]
    assert printed.splitlines()[1:3] == lines
    assert "\n".join(lines) in (tmp_path / "page.html").read_text(encoding="utf-8")
    summary = json.loads(run("play", "--ignore", "z*", "--json", stdin=text).stdout)
    assert (len(summary["roles"]), len(summary["left_out"])) == (2500, 2500)


@pytest.mark.parametrize("name", ["DS", "TIME"])
def test_a_ticker_may_have_a_name_of_the_time(name):
    assert used_as("portfolio", name, LEVELS[2]) == "asset"


def test_volumes_are_not_bought_whatever_their_name():
    draw = np.random.default_rng(0)
    yen = (5000 * np.exp(draw.normal(0, 0.2, 40).cumsum())).astype(int)
    text = table(Datum=DAYS, Schluss=yen, Stück=draw.lognormal(12, 0.3, 40).astype(int))
    assert "'Stück' looks like volumes" in run("portfolio", stdin=text, status=1).stderr
    summary = run_json("portfolio", "--ignore", "Stück", stdin=text)
    assert summary["wealth"] == pytest.approx(yen[-1] / yen[0])
    assert len(run_json("portfolio", "--prices", stdin=text)["assets"]) == 2


def test_fields_may_stand_in_angle_brackets():
    quotes = {"<DATE>": DAYS, "<OPEN>": LEVELS[0], "<CLOSE>": LEVELS[1], "<VOL>": LEVELS[2]}
    wealth = run_json("portfolio", stdin=table(**quotes))["wealth"]
    assert wealth == pytest.approx(LEVELS[1][-1] / LEVELS[1][0])


@pytest.mark.parametrize(("job", "role"), JOBS)
def test_an_id_is_told_by_its_values(job, role):
    assert used_as(job, "ID", LEVELS[2]) == role
    assert used_as(job, "id", [f"row-{t}" for t in range(40)]) == "labels of rows"
