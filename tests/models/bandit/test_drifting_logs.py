"""A log may ring alarms only as far as its times show it to be in order."""

import numpy as np
import pytest

from models.bandit.logs import evaluate, learned, log_of, rows_of

ROWS = 6000


def visits(seed, change=ROWS):
    """Each of two cities likes one arm until the change, and then the other."""
    random = np.random.default_rng(seed)
    (arm, city), time = random.integers(2, size=(2, ROWS)), np.arange(ROWS)
    liked = arm == city ^ (time >= change)
    return {
        "arm": arm,
        "probability": np.full(ROWS, 0.5),
        "reward": 1 * (random.random(ROWS) < np.where(liked, 0.3, 0.05)),
        "city": np.array(["Oslo", "Rome"])[city],
        "time": np.datetime64("2024-03-01T00:00:00") + time + seed * ROWS,
    }


@pytest.mark.parametrize("times", [{}, {"time": np.arange(ROWS)}])
def test_a_policy_from_a_log_in_order_of_time_is_for_the_latest_tastes(times, tmp_path):
    summary, policy = learned(log_of(**visits(1, change=4500) | times), tmp_path)
    assert summary["alarms"] == 1
    assert evaluate(log_of(**visits(2, change=0)), policy)["snips"] > 0.27


@pytest.mark.parametrize("key", ["reward", "arm", "city"])
@pytest.mark.parametrize("times", ["kept", "absent", "all alike"])
def test_a_sorted_log_rings_no_alarm(key, times, tmp_path):
    log = visits(1)
    if times != "kept":
        del log["time"]
    if times == "all alike":
        log["time"] = ["2024-03-01"] * ROWS
    assert learned(rows_of(log, np.argsort(log[key], kind="stable")), tmp_path)[0]["alarms"] == 0
