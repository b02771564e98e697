"""Free text, dates, missing cells and ids, against the same features made by hand."""

import csv
import io
import re
from datetime import datetime, timedelta

import numpy as np
import pytest

from linear_support import predictions, weights_of, write
from support import REPOSITORY, run, run_json

AS_READ = ["--loss", "squared", "--shuffle", "no"]
TICKETS = REPOSITORY / "examples/tickets.csv"


def table(**columns):
    text = io.StringIO()
    rows = zip(*columns.values(), strict=True)
    csv.writer(text, lineterminator="\n").writerows([list(columns), *rows])
    return text.getvalue()


def labels(rows):
    return np.random.default_rng(9).normal(size=rows).round(3)


def role_of(name, cells, *options):
    summary = run_json(
        "learn", *AS_READ, *options, stdin=table(**{name: cells}, y=labels(len(cells)))
    )
    return (summary["roles"] | summary["left_out"])[name]


def features_of(tmp_path, cells, *options):
    """The names, from rows that give every one a weight."""
    text = table(c=cells, y=1 + np.arange(len(cells)) % 7)
    run("learn", *AS_READ, "--rule", "adagrad", *options, "--save", tmp_path / "m", stdin=text)
    return {name.removeprefix("c=") for name in weights_of(tmp_path / "m")} - {"(bias)"}


def sentences(rows, words=5, vocabulary=60):
    chosen = np.random.default_rng(0).integers(0, vocabulary, (rows, words))
    return [" ".join(f"w{word}" for word in row) for row in chosen]


def test_a_raw_table_gives_the_predictions_of_its_features_made_by_hand():
    rows = list(csv.DictReader(io.StringIO(TICKETS.read_text())))[:400]
    lines = []
    for row in rows:
        time = datetime.fromisoformat(row["opened"])
        days = (time - datetime(1970, 1, 1)) / timedelta(days=1)
        words = dict.fromkeys(re.findall(r"\w+", row["message"].lower()))
        hour = f"h{time.hour}" if time.hour else ""
        lines.append(
            f"{row['hours']} |t days:{days!r} {time:%a %b} {hour} |p p{row['product_id']} "
            f"|m {' '.join(words)}\n"
        )
    names = "opened", "product_id", "message", "hours"
    raw = table(**{name: [row[name] for row in rows] for name in names})
    by_hand = predictions("learn", *AS_READ, stdin="".join(lines))
    assert predictions("learn", *AS_READ, "--target", "hours", stdin=raw) == pytest.approx(by_hand)


# ---- Text ----


@pytest.mark.parametrize(
    ("cells", "role"),
    [
        (sentences(300), "text"),
        (sentences(300, 2), "text"),
        (sentences(1), "text"),
        (["no comment", *sentences(1)] + ["ok"] * 500 + sentences(400), "text"),
        (sentences(150) * 6, "text"),
        (["这家餐厅的菜非常好吃" + chr(0x4E00 + i) for i in range(99)], "text"),
        (["New York", "Rio de Janeiro", "Oslo"] * 99, "category"),
        (["New York"], "category"),
        (sentences(6, 7) * 3, "category"),
        (sentences(300, 3) * 4, "category"),
        ([f"user{i}@example.org" for i in range(99)], "category"),
        ([f"{i} kg" for i in range(99)], "category"),
    ],
)
def test_text_is_several_words_that_seldom_repeat(cells, role):
    assert role_of("c", cells) == role


def test_options_overrule_the_cells():
    assert role_of("c", sentences(99), "--categorical", "c") == "category"
    assert role_of("c", ["red hat", "red"] * 9, "--text", "C") == "text"
    assert role_of("c", ["2024-03-09"] * 9, "--categorical", "*") == "category"
    assert role_of("c", range(9), "--categorical", "*", "--text", "c") == "text"
    assert "spelling" in run("learn", "--text", "d", stdin="c,y\na,.5\n", status=1).stderr
    both = "--text", "c", "--categorical", "c"
    assert "both" in run("learn", *both, stdin="c,y\na,.5\n", status=2).stderr


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("Good, GOOD; good!! (not_bad) 4x4", "good not_bad 4x4"),
        ("«Größe» \u2013 ÉTÉ… l\u2019eau", "grösse été l eau"),
        ("好吃\uff0c好\U0001f600ok", "好 吃 \U0001f600 ok"),
        ("a b c d e f g h i", "a b c d e f g h i"),
        ("?!", ""),
        (-1.5, "1 5"),
    ],
)
def test_words(tmp_path, cell, words):
    assert features_of(tmp_path, [cell] * 2, "--text", "c") == set(words.split())


