"""Files in each format open, whole. Those of a release must never be made again."""

from pathlib import Path

import pytest

from support import run, run_json

FOLDERS = [Path(__file__).with_name(version) for version in "12"]
pytestmark = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)

# By file: the rounds that it has played, and how to play one more.
STATES = {
    "play": (3, "play", "a,b\n0,1\n"),
    "play-newton": (3, "play", "a,b\n0,1\n"),
    "combine": (3, "combine", "date,y,a,b\n2024-01-04,1,1,3\n"),
    "portfolio": (3, "portfolio", "a,b\n14,22\n"),
    "learn": (3, "learn --format csv", "y,a,b\n0,1,3\n"),
    "learn-classes": (3, "learn --format csv", "y,a,b\nw,1,3\n"),
    "bandit": (3, "bandit play", "a,b\n0,1\n"),
    "bandit-context": (3, "bandit learn --format csv", "arm,probability,reward,a\nb,0.5,1,4\n"),
}


def test_every_kept_state_is_listed(folder):
    assert {path.stem for path in folder.glob("*.bregman")} == set(STATES)
    assert {path.read_bytes()[8] for path in folder.glob("*.bregman")} == {int(folder.name)}


@pytest.mark.parametrize("name", STATES)
def test_a_kept_state_goes_on_from_where_it_was(folder, name, tmp_path):
    rounds, command, rows = STATES[name]
    kept, later = folder / f"{name}.bregman", tmp_path / "later"
    assert run_json("inspect", kept)["lifetime_rounds"] == rounds
    run(*command.split(), "-", "--load", kept, "--save", later, stdin=rows)
    assert run_json("inspect", later)["lifetime_rounds"] == rounds + 1
