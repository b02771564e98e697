"""The default rule against a slow version in doubles. src/learners/linear/mix.c has the symbols.

That version has no fresh starts, so these data begin with no wild value.
"""

import numpy as np
import pytest

from linear_support import LOSSES, make_data, results, table_of, weights_of, write
from support import run

RATES = np.array([0.25, 1, 4, 16, 64, 256])
STEADY, FASTEST, AVERAGE, SAFEGUARD = 1, 5, 6, 7
PINBALLS = {"absolute": (0.5, 2), "pinball:0.9": (0.9, 1)}


def ratio(a, b):
    return np.divide(a, b, out=np.zeros(np.broadcast(a, b).shape), where=b > 0)


def judge(loss, p, y):
    """The loss, its gradient and the damping at each column of p, whose rows are the classes."""
    if loss == "softmax":
        gradient = np.exp(p) / np.exp(p).sum(0) - (np.arange(1, 4) == y)[:, None]
        return np.log(np.exp(p).sum(0)) - p[y - 1], gradient, -gradient[y - 1] / 8
    if loss in PINBALLS:
        tau, factor = PINBALLS[loss]
        slope = factor * ((p > y) * (1 - tau) - (p < y) * tau)
        return (slope * (p - y))[0], slope, ratio(factor / 2, abs(p - y))[0]
    if loss == "poisson":
        value = np.exp(p) - y + y * (np.log(y or 1) - p)
        return value[0], np.exp(p) - y, np.maximum(np.exp(p), y)[0]
    if loss == "logistic":
        wrong = 1 / (1 + np.exp(y * p))
        return np.log1p(np.exp(-y * p))[0], -y * wrong, wrong[0] / 8
    if loss == "hinge":
        return np.maximum(1 - y * p, 0)[0], -y * (y * p < 1), np.full(p.shape[1], 0.5)
    return (p[0] - y) ** 2, 2 * (p - y), np.full(p.shape[1], 2.0)


