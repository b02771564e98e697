"""Short runs of the benchmarks' simulated sites, each of which could trick a rule for winners."""

import subprocess

import pytest

from support import BUILD

pytestmark = pytest.mark.release_only


def simulate(program, *arguments):
    words = [BUILD / "bench" / program, *map(str, arguments)]
    return [float(word) for word in subprocess.check_output(words).split()]


def test_a_world_that_turns_against_the_winner_seldom_leaves_a_false_one():
    named, false = simulate("contest_adversary", 600, 8000)
    assert named > 30 and false <= 30


@pytest.mark.parametrize(
    ("arms", "has_winner"),
    [
        pytest.param([".1,1,0,0", ".3,1,0,610"], True, id="just after the window"),
        pytest.param([".1,1,0,0", ".3,1,0,-21600"], True, id="after hours"),
        pytest.param([".1,1,0,0", ".1,1,0,-172800"], False, id="as much, after days"),
        pytest.param([".1,20,0,0", ".05,150,0,0"], True, id="rarer and larger"),
        pytest.param([".1,-20,0,0", ".05,-150,0,0"], True, id="refunds"),
        pytest.param([".2,1,0,0+.02,20,0,-3600", ".1,1,0,0+.3,20,0,-3600"], True, id="sales"),
    ],
)
def test_slow_and_large_rewards_make_no_false_winner(arms, has_winner):
    numbers = simulate("contest_runs", 5, 40_000, 86400, 1, *arms)
    assert [bool(named_at) for named_at in numbers[0::4]] == [has_winner] * 5
    assert not any(numbers[1::4])
