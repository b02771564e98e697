"""Time stamps and counts above 2²⁴ keep their digits, though the weights are floats."""

import numpy as np
import pytest

from linear_support import make_data, predictions, write
from support import run_json


def arguments_for(path, level, bits):
    """The first and the last feature lie around the level. With 5 bits the last shares a slot."""
    x, y = make_data("logistic", 2000)
    x = (x * 4).round() + np.array([level, 0, level])
    lines = [",".join(map(repr, row)) + "\n" for row in np.c_[y, x].tolist()]
    return x, y, ["learn", write(path, ["y,a,b,c\n", *lines]), "-b", bits]


@pytest.mark.parametrize("bits", [18, 5])
@pytest.mark.parametrize("level", [2**24 - 3, 1.7e9, 1.7e12])
def test_a_level_changes_little_and_the_bound_stays_above_the_tangents(tmp_path, level, bits):
    x, y, arguments = arguments_for(tmp_path / "data.csv", level, bits)
    p, summary = predictions(*arguments), run_json(*arguments)
    near = run_json(*arguments_for(tmp_path / "near.csv", 1000, bits)[2])
    assert summary["mean_loss"] == pytest.approx(near["mean_loss"], rel=1e-3)
    assert summary["mean_loss"] < 0.75 * summary["baselines"]["constant"]

    box, g = summary["certificate"]["box"], p - (y > 0)
    centres, radii = np.array([[item["centre"], *item["radius"]] for item in box["features"]]).T
    tangents = g @ (np.log(p / (1 - p)) - box["level"][0]) + box["level_radius"] * abs(g.sum())
    tangents += abs(g @ (x - centres)) @ radii
    bound = summary["certificate"]["bound"]
    assert bound >= tangents
    if bits == 18:
        assert bound <= tangents * (1 + level / 1e12)  # the allowance for rounding