class Slow:
    def __init__(self, loss, width):
        self.loss, self.clips = loss, loss == "squared" or loss in PINBALLS
        self.n, self.G, self.mu, self.s, self.S = np.zeros((5, width))
        self.centred = np.zeros(width, bool)
        self.v = np.zeros((width, 3 if loss == "softmax" else 1, 8))  # θ is the last
        self.rows = self.t = self.N = self.lead = self.total = 0
        self.mean = self.low = self.high = self.worst = self.sigma = 0
        self.origin = self.M = self.phi = 0
        self.kappa, self.U = 1, 0.5 if loss == "squared" else 1
        self.R, self.V, self.regrets, self.allowances = np.zeros((4, 8))
        self.pi = np.eye(8)[STEADY]

    def level(self):
        return self.mean or 1 / (self.rows + 1)

    def offset(self):
        return np.log(self.level()) if self.loss == "poisson" else self.mean

    def saved(self):
        return self.v[:, :, AVERAGE if self.lead >= 0 else STEADY]

    def learn(self, x, y, h):
        if self.rows > 0:
            self.total += h * self.play(x, y, h)
            return
        self.total = h * judge(self.loss, np.zeros((self.v.shape[1], 1)), y)[0][0]
        self.centred[1:] = x[1:] != 0
        if self.clips or self.loss == "poisson":
            self.mean = self.low = self.high = y
        if self.loss == "poisson":
            self.U = 1 / self.level()
        self.origin, self.kappa = self.offset(), h * np.count_nonzero(x)
        self.play(x, y, h)

    def drop_rare_centres(self, x):
        for i in np.flatnonzero(self.centred & (x == 0) & (self.n <= self.t / 4)):
            self.s[i] = max(self.s[i], abs(self.mu[i]))
            self.v[0, :, :SAFEGUARD] -= self.v[i, :, :SAFEGUARD] * ratio(self.mu[i], self.s[i])
            self.mu[i], self.centred[i] = 0, False

    def measure(self, x, known, h):
        """Returns z and x/S, and brings each feature's counts and scales up to date."""
        self.mu = np.where(self.centred & (self.n == 0), x, self.mu)
        distance = known * (x - self.mu)
        z = ratio(distance, np.maximum(self.s, abs(distance)))
        move = np.where(self.s > 0, np.clip(distance, -4 * self.s, 4 * self.s), distance)
        s, largest = np.maximum(self.s, abs(move)), np.maximum(self.S, abs(x))
        self.G = self.G * ratio(self.s, s) ** 2 + h * z * z
        self.v[:, :, SAFEGUARD] *= ratio(self.S, largest)[:, None]
        self.s, self.S, self.n = s, largest, self.n + h * (x != 0)
        self.mu += self.centred * move * h / self.t
        return z, ratio(x, largest)

    def limit(self, p, y, h):
        expected = np.exp(p) if self.loss == "poisson" else p
        if self.low < self.high and self.worst > 0:
            y = np.clip(y, expected - 4 * self.worst, expected + 4 * self.worst)
        miss = abs(y - expected)
        if self.loss in PINBALLS and miss > 0 == self.worst:
            self.U = miss / PINBALLS[self.loss][1]
        self.mean += (y - self.mean) * h / self.t
        self.sigma += (miss - self.sigma) * h / self.t
        self.worst, self.low, self.high = max(self.worst, miss), min(self.low, y), max(self.high, y)
        return y

    def unit(self):
        if self.loss in PINBALLS:
            return self.sigma / PINBALLS[self.loss][1]
        return {"squared": 0.5, "poisson": 1 / self.level()}.get(self.loss, 1)

    def descend(self, z, moving, p, y, h):
        a = np.outer(ratio(np.sqrt(self.n), self.G), np.ones(6))
        self.N += h * (a[:, 0] * z * z) @ np.sqrt(self.n)
        a[0, FASTEST] *= 64
        e = h * RATES * self.unit() * np.sqrt(self.rows / self.N) * (self.rows > 1)
        _, g, c = judge(self.loss, p[:, :6], y)
        self.v[:, :, :6] -= (a * z[:, None])[:, None] * (e * g / (1 + e * c * (z * z @ a)))
        if self.pi[:6].any():
            target = self.v[:, :, :6] @ self.pi[:6] / self.pi[:6].sum()
            pull = moving * 4 * h / np.maximum(self.n, 4 * h)
            self.v[:, :, AVERAGE] += pull[:, None] * (target - self.v[:, :, AVERAGE])

    def reweigh(self, r):
        self.phi += min(8, (r * r / (self.V + self.M + 1e-300)).sum())
        self.R, self.V, self.M = self.R + r, self.V + r * r, max(self.M, max(r * r) / 64)
        weights = ratio(np.maximum(self.R, 0), self.V + self.M)
        self.pi = weights / weights.sum() if weights.any() else self.pi

    def play(self, x, y, h):
        self.t += h
        self.drop_rare_centres(x)
        stiffness = np.sqrt(self.kappa * (self.kappa + self.n / 16)) / self.U
        known, x = ~np.isnan(x), np.nan_to_num(x)
        z, scaled = self.measure(x, known, h)
        raw = self.offset() + np.tensordot(z, self.v, 1)
        seen = np.clip(raw, self.low, self.high) if self.clips else raw.copy()
        if self.loss == "poisson" and self.high > 0:
            seen = np.minimum(raw, np.log(2 * self.high))
        seen[:, SAFEGUARD] = self.origin - (scaled / stiffness) @ self.v[:, :, SAFEGUARD]
        mixed = seen[:, :1] + ((seen - seen[:, :1]) @ self.pi)[:, None]
        self.rows += 1

        (loss,), true_gradient, _ = judge(self.loss, mixed, y)
        self.regrets += h * (loss - judge(self.loss, seen, y)[0])
        if self.clips or self.loss == "poisson":
            y = self.limit(mixed.item(), y, h)
        g = h * judge(self.loss, mixed, y)[1][:, 0]
        hidden = h * true_gradient[:, 0] - g
        self.allowances += hidden @ (mixed - seen)
        losses = judge(self.loss, seen, y)[0]
        self.lead += h * (losses[STEADY] - losses[AVERAGE])

        self.descend(z, known & (self.centred | (x != 0)), raw, y, h)
        self.v[:, :, SAFEGUARD] += np.outer(scaled, g)
        self.reweigh(g @ (mixed - seen))
        self.kappa = max(self.kappa, h * scaled @ scaled)
        if self.loss == "poisson" and y > 0:
            self.U = min(self.U, 1 / y)
        self.centred[1:] |= ((x != 0) & (self.n > self.t / 2))[1:]
        return loss

    def mixer_bounds(self):
        return np.sqrt((self.V + self.M) * self.phi)


def merged(shards):
    def of(name):
        return np.array([getattr(shard, name) for shard in shards])

    slow = Slow(shards[0].loss, len(shards[0].n))
    for name in "n", "t", "N", "sigma":
        setattr(slow, name, of(name).mean(0))
    for name in "s", "S", "centred", "high", "worst", "kappa":
        setattr(slow, name, of(name).max(0))
    slow.low, slow.U, slow.rows = of("low").min(), of("U").min(), np.ceil(of("rows").mean())
    slow.mean, slow.mu = (np.average(of(name), 0, of("t")) for name in ("mean", "mu"))
    slow.G = ratio((of("G") * of("s") ** 2).mean(0), slow.s**2)
    for shard in shards:
        factor = ratio(shard.n, of("n").sum(0)) * ratio(slow.s, shard.s)
        slow.v[:, :, :SAFEGUARD] += (factor[:, None] * shard.saved())[:, :, None]
    slow.origin = slow.offset()
    return slow


