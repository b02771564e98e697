"""Tables as lists of dicts, in which None is an empty cell, and made-up histories of forecasts."""

import csv
from datetime import datetime, timedelta

import numpy as np

RULES = ["auto", "mean", "median", "ogd", "adahedge", "mlpol", "boa", "fixed-share"]


def as_text(rows):
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, *(["" if row.get(k) is None else str(row[k]) for k in names] for row in rows)]
    return "".join(",".join(line) + "\n" for line in lines)


def parse(text):
    return list(csv.DictReader(text.splitlines()))


def column(rows, name):
    return np.array([np.nan if row.get(name) in (None, "") else float(row[name]) for row in rows])


def matrix(rows, names):
    return np.array([column(rows, name) for name in names]).T


def day(number):
    return str((datetime(2024, 1, 1) + timedelta(days=number)).date())


def experts_of(rows):
    return [name for name in rows[0] if name[0] == "e"]


def history(seed, times=40, experts=4, series=(), levels=(), ahead=0, per_day=1, absent=0.0):
    """Experts with a bias and a noise of their own. With `ahead`, each origin has so many times."""
    random = np.random.default_rng(seed)
    bias, noise = random.normal(size=experts), random.uniform(0.3, 2, experts)
    truth = {name: 20 + random.normal(size=times + ahead + 1).cumsum() for name in series or [""]}
    rows = []
    for t in range(times):
        for step in range(1, ahead + 1) or [0]:
            for name, level in ((s, q) for s in truth for q in levels or [None]):
                hour = f" {24 // per_day * (t % per_day):02}:00:00" if per_day > 1 else ""
                row = {"date": day((t + step) // per_day) + hour}
                row |= {"cutoff": day(t)} if ahead else {}
                row |= {"series": name} if series else {}
                row |= {"tau": level} if levels else {}
                row["y"] = float(truth[name][t + step])
                x = row["y"] + bias + noise * random.normal(size=experts) + random.normal()
                gone = random.random(experts) < absent
                gone[random.integers(experts)] = False
                rows.append(
                    row | {f"e{k}": None if gone[k] else float(x[k]) for k in range(experts)}
                )
    return rows


def blind(rows):
    return [row | {"y": None} for row in rows]


def outcomes(rows):
    table = {(row["date"], row.get("series")): row for row in rows}
    return [{k: row[k] for k in ("date", "series", "y") if k in row} for row in table.values()]


def losses(name, forecast, outcome):
    miss = forecast - outcome
    if name == "squared":
        return miss**2
    if name == "log":
        return -outcome * np.log(forecast) - (1 - outcome) * np.log1p(-forecast)
    return slopes(name, forecast, outcome) * miss


def slopes(name, forecast, outcome):
    miss = forecast - outcome
    if name.startswith("pinball"):
        return (miss > 0) - float(name.partition(":")[2])
    if name == "log":
        return miss / (forecast * (1 - forecast))
    if name == "percentage":
        return np.sign(miss) / abs(outcome)
    return 2 * miss if name == "squared" else np.sign(miss)


def as_probabilities(rows):
    """The same experts, betting on whether the outcome is above its median."""
    middle, names = np.median(column(rows, "y")), experts_of(rows)
    return [
        row
        | {"y": int(row["y"] > middle)}
        | {k: row[k] and float(1 / (1 + np.exp((middle - row[k]) / 2))) for k in names}
        for row in rows
    ]
