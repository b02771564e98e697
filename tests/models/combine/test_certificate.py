"""The certificate on hostile data, and the baselines against independent solvers."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import linprog, minimize

from models.combine.tables import (
    as_probabilities,
    column,
    experts_of,
    history,
    losses,
    matrix,
    slopes,
)

LOSSES = ["squared", "absolute", "percentage", "pinball:0.9", "log"]


def least_loss(loss, x, y):
    """The least total loss of a fixed mix of the columns of x."""
    rows, experts = x.shape
    if loss in ("squared", "log"):
        return minimize(
            lambda u: losses(loss, x @ u, y).sum(),
            np.full(experts, 1 / experts),
            jac=lambda u: slopes(loss, x @ u, y) @ x,
            method="SLSQP",
            bounds=[(0, 1)] * experts,
            constraints={"type": "eq", "fun": lambda u: u.sum() - 1},
            options={"ftol": 1e-12, "maxiter": 500},
        ).fun
    costs = np.r_[np.zeros(experts), slopes(loss, y + 1, y), -slopes(loss, y - 1, y)]
    equations = np.c_[x, -np.eye(rows), np.eye(rows)]
    total = np.r_[np.ones(experts), np.zeros(2 * rows)]
    return linprog(costs, A_eq=np.vstack([equations, total]), b_eq=np.r_[y, 1]).fun


def hostile(kind, seed, **shape):
    rows, random = history(seed, 60, 5, **shape), np.random.default_rng(seed)
    for i, row in enumerate(rows):
        t = i * 60 // len(rows)
        if kind == "seesaw":  # the leader is always wrong next
            row |= {"e0": 1, "e1": 2, "e2": 1.5, "e3": 1.25, "e4": 2, "y": 1 + t % 2}
        elif kind == "switch":
            row[f"e{t // 12}"] = row["y"]
        elif kind == "growth":
            row |= {k: row[k] * 1.5**t for k in ("y", "e0", "e1", "e2", "e3", "e4")}
        elif kind == "spikes" and random.random() < 0.1:
            row[str(random.choice(["y", "e0", "e1"]))] = 10 ** random.uniform(2, 9)
        elif kind == "comings and goings":
            row |= {f"e{k}": None for k in range(1, 5) if not 10 * k <= t < 10 * k + 25}
        elif kind == "shirker":  # present only when right
            row["e0"] = row["y"] if random.random() < 0.3 else None
        elif kind == "gaps":
            row |= {k: None for k in ("y", "e0", "e1", "e2", "e3", "e4") if random.random() < 0.5}
    return rows


@pytest.mark.parametrize("rule", ["auto", "ogd", "adahedge", "mlpol", "fixed-share"])
@pytest.mark.parametrize(
    "kind", ["seesaw", "switch", "growth", "spikes", "comings and goings", "shirker", "gaps"]
)
def test_each_figure_is_at_most_the_next(combine, rule, kind):
    settings = [
        ({}, ""),
        ({}, "--loss absolute"),
        ({}, "--loss percentage --block 4"),
        ({}, "--delay 9"),
        ({"series": "AB", "levels": (0.05, 0.5, 0.95)}, "--delay 1"),
        ({"ahead": 3}, ""),
    ]
    for seed, (shape, options) in enumerate(settings):
        summary = combine(hostile(kind, seed, **shape), f"{options} --rule {rule}").summary
        keys = ["regret", "linearized_regret", "bound", "worst_case_bound"]
        chain = [summary["certificate"][key] for key in keys]
        assert None not in chain[: 4 if rule == "auto" else 2], options
        assert None not in chain or summary["certificate"]["reason"]
        chain = [figure for figure in chain if figure is not None]
        rounding = 1e-9 * summary["mean_loss"] * summary["scored"]
        assert all(a <= b + rounding + 1e-9 * abs(b) for a, b in pairwise(chain)), (options, chain)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("experts", "absent"), [(1, 0), (2, 0), (6, 0), (6, 0.3), (25, 0.1)])
def test_losses_baselines_and_regret(combine, loss, experts, absent):
    rows = history(experts, 70, experts, absent=absent)
    rows = as_probabilities(rows) if loss == "log" else rows
    result, names = combine(rows, f"--loss {loss}"), experts_of(rows)
    summary, x, y, f = result.summary, matrix(rows, names), column(rows, "y"), result.forecasts
    mean = np.nanmean(x, 1)
    filled = np.where(np.isnan(x), mean[:, None], x)
    assert summary["mean_loss"] == pytest.approx(losses(loss, f, y).mean())
    assert summary["baselines"] == pytest.approx(
        {
            "mean": losses(loss, mean, y).mean(),
            "median": losses(loss, np.nanmedian(x, 1), y).mean(),
            "best_expert": losses(loss, filled.T, y).mean(1).min(),
            "best_fixed": least_loss(loss, filled, y) / len(y),
        }
    )
    echoed, certificate = np.where(np.isnan(x), f[:, None], x), summary["certificate"]
    regret = losses(loss, f, y).sum() - least_loss(loss, echoed, y)
    assert certificate["regret"] == pytest.approx(regret, abs=1e-5)
    linearized = (slopes(loss, f, y) * (f - echoed.T)).sum(1).max()
    assert certificate["linearized_regret"] == pytest.approx(linearized, abs=1e-9)


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_best_fixed_mix_of_twins_and_of_more_experts_than_rows(combine, loss):
    twins = [row | {"e4": row["e0"], "e5": row["e1"]} for row in history(1)]
    for rows in (twins, history(2, 5, 30), hostile("seesaw", 0)):
        best = least_loss(loss, matrix(rows, experts_of(rows)), column(rows, "y")) / len(rows)
        baselines = combine(rows, f"--loss {loss}").summary["baselines"]
        assert baselines["best_fixed"] == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("loss", ["squared", "absolute"])
@pytest.mark.parametrize("rule", ["auto", "mlpol"])
@pytest.mark.parametrize("value", [9999999, -1e15, 1e30, 1e60])
def test_an_absurd_forecast_does_not_stall_the_search_for_the_best_mix(combine, loss, rule, value):
    rows = history(8)
    rows[20]["e1"] = value
    x, y = matrix(rows, ["e0", "e2", "e3"]), column(rows, "y")
    summary = combine(rows, f"--loss {loss} --rule {rule}").summary
    # A trace of the absurd expert can mend that one row, and no other.
    least, most = (least_loss(loss, x[kept], y[kept]) for kept in (np.arange(40) != 20, ...))
    assert least - 1e-3 <= summary["baselines"]["best_fixed"] * len(y) <= most + 1e-3
    assert summary["certificate"]["comparator_gap"] < 1e-3


def test_each_quantile_level_has_its_own_best_mix(combine):
    rows = history(7, series="AB", levels=(0.1, 0.9))
    x, y = matrix(rows, experts_of(rows)), column(rows, "y")
    best = least_loss("pinball:0.1", x[::2], y[::2]) + least_loss("pinball:0.9", x[1::2], y[1::2])
    assert combine(rows).summary["baselines"]["best_fixed"] == pytest.approx(best / len(y))
