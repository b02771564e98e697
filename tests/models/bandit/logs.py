"""Logs for the tests of `bandit learn` and `bandit evaluate`."""

import numpy as np

from support import run_json


def log_of(**columns):
    rows = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    return "\n".join([",".join(columns), *rows]) + "\n"


def evaluate(log, policy, *options):
    return run_json("bandit", "evaluate", "--policy", policy, *options, stdin=log)


def simulated(seed, rows=3000):
    """Arms a, b and c, logged with chances 0.6, 0.3 and 0.1, pay 20%, 40% and 70% of the time."""
    random = np.random.default_rng(seed)
    index = random.choice(3, rows, p=[0.6, 0.3, 0.1])
    return {
        "arm": np.array(list("abc"))[index],
        "probability": np.array([0.6, 0.3, 0.1])[index],
        "reward": 1.0 * (random.random(rows) < np.array([0.2, 0.4, 0.7])[index]),
    }


def rows_of(log, rows):
    return log_of(**{name: np.asarray(column)[rows] for name, column in log.items()})


def learned(log, tmp_path, *options):
    model = tmp_path / "policy"
    return run_json("bandit", "learn", "--save", model, *options, stdin=log), f"model:{model}"
