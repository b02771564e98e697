"""Choosing among arms whose rewards are seen only when chosen, and judging policies on logs."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _native
from ._cells import Use, as_text, is_missing
from ._learner import Learner
from ._options import with_options_of
from ._results import Result, Summary


class Decision(NamedTuple):
    """`arm` was drawn with `probability`. Its reward is given by `id`."""

    id: str
    arm: Any
    probability: float
    probabilities: dict[Any, float]


@with_options_of("bandit")
class Bandit(Learner):
    """Chooses an arm, and learns from its reward whenever that comes."""

    _kind = "bandit"
    _context: dict[str, Use] | None = None  # the columns that it has learned from

    def decide(
        self, arms: Iterable[Any], context: Mapping[Any, Any] | None = None, id: Any = None
    ) -> Decision:
        """Draw one of the arms on offer.

        `arms` holds names, or dicts with a `name` and `features`, or is a dict from names to
        features. Features and `context` are dicts of numbers and categories. Without an `id`, one
        is made.
        """
        names, features = _read_arms(arms)
        with self._model as model:
            if self._context is None:
                self._context = _context_columns(model)
            if self._context:
                context = _as_learned(context or {}, self._context)
            formatted = [name if type(name) is str else as_text(name) or "" for name in names]
            made, index, chances = _native.decide(model, formatted, features, context, as_text(id))
        return Decision(made, names[index], chances[index], dict(zip(names, chances, strict=True)))

    def reward(self, id: Any, reward: float) -> None:
        """Give a decision its reward, or under losses=True its loss: once, and in any order.

        It is enough to report the successes: the bandit then takes silence for a failure.
        """
        _native.reward(self._model, as_text(id) or "", reward)

    def expire(self, id: Any) -> None:
        """Stop waiting for a reward. The decision earns `default_reward`, if there is one."""
        _native.expire(self._model, as_text(id) or "")

    def run(self, frame: Any, *, trace: bool = False) -> Result:
        """Play a table that has a column for each arm or, with `target`, a class on each row.

        Only the chosen cells are seen. The result's `frame` is the log of the decisions.
        """
        return self._run_as("no", frame, trace)

    def learn(self, log: Any) -> Result:
        """Learn from another policy's log: its arms, probabilities, rewards and context."""
        return self._run_as("yes", log, False)

    def _run_as(self, log: str, frame: Any, trace: bool) -> Result:
        with self._model as model:
            if (model.option("log") or "no") != log:
                names = "rewards", "losses", "unseen", "kernels"
                unsaved = [(name, model.option(name)) for name in names]
                kept = [f"{name}={value}" for name, value in unsaved if value]
                model.reopen([*kept, f"log={log}"], {}, afresh=False)
            self._context = None
            return self._run_table(frame, trace, new_file=True)


def _read_arms(arms: Iterable[Any]) -> tuple[list[Any], list[Any]]:
    if isinstance(arms, str | bytes) or not isinstance(arms, Iterable):
        raise TypeError(f"arms is a list of names, not {arms!r:.80}")
    if isinstance(arms, Mapping):
        return list(arms), list(arms.values())
    names = list(arms)
    features = [None] * len(names)
    for place, arm in enumerate(names):
        if isinstance(arm, dict):
            if not {"name"} <= arm.keys() <= {"name", "features"}:
                raise ValueError(f"an arm has a name and perhaps features, not {arm!r:.80}")
            names[place], features[place] = arm["name"], arm.get("features")
    return names, features


def _context_columns(model: _native.Model) -> dict[str, Use]:
    if not model.summary(Summary).get("context"):
        return {}
    reader = _native.Model("bandit", ["log=yes"], state=model.to_bytes())
    names = reader.summary(Summary)["context"]  # those that the model is bound to
    return {name.strip().lower(): Use(reader.column_use(name, 1)) for name in names}


def _as_learned(context: Mapping[Any, Any], columns: dict[str, Use]) -> dict[str, Any]:
    """A policy that was learned from tables needs their columns, with their types."""
    given = {str(name).strip().lower(): value for name, value in context.items()}
    row = {}
    for name, use in columns.items():
        if name not in given:
            raise ValueError(f"the model has learned from {name!r}, and every context needs it")
        value = None if is_missing(given[name]) else given[name]
        if use == Use.NUMBERS and isinstance(value, str):
            raise ValueError(f"earlier rounds had numbers in {name!r}, not text")
        row[name] = as_text(value) if use == Use.LABEL else value
    return row


class _Evaluation(Learner):
    _kind = "evaluate"


@with_options_of("evaluate")
def evaluate(frame: Any, policy: str | Bandit, **options: Any) -> Result:
    """Estimate what a policy would have earned on a log, with a 95% `interval`.

    The policy may be a `Bandit`, which is left as it is.
    """
    evaluation = _Evaluation(policy=None if isinstance(policy, Bandit) else policy, **options)
    if isinstance(policy, Bandit):
        _native.set_policy(evaluation._model, policy._model)
    return evaluation._run_table(frame, False, new_file=True)
