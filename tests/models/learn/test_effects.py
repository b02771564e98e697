"""The ranking of columns, and their curves, on tables whose true effects are known."""

import csv
import functools

import numpy as np
import pytest

from support import run, run_json

ROWS = 6000
CITIES = {"Oslo": 4, "Lima": -2, "Pune": 0}


def write_table(path, **columns):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def effects_of(folder, *options, **columns):
    """By the column's name, in order. The run and the saved model alone must say the same."""
    table, model = write_table(folder / "t.csv", **columns), folder / "model"
    learned = run_json("learn", table, "--save", model, *options)
    table.unlink()
    assert run_json("inspect", model)["effects"] == learned["effects"]
    return {item["column"]: item for item in learned["effects"]}


def sizes(effects):
    return {name: item["effect"] for name, item in effects.items()}


def curve_of(item, of_class=None):
    (line,) = (line for line in item["curve"]["lines"] if line["class"] == of_class)
    return dict(zip(item["curve"]["values"], line["scores"], strict=True))


@functools.cache
def draws():
    return np.random.default_rng(0).uniform(-1, 1, (8, ROWS))


def test_effects_are_deviations_of_the_score_whatever_the_units(tmp_path):
    a, b, c, noise = draws()[:4]
    city = np.random.default_rng(1).choice(list(CITIES), ROWS, p=[0.2, 0.3, 0.5])
    of_city = np.array([CITIES[name] for name in city])
    y = 6 * a - 2 * b + of_city + noise
    found = effects_of(tmp_path, y=y, tiny=a * 1e-6, huge=b * 1e6 + 5e6, idle=c, city=city)
    assert list(found) == ["tiny", "city", "huge", "idle"]
    true = {"tiny": 6 * a.std(), "city": of_city.std(), "huge": 2 * b.std(), "idle": 0}
    assert sizes(found) == pytest.approx(true, abs=0.06)
    true = {name: score - of_city.mean() for name, score in CITIES.items()}
    assert curve_of(found["city"]) == pytest.approx(true, abs=0.1)
    line = curve_of(found["huge"])
    assert line == pytest.approx({x: -2 * (x - 5e6) / 1e6 for x in line}, abs=0.1)
    assert "Leading columns" in (text := run("inspect", tmp_path / "model").stdout)
    assert text.index("  tiny") < text.index("  city ") < text.index("  huge")


def test_a_rare_category_of_great_weight_counts_for_little(tmp_path):
    a, b, noise = draws()[:3]
    kind = np.where(b > 0.99, "rare", "usual")
    found = effects_of(tmp_path, y=2 * a + 6 * (b > 0.99) + noise / 4, a=a, kind=kind)
    assert sizes(found) == pytest.approx({"a": 2 * a.std(), "kind": 6 * (b > 0.99).std()}, rel=0.1)


@pytest.mark.parametrize("options", [[], ["--nonlinear"]])
def test_words_date_parts_and_blanks_count_for_their_column(tmp_path, options):
    a, b, c, noise = draws()[:4]
    random = np.random.default_rng(1)
    day = np.datetime64("2021-01-04") + random.integers(0, 700, ROWS)
    weekend = ~np.is_busday(day)
    notes = [" ".join(f"w{k}" for k in random.integers(0, 40, 5)) for _ in a]
    notes = [text + " superb" * int(x > 0) for text, x in zip(notes, a, strict=True)]
    parts = {"day": 9 * weekend, "note": 6 * (a > 0), "income": 4 * (b > 0.5)}
    income = ["" if blank else x for blank, x in zip(b > 0.5, c, strict=True)]
    y = sum(parts.values()) + noise
    found = effects_of(tmp_path, *options, y=y, day=day, note=notes, income=income)
    assert sizes(found) == pytest.approx({k: part.std() for k, part in parts.items()}, rel=0.08)
    assert curve_of(found["day"])["weekday sun"] == pytest.approx(9 * 5 / 7, rel=0.1)
    assert curve_of(found["note"])["superb"] == pytest.approx(6, rel=0.1)
    assert curve_of(found["income"]) == pytest.approx({"(missing)": 3, None: -1}, abs=0.3)


def test_curves_and_tiles_count_for_their_columns(tmp_path):
    a, b, c, d, e, noise = draws()[:6]
    y = 10 * a**2 + 3 * np.sin(3 * b) + 4 * c * d + noise / 2
    found = effects_of(tmp_path, "--nonlinear", y=y, bowl=a, wave=np.exp(2 * b), c=c, d=d, idle=e)
    true = {"bowl": (10 * a**2).std(), "wave": (3 * np.sin(3 * b)).std(), "c": 4 / 3, "d": 4 / 3}
    assert sizes(found) == pytest.approx(true | {"idle": 0}, abs=0.2)
    bowl, wave = curve_of(found["bowl"]), curve_of(found["wave"])
    assert len(bowl) > 20 and min(bowl) < -0.95 and max(bowl) > 0.95
    assert bowl == pytest.approx({x: 10 * (x * x - 1 / 3) for x in bowl}, abs=0.5)
    assert wave == pytest.approx({x: 3 * np.sin(1.5 * np.log(x)) for x in wave}, abs=0.5)


