"""Each rule against its definition, written out, and against `bregman play`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from learners.experts.definitions import Default, Hedge
from models.combine.tables import column, experts_of, history, matrix, slopes
from support import run_json

# Each takes the experts' gains r = slope · (forecast − x) so far, and gives the next weights.


def mlpol(r):
    w = np.maximum(r.sum(0), 0) / ((r**2).sum(0) + (r**2).max())
    return w if w.any() else w + 1


def boa(r):
    rates = 1 / np.sqrt(2.2 * (r**2).cumsum(0))
    return rates[-1] * np.exp(rates[-1] * (r - rates * r**2).sum(0))


def adahedge(r):
    total, gaps, w = 0, 0, np.full(r.shape[1], 1 / r.shape[1])
    for gains in r:
        step = np.log(len(w)) / gaps if gaps else None
        gaps += (np.log(w @ np.exp(step * gains)) / step if step else gains.max()) - w @ gains
        total = total + gains
        w = np.exp(np.log(len(w)) / gaps * (total - total.max()))
        w /= w.sum()
    return w


def share(r):
    """Yields the weights and Δ after each update."""
    gaps, w = 0, np.full(r.shape[1], 1 / r.shape[1])
    for t, gains in enumerate(r, 1):
        step = 2 * np.log(len(w)) / gaps if gaps else None
        p = w * (np.exp(step * gains) if step else gains == gains.max())
        gaps += (np.log(p.sum()) / step if step else gains.max()) - w @ gains
        w = (t * p / p.sum() + 1 / len(w)) / (t + 1)
        yield w, gaps


def fixed_share(r):
    return list(share(r))[-1][0]


def gains_of(rows, loss, forecasts):
    x, y = matrix(rows, experts_of(rows)), column(rows, "y")
    return slopes(loss, forecasts, y)[:, None] * np.nan_to_num(forecasts[:, None] - x)


def assert_certified(result, **figures):
    assert {key: result.summary["certificate"][key] for key in figures} == pytest.approx(figures)


@pytest.mark.parametrize(
    ("rule", "absent"),
    [(adahedge, 0), *((rule, absent) for rule in (mlpol, boa, fixed_share) for absent in (0, 0.2))],
)
@pytest.mark.parametrize("loss", ["squared", "absolute", "pinball:0.2"])
def test_rules_follow_their_definitions(combine, rule, loss, absent):
    rows = history(1, 50, 5)[:1] + history(1, 50, 5, absent=absent)[1:]
    forecasts = combine(rows, f"--rule {rule.__name__.replace('_', '-')} --loss {loss}").forecasts
    x, r = matrix(rows, experts_of(rows)), gains_of(rows, loss, forecasts)
    assert forecasts[0] == pytest.approx(x[0].mean())
    for t in range(1, len(rows)):
        present = ~np.isnan(x[t])
        w = rule(r[:t])[present]
        assert forecasts[t] == pytest.approx(
            np.average(x[t, present], weights=w if w.any() else None)
        )


@pytest.mark.parametrize(("rule", "average"), [("mean", np.nanmean), ("median", np.nanmedian)])
def test_averages(combine, rule, average):
    rows = history(2, experts=7, absent=0.4)
    assert_allclose(
        combine(rows, f"--rule {rule}").forecasts, average(matrix(rows, experts_of(rows)), 1)
    )


@pytest.mark.parametrize(("rule", "mirror"), [("adahedge", "entropy"), ("ogd", "euclidean")])
@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_the_engine_plays_the_same_on_the_same_gradients(combine, tmp_path, rule, mirror, loss):
    rows = history(3, 80, 5)
    result, names = (
        combine(rows, f"--rule {rule} --loss {loss} --weights-out w.csv"),
        experts_of(rows),
    )
    np.savetxt(tmp_path / "z.csv", -gains_of(rows, loss, result.forecasts), delimiter=",")
    played = run_json("play", "z.csv", "--map", mirror, "-o", "play.csv", cwd=tmp_path)
    decisions = np.loadtxt(tmp_path / "play.csv", delimiter=",", skiprows=1)
    assert_allclose(matrix(combine.read("w.csv"), names), decisions, atol=1e-9)
    for key in ("linearized_regret", "bound", "worst_case_bound"):
        assert result.summary["certificate"][key] == pytest.approx(played["certificate"][key]), key


def test_fixed_share_is_certified_against_the_best_sequence(combine):
    rows = history(4)
    result = combine(rows, "--rule fixed-share")
    r = gains_of(rows, "squared", result.forecasts)
    best = max(r[:t].sum(0).max() + r[t:].sum(0).max() for t in range(len(rows)))
    assert result.summary["certificate"]["linearized_regret"] == pytest.approx(best)
    (*_, before, gaps), (rounds, experts) = (gaps for _, gaps in share(r)), r.shape
    scale, reach = 2 * np.log(experts), 2 * np.log(experts * rounds) + np.log(rounds)
    most_gaps = np.sqrt((scale + 4) * (np.ptp(r, axis=1) ** 2).sum() / 4)
    assert_certified(
        result,
        bound=before / scale * reach + gaps,
        worst_case_bound=(1 + reach / scale) * most_gaps,
    )


def test_the_bound_of_mlpol_is_its_potential(combine):
    rows = history(5, absent=0.2)
    result = combine(rows, "--rule mlpol")
    r = gains_of(rows, "squared", result.forecasts)
    leads = np.maximum(r.cumsum(0) - r, 0)
    scales = (r**2).cumsum(0) + np.maximum.accumulate((r**2).max(1))[:, None]
    potential = (((leads + r) ** 2 - leads**2) / scales).sum()
    assert_certified(result, bound=np.sqrt(potential * scales[-1, r.sum(0).argmax()]))


def test_late_outcomes_move_the_bounds_of_ogd_as_they_move_its_regret(combine, tmp_path):
    rows = history(6, 80)
    result = combine(rows, "--rule ogd --delay 5")
    np.savetxt(tmp_path / "z.csv", -gains_of(rows, "squared", result.forecasts), delimiter=",")
    played = run_json("play", "z.csv", "--map", "euclidean", cwd=tmp_path)["certificate"]
    lateness = result.summary["certificate"]["linearized_regret"] - played["linearized_regret"]
    assert abs(lateness) > 1
    assert_certified(result, **{k: played[k] + lateness for k in ("bound", "worst_case_bound")})


def test_the_bounds_of_adahedge_with_late_outcomes_and_absences(combine):
    rows = history(7)[:1] + history(7, absent=0.3)[1:]
    result, x = combine(rows, "--rule adahedge --delay 3"), matrix(rows, experts_of(rows))
    hedge = Hedge(np.ones(4), np.log(4))
    for gains, present in zip(
        gains_of(rows, "squared", result.forecasts), ~np.isnan(x), strict=True
    ):
        hedge.learn(gains, present)
    most_gaps = np.sqrt((np.log(4) + 4) * hedge.squares) + hedge.lateness
    assert_certified(
        result, bound=hedge.last * np.log(4) + hedge.gaps, worst_case_bound=2 * most_gaps
    )


@pytest.mark.parametrize(
    ("experts", "series", "loss", "block", "delay"),
    [
        (4, "", "squared", 1, 0),
        (4, "AB", "absolute", 1, 2),
        (4, "", "pinball:0.8", 3, 0),
        (4, "AB", "percentage", 2, 1),
        (3, "", "squared", 1, 0),  # long enough for solutions to stand
        (130, "ABC", "squared", 1, 0),
        (510, "", "squared", 1, 1),
    ],
)
def test_the_default_follows_its_definition(combine, experts, series, loss, block, delay):
    rows = history(1, {3: 340, 4: 30}.get(experts, 15), experts, series, absent=0.15)
    for row in rows[:8]:
        row["e2" if experts == 3 else "e3"] = None  # a newcomer
    rows[6]["e0"], rows[13]["y"], rows[-6]["e1"], rows[-4]["e2"] = 150, 500, 1e9, -60
    result = combine(rows, f"--loss {loss} --block {block} --delay {delay}")
    x, y, width = matrix(rows, experts_of(rows)), column(rows, "y"), len(series) or 1
    rule, notes, size = Default(experts), [], block * width
    for first in range(0, len(rows) + (delay + 1) * size, size):
        due = slice(first - (delay + 1) * size, first - delay * size)
        if due.start >= 0:
            rule.learn(notes[due], y[due])
        for i in range(first, min(first + size, len(rows))):
            notes.append(rule.forecast(x[i], loss, i % width, size > 1 and 1 + i % size))
    assert_allclose(result.forecasts, [row.value for row in notes], rtol=1e-8)
    assert_certified(result, **rule.certificate())


@pytest.mark.parametrize("outcomes", [0, 1, 10])
def test_where_the_screen_stands(combine, outcomes):
    """The centre is 0 and the spread 1, with or without the last outcome."""
    row = {"y": 0, "a": -1, "b": -1, "c": 0, "d": 1}
    for factor, wild in (0.99, 0), (1.01, 1):
        rows = [row | {"e": 1}] * outcomes + [row | {"e": factor * 20}]
        assert combine(rows).summary["wild"] == wild
