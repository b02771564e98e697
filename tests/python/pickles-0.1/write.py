"""Wrote the pickles beside it, under release 0.1.0. Under any other it would spoil the test."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pandas as pd

import bregman

assert bregman.__version__ == "0.1.0"
rng = np.random.default_rng(0)
X = rng.normal(size=(60, 2)).round(2)
frame = pd.DataFrame({"age": X[:, 0], "city": np.where(X[:, 1] > 0, "Oslo", "Rome")})
dicts = frame.to_dict("records")

stream, kinds = bregman.OnlineClassifier(bits=6), bregman.OnlineClassifier(bits=6)
for row, (a, b) in zip(dicts, X.tolist(), strict=True):
    stream.learn_one(row, int(a + b > 0))
    kinds.learn_one(row, "low" if a < -0.5 else "high" if b > 0 else "middle")
estimators = {
    "matrix": (bregman.OnlineRegressor(bits=6).fit(X, X @ [1, 2]), X[:3].tolist()),
    "frame": (bregman.OnlineClassifier(bits=6).fit(frame, X.sum(axis=1) > 0), dicts[:3]),
    "stream": (stream, dicts[:3]),
    "kinds": (kinds, dicts[:3]),
}
kept = {
    name: (each, rows, getattr(each, "predict_proba", each.predict)(rows).tolist())
    for name, (each, rows) in estimators.items()
}
kept["unfitted"] = bregman.OnlineRegressor(bits=6)

for name, context in ("bandit", None), ("contextual", {"city": "Oslo"}):
    bandit = bregman.Bandit(seed=1)
    for _ in range(200):
        decision = bandit.decide(["a", "b"], context)
        bandit.reward(decision.id, float(decision.arm == "b"))
    kept[name] = bandit, context, bandit.decide(["a", "b"], context, id="open")

for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
    for name in "bandit", "contextual":  # a Decision opens only from protocol 2 on
        form = tuple if protocol < 2 else bregman.Decision._make
        kept[name] = *kept[name][:2], form(kept[name][2])
    path = Path(__file__).with_name(f"protocol-{protocol}.gz")
    path.write_bytes(gzip.compress(pickle.dumps(kept, protocol), mtime=0))
