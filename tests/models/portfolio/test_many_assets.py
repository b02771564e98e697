"""Online Newton Step with so many assets that descent takes the place of active sets,
and the rows of its matrix fall behind."""

import numpy as np
import pytest

from models.combine.tables import matrix

NAMES = [f"a{k}" for k in range(310)]


@pytest.mark.parametrize(("usual", "first"), [(3e-4, 3e-4), (0.02, 0.02), (3e-4, 0.4)])
def test_each_round_meets_the_conditions_for_a_minimum(portfolio, usual, first):
    """The slope is level where a share is held, and no lower elsewhere."""
    spreads = np.r_[first, np.full(len(NAMES) - 1, usual)]
    relatives = np.exp(np.random.default_rng(0).normal(0, spreads, (36, len(NAMES))))
    rows = [dict(zip(NAMES, map(float, row), strict=True)) for row in relatives]
    shares = matrix(portfolio(rows, "--relatives").rows, NAMES)
    z = -relatives / (shares * relatives).sum(1, keepdims=True)
    for t, w in enumerate(shares[1:], 1):
        slope = w + z[:t].T @ (z[:t] @ w) + z[:t].sum(0) / 4
        assert w.sum() == pytest.approx(1, abs=1e-12)
        assert w.min() >= 0
        assert slope[w > 0].max() - slope.min() < 2e-9


def test_a_saved_state_holds_the_gradients_that_rows_lack(portfolio):
    relatives = np.exp(np.random.default_rng(0).normal(0, 0.05, (30, len(NAMES))))
    rows = [dict(zip(NAMES, map(float, row), strict=True)) for row in relatives]
    portfolio(rows[:21], "--relatives --save state")
    assert portfolio(rows[21:], "--load state").rows == portfolio(rows, "--relatives").rows[21:]
