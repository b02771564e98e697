"""The default rule and its parts, written out plainly. NaN marks an input as absent."""

from collections import defaultdict
from itertools import combinations
from types import SimpleNamespace

import numpy as np

from models.combine.tables import losses, slopes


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


class Leash:
    def __init__(self, experts):
        self.ages, self.record = np.zeros(experts), np.zeros((4, experts))
        self.candidates = np.zeros((2, 1))

    def lengths(self):
        own, median, gains, squares = self.record
        q, z = median / (own + 1e-100), gains / np.sqrt(squares + 1e-100)
        z = np.maximum(z, max(self.candidates[0] / np.sqrt(self.candidates[1] + 1e-100)))
        return self.ages / 12 * np.clip(np.maximum(q - 1, (z - 1) / 2), 1, 1e9)

    def hold(self, x):
        middle = np.nanmedian(x)
        reach = np.nanmean(abs(x - middle)) * self.lengths()
        return np.clip(x, middle - reach, middle + reach)

    def learn(self, rows):
        """Each row is its loss, forecasts, candidates and outcome. The ages count them."""
        levels = len({loss for loss, *_ in rows})
        on_trial = any((self.ages[~np.isnan(x)] <= 24).any() for _, x, *_ in rows)
        for loss, x, candidates, y in rows:
            middle = np.nanmedian(x)
            slope = slopes("absolute" if loss == "squared" else loss, middle, y) * (middle != y)
            gains = slope * (middle - x)
            entry = [
                losses(loss, x, y),
                losses(loss, middle, y) + 0 * x,
                gains,
                (levels * gains) ** 2,
            ]
            self.record += np.nan_to_num(entry) * (self.ages <= 24)
            gains = -slope * deviations(candidates, middle) * on_trial
            self.candidates = self.candidates + np.array([gains, (levels * gains) ** 2])


class Default:
    """A row's `loss` tells its quantile level too."""

    def __init__(self, experts):
        self.leash, self.shared, self.blender = Leash(experts), panel(experts, 4, 16, np.inf), None
        self.own = defaultdict(lambda: panel(experts, 16))
        self.outcomes, self.widest = defaultdict(list), defaultdict(float)
        self.guards = defaultdict(lambda: Hedge([1] + [1e-5] * experts))
        self.tried = defaultdict(lambda: np.zeros(experts, bool))

    def screen(self, x, series):
        values = np.r_[x[~np.isnan(x)], self.outcomes[series][-1:]]
        centre = np.median(values)
        spread = max(np.median(abs(values - centre)), self.widest[series])
        reach = max(4 * spread, np.nanmax(abs(x - centre)))
        x = np.where(abs(x - centre) > 20 * spread, np.nan, x)
        return SimpleNamespace(x=x, series=series, centre=centre, spread=spread, reach=reach)

    def forecast(self, x, loss, series, place):
        """Returns the notes that `learn` takes, with the forecast as `value`."""
        row = self.screen(x, (series, loss))
        row.loss, row.leashed = loss, self.leash.hold(row.x)
        row.learners = self.shared + (self.own[place, loss] if place else [])
        row.candidates = np.r_[np.nanmedian(row.x), [c.forecast(row.leashed) for c in row.learners]]
        self.blender = self.blender or Hedge(np.ones(len(row.candidates)))
        row.inputs = np.r_[self.blender.forecast(row.candidates), row.x]
        row.value = self.guards[loss].forecast(row.inputs)
        return row

    def teach_candidates(self, rows):
        lessons, gains = defaultdict(list), 0
        for row in rows:
            c, y = row.factor, row.factor * row.tame
            for learner, f in zip(row.learners, row.candidates[1:], strict=True):
                d, slope = c * deviations(row.leashed, f), slopes(row.loss, c * f, y)
                if d.any():
                    lessons[learner] += [(d, c * f - y, slope, row.loss == "squared" or abs(slope))]
            blend = row.inputs[0]
            gains -= slopes(row.loss, c * blend, y) * c * deviations(row.candidates, blend)
        for learner, taught in lessons.items():
            learner.learn(*map(np.array, zip(*taught, strict=True)))
            if isinstance(learner, LeastSquares):
                learner.renew([row for row in rows if learner in row.learners][-1].x)
        self.blender.learn(gains, np.full(len(gains), True))

    def learn(self, rows, outcomes):
        typical = np.median([row.spread for row in rows])
        for row, y in zip(rows, outcomes, strict=True):
            row.tame = np.clip(y, row.centre - row.reach, row.centre + row.reach)
            row.factor = typical / row.spread
            row.gains = -slopes(row.loss, row.value, y) * deviations(row.inputs, row.value)
            self.outcomes[row.series].append(row.tame)
            self.widest[row.series] = max(self.widest[row.series], abs(row.tame - row.centre))
        self.teach_candidates(rows)
        self.leash.ages += ~np.isnan([row.x for row in rows]).all(0)
        self.leash.learn(
            [(r.loss, r.factor * r.x, r.factor * r.candidates, r.factor * r.tame) for r in rows]
        )
        for loss in {row.loss for row in rows}:
            level = [row for row in rows if row.loss == loss]
            awake = ~np.isnan([row.inputs for row in level]).all(0)
            self.guards[loss].learn(sum(row.gains for row in level), awake)
            self.tried[loss] |= awake[1:]

    def certificate(self):
        total = 0
        for loss, tried in self.tried.items():
            guard, factor = self.guards[loss], 1 + np.log(1e5 + tried.sum())
            most_gaps = guard.variance**0.5 + 5 * guard.widest / 3 + guard.lateness
            total += np.r_[guard.regrets[1:][tried].max(), factor * guard.gaps, factor * most_gaps]
        return dict(zip(["linearized_regret", "bound", "worst_case_bound"], total, strict=True))
