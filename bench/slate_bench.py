"""Slates: regret against the best ordering, beside Thompson sampling's top k."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import bregman
from measure import print_table

ROUNDS = 30_000
Array = NDArray[Any]


@dataclass(frozen=True)
class Scenario:
    name: str
    rates: Array  # by segment and arm
    effects: tuple[float, ...]  # of the slots, the best first
    swings: bool = False  # in good times every rate is 0.9 higher
    cascades: bool = False  # a visitor stops at the first click

    def value(self, rates: Array) -> Array:
        """Of slates whose slots are the last axis."""
        seen = rates * self.effects
        return np.asarray(1 - (1 - seen).prod(-1) if self.cascades else seen.sum(-1))

    def clicks(self, rates: Array, luck: Array) -> Array:
        clicks = 1.0 * (luck < rates * self.effects)
        return clicks * (clicks.cumsum(-1) == 1) if self.cascades else clicks

    def rises(self) -> Array:
        """By round. Good and bad times take turns, each 1.6 times as long as the last."""
        lengths = np.ceil(1.6 ** np.arange(22)).astype(int)
        return np.repeat(np.resize([0.9 * self.swings, 0], 22), lengths)[:ROUNDS]


def spread(low: float, high: float, arms: int) -> Array:
    return np.linspace(low, high, arms)[None]


def segmented() -> Array:
    rates = np.full((4, 20), 0.03)
    for segment in range(4):
        rates[segment, 3 * segment : 3 * segment + 3] = 0.1, 0.08, 0.06
    return rates


FLAT, STEEP = (1.0, 1.0, 1.0), (1.0, 0.6, 0.3)
SCENARIOS = [
    Scenario("flat", spread(0.02, 0.1, 20), FLAT),
    Scenario("steep", spread(0.02, 0.1, 20), STEEP),
    Scenario("wide", spread(0.02, 0.1, 100), (*STEEP, 0.2, 0.15)),
    Scenario("swing", np.array([[0.1] * 3 + [0.0] * 17]), FLAT, swings=True),
    Scenario("cascade", spread(0.05, 0.3, 20), FLAT, cascades=True),
    Scenario("segments", segmented(), STEEP),
]


def best_total(scenario: Scenario, segments: NDArray[np.int64]) -> float:
    best = np.sort(scenario.rates)[:, ::-1][:, : len(scenario.effects)]
    return float(scenario.value(best[segments] + scenario.rises()[:, None]).sum())


def our_regret(scenario: Scenario, seed: int) -> float:
    random, bandit, slots = np.random.default_rng(seed), bregman.Bandit(seed=seed), scenario.effects
    kinds, count = scenario.rates.shape
    arms = random.permutation(count).tolist()  # so that their order gives nothing away
    segments, luck = random.integers(kinds, size=ROUNDS), random.random((ROUNDS, len(slots)))
    shown = np.empty_like(luck)
    for t, rise in enumerate(scenario.rises()):
        context = {"segment": f"s{segments[t]}"} if kinds > 1 else None
        page = bandit.decide(arms, context, slots=len(slots))
        shown[t] = scenario.rates[segments[t], page.arms] + rise
        for slot, click in enumerate(scenario.clicks(shown[t], luck[t]).tolist()):
            bandit.reward(page.id, click, slot)
    return best_total(scenario, segments) - float(scenario.value(shown).sum())


def thompson_regrets(scenario: Scenario, seeds: int) -> Array:
    """Beta(1, 1) for each arm in each segment; the largest draws fill the slots in their order."""
    random, runs = np.random.default_rng(0), np.arange(seeds)
    kinds, count = scenario.rates.shape
    wins, losses = np.ones((2, seeds, kinds, count))
    segments, earned = random.integers(kinds, size=(ROUNDS, seeds)), np.zeros(seeds)
    for segment, rise in zip(segments, scenario.rises(), strict=True):
        draws = random.beta(wins[runs, segment], losses[runs, segment])
        arms = np.argsort(-draws)[:, : len(scenario.effects)]
        shown = scenario.rates[segment[:, None], arms] + rise
        clicks = scenario.clicks(shown, random.random(shown.shape))
        wins[runs[:, None], segment[:, None], arms] += clicks
        losses[runs[:, None], segment[:, None], arms] += 1 - clicks
        earned += scenario.value(shown)
    return np.array([best_total(scenario, segments[:, run]) - earned[run] for run in runs])


def regret_rows(seeds: int, only: list[str]) -> Iterator[list[str]]:
    for scenario in SCENARIOS:
        if not only or scenario.name in only:
            ours = np.array([our_regret(scenario, seed) for seed in range(seeds)])
            theirs = thompson_regrets(scenario, seeds)
            cells = [f"{x.mean():,.0f} ± {x.std(ddof=1) / seeds**0.5:.0f}" for x in (ours, theirs)]
            yield [f"`{scenario.name}`", *cells, f"{ours.mean() / theirs.mean():.2f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("scenarios", nargs="*", help="(default: all)")
    given = parser.parse_args()
    title = f"Regret of slates over {ROUNDS:,} rounds, on {given.seeds} seeds"
    heads = ["Scenario", "Bregman", "Top-k Thompson", "Ratio"]
    print_table(title, heads, regret_rows(given.seeds, given.scenarios))