def test_a_word_counts_once_and_a_new_one_is_no_unseen_category(tmp_path):
    run("learn", "--save", tmp_path / "m", stdin=table(c=sentences(99), y=labels(99)))
    new = table(c=["w1 w2", "W2, w1 w1 w1 unheard", "w1"])
    first, second, third = predictions("predict", tmp_path / "m", stdin=new)
    assert first == pytest.approx(second) != third
    assert run_json("predict", tmp_path / "m", stdin=new)["unseen_categories"] == 0


# ---- Dates ----


@pytest.mark.parametrize(
    ("cells", "parts"),
    [
        (["2024-03-09", "1969-12-31"], "c,weekday sat,month mar,weekday wed,month dec"),
        (["13/03/2024 14:05", "14/03/2024 00:10"], "c,weekday wed,weekday thu,month mar,hour 14"),
        (["2024-03-31T23:30-08:00"] * 2, "c,weekday sun,month mar,hour 23"),
        (["2024-03", "2024-04"], "c,month mar,month apr"),
        (["9:30", "2:05 PM"], "c,hour 9,hour 14"),
        (["2024-03-13", "9999-12-31", "0001-01-01"], "c,weekday wed,month mar,(never)"),
    ],
)
def test_the_parts_of_a_time(tmp_path, cells, parts):
    assert features_of(tmp_path, cells) == set(parts.split(","))


def test_a_trend_and_a_week_go_on_into_the_future(tmp_path):
    days = [datetime(2021, 1, 1) + timedelta(days=i) for i in range(1130)]
    truth = np.array([i / 10 + 40 * (day.weekday() == 4) for i, day in enumerate(days)])
    dates = [f"{day:%d.%m.%Y}" for day in days]
    run("learn", "--save", tmp_path / "m", stdin=table(sold=dates[:1100], y=truth[:1100]))
    found = predictions("predict", tmp_path / "m", stdin=table(sold=days[1100:]))
    assert abs(found - truth[1100:]).mean() < 5  # the earlier mean is 57 off
    unclear = run("predict", tmp_path / "m", stdin="sold\n01/02/2024\n", status=1)
    assert "--date-format" in unclear.stderr


def test_text_among_dates_is_an_error_until_it_is_a_mark():
    text = table(c=["2024-03-09", "2024-03-10", "never"], y=labels(3))
    assert re.search("line 4.*'never'.*--missing", run("learn", stdin=text, status=1).stderr)
    assert run_json("learn", "--missing", "never", stdin=text)["roles"]["c"] == "date"


# ---- Missing cells ----


@pytest.mark.parametrize("cells", [range(600), "ab" * 300, sentences(600), ["2024-03-09"] * 600])
def test_the_saved_model_knows_what_a_blank_means(tmp_path, cells):
    blank = np.random.default_rng(1).random(600) < 0.3
    cells = [None if gap else cell for gap, cell in zip(blank, cells, strict=True)]
    text = table(c=cells, y=10 * blank + labels(600))
    run("learn", "--save", tmp_path / "m", stdin=text)
    assert abs(predictions("predict", tmp_path / "m", stdin=text) - 10 * blank).mean() < 0.7
    assert weights_of(tmp_path / "m")["c=(missing)"] > 1


def test_an_empty_column_changes_nothing():
    x, y = range(50), labels(50)
    assert list(predictions("learn", stdin=table(x=x, c=[None] * 50, y=y))) == list(
        predictions("learn", stdin=table(x=x, y=y))
    )


# ---- Ids ----


def test_names_of_codes():
    codes = (
        "product_id,productId,BranchID,Store ID,userid,id,id_cliente,zip,ZipCode,zip5,Postcode,"
        "postal_code,SKU,item.sku,status_code,ean,uuid,isbn,fips,plz,upc"
    )
    others = "paid,valid,grid,Acid,bid,id_count,zip_income,lines_of_code,sales_per_sku,mean,width"
    roles = dict.fromkeys(codes.split(","), "category")
    roles |= dict.fromkeys(others.split(","), "number")
    summary = run_json("learn", stdin=table(**dict.fromkeys(roles, (7, 8, 7)), y=labels(3)))
    assert summary["roles"] == roles | {"y": "target"}
    assert summary["warnings"] == []


def test_fractions_under_such_a_name_are_a_quantity():
    assert role_of("pipe_id", ["2.50", "3.0", "4"] * 500) == "number"
    assert role_of("shop_id", ["2.0", "3.0", "4.0"] * 5) == "category"


def test_codes_keep_their_digits(tmp_path):
    codes = [*["10"] * 1500, "010", "A7", 2**60, 2**60 + 1]
    assert run_json("learn", stdin=table(sku=codes, y=labels(1504)))["features"] == 5


