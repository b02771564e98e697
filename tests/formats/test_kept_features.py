"""States of version 2, with the parts that version 1 lacks, go on as they did when written."""

import csv
import json
from functools import partial
from pathlib import Path

import pytest

from support import run

KEPT = Path(__file__).with_name("2") / "features"
GOING_ON = json.loads((KEPT / "going-on.json").read_text())


def cells(output, number=float):
    def value(cell):
        try:
            return number(float(cell))
        except ValueError:
            return cell

    return [value(cell) for row in csv.reader(output.splitlines()) for cell in row]


@pytest.mark.parametrize("state", sorted(KEPT.glob("*.bregman")), ids=lambda path: path.stem)
def test_a_kept_state_gives_the_rows_that_it_gave(state):
    case = GOING_ON[state.stem]
    done = run(*case["command"].split(), "-", "--load", state, "-o", "-", stdin=case["rows"])
    assert len(done.stdout.splitlines()) > 4
    assert cells(done.stdout) == cells(case["output"], partial(pytest.approx, rel=1e-4, abs=1e-6))
