"""A model remembers how its columns of numbers were written."""

import pytest

from support import REPOSITORY, run, run_json

TABLES = {
    "learn": "x,y\n{0},1.5\n{1},2.5\n",
    "combine": "y,x\n1,{0}\n2,{1}\n",
    "portfolio --prices": "x,z\n{0},1\n{1},2\n",
    "play --set ball:1": "x,z\n{0},1\n{1},2\n",
    "bandit play --rewards": "x,z\n{0},1\n{1},0\n",
    "bandit learn": "arm,probability,reward,x\na,0.5,1,{0}\nb,0.5,0,{1}\n",
}
FORMS = {"plain": ("0.25", "0.5"), "%": ("25%", "50%"), "$": ("$0.25", "$0.5")}
FORMS["€"] = ("0.25 €", "0.5 €")


@pytest.mark.parametrize("job", TABLES)
@pytest.mark.parametrize(("first", "then"), [("%", "plain"), ("plain", "%"), ("$", "€")])
def test_another_form_is_refused_and_nothing_is_saved(job, first, then, tmp_path):
    state = tmp_path / "state"
    run(*job.split(), "--save", state, stdin=TABLES[job].format(*FORMS[first]))
    saved = state.read_bytes()
    again = [*job.split(), "--load", state, "--save", state]
    message = run(*again, stdin=TABLES[job].format(*FORMS[then]), status=1).stderr
    assert "(x): 'x' holds" in message
    assert first in message
    assert then in message
    assert state.read_bytes() == saved
    run(*again, stdin=TABLES[job].format(*FORMS[first]))


def test_predict_refuses_it_but_takes_an_empty_column(tmp_path):
    run("learn", "--save", tmp_path / "m", stdin="x,z,y\n10%,1,1.5\n30%,2,2.5\n")
    assert "0.12" in run("predict", tmp_path / "m", stdin="X,z\n12.5,1\n", status=1).stderr
    assert run_json("predict", tmp_path / "m", stdin="x,z\n,1\n")["rounds"] == 1


def test_rows_that_are_learned_again_in_another_order_keep_their_unit(tmp_path):
    (tmp_path / "a.csv").write_text(
        "x,label\n" + "".join(f"{i / 4}%,{'abc'[i // 100]}\n" for i in range(300))
    )
    run("learn", tmp_path / "a.csv", "--save", tmp_path / "file")
    run("learn", "--save", tmp_path / "pipe", stdin=(tmp_path / "a.csv").read_text())
    for model in "file", "pipe":
        run("predict", tmp_path / model, stdin="x\n5%\n")
        run("predict", tmp_path / model, stdin="x\n5\n", status=1)


def test_files_of_one_run_and_merged_shards_must_agree(tmp_path):
    for name, form in ("a", "%"), ("b", "plain"), ("c", "%"):
        (tmp_path / f"{name}.csv").write_text(TABLES["learn"].format(*FORMS[form]))
        run("learn", f"{name}.csv", "--save", name, cwd=tmp_path)
    assert "b.csv, line 1" in run("learn", "a.csv", "b.csv", status=1, cwd=tmp_path).stderr
    for shards in "ab", "ba":
        assert "'x' holds" in run("merge", *shards, "--save", "m", status=1, cwd=tmp_path).stderr
    run("merge", "a", "c", "--save", "m", cwd=tmp_path)
    run("predict", "m", stdin="x\n5\n", status=1, cwd=tmp_path)


def test_a_state_of_version_1_takes_the_form_that_comes_next(tmp_path):
    old = REPOSITORY / "tests/formats/1/play.bregman"
    table = ",".join(["{0}"] * len(run_json("inspect", old)["next"])) + "\n"
    run("play", "--load", old, "--save", tmp_path / "new", stdin=table.format("5%"))
    run("play", "--load", tmp_path / "new", stdin=table.format("5"), status=1)
