"""Bandit and evaluate."""

import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import bregman
from support import REPOSITORY, run_json

HEADLINES = REPOSITORY / "examples/headlines.csv"


@pytest.fixture
def log(rng):
    """Even chances between two arms; the arm that pays follows the device."""
    device, arm = rng.integers(1, 3, 600), rng.choice(["a", "b"], 600)
    reward = (arm == np.where(device == 1, "a", "b")).astype(int)
    return pd.DataFrame({"arm": arm, "probability": 0.5, "reward": reward, "device": device})


def play(bandit, rounds):
    chosen = []
    for _ in range(rounds):
        decision = bandit.decide([1, 2, 3])
        bandit.reward(decision.id, float(decision.arm == 2))
        chosen.append(decision.arm)
    return chosen


def test_it_finds_the_best_arm_and_keeps_the_callers_names():
    bandit = bregman.Bandit(seed=1)
    assert play(bandit, 300)[100:].count(2) > 180
    decision = bandit.decide([1, 2, 3], id=42)
    assert decision.id == "42"
    assert decision.probabilities[decision.arm] == decision.probability
    assert sum(decision.probabilities.values()) == pytest.approx(1)


def test_a_saved_or_pickled_bandit_draws_the_same(tmp_path):
    bandit = bregman.Bandit(rule="exp3")
    play(bandit, 20)
    waiting = bandit.decide([1, 2, 3]).id
    bandit.save(tmp_path / "state")
    twins = [bandit, bregman.load(tmp_path / "state"), pickle.loads(pickle.dumps(bandit, 0))]
    for twin in twins:
        twin.reward(waiting, 1)
    first, second, third = (play(twin, 50) for twin in twins)
    assert first == second == third


def test_context_and_arms_features_are_learned(rng):
    by_context, by_features, right = bregman.Bandit(), bregman.Bandit(), np.zeros(2)
    for number in range(600):
        device = str(rng.choice(["phone", "desk"]))
        first = by_context.decide(["phone", "desk"], {"device": device, "hour": number % 24})
        by_context.reward(first.id, first.arm == device)
        # No arm is ever offered twice, so only its features can tell.
        arms = {f"{kind}{number}": {"kind": kind} for kind in ("good", "bad")}
        listed = [{"name": name, "features": features} for name, features in arms.items()]
        second = by_features.decide(arms if number % 2 else listed)
        by_features.reward(second.id, second.arm.startswith("good"))
        right += [first.arm == device, second.arm.startswith("good")]
    assert min(right) > 480


def test_one_wild_age_does_not_ruin_a_bandit():
    def share_right(wild_visit):
        bandit, right = bregman.Bandit(), []
        for visit, age in enumerate(np.random.default_rng(0).uniform(18, 62, 1500)):
            decision = bandit.decide(["a", "b"], {"age": 999999999 if visit == wild_visit else age})
            right.append((decision.arm == "a") == (age > 40))
            bandit.reward(decision.id, right[-1])
        return np.mean(right[-500:])

    clean = share_right(None)
    assert clean > 0.97
    assert min(share_right(0), share_right(500)) > clean - 0.02


def test_a_first_context_keeps_what_was_learned(rng):
    bandit, chosen = bregman.Bandit(), []
    for visit in range(21000):
        decision = bandit.decide(range(10), {"age": 30} if visit == 20000 else None)
        bandit.reward(decision.id, rng.random() < (0.06 if decision.arm == 3 else 0.02))
        chosen.append(decision.arm == 3)
    assert np.mean(chosen[20000:]) > np.mean(chosen[19000:20000]) - 0.02 > 0.9


def test_it_learns_when_told_only_of_clicks(rng):
    bandit, chosen = bregman.Bandit(), []
    for _ in range(10000):
        decision = bandit.decide(["poor", "good"])
        if rng.random() < (0.2 if decision.arm == "good" else 0.02):
            bandit.reward(decision.id, 1)
        chosen.append(decision.arm)
    assert chosen.count("good") > 9700


