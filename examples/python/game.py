"""Solve a zero-sum game by letting two learners play it. Their regrets certify the answer."""

import numpy as np

import bregman

pays = np.random.default_rng(0).uniform(-1, 1, (20, 30))  # what the row pays the column
row = bregman.MirrorDescent(20, rule="optimistic")
column = bregman.MirrorDescent(30, rule="optimistic")

gaps = {}
for t in range(1, 4097):
    x, y = row.decision, column.decision
    row.update(pays @ y)
    column.update(-x @ pays)
    if t.bit_count() == 1:
        # Against the average strategies, the two best replies differ by just this.
        gaps[t] = sum(player.summary().certificate.regret for player in (row, column)) / t

x, y = row.summary().average, column.summary().average
print(f"the value is {x @ pays @ y:.4f}, to within {gaps[t]:.4f}")