def awkward_data(loss, rows=120):
    """Features that are common, become rare, become common, grow, or have gaps; one wild label."""
    random = np.random.default_rng(1)
    x, y = make_data(loss, rows)
    x = np.c_[np.ones(rows), x + np.sign(x) / 4, random.uniform(1, 2, (rows, 2))] + [
        0,
        9,
        0,
        0,
        0,
        0,
    ]
    x[6:, 2] *= random.random(rows - 6) < 0.08
    x[:10, 3] = 0
    x[40:, 4] *= 7
    x[random.random(rows) < 0.2, 5] = np.nan
    x[[0, 35], 5] = 1  # a blank is a feature once its column has had a value, in each shard
    x = np.c_[x, np.isnan(x[:, 5])]
    if loss not in ("logistic", "hinge", "softmax"):
        y[70] = 40
    return x, y, random.choice([0.5, 1, 3], rows)


def table(path, x, y, h):
    rows = zip(y.tolist(), h.tolist(), *x[:, 1:6].T.tolist(), strict=True)
    lines = [",".join(map(repr, row)).replace("nan", "") + "\n" for row in rows]
    return write(path, ["y,h,a,b,c,d,e\n", *lines])


def options_for(loss):
    classes = ["--classes", "1,2,3"] if loss == "softmax" else []
    return ["--loss", loss, *classes, "--weight", "h", "--shuffle", "no"]


def follow(slow, x, y, h):
    """The loss, the regret and its bound after each row."""
    figures = []
    for row in zip(x, y.tolist(), h, strict=True):
        before = slow.total
        slow.learn(*row)
        best = slow.regrets.argmax()
        bound = slow.mixer_bounds()[best] + slow.allowances[best]
        figures.append([(slow.total - before) / row[2], slow.regrets[best], bound])
    return np.array(figures)


def traced(path, *keys):
    return np.array([[float(row[key]) for key in keys] for row in table_of(path.read_text())])


def close_to(expected):
    return pytest.approx(expected, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("loss", LOSSES)
def test_each_round_and_the_saved_weights(tmp_path, loss):
    data, slow = awkward_data(loss), Slow(loss, 7)
    trace, model = tmp_path / "trace.csv", tmp_path / "model"
    path = table(tmp_path / "data.csv", *data)
    run("learn", path, *options_for(loss), "--trace", trace, "--save", model)
    found = traced(trace, "loss", "learning_rates_regret", "learning_rates_bound")
    assert found == close_to(follow(slow, *data))
    if loss != "softmax":
        found = [weights_of(model)[name] for name in [*"abcde", "e=(missing)"]]
        assert found == close_to((slow.saved()[:, 0] / slow.s)[1:])


def test_the_saved_model_extrapolates_along_centred_features_alone(tmp_path):
    data, slow = awkward_data("squared"), Slow("squared", 7)
    path = table(tmp_path / "data.csv", *data)
    run("learn", path, *options_for("squared"), "--save", tmp_path / "model")
    follow(slow, *data)
    assert slow.centred.tolist() == [False, True, False, True, True, True, False]
    z = np.nan_to_num(np.array([1, 500, -500, 0, 3, np.nan, 1]) - slow.mu) / slow.s
    z[2] = -1
    (row,) = results("predict", tmp_path / "model", stdin="a,b,c,d,e\n500,-500,0,3,\n")
    assert float(row["prediction"]) == close_to(slow.offset() + z @ slow.saved()[:, 0])


@pytest.mark.parametrize("loss", ["absolute", "softmax", "poisson"])
def test_learning_on_from_merged_shards(tmp_path, loss):
    data, shards = awkward_data(loss), {}
    for name, rows in {"early": slice(35), "late": slice(35, 90)}.items():
        part, shards[tmp_path / name] = [column[rows] for column in data], Slow(loss, 7)
        path = table(tmp_path / "part.csv", *part)
        run("learn", path, *options_for(loss), "--save", tmp_path / name)
        follow(shards[tmp_path / name], *part)
    run("merge", *shards, "--save", tmp_path / "model")
    rest, trace = [column[90:] for column in data], tmp_path / "trace.csv"
    path = table(tmp_path / "rest.csv", *rest)
    run("learn", path, "--load", tmp_path / "model", "--shuffle", "no", "--trace", trace)
    expected = follow(merged(list(shards.values())), *rest)
    assert traced(trace, "loss") == close_to(expected[:, :1])
