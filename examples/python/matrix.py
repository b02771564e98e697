"""Complete a matrix of low rank from some of its entries, on a ball of the nuclear norm."""

import numpy as np
from numpy.typing import NDArray

import bregman

SIDE, RADIUS = 20, 32
draws = np.random.default_rng(0)
truth = (draws.normal(size=(SIDE, 2)) @ draws.normal(size=(2, SIDE))).ravel()
seen = draws.random(SIDE**2) < 0.5


def best_of_rank_one(z: NDArray[np.float64]) -> NDArray[np.float64]:
    """Only the top singular pair is used: for a large matrix, scipy's `svds` finds it alone."""
    left, _, right = np.linalg.svd(z.reshape(SIDE, SIDE))
    return -RADIUS * np.outer(left[:, 0], right[0]).ravel()


ball = bregman.Set(minimize_linear=best_of_rank_one, diameter=2 * RADIUS)
learner = bregman.MirrorDescent(SIDE**2, set=ball, loss="unknown")
for _ in range(2000):
    learner.update(seen * (learner.decision - truth))  # the gradient of the squared error

filled = learner.decision
error = np.linalg.norm((filled - truth)[~seen]) / np.linalg.norm(truth[~seen])
print(f"from {seen.sum()} entries, the other {(~seen).sum()} are off by {error:.0%}")
