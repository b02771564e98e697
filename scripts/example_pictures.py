"""The pictures of docs/examples.md. Each function is given the names that its example defines."""

import runpy
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

BLUE, RED, GREY = "#1f6fb2", "#c23b4e", "#8a8f98"


def budget(figure: Figure, prices: Any, taken: Any, costs: Any, budget: float, **_: Any) -> None:
    left, right = figure.subplots(1, 2)
    offers = np.arange(1, len(costs) + 1)
    left.semilogx(offers, prices, color=BLUE)
    left.set(title="The price", xlabel="offer")
    right.plot(offers, np.cumsum(taken * costs) - budget * offers / len(costs), color=BLUE)
    right.axhline(0, color=GREY, linewidth=1)
    right.set(title="Spending, beyond an even pace", xlabel="offer")


def game(figure: Figure, gaps: dict[int, float], x: Any, y: Any, **_: Any) -> None:
    left, *rest = figure.subplots(1, 3, width_ratios=[2, 1, 1])
    left.loglog(list(gaps), list(gaps.values()), "o-", color=RED)
    left.set(title="The certified gap", xlabel="round")
    for axes, name, strategy in zip(rest, ["row", "column"], [x, y], strict=True):
        axes.bar(range(1, len(strategy) + 1), strategy, color=BLUE)
        axes.set(title=f"The {name}'s strategy", xlabel=name)


def routing(
    figure: Figure, edges: Any, delays: Any, result: Any, shortest_path: Any, **_: Any
) -> None:
    flows = {
        "Traffic in round 20": result.frame[19],
        "In round 200": result.frame[199],
        "At the end": result.next,
        "The best path": shortest_path(delays.sum(axis=0)),
    }
    for axes, (title, flow) in zip(figure.subplots(1, 4), flows.items(), strict=True):
        for ends, share in zip(edges, flow, strict=True):
            axes.plot(*np.transpose(ends), color="#d5d8dd", linewidth=0.8, zorder=1)
            axes.plot(*np.transpose(ends), color=BLUE, linewidth=7 * share, solid_capstyle="round")
        axes.set(title=title, aspect=1)
        axes.axis("off")


def matrix(figure: Figure, truth: Any, seen: Any, filled: Any, **names: Any) -> None:
    shown = {"Seen": np.where(seen, truth, np.nan), "Completed": filled, "True": truth}
    for axes, (title, entries) in zip(figure.subplots(1, 3), shown.items(), strict=True):
        axes.imshow(entries.reshape(names["SIDE"], -1), cmap="RdBu", vmin=-4, vmax=4)
        axes.set(title=title, xticks=[], yticks=[], facecolor=GREY)


def draw_examples(examples: Path, pictures: Path) -> None:
    for draw in (budget, game, routing, matrix):
        figure = Figure(figsize=(10.4, 2.8), layout="constrained")
        draw(figure, **runpy.run_path(str(examples / f"{draw.__name__}.py")))
        figure.savefig(pictures / f"{draw.__name__}.png", bbox_inches="tight")