@pytest.mark.parametrize(("name", "wasted"), [("id", 0), ("order_id", 31)])
def test_an_id_of_each_row_does_no_harm(name, wasted):
    random = np.random.default_rng(2)
    x = random.normal(size=3000)
    columns = {name: random.permutation(3000), "x": x, "y": x + labels(3000)}
    with_it, without = (
        run_json("learn", *options, stdin=table(**columns)) for options in ([], ["--ignore", name])
    )
    assert (with_it["features"], list(with_it["left_out"])) == (1 + wasted, [name])
    assert name not in with_it["roles"]
    assert with_it["mean_loss"] == pytest.approx(without["mean_loss"], rel=0.01)


def test_new_rows_need_no_id_that_was_left_out(tmp_path):
    run(
        "learn",
        "--save",
        tmp_path / "m",
        stdin=table(order_id=range(50), x=labels(50), y=labels(50)),
    )
    assert len(predictions("predict", tmp_path / "m", stdin="x\n1\n")) == 1


def test_ids_that_come_round_late_are_used(tmp_path):
    stores = np.arange(15000) % 1500
    text = table(store_id=stores, y=labels(1500)[stores])
    summary = run_json("learn", "--save", tmp_path / "m", stdin=text)
    assert (summary["roles"]["store_id"], summary["left_out"]) == ("category", {})
    assert run_json("predict", tmp_path / "m", stdin=text)["mean_loss"] < 0.3


# ---- Saved models ----


@pytest.mark.parametrize("cut", [1, 5, 40, 1500])
def test_cutting_the_input_changes_nothing(tmp_path, cut):
    header, *lines = TICKETS.read_text().splitlines(keepends=True)
    lines = lines[4:]  # from a blank on
    options = "learn", "--target", "hours", *AS_READ, "--save"
    run(*options, tmp_path / "whole", stdin="".join([header, *lines]))
    run(*options, tmp_path / "cut", stdin="".join([header, *lines[:cut]]))
    run(
        *options,
        tmp_path / "cut",
        "--load",
        tmp_path / "cut",
        stdin="".join([header, *lines[cut:]]),
    )
    assert weights_of(tmp_path / "cut") == weights_of(tmp_path / "whole")


def test_shards_merge_unless_they_read_a_column_differently(tmp_path):
    header, *lines = TICKETS.read_text().splitlines(keepends=True)
    for shard in range(2):
        path = write(tmp_path / "part.csv", [header, *lines[shard::2]])
        run("learn", path, "--target", "hours", "--save", tmp_path / str(shard))
    run("merge", tmp_path / "0", tmp_path / "1", "--save", tmp_path / "both")
    summary = run_json("predict", tmp_path / "both", TICKETS)
    assert summary["mean_loss"] < 12
    assert summary["left_out"] == {"ticket_id": "ids that do not repeat"}
    for shard, cells in enumerate([sentences(30), ["a", "b"] * 15]):
        run("learn", "--save", tmp_path / str(shard), stdin=table(c=cells, y=labels(30)))
    refused = run("merge", tmp_path / "0", tmp_path / "1", "--save", tmp_path / "both", status=1)
    assert "--text" in refused.stderr


def test_a_model_of_version_1_keeps_its_roles(tmp_path):
    """Release 0.1 learned the first 12 tickets, and gave these predictions for them."""
    old = REPOSITORY / "tests/table/version-1/tickets.bregman"
    first = "".join(TICKETS.read_text().splitlines(keepends=True)[:13])
    released = [23.42900110880534, 32.10663677851359, 26.902566448847455]
    assert predictions("predict", old, stdin=first)[[0, 4, 11]] == pytest.approx(released, rel=1e-6)
    summary = run_json("learn", "--load", old, "--save", tmp_path / "m", stdin=first)
    assert summary["features"] == run_json("inspect", old)["features"]
    kinds = run_json("inspect", tmp_path / "m")["columns"]
    assert [kinds[name] for name in ("product_id", "opened", "message")] == [
        "number",
        "category",
        "category",
    ]


def test_a_date_in_eight_digits_is_the_same_date_under_a_name_that_says_so():
    days = [datetime(2023, 11, 1) + timedelta(day) for day in range(100)]

    def predicted(form):
        text = table(order_date=[day.strftime(form) for day in days], y=labels(100))
        return predictions("learn", *AS_READ, stdin=text)

    assert predicted("%Y%m%d") == pytest.approx(predicted("%Y-%m-%d"))
    assert role_of("amount", [day.strftime("%Y%m%d") for day in days]) == "number"
    assert role_of("date", range(20240101, 20240201)) == "number"


def test_times_within_one_hour_differ():
    minutes = np.random.default_rng(0).integers(0, 60, 500)
    text = table(wait=[f"00:{minute:02}:00" for minute in minutes], y=minutes)
    assert predictions("learn", *AS_READ, stdin=text)[-50:] == pytest.approx(minutes[-50:], abs=1)


@pytest.mark.parametrize("mark", ";|,")
def test_a_list_of_tags_is_words(mark):
    assert role_of("tags", [cell.replace(" ", mark) for cell in sentences(200)]) == "text"
