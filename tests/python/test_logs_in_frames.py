"""Bandit.learn and evaluate: rows that a policy has learned, and features in dicts."""

import pandas as pd
import pytest

import bregman


def serve(bandit, rng, rounds, told=lambda reward: True, users=1000):
    """Rewards are 30% coin flips. Returns the log."""
    rows = []
    for user, luck in zip(rng.integers(users or 1, size=rounds), rng.random(rounds), strict=True):
        context, reward = {"user": f"u{user}"} if users else {}, float(luck < 0.3)
        made = bandit.decide(["a", "b"], context)
        if told(reward):
            bandit.reward(made.id, reward)
        row = {"id": made.id, "arm": made.arm, "probability": made.probability, "reward": reward}
        rows.append(row | context)
    return pd.DataFrame(rows)


def counts(result):
    return result.trained_on, result.rounds


def test_a_bandit_is_not_judged_on_its_own_decisions_however_they_were_logged(rng, tmp_path):
    bandit = bregman.Bandit()
    old = serve(bandit, rng, 3000)
    bandit.save(tmp_path / "model")
    log, policy = pd.concat([old, serve(bandit, rng, 1000)]), f"model:{tmp_path / 'model'}"
    bare = log.drop(columns="id")
    for frame in (
        log,
        log.sample(frac=1, random_state=1),
        bare,
        bare.assign(id=range(9000, 5000, -1)),
    ):
        assert counts(bregman.evaluate(frame, policy)) == (3000, 1000)
    assert counts(bregman.evaluate(bare[1500:].assign(extra=1), policy)) == (1500, 1000)
    assert counts(bregman.evaluate(bare.sample(2000, random_state=2), bandit)) == (2000, 0)


@pytest.mark.parametrize("users", [0, 1000])
@pytest.mark.parametrize("dropped", [[], ["id"]])
def test_another_bandits_log_is_fresh_though_its_seed_and_ids_are_the_same(rng, users, dropped):
    bandit = bregman.Bandit()
    serve(bandit, rng, 3000, users=users)
    log = serve(bregman.Bandit(), rng, 3000, users=users).drop(columns=dropped)
    result = bregman.evaluate(log, bandit)
    assert result.trained_on < 30
    assert result.interval[0] < 0.3 < result.interval[1]


def test_decisions_that_got_no_reward_are_still_learned_from_their_log(rng):
    bandit = bregman.Bandit()
    told = serve(bandit, rng, 300)
    untold = serve(bandit, rng, 200, told=lambda reward: False)
    assert counts(bregman.evaluate(untold, bandit)) == (0, 200)
    assert counts(bandit.learn(pd.concat([told, untold]))) == (300, 200)
    assert counts(bregman.evaluate(untold, bandit)) == (200, 0)


def test_failures_that_are_awaited_among_learned_successes_are_left_out_too(rng):
    bandit = bregman.Bandit(window=1000, default_reward=0)
    log = serve(bandit, rng, 500, told=bool, users=0)
    assert bregman.evaluate(log, bandit).trained_on == 1 + log.index[log.reward > 0][-1]


def test_with_context_successes_are_not_learned_until_their_windows_close(rng):
    bandit = bregman.Bandit(window=1000, default_reward=0)
    assert bregman.evaluate(serve(bandit, rng, 500, told=bool), bandit).trained_on <= 1


def test_features_in_dicts_mean_what_they_did_to_decide(rng):
    def rounds(bandit, count):
        for sale, member in rng.integers(2, size=(count, 2)):
            arms = {arm: {"sale": arm == sale} for arm in (0, 1)}
            context = {"tier": "gold" if member else "none"}
            made = bandit.decide(arms, context)
            reward = float((made.arm == sale) == member)
            bandit.reward(made.id, reward)
            row = {"arm": made.arm, "probability": made.probability, "reward": reward}
            yield row | {"arm_features": arms, "context": context}

    bandit, student = bregman.Bandit(), bregman.Bandit()
    student.learn(list(rounds(bandit, 1000)))
    log = pd.DataFrame(rounds(bregman.Bandit(rule="exp3", seed=1), 1000))
    for policy in bandit, student:
        assert bregman.evaluate(log, policy).snips > 0.95


def test_a_control_gives_the_log_s_lift():
    log = pd.DataFrame({"arm": ["a", "b"] * 500, "probability": 0.5, "reward": [0.2, 0.6] * 500})
    bandit = bregman.Bandit()
    bandit.learn(log.head(100))
    for policy in None, "uniform", bandit:
        lift = bregman.evaluate(log, policy, control="a").lift
        assert lift["estimate"] == pytest.approx(0.2) and lift["interval"][0] > 0
