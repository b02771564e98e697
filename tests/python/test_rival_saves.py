"""Python and the command share state files, and neither undoes the other's work."""

import pytest

import bregman
from rival_support import holding
from support import run

GO_ON = "play", "--load", "state", "--save", "state"


def played(rounds, **options):
    learner = bregman.MirrorDescent(2, **options)
    learner.run([[1, 0]] * rounds)
    return learner


def rounds_in(path):
    return bregman.load(path).summary().lifetime_rounds


def test_a_save_is_refused_while_a_command_holds_the_state(tmp_path):
    played(5).save(tmp_path / "state")
    (tmp_path / "link").symlink_to("state")
    with holding(*GO_ON, cwd=tmp_path):
        for name in "state", "link":
            with pytest.raises(BlockingIOError, match="another run is saving to"):
                played(9).save(tmp_path / name)
    assert rounds_in(tmp_path / "state") == 6


def test_a_save_is_refused_while_a_command_is_making_the_state(tmp_path):
    model = bregman.OnlineRegressor().fit([[1.0], [2.0]], [1, 2])
    with holding("play", "--save", "state", cwd=tmp_path), pytest.raises(BlockingIOError):
        model.save(tmp_path / "state")
    assert rounds_in(tmp_path / "state") == 1


@pytest.mark.parametrize("loaded", [True, False])
def test_a_save_that_would_undo_another_is_refused(tmp_path, monkeypatch, loaded):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link").symlink_to("state")
    learner = played(5, loss="unknown")
    learner.save("state")
    learner = bregman.load("link") if loaded else learner
    run(*GO_ON, stdin="0,1\n0,1\n", cwd=tmp_path)
    learner.update(lambda w: (w[0], [1, 0]))  # which puts a new model in the old one's place
    learner.save("copy")
    with pytest.raises(FileExistsError, match="has changed since this model"):
        learner.save(tmp_path / "state")
    assert (rounds_in("state"), rounds_in("copy")) == (7, 6)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy", "link", "state"]

    (tmp_path / "state").unlink()
    learner.save("state")
    assert rounds_in("state") == 6


def test_a_merged_model_watches_the_files_of_its_shards(tmp_path):
    first, second, third = (bregman.OnlineRegressor().fit([[1.0]], [y]) for y in (1, 2, 3))
    first.save(tmp_path / "state")
    merged = bregman.merge([second, bregman.load(tmp_path / "state")])
    third.save(tmp_path / "state")
    with pytest.raises(FileExistsError):
        merged.save(tmp_path / "state")


def test_a_learner_saves_again_and_again_and_a_new_one_replaces_the_file(tmp_path):
    played(3).save(tmp_path / "state")
    learner = bregman.load(tmp_path / "state")
    for rounds in 4, 5:
        learner.update([0, 1])
        learner.save(tmp_path / "state")
        assert rounds_in(tmp_path / "state") == rounds
    played(1).save(tmp_path / "state")
    assert rounds_in(tmp_path / "state") == 1
