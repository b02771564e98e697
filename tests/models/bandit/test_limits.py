"""Each limit of the bandit commands is met before memory runs out."""

import pytest

from support import A_GIGABYTE, run

pytestmark = pytest.mark.release_only

LOG = "arm,probability,reward"


def many_arms():
    offers = ("|".join(map(str, range(start, start + 1000))) for start in range(0, 251_000, 1000))
    return f"arms,{LOG}\n" + "".join(f"{offer},{offer.split('|')[0]},0.001,1\n" for offer in offers)


def ids_for_arms():
    """The first row lists its arms, which spares the test the rounds that lead up to the limit."""
    return f"arms,{LOG}\n{'|'.join(map(str, range(4999)))},0,0.001,1\n,x,1,1\n,0,1,1\n,y,1,1\n"


def wide_context():
    return f"{LOG},{','.join(f'x{i}' for i in range(10_001))}\n0,0.5,1{',1' * 10_001}\n"


def many_classes():
    return "class\n" + "".join(f"c{i}\n" for i in range(1001))


@pytest.mark.parametrize(
    ("table", "words", "cause"),
    [
        (many_arms, ["learn"], "line 252: a bandit can have at most 250000 arms"),
        (ids_for_arms, ["learn"], "line 5, column 2 (arm): the log has more than 5000 arms"),
        (wide_context, ["learn", "--arms", ",".join(map(str, range(10_000)))], "than 100000000"),
        (many_classes, ["play", "--target", "class"], "line 1002, column 1 (class): the target"),
    ],
    ids=["arms", "unlisted arms", "products", "classes"],
)
def test_past_a_limit_the_refusal_names_it(table, words, cause):
    assert cause in run("bandit", *words, stdin=table(), status=1, ulimit=A_GIGABYTE).stderr
