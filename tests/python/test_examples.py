"""Each script in examples/python runs, and shows what it sets out to."""

import itertools
import re
import runpy

import numpy as np
import pytest
from scipy.optimize import linprog

from support import REPOSITORY

FOLDER = REPOSITORY / "examples/python"


def paces(pace, values, costs, budget, taken, most, **_):
    small, prices, ceiling = pace(np.array([2, 1, 6, 3]), np.array([2, 1, 2, 1]), 4)
    assert small.tolist() == [1, 0, 1, 0]
    assert prices == pytest.approx([2.7183, 1.5610, 2.9591, 2.9591], abs=5e-5)
    assert ceiling == pytest.approx(10)
    assert np.array_equal(
        pace(1024 * values[:300], costs[:300], 50)[0], pace(values[:300], costs[:300], 50)[0]
    )
    order = np.argsort(costs / values)  # the best fractional plan is greedy
    best = np.interp(budget, costs[order].cumsum(), values[order].cumsum())
    return taken @ costs <= budget and 0.99 * best < taken @ values < best <= most < 1.001 * best


def solves(pays, x, y, gaps, **_):
    rows, columns = pays.shape
    value = linprog(
        np.eye(rows + 1)[-1],
        A_ub=np.c_[pays.T, -np.ones(columns)],
        b_ub=np.zeros(columns),
        A_eq=[[1] * rows + [0]],
        b_eq=[1],
        bounds=[(0, 1)] * rows + [(None, None)],
    ).fun
    assert gaps[4096] == pytest.approx(max(x @ pays) - min(pays @ y))
    return abs(x @ pays @ y - value) <= gaps[4096] < 0.001


def routes(edges, nodes, delays, result, **_):
    total, paths = dict(zip(edges, delays.sum(axis=0), strict=True)), []
    for across in itertools.combinations(range(10), 5):
        steps = [(0, 0)] + [(1, 0) if step in across else (0, 1) for step in range(10)]
        stops = map(tuple, np.cumsum(steps, axis=0))
        paths.append(sum(total[edge] for edge in itertools.pairwise(stops)))
    leaving = np.array([[(node == a) - (node == b) for node in nodes] for a, b in edges])
    assert np.allclose(result.frame @ leaving, [1] + [0] * 34 + [-1])
    regret = (result.frame * delays).sum() - min(paths)
    assert result.certificate.regret == pytest.approx(regret)
    return result.frame.min() >= 0 and regret <= result.certificate.bound < np.mean(paths) - min(
        paths
    )


def completes(truth, seen, filled, **_):
    assert np.linalg.norm(filled.reshape(20, 20), "nuc") <= 32 + 1e-9
    return np.linalg.norm((filled - truth)[~seen]) < 0.15 * np.linalg.norm(truth[~seen])


WORKED = {"budget": paces, "game": solves, "routing": routes, "matrix": completes}
CLAIMS = WORKED | {
    "bandit": lambda estimate, **_: estimate.interval[0] < 0.4 < 0.55 < estimate.logged,
    "combine": lambda past, today, **_: (
        past.mean_loss < past.baselines.best_expert and today.pending == 1
    ),
    "learn": lambda deviances, **_: deviances.mean() < 4.3,
    "many_workers": lambda merged, test, **_: merged.score(test, test.visits) > 0.05,
    "minimize": lambda found, **_: np.allclose(found.x, [0.6, 0, 0, -0.4, 0], atol=0.05),
    "own_mathematics": lambda result, **_: (
        0 < result.certificate.regret <= result.certificate.bound
    ),
    "portfolio": lambda result, **_: result.wealth > result.baselines.hold,
    "simulate": lambda results, **_: results.descent.growth < 0.6 < 0.9 < results.leader.growth,
}


@pytest.mark.parametrize("name", sorted(script.stem for script in FOLDER.glob("*.py")))
def test_an_example(name, capsys):
    assert CLAIMS[name](**runpy.run_path(str(FOLDER / f"{name}.py")))
    printed = capsys.readouterr().out
    assert printed
    if name in WORKED:
        page = (REPOSITORY / "docs/examples.md").read_text(encoding="utf-8")
        assert printed == re.search(rf"(?s){name}\.py.*?```text\n(.*?)```", page)[1]
