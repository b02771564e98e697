"""Models of version 1 predict as they did, and the plain rules' go on as if saved by this version.

Those in version_1/ must not be made again. The plain rules' are of the first 20 of these rows.
"""

from pathlib import Path

import pytest

from linear_support import predictions
from support import run, run_json

KEPT = Path(__file__).with_name("version_1")
ROWS = [f"c{t % 3} | a:{t % 5 - 1} b{t % 4}:{1 + t % 3}\n" for t in range(40)]
OPTIONS = {
    "adagrad": "--rule adagrad --set all",
    "adagrad-box": "--rule adagrad --set box:-1,1",
    "ogd": "--rule ogd --set ball:1",
}


@pytest.mark.parametrize("name", OPTIONS)
def test_a_model_goes_on_from_where_it_was(name):
    options = [*OPTIONS[name].split(), "--loss", "softmax", "--shuffle", "no"]
    whole = run_json("learn", *options, stdin="".join(ROWS))
    rest = run_json("learn", "--load", KEPT / f"{name}.bregman", stdin="".join(ROWS[20:]))
    for key in "weight", "effect":
        expected = [item[key] for item in whole["heaviest"]]
        assert [item[key] for item in rest["heaviest"]] == pytest.approx(expected)
    for key in ("linearized_regret", "bound") if name != "adagrad" else ():
        assert rest["certificate"][key] == pytest.approx(whole["certificate"][key])


def test_a_model_follows_a_heavy_tail_as_it_did_until_it_learns(tmp_path):
    """Of its 2,000 rows, three had an `a` of 12, 40 and 150, and the others one from 1 to 5."""
    kept, rows = KEPT / "tail.bregman", "| a:2\n| a:-30\n| a:-60\n"
    released = [0.069814092, 1.5470592e-37, 5.4201045e-71]
    run("learn", "--load", kept, "--save", tmp_path / "saved", stdin=rows)
    run("merge", kept, kept, "--save", tmp_path / "merged")
    for model in kept, tmp_path / "saved", tmp_path / "merged":
        assert predictions("predict", model, stdin=rows) == pytest.approx(released, 1e-4, 0)
    run("learn", "--load", kept, "--save", tmp_path / "learned", stdin="1 | a:4\n")
    _, far, farther = predictions("predict", tmp_path / "learned", stdin=rows)
    assert far == farther
