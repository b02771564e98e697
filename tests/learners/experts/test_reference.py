"""The default rule against a slow implementation of its first design."""

import importlib.util

import numpy as np
import pytest
from numpy.testing import assert_allclose

from learners.experts.definitions import Leash
from models.combine.tables import as_probabilities, history
from support import SHARED, needs_shared

pytestmark = needs_shared


@pytest.fixture
def reference():
    spec = importlib.util.spec_from_file_location("slow", SHARED / "reference/combine_next.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def reward_merit(reference):
    """Its leashes grow with age alone."""

    class Combiner(reference.Combiner):
        def __init__(self, experts, loss):
            super().__init__(experts, loss)
            self.leash = Leash(experts)

        def forecast(self, row):
            ages, self.age = self.age, 12 * self.leash.lengths()
            super().forecast(row)
            self.age = ages

        def learn(self, rows):
            super().learn(rows)
            typical, scaled = np.median([r.spread for r in rows if r.spread < np.inf] or [1]), []
            for r in rows:
                factor = typical / r.spread if r.spread < np.inf else 1
                y = np.clip(r.y, r.centre - r.reach, r.centre + r.reach)
                loss = f"pinball:{r.tau}" if r.tau else self.loss
                scaled += [(loss, factor * r.x, factor * r.candidates, factor * y)]
            self.leash.ages = self.age
            self.leash.learn(scaled)

    reference.Combiner = Combiner


def assert_agreement(result, rows, combiner):
    assert_allclose(result.forecasts, [row.published for row in rows], rtol=1e-7, atol=1e-9)
    for key, value in combiner.certificate().items():
        assert result.summary["certificate"][key] == pytest.approx(value), key


@pytest.mark.parametrize("name", ["m3_monthly", "tourism_quarterly"])
def test_on_panels_that_have_no_outsize_row(combine, reference, name):
    path = SHARED / f"data/panels/{name}.csv.gz"
    reward_merit(reference)
    rows = reference.read(str(path))
    assert_agreement(combine(None, str(path)), rows, reference.play(rows, "squared"))


@pytest.mark.parametrize(
    ("shape", "loss", "delay"),
    [
        ({"experts": 120, "times": 20}, "squared", 0),
        ({"series": "AB"}, "absolute", 2),
        ({"series": "ABC", "levels": (0.2, 0.8), "times": 20}, "pinball", 0),
        ({"per_day": 4}, "percentage", 0),
        ({}, "log", 1),
    ],
)
def test_on_tables_with_gaps_and_bad_cells(combine, reference, tmp_path, shape, loss, delay):
    table, block = history(1, absent=0.15, **shape), "day" if "per_day" in shape else ""
    if loss == "log":
        table = as_probabilities(table)
    else:
        table[15]["e1"], table[17]["y"], table[5]["y"] = 1e9, 500, None
    result = combine(table, f"--loss {loss} --delay {delay} --block {block or 1}")
    reward_merit(reference)
    rows = reference.read(str(tmp_path / "in.csv"), block=block)
    assert_agreement(result, rows, reference.play(rows, loss, delay))
