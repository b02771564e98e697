"""Names that differ only in their letter case or their Unicode form."""

import csv
import io
import unicodedata

import pytest

from support import REPOSITORY, run, run_json

NAME = "Z\u00fcrich nord"
FORMS = [NAME, unicodedata.normalize("NFD", NAME), NAME.replace(" ", "\u00a0")]
OLD = REPOSITORY / "tests/table/version-1/places.bregman"


def predictions(model, table):
    out = run("predict", model, "-o", "-", stdin=table).stdout
    return [row["prediction"] for row in csv.DictReader(io.StringIO(out))]


@pytest.mark.parametrize(
    ("job", "header", "row"),
    [
        ("learn", "{name},x,y", "{name},{i},1.5"),
        ("learn --loss softmax", "x,label", "{i},{name}"),
        ("learn --loss squared --target {name}", "x,{name}", "{i},{i}"),
        ("combine --series series", "time,series,y,{name}", "{i},{name},{i},2"),
        ("combine --long model,value", "time,model,y,value", "{i},{name},{i},2"),
        ("portfolio --prices", "{name},b", "1{i},2"),
        ("play --set ball:1", "{name},b", "{i},2"),
        ("bandit play --rewards", "{name},b", "1,0"),
        ("bandit learn --arms {name},b", "arm,probability,reward,city", "{name},0.5,1,{name}"),
    ],
)
def test_the_form_never_matters_in_headers_cells_and_options(job, header, row, tmp_path):
    def state(name):
        rows = [row.format(name=FORMS[i % 3] if name != NAME else NAME, i=i) for i in range(1, 7)]
        words = [word.format(name=FORMS[FORMS.index(name) * 2 % 3]) for word in job.split()]
        path = tmp_path / str(FORMS.index(name))
        run(*words, "--save", path, stdin="\n".join([header.format(name=name), *rows]))
        return path.read_bytes()

    assert state(FORMS[0]) == state(FORMS[1]) == state(FORMS[2])


def test_vw_text_joins_accents_but_a_no_break_space_ends_no_word():
    lines = "1 |caf\u00e9 \u00e9t\u00e9\n2.5 |cafe\u0301 e\u0301te\u0301 a\u00a0b\n"
    summary = run_json("learn", stdin=lines)
    assert summary["features"] == 2
    assert "caf\u00e9^a\u00a0b" in [found["name"] for found in summary["heaviest"]]


@pytest.mark.parametrize(
    "spellings",
    [
        ["EU", "eu", "Eu"],
        ["North America [AZ@`az{]", "NORTH AMERICA [az@`AZ{]"],
        ["München", "MÜNCHEN", "mu\u0308nchen"],
        ["Straße", "STRASSE"],
        ["οδός", "ΟΔΌΣ"],
        ["é" * 700, "É" * 700],
    ],
    ids=["short", "long", "umlaut", "sharp s", "sigma", "very long"],
)
def test_the_case_of_a_category_does_not_matter(spellings, tmp_path):
    rows = "".join(f"{spellings[i % len(spellings)]},9.5\nelsewhere,1.5\n" for i in range(20))
    summary = run_json("learn", "--save", tmp_path / "m", stdin="place,y\n" + rows)
    assert summary["features"] == 2
    assert f"place={spellings[0]}"[:50] in [found["name"][:50] for found in summary["heaviest"]]
    assert len(set(predictions(tmp_path / "m", "\n".join(["place", *spellings])))) == 1


def test_signs_beside_the_letters_are_not_folded():
    assert run_json("learn", stdin="x,y\na@,1.5\na`,2\na[,3\na{,4\n")["features"] == 4


def test_labels_are_one_in_any_case_and_shown_as_first_written(tmp_path):
    rows = "1,Öl\n5,gas\n9,Kohle\n1,ÖL\n5,GAS\n9,kohle\n" * 20
    summary = run_json("learn", "--save", tmp_path / "m", stdin="x,label\n" + rows)
    assert summary["classes"] == ["Öl", "gas", "Kohle"]
    later = run_json("learn", "--load", tmp_path / "m", stdin="x,label\n1,öl\n9,KOHLE\n")
    assert later["classes"] == summary["classes"]
    assert predictions(tmp_path / "m", "x\n1\n") == ["Öl"]


@pytest.mark.parametrize("first", ["Spam", "spam", "SPAM"])
def test_the_positive_label_does_not_depend_on_the_case(first):
    table = f"x,label\n1,{first}\n" + "5,ham\n1,sPam\n5,HAM\n" * 10
    assert run_json("learn", stdin=table)["classes"] == ["ham", first]
    assert run_json("learn", "--positive", "Ham", stdin=table)["classes"] == [first, "Ham"]


def test_classes_that_are_listed_apart_stay_apart():
    table = "x,label\n" + "1,a\n5,A\n9,B\n" * 10
    summary = run_json("learn", "--classes", "a,A,b", stdin=table)
    assert summary["classes"] == ["a", "A", "b"]
    assert summary["accuracy"] > 0.7


