"""The default rule and its parts, written out plainly. NaN marks an input as absent."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from models.combine.tables import slopes


def least_on_simplex(a, b):
    """Minimises ½ wᵀAw + ⟨b, w⟩ by trying every face."""
    found = []
    for face in (list(f) for n in range(len(b)) for f in combinations(range(len(b)), n + 1)):
        u, v = np.linalg.solve(a[face][:, face], np.c_[np.ones(len(face)), b[face]]).T
        w = np.zeros(len(b))
        w[face] = (1 + v.sum()) / u.sum() * u - v
        found += [w] if (w >= 0).all() else []
    return min(found, key=lambda w: w @ a @ w / 2 + b @ w)


def deviations(x, forecast):
    """What only rounding sets apart is a tie."""
    d = np.nan_to_num(x - forecast)
    return np.where(abs(d) > 1e-11, d, 0)


def mix(weights, x):
    present = ~np.isnan(x)
    return np.average(x[present], weights=weights[present] if weights[present].any() else None)


class Hedge:
    """AdaHedge with λ = Δ/scale."""

    def __init__(self, priors, scale=1):
        self.priors, self.scale, self.regrets = np.array(priors), scale, np.zeros(len(priors))
        self.gaps = self.variance = self.widest = self.squares = self.lateness = self.last = 0

    def weights(self, present):
        lag = np.where(present, self.regrets - self.regrets[present].max(), 0)
        w = present * self.priors * np.exp(lag * self.scale / self.gaps if self.gaps else 0)
        return w / w.sum()

    def forecast(self, x):
        return mix(self.weights(~np.isnan(x)), x)

    def learn(self, gains, present):
        w, r = self.weights(present)[present], gains[present]
        self.last = rate = self.gaps / self.scale
        softened = rate * np.log(w @ np.exp((r - r.max()) / rate)) if rate else 0
        self.gaps += max(r.max() + softened, 0)
        self.regrets += gains
        self.variance += w @ r**2
        self.widest = max(self.widest, np.ptp(r))
        self.squares += np.ptp(r) ** 2 / 4
        self.lateness += max(w @ r, 0)


class Poly:
    def __init__(self, memory):
        self.keep, self.regrets, self.squares, self.largest = 1 - 1 / memory, 0, 0, 0

    def forecast(self, x):
        if not self.largest:
            return np.nanmean(x)
        return mix(np.maximum(self.regrets, 0) / (self.squares + self.largest), x)

    def learn(self, d, miss, slope, importance):
        r = -slope[:, None] * d
        self.regrets = self.keep * self.regrets + r.sum(0)
        self.squares = self.keep * self.squares + (r**2).sum(0)
        self.largest = max(self.keep * self.largest, (r**2).max())


class LeastSquares:
    def __init__(self, memory):
        self.keep, self.rows, self.misses, self.moments = 1 - 1 / memory, 0, 0, 0
        self.term, self.updates, self.standing = min(memory / 4, 64), 0, {}

    def forecast(self, x):
        if not self.rows:
            return np.nanmean(x)
        present = np.flatnonzero(~np.isnan(x))
        weights = self.standing.get(tuple(present))
        return (self.solve(present) if weights is None else weights) @ x[present]

    def renew(self, x):
        self.updates += 1
        if self.updates >= 256 and self.updates % self.term == 0:
            present = np.flatnonzero(~np.isnan(x))
            self.standing = {tuple(present): self.solve(present)}

    def solve(self, present):
        matrix, cross = self.moments[present][:, present], self.moments[-1, present]
        ridge = self.moments[-1, -1] / self.rows + 1e-6 * matrix.trace()
        return least_on_simplex(matrix + ridge * np.eye(len(present)), cross)

    def learn(self, d, miss, slope, importance):
        self.rows = self.keep * self.rows + len(miss)
        self.misses = self.keep * self.misses + abs(miss).sum()
        both, weights = np.c_[d, miss], importance / (abs(miss) + self.misses / self.rows)
        self.moments = self.keep * self.moments + (weights * both.T) @ both


def panel(experts, *memories):
    kinds = (LeastSquares, Poly) if experts <= 100 else (Poly,)
    return [kind(memory) for memory in memories for kind in kinds]


class Default:
    def __init__(self, experts, loss):
        self.loss, self.tried = loss, np.zeros(experts, bool)
        self.shared = panel(experts, 4, 16, 64, np.inf)
        self.own = defaultdict(lambda: panel(experts, 16, np.inf))
        self.outcomes, self.widest = defaultdict(list), defaultdict(float)
        self.blender, self.guard = None, Hedge([1] + [1e-5] * experts)

    def screen(self, x, series):
        known = self.outcomes[series]
        values = np.r_[x[~np.isnan(x)], known[-1:]]
        centre = np.median(values)
        spread = max(np.median(abs(values - centre)), self.widest[series])
        reach = max(4 * spread, np.nanmax(abs(x - centre)))
        wild = abs(x - centre) > 20 * spread
        return np.where(wild, np.nan, x), centre, reach

    def forecast(self, x, series, place):
        """Returns the notes that `learn` takes, with the forecast as "value"."""
        x, centre, reach = self.screen(x, series)
        weighed = np.where(self.tried, x, np.nan)
        weighed = x if np.isnan(weighed).all() else weighed
        learners = self.shared + (self.own[place] if place else [])
        candidates = np.array([np.nanmean(weighed), *(c.forecast(weighed) for c in learners)])
        self.blender = self.blender or Hedge(np.ones(len(candidates)))
        inputs = np.r_[self.blender.forecast(candidates), x]
        notes = {"series": series, "centre": centre, "reach": reach, "learners": learners}
        return notes | {
            "candidates": candidates,
            "inputs": inputs,
            "value": self.guard.forecast(inputs),
        }

    def gains(self, inputs, forecast, outcome):
        return -slopes(self.loss, forecast, outcome) * deviations(inputs, forecast)

    def teach_candidates(self, rows, tamed):
        lessons = defaultdict(list)
        for row, y in zip(rows, tamed, strict=True):
            for learner, f in zip(row["learners"], row["candidates"][1:], strict=True):
                d, slope = deviations(row["inputs"][1:], f), slopes(self.loss, f, y)
                if d.any():
                    lessons[learner] += [(d, f - y, slope, self.loss == "squared" or abs(slope))]
        for learner, taught in lessons.items():
            learner.learn(*map(np.array, zip(*taught, strict=True)))
            if isinstance(learner, LeastSquares):
                learner.renew([r for r in rows if learner in r["learners"]][-1]["inputs"][1:])

    def learn(self, rows, outcomes):
        pairs = list(zip(rows, outcomes, strict=True))
        tamed = [r["centre"] + np.clip(y - r["centre"], -r["reach"], r["reach"]) for r, y in pairs]
        self.teach_candidates(rows, tamed)
        gains = 0
        for row, y in zip(rows, tamed, strict=True):
            gains += self.gains(row["candidates"], row["inputs"][0], y)
            self.outcomes[row["series"]].append(y)
            self.widest[row["series"]] = max(self.widest[row["series"]], abs(y - row["centre"]))
        self.blender.learn(gains, np.full(len(gains), True))
        awake = ~np.isnan([row["inputs"] for row in rows]).all(0)
        self.guard.learn(sum(self.gains(r["inputs"], r["value"], y) for r, y in pairs), awake)
        self.tried |= awake[1:]

    def certificate(self):
        guard, factor = self.guard, 1 + np.log(1e5 + self.tried.sum())
        return {
            "linearized_regret": guard.regrets[1:][self.tried].max(),
            "bound": factor * guard.gaps,
            "worst_case_bound": factor
            * (guard.variance**0.5 + 5 * guard.widest / 3 + guard.lateness),
        }
