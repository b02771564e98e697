"""The plain rules' models of version 1 go on as if this version had saved them.

Those in version_1/ were saved from the first 20 of these rows, and must not be made again.
"""

from pathlib import Path

import pytest

from support import run_json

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
