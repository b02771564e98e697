"""`--rule drift` on moving and on steady problems, and what a round of it costs.

PyNOL is an optional peer, as it takes several minutes: `pip install pynol-xzp multiprocess`.
"""

import importlib.util
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import bregman
from measure import best_by_turns, print_table

Array = NDArray[np.float64]
ROUNDS, SEEDS = 10_000, 20
RULES = ["drift", "descent"]


def regimes(count: int) -> tuple[Array, Array]:
    """The regression of PyNOL's examples, draw for draw: its true model changes `count` times."""
    draws = np.random.RandomState(0)
    x = draws.normal(size=(3, ROUNDS)).T
    x *= (np.cbrt(draws.random(ROUNDS)) / np.linalg.norm(x, axis=1))[:, None]
    models = []
    for _ in range(count):
        direction = draws.normal(size=3)
        models.append(direction * draws.random() / np.linalg.norm(direction))
    truth = np.repeat(models, ROUNDS // count, axis=0)
    return x, (x * truth).sum(axis=1) + draws.normal(0, 0.05, ROUNDS)


def total_loss(
    x: Array, y: Array, loss: Callable[[float], tuple[float, float]], **how: Any
) -> float:
    """`loss` gives the value and the slope at an error."""
    learner = bregman.MirrorDescent(x.shape[1], loss="unknown", **how)
    total = 0.0
    for features, label in zip(x, y, strict=True):
        value, slope = loss(float(features @ learner.decision - label))
        learner.update(slope * features)
        total += value
    return total


def squared(error: float) -> tuple[float, float]:
    return error**2 / 4, error / 2


def absolute(error: float) -> tuple[float, float]:
    return abs(error), 1 if error > 0 else -1


# Each has its loss and its noise. With little noise, the first few rounds are much of the total.
REGRESSIONS = {
    "squared": (squared, 0.1),
    "squared, little noise": (squared, 0.03),
    "absolute": (absolute, 0.1),
}


def peers(x: Array, y: Array) -> Iterator[tuple[str, float]]:
    """Each has the settings that PyNOL's examples give it."""
    from pynol.environment.domain import Ball
    from pynol.environment.environment import Environment
    from pynol.environment.loss_function import SquareLoss
    from pynol.learner.models.adaptive import aflh, sacs, saol
    from pynol.learner.models.dynamic import ader, sword, swordpp

    common = {"domain": Ball(dimension=3, radius=1), "T": ROUNDS, "seed": 0}
    tuned = common | {"G": 1, "min_step_size": 2 / ROUNDS**0.5, "max_step_size": 2}
    learners = {
        "Ader": ader.Ader(surrogate=False, **tuned),
        "Sword": sword.SwordBest(L_smooth=1, **tuned),
        "Sword++": swordpp.SwordPP(L_smooth=1, **tuned),
        "AFLH": aflh.AFLH(surrogate=False, **common),
        "SAOL": saol.SAOL(alive_time_threshold=np.log2(ROUNDS) ** 2, **common),
        "PSACS": sacs.PSACS(loss_threshold=1, **common),
    }
    for name, learner in learners.items():
        world = Environment(func_sequence=SquareLoss(feature=x, label=y, scale=0.5))
        yield f"PyNOL's {name}", sum(learner.opt(world[t])[1] for t in range(ROUNDS))


def follow_regimes() -> Iterator[list[str]]:
    problems = [regimes(100), regimes(1)]
    for rule in RULES:
        totals = [total_loss(x, y, squared, set="ball:1", rule=rule) for x, y in problems]
        yield [f"`{rule}`", *(f"{total:.2f}" for total in totals)]
    if importlib.util.find_spec("pynol"):
        for (name, moving), (_, steady) in zip(*(peers(x, y) for x, y in problems), strict=True):
            yield [name, f"{moving:.2f}", f"{steady:.2f}"]


def steady_loss(kind: str, where: str, dim: int, rounds: int, seed: int, rule: str) -> float:
    draws = np.random.default_rng(seed)
    how: dict[str, Any] = {"set": where, "map": "euclidean", "rule": rule}
    noise = draws.normal(size=(rounds, dim)) / dim**0.5
    best = draws.dirichlet(np.ones(dim))  # which is in every set here
    if kind in REGRESSIONS:
        loss, spread = REGRESSIONS[kind]
        return total_loss(noise, noise @ best + draws.normal(0, spread, rounds), loss, **how)
    if kind == "quadratic":
        played = bregman.MirrorDescent(loss="quadratic", **how).run(best + noise / 2)
    else:
        played = bregman.MirrorDescent(**how).run(draws.random((rounds, dim)) < 0.6 - best / 2)
    return float(played.mean_loss * rounds)


def stay_steady(rounds: int) -> Iterator[list[str]]:
    centred = ["ball:1", "box:-1,1", "l1:1", "simplex"]
    kinds = dict.fromkeys([*REGRESSIONS, "quadratic"], centred)
    for kind, sets in (kinds | {"linear": ["simplex", "capped-simplex:0.6"]}).items():
        for where in sets:
            cells = []
            for dim in (2, 10, 100):
                loss = partial(steady_loss, kind, where, dim, rounds)
                ratios = [loss(seed, "drift") / loss(seed, "descent") for seed in range(SEEDS)]
                cells.append(f"{np.mean(ratios):.3f} ({max(ratios):.3f})")
            yield [kind, f"`{where}`", *cells]


def nanoseconds(rows: Array, where: str, rule: str) -> float:
    learner = bregman.MirrorDescent(rows.shape[1], where, "euclidean", rule=rule)
    start = time.process_time()
    learner.run(rows, decisions=False)
    return (time.process_time() - start) / len(rows) * 1e9


def cost() -> Iterator[list[str]]:
    for where in ["ball:1", "box:-1,1", "simplex"]:
        for dim in (3, 100, 10_000):
            rows = np.random.default_rng(0).normal(size=(2_000_000 // (dim + 20), dim))
            ours, plain = best_by_turns(*(partial(nanoseconds, rows, where, r) for r in RULES))
            yield [f"`{where}`", f"{dim:,}", f"{ours:,.0f}", f"{plain:,.0f}", f"{ours / plain:.1f}"]


def main() -> None:
    print_table("PyNOL's example: total loss", ["", "100 regimes", "1 regime"], follow_regimes())
    for rounds in (ROUNDS, 2000):
        print_table(
            f"{rounds:,} steady rounds: `drift`'s loss over `descent`'s, mean (worst) of {SEEDS}",
            ["Loss", "Set", "d = 2", "d = 10", "d = 100"],
            stay_steady(rounds),
        )
    print_table("Nanoseconds a round", ["Set", "d", "`drift`", "`descent`", "Ratio"], cost())


if __name__ == "__main__":
    main()
