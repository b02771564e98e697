"""Combiners and portfolios lose no outcome and no change of price, from frame to frame."""

import numpy as np
import pandas as pd
import pytest

import bregman


def test_a_week_of_hourly_forecasts_waits_for_its_outcomes(rng):
    hours = pd.date_range("2024-01-01", periods=168, freq="h")
    combiner = bregman.Combiner(block=1)
    combiner.run(pd.DataFrame({"time": hours, "a": rng.random(168), "b": 3.0, "y": np.nan}))
    summary = combiner.run(outcomes=pd.DataFrame({"time": hours, "y": 0.5}))
    assert (summary["scored"], summary["pending"]) == (168, 0)


def test_an_expert_that_explodes_in_the_second_row_is_set_aside():
    combiner = bregman.Combiner()
    combiner.forecast([99, 101, 102, 98])
    combiner.observe(100)
    assert combiner.forecast([99, 101, 102, 1e6]) == pytest.approx(101)  # the median


def test_single_rows_get_the_intervals_and_the_evidence_of_a_frame(rng):
    frame = pd.DataFrame(rng.normal(size=(30, 4)), columns=["y", "a", "b", "c"])
    whole, combiner = bregman.combine(frame, interval=0.8), bregman.Combiner(interval=0.8)
    for i, row in frame.iterrows():
        combiner.forecast(row.drop("y"))
        assert combiner.interval() == tuple(whole.frame.loc[i, ["lower", "upper"]])
        combiner.observe(row.y)
    assert combiner.summary().evidence == whole.evidence
    assert whole.intervals[0].coverage == pytest.approx(
        frame.y.between(whole.frame.lower, whole.frame.upper).mean()
    )
    median = ((frame[["a", "b", "c"]].median(axis=1) - frame.y) ** 2).mean()
    assert pd.DataFrame(whole.evidence.by_horizon)["median"].item() == pytest.approx(median)
    with pytest.raises(ValueError, match="interval"):
        bregman.Combiner().interval()


def test_a_missing_price_before_a_crash_is_the_last_one():
    assert bregman.portfolio({"a": [100, np.nan, 10], "b": [20] * 3}).wealth == pytest.approx(0.55)


def test_prices_go_on_after_a_mistyped_year(rng):
    prices = pd.DataFrame(50 + rng.normal(size=(20, 2)).cumsum(0), columns=["a", "b"])
    prices["date"] = pd.date_range("2024-03-01", periods=20)
    expected = bregman.portfolio(prices).wealth
    prices.loc[9, "date"] = pd.Timestamp("2025-03-10")
    portfolio = bregman.Portfolio()
    portfolio.run(prices[:10])
    with pytest.warns(UserWarning, match="mistyped"):
        assert portfolio.run(prices[10:]).wealth == expected


def test_a_frame_of_prices_may_hold_no_new_round():
    prices = pd.DataFrame({"date": ["2024-03-01", "2024-03-02"], "a": [10, 12], "b": [20, 20]})
    portfolio = bregman.Portfolio()
    assert portfolio.run(prices[:1]).frame.empty
    assert portfolio.run(prices[1:]).wealth == pytest.approx(1.1)


def test_a_loss_that_is_not_convex_gets_no_false_certificate():
    """Its slope is right wherever the learner goes, but leads away from a cliff's foot."""
    frame = {"y": np.zeros(200), "a": np.zeros(200), "b": np.ones(200)}
    found = bregman.combine(frame, loss=lambda f, y: (9 * (f > 0.1) - f, -1)).certificate
    assert found["bound"] is None
    assert "above its bound" in found["reason"]


@pytest.mark.filterwarnings("ignore:the 1e.30 in")
@pytest.mark.parametrize("rule", ["auto", "ogd"])
def test_a_revision_moves_the_loss_and_the_regret_but_no_earlier_summary(rng, rule):
    frame = pd.DataFrame(rng.normal(10, 1, (160, 3)), columns=["y", "a", "b"])
    frame = frame.assign(time=frame.index)
    mistyped = frame.assign(y=frame.y.where(frame.time != 120, 1e30).where(frame.time != 130, 15))
    combiner, twin = bregman.Combiner(rule=rule), bregman.Combiner(rule=rule)
    parts = [mistyped[:150], mistyped[150:]]
    results = [combiner.run(part) for part in parts]
    expected = [twin.run(part) for part in parts][1].baselines
    combiner.observe(frame.y[120], 120)
    summary = combiner.run(frame[130:131])
    assert results[1].baselines == expected

    f = pd.concat([result.frame.forecast for result in results]).to_numpy()
    loss, certificate = np.mean((f - frame.y) ** 2), summary.certificate
    assert (summary.revised, summary.mean_loss) == (2, pytest.approx(loss))
    best = bregman.combine(frame).baselines["best_fixed"]
    assert certificate.regret == pytest.approx(len(frame) * (loss - best))
    assert certificate.regret <= certificate.linearized_regret <= certificate.bound
