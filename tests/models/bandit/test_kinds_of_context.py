"""Free text, dates, missing cells and ids in a bandit's context."""

from datetime import date, timedelta

import numpy as np
import pytest

from support import run, run_json

ROWS = 1500


def cells_for(kind, sides, random):
    """The column's name, and cells that tell the side only once they are read as that kind."""
    noise = random.integers(0, 50, (len(sides), 3))
    name, cell = {
        "text": ("query", lambda side, n: f"w{n[0]} {['buy', 'fix'][side]} w{n[1]} w{n[2]}"),
        "date": ("due", lambda side, n: date(2020, 1, 6) + timedelta(int(7 * (n @ n) + 5 * side))),
        "category": ("shop_id", lambda side, n: 2 * (n[0] % 8) + side),
        "blank": ("age", lambda side, n: "" if side else n[0]),
    }[kind]
    return name, [cell(side, n) for side, n in zip(sides, noise, strict=True)]


@pytest.mark.parametrize("kind", ["text", "date", "category", "blank"])
def test_a_policy_learns_from_each_kind(tmp_path, kind):
    random = np.random.default_rng(0)
    sides, arms = random.integers(0, 2, (2, 2 * ROWS))
    name, cells = cells_for(kind, sides, random)
    lines = [
        f"{cell},{arm},0.5,{int(arm == side)}\n"
        for cell, arm, side in zip(cells, arms, sides, strict=True)
    ]
    header, policy = f"{name},arm,probability,reward\n", tmp_path / "policy"
    learned = run_json("bandit", "learn", "--save", policy, stdin=header + "".join(lines[:ROWS]))
    assert learned["roles"][name] == ("context" if kind == "blank" else f"context: {kind}")
    judged = run_json(
        "bandit", "evaluate", "--policy", f"model:{policy}", stdin=header + "".join(lines[ROWS:])
    )
    assert judged["snips"] > 0.9


def test_a_table_of_classes_with_text_and_its_option():
    random = np.random.default_rng(1)
    sides = random.integers(0, 2, ROWS)
    rows = zip(cells_for("text", sides, random)[1], sides, strict=True)
    text = "query,side\n" + "".join(f"{cell},{side}\n" for cell, side in rows)
    play = "bandit", "play", "--target", "side"
    assert run_json(*play, stdin=text)["mean_loss"] < 0.1
    assert run_json(*play, "--categorical", "query", stdin=text)["mean_loss"] > 0.4
    forced = run_json(*play, "--text", "query", stdin="query,side\na,0\nb,1\n")
    assert forced["roles"]["query"] == "context: text"


def test_text_among_dates_is_refused():
    log = "due,arm,probability,reward\n2024-01-01,a,1,1\n2024-01-02,a,1,1\nsoon,a,1,1\n"
    assert "'soon' is no date" in run("bandit", "learn", stdin=log, status=1).stderr


@pytest.mark.parametrize("runs", [1, 3])
def test_an_id_of_each_round_soon_has_no_weight_of_its_own(tmp_path, runs):
    text = "visit_id,x,side\n" + "".join(f"{i},{i % 7},{i % 7 > 3}\n" for i in range(2000))

    def size(*options):
        play = "bandit", "play", "--target", "side", "--runs", runs, "--save", tmp_path / "m"
        run(*play, *options, stdin=text)
        return (tmp_path / "m").stat().st_size

    least = size("--ignore", "visit_id")
    assert size() - least < (size("--categorical", "visit_id") - least) / 10