def test_a_column_that_only_bends_is_found_among_many(tmp_path):
    x = np.random.default_rng(2).uniform(-1, 1, (80, 3000))
    columns = {f"x{k}": values.round(3) for k, values in enumerate(x)}
    found = effects_of(tmp_path, "--nonlinear", y=10 * x[70] ** 2 + x[:40].sum(0) / 2, **columns)
    assert next(iter(found)) == "x70" and len(found) == 20


def test_a_cross_counts_for_both_its_columns(tmp_path):
    a, b, c, noise = draws()[:4]
    found = effects_of(tmp_path, "-q", "a,b", y=6 * a * b + c + noise, a=a, b=b, c=c)
    assert sizes(found) == pytest.approx({"a": 2, "b": 2, "c": c.std()}, rel=0.05)


@pytest.mark.parametrize("options", [[], ["--nonlinear"]])
def test_classes_have_a_line_each(tmp_path, options):
    a, b, c = draws()[:3]
    scores = np.array([3 * a, -3 * a + b, -b])
    label = np.array(["x", "y", "z"])[
        (scores + np.random.default_rng(1).gumbel(size=(3, ROWS))).argmax(0)
    ]
    found = effects_of(tmp_path, *options, label=label, a=a, b=b, c=c)
    assert sizes(found) == pytest.approx({"a": 2**0.5, "b": 2**0.5 / 3, "c": 0}, abs=0.15)
    for name, slope in {"x": 3, "y": -3, "z": 0}.items():
        line = curve_of(found["a"], name)
        assert line == pytest.approx({x: slope * x for x in line}, abs=0.4)


def test_in_text_a_namespace_of_flags_is_one_column_and_each_number_is_one(tmp_path):
    a, b, c = draws()[:3]
    rows = zip(6 * a + 4 * (b > 0) + 2 * (c > 0), a, b > 0, c > 0, strict=True)
    lines = [f"{y} |n x:{x} colour={red} |user {old}\n" for y, x, red, old in rows]
    (tmp_path / "t.vw").write_text("".join(lines))
    found = {
        item["column"]: item["effect"] for item in run_json("learn", tmp_path / "t.vw")["effects"]
    }
    assert found == pytest.approx({"n^x": 6 * a.std(), "n^colour": 2, "user": 1}, rel=0.03)


def test_a_merged_model_has_the_effects_of_its_shards(tmp_path):
    a, b, noise = draws()[:3]
    for name, rows in {"one": slice(0, None, 2), "two": slice(1, None, 2)}.items():
        y = 3 * a + 2 * (b > 0) + noise
        table = write_table(
            tmp_path / "t.csv", y=y[rows], a=a[rows], b=np.where(b > 0, "p", "q")[rows]
        )
        run("learn", table, "--save", tmp_path / name)
    run("merge", tmp_path / "one", tmp_path / "two", "--save", tmp_path / "model")
    found = [item["effect"] for item in run_json("inspect", tmp_path / "model")["effects"]]
    assert found == pytest.approx([3 * a.std(), 1], rel=0.05)


@pytest.mark.parametrize("share", [0.03, 0.25, 0.5, 0.8])
def test_flags_and_numbers_that_reach_1_are_told_apart(tmp_path, share):
    a, b, c = draws()[:3]
    flag, part, sign = b < 2 * share - 1, np.minimum(a / 1.9 + 0.5, 1), np.sign(c)
    rows = zip(4 * flag + 3 * part + sign, flag, part, sign, strict=True)
    lines = [f"{y} |u {f} |n part:{x} sign:{s}\n" for y, f, x, s in rows]
    (tmp_path / "t.vw").write_text("".join(lines))
    effects = run_json("learn", tmp_path / "t.vw")["effects"]
    true = {"u": 4 * flag.std(), "n^part": 3 * part.std(), "n^sign": 1}
    assert {item["column"]: item["effect"] for item in effects} == pytest.approx(true, rel=0.03)


def test_a_model_without_a_bias_has_effects_too(tmp_path):
    a, b = draws()[:2]
    found = effects_of(tmp_path, "--no-bias", y=3 * a - b, a=a, b=b)
    assert sizes(found) == pytest.approx({"a": 3 * a.std(), "b": b.std()}, rel=0.03)


def test_ids_that_are_left_out_are_not_ranked(tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    rows = np.arange(300)
    effects = effects_of(tmp_path, Order_ID=rows, shop_id=rows % 3, x=x, y=x + rows % 3 + noise)
    assert set(effects) == {"x", "shop_id"}
