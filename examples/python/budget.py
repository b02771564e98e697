"""Pace a budget: take each offer whose value per cost beats a price, and learn the price."""

import numpy as np
from numpy.typing import NDArray

import bregman

Array = NDArray[np.float64]


def pace(values: Array, costs: Array, budget: float) -> tuple[Array, Array, float]:
    """Return what was taken, the price after each offer, and the most that any plan can earn."""
    # Under entropy the price moves by factors, so its unit does not matter.
    pacer = bregman.MirrorDescent(set="box:0,inf", map="entropy", start=[values[0] / costs[0]])
    taken, prices = np.zeros(len(costs)), np.zeros(len(costs))
    left = budget
    # Weak duality: at any price m, no plan earns more than m·budget + Σ max(0, value − m·cost).
    trial_prices = values[0] / costs[0] * 2 ** (np.arange(-160, 160) / 8)
    ceilings = trial_prices * budget
    for t, (value, cost) in enumerate(zip(values, costs, strict=True)):
        taken[t] = value / cost >= pacer.decision[0] and cost <= left
        pacer.update([left / (len(costs) - t) - taken[t] * cost])  # overspending raises the price
        prices[t] = pacer.decision[0]
        left -= taken[t] * cost
        ceilings += np.maximum(0, value - trial_prices * cost)
    return taken, prices, ceilings.min()


values, costs = np.random.default_rng(0).lognormal(size=(2, 10_000))
budget = 1600
taken, prices, most = pace(values, costs, budget)

print(f"spent {taken @ costs:.1f} of {budget}")
print(f"earned {taken @ values:.0f}; no plan earns more than {most:.0f}")
