"""Route across a grid whose delays are unknown. The set of routes is given by shortest paths."""

import numpy as np
from numpy.typing import NDArray

import bregman

SIDE = 6
nodes = [(i, j) for i in range(SIDE) for j in range(SIDE)]
edges = [((i, j), to) for i, j in nodes for to in [(i + 1, j), (i, j + 1)] if to in nodes]


def shortest_path(lengths: NDArray[np.float64]) -> NDArray[np.float64]:
    """1 on each of its edges. Lengths may be negative, which rules out Dijkstra's method."""
    best: dict[tuple[int, int], tuple[float, list[int]]] = {nodes[0]: (0, [])}
    for edge, (tail, head) in enumerate(edges):
        via = best[tail][0] + lengths[edge], [*best[tail][1], edge]
        best[head] = min(best.get(head, via), via)
    return np.isin(range(len(edges)), best[nodes[-1]][1]).astype(float)


# A decision is the share of the traffic on each edge. Two paths differ in at most 20 edges.
routes = bregman.Set(minimize_linear=shortest_path, diameter=np.sqrt(4 * (SIDE - 1)))
draws = np.random.default_rng(0)
delays = draws.uniform(0, draws.uniform(0, 4, len(edges)), (5000, len(edges)))
result = bregman.MirrorDescent(set=routes).run(delays)

print(f"mean delay {result.mean_loss:.2f}; on the best path {result.baselines.best_fixed:.2f}")
print(f"regret {result.certificate.regret:.0f} <= bound {result.certificate.bound:.0f}")
