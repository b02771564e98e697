"""With a gigabyte of address space, a size past its limit is named, and one within it runs."""

import pytest

from support import A_GIGABYTE, run

pytestmark = pytest.mark.release_only


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("play --dim 10000001", "between 1 and 10000000"),
        ("play --dim 1e16", "from 0 to 1e15"),
        ("play --dim 1001 --rule newton:1,1", "at most 1000 coordinates"),
        ("play --dim 10000000 --rule newton:1,1", "at most 1000 coordinates"),
        ("play --dim 2 --rule fixed-share:10001", "from 0 to 10000"),
        ("play --dim 10000000 --rule fixed-share:10", "at most 100000000"),
        ("simulate signs --rounds 1000000001", "between 1 and 1000000000"),
        ("simulate signs --runs 1000001", "between 1 and 1000000"),
        ("simulate signs --dim 1000001", "between 1 and 1000000"),
        ("simulate signs --rules lazy@1000001", "from 1 to 1000000"),
        ("simulate signs --points 10001", "between 1 and 10000"),
    ],
)
def test_a_size_past_its_limit(arguments, words):
    assert words in run(*arguments.split(), status=2, ulimit=A_GIGABYTE).stderr


def test_too_many_rules():
    rules = ",".join(f"lazy@{dim}" for dim in range(1, 34))
    assert "at most 32" in run("simulate", "signs", "--rules", rules, status=2).stderr


def test_a_thousand_of_ten_thousand_columns_can_be_ignored(tmp_path):
    names = [f"c{i}" for i in range(10000)]
    (tmp_path / "wide.csv").write_text(",".join(names) + "\n" + ",".join("1" * 10000) + "\n")
    done = run("play", tmp_path / "wide.csv", "--ignore", ",".join(names[9000:]), ulimit=A_GIGABYTE)
    assert "in 9000 dimensions" in done.stdout