def share_right(seed, visits, pays, delay=0, amounts=(1,)):
    """Arm a is right for ages over 40. Only successes are reported. Judges the last quarter."""
    rng, bandit, due, right = np.random.default_rng(seed), bregman.Bandit(seed=seed), {}, []
    ages, lucks = rng.uniform(18, 62, visits), rng.random(visits)
    for visit, (age, luck) in enumerate(zip(ages, lucks, strict=True)):
        decision = bandit.decide(["a", "b"], {"age": age})
        right.append((decision.arm == "a") == (age > 40))
        if luck < pays[int(right[-1])]:
            due.setdefault(visit + int(rng.exponential(delay)), []).append(decision.id)
        for name in due.pop(visit, ()):
            bandit.reward(name, amounts[visit % len(amounts)])
    return np.mean(right[-visits // 4 :])


def test_late_clicks_starve_no_arm_of_a_contextual_bandit():
    assert np.mean([share_right(seed, 4000, (0.1, 0.3), delay=200) for seed in range(8)]) > 0.92


def test_purchases_are_presumed_however_common_they_become():
    """One run in ten begins so well that too few decisions are ever open, and stays there."""
    shares = [share_right(seed, 12000, (0.02, 0.45), 0, (0.4, 1)) for seed in range(5)]
    assert sum(share > 0.95 for share in shares) >= 4


def test_frequent_purchases_are_enough_to_learn_from(rng):
    """The poor arm sells dearer goods."""
    bandit = bregman.Bandit(seed=1)
    for luck in rng.random(10000):
        decision = bandit.decide(["poor", "good"])
        if luck < (0.8 if decision.arm == "good" else 0.4):
            bandit.reward(decision.id, luck / 4 + (0.4 if decision.arm == "good" else 0.5))
    assert decision.probabilities["good"] > 0.9


def test_ucb_tries_each_arm_while_rewards_are_pending():
    bandit = bregman.Bandit(rule="ucb")
    assert [bandit.decide([1, 2, 3]).arm for _ in range(6)] == [1, 2, 3, 1, 2, 3]


def test_a_table_is_played_as_the_command_does(read, tmp_path, same_summary):
    printed = run_json("bandit", "play", HEADLINES, "--rewards", "--seed=3", "-o", tmp_path / "log")
    result = bregman.Bandit(rewards=True, seed=3).run(read(HEADLINES))
    same_summary(result, printed)
    assert result.frame.arm.tolist() == read(tmp_path / "log").arm.tolist()
    expected = run_json("bandit", "evaluate", tmp_path / "log", "--policy=arm:numbers")
    same_summary(bregman.evaluate(result.frame, policy="arm:numbers"), expected)


def test_a_worked_evaluation():
    log = {"arm": [1], "probability": [0.5], "reward": [1]}
    result = bregman.evaluate(log, "arm:1")
    assert (result.ips, result.snips) == (2, 1)


def test_a_policy_from_a_log_agrees_with_the_command(log, tmp_path, same_summary):
    log[:400].to_csv(tmp_path / "first.csv", index=False)
    log[400:].to_csv(tmp_path / "second.csv", index=False)
    flags = ["--categorical=device", "--save=theirs"]
    printed = run_json("bandit", "learn", "first.csv", *flags, cwd=tmp_path)
    bandit = bregman.Bandit(categorical=["device"])
    same_summary(bandit.learn(log[:400]), printed)
    bandit.save(tmp_path / "ours")
    expected = run_json("bandit", "evaluate", "second.csv", "--policy=model:ours", cwd=tmp_path)
    for policy in bandit, bregman.load(tmp_path / "theirs"):
        assert bregman.evaluate(log[400:], policy).interval == expected["interval"]
        for device, arm in (1, "a"), (2.0, "b"):
            assert policy.decide(["a", "b"], {"Device": device}).probabilities[arm] > 0.9
        with pytest.raises(ValueError, match="'device'"):
            policy.decide(["a", "b"], {"gadget": 1})


def test_bad_calls_are_refused_and_lose_nothing():
    bandit = bregman.Bandit()
    for arms, error in [
        ("ab", TypeError),
        ([], ValueError),
        (["a", "a"], ValueError),
        (["a", None], ValueError),
        ([{"id": "a"}], ValueError),
        ([["a"]], TypeError),
    ]:
        with pytest.raises(error):
            bandit.decide(arms)
    for context, error in ({"x": np.inf}, ValueError), ({"x": 1j}, TypeError), (1, TypeError):
        with pytest.raises(error):
            bandit.decide(["a", "b"], context)
    decision = bandit.decide(["a", "b"])
    for reward, error in (np.nan, ValueError), (2, ValueError), ("1", TypeError), (None, TypeError):
        with pytest.raises(error):
            bandit.reward(decision.id, reward)
    bandit.reward(decision.id, 1)
    for call in (lambda: bandit.reward(decision.id, 1)), (lambda: bandit.expire("other")):
        with pytest.raises(ValueError, match="no decision"):
            call()


def test_a_list_of_arms_may_change_between_decisions():
    bandit, arms = bregman.Bandit(), [1, 2]
    first = bandit.decide(arms)
    arms[1] = "b"
    assert list(bandit.decide(arms).probabilities) == [1, "b"]
    arms.append(1000)
    assert list(bandit.decide(arms).probabilities) == [1, "b", 1000]
    arms[0] = True  # equal to 1, but another name
    assert next(iter(bandit.decide(arms).probabilities)) is True
    arms[0] = {"name": "c"}
    assert list(bandit.decide(arms).probabilities) == ["c", "b", 1000]
    arms[0]["name"] = "d"
    assert list(bandit.decide(arms).probabilities) == ["d", "b", 1000]
    bandit.reward(first.id, 1)
    assert first.probabilities == {1: 0.5, 2: 0.5}  # as they were, though first read now


def test_a_decision_unpacks_compares_and_pickles():
    decision = bregman.Bandit().decide(["a"], id=7)
    assert tuple(decision) == ("7", "a", 1, {"a": 1})
    assert pickle.loads(pickle.dumps(decision)) == decision == bregman.Decision(*decision)
    assert decision != bregman.Decision("8", "a", 1, {"a": 1})
    assert repr(decision) == "Decision(id='7', arm='a', probability=1.0, probabilities={'a': 1.0})"


def test_a_decision_reads_as_a_named_tuple():
    decision = bregman.Bandit().decide(["a"], id=7)
    assert (len(decision), decision[1], decision[:2]) == (4, "a", ("7", "a"))
    assert decision._replace(arm="b") == ("7", "b", 1, {"a": 1})
    assert pd.DataFrame([decision]).to_dict("records") == [decision._asdict()]
    parameters = inspect.signature(bregman.Bandit().decide).parameters
    assert list(parameters) == ["arms", "context", "id", "slots", "ordered"]


def test_threads_with_their_own_arms_share_a_bandit():
    bandit = bregman.Bandit()

    def serve(number):
        arms = [f"{number}a", f"{number}b"]
        for _ in range(500):
            decision = bandit.decide(arms, {"age": np.float32(number)})
            assert list(decision.probabilities) == arms
            bandit.reward(decision.id, 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(serve, range(4)))
    assert (bandit.summary()["rounds"], bandit.summary()["pending"]) == (2000, 0)
