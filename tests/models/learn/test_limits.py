"""At each limit the job fits in 1 GB, and past it the refusal names the cause."""

import pytest

from support import A_GIGABYTE, run

pytestmark = pytest.mark.release_only


def words(count):
    return " ".join(f"w{i}" for i in range(count))


def errors_of(folder, text, options, status):
    (folder / "data.vw").write_text(text)
    arguments = "learn", "data.vw", *options.split(), "--quiet"
    return run(*arguments, status=status, cwd=folder, ulimit=A_GIGABYTE).stderr


@pytest.mark.parametrize(
    ("features", "options"),
    [(4471, "-q ::"), (200_000, "--ngram 8"), (20_000, "-b 23"), (3, "-b 28")],
)
def test_within_a_limit(tmp_path, features, options):
    assert not errors_of(tmp_path, f"1 | {words(features)}\n0 | a\n", options, 0)


def test_the_longest_line_with_the_most_features(tmp_path):
    line = "1 | " + "a " * ((16 << 20) // 2 - 2)
    assert not errors_of(tmp_path, f"0 | b\n{line}\n", "", 0)
    assert "line 2: the line is longer" in errors_of(tmp_path, f"0 | b\n{line}a\n", "", 1)


@pytest.mark.parametrize(
    ("features", "options", "named"),
    [
        (4472, "-q ::", "10001628 crosses"),
        (20_000, "-b 28", "--bits 28 the weights can take 17.2 GB"),
        (20_000, "--classes " + ",".join(map(str, range(200))), "so many classes"),
    ],
    ids=["crosses", "bits", "classes"],
)
def test_past_a_limit(tmp_path, features, options, named):
    assert named in errors_of(tmp_path, f"1 | {words(features)}\n0 | a\n", options, 1)


def test_one_class_too_many(tmp_path):
    text = "".join(f"c{i} 0 |\n" for i in range(10_001))
    assert "line 10001" in errors_of(tmp_path, text, "--loss softmax --rule adagrad", 1)
