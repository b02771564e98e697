"""Comparators, hints and bare values, with arrays and with a caller's own mathematics."""

import pickle

import numpy as np
import pytest

from bregman import Map, MirrorDescent, Set, box

Z = np.random.default_rng(0).normal(size=(25, 3))
U = np.array([0.2, 0.5, 0.3])


def log(w):
    return np.log(np.maximum(w, 1e-300))


ENTROPY = Map(lambda w: np.sum(w * log(w) - w), log, np.exp)


def into_ball(theta):
    return theta / max(1, np.linalg.norm(theta))


def soft_loss(w, z):
    return np.logaddexp(0, z @ w), z / (1 + np.exp(-z @ w))


def test_a_comparator_is_an_option_or_a_question_afterwards():
    given = MirrorDescent(set="all", step="constant:0.1", against=U).run(Z)
    learner = MirrorDescent(set="all", step="constant:0.1")
    learner.run(Z)
    assert given.certificate.regret == pytest.approx(np.sum(Z * (given.frame - U)))
    assert learner.certificate(U) == learner.certificate("0.2,0.5,0.3") == given.certificate
    assert learner.certificate().regret is learner.certificate("best").regret is None
    with pytest.raises(ValueError, match="has 2 numbers"):
        learner.certificate([1, 2])


@pytest.mark.parametrize("update", ["active", "lazy"])
@pytest.mark.parametrize(
    ("own", "built_in"),
    [
        ({"set": Set(into_ball)}, {"set": "ball:1"}),
        ({"map": ENTROPY, "set": "box:0,inf"}, {"map": "entropy", "set": "box:0,inf"}),
        ({"map": ENTROPY, "set": "box:0,1,0,2,0,3"}, {"map": "entropy", "set": "box:0,1,0,2,0,3"}),
        ({"map": "entropy", "set": Set(lambda t: np.exp(t) / np.exp(t).sum())}, {}),
    ],
)
def test_own_parts_give_the_figures_of_built_in_ones(own, built_in, update):
    options = {"dim": 3, "step": "constant:0.2", "update": update, "loss": soft_loss, "against": U}
    mine, theirs = (MirrorDescent(**parts, **options).run(Z) for parts in (own, built_in))
    regret = sum(
        soft_loss(w, z)[0] - soft_loss(U, z)[0] for w, z in zip(mine.frame, Z, strict=True)
    )
    assert mine.certificate.regret == pytest.approx(regret)
    assert mine.certificate.bound == pytest.approx(theirs.certificate.bound)
    assert mine.certificate.theorems[0].terms == pytest.approx(theirs.certificate.theorems[0].terms)
    with pytest.raises(ValueError, match="outside"):
        MirrorDescent(**own, **options | {"against": [2, -1, 0]})


def test_a_set_known_by_its_vertices_takes_a_comparator():
    simplex = Set(minimize_linear=lambda z: np.eye(3)[np.argmin(z)], diameter=2**0.5)
    learner = MirrorDescent(3, simplex)
    decisions = learner.run(Z).frame
    for u in (U, [1, 0, 0], [0.5, 0.5, 0]):
        certificate = learner.certificate(u)
        assert certificate.regret == pytest.approx(np.sum(Z * (decisions - u)))
        assert certificate.regret <= certificate.bound
    with pytest.raises(ValueError, match="outside the set"):
        learner.certificate([0.6, 0.5, 0])


def test_good_hints_beat_the_last_gradient():
    plain = MirrorDescent(set="ball:1", rule="optimistic").run(Z)
    rows = MirrorDescent(set="ball:1", rule="optimistic").run(Z, hints=Z / 2)
    functions = [lambda w, z=z: (z @ w, z) for z in Z]
    own = MirrorDescent(set="ball:1", rule="optimistic").run(functions, hints=Z / 2)
    table = MirrorDescent(set="ball:1", rule="optimistic", hints="same").run(np.hstack([Z, Z / 2]))
    assert rows.certificate.regret < 0 < plain.certificate.regret
    assert np.array_equal(own.frame, rows.frame)
    assert np.array_equal(table.frame, rows.frame)
    with pytest.raises(ValueError, match="--rule optimistic"):
        MirrorDescent(3).hint(U)


@pytest.mark.parametrize("spoiled", [0, 1])
def test_a_bad_row_or_hint_is_named_and_earlier_rounds_are_kept(spoiled):
    both = np.array([Z, Z])
    both[spoiled, 5, 2] = np.nan
    learner = MirrorDescent(set="ball:1", rule="optimistic")
    with pytest.raises(ValueError, match="row 5, column 2"):
        learner.run(both[0], hints=both[1])
    assert learner.summary().lifetime_rounds == 5
    with pytest.raises(ValueError, match="the shape of the rows"):
        learner.run(Z, hints=Z[1:])


def test_a_long_hinted_run_is_the_same_as_its_table():
    rows, hints = np.random.default_rng(0).normal(size=(2, 600, 1000))
    given = MirrorDescent(rule="optimistic").run(rows, hints=hints)
    table = MirrorDescent(rule="optimistic", hints="same").run(np.hstack([rows, hints]))
    assert np.array_equal(given.frame, table.frame)


@pytest.mark.parametrize(("rule", "calls"), [("one-point:25", 1), ("two-point:25", 2)])
def test_telling_values_is_playing_the_functions(rule, calls):
    def miss(w):
        return np.sum((w - U) ** 2)

    called, told = (
        MirrorDescent(3, "box:-1,1,0,1,0,2", rule=rule, loss=loss) for loss in (None, "value")
    )
    result = called.run([lambda w: (miss(w), np.zeros(3))] * 25)
    for _ in range(25 * calls):
        told.tell(miss(told.decision))
        told = pickle.loads(pickle.dumps(told))
    assert np.array_equal(told.summary().average, result.average)
    assert called.certificate(U).regret == pytest.approx(25 * result.mean_loss)
    assert "only the values" in told.certificate(U).reason


def test_a_set_without_an_oracle_has_bounds_but_adaptive_hints_need_one():
    learner = MirrorDescent(3, Set(into_ball, diameter=2), rule="optimistic")
    with pytest.raises(ValueError, match="extreme callback"):
        learner.hint(U)
    decisions = learner.run(Z).frame
    certificate = learner.certificate(U)
    assert certificate.regret == pytest.approx(np.sum(Z * (decisions - U)))
    assert certificate.regret <= certificate.bound <= certificate.worst_case_bound


def test_a_box_is_made_from_arrays():
    learner = MirrorDescent(set=box([0, -np.inf, 1 / 3], 2), step="constant:1")
    assert learner.run([[5, 5, 5]]).next == [0, -5, 1 / 3]
    assert MirrorDescent(5, box(0, 1), step="constant:1").run([[-5] * 5]).next == [1] * 5