def test_shards_that_spell_their_classes_differently_are_merged(tmp_path):
    rows = "x,label\n" + "p,cat\nq,dog\nr,eel\n" * 20
    run("learn", "--save", tmp_path / "a", stdin=rows)
    run("learn", "--save", tmp_path / "b", stdin=rows.replace("cat", "CAT").replace("q", "Q"))
    run("merge", tmp_path / "a", tmp_path / "b", "--save", tmp_path / "m")
    assert run_json("inspect", tmp_path / "m")["classes"] == ["cat", "dog", "eel"]
    assert predictions(tmp_path / "m", "x\np\nq\nr\n") == ["cat", "dog", "eel"]


def test_unseen_categories_are_counted(tmp_path):
    run("learn", "--save", tmp_path / "m", stdin="region,x,y\nEU,1,2.5\nAPAC,2,1.5\n")
    table = "region,x\neu,1\nMars,2\n,3\nMars,4\n"
    assert run_json("predict", tmp_path / "m", stdin=table)["unseen_categories"] == 2
    assert "Unseen categories: 2" in run("predict", tmp_path / "m", stdin=table).stdout


def test_a_bandit_s_categories_are_one_in_any_case_but_its_arms_are_not(tmp_path):
    def learned(name, *cities):
        rows = [f"{'aA'[i % 2]},0.5,{i % 3 % 2},{cities[i % len(cities)]}\n" for i in range(30)]
        log = "arm,probability,reward,city\n" + "".join(rows)
        summary = run_json("bandit", "learn", "--save", tmp_path / name, stdin=log)
        assert list(summary["arms"]) == ["a", "A"]
        return (tmp_path / name).read_bytes()

    one = learned("one", "Köln", "Köln", "Bonn")
    assert one == learned("mixed", "KÖLN", "köln", "bonn") != learned("two", "Köln", "Ulm", "Bonn")


# ---- Keys that are joined ----


def join(tmp_path, forecasts, outcomes, status=1):
    (tmp_path / "f.csv").write_text("date,shop,a\n" + "".join(f"{key},1\n" for key in forecasts))
    (tmp_path / "o.csv").write_text("date,shop,y\n" + "".join(f"{key},2\n" for key in outcomes))
    words = ["combine", "f.csv", "--outcomes", "o.csv", "--series", "shop", "--save", "state"]
    message = run(*words, status=status, cwd=tmp_path).stderr
    assert (tmp_path / "state").exists() == (status == 0)
    return message


@pytest.mark.parametrize(("ours", "theirs"), [("North", "north"), ("007", "7"), ("A 1", "a_1")])
def test_an_outcome_whose_key_is_spelled_otherwise_is_an_error(ours, theirs, tmp_path):
    keys = ["2024-01-01,South", "2024-01-01,{}"]
    message = join(tmp_path, [k.format(ours) for k in keys], [k.format(theirs) for k in keys])
    assert f"o.csv, line 3: the outcome for '{theirs}' at 2024-01-01 matches no" in message
    assert f"is for '{ours}' at 2024-01-01" in message


def test_outcomes_that_match_nothing_show_the_nearest_key(tmp_path):
    keys = ["2024-01-01,Bergen", "2024-01-01,Oslo", "2024-01-01,Tromso"]
    assert "is for 'Oslo' at 2024-01-01" in join(tmp_path, keys, ["2024-01-01,Olso"])
    assert "is for 'Oslo' at 2024-01-01" in join(tmp_path, keys, ["2024-01-31,Oslo"])


def test_outcomes_may_hold_more_than_was_forecast_or_not_have_come(tmp_path):
    keys = ["2024-01-02,shop 1", "2024-01-02,shop 2"]
    join(tmp_path, keys, ["2024-01-02,shop 1", "2024-01-02,shop 3"], status=0)
    (tmp_path / "state").unlink()
    join(tmp_path, keys, ["2024-01-01,shop 1"], status=0)


def test_a_row_of_an_earlier_run_can_be_the_nearest(tmp_path):
    join(tmp_path, ["2024-01-02,North"], ["2024-01-01,North"], status=0)
    (tmp_path / "o.csv").write_text("date,shop,y\n2024-01-02,NORTH,2\n")
    words = ["combine", "--load", "state", "--outcomes", "o.csv"]
    assert "is for 'North' at 2024-01-02" in run(*words, status=1, cwd=tmp_path).stderr


# ---- What release 0.1 saved ----


def test_a_model_of_version_1_predicts_as_it_did_even_when_saved_again(tmp_path):
    """The release learned these five as different places, and gave these predictions."""
    table = "the\u00a0place\nEU\neu\n?\nZu\u0308rich\nZ\u00fcrich\n"
    then = [9.485527515, 1.446041107, 5.501612902, 3.509122610, 7.527296305]
    run("learn", "--load", OLD, "--save", tmp_path / "m", stdin="the\u00a0place,y\nEU,\n")
    for model in OLD, tmp_path / "m":
        assert list(map(float, predictions(model, table))) == pytest.approx(then, abs=1e-5)
    run("predict", OLD, "--id", "the\u00a0id", stdin="the\u00a0place,the\u00a0id\nEU,7\n")


def test_it_is_not_merged_with_a_model_that_reads_otherwise(tmp_path):
    run("learn", "--save", tmp_path / "new", stdin="the place,y\nEU,9.5\n")
    message = run("merge", OLD, tmp_path / "new", "--save", tmp_path / "m", status=1).stderr
    assert "release 0.1" in message
